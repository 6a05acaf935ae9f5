"""From rows of cells to a sheet: the header found, the padding dropped."""

import re
from collections import Counter
from collections.abc import Sequence, Set

import polars as pl
import polars.selectors as cs

from earlybell.errors import InputError
from earlybell.output import FORMULA_START
from earlybell.readers.sheet import ROW, UNNAMED, Sheet, key
from earlybell.tables import FileAccount

ROWS_ABOVE_HEADER = 30
MOST_COLUMNS = 5_000
CLOSING_ROW = (
    r"(?i)^((grand |overall |class )?(totals?|sum|average|mean)|totale|gesamt|summe|合計)\W*\d*\W*$"
)
TIME_OF_DAY = r"\s*\d+\D+(\d+\D+)?\d+\D+(?!00:00:00)\b\d\d?[:.]\d\d"
# Such a row, with a figure for each task, may stand above the header.
ABOUT_TASKS = re.compile(
    r"(?i)\s*(due|deadline|max|out of|points|weight|fecha|prazo|frist|abgabe|échéance|scadenza)"
)

Cells = Sequence[str | None]


def sheet_of(table: pl.DataFrame | pl.LazyFrame, name: str, first_row: int = 1) -> Sheet:
    refuse_too_wide(name, len(table.collect_schema()))
    rows = table.lazy().collect()
    # Polars would take these names for patterns.
    odd = [name for name in rows.columns if re.fullmatch(rf"\*|\^.*\$|{ROW}", name)]
    rows = rows.rename({name: f"({name})" for name in odd}) if odd else rows
    untidy = _untidy_columns(rows)
    text = cs.by_name(untidy).str.strip_chars()
    guarded = text.str.starts_with("'") & text.str.contains(f"^'+{FORMULA_START}")
    cleaned = pl.when(guarded).then(text.str.slice(1)).when(text != "").then(text)
    rows = rows.with_columns(cleaned.name.keep(), cs.float().fill_nan(None))
    has_full_column = any(not column.has_nulls() for column in rows)
    rows = rows.with_row_index(ROW, first_row)
    if not has_full_column:
        rows = rows.filter(pl.any_horizontal(False, pl.exclude(ROW).is_not_null()))
    return Sheet(rows, FileAccount(name, "not recognised", rows.height))


def refuse_too_wide(name: str, columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise InputError(
            f"{name} has {columns:,} columns, and the limit is {MOST_COLUMNS:,}. "
            "Remove those that are not needed."
        )


def header_in(rows: Sequence[Cells], headers: Set[str]) -> tuple[tuple[int, float], int]:
    """How good the best row is, and where: most known names, then most cells, then the first."""
    merits = [_merit(row, headers) for row in rows]
    best = max(merits, default=(0, 0))
    return best, merits.index(best) if merits else 0


def column_names(header: Cells) -> list[str]:
    seen: Counter[str] = Counter()
    names: dict[str, None] = {}
    for position, cell in enumerate(header, start=1):
        name = written = " ".join((cell or "").split()) or f"{UNNAMED}{position}"
        while name in names:
            seen[written] += 1
            name = f"{written} ({seen[written] + 1})"
        names[name] = None
    return list(names)


def by_column(rows: Sequence[Cells], columns: Sequence[str]) -> list[dict[str, str]]:
    return [
        {
            name: text
            for name, cell in zip(columns, row, strict=False)
            if (text := (cell or "").strip())
        }
        for row in rows
    ]


def under_header(table: pl.DataFrame, name: str, first_row: int, is_end: bool = True) -> Sheet:
    sheet = sheet_of(table, name, first_row)
    rows = sheet.table
    named = [column for column in sheet.columns if not column.startswith(UNNAMED)]
    empty = [c for c in sheet.columns if c not in named and rows[c].null_count() == rows.height]
    sheet.table = rows.drop(empty)
    if rows.is_empty() or not named:
        return sheet
    is_header = pl.all_horizontal(pl.col(column).eq_missing(column) for column in named[:3])
    sheet.keep(~is_header, "the header again")
    last = sheet.table.tail(is_end).select(ROW, label=pl.coalesce(sheet.columns))
    closing = last.filter(pl.col("label").str.contains(CLOSING_ROW))
    is_alike = pl.coalesce(sheet.columns).is_in(closing["label"].to_list())
    # A word that other rows begin with too is a value, such as a level called "average".
    if closing.height and sheet.table.select(is_alike.sum()).item() < 3:
        sheet.keep(pl.col(ROW) != closing[ROW][0], "a totals row")
    return sheet


def _untidy_columns(rows: pl.DataFrame) -> list[str]:
    """Looking is cheaper than cleaning, and most columns need none."""
    text, length = cs.string(), cs.string().str.len_bytes()
    has_spaces = text.str.strip_chars().str.len_bytes().sum() < length.sum()
    found = rows.select(has_spaces | (length.min() == 0) | text.str.starts_with("'").any())
    return [column.name for column in found if column.any()]


def _merit(row: Cells, headers: Set[str]) -> tuple[int, float]:
    cells = [cell for cell in row if cell]
    known = len({key(cell) for cell in cells} & headers)
    times = [cell for cell in cells if re.match(TIME_OF_DAY, cell[:60])]
    # A row of a log is no header, even if it has a word such as "Quiz" and the header has none.
    if known < 2 and len(times) == 1 and len(cells) > 3:
        return 0, len(cells) - 1.5
    if known == 1 and ABOUT_TASKS.match(cells[0]) and all(re.search(r"\d", c) for c in cells[1:]):
        return 0, len(cells) - 1.5
    # The corner above a column of names is often left empty.
    return known, len(cells) + (len(cells) > 1 and not row[0])
