"""What a column's header says: a task's name, maximum and deadline, or that it is no task."""

import re
from dataclasses import dataclass

from earlybell.readers.platforms.spreadsheet.dates import DATE, is_date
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
# Not about the student's work in this course.
BACKGROUND = _any_word(
    r"age sex gender birth\w* dob born ethnicity race nationality religion disability income "
    r"region postcode zip education credits attempts previous prev prior past(?!.?paper) entry "
    r"entrance admission placement baseline gpa sat(?!\W+\d) survey scholarship imd motivation "
    r"anxiety hours edad sexo genero nacimiento idade nascimento alter geschlecht geburt\w* sexe "
    r"naissance eta sesso nascita anterior precedente?"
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
    "commentaires? voto gruppo unnamed"
)
# Beside a task's name, these head something about it that is no result.
REMARKS = _any_word(
    "comments? remarks? feedback due deadline extension comentarios? kommentar\\w* commentaires?"
)
SIDE_OF_A_TASK = re.compile(
    r"(?i)\W+(?:mark|score|grade|points|submitted|submission|handed in|received|date|status)\)?$"
)
GERMAN = _any_word("vorname nachname schuler\\w* klausur klassenarbeit hausaufgaben? aufsatz")

AMOUNT = r"(\d{1,4}(?:[.,]\d+)?)"
UNIT = r"(?:points?|pts?|marks?|puntos|pontos|punkte|punti|p)\.?"
OUT_OF = r"(?:/|\b(?:out of|max(?:imum)?\.?:?|sobre|sur|su|von))"
MAXIMUM = re.compile(
    rf"(?:{OUT_OF} ?{AMOUNT}(?: ?{UNIT})?|\b{AMOUNT} ?{UNIT}|(?<=[(\[,;]) ?{AMOUNT}(?= ?[)\],;]))"
    r"(?![\w/%])",
    re.IGNORECASE,
)
WEIGHT = re.compile(rf"(?<=[(\[,;]) ?{AMOUNT} ?%")
DEADLINE = re.compile(
    r"(?:\b(?:due(?: date| on| by)?|deadline|entrega|hasta|prazo|at[eé]|abgabe|bis|f[aä]llig"
    r"|pour le|[eé]ch[eé]ance|scadenza|entro)\b:? ?|(?<=[(\[])(?!\d\d?/\d\d?[)\]]))"
    rf"(?P<date>{DATE.pattern})(?![\w/])",
    re.IGNORECASE,
)
ONE_IS_BEST = re.compile(r"1 ?(?:=|is|ist)? ?(?:best|sehr gut)", re.IGNORECASE)


@dataclass(frozen=True)
class Header:
    name: str
    maximum: float | None = None
    weight: float | None = None
    date: str | None = None
    is_one_best: bool = False


def read_header(text: str) -> Header:
    if is_date(text):
        return Header(text.removesuffix(" 00:00:00"), date=text.lower())
    name, date = text, None
    if deadline := DEADLINE.search(name):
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
    return Header(name or text, _amount(maximum), _amount(weight), date, bool(best))


def is_task_like(name: str) -> bool:
    return bool(TASK.search(plain(name)) or NUMBERED.fullmatch(plain(name)))


def is_session_like(name: str) -> bool:
    label, _, rest = plain(name).partition(" ")
    is_dated = is_date(rest) and (ATTENDANCE.fullmatch(label) or SESSION.fullmatch(f"{label} 1"))
    return is_date(name) or bool(is_dated or SESSION.fullmatch(plain(name)))


def is_never_work(name: str) -> bool:
    """A final exam and a class test are tasks; a final mark, a class and a test average are not."""
    words = plain(name)
    if SUMMARY.search(words) or REMARKS.search(words) or BACKGROUND.search(words):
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
