"""Who the students of a course are, from its class lists and the people that its logs show."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from earlybell.errors import InputError
from earlybell.readers.linking import Directory, id_key, may_be_same, name_key
from earlybell.readers.parts import Part
from earlybell.readers.sheet import ROW
from earlybell.tables import Account, Apart
from earlybell.words import listing

Record = dict[str, Any]

# Comparing every stranger with every absentee is only worth it, and only quick, for a few.
MOST_NEAR_MATCHES = 50_000


@dataclass
class Roll:
    """Built up for one course: first the people seen acting, then each class list."""

    course: str
    account: Account
    people: dict[str, Record] = field(default_factory=dict)
    directory: Directory = field(default_factory=Directory)
    seen: set[str] = field(default_factory=set)
    listed: set[str] = field(default_factory=set)
    lists: list[str] = field(default_factory=list)

    def see(self, people: list[Record]) -> None:
        for person in people:
            self._record(person["student"], person)
            self.seen.add(person["student"])

    def alias(self, student: str) -> str:
        """The id under which a table's spelling of a student is already known."""
        candidates = self.directory.candidates({"student": student})
        return candidates[0] if len(candidates) == 1 else student

    def enrol(self, roster: Part) -> None:
        """Add a class list. Its rows are matched together, since two may claim one person."""
        self.lists.append(roster.account.file)
        rows = roster.table.drop("course", strict=False).to_dicts()
        found = [self.directory.candidates(row) for row in rows]
        exact = {
            fits[0] for row, fits in zip(rows, found, strict=True) if fits == [row.get("student")]
        }
        claims: dict[tuple[str, ...], list[Record]] = defaultdict(list)
        for row, fits in zip(rows, found, strict=True):
            if fits != [row.get("student")]:
                fits = [student for student in fits if student not in exact]
            staying = [student for student in fits if not self.people[student].get("withdrawn")]
            claims[tuple(staying or fits)].append(row)
        for row in claims.pop((), []):
            self._enrol(self._new_id(row), row)
        for fits_all, claimants in claims.items():
            if len(fits_all) == len(claimants) == 1:
                self._enrol(fits_all[0], claimants[0])
            else:
                self._enrol_namesakes(fits_all, claimants)

    def students(self, staff: list[str]) -> list[Record]:
        """Everyone to be ranked. The rest are set apart in the account."""
        named_staff = {key for text in staff for key in (id_key(text), name_key(text))}
        doubts = self._doubts()
        students = []
        for student, person in sorted(self.people.items()):
            keys = {id_key(student), id_key(person.get("email") or student)}
            if person.pop("staff", None) or named_staff & {
                *keys,
                name_key(person.get("name") or "?"),
            } - {""}:
                why = "staff"
            elif student in doubts:
                why = doubts[student]
            else:
                # A class list vouches for someone before the log first shows them.
                students.append(person | {"first_seen": None} if self._vouched(student) else person)
                continue
            if why:
                self.account.apart.append(Apart(self.course, student, person.get("name"), why))
            else:
                students.append(person)
        return students

    def _vouched(self, student: str) -> bool:
        return student in self.listed and not self.people[student].pop("own_first_seen", False)

    def _doubts(self) -> dict[str, str]:
        """Why each doubtful person is set apart; no reason for one who is ranked all the same."""
        if not self.lists:
            return {}
        staff = {student for student, person in self.people.items() if person.get("staff")}
        strangers, absent = self.seen - self.listed - staff, self.listed - self.seen - staff
        matched = len(self.seen & self.listed - staff)
        if matched < min(len(strangers), len(absent)):
            raise InputError(
                f"Most people in {listing(self.lists)} do not appear in the activity of "
                f"{self.course}, and most people in the activity are not listed there: "
                f"{matched} match. Give files of one course that name students in the same way."
            )
        doubts = dict.fromkeys(strangers, "in the log, but not on the class list")
        if len(strangers) * len(absent) <= MOST_NEAR_MATCHES:
            for stranger in sorted(strangers):
                name = self.people[stranger].get("name")
                for student in absent:
                    if may_be_same(name, self.people[student].get("name")):
                        doubts[student] = f"not matched: may be {name}, who is ranked"
                        doubts[stranger] = ""
        return doubts

    def _record(self, student: str, details: Record) -> None:
        person = self.people.setdefault(student, {})
        person |= {name: value for name, value in details.items() if value not in (None, ROW)}
        person |= {"course": self.course, "student": student}
        person.pop(ROW, None)
        self.directory.add([person])

    def _enrol(self, student: str, row: Record) -> None:
        was_staff = self.people.get(student, {}).get("staff")
        self._record(student, row | {"staff": was_staff or row.get("staff")})
        if row.get("first_seen"):
            self.people[student]["own_first_seen"] = True
        self.listed.add(student)

    def _new_id(self, row: Record) -> str:
        wanted = (
            row.get("student") or row.get("email") or row.get("name") or str(len(self.listed) + 1)
        )
        student, copy = wanted, 1
        while student in self.people:
            copy += 1
            student = f"{wanted} ({copy})"
        return str(student)

    def _enrol_namesakes(self, fits: tuple[str, ...], rows: list[Record]) -> None:
        """All are students, but nothing says whose details are whose, so none are attached."""
        distinct = {(row.get("student"), row.get("email"), row.get("name")) for row in rows}
        if len(fits) == len(distinct) == 1 and (rows[0].get("email") or rows[0].get("student")):
            self._enrol(fits[0], rows[0])
            return
        name = rows[0].get("name") or self.people[fits[0]].get("name")
        self.listed.update(fits)
        for _ in rows[len(fits) :]:
            self._enrol(self._new_id({"name": name}), {"name": name})
        addresses = listing(filter(None, (row.get("email") for row in rows)))
        note = (
            f"{self.course}: more than one person is called {name}. They are kept apart by their "
            f"ids ({listing(sorted(fits))}), but the files do not say whose details are whose"
            + (f" ({addresses})." if addresses else ".")
        )
        if note not in self.account.notes:
            self.account.notes.append(note)


def as_table(students: list[Record]) -> pl.DataFrame:
    return pl.DataFrame(students, infer_schema_length=None, strict=False)
