"""The web_logs table of Canvas Data 2, as TSV, CSV, JSON lines or Parquet."""

import polars as pl
from msgspec import Struct
from msgspec.structs import astuple

from earlybell.readers import values
from earlybell.readers.opening.fields import table, text_columns
from earlybell.readers.opening.records import Layout
from earlybell.readers.options import Options
from earlybell.readers.parts import Parts
from earlybell.readers.platforms import streams
from earlybell.readers.sheet import ROW, Sheet
from earlybell.tables import ENROLMENT, TEXT

Id = int | str | None

# What a page asks for by itself while it stays open.
POLLING = r"/(ping|unread_count|page_views(/[^/]*)?|activity_stream/summary)$"
MARKING = ["speed_grader", "update_submission"]
# A page loads its parts through the API within this time.
PAGE_LOAD = pl.duration(minutes=1)


class Key(Struct, gc=False):
    id: Id = None


class Value(Struct, gc=False):
    timestamp: Id = None
    user_id: Id = None
    real_user_id: Id = None
    course_id: Id = None
    assignment_id: Id = None
    quiz_id: Id = None
    discussion_id: Id = None
    url: str | None = None
    http_status: Id = None
    web_application_controller: str | None = None
    web_application_action: str | None = None


class Record(Struct, gc=False):
    key: Key
    value: Value | None = None


NO_VALUE = Value()
FIELDS = ["id", *Value.__struct_fields__]
IDS = [name for name in FIELDS if name.endswith("_id")]
OUR_NAMES = {"timestamp": "time", "user_id": "student", "course_id": "course"}
HEADERS = ["key.id", "web_application_controller", *(f"value.{name}" for name in FIELDS[1:])]

LAYOUT = Layout(
    "Canvas web logs",
    lambda record: (
        isinstance(record.get("value"), dict)
        and "key" in record
        and _marks_web_logs(list(record["value"]))
    ),
    rb'"web_application_controller"',
    Record,
    lambda records: table(
        ((record.key.id, *astuple(record.value or NO_VALUE)) for record in records),
        text_columns(*FIELDS),
    ),
)


def recognise(sheet: Sheet) -> str | None:
    flat = _flat(sheet)
    found = [name for name in [*FIELDS, "http_method"] if _find(flat, name)]
    return LAYOUT.role if _marks_web_logs(found) else None


def _marks_web_logs(fields: list[str]) -> bool:
    marks = {"real_user_id", "web_application_controller", "http_method"}
    return "web_application_controller" in fields or (
        {"user_id", "course_id", "url"} <= {*fields} and bool(marks & {*fields})
    )


def _flat(sheet: Sheet) -> Sheet:
    """Parquet keeps the key and the value as structs."""
    nested = [name for name, dtype in sheet.table.schema.items() if dtype == pl.Struct]
    return Sheet(sheet.table.unnest(nested, separator="."), sheet.account)


def _find(sheet: Sheet, field: str) -> str | None:
    ours = [OUR_NAMES[field]] if field in OUR_NAMES else []
    return sheet.find(*ours, f"value.{field}", f"key.{field}", field)


def read(sheets: list[Sheet], options: Options, parts: Parts) -> None:
    for sheet in sheets:
        sheet.table = _fields(_flat(sheet))
    columns = dict.fromkeys((OUR_NAMES.get(name, name) for name in FIELDS), TEXT)
    log = streams.stacked(sheets, columns, ["time"], options, is_utc=True)
    student, real_user, path = pl.col("student"), pl.col("real_user_id"), pl.col("url")
    is_disguised = (real_user != student).fill_null(False)
    is_allowed = pl.col("http_status").str.starts_with("2").fill_null(True)
    log = streams.skipping(
        log,
        {
            "deleted, or with no time": pl.col("time").is_null(),
            "a repeat of a request": streams.is_repeat(log["id"].set(log["time"].is_null(), None)),
            "by nobody who was signed in": student.is_null(),
            streams.NO_COURSE: pl.col("course").is_null(),
            "by someone acting as another user": is_disguised,
            "made by an open page": path.str.contains(POLLING),
        },
    ).with_columns(
        student=pl.when(is_disguised).then(real_user).otherwise(student),
        is_staff=is_disguised | (pl.col("web_application_action").is_in(MARKING) & is_allowed),
        is_activity=True,
        action=pl.col("web_application_controller").str.strip_suffix("_api"),
        item=pl.coalesce(
            *(f"{kind} " + pl.col(f"{kind}_id") for kind in ("quiz", "discussion", "assignment")),
            path.str.strip_prefix("/api/v1"),
        ),
    )
    streams.hand_over(_without_page_parts(log), sheets, parts)


def _fields(sheet: Sheet) -> pl.DataFrame:
    """Only the fields that are read, as text. Addresses of machines are not among them."""
    for field in OUR_NAMES:
        if not _find(sheet, field):
            sheet.need(field)
    columns = [sheet.table[ROW]]
    for field in FIELDS:
        if not (found := _find(sheet, field)):
            continue
        column = sheet.table[found]
        if isinstance(column.dtype, pl.Datetime):
            column = column.dt.convert_time_zone("UTC") if column.dtype.time_zone else column
            column = column.dt.to_string("%Y-%m-%dT%H:%M:%S%.fZ")
        text = column.cast(TEXT)
        text = text.set(text.is_in(["\\N", "NULL"]).fill_null(False), None)
        if field in IDS:
            text = values.as_ids(text).cast(TEXT)
        if field == "url":
            text = text.str.replace(r"[?#].*", "")  # a query can hold a token or a search
        columns.append(text.alias(OUR_NAMES.get(field, field)))
    return pl.DataFrame(columns)


def _without_page_parts(log: pl.DataFrame) -> pl.DataFrame:
    """The mobile apps use nothing but the API, so only calls that follow a page are dropped."""
    time, is_call = pl.col("time"), pl.col("url").str.starts_with("/api/").fill_null(False)
    log = log.with_columns(is_call=is_call).sort("time", "is_call", maintain_order=True)
    is_page = ~pl.col("is_call") & pl.col("skipped").is_null()
    last_page = pl.when(is_page).then(time).forward_fill().over(ENROLMENT)
    follows = pl.col("is_call") & (time - last_page <= PAGE_LOAD)
    return streams.skipping(log, {"an API call that loads part of a page": follows})
