"""Hand-ins, marks and deadlines from the assignment tables of Moodle's database."""

from collections.abc import Mapping

import polars as pl

from earlybell.errors import InputError
from earlybell.readers.parts import Parts, Work, stack
from earlybell.readers.platforms.moodle.database import Database
from earlybell.readers.platforms.moodle.own_deadlines import EXTENSION, rank_of_override
from earlybell.tables import ID, OFFSET_SUFFIX, TEXT

NEED_ASSIGN = ["assign_submission", "assign_grades", "assign_user_flags", "assign_overrides"]
TASK = ["course", "task", "task_id"]

userid = pl.col("userid")


def read_assignments(database: Database, courses: Mapping[str, str], parts: Parts) -> pl.DataFrame:
    """`courses` names each course's number. Returns the exceptions to deadlines."""
    for name in NEED_ASSIGN:
        if name in database and "assign" not in database:
            raise InputError(
                f"{database.account_of(name).file} is Moodle's table {name}, which knows "
                "assignments only by number. Add dumps of the table assign, for their course, name "
                "and deadline, and of assign_submission."
            )
    database.keep("assign_user_mapping", pl.lit(False), "not needed")
    if "assign" not in database:
        return pl.DataFrame()
    tasks = _tasks(database, courses)
    maximum = pl.when(pl.col("grade") > 0).then("grade").alias("maximum")
    parts.tasks.append(
        database.part("assign", tasks.select(*TASK, maximum, _renamed("duedate", "due")))
    )
    for name in NEED_ASSIGN:
        column = "assignid" if name == "assign_overrides" else "assignment"
        database.keep(name, pl.col(column).is_in(tasks["id"].implode()), "of another assignment")

    def of_tasks(rows: pl.DataFrame, column: str = "assignment") -> pl.DataFrame:
        about = tasks.select(*TASK, pl.col("id").alias(column), has_points=pl.col("grade") > 0)
        return rows.drop("course").join(about, on=column).with_columns(student=userid)

    if "assign_submission" in database:
        hand_ins = _hand_ins(of_tasks(_by_member(database)))
        everything = stack([hand_ins, tasks.select(TASK)])
        parts.work.append(
            Work(everything, database.account_of("assign_submission"), is_set_to_all=True)
        )
    if "assign_grades" in database:
        marks = _marks(
            of_tasks(database.keep("assign_grades", pl.col("grade") >= 0, "without a mark"))
        )
        parts.work.append(Work(marks, database.account_of("assign_grades"), is_set_to_all=True))
    is_extension = pl.col("extensionduedate").is_not_null()
    extensions = of_tasks(database.keep("assign_user_flags", is_extension, "without an extension"))
    overrides = of_tasks(database["assign_overrides"], "assignid").with_columns(
        group=pl.when(pl.col("groupid") != "0").then("groupid"),
        student=pl.when(userid != "0").then(userid),
    )
    return stack(
        [
            extensions.select(
                *TASK, "student", _renamed("extensionduedate", "due"), rank=EXTENSION, moves=True
            ),
            overrides.select(
                *TASK,
                "student",
                "group",
                "moves",
                _renamed("duedate", "due"),
                rank=rank_of_override(),
                order="sortorder",
            ),
        ]
    )


def _renamed(theirs: str, ours: str) -> pl.Expr:
    """A time, with its offset."""
    return pl.col(f"^{theirs}({OFFSET_SUFFIX})?$").name.replace(theirs, ours)


def _tasks(database: Database, courses: Mapping[str, str]) -> pl.DataFrame:
    is_whole = pl.all_horizontal(pl.col("id", "course").is_not_null())
    assign = database.keep("assign", is_whole, "without an id").unique(
        "id", keep="last", maintain_order=True
    )
    name, number = (
        pl.col("name").fill_null("Assignment"),
        pl.coalesce("task_id", pl.col("id").cast(TEXT)),
    )
    return assign.join(
        _module_numbers(database, assign), on=["course", "id"], how="left"
    ).with_columns(
        course=pl.col("course").replace_strict(courses, return_dtype=ID),
        task=pl.when(pl.len().over("course", name) > 1)
        .then(name + " #" + number)
        .otherwise(name)
        .cast(ID),
    )


def _module_numbers(database: Database, assign: pl.DataFrame) -> pl.DataFrame:
    """The number by which the log knows each assignment."""
    modules = database["course_modules"].select(
        "course",
        id="instance",
        task_id=pl.col("id").cast(TEXT),
        kind=pl.coalesce("modname", pl.col("module").cast(TEXT)),
    )
    # A plain dump has only a number for the kind: the one whose instances are the assignments.
    fits = modules.join(assign.select("course", "id", fits=True), on=["course", "id"], how="left")
    kinds = (
        fits.filter(pl.col("course").is_in(assign["course"].implode()))
        .group_by("kind")
        .agg(is_exact=(pl.col("fits").count() == pl.len()) & (pl.len() == assign.height))
    )
    exact = kinds.filter("is_exact")["kind"].to_list()
    is_assign = pl.col("kind").is_in(["assign", *(exact if len(exact) == 1 else [])])
    return modules.filter(is_assign).unique(["course", "id"]).drop("kind")


def _by_member(database: Database) -> pl.DataFrame:
    """A team's submission, which has user 0, is that of each of its members."""
    rows = database["assign_submission"]
    members = database["groups_members"].select("groupid", "userid")
    of_teams = rows.filter(userid == "0").drop("userid").join(members, on="groupid")
    return stack([rows.filter(userid != "0"), of_teams])


def _hand_ins(rows: pl.DataFrame) -> pl.DataFrame:
    """A row proves nothing by itself: opening the assignment makes one."""
    is_submitted = pl.col("status").str.to_lowercase() == "submitted"
    modified = pl.col("timemodified").filter(is_submitted)
    return (
        rows.sort("timemodified")
        .group_by(*TASK, "student")
        .agg(
            _renamed("timemodified", "submitted").filter(is_submitted).last(),
            _renamed("timemodified", "first_submitted")
            .filter(is_submitted & (modified.n_unique() > 1))
            .first(),
        )
    )


def _marks(rows: pl.DataFrame) -> pl.DataFrame:
    """The last attempt's. On a scale, the grade is only the place of a word."""
    return (
        rows.sort("attemptnumber", "timemodified")
        .unique([*TASK, "student"], keep="last")
        .select(
            *TASK,
            "student",
            _renamed("timemodified", "graded"),
            points=pl.when("has_points").then("grade"),
        )
    )
