"""Actions that only a student or two have. Their text may name someone, so no model keeps it."""

from collections.abc import Collection

import polars as pl

RARE = "(rare action)"
FEWEST_STUDENTS = 3
# In a smaller class any action may be rare, so only those with an id in them are hidden.
SMALL_CLASS = 10


def rare_actions(sequences: pl.DataFrame, ids: pl.Series) -> frozenset[str]:
    steps = sequences.select("who", "actions").explode("actions", empty_as_null=False)
    holders = steps.group_by("actions").agg(pl.n_unique("who"))
    rare = holders.filter(pl.col("who") < FEWEST_STUDENTS)["actions"]
    if sequences["who"].n_unique() < SMALL_CLASS:
        known = ids.cast(pl.String).to_list()
        rare = rare.filter(rare.str.contains_any(known, ascii_case_insensitive=True))
    return frozenset(rare)


def masked(sequences: pl.Series, rare: Collection[str]) -> pl.Series:
    if not rare:
        return sequences
    action = pl.element()
    return sequences.list.eval(
        pl.when(action.is_in(list(rare))).then(pl.lit(RARE)).otherwise(action)
    )
