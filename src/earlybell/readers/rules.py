"""Rules such as `Overall<40` or `Grade=F,E`: parsed, never evaluated as code."""

import operator
import re
from dataclasses import dataclass
from difflib import get_close_matches

import polars as pl

from earlybell.errors import InputError
from earlybell.readers.sheet import match, unknown_column
from earlybell.readers.values import as_numbers, without_blanks

COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
EXAMPLES = "Write it like Overall<40, Grade=F, Result=Fail,Withdrawn or Final<=median."


def column_of(rule: str) -> str:
    """As it is written, for looking it up before the rule is parsed."""
    return re.split("[<>=!]", rule)[0].strip()


@dataclass(frozen=True)
class Rule:
    column: str
    sign: str
    value: str
    option: str = "--fail"

    @classmethod
    def parse(cls, text: str, columns: list[str], option: str = "--fail") -> "Rule":
        pieces = re.fullmatch(r"(.+?)(<=|>=|!=|==|<|>|=)(.+)", text.strip())
        if not pieces:
            raise InputError(f"{option} {text} is not a rule. {EXAMPLES}")
        name, sign, value = (piece.strip() for piece in pieces.groups())
        if not (column := match(name, columns)):
            raise unknown_column(option, name, columns)
        return cls(column, sign, value, option)

    def holds(self, table: pl.DataFrame) -> pl.Series:
        """For each row; empty where the column is."""
        text = without_blanks(table[self.column])
        numbers = as_numbers(text)
        if self.sign not in COMPARISONS:
            wanted = pl.Series([choice.strip().lower() for choice in self.value.split(",")])
            equal = text.is_in(wanted.to_list()) | numbers.is_in(
                as_numbers(wanted).drop_nulls().to_list()
            ).fill_null(False)
            return ~equal if self.sign == "!=" else equal
        words = table[self.column].filter(numbers.is_null() & text.is_not_null())
        if len(words):
            raise InputError(
                f'{self.option} compares "{self.column}" with a number, but it holds '
                f'"{words[0]}". Correct that value, or list those that count, as in '
                f"{self.column}={words[0]}."
            )
        compared = COMPARISONS[self.sign](pl.col("number"), self._bound())
        return table.select("course", number=numbers).select(compared).to_series()

    def unmatched(self, values: pl.Series, file: str) -> list[str]:
        """A note for each listed value that no row has. One that looks like a slip is refused."""
        if self.sign in COMPARISONS:
            return []
        present = without_blanks(values).drop_nulls().unique().sort()
        numbers = set(as_numbers(present).drop_nulls())
        listed = {value.strip().lower(): value.strip() for value in self.value.split(",")}
        unlisted = [value for value in present if value not in listed]
        notes = []
        for value, written in listed.items():
            number = as_numbers(pl.Series([value]))[0]
            if not value or value in present or number in numbers:
                continue
            absent = (
                f'{file}: {self.option} lists "{written}", which no row has in "{self.column}".'
            )
            if number is None and (close := get_close_matches(value, unlisted, 1, cutoff=0.75)):
                raise InputError(
                    f'{absent} Did you mean "{close[0]}"? Correct it, or leave it out.'
                )
            notes.append(absent)
        return notes

    def _bound(self) -> pl.Expr:
        if self.value.lower() == "median":
            return pl.col("number").median().over("course")
        bound = as_numbers(pl.Series([self.value]))[0]
        if bound is None:
            raise InputError(
                f'{self.option} compares with "{self.value}", which is no number. {EXAMPLES}'
            )
        return pl.lit(bound)
