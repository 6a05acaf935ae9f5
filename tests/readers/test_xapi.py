import hashlib
import json
from datetime import datetime

import pytest

import earlybell
from earlybell import InputError
from helpers import SHARED, by_student, frame, needs_shared, write

SITE = "https://lms.example.edu"
ADL = "http://adlnet.gov/expapi"
SAMPLES = SHARED / "formats" / "samples" / "xapi"


def agent(name, site=SITE):
    return {"account": {"homePage": site, "name": name}}


def activity(path, kind, title=None):
    definition = {"type": f"{ADL}/activities/{kind}", "name": title and {"en": title}}
    return {"id": f"{SITE}/{path}", "definition": definition}


BIOLOGY, ESSAY = activity("c/7", "course", "Biology"), activity("a/1", "assessment", "Essay")
PAGE = activity("p/1", "media", "Cells")


def said(who, day, verb="experienced", thing=PAGE, within=(BIOLOGY,), instructor=None, **more):
    return {
        "actor": agent(who) if isinstance(who, str) else who,
        "verb": {"id": f"{ADL}/verbs/{verb}", "display": {"es": "algo"}},
        "object": thing,
        "context": {"contextActivities": {"parent": list(within)}, "instructor": instructor},
        "timestamp": day and f"2026-10-{day:02}T10:00:00Z",
        **more,
    }


def voiding(target, **more):
    return said("admin", 9, "voided", {"objectType": "StatementRef", "id": target}, (), **more)


def saved(folder, *statements, name="statements.json"):
    return write(folder, name, json.dumps({"statements": statements, "more": ""}))


def october(day, hour=10):
    return datetime(2026, 10, day, hour)


def test_a_statement_is_an_event_at_its_timestamp_or_else_when_it_was_stored(tmp_path):
    path = saved(
        tmp_path,
        said("007", 5, stored="2026-10-08T10:00:00Z"),
        said("007", None, stored="2026-10-06T23:30:00-01:00"),
        said("007", None),
    )
    tables = earlybell.read(path, timezone="Europe/Madrid")
    assert tables.events.select("course", "student", "time", "action", "item").rows() == [
        ("Biology", "007", october(5, 12), "experienced", "Cells"),
        ("Biology", "007", datetime(2026, 10, 7, 2, 30), "experienced", "Cells"),
    ]
    assert tables.account.files[0].skipped == {"with no time": 1}


def test_voiding_and_repeats_reach_across_files(tmp_path):
    old = saved(tmp_path, said("a", 5, id="A1"), said("a", 6, id="a2"), name="old.json")
    new = saved(tmp_path, said("a", 6, id="a2"), voiding("a1", id="v"), said("a", 7, id="a3"))
    tables = earlybell.read(old, new)
    assert tables.events["time"].to_list() == [october(6), october(7)]
    assert tables.students["student"].to_list() == ["a"]
    assert [file.skipped for file in tables.account.files] == [
        {"voided": 1},
        {"a repeat of a statement": 1, "voiding another statement": 1},
    ]


def test_a_voiding_statement_cannot_be_voided(tmp_path):
    path = saved(tmp_path, said("a", 5, id="1"), voiding("1", id="2"), voiding("2"), said("b", 5))
    assert earlybell.read(path).events["student"].to_list() == ["b"]


def test_like_statements_with_different_ids_stay_even_in_different_files(tmp_path):
    pages = [saved(tmp_path, said("a", 5, id=n), name=f"page{n}.json") for n in "12"]
    assert earlybell.read(pages).events.height == 2


def test_every_way_of_naming_an_actor(tmp_path):
    digest = hashlib.sha1(b"mailto:ada@example.org").hexdigest()
    actors = [
        {"mbox": "mailto:Ada@example.org", "name": "=Ada Byron"},
        {"mbox_sha1sum": digest},
        {"openid": "https://id.example.org/bo"},
        agent("5"),
        agent("5", "http://lms.example.edu/"),
        agent("6"),
        agent("6", "https://other.example"),
    ]
    tables = earlybell.read(saved(tmp_path, *(said(actor, 5) for actor in actors)))
    assert tables.events["student"].to_list() == [
        *("ada@example.org", "ada@example.org", "https://id.example.org/bo", "5", "5"),
        *("6 (lms.example.edu)", "6 (other.example)"),
    ]
    assert by_student(tables.students)["ada@example.org"]["name"] == "=Ada Byron"


def test_a_group_acts_for_each_of_its_members(tmp_path):
    team = {"objectType": "Group", "member": [agent("a"), agent("b"), agent("c")]}
    nameless = {"objectType": "Group", "mbox": "mailto:team@example.org"}
    tables = earlybell.read(saved(tmp_path, said(team, 5, "submitted", ESSAY), said(nameless, 5)))
    assert sorted(tables.events["student"]) == ["a", "b", "c"]
    assert tables.submissions["submitted"].to_list() == [october(5)] * 3
    assert (tables.account.files[0].rows, tables.account.files[0].used) == (2, 1)


def test_marks_go_to_the_learner_and_are_not_their_activity(tmp_path):
    upload = activity("a/1#submission", "submission", "Essay Submission")
    path = saved(
        tmp_path,
        *(said("a", day, "submitted", upload, (ESSAY, BIOLOGY)) for day in (5, 6)),
        said(
            *("a", 8, "scored", upload, (ESSAY, BIOLOGY), agent("t")),
            result={"score": {"raw": 15, "max": 20, "scaled": 0.5}, "response": "my secret"},
        ),
        said(
            *("u", 9, "graded", {"objectType": "Agent", **agent("b")}, (ESSAY, BIOLOGY)),
            result={"score": {"scaled": 0.4}},
        ),
        said("c", 5, "answered", activity("q/1", "cmi.interaction"), result={"score": {"raw": 1}}),
        said("c", 5, "completed", activity("v/1", "video")),
        said("t", 5),
    )
    earlybell.convert(path, out=tmp_path / "out")
    tables = earlybell.read(path)
    work = tables.submissions.sort("student")
    assert work.select("student", "task", "first_submitted", "submitted", "score").rows() == [
        ("a", "Essay", october(5), october(6), 75),
        ("b", "Essay", None, None, 40),
        ("c", "Essay", None, None, None),
    ]
    assert work["graded"].to_list() == [october(8), october(9), None]
    assert tables.events["student"].to_list() == ["a", "a", "c", "c"]
    assert [(p.student, p.why) for p in tables.account.apart] == [("t", "staff"), ("u", "staff")]
    assert tables.account.files[0].skipped == {"done by staff": 1}
    assert not any("secret" in file.read_text() for file in (tmp_path / "out").iterdir())


def test_someone_who_enrolled_and_never_came_is_a_student(tmp_path):
    path = saved(
        tmp_path,
        said("quiet", 1, "registered", BIOLOGY, (), instructor=agent("quiet")),
        said("gone", 2),
        said("gone", 3, "unregistered", BIOLOGY, ()),
    )
    tables = earlybell.read(path)
    assert tables.students.select("student", "enrolled", "withdrawn").rows() == [
        ("gone", None, october(3)),
        ("quiet", october(1), None),
    ]
    assert tables.events.height == 1


def test_a_statement_without_a_course_takes_that_of_its_item_or_is_left_out(tmp_path):
    rerun, login = activity("c/8", "course", "Biology"), activity("", "lms")
    path = saved(
        tmp_path,
        *(said("a", 5), said("b", 5, thing=rerun, within=())),
        *(said("c", 6, within=()), said("a", 6, "loggedin", login, ())),
    )
    tables = earlybell.read(path)
    assert tables.events.select("student", "course").rows() == [
        ("a", f"Biology ({SITE}/c/7)"),
        ("b", f"Biology ({SITE}/c/8)"),
        ("c", f"Biology ({SITE}/c/7)"),
    ]
    assert tables.account.files[0].skipped == {"outside any course": 1}


def test_statements_that_name_no_course_join_the_class_lists(tmp_path):
    ada = {"mbox": "mailto:ada@example.org"}
    path = saved(tmp_path, *(said(ada, 5, within=[{"id": f"urn:x:{n}"}]) for n in (1, 2)))
    roster = frame("course email", [("BIO1", "ada@example.org"), ("BIO1", "bo@example.org")])
    tables = earlybell.read(path, roster)
    assert tables.students["course"].to_list() == ["BIO1", "BIO1"]
    assert any("--column course=parent" in note for note in tables.account.notes)
    split = earlybell.read(path, column="course=parent")
    assert split.courses["course"].to_list() == ["urn:x:1", "urn:x:2"]


def test_a_page_that_was_cut_short_is_refused_even_in_a_folder(tmp_path):
    text = saved(tmp_path, said("a", 5), said("b", 5)).read_text()
    write(tmp_path, "page2.json", text[:-40])
    with pytest.raises(InputError, match=r"page2\.json is not whole JSON"):
        earlybell.read(tmp_path)


def test_malformed_statements_are_counted_and_too_many_are_refused(tmp_path):
    good, bad = said("a", 5), said("a", 5) | {"verb": 3}
    account = earlybell.read(saved(tmp_path, good, bad, good)).account.files[0]
    assert account.skipped == {"not a record of this kind": 1}
    with pytest.raises(InputError, match="2 of its 3 records"):
        earlybell.read(saved(tmp_path, good, bad, bad))


@needs_shared
def test_the_public_samples():
    tables = earlybell.read(SAMPLES / "ralph_statements.json.gz")
    assert (tables.events.height, tables.students["student"].n_unique()) == (22_000, 1_452)
    for name in ("submitted", "graded"):
        with pytest.raises(InputError, match='neither "timestamp" nor "stored"'):
            earlybell.read(SAMPLES / f"moodle_assignment_{name}.json")


@needs_shared
def test_moodles_statements_once_a_store_has_dated_them(tmp_path):
    statements = [
        json.loads((SAMPLES / f"moodle_assignment_{name}.json").read_text())[0]
        for name in ("submitted", "graded")
    ]
    dated = {"stored": "2026-10-05T10:00:00Z", "actor": statements[1]["actor"]}
    work = earlybell.read(saved(tmp_path, *(s | dated for s in statements))).submissions
    assert work.select("student", "task", "submitted", "score").rows() == [
        ("2", "test_name", october(5), 50)
    ]


def test_a_later_attempt_leaves_the_mark_of_an_earlier_week(tmp_path):
    attempts = [
        said("a", day, "completed", ESSAY, result={"score": {"raw": raw, "max": 10}})
        for day, raw in [(5, 2), (6, 2), (20, 9), (25, 9)]
    ]
    tables = earlybell.read(saved(tmp_path, *attempts))
    known = [earlybell.as_of(tables, october(day)).submissions for day in (10, 22)]
    assert [work["score", "graded"].row(0) for work in known] == [
        (20, october(5)),
        (90, october(20)),
    ]


def test_an_address_and_its_account_are_one_person(tmp_path):
    ada, bo = ({"mbox": f"mailto:{name}@example.org"} for name in ("ada", "bo"))
    actors = [ada, agent("ADA@Example.org"), bo, agent("7") | bo]
    tables = earlybell.read(saved(tmp_path, *(said(actor, 5) for actor in actors)))
    assert tables.events["student"].to_list() == ["ada@example.org"] * 2 + ["7"] * 2


def test_a_peer_who_marks_stays_a_student_and_gains_no_mark(tmp_path):
    mark, learner = {"score": {"scaled": 0.7}}, {"objectType": "Agent", **agent("c")}
    path = saved(
        tmp_path,
        *(said(who, 5, "submitted", ESSAY) for who in "abcdt"),
        said("a", 6, "scored", learner, (ESSAY, BIOLOGY), result=mark),
        said("d", 6, "scored", ESSAY, instructor=agent("b"), result=mark),
        said("d", 7, instructor=agent("t")),
    )
    tables = earlybell.read(path)
    scores = dict(tables.submissions["student", "score"].rows())
    assert scores == {"a": None, "b": None, "c": 70, "d": 70}
    assert tables.events.height == 5


def test_what_students_write_is_no_item(tmp_path):
    untyped = {"id": f"{SITE}/post/2", "definition": {"name": {"en": "secret"}}}
    path = saved(
        tmp_path,
        said("a", 5, thing=activity("post/1", "comment", "secret")),
        said("a", 6, "replied", untyped),
        said("b", 7, thing=untyped),
        said("a", 8, thing={"id": f"{SITE}/view.php?id=3&find=secret#q=secret"}),
        said("a", 9, "searched", {"id": f"{SITE}/find/secret"}),
    )
    assert earlybell.read(path).events["item"].to_list() == [
        *(f"{SITE}/{path}" for path in ("post/1", "post/2", "post/2", "view.php?id=3")),
        None,
    ]
