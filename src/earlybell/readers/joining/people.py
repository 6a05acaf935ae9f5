"""Putting every row of every file under one id for each person."""

import polars as pl
import polars.selectors as cs

from earlybell.errors import InputError
from earlybell.readers.joining.linking import Links, id_key
from earlybell.readers.joining.roll import Roll
from earlybell.readers.options import Options
from earlybell.readers.parts import OTHER_IDS, PERSON, STAFF, Part, Parts, Roster, stack
from earlybell.tables import ENROLMENT, ID, TIME, conform

Rolls = dict[str, Roll]

EVENT_TIMES = cs.by_name("time")
WORK_TIMES = cs.by_name("first_submitted", "submitted", "due", "graded", require_all=False)


def students_table(parts: Parts, courses: list[str], options: Options) -> pl.DataFrame:
    """Everyone to be ranked. The events and work in `parts` are left under the same ids."""
    pairs = [
        pair for part in parts.links for pair in part.table.select("student", "same_as").rows()
    ]
    staff = [who for who, other in pairs if other.casefold() == STAFF]
    links = Links([pair for pair in pairs if pair[1].casefold() != STAFF])
    renamed = _rename_ids(parts, links)
    rolls = {course: Roll(course, parts.account, links) for course in courses}
    for people in parts.people:
        for (course,), rows in people.group_by("course"):
            rolls[course].see(rows.sort("student").to_dicts())
            rolls[course].has_named_log = True

    # Where a platform's log names people, other activity may know them by an address from a list.
    bare = [course for course, roll in rolls.items() if not roll.has_named_log]
    acting = _people_in(parts.events, EVENT_TIMES)
    _see(acting.filter(pl.col("course").is_in(bare)), rolls)
    persons = _enrol_all(parts.rosters, rolls)
    _see(_under_known_ids(parts.events, acting, rolls), rolls)
    work = [*parts.submissions, *parts.work]
    _see(_under_known_ids(work, _working(work), rolls), rolls)
    for part in [*parts.events, *parts.work]:
        if PERSON in part.table:
            _under_persons_ids(part, persons)

    for who, source in [
        *((s, "--staff") for s in options.staff),
        *((s, "The staff member") for s in staff),
    ]:
        if not sum(roll.mark_staff(who) for roll in rolls.values()):
            raise InputError(
                f"{source} {who} fits nobody. Give a name, e-mail or id; for one of two people who "
                "share a name, give the id."
            )
    _refuse_idle_links([pair for pair in links.pairs if id_key(pair[1]) not in renamed], rolls)
    records = [person for roll in rolls.values() for person in roll.students()]
    table = pl.DataFrame(records, infer_schema_length=None, strict=False)
    return conform(table, "students")


def _refuse_idle_links(pairs: list[tuple[str, str]], rolls: Rolls) -> None:
    for one, other in pairs:
        fits = (
            (roll.directory.called(one), roll.directory.called(other)) for roll in rolls.values()
        )
        if not any(len(first) == 1 and first == second for first, second in fits):
            raise InputError(
                f'The table of links says that "{one}" is the same as "{other}", but the files do '
                "not have one person under each. Check the spelling; for one of two people who "
                "share a name, give the id or e-mail."
            )


def _rename_ids(parts: Parts, links: Links) -> set[str]:
    """An id in "same as" becomes the one beside it. Returns the keys of those that did."""
    used: set[str] = set()
    # An id is not given up for a name.
    kept = {id_key(other): one for one, other in links.pairs if " " in other or " " not in one}
    if not kept:
        return used

    def renamed(table: pl.DataFrame) -> pl.DataFrame:
        if "student" not in table:
            return table
        ids = {
            each: kept.get(id_key(each), each) for each in table["student"].drop_nulls().unique()
        }
        used.update(id_key(old) for old, new in ids.items() if old != new)
        return table.with_columns(
            pl.col("student").replace_strict(ids, default=None, return_dtype=ID)
        )

    parts.people = [renamed(people) for people in parts.people]
    for part in [*parts.events, *parts.submissions, *parts.work, *parts.rosters]:
        part.table = renamed(part.table)
    return used


def _people_in(parts: list[Part], times: cs.Selector) -> pl.DataFrame:
    first = pl.min_horizontal(times, pl.lit(None, TIME)).min()
    firsts = [
        part.table.group_by(ENROLMENT).agg(first_seen=first)
        for part in parts
        if PERSON not in part.table
    ]
    nobody = pl.DataFrame(schema={"course": ID, "student": ID, "first_seen": TIME})
    people = stack([nobody, *firsts]).drop_nulls("student")
    return people.group_by(ENROLMENT).agg(pl.col("first_seen").min()).sort(ENROLMENT)


def _working(work: list[Part]) -> pl.DataFrame:
    """Someone whose only deadline is still to come is there by the last hand-in at the latest."""
    hand_ins = (part.table["submitted"].max() for part in work if "submitted" in part.table)
    latest = pl.Series(list(hand_ins), dtype=TIME).max()
    return _people_in(work, WORK_TIMES).with_columns(
        pl.col("first_seen").clip(upper_bound=pl.lit(latest, TIME))
    )


def _see(people: pl.DataFrame, rolls: Rolls) -> None:
    for (course,), rows in people.group_by("course"):
        rolls[course].see(rows.to_dicts())


def _enrol_all(rosters: list[Roster], rolls: Rolls) -> pl.DataFrame:
    """Returns the course and id of each `PERSON` that could be told from the others."""
    # The lists that say most about who is who go first.
    rosters = sorted(rosters, key=lambda r: ("student" not in r.table, PERSON not in r.table))
    for roster in rosters:
        if OTHER_IDS in roster.table:
            for roll in rolls.values():
                roll.learn_addresses(roster)
    persons = []
    for roster in rosters:
        for course, rows in _by_course(roster, rolls):
            ids = rolls[course].enrol(roster, rows.drop(PERSON, strict=False).to_dicts())
            if PERSON in rows:
                persons += [(p, course, i) for p, i in zip(rows[PERSON], ids, strict=True) if i]
    return pl.DataFrame(persons, {PERSON: pl.String, "course": ID, "student": ID}, orient="row")


def _by_course(roster: Roster, rolls: Rolls) -> list[tuple[str, pl.DataFrame]]:
    if "course" in roster.table:
        return [(course, rows) for (course,), rows in roster.table.group_by("course")]
    # A participants download does not name its course, but its people do.
    people = roster.table.to_dicts()
    fit = {}
    for course, roll in rolls.items():
        shared = sum(bool(roll.directory.candidates(row)) for row in people)
        fit[course] = shared / max(len(people) + len(roll.people) - shared, 1)
    best, second = sorted(fit, key=fit.__getitem__, reverse=True)[:2]
    if fit[best] <= 1.5 * fit[second]:
        raise InputError(
            f'{roster.account.file} has no "course" column, and its people fit {best} no better '
            f"than {second}. Add the column, or give one course at a time."
        )
    return [(best, roster.table)]


def _under_known_ids(parts: list[Part], people: pl.DataFrame, rolls: Rolls) -> pl.DataFrame:
    """Returns `people`, those in the parts, under the same ids."""
    aliases = [rolls[course].alias(student) for course, student in people.select(ENROLMENT).rows()]
    known = people.select(*ENROLMENT, known_as=pl.Series(aliases, dtype=ID))
    if (known["student"] != known["known_as"]).any():
        for part in parts:
            if PERSON not in part.table:
                rows = part.table.select(ENROLMENT)
                renamed = rows.join(known, on=ENROLMENT, how="left", maintain_order="left")
                part.table = part.table.with_columns(student=renamed["known_as"])
    return people.with_columns(student=known["known_as"])


def _under_persons_ids(part: Part, persons: pl.DataFrame) -> None:
    rows = part.table.drop(*ENROLMENT, strict=False)
    part.table = rows.join(persons, on=PERSON, maintain_order="left").drop(PERSON)
