"""Estimators and quantifiers that know nothing of schools."""

from earlybell.learn.counting import Count, estimate_count

__all__ = ["Count", "estimate_count"]
