"""One person across files: by id, then e-mail, then name, and never by a guess between two."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import Any

Person = Mapping[str, Any]


def id_key(text: str) -> str:
    """An id or address without what a spreadsheet may change: its case and leading zeros."""
    return text.casefold().lstrip("0")


def name_key(name: str) -> str:
    """A name whatever the order, accents and case of its parts."""
    plain = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name.casefold()))
    return " ".join(sorted(re.findall(r"\w+", plain)))


def keys_of(person: Person) -> list[str]:
    """Strongest first. An id may itself be an address or a name."""
    student, email, name = (person.get(column) for column in ("student", "email", "name"))
    keys = [id_key(text) for text in (student, email) if text and text != "-"]
    return keys + [key for text in (name, student) if text and (key := _full_name_key(text, name))]


def _full_name_key(text: str, name: str | None) -> str | None:
    # An id such as 1-2 is not the same as 2-1, so only words are taken for a name.
    return name_key(text) if text == name or re.fullmatch(r"\D+ \D+", text) else None


@dataclass
class Directory:
    """The people known so far in one course."""

    _bearers: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    _names: dict[str, str | None] = field(default_factory=dict)

    def add(self, person: Person) -> None:
        self._names[person["student"]] = person.get("name")
        for key in keys_of(person):
            if person["student"] not in self._bearers[key]:
                self._bearers[key].append(person["student"])

    def candidates(self, person: Person) -> list[str]:
        """The ids that fit the person's strongest key that fits any."""
        student, name = person.get("student"), person.get("name")
        if student in self._names:
            known_as = self._names[student]
            if not (name and known_as) or name == known_as or may_be_same(name, known_as):
                return [student]
            # The same number under another name: a student number that meets a platform's id.
            person = {**person, "student": None}
        return next(filter(None, map(self._bearers.get, keys_of(person))), [])


def may_be_same(name: str | None, other: str | None) -> bool:
    """Two names that differ by a part left out, cut short or changed, such as a middle name."""
    if not (name and other):
        return False
    one, two = name_key(name), name_key(other)
    shorter, longer = sorted((set(one.split()), set(two.split())), key=len)
    return (
        shorter <= longer
        or len(shorter & longer) > 1
        or SequenceMatcher(a=one, b=two).ratio() > 0.75
    )
