"""One person across files: by id, then e-mail, then name, and never by a guess between two."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import Any

Person = Mapping[str, Any]

ANY_ORDER = "in any order: "


def id_key(text: str) -> str:
    """An id or address without what a spreadsheet may change: its case and leading zeros."""
    return text.casefold().lstrip("0")


def name_parts(name: str) -> list[str]:
    """Without accents, case or punctuation."""
    plain = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name.casefold()))
    return re.findall(r"\w+", plain)


def keys_of(person: Person) -> list[str]:
    """Strongest first: the id, the address, the name in its order, the name in any order."""
    student, email, name = (person.get(column) for column in ("student", "email", "name"))
    keys = [id_key(text) for text in (student, email) if text and text != "-"]
    # An id may itself be a name, but 1-2 is not the same id as 2-1.
    written = name or (student if student and re.fullmatch(r"\D+ \D+", student) else "")
    if parts := name_parts(written):
        keys += [" ".join(parts), ANY_ORDER + " ".join(sorted(parts))]
    return keys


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

    def candidates(self, person: Person, any_order: bool = True) -> list[str]:
        """The ids that fit the person's strongest key that fits any."""
        student, name = person.get("student"), person.get("name")
        if student in self._names:
            known_as = self._names[student]
            if (
                not (name and known_as)
                or name == known_as
                or {*name_parts(name)} & {*name_parts(known_as)}
            ):
                return [student]
            # The same number under another name: a student number that meets a platform's id.
            person = {**person, "student": None}
        keys = (key for key in keys_of(person) if any_order or not key.startswith(ANY_ORDER))
        return next(filter(None, map(self._bearers.get, keys)), [])


def may_be_same(name: str | None, other: str | None) -> bool:
    """Two names that differ by a slip, or by a part left out, such as a middle name."""
    if not (name and other):
        return False
    shorter, longer = sorted((sorted(name_parts(name)), sorted(name_parts(other))), key=len)
    likeness = SequenceMatcher(a=" ".join(shorter), b=" ".join(longer)).ratio()
    return set(shorter) <= set(longer) or likeness > 0.9
