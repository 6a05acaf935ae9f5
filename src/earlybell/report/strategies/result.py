"""What `strategies` returns."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from earlybell.analyses.strategies.model import StrategiesModel
from earlybell.errors import InputError
from earlybell.output import Content
from earlybell.readers.sequences.names import names_in
from earlybell.report.saving import (
    Place,
    Report,
    refuse_to_replace,
    refuse_to_replace_students,
    write_with_model,
)
from earlybell.report.strategies import summary, wording

if TYPE_CHECKING:
    from earlybell.analyses.strategies.analysis import Strategies


@dataclass(frozen=True, repr=False)
class StrategiesResult(Report):
    """Archetypes and risks. Pass it as `model` to apply them to other students."""

    findings: "Strategies"
    simulated: bool = False

    @property
    def model(self) -> StrategiesModel:
        return self.findings.model

    @cached_property
    def sequences(self) -> pl.DataFrame:
        """Every sequence with its archetype, as in `sequences.csv`."""
        return self._named(self.findings.sequences).select(
            *("student", "sequence", "archetype", "activity", "phase"),
            actions=pl.col("actions").list.len(),
            course="course",
        )

    @cached_property
    def students(self) -> pl.DataFrame:
        """Every student, the highest risk first, as in `students.csv`."""
        return self.findings.students.select(
            "student",
            pl.col("risk").round(4),
            *("flagged", "sequences", "main_archetype"),
            pl.col("main_share").round(3),
            *("style", pl.col("stopped").alias("outcome"), "name", "course"),
        )

    @cached_property
    def mixes(self) -> pl.DataFrame:
        """Each student's share of each archetype, within an activity and phase: `mixes.csv`."""
        within = ["who", "activity", "phase"]
        counts = self.findings.sequences.group_by(*within, "archetype", maintain_order=True).len()
        return self._named(counts).select(
            *("student", "activity", "phase", "archetype"),
            sequences="len",
            share=(pl.col("len") / pl.sum("len").over(within)).round(3),
            course="course",
        )

    @cached_property
    def archetypes(self) -> pl.DataFrame:
        """Each archetype with its share, outcome rate and example, as in `archetypes.csv`."""
        rows = summary.archetypes(self.findings)
        rates = dict.fromkeys(["outcome_rate", "outcome_rate_low", "outcome_rate_high"], pl.Float64)
        table = pl.DataFrame(rows, schema_overrides=rates).drop("label", "patterns", "goes_with")
        return table.with_columns(pl.col("example").list.join(" > "))

    @cached_property
    def summary(self) -> dict[str, Any]:
        return summary.summary(self.findings) | {"simulated": self.simulated}

    @cached_property
    def html(self) -> str:
        from earlybell.report.strategies.page import page

        return page(self.findings, self.simulated)

    def files(self, folder: Place) -> dict[Path, Content]:
        """What `save` would write to the folder."""
        labels = [a.label for each in self.model.activities.values() for a in each.archetypes]
        names = pl.Series("name", map(self.model.names.get, labels), pl.String)
        tables = {
            "students.csv": self.students,
            "sequences.csv": self.sequences,
            "archetypes.csv": self.archetypes,
            "mixes.csv": self.mixes,
            "names.csv": pl.DataFrame({"archetype": labels, "name": names}),
        }
        return self._files(folder, tables)

    def save(self, folder: Place | None = None, model: Place | None = None) -> None:
        """Write the report, its summary and the tables to a folder, and the model to a file."""
        files = {} if folder is None else self.files(folder)
        if folder is not None:
            refuse_to_replace_students(folder, "strategies")
            self._refuse_to_lose_names(Path(folder, "names.csv"))
        for path, table in files.items():
            if isinstance(table, pl.DataFrame) and path.stem not in ("names", "students"):
                refuse_to_replace(path, ",".join(table.columns[:3]).encode())
        write_with_model(files, model, self.model, self.findings.account.paths)

    def _refuse_to_lose_names(self, path: Path) -> None:
        written = names_in(path) if path.is_file() else {}
        # A name that the last run showed was not typed since, and a newer one may take its place.
        last = path.with_name("archetypes.csv")
        shown = last.read_text(errors="replace") if last.is_file() else ""
        kept = self.model.names
        if any(
            label not in kept or (name != kept[label] and f"\n{name}," not in shown)
            for label, name in written.items()
        ):
            raise InputError(
                f"{path} holds names of your own, and the results would replace it. Use them with "
                f"--names {path}, or choose another folder with --out."
            )

    def _named(self, rows: pl.DataFrame) -> pl.DataFrame:
        students = self.findings.study.work.students
        return rows.with_columns(students.select("course", "student")[rows["who"]])

    def __repr__(self) -> str:
        return f"<StrategiesResult: {wording.headline(self.findings)}>"
