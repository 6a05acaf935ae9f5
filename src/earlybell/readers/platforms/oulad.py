"""The Open University Learning Analytics Dataset: its seven tables, as CSV or Parquet.

OULAD counts days from a run's start. A run coded 2013J is placed on 1 October 2013, J being the
tenth letter, and a deadline at the end of its day.
"""

import polars as pl

from earlybell.errors import InputError
from earlybell.readers import values
from earlybell.readers.options import Options
from earlybell.readers.parts import Part, Parts, Roster, stack
from earlybell.readers.sheet import Sheet
from earlybell.tables import ENROLMENT, ID, TIME

RUN = ["code_module", "code_presentation"]
# Each table's columns. The first marks it out from the tables below it.
TABLES = {
    "studentVle": ["sum_click", *RUN, "id_student", "id_site", "date"],
    "vle": ["activity_type", "id_site"],
    "studentAssessment": ["date_submitted", "id_assessment", "id_student", "is_banked", "score"],
    "assessments": ["id_assessment", *RUN, "date", "weight"],
    "studentRegistration": ["date_registration", *RUN, "id_student", "date_unregistration"],
    "courses": ["module_presentation_length", *RUN],
    "studentInfo": ["id_student", *RUN],
}
HEADERS = [column for columns in TABLES.values() for column in columns]
FAILED = {"fail": True, "withdrawn": True, "pass": False, "distinction": False}
MONTHS = {letter: month for month, letter in enumerate("ABCDEFGHIJKL", start=1)}


def recognise(sheet: Sheet) -> str | None:
    if sheet.has("student") or not any(map(sheet.has, ["code_module", "id_assessment", "id_site"])):
        return None
    if sheet.has("id_site", "id_student"):
        return "OULAD studentVle"
    return next((f"OULAD {name}" for name, (mark, *_) in TABLES.items() if sheet.has(mark)), None)


def read(sheets: list[Sheet], options: Options, parts: Parts) -> None:
    found = {
        name: [sheet for sheet in sheets if sheet.account.role == f"OULAD {name}"]
        for name in TABLES
    }
    has_work = found["assessments"] or found["studentAssessment"]
    for name in TABLES:
        if not found[name] and (has_work or "ssessment" not in name):
            raise InputError(
                f"{sheets[0].name} is from OULAD, but its {name} table is not among the files. "
                "Give the folder that holds all seven tables."
            )
    table = {
        name: stack([_typed(sheet, name) for sheet in group]).unique(maintain_order=True)
        for name, group in found.items()
        if name != "studentVle"
    }
    courses = table["courses"].select(
        "course", "start", end=_on_day("module_presentation_length"), subject="code_module"
    )
    students = _students(table["studentInfo"], table["studentRegistration"])
    parts.courses.append(Part(courses, found["courses"][0].account))
    parts.rosters.append(Roster(students, found["studentInfo"][0].account))
    parts.events += [Part(_events(s, table["vle"]), s.account) for s in found["studentVle"]]
    if "final_result" in students:
        parts.account.outcome_columns.append("final_result")
    if has_work:
        work = _submissions(table["assessments"], table["studentAssessment"], students)
        parts.submissions.append(Part(work, found["studentAssessment"][0].account))


def _typed(sheet: Sheet, name: str) -> pl.DataFrame:
    columns = []
    for column in TABLES[name]:
        is_text = column.startswith(("id_", "code_", "activity_"))
        found = sheet.need(column)
        parsed = values.ids(sheet, found, True) if is_text else values.numbers(sheet, found)
        columns.append(parsed.alias(column))
    table = pl.DataFrame(columns).rename({"id_student": "student"}, strict=False)
    if name == "studentInfo":
        table = table.hstack(sheet.table.select(sheet.columns).drop(map(sheet.need, TABLES[name])))
    if "code_module" not in table:
        return table
    module, run = (pl.col(column).cast(pl.String).str.to_uppercase() for column in RUN)
    year = run.str.extract(r"^(20\d\d)[A-L]$").cast(pl.Int32)
    month = run.str.slice(4).replace_strict(MONTHS, default=None)
    runs = table.select(RUN).unique()
    runs = runs.with_columns(
        course=(module + "-" + run).cast(ID), start=pl.date(year, month, 1).cast(TIME)
    )
    table = table.join(runs, on=RUN, maintain_order="left")
    sheet.refuse_any(
        table["start"].is_null(), sheet.need(RUN[1]), "is not a run. Write it like 2013J."
    )
    return table


def _on_day(column: str) -> pl.Expr:
    return pl.col("start") + pl.duration(days=pl.col(column).clip(-36_500, 36_500).cast(pl.Int64))


def _students(info: pl.DataFrame, registrations: pl.DataFrame) -> pl.DataFrame:
    dates = registrations.select(
        *ENROLMENT, enrolled=_on_day("date_registration"), withdrawn=_on_day("date_unregistration")
    )
    students = info.drop(*RUN, "start").join(dates, on=ENROLMENT, how="left", maintain_order="left")
    if "final_result" not in students:
        return students
    result = pl.col("final_result").cast(pl.String).str.to_lowercase()
    return students.with_columns(
        failed=result.replace_strict(FAILED, default=None, return_dtype=pl.Boolean)
    )


def _events(sheet: Sheet, sites: pl.DataFrame) -> pl.DataFrame:
    clicks = _typed(sheet, "studentVle")
    for column in ("date", "sum_click"):
        sheet.refuse_any(clicks[column].is_null(), sheet.need(column), "is no number. Fill it in.")
    sheet.table = sheet.table.clear()  # frees half a gigabyte before the sums need it
    return (
        clicks.lazy()
        .group_by(*ENROLMENT, "id_site", time=_on_day("date"))
        .agg(count=pl.col("sum_click").sum().cast(pl.Int64))
        .filter(pl.col("count") > 0)
        .join(sites.lazy().unique("id_site"), on="id_site", how="left")
        .select(*ENROLMENT, "time", action="activity_type", item="id_site", count="count")
        .collect()
    )


def _submissions(tasks: pl.DataFrame, marks: pl.DataFrame, students: pl.DataFrame) -> pl.DataFrame:
    """OULAD lists only what was handed in. Work banked from an earlier attempt is excused."""
    return (
        students.select(ENROLMENT)
        .join(tasks, on="course")
        .join(marks, on=["id_assessment", "student"], how="left")
        .select(
            *ENROLMENT,
            "score",
            "weight",
            task="id_assessment",
            due=_on_day("date") + pl.duration(days=1, seconds=-1),
            submitted=_on_day("date_submitted"),
            excused=pl.col("is_banked").fill_null(0) == 1,
        )
    )
