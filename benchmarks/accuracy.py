"""The OULAD protocol, and the starter in small classes. The metrics here share no code with
Earlybell's own."""

from dataclasses import replace
from datetime import datetime

import numpy as np
import polars as pl
from scipy.stats import rankdata

import earlybell
from benchmarks.measure import earlybell_command, print_table
from earlybell.analyses.risk.logistic import LAST_WEEK_FOR_RANKS
from earlybell.simulate.course import simulate_course

WEEKS = [2, 4, 8, 12]
HEADER = ["", *(f"Week {week}" for week in WEEKS)]
KEY = ["course", "student"]
RESAMPLES = 300
SMALL_CLASS = 20


def protocol(folder, scratch):
    oulad = earlybell.read(folder)
    names = oulad.courses["course"].to_list()
    past = oulad.only([name for name in names if not name.endswith("2014J")])
    present = oulad.only([name for name in names if name.endswith("2014J")])
    outcomes = present.students.select(pl.col(KEY).cast(pl.String), "failed")
    _write(past, scratch / "past")
    _write(
        replace(present, students=present.students.drop("failed", "final_result")), scratch / "now"
    )

    def by_command(*model):
        lists = []
        for week in WEEKS:
            out = scratch / "list"
            earlybell_command("check", scratch / "now", "--week", week, "--out", out, *model)
            students = pl.read_csv(out / "students.csv", schema_overrides={"student": pl.String})
            lists.append(students.select(*KEY, "risk", "contact", week=week))
        return pl.concat(lists)

    def trained(method):
        model = scratch / f"{method}.json"
        earlybell_command(
            "train",
            scratch / "past",
            "--method",
            method,
            "--save",
            model,
            "--out",
            scratch / method,
        )
        return by_command("--model", model)

    lists = _rules(present) | {
        "`train --method tree`": trained("tree"),
        "Starter, events alone": _lists(replace(present, submissions=present.submissions.clear())),
        "Starter's recipe, subject left out": _subjects_left_out(past, present),
        "Starter": by_command(),
        "`train`": trained("blend"),
    }
    scored = {name: rows.join(outcomes, on=KEY) for name, rows in lists.items()}
    print_table("AUC on the OULAD protocol", HEADER, _rows(scored, _auc, "{:.3f}"))
    print_table("Wasted contacts among the top 10%", HEADER, _rows(scored, _wasted, "{:.0%}"))


def small_classes(folder, scratch):
    oulad = earlybell.read(folder)
    present = oulad.only([name for name in oulad.courses["course"] if name.endswith("2014J")])
    for title, tables in {
        f"AUC in the 2014J runs, cut at random into classes of {SMALL_CLASS}": _cut_up(present),
        f"AUC in simulated 12-week campus classes of {SMALL_CLASS}": _simulated_campus(300),
    }.items():
        outcomes = tables.students.select(pl.col(KEY).cast(pl.String), "failed")
        lists = _rules(tables) | {
            "Starter, events alone": _lists(
                replace(tables, submissions=tables.submissions.clear())
            ),
            "Starter, with submissions": _lists(tables),
        }
        scored = {name: rows.join(outcomes, on=KEY) for name, rows in lists.items()}
        print_table(title, HEADER, _rows(scored, _auc, "{:.3f}", by_class=True))


def _write(tables, folder):
    folder.mkdir()
    for name, table in tables.named().items():
        table.write_parquet(folder / f"{name}.parquet")


def _lists(tables, model=None):
    lists = (earlybell.check(tables, week=week, model=model).students for week in WEEKS)
    return pl.concat(
        rows.select(*KEY, "risk", week=week) for rows, week in zip(lists, WEEKS, strict=True)
    )


def _rules(tables):
    features = pl.concat(
        earlybell.weekly_features(tables, week=week).select(
            pl.col(KEY).cast(pl.String), "days_silent", "active_days", week=week
        )
        for week in WEEKS
    )
    return {
        "Rule: days since last activity": features.with_columns(risk="days_silent"),
        "Rule: fewest active days": features.with_columns(risk=-pl.col("active_days")),
    }


def _subjects_left_out(past, present):
    # The recipe reads no later week, so replaying them would only cost time.
    early = past.courses.with_columns(end=earlybell.end_of_week(LAST_WEEK_FOR_RANKS))
    lists = []
    for course, subject in present.courses.select("course", "subject").rows():
        others = early.filter(pl.col("subject") != subject)["course"].to_list()
        model = earlybell.train(replace(past, courses=early).only(others), method="ranks")
        lists.append(_lists(present.only([course]), model))
    return pl.concat(lists)


def _cut_up(tables):
    """Students who had not left before the start, dealt into classes."""
    starters = tables.students.join(tables.courses, on="course").filter(
        (pl.col("withdrawn") >= pl.col("start")).fill_null(True)
    )
    place = pl.int_range(pl.len()).over("course")
    classes = (
        starters.sort(KEY)
        .sample(fraction=1, shuffle=True, seed=0)
        .select(*KEY, small=pl.format("{} {}", "course", place // SMALL_CLASS).cast(pl.Categorical))
        .filter(pl.len().over("small") == SMALL_CLASS)
    )

    def moved(table, key):
        renamed = table.join(classes.select(*key, "small").unique(), on=key)
        return renamed.with_columns(course="small").drop("small")

    tables_by_student = (tables.events, tables.students, tables.submissions)
    return earlybell.Tables(
        *(moved(t, KEY) for t in tables_by_student), moved(tables.courses, ["course"])
    )


def _simulated_campus(classes):
    start = datetime(2026, 9, 28)
    events, students, work = [], [], []
    for number in range(classes):
        # The first four of each simulated class are planted cases, which any method would find.
        for seat, student in enumerate(simulate_course(start, SMALL_CLASS + 4, number)[4:]):
            who = f"class {number}", str(seat)
            students.append((*who, student.final_mark < 50))
            events += [(*who, a.time, a.kind, a.item) for a in student.actions]
            work += [(*who, *task) for task in student.tasks]
    return earlybell.read(
        pl.DataFrame(events, [*KEY, "time", "action", "item"], orient="row"),
        pl.DataFrame(students, [*KEY, "failed"], orient="row"),
        pl.DataFrame(
            work, [*KEY, "task", "due", "submitted"], orient="row", infer_schema_length=None
        ),
        start=start.date(),
    )


def _auc(risk, failed):
    failures, passes = failed.sum(), (~failed).sum()
    if not (failures and passes):
        return np.nan
    return (rankdata(risk)[failed].sum() - failures * (failures + 1) / 2) / (failures * passes)


def _wasted(risk, failed):
    places = len(risk) // 10
    line = np.sort(risk)[-places]
    above, tied = risk > line, risk == line
    return ((~failed[above]).sum() + (places - above.sum()) * (~failed[tied]).mean()) / places


def _rows(scored, metric, form, by_class=False):
    """Means over the courses, with 95% intervals from resampling students, or whole classes."""
    chance = np.random.default_rng(0)
    for name, rows in scored.items():
        cells = [name]
        for week in WEEKS:
            courses = rows.filter(week=week).sort(KEY).partition_by("course")
            classes = [(c["risk"].to_numpy(), c["failed"].to_numpy()) for c in courses]
            values = np.array([metric(*each) for each in classes])
            if by_class:
                means = np.nanmean(chance.choice(values, (RESAMPLES, len(values))), axis=1)
            else:
                means = np.mean([_resampled(metric, *each, chance) for each in classes], axis=0)
            low, high = map(form.format, np.quantile(means, [0.025, 0.975]))
            cells.append(f"{form.format(np.nanmean(values))} ({low}–{high})".replace("0.", "."))
        yield cells


def _resampled(metric, risk, failed, chance):
    draws = chance.integers(len(risk), size=(RESAMPLES, len(risk)))
    return [metric(risk[draw], failed[draw]) for draw in draws]
