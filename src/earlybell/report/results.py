"""What the public functions return: tables, a summary, a notebook display, and `save`."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from html import escape
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from earlybell.analyses.risk.weekly_list import WeeklyLists
from earlybell.errors import InputError
from earlybell.modelfile import RiskModel, encode
from earlybell.output import Content, write_files
from earlybell.report import check_report, forecast_report
from earlybell.report.pages import account_summary, render
from earlybell.report.table_files import as_written
from earlybell.tables import Tables

if TYPE_CHECKING:
    from earlybell.analyses.forecast.forecasting import Forecast
    from earlybell.analyses.forecast.model import ForecastModel
    from earlybell.analyses.risk.training import Training

Place = str | PathLike[str]

# What marks the header of each kind of result.
RANKED, FORECAST = b",rank,risk,", b"student,risk,predicted"


@dataclass(frozen=True, repr=False)
class CheckResult:
    """This week's list for each course."""

    findings: WeeklyLists
    simulated: bool = False
    attachments: dict[str, str] = field(default_factory=dict)

    @cached_property
    def students(self) -> pl.DataFrame:
        """Every student by rank, as in `students.csv`."""
        return check_report.students_table(self.findings)

    @cached_property
    def summary(self) -> dict[str, Any]:
        return check_report.summary(self.findings) | {"simulated": self.simulated}

    @cached_property
    def html(self) -> str:
        return check_report.page(self.findings, self.simulated)

    def save(self, folder: Place) -> Path:
        """Write `report.html`, `summary.json` and `students.csv`. Returns the report's path."""
        _refuse_to_replace(Path(folder, "students.csv"), header=RANKED)
        files = _report_files(folder, self.html, self.summary)
        files[Path(folder, "students.csv")] = self.students
        files |= {Path(folder, name): content for name, content in self.attachments.items()}
        write_files(files, self.findings.account.paths)
        return Path(folder, "report.html")

    def __repr__(self) -> str:
        contacts = self.students["contact"].sum()
        return f"<CheckResult: {contacts} to contact among {self.students.height} students>"

    def _repr_html_(self) -> str:
        return _framed(self.html)


@dataclass(frozen=True, repr=False)
class TrainResult:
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
        files: dict[Path, Content] = {}
        if folder is not None:
            files = _report_files(folder, self.html, self.summary)
            files[Path(folder, "backtest.csv")] = self.weeks
        if model is not None:
            files[_apart_from(files, model)] = encode(self.model)
        write_files(files, self.findings.account.paths)

    def __repr__(self) -> str:
        return f"<TrainResult: {self.model.method}, from {self.findings.card.students} students>"

    def _repr_html_(self) -> str:
        return _framed(self.html)


@dataclass(frozen=True, repr=False)
class ForecastResult:
    """Who will fail, and how many. Pass it to `forecast` as `model` for another cohort."""

    findings: "Forecast"

    @property
    def model(self) -> "ForecastModel":
        return self.findings.model

    @cached_property
    def students(self) -> pl.DataFrame:
        """Every student by risk, as in `students.csv`."""
        return forecast_report.students_table(self.findings)

    @cached_property
    def summary(self) -> dict[str, Any]:
        return forecast_report.summary(self.findings)

    @cached_property
    def html(self) -> str:
        return forecast_report.page(self.findings)

    def save(self, folder: Place | None = None, model: Place | None = None) -> None:
        """Write the report, its summary and `students.csv` to a folder, and the model to a file."""
        files: dict[Path, Content] = {}
        if folder is not None:
            _refuse_to_replace(Path(folder, "students.csv"), header=FORECAST)
            files = _report_files(folder, self.html, self.summary)
            files[Path(folder, "students.csv")] = self.students
        if model is not None:
            files[_apart_from(files, model)] = encode(self.model)
        write_files(files, self.findings.account.paths)

    def __repr__(self) -> str:
        return f"<ForecastResult: {forecast_report.headline(self.findings)}>"

    def _repr_html_(self) -> str:
        return _framed(self.html)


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
        _refuse_to_replace(Path(folder, "students.csv"), header=None)
        files = {Path(folder, f"{name}.csv"): t for name, t in as_written(self.tables).items()}
        write_files(files, self.tables.account.paths)

    def __repr__(self) -> str:
        return f"<ConvertResult: {self.summary['rows']}>"

    def _repr_html_(self) -> str:
        return _framed(render("convert.html", tables=self.tables, account=self.tables.account))


def _report_files(folder: Place, html: str, summary: dict[str, Any]) -> dict[Path, Content]:
    text = json.dumps(summary, indent=2, ensure_ascii=False, allow_nan=False) + "\n"
    return {Path(folder, "report.html"): html, Path(folder, "summary.json"): text}


def _apart_from(files: dict[Path, Content], model: Place) -> Path:
    if Path(model).resolve() in {path.resolve() for file in files for path in (file, file.parent)}:
        raise InputError(f"--save {model} is also where the report goes. Choose another name.")
    return Path(model)


def _refuse_to_replace(students: Path, header: bytes | None) -> None:
    """A class list and the lists of results share a file name, and none may replace another."""
    if students.is_file() and students.stat().st_size:
        with students.open("rb") as file:
            top = file.readline(1000)
        if next((known for known in (RANKED, FORECAST) if known in top), None) != header:
            raise InputError(
                f"{students} is not an earlier result of this command, and the results would "
                "replace it. Choose another folder with --out."
            )


def _framed(html: str) -> str:
    """A frame keeps the report's styles out of the notebook's."""
    return (
        f'<iframe sandbox srcdoc="{escape(html)}" style="width:100%;height:44em;border:0"></iframe>'
    )
