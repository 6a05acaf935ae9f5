"""What a column's header says: a task's name, maximum and deadline, or that it is no task."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import pairwise

from earlybell.readers.platforms.spreadsheet.dates import DATE, WEEKDAY, is_date
from earlybell.readers.platforms.spreadsheet.words import plain


def _any_word(words: str) -> re.Pattern[str]:
    """Digits and underscores part words too, as in hw1 and lab_2."""
    return re.compile(rf"(?<![a-z])(?:{'|'.join(words.split())})(?![a-z])")


TASK = _any_word(
    r"hw home.?works? assignments? assign quiz(?:zes)? tests? exams? mid-?terms? essays? labs? "
    r"projects? reports? tasks? exercises? worksheets? problem.?sets? psets? papers? coursework "
    r"presentations? practicals? assessments? [tc]ma tareas? trabajos? practicas? examen(?:es)? "
    r"pruebas? parcial control deberes actividad ejercicios? entregas? ensayo proyecto provas? "
    r"trabalhos? tarefas? teste atividade exercicios? lista hausaufgaben? aufgaben? klausur "
    r"klassenarbeit ubung(?:sblatt)? blatt referat aufsatz devoirs? controle interro exercices? "
    r"projet tp td ds dm compit[oi] verifica esercizio? esame relazione"
)
# Such as A1 or PS 2. Q1 and G1 are as often a survey's questions and past grades.
NUMBERED = re.compile(r"(?:a|e|l|p|t|u|ex|ha|ka|ps|ws|unit|topic|chapter|tema|modul[eo]?)\W?\d\d?")
SESSION = re.compile(
    r"(?:week|wk|w|session|s|class|lecture|lesson|day|seminar|tutorial|meeting|attendance|semana"
    r"|sesion|clase|dia|aula|sessao|woche|kw|sitzung|stunde|termin|tag|semaine|seance|cours|jour"
    r"|settimana|lezione|giorno)[ ._#-]*\d{1,3}(?!\d)(?: ?[(:-].*| [a-z]{2,9})?"
)
ATTENDANCE = _any_word(
    "attendance register roll asistencias? presencas? frequencia chamada anwesenheit\\w* "
    "presences? appel presenze"
)
MARK_BOOK = _any_word(
    "marks grades gradebook markbook scores homework notas calificaciones noten voti"
)
EARLIER = _any_word(
    r"previous prev prior past(?!.?paper) entry entrance admission placement baseline anterior "
    r"precedente?"
)
PERSONAL = _any_word(
    r"age sex gender birth\w* dob born ethnicity race nationality religion disability income "
    r"region postcode zip education credits attempts gpa sat(?!\W+\d) survey scholarship imd "
    r"motivation anxiety hours edad sexo genero nacimiento idade nascimento alter geschlecht "
    r"geburt\w* sexe naissance eta sesso nascita"
)
SUMMARY = _any_word(
    "totals? sum average avg mean median overall rank absences missed predicted target cumulative "
    "promedio media suma soma faltas gesamt\\w* summe \\w*schnitt endnote zeugnis\\w* fehl\\w+ "
    "moyenne totale assenze"
)
OTHER = _any_word(
    "notes? comments? remarks? feedback group class section set team tutor teacher form house year "
    "room seat phone mobile tel id no nr number num status role course programme program major "
    "level date enrolled active suspended consent paid sen iep eal final finale? grade mark score "
    "result points percent(?:age)? letter late lates missing absent present excused attendance "
    "name e-?mail notas? calificacion grupo curso comentarios? observ\\w+ asistencia turma "
    "frequencia klasse gruppe bemerkung\\w* kommentar\\w* anwesenheit classe groupe remarques? "
    "commentaires? voto gruppo unnamed action"
)
# Beside a task's name, these head something about it that is no result.
REMARKS = _any_word(
    "comments? remarks? feedback due deadline extension comentarios? kommentar\\w* commentaires?"
)
GROUPING = re.compile(r"(?<![a-z])(?:group|team|partner|section|room|tutor)$")
SIDE = r"(?:marks?|score|grade|points|submitted|submission|handed in|received|date|status)"
SIDE_OF_A_TASK = re.compile(rf"(?i)\W+{SIDE}\)?$")
GERMAN = _any_word("vorname nachname schuler\\w* klausur klassenarbeit hausaufgaben? aufsatz")

AMOUNT = r"(\d{1,4}(?:[.,]\d+)?)"
# Not "mark", since "Essay 1 mark" is not out of one.
UNIT = r"(?:points?|pts?|marks|puntos|pontos|punkte|punti|p)\.?"
OUT_OF = r"(?:/|\b(?:out of|max(?:imum)?\.?:?|sobre|sur|su|von))"
MAXIMUM = re.compile(
    rf"(?:{OUT_OF} ?{AMOUNT}(?: ?{UNIT})?|\b{AMOUNT} ?{UNIT}|"
    rf"(?<=[(\[,;]) ?(?!20\d\d){AMOUNT}(?= ?[)\],;]))"
    r"(?![\w/%])",
    re.IGNORECASE,
)
WEIGHT = re.compile(rf"(?<=[(\[,;]) ?{AMOUNT} ?%")
DEADLINE = (
    r"(?i)(?:\b(?:due(?: date| on| by)?|deadline|entrega|hasta|prazo|at[eé]|abgabe|bis|f[aä]llig"
    r"|pour le|[eé]ch[eé]ance|scadenza|entro)\b:? ?|(?<=[(\[])(?!\d\d?/\d\d?[)\]]))"
    rf"(?P<date>{DATE})(?![\w/])"
)
DAY_OR_MAXIMUM = re.compile(r"(?<![\w/.])(\d\d?)/(\d\d?)(?![\w/])")
ONE_IS_BEST = re.compile(r"1 ?(?:=|is|ist)? ?(?:best|sehr gut)", re.IGNORECASE)


@dataclass(frozen=True)
class Header:
    name: str
    maximum: float | None = None
    weight: float | None = None
    date: str | None = None
    is_one_best: bool = False
    # Its maximum or deadline is spelled out, whereas "(5)" may as well be a survey's scale.
    is_explicit: bool = False
    # Such as "Quiz 5/10", where nothing shows whether that is a day or the fifth quiz out of ten.
    is_unclear: bool = False


def read_headers(texts: list[str]) -> dict[str, Header]:
    """Some headers can be understood only beside the others."""
    columns = set(texts)
    pairs = {text: found for text in texts if (found := _day_or_maximum(text))}
    are_days = _are_days(list(pairs.values()))
    headers = {}
    for text in texts:
        stem = re.sub(r" ?\(\d+\)$", "", text)
        if stem != text and all({f"{stem} ({n})", f"{stem}({n})"} & columns for n in (1, 2)):
            headers[text] = Header(text)
        elif text in pairs and are_days is not False:
            header = _read_header(" ".join(_without(pairs[text]).split()))
            name = (
                header.name if re.search(r"\d", header.name) else f"{header.name} {pairs[text][0]}"
            )
            headers[text] = replace(header, name=name, date=pairs[text][0], is_unclear=not are_days)
        else:
            headers[text] = _read_header(without_repeat(text, columns))
    return headers


def without_repeat(text: str, columns: Collection[str]) -> str:
    """A header's second use has been given a number, which is no maximum."""
    repeat = re.fullmatch(r"(.+) \(\d+\)", text)
    return repeat[1] if repeat and repeat[1] in columns else text


def _day_or_maximum(text: str) -> re.Match[str] | None:
    return None if is_date(text) or re.search(DEADLINE, text) else DAY_OR_MAXIMUM.search(text)


def _are_days(pairs: list[re.Match[str]]) -> bool | None:
    """In "Quiz 1/10, Quiz 2/10" the first numbers count the tasks, as those of days seldom do."""
    series = defaultdict(list)
    for found in pairs:
        low, high = sorted(map(int, found.groups()))
        if not (1 <= low <= 12 and high <= 31):
            return False
        series[plain(found.string[: found.start()])].append(int(found[1]))
    steps = [b - a for numbers in series.values() for a, b in pairwise(numbers)]
    takes_no_number = any(re.search(r"[\d(\[]$", s) or ATTENDANCE.search(s) for s in series)
    if takes_no_number or min(steps, default=1) < 1:
        return True
    is_count = all(numbers[0] == 1 for numbers in series.values()) and max(steps, default=1) <= 2
    return False if is_count else None


def _read_header(text: str) -> Header:
    if is_date(text):
        return Header(text.removesuffix(" 00:00:00"), date=text.lower())
    name, date = text, None
    if deadline := re.search(DEADLINE, name):
        name, date = _without(deadline), deadline["date"].lower()
    elif last := next(filter(_is_plain_date, _endings(name)), None):
        date = last.lower()
    if best := ONE_IS_BEST.search(name):
        name = _without(best)
    if weight := WEIGHT.search(name):
        name = _without(weight)
    maximum = None if date and not deadline else MAXIMUM.search(name)
    if maximum:
        name = _without(maximum)
    name = " ".join(re.sub(r"[(\[][\s,;]*[)\]]", " ", name).split()).strip(" ,;:-–")
    is_spelled_out = maximum and not maximum[3]
    is_explicit = bool(is_spelled_out or best or (deadline and deadline[0] != deadline["date"]))
    return Header(name or text, _amount(maximum), _amount(weight), date, bool(best), is_explicit)


def is_task_like(name: str) -> bool:
    return bool(TASK.search(plain(name)) or NUMBERED.fullmatch(plain(name)))


def is_session_like(name: str) -> bool:
    label, _, rest = plain(name).partition(" ")
    is_dated = is_date(rest) and (ATTENDANCE.fullmatch(label) or SESSION.fullmatch(f"{label} 1"))
    is_weekday = re.fullmatch(WEEKDAY, f"{plain(name)} ")
    return is_date(name) or bool(is_dated or is_weekday or SESSION.fullmatch(plain(name)))


def is_background(name: str) -> bool:
    """Not about the student's work in this course."""
    return bool(PERSONAL.search(plain(name)) or EARLIER.search(plain(name)))


def is_title(name: str) -> bool:
    """Beside a maximum, "Stone Age essay" is a task for all its words, but "Quiz total" is not."""
    words = re.findall(r"[a-z]+", plain(name))
    topic = [word for word in words if not TASK.fullmatch(word)]
    names_work = len(topic) < len(words)
    against = [SUMMARY, REMARKS, EARLIER]
    ends = words[-1:] if names_work else words[:1] + words[-1:]
    if any(pattern.fullmatch(word) for pattern in against for word in ends):
        return False
    against += [OTHER] if names_work else [OTHER, PERSONAL]
    return not all(any(pattern.fullmatch(word) for pattern in against) for word in topic)


def is_never_work(name: str) -> bool:
    """A final exam and a class test are tasks; a final mark, a class and a test average are not."""
    words = plain(name)
    if (
        SUMMARY.search(words)
        or REMARKS.search(words)
        or GROUPING.search(words)
        or is_background(name)
    ):
        return True
    is_numbered_mark = re.fullmatch(r"(?:grade|mark|score|nota|note|voto)\W?\d\d?", words)
    is_work = is_task_like(name) or is_session_like(name) or is_numbered_mark
    return bool(OTHER.search(words) or words in ("#", "%", "n")) and not is_work


def _is_plain_date(text: str) -> bool:
    """That of "Quiz 12 Oct" or "Quiz 12/10/2026", whereas "Quiz 1/10" is marked out of ten."""
    return is_date(text) and not re.fullmatch(r"\d+[/-]\d+|[\d.,]{5,}(?<!\.\d{4})", text)


def _endings(name: str) -> list[str]:
    words = name.split()
    return [" ".join(words[start:]) for start in range(max(len(words) - 6, 1), len(words))]


def _without(found: re.Match[str]) -> str:
    return found.string[: found.start()] + found.string[found.end() :]


def _amount(found: re.Match[str] | None) -> float | None:
    return float(next(filter(None, found.groups())).replace(",", ".")) if found else None
