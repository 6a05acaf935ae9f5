"""What `procrastination` returns."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from earlybell.analyses.procrastination.scale import level_name
from earlybell.errors import InputError
from earlybell.output import Content
from earlybell.report.saving import Place, Report, refuse_to_replace_students, write_with_model
from earlybell.tables import ENROLMENT

if TYPE_CHECKING:
    from earlybell.analyses.procrastination.analysis import Habits
    from earlybell.analyses.procrastination.model import ProcrastinationModel

_WHO = pl.col(ENROLMENT).cast(pl.String)


@dataclass(frozen=True, repr=False)
class ProcrastinationResult(Report):
    """Levels, predicted levels and actions. Pass it as `model` to predict for another class."""

    findings: "Habits"
    simulated: bool = False

    @property
    def model(self) -> "ProcrastinationModel":
        return self.findings.model

    @cached_property
    def students(self) -> pl.DataFrame:
        """Every student, the worst first within a course, as in `students.csv`."""
        return pl.concat(each.students for each in self.findings.classes).select(
            _WHO,
            level_name(pl.col("level")),
            level_name(pl.col("predicted_level")),
            *("action", "name", "theme"),
            pl.col("evidence").list.join(" | "),
            *("predicted_from", "tasks", "late", "missing"),
            withdrawn="has_left",
            email="email",
        )

    @cached_property
    def tasks(self) -> pl.DataFrame:
        """Each task that each student owed, as in `tasks.csv`."""
        return pl.concat(each.states for each in self.findings.classes).select(
            _WHO, pl.col("task").cast(pl.String), "due", "state", pl.col("days_early").round(3)
        )

    @cached_property
    def summary(self) -> dict[str, Any]:
        from earlybell.report.procrastination.summary import summary

        return summary(self.findings) | {"simulated": self.simulated}

    @cached_property
    def html(self) -> str:
        from earlybell.report.procrastination.page import page

        return page(self.findings, self.simulated)

    def files(self, folder: Place) -> dict[Path, Content]:
        """What `save` would write to the folder."""
        due = pl.col("due").dt.to_string("%Y-%m-%dT%H:%M:%S")
        tables = {"students.csv": self.students, "tasks.csv": self.tasks.with_columns(due)}
        return self._files(folder, tables)

    def save(self, folder: Place | None = None, model: Place | None = None) -> None:
        """Write the report, its summary and the tables to a folder, and the model to a file."""
        if model is not None and not self.model.stages:
            raise InputError(
                f"There is no model to save: {self.findings.learned.obstacle}. Leave out --save, "
                "or add a larger class or a profile."
            )
        if folder is not None:
            refuse_to_replace_students(folder, "procrastination")
        files = {} if folder is None else self.files(folder)
        write_with_model(files, model, self.model, self.findings.account.paths)

    def __repr__(self) -> str:
        actions = self.students["action"].count()
        return f"<ProcrastinationResult: {actions} to help among {self.students.height} students>"
