"""Putting columns on one scale."""

import numpy as np
from msgspec import Struct

from earlybell.learn.counting import Floats

FARTHEST = 3
# Scaled by its own small spread, a rare yes would outweigh every other column.
LEAST_SPREAD_OF_TWO_VALUES = 0.35


class Scaling(Struct, frozen=True):
    """Standard scores, held within three deviations."""

    centres: list[float]
    spreads: list[float]

    @classmethod
    def fit(cls, table: Floats) -> "Scaling":
        low, high = table.min(axis=0), table.max(axis=0)
        has_two_values = ((table == low) | (table == high)).all(axis=0)
        least = has_two_values * LEAST_SPREAD_OF_TWO_VALUES * (high - low)
        spreads = np.where(high > low, np.maximum(table.std(axis=0), least), 1)
        return cls(table.mean(axis=0).tolist(), spreads.tolist())

    def apply(self, table: Floats) -> Floats:
        return np.asarray(np.clip((table - self.centres) / self.spreads, -FARTHEST, FARTHEST))
