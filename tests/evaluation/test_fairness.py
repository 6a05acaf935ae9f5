import json

import numpy as np
import polars as pl
import pytest
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score

from benchmarks.audit_cases import predictions
from earlybell.evaluation.fairness import audit_fairness
from earlybell.report import audit_report


def audited(size, seed=0, **options):
    return audit_fairness(*predictions(size, seed, **options))[0]


def by(values):
    rows, _ = predictions(len(values), 0)
    return audit_fairness(rows, pl.DataFrame({"column": values}))[0]


def test_the_figures_equal_the_textbooks():
    rows, groups = predictions(600, 0)
    own = rows.filter(groups["group"] == 0)
    figures = audit_fairness(rows, groups)[0].groups[0].figures
    failing, passing = own.filter("outcome"), own.filter(~pl.col("outcome"))
    assert {name: figure.value for name, figure in figures.items()} == pytest.approx(
        {
            "rate": own["outcome"].mean(),
            "flagged": own["flagged"].mean(),
            "missed": 1 - failing["flagged"].mean(),
            "false_alarms": passing["flagged"].mean(),
            "auc": roc_auc_score(own["outcome"], own["probability"]),
            "calibration": own["probability"].mean() - own["outcome"].mean(),
        }
    )
    wilson = binomtest(own["flagged"].sum(), own.height).proportion_ci(method="wilson")
    assert (figures["flagged"].low, figures["flagged"].high) == pytest.approx(wilson, abs=0.001)


def test_repeating_a_students_rows_narrows_no_interval():
    rows, groups = predictions(200, 0)
    once = audit_fairness(rows, groups)[0].groups[0]
    often = audit_fairness(pl.concat([rows] * 10), pl.concat([groups] * 10))[0].groups[0]
    assert often.students == once.students
    for name, figure in once.figures.items():
        again = often.figures[name]
        assert again.high - again.low == pytest.approx(figure.high - figure.low, rel=0.1)


def test_a_planted_disparity_is_found_and_put_in_words():
    found = audited(1000, groups=3, blindness=0.7)
    said = audit_report.verdict(found)
    assert found.verdict == "unequal errors"
    assert said[1].startswith("Missed failures: ") and 'for "0"' in said[1]


def test_it_is_seldom_alarmed_where_there_is_nothing():
    verdicts = [audited(300, seed, groups=4, weeks=6).verdict for seed in range(30)]
    assert sum(v not in ("no clear difference", "too few to tell") for v in verdicts) <= 2


def test_more_flags_for_more_failures_are_not_unequal_errors():
    assert audited(1500, rate=0.6).verdict == "flags follow the rate"


def test_a_small_class_is_too_few_to_tell():
    found = audited(40)
    assert found.verdict == "too few to tell"
    assert "missed" not in found.groups[0].figures


def test_a_small_group_is_neither_shown_nor_left_over():
    found = by(["Yes"] * 60 + ["yes "] * 5 + ["No"] * 40 + ["Withheld"] * 3)
    shown = [(group.name, group.students, group.holds_hidden) for group in found.groups]
    assert shown == [("No", 43, True), ("Yes", 65, False)]
    assert "Withheld" not in json.dumps(audit_report.summary(None, [found]))
    assert by(["a"] * 95 + ["b"] * 5).groups == []
    pooled = by(["a"] * 50 + ["b"] * 6 + ["c"] * 6).groups
    assert [(group.name, group.students) for group in pooled] == [
        ("a", 50),
        ("(smaller groups)", 12),
    ]


def with_failures(**groups):
    """Each group as its size and how many failed. The odd students are flagged."""
    rows = pl.DataFrame(
        [
            (name, n < failed, n % 2 == 1)
            for name, (size, failed) in groups.items()
            for n in range(size)
        ],
        ["group", "outcome", "flagged"],
        orient="row",
    ).with_columns(student=pl.row_index(), probability=0.2 + 0.5 * pl.col("flagged"))
    return audit_fairness(rows, rows.select("group"))[0]


@pytest.mark.parametrize(
    ("groups", "shown"),
    [
        ({"a": (200, 80), "b": (16, 2)}, ""),
        ({"a": (200, 80), "b": (40, 38)}, ""),
        ({"a": (200, 80), "b": (60, 20), "c": (16, 2)}, "a"),
        ({"a": (200, 80), "b": (20, 6), "c": (20, 6)}, "a"),
        ({"a": (200, 80), "b": (20, 10)}, "ab"),
    ],
)
def test_a_few_students_outcomes_cannot_be_worked_out_even_from_the_totals(groups, shown):
    found = with_failures(**groups)
    for group in found.groups:
        assert list(group.figures) == ["flagged"] or group.name in shown
        assert len(group.figures) == 6 or group.name not in shown
    assert all(gap.group in shown for gap in found.gaps)


def test_a_verdict_stands_where_its_figures_are_not_shown():
    rows, groups = predictions(200, 0)
    is_first = groups["group"] == 0
    rows = rows.with_columns(
        outcome=pl.col("outcome") & ~is_first, flagged=pl.col("flagged") | is_first
    )
    (found,) = audit_fairness(rows, groups)
    assert (found.verdict, {gap.measure for gap in found.gaps}) == ("unequal errors", {"flagged"})
    assert "not shown for 2 groups" in audit_report.verdict(found)[-1]


def test_numbers_get_bands_and_gaps_a_group():
    groups = by([*map(str, range(1, 101)), *[None] * 12]).groups
    assert [(group.name, group.students) for group in groups] == [
        ("up to 25", 25),
        ("over 25, up to 50", 25),
        ("over 50, up to 75", 25),
        ("over 75", 25),
        ("(empty)", 12),
    ]
    assert [group.name for group in by(np.repeat([10.0, 2.0], 20)).groups] == ["2", "10"]


@pytest.mark.parametrize(
    ("shares", "verdict"), [((0.5, 0.52), "small differences"), ((0.01, 0.03), "unequal flags")]
)
def test_two_points_are_a_small_difference_unless_they_are_a_multiple(shares, verdict):
    flagged = np.concatenate([np.arange(20_000) < 20_000 * share for share in shares])
    rows = pl.DataFrame({"student": range(40_000), "flagged": flagged})
    assert audit_fairness(rows, rows.select(pl.col("student") // 20_000))[0].verdict == verdict
