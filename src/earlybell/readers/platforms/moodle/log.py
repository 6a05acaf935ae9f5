"""The log download (Reports > Logs), in any language, as the rows that `activity` takes."""

import re
from datetime import timedelta
from functools import partial
from itertools import pairwise

import polars as pl

from earlybell.errors import InputError
from earlybell.readers.options import Options
from earlybell.readers.platforms.moodle import deeds
from earlybell.readers.platforms.moodle.actors import with_actors
from earlybell.readers.platforms.moodle.log_columns import columns_of, usual_date_order
from earlybell.readers.platforms.moodle.rows import (
    COURSE_ACTION,
    COURSE_WORDS,
    MODULES,
    Log,
    uniform,
)
from earlybell.readers.sheet import ROW, Sheet
from earlybell.readers.times import read_times
from earlybell.readers.values import as_ids, per_distinct
from earlybell.tables import ID, Account
from earlybell.words import listing

LABELS = ["course", "name", "affected", "context", "component", "event", "origin"]
MODULE_ID = "course module id '"
MOST_PASTED = 30

description, context = pl.col("description"), pl.col("context")


def read_log(sheet: Sheet, options: Options, account: Account) -> list[Log]:
    """One log, unless the user has added a column of courses or pasted downloads together."""
    found = columns_of(sheet)
    for column in found.keys() & {"description", "name"}:
        written = sheet.table[found[column]].cast(pl.String)
        if (written == "-").all() and (column == "description" or len(written) > 20):
            del found[column]
    _note_what_is_missing(sheet, found, account)
    # One row for each kind of thing done to each activity: enough to learn the log's language.
    examples: list[pl.DataFrame] = []
    sheet.read_rest(partial(_digest, found, examples))
    times = read_times(
        sheet,
        {"time": found["time"]},
        options,
        is_log=True,
        is_download=True,
        usual_order=usual_date_order(sheet, found),
    )
    sheet.refuse_any(times[-1].is_null(), found["time"], "is no time. Download the log again.")
    rows = _with_deeds(sheet.table.drop(found["time"])).with_columns(times)
    sheet.table = pl.DataFrame()
    seen = pl.concat(examples).with_columns(pl.col(pl.Categorical).cast(pl.String))
    rows = rows.with_columns(action=_action(seen, "component" in found))
    courses: list[tuple[pl.DataFrame, str | None, str | None]]
    if "course" in found:
        sheet.account.skip("of no course", rows["course"].null_count())
        groups = rows.drop_nulls("course").group_by("course", maintain_order=True)
        courses = [(its_rows, title, None) for (title,), its_rows in groups]
    else:
        courses = [(rows, *_course_of(sheet, seen))]
    return [
        Log(download, sheet.account, title, number)
        for its_rows, title, number in courses
        for download in _downloads(uniform(with_actors(its_rows, "description" in found)))
    ]


def _downloads(rows: pl.DataFrame) -> list[pl.DataFrame]:
    """Where one download was pasted below another, the time jumps back to the newest."""
    step = pl.col("time").diff()
    is_newest_first = (step < timedelta(0)).sum() >= (step > timedelta(0)).sum()
    jumps = pl.when(is_newest_first).then(step).otherwise(-step) > timedelta(hours=2)
    starts = [0, *rows.select(jumps.arg_true()).to_series(), rows.height]
    if len(starts) > min(MOST_PASTED, rows.height / 10) or rows["wording"].has_nulls():
        return [rows]
    return [rows[start:end] for start, end in pairwise(starts)]


def _note_what_is_missing(sheet: Sheet, found: dict[str, str], account: Account) -> None:
    if not found.keys() & {"description", "name", "student"}:
        raise InputError(
            f'{sheet.name} has neither "User full name" nor "Description", so nothing says who '
            "acted. Download the log again, or name the column with --column student=NAME."
        )
    if "description" not in found:
        account.notes.append(
            f"{sheet.name} has no descriptions, which hold Moodle's user ids. Students who share a "
            "name count as one, and staff and hand-ins show only through English event names. "
            "An unedited download avoids this."
        )
    elif "name" not in found:
        account.notes.append(
            f"{sheet.name} has no names, so anything that staff did while logged in as a student "
            "counts as that student's."
        )


def _digest(
    found: dict[str, str], examples: list[pl.DataFrame], block: pl.DataFrame
) -> pl.DataFrame:
    """All that is needed of a block's text, in a tenth of the memory."""
    text = {
        name: pl.col(found[name]).cast(pl.String) if name in found else pl.lit(None, pl.String)
        for name in [*LABELS, "description"]
    }
    text["description"] = _as_moodle_wrote(text["description"], block.head(100))
    actor = description.str.extract(r"^(?:[Tt]he u|U|u)ser (?:with (?:the )?id )?['\"]?(-?\d+)")
    module = description.str.extract(f"{MODULE_ID}[0-9]+", 0).str.strip_prefix(MODULE_ID)
    rows = (
        block.lazy()
        .select(
            ROW,
            found["time"],
            *(text[name].cast(ID).alias(f"_{name}") for name in LABELS),
            _description=text["description"],
        )
        .rename({f"_{name}": name for name in [*LABELS, "description"]})
        .with_columns(
            student=actor.cast(ID),
            module=module.cast(ID),
            wording=description.hash(),
        )
        .collect()
    )
    if "description" not in found:
        codes = as_ids(block[found["student"]]) if "student" in found else None
        rows = rows.with_columns(student=pl.lit(codes, ID), wording=None, module=_by_title())
    examples.append(
        rows.select("context", "component", "event", "module", "description")
        .unique(["context", "component", "event", "module"])
        # Adding nothing makes a copy, which lets go of the block's text.
        .with_columns(description + "")
    )
    may_be_deed = description.str.contains(deeds.ANY_DESCRIPTION)
    return rows.with_columns(pl.when(may_be_deed).then(description) + "")


def _as_moodle_wrote(description: pl.Expr, sample: pl.DataFrame) -> pl.Expr:
    """Undo a change of case or of quotation marks, which few files need."""
    is_edited = description.str.contains("(?i)^the user with id") & ~description.str.starts_with(
        "The user with id '"
    )
    if not sample.select(is_edited.mean() > 0.5).item():
        return description
    plain = description.str.to_lowercase().str.replace_all("[\u2018’]", "'")
    return plain.str.replace("^the ", "The ")


def _by_title() -> pl.Expr:
    title = context.cast(pl.String)
    return pl.when(~title.str.contains(f"(?i)^({COURSE_WORDS}) ?:")).then(context)


def _with_deeds(rows: pl.DataFrame) -> pl.DataFrame:
    def by_name(names: pl.Series) -> pl.Series:
        return pl.Series(map(deeds.named, names), dtype=deeds.DEED)

    def number(pattern: str) -> pl.Expr:
        return description.str.extract(pattern + r" with id '(\d+)").cast(ID)

    rows = rows.with_columns(deed=per_distinct(rows["event"], by_name))
    few = rows.filter(description.is_not_null() | deeds.deed.is_not_null()).select(
        ROW,
        deed=pl.coalesce(deeds.described(description), "deed"),
        target=number("(?:enrolled|to|for|from|by|added|removed) the user"),
        role=number("role"),
        group=number("group"),
    )
    return rows.drop("deed", "description").join(few, on=ROW, how="left", maintain_order="left")


def _course_of(sheet: Sheet, seen: pl.DataFrame) -> tuple[str | None, str | None]:
    """The course's title and Moodle's number for it. Number 1 is the site's front page."""
    number = description.str.extract(r"(?:viewed|in|from) the course with id '(\d+)'")
    numbered = seen.with_columns(number=number).filter(pl.col("number") != "1")
    views = numbered.filter(description.str.contains("viewed the course with id"))
    words = views["context"].str.extract(r"^([^:]+?)\s?:").drop_nulls().mode().sort().head(1)
    course = "|".join([COURSE_WORDS, *map(re.escape, words)])
    titles = (
        seen["context"].str.extract(rf"(?i)^(?:{course})\s?: ?(.+)").drop_nulls().unique().sort()
    )
    numbers = numbered["number"].mode().sort()
    several = titles if len(titles) else views["number"].unique().sort()
    if several.str.to_lowercase().n_unique() > 1:
        raise InputError(
            f"{sheet.name} is a log of several courses ({listing(several, 3)}), and Moodle does "
            "not say which course each row belongs to. Download the log from within one course."
        )
    return (titles[0] if len(titles) else None), (numbers[0] if len(numbers) else None)


def _action(seen: pl.DataFrame, has_components: bool) -> pl.Expr:
    """The English name of each row's component, as far as the descriptions give it away."""
    kind = pl.coalesce(
        description.str.extract(r"viewed the '(\w+)' activity"),
        description.str.extract(r"(?:in|for) the (assign|quiz|forum)\w* (?:activity )?with"),
    )
    english = kind.replace_strict(MODULES, default=None, return_dtype=pl.String)
    if not has_components:
        modules = seen.select("module", action=english).drop_nulls().sort("module", "action")
        return pl.col("module").replace_strict(
            dict(modules.rows()), default=COURSE_ACTION, return_dtype=ID
        )
    component = pl.col("component")
    is_core = description.str.contains(
        "viewed the course with|enrolled the user|updated the grade with"
    )
    action = (
        pl.when(component.first().str.contains("(?i)^system$") | is_core.any())
        .then(pl.lit(COURSE_ACTION))
        .when(component.first().str.contains("(?i)submission"))
        .then(pl.lit(MODULES["assign"]))
        .when(description.str.contains("viewed the user report in the gradebook").any())
        .then(pl.lit("User report"))
        .otherwise(pl.coalesce(english.min(), component.first()))
    )
    actions = seen.drop_nulls("component").group_by(component).agg(action=action)
    return component.replace_strict(dict(actions.rows()), default=None, return_dtype=ID)
