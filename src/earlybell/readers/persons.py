"""The columns that name a person, in the languages that the readers know."""

import re

import polars as pl

from earlybell.readers.parts import OTHER_IDS
from earlybell.readers.sheet import Sheet
from earlybell.readers.values import as_ids
from earlybell.tables import TEXT

FULL_NAME = [
    *("name", "full name", "student name", "Nombre completo", "Nome completo"),
    *("Vollständiger Name", "Nom complet", "フルネーム", "氏名", "Pupil name", "Name Vorname"),
    *("Nombre y apellidos", "Apellidos y nombre", "Nombre del alumno", "Nome do aluno"),
    *("Nom et prénom", "Nom prénom", "Cognome e nome", "Nome e cognome"),
]
GIVEN_NAME = ["first name", "given name", "forename", "Nombre", "Nome", "Vorname", "Prénom", "名"]
FAMILY_NAME = [
    *("last name", "surname", "family name", "Apellido(s)", "Apellido", "Sobrenome", "Apelido"),
    *("Nachname", "Nom de famille", "Nom", "Cognome", "姓", "Familienname"),
]
EMAIL = [
    *("email", "email address", "Dirección de correo", "Correo electrónico", "Endereço de email"),
    *("E-Mail-Adresse", "Adresse de courriel", "Courriel", "Indirizzo email", "メールアドレス"),
    "Correo",
]
ID_NUMBER = [
    *("ID number", "Número de ID", "Número de identificação", "ID-Nummer", "IDナンバー"),
    *("Numéro d'identification", "Codice identificativo"),
]
STUDENT_ID = [
    *("Student ID", "ID de estudiante", "ID do aluno", "Student number", "Student no"),
    *("Matrikelnummer", "Matrícula", "Matricola", "Numéro étudiant"),
]
USERNAME = [
    *("username", "Nombre de usuario", "Nome do usuário", "Anmeldename", "Benutzername"),
    *("Nom d'utilisateur", "Nome utente"),
]
HEADERS = [*FULL_NAME, *GIVEN_NAME, *FAMILY_NAME, *EMAIL]
# "Last IP", "ip_addr" and "clientIp", but neither "Zip" nor "IP law".
IP_ADDRESS = re.compile(
    r"(?:(?<![a-z])(?:last|client|remote|user)?|(?-i:(?<=[a-z])(?=I)))ip(?:v[46]|s)?"
    r"[\W_]*(?:add?r|アドレス|\d*\W*$)|remote[\W_]?addr",
    re.IGNORECASE,
)


def is_ip_address(header: str) -> bool:
    return bool(IP_ADDRESS.search(header))


def name_columns(sheet: Sheet) -> list[str]:
    """Those that together hold the whole name. In German, Name beside Vorname is the surname."""
    full, given, family = (sheet.find(*names) for names in (FULL_NAME, GIVEN_NAME, FAMILY_NAME))
    if given and family:
        return [full] if full else [given, family]
    if full and given == sheet.find("Vorname"):
        return list(filter(None, [given, full, family]))
    return list(filter(None, [full or given, family]))


def whole_name(columns: list[str]) -> pl.Expr:
    """Empty where all its parts are."""
    parts = pl.col(columns).cast(TEXT)
    return pl.concat_str(parts, separator=" ", ignore_nulls=True).replace("", None)


def person_details(sheet: Sheet) -> list[pl.Series]:
    """`name`, `email` and `OTHER_IDS`, as far as the sheet has them."""
    details = []
    if names := name_columns(sheet):
        details.append(sheet.table.select(name=whole_name(names).str.normalize("NFC")).to_series())
    if email := sheet.find(*EMAIL):
        details.append(sheet.table[email].cast(TEXT).alias("email"))
    if others := list(filter(None, (sheet.find(*ID_NUMBER), sheet.find(*USERNAME)))):
        ids = pl.DataFrame([as_ids(sheet.table[column]).cast(TEXT) for column in others])
        details.append(ids.select(pl.concat_list(pl.all()).alias(OTHER_IDS)).to_series())
    return details
