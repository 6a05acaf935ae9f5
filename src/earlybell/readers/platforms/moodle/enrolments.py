"""Who is enrolled, suspended or staff, from the tables of Moodle's database."""

from collections.abc import Mapping

import polars as pl

from earlybell.errors import InputError
from earlybell.readers.parts import APART, OTHER_IDS, STAFF, Parts, Roster, stack
from earlybell.readers.platforms.moodle.database import Database
from earlybell.readers.platforms.moodle.people import STAFF_ROLES
from earlybell.tables import ENROLMENT, ID

userid = pl.col("userid")


def read_enrolments(database: Database, courses: Mapping[str, str], parts: Parts) -> None:
    """For after the log and the work are read, whose people show which course is which."""
    shown = [
        table
        for table in [*parts.people, *(p.table for p in parts.work)]
        if {*ENROLMENT} <= {*table.columns}
    ]
    seen = stack(
        [
            pl.DataFrame(schema=dict.fromkeys(ENROLMENT, ID)),
            *(table.select(ENROLMENT) for table in shown),
        ]
    )
    seen = seen.drop_nulls().unique()
    if seen.is_empty():
        raise InputError(
            f"{database.accounts[0].file} is a table of Moodle's database that holds nothing that "
            "students did. Add a dump of logstore_standard_log, or of assign and assign_submission."
        )
    is_enrolments = "user_enrolments" in database
    people = (
        _enrolled(database, courses, seen) if is_enrolments else seen.with_columns(is_active=True)
    )
    graders = database["assign_grades"].filter(pl.col("grader") != userid)["grader"]
    roles = (
        database["role_assignments"]
        .group_by("userid")
        .agg(is_staff=pl.col("roleid").is_in(STAFF_ROLES).all())
    )
    handed_in = database["assign_submission"].filter(pl.col("status") == "submitted")["userid"]
    student = pl.col("student")
    # Someone who marks in one course may study in another.
    is_staff = (
        student.is_in(graders.implode()) & ~student.is_in(handed_in.implode())
    ) | student.is_in(roles.filter("is_staff")["userid"].implode())
    why = pl.when(is_staff).then(pl.lit(STAFF)).when(~pl.col("is_active")).then(pl.lit("suspended"))
    users = database.keep(
        "user", pl.col("id").is_in(people["student"].implode()), "of people in other courses"
    )
    details = users.unique("id", keep="last").select(
        "email",
        pl.concat_list("idnumber", "username").alias(OTHER_IDS),
        student="id",
        name=pl.concat_str("firstname", "lastname", separator=" ", ignore_nulls=True),
    )
    roster = (
        people.join(details, on="student", how="left")
        .with_columns(why.alias(APART))
        .drop("is_active")
    )
    account = database.account_of("user_enrolments") if is_enrolments else database.accounts[0]
    parts.rosters.append(Roster(roster.sort(ENROLMENT), account, is_whole_class=is_enrolments))


def _enrolled(database: Database, courses: Mapping[str, str], seen: pl.DataFrame) -> pl.DataFrame:
    methods = _courses_of_methods(database, courses, seen)
    rows = database.keep(
        "user_enrolments",
        pl.col("enrolid").is_in(methods["enrolid"].implode()),
        "of another course",
    )
    ends = pl.col("timeend")
    return (
        rows.drop("course")
        .join(methods, on="enrolid")
        .drop_nulls("userid")
        .group_by("course", student=userid)
        .agg(
            enrolled=pl.max_horizontal("timestart", "timecreated").min(),
            # An enrolment that runs out with the term, as many do at once, is no withdrawal.
            is_active=(pl.col("status").cast(pl.Float64, strict=False) == 0).any(),
            withdrawn=pl.when(ends.is_not_null().all()).then(ends.max()),
        )
        .with_columns(
            withdrawn=pl.when(
                pl.len().over("course", "withdrawn") <= pl.len().over("course") / 4
            ).then("withdrawn")
        )
    )


def _courses_of_methods(
    database: Database, courses: Mapping[str, str], seen: pl.DataFrame
) -> pl.DataFrame:
    """An enrolment names only its method. Without their table, its people show the course."""
    if "enrol" in database:
        course = pl.col("courseid").replace_strict(courses, default=None, return_dtype=ID)
        return database["enrol"].select(enrolid="id", course=course).drop_nulls().unique()
    rows = database["user_enrolments"].select("enrolid", student=userid).unique()
    enrolled = rows.with_columns(size=pl.len().over("enrolid"))
    fits = (
        enrolled.join(seen, on="student")
        .group_by("enrolid", "course")
        .agg(share=pl.len() / pl.first("size"))
    )
    best = fits.filter(pl.col("share") >= 0.5, pl.col("share") == pl.max("share").over("enrolid"))
    return best.select("enrolid", "course")
