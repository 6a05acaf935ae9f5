"""Finding students whose logs are near-copies.

A log becomes a set of marks, each for a thing done at a time, in several views that forgive
different changes to the times. Only marks that few students hold count. That passes over whatever a
class does together, and bounds the pairs to compare, so the cost is that of sorting the marks.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from earlybell.evaluation.families import as_families, linked
from earlybell.tables import ENROLMENT

MINUTE, HOUR, DAY = 60, 3600, 86_400
# A mark is rare if this many hold it at most, and no more than this share of a class.
FEW, SHARE_OF_A_CLASS = 12, 0.25
# The cosine between two sets of rare marks. Friends who study together share their days, so days
# must agree more than times.
ALIKE, ALIKE_BY_DAY = 0.45, 0.65
FEWEST_OCCASIONS = 5
# A timetable brings people together in a few parts of the week, or days where the log has only
# dates. A copy has at least this share of its agreement outside them.
PART_OF_A_WEEK, TIMETABLED_PARTS, TIMETABLED_DAYS, OUTSIDE = 3 * HOUR, 4, 2, 0.25
# By how much, in natural logs, the agreement must be less likely than the luckiest pair's.
MARGIN = 8

second, unit, mark = pl.col("second"), pl.col("unit"), pl.col("mark")


@dataclass(frozen=True)
class View:
    """`when` is what two copies of an event share, and is empty for one that shows nothing."""

    when: pl.Expr
    # Shared marks within this many seconds are one occasion, since they come about together.
    occasion: int = HOUR
    most_holders: int = FEW
    timetabled: int = TIMETABLED_PARTS
    alike: float = ALIKE


def log_families(events: pl.DataFrame, students: pl.DataFrame) -> pl.Series:
    """The family of each row of `students`, which is empty for one who has no near-copy.

    `students` has `student`, and perhaps `course`. `events` has those too, with `time` (a time, or
    seconds), and `action` and `item` where they are known.
    """
    by = [name for name in ENROLMENT if name in students]
    events = events.drop_nulls("time")
    units = students.select(by).unique().sort(pl.col(by).cast(pl.String)).with_row_index("unit")
    time = pl.col("time")
    what = [name for name in ("action", "item") if name in events]
    log = (
        events.lazy()
        .join(units.lazy(), on=by)
        .select(
            unit,
            second=time.dt.epoch("s") if events["time"].dtype.is_temporal() else time.cast(int),
            what=_hashed(*(pl.col(name).cast(pl.String) for name in what), pl.lit(0)),
        )
        .sort(unit, second, "what")
        .collect()
    )
    course = pl.col("course").cast(pl.String).rank("dense") if "course" in by else pl.lit(0)
    spans = log.group_by(unit).agg(first=second.min(), last=second.max())
    about = (
        units.with_columns(course=course)
        .join(spans, on="unit", how="left", maintain_order="left")
        .with_columns(size=pl.col("first").count().over("course"))
    )
    log = log.with_columns(about.select("course", "size", "first")[log["unit"]])
    pairs = pl.concat(_alike(_rare_marks(log, view), about, view) for view in _views(log))
    family = as_families(linked(units.height, *_of_two_lives(pairs, about).to_numpy().T))
    found = units.with_columns(family)
    return students.select(by).join(found, on=by, maintain_order="left")["family"]


def _views(log: pl.DataFrame) -> list[View]:
    own_clock = second - pl.col("first")
    if (log["second"] % DAY).n_unique() <= 1:
        return [
            View(clock, timetabled=TIMETABLED_DAYS, alike=ALIKE_BY_DAY)
            for clock in (second, own_clock)
        ]
    to_the_second = pl.when(second % MINUTE != 0).then(second)
    pause = pl.when(unit == unit.shift()).then(second.diff())
    return [
        View(to_the_second, occasion=1, timetabled=0),
        View(to_the_second, most_holders=100),
        View(pl.when(pause >= 10, pause % DAY != 0).then(pause)),
        *(
            View(clock // width, occasion=max(width, HOUR), alike=alike)
            for clock in (second, own_clock + MINUTE * 10)
            for width, alike in ((20 * MINUTE, ALIKE), (3 * HOUR, ALIKE), (DAY, ALIKE_BY_DAY))
        ),
    ]


def _hashed(*parts: pl.Expr) -> pl.Expr:
    total = parts[0].hash()
    for part in parts[1:]:
        total = total.hash() ^ part.hash(1)
    return total


def _rare_marks(log: pl.DataFrame, view: View) -> pl.DataFrame:
    """In order of mark and then of student, each with its number of `holders`."""
    holders = pl.col("holders")
    most = (pl.col("size") * SHARE_OF_A_CLASS).clip(3, view.most_holders)
    return (
        log.lazy()
        .with_columns(when=view.when)
        .drop_nulls("when")
        .select(unit, second, "course", "size", mark=_hashed(pl.col("when"), pl.col("what")))
        .sort(mark, maintain_order=True)
        .filter(mark.ne_missing(mark.shift()) | unit.ne_missing(unit.shift()))
        .with_columns(holders=pl.len().over(mark))
        .filter(holders <= most)
        .drop("size")
        .collect()
    )


def _alike(marks: pl.DataFrame, about: pl.DataFrame, view: View) -> pl.DataFrame:
    """The pairs, `unit` and `other`, that share most of their rare marks, and not by chance."""
    held = (
        marks.group_by(unit, "course")
        .agg(marks=pl.len(), others=pl.mean("holders") - 1)
        .with_columns(all_marks=pl.sum("marks").over("course"))
    )
    shared = marks.filter(pl.col("holders") > 1).lazy()
    # Each holder meets the next few, which is enough to chain a large family together.
    meetings = pl.concat(
        shared.select(unit, second, other=unit.shift(-step), is_met=mark == mark.shift(-step))
        .filter("is_met")
        .drop("is_met")
        for step in range(1, FEW)
    ).collect()
    pair = ["unit", "other"]
    count, own, others = pl.col("len"), pl.col("marks"), pl.col("marks_right")
    close = (
        meetings.group_by(pair)
        .len()
        .filter(count >= FEWEST_OCCASIONS)
        .join(held, on="unit")
        .join(held, left_on="other", right_on="unit")
        .filter(count >= view.alike * (own.cast(pl.Float64) * others).sqrt())
    )
    part = second % (7 * DAY) // PART_OF_A_WEEK
    spread = (
        meetings.join(close, on=pair, how="semi")
        .group_by(pair)
        .agg(
            occasions=(second // view.occasion).n_unique(),
            timetabled=part.unique_counts().top_k(view.timetabled).sum(),
        )
    )
    # Were each mark's other holders drawn in proportion to how many marks they hold.
    by_chance = own * pl.col("others") * others / pl.col("all_marks_right")
    surprise = pl.col("occasions") * (count / by_chance).log()
    return (
        close.join(spread, on=pair)
        .filter(
            pl.col("occasions") >= FEWEST_OCCASIONS,
            pl.col("timetabled") <= (1 - OUTSIDE) * count,
            surprise >= 2 * np.log(max(about.height, 1)) + MARGIN,
        )
        .select(pair)
    )


def _of_two_lives(pairs: pl.DataFrame, about: pl.DataFrame) -> pl.DataFrame:
    """One student visits two concurrent courses at the same times, and is no copy for that."""
    one, other = about[pairs["unit"]], about[pairs["other"]]
    overlap = (one["first"] <= other["last"]) & (other["first"] <= one["last"])
    return pairs.filter(~(overlap & (one["student"] == other["student"])))
