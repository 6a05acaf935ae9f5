"""DataShop's export by transaction: a row for each attempt or request for a hint."""

import re
from collections import defaultdict

import polars as pl

from earlybell.errors import InputError
from earlybell.readers import values
from earlybell.readers.options import Options
from earlybell.readers.parts import Part, Parts
from earlybell.readers.sheet import ROW, Sheet, key
from earlybell.readers.times import EARLIEST, LATEST, read_times
from earlybell.readers.zones import utc_offset
from earlybell.tables import ID, NUMBER, OFFSET_SUFFIX, TEXT, Account

TRANSACTIONS, SUMMARY = "DataShop transactions", "DataShop summary"
STUDENT, DURATION = "Anon Student Id", "Duration (sec)"
TEXTS = {
    "outcome": "Outcome",
    "step": "Step Name",
    "response_type": "Student Response Type",
    "selection": "Selection",
    "interface_action": "Action",
    "session": "Session Id",
}
NUMBERS = {
    "duration": DURATION,
    "attempt": "Attempt At Step",
    "problem_view": "Problem View",
    "help_level": "Help Level",
    "hints": "Total Num Hints",
}
HEADERS = [
    *("Row", "Sample Name", "Transaction Id", STUDENT, "Time Zone", "Problem Name"),
    *("Problem Start Time", "Student Response Subtype", DURATION, "Step Name", "Attempt At Step"),
]
# Any of these may hold what the student typed, or quote it.
TYPED = re.compile(r"(?i)input|answer|response(?! time)|feedback|text|essay|note|comment|\bip\b")
LONGEST_CODE = 40


def recognise(sheet: Sheet) -> str | None:
    if not (sheet.has(STUDENT) or sheet.has("Transaction Id", "Problem Name")):
        return None
    is_summary = sheet.find("First Attempt", "Latency (sec)", "Corrects") and not sheet.has("Time")
    return SUMMARY if is_summary else TRANSACTIONS


def read(sheets: list[Sheet], options: Options, parts: Parts) -> None:
    if all(sheet.account.role == SUMMARY for sheet in sheets):
        raise InputError(
            f"{sheets[0].name} is DataShop's summary by step or problem, which does not list what "
            'students did. Export "By Transaction" instead.'
        )
    for sheet in sheets:
        if sheet.account.role == SUMMARY:
            sheet.account.skip("a summary of transactions", sheet.account.used)
            continue
        if subtype := sheet.find("Student Response Subtype"):
            by_tutor = pl.col(subtype).cast(TEXT).str.to_lowercase().eq_missing("tutor-performed")
            sheet.keep(~by_tutor, "done by the tutor")
        _drop_other_samples(sheet)
        parts.events.append(Part(_events(sheet, options, parts.account), sheet.account))


def _drop_other_samples(sheet: Sheet) -> None:
    """A transaction is listed once for each sample that has it. Equal rows in one are real."""
    sample = sheet.find("Sample Name", "Sample")
    if sample and sheet.table[sample].n_unique() > 1:
        marks = ["Transaction Id", STUDENT, "Time", "Problem Name", "Step Name", "Attempt At Step"]
        same = list(filter(None, map(sheet.find, marks)))
        occurrence = pl.int_range(pl.len()).over(sample, *same)
        sheet.keep(pl.struct(*same, occurrence).is_first_distinct(), "also in another sample")


def _events(sheet: Sheet, options: Options, account: Account) -> pl.DataFrame:
    columns = _times(sheet, options, account)
    columns.append(
        values.ids(sheet, sheet.need("student", STUDENT), required=True).alias("student")
    )
    if course := sheet.find("course"):
        columns.append(values.ids(sheet, course, required=True).alias("course"))
    for name, header in {"item": "Problem Name", **TEXTS}.items():
        found = sheet.find(header)
        text = sheet.table[found] if found else pl.repeat(None, sheet.table.height, eager=True)
        columns.append(text.cast(TEXT).alias(name))
    columns += [_numbers(sheet, header).alias(name) for name, header in NUMBERS.items()]
    further = _further(sheet, [*TEXTS.values(), *NUMBERS.values(), *(c.name for c in columns)])
    events = pl.DataFrame([*columns, *further])
    levels = [column.name for column in further if key(column.name).startswith("level")]
    view = pl.col("problem_view").cast(pl.Int64, strict=False).cast(TEXT)
    place = pl.col("student", *levels, "item"), pl.coalesce(view, "session")
    capitals = [
        pl.col(name).str.to_uppercase()
        for name in ("outcome", "response_type")
        if events[name].unique().str.contains("[a-z]").any()
    ]
    chosen = ["interface_action"] * ("action" in options.column)
    return events.with_columns(*capitals).with_columns(
        action=pl.coalesce(*chosen, "outcome", "response_type", "interface_action").cast(ID),
        count=pl.lit(1, pl.Int64),
        sequence=pl.concat_str(place, separator=" / ", ignore_nulls=True),
    )


def _numbers(sheet: Sheet, header: str) -> pl.Series:
    if not (column := sheet.find(header)):
        return pl.repeat(None, sheet.table.height, dtype=NUMBER, eager=True)
    text = sheet.table[column].cast(TEXT)
    plain = text.cast(NUMBER, strict=False)
    # A full stop is a duration that is not known.
    if (plain.is_finite().fill_null(False) | (text == ".")).all():
        return plain
    known = sheet.table.select(ROW, text.replace(".", None))
    return values.numbers(Sheet(known, sheet.account), column)


def _times(sheet: Sheet, options: Options, account: Account) -> list[pl.Series]:
    """Times are local to the zone that is named beside them."""
    column = sheet.need("Time")
    as_exported = (
        sheet.table[column]
        .cast(TEXT)
        .str.to_datetime("%Y-%m-%d %H:%M:%S", time_unit="us", strict=False, cache=False)
    )
    if as_exported.is_between(EARLIEST, LATEST).sum() == len(as_exported):
        times = [as_exported.alias("time")]
    else:
        times = read_times(sheet, {"time": column}, options, is_log=True)
    sheet.refuse_any(times[-1].is_null(), column, "is no time. Export the transactions again.")
    zone_column = sheet.find("Time Zone")
    if len(times) > 1 or not zone_column:
        return times
    table = pl.DataFrame({"time": times[-1], "zone": sheet.table[zone_column].cast(TEXT)})
    # Offsets are slow to look up, and change only on the quarter hour.
    table = table.with_columns(quarter=pl.col("time").dt.truncate("15m"))
    quarters = table.select("zone", "quarter").drop_nulls().unique().sort("zone")
    offsets = []
    for (zone,), rows in quarters.group_by("zone", maintain_order=True):
        try:
            zoned = pl.col("quarter").dt.replace_time_zone(
                zone, ambiguous="earliest", non_existent="null"
            )
            wanted = zoned.dt.convert_time_zone(options.timezone or zone)
            offsets.append(rows.with_columns(written=utc_offset(zoned), wanted=utc_offset(wanted)))
        except pl.exceptions.ComputeError:
            account.notes.append(
                f'{sheet.name} names the time zone "{zone[:40]}", which is not known, so those '
                "times are taken as written."
            )
    if not offsets:
        return times
    table = table.join(pl.concat(offsets), ["zone", "quarter"], "left", maintain_order="left")
    moved = (pl.col("wanted") - pl.col("written")).fill_null(0)
    return table.select(
        pl.col("time") + pl.duration(minutes=moved),
        pl.col("wanted").cast(pl.Int16).alias("time" + OFFSET_SUFFIX),
    ).get_columns()


def _further(sheet: Sheet, taken: list[str]) -> list[pl.Series]:
    """Levels, skills, conditions and codes. Columns that share a header become one."""
    used = {key(name) for name in [*taken, *HEADERS, "count", "sequence"]}
    repeats = defaultdict(list)
    for column in sheet.columns:
        first = re.sub(r" \(\d+\)$", "", column)
        repeats[first if first in sheet.table else column].append(column)
    further = []
    for header, columns in repeats.items():
        is_label = re.match(r"(?i)(level|kc) ?\(|condition name|school$|class$", header)
        is_noise = key(header).startswith(("kccategory", "conditiontype"))
        if key(header) in used or is_noise or (TYPED.search(header) and not is_label):
            continue
        text = sheet.table[columns[0]].cast(TEXT)
        if columns[1:]:
            joined = pl.concat_str(columns, separator="~~", ignore_nulls=True).replace("", None)
            text = sheet.table[columns].select(joined).to_series()
        is_code = is_label or (text.str.len_bytes() <= LONGEST_CODE).all()
        if is_code and text.null_count() < len(text):
            further.append(text)
    return further
