"""Who each row of a teacher's sheet is, and which rows are nobody."""

import re
from dataclasses import dataclass

import polars as pl

from earlybell.readers import values
from earlybell.readers.parts import APART, OTHER_IDS, STAFF
from earlybell.readers.platforms.spreadsheet.words import phrases, plain
from earlybell.readers.sheet import ROW, Sheet, key
from earlybell.tables import TEXT

IDS = (
    "Student ID, ID, Student number, Student no, User ID, Matrikelnummer, Matrícula, Matricola, "
    "Numéro étudiant, NIA, DNI"
)
# These head ids as often as names.
STUDENTS = (
    "Student, Students, Pupil, Learner, Alumno, Alumna, Alumno/a, Estudiante, Aluno, Aluna, "
    "Estudante, Schüler, Schüler/in, Élève, Étudiant, Studente, Alunno"
)
LOGINS = "Username, Login"
WHOLE_NAMES = (
    "Full name, Student name, Pupil name, Nombre completo, Nombre y apellidos, Apellidos y nombre, "
    "Nombre del alumno, Nome completo, Nome do aluno, Nom complet, Nom et prénom, Nom prénom, "
    "Cognome e nome, Nome e cognome, Name Vorname"
)
# The whole name, or whichever part has no column of its own.
NAMES = "Name, Names, Nombre, Nombres, Nome, Nom"
GIVEN_NAMES = "First name, First, Given name, Forename, Vorname, Prénom"
FAMILY_NAMES = (
    "Last name, Last, Surname, Family name, Apellidos, Apellido, Sobrenome, Apelido, Nachname, "
    "Familienname, Nom de famille, Cognome"
)
EMAILS = "Email, Email address, Mail, Correo, Correo electrónico, Courriel, E-Mail-Adresse"
HEADERS = ", ".join(
    [IDS, STUDENTS, LOGINS, WHOLE_NAMES, NAMES, GIVEN_NAMES, FAMILY_NAMES, EMAILS]
).split(", ")

# The labels of rows that are about the columns.
LABELS = {
    "date": r"due( date| on| by)?|deadlines?|dates?|fecha( de entrega| limite)?|entrega|prazo|data"
    r"|abgabe(termin)?|frist|datum|echeance|date limite|scadenza",
    "maximum": r"max(imum|imo|ima)?( points| marks?| score| pts| punkte| punktzahl)?"
    r"|(marks? |points )?out of|(points |marks )?(possible|available)|possible (points|marks)"
    r"|total (points|marks)|full marks|points|marks|punkte|sobre|sur|bareme|massimo"
    r"|(puntos|puntuacion|pontuacao|nota|note|punteggio) (maxim\w+|massimo)",
    "weight": r"weight(s|ing)?|peso|ponderacion|gewicht(ung)?|coef(f|ficient)?",
    "summary": r"(class |grand |overall )?(totals?|sum|average|avg|mean|median|count)"
    r"( (marks?|score|grade|points|present|absent))?"
    r"|min(imum)?|highest|lowest|st(d|andard)? ?dev\w*|media|promedio|moyenne|durchschnitt"
    r"|mittelwert|summe|gesamt|totale|(number |no )?(present|absent)",
}
STAFF_ROLE = r"(?i)teach|tutor|instructor|lecturer|staff|assistant|^ta$"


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

    def find(spellings: str) -> list[str]:
        wanted = {key(spelling) for spelling in phrases(spellings)}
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


def row_labels(sheet: Sheet) -> pl.Series:
    """For each row, the key in `LABELS` of what it gives, or nothing if it may be a student."""
    identity = identity_of(sheet).columns
    columns = dict.fromkeys([*sheet.columns[:1], *identity])
    text = pl.concat_str(list(columns), separator=" ", ignore_nulls=True)
    labels = sheet.table.select(text.str.to_lowercase().str.normalize("NFKD")).to_series()
    labels = labels.str.replace_all(r"[\p{M}.:*()%]", "").str.strip_chars()
    kinds = [pl.when(labels.str.contains(f"^({p})$")).then(pl.lit(k)) for k, p in LABELS.items()]
    is_nobody = pl.all_horizontal(pl.col(identity).is_null())
    # A label may also stand beside the first task, under a header such as "Group".
    beside = pl.coalesce(pl.col(sheet.columns[:8]).cast(TEXT)).str.to_lowercase()
    kinds += [
        pl.when(is_nobody & beside.str.contains(rf"^({pattern})\W*$")).then(pl.lit(kind))
        for kind, pattern in LABELS.items()
    ]
    found = sheet.table.select(label=pl.coalesce(kinds), text=pl.lit(labels))
    # Max and Min are first names too, so they are labels only beside or above other signs of it.
    label, is_name = pl.col("label"), pl.col("text").is_in(["max", "min"]).fill_null(False)
    is_in_footer = ((label == "summary") & ~is_name).fill_null(False).cum_sum() > 0
    is_on_top = label.is_null().cum_sum() == 0
    stands_out = pl.col("text").str.contains(r"[ \d]").any() | pl.lit(_is_first_row_round(sheet))
    return found.select(
        pl.when(~is_name | (is_on_top & stands_out))
        .then(label)
        .when(is_in_footer)
        .then(pl.lit("summary"))
    ).to_series()


def _is_first_row_round(sheet: Sheet) -> bool:
    cells = [cell for row in sheet.table.drop(ROW).head(1).rows() for cell in row]
    numbers = values.as_numbers(pl.Series([str(cell) for cell in cells], dtype=TEXT)).drop_nulls()
    return len(numbers) > 0 and (numbers % 5 == 0).all()


def students_in(sheet: Sheet) -> pl.DataFrame:
    """Leave only students' rows in the sheet, and give each in the students table's columns."""
    identity = identity_of(sheet)
    sheet.keep(pl.lit(row_labels(sheet).ne_missing("summary")), "giving totals or averages")
    sheet.keep(pl.lit(row_labels(sheet).is_null()), "giving dates, maxima or weights")
    sheet.keep(
        pl.any_horizontal(pl.col(identity.columns).cast(TEXT).str.contains(r"\w")),
        "naming no student",
    )
    people = pl.DataFrame(sheet.table[ROW])
    if identity.id:
        people = people.with_columns(student=values.ids(sheet, identity.id))
    if identity.names:
        name = pl.concat_str(identity.names, separator=" ", ignore_nulls=True).replace("", None)
        people = people.hstack(sheet.table.select(name=name.str.replace_all(r"\s+", " ")))
    if identity.email:
        people = people.with_columns(email=sheet.table[identity.email].cast(TEXT))
    if identity.other_ids:
        others = [values.ids(sheet, column).cast(TEXT) for column in identity.other_ids]
        people = people.with_columns(pl.concat_list(others).alias(OTHER_IDS))
    if course := sheet.find("course"):
        people = people.with_columns(course=values.ids(sheet, course, required=True))
    if role := sheet.find("role"):
        is_staff = sheet.table[role].cast(TEXT).str.contains(STAFF_ROLE)
        people = people.with_columns(pl.when(is_staff).then(pl.lit(STAFF)).alias(APART))
    if identity.id and identity.id not in identity.names:
        who = pl.struct(pl.col("^(course|student)$"))
        again = people.select(pl.col("student").is_not_null() & ~who.is_first_distinct())
        sheet.refuse_any(again.to_series(), identity.id, "is listed twice. Keep one row.")
    return people.drop(ROW)


def _holds_names(sheet: Sheet, column: str) -> bool:
    cells = sheet.table[column].cast(TEXT).drop_nulls().head(100)
    return sum(not re.search(r"[\d@_]", cell) for cell in cells) > 0.8 * len(cells)
