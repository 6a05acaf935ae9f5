import json
from datetime import datetime

import pytest

import earlybell
from earlybell import InputError
from helpers import SHARED, frame, needs_shared, write

CONTEXT = "http://purl.imsglobal.org/ctx/caliper/v1p2"
SAMPLES = SHARED / "formats" / "samples" / "caliper"
COURSE = {"id": "urn:course:7", "type": "CourseSection", "courseNumber": "BIO 1"}
QUIZ = {
    "id": "urn:quiz:1",
    "type": "Assessment",
    "name": "Quiz One",
    "dateToSubmit": "2026-10-06T21:59:00.000Z",
    "maxScore": 20,
}


def person(number):
    return {"id": f"urn:user:{number}", "type": "Person"}


def event(actor, day, action="Viewed", thing="urn:page:1", kind="ViewEvent", **more):
    time = f"2026-10-{day:02}T10:00:00.000Z"
    common = {"type": kind, "eventTime": time, "group": COURSE, "edApp": "urn:app"}
    return common | {"actor": actor, "action": action, "object": thing, **more}


def member(number, role):
    return {
        "id": f"urn:member:{number}",
        "type": "Membership",
        "member": f"urn:user:{number}",
        "organization": "urn:course:7",
        "roles": [role],
    }


def saved(folder, *data, name="caliper.json"):
    items = [{"@context": CONTEXT, **item} for item in data]
    return write(folder, name, json.dumps({"sensor": "s", "dataVersion": CONTEXT, "data": items}))


def test_entities_in_any_file_explain_bare_ids(tmp_path):
    identifiers = [{"identifier": "ada@example.org", "identifierType": "EmailAddress"}]
    bare = {"group": "urn:course:7"}
    saved(
        tmp_path,
        event("urn:user:1", 5, thing="urn:quiz:1", **bare),
        event("urn:user:9", 5, membership="urn:member:9", **bare),
        event("urn:robot", 5, **bare),
        event("urn:app", 5, **bare),
    )
    saved(
        tmp_path,
        person(1) | {"name": "Ada Byron", "otherIdentifiers": identifiers},
        *(COURSE, QUIZ, {"id": "urn:robot", "type": "SoftwareApplication"}),
        *(member(9, "Instructor#TeachingAssistant"), member(2, "Learner")),
        name="entities.json",
    )
    tables = earlybell.read(tmp_path)
    assert tables.events.select("course", "student", "action", "item").rows() == [
        ("BIO 1", "urn:user:1", "Viewed", "Quiz One")
    ]
    assert tables.students.select("student", "name", "email").rows() == [
        ("urn:user:1", "Ada Byron", "ada@example.org"),
        ("urn:user:2", None, None),
    ]
    assert [(p.student, p.why) for p in tables.account.apart] == [("urn:user:9", "staff")]
    assert tables.account.files[0].skipped == {"done by staff": 1, "not done by a person": 2}


def test_hand_ins_deadlines_and_marks(tmp_path):
    attempt = {"id": "urn:try:1", "type": "Attempt", "assignee": person(1), "assignable": QUIZ}
    question = {"id": "urn:question:1", "type": "AssessmentItem"}
    score = {"id": "urn:score:1", "type": "Score", "scoreGiven": 13}
    path = saved(
        tmp_path,
        event(person(1), 5, "Submitted", attempt, "AssessmentEvent"),
        event(person(2), 5, "Completed", question, "AssessmentItemEvent"),
        event(person(9), 8, "Graded", "urn:try:1", "GradeEvent", generated=score),
        event(person(9), 8),
    )
    tables = earlybell.read(path, timezone="Europe/Madrid")
    due = datetime(2026, 10, 6, 23, 59)
    work = tables.submissions.sort("student")
    assert work.select("student", "task", "due", "submitted", "score", "graded").rows() == [
        ("urn:user:1", "Quiz One", due, datetime(2026, 10, 5, 12), 65, datetime(2026, 10, 8, 12)),
        ("urn:user:2", "Quiz One", due, None, None, None),
    ]
    assert tables.events["action"].to_list() == ["Submitted", "Completed"]
    assert [p.student for p in tables.account.apart] == ["urn:user:9"]


def test_an_event_that_was_sent_twice_counts_once(tmp_path):
    once, other = event(person(1), 5, id="urn:uuid:1"), event(person(1), 5, id="urn:uuid:2")
    tables = earlybell.read(saved(tmp_path, once, once, other))
    assert tables.events.height == 2
    assert tables.account.files[0].skipped == {"a repeat of an event": 1}


def test_a_study_group_stands_for_its_course(tmp_path):
    team = {"id": "urn:team:1", "type": "Group", "subOrganizationOf": COURSE}
    tables = earlybell.read(saved(tmp_path, event(person(1), 5, group=team)))
    assert tables.courses["course"].to_list() == ["BIO 1"]


def test_a_class_list_links_by_the_end_of_the_id(tmp_path):
    path = saved(tmp_path, event(person(1), 5))
    students = earlybell.read(path, frame("student name", [("1", "Ada"), ("2", "Bo")])).students
    assert students.select("student", "name").rows() == [("2", "Bo"), ("urn:user:1", "Ada")]


def test_descriptions_alone_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"nothing that a student did.*2 a description"):
        earlybell.read(saved(tmp_path, COURSE, QUIZ))


@needs_shared
@pytest.mark.parametrize(
    ("name", "rows", "used", "events", "scores"),
    [
        ("v1p1_event_batch", 3, 3, 3, []),
        ("v1p2_mixed_batch", 7, 3, 2, [pytest.approx(100 * 10 / 15)]),
        ("v1p2_thinned", 1, 1, 1, []),
    ],
)
def test_the_public_samples(name, rows, used, events, scores):
    tables = earlybell.read(SAMPLES / f"{name}.json")
    account = tables.account.files[0]
    assert (account.rows, account.used, tables.events.height) == (rows, used, events)
    assert tables.submissions["score"].to_list() == scores
    assert earlybell.check(tables).students.height == 1


def test_what_students_write_is_no_item(tmp_path):
    message = {"id": "urn:message:1", "type": "Message", "name": "secret"}
    path = saved(
        tmp_path,
        event(person(1), 5, "MarkedAsRead", message),
        event(person(1), 6, "NavigatedTo", "https://x.example/find?q=secret"),
    )
    items = earlybell.read(path).events["item"].to_list()
    assert items == ["urn:message:1", "https://x.example/find"]


def test_a_peer_who_marks_stays_a_student(tmp_path):
    attempt = {"id": "urn:try:1", "type": "Attempt", "assignee": person(1), "assignable": QUIZ}
    score = {"id": "urn:score:1", "type": "Score", "scoreGiven": 10}
    path = saved(
        tmp_path,
        event(person(2), 5, "Submitted", QUIZ, "AssessmentEvent"),
        event(person(3), 5, membership=member(3, "Learner")),
        *(event(person(n), 8, "Graded", attempt, "GradeEvent", generated=score) for n in (2, 3)),
    )
    scores = dict(earlybell.read(path).submissions["student", "score"].rows())
    assert scores == {"urn:user:1": 50, "urn:user:2": None, "urn:user:3": None}
