import polars as pl
import pytest
from sklearn.metrics import adjusted_rand_score

import earlybell
from earlybell.simulate.strategies import LOOKALIKES, simulate_scripts


def log_of(sequences):
    rows = [(f"s{n:04}", action) for n, own in enumerate(sequences) for action in own.split()]
    return pl.DataFrame(rows, ["student", "action"], orient="row")


def names(sequences, **options):
    return earlybell.strategies(log_of(sequences), **options).archetypes["archetype"].to_list()


@pytest.mark.parametrize("kind", LOOKALIKES)
@pytest.mark.parametrize(("noise", "least"), [(0, 1), (0.1, 0.9)])
def test_strategies_with_the_same_actions_are_told_apart(kind, noise, least):
    planted = simulate_scripts(LOOKALIKES[kind], noise=noise, seed=1)
    result = earlybell.strategies(planted.drop("script").explode("action", empty_as_null=False))
    assert result.archetypes.height == 3
    assert adjusted_rand_score(planted["script"], result.sequences["archetype"]) >= least


def test_neighbouring_counts_are_one_strategy_unless_more_are_asked_for():
    sequences = ["a b c", "a b b c", "a b b b c", "x y z"] * 10
    assert len(names(sequences)) == 2
    assert len(names(sequences, archetypes=4)) == 4


def test_a_repeated_submit_is_a_delimiter_unless_refused():
    sequences = ["a b submit c d submit", "b a submit d c submit"] * 10
    assert len(names(sequences)) == 1
    assert len(names(sequences, delimiter="None")) == 2
    assert len(names(["a b c submit close", "c b a submit close"] * 10)) == 2


@pytest.mark.parametrize(
    ("sequences", "name"),
    [
        (["guess send " * 3], "(guess, send) ×3"),
        (["guess send " * 8], "(guess, send) ×8"),
        (["open video note video note sum end"], "(video, note) ×2, then sum"),
        (["open sum sum check sum end"], "sum ×2, check, then sum"),
        (["open a b c end", "open c b a end"], "a, b and c, in varying order"),
    ],
)
def test_a_name_states_only_an_order_that_holds(sequences, name):
    assert names(sequences * 12, archetypes=1) == [name]


def test_one_very_long_sequence_renames_nothing():
    sequences = ["hint hint copy"] * 30
    assert names([*sequences, "a b hint " * 3000], archetypes=1) == ["hint ×2, then copy"]


@pytest.mark.parametrize("students", [6, 30])
def test_an_id_in_an_action_is_not_saved(students, tmp_path):
    planted = simulate_scripts(["read write send", "hint guess"], students, noise=0)
    message = pl.when(action="write").then("write to " + pl.col("student")).otherwise("action")
    log = planted.drop("script").explode("action", empty_as_null=False).with_columns(action=message)
    marks = log.select("student").unique().sort("student").with_columns(bad=pl.row_index() % 2)
    result = earlybell.strategies(log, marks, fail="bad=1", save=tmp_path / "model.json")
    assert "P00" not in (tmp_path / "model.json").read_text()
    assert "read, (rare action), then send" in result.archetypes["archetype"]
    again = earlybell.strategies(log, model=tmp_path / "model.json")
    assert again.sequences.equals(result.sequences)
