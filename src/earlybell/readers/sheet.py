"""One table as a file holds it, before it is given a meaning."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import lru_cache
from pathlib import PurePath

import polars as pl

from earlybell.errors import InputError
from earlybell.progress import track
from earlybell.tables import FileAccount
from earlybell.words import listing

# The number that a spreadsheet would show beside the row.
ROW = "__row__"
# With its position, the name of a column that has no header.
UNNAMED = "unnamed "


@lru_cache(maxsize=20_000)
def key(header: str) -> str:
    """A column's name without its letter case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", header)).casefold()


def match(name: str, columns: Iterable[str]) -> str | None:
    """The column of exactly that name, else the first that is spelled like it."""
    alike = [column for column in columns if key(column) == key(name)]
    return name if name in alike else next(iter(alike), None)


def unknown_column(option: str, name: str, columns: list[str]) -> InputError:
    guess = get_close_matches(name, columns, n=1)
    remedy = f'Did you mean "{guess[0]}"?' if guess else f"Choose from: {listing(columns, 20)}."
    return InputError(
        f'{option}: the files have no such column as "{name}". '
        + (remedy if columns else "Add a table of students that has it.")
    )


@dataclass
class Sheet:
    table: pl.DataFrame
    account: FileAccount
    # Of a large file, `table` is at first only the first block.
    rest: Iterator["Sheet"] = field(default_factory=lambda: iter(()))
    blocks_to_come: int = 0
    # The rows above the header, from the file's first on: each cell that is filled, by its column.
    above: list[dict[str, str]] = field(default_factory=list)
    _changes: list[Callable[[pl.DataFrame], pl.DataFrame]] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.account.file

    @property
    def title(self) -> str:
        """The name of its tab, in a workbook of several, or else of its file."""
        tab = re.search(r"\.\w+ \[(.+)\]$", self.name)
        return tab[1] if tab else PurePath(self.name.removesuffix(".gz")).stem

    @property
    def columns(self) -> list[str]:
        return [name for name in self.table.columns if name != ROW]

    def find(self, *spellings: str) -> str | None:
        return next(filter(None, (match(name, self.columns) for name in spellings)), None)

    def has(self, *names: str) -> bool:
        return all(self.find(name) for name in names)

    def need(self, *spellings: str) -> str:
        if found := self.find(*spellings):
            return found
        raise InputError(
            f'{self.name} has no "{spellings[0]}" column; its columns are '
            f"{listing(self.columns, 12)}. Add it, or say which one it is with "
            f"--column {key(spellings[0])}=NAME."
        )

    def keep(self, wanted: pl.Expr, why: str) -> None:
        """Drop the other rows, and count them."""
        before = self.table.height
        if not self.table.select(wanted.fill_null(False).all()).item():
            self.table = self.table.filter(wanted)
        self.account.skip(why, before - self.table.height)

    def change(self, change: Callable[[pl.DataFrame], pl.DataFrame]) -> None:
        """Apply a change to the table, and to each block that is still to come."""
        self.table = change(self.table)
        self._changes.append(change)

    def read_rest(self, digest: Callable[[pl.DataFrame], pl.DataFrame] = lambda rows: rows) -> None:
        """Make `table` the whole file, or what `digest` keeps of each block."""
        tables = [digest(self.table)]
        blocks = self.rest
        if self.blocks_to_come:
            blocks = track(_ahead(blocks), f"Reading {self.name}", self.blocks_to_come)
        for block in blocks:
            for change in self._changes:
                block.change(change)
            tables.append(digest(block.table))
            self.account.rows += block.account.rows
            for why, rows in block.account.skipped.items():
                self.account.skip(why, rows)
        self.table, self.blocks_to_come = pl.concat(tables, how="diagonal"), 0

    def refuse_any(self, wrong: pl.Series, column: str, cause: str) -> None:
        """Stop at the first wrong row. The cause is to follow the value and give the remedy."""
        if not wrong.any():
            return
        rows = self.table.filter(wrong)
        value = rows[column][0]
        shown = "an empty cell" if value is None else f'"{str(value)[:60]}"'
        others = f" ({rows.height:,} rows are like this.)" if rows.height > 1 else ""
        raise InputError(
            f'{self.name}, row {rows[ROW][0]}, column "{column}": {shown} {cause}{others}'
        )


def _ahead(blocks: Iterator[Sheet]) -> Iterator[Sheet]:
    """Read the next block while this one is digested."""
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, blocks, None)
        while block := coming.result():
            coming = reader.submit(next, blocks, None)
            yield block
