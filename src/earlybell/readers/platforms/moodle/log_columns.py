"""Which column of a log download is which: by its header, else by what it holds."""

import re

import polars as pl
import polars.selectors as cs

from earlybell.errors import InputError
from earlybell.readers.sheet import ROW, Sheet, key

# In Moodle's order, and in en, es, pt, pt-BR, de, fr, it and ja.
SPELLINGS = {
    "time": "Time|Hora|Data e hora|Zeit|Heure|Data/Ora|時間",
    "name": "User full name|Nombre completo del usuario|Nome completo do utilizador|Nome completo"
    "|Vollständiger Name|Nom complet de l'utilisateur|Nom complet|Nome completo dell'utente"
    "|ユーザフルネーム",
    "affected": "Affected user|Usuario afectado|Utilizador afetado|Usuário afetado"
    "|Betroffene/r Nutzer/in|Utilisateur concerné|Utilisateur touché|Utente coinvolto"
    "|影響を受けるユーザ",
    "context": "Event context|Contexto del evento|Contexto do evento|Ereigniskontext"
    "|Contexte de l'événement|Contesto dell'evento|イベントコンテクスト",
    "component": "Component|Componente|Komponente|Composant|コンポーネント",
    "event": "Event name|Nombre evento|Nombre del evento|Nome do evento|Ereignisname"
    "|Nom de l'événement|Evento|イベント名",
    "description": "Description|Descripción|Descrição|Beschreibung|Descrizione|説明",
    "origin": "Origin|Origen|Origem|Herkunft|Origine|オリジン",
    "address": "IP address|Dirección IP|Endereço IP|IP-Adresse|Adresse IP|Indirizzo IP|IPアドレス",
}
HEADERS = [header for headers in SPELLINGS.values() for header in headers.split("|")]
# The JSON download drops the letters of a header that are not ASCII.
MEANINGS = {
    spelling: column
    for column, headers in SPELLINGS.items()
    for header in headers.split("|")
    for spelling in (key(header), re.sub("[^a-z]", "", key(header)))
    if len(spelling) > 2 or not spelling.isascii()
}
DESCRIPTION = r"(?i)^the user (with (the )?id )?'?-?\d"
CONTENTS = {
    "description": DESCRIPTION,
    "origin": r"(?i)^(web|ws|cli|restore)$",
    "address": r"^(\d+\.\d+\.\d+\.\d+|[0-9a-f]*:[0-9a-f]*:[0-9a-f:.]*)$",
    "time": r"^\D{0,12}\d.*\d\D+\d\d?[:.h]\d\d|^[345]\d{4}[.,]\d+$|^1\d{9}$",
    "context": r"^[^:]{2,40}: ?\D",
}
SAMPLE_ROWS = 5_000


def is_log(sheet: Sheet) -> bool:
    by_header = _by_header(sheet).keys() - {"time"}
    if student := sheet.find("student"):
        # Earlybell's own events may keep Moodle's columns, but go by ids and not by names.
        if sheet.has("action") and student not in _holding(sheet, r"\D \D"):
            return False
        return len(by_header) >= 5 or bool(_holding(sheet, DESCRIPTION))
    is_collapsed = [key(column) for column in sheet.columns] == ["unnamed1", "ip"]
    return len(by_header) >= 3 or is_collapsed or bool(_holding(sheet, DESCRIPTION))


def columns_of(sheet: Sheet) -> dict[str, str]:
    """The sheet's column for each that is there."""
    found = _by_header(sheet)
    for column, pattern in CONTENTS.items():
        if column not in found:
            fits = [each for each in _holding(sheet, pattern) if each not in found.values()]
            found |= {column: fits[0]} if fits else {}
    if "description" in found and "student" in found:
        found.setdefault("name", found.pop("student"))
    found |= _by_position(sheet, found)
    found |= _by_descriptions(sheet, found)
    if any(re.search(DESCRIPTION, header) for header in sheet.columns):
        raise InputError(f"{sheet.name} has lost its header row. Download the log again.")
    if found.keys() <= {"origin", "address"}:
        raise InputError(
            f"{sheet.name} holds only each row's origin and address: in languages such as "
            "Japanese, Moodle's JSON download loses all other columns. Download the log again as "
            "CSV or Excel."
        )
    if "time" not in found:
        found["time"] = sheet.need("Time", "timestamp", "timecreated", "date")
    return found


def usual_date_order(sheet: Sheet, found: dict[str, str]) -> str | None:
    """English is written both ways round, but the other languages here are not."""
    header = key(found.get("event", ""))
    if header == key("イベント名"):
        return "ymd"
    return "dmy" if header in MEANINGS and header != "eventname" else None


def _by_header(sheet: Sheet) -> dict[str, str]:
    found = {MEANINGS[key(c)]: c for c in reversed(sheet.columns) if key(c) in MEANINGS}
    # The names that --column gives.
    return {c: name for c in ("name", "student", "course") if (name := sheet.find(c))} | found


def _sample(sheet: Sheet) -> pl.DataFrame:
    rows = sheet.table.gather_every(sheet.table.height // SAMPLE_ROWS + 1)
    plain = cs.string() | cs.categorical() | cs.numeric() | cs.temporal() - cs.duration()
    return rows.drop(ROW).select(plain.cast(pl.String))


def _holding(sheet: Sheet, pattern: str) -> list[str]:
    """The columns in which most values fit the pattern."""
    if len(sheet.columns) > 50:
        return []
    shares = _sample(sheet).select(pl.all().str.contains(pattern).mean() > 0.5)
    return [column.name for column in shares if column.any()]


def _by_position(sheet: Sheet, found: dict[str, str]) -> dict[str, str]:
    """Where the columns that are known stand in Moodle's own order, so do the others."""
    if not {"time", "description"} <= found.keys() or SPELLINGS.keys() <= found.keys():
        return {}
    run = sheet.columns[sheet.columns.index(found["time"]) :]
    usual = dict(zip(SPELLINGS, run, strict=False))
    agrees = all(usual.get(column, name) == name for column, name in found.items())
    if not agrees or usual.get("description") != found["description"]:
        return {}
    # Columns that were swapped would still look so, but the affected user is mostly nobody.
    nobody = _sample(sheet).select((pl.col(usual["name"], usual["affected"]) == "-").sum()).row(0)
    told = _by_descriptions(sheet, found)
    is_borne_out = all(usual[column] == name for column, name in told.items())
    return usual if nobody[0] <= nobody[1] and is_borne_out else {}


def _by_descriptions(sheet: Sheet, found: dict[str, str]) -> dict[str, str]:
    """A user's name goes with the id in the description, and an event's name with its wording."""
    if "description" not in found or {"name", "event", "component"} <= found.keys():
        return {}
    description = pl.col(found["description"])
    rows = _sample(sheet).filter(description.str.contains(DESCRIPTION))
    user = rows.select(description.str.extract(r"(-?\d+)")).to_series()
    wording = rows.select(description.str.replace_all(r"-?\d+", "")).to_series()
    free = [c for c in rows.columns if c not in found.values() and rows[c].n_unique() > 1]
    told = {}
    names = [c for c in free if _follows(rows[c], user) and _follows(user, rows[c])]
    if names and "name" not in found:
        told["name"] = max(names, key=lambda c: rows[c].str.contains(" ").sum())
    # The affected user also goes with the wording, being nobody in most rows.
    kinds = [c for c in free if _follows(rows[c], wording) and not (rows[c] == "-").any()]
    kinds = sorted(
        (c for c in kinds if c not in names), key=lambda c: -rows[c].str.len_chars().sum()
    )
    # Of the two, an event's name is the longer.
    missing = [column for column in ("event", "component") if column not in found]
    if len(kinds) == len(missing):
        told |= dict(zip(missing, kinds, strict=True))
    affected = [c for c in free if (rows[c] == "-").sum() > rows.height / 2]
    if len(affected) == 1 and "affected" not in found:
        told["affected"] = affected[0]
    return told


def _follows(values: pl.Series, leader: pl.Series) -> bool:
    """Whether nearly every row has the value that is usual for its leader."""
    pairs = pl.DataFrame({"value": values, "leader": leader}).group_by("value", "leader").len()
    usual = pairs.group_by("leader").agg(pl.max("len"))["len"].sum()
    return usual >= 0.9 * len(values) and leader.n_unique() <= 0.8 * len(values)
