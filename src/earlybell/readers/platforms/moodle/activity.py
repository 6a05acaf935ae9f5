"""From logs to events, people and hand-ins."""

import polars as pl

from earlybell.readers.parts import APART, STAFF, Part, Parts, Work, count_skipped
from earlybell.readers.platforms.moodle import deeds, rows
from earlybell.readers.platforms.moodle.deeds import deed
from earlybell.readers.platforms.moodle.hand_ins import hand_ins, with_signatures
from earlybell.readers.platforms.moodle.overlap import merged
from earlybell.readers.platforms.moodle.people import people_in
from earlybell.readers.platforms.moodle.rows import Log
from earlybell.tables import ENROLMENT, ID, OFFSET_SUFFIX

MODULE = ["course", "module"]
TIME_OFFSET = "time" + OFFSET_SUFFIX

time, context = pl.col("time"), pl.col("context")


def add_activity(logs: list[tuple[str, Log]], parts: Parts) -> pl.DataFrame:
    """Takes each log with its course, the newest first. Returns the deeds, each with its `task`."""
    files = [
        Part(log.rows.with_columns(course=pl.lit(course, ID), file=pl.lit(number)), log.account)
        for number, (course, log) in enumerate(logs)
    ]
    log = merged(files)
    names = _module_names(log)
    few = _with_places(log.filter(deed.is_not_null())).join(
        names, on=MODULE, how="left", maintain_order="left"
    )
    people = people_in(log, few)
    work = hand_ins(few, log.group_by("course").agg(log_begins=time.min()))
    parts.people.append(with_signatures(people, few))
    parts.work.append(Work(work, files[0].account, is_set_to_all=True))

    staff = people.filter(pl.col(APART) == STAFF).select(*ENROLMENT, is_staff=True)
    log = (
        log.lazy()
        .join(staff.lazy(), on=ENROLMENT, how="left", maintain_order="left")
        .join(names.lazy(), on=MODULE, how="left", maintain_order="left")
        .select(
            *ENROLMENT,
            "time",
            pl.col(f"^{TIME_OFFSET}$"),
            action=pl.coalesce("action", "event"),
            item=pl.coalesce("item", context),
            event="event",
            file="file",
            skipped=pl.coalesce("skipped", rows.because({rows.BY_STAFF: pl.col("is_staff")})),
        )
        .collect()
    )
    count_skipped(log, [file.account for file in files])
    own = log.filter(pl.col("skipped").is_null()).drop("skipped").reverse()
    own = own.with_columns(pl.col("event").cast(pl.String), count=pl.lit(1, pl.Int64))
    for (number,), events in (
        own.group_by("file", maintain_order=True) if len(files) > 1 else [((0,), own)]
    ):
        parts.events.append(Part(events.drop("file"), files[number].account))
    return few


def _module_names(log: pl.DataFrame) -> pl.DataFrame:
    """An activity is known by its number, and shown by its newest title, which may have changed
    between downloads. The number is added where titles repeat or the activity was deleted."""
    titles = (
        log.lazy()
        .drop_nulls("module")
        .group_by(*MODULE, "context")
        .agg(time.max())
        .group_by(MODULE)
        .agg(title=context.sort_by(time, context).drop_nulls().last().cast(pl.String))
        .collect()
    )
    title, module = pl.col("title"), pl.col("module").cast(pl.String)

    def unique(name: pl.Expr) -> pl.Expr:
        is_clear = (pl.len().over("course", name) == 1) & title.str.contains(":", literal=True)
        numbered = name.fill_null("Activity") + " #" + module
        return pl.when(is_clear | (title == module)).then(name).otherwise(numbered).cast(ID)

    return titles.select(
        *MODULE,
        item=unique(title),
        task=unique(title.str.replace(r"^[^:]+:\s*", "")),
        task_id=pl.when(module.str.contains(r"^\d+$")).then(module),
    )


def _with_places(few: pl.DataFrame) -> pl.DataFrame:
    """A role may be given for one activity alone, as to a student who moderates a forum."""
    enrolled_in = context.filter(deed == deeds.ENROLS).first().over("course")
    by_title = context.cast(pl.String).str.contains(f"(?i)^({rows.COURSE_WORDS}) ?:")
    is_of_course = (by_title | (context == enrolled_in).fill_null(False)).fill_null(True)
    return few.with_columns(is_of_course=is_of_course & pl.col("module").is_null())
