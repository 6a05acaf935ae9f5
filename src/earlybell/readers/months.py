"""The names of months and weekdays in the language that a file's dates are written in."""

import re
from collections import defaultdict
from collections.abc import Iterable, Set
from functools import cache

# The words of dates, each with its month, or 0 for a weekday.
Vocabulary = dict[str, int]

MONTHS = "january february march april may june july august september october november december"
WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
# Loading a language takes a moment, so the likelier ones are tried first.
LANGUAGES = [
    "es pt de fr it ja",
    "ar bg ca cs cy da de_AT el et eu fi ga gl he hi hr hu id is ko lt lv mk ms nb nl pl ro ru sk "
    "sl sq sr sr_Latn sv sw tr uk zh",
]


def vocabulary_of(words: Set[str]) -> Vocabulary:
    """What the words mean in the language that has most of them.

    A word is left out if such languages disagree: listopada is October or November.
    """
    readings = [_among(_vocabulary(enumerate(MONTHS.split(), 1), WEEKDAYS.split()), words)]
    for languages in LANGUAGES:
        if max(map(len, readings)) < len(words):
            readings += [_among(_of_language(name), words) for name in languages.split()]
    most = max(map(len, readings))
    first, *others = (reading for reading in readings if len(reading) == most)
    return {
        word: month
        for word, month in first.items()
        if all(other.get(word, month) == month for other in others)
    }


def _among(vocabulary: Vocabulary, words: Set[str]) -> Vocabulary:
    return {word: month for word, month in vocabulary.items() if word in words}


@cache
def _of_language(name: str) -> Vocabulary:
    from babel import Locale

    locale = Locale.parse(name)
    forms = [(use, width) for use in ("format", "stand-alone") for width in ("wide", "abbreviated")]
    months = [pair for use, width in forms for pair in locale.months[use][width].items()]
    weekdays = [day for use, width in forms for day in locale.days[use][width].values()]
    return _vocabulary(months, weekdays)


def _vocabulary(months: Iterable[tuple[int, str]], weekdays: Iterable[str]) -> Vocabulary:
    """Programs shorten names in their own ways, so any start that only one month has counts."""
    meanings = defaultdict(set)
    for month, name in months:
        for word in [] if re.search(r"\d", name) else _words(name)[-1:]:
            for start in _starts(word):
                meanings[start].add(month)
    days = {start: 0 for day in weekdays for word in _words(day) for start in _starts(word)}
    return days | {word: min(found) for word, found in meanings.items() if len(found) == 1}


def _words(name: str) -> list[str]:
    return re.findall(r"[^\s.,'’-]+", name.lower())


def _starts(word: str) -> list[str]:
    return [word[:length] for length in range(min(3, len(word)), len(word) + 1)]
