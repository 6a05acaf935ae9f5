"""Canvas's gradebooks beside one another, and beside the report of missing work."""

import pytest

import earlybell
from earlybell import InputError
from helpers import contacts, write

MISSING = "Student Name,Student ID,Course ID,Section Name,Assignment Name,Due Date\n"


def gradebook(folder, rows, name="grades.csv", first_id=100, tasks=(11, 12), points="10,10"):
    header = "Student,ID,Section," + ",".join(f"HW{n} ({task})" for n, task in enumerate(tasks, 1))
    students = [f"Pupil {n},{n},A,{row}" for n, row in enumerate(rows, first_id)]
    return write(folder, name, "\n".join([header, f"Points Possible,,,{points}", *students]))


def missing(folder, *rows):
    lines = (f"Pupil {student},{student},7,A,{task},2026-10-12\n" for student, task in rows)
    return write(folder, "missing.csv", MISSING + "".join(lines))


@pytest.mark.parametrize("marked", [0, 2, 6])
def test_only_those_on_the_missing_report_are_missing_work(tmp_path, marked):
    book = gradebook(tmp_path, ["8,", ",", *["8,"] * (8 - marked), *["8,8"] * marked])
    listed = earlybell.check(missing(tmp_path, (100, "hw2")), book).students.filter("contact")
    assert listed["student"].to_list() == ["100"]
    assert listed["reasons"][0].endswith("; 9 of 10 in the class have")


def test_an_empty_report_clears_blanks_but_not_of_work_that_is_yet_to_come(tmp_path):
    book = gradebook(tmp_path, [",", "8,8", *["8,"] * 8])
    assert contacts(earlybell.check(book)) == ["100"]
    work = earlybell.read(book, missing(tmp_path)).submissions
    assert dict(work.filter("is_done")["task"].value_counts().rows()) == {"HW1": 10, "HW2": 1}


def test_extra_credit_is_not_owed(tmp_path):
    book = gradebook(tmp_path, ["8,", "8,0", *["8,2"] * 8], points="10,0")
    assert contacts(earlybell.check(book)) == []


@pytest.mark.parametrize(
    ("names", "first_id", "tasks", "courses"),
    [
        (["1_Grades-BIO.csv", "1_Grades-CHEM (1).csv"], 200, (21, 22), ["BIO", "CHEM"]),
        (["1_Grades-BIO.csv", "1_Grades-CHEM.csv"], 100, (21, 22), ["BIO", "CHEM"]),
        (["bio.csv", "chem.csv"], 200, (21, 22), ["bio", "chem"]),
        (["section a.csv", "section b.csv"], 200, (11, 12), ["course"]),
        (["1_Grades-BIO.csv", "2_Grades-BIO.csv"], 100, (21, 22), ["course"]),
    ],
)
def test_gradebooks_of_two_courses_stay_apart(tmp_path, names, first_id, tasks, courses):
    gradebook(tmp_path, ["8,8"] * 3, names[0])
    gradebook(tmp_path, ["8,8"] * 3, names[1], first_id, tasks)
    assert earlybell.read(tmp_path).courses["course"].to_list() == courses


def test_other_files_beside_gradebooks_of_two_courses_must_name_both(tmp_path):
    gradebook(tmp_path, ["8,"] * 3, "bio.csv")
    gradebook(tmp_path, ["8,"] * 3, "chem.csv", 200, (21, 22))
    report = missing(tmp_path, (100, "HW2"))
    with pytest.raises(InputError, match="one course at a time"):
        earlybell.read(tmp_path)
    rows = (f"{n},{n // 100},/courses,2026-10-12T10:00:00Z,courses\n" for n in (100, 101, 200, 201))
    report.unlink()
    header = "user_id,course_id,url,timestamp,web_application_controller\n"
    write(tmp_path, "web_logs.csv", header + "".join(rows))
    assert earlybell.read(tmp_path).students["course"].to_list() == [*"111222"]
