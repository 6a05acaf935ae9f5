"""Splits and metrics: how a model is tested on students that it has not seen."""
