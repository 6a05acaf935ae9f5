"""What the readers of event streams share: from rows of who did what to events, people and work.

A reader stacks its sheets with `stacked`, fills in what it knows of `MEANINGS`, and calls
`hand_over`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import polars as pl
import polars.selectors as cs

from earlybell.errors import InputError
from earlybell.readers.options import Options
from earlybell.readers.parts import APART, OTHER_IDS, STAFF, Part, Parts, Roster, Work, stack
from earlybell.readers.sheet import ROW, Sheet
from earlybell.readers.times import EARLIEST, LATEST, read_times
from earlybell.tables import ENROLMENT, FLAG, ID, NUMBER, OFFSET_SUFFIX, TEXT, TIME, FileAccount
from earlybell.words import listing

MEANINGS: dict[str, pl.DataType] = {
    **dict.fromkeys(["course", "student", "name", "email", "action", "item", "task"], TEXT),
    # Further ids of the person, with a line break between them.
    "other_ids": TEXT,
    # Why the row is of no use. It can still show that someone `is_staff`.
    "skipped": TEXT,
    **dict.fromkeys(["is_staff", "is_activity", "is_hand_in"], FLAG),
    # True for an enrolment and false for its end.
    "enrols": FLAG,
    # For a second row made of one record, which the file's account does not count.
    "is_extra": FLAG,
    **dict.fromkeys(["score", "points", "maximum"], NUMBER),
    "due": TIME,
}
ISO = "%Y-%m-%dT%H:%M:%S%.f"
NO_COURSE = "outside any course"

course, student, time, skipped = map(pl.col, ["course", "student", "time", "skipped"])


def stacked(
    sheets: list[Sheet],
    columns: Mapping[str, pl.DataType],
    times: Sequence[str],
    options: Options,
    is_utc: bool = False,
) -> pl.DataFrame:
    """All the sheets' rows, with their `times` read and the number of their `file`."""
    whole = stack([sheet.table for sheet in sheets])
    files = pl.Series([sheet.table.height for sheet in sheets]).cum_sum()
    for sheet in sheets:
        sheet.table = sheet.table.clear()
    # --column and --ignore may have moved any of the columns.
    log = whole.select(
        ROW,
        *(
            (pl.col(name) if name in whole else pl.lit(None)).cast(dtype, strict=False).alias(name)
            for name, dtype in columns.items()
        ),
        file=pl.lit(files).search_sorted(pl.int_range(pl.len()), "right"),
        skipped=pl.lit(None, TEXT),
    ).rechunk()
    for name in times:
        read = _usual_times(log[name], options)
        if read is None:
            read = stack(
                [
                    _any_times(Sheet(rows, sheets[file].account), name, options, is_utc)
                    for (file,), rows in log.select("file", ROW, name).group_by(
                        "file", maintain_order=True
                    )
                ]
            )
        log = log.with_columns(read.get_columns())
    return log


def _usual_times(text: pl.Series, options: Options) -> pl.DataFrame | None:
    """Nearly every stream is in ISO 8601 and UTC, which needs no decisions file by file."""
    clock = text.str.strip_suffix("+00:00").str.strip_suffix("Z")
    times = clock.str.to_datetime(ISO, time_unit="us", strict=False, cache=False)
    is_usual = times.is_between(EARLIEST, LATEST) & (clock != text)
    if is_usual.sum() < text.count():
        return None
    table = times.dt.replace_time_zone("UTC").to_frame()
    sheet = Sheet(table, FileAccount("", ""))
    return pl.DataFrame(read_times(sheet, {text.name: text.name}, options))


def _any_times(sheet: Sheet, name: str, options: Options, is_utc: bool) -> pl.DataFrame:
    """`is_utc` is for a platform whose times are in UTC even where they do not say so."""
    if is_utc:
        *offset, written = read_times(sheet, {name: name}, replace(options, timezone=None), True)
        east = pl.duration(minutes=pl.lit(offset[0]).fill_null(0) if offset else 0)
        in_utc = (pl.lit(written) - east).dt.replace_time_zone("UTC")
        sheet.table = sheet.table.with_columns(in_utc.alias(name))
    return pl.DataFrame(read_times(sheet, {name: name}, options, is_log=True))


def skipping(log: pl.DataFrame, reasons: Mapping[str, pl.Expr]) -> pl.DataFrame:
    """A row is skipped for the first reason that holds."""
    whys = (pl.when(holds).then(pl.lit(why)) for why, holds in reasons.items())
    return log.with_columns(skipped=pl.coalesce(skipped, *whys))


def is_repeat(ids: pl.Series) -> pl.Expr:
    # Most downloads repeat nothing, which the ids' hashes show sooner than the ids.
    if ids.drop_nulls().hash().n_unique() == ids.count():
        return pl.lit(False)
    return pl.lit(ids.is_not_null() & ~ids.is_first_distinct())


def described(log: pl.DataFrame, key: str, *details: str) -> pl.DataFrame:
    """What any row says of a thing holds for the rows that only give its id."""
    patchy = [name for name in details if 0 < log[name].null_count() < log.height]
    known = pl.col(key).is_not_null()
    return log.with_columns(
        pl.col(name).fill_null(pl.when(known).then(pl.col(name).last(ignore_nulls=True).over(key)))
        for name in patchy
    )


def titled(log: pl.DataFrame, column: str, title: str, within: Sequence[str] = ()) -> pl.DataFrame:
    """Ids give way to their newest titles, and stand beside a title that two things share."""
    name, iri = pl.col(title), pl.col(column)
    titles = (
        log.lazy()
        .select(*within, column, title, "time")
        .drop_nulls([column, title])
        .group_by(*within, column, title)
        .agg(time.max())
        .sort("time", title)
        .unique([*within, column], keep="last")
        .select(
            *within,
            column,
            shown=pl.when(pl.len().over(*within, title) == 1)
            .then(name)
            .otherwise(name + " (" + iri + ")"),
        )
        .collect()
    )
    log = log.join(
        titles, on=[*within, column], how="left", nulls_equal=True, maintain_order="left"
    )
    return log.with_columns(pl.coalesce("shown", iri).alias(column)).drop("shown", title)


def with_courses_inferred(log: pl.DataFrame) -> pl.DataFrame:
    """A row with no course takes its item's, or else its student's where there is only one."""
    if not 0 < log["course"].null_count() < log.height:
        return log
    named = course.drop_nulls()
    for key in ["task", "item", *["student"] * (log["course"].n_unique() == 2)]:
        only = pl.when(named.n_unique() == 1).then(named.first()).over(key)
        log = log.with_columns(course.fill_null(pl.when(pl.col(key).is_not_null()).then(only)))
    return skipping(log, {NO_COURSE: course.is_null()})


def hand_over(log: pl.DataFrame, sheets: list[Sheet], parts: Parts) -> None:
    accounts = [sheet.account for sheet in sheets]
    has_ids = "id" in log and not log["id"].filter(log["is_activity"]).has_nulls()
    absent = {name: pl.lit(None, dtype) for name, dtype in MEANINGS.items() if name not in log}
    has_courses = log["course"].null_count() < log.height
    log = (
        log.with_columns(**absent)
        .select(*MEANINGS, "file", "time", cs.ends_with(OFFSET_SUFFIX))
        .with_columns(
            pl.col("course", "student", "action", "item", "task").cast(ID),
            pl.col("is_extra", "is_staff").fill_null(False),
        )
    )
    people = _people(log.drop_nulls("course") if has_courses else log)
    if people[APART].is_not_null().any():
        log = skipping(log, {"done by staff": pl.col("is_staff").any().over(ENROLMENT)})
    count_skipped(log.filter(~pl.col("is_extra")), accounts)
    used = log.filter(skipped.is_null())
    if used.is_empty():
        raise _nothing_used(accounts[0])

    def placed(table: pl.DataFrame) -> pl.DataFrame:
        return table if has_courses else table.drop("course")

    if has_courses:
        parts.people.append(people)
    else:
        parts.rosters.append(Roster(placed(people), accounts[0], is_whole_class=False))
    events = used.filter("is_activity").select(
        *ENROLMENT,
        *_time_as("time"),
        "action",
        "item",
        "file",
        "is_extra",
        count=pl.lit(1, pl.Int64),
    )
    files = events.partition_by("file", "is_extra", as_dict=True, include_key=False)
    for (file, is_extra), rows in files.items():
        parts.events.append(
            Part(placed(rows), accounts[file], is_derived=is_extra, is_unrepeated=has_ids)
        )
    work = _work(used)
    if work.height:
        parts.work.append(Work(placed(work), accounts[0], is_set_to_all=True))
        deadlines = _deadlines(used, work)
        if deadlines.height:
            parts.tasks.append(Part(placed(deadlines), accounts[0]))


def count_skipped(log: pl.DataFrame, accounts: list[FileAccount]) -> None:
    counts = log.select("file", "skipped").drop_nulls().group_by("file", "skipped").len()
    for file, why, rows in counts.sort("skipped").rows():
        accounts[file].skip(why, rows)


def _nothing_used(account: FileAccount) -> InputError:
    reasons = listing(f"{rows:,} {why}" for why, rows in account.skipped.items())
    return InputError(
        f"{account.file} shows nothing that a student did in a course. Its rows: "
        f"{reasons or 'none'}. Export a time when students were at work, or leave it out."
    )


def _time_as(name: str) -> list[pl.Expr]:
    """The time and, if there is one, its offset."""
    offset = cs.by_name("time" + OFFSET_SUFFIX, require_all=False).as_expr()
    return [time.alias(name), offset.name.map(lambda _: name + OFFSET_SUFFIX)]


def _people(log: pl.DataFrame) -> pl.DataFrame:
    enrols = pl.col("enrols")
    enrolled, left = time.filter(enrols).min(), time.filter(~enrols).max()
    active = time.filter("is_activity")
    last_present = pl.max_horizontal(time.filter(enrols).max(), active.max())
    return (
        log.lazy()
        .filter(student.is_not_null(), skipped.is_null() | pl.col("is_staff"))
        .group_by(ENROLMENT)
        .agg(
            pl.col("name", "email").last(ignore_nulls=True),
            pl.col("other_ids").last(ignore_nulls=True).str.split("\n").alias(OTHER_IDS),
            pl.when(pl.col("is_staff").any()).then(pl.lit(STAFF)).alias(APART),
            # A row with no time is an entry in a list, which holds from the start.
            first_seen=pl.when(time.null_count() == 0).then(time.min()),
            enrolled=pl.when((enrolled <= active.min()).fill_null(True)).then(enrolled),
            withdrawn=pl.when((left > last_present).fill_null(True)).then(left),
        )
        .sort(ENROLMENT)
        .collect()
    )


def _work(used: pl.DataFrame) -> pl.DataFrame:
    """The first and last hand-in, and the last mark."""
    keys = [*ENROLMENT, "task"]
    rows = used.drop_nulls(["task", "time"]).sort("time", maintain_order=True)
    handed = rows.filter("is_hand_in")
    marked = rows.filter(pl.any_horizontal(pl.col("score", "points").is_not_null()))
    last = handed.unique(keys, keep="last", maintain_order=True)
    first = handed.unique(keys, keep="first").join(last, [*keys, "time"], "anti", nulls_equal=True)
    marks = marked.unique(keys, keep="last", maintain_order=True)
    # The rows of one student and task are merged with those of any other file.
    return stack(
        [
            last.select(*keys, *_time_as("submitted")),
            first.select(*keys, *_time_as("first_submitted")),
            marks.select(*keys, "score", "points", "maximum", *_time_as("graded")),
        ]
    )


def _deadlines(used: pl.DataFrame, work: pl.DataFrame) -> pl.DataFrame:
    task = ["course", "task"]
    newest = used.drop_nulls("due").sort("time", maintain_order=True).unique(task, keep="last")
    return newest.join(work, on=task, how="semi", nulls_equal=True).select(
        *task, "due", pl.col(f"^due{OFFSET_SUFFIX}$")
    )
