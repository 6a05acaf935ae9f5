import json
from datetime import datetime

import polars as pl
import pytest

import earlybell
from helpers import by_student, csv_text, write

DUE = "2026-10-05T21:59:59Z"


def submission(user, /, task=1, **more):
    return {
        "user_id": user,
        "assignment_id": task,
        "preview_url": f"https://x.example/courses/7/assignments/{task}/submissions/{user}",
        "cached_due_date": DUE,
        "submitted_at": None,
        "late": False,
        "missing": False,
        "body": "my secret",
        **more,
    }


def page(folder, *records, name="submissions.json"):
    return write(folder, name, json.dumps(records))


def october(day, hour=10, *rest):
    return datetime(2026, 10, day, hour, *rest)


def utc(day, clock="10:00:00"):
    return f"2026-10-{day:02}T{clock}Z"


def test_submissions_follow_canvas_flags(tmp_path):
    essay = {"name": "Essay", "points_possible": 20, "course_id": 7}
    history = [{"submitted_at": utc(3)}, {"submitted_at": utc(4)}]
    path = page(
        tmp_path,
        submission(1, submitted_at=utc(4), score=15, graded_at=utc(8), submission_history=history),
        submission(2, submitted_at=utc(6), late=True, assignment=essay),
        submission(3, missing=True, seconds_late=9),
        submission(4, score=0, grader_id=9, graded_at=utc(8), seconds_late=9),
        submission(5, excused=True, seconds_late=9),
        submission(6, submitted_at=utc(4), late_policy_status="missing", missing=True),
        submission(7, late_policy_status="extended", seconds_late=9),
        submission(8, late_policy_status="late", late=True),
        submission(9, submitted_at=utc(6), late_policy_status="none"),
        submission(10, seconds_late=9),
        submission(11, assignment_visible=False),
    )
    tables = earlybell.read(path)
    work = by_student(tables.submissions)
    facts = ["submitted", "score", "excused", "is_late", "is_done"]
    assert {student: [row[fact] for fact in facts] for student, row in work.items()} == {
        "1": [october(4), 75, False, False, None],
        "2": [october(6), None, False, True, None],
        "3": [None, None, False, None, None],
        "4": [None, 0, False, None, None],
        "5": [None, None, True, None, None],
        "6": [None, None, False, None, None],
        "7": [None, None, True, None, None],
        "8": [None, None, False, True, True],
        "9": [october(6), None, False, False, None],
    }
    first = [work["1"][name] for name in ("course", "task", "due", "first_submitted", "graded")]
    assert first == ["7", "Essay", october(5, 21, 59, 59), october(3), october(8)]
    assert (tables.students.height, tables.account.files[0].used) == (11, 9)


def test_the_newer_copy_of_a_submission_counts_whatever_the_order_of_the_files(tmp_path):
    new = page(tmp_path, submission(1, submitted_at=utc(4)), name="a.json")
    old = page(tmp_path, submission(1), submission("2"), name="b.json")
    tables = earlybell.read(new, old)
    assert sorted(tables.submissions.select("student", "task", "submitted").rows()) == [
        ("1", "Assignment 1", october(4)),
        ("2", "Assignment 1", None),
    ]
    assert tables.account.files[1].skipped == {"a repeat of a submission": 1}


def test_numbers_that_a_script_has_respelled(tmp_path):
    path = page(tmp_path, submission(12.0, score="5", assignment={"points_possible": "20"}))
    assert earlybell.read(path).submissions.select("student", "score").rows() == [("12", 25)]


def test_pages_from_a_browser_and_pages_grouped_by_student(tmp_path):
    ada = submission(1, submitted_at=utc(4), user={"name": "Ada Byron"})
    test = submission(3, user={"name": "Test Student"})
    write(tmp_path, "a.json", f"while(1);{json.dumps([ada])}\nwhile(1);{json.dumps([test])}")
    page(tmp_path, {"user_id": 2, "submissions": [submission(2), submission(2, task=2)]})
    tables = earlybell.read(tmp_path)
    assert tables.students.select("student", "name").rows() == [("1", "Ada Byron"), ("2", None)]
    assert tables.submissions.height == 3
    assert [person.why for person in tables.account.apart] == ["test student"]


def request(number, user, clock, url="/courses/7/pages/a?token=secret", **more):
    value = {
        "timestamp": utc(5, f"{clock}.000"),
        "user_id": user,
        "real_user_id": None,
        "course_id": 7,
        "assignment_id": None,
        "url": url,
        "http_status": "200",
        "remote_ip": "192.0.2.7",
        "user_agent": 'A "browser',
        "web_application_controller": "wiki_pages",
        "web_application_action": "show",
    }
    return {"meta": {"action": "U"}, "key": {"id": f"r{number}"}, "value": value | more}


REQUESTS = [
    request(1, 1, "10:00:00"),
    request(1, 1, "10:00:00"),
    request(2, 1, "10:00:02", "/api/v1/courses/7/modules"),
    request(3, 1, "11:00:00", "/api/v1/courses/7/ping"),
    request(4, 2, "10:00:03", "/api/v1/courses/7/assignments/5", assignment_id=5),
    request(5, 3, "10:00:00", real_user_id=8),
    request(6, 9, "10:00:00", web_application_action="speed_grader"),
    request(7, 9, "12:00:00"),
    request(8, None, "10:00:00"),
    request(9, 1, "12:00:00", "/profile", course_id=None),
    {"meta": {"action": "D"}, "key": {"id": "r0"}},
]


def web_logs(folder, form):
    path = folder / f"part-00000.{form}"
    nested = pl.DataFrame(REQUESTS, infer_schema_length=None)
    flat = nested.unnest(separator=".")
    if form == "json":
        path.write_text("\n".join(map(json.dumps, REQUESTS)))
    elif form == "tsv":
        flat.write_csv(path, separator="\t", null_value="\\N", quote_style="never")
    elif form == "csv":
        path.write_text(csv_text([flat.columns, *flat.rows()]))
    elif form == "parquet":
        time = pl.field("timestamp").str.to_datetime("%Y-%m-%dT%H:%M:%S%.fZ")
        nested.with_columns(pl.col("value").struct.with_fields(time)).write_parquet(path)
    else:  # as a database's copy of the table is dumped
        dump = nested.drop("meta").unnest()
        dump.with_columns(pl.col("timestamp").str.replace_all("[TZ]", " ")).write_csv(path)
    return path


@pytest.mark.parametrize("form", ["json", "tsv", "csv", "parquet", "txt"])
def test_web_logs_in_each_form(tmp_path, form):
    tables = earlybell.read(web_logs(tmp_path, form), timezone="Europe/Madrid")
    assert tables.events.select("course", "student", "time", "action", "item").rows() == [
        ("7", "1", october(5, 12), "wiki_pages", "/courses/7/pages/a"),
        ("7", "2", october(5, 12, 0, 3), "wiki_pages", "assignment 5"),
    ]
    assert "192.0.2.7" not in tables.events.write_csv()
    assert [(p.student, p.why) for p in tables.account.apart] == [("8", "staff"), ("9", "staff")]
    assert tables.account.files[0].skipped == {
        "a repeat of a request": 1,
        "an API call that loads part of a page": 1,
        "made by an open page": 1,
        "by someone acting as another user": 1,
        "done by staff": 2,
        "by nobody who was signed in": 1,
        "outside any course": 1,
        "deleted, or with no time": 1,
    }


def test_submissions_are_the_class_list_for_the_web_logs(tmp_path):
    web_logs(tmp_path, "json")
    page(tmp_path, submission(1, submitted_at=utc(4)), submission(4, missing=True))
    result = earlybell.check(tmp_path)
    assert result.students["student"].to_list() == ["4", "1"]


def test_extra_credit_is_set_only_to_those_who_did_it(tmp_path):
    bonus = {"assignment": {"name": "Bonus", "points_possible": 0}, "cached_due_date": None}
    path = page(tmp_path, submission(1, submitted_at=utc(4), **bonus), submission(2, **bonus))
    assert earlybell.read(path).submissions["student"].to_list() == ["1"]
