"""Who each row of a teacher's sheet is."""

import re
from dataclasses import dataclass

import polars as pl

from earlybell.readers import persons, values
from earlybell.readers.options import Options
from earlybell.readers.parts import OTHER_IDS
from earlybell.readers.platforms import own
from earlybell.readers.platforms.spreadsheet.words import plain
from earlybell.readers.sheet import ROW, Sheet, key
from earlybell.tables import TEXT

# These head ids as often as names.
STUDENTS = [
    *("Student", "Students", "Pupil", "Learner", "Alumno", "Alumna", "Alumno/a", "Estudiante"),
    *("Aluno", "Aluna", "Estudante", "Schüler", "Schüler/in", "Élève", "Étudiant", "Studente"),
    "Alunno",
]
# The whole name, or whichever part has no column of its own.
NAMES = ["name", "Names", "Nombre", "Nombres", "Nome", "Nom"]
# Words as short as "ID" or "Last" name a person only in a sheet with a row for each.
IDS = [*persons.STUDENT_ID, "ID", "User ID", "NIA", "DNI"]
LOGINS = [*persons.USERNAME, "Login"]
EMAILS = [*persons.EMAIL, "Mail"]
WHOLE_NAMES = [name for name in persons.FULL_NAME if name not in NAMES]
GIVEN_NAMES = [name for name in [*persons.GIVEN_NAME, "First"] if name not in NAMES]
FAMILY_NAMES = [name for name in [*persons.FAMILY_NAME, "Last"] if name not in NAMES]
HEADERS = [*IDS, *STUDENTS, *LOGINS, *WHOLE_NAMES, *NAMES, *GIVEN_NAMES, *FAMILY_NAMES, *EMAILS]


@dataclass(frozen=True)
class Identity:
    """The columns that say who a row is."""

    id: str | None
    names: list[str]
    email: str | None
    other_ids: list[str]

    @property
    def columns(self) -> list[str]:
        found = filter(None, [self.id, *self.names, self.email, *self.other_ids])
        return list(dict.fromkeys(found))


def identity_of(sheet: Sheet) -> Identity:
    columns = {key(plain(column)): column for column in reversed(sheet.columns)}

    def find(spellings: list[str]) -> list[str]:
        wanted = {key(plain(spelling)) for spelling in spellings}
        return [column for name, column in reversed(columns.items()) if name in wanted]

    name, given, family = find(NAMES)[:1], find(GIVEN_NAMES)[:1], find(FAMILY_NAMES)[:1]
    names = find(WHOLE_NAMES)[:1] or list(dict.fromkeys([*(given or name), *(family or name)]))
    ids = [*find(STUDENTS), *find(IDS), *find(LOGINS)]
    if not (names or ids) and sheet.columns[:1] == ["unnamed 1"]:
        names = [column for column in sheet.columns[:1] if _holds_names(sheet, column)]
    elif find(STUDENTS) and _holds_names(sheet, ids[0]):
        # A lone column of them stays the id too, as in Earlybell's own tables.
        names, ids = names or ids[:1], ids[1:] or ids
    return Identity(next(iter(ids), None), names, next(iter(find(EMAILS)), None), ids[1:])


def students_in(sheet: Sheet, options: Options) -> pl.DataFrame:
    """Each of the sheet's rows in the students table's columns."""
    identity = identity_of(sheet)
    people = pl.DataFrame(sheet.table[ROW])
    if identity.id:
        people = people.with_columns(student=values.ids(sheet, identity.id))
    if identity.names:
        name = persons.whole_name(identity.names)
        people = people.hstack(sheet.table.select(name=name.str.replace_all(r"\s+", " ")))
    if identity.email:
        people = people.with_columns(email=sheet.table[identity.email].cast(TEXT))
    if identity.other_ids:
        others = [values.ids(sheet, column).cast(TEXT) for column in identity.other_ids]
        people = people.with_columns(pl.concat_list(others).alias(OTHER_IDS))
    if course := sheet.find("course"):
        people = people.with_columns(course=values.ids(sheet, course, required=True))
    if identity.id and identity.id not in identity.names:
        who = pl.struct(pl.col("^(course|student)$"))
        again = people.select(pl.col("student").is_not_null() & ~who.is_first_distinct())
        sheet.refuse_any(again.to_series(), identity.id, "is listed twice. Keep one row.")
    return people.with_columns(own.standing(sheet, options)).drop(ROW)


def _holds_names(sheet: Sheet, column: str) -> bool:
    cells = sheet.table[column].cast(TEXT).drop_nulls().head(100)
    return sum(not re.search(r"[\d@_]", cell) for cell in cells) > 0.8 * len(cells)
