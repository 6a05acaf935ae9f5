"""Joining logs, tables of clips and codes on the clip."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl
import polars.selectors as cs

from earlybell.errors import InputError
from earlybell.readers.clips import roles
from earlybell.readers.clips.codes import verdicts, with_codes
from earlybell.readers.clips.log import read_log, stacked
from earlybell.readers.clips.observations import observed
from earlybell.readers.clips.roles import OWN, REFERENCE, Table
from earlybell.readers.options import Options
from earlybell.readers.ordinary.columns import as_text
from earlybell.readers.rules import Rule
from earlybell.readers.sources import Source
from earlybell.tables import Account
from earlybell.words import counted, listing

OWN_COLUMNS = cs.starts_with(OWN)


@dataclass(frozen=True)
class Study:
    """`key` names a clip in all three tables. The user's other columns begin with `OWN`."""

    # key, clip, student, coder, start, seconds, item, action, has_log, has_ready, the ready
    # columns, and their `line` in the files.
    clips: pl.DataFrame
    actions: pl.DataFrame | None
    # key, coder, positive. Empty without a rule.
    verdicts: pl.DataFrame
    # The columns of any table of students, with a row for each clip.
    about_students: pl.DataFrame
    # The files' own headers for student, clip, coder and label.
    headers: dict[str, str]
    account: Account
    # The coders' further columns, which are never features, each with its file.
    of_coders: dict[str, str] = field(default_factory=dict)


def read_study(
    sources: Sequence[Source],
    options: Options,
    label: str | None,
    clip_seconds: float,
    remembered: Mapping[str, str] | None = None,
    needed: Collection[str] | None = None,
) -> Study:
    """For a saved detector: the columns that were named by hand, and the others that it needs."""
    account = Account(timezone=options.timezone)
    tables, rule = roles.open_tables(sources, options, label, remembered or {}, account)
    for table in tables:
        table.needed = needed

    def having(*wanted: str) -> list[Table]:
        return [table for table in tables if table.role in wanted]

    logs, listed = having(roles.LOG), having(roles.CLIPS)
    if not (logs or listed):
        raise InputError(f"The files hold neither actions nor clips. {roles.WHAT_IS_READ}")
    if not logs and not any(table.has_any("student") for table in listed):
        listed[0].need("student")
    actions = read_log(logs, options, clip_seconds, account) if logs else None
    rows = [_clip_rows(table, is_joined=bool(logs)) for table in listed]
    key = _key([*rows, *([] if actions is None else [actions])], listed)
    rows = [table.with_columns(key=key) for table in rows]
    if actions is not None:
        actions = actions.with_columns(key=key)
    clips = _joined(actions, rows, listed, account)

    codes = [(t, own) for t, own in zip(listed, rows, strict=True) if t.has_any("label")]
    for table in having(roles.REPLAYS, roles.OBSERVATIONS) if rule else []:
        if table.role == roles.OBSERVATIONS and actions is not None:
            codes.append((table, observed(table, actions, options, clip_seconds)))
        elif table.has_any("label"):
            named = table.ids("clip").str.strip_prefix(REFERENCE).to_frame("key")
            codes.append((table, with_codes(named, table)))
        elif rule:
            table.sheet.need(rule.column)
    said = pl.DataFrame(schema={"key": pl.String, "coder": pl.String, "positive": pl.Boolean})
    if rule:
        files = listing((t.sheet.name for t in tables if t.has_any("label")), 3)
        said = _verdicts(codes, actions, clips, rule, files, account)
    by_coders = having(roles.REPLAYS, roles.OBSERVATIONS)
    # Where the files differ, the header of the first log or table of clips stands.
    ranked = [*having(roles.LOG, roles.CLIPS), *tables]
    headers = {name: column for table in reversed(ranked) for name, column in table.found.items()}
    about = [pl.DataFrame([t.ids("student"), *t.others("student")]) for t in having(roles.STUDENTS)]
    about += [_students_own(table, clips) for table in having(roles.OBSERVATIONS)]
    of_coders = {
        column.name.removeprefix(OWN): table.sheet.name
        for table in by_coders
        for column in table.others("student", "clip", "time", "coder")
    }
    return Study(clips, actions, said, _about(about, clips), headers, account, of_coders)


def _clip_rows(table: Table, is_joined: bool) -> pl.DataFrame:
    sheet = table.sheet
    if table.has_any("clip") or is_joined:
        sheet.keep(pl.col(table.need("clip")).is_not_null(), "with no clip")
        clip = table.ids("clip")
    else:
        clip = pl.int_range(1, sheet.table.height + 1, eager=True).cast(pl.String).alias("clip")
    others = table.others("student", "clip", "coder", "session")
    return with_codes(pl.DataFrame([clip, table.ids("student"), table.ids("item"), *others]), table)


def _key(tables: list[pl.DataFrame], listed: list[Table]) -> pl.Expr:
    """The clip's name, with the student's where each student's clips are numbered afresh."""
    named = [table.filter(~pl.col("is_cut")) if "is_cut" in table else table for table in tables]
    pairs = pl.concat(table.select("student", "clip") for table in named).drop_nulls().unique()
    shares = pairs.with_columns(pl.col("clip").is_duplicated()).group_by("student").mean()
    if 2 * (shares["clip"] > 0.5).sum() <= shares.height:
        return pl.col("clip")
    for table in listed:
        table.need("student")
    return pl.concat_str("clip", pl.lit(" of "), "student")


def _joined(
    actions: pl.DataFrame | None, rows: list[pl.DataFrame], listed: list[Table], account: Account
) -> pl.DataFrame:
    logged = []
    if actions is not None:
        logged.append(_logged_clips(actions, account))
        if loose := actions["key"].null_count():
            account.notes.append(f"{counted(loose, 'action')} in no clip served only as context.")
    for table, own in zip(listed, rows, strict=True):
        if logged and not own["key"].is_in(logged[0]["key"].implode()).any():
            raise _unmatched(table, own["key"], logged[0])
        distinct = pl.struct("key", "coder", "student", OWN_COLUMNS).is_first_distinct()
        again = own.select(distinct & ~pl.struct("key", "coder").is_first_distinct()).to_series()
        table.sheet.refuse_any(
            again,
            table.found.get("clip", ""),
            "is listed twice, with different values. Keep one row for each clip; if this is a "
            "log, name its times with --column time=NAME or --column duration=NAME.",
        )
    ready = [
        own.drop("code").with_columns(has_ready=pl.lit(True if _own(own) else None)) for own in rows
    ]
    clips = stacked([*logged, *([stacked(ready).with_row_index("line")] if ready else [])])
    if rows:
        clips = clips.group_by("key", maintain_order=True).agg(pl.all().first(ignore_nulls=True))
    blank = {"start": pl.Float64, "seconds": pl.Float64, "has_log": pl.Boolean}
    blank |= {"has_ready": pl.Boolean, "action": pl.String, "line": pl.UInt32}
    clips = clips.with_columns(
        pl.lit(None, kind).alias(name) for name, kind in blank.items() if name not in clips
    )
    if actions is not None and actions["clock"][0] == "dates":
        moment = (pl.col("start") * 1000).round().cast(pl.Int64).cast(pl.Datetime("ms"))
        clips = clips.with_columns(moment.dt.to_string("%Y-%m-%dT%H:%M:%S%.f"))
    if nobodys := clips["student"].null_count():
        account.notes.append(f"Left out: {counted(nobodys, 'clip')} of no known student.")
    if nobodys == clips.height:
        raise InputError("No clip has a student. Name the column with --column student=NAME.")
    return clips.drop_nulls("student").with_columns(pl.col("has_log", "has_ready").fill_null(False))


def _own(table: pl.DataFrame) -> list[str]:
    return table.select(OWN_COLUMNS).columns


def _logged_clips(actions: pl.DataFrame, account: Account) -> pl.DataFrame:
    """A clip that runs on into another student's actions is the first student's."""
    # Where most of the clip's time went.
    place = pl.col("item", "action").get(pl.col("duration").fill_null(-1).arg_max())
    clips = (
        actions.lazy()
        .drop_nulls("key")
        .group_by("key", maintain_order=True)
        .agg(
            pl.first("clip", "student", "coder"),
            place,
            last=pl.last("student"),
            start=pl.first("at"),
            seconds=pl.sum("duration"),
        )
        .collect()
    )
    if shared := int((clips["student"] != clips["last"]).sum()):
        account.notes.append(
            f"{counted(shared, 'clip')} held actions of two students, and went to the first."
        )
    return clips.drop("last").with_columns(has_log=True)


def _unmatched(table: Table, keys: pl.Series, clips: pl.DataFrame) -> InputError:
    what = "labels" if table.has_any("label") else "rows"
    if table.role == roles.OBSERVATIONS:
        return InputError(
            f"{table.sheet.name}: its labels match no clip, because none of these students was at "
            "work at these times. Check that the ids, the dates and the time zone are the log's."
        )
    return InputError(
        f'{table.sheet.name}: its {what} match no clip. It has names such as "{keys[0]}", and the '
        f'clips have names such as "{clips["key"][0]}". Give the log that was coded, with the '
        "same --clip-seconds, or name its clips with --column clip=NAME."
    )


def _verdicts(
    codes: list[tuple[Table, pl.DataFrame]],
    actions: pl.DataFrame | None,
    clips: pl.DataFrame,
    rule: Rule,
    files: str,
    account: Account,
) -> pl.DataFrame:
    known, kept = pl.col("key").is_in(clips["key"].implode()), []
    for table, rows in codes:
        coded = rows.filter(as_text(rows["code"]).is_not_null())
        matched = coded.filter(known).select("key", "coder", "code")
        if coded.height and not matched.height:
            raise _unmatched(table, coded["key"], clips)
        if table.role != roles.CLIPS:
            table.sheet.account.skip("not coded", rows.height - coded.height)
        table.sheet.account.skip("matching no clip", coded.height - matched.height)
        kept.append(matched)
    if actions is not None:
        # The log's own codes count where no other table has one.
        in_log = actions.select("key", "coder", "code").drop_nulls(["key", "code"])
        kept.append(in_log.join(pl.concat(kept), "key", "anti") if kept else in_log)
    if not kept:
        raise InputError(
            f"{files}: its labels match no clip, since it has neither clips nor times. Name one "
            "with --column clip=NAME or --column time=NAME."
        )
    return verdicts(pl.concat(kept), rule, files, account.notes)


def _students_own(table: Table, clips: pl.DataFrame) -> pl.DataFrame:
    """The columns of observations that have one value for each student, such as the class."""
    typed, known = table.ids("student"), clips["student"].unique(maintain_order=True)
    spellings = dict(zip(known.str.to_lowercase(), known, strict=True))
    respelled = typed.str.to_lowercase().replace(spellings)
    student = typed.zip_with(typed.is_in(known.implode()).fill_null(False), respelled)
    return pl.DataFrame(
        [student]
        + [
            column
            for column in table.others("student", "clip", "time", "coder")
            if pl.DataFrame([student, column]).drop_nulls().unique()["student"].is_unique().all()
        ]
    )


def _about(tables: list[pl.DataFrame], clips: pl.DataFrame) -> pl.DataFrame:
    if not tables:
        return pl.DataFrame()
    students = stacked(tables).group_by("student").agg(pl.all().first(ignore_nulls=True))
    joined = clips.select("student").join(students, "student", "left", maintain_order="left")
    return joined.drop("student")
