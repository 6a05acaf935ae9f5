"""`--capacity`: the most students that a teacher can contact."""

import re
from dataclasses import dataclass

import polars as pl

from earlybell.errors import InputError


@dataclass(frozen=True)
class Capacity:
    """A share of the class, rounded down, but at least so many."""

    percent: float = 10
    at_least: int = 5

    @classmethod
    def parse(cls, given: int | str | None) -> "Capacity":
        if given is None:
            return cls()
        text = str(given).replace(" ", "")
        if re.fullmatch(r"[0-9]{1,9}", text) and int(text) > 0:
            return cls(0, int(text))
        if re.fullmatch(r"[0-9]+(\.[0-9]+)?%", text) and 0 < float(text[:-1]) <= 100:
            return cls(float(text[:-1]), 1)
        raise InputError(
            f"--capacity {given} is not a capacity. Give a number of students from 1 up, such as "
            "8, or a share of the class, such as 15%."
        )

    def of(self, class_size: pl.Expr) -> pl.Expr:
        share = (class_size * self.percent / 100 + 1e-9).floor().cast(pl.Int64)
        return share.clip(self.at_least)
