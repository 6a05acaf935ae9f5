"""Who acted in a Moodle log, who is staff, and who joined or left when."""

import polars as pl

from earlybell.readers.parts import APART, STAFF
from earlybell.tables import ENROLMENT, ID

# A default site numbers manager, course creator, teacher and non-editing teacher so.
STAFF_ROLES = ["1", "2", "3", "4"]
STUDENT_ROLE = "5"

# Left out on purpose: "User graded" and "Grade item updated", which a student's own quiz causes.
TEACHING = (
    r"^(course (module |section )?(created|updated|deleted)|course backup created"
    r"|the submission has been graded|an extension has been granted|grading (table|form) viewed"
    r"|(live log|log|grader|quiz|activity|participation) report viewed|.* grade exported"
    r"|(assignment|quiz) override (created|updated|deleted)"
    r"|quiz edit page viewed|quiz attempt preview started)\.?$"
)
ENROLLING = r"^(user (enrolled in|unenrolled from) course|user enrolment updated|role assigned)$"
# In these the description begins with the affected user, whoever acted.
ABOUT_THE_AFFECTED = r"^(quiz attempt|course completed|badge (awarded|revoked))"
SITE_CONTEXT = r"(?i)^(system|front page|site home|user: .*)$"

# More changes of enrolment than this in a day are housekeeping, not suspensions.
MOST_SUSPENSIONS_A_DAY = 3

name, happened, time = pl.col("name"), pl.col("happened"), pl.col("time")
description = pl.col("description")


def with_actors(log: pl.DataFrame) -> pl.DataFrame:
    """Add who acted as `student`, and `skipped`: why a row is not that person's own doing."""
    first_id = description.str.extract(r"^the user (?:with (?:the )?id )?'?(-?\d+)")
    by_another = happened.str.contains(ABOUT_THE_AFFECTED) & (name != pl.col("affected"))
    by_moodle = (name == "-") | pl.col("student").is_in(["0", "-1"])
    names = pl.concat([log["name"], log["affected"]]).unique().implode()
    # A name can itself hold " as ", so one side must be somebody else's whole name.
    sides = name.str.split_exact(" as ", 1).struct
    logged_in_as = name.str.contains(" as ", literal=True) & (
        sides[0].is_in(names) | sides[1].is_in(names)
    )
    log = log.with_columns(student=first_id).with_columns(
        skipped=pl.when(by_moodle | pl.col("origin").is_in(["cli", "restore"]))
        .then(pl.lit("done by Moodle itself"))
        .when(logged_in_as)
        .then(pl.lit("staff logged in as someone else"))
        .when(by_another & (pl.col("affected") != "-"))
        .then(pl.lit("done by staff"))
        .when(name.str.contains(r"(?i)^guest user$"))
        .then(pl.lit("done by a guest"))
        .when(pl.col("context").str.contains(SITE_CONTEXT))
        .then(pl.lit("outside the course"))
    )
    # Some descriptions have no id. The name settles it, unless two people share it.
    namesakes = (
        log.filter(pl.col("skipped").is_null())
        .drop_nulls("student")
        .group_by("course", "name")
        .agg(bearers=pl.col("student").n_unique(), bearer=pl.col("student").min())
    )
    by_name = pl.when(pl.col("bearers") == 1).then("bearer").when(pl.col("bearers").is_null())
    return (
        log.join(namesakes, on=["course", "name"], how="left", maintain_order="left")
        .with_columns(student=pl.coalesce("student", by_name.then(name)).cast(ID))
        .with_columns(
            skipped=pl.coalesce(
                "skipped", pl.when(pl.col("student").is_null()).then(pl.lit("unclear who acted"))
            )
        )
    )


def people_in(log: pl.DataFrame) -> pl.DataFrame:
    """Everyone who acted or was enrolled, in the students table's columns, with `APART`."""
    manages_another = (
        happened.str.contains(ENROLLING)
        & ~pl.col("affected").is_in(["-"])
        & (name != pl.col("affected"))
    )
    actors = (
        log.filter(pl.col("skipped").is_null())
        .group_by(ENROLMENT)
        .agg(
            name.sort_by(time).drop_nulls().last(),
            first_action=time.min(),
            teaches=(happened.str.contains(TEACHING) | manages_another).any(),
        )
    )
    people = actors.join(_enrolments(log), on=ENROLMENT, how="full", coalesce=True)
    is_staff = pl.col("staff_role") | (pl.col("teaches") & ~pl.col("student_role").fill_null(False))
    return people.select(
        *ENROLMENT,
        "withdrawn",
        "suspended",
        "reinstated",
        name=pl.coalesce(name, "enrolled_name"),
        # Someone who acted earlier was being enrolled a second time, by another method.
        enrolled=pl.when((pl.col("enrolled") <= pl.col("first_action")).fill_null(True)).then(
            "enrolled"
        ),
        first_seen=pl.min_horizontal("first_action", "first_mention"),
        **{APART: pl.when(is_staff).then(pl.lit(STAFF))},
    )


def _enrolments(log: pl.DataFrame) -> pl.DataFrame:
    joins, leaves = happened == "user enrolled in course", happened == "user unenrolled from course"
    changes, gets_role = happened == "user enrolment updated", happened == "role assigned"
    loses_role = happened == "role unassigned"
    in_course = pl.col("context").str.contains(r"(?i)^course: ").fill_null(True)
    role = description.str.extract(r"role with id '(\d+)'")
    target = description.str.extract(r"(?:enrolled|to|for|from) the user with id '(\d+)'")
    rows = (
        log.filter(joins | leaves | changes | ((gets_role | loses_role) & in_course))
        .with_columns(student=target.cast(ID), role=role, day=time.dt.date())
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
        enrolled_name=pl.col("affected").filter(pl.col("affected") != "-").min(),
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
