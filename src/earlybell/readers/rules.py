"""Rules such as `Overall<40` or `Grade=F,E`: parsed, never evaluated as code."""

import operator
import re
from dataclasses import dataclass

import polars as pl

from earlybell.errors import InputError
from earlybell.readers.sheet import match, unknown_column
from earlybell.readers.values import as_numbers, without_blanks

COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
EXAMPLES = "Write it like Overall<40, Grade=F, Result=Fail,Withdrawn or Final<=median."


@dataclass(frozen=True)
class Rule:
    column: str
    sign: str
    value: str

    @classmethod
    def parse(cls, text: str, columns: list[str]) -> "Rule":
        pieces = re.fullmatch(r"(.+?)(<=|>=|!=|==|<|>|=)(.+)", text.strip())
        if not pieces:
            raise InputError(f"--fail {text} is not a rule. {EXAMPLES}")
        name, sign, value = (piece.strip() for piece in pieces.groups())
        if not (column := match(name, columns)):
            raise unknown_column("--fail", name, columns)
        return cls(column, sign, value)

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
                f'--fail compares "{self.column}" with a number, but it holds "{words[0]}". '
                f"Correct that value, or list the failing ones, as in {self.column}={words[0]}."
            )
        compared = COMPARISONS[self.sign](pl.col("number"), self._bound())
        return table.select("course", number=numbers).select(compared).to_series()

    def _bound(self) -> pl.Expr:
        if self.value.lower() == "median":
            return pl.col("number").median().over("course")
        bound = as_numbers(pl.Series([self.value]))[0]
        if bound is None:
            raise InputError(f'--fail compares with "{self.value}", which is no number. {EXAMPLES}')
        return pl.lit(bound)
