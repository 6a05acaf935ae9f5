"""From the parts that the platforms' modules read to the four tables."""

from dataclasses import replace

import polars as pl
import polars.selectors as cs

from earlybell.errors import InputError
from earlybell.readers.courses import courses_table, name_courses
from earlybell.readers.options import Options
from earlybell.readers.parts import Part, Parts, stack, without_overlap
from earlybell.readers.roll import Roll
from earlybell.readers.times import read_start
from earlybell.readers.values import in_one_case
from earlybell.tables import ENROLMENT, ID, OFFSET_SUFFIX, SCHEMAS, Tables, conform
from earlybell.words import listing

# Summer time moves one zone by an hour; more than that is a second zone.
WIDEST_ZONE_MINUTES = 60


def assemble(parts: Parts, options: Options) -> Tables:
    start = read_start(options)
    _refuse_mixed_zones(parts, options)
    _unify_case(parts)
    rolls = {course: Roll(course, parts.account) for course in name_courses(parts)}
    for people in parts.people:
        for (course,), rows in people.group_by("course"):
            rolls[course].see(rows.sort("student").to_dicts())
            rolls[course].has_named_log = True
    _see_those_in(parts.events, rolls, pl.col("time").min())
    for roster in sorted(parts.rosters, key=lambda roster: "student" not in roster.table):
        _enrol(roster, rolls)
    work_times = cs.by_name("first_submitted", "submitted", "due", "graded", require_all=False)
    for part in parts.submissions:
        part.table = _under_known_ids(part.table, rolls)
    _see_those_in(parts.submissions, rolls, pl.min_horizontal(work_times, pl.lit(None)).min())

    for who in options.staff:
        if not sum(roll.mark_staff(who) for roll in rolls.values()):
            raise InputError(
                f"--staff {who} fits nobody. Give a name, e-mail or id; for one of two people who "
                "share a name, give the id."
            )
    records = [person for roll in rolls.values() for person in roll.students()]
    students = conform(pl.DataFrame(records, infer_schema_length=None, strict=False), "students")
    events, submissions = _events(parts, students), _submissions(parts, students)
    tables = Tables(
        events, students, submissions, conform(pl.DataFrame(), "courses"), parts.account
    )
    return replace(tables, courses=courses_table(parts.courses, tables, start))


def _unify_case(parts: Parts) -> None:
    everything = [*parts.events, *parts.submissions, *parts.rosters, *parts.courses]
    for name, files in (
        ("course", everything),
        ("action", parts.events),
        ("task", parts.submissions),
    ):
        having = [part for part in files if name in part.table]
        for part, column in zip(having, in_one_case([p.table[name] for p in having]), strict=True):
            part.table = part.table.with_columns(column)


def _refuse_mixed_zones(parts: Parts, options: Options) -> None:
    if options.timezone:
        return
    offsets = {
        offset: part.account.file
        for part in [*parts.events, *parts.submissions]
        for column in part.table.select(cs.ends_with(OFFSET_SUFFIX))
        for offset in column.drop_nulls().unique()
    }
    if offsets and max(offsets) - min(offsets) > WIDEST_ZONE_MINUTES:
        raise InputError(
            f"The times in {offsets[max(offsets)]} are in another zone than those in "
            f"{offsets[min(offsets)]}. Name the course's zone, as in --timezone Europe/Madrid."
        )


def _see_those_in(tables: list[Part], rolls: dict[str, Roll], first_seen: pl.Expr) -> None:
    firsts = [part.table.group_by(ENROLMENT).agg(first_seen=first_seen) for part in tables]
    if not firsts:
        return
    people = stack(firsts).group_by(ENROLMENT).agg(pl.col("first_seen").min()).sort(ENROLMENT)
    for (course,), rows in people.group_by("course"):
        rolls[course].see(rows.to_dicts())


def _enrol(roster: Part, rolls: dict[str, Roll]) -> None:
    if "course" in roster.table:
        for (course,), rows in roster.table.group_by("course"):
            rolls[course].enrol(Part(rows, roster.account))
        return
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
    rolls[best].enrol(roster)


def _under_known_ids(table: pl.DataFrame, rolls: dict[str, Roll]) -> pl.DataFrame:
    people = table.select(ENROLMENT).unique()
    known = pl.Series([rolls[course].alias(student) for course, student in people.rows()], dtype=ID)
    renamed = table.select(ENROLMENT).join(
        people.with_columns(known_as=known), on=ENROLMENT, maintain_order="left"
    )
    return table.with_columns(student=renamed["known_as"])


def _of_students(parts: list[Part], students: pl.DataFrame, kind: str) -> list[Part]:
    kept = []
    for part in parts:
        table = part.table.join(students, on=ENROLMENT, how="semi", maintain_order="left")
        part.account.skip("of people listed apart", part.table.height - table.height)
        kept.append(Part(conform(table, kind), part.account))
    return kept


def _events(parts: Parts, students: pl.DataFrame) -> pl.DataFrame:
    files = _of_students(parts.events, students, "events")
    return conform(stack(without_overlap(files, list(SCHEMAS["events"]))), "events")


def _submissions(parts: Parts, students: pl.DataFrame) -> pl.DataFrame:
    files = _of_students(parts.submissions, students, "submissions")
    stated = conform(stack([part.table for part in files]), "submissions")
    if len(files) > 1:
        stated = stated.unique(list(SCHEMAS["submissions"]), maintain_order=True)
        twice = stated.filter(pl.struct(*ENROLMENT, "task").is_duplicated())
        if twice.height:
            raise InputError(
                f'The submissions files disagree about the task "{twice["task"][0]}" of student '
                f"{twice['student'][0]}. Give only the newest file for each task."
            )
    _note_absent_rows(stated, students, parts)
    if not parts.hand_ins:
        return stated
    # A submissions table knows more than a log does, so it replaces the log's hand-ins.
    hand_ins = stack(parts.hand_ins).join(stated, on="course", how="anti")
    set_to_all = students.select(ENROLMENT).join(
        hand_ins.select("course", "task").unique(), "course"
    )
    from_logs = set_to_all.join(hand_ins, on=[*ENROLMENT, "task"], how="left")
    return stack([stated, conform(from_logs, "submissions")])


def _note_absent_rows(work: pl.DataFrame, students: pl.DataFrame, parts: Parts) -> None:
    without = students.join(work, on="course", how="semi").join(work, on=ENROLMENT, how="anti")
    if without.height:
        who = listing(
            without.select(pl.coalesce("name", pl.col("student").cast(pl.String)))
            .to_series()
            .sort()
        )
        parts.account.notes.append(
            f"The submissions have no row for {who}, so no task is taken to be set to them. Work "
            'that was not handed in needs a row, with "submitted" empty.'
        )
