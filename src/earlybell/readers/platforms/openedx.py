"""Open edX tracking logs."""

from typing import Any

import polars as pl
from msgspec import Raw, Struct

from earlybell.readers.opening.fields import table, text_columns, texts
from earlybell.readers.opening.records import Layout
from earlybell.readers.options import Options
from earlybell.readers.parts import Parts, stack
from earlybell.readers.platforms import streams
from earlybell.readers.sheet import Sheet
from earlybell.tables import FLAG, NUMBER, OFFSET_SUFFIX, TEXT

HEADERS: list[str] = []

ENROLLING = {"edx.course.enrollment.activated": True, "edx.course.enrollment.deactivated": False}
GRADED = "edx.grades.subsection.grade_calculated"
BACKGROUND = r"^edx\.(grades|certificate|cohort|completion|ace|bi|course\.(grade|enrollment))\."
# The server logs each of these again, with the result.
BROWSER_DOUBLES = [
    "problem_check",
    "problem_graded",
    "problem_reset",
    "problem_save",
    "problem_show",
]
# Requests that a page makes by itself, or that are also logged under an event's name.
NO_PAGE = (
    r"/handler(_noauth)?/|/api/|/modx/|\.js$|/jsi18n/|/event$|/about$"
    r"|/discussion/.*/(create|reply|update|delete|inline|(un|up)vote|(un)?follow)$"
)
STAFF_EVENT = r"/instructor/api/|^edx\.instructor\."
# A request for the dashboard, or for the course's outline in Studio, is logged even if refused.
DASHBOARD = r"/instructor(/|$)"
STUDIO = r"^/course/(course-v1:[^/]+|[^/]+/[^/]+/[^/]+)$"
STAFF_IN_FORUM = ("Administrator", "Moderator")
BLOCK_ID = r'"id": ?"([^"]+)"'
NO_MARK = (None, None, None, None)


class Module(Struct, gc=False):
    usage_key: str | None = None


class Context(Struct, gc=False):
    course_id: str | None = None
    user_id: int | str | None = None
    module: Module | None = None


class Details(Struct, gc=False):
    """Each kind of event has fields of its own, so their types are not known."""

    user_id: Any = None
    course_id: Any = None
    id: Any = None
    problem_id: Any = None
    commentable_id: Any = None
    block_id: Any = None
    user_course_roles: Any = None
    user_forums_roles: Any = None
    first_attempted: Any = None
    weighted_graded_earned: Any = None
    weighted_graded_possible: Any = None


class Event(Struct, gc=False):
    time: str
    event_type: str | None = None
    name: str | None = None
    event_source: str | None = None
    username: str | None = None
    context: Context | None = None
    event: Details | str | list[Raw] | float | bool | None = None


NO_CONTEXT = Context()
DETAILS = {
    "place": pl.UInt32(),
    **text_columns("its_course", "its_item", "about", "task", "attempted"),
    **dict.fromkeys(["points", "maximum"], NUMBER),
    "is_staff": FLAG,
}


def _table(events: list[Event]) -> pl.DataFrame:
    contexts = [event.context or NO_CONTEXT for event in events]
    common = texts(
        time=[event.time for event in events],
        action=[event.event_type or event.name for event in events],
        source=[event.event_source for event in events],
        student=[event.username for event in events],
        user_id=[context.user_id for context in contexts],
        course=[context.course_id for context in contexts],
        item=[context.module and context.module.usage_key for context in contexts],
        text=[event.event if type(event.event) is str else None for event in events],
    )
    detailed = (
        (place, *_details(event.event, (event.event_type or event.name) == GRADED))
        for place, event in enumerate(events)
        if type(event.event) is Details
    )
    # A browser sends its details as JSON within the JSON.
    in_text = pl.when(pl.col("source") != "server").then(pl.col("text").str.extract(BLOCK_ID))
    return (
        common.with_row_index("place")
        .join(table(detailed, DETAILS), on="place", how="left", maintain_order="left")
        .with_columns(
            course=pl.coalesce("course", "its_course"),
            item=pl.coalesce("item", "its_item", in_text),
        )
        .drop("place", "text", "its_course", "its_item")
    )


def _details(details: Details, is_grade: bool) -> tuple[Any, ...]:
    in_forum = details.user_forums_roles if isinstance(details.user_forums_roles, list) else []
    return (
        _text(details.course_id),
        _text(details.problem_id or details.commentable_id or details.id),
        _text(details.user_id),
        *(_mark(details) if is_grade else NO_MARK),
        bool(details.user_course_roles) or any(role in STAFF_IN_FORUM for role in in_forum),
    )


def _text(value: object) -> str | None:
    return str(value) if value and isinstance(value, str | int) else None


def _mark(details: Details) -> tuple[Any, ...]:
    """Grades are also worked out for subsections that were not tried or are not graded."""
    points, maximum = details.weighted_graded_earned, details.weighted_graded_possible
    attempted = _text(details.first_attempted)
    is_mark = isinstance(points, int | float) and isinstance(maximum, int | float)
    if is_mark and 0 <= points < 1e9 and 0 < maximum < 1e9 and attempted not in (None, "None"):
        return _text(details.block_id), attempted, float(points), float(maximum)
    return NO_MARK


LAYOUT = Layout(
    "Open edX tracking log",
    lambda record: (
        {"event_type", "time"} <= record.keys()
        and ("event_source" in record or {"username", "context"} <= record.keys())
    ),
    rb'"event_source"\s*:',
    Event,
    _table,
)

recognise = LAYOUT.role_of


def read(sheets: list[Sheet], options: Options, parts: Parts) -> None:
    log = streams.stacked(sheets, LAYOUT.columns, ["time", "attempted"], options, is_utc=True)
    action, source = pl.col("action"), pl.col("source")
    is_request = action.str.starts_with("/")
    log = log.with_columns(
        enrols=action.replace_strict(ENROLLING, default=None),
        is_staff=pl.col("is_staff") | action.str.contains(STAFF_EVENT),
        seems_staff=action.str.contains(f"{DASHBOARD}|{STUDIO}"),
        is_studying=action == "problem_check",
        course=pl.coalesce("course", action.str.extract(STUDIO)),
    ).with_columns(is_activity=pl.col("enrols").is_null() & pl.col("task").is_null())
    is_activity = pl.col("is_activity")
    has_server_copies = ((action == "problem_check") & (source == "server")).any().over("file")
    log = streams.skipping(
        _under_usernames(log),
        {
            "with no time or no kind": pl.col("time").is_null() | action.is_null(),
            "done by the platform in the background": is_activity
            & (action.str.contains(BACKGROUND) | source.eq_missing("task")),
            "by nobody who was signed in": pl.col("student").is_null(),
            streams.NO_COURSE: pl.col("course").is_null(),
            "the browser's copy of a server event": action.is_in(BROWSER_DOUBLES)
            & (source == "browser")
            & has_server_copies,
            "a request that is no page of the course": is_request & action.str.contains(NO_PAGE),
        },
    ).with_columns(
        item=pl.when(is_request).then(action.str.replace(r"[?#].*", "")).otherwise("item"),
        action=pl.when(is_request).then(pl.lit("page_view")).otherwise(action),
    )
    streams.hand_over(_with_hand_ins(log), sheets, parts)


def _under_usernames(log: pl.DataFrame) -> pl.DataFrame:
    """Enrolments and grades give only the number of the student, who may not be the one acting."""
    student, user_id, is_activity = pl.col("student"), pl.col("user_id"), pl.col("is_activity")
    names = (
        log.select("user_id", "student", "time")
        .drop_nulls()
        .group_by("user_id", "student")
        .agg(pl.max("time"))
        .sort("time", "student")
        .unique("user_id", keep="last")
    )
    number = pl.when(is_activity).then(user_id).otherwise("about")
    username = number.replace_strict(
        names["user_id"], names["student"], default=None, return_dtype=TEXT
    )
    # Management commands are logged under this name.
    as_logged = pl.when(is_activity & (student != "anonymous")).then(student)
    return log.with_columns(student=pl.coalesce(username, as_logged, number), other_ids=number)


def _with_hand_ins(log: pl.DataFrame) -> pl.DataFrame:
    """A grade may be worked out again at any time, so the first attempt stands for the hand-in."""
    graded = log.filter(pl.col("skipped").is_null(), pl.col("attempted").is_not_null())
    if graded.is_empty():
        return log
    attempts = graded.drop("points", "maximum", "time", "time" + OFFSET_SUFFIX).rename(
        lambda name: name.replace("attempted", "time")
    )
    return stack([log, attempts.with_columns(is_hand_in=True, is_extra=True)])
