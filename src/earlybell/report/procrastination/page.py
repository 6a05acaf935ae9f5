"""`report.html`."""

from typing import Any

import polars as pl

from earlybell.analyses.procrastination.analysis import Habits
from earlybell.analyses.procrastination.classes import ClassHabits
from earlybell.analyses.procrastination.methods import REGRESSION, SO_FAR
from earlybell.analyses.procrastination.scale import LEVELS
from earlybell.analyses.procrastination.trial import DEFAULT, MAJORITY, Trial
from earlybell.features.punctuality import in_natural_order
from earlybell.progress import track
from earlybell.report import audit_report
from earlybell.report.pages import render
from earlybell.report.procrastination import charts, wording
from earlybell.report.procrastination.summary import selection

# Beyond these, the page would grow too large to open. The CSV files have everything.
MOST_CLASSES_CHARTED, MOST_STUDENTS, MOST_IN_A_STRIP, STUDENTS_OPEN = 12, 3000, 30, 15
MODELS = {
    DEFAULT: "Default: the best on inner folds",
    "A": "A: all columns, 80/20 split",
    "B": "B: selected columns, 80/20 split",
    "C": "C: selected columns, ten folds",
    "D": "D: as C, with Laplace smoothing",
    REGRESSION: "Regression on all columns",
    SO_FAR: "Same as so far",
    MAJORITY: "The majority level",
}


def page(habits: Habits, simulated: bool) -> str:
    room = max(STUDENTS_OPEN, MOST_STUDENTS // len(habits.classes))
    sections = [
        _section(found, room, is_charted=number < MOST_CLASSES_CHARTED)
        for number, found in enumerate(track(habits.classes, "Writing the report"))
    ]
    return render(
        "procrastination.html",
        habits=habits,
        simulated=simulated,
        sections=sections,
        trials=[_trial(each) for each in habits.learned.trials],
        records=[wording.record_of(stage) for stage in habits.model.stages],
        left_out=wording.left_out(habits),
        audits=audit_report.sections(habits.learned.audit, habits.fairness, wording.AUDITED),
        levels=LEVELS,
        models=MODELS,
        colours=charts.STATE_COLOURS,
        students_open=STUDENTS_OPEN,
    )


def _section(found: ClassHabits, room: int, is_charted: bool) -> dict[str, Any]:
    states = found.states
    by_deadline = (
        states.group_by("task").agg(pl.median("due")).sort("due", *in_natural_order("task"))
    )
    tasks = by_deadline["task"].cast(pl.String).to_list()
    shown = found.students.head(room)
    latest = tasks[-MOST_IN_A_STRIP:]
    own = states.join(shown, on="student", how="semi").select("student", "task", "state")
    state_of = {(student, task): state for student, task, state in own.rows()}
    rows = [
        student | {"strip": [state_of.get((student["student"], task)) for task in latest]}
        for student in shown.to_dicts()
    ]
    is_charted = is_charted and found.stability is not None
    return {
        "found": found,
        "subheading": wording.subheading(found),
        "headline": wording.headline(found),
        "levels": wording.levels(found),
        "prediction": wording.prediction(found),
        "stability": wording.stability(found),
        "cautions": wording.cautions(found),
        "has_predictions": found.students["predicted_level"].count() > 0,
        "to_help": [row for row in rows if row["action"]],
        "others": [row for row in rows if not row["action"]],
        "unshown": found.students.height - len(rows),
        "states": set(states["state"]),
        "grid": is_charted and charts.grid(found.students.drop_nulls("level"), states, tasks),
        "arrivals": is_charted and charts.arrivals(states, tasks),
    }


def _trial(trial: Trial) -> dict[str, Any]:
    return {
        "trial": trial,
        "basis": wording.basis(trial.stage),
        "record": wording.record_of(trial.stage),
        "selection": selection(trial),
        "chart": trial.selector and charts.importances(trial.selector),
    }
