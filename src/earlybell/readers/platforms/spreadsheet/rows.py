"""Which rows of a sheet are no students: summaries, headings, and rows about the tasks."""

import re
from itertools import groupby

import polars as pl

from earlybell.readers.platforms.spreadsheet.cells import number_in
from earlybell.readers.platforms.spreadsheet.people import identity_of
from earlybell.readers.platforms.spreadsheet.words import plain
from earlybell.readers.sheet import ROW, Sheet
from earlybell.tables import TEXT, Account
from earlybell.words import listing

ABOUT_TASKS = {
    "date": r"due( date| on| by)?|deadlines?|dates?|fecha( de entrega| limite)?|entrega|prazo|data"
    r"|abgabe(termin)?|frist|datum|echeance|date limite|scadenza",
    "maximum": r"max(imum|imo|ima)?( points| marks?| score| pts| punkte| punktzahl)?"
    r"|(marks? |points )?out of|(points |marks )?(possible|available)|possible (points|marks)"
    r"|total (points|marks)|full marks|points|marks|punkte|sobre|sur|bareme|massimo"
    r"|(puntos|puntuacion|pontuacao|nota|note|punteggio) (maxim\w+|massimo)",
    "weight": r"weight(s|ing)?|peso|ponderacion|gewicht(ung)?|coef(f|ficient)?",
}
GROUP = (
    r"(group|class|set|section|period|block|year|form|team|table|cohort|grupo|clase|turma|gruppe"
    r"|klasse|groupe|classe|gruppo)"
)
STATISTIC = (
    r"(totals?|sums?|averages?|avg|means?|medians?|modes?|counts?|range|min(imum)?|highest|lowest"
    r"|sd|st(d|andard)? ?dev\w*|media|promedio|moyenne|\w*schnitt|mittelwert|summe|gesamt|totale"
    r"|present|absent|absences|attendance|submitted|submissions|handed in|completed|completion"
    r"|missing|late|pass rate|passed)"
)
QUALIFIER = rf"({GROUP}( \w{{1,3}})?|grand|overall|number|no|of|marks?|scores?|grade|points|rate)"
SUMMARY = rf"({QUALIFIER} ){{0,3}}{STATISTIC}( ({STATISTIC}|{QUALIFIER})){{0,3}}"
LABEL = re.compile(
    "|".join(f"(?P<{kind}>{words})" for kind, words in {**ABOUT_TASKS, "summary": SUMMARY}.items())
)
HEADING = re.compile(
    rf"{GROUP}\b ?(\d.*|\w+)|\w+ {GROUP}|boys|girls|(last )?updated .*|key|.*(: |=).*"
)
FIRST_NAMES = ("max", "min")
# So many rows of entries below a summary are the next group of students.
SMALLEST_GROUP = 3
WHY_SKIPPED = {
    **dict.fromkeys(ABOUT_TASKS, "giving dates, maxima or weights"),
    **dict.fromkeys(["summary", "footer"], "giving totals or averages"),
    **dict.fromkeys(["heading", "nobody"], "naming no student"),
}


def label_in(text: str) -> str | None:
    found = LABEL.fullmatch(_bare(text))
    return found.lastgroup if found else None


def row_kinds(sheet: Sheet) -> pl.Series:
    """For each row its key in `WHY_SKIPPED`, or nothing if it is a student."""
    identity = identity_of(sheet).columns
    leading = list(dict.fromkeys([*sheet.columns[:1], *identity]))
    entries = [pl.col(column).is_not_null() for column in sheet.columns if column not in leading]
    rows = sheet.table.select(
        text=pl.concat_str(leading, separator=" ", ignore_nulls=True),
        who=pl.concat_str(identity, ignore_nulls=True),
        # A label may also stand beside the first task, under a header such as "Group".
        first=pl.coalesce(pl.col(sheet.columns[:8]).cast(TEXT)).fill_null(""),
        has_entries=pl.any_horizontal(False, *entries),
    )
    kinds = [_kind(*row) for row in rows.iter_rows()]
    for position, text in enumerate(rows["text"]):
        if kinds[position] and _bare(text) in FIRST_NAMES:
            is_label = all(kinds[:position]) and _stands_out(sheet, rows["text"], position)
            is_summary = "summary" in kinds[max(position - 1, 0) : position]
            kinds[position] = kinds[position] if is_label else "summary" if is_summary else None
    return pl.Series(_with_footer(kinds, rows["has_entries"].to_list()), dtype=TEXT)


def keep_students(sheet: Sheet, account: Account) -> None:
    kinds = row_kinds(sheet)
    guessed = sheet.table.filter(kinds.is_in(["heading", "footer"]))
    if guessed.height:
        who = pl.concat_str(identity_of(sheet).columns, separator=" ", ignore_nulls=True)
        places = (f'"{text[:30]}" (row {row})' for text, row in guessed.select(who, ROW).rows())
        account.notes.append(
            f"In {sheet.name}, headings and rows below a summary are not taken for students: "
            f"{listing(places, 8)}."
        )
    for kind in kinds.drop_nulls():
        sheet.account.skip(WHY_SKIPPED[kind], 1)
    sheet.table = sheet.table.filter(kinds.is_null())


def _bare(text: str) -> str:
    return " ".join(re.sub(r"[.:*()%#]", "", plain(text[:80])).split())


def _kind(text: str, who: str, first: str, has_entries: bool) -> str | None:
    if not re.search(r"\w", who):
        return label_in(first) or "nobody"
    is_heading = not has_entries and HEADING.fullmatch(plain(text[:80]).rstrip(":"))
    return label_in(text) or ("heading" if is_heading else None)


def _stands_out(sheet: Sheet, labels: pl.Series, position: int) -> bool:
    """Max is a label above people with whole names or ids, or with round numbers beside it."""
    cells = sheet.table.drop(ROW).row(position)
    numbers = [number for cell in cells if (number := number_in(str(cell))) is not None]
    is_round = numbers and all(number % 5 == 0 for number in numbers)
    return bool(is_round or labels.str.contains(r"[ \d]").any())


def _with_footer(kinds: list[str | None], has_entries: list[bool]) -> list[str | None]:
    marked: list[str | None] = []
    has_students = is_below_summary = False
    for kind, run in groupby(zip(kinds, has_entries, strict=True), key=lambda row: row[0]):
        filled = [is_filled for _, is_filled in run]
        if kind == "summary":
            is_below_summary = has_students
        elif kind is None and is_below_summary and sum(filled) < SMALLEST_GROUP:
            kind = "footer"
        elif kind is None:
            has_students, is_below_summary = True, False
        marked += [kind] * len(filled)
    return marked
