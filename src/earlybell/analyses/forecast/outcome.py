"""Which past students failed, and whether they are enough to learn from."""

import polars as pl

from earlybell.errors import InputError
from earlybell.learn.counting import Flags
from earlybell.readers.rules import Rule
from earlybell.readers.sheet import Sheet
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
    notes += rule.unmatched(past.table[rule.column], past.name)
    if min(failures, passes) < FEWEST_OF_A_CLASS:
        raise InputError(
            f"{past.name}: by --fail {fail}, {counted(failures, 'student')} failed and {passes:,} "
            f"passed, which is too few to learn from. At least {FEWEST_OF_A_CLASS} of each are "
            "needed. Add earlier years, or check the rule."
        )
    return rule.column, failed.to_numpy()


def _holds(rule: Rule, past: Sheet) -> pl.Series:
    """A median is each course's own, where the table has courses."""
    course = (
        past.table[name]
        if (name := past.find("course"))
        else pl.repeat(0, past.table.height, eager=True)
    )
    return rule.holds(pl.DataFrame({"course": course, rule.column: past.table[rule.column]}))
