"""Bounded searches for patterns, shared among threads by the patterns' first action."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs

from earlybell.learn.forest.steps import Array
from earlybell.learn.patterns_index import indexed
from earlybell.learn.patterns_search import Limits, search
from earlybell.learn.patterns_work import (
    ACTION,
    IS_KEPT,
    KEPT,
    LENGTH,
    NODES,
    SUPPORT,
    VISITS,
    Work,
)
from earlybell.learn.sequences import Coded
from earlybell.learn.threads import shared

ACTIONS_FOR_THREADS = 20_000
# A search may look at so many candidates for each pattern that it may return, and some to spare.
VISITS_EACH, SPARE_VISITS = 20, 100_000


@dataclass(frozen=True)
class Nodes:
    """Patterns and their prefixes in the order of a dictionary, each with its last action only."""

    table: Array

    @classmethod
    def none(cls) -> Self:
        return cls(np.empty((0, 4), np.int64))

    def __len__(self) -> int:
        return int(self.table[:, IS_KEPT].sum())

    def joined(self, other: "Nodes") -> "Nodes":
        return Nodes(np.concatenate([self.table, other.table]))

    def spelled(self, actions: list[Any], bound: int) -> dict[tuple[Any, ...], int]:
        table = self.table
        rows = np.flatnonzero(table[:, IS_KEPT])
        rows = rows[np.lexsort((table[rows, LENGTH], -table[rows, SUPPORT]))[:bound]]
        patterns = dict.fromkeys(rows.tolist(), tuple[Any, ...]())
        path: list[Any] = []
        for row, (code, length) in enumerate(zip(*table.T[[ACTION, LENGTH]].tolist(), strict=True)):
            path[length - 1 :] = (actions[code],)
            if row in patterns:
                patterns[row] = tuple(path)
        return dict(zip(patterns.values(), table[rows, SUPPORT].tolist(), strict=True))


class Mine:
    """The sequences, less the actions that are too rare to be in any pattern."""

    def __init__(
        self,
        known: Coded,
        weights: Array,
        frequencies: Array,
        minimums: Array,
        closed: bool,
        length: int | None,
        bound: int,
        n_jobs: int | None,
    ) -> None:
        self.floor = int(minimums[frequencies >= minimums].min())
        used = np.argsort(-frequencies, kind="stable")[: (frequencies >= self.floor).sum()]
        self.actions, self.frequencies = [known.actions[code] for code in used], frequencies[used]
        self.data = indexed(known, weights, used, minimums)
        # No pattern is as long as a sequence with its spare place.
        beyond = int(np.diff(self.data.starts).max())
        self.length = min(int(length or beyond), beyond)
        self.closed, self.kept, self.visits = closed, 2 * bound, VISITS_EACH * bound + SPARE_VISITS
        is_large = len(self.data.codes) >= ACTIONS_FOR_THREADS
        self.threads = effective_n_jobs(n_jobs) if is_large else 1

    def above(self, support: int, tied_length: int | None = None) -> Nodes | None:
        """The patterns with more support, or as much and no greater length. None if too many."""
        nodes, is_whole = self._search(support, tied_length or self.length, self.threads)
        return nodes if is_whole else None

    def first_ties(self, support: int, shortest: int, longest: int) -> Nodes:
        """As many as the limits allow with just this support and such a length, in order."""
        nodes, _ = self._search(support, longest, 1)
        table = nodes.table
        table[:, IS_KEPT] &= (table[:, SUPPORT] == support) & (table[:, LENGTH] >= shortest)
        return nodes

    def _search(self, support: int, tied_length: int, threads: int) -> tuple[Nodes, bool]:
        limits = Limits(support, tied_length, self.length, self.closed, self.kept, self.visits)
        firsts = iter(np.flatnonzero(self.frequencies >= support).tolist())
        works = [Work.empty(self.data, self.visits) for _ in range(threads)]
        tallies, branches = [work.tally for work in works], {}

        def is_within_limits() -> bool:
            tally = sum(tallies[1:], tallies[0])
            return bool(tally[KEPT] <= limits.kept and tally[VISITS] <= limits.visits)

        def explore(work: Work) -> None:
            for first in firsts:
                work.pending[0] = first, self.frequencies[first], 1, self.data.minimums[first]
                work.tally[NODES], waiting = 0, 1
                while waiting and is_within_limits():
                    if work.tally[NODES] == len(work.found):
                        work = work._replace(found=np.concatenate([work.found, work.found]))
                    waiting = search(self.data, limits, work, waiting)
                branches[first] = work.found[: work.tally[NODES]].copy()
                if waiting:
                    return

        with shared(threads, threads > 1) as each:
            each(explore, works)
        tables = [Nodes.none().table, *(branches[first] for first in sorted(branches))]
        return Nodes(np.concatenate(tables)), is_within_limits()
