import json
from datetime import datetime

import earlybell
from helpers import SHARED, frame, needs_shared, write

COURSE = "course-v1:X+BIO1+2026"
NUMBERS = {"ada": 1, "bo": 2, "tess": 9}


def line(user, day, kind, source="server", event="", course=COURSE):
    return {
        "username": user,
        "time": f"2026-10-{day:02}T10:00:00.000000+00:00",
        "event_type": kind,
        "event_source": source,
        "context": {"course_id": course, "user_id": NUMBERS.get(user, "")},
        "event": event,
        "ip": "192.0.2.7",
    }


def saved(folder, *lines):
    text = "".join(f"2026-10-05 INFO [tracking] - {json.dumps(each)}\n" for each in lines)
    return write(folder, "tracking.log-20261005", text)


def october(day, hour=10):
    return datetime(2026, 10, day, hour)


def test_one_answer_is_one_event_though_it_is_logged_five_times(tmp_path):
    path = saved(
        tmp_path,
        line("ada", 5, f"/courses/{COURSE}/courseware/week1/"),
        line("ada", 5, "problem_check", "browser", "input_1=my+secret"),
        line("ada", 5, f"/courses/{COURSE}/xblock/p1/handler/xmodule_handler/problem_check"),
        line("ada", 5, "problem_check", event={"problem_id": "p1", "answers": "my secret"}),
        line("", 5, "edx.grades.problem.submitted", event={"user_id": "1"}),
        line("ada", 5, "problem_graded", "browser", ["input_1=my+secret", "<p>"]),
        line("ada", 6, "play_video", "browser", '{"id": "v1", "currentTime": 3}'),
        line("", 6, "play_video", "browser"),
        line("ada", 6, "/dashboard", course=""),
    )
    earlybell.convert(path, out=tmp_path / "out")
    tables = earlybell.read(path)
    assert tables.events.select("student", "action", "item").rows() == [
        ("ada", "page_view", f"/courses/{COURSE}/courseware/week1/"),
        ("ada", "problem_check", "p1"),
        ("ada", "play_video", "v1"),
    ]
    assert tables.account.files[0].skipped == {
        "the browser's copy of a server event": 2,
        "a request that is no page of the course": 1,
        "done by the platform in the background": 1,
        "by nobody who was signed in": 1,
        "outside any course": 1,
    }
    written = "".join(file.read_text() for file in (tmp_path / "out").iterdir())
    assert "secret" not in written and "192.0.2.7" not in written


def test_enrolments_are_of_the_student_whoever_made_them(tmp_path):
    def enrolment(number, day, change="activated"):
        return line("tess", day, f"edx.course.enrollment.{change}", event={"user_id": number})

    path = saved(
        tmp_path,
        *(enrolment(number, 1) for number in (1, 2, 3)),
        *(enrolment(1, 2, "deactivated"), enrolment(1, 3), enrolment(2, 6, "deactivated")),
        *(line("ada", 5, "seq_next", "browser"), line("bo", 5, "seq_next", "browser")),
        line("tess", 5, f"/courses/{COURSE}/instructor"),
        line("tess", 5, "seq_next", "browser"),
    )
    tables = earlybell.read(path)
    assert tables.students.select("student", "enrolled", "withdrawn").rows() == [
        ("3", october(1), None),
        ("ada", october(1), None),
        ("bo", october(1), october(6)),
    ]
    assert [(p.student, p.why) for p in tables.account.apart] == [("tess", "staff")]
    assert tables.events.height == 2
    listed = earlybell.read(path, frame("student name", [("1", "Ada B"), ("3", "Cy D")]))
    assert listed.students.select("student", "name").rows() == [("3", "Cy D"), ("ada", "Ada B")]


def test_grades_worked_out_in_the_background_are_marks_and_no_activity(tmp_path):
    def grade(number, day, earned, attempted):
        details = {
            "user_id": str(number),
            "block_id": "week1",
            "weighted_graded_earned": earned,
            "weighted_graded_possible": 8.0,
            "first_attempted": attempted,
        }
        return line("", day, "edx.grades.subsection.grade_calculated", event=details)

    path = saved(
        tmp_path,
        *(line(user, 4, "seq_next", "browser") for user in ("ada", "bo")),
        grade(1, 5, 2.0, "2026-10-05 09:00:00+00:00"),
        grade(1, 9, 6.0, "2026-10-05 09:00:00+00:00"),
        grade(1, 20, 6.0, "2026-10-05 09:00:00+00:00"),
        grade(2, 9, 0.0, "None"),
    )
    tables = earlybell.read(path)
    work = tables.submissions.sort("student")
    assert work.select("student", "task", "submitted", "score", "graded").rows() == [
        ("ada", "week1", october(5, 9), 75, october(9)),
        ("bo", "week1", None, None, None),
    ]
    assert tables.events["time"].max() == october(4)
    assert earlybell.as_of(tables, october(7)).submissions["score"].max() == 25


def test_a_student_who_asks_for_the_dashboard_stays_a_student(tmp_path):
    path = saved(
        tmp_path,
        *(line(user, 5, "problem_check") for user in ("ada", "tess")),
        line("ada", 6, f"/courses/{COURSE}/instructor"),
        line("tess", 6, f"/courses/{COURSE}/instructor/api/list_instructor_tasks"),
    )
    assert earlybell.read(path).students["student"].to_list() == ["ada"]


def test_a_time_without_an_offset_is_in_utc(tmp_path):
    old = line("ada", 5, "seq_next", "browser") | {"time": "2026-10-05T10:00:00.000000"}
    events = earlybell.read(saved(tmp_path, old), timezone="Europe/Madrid").events
    assert events["time"].to_list() == [october(5, 12)]


@needs_shared
def test_the_public_sample():
    tables = earlybell.read(SHARED / "formats/samples/openedx/student_engagement.log")
    account = tables.account.files[0]
    assert account.rows - account.skipped["blank or a comment"] == 226
    assert account.used == tables.events.height + 13  # and the students' enrolments
    # "anonymous" is the command that enrolled them, and user 2 never acts under a name.
    assert set(tables.students["student"]) == {"honor", "verified", "staff", "2"}
    assert [(p.course, p.student) for p in tables.account.apart] == [
        ("edX/DemoX/Demo_Course", "staff")
    ]
    assert earlybell.check(tables).students.height == 11
