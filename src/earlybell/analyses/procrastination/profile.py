"""A table of enrolment and survey answers, joined to the students whom it describes."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace

import polars as pl

from earlybell.errors import InputError
from earlybell.readers import persons
from earlybell.readers.joining.linking import Directory, Links, Person
from earlybell.readers.options import Options
from earlybell.readers.ordinary import headers
from earlybell.readers.ordinary.columns import holds_ids, refuse_huge, why_unusable
from earlybell.readers.ordinary.surveys import as_answers
from earlybell.readers.ordinary.table import ID_HEADERS, id_column, open_table
from earlybell.readers.platforms import oulad
from earlybell.readers.sheet import Sheet, key, match
from earlybell.readers.sources import Source
from earlybell.readers.values import as_ids
from earlybell.tables import ENROLMENT, ID, Account, Tables, conform
from earlybell.words import counted, listing

MOST_COLUMNS = 1000
# Microsoft Forms has these beside an "ID" that only counts the responses.
FORM_TIMES = ["start time", "completion time"]
ASKS_FOR_ID = re.compile(r"\b(?:student|pupil|matriculation) (?:id|number|no)\b")
# What the students table has of the course's end, under Earlybell's own names.
OUTCOMES = ["failed", "withdrawn"]


@dataclass(frozen=True)
class Profile:
    """`people` says whom each row of the sheet is about; `naming` are the columns that told."""

    sheet: Sheet
    people: pl.DataFrame
    naming: list[str]


def open_profile(source: Source, options: Options, account: Account) -> Profile:
    chosen = options.column.get("student")
    expected = [*ID_HEADERS, *persons.HEADERS, *options.column.values()]
    sheet = open_table(source, "profile answers", expected, account)
    if len(sheet.columns) > MOST_COLUMNS:
        raise InputError(
            f"{sheet.name} has {len(sheet.columns):,} columns, and a profile may have "
            f"{MOST_COLUMNS:,}. Give a row for each student and a column for each question."
        )
    student = _id_column(sheet, chosen)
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


def _id_column(sheet: Sheet, chosen: str | None) -> str | None:
    if sheet.find(*FORM_TIMES) and (counter := sheet.find("id")) and key(chosen or "") != "id":
        sheet.table = sheet.table.drop(counter)
    asking = (name for name in sheet.columns if ASKS_FOR_ID.search(headers.words_of(name)))
    return id_column(sheet, chosen) or sheet.find(*ID_HEADERS) or next(asking, None)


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


def with_the_unseen(tables: Tables, profile: Profile) -> Tables:
    """Early on, a log or the hand-ins lack the very students who have not begun.

    So where no class list says otherwise, the others in this class's profile are students too.
    """
    if tables.account.has_class_list or tables.courses.height > 1:
        return tables
    roster, directory = roster_of(profile).drop("course", strict=False), _directory(tables.students)
    for person in tables.account.apart:
        directory.add({"student": person.student, "name": person.name})
    unseen = roster.filter(
        pl.Series([not _fits(directory, p) for p in roster.to_dicts()], dtype=pl.Boolean)
    )
    if unseen.height in (0, roster.height):
        return tables
    tables.account.notes.append(
        f"The files show nothing yet of {counted(unseen.height, 'student')} in the profile, who "
        "may not have begun. If they are not in this class, add its class list."
    )
    unseen = conform(
        unseen.unique("student", maintain_order=True).with_columns(
            course=pl.lit(tables.courses["course"][0])
        ),
        "students",
    )
    return replace(tables, students=pl.concat([tables.students, unseen], how="diagonal"))


def linked(profile: Profile, students: pl.DataFrame, notes: list[str]) -> pl.DataFrame:
    """The sheet's columns as written, after course and student, for those who have a row."""
    sheet, directory, people = profile.sheet, _directory(students), profile.people.to_dicts()
    courses_of = dict(students.group_by("student").agg("course").rows())
    known_courses = {key(course) for course in students["course"].unique()}
    # A column "Course" may as well hold the student's degree.
    names_courses = any(key(person.get("course") or "") in known_courses for person in people)
    rows: dict[tuple[str, str], int] = {}
    unlinked = defaultdict(list)
    for row, person in enumerate(people):
        places = [
            (course, student)
            for student in _fits(directory, person)
            for course in courses_of[student]
            if not names_courses or key(person["course"] or course) == key(course)
        ]
        if len({student for _, student in places}) == 1:
            sheet.account.skip("replaced by a later row of the student", places[0] in rows)
            rows |= dict.fromkeys(places, row)
        else:
            why = "could be more than one student" if places else "matched nobody in the class"
            unlinked[why].append(
                person.get("name") or person.get("student") or person.get("email") or "a row"
            )
    if not rows:
        raise _nobody_matches(profile, students)
    for why, names in unlinked.items():
        sheet.account.skip(why, len(names))
        notes.append(f"In {sheet.name}, {listing(names, 5)} {why}.")
    if without := students.height - len(rows):
        notes.append(f"There is no row for {counted(without, 'student')} in {sheet.name}.")
    who = pl.DataFrame(list(rows), dict.fromkeys(ENROLMENT, ID), orient="row")
    columns = [name for name in sheet.columns if name not in [*profile.naming, *ENROLMENT]]
    return who.hstack(sheet.table[list(rows.values())].select(columns).get_columns())


def _directory(students: pl.DataFrame) -> Directory:
    directory = Directory(Links([]))
    for person in students.select("student", "name", "email").to_dicts():
        directory.add(person)
    return directory


def _fits(directory: Directory, person: Person) -> list[str]:
    """An address first: a sheet's own row numbers can coincide with the class's ids."""
    by_address = directory.by_ids({"email": person.get("email")})
    return by_address if len(by_address) == 1 else directory.candidates(person)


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
