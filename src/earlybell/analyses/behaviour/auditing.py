"""The leak audit of coded clips: near-copies, ids that tell the label, and shuffled labels."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from earlybell.analyses.behaviour import learners
from earlybell.analyses.behaviour.model import ENSEMBLE
from earlybell.analyses.behaviour.testing import Coded, hold_out
from earlybell.evaluation.copied_logs import log_families
from earlybell.evaluation.copied_rows import row_families
from earlybell.evaluation.families import as_families, linked, together
from earlybell.evaluation.ids import telling_id
from earlybell.evaluation.leaks import FEW_VALUES, Leak
from earlybell.evaluation.metrics import auc
from earlybell.evaluation.shuffling import shuffle_test
from earlybell.learn.counting import Floats
from earlybell.learn.resampling import FOLDS
from earlybell.readers.clips.study import Study

# Short clips are often alike, so two students are copies only if this many of their clips are, and
# half of all that one of them has. A clip that many students have shows nothing.
FEWEST_COPIED_CLIPS, MOST_HOLDERS = 3, 12
# A behaviour that grows through the lesson stays far below this share, of pairs or of students.
SORTED = 0.95
# Students with several clips of each class. Fewer could each have had one long spell.
FEWEST_SPELLS = 10


def student_families(study: Study, labels: pl.DataFrame, features: pl.DataFrame) -> pl.DataFrame:
    """Each coded `student`, and the `family` of those who have near-copies."""
    students = labels.select("student").unique(maintain_order=True)
    found = [_by_clips(students, labels["student"], features)]
    if study.actions is not None:
        events = study.actions.select("student", "action", "item", time="at")
        found.append(log_families(events.join(students, "student", "semi"), students))
    return students.with_columns(as_families(together(*found)))


def _by_clips(students: pl.DataFrame, owners: pl.Series, features: pl.DataFrame) -> pl.Series:
    same = features.select(pl.struct(pl.all()).rank("dense")).to_series()
    family = together(same, row_families(features, owners))
    clips = pl.DataFrame({"student": owners, "family": family})
    clips = clips.join(students.with_row_index(), "student").with_columns(
        clips=pl.len().over("student")
    )
    most = np.clip(students.height / 4, 2, MOST_HOLDERS)
    held = clips.unique().filter(pl.len().over("family") <= most)
    pairs = (
        held.join(held, "family")
        .filter(pl.col("index") != pl.col("index_right"))
        .group_by("index", "index_right", "clips")
        .len()
        .filter(
            pl.col("len") >= FEWEST_COPIED_CLIPS,
            2 * pl.col("len") >= pl.col("clips"),
        )
    )
    return as_families(linked(students.height, *pairs.select("index", "index_right").to_numpy().T))


def is_sorted_by_label(study: Study, labels: pl.DataFrame) -> bool:
    """Whether a log with no times has each student's clips in the order of their codes."""
    if study.actions is None or study.actions["clock"][0] != "durations":
        return False
    positive = pl.col("positive")
    students = (
        labels.filter(study.clips["has_log"].gather(labels["row"]))
        .sort("row")
        .group_by("student")
        .agg(
            yes=positive.sum().cast(pl.Int64),
            no=(~positive).sum().cast(pl.Int64),
            later=((~positive).cum_sum().cast(pl.Int64) * positive).sum(),
            spells=(positive & ~positive.shift(fill_value=False)).sum(),
        )
        .filter(pl.min_horizontal("yes", "no") > 0)
    )
    if students.height < FOLDS:
        return False
    later = students.select(pl.sum("later") / (pl.col("yes") * pl.col("no")).sum()).item()
    # Among three codes or more, the behaviour's may be sorted into the middle.
    spells = students.filter(pl.min_horizontal("yes", "no") > 2)["spells"]
    is_one_block = len(spells) >= FEWEST_SPELLS and (spells == 1).sum() >= SORTED * len(spells)
    return bool(max(later, 1 - later) >= SORTED or is_one_block)


def telling_ids(
    study: Study, labels: pl.DataFrame, others: list[pl.Series], coded: Coded
) -> list[Leak]:
    named = {"coder": "coder"} | study.headers
    ids = [
        labels[name].alias(named[name]) for name in ("coder", "clip", "student") if name in named
    ]
    found = (
        telling_id(values, labels["positive"], pl.Series(coded.groups)) for values in ids + others
    )
    return list(filter(None, found))


def with_copies(table: Floats, copies: list[pl.Series]) -> Floats:
    """The features as they would be without the audit."""
    columns = []
    for copy in copies:
        if copy.dtype != pl.String:
            columns += [copy, copy.is_null()]
        elif copy.n_unique() <= FEW_VALUES:
            columns += copy.to_dummies().get_columns()
        else:
            columns += [copy.rank("dense"), copy.is_null()]
    return np.column_stack([table, *(own.cast(pl.Float64).to_numpy() for own in columns)])


def short_test(table: Floats, coded: Coded, doing: str) -> float | None:
    """The AUC of one repeat, if there are enough students for it."""
    if not has_enough(coded):
        return None
    learner = learners.ensemble if coded.method == ENSEMBLE else learners.regression
    probabilities = hold_out(learner, table, coded, 1, doing)[""].probabilities[0]
    area: float = pl.select(auc(pl.lit(probabilities), pl.lit(coded.positive))).item()
    return area


def has_enough(coded: Coded) -> bool:
    sides = (coded.positive, ~coded.positive)
    return min(len(np.unique(coded.groups[rows])) for rows in sides) >= FOLDS


def shuffled(table: Floats, coded: Coded) -> tuple[float | None, list[Leak]]:
    def score(labels: NDArray[Any]) -> float | None:
        return short_test(table, replace(coded, positive=labels), "Testing with shuffled labels")

    return shuffle_test(score, coded.positive, coded.groups, coded.seed)
