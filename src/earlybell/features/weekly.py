"""All of a student's features at one moment."""

from dataclasses import dataclass

import numpy as np
import polars as pl
import polars.selectors as cs

from earlybell.features.activity import activity, by_kind
from earlybell.features.attendance import attendance, with_absences
from earlybell.features.enrolment import aged_events, enrolments
from earlybell.features.materials import materials
from earlybell.features.standing import DIGITS
from earlybell.features.work import excused, tasks, work
from earlybell.tables import ENROLMENT, ID, Tables


@dataclass(frozen=True)
class Features:
    """`students` has a row for each student; the other two refer to it by `row`."""

    students: pl.DataFrame
    kinds: pl.DataFrame
    tasks: pl.DataFrame

    def of_kinds(self, kinds: list[str]) -> pl.DataFrame:
        """`count:<kind>`, `lately:<kind>` and `share:<kind>`, in the order of `students`."""
        position = pl.DataFrame({"action": kinds}, {"action": ID}).with_row_index("position")
        cells = self.kinds.with_columns(
            pl.col("lately").round(DIGITS), share=pl.col("count") / pl.sum("count").over("row")
        ).join(position, on="action")
        columns: dict[str, object] = {}
        for value in ("count", "lately", "share"):
            values = cells[value].to_numpy()
            grid = np.zeros((len(kinds), self.students.height), values.dtype)
            grid[cells["position"].to_numpy(), cells["row"].to_numpy()] = values
            columns |= {f"{value}:{kind}": row for kind, row in zip(kinds, grid, strict=True)}
        return pl.DataFrame(columns)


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
            excused(known, enrolled),
            attendance(known, enrolled),
            by_kind(events),
        ]
    )
    students = enrolled.select(
        "row", *ENROLMENT, "late_enrolment", "course_days", "days_in", "enrolled_days_before"
    )
    for part in parts:
        students = students.join(part, on="row", how="left", maintain_order="left")
    students = with_absences(students).with_columns(pl.col("^tasks_.*$", "work_ahead").fill_null(0))
    tidy = cs.float().round(DIGITS), (cs.integer() - cs.by_name("row")).cast(pl.Int64)
    return Features(students.with_columns(tidy), kinds, counted)
