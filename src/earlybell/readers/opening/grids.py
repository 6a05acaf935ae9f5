"""From a CSV, xlsx or Parquet file to sheets: the header found, the padding dropped."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Sequence, Set
from itertools import islice
from urllib.parse import unquote

import charset_normalizer
import polars as pl
import polars.selectors as cs

from earlybell.errors import InputError
from earlybell.output import FORMULA_START
from earlybell.readers.opening.files import ZIP_ERRORS, File, refuse_oversize
from earlybell.readers.sheet import ROW, Sheet, key
from earlybell.tables import FileAccount

TEXT_SUFFIXES = {".csv", ".tsv", ".txt", ""}
WORKBOOK_SUFFIXES = {".xlsx", ".xlsm", ".ods", ".xls"}
PARQUET_SUFFIXES = {".parquet", ".pq"}
SUFFIXES = TEXT_SUFFIXES | WORKBOOK_SUFFIXES | PARQUET_SUFFIXES

ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
SEPARATORS = ",;\t|"
ROWS_ABOVE_HEADER = 30
MOST_COLUMNS = 5_000
CLOSING_ROW = r"(?i)^(grand |overall )?(totals?|sum|average|mean)\b"

Cells = Sequence[str | None]


def sheets_in(file: File, headers: Set[str]) -> list[Sheet]:
    """`headers` are the keys of the column names that mark a row as the header."""
    suffix = file.suffix
    content = file.load()
    if not content.strip():
        return []
    if suffix in PARQUET_SUFFIXES:
        sheets = [sheet_of(_parquet(file.name, content), file.name)]
    elif suffix in WORKBOOK_SUFFIXES:
        sheets = _workbook(file.name, content, headers)
    else:
        content = _utf8(file.name, content)
        sheets = _delimited(file.name, content, headers)
    for sheet in sheets:
        # A folder named course=STAT101 is how partitioned data states a column.
        for column, value in re.findall(r"(\w+)=([^/\\]+)[/\\]", file.name):
            if not sheet.has(column):
                sheet.table = sheet.table.with_columns(pl.lit(unquote(value)).alias(column))
    return sheets


def sheet_of(table: pl.DataFrame | pl.LazyFrame, name: str, first_row: int = 1) -> Sheet:
    _refuse_too_wide(name, len(table.collect_schema()))
    text = cs.string().str.strip_chars()
    guarded = text.str.starts_with("'") & text.str.contains(f"^'+{FORMULA_START}")
    cleaned = pl.when(guarded).then(text.str.slice(1)).when(text != "").then(text)
    table = (
        table.lazy()
        .with_columns(cleaned.name.keep(), cs.float().fill_nan(None))
        .with_row_index(ROW, first_row)
        .filter(pl.any_horizontal(False, pl.exclude(ROW).is_not_null()))
        .collect()
    )
    return Sheet(table, FileAccount(name, "not recognised", table.height))


def _refuse_too_wide(name: str, columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise InputError(
            f"{name} has {columns:,} columns, and the limit is {MOST_COLUMNS:,}. "
            "Remove those that are not needed."
        )


def _parquet(name: str, content: bytes) -> pl.DataFrame:
    try:
        return pl.read_parquet(content)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(f"{name} is not a whole Parquet file. Export it again.") from error


def _utf8(name: str, content: bytes) -> bytes:
    decoded = charset_normalizer.from_bytes(
        content, cp_isolation=ENCODINGS, threshold=1, preemptive_behaviour=False
    ).best()
    if decoded is None:
        raise InputError(f'{name} is not text that Earlybell can read. Save it as "CSV UTF-8".')
    return str(decoded).encode()


def _delimited(name: str, content: bytes, headers: Set[str]) -> list[Sheet]:
    if b"\n" not in content.rstrip():
        content = content.replace(b"\r", b"\n")
    top = content[:120_000].decode(errors="ignore")
    readings = {mark: _top_rows(top, mark) for mark in SEPARATORS}
    separator = max(readings, key=lambda mark: _header_in(readings[mark][0], headers)[0])
    rows, lines_read = readings[separator]
    if not any(map(any, rows)):
        return []
    position = _header_in(rows, headers)[1]
    _refuse_too_wide(name, len(rows[position]))
    # One spare column catches a row that an unquoted separator has pushed out of line.
    columns = _column_names([*rows[position], None])
    try:
        table = pl.scan_csv(
            content,
            separator=separator,
            has_header=False,
            skip_lines=lines_read[position],
            schema=dict.fromkeys(columns, pl.String),
            missing_columns="insert",
            extra_columns="ignore",
            truncate_ragged_lines=True,
            raise_if_empty=False,
        )
        sheet = _under_header(table, name, position)
    except pl.exceptions.PolarsError as error:
        raise InputError(
            f"{name} is not a well-formed table: a quotation mark is out of place, or the file "
            "was cut short. Download it again."
        ) from error
    if columns[-1] in sheet.table:
        sheet.refuse_any(
            sheet.table[columns[-1]].is_not_null(),
            columns[-1],
            f"lies beyond the last header. Put quotes round any value with a {separator!r} in it.",
        )
    return [sheet]


def _top_rows(text: str, separator: str) -> tuple[list[list[str]], list[int]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    rows = [(row, reader.line_num) for row in islice(reader, ROWS_ABOVE_HEADER)]
    return [row for row, _ in rows], [line for _, line in rows]


def _header_in(rows: Sequence[Cells], headers: Set[str]) -> tuple[tuple[int, int], int]:
    """How good the best row is, and where: most known names, then most cells, then the first."""
    merits = [
        (len({key(cell) for cell in row if cell} & headers), sum(map(bool, row))) for row in rows
    ]
    best = max(merits, default=(0, 0))
    return best, merits.index(best) if merits else 0


def _column_names(header: Cells) -> list[str]:
    seen: Counter[str] = Counter()
    names = []
    for position, cell in enumerate(header, start=1):
        name = " ".join((cell or "").split()) or f"unnamed {position}"
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return names


def _under_header(table: pl.DataFrame | pl.LazyFrame, name: str, position: int) -> Sheet:
    sheet = sheet_of(table, name, first_row=position + 2)
    rows = sheet.table
    named = [column for column in sheet.columns if not column.startswith("unnamed ")]
    empty = [c for c in sheet.columns if c not in named and rows[c].null_count() == rows.height]
    sheet.table = rows.drop(empty)
    if rows.is_empty() or not named:
        return sheet
    sheet.keep(
        ~pl.all_horizontal(pl.col(column).eq_missing(column) for column in named[:3]),
        "the header again",
    )
    last = sheet.table.tail(1).select(ROW, label=pl.coalesce(sheet.columns))
    closing = last.filter(pl.col("label").str.contains(CLOSING_ROW + r"\W*\d*\W*$"))
    if closing.height:
        sheet.keep(pl.col(ROW) != closing[ROW][0], "a totals row")
    return sheet


def _workbook(name: str, content: bytes, headers: Set[str]) -> list[Sheet]:
    import fastexcel

    try:
        book = fastexcel.read_excel(_with_formulas_as_text(name, content))
        pages = [
            book.load_sheet(title, header_row=None, skip_rows=0, dtypes="string")
            for title in book.sheet_names
        ]
        grids = {page.name: page.to_polars() for page in pages if page.height}
    except (fastexcel.FastExcelError, *ZIP_ERRORS) as error:
        raise InputError(
            f"{name} is damaged, has a password or is not a workbook. "
            "Download it again, or save it as CSV."
        ) from error
    sheets = []
    for title, grid in grids.items():
        position = _header_in(grid.head(ROWS_ABOVE_HEADER).rows(), headers)[1]
        table = grid.slice(position + 1)
        table.columns = _column_names(grid.row(position))
        # A workbook stores a plain date as its midnight.
        midnight = " 00:00:00"
        dates = [column.name for column in table if column.str.ends_with(midnight).all()]
        table = table.with_columns(cs.by_name(dates).str.strip_suffix(midnight))
        sheets.append(
            _under_header(table, f"{name} [{title}]" if grids.keys() - {title} else name, position)
        )
    return sheets


def _with_formulas_as_text(name: str, content: bytes) -> bytes:
    """Moodle stores a name such as "=Eve" as a formula with no value, which would read as empty."""
    if not zipfile.is_zipfile(io.BytesIO(content)):
        return content
    with zipfile.ZipFile(io.BytesIO(content)) as book:
        refuse_oversize(name, sum(part.file_size for part in book.infolist()))
        parts = {part: book.read(part) for part in book.namelist()}
    if not any(b"</f></c>" in part for part in parts.values()):
        return content
    mended = io.BytesIO()
    with zipfile.ZipFile(mended, "w") as book:
        for part, xml in parts.items():
            as_text = rb'<c r="\1" t="inlineStr"><is><t>=\2</t></is></c>'
            book.writestr(part, re.sub(rb'<c r="(\w+)"[^<>]*><f>([^<]*)</f></c>', as_text, xml))
    return mended.getvalue()
