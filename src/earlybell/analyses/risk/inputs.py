"""The table that models see: each student's features and standings, and a model's extras."""

import polars as pl

from earlybell.errors import InputError
from earlybell.features.standing import MEASURES, Measure, evidence, standing
from earlybell.features.weekly import Features
from earlybell.modelfile import Extras
from earlybell.readers.sheet import match, unknown_column
from earlybell.readers.values import as_numbers, without_blanks
from earlybell.tables import ENROLMENT, Tables

MOST_KINDS = 20
KIND_LABELS = {"count": "{} actions", "lately": "Recent {} actions", "share": "Share of {} actions"}
MOST_CATEGORIES = 30
# A rarer category teaches nothing, and could point to a person in a model file that is shared.
SMALLEST_CATEGORY = 10


def model_inputs(features: Features, known: Tables, extras: Extras) -> pl.DataFrame:
    """A row for each student, in the classes where anyone has done anything to be ranked on."""
    signs = pl.col("actions", "tasks_done", "tasks_presumed", "sessions_attended")
    has_begun = pl.any_horizontal(signs > 0).any().over("course")
    rows = features.students.hstack(features.of_kinds(extras.kinds)).filter(has_begun)
    further = _further_columns(known, extras)
    return rows.join(further, on=ENROLMENT, how="left", maintain_order="left").with_columns(
        *map(standing, [*MEASURES, *kind_measures(extras)]),
        evidence(),
        week=pl.col("course_days") / 7,
        has_known_kinds=_has_known_kinds(extras),
    )


def _has_known_kinds(extras: Extras) -> pl.Expr:
    if not extras.kinds:
        return pl.lit(True)
    known = pl.sum_horizontal(f"count:{kind}" for kind in extras.kinds).sum()
    return (known >= pl.sum("actions") / 5).over("course")


def kind_measures(extras: Extras) -> list[Measure]:
    return [
        Measure(f"{value}:{kind}", f"kind:{kind}", label.format(kind), 0)
        for kind in extras.kinds
        for value, label in KIND_LABELS.items()
    ]


def themes(extras: Extras) -> dict[str, list[str]]:
    """The input columns that each reason speaks for."""
    columns: dict[str, list[str]] = {}
    for measure in [*MEASURES, *kind_measures(extras)]:
        columns.setdefault(measure.theme, []).extend([measure.name, measure.column])
    return columns | used_columns(extras)


def used_columns(extras: Extras) -> dict[str, list[str]]:
    """The input columns that come from each column named with --use."""
    numbers = {f"use:{name}": [f"use:{name}"] for name in extras.numbers}
    return numbers | {
        f"use:{name}": [f"use:{name}={value}" for value in values]
        for name, values in extras.categories.items()
    }


def extras_for(tables: Tables, use: list[str]) -> Extras:
    """Everything that a model of these courses could draw on. No outcome is looked at."""
    kinds = (
        tables.events.drop_nulls("action")
        .group_by("action")
        .len()
        .sort("len", "action", descending=[True, False])
    )
    numbers, categories = [], {}
    for name in student_columns(tables, "--use", use):
        text = without_blanks(tables.students[name]).drop_nulls()
        if as_numbers(text).null_count() == 0:
            numbers.append(name)
            continue
        counts = text.alias("value").value_counts().sort("count", "value", descending=[True, False])
        common = counts.filter(pl.col("count") >= SMALLEST_CATEGORY).head(MOST_CATEGORIES)
        categories[name] = common["value"].to_list()
    subjects = tables.courses["subject"].drop_nulls().unique().sort().to_list()
    return Extras(
        kinds["action"].head(MOST_KINDS).to_list(),
        subjects if len(subjects) <= MOST_CATEGORIES else [],
        numbers,
        categories,
    )


def student_columns(tables: Tables, option: str, names: list[str]) -> list[str]:
    """The further columns that --use or --audit names, as the students table spells them."""
    columns, found = tables.further_student_columns(), []
    for name in names:
        column = match(name, columns)
        if column is None:
            raise unknown_column(option, name, columns)
        if column in tables.account.outcome_columns:
            use = "predict it" if option == "--use" else "be audited"
            raise InputError(
                f'{option}: "{column}" is the outcome, so it cannot {use}. Leave it out.'
            )
        found.append(column)
    return list(dict.fromkeys(found))


def _further_columns(known: Tables, extras: Extras) -> pl.DataFrame:
    students = known.students
    subject = students.select("course").join(known.courses, on="course", maintain_order="left")
    columns = [(subject["subject"] == name).alias(f"subject:{name}") for name in extras.subjects]
    for name in [*extras.numbers, *extras.categories]:
        column = match(name, known.further_student_columns())
        if column is None:
            raise InputError(
                f'The model was trained with --use "{name}", and the students table has no such '
                "column. Add it, or use another model."
            )
        text = without_blanks(students[column])
        if name in extras.categories:
            columns.append(students[column].cast(pl.String).alias(f"use:{name}"))
            columns += [(text == v).alias(f"use:{name}={v}") for v in extras.categories[name]]
            continue
        numbers = as_numbers(text)
        if len(words := text.filter(numbers.is_null()).drop_nulls()):
            raise InputError(
                f'The model takes "{name}" for a number, but it holds "{words[0]}". Correct that.'
            )
        columns.append(numbers.alias(f"use:{name}"))
    return students.select(*ENROLMENT, *columns)
