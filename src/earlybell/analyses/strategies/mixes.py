"""Who uses which archetypes: their outcomes, their moves between phases, and their variety."""

from dataclasses import dataclass
from itertools import pairwise
from statistics import NormalDist

import polars as pl

from earlybell.evaluation.detection import Interval
from earlybell.evaluation.estimates import Estimate, weighted_share
from earlybell.evaluation.metrics import Z_95

SCRIPT, ONE_APPROACH, VARIED = STYLES = ["fixed script", "one approach", "varies"]
# A style rests on so many sequences, and on this share of them being alike.
FEWEST_FOR_A_STYLE, ALIKE = 3, 0.7
FALSE_ALARM_CHANCE = 0.05


@dataclass(frozen=True)
class Rate:
    """`leans` is 1 or -1 if the rate is surely above or below that of the rest."""

    rate: Interval
    leans: int


def rates(rows: pl.DataFrame, by: str) -> dict[str, Rate]:
    """`rows` have `who`, `case` and `stopped`. Each student's rows weigh 1 together, or those who
    go on would outweigh those who stop. A group of under ten cases has no rate."""
    rows = rows.drop_nulls([by, "stopped"]).with_columns(weight=1 / pl.len().over("who"))
    names = rows[by].unique().sort()
    z = -NormalDist().inv_cdf(FALSE_ALARM_CHANCE / max(len(names), 1) / 2)

    def rate(among: pl.Expr) -> Estimate | None:
        own = rows.filter(among)
        return weighted_share(own, pl.col("stopped"), own["weight"].to_numpy())

    found = {}
    for name in names:
        if own := rate(pl.col(by) == name):
            rest = rate(pl.col(by) != name)
            low, high = own.beyond(rest, z) if rest else (0, 0)
            found[name] = Rate(Interval(own.value, *own.bounds(Z_95)), int(low > 0) - int(high < 0))
    return found


def moves(sequences: pl.DataFrame, phases: list[str]) -> pl.DataFrame:
    """How many students go from each main archetype in a phase to each in the next. `to` is empty
    for those with no sequence of that activity then."""
    main = (
        sequences.drop_nulls("archetype")
        .group_by("who", "activity", "phase")
        .agg(pl.col("archetype").mode().min())
    )
    keys = ["activity", "phase", "next_phase", "from", "to"]
    steps = [
        main.filter(phase=phase)
        .join(
            main.filter(phase=later).select("who", "activity", to="archetype"),
            ["who", "activity"],
            "left",
        )
        .rename({"archetype": "from"})
        .group_by("activity", "phase", "from", "to")
        .agg(next_phase=pl.lit(later), students=pl.len())
        .select(*keys, "students")
        .sort(keys)
        for phase, later in pairwise(phases)
    ]
    blank = pl.DataFrame(schema=dict.fromkeys(keys, pl.String) | {"students": pl.UInt32})
    return pl.concat([blank, *steps])


def mixes(sequences: pl.DataFrame) -> pl.DataFrame:
    """For each `who`: the number of sequences, and the main archetype with its share."""
    counts = sequences.drop_nulls("archetype").group_by("who", "archetype").len()
    ordered = counts.sort("who", "len", "archetype", descending=[False, True, False])
    return ordered.group_by("who").agg(
        sequences=pl.sum("len"),
        main_archetype=pl.first("archetype"),
        main_share=pl.first("len") / pl.sum("len"),
    )


def styles(sequences: pl.DataFrame) -> pl.DataFrame:
    """Whether each `who` repeats the very same actions, keeps to one archetype, or varies. A kind
    of activity that was met only once shows neither."""
    kinds = sequences.group_by("who", "activity").agg(
        pl.len(),
        script=pl.col("actions").list.join("\n").unique_counts().max(),
        approach=pl.col("archetype").unique_counts().max(),
    )
    sums = kinds.filter(pl.col("len") > 1).group_by("who").agg(pl.sum("len", "script", "approach"))
    enough = ALIKE * pl.col("len")
    style = (
        pl.when(pl.col("script") >= enough)
        .then(pl.lit(SCRIPT))
        .when(pl.col("approach") >= enough)
        .then(pl.lit(ONE_APPROACH))
        .otherwise(pl.lit(VARIED))
    )
    return sums.filter(pl.col("len") >= FEWEST_FOR_A_STYLE).select("who", style=style)
