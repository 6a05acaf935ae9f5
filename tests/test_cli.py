import json
import subprocess
import sys

import polars as pl
import pytest
from typer.testing import CliRunner

from earlybell.cli.main import app
from helpers import campus, write, write_tables


def earlybell(*arguments):
    return CliRunner().invoke(app, [str(argument) for argument in arguments])


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_tables(tmp_path / "course", campus(12))
    return tmp_path


def test_from_the_demo_to_a_list_by_a_trained_model(here):
    demo = earlybell("demo", "--out", "demo")
    first = pl.read_csv("demo/students.csv").row(0, named=True)
    assert demo.exit_code == 0
    assert first["name"] in demo.stdout
    for folder in ("", "procrastination", "behaviour", "strategies"):
        assert "This is the demo school" in (here / "demo" / folder / "report.html").read_text()

    rule = "Course total (Real)<50"
    assert (
        earlybell("train", "demo/exports/last-year", "--fail", rule, "--save", "m").exit_code == 0
    )
    assert earlybell("check", "demo/exports/this-year", "--model", "m").exit_code == 0
    summary = json.loads((here / "earlybell-results/summary.json").read_text())
    assert summary["risk_is_probability"]
    assert summary["courses"][0]["trust"]["week"] == 5

    assert earlybell("convert", "demo/exports/this-year", "--out", "tables").exit_code == 0
    assert earlybell("check", "tables", "--out", "again").exit_code == 0
    assert (here / "again/students.csv").read_text() == (here / "demo/students.csv").read_text()


@pytest.mark.parametrize(
    ("arguments", "cause", "remedy"),
    [
        ("check empty.csv", "empty.csv is empty", "Download it again"),
        ("check other.csv", "not recognised", "--column"),
        ("check nowhere.csv", "does not exist", "Check the spelling"),
        ("convert no-time.csv", 'no "time" column', "--column time="),
        ("check bad-date.csv", 'row 2, column "time"', "Write it like"),
        ("check course --week 30", "Week 30 is beyond", "--week 13 or earlier"),
        ("check course --week 0", "not a week", "first week is 1"),
        ("check course --capacity lots", "not a capacity", "15%"),
        ("check course --timezone Mars", "not a time zone", "Europe/Madrid"),
        ("check course --start 2030-01-01", "before it starts", "Check the start"),
        ("check course --model other.csv", "damaged", "train again"),
        ("check course --use mark", "has not learned", "train a model"),
        ("check course/students.csv", "no activity", "Add the course's log"),
        ("train course --fail mark<0 --save m", "only one class", "--fail"),
        ("train course --fail marks<0 --save m", "no such column", 'Did you mean "mark"'),
        ("train course --fail __import__('os') --save m", "not a rule", "Overall<40"),
        ("train course --fail mark<50 --use mark", "is the outcome", "Leave it out"),
        ("train course/events.csv --save m", "No student has an outcome", "--fail"),
        ("train course --method magic", "not a method", "tree"),
    ],
)
def test_bad_input_gets_status_2_one_message_and_no_output(here, arguments, cause, remedy):
    write(here, "empty.csv", "")
    write(here, "other.csv", "a,b\n1,2\n")
    write(here, "no-time.csv", "student,action\n1,view\n")
    write(here, "bad-date.csv", "student,time\n1,never\n")
    before = set(here.rglob("*"))
    result = earlybell(*arguments.split())
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert cause in result.stderr
    assert remedy in result.stderr
    assert set(here.rglob("*")) == before


def test_one_course_that_fails_does_not_stop_the_rest(here):
    write(here / "course", "short.csv", "course,student,time\nshort,a,2026-09-29\n")
    result = earlybell("check", "course", "--week", 5, "--out", "out")
    assert result.exit_code == 3
    assert "beyond the data of short" in result.stderr
    assert pl.read_csv("out/students.csv")["course"].unique().to_list() == ["c"]


def test_check_loads_none_of_the_slow_libraries(here):
    command = [sys.executable, "-X", "importtime", "-m", "earlybell", "check", "course"]
    command.append("--usual-rate=25%")
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip().split(".")[0] for line in imports.splitlines()}
    assert "polars" in loaded
    assert not loaded & {"sklearn", "scipy", "matplotlib", "numba", "pandas"}
