"""Finished courses, replayed week by week as a teacher would have seen them."""

from dataclasses import replace

import polars as pl
import polars.selectors as cs

from earlybell.analyses.risk.inputs import model_inputs
from earlybell.errors import InputError
from earlybell.features.weekly import features_of
from earlybell.modelfile import Extras
from earlybell.progress import track
from earlybell.tables import ENROLMENT, WEEK, Tables, as_of, data_ends, end_of_week

MOST_WEEKS = 52


def replay(tables: Tables, extras: Extras) -> pl.DataFrame:
    """The model's inputs and the outcome, for each student with an outcome in each week.

    Until an audit finds near-copies, nobody has a `family`, and each is their own only `kin`.
    """
    outcomes = tables.students.select(*ENROLMENT, "failed").drop_nulls()
    tables = tables.only(outcomes["course"].unique().to_list())
    tables = replace(tables, courses=_with_lengths(tables))
    weeks = []
    for week in track(range(1, max(tables.courses["weeks"], default=0) + 1), "Replaying weeks"):
        moment = pl.when(pl.col("weeks") >= week).then(end_of_week(week))
        known = as_of(tables, moment, with_undated=False)
        rows = model_inputs(features_of(known), known, extras)
        rows = rows.join(outcomes, on=ENROLMENT)
        weeks.append(rows.with_columns(cs.numeric().cast(pl.Float32)).sort(ENROLMENT))
    if not any(rows.height for rows in weeks):
        raise InputError(
            "No student with an outcome has any dated activity or work within the course. "
            "Add the course's log, and check --start."
        )
    starts = tables.courses.select(
        "course", "subject", "start", end=pl.col("start") + WEEK * pl.col("weeks")
    )
    history = pl.concat(weeks).join(starts, on="course", maintain_order="left")
    refuse_one_class(history.unique(ENROLMENT)["failed"])
    return history.with_columns(family=pl.lit(None, pl.Int64), kin="student")


def refuse_one_class(failed: pl.Series) -> None:
    failures, passes = failed.sum(), (~failed).sum()
    if not len(failed):
        raise InputError(
            'No student has an outcome to learn from. Add a students table with a "failed" column, '
            "or say what failing is with a rule such as --fail 'Overall<40'."
        )
    if not (failures and passes):
        raise InputError(
            f"The outcome has only one class: all {len(failed):,} students "
            f"{'failed' if failures else 'passed'}. "
            "Check the --fail rule, or add a course with both."
        )
    if min(failures, passes) < 2:
        raise InputError(
            f"Only one student {'failed' if passes > 1 else 'passed'}, which is too few to learn "
            "from and test on. Add more courses, or use check without a model."
        )


def _with_lengths(tables: Tables) -> pl.DataFrame:
    """Where no end is stated, stray visits long after a course must not lengthen it."""
    bulk = tables.events.group_by("course").agg(bulk_end=pl.col("time").quantile(0.99, "higher"))
    end = pl.min_horizontal(pl.coalesce("end", "bulk_end"), "data_end")
    # A last week counts once the data reach its middle.
    weeks = ((end - pl.col("start")) / WEEK).round().cast(pl.Int64).clip(1, MOST_WEEKS)
    return (
        data_ends(tables)
        .join(bulk, on="course", how="left", maintain_order="left")
        .select(*tables.courses.columns, "data_end", weeks=weeks.fill_null(0))
    )
