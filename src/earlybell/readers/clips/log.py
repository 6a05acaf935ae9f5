"""Action logs as one table, in order of student and time, with every action in its clip."""

import polars as pl

from earlybell.errors import InputError
from earlybell.readers.clips.codes import with_codes
from earlybell.readers.clips.moments import Moments, dated, read_moments, read_seconds
from earlybell.readers.clips.roles import OWN, Table, unclear_role
from earlybell.readers.options import Options
from earlybell.readers.ordinary.columns import as_number
from earlybell.readers.ordinary.headers import is_row_number
from earlybell.readers.parts import Parts
from earlybell.readers.platforms import datashop
from earlybell.readers.sheet import key
from earlybell.readers.values import per_distinct
from earlybell.tables import OFFSET_SUFFIX, Account
from earlybell.words import counted

# A longer gap between two times is a break between sittings, and nobody's duration.
LONGEST_PAUSE = 600
# Elapsed seconds that fall this often from one row to the next are in no order.
DISORDER = 0.2
FROM_DATASHOP = ["attempt", "problem_view", "help_level", "hints", "response_type", "step"]

AT, DURATION, STUDENT = pl.col("at"), pl.col("duration"), pl.col("student")


def read_log(
    tables: list[Table], options: Options, clip_seconds: float, account: Account
) -> pl.DataFrame:
    """`at` places an action in a clip, and it lasts from `begins` for its `duration`.

    `line` is its place in the files.
    """
    logs = [_actions(table, options, account) for table in tables]
    if len({log["clock"][0] for log in logs}) > 1:
        kinds = (
            f"{t.sheet.name} has {log['clock'][0]}" for t, log in zip(tables, logs, strict=True)
        )
        raise InputError(f"The logs tell time in different ways: {'; '.join(kinds)}. Use one way.")
    actions = stacked([log.with_columns(file=number) for number, log in enumerate(logs)])
    actions = actions.with_row_index("line")
    if len(logs) > 1 and logs[0]["clock"][0] == "dates":
        _refuse_observations_as_log(actions, tables)
    if len(logs) > 1 and logs[0]["clock"][0] != "durations":
        actions = _without_overlap(actions, tables)
    if negative := int((actions["duration"] < 0).sum()):
        account.notes.append(f"{counted(negative, 'negative duration')} counted as missing.")
        actions = actions.with_columns(pl.when(DURATION >= 0).then(DURATION))
    clock = actions["clock"][0]
    if clock == "durations":
        length = DURATION.fill_null(0)
        actions = actions.with_columns(at=(length.cum_sum() - length).over("student").round(6))
    elif clock == "elapsed seconds":
        actions = _end_to_end(actions, clip_seconds, account)
    actions = actions.sort("student", "at", maintain_order=True)
    gap = pl.when(STUDENT.shift().eq(STUDENT) & (AT.diff() <= LONGEST_PAUSE)).then(AT.diff())
    actions = actions.with_columns(pl.when("has_durations").then(DURATION).otherwise(gap))
    begins = AT if clock == "durations" else AT - DURATION.fill_null(0)
    return actions.with_columns(
        begins=begins, clip=pl.when("is_cut").then(_window(clock, clip_seconds)).otherwise("clip")
    ).drop("has_durations", "session", "file")


def stacked(tables: list[pl.DataFrame]) -> pl.DataFrame:
    """One under another, with headers that are spelled alike taken for one column."""
    spellings: dict[str, str] = {}
    aligned = []
    for table in tables:
        own = [name for name in table.columns if name.startswith(OWN)]
        renames = {name: spellings.get(key(name), name) for name in own}
        aligned.append(table.rename({a: b for a, b in renames.items() if b not in table}))
        spellings = {key(name): name for name in own} | spellings
    return pl.concat(aligned, how="diagonal_relaxed")


def _refuse_observations_as_log(actions: pl.DataFrame, tables: list[Table]) -> None:
    """Coded rows that fall between the actions of an uncoded log are no actions."""
    coded = [number for number, table in enumerate(tables) if table.has_any("label")]
    if not 0 < len(coded) < len(tables):
        return
    logged, day = pl.when(~pl.col("file").is_in(coded)).then(AT), AT // 86_400
    is_amid = AT.is_between(logged.min().over("student", day), logged.max().over("student", day))
    is_new = logged.count().over("student", "at") == 0
    rows = actions.select("file", is_between=(is_amid & is_new).fill_null(False))
    for number, share in rows.group_by("file", maintain_order=True).mean().rows():
        if share > 0.5:
            raise unclear_role(tables[number])


def _without_overlap(actions: pl.DataFrame, tables: list[Table]) -> pl.DataFrame:
    """Two exports may cover the same days. Equal rows within one file are real."""
    same = ["student", "at", "action", "item", "session", "clip"]
    occurrence = pl.int_range(pl.len()).over("file", *same)
    is_new = actions.select(pl.struct(*same, occurrence).is_first_distinct()).to_series()
    for number, rows in actions["file"].filter(~is_new).value_counts().rows():
        tables[number].sheet.account.skip("also in another file", rows)
    return actions.filter(is_new)


def _actions(table: Table, options: Options, account: Account) -> pl.DataFrame:
    sheet = table.sheet
    sheet.keep(pl.col(table.need("student")).is_not_null(), "with no student")
    if sheet.table.is_empty():
        raise InputError(f'{sheet.name} has nobody in "{table.need("student")}". Export it again.')
    if sheet.has("Problem Name", "Time") and datashop.recognise(sheet) == datashop.TRANSACTIONS:
        moments, columns = _from_datashop(table, options, account)
    elif table.has_any("time", "duration"):
        moments = read_moments(table, options) if table.has_any("time") else None
        columns = [per_distinct(table.ids("action"), _one_spelling), table.ids("item")]
        columns += table.others("student", "clip", "time", "duration", "action", "session", "coder")
    else:
        raise InputError(
            f"{sheet.name} is a log with no time. Say which column holds times, or the seconds "
            "that each action took, with --column time=NAME or --column duration=NAME."
        )
    durations = read_seconds(sheet, table.found["duration"]) if "duration" in table.found else None
    clock = "durations" if not moments else "dates" if moments.is_dated else "elapsed seconds"
    actions = pl.DataFrame([*map(table.ids, ["student", "clip", "session"]), *columns])
    actions = actions.with_columns(
        at=pl.lit(moments and moments.at, pl.Float64),
        offset=pl.lit(moments and moments.offset, pl.Float64),
        duration=pl.lit(durations, pl.Float64),
        has_durations=durations is not None and durations.count() > 0,
        is_cut=not table.has_any("clip"),
        clock=pl.lit(clock, pl.Categorical),
    )
    if clock == "elapsed seconds" and durations is None and "time" not in options.column:
        _refuse_durations_as_times(actions, table)
    actions = with_codes(actions, table)
    return _by_row_number(actions, table) if clock == "durations" else actions


def _by_row_number(actions: pl.DataFrame, table: Table) -> pl.DataFrame:
    """With no times, only a row number can undo a sorting of the file."""
    for name in filter(is_row_number, table.sheet.columns):
        places = pl.DataFrame([actions["student"], as_number(table.sheet.table[name]).alias("row")])
        if not places["row"].has_nulls() and places.is_unique().all():
            return actions.sort(places["row"], maintain_order=True)
    return actions


def _one_spelling(kinds: pl.Series) -> pl.Series:
    return kinds.str.normalize("NFKC").str.strip_suffix(".")


def _from_datashop(
    table: Table, options: Options, account: Account
) -> tuple[Moments | None, list[pl.Series]]:
    parts = Parts(account)
    datashop.read([table.sheet], options, parts)
    events = parts.events[0].table
    columns = [
        table.ids(name) if name in options.column else events[name].cast(pl.String)
        for name in ("action", "item")
    ]
    if "action" not in options.column and (outcome := table.sheet.find("Outcome")):
        table.found["action"] = outcome
    taken = table.found.values()
    further = [c for c in events.columns if c in table.sheet.columns and c not in taken]
    columns += [events[name].alias(OWN + name) for name in dict.fromkeys(FROM_DATASHOP + further)]
    return dated(events["time"], events.get_column("time" + OFFSET_SUFFIX, default=None)), columns


def _falls(actions: pl.DataFrame) -> float:
    return float(actions.select((AT.diff().over("student") < 0).mean()).item() or 0)


def _refuse_durations_as_times(actions: pl.DataFrame, table: Table) -> None:
    """Rows in no order at all are only shuffled, and those that fall throughout are reversed."""
    is_grouped = actions["student"].rle().len() <= actions.height / 2
    has_sessions = table.has_any("session")
    if is_grouped and not has_sessions and DISORDER < _falls(actions) < 1 - DISORDER:
        column = table.found["time"]
        raise InputError(
            f'{table.sheet.name}, column "{column}": the seconds go up and down. If each is how '
            f'long an action took, add --column "duration={column}"; if they are seconds since '
            f'the start, add --column "time={column}".'
        )


def _end_to_end(actions: pl.DataFrame, clip_seconds: float, account: Account) -> pl.DataFrame:
    """Where the seconds start again with each sitting, the sittings follow one another."""
    if actions["session"].count():
        sitting = pl.struct("file", "session")
    elif _falls(actions) < DISORDER:
        earlier = AT.shift()
        is_restart = (earlier / 2 > AT) & (earlier - AT > clip_seconds)
        sitting = is_restart.fill_null(False).cum_sum().over("student")
    else:
        return actions
    actions = actions.with_columns(session=sitting)
    sittings = actions.group_by("student", "session", maintain_order=True).agg(
        first=AT.min(), last=AT.max()
    )
    overlaps = (pl.col("first") < pl.col("last").shift()).over("student", order_by="first")
    if not sittings.select(overlaps.any()).item():
        return actions
    account.notes.append(
        "The seconds start again with each sitting, so those were laid end to end."
    )
    room = ((pl.col("last") + LONGEST_PAUSE) // clip_seconds + 1) * clip_seconds
    shifts = sittings.select("student", "session", shift=(room.cum_sum() - room).over("student"))
    shifted = actions.join(shifts, ["student", "session"], "left", maintain_order="left")
    return shifted.with_columns(
        at=AT + pl.col("shift"), clock=pl.lit("restarting seconds", pl.Categorical)
    ).drop("shift")


def _window(clock: str, seconds: float) -> pl.Expr:
    """The name holds the start and the length, so that codes never meet a clip cut another way."""
    start = AT // seconds * seconds
    if clock == "dates":
        moment = (start * 1000).round().cast(pl.Int64).cast(pl.Datetime("ms"))
        shown = moment.dt.to_string("%Y-%m-%dT%H:%M:%S%.f")
    else:
        shown = start.round(3).cast(pl.String).str.strip_suffix(".0")
    return pl.concat_str(STUDENT, pl.lit("@"), shown, pl.lit(f"+{seconds:g}s"))
