"""`summary.json`."""

from dataclasses import asdict
from typing import Any

import msgspec
import polars as pl

from earlybell.analyses.procrastination.analysis import Habits
from earlybell.analyses.procrastination.classes import ClassHabits
from earlybell.analyses.procrastination.model import Stage
from earlybell.analyses.procrastination.prediction import NoPrediction
from earlybell.analyses.procrastination.scale import LEVELS
from earlybell.analyses.procrastination.trial import Trial
from earlybell.evaluation.agreement import Agreement
from earlybell.report import audit_report
from earlybell.report.pages import account_summary
from earlybell.report.procrastination import wording


def summary(habits: Habits) -> dict[str, Any]:
    stage = main_stage(habits)
    return {
        "courses": [_course(each) for each in habits.classes],
        "failed_courses": [{"course": c, "cause": why} for c, why in habits.problems.items()],
        "evaluation": stage and _stage(stage),
        "trials": [_trial(each) for each in habits.learned.trials],
        "not_learned": habits.learned.obstacle,
        "read_as_signs": habits.read_as,
        "left_out": habits.left_out,
        "leaks": [],
        **audit_report.summary(habits.learned.audit, habits.fairness, wording.AUDITED),
        **account_summary(habits.account),
    }


def main_stage(habits: Habits) -> Stage | None:
    """The one behind the predicted levels, or else the latest."""
    made = (each.prediction for each in habits.classes)
    used = [each.stage for each in made if not isinstance(each, NoPrediction)]
    return next(iter([*used, *reversed(habits.model.stages)]), None)


def selection(trial: Trial) -> list[dict[str, Any]]:
    """Boruta's table, the most important first."""
    if trial.selector is None:
        return []
    folds = pl.col("feature").replace_strict(trial.times_selected, default=0, return_dtype=pl.Int64)
    table = trial.selector.report().with_columns(folds_selected=folds)
    return table.sort("median_importance", descending=True, maintain_order=True).to_dicts()


def _course(found: ClassHabits) -> dict[str, Any]:
    made = found.prediction
    is_made = not isinstance(made, NoPrediction)
    return {
        "course": found.course,
        "week": found.week,
        "students": found.students.filter(has_left=False).height,
        "tasks": found.states["task"].n_unique(),
        "levels": wording.level_counts(found) if found.stability else None,
        "stability": found.stability and asdict(found.stability),
        "predicted_levels": wording.level_counts(found, "predicted_level") if is_made else None,
        "prediction": wording.prediction(found),
        "advice": [asdict(each) for each in found.advice],
        "cautions": wording.cautions(found),
    }


def _stage(stage: Stage) -> dict[str, Any]:
    about = {"week": stage.week, "tasks": stage.tasks, "students": stage.students}
    return about | {"beats_chance": stage.predictor is not None} | _agreement(stage.tested)


def _agreement(tested: Agreement) -> dict[str, Any]:
    figures = msgspec.structs.asdict(tested)
    by_level = ("sensitivity", "specificity")
    return figures | {name: dict(zip(LEVELS, figures[name], strict=True)) for name in by_level}


def _trial(trial: Trial) -> dict[str, Any]:
    return _stage(trial.stage) | {
        "method": trial.method,
        "models": {
            name: {"training_accuracy": score.training_accuracy} | _agreement(score.tested)
            for name, score in trial.scores.items()
        },
        "boruta": selection(trial),
    }
