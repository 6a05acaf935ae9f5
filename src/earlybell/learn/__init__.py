"""Estimators and quantifiers that know nothing of schools.

The estimators load on first use, so that counting does not wait for scikit-learn.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from earlybell.learn.counting import Count, estimate_count

if TYPE_CHECKING:
    from earlybell.learn.affinity import AffinityPropagation, preference_for
    from earlybell.learn.boruta import Boruta
    from earlybell.learn.distance import SequenceDistance
    from earlybell.learn.kmodes import KModes
    from earlybell.learn.naive_bayes import MixedNB
    from earlybell.learn.patterns import Patterns, mine_patterns
    from earlybell.learn.quantifier import Quantifier
    from earlybell.learn.voting import VotingEnsemble

__all__ = [
    "AffinityPropagation",
    "Boruta",
    "Count",
    "KModes",
    "MixedNB",
    "Patterns",
    "Quantifier",
    "SequenceDistance",
    "VotingEnsemble",
    "estimate_count",
    "mine_patterns",
    "preference_for",
]

_MODULES = {
    "AffinityPropagation": "affinity",
    "Boruta": "boruta",
    "KModes": "kmodes",
    "MixedNB": "naive_bayes",
    "Patterns": "patterns",
    "Quantifier": "quantifier",
    "SequenceDistance": "distance",
    "VotingEnsemble": "voting",
    "mine_patterns": "patterns",
    "preference_for": "affinity",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
