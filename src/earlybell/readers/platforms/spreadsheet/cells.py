"""What one cell of a teacher's sheet says about a task."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

from earlybell.readers.gradebooks import BLANK, DONE, EXCUSED, MISSING, NOT_SET, Cell, letter_grade
from earlybell.readers.platforms.spreadsheet import words
from earlybell.readers.platforms.spreadsheet.dates import is_date
from earlybell.readers.values import BLANKS

LATE = Cell(is_done=True, is_late=True)
PASS, FAIL = Cell(score=100, is_done=True), Cell(score=0, is_done=True)
MERITS = {
    word: Cell(score=score)
    for grades, score in [
        ("d distinction", 85),
        ("m merit", 70),
        ("p pass", 55),
        ("r u f refer fail", 40),
    ]
    for word in grades.split()
}
MEANINGS = {
    phrase: cell
    for phrases, cell in [
        (frozenset([*BLANKS, "—", ""]), BLANK),
        (words.NOT_APPLICABLE, NOT_SET),
        (words.YES | words.HANDED_IN | words.PRESENT, DONE),
        (words.NO | words.NOT_HANDED_IN | words.ABSENT | {"m"}, MISSING),
        (words.LATE | {"l"}, LATE),
        (words.EXCUSED, EXCUSED),
        (words.PASSED | {"p"}, PASS),
        (words.FAILED, FAIL),
        *((frozenset([word]), MERITS[word]) for word in ("distinction", "merit")),
    ]
    for phrase in phrases
}
# What these stand for in a column that has no letter grades.
INITIALS = {"a": MISSING, "e": EXCUSED, "f": FAIL}

NUMBER = r"(\d{1,4}(?:[.,]\d+)?|[.,]\d+)"
POINTS = re.compile(rf"{NUMBER} ?(%|points?|pts?|marks?)?")
FRACTION = re.compile(rf"{NUMBER} ?(?:/|out of|of|de|sobre|sur|su|von) ?{NUMBER}")
LATE_WORD = "|".join(sorted(words.LATE, key=len, reverse=True))
DELAY = r"(?:\d+ ?(?:days?|d|hours?|h|weeks?) )?"
WITH_LATE = re.compile(
    rf"(?P<before>.*?)[ ,;-]*[(\[]?{DELAY}(?<![a-z])(?:{LATE_WORD}|l)(?![a-z])"
    r"[)\]]?[ ,;:-]*(?P<after>.*)"
)
LONGEST_CELL = 60


@dataclass(frozen=True)
class Habits:
    """How a column is kept, which settles the cells that could mean two things."""

    has_letter_grades: bool = False
    # 1 and 0 are ticks, and 12/10 is a date.
    is_ticked: bool = False
    has_short_dates: bool = False
    is_cross_missing: bool = False
    has_merits: bool = False
    is_one_best: bool = False


def signs_in(texts: Counter[str]) -> Counter[str]:
    """The cells without any word for lateness."""
    signs: Counter[str] = Counter()
    for text, count in texts.items():
        signs[_split_late(words.plain(text))[0]] += count
    return signs


def has_letter_grades(signs: Counter[str]) -> bool:
    """A lone A among numbers or ticks is an absence."""
    letters = {sign for sign in signs if letter_grade(sign)}
    return bool(letters - INITIALS.keys() or ("a" in letters and not _other_marks(signs)))


def is_mostly_letters(signs: Counter[str]) -> bool:
    return sum(count for sign, count in signs.items() if letter_grade(sign)) >= _other_marks(signs)


def habits_of(texts: Counter[str], has_maximum: bool, is_one_best: bool) -> Habits:
    """As far as one column shows them."""
    signs = signs_in(texts)
    numbers = {*map(number_in, signs)} - {None}
    fractions = [found for sign in signs if (found := FRACTION.fullmatch(sign))]
    return Habits(
        has_letter_grades=has_letter_grades(signs),
        is_ticked=numbers <= {0, 1} and not (has_maximum or fractions or is_one_best),
        has_short_dates=_are_dates(fractions),
        is_one_best=is_one_best,
    )


def has_one_scale(signs: Counter[str]) -> bool:
    """Whether nearly all of a sheet's fractions are marks out of the same number."""
    scales: Counter[float | None] = Counter()
    for sign, count in signs.items():
        if found := FRACTION.fullmatch(sign):
            top, out_of = amount(found[1]), amount(found[2])
            scales[out_of if top <= out_of else None] += count
    return any(out_of and count >= 0.9 * scales.total() for out_of, count in scales.items())


def _other_marks(signs: Counter[str]) -> int:
    ticks = words.YES | words.CROSSES | {"p"}
    return sum(
        count
        for sign, count in signs.items()
        if sign in ticks or number_in(sign) is not None or FRACTION.fullmatch(sign)
    )


@lru_cache(maxsize=100_000)
def read_cell(text: str, habits: Habits) -> tuple[Cell, str | None] | None:
    """The cell's meaning, with its date of hand-in if it has one. None if it is not understood."""
    if len(text) > LONGEST_CELL:
        return None
    phrase = words.phrase_in(text)
    if cell := (habits.has_merits and MERITS.get(phrase)) or MEANINGS.get(phrase):
        return cell, None
    rest, is_late = _split_late(words.plain(text))
    if not rest:
        return LATE, None
    cell, date = _mark(rest, habits), None
    if not cell and is_date(rest):
        cell, date = DONE, rest
    if cell and is_late:
        is_clear = cell not in (MISSING, BLANK, EXCUSED, NOT_SET)
        return (cell._replace(is_done=True, is_late=True), date) if is_clear else None
    return (cell, date) if cell else None


@lru_cache(maxsize=20_000)
def number_in(text: str) -> float | None:
    found = POINTS.fullmatch(text)
    return amount(found[1]) if found else None


def amount(text: str) -> float:
    return float(text.replace(",", "."))


@lru_cache(maxsize=20_000)
def _split_late(text: str) -> tuple[str, bool]:
    found = WITH_LATE.fullmatch(text[:LONGEST_CELL])
    if not found or (found["before"] and found["after"]):
        return text, False
    return (found["before"] or found["after"]).strip("() "), True


def _mark(text: str, habits: Habits) -> Cell | None:
    if habits.is_one_best:
        grade = re.fullmatch(r"([1-5](?:[.,]\d+)?|6(?:[.,]0+)?)([+-]?)", text)
        step = {"+": -0.3, "": 0, "-": 0.3}[grade[2]] if grade else 0
        score = grade and min(max(20 * (6 - amount(grade[1]) - step), 0), 100)
        return Cell(score=round(score or 0, 6), is_done=True) if grade else None
    if found := POINTS.fullmatch(text):
        number = amount(found[1])
        if found[2] == "%":
            return Cell(score=number)
        return (DONE if number else MISSING) if habits.is_ticked else Cell(points=number)
    if not habits.has_short_dates and (found := FRACTION.fullmatch(text)):
        return Cell(points=amount(found[1]), maximum=amount(found[2]))
    if text in words.CROSSES:
        return MISSING if habits.is_cross_missing else DONE
    if habits.has_merits and text in MERITS:
        return MERITS[text]
    if habits.has_letter_grades and (grade_cell := letter_grade(text)):
        return grade_cell
    phrase = words.phrase_in(text)
    if phrase.startswith("0 ") and MEANINGS.get(phrase[2:]) == MISSING:
        return Cell(points=0, is_done=False)
    return INITIALS.get(text) or MEANINGS.get(phrase)


def _are_dates(fractions: list[re.Match[str]]) -> bool:
    """Marks in one column are out of one number, and seldom above it."""
    if not all(is_date(found[0]) for found in fractions):
        return False
    pairs = [(amount(found[1]), amount(found[2])) for found in fractions]
    if any(0 in pair or min(pair) > 12 or max(pair) > 31 for pair in pairs):
        return False
    return len({out_of for _, out_of in pairs}) > 1 or any(top > out_of for top, out_of in pairs)
