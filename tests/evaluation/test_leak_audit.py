"""The leak audit's searches: each finds what was planted, and passes over what is honest."""

from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from benchmarks import audit_cases as cases
from benchmarks.audits import families_in, planted_in_log, planted_in_table, planted_many_times
from earlybell.evaluation.copied_logs import log_families
from earlybell.evaluation.copied_rows import row_families
from earlybell.evaluation.families import members, together
from earlybell.evaluation.ids import telling_id
from earlybell.evaluation.leaks import audit_beyond_luck, restatement, why_the_same_mark
from earlybell.evaluation.shuffling import shuffle_test
from earlybell.evaluation.splits import forward_in_time
from helpers import SHARED, frame, needs_shared, on


def random():
    return np.random.default_rng(0)


@pytest.mark.parametrize("kind", cases.LOG_COPIES)
def test_copied_logs_are_found(kind):
    found, wrong = planted_in_log(0, cases.LOG_COPIES[kind])
    assert (found >= 0.85, wrong) == (True, 0)


@pytest.mark.parametrize("kind", cases.HONEST_LOGS)
def test_students_who_are_only_alike_are_no_copies(kind):
    assert families_in(cases.HONEST_LOGS[kind](0)) == []


def test_a_large_family_is_found_whole():
    events = cases.log(80, 0).filter(pl.col("time") < cases.START + timedelta(weeks=5))
    one = events.filter(student="s00010")
    copies = [one.with_columns(student=pl.lit(f"copy {n}")) for n in range(20)]
    assert max(map(len, families_in(pl.concat([events, *copies])))) == 21


def test_a_student_in_two_courses_at_once_is_no_copy_but_a_repeated_log_is():
    events = cases.log(15, 0)

    def copied(days):
        later = pl.col("time") + pl.duration(days=days)
        both = pl.concat([events, events.with_columns(later, course=pl.lit("b"))])
        return log_families(both, both.select("course", "student").unique()).count()

    assert copied(days=0) == 0
    assert copied(days=364) == 2 * events["student"].n_unique()


@pytest.mark.parametrize("kind", cases.ROW_COPIES)
def test_copied_rows_are_found(kind):
    found, wrong = planted_in_table(cases.table(200, 0), 0, cases.ROW_COPIES[kind])
    assert found >= 0.85
    assert wrong <= 4


@pytest.mark.parametrize(("rows", "times"), [(40, 15), (25, 50)])
def test_large_families_of_noisy_rows_are_found_whole(rows, times):
    assert planted_many_times(cases.table(rows, 0), 0, 0.05, times) == (1, 0)


@pytest.mark.parametrize("kind", cases.HONEST_TABLES)
def test_rows_that_coincide_by_chance_are_no_copies(kind):
    assert row_families(cases.HONEST_TABLES[kind](0)).count() == 0


def test_one_copy_is_found_in_a_table_that_is_searched_in_blocks():
    table = cases.table(2500, 0)
    family = row_families(pl.concat([table, table[7]]))
    assert family.is_not_null().arg_true().to_list() == [7, 2500]


def test_a_students_own_rows_are_no_copies():
    twice = pl.concat([cases.table(60, 0)] * 2)
    assert row_families(twice, pl.Series([*range(60)] * 2)).count() == 0
    assert row_families(twice, pl.Series(range(120))).count() == 120


@needs_shared
def test_the_uci_students_are_no_copies():
    for name in ("student-mat.csv", "student-por.csv"):
        table = pl.read_csv(SHARED / "data/uci-student-performance" / name).drop("G3")
        assert row_families(table).count() == 0


def test_a_shared_student_or_family_joins_rows():
    students, family = pl.Series(list("aabcde")), pl.Series([None, 1, 1, None, 2, 2])
    assert together(students, family).tolist() == [0, 0, 0, 1, 2, 2]
    assert members(family, students) == [["a", "b"], ["c"], ["d", "e"]]


def test_an_earlier_copy_of_a_tested_student_is_not_learned_from():
    rows = frame(
        "course student failed start end family",
        (
            (f"run {run}", f"{run}-{n}", n % 2 == 0, on(400 * run), on(400 * run + 80), family)
            for run in range(2)
            for n in range(20)
            for family in [n if n < 3 else None]
        ),
    )
    (split,) = forward_in_time(rows)
    assert rows.filter(split.learn)["student"].to_list() == [f"0-{n}" for n in range(3, 20)]
    assert split.test.sum() == 20


def test_a_column_may_restate_any_split_of_four_levels():
    level = pl.Series(np.repeat(["none", "low", "moderate", "high"], 30))
    assert restatement(level.is_in(["low", "high"]).cast(int), level).kind == "copy"
    assert restatement(pl.Series(np.arange(120) // 30 + random().normal(size=120)), level) is None


def test_in_a_small_class_a_mark_may_part_the_outcomes_by_luck():
    def kind(values):
        return audit_beyond_luck(values, pl.Series(np.arange(len(values)) < len(values) / 2)).kind

    assert (kind(pl.Series(range(38))), kind(pl.Series(range(40)))) == ("suspect", "copy")
    assert kind(pl.Series([None] * 8 + [*range(8)])) == kind(pl.Series([0] * 8 + [1] * 8)) == "copy"
    level = pl.Series(np.repeat(range(4), [10, 7, 7, 6]))
    assert restatement(pl.Series([*range(10), *10 + random().permutation(20)]), level) is None
    assert restatement(25 * level, level).kind == "copy"


@pytest.mark.parametrize("marks", [range(30, 40), [1, 2, 3, 4, 5] * 3, range(30, 60)])
def test_the_final_mark_is_known_on_any_scale_in_any_class(marks):
    mark = pl.Series(marks)
    assert why_the_same_mark(100 - mark / 2, mark)
    assert not why_the_same_mark(mark + random().normal(0, mark.std() / 3, len(mark)), mark)


def test_an_id_or_coder_is_named_only_if_it_predicts():
    coder, chance = pl.Series("coder", ["ann", "bo"] * 200), random().random(400)
    harsh = pl.Series(chance < np.where(coder == "ann", 0.1, 0.35))
    assert "between its values" in telling_id(coder, harsh).finding
    assert telling_id(coder, pl.Series(chance < 0.2)) is None
    serial = pl.Series("id", [f"s{n}" for n in range(400)])
    assert "AUC of 1.00" in telling_id(serial, pl.Series(np.arange(400) < 90)).finding
    assert telling_id(serial, harsh) is None


def test_a_few_students_with_many_rows_do_not_make_a_coder_telling():
    student = np.arange(24).repeat(30)
    coder, outcome = pl.Series(student % 2), pl.Series(np.isin(student, [0, 2, 4, 6, 1, 3]))
    assert telling_id(coder, outcome) is not None
    assert telling_id(coder, outcome, pl.Series(student)) is None


def test_what_comes_late_in_every_lesson_does_not_survive_shuffling():
    student, place = np.divmod(np.arange(900), 30)
    area, leaks = shuffle_test(lambda labels: roc_auc_score(labels, place), place >= 20, student)
    assert (area, leaks) == (pytest.approx(0.5, abs=0.06), [])


def test_exact_copies_keep_one_outcome_when_shuffled():
    clip, dealt = np.tile(np.arange(200), 2), []
    labels = clip % 3 == 0
    shuffle_test(dealt.append, labels, clip // 10, copies=clip)
    assert (dealt[0][:200] == dealt[0][200:]).all()
    assert dealt[0].sum() == labels.sum() and (dealt[0] != labels).any()


@pytest.mark.parametrize("selects_on_all", [True, False])
def test_shuffling_catches_selection_before_the_split(selects_on_all):
    noise, test = random().normal(size=(200, 3000)), np.arange(200) >= 100

    def score(outcomes):
        seen = np.ones(200, bool) if selects_on_all else ~test
        lead = (outcomes[seen] - outcomes[seen].mean()) @ noise[seen]
        return roc_auc_score(outcomes[test], noise[test][:, np.argsort(lead)[-20:]].sum(axis=1))

    area, leaks = shuffle_test(score, np.arange(200) % 2 == 0, share_tested=0.5)
    assert (area > 0.7) == bool(leaks) == selects_on_all
