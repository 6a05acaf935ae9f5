"""Columns that restate the label, or nearly do, as a second coder's would."""

from dataclasses import replace

import polars as pl

from earlybell.evaluation.leaks import CLOSE, COPY, Leak, audit
from earlybell.learn.calibration import kappa_of_shares
from earlybell.readers.clips.codes import bare
from earlybell.readers.ordinary.headers import words_of
from earlybell.readers.rules import Rule
from earlybell.readers.sheet import key
from earlybell.readers.values import NO, YES

# Kappas. Two coders agree this well, and what a tutor records in a few values seldom does.
NEAR_COPY, COMES_CLOSE = 0.75, 0.6
# For a column that also has the label's name or words.
IF_ALIKE = 0.2
# A count with more values than this is a measurement, however well it tells.
MOST_WORDS, MOST_NUMBERS = 12, 5
# With less, the best split of the values could agree by chance.
CLIPS_A_VALUE, FEWEST_OF_A_CLASS = 10, 5
SHORTEST_STEM = 3


def kappa_of_a_copy(values: pl.Series, rule: Rule) -> float | None:
    """The agreement with the label from which this column counts as a coder's, if any."""
    distinct = values.drop_nulls().unique()
    is_text = values.dtype == pl.String
    if len(distinct) > (MOST_WORDS if is_text else MOST_NUMBERS):
        return None
    stem = key(words_of(rule.column))
    words = {bare(code) for code in rule.value.split(",")} - {*YES, *NO, "none"}
    has_stem = len(stem) >= SHORTEST_STEM and stem in key(values.name)
    has_words = is_text and any(bare(value) in words for value in distinct)
    return IF_ALIKE if has_stem or has_words else NEAR_COPY


def copy_in(values: pl.Series, labels: pl.DataFrame, least_kappa: float | None) -> Leak | None:
    """A copy, or a column that only comes close, from a value for each coded clip."""
    rows = labels.select("student", "positive", value=values)
    # A student's clips are one piece of evidence for a value that they all share.
    is_students_own = rows.n_unique(["student", "value"]) == rows["student"].n_unique()
    leak = audit(values, rows["positive"], rows["student"] if is_students_own else None)
    if leak and not is_students_own:
        leak = replace(leak, finding=leak.finding.replace("students", "clips"))
    if leak and leak.kind == COPY:
        return leak
    rows = rows.unique() if is_students_own else rows
    # A second coder may have seen only some of the clips.
    kappa = max(_best_kappa(rows), _best_kappa(rows.drop_nulls("value")))
    finding = f"alone it agrees with the label at a kappa of {kappa:.2f}"
    if least_kappa and kappa >= least_kappa:
        return Leak(values.name, COPY, finding, True)
    return Leak(values.name, CLOSE, finding, False) if kappa >= COMES_CLOSE else leak


def _best_kappa(rows: pl.DataFrame) -> float:
    """Cohen's, for every split of a few values in two at once, in order of their rates."""
    levels = rows.group_by("value").agg(hits=pl.sum("positive"), clips=pl.len())
    total, positives = rows.height, int(rows["positive"].sum())
    is_too_fine = levels.height > min(MOST_WORDS + 1, total / CLIPS_A_VALUE)
    if is_too_fine or min(positives, total - positives) < FEWEST_OF_A_CLASS:
        return 0.0
    levels = levels.sort(pl.col("hits") / pl.col("clips"), descending=True)
    hits, flags = (levels[name].cum_sum().to_numpy() / total for name in ("hits", "clips"))
    return float(kappa_of_shares(hits, flags, positives / total).max())
