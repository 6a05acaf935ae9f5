"""From the parts that the platforms' modules read to the four tables."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from earlybell.readers.joining.courses import courses_table, name_courses, share_courses
from earlybell.readers.joining.people import students_table
from earlybell.readers.joining.work import submissions_table
from earlybell.readers.joining.zones import check_zones
from earlybell.readers.options import Options
from earlybell.readers.parts import Part, Parts, stack, without_overlap
from earlybell.readers.times import read_start
from earlybell.readers.values import in_one_case
from earlybell.tables import ENROLMENT, SCHEMAS, Tables, conform


def assemble(parts: Parts, options: Options) -> Tables:
    start = read_start(options)
    if not options.timezone:
        check_zones([*parts.events, *parts.submissions, *parts.tasks, *parts.work], parts.account)
    parts.account.has_class_list = any(roster.is_whole_class for roster in parts.rosters)
    _unify_case(parts)
    students = students_table(parts, name_courses(parts), options)
    share_courses(parts)
    _keep_students([*parts.events, *parts.submissions], students)
    for part in parts.events:
        part.table = conform(part.table, "events")
    events = conform(stack(without_overlap(parts.events, list(SCHEMAS["events"]))), "events")
    submissions = submissions_table(parts, students)
    tables = Tables(
        events, students, submissions, conform(pl.DataFrame(), "courses"), parts.account
    )
    return replace(tables, courses=courses_table(parts.courses, tables, start))


def _unify_case(parts: Parts) -> None:
    everything = [*parts.events, *parts.submissions, *parts.work, *parts.tasks, *parts.rosters]
    for name, files in (
        ("course", [*everything, *parts.courses]),
        ("action", parts.events),
        ("task", parts.submissions),
    ):
        having = [part for part in files if name in part.table]
        for part, column in zip(having, in_one_case([p.table[name] for p in having]), strict=True):
            part.table = part.table.with_columns(column)


def _keep_students(parts: Sequence[Part], students: pl.DataFrame) -> None:
    for part in parts:
        present = part.table.select(ENROLMENT).unique()
        if present.join(students, on=ENROLMENT, how="anti").height:
            table = part.table.join(students, on=ENROLMENT, how="semi", maintain_order="left")
            if not part.is_derived:
                part.account.skip("of people listed apart", part.table.height - table.height)
            part.table = table
