"""A dump of `logstore_standard_log`, as the rows that `activity` takes."""

from functools import partial

import polars as pl

from earlybell.readers.options import Options
from earlybell.readers.platforms.moodle import deeds, rows
from earlybell.readers.platforms.moodle.deeds import deed
from earlybell.readers.platforms.moodle.rows import Log
from earlybell.readers.sheet import ROW, Sheet
from earlybell.readers.times import read_times
from earlybell.readers.values import per_distinct
from earlybell.tables import ID, Account

REQUIRED = ["userid", "courseid", "timecreated"]
IDS = ["userid", "courseid", "relateduserid", "realuserid", "contextlevel", "contextinstanceid"]
LABELS, DETAILS = ["eventname", "component", "origin"], ["objectid", "other"]
MODULE_LEVEL, COURSE_LEVEL = 70, 50
# The site itself, and its front page.
NO_COURSE = ["0", "1"]

student, other = pl.col("userid"), pl.col("other")


def is_logstore(sheet: Sheet) -> bool:
    return sheet.has(*REQUIRED) and bool(
        sheet.find("eventname", "relateduserid", "component", "edulevel", "crud", "action")
        or len(sheet.columns) <= 4
    )


def read_logstore(sheet: Sheet, options: Options, account: Account) -> list[Log]:
    """A log for each course."""
    if not sheet.has("eventname"):
        account.notes.append(
            f'{sheet.name} has no "eventname" column, so it shows neither hand-ins nor who is '
            "staff. Name the staff with --staff, or dump the whole table."
        )
    when = sheet.need("timecreated")
    found = {name: sheet.find(name) for name in [*IDS, *LABELS, *DETAILS]}
    sheet.read_rest(partial(_digest, found, when))
    sheet.keep(~pl.col("course").is_in(NO_COURSE), rows.OUTSIDE)
    times = read_times(sheet, {"time": when}, options, is_log=True)
    sheet.refuse_any(times[-1].is_null(), when, "is no time. Dump the table again.")
    table = sheet.table.drop(ROW, when).with_columns(times).reverse()
    if not table["time"].is_sorted(descending=True):
        table = table.sort("time", descending=True, maintain_order=True)
    sheet.table = pl.DataFrame()
    logs = []
    for (number,), log in table.group_by("course"):
        title = next(iter(log["course_title"].drop_nulls()), None)
        named = log.drop_nulls(["module", "title"]).unique(
            "module", keep="first", maintain_order=True
        )
        context = pl.col("module").replace_strict(
            named["module"], named["title"], default=None, return_dtype=ID
        )
        log = log.with_columns(
            context=pl.when("is_of_course")
            .then(pl.lit(f"Course: {title or number}", ID))
            .otherwise(context)
        )
        logs.append(Log(rows.uniform(log), sheet.account, title, number))
    return logs


def _digest(found: dict[str, str | None], when: str, block: pl.DataFrame) -> pl.DataFrame:
    def text(name: str) -> pl.Expr:
        return (
            pl.col(header).cast(pl.String) if (header := found[name]) else pl.lit(None, pl.String)
        )

    def whole(name: str) -> pl.Expr:
        """Empty for \\N and NULL, and 12 for a spreadsheet's 12.0."""
        number = text(name).str.strip_suffix(",0").cast(pl.Float64, strict=False)
        return number.cast(pl.Int64, strict=False)

    log = (
        block.lazy()
        .select(
            ROW,
            pl.col(when).cast(pl.Int64) if _is_whole(block[when]) else when,
            *(whole(name).alias(name) for name in IDS),
            *(text(name).str.to_lowercase().cast(ID).alias(name) for name in LABELS),
            *(text(name).alias(name) for name in DETAILS),
        )
        .collect()
    )
    classes = log["eventname"].unique().drop_nulls().cast(pl.String).to_list()
    log = log.with_columns(
        deed=pl.col("eventname").replace_strict(
            classes, list(map(deeds.of_class, classes)), default=None, return_dtype=deeds.DEED
        ),
        action=per_distinct(log["component"], _actions),
    )
    event = pl.col("eventname")
    is_status = event.is_in(
        [name for name in classes if name.endswith("submission_status_updated")]
    )
    to_draft = pl.when(is_status).then(other).str.contains("draft")
    # The rest of `other` may be what a student wrote, and is dropped.
    details = pl.when(deed.is_in([deeds.TEACHES, deeds.OVERRIDES, deeds.ENDS_OVERRIDE])).then(other)
    kind = _field(details, "modulename")
    object_id = pl.when(deed.is_not_null()).then("objectid").str.extract(r"^(\d+)")
    is_of_group = deed.is_in([deeds.ADDS_TO_GROUP, deeds.TAKES_FROM_GROUP])
    kept = log.lazy().select(
        ROW,
        when,
        "action",
        course=_as_id(pl.col("courseid")),
        student=_as_id(student),
        event=event,
        deed=pl.when(to_draft).then(pl.lit(deeds.TAKES_BACK, deeds.DEED)).otherwise(deed),
        module=_as_id(pl.when(pl.col("contextlevel") == MODULE_LEVEL).then("contextinstanceid")),
        is_of_course=pl.col("contextlevel") == COURSE_LEVEL,
        title=(kind.replace(rows.MODULES) + ": " + _field(details, "name")).cast(ID),
        course_title=_field(details, "fullname").cast(ID),
        target=_as_id(pl.when(deed.is_not_null()).then("relateduserid")),
        role=object_id.cast(ID),
        group=pl.coalesce(pl.when(is_of_group).then(object_id), _field(details, "groupid")).cast(
            ID
        ),
        skipped=rows.because(
            {
                rows.BY_NOBODY: student == 0,
                rows.BY_MOODLE: (student == -1) | pl.col("origin").is_in(["cli", "restore"]),
                rows.LOGGED_IN_AS: pl.col("realuserid") != 0,
                rows.BY_GUEST: student == 1,
                rows.UNCLEAR: student.is_null(),
            }
        ),
    )
    return kept.collect()


def _as_id(number: pl.Expr) -> pl.Expr:
    return number.cast(pl.String).cast(ID)


def _is_whole(values: pl.Series) -> bool:
    return values.dtype == pl.String and not values.cast(pl.Int64, strict=False).has_nulls()


def _actions(components: pl.Series) -> pl.Series:
    known = {f"mod_{kind}": name for kind, name in rows.MODULES.items()}
    known |= {"core": rows.COURSE_ACTION, "gradereport_user": "User report"}
    return (
        components.cast(pl.String)
        .str.replace("^assignsubmission_.*", "mod_assign")
        .replace(known)
        .cast(ID)
    )


def _field(other: pl.Expr, name: str) -> pl.Expr:
    """From JSON, or from the PHP that older sites store."""
    in_php = other.str.extract_groups(rf'"{name}";(?:s:\d+:"(.*?)";|i:(\d+);)').struct
    return pl.coalesce(other.str.json_path_match(f"$.{name}"), in_php[0], in_php[1])
