import polars as pl
import pytest

from earlybell import InputError
from earlybell.features.sequences import cut, with_phases
from earlybell.readers.options import Options
from earlybell.readers.recode import rules_of
from earlybell.readers.sequences.work import read_work
from helpers import frame, on


def sequences(*tables, recode=None, pause=None, **options):
    work = read_work(tables, Options.of(options), {}, [])
    found = cut(work, with_phases(work)[0], rules_of(recode or {}), pause)
    return ["".join(actions) for actions in found["actions"]]


def log(actions, **columns):
    return pl.DataFrame({"student": "s", "action": list(actions), **columns})


def minutes(*each):
    return [on(0, 9 + minute / 60) for minute in each]


@pytest.mark.parametrize(
    "clock",
    [
        {},
        {"time": minutes(1, 2, 3, 4, 5, 6)},
        {"time": [0, 4, 9, 12, 13, 20]},
        {"duration": [9, 2, 7, 1, 8, 3]},
    ],
)
def test_a_named_sequence_is_whole_and_a_problem_ends_with_a_move(clock):
    places = list("112211")
    assert sequences(log("abcdef", sequence=places, **clock)) == ["abef", "cd"]
    assert sequences(log("abcdef", item=places, **clock)) == ["ab", "cd", "ef"]


def test_seconds_may_start_again_with_each_problem():
    rows = log("bafedc", item=list("113322"), time=[5, 0, 7, 0, 4, 0])
    assert sequences(rows) == ["ab", "ef", "cd"]


def test_steps_order_rows_that_have_no_time():
    assert sequences(log("cab", step=[3, 1, 2])) == ["abc"]


def test_a_course_log_is_cut_at_long_pauses():
    rows = log("abcde", item=list("12345"), time=minutes(0, 10, 35, 70, 71))
    assert sequences(rows) == sequences(rows.reverse()) == ["abc", "de"]
    assert sequences(rows, pause=20) == ["ab", "c", "de"]


def test_no_sequence_spans_two_phases():
    assert sequences(log("abcd", sequence=1, phase=list("1122"))) == ["ab", "cd"]


@pytest.mark.parametrize("names", [["2", "10"], ["Phase I", "Phase II"], ["pre", "post"]])
def test_phases_without_dates_follow_their_names(names):
    work = read_work([log("ab", phase=names[::-1])], Options(), {}, [])
    assert with_phases(work)[1] == names


def test_recoding_merges_drops_and_tells_first_from_later(tmp_path):
    (path := tmp_path / "recode.csv").write_text("from,to,later\na,S,T\nB,S,T\nc,,\nd,D,\n")
    rows = log("abcdadebca", sequence=list("1111111222"))
    assert sequences(rows, recode=path) == ["STDTDe", "ST"]
    assert sequences(rows, recode={"a": ("a", None), "b": (None, "B")}) == ["acdade", "ca"]


def test_a_table_of_other_students_is_refused():
    with pytest.raises(InputError, match="none of the students of the log"):
        sequences(log("ab"), frame("student mark", [("t", 1)]))


def test_an_outcome_in_the_log_must_be_one_for_each_student():
    with pytest.raises(InputError, match='"mark" changes within the log of 1 student'):
        sequences(log("ab", mark=[0, 1]), fail="mark=0")


@pytest.mark.parametrize(
    "names", [["Term 3 2024", "Term 1 2025"], ["30 Sep", "7 Oct"], ["pre", "I"], ["b 2", "a 1"]]
)
def test_names_that_differ_in_more_than_a_number_follow_the_rows(names):
    assert with_phases(read_work([log("ab", phase=names)], Options(), {}, []))[1] == names


def test_phases_in_no_one_order_are_refused():
    rows = log("abab", student=list("sstt"), phase=["practice", "exam", "exam", "practice"])
    with pytest.raises(InputError, match="come in no one order"):
        sequences(rows)


def test_going_to_and_fro_between_problems_is_cut_at_each_move_and_long_pause():
    times = minutes(*range(12), 100, 101)
    rows = log("ab" * 7, item=list("11221122112222"), time=times)
    assert sequences(rows) == ["ab"] * 7


def test_elapsed_seconds_are_cut_at_long_pauses_and_milliseconds_are_not():
    assert sequences(log("abcde", time=[0, 5, 9, 86_400, 86_410])) == ["abc", "de"]
    assert sequences(log("abcde", time=[0, 5000, 9000, 10_000, 14_000])) == ["abcde"]
