"""CSV and its kin, read a block at a time so that a large log need not be held as text."""

import csv
import io
import re
from collections.abc import Iterator, Set
from itertools import chain, islice, pairwise

import numpy as np
import polars as pl

from earlybell.errors import InputError
from earlybell.readers.opening import grids
from earlybell.readers.opening.files import BLOCK, File
from earlybell.readers.opening.text import not_text, utf8_blocks
from earlybell.readers.sheet import Sheet

SEPARATORS = ",;\t|"
# Below the longest cell that the csv module takes.
HEADER_BYTES = 120_000
QUOTED_BETWEEN_TABS = re.compile(rb'"(?<![^\t\n]")[^"]*(?:""[^"]*)*"(?![^\t\r\n])')


def sheets_in(file: File, headers: Set[str]) -> list[Sheet]:
    blocks = _whole_rows(file)
    first = next(blocks, b"")
    top = first[:HEADER_BYTES].decode(errors="ignore")
    readings = {mark: _top_rows(top, mark) for mark in SEPARATORS}
    separator = max(readings, key=lambda mark: grids.header_in(readings[mark][0], headers)[0])
    rows, lines_read = readings[separator]
    if not any(cell.strip() for row in rows for cell in row):
        return []
    position = grids.header_in(rows, headers)[1]
    grids.refuse_too_wide(file.name, len(rows[position]))
    body = first.split(b"\n", lines_read[position])[lines_read[position] :]
    # One spare column catches a row that an unquoted separator has pushed out of line.
    columns = grids.column_names([*rows[position], None])
    sheets = _sheets(file.name, chain(body or [b""], blocks), separator, columns, position + 2)
    sheet = next(sheets)
    sheet.rest, sheet.blocks_to_come = sheets, file.size // BLOCK
    sheet.above = grids.by_column(rows[:position], columns)
    return [sheet]


def _whole_rows(file: File) -> Iterator[bytes]:
    """Blocks that each end with a row. A line break inside quotation marks ends none."""
    left_over, has_only_returns = b"", None
    for block, following in pairwise(chain(utf8_blocks(file), [None])):
        assert block is not None
        if has_only_returns is None:
            has_only_returns = _ends_rows_with_returns(block[:HEADER_BYTES])
        block = block.replace(b"\r", b"\n") if has_only_returns else block
        end = len(block) if following is None else _end_of_last_row(block, left_over.count(b'"'))
        if not end and b"\t" in block:
            end = block.rfind(b"\n") + 1  # no cell is that long, so the quotation mark is text
        if end:
            yield left_over + memoryview(block)[:end]
        elif left_over:
            raise _malformed(file.name)
        left_over = block[end:]


def _ends_rows_with_returns(top: bytes) -> bool:
    unquoted = b"".join(top.rstrip().split(b'"')[::2])
    return b"\n" not in unquoted and (b"\r" in unquoted or b"\n" not in top.rstrip())


def _end_of_last_row(text: bytes, quotes_before: int) -> int:
    # In pieces, so that comparing needs no fresh memory.
    pieces = np.array_split(np.frombuffer(text, np.uint8), 256)
    quotes = quotes_before + sum(int(np.count_nonzero(piece == ord('"'))) for piece in pieces)
    end = len(text)
    while (line_break := text.rfind(b"\n", 0, end)) >= 0:
        quotes -= text.count(b'"', line_break, end)
        if quotes % 2 == 0:
            break
        end = line_break
    return line_break + 1


def _top_rows(text: str, separator: str) -> tuple[list[list[str]], list[int]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    rows = [(row, reader.line_num) for row in islice(reader, grids.ROWS_ABOVE_HEADER)]
    return [row for row, _ in rows], [line for _, line in rows]


def _sheets(
    name: str, blocks: Iterator[bytes], separator: str, columns: list[str], first_row: int
) -> Iterator[Sheet]:
    for block, following in pairwise(chain(blocks, [None])):
        table = _parsed(name, block or b"", separator, columns)
        sheet = grids.under_header(table, name, first_row, is_end=following is None)
        if columns[-1] in sheet.table:
            sheet.refuse_any(
                sheet.table[columns[-1]].is_not_null(),
                columns[-1],
                "lies beyond the last header. "
                f"Put quotes round any value with a {separator!r} in it.",
            )
        first_row += table.height
        yield sheet


def _parsed(name: str, block: bytes, separator: str, columns: list[str]) -> pl.DataFrame:
    # Databases and DataShop quote nothing between tabs, so their quotation marks are text.
    is_unquoted = (
        separator == "\t" and b'"' in block and b'"' in QUOTED_BETWEEN_TABS.sub(b"", block)
    )
    try:
        return pl.scan_csv(
            block,
            separator=separator,
            quote_char=None if is_unquoted else '"',
            has_header=False,
            schema=dict.fromkeys(columns, pl.String),
            missing_columns="insert",
            extra_columns="ignore",
            truncate_ragged_lines=True,
            raise_if_empty=False,
        ).collect()
    except (pl.exceptions.PolarsError, OSError) as error:
        raise (not_text if "utf" in str(error)[:40].lower() else _malformed)(name) from error


def _malformed(name: str) -> InputError:
    return InputError(
        f"{name} is not a well-formed table: a quotation mark is out of place, or the file "
        "was cut short. Download it again."
    )
