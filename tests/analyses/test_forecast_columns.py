"""Which columns a forecast learns from, and what it says of awkward ones."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import earlybell
from earlybell import InputError
from earlybell.analyses.forecast.outcome import take_outcome
from earlybell.analyses.forecast.predictors import choose
from earlybell.readers.opening.grids import sheet_of
from earlybell.readers.ordinary.headers import is_protected
from earlybell.readers.ordinary.table import id_column, open_table, row_owners
from earlybell.tables import Account

SIZE = 300
FAILED = np.arange(SIZE) < 75


def random():
    return np.random.default_rng(0)


def left_out(columns):
    sheet = sheet_of(pl.DataFrame(columns), "past")
    return choose(sheet, FAILED, {}, [], id_column(sheet, None)).left_out


@pytest.mark.parametrize("rows", [4, 5, 15])
@pytest.mark.parametrize(
    "names",
    [["Student ID", "Name"], ["Name"], ["First name", "Surname"], ["Reg No"], ["Learner name"]],
)
def test_ids_and_names_are_left_out_and_group_the_rows_however_many(names, rows):
    owner = np.arange(SIZE) // rows
    columns = {name: [f"Ann {n}" if "ame" in name else 2400 + n for n in owner] for name in names}
    assert left_out(columns) == dict.fromkeys(names, "an id")
    sheet = sheet_of(pl.DataFrame(columns), "past")
    assert row_owners(sheet, id_column(sheet, None)).n_unique() == SIZE // rows


def test_ids_are_told_from_ranks_and_from_a_column_that_is_sorted():
    ids = {name: random().permutation(9000)[:SIZE] for name in ("SID", "Reg No", "Candidate")}
    ids["n"] = random().permutation(SIZE)
    measures = {"Class rank": ids["n"] + 1, "words": np.sort(ids["SID"])}
    sheet = sheet_of(pl.DataFrame(ids | measures), "past")
    choice = choose(sheet, random().permutation(FAILED)[::-1].copy(), {}, [], None)
    assert choice.left_out == dict.fromkeys(ids, "an id")


def test_protected_attributes_are_told_from_subjects():
    protected = ["Pupil_Premium", "BAME", "SEND", "IMDdecile", "Woman", "IMD score", "Income"]
    subjects = ["International Law mark", "Income tax module", "Gender studies", "Management"]
    assert list(filter(is_protected, protected + subjects)) == protected


def test_text_with_many_levels_is_a_copy_only_if_it_tells_the_outcome():
    level, mark = random().integers(11, size=SIZE), random().integers(40, size=SIZE)
    labels = random().permutation(30)
    copies = {
        "grade": [f"{'F' if f else 'P'}{n}" for f, n in zip(FAILED, level, strict=True)],
        "band": [f"{n}/100" for n in mark + 40 * ~FAILED],
        "code": [f"k{n}" for n in labels[level + 11 * FAILED]],
    }
    noise = {"tutor": [f"t{n}" for n in random().integers(130, size=SIZE)]}
    assert left_out(copies | noise) == dict.fromkeys(copies, "a copy of the outcome")


def test_a_small_class_keeps_a_lucky_midterm_and_loses_a_rescaled_final():
    final = np.arange(41, 71)
    midterm = 40 + np.concatenate([random().permutation(9), 9 + random().permutation(21)])
    past = pl.DataFrame({"midterm": 0.9 * midterm, "points": final / 5, "Final": final})
    summary = earlybell.forecast(past, past.drop("Final"), fail="Final<50").summary
    assert summary["predictors"] == ["midterm"]
    assert summary["left_out"]["points"] == "a copy of the outcome"


def test_a_trait_is_no_copy_just_because_a_students_rows_agree():
    owner = np.arange(SIZE) // 5
    town = random().permutation(60)[owner]
    assert left_out({"id": owner, "town": [f"t{n}" for n in town]}) == {"id": "an id"}


def test_a_failing_value_that_no_row_has_is_named():
    def notes_of(rule):
        table = pl.DataFrame({"y": ["Pass", "Fail", "Withdrawn"] * 9, "n": [1.0, 2, 3] * 9})
        take_outcome(sheet_of(table, "past"), rule, notes := [])
        return notes

    with pytest.raises(InputError, match=r'"Withdrawen".*Did you mean "withdrawn"'):
        notes_of("y=Fail,Withdrawen")
    assert notes_of("y=Fail,Absent") == ['past: --fail lists "Absent", which no row has in "y".']
    assert notes_of("y=FAIL, withdrawn") == notes_of("n=1,2") == []


def test_repeated_names_in_a_pandas_frame_are_numbered():
    frame = pd.DataFrame([[1, 2, 3]], columns=["id", "x", "x"]).set_index("id", drop=False)
    assert open_table(frame, "past", [], Account()).columns == ["id", "id (2)", "x", "x (2)"]


def test_numbers_that_would_overflow_are_refused():
    with pytest.raises(InputError, match=r'"x": .*e\+199 is too large'):
        left_out({"x": random().normal(size=SIZE) * 1e200})


def test_a_word_that_the_past_has_among_its_numbers_may_fill_the_cohort():
    year = np.repeat(["foundation", "1", "2", "3"], [12, 16, 16, 16])
    past = pl.DataFrame({"year": year, "y": (year == "foundation") | (np.arange(60) % 6 == 0)})
    result = earlybell.forecast(past, past.head(10), fail="y=true")
    assert result.summary["forecast"]["expected"] > 6
    with pytest.raises(InputError, match='this has "fourth"'):
        earlybell.forecast(pl.DataFrame({"year": ["fourth"] * 9}), model=result)


@pytest.mark.parametrize("method", ["blend", "vote"])
def test_noise_flags_nobody_and_the_way_back_to_a_dropped_mark_is_shown(method):
    failed = np.arange(80) % 4 == 0
    past = pl.DataFrame(
        {"noise": random().normal(size=80), "mid": np.arange(80) / 4 + 45 * ~failed, "y": failed}
    )
    result = earlybell.forecast(past, past.drop("y"), fail="y=true", method=method)
    said = " ".join(result.summary["cautions"])
    if method == "blend":
        assert result.summary["predicted"] == 0
    assert ("no better than chance" in said) == (method == "blend")
    assert '--use "mid"' in said
    for remark in ("reasons come from the default's regression", "coverage is the default's"):
        assert (remark in result.html) == (method == "vote")


def test_a_cohort_outside_the_pasts_range_gets_a_wider_interval():
    clicks = np.exp(random().normal(7.2 - 0.9 * FAILED, 0.5))
    past = pl.DataFrame({"clicks": clicks, "y": FAILED})
    result = earlybell.forecast(past, past.select(pl.col("clicks") / 1000), fail="y=true")
    assert "The range has been widened" in result.summary["cautions"][0]
