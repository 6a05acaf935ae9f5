"""What `behaviour` returns: the scored clips, or a sheet of replays to code."""

import io
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from earlybell.analyses.behaviour.detecting import Detection
from earlybell.analyses.behaviour.model import BehaviourModel
from earlybell.analyses.behaviour.replays import Replays
from earlybell.analyses.behaviour.shares import shares
from earlybell.errors import InputError
from earlybell.output import Content, write_files
from earlybell.report import behaviour_report
from earlybell.report.pages import account_summary, render
from earlybell.report.saving import Place, Report, refuse_to_replace, write_with_model
from earlybell.words import counted

LINE_HEIGHT = 15


@dataclass(frozen=True, repr=False)
class BehaviourResult(Report):
    """Each clip's probability. Pass it to `behaviour` as `model` for another log."""

    findings: Detection
    simulated: bool = False

    @property
    def model(self) -> BehaviourModel:
        return self.findings.model

    @cached_property
    def clips(self) -> pl.DataFrame:
        """As in `clips.csv`. A coded clip's probability is from models that had not seen it."""
        return self.findings.clips.with_columns(pl.col("probability", "seconds").round(6))

    @cached_property
    def students(self) -> pl.DataFrame:
        """Every student by share of time, as in `students.csv`."""
        return shares(self.findings.clips, "student")

    @cached_property
    def summary(self) -> dict[str, Any]:
        return behaviour_report.summary(self.findings)

    @cached_property
    def html(self) -> str:
        return behaviour_report.page(self.findings, self.students, self.simulated)

    def files(self, folder: Place) -> dict[Path, Content]:
        """What `save` would write to the folder."""
        return self._files(folder, {"clips.csv": self.clips, "students.csv": self.students})

    def save(self, folder: Place | None = None, model: Place | None = None) -> None:
        """Write the report, its summary and the tables to a folder, and the detector to a file."""
        files = {} if folder is None else self.files(folder)
        for path, table in files.items():
            if isinstance(table, pl.DataFrame):
                refuse_to_replace(path, ",".join(table.columns[:3]).encode())
        write_with_model(files, model, self.model, self.findings.account.paths)

    def __repr__(self) -> str:
        return f"<BehaviourResult: {behaviour_report.headline(self.findings)}>"


@dataclass(frozen=True, repr=False)
class ReplaysResult(Report):
    """A sample of clips to be coded."""

    findings: Replays

    @property
    def replays(self) -> pl.DataFrame:
        """The sheet: fill in `code` and `coder`, and give it to `behaviour` beside the log."""
        return self.findings.sheet

    @property
    def headline(self) -> str:
        found = self.findings
        return (
            f"{found.sheet.height:,} of {counted(found.of_clips, 'clip')} to code, from "
            f"{counted(found.students, 'student')}."
        )

    @cached_property
    def summary(self) -> dict[str, Any]:
        found = self.findings
        counts = {"replays": found.sheet.height, "clips": found.of_clips}
        return counts | {"students": found.students, **account_summary(found.account)}

    @cached_property
    def html(self) -> str:
        return render("replays.html", headline=self.headline, replays=self.findings)

    def save(self, folder: Place) -> None:
        """Write `replays.xlsx` and `replays.csv`, but never over a sheet that may hold codes."""
        # No cell begins as a formula does. The mark tells a spreadsheet that the text is UTF-8.
        sheets = {
            "replays.csv": self.replays.write_csv().encode("utf-8-sig"),
            "replays.xlsx": _workbook(self.replays),
        }
        for name, content in sheets.items():
            if (path := Path(folder, name)).is_file() and path.read_bytes() != content:
                raise InputError(
                    f"{path} is another sheet, and may hold someone's codes. Choose another "
                    "folder with --out."
                )
        others: dict[str, Content] = dict(sheets)
        write_files(self._files(folder, others), self.findings.account.paths)

    def __repr__(self) -> str:
        return f"<ReplaysResult: {self.headline}>"


def _workbook(sheet: pl.DataFrame) -> bytes:
    import xlsxwriter

    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True, "strings_to_urls": False}) as book:
        # A fixed date, so that the same sample is the same file.
        book.set_properties({"created": datetime(2000, 1, 1)})
        page = book.add_worksheet("replays")
        wrapped = book.add_format({"text_wrap": True, "valign": "top", "num_format": "@"})
        for column, width in enumerate([24, 90, 14, 14]):
            page.set_column(column, column, width, wrapped)
        page.write_row(0, 0, sheet.columns, book.add_format({"bold": True}))
        page.freeze_panes(1, 0)
        for number, (clip, replay) in enumerate(sheet.select("clip", "replay").rows(), start=1):
            page.write_row(number, 0, [clip, replay])
            page.set_row(number, LINE_HEIGHT * (replay.count("\n") + 2))
    return content.getvalue()
