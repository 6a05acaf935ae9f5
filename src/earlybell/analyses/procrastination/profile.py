"""A table of enrolment and survey answers, joined to the students whom it describes."""

from collections import defaultdict
from dataclasses import dataclass

import polars as pl

from earlybell.errors import InputError
from earlybell.readers import persons
from earlybell.readers.joining.linking import Directory, Links
from earlybell.readers.options import Options
from earlybell.readers.ordinary import headers
from earlybell.readers.ordinary.columns import as_text, holds_ids, refuse_huge, typed, why_unusable
from earlybell.readers.ordinary.table import ID_HEADERS, id_column, open_table
from earlybell.readers.platforms import oulad
from earlybell.readers.sheet import Sheet, key, match
from earlybell.readers.sources import Source
from earlybell.readers.values import as_ids
from earlybell.tables import ENROLMENT, ID, Account
from earlybell.words import counted, listing

MOST_COLUMNS = 1000
YES = ["yes", "y", "true", "1", "sí", "si", "sim", "ja", "oui"]
NO = ["no", "n", "false", "0", "não", "nein", "non"]
# What the students table has of the course's end, under Earlybell's own names.
OUTCOMES = ["failed", "withdrawn", "level", "predicted_level"]


@dataclass(frozen=True)
class Profile:
    """`people` says whom each row of the sheet is about; `naming` are the columns that told."""

    sheet: Sheet
    people: pl.DataFrame
    naming: list[str]


def open_profile(source: Source, options: Options, account: Account) -> Profile:
    chosen = options.column.get("student")
    expected = [*ID_HEADERS, *persons.HEADERS, *options.column.values()]
    sheet = open_table(source, "profile", expected, account)
    if len(sheet.columns) > MOST_COLUMNS:
        raise InputError(
            f"{sheet.name} has {len(sheet.columns):,} columns, and a profile may have "
            f"{MOST_COLUMNS:,}. Give a row for each student and a column for each question."
        )
    student = id_column(sheet, chosen) or sheet.find(*ID_HEADERS)
    people = {values.name: values for values in persons.person_details(sheet)}
    if student and student not in persons.name_columns(sheet):
        people["student"] = as_ids(sheet.table[student]).cast(pl.String)
    if not people:
        raise InputError(
            f"{sheet.name} has no column that says who each row is; its columns are "
            f"{listing(sheet.columns, 8)}. Add the students' ids, names or e-mail addresses, or "
            "say which column has them, as in --column student=user."
        )
    course = sheet.find(options.column.get("course", "course"))
    run = [course] if course else [*map(sheet.need, oulad.RUN)] if sheet.has(*oulad.RUN) else []
    if run:
        people["course"] = sheet.table.select(pl.concat_str(run, separator="-")).to_series()
    return Profile(sheet, pl.DataFrame(people), [*filter(None, [student]), *run])


def roster_of(profile: Profile) -> pl.DataFrame:
    """The class, where the profile is all that there is."""
    people = profile.people.select(pl.col("^(course|student|name|email)$"))
    known_by = [name for name in ("student", "email", "name") if name in people]
    return (
        people.with_columns(student=pl.coalesce(known_by))
        .drop_nulls("student")
        .unique(
            [name for name in ENROLMENT if name in people or name == "student"], maintain_order=True
        )
    )


def linked(profile: Profile, students: pl.DataFrame, notes: list[str]) -> pl.DataFrame:
    """The sheet's columns as written, after course and student, for those who have a row."""
    sheet, directory = profile.sheet, Directory(Links([]))
    courses_of = defaultdict(list)
    for person in students.select(*ENROLMENT, "name", "email").to_dicts():
        directory.add(person)
        courses_of[person["student"]].append(person["course"])
    known_courses = {key(course) for course in students["course"].unique()}
    people = profile.people.to_dicts()
    # A column "Course" may as well hold the student's degree.
    names_courses = any(key(person.get("course") or "") in known_courses for person in people)
    rows: dict[tuple[str, str], int] = {}
    unsure = []
    for row, person in enumerate(people):
        fits = directory.candidates(person)
        places = [
            (course, student)
            for student in fits
            for course in courses_of[student]
            if not names_courses or key(person["course"] or course) == key(course)
        ]
        if len({student for _, student in places}) > 1:
            unsure.append(person.get("name") or person.get("student") or person.get("email"))
        elif not places:
            sheet.account.skip("of nobody in the class", 1)
        else:
            sheet.account.skip("replaced by a later row of the student", places[0] in rows)
            rows |= dict.fromkeys(places, row)
    sheet.account.skip("that fit several students", len(unsure))
    if not rows:
        raise _nobody_matches(profile, students)
    if without := students.height - len(rows):
        notes.append(f"{sheet.name} has no row for {counted(without, 'student')}.")
    if unsure:
        notes.append(
            f"In {sheet.name}, {listing(unsure)} could be more than one student. Add their ids."
        )
    who = pl.DataFrame(list(rows), dict.fromkeys(ENROLMENT, ID), orient="row")
    columns = [name for name in sheet.columns if name not in [*profile.naming, *ENROLMENT]]
    return who.hstack(sheet.table[list(rows.values())].select(columns).get_columns())


def _nobody_matches(profile: Profile, students: pl.DataFrame) -> InputError:
    theirs = roster_of(profile)["student"].head(3)
    return InputError(
        f"No row of {profile.sheet.name} matches a student: it has {listing(theirs) or 'no ids'}, "
        f"and the class has {listing(students['student'].head(3))}. Give the profile of this "
        "class, with the same ids, names or e-mail addresses; --column student=NAME says which "
        "column holds them."
    )


def usable(
    written: pl.DataFrame, file: str, options: Options, outcomes: list[str]
) -> tuple[pl.DataFrame, dict[str, str]]:
    """The answers as numbers or lower-case text, and why each other column is left out."""
    kept, left_out = written.select(ENROLMENT).get_columns(), {}
    for values in map(as_answers, written.drop(ENROLMENT)):
        if why := _why_not(values, options, outcomes):
            left_out[values.name] = why
        else:
            if values.dtype != pl.String:
                refuse_huge(values, file)
            kept.append(values)
    return pl.DataFrame(kept), left_out


def as_answers(values: pl.Series) -> pl.Series:
    """Yes and no are 1 and 0, so that one year's "Y" is the next year's "yes" or "TRUE"."""
    text = as_text(values)
    if text.count() and text.is_in([*YES, *NO]).all():
        return text.is_in(YES).cast(pl.Float64)
    return typed(values)


def _why_not(values: pl.Series, options: Options, outcomes: list[str]) -> str | None:
    name = values.name
    if match(name, options.ignore):
        return "ignored"
    if match(name, [*outcomes, *OUTCOMES]):
        return "an outcome"
    if not values.count():
        return "empty"
    if match(name, options.use):
        return None
    if headers.is_protected(name):
        return "a protected attribute"
    return "an id" if holds_ids(values) else why_unusable(values)
