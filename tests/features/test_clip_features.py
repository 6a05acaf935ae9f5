import polars as pl
import pytest
from polars.testing import assert_frame_equal

from earlybell.analyses.behaviour.encoding import features_of
from earlybell.features.clips import Columns, Recipe
from earlybell.readers.clips.study import read_study
from earlybell.readers.options import Options
from earlybell.simulate.tutor import simulate_tutor
from helpers import frame


def features(log, recipe):
    study = read_study([log], Options(), None, recipe.clip_seconds)
    groups = features_of(study, recipe).values()
    return pl.concat([study.clips.select("clip"), *groups], how="horizontal")


def test_features_by_hand():
    rows = [
        ("a", "1", 2, "try", 1),
        ("a", "1", 30, "Hint", 0),
        ("a", "1", -1, "hint", 0),
        ("a", "1", 4, "try", 1),
        ("a", "2", 5, "try", 1),
        ("b", "3", -1, "try", 0),
    ]
    log = frame("student clip duration action right", rows)
    first, second, other = features(log, Recipe(20, 5, ["hint"], Columns(["right"]))).to_dicts()
    five = ["actions", "mean duration", "longest duration", "kinds of action", "idle share"]
    assert [first[name] for name in five] == pytest.approx([4, 12, 30, 2, 30 / 36])
    assert [second[name] for name in five] == [1, 5, 5, 1, 0]
    assert [other[name] for name in five] == [1, None, None, 1, None]
    assert (first['mean "right"'], first["share of hint actions"]) == (0.5, 0.5)
    context = {
        "duration before": 4,
        "longest duration just before": 30,
        "long pauses lately": 30,
        "time at work": 36,
        "actions in the clip before": 4,
        '"right" recently': 0.5,
    }
    assert {name: second[name] for name in context} == context
    assert not any(clip[name] for clip in (first, other) for name in context)


def test_numbers_as_accounts_write_them_and_words_among_numbers():
    table = frame("student clip x", [("a", str(n), x) for n, x in enumerate(["(0,5)", "2-", "hm"])])
    study = read_study([table], Options(), None, 20)
    ready = features_of(study, Recipe(20, 5, of_clips=Columns(["x"])))["ready"]
    assert ready.to_series().to_list() == [-0.5, -2, None]
    assert '"hm" is no number' in study.account.notes[0]


def test_no_feature_depends_on_later_actions_or_on_other_students():
    log = simulate_tutor(students=4, actions=80).log
    recipe = Recipe(20, 5, ["hint"], Columns(["attempt"]))
    own = log.filter(student="S0003")
    early = features(own.filter(pl.col("time") < own["time"].dt.truncate("20s")[50]), recipe)
    assert early.height > 10
    assert_frame_equal(features(log, recipe).join(early, "clip", "semi"), early, check_exact=True)
