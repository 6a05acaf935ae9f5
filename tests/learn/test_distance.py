import json
import math
import random
from dataclasses import asdict

import numpy as np
import polars as pl
import pytest

from benchmarks import plain_sequences as plain
from earlybell.learn import SequenceDistance


def drawn(seed, count, kinds, lengths):
    lots = random.Random(seed)
    return [lots.choices(range(kinds), k=lots.choice(lengths)) for _ in range(count)]


def between(a, b, weights):
    return SequenceDistance.fit([a, b], weights=weights).pairwise([a, b])[0, 1]


@pytest.mark.parametrize(
    ("a", "b", "order"),
    [
        ("A brown dog is eating near the wall", "A cat is eating beside the brown wall", 2 / 3),
        ("SL AT AT SM HL AT SM", "SL AT SM AT AT HL SM", 5 / 6),
        ("a b", "c a", 1),
        ("a b", "c d", 0),
        ("a b c d", "d c b a", 0),
    ],
)
def test_common_order_of_worked_examples(a, b, order):
    assert 1 - between(a.split(), b.split(), (0, 1, 0, 0)) == pytest.approx(order)
    assert plain.common_order(a.split(), b.split()) == pytest.approx(order)


def test_each_term_by_hand():
    training = [list("abc"), list("baaad"), list("acd"), list("acd")]
    terms = [2 / 4, 1, math.log(4 / 3) / math.log(4), 2 / 5]
    for weights, term in zip(np.eye(4), terms, strict=True):
        found = SequenceDistance.fit(training, weights=weights).pairwise(training)
        assert found[0, 1] == pytest.approx(term)
    assert SequenceDistance.fit(training).pairwise(training)[0, 1] == pytest.approx(np.mean(terms))


@pytest.mark.parametrize("seed", range(12))
def test_every_form_equals_the_definition(seed):
    lengths = [range(5), range(20), [0, 1, 63, 64, 65, 128, 130, 512, 513]][seed % 3]
    kinds, weights = [1, 3, 8, 200][seed % 4], np.random.default_rng(seed).random(4)
    old, new = drawn(seed, 25, kinds, lengths), drawn(-seed - 1, 15, kinds + 2, lengths)
    old, new = old + old[:3], new[:2] + new + old[:1]
    distance, rarity = SequenceDistance.fit(old, weights=weights), plain.rarities(old)

    def expected(ones):
        return np.array([[plain.distance(a, b, rarity, weights) for b in old] for a in ones])

    square, across = distance.pairwise(old), distance.pairwise(new, old)
    assert square == pytest.approx(expected(old), abs=1e-6)
    assert across == pytest.approx(expected(new), abs=1e-6)
    assert (square == distance.pairwise(old, old)).all()
    assert (across == distance.pairwise(old, new).T).all()
    assert not square.diagonal().any() and square[0, 25] == across[-1, 0] == 0
    nearest, distances = distance.nearest(new, old)
    assert (nearest == across.argmin(axis=1)).all() and (distances == across.min(axis=1)).all()


def test_long_sequences_with_thousands_of_actions():
    sequences = [*drawn(0, 3, 5000, [10_000]), [7], []]
    found = SequenceDistance.fit(sequences).pairwise(sequences, dtype=float)
    assert found == pytest.approx(np.array(plain.matrix(sequences)), abs=1e-12)


def test_threads_change_nothing():
    sequences = drawn(0, 600, 9, range(25))
    distance = SequenceDistance.fit(sequences)
    alone = distance.pairwise(sequences, n_jobs=1)
    assert alone[::9, ::9] == pytest.approx(distance.pairwise(sequences[::9]))
    assert (alone == distance.pairwise(sequences, n_jobs=3)).all()
    assert (alone == distance.pairwise(sequences, sequences, n_jobs=3)).all()
    nearest, _ = distance.nearest(sequences, sequences[:400], n_jobs=3)
    assert (nearest == alone[:, :400].argmin(axis=1)).all()


@pytest.mark.parametrize("given", [iter, pl.Series])
def test_very_many_sequences_keep_their_order(given):
    sequences = [[1], [2, 2], [3, 1, 3]]
    nearest, _ = SequenceDistance.fit(sequences).nearest(given(sequences * 20_000), sequences)
    assert nearest.tolist() == [0, 1, 2] * 20_000


@pytest.mark.parametrize("kind", [pl.String, pl.Categorical, pl.Enum(list("3210")), pl.Int64])
def test_a_list_column_is_read_like_lists(kind):
    texts = [[*map(str, each)] for each in drawn(0, 40, 4, range(4))] + [["1", None]]
    column = pl.Series(texts).cast(pl.List(kind))[2:]
    lists = column.to_list()
    distance = SequenceDistance.fit(column)
    assert distance == SequenceDistance.fit(lists)
    assert (distance.pairwise(column) == distance.pairwise(lists)).all()
    assert distance.pairwise(column[:0], column).shape == (0, 39)


def test_weights_count_as_repeats():
    weighted = SequenceDistance.fit([["a", "b"], ["c"], ["a"]], [2, 0, 1])
    assert weighted == SequenceDistance.fit([["a", "b"], ["a", "b"], ["a"]])


def test_it_is_saved_as_json():
    distance = SequenceDistance.fit([["a", 1], [("b", 2), "1"], ["a"]], weights=(1, 2, 3, 4))
    assert SequenceDistance(**json.loads(json.dumps(asdict(distance)))) == distance


def test_an_unseen_action_is_as_rare_as_can_be_and_matches_itself():
    distance = SequenceDistance.fit([["a"], ["a", "b"]] * 5, weights=(0, 0, 1, 0))
    assert distance.pairwise([["a", "x"]], [["a"], ["a", "y"], ["x", "a"]]).tolist() == [[1, 1, 0]]


def test_nothing_at_all():
    distance = SequenceDistance.fit([])
    assert distance.pairwise([]).shape == (0, 0)
    assert distance.pairwise([[], []]).tolist() == [[0, 0], [0, 0]]
    assert distance.pairwise(pl.Series([[], []])).tolist() == [[0, 0], [0, 0]]
    assert [len(each) for each in distance.nearest([], [["a"]])] == [0, 0]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: SequenceDistance.fit(["open", "submit"]), "list of actions"),
        (lambda: SequenceDistance.fit(pl.Series(["open"])), "must hold lists"),
        (lambda: SequenceDistance.fit(pl.Series([["open"], None])), "null"),
        (lambda: SequenceDistance.fit([["a"]], [1, 2]), "one to a sequence"),
        (lambda: SequenceDistance.fit([["a"]], [0.5]), "whole numbers"),
        (lambda: SequenceDistance.fit([["a"]], weights=(1, 1, -1, 1)), "four numbers"),
        (lambda: SequenceDistance(["a"], [3], 2), "between 1 and total"),
        (lambda: SequenceDistance(["a", "a"], [1, 1], 2), "listed once"),
        (lambda: SequenceDistance.fit([["a"]]).nearest([["a"]], []), "one exemplar"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
