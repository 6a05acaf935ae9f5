"""The fields of an xAPI statement that are read, as a row."""

import re

import msgspec
import polars as pl
from msgspec import Raw, Struct

from earlybell.readers.opening.fields import NULL, beside, spread, text_columns, texts
from earlybell.readers.opening.records import Layout
from earlybell.tables import NUMBER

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
    email = _address(agent.mbox or "")
    if agent.account:
        account = str(agent.account.name).strip()
        if "@" in account:
            return _address(account), None, agent.name, email or _address(account)
        return account or None, agent.account.homePage, agent.name, email
    digest = agent.mbox_sha1sum and agent.mbox_sha1sum.lower()
    return email or digest or agent.openid or None, None, agent.name, email


def _address(text: str) -> str | None:
    return text.strip().lower().removeprefix("mailto:") or None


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
