"""What all gradebooks share: from a row per student and a column per task to a roster and work."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import polars as pl

from earlybell.errors import InputError
from earlybell.readers.options import Options
from earlybell.readers.parts import PERSON, Parts, Roster, Work, person_keys
from earlybell.readers.persons import is_ip_address
from earlybell.readers.rules import Rule
from earlybell.readers.sheet import ROW, Sheet, key
from earlybell.readers.values import BLANKS, as_numbers
from earlybell.tables import FLAG, ID, NUMBER, SCHEMAS, TEXT, Account
from earlybell.words import listing

# Schemes differ, but marks are compared within a task, where only their order and spacing count.
LETTERS = {"a": 95, "b": 85, "c": 75, "d": 65, "e": 55, "f": 40}
LETTER_STEPS = {"": 0, "+": 3, "*": 3, "-": -3, "−": -3, "–": -3}


@dataclass(frozen=True)
class TaskColumn:
    column: str
    task: str
    maximum: float | None = None
    task_id: str | None = None
    # Its numbers are percentages, even without the sign.
    is_percentage: bool = False


class Cell(NamedTuple):
    """What one cell says. `is_done` is False only where it says that the work is missing."""

    points: float | None = None
    maximum: float | None = None
    score: float | None = None
    excused: bool | None = None
    is_done: bool | None = None
    is_late: bool | None = None
    is_set: bool = True


CELL = dict(zip(Cell._fields, [NUMBER] * 3 + [FLAG] * 4, strict=True))
BLANK, DONE, MISSING = Cell(), Cell(is_done=True), Cell(is_done=False)
EXCUSED, NOT_SET = Cell(excused=True), Cell(is_set=False)

Meaning = Callable[[str], Cell | None]


def add_gradebook(
    sheet: Sheet,
    people: pl.DataFrame,
    columns: Sequence[TaskColumn],
    options: Options,
    parts: Parts,
    meaning: Meaning = lambda word: None,
) -> None:
    """Hand over a platform's gradebook, of which only the students' rows are left in `sheet`.

    `people` has a row for each of them, in the students table's columns. `meaning` is asked about
    each cell that is no number, in lower case, for the platform's own words.
    """
    parts.rosters.append(Roster(roster_of(sheet, people), sheet.account, is_gradebook=True))
    tasks = as_tasks(sheet, columns, options, parts.account)
    cells = cells_of(sheet, [task.column for task in tasks])
    meanings = _meanings(sheet, cells["text"], meaning, parts.account)
    add_work(sheet, cells.join(meanings, "text", "left", maintain_order="left"), tasks, parts)


def roster_of(sheet: Sheet, people: pl.DataFrame) -> pl.DataFrame:
    """`people` with `PERSON`, and the sheet's columns as further ones for --fail and --use."""
    taken = {*map(key, SCHEMAS["students"])}
    further = [
        sheet.table[c] for c in sheet.columns if key(c) not in taken and not is_ip_address(c)
    ]
    return people.hstack([*further, sheet.table.select(person_keys(sheet)).to_series()])


def reserved_columns(sheet: Sheet, options: Options) -> set[str]:
    """Those that --use or --fail names, which are about the student and so never tasks."""
    reserved = set(filter(None, map(sheet.find, options.use)))
    if options.fail:
        with suppress(InputError):  # the rule is about another file, or is refused later
            reserved.add(Rule.parse(options.fail, sheet.columns).column)
    return reserved


def as_tasks(
    sheet: Sheet, columns: Sequence[TaskColumn], options: Options, account: Account
) -> list[TaskColumn]:
    """The columns without the reserved ones, each under a name of its own."""
    reserved = reserved_columns(sheet, options)
    uses = Counter(column.task for column in columns)
    seen: Counter[str] = Counter()
    tasks = []
    for column in columns:
        seen[column.task] += 1
        if uses[column.task] > 1:
            column = replace(column, task=f"{column.task} ({column.task_id or seen[column.task]})")
        if column.column not in reserved:
            tasks.append(column)
            account.task_of_column[column.column] = column.task
    return tasks


def cells_of(sheet: Sheet, columns: Sequence[str]) -> pl.DataFrame:
    """A row for each cell: `ROW`, `PERSON`, its column's `position`, and `text` in lower case."""
    rows = sheet.table.select(ROW, person_keys(sheet))
    text = [pl.Series(dtype=TEXT), *(sheet.table[column].cast(TEXT) for column in columns)]
    return (
        pl.DataFrame({"position": range(len(columns))}, {"position": pl.Int64})
        .join(rows, how="cross", maintain_order="left_right")
        .with_columns(text=pl.concat(text, rechunk=True).str.to_lowercase())
    )


def add_work(sheet: Sheet, cells: pl.DataFrame, tasks: Sequence[TaskColumn], parts: Parts) -> None:
    """Hand over `cells_of` the tasks' columns, once they have the columns of `Cell` too."""
    facts = pl.DataFrame(
        [(task.task, task.task_id, task.maximum, task.is_percentage) for task in tasks],
        {"task": ID, "task_id": TEXT, "stated": NUMBER, "is_percentage": FLAG},
        orient="row",
    )
    points, is_percentage = pl.col("points"), pl.col("is_percentage")
    # Teachers enter a zero for missing work too, so only more than that shows a hand-in.
    is_marked = pl.when(pl.coalesce("score", points) > 0).then(True)
    work = (
        cells.hstack(facts[cells["position"]])
        .filter(pl.col("is_set").fill_null(True))
        .with_columns(
            points=pl.when(~is_percentage).then(points),
            score=pl.coalesce("score", pl.when(is_percentage).then(points)).clip(0),
            maximum=pl.coalesce("maximum", "stated"),
            is_done=pl.coalesce("is_done", is_marked),
        )
        # Work that is worth no points is extra credit, and set only to those who did it.
        .filter(pl.col("maximum").ne_missing(0) | pl.col("is_done"))
    )
    kept = [PERSON, "task_id", "points", "maximum", *SCHEMAS["submissions"]]
    if work.height:
        table = work.select(name for name in kept if name in work)
        parts.work.append(Work(table, sheet.account, is_derived=True))


def letter_grade(word: str) -> Cell | None:
    if word[:1] in LETTERS and word[1:] in LETTER_STEPS:
        return Cell(score=LETTERS[word[0]] + LETTER_STEPS[word[1:]])
    return None


def _is_blank(word: str) -> bool:
    """A spreadsheet's errors, such as #REF!, are no marks either."""
    return word in BLANKS or word.startswith("#")


def _meanings(sheet: Sheet, text: pl.Series, meaning: Meaning, account: Account) -> pl.DataFrame:
    distinct = text.drop_nulls().unique().sort()
    cells, on_a_scale = [], []
    for word, number in zip(distinct, as_numbers(distinct), strict=True):
        if number is not None:
            cells.append(Cell(score=number) if "%" in word else Cell(points=number))
        elif cell := meaning(word) or (BLANK if _is_blank(word) else letter_grade(word)):
            cells.append(cell)
        else:
            cells.append(DONE)
            on_a_scale.append(re.sub(r"\s+", " ", word)[:30])
    if on_a_scale:
        words = listing((f'"{word}"' for word in on_a_scale), 5)
        account.notes.append(
            f"{sheet.name} has marks in words ({words}). They count as work done, with no score."
        )
    return pl.DataFrame(cells, CELL, orient="row").with_columns(text=distinct)
