"""The columns that name a person, in the languages that the readers know."""

import polars as pl

from earlybell.readers.parts import OTHER_IDS
from earlybell.readers.sheet import Sheet
from earlybell.readers.values import as_ids
from earlybell.tables import TEXT

FULL_NAME = [
    *("name", "full name", "student name", "Nombre completo", "Nome completo"),
    *("Vollständiger Name", "Nom complet", "フルネーム", "氏名"),
]
GIVEN_NAME = ["first name", "given name", "Nombre", "Nome", "Vorname", "Prénom", "名"]
FAMILY_NAME = [
    *("last name", "surname", "family name", "Apellido(s)", "Apellido", "Sobrenome", "Apelido"),
    *("Nachname", "Nom de famille", "Nom", "Cognome", "姓"),
]
EMAIL = [
    *("email", "email address", "Dirección de correo", "Correo electrónico", "Endereço de email"),
    *("E-Mail-Adresse", "Adresse de courriel", "Courriel", "Indirizzo email", "メールアドレス"),
]
ID_NUMBER = [
    *("ID number", "Número de ID", "Número de identificação", "ID-Nummer", "IDナンバー"),
    *("Numéro d'identification", "Codice identificativo"),
]
USERNAME = ["username", "Nombre de usuario", "Anmeldename", "Nom d'utilisateur"]
HEADERS = [*FULL_NAME, *GIVEN_NAME, *FAMILY_NAME, *EMAIL]


def name_columns(sheet: Sheet) -> list[str]:
    """Those that together hold the whole name. In German, Name beside Vorname is the surname."""
    full, given, family = (sheet.find(*names) for names in (FULL_NAME, GIVEN_NAME, FAMILY_NAME))
    if given and family:
        return [full] if full else [given, family]
    if full and given == sheet.find("Vorname"):
        return list(filter(None, [given, full, family]))
    return list(filter(None, [full or given, family]))


def person_details(sheet: Sheet) -> list[pl.Series]:
    """`name`, `email` and `OTHER_IDS`, as far as the sheet has them."""
    details = []
    if names := name_columns(sheet):
        name = pl.concat_str(pl.col(names).cast(TEXT), separator=" ", ignore_nulls=True)
        details.append(
            sheet.table.select(name=name.replace("", None).str.normalize("NFC")).to_series()
        )
    if email := sheet.find(*EMAIL):
        details.append(sheet.table[email].cast(TEXT).alias("email"))
    if others := list(filter(None, (sheet.find(*ID_NUMBER), sheet.find(*USERNAME)))):
        ids = pl.DataFrame([as_ids(sheet.table[column]).cast(TEXT) for column in others])
        details.append(ids.select(pl.concat_list(pl.all()).alias(OTHER_IDS)).to_series())
    return details
