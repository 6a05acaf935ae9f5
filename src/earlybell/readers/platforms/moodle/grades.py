"""The gradebook export and a quiz's grades report."""

import re
import unicodedata
from collections import Counter
from datetime import datetime, timedelta

import polars as pl
import polars.selectors as cs

from earlybell.readers import persons, values
from earlybell.readers.gradebooks import TaskColumn, add_gradebook
from earlybell.readers.options import Options
from earlybell.readers.parts import APART, OTHER_IDS, PERSON, Parts, Roster, Work, person_keys
from earlybell.readers.platforms.moodle.hand_ins import with_signature
from earlybell.readers.sheet import Sheet
from earlybell.readers.times import read_times
from earlybell.tables import ID, OFFSET_SUFFIX, TEXT

# How a grade is shown, from the most telling to the least.
DISPLAYS = [
    "percentage|porcentaje|p[eo]rcentagem|prozent|pourcentage|percentuale|パーセンテージ",
    "real|punkte|brut|reale|実データ",
    "letter|letra|note|buchstabe|lettre|lettera|letterale|文字",
]
FEEDBACK = r"(?i)\((feedback|retroalimentación|comentário|フィードバック)\)$"
GRADE_COLUMN = re.compile(
    rf"(?i)(?:(?P<kind>[^:]+?)\s?:\s?)?(?P<name>.+) \((?P<display>{'|'.join(DISPLAYS)})\)"
)
# A header that is repeated gains a number.
REPEATED = r" \(\d+\)$"
TOTAL = re.compile(r"(?i)^(total|totale|summe für)\b|\b(total|gesamt)$|合計$")
SUSPENDED = ["Suspended", "Suspendido", "Suspenso", "Inaktiv", "Gesperrt", "Suspendu", "Sospeso"]

QUIZ_GRADE = re.compile(r"[^\d/]+/(\d+[.,]\d+)")
QUESTION = re.compile(r"[^\d/]{1,10}\d+ ?/\d+[.,]\d+")
COMPLETED = ["Completed", "Finalizado", "Completo", "Beendet", "Terminé", "Completato", "受験完了"]


def is_gradebook(sheet: Sheet) -> bool:
    displays = (found["display"] for found in map(_grade_item, sheet.columns) if found)
    # A teacher's own "Essay (percentage)" has no kind of activity before it.
    is_real = any(re.fullmatch(DISPLAYS[1], display, re.IGNORECASE) for display in displays)
    has_kinds = any(found and found["kind"] for found in map(_grade_item, sheet.columns))
    return (is_real or (has_kinds and not sheet.has("student"))) and bool(
        persons.person_details(sheet) or sheet.has("student")
    )


def _grade_item(header: str) -> re.Match[str] | None:
    plain = unicodedata.normalize("NFC", header).replace("\uff08", "(").replace("\uff09", ")")
    return GRADE_COLUMN.fullmatch(re.sub(REPEATED, "", plain))


def is_more_than_a_note(sheet: Sheet) -> pl.Expr:
    """Moodle fills several cells for every student."""
    return pl.sum_horizontal(pl.col(sheet.columns).is_not_null()) > int(len(sheet.columns) > 3)


def people_of(sheet: Sheet) -> list[pl.Series]:
    """With the course, where the user has added it to tell several apart."""
    details = persons.person_details(sheet)
    if details and (course := sheet.find("course")):
        details.append(values.ids(sheet, course, required=True).alias("course"))
    return details


def read_gradebook(sheet: Sheet, options: Options, parts: Parts) -> None:
    sheet.keep(is_more_than_a_note(sheet), "a note")
    sheet.table = sheet.table.drop(cs.matches(FEEDBACK))
    people = people_of(sheet)
    if student := sheet.find("student"):
        people.append(values.ids(sheet, student, required=True).alias("student"))
    if suspended := sheet.find(*SUSPENDED):
        is_suspended = sheet.table[suspended].cast(TEXT).str.contains("(?i)^(n|false|0|-)").not_()
        people.append(
            pl.select(pl.when(is_suspended).then(pl.lit("suspended")).alias(APART))[APART]
        )
    add_gradebook(sheet, pl.DataFrame(people), _tasks(sheet.columns), options, parts)
    # The last column is the time of the download, in Unix seconds.
    seconds = values.as_numbers(sheet.table[sheet.columns[-1]].head(1)).to_list()
    for work in parts.work:
        if work.account is sheet.account and 1e9 < (seconds[0] or 0) < 4e9:
            work.downloaded = datetime(1970, 1, 1) + timedelta(seconds=seconds[0])


def _tasks(headers: list[str]) -> list[TaskColumn]:
    """For each grade item that is no total, its most telling column."""
    items: dict[tuple[str, str, int], dict[int, str]] = {}
    seen: Counter[tuple[str, str, int]] = Counter()
    for header in headers:
        found = _grade_item(header)
        if not found or (not found["kind"] and TOTAL.search(found["name"])):
            continue
        display = next(
            rank
            for rank, words in enumerate(DISPLAYS)
            if re.fullmatch(words, found["display"].lower())
        )
        item = found["kind"], found["name"]
        seen[*item, display] += 1
        items.setdefault((*item, seen[*item, display]), {})[display] = header
    return [
        TaskColumn(shown[min(shown)], name, is_percentage=0 in shown)
        for (_, name, _), shown in items.items()
    ]


def is_quiz(sheet: Sheet) -> bool:
    has_questions = any(map(QUESTION.fullmatch, sheet.columns))
    has_grade = any(map(QUIZ_GRADE.fullmatch, sheet.columns[4:]))
    is_timed = (
        sheet.find(*COMPLETED)
        or (has_questions and _completed(sheet).str.contains(r"\d:\d\d").any())
        if has_grade
        else False
    )
    return bool(is_timed and persons.name_columns(sheet))


def _grade_column(sheet: Sheet) -> str:
    return next(filter(QUIZ_GRADE.fullmatch, sheet.columns[4:]))


def _completed(sheet: Sheet) -> pl.Series:
    """In any language, only the time taken stands between it and the grade."""
    by_position = sheet.columns[sheet.columns.index(_grade_column(sheet)) - 2]
    return sheet.table[sheet.find(*COMPLETED) or by_position].cast(TEXT)


def read_quiz(sheet: Sheet, options: Options, parts: Parts) -> None:
    """A row is an attempt. The best one counts, as it does by default in Moodle."""
    grade, completed = _grade_column(sheet), _completed(sheet).name
    sheet.keep(pl.col(completed).is_not_null(), "an average")
    rows = pl.DataFrame(
        [
            *people_of(sheet),
            *read_times(sheet, {"submitted": completed}, options, is_download=True),
            values.as_numbers(sheet.table[grade]).alias("points"),
            sheet.table.select(person_keys(sheet)).to_series(),
        ]
    )
    who = [name for name in ("course", "name", "email") if name in rows]
    rows = with_signature(rows).with_columns(pl.col(PERSON).first().over(who)).sort("submitted")
    submitted = pl.col("submitted")
    students = rows.group_by(PERSON, *who, maintain_order=True).agg(
        pl.col(f"^submitted({OFFSET_SUFFIX})?$").last(),
        pl.col(OTHER_IDS).last(),
        pl.max("points"),
        first_submitted=pl.when(submitted.min() < submitted.max()).then(submitted.min()),
    )
    parts.rosters.append(
        Roster(students.select(PERSON, OTHER_IDS, *who), sheet.account, is_whole_class=False)
    )
    # Moodle calls the file STAT101-Check-up quiz-grades.csv.
    stem = sheet.title
    named = re.fullmatch(r"[^-]+-(.+)-[^-]+", stem)
    work = students.drop(OTHER_IDS, *who).with_columns(
        task=pl.lit(named[1] if named else stem, ID),
        maximum=float(grade.rpartition("/")[2].replace(",", ".")),
    )
    parts.work.append(Work(work, sheet.account, is_set_to_all=True, names_its_tasks=False))
