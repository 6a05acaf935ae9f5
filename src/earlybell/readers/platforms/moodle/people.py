"""Who is staff in a Moodle log, and who joined or left when."""

import polars as pl

from earlybell.readers.parts import APART, STAFF
from earlybell.readers.platforms.moodle import deeds
from earlybell.readers.platforms.moodle.deeds import deed
from earlybell.tables import ENROLMENT

# A default site numbers manager, course creator, teacher and non-editing teacher so.
STAFF_ROLES = ["1", "2", "3", "4"]
STUDENT_ROLE = "5"
ENROLLING = [deeds.ENROLS, deeds.UNENROLS, deeds.CHANGES_ENROLMENT, deeds.GIVES_ROLE]

# More changes of enrolment than this in a day are housekeeping, not suspensions.
MOST_SUSPENSIONS_A_DAY = 3

time = pl.col("time")


def people_in(log: pl.DataFrame, its_deeds: pl.DataFrame) -> pl.DataFrame:
    """Everyone who acted or was enrolled, in the students table's columns, with `APART`."""
    manages_another = deed.is_in(ENROLLING) & (pl.col("target") != pl.col("student"))
    actors = (
        log.lazy()
        .filter(pl.col("skipped").is_null())
        .group_by(*ENROLMENT, "name")
        .agg(
            first_action=time.min(),
            last_action=time.max(),
            teaches=(deed.is_in(deeds.TEACHING) | manages_another).any(),
        )
        .group_by(ENROLMENT)
        .agg(
            pl.col("name").sort_by("last_action", "name").drop_nulls().last(),
            pl.min("first_action"),
            pl.any("teaches"),
        )
        .collect()
    )
    people = actors.join(_enrolments(its_deeds), on=ENROLMENT, how="full", coalesce=True)
    # A log that begins after their enrolment may show a student only as being marked.
    marked = its_deeds.filter(deed.is_in([deeds.GRADES, deeds.HANDS_IN, deeds.EXTENDS])).drop_nulls(
        "target"
    )
    mentioned = marked.group_by("course", student="target").agg(
        marked_name=pl.min("affected"), first_marked=time.min()
    )
    people = people.join(mentioned, on=ENROLMENT, how="full", coalesce=True)
    is_staff = pl.col("staff_role") | (pl.col("teaches") & ~pl.col("student_role").fill_null(False))
    return people.select(
        *ENROLMENT,
        "withdrawn",
        "suspended",
        "reinstated",
        name=pl.coalesce("name", "enrolled_name", "marked_name")
        .cast(pl.String)
        .str.normalize("NFC"),
        # Someone who acted earlier was being enrolled a second time, by another method.
        enrolled=pl.when((pl.col("enrolled") <= pl.col("first_action")).fill_null(True)).then(
            "enrolled"
        ),
        first_seen=pl.min_horizontal("first_action", "first_mention", "first_marked"),
        **{APART: pl.when(is_staff).then(pl.lit(STAFF))},
    )


def _enrolments(log: pl.DataFrame) -> pl.DataFrame:
    joins, leaves = deed == deeds.ENROLS, deed == deeds.UNENROLS
    changes, gets_role = deed == deeds.CHANGES_ENROLMENT, deed == deeds.GIVES_ROLE
    loses_role = deed == deeds.TAKES_ROLE
    in_course = pl.col("is_of_course")
    rows = (
        log.filter(joins | leaves | changes | ((gets_role | loses_role) & in_course))
        .with_columns(student="target", day=time.dt.date())
        .drop_nulls("student")
        .with_columns(
            lone_change=changes
            & (changes.sum().over("course", "day") <= MOST_SUSPENSIONS_A_DAY)
            & ~joins.any().over(*ENROLMENT, "day")
        )
    )
    last_left, last_joined = time.filter(leaves).max(), time.filter(joins).max()
    # A second change is taken to undo the first, and leaving for a while is the same as a pause.
    paused = time.filter(pl.col("lone_change") | (leaves & (time < last_joined))).min()
    is_staff_role = pl.col("role").is_in(STAFF_ROLES)
    given_staff, lost_staff = gets_role & is_staff_role, loses_role & is_staff_role
    given_student = gets_role & (pl.col("role") == STUDENT_ROLE)
    return rows.group_by(ENROLMENT).agg(
        enrolled_name=pl.col("affected").min(),
        first_mention=time.min(),
        enrolled=time.filter(joins).min(),
        withdrawn=pl.when((last_left > last_joined).fill_null(True)).then(last_left),
        suspended=paused,
        reinstated=time.filter((changes | joins) & (time > paused)).min(),
        # Only a staff role that was exchanged for the student one is forgotten.
        staff_role=given_staff.any()
        & ~(given_student.any() & (lost_staff.sum() >= given_staff.sum())),
        student_role=given_student.any(),
    )
