from datetime import datetime

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import earlybell
from earlybell import InputError
from earlybell.simulate.course import simulate_course
from earlybell.simulate.moodle import log_csv, participants_csv
from helpers import (
    MOODLE,
    START,
    by_student,
    contacts,
    frame,
    log_row,
    needs_shared,
    on,
    write,
    write_log,
    write_participants,
)

PEOPLE = {"10": "Ann Lee", "11": "Bo Li", "12": "Cy Young"}
VISITS = [log_row(on(day), name, user) for day in (0, 20) for user, name in PEOPLE.items()]
ESSAY = {"context": "Assignment: Essay", "component": "Assignment"}


def by_teacher(day, event, did, whom):
    return log_row(on(day), "Tess Cher", 3, event, did, affected=whom)


def enrolment(day, user, name, verb="enrolled"):
    event = {"enrolled": "User enrolled in course", "unenrolled": "User unenrolled from course"}
    return by_teacher(day, event[verb], f"{verb} the user with id '{user}' using", name)


def hand_in(day, user):
    did = "has submitted the submission with id '1' for the assignment with course module id '7'."
    name = PEOPLE.get(str(user), "Di Vine")
    return log_row(on(day), name, user, "A submission has been submitted.", did, **ESSAY)


TEACHING = by_teacher(0, "Course module created", "created the 'page' activity", "-")


def test_only_a_students_own_actions_are_events(tmp_path):
    rows = [
        *VISITS,
        TEACHING,
        log_row(on(1), "Ann Lee", 10, origin="ws"),
        log_row(on(1), "Ann Lee", 10, "User graded", "updated the grade", affected="Ann Lee"),
        log_row(on(2), "-", -1, "User graded", "updated the grade for the user with id '11'"),
        log_row(on(2), "Tess Cher as Bo Li", 11),
        log_row(on(2), "Tess Cher", 11, "Course completed", "completed it", affected="Bo Li"),
        log_row(on(2), "Bo Li", 11, origin="cli"),
    ]
    tables = earlybell.read(write_log(tmp_path, rows))
    assert dict(tables.events["student"].value_counts().rows()) == {"10": 4, "11": 2, "12": 2}
    assert [person.name for person in tables.account.apart] == ["Tess Cher"]
    assert (tables.account.files[0].rows, tables.account.files[0].used) == (13, 8)
    assert "192.0.2.7" not in tables.events.write_csv()


def test_a_participant_who_never_came_is_a_student(tmp_path):
    names = [*PEOPLE.values(), "Tess Cher", "Nev Erseen"]
    inputs = write_log(tmp_path, [*VISITS, TEACHING]), write_participants(tmp_path, names)
    result = earlybell.check(inputs)
    assert contacts(result) == ["p4@example.org"]
    assert result.students.height == 4


def test_namesakes_stay_apart_and_get_nobody_elses_address(tmp_path):
    log = write_log(tmp_path, [*VISITS, log_row(on(3), "Ann Lee", 13)])
    participants = write_participants(tmp_path, [*PEOPLE.values(), "Ann Lee", "Ann Lee"])
    students = earlybell.read(log, participants).students.filter(name="Ann Lee")
    assert students.select("student", "email").rows() == [
        ("10", None),
        ("13", None),
        ("Ann Lee", None),
    ]


def test_a_name_spelled_differently_is_not_a_silent_student(tmp_path):
    participants = write_participants(tmp_path, ["LEE Ann", "Bó Li", "Cy Denton Young"])
    tables = earlybell.read(write_log(tmp_path, VISITS), participants)
    assert tables.students["student"].to_list() == ["10", "11", "12"]
    assert [(p.name, "may be Cy Young" in p.why) for p in tables.account.apart] == [
        ("Cy Denton Young", True)
    ]


def test_the_participants_of_another_course_are_refused(tmp_path):
    participants = write_participants(tmp_path, ["Di Vine", "Ed Wood", "Flo Rida"])
    with pytest.raises(InputError, match="Give files of one course"):
        earlybell.read(write_log(tmp_path, VISITS), participants)


def test_a_student_number_that_equals_someone_elses_moodle_id_links_by_name(tmp_path):
    rows = [("11", "Ann Lee", 1), ("12", "Bo Li", 2), ("13", "Cy Young", 3)]
    students = earlybell.read(
        write_log(tmp_path, VISITS), frame("student name mark", rows)
    ).students
    assert students.select("student", "mark").rows() == [("10", 1), ("11", 2), ("12", 3)]


def test_enrolments_withdrawals_and_suspensions(tmp_path):
    changed = "updated the enrolment for the user with id '{}' using".format
    rows = [
        *VISITS,
        TEACHING,
        *(enrolment(-3, user, f"User {user}") for user in (20, 21)),
        enrolment(9, 22, "User 22"),
        enrolment(8, 20, "User 20", "unenrolled"),
        by_teacher(8, "User enrolment updated", changed(21), "User 21"),
        by_teacher(8, "User enrolment updated", changed(10), "Ann Lee"),
    ]
    log = write_log(tmp_path, rows)
    assert {"20", "21"} == set(earlybell.check(log, week=1).students["student"]) - set(PEOPLE)
    now = earlybell.check(log)
    assert set(now.students["student"]) == {*PEOPLE, "22"}
    assert [p["student"] for p in now.summary["apart"] if "suspended" in p["why"]] == ["21"]


def test_work_taken_back_is_missing_only_between_then_and_its_return(tmp_path):
    did = "removed it in course module id '7' submitted by the user with id '10'."
    removal = log_row(on(8), "Ann Lee", 10, "Submission removed.", did, **ESSAY)
    on_time = [hand_in(1, user) for user in (10, 11, 12, 13)]
    log = write_log(tmp_path, [*VISITS, *on_time, removal, hand_in(16, 10)])
    missed = [
        by_student(earlybell.weekly_features(log, week=w))["10"]["tasks_missed"] for w in (1, 2, 3)
    ]
    assert missed == [0, 1, 0]


def test_overlapping_downloads_merge_and_equal_rows_within_one_stay(tmp_path):
    first = [*VISITS[:3], VISITS[0]]
    logs = (
        write_log(tmp_path, first, "old.csv"),
        write_log(tmp_path, [*first, *VISITS[3:]], "new.csv"),
    )
    assert earlybell.read(logs, date_order="dmy").events.height == 7


def test_two_runs_with_one_title_are_two_courses_each_with_its_own_participants(tmp_path):
    names = ["Di Vine", "Ed Wood"]
    other = [
        log_row(on(20), n, 30 + i, did="viewed the course with id '9'.")
        for i, n in enumerate(names)
    ]
    write_log(tmp_path, VISITS, "a.csv"), write_log(tmp_path, other, "b.csv")
    write_participants(tmp_path, names, "c.csv")
    students = earlybell.read(tmp_path).students
    assert students.drop_nulls("email")["course"].to_list() == ["Physics (9)"] * 2
    assert students["course"].unique().sort().to_list() == ["Physics (2)", "Physics (9)"]


def handed_in(*logs):
    work = earlybell.read(logs).submissions.drop_nulls("submitted")
    return set(work.select("student", "task").rows())


def test_an_activity_renamed_between_downloads_is_one_task(tmp_path):
    old = [*VISITS[:3], hand_in(15, 10)]
    new = [[c.replace("Essay", "Long essay") for c in row] for row in [*old, hand_in(16, 11)]]
    logs = write_log(tmp_path, old, "old.csv"), write_log(tmp_path, new, "new.csv")
    assert handed_in(*logs) == {("10", "Long essay"), ("11", "Long essay")}


def test_work_handed_in_for_a_student_counts_but_is_not_their_activity(tmp_path):
    where = "with course module id '{}'.".format
    rows = [
        *VISITS,
        TEACHING,
        log_row(
            on(2),
            "Tess Cher",
            3,
            "A submission has been submitted.",
            where(7),
            affected="Bo Li",
            **ESSAY,
        ),
        log_row(
            on(2), "-", 10, "Quiz attempt submitted", where(8), origin="cli", context="Quiz: Essay"
        ),
    ]
    log = write_log(tmp_path, rows)
    assert handed_in(log) == {("11", "Essay #7"), ("10", "Essay #8")}
    assert earlybell.read(log).events.height == len(VISITS)


@pytest.mark.parametrize("name", ["Lee Ann", "Daniela Martinez", "Bo Wen Zhu"])
def test_a_student_who_never_came_is_not_taken_for_someone_else(tmp_path, name):
    rows = [
        *VISITS,
        *(
            log_row(on(1), other, user)
            for user, other in ((20, "Daniel Martin"), (21, "Bo Wen Hu"))
        ),
        log_row(on(1), "Omar as Sayed", 22),
        enrolment(2, 20, "Daniel Martin", "unenrolled"),
    ]
    participants = write_participants(tmp_path, [*PEOPLE.values(), "Omar as Sayed", name])
    first = earlybell.check(write_log(tmp_path, rows), participants).students.head(2)
    assert first["name"][0] == name
    assert [(text or "").startswith("No activity") for text in first["reasons"]] == [True, False]


@pytest.mark.parametrize("seed", range(4))
def test_later_rows_of_a_log_change_no_earlier_list(tmp_path, seed):
    students, week = simulate_course(START, 20, seed), 3 + seed
    participants = write(tmp_path, "people.csv", participants_csv(students))
    lists = []
    for weeks in (week, 12):
        log = write(tmp_path, "log.csv", log_csv("Physics", 2, students, on(7 * weeks, hour=0)))
        lists.append(earlybell.check(log, participants, week=week).students)
    assert_frame_equal(*lists)


def test_a_pause_in_enrolment_is_no_silence_and_ends_with_the_next_change(tmp_path):
    away = [enrolment(-3, 20, "Di Vine"), enrolment(2, 20, "Di Vine", "unenrolled")]
    log = write_log(tmp_path, [*VISITS, *away, enrolment(15, 20, "Di Vine")])
    ranked = ["20" in earlybell.check(log, week=week).students["student"] for week in (2, 3)]
    assert ranked == [False, True]


@pytest.mark.parametrize(
    ("in_log", "in_list", "is_same"),
    [
        ("Łukasz O'Søren", "Lukasz OSoren", True),
        ("Lê Thủy", "Lê Thúy", False),
        ("मीना सिंह", "मोना सिंह", False),
    ],
)
def test_accents_matter_only_where_they_tell_two_people_apart(tmp_path, in_log, in_list, is_same):
    log = write_log(tmp_path, [*VISITS, log_row(on(1), in_log, 20)])
    names = [*PEOPLE.values(), in_list, *([] if is_same else [in_log])]
    students = earlybell.read(log, write_participants(tmp_path, names)).students
    assert students.height == len(names)
    assert by_student(students)["20"]["email"] == f"p{len(names) - 1}@example.org"


def test_a_shared_surname_does_not_vouch_for_a_shared_number(tmp_path):
    log = write_log(tmp_path, [*VISITS, log_row(on(1), "Di Lee", 13)])
    rows = [("13", "Ann Lee"), ("10", "Di Lee"), ("11", "Bo Li"), ("12", "Cy Young")]
    students = earlybell.read(log, frame("student name", rows)).students
    assert dict(students.select("student", "name").rows()) == PEOPLE | {"13": "Di Lee"}


def test_a_name_changed_between_downloads_is_the_newest(tmp_path):
    married = [[cell.replace("Ann Lee", "Ann Young") for cell in row] for row in VISITS]
    write_log(tmp_path, VISITS[:5], "a.csv")
    write_log(tmp_path, [*married, log_row(on(21), "Bo Li", 11)], "b.csv")
    assert by_student(earlybell.read(tmp_path).students)["10"]["name"] == "Ann Young"


def test_a_teachers_role_given_by_mistake_is_forgotten(tmp_path):
    def role(event, did, number):
        return by_teacher(
            -1,
            event,
            did.format(f"the role with id '{number}'", "the user with id '10'"),
            "Ann Lee",
        )

    rows = [
        role("Role assigned", "assigned {} to {}.", 4),
        role("Role unassigned", "unassigned {} from {}.", 4),
        role("Role assigned", "assigned {} to {}.", 5),
    ]
    assert "10" in earlybell.read(write_log(tmp_path, [*rows, *VISITS])).students["student"]


def test_an_empty_participants_list_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"participants\.csv is empty"):
        earlybell.read(write_log(tmp_path, VISITS), write_participants(tmp_path, []))


WEEK_3 = MOODLE / "week3/log_en.csv", MOODLE / "participants/participants_en.csv"


@needs_shared
def test_the_main_job_on_a_real_export():
    result = earlybell.check(WEEK_3)
    students = by_student(result.students)
    assert contacts(result)[:2] == ["14", "20"]
    assert students["14"]["reasons"].startswith("No activity since the course began")
    assert "Last active on 5 Oct, 14 days ago" in students["20"]["reasons"]
    assert students["6"]["name"] == students["7"]["name"] == "María García"
    assert set(students) == {str(user) for user in range(5, 29)} - {"15", "23"}


@needs_shared
def test_a_later_download_gives_the_same_list_for_an_earlier_week():
    later = earlybell.check(MOODLE / "logs/log_en.csv", WEEK_3[1], week=3)
    assert_frame_equal(later.students, earlybell.check(WEEK_3, week=3).students)


@needs_shared
def test_hand_ins_equal_the_databases():
    work = earlybell.read(MOODLE / "logs/log_en.csv").submissions.filter(
        pl.col("task") != "Check-up quiz"
    )
    truth = pl.read_csv(MOODLE / "truth/submissions.csv").filter(moodle_status="submitted")
    assert set(work.drop_nulls("submitted").select("student", "submitted").rows()) == {
        (str(user), datetime.fromisoformat(when[:19]))
        for user, when in truth.select("user_id", "submitted_at").rows()
    }


def test_a_log_without_names_or_descriptions_is_refused(tmp_path):
    text = "Time,Event context,Component,Event name\n2026-10-05,a,b,c\n"
    with pytest.raises(InputError, match="nothing says who acted"):
        earlybell.read(write(tmp_path, "log.csv", text))
