"""Who the students of a course are, from its class lists and the people that its logs show."""

from collections import Counter, defaultdict
from itertools import product
from typing import Any

from earlybell.errors import InputError
from earlybell.readers.joining.linking import Directory, Links, may_be_same
from earlybell.readers.parts import APART, OTHER_IDS, PERSON, STAFF, Roster
from earlybell.tables import Account, Apart
from earlybell.words import listing

Record = dict[str, Any]

# Comparing every stranger with every absentee is only worth it, and only quick, for a few.
MOST_NEAR_MATCHES = 50_000


class Roll:
    """Built up for one course from the people seen acting and from each class list."""

    def __init__(self, course: str, account: Account, links: Links) -> None:
        self.course, self.account = course, account
        self.people: dict[str, Record] = {}
        self.directory = Directory(links)
        self.acting: set[str] = set()
        # Those who act, and those in a file that lists only some of the class.
        self.seen: set[str] = set()
        self.listed: set[str] = set()
        self.graded: set[str] = set()
        self.lists: list[str] = []
        self.has_named_log = False

    def see(self, people: list[Record]) -> None:
        for person in people:
            student = person["student"]
            if student not in self.people:
                self._record(student, person)
            elif first_seen := self.people[student].get("first_seen"):
                self.people[student]["first_seen"] = min(
                    first_seen, person.get("first_seen") or first_seen
                )
            self.seen.add(student)
            self.acting.add(student)

    def alias(self, student: str) -> str:
        """The id under which a table's spelling of a student is already known."""
        candidates = self.directory.candidates({"student": student})
        return candidates[0] if len(candidates) == 1 else student

    def learn_addresses(self, roster: Roster) -> None:
        """What one file shows of who is who holds for all, even those that are read before it."""
        if not (self.has_named_log and "email" in roster.table):
            return
        for row in roster.table.drop_nulls("email").to_dicts():
            fits = self.directory.by_other_ids(row)
            if len(fits) == 1 and row.get("name") and not self.people[fits[0]].get("email"):
                self._record(fits[0], {"email": row["email"]})

    def enrol(self, roster: Roster, rows: list[Record]) -> list[str | None]:
        """Add a list of people, and give each row's id unless it cannot be told from another's.

        The rows are matched together, since two may claim one person.
        """
        if roster.is_whole_class:
            self.lists.append(roster.account.file)
        ids: list[str | None] = [None] * len(rows)
        is_lone_table = not self.people and PERSON not in roster.table
        claims = self._claims(rows) if self.people else {(): list(range(len(rows)))}
        matched = {student for fits in claims for student in fits}
        active = {student for student in self.acting if APART not in self.people[student]}
        if "student" not in roster.table:
            active |= {
                s for s, person in self.people.items() if not person.keys() & {"name", "email"}
            }
        newcomers = sum(not rows[position].get(APART) for position in claims.get((), []))
        self._refuse_other_people([roster.account.file], len(matched), newcomers, active - matched)
        for position in claims.pop((), []):
            row = rows[position]
            lone_id = row.get("student") or str(position + 1)
            ids[position] = self._enrol(
                lone_id if is_lone_table else self._new_id(row), row, roster
            )
        for fits, positions in claims.items():
            claimants = [rows[position] for position in positions]
            identities = {(row.get("student"), row.get("email")) for row in claimants}
            is_one_person = len(claimants) == 1 or (len(identities) == 1 and any(*identities))
            if len(fits) == 1 and is_one_person:
                self._enrol(fits[0], claimants[0], roster)
                for position in positions:
                    ids[position] = fits[0]
            else:
                self._enrol_namesakes(fits, claimants, roster)
        if PERSON in roster.table:
            roster.account.skip("of namesakes whom nothing tells apart", ids.count(None))
        return ids

    def mark_staff(self, who: str) -> bool:
        """Whether anyone here has that id, address or name."""
        fits = self.directory.called(who)
        if len(fits) > 1:
            raise InputError(
                f"--staff {who} fits more than one person. Give the id: {listing(sorted(fits))}."
            )
        for student in fits:
            self.people[student][APART] = STAFF
        return bool(fits)

    def students(self) -> list[Record]:
        """Everyone to be ranked. The rest are set apart in the account."""
        doubts = self._doubts()
        students = []
        for student, person in sorted(self.people.items()):
            person.pop(OTHER_IDS, None)
            if why := person.pop(APART, None) or doubts.get(student):
                self.account.apart.append(Apart(self.course, student, person.get("name"), why))
            else:
                students.append(person)
        return students

    def _claims(self, rows: list[Record]) -> dict[tuple[str, ...], list[int]]:
        """The rows' positions, by the known people that each could be."""
        sure = [self.directory.by_ids(row) for row in rows]
        found = [
            fits or self.directory.candidates(row, loosely=False)
            for row, fits in zip(rows, sure, strict=True)
        ]
        exact = {
            fits[0] for row, fits in zip(rows, sure, strict=True) if fits == [row.get("student")]
        }
        taken = {fits[0] for fits in sure if len(fits) == 1}
        claimed = {student for fits in found for student in fits}
        claims = defaultdict(list)
        for position, (row, fits) in enumerate(zip(rows, found, strict=True)):
            # A weaker match gives way to another row's stronger one.
            if not fits:
                fits = [s for s in self.directory.candidates(row) if s not in claimed]
            elif fits != [row.get("student")]:
                stronger = exact if sure[position] else taken
                fits = [student for student in fits if student not in stronger]
            staying = [student for student in fits if not self.people[student].get("withdrawn")]
            claims[tuple(staying or fits)].append(position)
        return claims

    def _doubts(self) -> dict[str, str]:
        """Why each person that the class lists and the activity disagree about is set apart."""
        if not self.lists:
            return {}
        already_apart = {student for student, person in self.people.items() if APART in person}
        seen, listed = self.seen - already_apart, self.listed - already_apart
        strangers, absent = seen - listed, listed - seen
        self._refuse_other_people(self.lists, len(seen & listed), len(absent), strangers)
        left = {student for student in strangers if self.people[student].get("withdrawn")}
        doubts = dict.fromkeys(strangers, "active, but not on the class list")
        paused = {student for student in strangers if self.people[student].get("suspended")}
        doubts |= dict.fromkeys(paused, "probably suspended: not on the class list")
        doubts |= dict.fromkeys(left, "no longer enrolled")
        for stranger, student in self._near_matches(strangers - left, absent):
            known_as = self.people[stranger].get("name") or f"student {stranger}"
            doubts[student] = f"name not matched: may be {known_as}, who is ranked"
            del doubts[stranger]
        ungraded = absent - self.graded - doubts.keys()
        # With many left out, the gradebook is that of one group.
        if 2 * len(ungraded) < len(self.graded):
            doubts |= dict.fromkeys(ungraded, "not in the gradebook: staff, suspended or unmatched")
        self._note_unseen(absent - self.graded - doubts.keys())
        return doubts

    def _refuse_other_people(
        self, lists: list[str], matches: int, absent: int, strangers: set[str]
    ) -> None:
        if matches < min(absent, len(strangers)):
            is_nameless = not any(self.people[student].get("name") for student in strangers)
            raise InputError(
                f"Most people in {listing(lists)} do not appear in the activity of "
                f"{self.course}, and most people in the activity are not listed there: "
                f"{matches} match. Give files of one course that name students in the same way."
                + " The activity has only ids: add a table with each one's name."
                * is_nameless
            )

    def _near_matches(self, strangers: set[str], absent: set[str]) -> list[tuple[str, str]]:
        """Pairs whose names are nearly the same, where neither is nearly anyone else's."""
        if len(strangers) * len(absent) > MOST_NEAR_MATCHES:
            return []
        pairs = [
            pair
            for pair in product(strangers, absent)
            if may_be_same(*(self.people[student].get("name") for student in pair))
        ]
        uses = Counter(student for pair in pairs for student in pair)
        return [(one, other) for one, other in pairs if uses[one] == uses[other] == 1]

    def _note_unseen(self, absent: set[str]) -> None:
        """A platform's log shows roles; of someone whom it never mentions, nothing does."""
        names = sorted(filter(None, (self.people[student].get("name") for student in absent)))
        if names and self.has_named_log:
            self.account.notes.append(
                f"The log of {self.course} never mentions {listing(names)}, who are taken for "
                "students who never came. Name any staff among them with --staff."
            )

    def _record(self, student: str, details: Record) -> None:
        person = self.people.setdefault(student, {})
        person |= {name: value for name, value in details.items() if value is not None}
        person |= {"course": self.course, "student": student}
        self.directory.add(person)

    def _enrol(self, student: str, row: Record, roster: Roster) -> str:
        self._record(student, row)
        # A list vouches for someone even before the activity first shows them.
        self.people[student]["first_seen"] = row.get("first_seen")
        (self.listed if roster.is_whole_class else self.seen).add(student)
        if roster.is_gradebook:
            self.graded.add(student)
        return student

    def _new_id(self, row: Record) -> str:
        wanted = row.get("student") or row.get("email") or row.get("name") or "unnamed"
        student, copy = str(wanted), 1
        while student in self.people:
            copy += 1
            student = f"{wanted} ({copy})"
        return student

    def _enrol_namesakes(self, fits: tuple[str, ...], rows: list[Record], roster: Roster) -> None:
        """All are students, but nothing says whose details are whose, so none are attached."""
        name = rows[0].get("name") or self.people[fits[0]].get("name")
        for student in fits:
            self._enrol(student, {}, roster)
        for _ in rows[len(fits) :]:
            self._enrol(self._new_id({"name": name}), {"name": name}, roster)
        addresses = listing(filter(None, (row.get("email") for row in rows)))
        note = (
            f"More than one person in {self.course} is called {name}, and the files do not say "
            f"whose details and results are whose{f' ({addresses})' * bool(addresses)}. "
            f"They are kept apart by id ({listing(sorted(fits))}); "
            "in Moodle, the address of a profile shows its id. To settle it, add a table with the "
            'columns "student" and "same as", and a row with the id and e-mail of each.'
        )
        if note not in self.account.notes:
            self.account.notes.append(note)
