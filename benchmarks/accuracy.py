"""The OULAD protocol, and the starter in small classes. The metrics here share no code with
Earlybell's own."""

import json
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

    counts = {}

    def by_command(*options, counted_as=None):
        lists = []
        for week in WEEKS:
            out = scratch / "list"
            earlybell_command("check", scratch / "now", "--week", week, "--out", out, *options)
            students = pl.read_csv(out / "students.csv", schema_overrides={"student": pl.String})
            lists.append(students.select(*KEY, "risk", "contact", week=week))
            if counted_as:
                counts.setdefault(counted_as, []).extend(_counts_in(out))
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
        return by_command("--model", model, counted_as=f"`train --method {method}`")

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

    by_command(*_usual_rates(past), counted_as="`--usual-rate`, the subject's past")
    del counts["`train --method tree`"]  # every method counts alike
    print_counts(counts, scored["`train`"], past)


def print_counts(counts, students, past):
    truth = students.group_by("course", "week").agg(
        pl.sum("failed"), pl.sum("risk"), students=pl.len()
    )
    subject = pl.col("course").str.head(3)
    truth = truth.with_columns(subject=subject).join(_past_rates(past), on=["subject", "week"])
    tables = {
        "The subject's past rate": truth.with_columns(expected=pl.col("rate") * pl.col("students")),
        "Sum of `train`'s risks": truth.with_columns(expected="risk"),
    } | {name: truth.join(pl.DataFrame(c), on=["course", "week"]) for name, c in counts.items()}
    header = [*HEADER, "Mean", "Covered", "Width"]
    rows = ([name, *_count_cells(table)] for name, table in tables.items())
    print_table("Error of the failing share, in points", header, rows)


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


def _counts_in(folder):
    courses = json.loads((folder / "summary.json").read_text(encoding="utf-8"))["courses"]
    return [{"course": each["course"], "week": each["week"]} | each["forecast"] for each in courses]


def _enrolled(tables, week):
    moment = earlybell.end_of_week(week)
    students = earlybell.as_of(tables, moment).students.select(KEY)
    return students.join(tables.students, on=KEY).join(tables.courses, on="course")


def _past_rates(past):
    return pl.concat(
        _enrolled(past, week).group_by("subject").agg(rate=pl.mean("failed"), week=week)
        for week in WEEKS
    )


def _usual_rates(past):
    rates = _enrolled(past, 0).group_by("subject").agg(pl.mean("failed"))
    return [f"--usual-rate={subject}={rate:.0%}" for subject, rate in rates.rows()]


def _count_cells(runs):
    """The mean's 95% interval is from resampling the runs, whose weeks share their outcomes."""
    failed, points = pl.col("failed"), 100 / pl.col("students")
    runs = runs.with_columns(error=(pl.col("expected") - failed).abs() * points)
    by_run = runs.group_by("course").agg(pl.mean("error")).sort("course")["error"].to_numpy()
    means = np.random.default_rng(0).choice(by_run, (10_000, len(by_run))).mean(axis=1)
    low, high = np.quantile(means, [0.025, 0.975])
    cells = [f"{runs.filter(week=week)['error'].mean():.1f}" for week in WEEKS]
    cells.append(f"{by_run.mean():.2f} ({low:.1f}–{high:.1f})")
    if "low" not in runs:
        return [*cells, "", ""]
    held, width = runs.select(
        failed.is_between("low", "high").sum(), ((pl.col("high") - pl.col("low")) * points).mean()
    ).row(0)
    return [*cells, f"{held} of {runs.height}", f"{width:.0f}"]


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
