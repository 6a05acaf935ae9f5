"""Whatever restates the outcome in a finished course: a column, a task or a kind of action.

Real work comes close to the outcome too, and in a small class can match it by luck. So each test
here asks for more than that.
"""

from dataclasses import replace

import polars as pl

from earlybell.evaluation.ids import is_coder, telling_id
from earlybell.evaluation.leaks import (
    COPY,
    Leak,
    are_slips,
    audit_beyond_luck,
    why_the_same_mark,
)
from earlybell.readers.ordinary.columns import holds_ids, typed
from earlybell.tables import ENROLMENT, Tables, data_ends, is_session
from earlybell.words import counted, listing

FEWEST_OF_EACH = 5
# Where more tasks than this tell the outcome, it is the class that is in two camps.
MOST_TELLING_TASKS = 2
LAST_STRETCH = 0.2

failed, value = pl.col("failed"), pl.col("value")


def without_restatements(tables: Tables, use: list[str]) -> tuple[Tables, list[str], list[Leak]]:
    """The tables and the --use columns that remain, and what was found."""
    outcomes = _outcomes(tables)
    columns = [leak for name in use if (leak := _column(tables, name, outcomes))]
    tasks, actions = _tasks(tables, outcomes), _actions(tables, outcomes)
    if tasks.height:
        work = tables.submissions.join(tasks, ["course", "task"], "anti", maintain_order="left")
        tables = replace(tables, submissions=work)
    if actions.height:
        log = tables.events.join(actions, ["course", "action"], "anti", maintain_order="left")
        tables = replace(tables, events=log)
    kept = [name for name in use if name not in {leak.column for leak in columns}]
    leaks = [*columns, *_named(tasks, "task"), *_named(actions, "action")]
    return tables, kept, leaks


def _outcomes(tables: Tables) -> pl.DataFrame:
    """`failed`, and the `mark` that it came from if that is a number."""
    students = tables.students.drop_nulls("failed")
    marks = [typed(students[name]) for name in tables.account.outcome_columns if name in students]
    mark = next((m for m in marks if m.dtype.is_numeric()), pl.lit(None, pl.Float64))
    return students.select(*ENROLMENT, "failed", mark=mark)


def _column(tables: Tables, name: str, outcomes: pl.DataFrame) -> Leak | None:
    values = typed(tables.students.drop_nulls("failed")[name]).alias(name)
    if values.n_unique() < 2:
        return None
    if finding := _why_a_copy(outcomes.with_columns(value=values)):
        return Leak(name, COPY, finding, True)
    if holds_ids(values) or is_coder(name):
        return telling_id(values, outcomes["failed"], outcomes["student"])
    return None


def _why_a_copy(rows: pl.DataFrame) -> str | None:
    return _why_the_same_mark(rows) or _why_telling(rows)


def _why_the_same_mark(rows: pl.DataFrame) -> str | None:
    return why_the_same_mark(rows["value"], rows["mark"])


def _why_telling(rows: pl.DataFrame) -> str | None:
    if _rarer(rows) < FEWEST_OF_EACH:
        return None
    leak = audit_beyond_luck(rows["value"], rows["failed"])
    return leak.finding if leak and leak.kind == COPY else None


def _rarer(rows: pl.DataFrame) -> int:
    return int(min(rows["failed"].sum(), (~rows["failed"]).sum()))


def _tasks(tables: Tables, outcomes: pl.DataFrame) -> pl.DataFrame:
    """Judged on the marks given, for missing work is an honest sign however well it tells."""
    scored = tables.submissions.filter(~is_session()).select(*ENROLMENT, "task", value="score")
    marks = scored.drop_nulls("value").join(outcomes, on=ENROLMENT)
    found, finals = [], _final_exams(tables)
    for (course,), of_course in marks.partition_by("course", as_dict=True).items():
        same, telling = [], []
        tasks = of_course.partition_by("task", as_dict=True)
        for (task,), rows in tasks.items():
            is_flag = rows["value"].n_unique() == 2
            if finding := _why_the_same_mark(rows):
                same.append((course, task, finding))
            elif (course, task) in finals:
                continue
            elif (finding := _why_telling(rows if is_flag else rows.filter(value != 0))) and (
                not is_flag or _is_the_result(rows)
            ):
                telling.append((course, task, finding))
        stands_out = len(telling) <= min(MOST_TELLING_TASKS, max(len(tasks) - len(same) - 1, 1))
        found += same + telling * stands_out
    return _table(found, "task")


def _final_exams(tables: Tables) -> set[tuple[str, str]]:
    """Work handed in as a course ends may well settle its outcome, and tells no earlier week."""
    start, end = pl.col("start"), pl.coalesce("end", "data_end")
    handed_in = tables.submissions.group_by("course", "task").agg(pl.col("submitted").quantile(0.1))
    finals = handed_in.join(data_ends(tables), on="course").filter(
        pl.col("submitted") >= end - (end - start) * LAST_STRETCH
    )
    return set(finals.select("course", "task").rows())


def _is_the_result(rows: pl.DataFrame) -> bool:
    """Of a task with two values."""
    agreeing = ((value == value.max()) == failed).sum()
    errors = pl.min_horizontal(agreeing, pl.len() - agreeing)
    return bool(rows.select(are_slips(errors, pl.lit(_rarer(rows)))).item())


def _actions(tables: Tables, outcomes: pl.DataFrame) -> pl.DataFrame:
    """Something that happens once, to those of one outcome, as a certificate does."""
    done = tables.events.drop_nulls("action").group_by(*ENROLMENT, "action").len()
    # Among students who are otherwise active: the idle lack every action.
    active = outcomes.join(done, on=ENROLMENT, how="semi")
    classes = active.group_by("course").agg(failures=failed.sum(), passes=(~failed).sum())
    failures, passes = pl.col("failures"), pl.col("passes")
    failing, passing = pl.col("failing"), pl.col("passing")
    if_of_failures, if_of_passes = failures - failing + passing, passes - passing + failing
    errors = pl.min_horizontal(if_of_failures, if_of_passes)
    found = (
        done.join(outcomes, on=ENROLMENT)
        .group_by("course", "action")
        .agg(failing=failed.sum(), passing=(~failed).sum(), usual=pl.median("len"))
        .join(classes, on="course")
        .filter(pl.col("usual") == 1, are_slips(errors, pl.min_horizontal(failures, passes)))
        .select(
            "course",
            "action",
            errors=errors,
            of_passes=errors == if_of_passes,
            size=failures + passes,
        )
    )
    said = "of {:,} students, this action is logged for just those who {}"
    rows = [
        (
            course,
            action,
            said.format(size, "passed" if of_passes else "failed")
            + f", with {counted(wrong, 'exception')}" * (wrong > 0),
        )
        for course, action, wrong, of_passes, size in found.rows()
    ]
    return _table(rows, "action")


def _table(rows: list[tuple[str, str, str]], what: str) -> pl.DataFrame:
    schema = pl.Schema({"course": pl.Categorical(), what: pl.Categorical(), "finding": pl.String()})
    return pl.DataFrame(sorted(rows), schema, orient="row")


def _named(found: pl.DataFrame, what: str) -> list[Leak]:
    by_name = found.group_by(what, maintain_order=True).agg("course", pl.first("finding"))
    return [
        Leak(name, COPY, finding + f" (in {listing(courses, 3)})" * (len(courses) > 1), True)
        for name, courses, finding in by_name.rows()
    ]
