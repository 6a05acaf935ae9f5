"""xAPI statements, from any learning record store."""

import hashlib

import polars as pl

from earlybell.errors import InputError
from earlybell.readers.options import Options
from earlybell.readers.parts import Parts, stack
from earlybell.readers.platforms import streams
from earlybell.readers.platforms.xapi.statements import INSTRUCTOR, LAYOUT, LEARNER, PERSON
from earlybell.readers.sheet import Sheet
from earlybell.tables import TEXT

__all__ = ["HEADERS", "LAYOUT", "read", "recognise"]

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
        is_activity=~is_marking & enrols.is_null(),
        is_studying=action == "answered",
    )
    is_idle_mark = is_marking & (pl.col("task").is_null() | ~has_mark)
    log = streams.skipping(log, {"marking with no mark for a whole task": is_idle_mark})
    log = streams.titled(streams.without_own_words(log, "kind"), "item", "title", ["course"])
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
    # A student who enrols themselves is named as their own instructor, and a peer as a marker.
    instructors = (
        valid.filter(pl.col("instructor_student") != pl.col("student"))
        .with_columns(is_staff=~pl.col("action").is_in(MARKING), seems_staff=True)
        .unique(["course", "is_staff", *INSTRUCTOR], maintain_order=True)
        .with_columns(pl.col(f"instructor_{name}").alias(name) for name in PERSON)
        .with_columns(skipped=pl.lit("naming an instructor"))
    )
    extras = [rows.drop("members").with_columns(is_extra=True) for rows in (members, instructors)]
    return stack([log.drop("members"), *extras]).drop(INSTRUCTOR)


def _with_one_id_each(log: pl.DataFrame) -> pl.DataFrame:
    """An address, its digest and its account are one person; one name on two sites is two."""
    student = pl.col("student")
    known = log.select("email", "student").drop_nulls().unique().sort("student")
    accounts = known.filter(student != pl.col("email")).unique("email", keep="none")
    owners = {email: email for email in known["email"]} | dict(accounts.rows())
    owners |= {
        hashlib.sha1(f"mailto:{email}".encode(), usedforsecurity=False).hexdigest(): owner
        for email, owner in owners.items()
    }
    if owners:
        log = log.with_columns(student.replace(owners))
    if log["site"].drop_nulls().n_unique() < 2:
        return log
    site = pl.col("site").str.to_lowercase().str.replace(r"^https?://", "").str.strip_chars("/")
    is_shared = site.drop_nulls().n_unique().over("student") > 1
    return log.with_columns(
        student=pl.coalesce(pl.when(is_shared).then(student + " (" + site + ")"), student)
    )
