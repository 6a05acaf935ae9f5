import subprocess
import sys

import numpy as np
import pytest

from earlybell.learn import estimate_count
from earlybell.learn.counting import expit, logit


def group(rate, separation, size, random, past_rate=0.2):
    """Outcomes, and exact probabilities at the past rate, for two normal classes."""
    positive = random.random(size) < rate
    score = random.normal(separation * (positive - 0.5))
    return positive, expit(logit(past_rate) + separation * score)


def test_with_no_shift_the_count_is_the_sum():
    count = estimate_count([0.1, 0.5, 0.9, 0.25], 0.3, 200, shift=0)
    assert count.expected == pytest.approx(1.75)
    assert count.chances == pytest.approx([0.1, 0.5, 0.9, 0.25])


def test_with_chance_alone_the_interval_is_binomial():
    count = estimate_count([0.5] * 100, 0.5, 1e9, shift=0, drift=0, draws=40_000)
    assert (count.low, count.high) == (42, 58)


@pytest.mark.parametrize("rate", [0.05, 0.5])
def test_a_sharp_model_follows_the_group_and_a_poor_one_stays(rate):
    random = np.random.default_rng(0)
    positive, sharp = group(rate, 3, 400, random)
    assert estimate_count(sharp, 0.2, 400).expected == pytest.approx(positive.sum(), abs=12)
    _, poor = group(rate, 0.1, 400, random)
    assert estimate_count(poor, 0.2, 400).expected == pytest.approx(80, abs=16)


def test_the_interval_covers_groups_whose_rate_varies():
    random, covered = np.random.default_rng(1), []
    for _ in range(100):
        positive, chances = group(expit(logit(0.2) + random.normal(0, 0.5)), 1.5, 100, random)
        count = estimate_count(chances, 0.2, 400, draws=400)
        covered.append(count.low <= positive.sum() <= count.high)
    assert 0.85 <= np.mean(covered) < 1


def test_a_small_past_widens_the_interval():
    _, chances = group(0.2, 1.5, 500, np.random.default_rng(2))
    small, large = (estimate_count(chances, 0.2, past) for past in (40, 4000))
    assert small.high - small.low > 1.3 * (large.high - large.low)


@pytest.mark.parametrize("chances", [[0.0], [1.0], [0.0, 1.0], [1.0] * 50])
def test_certain_cases_stay_in_range(chances):
    count = estimate_count(chances, 0.2, 100)
    assert 0 <= count.low <= round(count.expected) <= count.high <= len(chances)


@pytest.mark.parametrize(("chances", "rate"), [([], 0.2), ([np.nan], 0.2), ([0.5], 0)])
def test_nonsense_is_refused(chances, rate):
    with pytest.raises(ValueError, match="must"):
        estimate_count(chances, rate, 100)


def test_counting_loads_no_heavy_library():
    code = "import sys, earlybell.learn; assert not {'sklearn', 'scipy'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_parts_add_up_and_have_their_own_intervals():
    _, chances = group(0.4, 1.5, 300, np.random.default_rng(3))
    first = np.arange(300) < 30
    whole, small, large = (
        estimate_count(chances, 0.2, 400, among=part) for part in (None, first, ~first)
    )
    assert small.expected + large.expected == pytest.approx(whole.expected)
    assert small.low < small.expected < small.high < 30 < large.low
