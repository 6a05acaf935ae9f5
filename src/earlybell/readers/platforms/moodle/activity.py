"""From logs to events, people and hand-ins."""

import polars as pl

from earlybell.errors import InputError
from earlybell.readers.parts import (
    APART,
    OTHER_IDS,
    STAFF,
    Part,
    Parts,
    Work,
    stack,
    without_overlap,
)
from earlybell.readers.platforms.moodle import deeds, rows
from earlybell.readers.platforms.moodle.deeds import deed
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
    log = _merged(files)
    names = _module_names(log)
    few = _with_places(log.filter(deed.is_not_null())).join(
        names, on=MODULE, how="left", maintain_order="left"
    )
    people = people_in(log, few)
    hand_ins = _hand_ins(few)
    parts.people.append(_with_signatures(people, few))
    parts.work.append(Work(hand_ins, files[0].account, is_set_to_all=True))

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
    skipped = log.drop_nulls("skipped").group_by("file", "skipped").len().sort("skipped")
    for number, why, count in skipped.rows():
        files[number].account.skip(why, count)
    own = log.filter(pl.col("skipped").is_null()).drop("skipped").reverse()
    own = own.with_columns(pl.col("event").cast(pl.String), count=pl.lit(1, pl.Int64))
    for (number,), events in own.group_by("file") if len(files) > 1 else [((0,), own)]:
        parts.events.append(Part(events.drop("file"), files[number].account))
    return few


def with_signature(people: pl.DataFrame) -> pl.DataFrame:
    """For a download's rows of `name` and `submitted`."""
    ids = [OTHER_IDS] if OTHER_IDS in people else []
    name = pl.col("name") if "name" in people else pl.lit(None, pl.String)
    return people.with_columns(
        pl.concat_list(*ids, _signature(name, pl.col("submitted"))).alias(OTHER_IDS)
    )


def _signature(name: pl.Expr, handed_in: pl.Expr) -> pl.Expr:
    """An id that tells namesakes apart, since a worksheet has the same minute of hand-in."""
    letters = name.str.to_lowercase().str.extract_all(r"\w+").list.sort().list.join(" ")
    return letters + handed_in.dt.to_string(" at %F %R")


def _merged(files: list[Part]) -> pl.DataFrame:
    if len(files) == 1:
        return files[0].table
    _refuse_two_zones(files)
    has_seconds = all((file.table["time"].dt.second() > 0).any() for file in files)
    has_wording = all(file.table["wording"].is_not_null().any() for file in files)
    for file in files:
        file.table = file.table.with_columns(moment=time if has_seconds else time.dt.truncate("1m"))
    same = ["course", "moment", "wording" if has_wording else "student"]
    return stack(without_overlap(files, same))


def _refuse_two_zones(files: list[Part]) -> None:
    """Such downloads would not merge, but double."""
    once = pl.concat(
        file.table.drop_nulls("wording")
        .unique("wording", keep="none")
        .select("course", "wording", "time", "file")
        for file in files
    ).sort("file")
    gap = time.dt.truncate("1m") - time.dt.truncate("1m").first()
    gaps = once.with_columns(
        gap=gap.over("course", "wording").dt.total_minutes(),
        first=pl.col("file").first().over("course", "wording"),
    ).filter(pl.col("file") != pl.col("first"))
    is_zone = (pl.col("gap") != 0) & (pl.col("gap") % 15 == 0) & (pl.col("gap").abs() < 27 * 60)
    apart = gaps.group_by("first", "file").agg(shifted=is_zone.sum(), shared=pl.len())
    for first, second, shifted, shared in apart.sort("first", "file").rows():
        if shifted >= max(5, shared / 2):
            raise InputError(
                f"{files[first].account.file} and {files[second].account.file} hold the same "
                "events at different hours, so they were downloaded in different time zones. "
                "Leave one out, or have one person download both."
            )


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


def _owner() -> pl.Expr:
    """Whose work it is, even if staff handed it in."""
    return pl.coalesce("target", "student")


def _with_signatures(people: pl.DataFrame, few: pl.DataFrame) -> pl.DataFrame:
    namesakes = people.drop_nulls("name").filter(pl.len().over("course", "name") > 1)
    signatures = (
        few.filter(deed.is_in([deeds.HANDS_IN, deeds.ENDS_QUIZ]))
        .select("course", "time", student=_owner())
        .join(namesakes, on=ENROLMENT)
        .group_by(ENROLMENT)
        .agg(_signature(pl.col("name"), time).alias(OTHER_IDS))
    )
    return people.join(signatures, on=ENROLMENT, how="left")


def _hand_ins(few: pl.DataFrame) -> pl.DataFrame:
    """When work was handed in, taken back and marked, by the student or for them."""
    handed, removed, marked = pl.col("handed"), pl.col("removed"), pl.col("marked")
    work = few.select(
        "course",
        "task",
        "task_id",
        pl.col(f"^{TIME_OFFSET}$"),
        student=_owner(),
        handed=pl.when(deed.is_in([deeds.HANDS_IN, deeds.ENDS_QUIZ])).then(time),
        removed=pl.when(deed == deeds.TAKES_BACK).then(time),
        marked=pl.when(deed == deeds.GRADES).then(time),
    ).filter(pl.any_horizontal(pl.col("handed", "removed", "marked").is_not_null()))
    times = {
        "submitted": pl.when((handed.max() > removed.max()).fill_null(True)).then(handed.max()),
        "first_submitted": pl.when(
            handed.min() < pl.max_horizontal(handed.max(), removed.max())
        ).then(handed.min()),
        "retracted": removed.min(),
        "resubmitted": handed.filter(handed > removed.min()).min(),
        "graded": marked.max(),
    }
    whole = (
        work.drop_nulls(["student", "task"]).group_by(*ENROLMENT, "task", "task_id").agg(**times)
    )
    if TIME_OFFSET not in work:
        return whole
    offsets = work.select(TIME_OFFSET, time=pl.coalesce(handed, removed, marked)).unique("time")
    return whole.with_columns(
        pl.col(name)
        .replace_strict(offsets["time"], offsets[TIME_OFFSET], default=None)
        .alias(name + OFFSET_SUFFIX)
        for name in times
    )
