import random
from collections import Counter
from itertools import combinations

import polars as pl
import pytest

from earlybell.learn import mine_patterns


def parts(sequence, lengths):
    return {part for length in lengths for part in combinations(sequence, length)}


def brute_force(sequences, weights, floor, beta, supports, closed, longest):
    counts = Counter()
    for sequence, weight in zip(sequences, weights, strict=True):
        counts.update(dict.fromkeys(parts(sequence, range(1, (longest or 9) + 1)), weight))
    found = {
        pattern: count
        for pattern, count in counts.items()
        if count >= min(supports.get(a, max(floor, beta * counts[a,])) for a in pattern)
    }
    absorbed = {
        part
        for pattern, count in found.items()
        for part in parts(pattern, range(1, len(pattern)))
        if closed and counts[part] == count
    }
    return {pattern: count for pattern, count in found.items() if pattern not in absorbed}


def drawn(lots, count, kinds, longest):
    shares = [1 / (kind + 1) for kind in range(kinds)]
    return [lots.choices(range(kinds), shares, k=lots.randint(0, longest)) for _ in range(count)]


@pytest.mark.parametrize("closed", [False, True])
def test_it_equals_brute_force_and_a_cut_list_is_the_head_of_the_whole(closed):
    for seed in range(250):
        lots = random.Random(seed)
        sequences = drawn(lots, lots.randint(1, 12), lots.randint(1, 6), 7)
        weights = lots.choices([0, 1, 1, 1, 4], k=len(sequences))
        floor, beta = lots.randint(1, 4), lots.choice([0, 0.5, 0.75, 1])
        supports = lots.choice([{}, {0: 30}, {1: 1, 2: 6}])
        longest = lots.choice([None, None, 1, 2, 4])
        options = {"beta": beta, "supports": supports, "sample_weight": weights}
        options |= {"closed": closed, "max_length": longest}
        whole = mine_patterns(sequences, floor, **options)
        expected = brute_force(sequences, weights, floor, beta, supports, closed, longest)
        assert (whole.counts, whole.total, whole.is_cut) == (expected, sum(weights), False), seed
        ranks = [(-count, len(pattern)) for pattern, count in whole.counts.items()]
        assert ranks == sorted(ranks)
        bound = lots.randint(1, 12)
        cut = mine_patterns(sequences, floor, max_patterns=bound, **options)
        assert list(cut.counts.items()) == list(whole.counts.items())[:bound], seed
        assert cut.is_cut == (len(expected) > bound)


@pytest.mark.parametrize("closed", [False, True])
def test_hundreds_of_kinds_of_action(closed):
    sequences = drawn(random.Random(0), 400, 300, 6)
    expected = brute_force(sequences, [1] * 400, 2, 0.25, {}, closed, None)
    assert mine_patterns(sequences, 2, beta=0.25, closed=closed).counts == expected


def test_a_rare_action_rescues_a_prefix_that_is_below_its_own_minimum():
    sequences = [["a", "b", "hint"]] * 2 + [["b", "a"]] * 8
    counts = mine_patterns(sequences, 0.1, beta=0.5).counts
    assert counts["a", "b", "hint"] == 2 and ("a", "b") not in counts


def test_a_share_is_not_rounded_past_a_whole_number():
    column = pl.Series([["a"]] * 7 + [["b"]] * 6 + [[]] * 87)
    assert mine_patterns(column, 0.07).counts == {("a",): 7}
    assert mine_patterns(column, 1.0).counts == mine_patterns([]).counts == {}


@pytest.mark.parametrize("options", [{}, {"closed": True}, {"max_patterns": 50}])
def test_threads_change_nothing(options):
    sequences = drawn(random.Random(0), 3000, 20, 20)
    alone, together = (mine_patterns(sequences, n_jobs=jobs, **options) for jobs in (1, 3))
    assert len(alone.counts) >= 50 and list(alone.counts.items()) == list(together.counts.items())


def test_a_very_long_sequence_is_cut_to_its_shortest_patterns_or_closed_to_itself():
    long = random.Random(0).choices("abcde", k=10_000)
    found = mine_patterns([long, long], max_patterns=40)
    assert found.is_cut and Counter(map(len, found.counts)) == {1: 5, 2: 25, 3: 10}
    found = mine_patterns([long, long], closed=True)
    assert found.counts == {tuple(long): 2} and not found.is_cut


def test_closed_patterns_are_found_beyond_a_great_many_that_are_not():
    found = mine_patterns([range(2000)], closed=True, max_length=5, max_patterns=3)
    assert found.is_cut and list(found.counts) == [(0, 1, 2, 3, last) for last in (4, 5, 6)]
    found = mine_patterns([range(2000)], closed=True, max_patterns=3)
    assert not found.is_cut and found.counts == {tuple(range(2000)): 1}


def test_a_cut_that_was_not_asked_for_gives_a_warning():
    with pytest.warns(UserWarning, match="too many patterns"):
        found = mine_patterns([range(30)])
    assert found.is_cut and len(found.counts) == 100_000


@pytest.mark.parametrize(
    "options",
    [
        {"min_support": 0},
        {"min_support": 2.5},
        {"supports": {"a": -1}},
        {"beta": 2},
        {"max_length": 0},
        {"max_patterns": 1.5},
    ],
)
def test_bad_options_are_named(options):
    with pytest.raises(ValueError, match=r"support|beta|max_"):
        mine_patterns([["a"]], **options)
