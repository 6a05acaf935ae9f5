"""Where several coders saw one clip: how far they agree, and what its label is."""

from dataclasses import dataclass

import polars as pl

from earlybell.evaluation.detection import Interval, agreement
from earlybell.readers.clips.study import OWN_COLUMNS, Study

# Kappa on fewer clips says nothing.
FEWEST_SHARED, MOST_PAIRS = 10, 50


@dataclass(frozen=True)
class Agreement:
    coders: tuple[str, str]
    clips: int
    agreed: int
    kappa: Interval | None


@dataclass(frozen=True)
class Coding:
    """Clips on which coders disagreed: those that a majority `settled`, and those left `tied`."""

    agreements: list[Agreement]
    settled: int = 0
    tied: int = 0


def settle(study: Study, seed: int) -> tuple[pl.DataFrame, Coding]:
    """The coded clips, with `row` and `positive`. The majority decides, and a tie is no label."""
    share = pl.col("share")
    votes = study.verdicts.group_by("key").agg(
        share=pl.mean("positive"), first_coder=pl.col("coder").min()
    )
    # The folds follow this order, so it must not be that of the file.
    clips = study.clips.with_row_index("row").sort("student", "start", OWN_COLUMNS, "key")
    clips = clips.select("row", "key", "clip", "student", "coder")
    coded = clips.join(votes, "key", maintain_order="left")
    labels = coded.filter(share != 0.5).select(
        "row",
        "key",
        "clip",
        "student",
        pl.coalesce("first_coder", "coder").alias("coder"),
        positive=share > 0.5,
    )
    tied = coded.height - labels.height
    split = coded.filter(share.is_between(0, 1, closed="none")).height
    said = clips.select("key", "student").join(study.verdicts, "key", maintain_order="left")
    return labels, Coding(_agreements(said, seed), split - tied, tied)


def _agreements(said: pl.DataFrame, seed: int) -> list[Agreement]:
    said = said.drop_nulls("coder").filter(pl.col("key").is_duplicated())
    pairs = said.join(said, "key", maintain_order="left_right")
    pairs = pairs.filter(pl.col("coder") < pl.col("coder_right"))
    overlaps = pairs.partition_by("coder", "coder_right")
    found = []
    for shared in sorted(overlaps, key=len, reverse=True)[:MOST_PAIRS]:
        one, other = shared["positive"].to_numpy(), shared["positive_right"].to_numpy()
        students = shared["student"].rank("dense").to_numpy()
        kappa = agreement(one, other, students, seed) if len(one) >= FEWEST_SHARED else None
        coders = shared["coder"][0], shared["coder_right"][0]
        found.append(Agreement(coders, len(one), int((one == other).sum()), kappa))
    return found
