"""Moodle's log download (Reports > Logs) in English.

The participants download needs no code of its own: it is a class list like any other.
"""

import polars as pl

from earlybell.errors import InputError
from earlybell.readers.options import Options
from earlybell.readers.parts import APART, STAFF, Part, Parts, Work, stack, without_overlap
from earlybell.readers.platforms.moodle import people as moodle_people
from earlybell.readers.sheet import Sheet
from earlybell.readers.times import read_times
from earlybell.tables import ENROLMENT, ID, OFFSET_SUFFIX
from earlybell.words import listing

REQUIRED = {"name": "User full name", "event": "Event name", "description": "Description"}
OPTIONAL = {
    "affected": "Affected user",
    "context": "Event context",
    "component": "Component",
    "origin": "Origin",
}
HEADERS = ["Time", *REQUIRED.values(), *OPTIONAL.values(), "IP address"]

HANDED_IN = ["a submission has been submitted.", "quiz attempt submitted"]
TAKEN_BACK = "submission removed."

happened, context, time = pl.col("happened"), pl.col("context"), pl.col("time")


def recognise(sheet: Sheet) -> str | None:
    own_headers = sum(sheet.has(header) for header in HEADERS[1:])
    return "Moodle log" if own_headers >= 3 and not sheet.has("student") else None


def read(sheets: list[Sheet], options: Options, parts: Parts) -> None:
    logs = [(sheet, _rows(sheet, options)) for sheet in sheets if sheet.table.height]
    if not logs:
        return
    # Where downloads overlap the first one's rows are kept, and the newest has today's names.
    logs.sort(key=lambda log: log[1].select(time.max()).item(), reverse=True)
    courses = _course_names([_course_of(sheet, rows) for sheet, rows in logs])
    downloads = [
        Part(rows.with_columns(course=pl.lit(course, ID), file=pl.lit(number)), sheet.account)
        for number, ((sheet, rows), course) in enumerate(zip(logs, courses, strict=True))
    ]
    log = stack(without_overlap(downloads, ["course", "time", "description"]))
    log = moodle_people.with_actors(_with_items(log))
    people = moodle_people.people_in(log)
    log = log.join(
        people.select(*ENROLMENT, APART), on=ENROLMENT, how="left", maintain_order="left"
    ).with_columns(
        skipped=pl.coalesce(
            "skipped", pl.when(pl.col(APART) == STAFF).then(pl.lit("done by staff"))
        ),
    )
    own = log.filter(pl.col("skipped").is_null())
    skipped = log.drop_nulls("skipped").group_by("file", "skipped").len().sort("skipped")
    for number, why, rows in skipped.rows():
        downloads[number].account.skip(why, rows)
    parts.people.append(people)
    parts.events += [
        Part(_events(rows), downloads[n].account)
        for (n,), rows in own.group_by("file", maintain_order=True)
    ]
    parts.work.append(Work(_hand_ins(log, people), downloads[0].account, is_set_to_all=True))


def _rows(sheet: Sheet, options: Options) -> pl.DataFrame:
    times = read_times(sheet, {"time": sheet.need("Time")}, options, is_log=True)
    sheet.refuse_any(times[-1].is_null(), sheet.need("Time"), "is no time. Download the log again.")
    described = sheet.table[sheet.need("Description")].is_not_null()
    if not described.any():
        cause = "is all that this column holds, and it tells people apart. Download the log again."
        sheet.refuse_any(~described, sheet.need("Description"), cause)
    columns = {name: pl.col(sheet.need(header)) for name, header in REQUIRED.items()} | {
        name: pl.col(found) if (found := sheet.find(header)) else pl.lit(None)
        for name, header in OPTIONAL.items()
    }
    text = {name: column.cast(pl.String) for name, column in columns.items()}
    return sheet.table.select(*times, **text).with_columns(
        pl.col("description", "origin").str.to_lowercase(),
        happened=pl.col("event").str.to_lowercase(),
    )


def _course_of(sheet: Sheet, rows: pl.DataFrame) -> tuple[str, str | None]:
    """The course's title and Moodle's number for it."""
    titled = rows.select(
        title=context.str.extract(r"(?i)^course: (.+)"), description="description"
    ).drop_nulls("title")
    titles = titled["title"].unique().sort()
    if titles.str.to_lowercase().n_unique() > 1:
        raise InputError(
            f"{sheet.name} is a log of several courses ({listing(titles, 3)}), and Moodle does not "
            "say which course each row belongs to. Download the log from within one course."
        )
    numbers = titled["description"].str.extract(r"course with (?:the )?id '(\d+)'").drop_nulls()
    return (titles[0] if len(titles) else "course"), (numbers[0] if len(numbers) else None)


def _course_names(courses: list[tuple[str, str | None]]) -> list[str]:
    """Logs of one course share a name even if it was retitled; two runs of one title do not."""
    title_of = {number: title for title, number in reversed(courses) if number}
    titles = list(title_of.values())
    names = {
        number: title if titles.count(title) == 1 else f"{title} ({number})"
        for number, title in title_of.items()
    }
    return [names[number] if number else title for title, number in courses]


def _with_items(log: pl.DataFrame) -> pl.DataFrame:
    """An activity is known by its number, and shown by its newest title, which may have changed
    between downloads. The number is added where titles repeat or the activity was deleted."""
    module = pl.col("module")
    log = log.with_columns(module=pl.col("description").str.extract(r"course module id '(\d+)'"))
    titles = (
        log.drop_nulls("module")
        .group_by("course", "module")
        .agg(title=context.sort_by(time, context).last())
    )

    def unique(title: pl.Expr) -> pl.Expr:
        is_clear = (pl.len().over("course", title) == 1) & (title != "Other")
        return pl.when(is_clear).then(title).otherwise(title.fill_null("Activity") + " #" + module)

    title = pl.col("title")
    names = titles.select(
        "course",
        "module",
        item=unique(title),
        task=unique(title.str.replace(r"(?i)^(assignment|quiz): ", "")),
    )
    log = log.join(names, on=["course", "module"], how="left", maintain_order="left")
    return log.with_columns(item=pl.coalesce("item", context))


def _events(own: pl.DataFrame) -> pl.DataFrame:
    component = pl.col("component")
    action = (
        pl.when(component.str.contains(r"(?i)^system$"))
        .then(pl.lit("Course"))
        .when(component.str.contains(r"(?i)submission"))
        .then(pl.lit("Assignment"))
        .otherwise(pl.coalesce(component, "event"))
    )
    # Moodle lists the newest first.
    return own.reverse().select(
        *ENROLMENT,
        "time",
        pl.col(f"^time{OFFSET_SUFFIX}$"),
        action=action.cast(ID),
        item=pl.col("item").cast(ID),
        count=pl.lit(1, pl.Int64),
        event="event",
    )


def _hand_ins(log: pl.DataFrame, people: pl.DataFrame) -> pl.DataFrame:
    """When work was handed in and taken back, by the student or for them.

    The log holds neither deadlines nor marks.
    """
    removal = happened == TAKEN_BACK
    owner = pl.col("description").str.extract(r"submitted by the user with id '(\d+)'").cast(ID)
    by_name = people.unique(["course", "name"], keep="none").select(
        "course", affected="name", for_whom="student"
    )
    rows = (
        log.filter(removal | happened.is_in(HANDED_IN))
        .join(by_name, on=["course", "affected"], how="left")
        .select(
            "course",
            student=pl.coalesce(owner, "for_whom", "student"),
            task=pl.col("task").cast(ID),
            handed=pl.when(~removal).then(time),
            removed=pl.when(removal).then(time),
        )
    )
    handed, removed = pl.col("handed"), pl.col("removed")
    return (
        rows.drop_nulls(["student", "task"])
        .group_by(*ENROLMENT, "task")
        .agg(
            submitted=pl.when((handed.max() > removed.max()).fill_null(True)).then(handed.max()),
            first_submitted=handed.min(),
            retracted=removed.min(),
            resubmitted=handed.filter(handed > removed.min()).min(),
        )
        .with_columns(
            pl.when(pl.col("first_submitted").ne_missing(pl.col("submitted"))).then(
                "first_submitted"
            )
        )
    )
