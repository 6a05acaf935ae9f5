"""Where a student stands in the class, which is what carries from one course to another."""

import polars as pl

# Sums differ in their last digits with the order of the rows, and that must not break a tie.
DIGITS = 8


def centred_rank(value: pl.Expr, within: list[str]) -> pl.Expr:
    """From -0.5 for the lowest to 0.5 for the highest in a large group; ties share a rank."""
    return ((value.round(DIGITS).rank() - 0.5) / value.count() - 0.5).over(within)
