"""xAPI statements, from any learning record store."""

import hashlib
import re

import msgspec
import polars as pl
from msgspec import Raw, Struct

from earlybell.errors import InputError
from earlybell.readers.opening.fields import NULL, beside, spread, text_columns, texts
from earlybell.readers.opening.records import Layout
from earlybell.readers.options import Options
from earlybell.readers.parts import Parts, stack
from earlybell.readers.platforms import streams
from earlybell.readers.sheet import Sheet
from earlybell.tables import NUMBER, TEXT

HEADERS: list[str] = []

VOIDED = "http://adlnet.gov/expapi/verbs/voided"
# Vocabularies differ in their hosts and agree in their words, so the end of an id is matched.
MARKING = ["scored", "graded", "evaluated", "received"]
HANDING_IN = ["submit", "submitted"]
FINISHING = ["completed", "complete", "passed", "failed"]
BY_THE_PLATFORM = ["abandoned", "satisfied", "waived", "earned", "awarded"]
ENROLLING = {"registered": True, "enrolled": True, "unregistered": False}
TASKS = ["assessment", "assignment", "school-assignment", "quiz", "submission", "attempt"]
NO_TASKS = ["cmi.interaction", "interaction", "question", "course", "video"]
COURSE_ID = re.compile(r"course/view\.php\?id=\d+$|course-v1:[^/]+$|/courses?/[^/]+/?$")

# PHP writes an empty object as an empty list.
Empty = tuple[()] | None


class Account(Struct, gc=False):
    name: str | int
    homePage: str = ""


class Definition(Struct, gc=False):
    type: str | None = None
    name: dict[str, str | None] | str | list[str] | None = None


class Thing(Struct, gc=False):
    """An agent, a group, an activity or a reference to a statement."""

    id: str | None = None
    definition: Definition | None = None
    name: str | None = None
    account: Account | None = None
    mbox: str | None = None
    mbox_sha1sum: str | None = None
    openid: str | None = None
    objectType: str | None = None
    member: "list[Thing] | None" = None


class Activities(Struct, gc=False):
    parent: list[Thing] | Thing | None = None
    grouping: list[Thing] | Thing | None = None


class Context(Struct, gc=False):
    contextActivities: Raw = NULL
    instructor: Raw = NULL


class Score(Struct, gc=False):
    raw: float | None = None
    min: float | None = None
    max: float | None = None
    scaled: float | None = None


class Result(Struct, gc=False):
    score: Raw = NULL


class Verb(Struct, gc=False):
    id: str


class Statement(Struct, gc=False):
    actor: Raw
    verb: Raw
    object: Raw
    id: str | None = None
    timestamp: str | None = None
    stored: str | None = None
    context: Context | Empty = None
    result: Result | Empty = None


NO_CONTEXT = Context()
Person = tuple[str | None, str | None, str | None, str | None]
PERSON = ["student", "site", "name", "email"]
NOBODY: Person = (None, None, None, None)
INSTRUCTOR = [f"instructor_{name}" for name in PERSON]
LEARNER = [f"learner_{name}" for name in PERSON]
SURROUNDINGS = ["course", "course_title", "parent", "parent_title", "grouping"]


def _table(statements: list[Statement]) -> pl.DataFrame:
    contexts = [s.context or NO_CONTEXT for s in statements]
    return beside(
        texts(id=[s.id for s in statements], time=[s.timestamp or s.stored for s in statements]),
        spread([s.actor for s in statements], Thing, _actor, text_columns(*PERSON, "members")),
        spread(
            [s.verb for s in statements],
            Verb,
            lambda verb: (verb.id, _word(verb.id)),
            text_columns("verb", "action"),
        ),
        spread(
            [s.object for s in statements],
            Thing,
            _object,
            text_columns("item", "title", "kind", *LEARNER),
        ),
        spread(
            [c.contextActivities for c in contexts],
            Activities | Empty,
            _surroundings,
            text_columns(*SURROUNDINGS),
        ),
        spread([c.instructor for c in contexts], Thing | Empty, _person, text_columns(*INSTRUCTOR)),
        spread(
            [s.result.score if s.result else NULL for s in statements],
            Score | Empty,
            _mark,
            {"score": NUMBER, "points": NUMBER},
        ),
    )


def _actor(actor: Thing) -> tuple[str | None, ...]:
    """Of a group, the first member and then the others as JSON."""
    if not actor.member:
        return *_person(actor), None
    first, *others = map(_person, actor.member)
    return *first, msgspec.json.encode(others).decode()


def _object(thing: Thing) -> tuple[str | None, ...]:
    kind = "course" if _is_course(thing) else _kind(thing)
    return thing.id, _title(thing), kind, *_person(thing if thing.objectType == "Agent" else None)


def _surroundings(activities: Activities | Empty) -> tuple[str | None, ...]:
    parents = _as_list(activities.parent) if activities else []
    groupings = _as_list(activities.grouping) if activities else []
    course = next(filter(_is_course, [*parents, *groupings]), Thing())
    parent = parents[0] if parents else Thing()
    return (
        course.id,
        _title(course),
        parent.id,
        _title(parent),
        groupings[-1].id if groupings else None,
    )


def _as_list(things: list[Thing] | Thing | None) -> list[Thing]:
    return [things] if isinstance(things, Thing) else things or []


def _word(iri: str) -> str:
    return re.split(r"[/#:]", iri.rstrip("/"))[-1].lower()


def _kind(thing: Thing) -> str | None:
    return _word(thing.definition.type) if thing.definition and thing.definition.type else None


def _is_course(thing: Thing) -> bool:
    kind = _kind(thing)
    return kind == "course" if kind else bool(thing.id and COURSE_ID.search(thing.id))


def _title(thing: Thing) -> str | None:
    names = thing.definition.name if thing.definition else None
    if isinstance(names, dict) and names:
        return names[min(names)] or None
    return names if names and isinstance(names, str) else None


def _person(agent: Thing | Empty) -> Person:
    if not agent or agent.objectType == "Group":
        return NOBODY
    email = agent.mbox.strip().lower().removeprefix("mailto:") or None if agent.mbox else None
    if agent.account:
        return str(agent.account.name).strip() or None, agent.account.homePage, agent.name, email
    digest = agent.mbox_sha1sum and agent.mbox_sha1sum.lower()
    return email or digest or agent.openid or None, None, agent.name, email


def _mark(score: Score | Empty) -> tuple[float | None, float | None]:
    """A percentage, or else points. Sources disagree on what `scaled` is scaled to."""
    if not score:
        return None, None
    lowest = score.min or 0
    if score.raw is not None and score.max is not None and score.max > lowest:
        return max(100 * (score.raw - lowest) / (score.max - lowest), 0), None
    if score.scaled is not None and score.scaled <= 1:
        return max(100 * score.scaled, 0), None
    return None, score.raw


LAYOUT = Layout(
    "xAPI statements",
    lambda record: {"actor", "verb"} <= record.keys(),
    rb'"verb"\s*:\s*\{',
    Statement,
    _table,
)

recognise = LAYOUT.role_of


def read(sheets: list[Sheet], options: Options, parts: Parts) -> None:
    log = _with_parties(streams.stacked(sheets, LAYOUT.columns, ["time"], options))
    action, kind, time = pl.col("action"), pl.col("kind"), pl.col("time")
    for file in log.group_by("file").agg(time.count()).filter(time == 0)["file"].sort():
        raise InputError(
            f'{sheets[file].name} has statements with neither "timestamp" nor "stored", so nothing '
            "says when they happened. Export them from the record store, which adds the time."
        )
    voids = pl.col("verb") == VOIDED
    log = log.with_columns(pl.col("id").str.to_lowercase())
    log = streams.skipping(
        log,
        {
            "a repeat of a statement": streams.is_repeat(log["id"]),
            "voiding another statement": voids,
            "voided": pl.col("id").is_in(pl.col("item").filter(voids).str.to_lowercase().implode()),
            "with no time": time.is_null(),
            "by a group or agent that names nobody": pl.col("student").is_null(),
            "recorded by the platform": action.is_in(BY_THE_PLATFORM),
        },
    )
    log = streams.with_courses_inferred(_with_one_id_each(_with_everyone(log)))
    if log["course"].is_null().all() and log.select("parent", "grouping").n_unique() > 1:
        parts.account.notes.append(
            "No xAPI statement names a course, so all are taken to be of one. If their parent or "
            "grouping is the course, give --column course=parent or --column course=grouping."
        )
    has_mark = pl.col("score").is_not_null() | pl.col("points").is_not_null()
    is_marking = action.is_in(MARKING) & ((action != "received") | has_mark)
    is_course = pl.col("task").eq_missing(pl.col("course"))
    is_hand_in = action.is_in(HANDING_IN) | (
        action.is_in(FINISHING) & (has_mark | kind.is_in(TASKS).fill_null(False))
    )
    is_task = (is_hand_in | is_marking) & ~is_course & ~kind.is_in(NO_TASKS).fill_null(False)
    enrols = pl.when(is_course).then(action.replace_strict(ENROLLING, default=None))
    log = log.with_columns(
        pl.col("score").round(6),
        task=pl.when(is_task).then("task"),
        is_hand_in=is_hand_in,
        enrols=enrols,
        is_activity=~is_marking & enrols.is_null() & pl.col("is_staff").is_null(),
    )
    is_idle_mark = is_marking & (pl.col("task").is_null() | ~has_mark)
    log = streams.skipping(log, {"marking with no mark for a whole task": is_idle_mark})
    log = streams.titled(log, "item", "title", ["course"])
    log = streams.titled(log, "task", "task_title", ["course"])
    if "course" not in options.column:
        log = streams.titled(log, "course", "course_title")
    streams.hand_over(log, sheets, parts)


def _with_parties(log: pl.DataFrame) -> pl.DataFrame:
    """Whom each statement is about, in which course, and of which task."""
    kind, is_course = pl.col("kind"), pl.col("kind") == "course"
    # A mark is usually stated of the learner, but may be stated as "the teacher graded them".
    is_turned = pl.col("learner_student").is_not_null() & pl.col("action").is_in(MARKING)
    is_of_parent = (is_turned | kind.is_in(["submission", "attempt"])) & (
        pl.col("parent").is_not_null() & pl.col("parent").ne_missing(pl.col("course"))
    )
    moves = [*zip(PERSON, LEARNER, strict=True), *zip(INSTRUCTOR, PERSON, strict=True)]
    return log.with_columns(
        *(pl.when(is_turned).then(source).otherwise(name).alias(name) for name, source in moves),
        course=pl.coalesce("course", pl.when(is_course).then("item")),
        course_title=pl.coalesce(
            "course_title", pl.when(is_course & pl.col("course").is_null()).then("title")
        ),
        task=pl.when(is_of_parent).then("parent").otherwise("item"),
        task_title=pl.when(is_of_parent).then("parent_title").otherwise("title"),
    ).drop(*LEARNER, "parent_title")


def _with_everyone(log: pl.DataFrame) -> pl.DataFrame:
    """Adds a row for each further member of a group, and one for each instructor."""
    valid = log.filter(pl.col("skipped").is_null())
    members = (
        valid.drop_nulls("members")
        .with_columns(pl.col("members").str.json_decode(pl.List(pl.List(TEXT))))
        .explode("members")
        .with_columns(pl.col("members").list.get(n).alias(name) for n, name in enumerate(PERSON))
        .drop_nulls("student")
    )
    # A student who enrols themselves is named as their own instructor.
    instructors = (
        valid.filter(pl.col("instructor_student") != pl.col("student"))
        .unique(["course", *INSTRUCTOR], maintain_order=True)
        .with_columns(pl.col(f"instructor_{name}").alias(name) for name in PERSON)
        .with_columns(is_staff=True)
    )
    extras = [rows.drop("members").with_columns(is_extra=True) for rows in (members, instructors)]
    return stack([log.drop("members"), *extras]).drop(INSTRUCTOR)


def _with_one_id_each(log: pl.DataFrame) -> pl.DataFrame:
    """An address and its digest are one person; one account name on two sites is two."""
    student = pl.col("student")
    addresses = {
        hashlib.sha1(f"mailto:{email}".encode(), usedforsecurity=False).hexdigest(): email
        for email in log["email"].drop_nulls().unique()
    }
    if addresses:
        log = log.with_columns(student.replace(addresses))
    if log["site"].drop_nulls().n_unique() < 2:
        return log
    site = pl.col("site").str.to_lowercase().str.replace(r"^https?://", "").str.strip_chars("/")
    is_shared = site.drop_nulls().n_unique().over("student") > 1
    return log.with_columns(
        student=pl.coalesce(pl.when(is_shared).then(student + " (" + site + ")"), student)
    )
