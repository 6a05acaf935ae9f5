"""Which course each table belongs to, and when each course began."""

from collections import Counter
from datetime import datetime
from pathlib import PurePath

import polars as pl

from earlybell.errors import InputError
from earlybell.readers.parts import DEFAULT_COURSE, PERSON, Part, Parts, Roster, stack
from earlybell.tables import ENROLMENT, ID, SCHEMAS, TIME, Tables, conform
from earlybell.words import full_day, listing

# Activity is substantial once this share of the class takes part in one week.
SUBSTANTIAL = 0.25


def name_courses(parts: Parts) -> list[str]:
    """Give the only course's name to the tables that have none. Returns the courses' names."""
    dated = [*parts.events, *parts.submissions, *parts.work]
    about = [*parts.courses, *parts.tasks]
    names = _names_in([*parts.people, *(part.table for part in [*dated, *parts.rosters])])
    if not names:
        names = _names_in([part.table for part in about]) or [DEFAULT_COURSE]
    # A file with a list of people goes to the course that they fit.
    with_people = {roster.account.file for roster in parts.rosters if PERSON in roster.table}
    nameless = [part for part in [*dated, *about, *parts.rosters] if "course" not in part.table]
    unnamed = [
        part
        for part in nameless
        if not (isinstance(part, Roster) or part.account.file in with_people)
    ]
    if unnamed and len(names) > 1:
        raise InputError(
            f'{unnamed[0].account.file} has no "course" column, and the other files hold several '
            f"courses ({listing(names, 3)}). Add the column, put it in a folder named "
            f"course={names[0]}, or give one course at a time."
        )
    files = {part.account.file for part in unnamed}
    for name, copies in Counter(PurePath(file).name for file in files).items():
        if copies > 1:
            raise InputError(
                f'{copies} files are called {name} and have no "course" column, so they could be '
                "one course or several. Add the column, or rename them if they are one course."
            )
    if len(names) == 1:
        for part in nameless:
            part.table = part.table.with_columns(course=pl.lit(names[0], ID))
    return names


def share_courses(parts: Parts) -> None:
    """What a file says of its tasks belongs to the course in which its people were found."""
    courses = {part.account.file: part.table["course"].first() for part in parts.work}
    for part in parts.tasks:
        if "course" not in part.table:
            part.table = part.table.with_columns(course=pl.lit(courses.get(part.account.file), ID))


def _names_in(tables: list[pl.DataFrame]) -> list[str]:
    return sorted(
        {name for table in tables if "course" in table for name in table["course"].unique()}
    )


def courses_table(given: list[Part], tables: Tables, start: datetime | None) -> pl.DataFrame:
    """A row for each course that has students. A start that nothing states is worked out."""
    stated = conform(stack([part.table for part in given]), "courses")
    stated = stated.select(*SCHEMAS["courses"]).unique()
    twice = stated.filter(pl.col("course").is_duplicated())
    if twice.height:
        raise InputError(
            f"{given[0].account.file} describes the course {twice['course'][0]} twice, in "
            "different ways. Keep one row for each run, each with a name of its own."
        )
    courses = (
        tables.students.select(pl.col("course").unique())
        .join(stated, on="course", how="left")
        .sort("course")
    )
    if start is not None:
        stands = pl.col("start") if courses.height > 1 else pl.lit(None, TIME)
        courses = courses.with_columns(start=pl.coalesce(stands, start))
    unknown = courses.filter(pl.col("start").is_null())["course"].to_list()
    if not unknown:
        return courses
    inferred = _first_busy_mondays(tables.only(unknown))
    for course, monday in inferred.sort("course").rows():
        tables.account.notes.append(
            f"{course} is taken to start on {full_day(monday)}, the Monday of its first "
            "substantial student activity. If that is wrong, give --start."
        )
    return courses.update(inferred, on="course").sort("course")


def _first_busy_mondays(tables: Tables) -> pl.DataFrame:
    work = tables.submissions.select(
        *ENROLMENT, time=pl.coalesce("first_submitted", "submitted", "graded")
    )
    class_size = tables.students.group_by("course").len("class_size")
    active = pl.col("active")
    busiest, substantial = active.max().over("course"), SUBSTANTIAL * pl.col("class_size")
    enough = pl.when(busiest >= substantial).then(substantial).otherwise(busiest / 2)
    return (
        pl.concat([tables.events.select(*ENROLMENT, "time"), work.drop_nulls()])
        .lazy()
        .select(*ENROLMENT, start=pl.col("time").dt.truncate("1w"))
        .unique()
        .group_by("course", "start")
        .len("active")
        .join(class_size.lazy(), on="course")
        .filter(active >= enough)
        .group_by("course")
        .agg(pl.col("start").min())
        .collect()
    )
