import json
import re

import polars as pl
import pytest

import earlybell
from earlybell import InputError
from helpers import courses, events_on, frame, steady_class, write, write_tables

HOSTILE = "=1+1<script>alert('x')</script>"


@pytest.fixture(scope="module")
def result():
    days_of = steady_class()
    students = frame("student name", [*((s, None) for s in days_of), ("007", HOSTILE)])
    events = events_on(days_of).with_columns(action=pl.lit(HOSTILE), course=pl.lit(HOSTILE))
    return earlybell.check(events, students, courses())


def test_the_report_is_one_offline_file_with_the_list_first(result):
    headings = re.findall(r"<h[12]>(.*?)</h[12]>", result.html)
    assert headings == [
        "1 of 21 students to contact this week",
        "The class's activity",
        "What was read and left out",
        "How far to trust this list",
    ]
    assert not re.search(r"https?:|src=", result.html)
    assert "Open University Learning Analytics Dataset" in result.html


def test_users_text_stays_text(result, tmp_path):
    result.save(tmp_path)
    assert "<script" not in result.html + result._repr_html_()
    first = pl.read_csv(tmp_path / "students.csv", infer_schema=False).row(0, named=True)
    assert (first["student"], first["name"], first["contact"]) == ("007", "'" + HOSTILE, "true")
    assert list(first)[:8] == [
        "course",
        "student",
        "name",
        "rank",
        "risk",
        "contact",
        "reasons",
        "action",
    ]
    course = json.loads((tmp_path / "summary.json").read_text())["courses"][0]
    assert (course["course"], course["week"], course["students"]) == (HOSTILE, 4, 21)


def test_results_are_written_whole_or_not_at_all(result, tmp_path):
    write(tmp_path, "report.html", "last week")
    (tmp_path / "summary.json").mkdir()
    with pytest.raises(InputError, match=r"summary\.json"):
        result.save(tmp_path)
    assert (tmp_path / "report.html").read_text() == "last week"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["report.html", "summary.json"]


def test_neither_an_input_nor_a_class_list_is_overwritten(result, tmp_path):
    write_tables(tmp_path, {"events": events_on(steady_class())})
    with pytest.raises(InputError, match="one of the input files"):
        earlybell.convert(tmp_path, out=tmp_path)
    write(tmp_path, "students.csv", "student,frank\n1,2\n")
    with pytest.raises(InputError, match="not an earlier result"):
        result.save(tmp_path)
