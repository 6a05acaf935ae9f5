"""All of a student's features at one moment."""

from dataclasses import dataclass

import polars as pl
import polars.selectors as cs

from earlybell.features.activity import activity, by_kind
from earlybell.features.enrolment import aged_events, enrolments
from earlybell.features.materials import materials
from earlybell.features.standing import DIGITS
from earlybell.features.work import tasks, work
from earlybell.tables import ENROLMENT, Tables


@dataclass(frozen=True)
class Features:
    """`students` has a row for each student; the other two refer to it by `row`."""

    students: pl.DataFrame
    kinds: pl.DataFrame
    tasks: pl.DataFrame

    def of_kinds(self, kinds: list[str], value: str) -> pl.DataFrame:
        """A column `<value>_<kind>` for each kind of action, in the order of `students`."""
        wide = (
            self.kinds.filter(pl.col("action").is_in(kinds))
            .with_columns(pl.col("action").cast(pl.String), pl.col(value).round(DIGITS))
            .select("row", f"{value}_" + pl.col("action").alias("column"), value)
        )
        names = [f"{value}_{kind}" for kind in kinds]
        wide = wide.pivot(wide.columns[1], names, index="row", values=value)
        rows = self.students.select("row").join(wide, on="row", how="left", maintain_order="left")
        return rows.fill_null(0)


def features_of(known: Tables) -> Features:
    """The features of tables that `as_of` has cut. Nothing else is looked at."""
    enrolled = enrolments(known)
    events = aged_events(known, enrolled).collect().lazy()
    counted = tasks(known, enrolled).collect()
    *parts, kinds = pl.collect_all(
        [
            activity(events, enrolled),
            materials(events, enrolled),
            work(counted.lazy()),
            by_kind(events),
        ]
    )
    students = enrolled.select(
        "row", *ENROLMENT, "cutoff", "course_days", "days_in", "enrolled_days_before"
    )
    for part in parts:
        students = students.join(part, on="row", how="left", maintain_order="left")
    return Features(students.with_columns(cs.float().round(DIGITS)), kinds, counted)
