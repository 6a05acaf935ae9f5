"""From a JSON file to a sheet, with a row for each record.

Flat records give a column for each key. Of nested ones only the fields that a platform's `Layout`
names are ever decoded, so that addresses and students' answers are not even read.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from itertools import chain, islice, repeat
from typing import Any

import msgspec
import polars as pl
import polars.selectors as cs

from earlybell.errors import InputError
from earlybell.readers.opening import framing
from earlybell.readers.opening.fields import MALFORMED
from earlybell.readers.opening.files import File
from earlybell.readers.opening.framing import Text
from earlybell.readers.opening.grids import MOST_COLUMNS, column_names, sheet_of
from earlybell.readers.opening.text import utf8_blocks
from earlybell.readers.sheet import ROW, UNNAMED, Sheet, key
from earlybell.tables import FileAccount

SUFFIXES = {".json", ".jsonl", ".ndjson", ".log"}
DEEPEST = 100
# What a file holds is decided from its first bytes and records.
TOP, SAMPLE = 2**18, 500
BATCH = 30_000
MOODLE_TABLE = re.compile(rb'\s*\[\s*\[\s*(?:\{|\[\s*")')
BLANK, BROKEN, OTHER_KIND = "blank or a comment", "not whole JSON", "not a record of this kind"

Cell = str | int | float | bool | None
Record = dict[str, Any]


@dataclass(frozen=True)
class Layout:
    """How one platform's nested records become rows."""

    role: str
    fits: Callable[[Record], bool]
    # A pattern that gives such a file away even when it is too broken to parse.
    telltale: bytes
    # The `msgspec.Struct` that a record is decoded into, and what makes a row of each.
    record: type
    table: Callable[[list[Any]], pl.DataFrame]

    def role_of(self, sheet: Sheet) -> str | None:
        return self.role if sheet.account.role == self.role else None

    @property
    def columns(self) -> Mapping[str, pl.DataType]:
        return self.table([]).drop(cs.starts_with(MALFORMED)).schema


class NoTableError(InputError):
    """A file of no use, which is passed over unless the user named it."""

    def __init__(self, file: File, role: str, remedy: str) -> None:
        super().__init__(f"{file.name} is {role}. {remedy}")
        self.role = role


def sheet_in(
    file: File, layouts: Sequence[Layout], headers: Set[str], mapped: Iterable[str]
) -> Sheet:
    """`headers` are the keys of all known column names, and `mapped` the user's own names."""
    try:
        top, texts = _texts(file, layouts)
        first = list(islice(texts, SAMPLE))
        texts = chain(first, texts)
        sample: list[Any] = []
        for record in _decoded(first):
            if len(sample) < 10 and _is_too_deep(record):
                raise RecursionError
            for layout in layouts:
                if isinstance(record, dict) and layout.fits(record):
                    return _nested(file, texts, layout)
            sample.append(record)
        if _is_table(top, sample, headers, mapped):
            return _flat(file, texts)
    except RecursionError as error:
        role = f"JSON nested beyond the limit of {DEEPEST} levels"
        raise NoTableError(file, role, "No platform writes that. Leave it out.") from error
    raise _unknown(file, sample, is_empty=not any(first))


def _texts(file: File, layouts: Sequence[Layout]) -> tuple[bytes, Iterator[Text]]:
    """The top of the file, and the text of each record."""
    blocks = utf8_blocks(file)
    try:
        first = next(blocks, b"")
    except InputError as error:
        if isinstance(error.__cause__, UnicodeError):
            raise NoTableError(file, "not text", "Download it again, or leave it out.") from error
        raise
    top, blocks = first[:TOP], chain([first], blocks)
    if framing.has_lines(top):
        return top, framing.records_in_lines(blocks, top)
    try:
        return top, framing.records_in_documents(blocks)
    except msgspec.DecodeError as error:
        cause = str(error).removeprefix("JSON is malformed: ").replace("Input data", "it")
        broken = NoTableError(file, "not whole JSON", f"Download it again ({cause}).")
        # Without one page of a log, its students would look silent.
        if MOODLE_TABLE.match(top) or any(re.search(each.telltale, top) for each in layouts):
            raise InputError(str(broken)) from error
        raise broken from error


def _decoded(texts: list[Text]) -> Iterator[object]:
    for text in texts:
        try:
            yield msgspec.json.decode(text)
        except (msgspec.DecodeError, UnicodeDecodeError):
            continue


def _is_too_deep(record: object) -> bool:
    level = [record]
    for _ in range(DEEPEST):
        nests = (v.values() if isinstance(v, dict) else v for v in level if _is_nest(v))
        level = [*chain.from_iterable(nests)]  # type: ignore[arg-type]
    return any(map(_is_nest, level))


def _is_nest(value: object) -> bool:
    return isinstance(value, dict | list)


def _is_table(top: bytes, sample: list[Any], headers: Set[str], mapped: Iterable[str]) -> bool:
    """All sorts of JSON have a "name" or a "time", so one known key is not enough."""
    if MOODLE_TABLE.match(top) and all(isinstance(row, list) for row in sample):
        return bool(sample) and not any(map(_is_nest, chain.from_iterable(sample)))
    if not sample or not all(isinstance(record, dict) for record in sample):
        return False
    if any(_is_nest(value) for record in sample for value in record.values()):
        return False
    keys = {key(name) for name in set(chain.from_iterable(sample))}
    if MOODLE_TABLE.match(top) or keys & {"student", *map(key, mapped)}:
        return True
    is_list = len(sample) > 1 or top.lstrip().startswith(b"[")
    return is_list and len(keys & headers) > max(1, len(keys) / 2)


def _unknown(file: File, sample: list[Any], is_empty: bool) -> NoTableError:
    if is_empty:
        return NoTableError(file, "empty of records", "Download it again, or leave it out.")
    if not any(map(_is_nest, sample)):
        return NoTableError(file, "not JSON", "Download it again, or leave it out.")
    keys = sample[0].keys() if isinstance(sample[0], dict) else set()
    if keys & {"errorcode", "errors", "error"}:
        remedy = "Open it to see what went wrong, and download the data again."
        return NoTableError(file, "a server's error message", remedy)
    return NoTableError(
        file,
        "JSON of no kind that Earlybell reads",
        "It reads xAPI, Caliper, Open edX logs, Canvas's submissions and web logs, Moodle's "
        'downloads (not its web services), and flat records with a "student" (for another key, '
        "give --column student=KEY).",
    )


def _batches(
    texts: Iterator[Text], shape: Any, account: FileAccount
) -> Iterator[tuple[list[int], list[Any]]]:
    """The records that have the shape, with their numbers. The rest are counted."""
    # Not strict, so that a number may be written as text, or an id as 12.0.
    decode = msgspec.json.Decoder(shape, strict=False).decode
    while batch := list(islice(texts, BATCH)):
        numbers, records = [], []
        for number, text in enumerate(batch, start=account.rows + 1):
            try:
                records.append(decode(text))
                numbers.append(number)
            except (msgspec.DecodeError, UnicodeDecodeError):
                why = OTHER_KIND if framing.is_json(text) else BROKEN
                account.skip(why if text else BLANK, 1)
        account.rows += len(batch)
        yield numbers, records


def _refuse_mostly_unread(account: FileAccount) -> None:
    unread = account.rows - account.used - account.skipped.get(BLANK, 0)
    if unread > account.used:
        raise InputError(
            f"{account.file} is mostly unreadable: {unread:,} of its {unread + account.used:,} "
            "records are broken, lack a required field or are of another kind. Export it again."
        )


def _nested(file: File, texts: Iterator[Text], layout: Layout) -> Sheet:
    account = FileAccount(file.name, layout.role)
    table = pl.concat(
        layout.table(records).with_columns(pl.Series(ROW, numbers, pl.UInt32))
        for numbers, records in _batches(texts, layout.record, account)
    )
    sheet, malformed = Sheet(table, account), cs.starts_with(MALFORMED)
    sheet.keep(~pl.any_horizontal(False, malformed), OTHER_KIND)
    _refuse_mostly_unread(account)
    return Sheet(sheet.table.drop(malformed), account)


def _flat(file: File, texts: Iterator[Text]) -> Sheet:
    account = FileAccount(file.name, "not recognised")
    names: dict[str, None] = {}
    tables = []
    for _, rows in _batches(texts, dict[str, Cell] | list[Cell], account):
        records = [row if isinstance(row, dict) else _numbered(row) for row in rows]
        names |= dict.fromkeys(chain.from_iterable(records))
        if len(names) > MOST_COLUMNS:
            raise InputError(
                f"{file.name} has more than the limit of {MOST_COLUMNS:,} different keys. "
                "Remove those that are not needed."
            )
        cells = (list(map(dict.get, records, repeat(name))) for name in names)
        tables.append(
            pl.DataFrame(
                pl.Series(str(place), column, pl.String, strict=False)
                for place, column in enumerate(cells)
            )
        )
    _refuse_mostly_unread(account)
    table = pl.concat(tables, how="diagonal")
    table.columns = column_names(list(names))
    sheet = sheet_of(table, file.name)
    account.skip(BLANK, account.used - sheet.table.height)
    return Sheet(sheet.table, account)


def _numbered(cells: list[Cell]) -> Record:
    return {f"{UNNAMED}{place}": cell for place, cell in enumerate(cells, start=1)}
