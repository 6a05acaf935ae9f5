"""Logs that have elapsed seconds, durations or only an order, and the tables beside them."""

import polars as pl

from earlybell.readers import persons
from earlybell.readers.clips.log import read_log, stacked
from earlybell.readers.clips.moments import read_moments
from earlybell.readers.clips.roles import LOG, OWN, STUDENTS, Table
from earlybell.readers.options import Options
from earlybell.readers.ordinary.columns import as_number
from earlybell.readers.sheet import ROW, match
from earlybell.tables import ENROLMENT, Account

KEPT = ["course", "sequence", "sitting", "phase", "activity", "score"]
# Marks the columns that are added to a log on its way through `read_log`.
OURS = "__earlybell "
# Seconds that fall by more than this, to under half, have started again.
RESTART = 1
# The clock starts again with each problem if this share of them begin before any has ended.
OVERLAPPING = 0.8


def read_actions(
    logs: list[Table], options: Options, wanted: list[str], account: Account
) -> tuple[pl.DataFrame, bool]:
    """In order, with `at` in seconds and the `wanted` columns; and whether `at` is a date."""
    for table in logs:
        _prepare(table, options, wanted)
    actions = read_log(logs, options, RESTART, account)
    ours = [pl.col(OWN + OURS + name).alias(name) for name in KEPT]
    carried = {name: f"{OWN}{OURS}wanted {name}" for name in wanted}
    own = [pl.col(held).alias(OWN + name) for name, held in carried.items() if held in actions]
    kept = actions.select("student", "at", "action", "item", *ours, *own)
    return kept, actions["clock"][0] == "dates"


def _prepare(table: Table, options: Options, wanted: list[str]) -> None:
    sheet = table.sheet
    sheet.account.role = LOG
    table.need("student")
    added = [table.ids(name).alias(OURS + name) for name in KEPT]
    added += [
        sheet.table[column].alias(f"{OURS}wanted {name}")
        for name in wanted
        if (column := match(name, sheet.columns))
    ]
    sheet.table = sheet.table.with_columns(added)
    table.needed = [column.name for column in added]
    if not table.has_any("time", "duration"):
        _add(table, "duration", pl.lit(None, pl.Float64))
    parts = [table.found[n] for n in ("course", "phase", "sitting", "sequence") if n in table.found]
    if table.has_any("item") and _restarts(table, [*parts, table.found["item"]], options):
        parts.append(table.found["item"])
    if parts:
        _add(table, "session", pl.struct(parts).rank("dense"))
    _follow_steps(table, [table.found["student"], *parts])


def _add(table: Table, name: str, values: pl.Expr) -> None:
    table.sheet.table = table.sheet.table.with_columns(values.alias(OURS + name))
    table.found[name] = OURS + name


def _restarts(table: Table, parts: list[str], options: Options) -> bool:
    if table.has_any("sequence") or not table.has_any("time"):
        return False
    rows = pl.DataFrame([table.ids("student"), read_moments(table, options).at.alias("at")])
    if not rows.select((pl.col("at").diff().over("student") < 0).any()).item():
        return False
    spans = (
        rows.with_columns(table.sheet.table.select(part=pl.struct(parts)))
        .group_by("student", "part")
        .agg(first=pl.min("at"), last=pl.max("at"))
        .filter(pl.len().over("student") > 1)
    )
    overlaps = (pl.col("first") <= pl.min("last").over("student")).mean()
    return bool((spans.select(overlaps).item() or 0) >= OVERLAPPING)


def _follow_steps(table: Table, parts: list[str]) -> None:
    """Numbered steps settle the order of rows that have the same time, or none."""
    if not table.has_any("step"):
        return
    rows = table.sheet.table
    step = as_number(rows[table.found["step"]]).alias(OURS + "step")
    if not step.has_nulls() and not rows.select(*parts, step).is_duplicated().any():
        table.sheet.table = rows.sort(pl.min(ROW).over(parts), pl.lit(step))


def read_students(tables: list[Table]) -> pl.DataFrame:
    """A row for each student in any of the tables. The user's columns begin with `OWN`."""
    rows = []
    for table in tables:
        sheet = table.sheet
        sheet.account.role = STUDENTS
        sheet.keep(pl.col(table.need("student")).is_not_null(), "with no student")
        columns = [table.ids("course"), table.ids("student"), *table.others("student", "course")]
        if names := persons.name_columns(sheet):
            columns += sheet.table.select(name=persons.whole_name(names))
        own = pl.DataFrame(columns)
        sheet.refuse_any(
            own.select(
                pl.struct(pl.all()).is_first_distinct() & ~pl.struct(ENROLMENT).is_first_distinct()
            ).to_series(),
            table.found["student"],
            "is listed twice, with different details. Keep one row for each student; if this is "
            "a log, name its actions with --column action=NAME.",
        )
        rows.append(own)
    if not rows:
        return pl.DataFrame(schema=dict.fromkeys(ENROLMENT, pl.String))
    whole = stacked(rows)
    if 0 < whole["course"].null_count() < whole.height:
        whole = whole.with_columns(pl.col("course").fill_null(pl.max("course").over("student")))
    return whole.group_by(ENROLMENT, maintain_order=True).agg(pl.all().first(ignore_nulls=True))
