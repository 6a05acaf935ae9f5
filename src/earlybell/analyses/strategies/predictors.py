"""A student's early sequences as numbers. Nothing here depends on any other student."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import csr_array, hstack

from earlybell.analyses.strategies.archetypes import by_activity
from earlybell.analyses.strategies.model import Sorter
from earlybell.analyses.strategies.profiles import PAIR, sort
from earlybell.features.sequences import MARKS
from earlybell.features.sequences_counts import THEN, Counts
from earlybell.learn.counting import Floats

# Between a kind of activity and the pattern within it.
WITHIN = "\x1e"
# What a pattern's share of the actions counts for, beside its share of the sequences.
DENSITY = 2
COMMON_ACTIONS, COMMON_PAIRS, LONG_SECONDS = 24, 30, 10

ACTIONS, SECONDS = pl.col("actions"), pl.col("seconds")


@dataclass(frozen=True)
class Predictors:
    """Every table has a row for each student who has sequences, in the order of `who`."""

    sequences: pl.DataFrame
    # With a row for every student, whether or not there are any sequences.
    marks: pl.DataFrame

    @cached_property
    def who(self) -> np.ndarray:
        return np.unique(self.sequences["who"].to_numpy())

    @cached_property
    def owners(self) -> np.ndarray:
        """The row of each sequence's student."""
        return np.searchsorted(self.who, self.sequences["who"].to_numpy())

    def opening(self, actions: int) -> "Predictors":
        cut = self.sequences.with_columns(pl.col("actions", "seconds").list.head(actions))
        return Predictors(cut, self.marks)

    @cached_property
    def _counts(self) -> Counts:
        return Counts.of(self.sequences["actions"], self.sequences["activity"] + WITHIN)

    @cached_property
    def done(self) -> Counts:
        return self._counts.summed(self.owners, len(self.who))

    @cached_property
    def _held(self) -> Counts:
        held = Counts(self._counts.table.sign(), self._counts.patterns)
        return held.summed(self.owners, len(self.who))

    def patterns(self, patterns: list[str]) -> Any:
        """The roots of each pattern's share of the student's sequences, and of the actions."""
        actions, sequences = self.amounts.T[:, :, None]
        weights = np.where([THEN in pattern for pattern in patterns], PAIR, 1)
        held = self._held.only(patterns).multiply(1 / sequences).sqrt().multiply(weights)
        done = self.done.only(patterns).multiply(1 / actions).sqrt().multiply(DENSITY * weights)
        return csr_array(hstack([held, done]))

    def shares(self, sorters: dict[str, Sorter]) -> Floats:
        """Of each archetype, among the student's sequences in its kind of activity."""
        kinds, tables = by_activity(self.sequences.with_columns(row=self.owners)), []
        for kind, sorter in sorters.items():
            counts = np.zeros((len(self.who), len(sorter.centres)))
            if (own := kinds.get(kind)) is not None:
                np.add.at(counts, (own["row"].to_numpy(), sort(sorter, own["actions"])), 1)
            tables.append(counts / counts.sum(axis=1, keepdims=True).clip(1))
        return np.hstack(tables)

    @cached_property
    def amounts(self) -> Floats:
        """Of actions, and of sequences."""
        return self._by_student(ACTIONS.list.len().sum(), pl.len())

    @cached_property
    def timing(self) -> Floats:
        gaps = SECONDS.explode(empty_as_null=False)
        return self._by_student(
            ACTIONS.list.n_unique().mean(),
            SECONDS.list.sum().mean(),
            SECONDS.list.first().median(),
            SECONDS.list.get(-2, null_on_oob=True).median(),
            gaps.median(),
            gaps.max(),
            (gaps > LONG_SECONDS).sum() / pl.len(),
        )

    def action_details(self, patterns: list[str]) -> Floats:
        """How often the commonest actions and pairs are in a sequence, and the usual time from
        each of those actions to the next."""
        wanted = [pattern for pattern in patterns if THEN not in pattern][:COMMON_ACTIONS]
        pairs = [pattern for pattern in patterns if THEN in pattern][:COMMON_PAIRS]
        column = pl.col("pattern").replace_strict(wanted, range(len(wanted)), default=None)
        cells = self._times.select("row", column, "seconds").drop_nulls()
        times = np.zeros((len(self.who), len(wanted)))
        times[cells["row"].to_numpy(), cells["pattern"].to_numpy()] = cells["seconds"].to_numpy()
        return np.hstack([self.done.only(wanted + pairs).toarray() / self.amounts[:, 1:], times])

    @cached_property
    def _times(self) -> pl.DataFrame:
        steps = self.sequences.with_columns(row=self.owners).explode(
            "actions", "seconds", empty_as_null=False
        )
        pattern = (pl.col("activity") + WITHIN + ACTIONS).alias("pattern")
        return steps.group_by("row", pattern).agg(SECONDS.median())

    @cached_property
    def all_scores(self) -> dict[str, pl.Series]:
        """The marks, and the mean score in each kind of activity. A log with no scores may still
        have actions such as "correct"."""
        mark = pl.element().str.to_lowercase().replace_strict(MARKS, default=None).cast(pl.Float64)
        score = pl.coalesce("score", ACTIONS.list.eval(mark).list.mean())
        kinds = self.sequences["activity"].unique().sort()
        means = (
            self.sequences.with_columns(score)
            .group_by("who")
            .agg(
                pl.col("score").filter(activity=kind).mean().alias(WITHIN + kind) for kind in kinds
            )
        )
        columns = [*means.sort("who").drop("who"), *(own.gather(self.who) for own in self.marks)]
        return {column.name: column for column in columns if column.count()}

    def scores(self, names: list[str]) -> Floats:
        table = np.full((len(self.who), len(names)), np.nan)
        for place, name in enumerate(names):
            if name in self.all_scores:
                table[:, place] = self.all_scores[name].to_numpy()
        return table

    def _by_student(self, *figures: pl.Expr) -> Floats:
        named = (figure.cast(pl.Float64).alias(str(n)) for n, figure in enumerate(figures))
        return self.sequences.group_by("who").agg(named).sort("who").drop("who").to_numpy()
