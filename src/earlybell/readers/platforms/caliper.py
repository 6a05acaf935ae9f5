"""Caliper 1.1 and 1.2: events, and the entities that are sent among them."""

from typing import Any

import msgspec
import polars as pl
from msgspec import Raw, Struct

from earlybell.readers.opening.fields import NULL, beside, spread, text_columns, texts
from earlybell.readers.opening.records import Layout
from earlybell.readers.options import Options
from earlybell.readers.parts import Parts, stack
from earlybell.readers.platforms import streams
from earlybell.readers.sheet import Sheet
from earlybell.tables import NUMBER, TEXT

HEADERS: list[str] = []

STAFF_ROLE = r"(?i)instructor|teach|administrator|contentdeveloper|manager|mentor|faculty|staff"
TASK_EVENTS = ["AssessmentEvent", "AssignableEvent"]
TASKS = ["Assessment", "AssignableDigitalResource"]
PLACES = {
    **dict.fromkeys(["Person", "SoftwareApplication", "Organization", "Agent"], "actor"),
    **dict.fromkeys(["CourseOffering", "CourseSection"], "group"),
    "Membership": "membership",
    "Score": "generated",
}


class Identifier(Struct, gc=False):
    identifier: str | None = None
    identifierType: str | None = None


class Entity(Struct, gc=False):
    """Wherever an entity may stand, so may its bare id."""

    id: str | None = None
    type: str | None = None
    name: str | None = None
    courseNumber: str | None = None
    subOrganizationOf: "Entity | str | None" = None
    otherIdentifiers: list[Identifier | str] | None = None
    member: "Entity | str | None" = None
    organization: "Entity | str | None" = None
    roles: list[str] | None = None
    assignee: "Entity | str | None" = None
    assignable: "Entity | str | None" = None
    dateToSubmit: str | None = None
    maxScore: float | None = None
    scoreGiven: float | None = None


class Item(Entity, gc=False, kw_only=True):
    """An event, or with no action an entity."""

    type: str
    action: str | None = None
    eventTime: str | None = None
    actor: Raw = NULL
    object: Raw = NULL
    generated: Raw = NULL
    group: Raw = NULL
    membership: Raw = NULL
    edApp: Raw = NULL


Given = Entity | str | None


def _table(given: list[Item]) -> pl.DataFrame:
    items = [item if item.action else _as_event(item) for item in given]
    return beside(
        texts(
            id=[item.id for item in items],
            type=[item.type for item in items],
            action=[item.action for item in items],
            time=[item.eventTime for item in items],
        ),
        spread(
            [item.actor for item in items],
            Given,
            _actor,
            text_columns("student", "actor_type", "name", "email", "other_ids"),
        ),
        spread(
            [item.object for item in items],
            Given,
            _object,
            text_columns("item", "title", "item_type", "assignee")
            | text_columns("task", "task_title", "task_type", "due")
            | {"task_maximum": NUMBER},
        ),
        spread(
            [item.generated if item.action in ("Graded", None) else NULL for item in items],
            Given,
            _result,
            {"result": TEXT, "points": NUMBER, "maximum": NUMBER},
        ),
        spread([i.group for i in items], Given, _course, text_columns("course", "course_title")),
        spread(
            [item.membership for item in items],
            Given,
            _membership,
            text_columns("membership", "member", "roles"),
        ),
        spread([item.edApp for item in items], Given, lambda app: (_id(app),), {"app": TEXT}),
    )


def _as_event(entity: Item) -> Item:
    """The entity in the place where events refer to its like."""

    def text(given: Given) -> Raw:
        return Raw(msgspec.json.encode(given))

    places = {PLACES.get(entity.type, "object"): text(entity)}
    if entity.type == "Membership":
        places |= {"actor": text(entity.member), "group": text(entity.organization)}
    return msgspec.structs.replace(Item(type=entity.type), **places)


def _actor(given: Given) -> tuple[str | None, ...]:
    actor = _entity(given)
    return actor.id, actor.type, actor.name, *_identifiers(actor.otherIdentifiers or [])


def _object(given: Given) -> tuple[Any, ...]:
    thing = _entity(given)
    task = _entity(thing.assignable or thing)
    return (
        *(thing.id, thing.name, thing.type, _id(thing.assignee)),
        *(task.id, task.name, task.type, task.dateToSubmit or None, task.maxScore),
    )


def _result(given: Given) -> tuple[Any, ...]:
    result = _entity(given)
    return result.id, result.scoreGiven, result.maxScore


def _course(given: Given) -> tuple[str | None, ...]:
    group = _entity(given)
    while group.type == "Group" and group.subOrganizationOf:
        group = _entity(group.subOrganizationOf)
    return group.id or None, group.name or group.courseNumber or None


def _membership(given: Given) -> tuple[str | None, ...]:
    membership = _entity(given)
    return membership.id, _id(membership.member), " ".join(membership.roles or []) or None


def _entity(given: Given) -> Entity:
    return Entity(given) if isinstance(given, str) else given or Entity()


def _id(given: Given) -> str | None:
    return given.id if isinstance(given, Entity) else given


def _identifiers(given: list[Identifier | str]) -> tuple[str | None, str | None]:
    """The e-mail address, and the others."""
    kinds = {i.identifier: i.identifierType for i in given if isinstance(i, Identifier)}
    email = next((text for text, kind in kinds.items() if kind == "EmailAddress"), None)
    return email, "\n".join(text for text in kinds if text and text != email) or None


LAYOUT = Layout(
    "Caliper events",
    lambda record: (
        {"actor", "eventTime"} <= record.keys() or "/caliper/" in str(record.get("@context"))
    ),
    rb'"eventTime"\s*:|ctx\\?/caliper',
    Item,
    _table,
)

recognise = LAYOUT.role_of


def read(sheets: list[Sheet], options: Options, parts: Parts) -> None:
    log = _with_descriptions(streams.stacked(sheets, LAYOUT.columns, ["time", "due"], options))
    action, student, task_type = pl.col("action"), pl.col("student"), pl.col("task_type")
    is_marking = action.eq_missing("Graded")
    is_task = (pl.col("type").is_in(TASK_EVENTS) | task_type.is_in(TASKS) | is_marking) & (
        task_type.ne_missing("AssessmentItem")
    )
    is_person = pl.col("actor_type").eq_missing("Person") | (
        pl.col("actor_type").is_null() & student.is_not_null() & student.ne_missing(pl.col("app"))
    )
    own_roles = pl.when(pl.col("member").fill_null(student) == student).then("roles")
    is_staff = own_roles.str.contains(STAFF_ROLE)
    marks_another = is_marking & (pl.col("assignee") != student)
    log = log.with_columns(
        pl.col("maximum").fill_null(pl.col("task_maximum")),
        is_staff=is_person & is_staff,
        seems_staff=is_person & is_staff.is_null() & marks_another,
        is_studying=~is_staff | (pl.col("type") == "AssessmentItemEvent"),
        task=pl.when(is_task).then("task"),
        points=pl.when(is_marking).then("points"),
        is_hand_in=(action == "Submitted")
        | ((action == "Completed") & pl.col("type").is_in(TASK_EVENTS)),
        is_activity=action.is_not_null() & ~is_marking,
    )
    is_whole_mark = pl.all_horizontal(pl.col("task", "assignee", "points").is_not_null())
    log = streams.skipping(
        log,
        {
            "a description, not an event": action.is_null() & (pl.col("type") != "Membership"),
            "a repeat of an event": streams.is_repeat(log["id"]),
            "with no time": action.is_not_null() & pl.col("time").is_null(),
            "marking with no mark for a whole task": is_marking & ~is_whole_mark,
            "not done by a person": (~is_marking & ~is_person) | (action == "TimedOut"),
        },
    )
    log = streams.with_courses_inferred(_with_marks_credited(log, is_marking))
    # A class list has the number at the end of an id such as https://example.edu/users/554433.
    ending = student.str.replace(r"^.*[/:]", "")
    log = log.with_columns(
        other_ids=pl.concat_str(ending, "other_ids", separator="\n", ignore_nulls=True)
    )
    log = streams.titled(streams.without_own_words(log, "item_type"), "item", "title", ["course"])
    log = streams.titled(log, "task", "task_title", ["course"])
    streams.hand_over(streams.titled(log, "course", "course_title"), sheets, parts)


def _with_descriptions(log: pl.DataFrame) -> pl.DataFrame:
    """An entity that is described once, in any file, may be a bare id everywhere else."""
    log = streams.described(log, "student", "actor_type", "name", "email", "other_ids")
    log = streams.described(log, "membership", "member", "roles", "course")
    log = streams.described(log, "course", "course_title")
    log = streams.described(log, "result", "points", "maximum")
    # An attempt stands for the task that it is an attempt at.
    task = pl.col("task")
    log = log.with_columns(task=pl.when(task != pl.col("item")).then(task))
    log = streams.described(log, "item", "title", "item_type", "assignee", "task")
    log = log.with_columns(task.fill_null(pl.col("item")))
    dues = [name for name in log.columns if name.startswith("due")]
    return streams.described(log, "task", "task_title", "task_type", "task_maximum", *dues)


def _with_marks_credited(log: pl.DataFrame, is_marking: pl.Expr) -> pl.DataFrame:
    """A mark belongs to the assignee. Staff who gave it are remembered in a row of their own."""
    signs = ["is_staff", "seems_staff"]
    markers = log.filter(is_marking, pl.any_horizontal(signs))
    markers = markers.unique(["course", "student", *signs], maintain_order=True)
    credited = log.with_columns(
        pl.when(~is_marking).then(pl.col("name", "email", "other_ids", "is_studying", *signs)),
        student=pl.when(is_marking).then("assignee").otherwise("student"),
    )
    if markers.is_empty():
        return credited
    return stack([credited, markers.with_columns(is_extra=True, skipped=pl.lit("naming a marker"))])
