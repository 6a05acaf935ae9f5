"""One person across files."""

import pytest

import earlybell
from earlybell import InputError
from helpers import frame, log_row, on, write, write_log

PEOPLE = {"10": "Ann Lee", "11": "Bo Li", "12": "Cy Young", "13": "Ann Lee"}


@pytest.fixture
def log(tmp_path):
    return write_log(tmp_path, [log_row(on(20), name, user) for user, name in PEOPLE.items()])


def class_list(*names):
    return frame("name email", ((name, f"p{n}@example.org") for n, name in enumerate(names)))


def links(tmp_path, *rows):
    return write(tmp_path, "links.csv", "\n".join(["Student,Same as", *rows]))


def test_one_link_settles_both_namesakes(tmp_path, log):
    people = class_list(*PEOPLE.values())
    tables = earlybell.read(log, people, links(tmp_path, "13,P0@example.org"))
    assert tables.students["email"].str.head(2).to_list() == ["p3", "p1", "p2", "p0"]
    assert not any("More than one" in note for note in tables.account.notes)


@pytest.mark.parametrize("row", ["Cy Young,Cyrus Jung", "jung cyrus,12", "p2@example.org,Cy Young"])
def test_a_link_joins_two_names(tmp_path, log, row):
    people = class_list("Ann Lee", "Bo Li", "Cyrus Jung", "Ann Lee")
    assert len(earlybell.read(log, people).account.apart) == 1
    tables = earlybell.read(log, people, links(tmp_path, row))
    assert (tables.students.height, tables.account.apart) == (4, [])
    student = tables.students.filter(email="p2@example.org")["student"][0]
    assert tables.events.filter(student=student).height == 1


def test_a_link_merges_two_accounts_and_another_names_staff(tmp_path, log):
    tables = earlybell.read(log, links(tmp_path, "10,13", "Bo Li,Staff"))
    assert sorted(tables.events["student"]) == ["10", "10", "12"]
    assert [(person.student, person.why) for person in tables.account.apart] == [("11", "staff")]


@pytest.mark.parametrize("row", ["Cy Yung,Cyrus Jung", "Ann Lee,p0@example.org"])
def test_a_link_that_settles_nothing_is_refused(tmp_path, log, row):
    with pytest.raises(InputError, match="do not have one person under each"):
        earlybell.read(log, class_list(*PEOPLE.values()), links(tmp_path, row))


def test_other_activity_is_linked_through_the_class_list(log):
    people = frame(
        "name email ID_number", [("Bo Li", "bo@example.org", None), ("Cy Young", None, "0042")]
    )
    visits = frame("student time", [("BO@example.org", on(1)), ("42", on(2))])
    events = earlybell.read(log, people, visits).events
    assert sorted(events["student"]) == ["11", "11", "12", "12"]


def test_a_name_that_a_code_page_could_not_hold_is_no_silent_student(tmp_path):
    log = write_log(
        tmp_path, [log_row(on(20), name, 10 + n) for n, name in enumerate(["山田 太郎", "Bo Li"])]
    )
    tables = earlybell.read(log, class_list("?? ??", "Bo Li"))
    assert tables.students["student"].to_list() == ["10", "11"]
    assert "may be 山田 太郎" in tables.account.apart[0].why


def test_a_student_whose_only_task_is_not_yet_due_is_still_ranked():
    rows = [("a", "t", on(3), on(2)), ("b", "t", on(3), on(9)), ("c", "t", on(30), None)]
    assert "c" in earlybell.check(frame("student task due submitted", rows)).students["student"]


def test_two_people_with_one_address_are_told_apart_by_name():
    home = "home@example.org"
    ids = frame("student name email", [("1", "Ann Lee", home), ("2", "Bo Lee", home)])
    marks = frame("name email mark", [("Bo Lee", home, 7), ("Ann Lee", home, 9)])
    assert earlybell.read(ids, marks).students.select("student", "mark").rows() == [
        ("1", 9),
        ("2", 7),
    ]
