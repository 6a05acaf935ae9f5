"""What the public functions return: tables, a summary, a notebook display, and `save`."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from earlybell.analyses.risk.weekly_list import WeeklyLists
from earlybell.modelfile import RiskModel
from earlybell.output import Content, write_files
from earlybell.report import check_report
from earlybell.report.pages import account_summary, render
from earlybell.report.saving import (
    Place,
    Report,
    framed,
    refuse_to_replace_students,
    write_with_model,
)
from earlybell.report.table_files import as_written
from earlybell.tables import Tables

if TYPE_CHECKING:
    from earlybell.analyses.forecast.forecasting import Forecast
    from earlybell.analyses.forecast.model import ForecastModel
    from earlybell.analyses.risk.training import Training
    from earlybell.evaluation.fairness import Fairness


@dataclass(frozen=True, repr=False)
class CheckResult(Report):
    """This week's list for each course."""

    findings: WeeklyLists
    simulated: bool = False
    attachments: dict[str, Content] = field(default_factory=dict)
    fairness: "list[Fairness]" = field(default_factory=list)

    @cached_property
    def students(self) -> pl.DataFrame:
        """Every student by rank, as in `students.csv`."""
        return check_report.students_table(self.findings)

    @cached_property
    def summary(self) -> dict[str, Any]:
        summary = check_report.summary(self.findings) | {"simulated": self.simulated}
        if self.fairness:
            from earlybell.report import audit_report

            summary |= audit_report.summary(None, self.fairness)
        return summary

    @cached_property
    def html(self) -> str:
        audits = None
        if self.fairness:
            from earlybell.report import audit_report

            audits = audit_report.sections(None, self.fairness, audit_report.OF_A_LIST)
        return check_report.page(self.findings, self.simulated, audits)

    def save(self, folder: Place) -> Path:
        """Write `report.html`, `summary.json` and `students.csv`. Returns the report's path."""
        refuse_to_replace_students(folder, "check")
        files = self._files(folder, {"students.csv": self.students, **self.attachments})
        write_files(files, self.findings.account.paths)
        return Path(folder, "report.html")

    def __repr__(self) -> str:
        contacts = self.students["contact"].sum()
        return f"<CheckResult: {contacts} to contact among {self.students.height} students>"


@dataclass(frozen=True, repr=False)
class TrainResult(Report):
    """A model and its backtest. Pass it to `check` as `model`."""

    findings: "Training"

    @property
    def model(self) -> RiskModel:
        return self.findings.model

    @property
    def weeks(self) -> pl.DataFrame:
        """The backtest: a row for each week and method, as in `backtest.csv`."""
        return self.findings.weeks

    @cached_property
    def summary(self) -> dict[str, Any]:
        from earlybell.report import train_report

        return train_report.summary(self.findings)

    @cached_property
    def html(self) -> str:
        from earlybell.report import train_report

        return train_report.page(self.findings)

    def save(self, folder: Place | None = None, model: Place | None = None) -> None:
        """Write the report, its summary and `backtest.csv` to a folder, and the model to a file."""
        files = {} if folder is None else self._files(folder, {"backtest.csv": self.weeks})
        write_with_model(files, model, self.model, self.findings.account.paths)

    def __repr__(self) -> str:
        return f"<TrainResult: {self.model.method}, from {self.findings.card.students} students>"


@dataclass(frozen=True, repr=False)
class ForecastResult(Report):
    """Who will fail, and how many. Pass it to `forecast` as `model` for another cohort."""

    findings: "Forecast"

    @property
    def model(self) -> "ForecastModel":
        return self.findings.model

    @cached_property
    def students(self) -> pl.DataFrame:
        """Every student by risk, as in `students.csv`."""
        from earlybell.report import forecast_report

        return forecast_report.students_table(self.findings)

    @cached_property
    def summary(self) -> dict[str, Any]:
        from earlybell.report import forecast_report

        return forecast_report.summary(self.findings)

    @cached_property
    def html(self) -> str:
        from earlybell.report import forecast_report

        return forecast_report.page(self.findings)

    def save(self, folder: Place | None = None, model: Place | None = None) -> None:
        """Write the report, its summary and `students.csv` to a folder, and the model to a file."""
        files = {}
        if folder is not None:
            refuse_to_replace_students(folder, "forecast")
            files = self._files(folder, {"students.csv": self.students})
        write_with_model(files, model, self.model, self.findings.account.paths)

    def __repr__(self) -> str:
        from earlybell.report import forecast_report

        return f"<ForecastResult: {forecast_report.headline(self.findings)}>"


@dataclass(frozen=True, repr=False)
class ConvertResult:
    """The four tables as they were read."""

    tables: Tables

    @property
    def events(self) -> pl.DataFrame:
        return self.tables.events

    @property
    def students(self) -> pl.DataFrame:
        return self.tables.students

    @property
    def submissions(self) -> pl.DataFrame:
        return self.tables.submissions

    @property
    def courses(self) -> pl.DataFrame:
        return self.tables.courses

    @property
    def summary(self) -> dict[str, Any]:
        rows = {name: table.height for name, table in self.tables.named().items()}
        return {"rows": rows, **account_summary(self.tables.account)}

    def save(self, folder: Place) -> None:
        """Write `events.csv`, `students.csv`, `submissions.csv` and `courses.csv`."""
        refuse_to_replace_students(folder, None)
        files = {Path(folder, f"{name}.csv"): t for name, t in as_written(self.tables).items()}
        write_files(files, self.tables.account.paths)

    def __repr__(self) -> str:
        return f"<ConvertResult: {self.summary['rows']}>"

    def _repr_html_(self) -> str:
        return framed(render("convert.html", tables=self.tables, account=self.tables.account))
