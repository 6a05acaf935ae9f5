"""An assignment's grading worksheet."""

import re
from datetime import timedelta

import polars as pl

from earlybell.errors import InputError
from earlybell.readers import values
from earlybell.readers.options import Options
from earlybell.readers.parts import PERSON, Part, Parts, Roster, Work, person_keys
from earlybell.readers.platforms.moodle.grades import is_more_than_a_note, people_of
from earlybell.readers.platforms.moodle.hand_ins import with_signature
from earlybell.readers.sheet import Sheet
from earlybell.readers.times import read_times
from earlybell.tables import ID, OFFSET_SUFFIX, TEXT

# In en, es, pt, pt-BR, de, fr, it and ja.
SPELLINGS = {
    "status": "Status|Estado|Statut|Stato|ステータス",
    "due": "Due date|Fecha de entrega|Data de entrega|Data limite para submeter|Fälligkeitsdatum"
    "|Date de remise|Termine consegne|終了日時",
    "points": "Grade|Calificación|Nota|Bewertung|Note|Valutazione|評点",
    "maximum": "Maximum grade|Calificación máxima|Nota máxima|Bestwertung|Note maximale"
    "|Voto massimo|Valutazione massima|最大評点",
    "submitted": "Last modified (submission)|Última modificación (entrega)"
    "|Última modificação (envio)|Última modificação (submissão)|Última alteração (submissão)"
    "|Zuletzt geändert (Abgabe)|Dernière modification (travail remis)|Ultima modifica (consegna)"
    "|最終更新日時 (提出)",
    "graded": "Last modified (grade)|Última modificación (calificación)|Última modificação (nota)"
    "|Última modificação (avaliação)|Última alteração (nota)|Zuletzt geändert (Bewertung)"
    "|Dernière modification (note)|Ultima modifica (valutazione)|最終更新日時 (評定)",
}
HEADERS = [header for headers in SPELLINGS.values() for header in headers.split("|")]
FILE_NAME = re.compile(
    r"(?i)(?:grades|calificaciones|notas|bewertungen|notes|valutazioni|評定)-[^-]+-(.+?)-+(\d+)"
    r"(?: ?\(\d+\))?"
)

# How a status begins.
SUBMITTED = (
    "^(submitted|enviado|submetido|zur bewertung|remis pour|consegnato|評定のために提出済み)"
)
REOPENED = "^(reopened|reab[ei]|erneut|wieder ?geöffnet|r[ée]?ouvert|riapert|再オープン)"
NOT_SUBMITTED = (
    "^(no submission|new submission|draft|sin entrega|no entregado|borrador|nenhum|não submetido"
    "|rascunho|(trabalho )?em curso|keine abgabe|entwurf|pas de travail|aucun|brouillon|nessuna"
    "|bozza|提出なし|下書き)"
)
# All that an assignment without anything to hand in shows.
GRADED = "^(-|graded|calificado|avaliado|bewertet|noté|valuta|評定済み)"
EXTENSION = r"(?:^| - )[^-]*?:\s*([^-:]*(?:-feira)?[^-:]*\d{4}[^-:]*\d:\d\d(?: ?[ap]\.? ?m\.?)?)"
SECONDS_IN = {
    "y|a|jahr|年": 365 * 86_400,
    "d|tag|jour|gior|日": 86_400,
    "h|st|or|時": 3_600,
    "min|分": 60,
    r"se|s\b|秒": 1,
}

status, lateness = pl.col("status"), pl.col("lateness")


def is_worksheet(sheet: Sheet) -> bool:
    found = _columns(sheet)
    return "status" in found and bool(found.keys() & {"submitted", "graded"})


def read_worksheet(sheet: Sheet, options: Options, parts: Parts) -> None:
    sheet.keep(is_more_than_a_note(sheet), "a note")
    if not (details := people_of(sheet)):
        raise InputError(
            f"{sheet.name} names nobody, as in anonymous marking. Reveal the students' identities "
            "and download it again, or leave it out."
        )
    if 1.5 * pl.DataFrame(details).n_unique() < sheet.table.height - 3:
        raise InputError(
            f"{sheet.name} lists most students more than once, so it seems to hold the worksheets "
            "of several assignments. Give each as a file or a tab of its own."
        )
    work = _work(sheet, options)
    people = with_signature(pl.DataFrame([*details, work["submitted"], work[PERSON]]))
    parts.rosters.append(
        Roster(people.drop("submitted"), sheet.account, is_whole_class=False, is_gradebook=True)
    )
    stem = sheet.title
    named = FILE_NAME.fullmatch(stem)
    task = {
        "task": pl.lit(named[1] if named else stem, ID),
        "task_id": pl.lit(named and named[2], TEXT),
    }
    parts.tasks.append(Part(_usual_deadline(work, options).with_columns(**task), sheet.account))
    parts.work.append(
        Work(work.drop("lateness").with_columns(**task), sheet.account, names_its_tasks=False)
    )


def _columns(sheet: Sheet) -> dict[str, str]:
    found = {name: sheet.find(*headers.split("|")) for name, headers in SPELLINGS.items()}
    return {name: column for name, column in found.items() if column}


def _work(sheet: Sheet, options: Options) -> pl.DataFrame:
    found = _columns(sheet)
    said = (
        sheet.table[found["status"]]
        .cast(TEXT)
        .str.normalize("NFKC")
        .str.to_lowercase()
        .str.replace_all(r"&nbsp;|\s+", " ")
    )
    sheet.refuse_any(
        ~said.str.contains("|".join([SUBMITTED, REOPENED, NOT_SUBMITTED, GRADED])),
        found["status"],
        "is no status that Earlybell knows. Download the worksheet with Moodle in English.",
    )
    extension = f"{found['status']} (extension)"
    sheet.table = sheet.table.with_columns(said.str.extract(EXTENSION).alias(extension))
    dates = {name: found[name] for name in ("due", "submitted", "graded") if name in found}
    times = read_times(sheet, dates | {"extension": extension}, options, is_download=True)
    numbers = [
        values.as_numbers(sheet.table[found[n]]).alias(n)
        for n in ("points", "maximum")
        if n in found
    ]
    rows = pl.DataFrame([said.alias("status"), *times, *numbers]).with_columns(
        sheet.table.select(person_keys(sheet)).to_series(),
        *(pl.lit(None, pl.Datetime).alias(name) for name in {"due", "submitted"} - dates.keys()),
    )
    is_submitted, is_extended = status.str.contains(SUBMITTED), pl.col("extension").is_not_null()
    rows = rows.with_columns(
        lateness=_seconds(status.str.replace(EXTENSION, "")),
        has_own_deadline=is_extended | ("due" in found),
    )
    if (offset := "extension" + OFFSET_SUFFIX) in rows:
        usual = rows.get_column("due" + OFFSET_SUFFIX, default=None)
        rows = rows.with_columns(pl.coalesce(offset, usual).alias("due" + OFFSET_SUFFIX)).drop(
            offset
        )
    # The time stops at the minute, but so do deadlines: the seconds are those of the lateness.
    seconds = pl.duration(seconds=lateness.fill_null(0) % 60)
    return rows.with_columns(
        due=pl.coalesce("extension", "due"),
        submitted=pl.when(is_submitted).then(pl.col("submitted").dt.truncate("1m") + seconds),
        is_late=pl.when(is_submitted).then(lateness.is_not_null()),
        is_done=pl.when(status.str.contains(REOPENED))
        .then(True)
        .when(is_submitted & pl.col("submitted").is_null())
        .then(True)
        .when(~is_submitted & lateness.is_not_null())
        .then(False),
    ).drop("status", "extension")


def _seconds(text: pl.Expr) -> pl.Expr:
    """A length of time such as "3 mins 31 secs"."""
    amounts = [
        text.str.extract(rf"(\d{{1,6}}) ?(?:{unit})").cast(pl.Int64, strict=False) * seconds
        for unit, seconds in SECONDS_IN.items()
    ]
    return pl.when(pl.coalesce(amounts).is_not_null()).then(pl.sum_horizontal(amounts))


def _usual_deadline(work: pl.DataFrame, options: Options) -> pl.DataFrame:
    """Moodle states it only where there are overrides, but late work shows when it was."""
    if work["has_own_deadline"].all():
        return work.select(due=pl.col("due").mode().min(), slack=timedelta(0))
    handed_in = work.filter(~pl.col("has_own_deadline"), pl.col("submitted").is_not_null())
    instant = pl.col("submitted").dt.replace_time_zone(
        options.timezone, ambiguous="earliest", non_existent="null"
    )
    # A lateness of days is rounded down to the hour, so each row gives the latest that it can be.
    due = (instant - pl.duration(seconds=lateness)).dt.replace_time_zone(None).min()
    last_in_time = pl.col("submitted").filter(lateness.is_null()).max()
    return handed_in.select(
        due=pl.when((last_in_time <= due).fill_null(True)).then(due),
        slack=pl.duration(hours=(lateness.min() >= 86_400).cast(pl.Int64).fill_null(0)),
    )
