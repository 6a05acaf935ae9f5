"""One person across files: by id, then e-mail, then name, and never by a guess between two."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import cached_property, lru_cache
from itertools import permutations
from typing import Any

from earlybell.readers.parts import OTHER_IDS

Person = Mapping[str, Any]

OTHER = "other id "

# Letters whose stroke Unicode does not treat as an accent.
STROKED = str.maketrans("łøđħı", "lodhi")


def id_key(text: str) -> str:
    """An id or address without what a spreadsheet may change: its case and leading zeros."""
    return text.casefold().lstrip("0")


def name_parts(name: str) -> list[str]:
    """Without accents, case or punctuation."""
    letters = unicodedata.normalize("NFKD", name.casefold()).translate(STROKED)
    plain = re.sub(r"[\u0300-\u036f'’]", "", letters)
    return re.sub(r"[-–,.()]", " ", plain).split()


def _id_keys(person: Person) -> list[str]:
    texts = person.get("student"), person.get("email")
    return [id_key(text) for text in texts if text and text != "-"]


def _other_keys(person: Person) -> list[str]:
    return [id_key(text) for text in person.get(OTHER_IDS) or [] if text]


def _name_keys(person: Person) -> list[str]:
    """The name as written, and then whatever the accents and order of its parts."""
    student = person.get("student") or ""
    # An id may itself be a name, but 1-2 is not the same id as 2-1.
    name = person.get("name") or (student if re.fullmatch(r"\D+ \D+", student) else "")
    return _keys_of_name(name)


# Every file of a course has the same names.
@lru_cache(maxsize=20_000)
def _keys_of_name(name: str) -> list[str]:
    if not (parts := name_parts(name)):
        return []
    written = unicodedata.normalize("NFKC", name.casefold()).split()
    return [" ".join(written), "loosely " + " ".join(sorted(parts))]


@dataclass
class Links:
    """The user's word that two ids, addresses or names belong to one person."""

    pairs: list[tuple[str, str]]

    @cached_property
    def _partners(self) -> dict[str, list[str]]:
        partners = defaultdict(list)
        for one, other in self.pairs:
            partners[_link_key(one)].append(other)
            partners[_link_key(other)].append(one)
        return partners

    def partners_of(self, person: Person) -> list[str]:
        if not self.pairs:
            return []
        texts = [*map(person.get, ("student", "email", "name")), *(person.get(OTHER_IDS) or [])]
        return [
            other for text in texts if text for other in self._partners.get(_link_key(text), [])
        ]


def _link_key(text: str) -> str:
    return " ".join(sorted(name_parts(text))) if " " in text else id_key(text)


@dataclass
class Directory:
    """The people known so far in one course."""

    links: Links
    _bearers: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    _people: dict[str, Person] = field(default_factory=dict)

    def add(self, person: Person) -> None:
        self._people[person["student"]] = person
        others = [OTHER + key for key in _other_keys(person)]
        for key in [*_id_keys(person), *others, *_name_keys(person)]:
            if person["student"] not in self._bearers[key]:
                self._bearers[key].append(person["student"])

    def candidates(self, person: Person, loosely: bool = True) -> list[str]:
        """The ids that fit the person by the strongest sign that fits any."""
        if fits := self.by_ids(person):
            return fits
        by_name = self._first_fit(_name_keys(person)[: 2 if loosely else 1])
        if person.get("student") in self._people:
            return by_name
        return [other for other in by_name if not self._is_someone_else(person, other)]

    def by_ids(self, person: Person) -> list[str]:
        """Those who fit by something surer than a name."""
        for partner in self.links.partners_of(person):
            if len(fits := self.called(partner)) == 1:
                return fits
        student = person.get("student")
        if student in self._people:
            if self._is_named_alike(person, student):
                return [student]
            # The same number under another name: a student number that meets a platform's id.
            person = {**person, "student": None}
        fits = self._first_fit(_id_keys(person))
        if len(fits) > 1:  # as when brothers and sisters give a parent's address
            return [each for each in fits if each in self._first_fit(_name_keys(person))] or fits
        return fits or self.by_other_ids(person)

    def by_other_ids(self, person: Person) -> list[str]:
        """Ids of different kinds can coincide, so the name must not speak against these."""
        others = _other_keys(person)
        for key in [*(OTHER + key for key in [*_id_keys(person), *others]), *others]:
            if fits := [s for s in self._bearers.get(key, []) if self._is_named_alike(person, s)]:
                return fits
        return []

    def called(self, text: str) -> list[str]:
        """Those who have the text as their id, address or name."""
        if text in self._people:
            return [text]
        return self._first_fit([id_key(text), OTHER + id_key(text), *_name_keys({"name": text})])

    def _first_fit(self, keys: list[str]) -> list[str]:
        return next(filter(None, map(self._bearers.get, keys)), [])

    def _is_named_alike(self, person: Person, student: str) -> bool:
        name, known_as = person.get("name"), self._people[student].get("name")
        if not (name and known_as) or name == known_as:
            return True
        if bearers := self._first_fit(_name_keys(person)):
            return student in bearers
        return bool({*name_parts(name)} & {*name_parts(known_as)})

    def _is_someone_else(self, person: Person, other: str) -> bool:
        """A shared name does not outweigh another id together with another address."""
        return all((person.get("student"), person.get("email"), self._people[other].get("email")))


def may_be_same(name: str | None, other: str | None) -> bool:
    """Two names that differ by a slip, or by a part left out, such as a middle name."""
    if not (name and other) or "#NAME?" in name + other:
        # Spreadsheets and Moodle's ods download lose a name that looks like a formula.
        return any(each and each.startswith("=") for each in (name, other))
    # Saving in a Windows code page turns the letters that it lacks into question marks.
    for garbled, whole in permutations((name, other)):
        if "?" in garbled and re.fullmatch(re.escape(garbled).replace(r"\?", "."), whole):
            return True
    shorter, longer = sorted((sorted(name_parts(name)), sorted(name_parts(other))), key=len)
    likeness = SequenceMatcher(a=" ".join(shorter), b=" ".join(longer)).ratio()
    return set(shorter) <= set(longer) or likeness > 0.9
