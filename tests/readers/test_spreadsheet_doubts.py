"""Sheets that could be read in two ways."""

from datetime import date, datetime

import pytest

import earlybell
from earlybell import InputError
from earlybell.readers.options import Options
from earlybell.readers.reading import read_tables
from helpers import events_on, write

NAMES = [
    f"{given} {family}" for given in ("Ann", "Bo", "Cy") for family in ["Lee", "Ray", "Fox", "Ito"]
]
FIRST = NAMES[0]
DAYS = "2026-10-05,2026-10-12,2026-10-19"


@pytest.fixture
def sheet(tmp_path):
    """A class of twelve, in which the last of the rows given stands for all the rest."""

    def save(header, rows, below="", above="", who="Name", name="sheet.csv"):
        given = rows.split("|")
        given += given[-1:] * (len(NAMES) - len(given))
        body = "".join(f"{student},{row}\n" for student, row in zip(NAMES, given, strict=True))
        return write(tmp_path, name, f"{above}{who},{header}\n{body}{below}")

    return save


def log():
    return events_on({name: [1, 2] for name in NAMES})


def of(tables, student, column):
    return dict(tables.submissions.filter(student=student).select("task", column).rows())


def tasks(tables):
    return set(tables.submissions["task"])


def notes(tables):
    return " ".join(tables.account.notes)


@pytest.mark.parametrize("who", ["student", "student_id", "Name"])
@pytest.mark.parametrize(
    ("header", "rows"),
    [
        ("midterm,final_exam", "63,92|51,89"),
        ("fees,registration", "overdue,late|ok,on time"),
        ("lab_group,project_team", "A,1|B,2"),
        ("Confidence (5),Interest (5)", "5,4|3,3"),
        ("IELTS (max 9),UCAS points", "8,100|6,83"),
        ("pre_test,post_test", "1,18|29,25"),
        ("father,mother", "absent,present|present,present"),
        ("cohort,intake", "2025/26,25/26|2026/27,26/27"),
        ("module 1,module 2", "0,1|1,0"),
    ],
)
def test_a_table_of_students_beside_a_log_stays_one(sheet, who, header, rows):
    events = log().with_columns(name=log()["student"]) if who == "Name" else log()
    tables = earlybell.read(events, sheet(header, rows, who=who))
    assert (tables.account.files[1].role, tables.submissions.height) == ("students", 0)
    assert set(header.split(",")) <= set(tables.students.columns)


@pytest.mark.parametrize(
    ("header", "rows", "below"),
    [
        ("Fractions,Algebra", "3,4", "Out of,10,10\n"),
        ("Fractions /10,Algebra /10", "3,4", ""),
        ("HW1,HW2", "late,missing|3,4", ""),
        ("2026-10-05,2026-10-12", "P,A|P,P", ""),
    ],
)
def test_unmistakable_work_is_read_beside_a_log(sheet, header, rows, below):
    assert len(tasks(earlybell.read(log(), sheet(header, rows, below, who="student")))) == 2


def test_the_evidence_needed_depends_on_the_id_column_and_the_other_files(sheet):
    own = sheet("quiz1,quiz2", "3,4|8,9", who="student")
    assert tasks(earlybell.read(own)) == {"quiz1", "quiz2"}
    beside = earlybell.read(log(), own)
    assert (tasks(beside), '"Out of"' in notes(beside)) == (set(), True)
    marks = sheet("HW1 /10,HW2 /10", "3,4", who="student", name="other.csv")
    assert tasks(earlybell.read(own, marks)) == {"HW1", "HW2"}
    assert len(tasks(earlybell.read(log(), sheet("quiz1,quiz2", "3,4", who="ID")))) == 2
    assert tasks(earlybell.read(log(), sheet("midterm,exam", "3,4", who="ID"))) == set()


def test_a_column_named_by_use_is_no_task(sheet):
    tables = read_tables([sheet("HW1 /10,HW2 /10,Midterm", "3,4,50")], Options(use=["midterm"]))
    assert (tasks(tables), tables.students["Midterm"][0]) == ({"HW1", "HW2"}, "50")


@pytest.mark.parametrize(
    ("column", "cells"),
    [
        ("Suspended", ("yes", "no")),
        ("Suspended", ("2026-10-13", "")),
        ("Status", ("Suspended", "Active")),
        ("Role", ("Manager", "Student")),
        ("Enrolled", ("2026-10-13", "2026-09-28")),
        ("Withdrawn", ("2026-10-13", "")),
        ("Failed", ("yes", "no")),
    ],
)
def test_a_students_standing_means_what_it_does_in_a_table_of_students(sheet, column, cells):
    plain = earlybell.read(sheet(column, "|".join(cells)))
    marked = earlybell.read(sheet(f"{column},HW1 /10,HW2 /10", "|".join(f"{c},3,4" for c in cells)))
    shared = ["name", "enrolled", "withdrawn", "failed", "suspended"]
    assert set(marked.students[shared].rows()) == set(plain.students[shared].rows())
    assert tasks(marked) == {"HW1", "HW2"}


def test_unlabelled_columns_beside_labelled_ones_are_no_tasks(sheet):
    header, rows = "FSM,Detentions,Last contacted,Action", "Y,3,2026-10-05,call home|N,0,,"
    for labelled, cells in ("HW1,HW2", "7,8"), (DAYS, "P,P,P"):
        both = "|".join(f"{cells},{row}" for row in rows.split("|"))
        tables = earlybell.read(sheet(f"{labelled},{header}", both, name="register.csv"))
        assert len(tasks(tables)) == len(cells.split(","))
        assert "FSM, Detentions, Last contacted and Action" in notes(tables)


def test_a_column_taken_on_a_guess_is_named(sheet):
    tables = earlybell.read(sheet("Fractions,Poster", "3,4|8,9", name="marks.csv"))
    assert tasks(tables) == {"Fractions", "Poster"}
    assert "from their cells alone: Fractions and Poster" in notes(tables)


@pytest.mark.parametrize(
    "below",
    [
        "Class Avg.,7,7\nAverages,7,7\nMode,8,9\nAverage %,7,7\nSubmitted,9,9\nM = missing,,\n",
        "Total present,9,9\n% present,90%,90%\nAttendance,9,9\n",
        "Mean,7,7\nTop of the class,9,9\nChecked by Mr Ito,,\n",
        "\nGroup B,,\n",
    ],
)
def test_footers_and_headings_are_no_students_but_an_empty_row_is(sheet, below):
    tables = earlybell.read(sheet("HW1 /10,HW2 /10", ",|3,4", f"Zed Wu,,\n{below}"))
    assert sorted(tables.students["name"]) == sorted([*NAMES, "Zed Wu"])


def test_a_further_group_below_an_average_is_kept(sheet):
    below = "Average,3,4\nClass 9C,,\nDi Um,1,2\nEd Um,,\nJo Um,1,2\nMo Um,1,2\nAverage,1,2\n"
    assert earlybell.read(sheet("HW1 /10,HW2 /10", "3,4", below)).students.height == 16


@pytest.mark.parametrize(
    ("header", "rows", "first"),
    [
        (DAYS, "A,A,X|X,X,/|X,X,X", [False, False, True]),
        (DAYS, "X,X,P|P,P,P", [False, False, True]),
        (DAYS, "A,A,|,,P|A,,A|,,", [False, False, True]),
        (DAYS, "A,,A|,,", [False, True, False]),
        (f"{DAYS},2026-10-26", ",A,,|,,,", [True, False]),
        ("HW1,HW2,HW3", "x,x,✓|x,x,x", [True, True, True]),
        ("HW1,HW2,HW3", "x,x,Y|Y,Y,Y", [False, False, True]),
    ],
)
def test_signs_mean_what_most_of_the_sheet_shows(sheet, header, rows, first):
    done = of(earlybell.read(sheet(header, rows)), FIRST, "is_done")
    assert [done[task] for task in sorted(done)] == first


@pytest.mark.parametrize(
    ("header", "rows", "message", "sign", "word"),
    [
        (DAYS, "X,X,X|,X,|,,", '"present" or "absent"', "X", "absent"),
        ("HW1,HW2,HW3", "✓,X,X", '"done" or "missing"', "X", "missing"),
        ("HW1,HW2,HW3", "M,M,P|P,P,P", '"merit" or "missing"', "M", "merit"),
    ],
)
def test_a_sign_that_stays_unclear_is_refused(sheet, header, rows, message, sign, word):
    with pytest.raises(InputError, match=message):
        earlybell.read(sheet(header, rows))
    assert len(tasks(earlybell.read(sheet(header, rows.replace(sign, word))))) == 3


@pytest.mark.parametrize(
    ("header", "days"),
    [
        ("HW 9/14,HW 9/21", ["09-14", "09-21"]),
        ("HW1 9/14,HW2 10/5", ["09-14", "10-05"]),
        ("HW1 (9/14),HW2 (9/21)", ["09-14", "09-21"]),
        ("Quiz 19/10,Quiz 2/11", ["10-19", "11-02"]),
    ],
)
def test_short_dates_in_headers_are_no_maxima(sheet, header, days):
    tables = earlybell.read(sheet(header, "10,10|5,5"), start="2026-09-07")
    assert sorted(f"{due:%m-%d}" for due in of(tables, FIRST, "due").values()) == days
    assert set(of(tables, FIRST, "score").values()) == {100}


def test_numbered_tasks_have_maxima_and_what_may_be_either_is_refused(sheet):
    def scores(header):
        return of(earlybell.read(sheet(header, "5,5|10,10")), FIRST, "score")

    assert scores("Quiz 1/10,Quiz 2/20") == {"Quiz 1": 50, "Quiz 2": 25}
    assert scores("Lab (1),Lab (2)") == {"Lab (1)": 50, "Lab (2)": 50}
    with pytest.raises(InputError, match=r'"Quiz \(due 5/10\)" or "Quiz 5 /10"'):
        scores("Quiz 5/10,Quiz 12/10")
    assert scores("Quiz 5 /10,Quiz 12 /10") == {"Quiz 5": 50, "Quiz 12": 50}
    assert set(scores("Quiz (due 5/10),Quiz (due 12/10)").values()) == {50}


@pytest.mark.parametrize(
    ("header", "rows", "scores"),
    [
        ("T1 /20,T2 /20,T3 /20", "12,82%,0.5|15,14,", [60, 82, 2.5]),
        ("T1,T2,T3", "A,A,A|B,B,A|B,C,0|B,C,A", [95, 95, 95]),
        ("T1,T2,T3", "D,M,P|M,P,R|P,P,P", [85, 70, 55]),
        ("T1 /20,T2 /20,T3 /20", "A,A,A|15,15,B|15,15,15", [None, None, None]),
    ],
)
def test_marks_are_read_alike_across_the_sheet(sheet, header, rows, scores):
    found = of(earlybell.read(sheet(header, rows)), FIRST, "score")
    assert [found[task] for task in ("T1", "T2", "T3")] == scores


@pytest.mark.parametrize("start", ["2026-09-07", "2027-01-04", "2027-04-12"])
def test_dates_without_a_year_follow_the_columns(sheet, start):
    tables = earlybell.read(sheet("7 Sep,7 Dec,11 Jan,19 Apr", "P,P,P,A|P,P,P,P"), start=start)
    days = sorted(due.date() for due in of(tables, FIRST, "due").values())
    assert (days[0], days[-1]) == (date(2026, 9, 7), date(2027, 4, 19))


@pytest.mark.parametrize("names_are_on_top", [True, False])
def test_a_header_of_two_rows(sheet, names_are_on_top):
    def read(upper, lower, rows):
        top, who = ("Name", "") if names_are_on_top else ("", "Name")
        path = sheet(lower, rows, above=f"{top},{upper}\n", who=who)
        return earlybell.read(path, start="2026-09-28")

    register = read("October,,November", "5,12,5", "P,A,P|P,P,P")
    assert of(register, FIRST, "is_done") == {
        "Register: 2026-10-05": True,
        "Register: 2026-10-12": False,
        "Register: 2026-11-05": True,
    }
    essays = read("Essay 1 /20,,Essay 2 /50,", "Date,Mark,Date,Mark", "2026-10-05,10,2026-10-13,10")
    assert of(essays, FIRST, "score") == {"Essay 1": 50, "Essay 2": 20}
    assert of(essays, FIRST, "submitted")["Essay 2"] == datetime(2026, 10, 13)


def test_rows_about_the_tasks_above_the_header(sheet):
    above = "Class 9B\nDue,2026-10-05,2026-10-12\nOut of,50,20\n"
    tables = earlybell.read(sheet("Fractions,Algebra", "10,10", above=above))
    assert of(tables, FIRST, "score") == {"Fractions": 20, "Algebra": 50}
    assert of(tables, FIRST, "due")["Algebra"].day == 12


def test_one_word_in_a_title_does_not_undo_a_maximum(sheet):
    kept = ["Mean and median quiz", "Stone Age essay", "Gender essay", "Social media project"]
    kept += ["Target language essay", "Number bonds"]
    dropped = ["Quiz total", "Total HW", "Test average", "Entry test", "Final mark", "Age"]
    header = ",".join(f"{title} /20" for title in [*kept, *dropped])
    assert tasks(earlybell.read(sheet(header, ",".join("8" * 12)))) == set(kept)


@pytest.mark.parametrize("work", ["HW1 /10", "campus"])
def test_ip_addresses_are_dropped(sheet, work):
    header = f"{work},Last IP address,Last IP,ip_addr,clientIp,IP-Adresse,Zip,Trip,IP law"
    tables = earlybell.read(sheet(header, "8" + ",10.0.0.1" * 5 + ",a,b,c"))
    assert set(tables.further_student_columns()) == {work, "Zip", "Trip", "IP law"}


def test_an_empty_corner_heads_the_names(sheet):
    tables = earlybell.read(sheet("HW1,HW2", "5,10|10,10", who=""))
    assert sorted(tables.students["name"]) == sorted(NAMES)
    assert of(tables, FIRST, "score") == {"HW1": 50, "HW2": 100}


def test_a_bonus_mark_does_not_turn_a_column_of_fractions_into_dates(sheet):
    tables = earlybell.read(sheet("Quiz 1,Quiz 2", "3/10,11/10|9/10,7/8|8/10,9/10"))
    assert of(tables, FIRST, "score") == pytest.approx({"Quiz 1": 30, "Quiz 2": 110})


def test_work_that_is_due_much_later_is_not_owed_even_without_a_start(sheet):
    header = "HW1 (due 5 Oct 2026),HW2 (due 12 Oct 2026),HW3 (due 19 Dec 2026)"
    path = sheet(header, "no,no,no|yes,yes,yes|yes,yes,no")
    assert earlybell.check(path).students["reasons"][0].startswith("2 of 2 tasks not handed in")
