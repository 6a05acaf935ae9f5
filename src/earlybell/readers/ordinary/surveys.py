"""Answers to surveys: yes and no, and scales in words."""

import polars as pl

from earlybell.readers.ordinary.columns import as_text, typed

YES = ["yes", "y", "true", "1", "sí", "si", "sim", "ja", "oui"]
NO = ["no", "n", "false", "0", "não", "nein", "non"]
# The words for each of five steps, from the lowest.
STEPS = [
    ["strongly disagree", "never", "very low", "very poor", "not at all", "none"],
    ["disagree", "somewhat disagree", "rarely", "seldom", "low", "poor", "a little", "slightly"],
    [
        *("neutral", "neither agree nor disagree", "undecided", "sometimes", "medium", "moderate"),
        *("average", "fair", "moderately", "somewhat"),
    ],
    ["agree", "somewhat agree", "often", "usually", "high", "good", "very", "a lot"],
    ["strongly agree", "always", "very often", "very high", "very good", "excellent", "extremely"],
]
STEP_OF = {word: step for step, words in enumerate(STEPS, start=1) for word in words}
# As in "4 - Agree" and "4 (agree)".
NUMBERED = r"^(\d\d?)\s*(?:[-–=:.)(]\s*\pL.*)?$"


def as_answers(values: pl.Series) -> pl.Series:
    """Numbers or lower-case text. Yes and no are 1 and 0, however they are spelled."""
    text = as_text(values)
    if text.count() and text.is_in([*YES, *NO]).all():
        return text.is_in(YES).cast(pl.Float64)
    if text.count() and text.str.contains(NUMBERED).all():
        return text.str.extract(NUMBERED).cast(pl.Float64)
    return typed(values)


def as_steps(answers: pl.Series) -> pl.Series:
    """A scale in words as 1 to 5, if nearly all its answers are on it. Others stay as they are."""
    if answers.dtype != pl.String:
        return answers
    steps = answers.replace_strict(STEP_OF, default=None, return_dtype=pl.Float64)
    return steps if steps.count() >= 0.9 * answers.count() else answers
