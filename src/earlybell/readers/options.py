"""What the user can tell the readers where the files do not say."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from os import PathLike
from pathlib import Path
from typing import TypedDict
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from earlybell.errors import InputError
from earlybell.readers.days import ORDERS

# A file, or the new name of each kind: none to drop it, or two for its first and later occurrences.
Recoding = Mapping[str, str | tuple[str | None, str | None] | None] | PathLike[str] | str


class ReadOptions(TypedDict, total=False):
    """The keyword arguments that every public function takes for reading its input."""

    column: Mapping[str, str] | Sequence[str] | str | None
    fail: str | None
    ignore: Sequence[str] | str | None
    staff: Sequence[str] | str | None
    start: date | str | None
    timezone: str | None
    download_timezone: str | None
    date_order: str | None
    recode: Recoding | None


@dataclass(frozen=True)
class Options:
    """`ReadOptions`, checked and in one form."""

    # Every pair that was given, since two files may each have their own header for one thing.
    column_pairs: list[tuple[str, str]] = field(default_factory=list)
    fail: str | None = None
    ignore: list[str] = field(default_factory=list)
    staff: list[str] = field(default_factory=list)
    start: date | str | None = None
    timezone: str | None = None
    download_timezone: str | None = None
    date_order: str | None = None
    recode: Recoding | None = None
    # Further columns of the students table that a model is to take.
    use: list[str] = field(default_factory=list)
    # The columns of a table that is read apart, such as a profile. Options may name these too.
    elsewhere: list[str] = field(default_factory=list)
    # Its file, which is passed over if it lies in a folder of inputs.
    passed_over: list[Path] = field(default_factory=list)

    @property
    def column(self) -> dict[str, str]:
        """The last header that was given for each thing."""
        return dict(self.column_pairs)

    @classmethod
    def of(cls, given: ReadOptions) -> "Options":
        if unknown := given.keys() - ReadOptions.__annotations__.keys():
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        if given.get("download_timezone") and not given.get("timezone"):
            raise InputError(
                "--download-timezone needs the course's zone beside it, as in "
                "--timezone Europe/Madrid."
            )
        return cls(
            column_pairs=_column_pairs(given.get("column")),
            fail=given.get("fail"),
            ignore=as_list(given.get("ignore")),
            staff=as_list(given.get("staff")),
            start=given.get("start"),
            timezone=_zone("--timezone", given.get("timezone")),
            download_timezone=_zone("--download-timezone", given.get("download_timezone")),
            date_order=_date_order(given.get("date_order")),
            recode=given.get("recode"),
        )


def as_list(value: Sequence[str] | str | None) -> list[str]:
    return [value] if isinstance(value, str) else list(value or [])


def _column_pairs(given: Mapping[str, str] | Sequence[str] | str | None) -> list[tuple[str, str]]:
    if isinstance(given, Mapping):
        return list(given.items())
    columns = []
    for pair in as_list(given):
        ours, _, theirs = (part.strip() for part in pair.partition("="))
        if not (ours and theirs):
            raise InputError(
                f"--column {pair} is not a pair. Give Earlybell's name for the column and then "
                "yours, as in --column student=user."
            )
        columns.append((ours, theirs))
    return columns


def _zone(option: str, name: str | None) -> str | None:
    try:
        return name and ZoneInfo(name).key
    except (ZoneInfoNotFoundError, ValueError, OSError) as error:
        raise InputError(
            f"{option} {name} is not a time zone. Use a name such as Europe/Madrid."
        ) from error


def _date_order(order: str | None) -> str | None:
    if order is not None and order.lower() not in ORDERS:
        raise InputError(f"--date-order {order} is not an order. Use dmy, mdy or ymd.")
    return order and order.lower()
