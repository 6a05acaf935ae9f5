"""What every result shares: its files, and its display in a notebook."""

import json
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from html import escape
from os import PathLike
from pathlib import Path
from typing import Any

from msgspec import Struct

from earlybell.errors import InputError
from earlybell.modelfile import encode
from earlybell.output import Content, write_files

Place = str | PathLike[str]

# What marks the header of each command's `students.csv`.
HEADERS = {
    "check": b",rank,risk,",
    "forecast": b"student,risk,predicted",
    "behaviour": b",share_of_time,",
    "procrastination": b",level,predicted_level,",
    "strategies": b"student,risk,flagged,",
}


class Report(ABC):
    """A result with a page and a summary."""

    @property
    @abstractmethod
    def html(self) -> str: ...

    @property
    @abstractmethod
    def summary(self) -> dict[str, Any]: ...

    def _files(self, folder: Place, others: Mapping[str, Content]) -> dict[Path, Content]:
        text = json.dumps(self.summary, indent=2, ensure_ascii=False, allow_nan=False) + "\n"
        files = {"report.html": self.html, "summary.json": text, **others}
        return {Path(folder, name): content for name, content in files.items()}

    def _repr_html_(self) -> str:
        return framed(self.html)


def write_with_model(
    files: dict[Path, Content], place: Place | None, model: Struct, inputs: Collection[Path]
) -> None:
    """The files, and the model too where it has a place."""
    if place is not None:
        taken = {path.resolve() for file in files for path in (file, file.parent)}
        if Path(place).resolve() in taken:
            raise InputError(f"--save {place} is also where the report goes. Choose another name.")
        files = files | {Path(place): encode(model)}
    write_files(files, inputs)


def refuse_to_replace_students(folder: Place, command: str | None) -> None:
    """A class list and the lists of results share a file name, and none may replace another."""
    students = Path(folder, "students.csv")
    if students.is_file() and students.stat().st_size:
        with students.open("rb") as file:
            top = file.readline(1000)
        if next((name for name, mark in HEADERS.items() if mark in top), None) != command:
            raise _not_a_result(students)


def refuse_to_replace(path: Path, header: bytes) -> None:
    """A file of the same name is an earlier result only if its header begins so."""
    if path.is_file():
        with path.open("rb") as file:
            if file.read(len(header)) not in (header, b""):
                raise _not_a_result(path)


def _not_a_result(path: Path) -> InputError:
    return InputError(
        f"{path} is not an earlier result of this command, and the results would replace it. "
        "Choose another folder with --out."
    )


def framed(html: str) -> str:
    """A frame keeps the report's styles out of the notebook's."""
    return (
        f'<iframe sandbox srcdoc="{escape(html)}" style="width:100%;height:44em;border:0"></iframe>'
    )
