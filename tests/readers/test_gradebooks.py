"""Canvas's gradebook and New Analytics reports, and Blackboard's Grade Center."""

import csv
import random
from contextlib import suppress
from datetime import datetime

import pytest

import earlybell
from benchmarks.formats_sheets import WRITERS
from earlybell import InputError
from helpers import SHARED, csv_text, needs_shared, write

SAMPLES = SHARED / "formats" / "samples"

CANVAS = [
    "Student|ID|SIS User ID|SIS Login ID|Section|Essay (11)|Quiz (12)|Quiz (13)|Final Score (2026)",
    "|||||Manual Posting|||",
    "    Points Possible|||||20.00|10.00|0.00|(read only)",
    "Lée, Ann|101|0071|alee|A|17.50|EX|1.00|87.50",
    "Ray, Bo|102|0072|bray|A|0.00|N/A||10.00",
    f"Prueba, Estudiante de|103||{'ab12' * 10}|A|20.00|||100.00",
]
BLACKBOARD = [
    "Last Name¦First Name¦Username¦Student ID¦Availability¦Total [Total Pts: up to 1,030 Score] |1"
    "¦Essay [Total Pts: 1,000 Score] |2¦Quiz [Total Pts: 30 Percentage] |3"
    "¦Group [Total Pts: 0 Text] |4",
    "Lée¦Ann¦alee¦0071¦Yes¦900.00¦875.00¦50.00¦red",
    "Ray¦Bo¦bray¦0072¦Yes¦0.00¦Needs Grading¦In Progress¦blue",
    "Um¦Cy¦cum¦0073¦Yes¦0.00¦Needs Grading(400.00)¦Exempt¦blue",
    "Gone¦Di¦dgone¦0074¦No¦0.00¦¦¦",
    "Tee_PreviewUser¦Mo¦mtee_previewuser¦¦Yes¦0.00¦¦¦",
]
ASSIGNMENT = (
    "Student Name,Student ID,Course Name,Course ID,Section Name,Assignment Name,Points Possible,"
    "Due Date"
)
VISITS = (
    "User Id,Sortable Name,Course Id,Content Type,Content Name,Times Viewed,Times Participated,"
    "Start Date,First Viewed,Last Viewed\n"
)


def canvas(folder):
    return write(folder, "grades.csv", csv_text(line.split("|") for line in CANVAS))


def work(tables, *columns):
    rows = tables.submissions.select("student", "task", *columns).rows()
    return {(student, task): tuple(rest) for student, task, *rest in rows}


def test_the_canvas_gradebook(tmp_path):
    tables = earlybell.read(canvas(tmp_path))
    assert work(tables, "score", "excused", "is_done") == {
        ("101", "Essay"): (87.5, None, True),
        ("101", "Quiz (12)"): (None, True, None),
        ("101", "Quiz (13)"): (None, None, True),
        ("102", "Essay"): (0, None, None),
    }
    (file,) = tables.account.files
    assert (file.rows, file.used, file.skipped["of the test student"]) == (5, 2, 1)


def test_a_gradebook_gives_the_outcome_and_links_by_login(tmp_path):
    log = write(tmp_path, "log.csv", "student,time\nalee,2026-10-05\nbray,2026-10-06\n")
    tables = earlybell.read(canvas(tmp_path), log, fail="Essay (11)<10")
    assert dict(tables.students["name", "failed"].rows()) == {"Lée, Ann": False, "Ray, Bo": True}
    assert "Essay" not in tables.submissions["task"].to_list()
    assert tables.events.height == 2


def test_the_blackboard_grade_center(tmp_path):
    text = csv_text((line.split("¦") for line in BLACKBOARD), "\t")
    tables = earlybell.read(write(tmp_path, "gc.xls", text, "utf-16"))
    assert work(tables, "score", "excused", "is_done") == {
        ("alee", "Essay"): (87.5, None, True),
        ("alee", "Quiz"): (50, None, True),
        ("bray", "Essay"): (None, None, True),
        ("bray", "Quiz"): (None, None, None),
        ("cum", "Essay"): (40, None, True),
        ("cum", "Quiz"): (None, True, None),
    }
    assert [person.name for person in tables.account.apart] == ["Di Gone"]


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize(("lines", "mark"), [(CANVAS, "|"), (BLACKBOARD, "¦")])
def test_any_saved_form_gives_the_same_tables(tmp_path, lines, mark, seed):
    chance, rows = random.Random(seed), [line.split(mark) for line in lines]
    clean = earlybell.read(write(tmp_path, "clean.csv", csv_text(rows)))
    separator, case = chance.choice(",;\t"), chance.choice([str.upper, str.lower, str])
    point = "," if separator == ";" else "."
    body = [[f" {case(cell)} ".replace(".", point) for cell in row] for row in rows[1:]]
    text = csv_text([["Grades"], [], rows[0], *body, [], ["Total"]], separator)
    encoding = chance.choice(["utf-8-sig", "utf-16", "cp1252"])
    saved = earlybell.read(write(tmp_path, "saved.csv", text, encoding))
    found = work(saved, "score", "excused", "is_done")
    assert {(s.lower(), t): v for (s, t), v in found.items()} == work(
        clean, "score", "excused", "is_done"
    )


def test_the_reports_on_assignments_join_the_gradebook(tmp_path):
    reports = {
        "a.csv": f"{ASSIGNMENT},Submitted Date,Graded Date\n"
        '"Lée, Ann",101,Bio,9,A,Essay,20,"Oct 5, 2026","Oct 6, 2026, 2:10:00 PM CST",\n',
        "b.csv": f"{ASSIGNMENT},Unlock Date\n"
        '"Ray, Bo",102,Bio,9,A,Essay,20,"Oct 5, 2026, 5:00:00 PM CST",\n'
        '"Student, Test",103,Bio,9,A,Essay,20,"Oct 5, 2026, 5:00:00 PM CST",\n',
        "excused.csv": f'{ASSIGNMENT}\n"Ray, Bo",102,Bio,9,A,Lab,5,\n',
        "d.csv": "Student Name,Student ID,Student SIS ID,Email,Section Name\n"
        "Ann Lée,101,0071,a@example.org,A\nAnn Lée,101,0071,a@example.org,B\nBo Ray,102,,,A\n",
    }
    tables = earlybell.read(canvas(tmp_path), [write(tmp_path, *each) for each in reports.items()])
    found = work(tables, "score", "due", "submitted", "is_done", "is_late")
    late = datetime(2026, 10, 5, 23, 59, 59), datetime(2026, 10, 6, 14, 10)
    assert found["101", "Essay"] == (87.5, *late, True, True)
    assert found["102", "Essay"] == (0, datetime(2026, 10, 5, 17), None, False, None)
    assert work(tables, "excused")["102", "Lab"] == (True,)
    assert tables.students["course", "email"].rows() == [("9", "a@example.org"), ("9", None)]
    assert [file.used for file in tables.account.files] == [2, 1, 1, 1, 2]


def test_a_report_that_could_be_of_missing_or_excused_work_is_refused(tmp_path):
    with pytest.raises(InputError, match="file's name"):
        earlybell.read(write(tmp_path, "r.csv", f"{ASSIGNMENT}\nBo,102,Bio,9,A,Lab,5,\n"))


def test_course_activity_and_its_overlapping_downloads(tmp_path):
    row = "101,Ann,9,page,Intro,{},1,2026-10-05,2026-10-05 09:00,2026-10-05 {}\n"
    early = write(tmp_path, "1.csv", VISITS + row.format(2, "10:00"))
    later = write(tmp_path, "2.csv", VISITS + row.format(4, "18:00"))
    tables = earlybell.read(early, later)
    assert tables.events.sort("time")["time", "action", "item", "count"].rows() == [
        (datetime(2026, 10, 5, 9), "page", "Intro", 4),
        (datetime(2026, 10, 5, 18), "page", "Intro", 1),
    ]
    assert [file.used for file in tables.account.files] == [0, 1]


@needs_shared
@pytest.mark.parametrize(
    ("name", "rows", "students", "tasks", "first"),
    [
        ("canvas_gradebook/demo.csv", 11, 9, 9, "Craig, Linda"),
        ("blackboard/upload_example.tsv", 9, 9, 1, "Thomas Morgan"),
    ],
)
def test_the_samples(name, rows, students, tasks, first):
    tables = earlybell.read(SAMPLES / name)
    (file,) = tables.account.files
    assert (file.rows, file.used, tables.students.height) == (rows, students, students)
    assert tables.submissions.height == students * tasks
    assert earlybell.check(tables).students["name"][0] == first


FUZZ_ROUNDS = 8
ODD_CELLS = [
    *("", "-", "0", "-1", "1e999", "9" * 30, "nan", "0/0", "5/0", "%", "late", "EX", "N/A", "x"),
    *("P", "31/02", "29 Feb", "2026-10-05", "5/10", "46300", "Due", "Max", "Total", "Name", "ID"),
    *("^.*$", "*", "Quiz 5/10", "October", "Mark", "Group B", "Out of", "failed", "enrolled"),
    *("(", "Quiz (0)", "Week 1", "student", "course", "é\u0301", "٣", "²", "1" * 5000),
]


@pytest.mark.parametrize("label", [label for label in WRITERS if "xlsx" not in label])
def test_a_damaged_file_gives_a_list_or_one_message(tmp_path, label):
    chance = random.Random(label)
    path = WRITERS[label][0](tmp_path, 6)[0]
    encoding, separator = ("utf-16", "\t") if path.suffix == ".xls" else ("utf-8", ",")
    clean = list(csv.reader(path.read_text(encoding).splitlines(), delimiter=separator))
    for _ in range(FUZZ_ROUNDS):
        kept = [n for n in range(min(len(clean[0]), 12)) if chance.random() < 0.93]
        rows = [[row[n] for n in kept] for row in clean[: chance.choice([1, 2, 3, 9, 9, 9])]]
        for _ in range(chance.choice([1, 3, 10])):
            chance.choice(rows)[chance.randrange(len(kept))] = chance.choice(ODD_CELLS)
        with suppress(InputError):
            result = earlybell.check(write(tmp_path, "odd.csv", csv_text(rows)))
            assert result.html
            assert all(file["used"] >= 0 for file in result.summary["files"])
