"""Which past students failed, and whether they are enough to learn from."""

from difflib import get_close_matches

import polars as pl

from earlybell.errors import InputError
from earlybell.learn.counting import Flags
from earlybell.readers.rules import COMPARISONS, Rule
from earlybell.readers.sheet import Sheet
from earlybell.readers.values import as_numbers, without_blanks
from earlybell.words import counted, listing

# One for each fold of the test.
FEWEST_OF_A_CLASS = 5


def take_outcome(past: Sheet, fail: str, notes: list[str]) -> tuple[str, Flags]:
    """The outcome's column, and who failed. Rows with no outcome leave the sheet."""
    try:
        rule = Rule.parse(fail, past.columns)
        failed = _holds(rule, past)
    except InputError as error:
        raise InputError(f"{past.name}: {error}") from None
    past.keep(pl.lit(failed.is_not_null()), "with no outcome")
    failed = failed.drop_nulls()
    if failed.is_empty():
        raise InputError(
            f'{past.name}: "{rule.column}" is empty. Give the finished students first, and then '
            "the cohort."
        )
    failures, passes = int(failed.sum()), int((~failed).sum())
    if not (failures and passes):
        values = past.table[rule.column].cast(pl.String).value_counts(name=" ")
        commonest = values.sort(" ", rule.column, descending=True)[rule.column]
        raise InputError(
            f"{past.name}: by --fail {fail}, {'every' if failures else 'no'} student failed, so "
            f'there is only one class to learn from. "{rule.column}" holds '
            f"{listing(commonest, 6)}. Correct the rule, or add students with the other outcome."
        )
    notes += _unmatched(rule, past)
    if min(failures, passes) < FEWEST_OF_A_CLASS:
        raise InputError(
            f"{past.name}: by --fail {fail}, {counted(failures, 'student')} failed and {passes:,} "
            f"passed, which is too few to learn from. At least {FEWEST_OF_A_CLASS} of each are "
            "needed. Add earlier years, or check the rule."
        )
    return rule.column, failed.to_numpy()


def _unmatched(rule: Rule, past: Sheet) -> list[str]:
    """A note for each listed value that no row has. One that looks like a slip is refused."""
    if rule.sign in COMPARISONS:
        return []
    present = without_blanks(past.table[rule.column]).drop_nulls().unique().sort()
    numbers = set(as_numbers(present).drop_nulls())
    listed = {value.strip().lower(): value.strip() for value in rule.value.split(",")}
    unlisted = [value for value in present if value not in listed]
    notes = []
    for value, written in listed.items():
        number = as_numbers(pl.Series([value]))[0]
        if not value or value in present or number in numbers:
            continue
        absent = f'{past.name}: --fail lists "{written}", which no row has in "{rule.column}".'
        if number is None and (close := get_close_matches(value, unlisted, 1, cutoff=0.75)):
            raise InputError(f'{absent} Did you mean "{close[0]}"? Correct it, or leave it out.')
        notes.append(absent)
    return notes


def _holds(rule: Rule, past: Sheet) -> pl.Series:
    """A median is each course's own, where the table has courses."""
    course = (
        past.table[name]
        if (name := past.find("course"))
        else pl.repeat(0, past.table.height, eager=True)
    )
    return rule.holds(pl.DataFrame({"course": course, rule.column: past.table[rule.column]}))
