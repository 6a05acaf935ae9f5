"""`check` from gradebooks and registers, with and without dates."""

import random
from datetime import timedelta

import polars as pl
import pytest
from typer.testing import CliRunner

import earlybell
from earlybell import InputError
from earlybell.cli.main import app
from earlybell.evaluation.metrics import auc
from helpers import START, by_student, campus, contacts, csv_text, events_on, frame, on, write

CLASS = [f"s{n:02}" for n in range(16)]
HOMEWORK = [f"HW{n} /10" for n in range(1, 5)]
MONDAYS = [f"{START + timedelta(weeks=week):%F}" for week in range(8)]


def sheet(folder, headers, usual, odd, name="sheet.csv"):
    rows = [[s, *odd.get(s, usual).split(",")] for s in CLASS]
    return write(folder, name, csv_text([["ID", *headers], *rows]))


def reasons(result):
    return dict(result.students.filter("contact")["student", "reasons"].rows())


@pytest.fixture
def marks(tmp_path):
    odd = {
        "s01": "8,,,",
        "s02": "8,missing,missing,",
        "s03": "2,3,2,",
        "s04": "8,excused,excused,",
        "s06": "8,8,8,9",
    }
    return sheet(tmp_path, HOMEWORK, "8,8,8,", odd)


def test_a_sheet_with_no_dates_gives_true_reasons_and_no_week(marks):
    result = earlybell.check(marks)
    assert reasons(result) == {
        "s01": "2 of 3 tasks with no mark (“HW2” and “HW3”); the class median is 0",
        "s02": "2 of 3 tasks not handed in (“HW2” and “HW3”); the class median is 0",
        "s03": "Average mark 23.3; the class median is 80",
    }
    (course,) = result.summary["courses"]
    assert [course[name] for name in ("week", "start", "last_day", "trust")] == [None] * 4
    assert {"activity", "dates", "hand_ins"} == course["not_seen"].keys()
    assert all(sentence in result.html for sentence in course["not_seen"].values())
    assert not any(text in result.html for text in ("2199", "2200", "week 1", "None"))
    assert result.students["change"].is_null().all()


@pytest.mark.parametrize(
    ("cell", "reason"),
    [
        ("0", "Has a mark of 0 for “HW2”; 15 of 16 in the class have done better"),
        ("", "Has no mark for “HW2”; 15 of 16 in the class have done it"),
    ],
)
def test_a_blank_or_a_zero_is_not_called_missing(tmp_path, cell, reason):
    path = sheet(tmp_path, ["HW1", "HW2"], "8,8", {"s01": f"8,{cell}"})
    assert reasons(earlybell.check(path)) == {"s01": reason}


def test_the_terminal_says_what_was_not_seen_and_weeks_need_dates(marks, tmp_path):
    command = ["check", str(marks), "--out", str(tmp_path / "out")]
    assert "no activity log" in CliRunner().invoke(app, command).output
    with pytest.raises(InputError, match="--week 3 needs dates"):
        earlybell.check(marks, week=3, start="2026-09-28")


@pytest.mark.parametrize(("files", "line"), [(10, "9.csv"), (40, "40 files")])
def test_the_terminal_accounts_for_every_file(tmp_path, files, line):
    (folder := tmp_path / "in").mkdir()
    for number in range(files):
        events_on({"a": [number]}).write_csv(folder / f"{number}.csv")
    assert (
        line
        in CliRunner().invoke(app, ["convert", str(folder), "--out", str(tmp_path / "o")]).output
    )


def test_deadlines_and_a_start_give_weeks(tmp_path):
    headers = [f"HW{n} /10 (due {MONDAYS[n]})" for n in (1, 3, 7)]
    path = sheet(tmp_path, headers, "8,8,", {"s01": "8,,", "s02": "missing,8,", "s03": "8,8,8"})
    assert contacts(earlybell.check(path, week=2, start=START)) == ["s02"]
    latest = earlybell.check(path, start=START)
    assert (latest.summary["courses"][0]["week"], contacts(latest)) == (4, ["s01", "s02"])
    assert contacts(earlybell.check(path)) == ["s01", "s02"]
    with pytest.raises(InputError, match="--start"):
        earlybell.check(path, week=2)


@pytest.mark.parametrize("headers", [MONDAYS, [f"Week {n}" for n in range(8, 16)]])
def test_attendance_is_worded_as_attendance_and_an_excuse_costs_nothing(tmp_path, headers):
    odd = {
        "s01": "P,P,P,P,P,A,A,A",
        "s02": "P,P,P,E,E,E,E,E",
        "s03": "A,A,A,A,A,A,A,A",
        "s04": "P,P,P,P,P,P,P,A",
        "s05": "A,P,A,E,A,P,A,L",
        "s06": "E,E,E,E,E,E,E,E",
    }
    result = earlybell.check(sheet(tmp_path, headers, "P,P,P,P,L,P,P,P", odd))
    assert contacts(result)[0] == "s03"
    assert reasons(result) == {
        "s03": "Attended 0 of 8 sessions (0%); the class median is 100%",
        "s05": "Attended 3 of 7 sessions (43%); the class median is 100%",
        "s01": "Attended 5 of 8 sessions (62%), and missed the last 3; the class median is 100%",
    }
    students = by_student(result.students)
    assert students["s02"]["risk"] == students["s00"]["risk"]
    (course,) = result.summary["courses"]
    assert (course["evidence"], course["trust"]) == (["attendance"], None)


def test_missed_work_and_missed_sessions_are_separate_reasons(tmp_path):
    headers = [*MONDAYS[:3], "HW1", "HW2"]
    result = earlybell.check(sheet(tmp_path, headers, "P,P,P,x,x", {"s01": "P,A,A,x,missing"}))
    assert reasons(result)["s01"].split(" | ") == [
        "Attended 1 of 3 sessions (33%), and missed the last 2; the class median is 100%",
        "Has not handed in “HW2”; 15 of 16 in the class have",
    ]


def test_lateness_without_times_counts(tmp_path):
    path = sheet(tmp_path, ["HW1 /10", "HW2 /10"], "8,8", {"s01": "8 (late),8"})
    shares = dict(earlybell.weekly_features(path)["student", "late_share"].rows())
    assert (shares["s01"], shares["s00"]) == (0.5, 0)


def test_a_list_of_missing_work_alone_blames_only_those_on_it(tmp_path):
    header = "Student Name,Student ID,Course ID,Section Name,Assignment Name,Due Date\n"
    missing = write(tmp_path, "missing.csv", header + "Bo,s01,9,A,Lab,2026-10-05\n")
    assert reasons(earlybell.check(missing, frame("student", [(s,) for s in CLASS]))) == {
        "s01": "Has not handed in “Lab”; 15 of 16 in the class are not listed as missing it"
    }


@pytest.mark.parametrize("cells", ["missing,missing", "late,2 (late)", "1,x", ",", "9,9"])
def test_an_undated_result_never_reaches_an_earlier_week(tmp_path, cells):
    log = events_on({student: range(0, 28, 2) for student in CLASS})
    path = sheet(tmp_path, ["HW1 /10", "HW2 /10"], "8,8", {"s01": cells})
    assert earlybell.weekly_features(log, path, week=3).equals(
        earlybell.weekly_features(log, week=3)
    )
    # It may be weeks old, so it is no news either.
    assert earlybell.check(log, path).summary["courses"][0]["new"] == []


def test_late_work_is_overdue_until_it_comes_and_counts_neither_way_if_it_has_no_time():
    work = frame(
        "student task due submitted score is_done is_late",
        [("a", "t", on(3), on(9), 50, True, True), ("b", "t", on(3), None, 50, True, True)],
    )
    tables = earlybell.read(work, events_on({"a": [0, 20], "b": [0]}))

    def known(day):
        then = earlybell.as_of(tables, on(day)).submissions.sort("student")
        return then["score", "is_done", "is_late", "excused"].rows()

    overdue, late = (None, False, None, None), (50, True, True, None)
    unknown = (None, None, None, True)
    assert [known(day) for day in (2, 5, 10, 21)] == [
        [],
        [overdue, unknown],
        [late, unknown],
        [late] * 2,
    ]


def log_and_gradebook(size, seed, weeks=13):
    """A simulated course as a log with hand-ins shows it, and the marks as a gradebook does."""
    tables, end, chance = campus(size, seed), START + timedelta(weeks=weeks), random.Random(seed)
    work = tables["submissions"].with_columns(
        pl.when(pl.col("submitted") < end).then("submitted"),
        pl.when(pl.col("graded") < end).then(pl.col("score") + chance.random()),
    )
    wide = work.pivot("task", index="student", values="score")
    wide = wide.rename(lambda name: name if name == "student" else f"{name} /100")
    gradebook = wide.join(tables["students"]["student", "mark"], on="student")
    events = tables["events"].filter(pl.col("time") < end)
    return events, work["course", "student", "task", "submitted"], gradebook, tables["students"]


def test_a_gradebook_improves_the_list_from_a_log():
    gains = []
    for seed in range(4):
        events, _, gradebook, students = log_and_gradebook(60, seed, weeks=7)
        areas = [
            earlybell.check(events, inputs)
            .students.join(students.cast({"student": pl.String}), on="student")
            .select(auc(-pl.col("rank").cast(pl.Int64), pl.col("failed")))
            .item()
            for inputs in (gradebook, gradebook["student", "mark"])
        ]
        gains.append(areas[0] - areas[1])
    assert sum(gains) > 0.1


def test_a_model_trained_with_a_gradebook_serves_a_class_without_one(tmp_path):
    events, hand_ins, gradebook, _ = log_and_gradebook(60, seed=0)
    long = gradebook.drop("mark").unpivot(index="student", variable_name="task", value_name="score")
    marks = long.with_columns(pl.col("task").str.strip_suffix(" /100"), is_done=pl.col("score") > 0)
    work = hand_ins.join(marks, on=["student", "task"])
    outcomes = gradebook["student", "mark"]
    trained = earlybell.train(events, work, outcomes, fail="mark<50", save=tmp_path / "m.json")
    plain = earlybell.train(events, hand_ins, outcomes, fail="mark<50")
    ours, theirs, marked = (
        earlybell.check(events, inputs, week=8, model=model)
        for inputs, model in [(hand_ins, tmp_path / "m.json"), (hand_ins, plain), (work, trained)]
    )
    assert ours.students.equals(theirs.students)
    assert ours.summary["courses"] == theirs.summary["courses"]
    assert trained.summary["evaluation_without_marks"] == plain.summary["evaluation"]
    with_marks = trained.weeks.filter(method="model", week=8)["auc"].item()
    assert marked.summary["courses"][0]["trust"]["auc"] == with_marks


def test_a_register_counts_beside_a_submissions_table(tmp_path):
    register = sheet(tmp_path, MONDAYS[:4], "P,P,P,P", {"s01": "P,E,E,E", "s02": "P,A,A,A"})
    work = frame("student task submitted", [(student, "t", on(1)) for student in CLASS])
    assert contacts(earlybell.check(register, work)) == ["s02"]


def test_good_marks_do_not_hide_missed_work(tmp_path):
    odd = {"s01": "10,10,,", "s02": "3,3,3,3"}
    assert set(contacts(earlybell.check(sheet(tmp_path, HOMEWORK, "6,6,6,6", odd)))) == {*odd}


def test_a_late_edit_of_marked_work_is_not_known_before_it_is_made():
    columns = "student task due first_submitted graded submitted is_late"
    tables = earlybell.read(frame(columns, [("a", "t", on(5), on(1), on(2), on(9), True)]))
    flags = [earlybell.as_of(tables, on(day)).submissions["is_late"].item() for day in (3, 10)]
    assert flags == [None, True]


@pytest.mark.parametrize("week", [2, 4])
def test_an_undated_late_mark_is_not_missing_in_earlier_weeks(tmp_path, week):
    headers = [f"HW{n} /20 (due {MONDAYS[n]})" for n in (1, 2, 6)]
    path = sheet(tmp_path, headers, "15,15,15", {"s01": "18 (late),late,18", "s02": ",15,15"})
    assert contacts(earlybell.check(path, week=week, start=START)) == ["s02"]


@pytest.mark.parametrize(("yes", "no"), [("TRUE", "FALSE"), (MONDAYS[1], "no")])
@pytest.mark.parametrize("due", [MONDAYS[2], MONDAYS[7]])
def test_work_that_is_not_yet_due_is_not_owed(tmp_path, yes, no, due):
    headers = [f"HW1 (due {MONDAYS[1]})", f"HW2 (due {due})"]
    path = sheet(tmp_path, headers, f"{yes},{no}", {"s01": f"{yes},{yes}", "s02": f"{no},{no}"})
    assert reasons(earlybell.check(path, start=START)) == {
        "s02": "Has not handed in “HW1”; 15 of 16 in the class have"
    }


def test_a_deadline_that_the_class_has_met_is_owed_though_the_log_ends_before_it(tmp_path):
    log = events_on({student: [0, 2, 4] for student in CLASS})
    path = sheet(tmp_path, [f"HW1 /10 (due {MONDAYS[3]})"], "8", {"s01": "missing"})
    assert contacts(earlybell.check(log, path)) == ["s01"]


def test_work_that_was_reopened_counts_as_done():
    rows = [(student, "t", on(5), on(4), None) for student in CLASS[2:]]
    rows += [("s00", "t", on(5), None, True), ("s01", "t", on(5), None, False)]
    work = frame("student task due submitted is_done", rows)
    assert contacts(earlybell.check(work, frame("student", [(s,) for s in CLASS]))) == ["s01"]
