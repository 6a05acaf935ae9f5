import zipfile
from datetime import date, datetime

import polars as pl
import pytest
import xlsxwriter
from polars.testing import assert_frame_equal

import earlybell
from earlybell import InputError
from helpers import by_student, campus, csv_text, events_on, frame, on, roster, write, write_tables

ROWS = [
    ["student", "time", "action", "count"],
    ["007", "2026-10-05 14:30:00", "lección", "2"],
    ["008", "2026-10-25 09:05:00", "a, b; c", "1"],
]
EXPECTED = [
    ("007", datetime(2026, 10, 5, 14, 30), "lección", 2),
    ("008", datetime(2026, 10, 25, 9, 5), "a, b; c", 1),
]


def events_in(*inputs, **options):
    return earlybell.read(*inputs, **options).events.select(ROWS[0]).rows()


def assert_same_tables(one, other):
    for ours, theirs in zip(one.named().values(), other.named().values(), strict=True):
        assert_frame_equal(ours, theirs, check_row_order=False, check_dtypes=False)


SAVED_FORMS = {
    "semicolons": (csv_text(ROWS, ";"), "utf-8"),
    "tabs in UTF-16": (csv_text(ROWS, "\t"), "utf-16"),
    "Windows": (csv_text(ROWS).replace("\n", "\r\n"), "cp1252"),
    "byte-order mark": (csv_text(ROWS), "utf-8-sig"),
    "old Mac": (csv_text(ROWS).replace("\n", "\r"), "utf-8"),
    "title": ("Activity, autumn term\n\n" + csv_text(ROWS, ";"), "utf-8"),
    "headers": (csv_text([[" Student ID", "TIME ", "Action", "count"], *ROWS[1:]]), "utf-8"),
    "padding": (csv_text([ROWS[0], [], ROWS[1], [""] * 4, ROWS[0], ROWS[2]]), "utf-8"),
    "totals": (csv_text([*ROWS, ["Total", "", "", "3"]]), "utf-8"),
}


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_a_file_as_people_save_it(tmp_path, form):
    assert events_in(write(tmp_path, "e.csv", *SAVED_FORMS[form])) == EXPECTED


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%dT%H:%M:%S",
        "%d/%m/%Y %H:%M",
        "%m/%d/%y %I:%M %p",
        "%d.%m.%Y, %H:%M:%S",
        "%A, %d %B %Y, %I:%M %p",
        "%b %d, %Y at %H:%M",
        "%d-%b-%y %H:%M",
        "%Y/%m/%d %H:%M:%S.000",
    ],
)
def test_date_spellings(tmp_path, spelling):
    rows = [(student, when.strftime(spelling), *rest) for student, when, *rest in EXPECTED]
    assert events_in(write(tmp_path, "e.csv", csv_text([ROWS[0], *rows]))) == EXPECTED


@pytest.mark.parametrize("number", ["46300.604166667", "1791210600", "1791210600000"])
def test_dates_as_numbers(number):
    times = earlybell.read(frame("student time", [("a", number)])).events["time"]
    assert times.to_list() == [datetime(2026, 10, 5, 14, 30)]


def test_day_and_month_are_never_guessed():
    work = frame("student task due submitted", [("a", "t", "01/02/2026", "01/03/2026")])
    with pytest.raises(InputError, match=r'row 1, column "due": "01/02/2026".*--date-order'):
        earlybell.read(work)
    due = earlybell.read(work, date_order="mdy").submissions["due"][0]
    assert due == datetime(2026, 1, 2, 23, 59, 59)


@pytest.mark.parametrize("days", [["1/10/26", "2/10/26"], ["10/1/26", "10/2/26"]])
def test_a_log_of_consecutive_days_settles_the_order(days):
    events = earlybell.read(frame("student time", [("a", day) for day in days])).events
    assert events["time"].dt.date().to_list() == [date(2026, 10, 1), date(2026, 10, 2)]


def test_times_stay_as_written_unless_a_zone_is_named(tmp_path):
    events = frame("student time", [("a", "2026-10-04T23:30:00Z")])

    def written(*tables, **options):
        earlybell.convert(*tables, out=tmp_path, **options)
        return pl.read_csv(tmp_path / "events.csv")["time"].to_list()

    assert written(events) == ["2026-10-04T23:30:00+00:00"]
    assert written(events, timezone="Europe/Madrid") == ["2026-10-05T01:30:00+02:00"]
    assert written(events_on({"a": [0]}), timezone="America/St_Johns") == [
        "2026-09-28T12:00:00-02:30"
    ]
    with pytest.raises(InputError, match="--timezone"):
        written(events, frame("student time", [("a", "2026-10-05T08:00:00+09:00")]))


def test_csv_parquet_xlsx_zip_and_frames_give_the_same_tables(tmp_path):
    tables = campus(6)
    tables["students"] = tables["students"].drop("mark")
    expected = earlybell.read(*tables.values())
    folder = write_tables(tmp_path / "csv", tables)
    with (
        xlsxwriter.Workbook(tmp_path / "all.xlsx") as book,
        zipfile.ZipFile(tmp_path / "all.zip", "w") as archive,
    ):
        for name, table in tables.items():
            table.write_excel(book, name)
            table.write_parquet(tmp_path / f"{name}.parquet")
            archive.write(folder / f"{name}.csv", f"tables/{name}.csv")
    frames = [table.to_pandas() for table in tables.values()]
    for inputs in (
        folder,
        tmp_path / "all.xlsx",
        tmp_path / "all.zip",
        [*tmp_path.glob("*.parquet")],
        frames,
    ):
        assert_same_tables(earlybell.read(inputs), expected)


def test_what_convert_writes_reads_back_the_same(tmp_path):
    tables = campus(6)
    tables["students"] = tables["students"].drop("mark").with_columns(name=pl.lit("=SUM(A1)"))
    first = earlybell.convert(*tables.values(), out=tmp_path)
    assert_same_tables(earlybell.read(tmp_path), first.tables)
    assert ",'=SUM(A1)," in (tmp_path / "students.csv").read_text()


def test_ids_that_a_spreadsheet_changed_still_link():
    events = events_on({"007": [1], "12": [1], "ab": [1]})
    students = frame("student name", [("7", "James"), ("12.0", "Mia"), ("AB", "Abe")])
    names = dict(earlybell.read(events, students).students.select("student", "name").rows())
    assert names == {"007": "James", "12": "Mia", "ab": "Abe"}


def test_ids_that_differ_only_in_zeros_or_case_stay_apart():
    ids = ["007", "7", "ab", "AB"]
    tables = earlybell.read(events_on({student: [1] for student in ids[1:3]}), roster(ids))
    assert sorted(tables.students["student"]) == sorted(ids)


def test_letter_case_does_not_split_a_course_or_a_kind():
    rows = [
        ("Bio 1", "a", on(1), "View"),
        ("Bio 1", "b", on(1), "View"),
        ("BIO\xa01", "c", on(1), "view"),
    ]
    tables = earlybell.read(
        frame("course student time action", rows), frame("course start", [("bio 1", on(0))])
    )
    assert tables.events.select("course", "action").unique().rows() == [("Bio 1", "View")]
    assert tables.courses.select("course", "start").rows() == [("Bio 1", on(0))]


def test_students_with_no_id_get_row_numbers():
    students = earlybell.read(frame("name", [("Ann Lee",), ("Bo Li",)])).students
    assert students.select("student", "name").rows() == [("1", "Ann Lee"), ("2", "Bo Li")]


def test_staff_suspended_and_strangers_are_listed_apart():
    students = frame(
        "student role status",
        [("a", "Student", ""), ("b", "Student", "Suspended"), ("t", "Teacher", ""), ("u", "", "")],
    )
    tables = earlybell.read(students, events_on({"a": [1], "x": [1]}), staff="u")
    assert tables.students["student"].to_list() == ["a"]
    assert {person.student: person.why for person in tables.account.apart} == {
        "b": "suspended",
        "t": "staff",
        "u": "staff",
        "x": "active, but not on the class list",
    }


def test_the_start_is_the_monday_of_the_first_substantial_activity():
    tables = earlybell.read(events_on({"keen": [-20, 2]} | {str(n): [3] for n in range(9)}))
    assert tables.courses["start"].to_list() == [on(0, hour=0)]
    assert "Monday 28 September 2026" in tables.account.notes[0]


@pytest.mark.parametrize(
    ("rule", "failed"),
    [
        ("mark<40", [True, False, False, None]),
        ("Mark <= median", [True, True, False, None]),
        ("mark=39.5,70", [True, False, True, None]),
        ("grade=f,W", [True, False, True, False]),
        ("grade!=A", [True, False, True, True]),
    ],
)
def test_fail_rules(rule, failed):
    rows = [("1", "39,5", "F"), ("2", "40", "A"), ("3", "70 %", "W"), ("4", "-", "B")]
    students = earlybell.read(frame("student mark grade", rows), fail=rule).students
    assert students["failed"].to_list() == failed


def test_column_ignore_and_recode(tmp_path):
    events = frame("user when action secret", [("a", on(1), kind, "x") for kind in "pqr"])
    recode = write(tmp_path, "recode.csv", "from,to\nP,q\nr,\n")
    tables = earlybell.read(
        events, column=["student=user", "time=When"], ignore="secret", recode=recode
    )
    assert tables.events["action"].to_list() == ["q", "q"]
    assert "secret" not in tables.events


def test_results_inside_the_input_folder_are_not_read_again(tmp_path):
    write_tables(tmp_path, campus(8))
    first = earlybell.check(tmp_path, out=tmp_path / "results")
    assert by_student(earlybell.check(tmp_path).students) == by_student(first.students)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("student,time\na,2026-10-05\nb,soon\n", r'row 3, column "time": "soon" is not a date'),
        ("student,time\na,2026-02-30\n", "row 2.*not a date"),
        ("student,time\na,2026-10-05 25:00\n", "row 2.*not a date"),
        ("student,time\na,\n", "row 2.*no time"),
        ("student,time\n,2026-10-05\n", "row 2.*an empty cell"),
        ("student,action\na,view\n", 'no "time" column.*--column time=NAME'),
        ("user,time\na,2026-10-05\n", 'no "student" column'),
        ("student,when\na,2026-10-05\na,2026-10-06\n", 'listed twice.*"time" column'),
        ("student,time,count\na,2026-10-05,-1\n", "not a count"),
        ("student,time\na,2026-10-05,x\n", "row 2.*beyond the last header"),
        ('student,time\na,2026-10-05\n"b,2026', "quotation mark"),
        ("student,task,score\na,t,good\n", '"good" is not a number'),
        ("student,task,score\na,t,250\n", "from 0 to 100"),
        ("student,task,score\na,t,1\na,t,2\n", "row 3.*twice"),
        ("student,failed\na,maybe\n", "neither true nor false"),
        ("colour,shape\nred,round\n", "not recognised"),
        ("student,time\n", "empty"),
        (" \n", "empty"),
    ],
)
def test_bad_input_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=rf"bad\.csv.*{message}"):
        earlybell.read(write(tmp_path, "bad.csv", text))


@pytest.mark.parametrize("name", ["x.xlsx", "x.parquet", "x.zip", "x.csv", "x.pdf"])
def test_a_damaged_file_is_named(tmp_path, name):
    (tmp_path / name).write_bytes(bytes(range(256)) * 9)
    with pytest.raises(InputError, match=name):
        earlybell.read(tmp_path / name)


def test_a_pandas_column_may_mix_numbers_and_words():
    events = events_on({"a": [1, 2]}).to_pandas().assign(student=[7, "x"])
    assert earlybell.read(events).events["student"].to_list() == ["7", "x"]


def test_namesakes_with_their_own_ids_and_addresses_are_two_students():
    lists = [frame("student name email", [(n, "Xa Vier", f"{n}@example.org")]) for n in "xy"]
    assert earlybell.read(lists).students["email"].to_list() == ["x@example.org", "y@example.org"]
