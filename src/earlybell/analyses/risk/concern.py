"""Ranking a class, with those of real concern first.

Someone is always last in a class, and in a class that is doing well, who that is is mostly chance.
So concern takes a plain sign of trouble, and nobody without one is ranked above someone with one.
"""

import polars as pl

from earlybell.analyses.risk.capacity import Capacity
from earlybell.analyses.risk.scoring import log_odds, probability
from earlybell.modelfile import RiskModel

CLASS = ["course", "week"]

# In log-odds above the class's mean: odds of failing about 1.6 times the usual.
CLEARLY_ABOVE = 0.5
DAYS_BEFORE_ABSENCE_TELLS = 5

score, silent, days_in = pl.col("score"), pl.col("days_silent"), pl.col("days_in")
attended, absences = pl.col("sessions_attended"), pl.col("sessions_missed")
missed_several = pl.col("tasks_missed") + absences > 1


def assessed(rows: pl.DataFrame, model: RiskModel) -> pl.DataFrame:
    """The inputs, in the same order, with each student's `score`, `rank` and `concern`.

    A student whom a sign moves up takes the score of the place, so that scores agree with ranks and
    the class's total risk stays what the model said.
    """
    rows = rows.with_columns(score=pl.Series(log_odds(model, rows)))
    concern = _is_of_concern(model, _lead(rows, model)).fill_null(False)
    rows = rows.with_columns(concern=concern, absent=is_absent())
    first = ["absent", "concern", "score"]
    places = (
        rows.select(*CLASS, *first, "recent_days", "student", at=pl.row_index())
        .sort(
            [*CLASS, *first, "recent_days", "student"],
            descending=[False, False, True, True, True, False, False],
        )
        .with_columns(
            rank=pl.int_range(1, pl.len() + 1).over(CLASS),
            placed=score.sort(descending=True).over(CLASS),
        )
        .with_columns(score=pl.col("placed").mean().over(*CLASS, *first).round(6))
        .sort("at")
    )
    return rows.with_columns(places["score"], places["rank"])


def ranked(rows: pl.DataFrame, model: RiskModel, capacity: Capacity) -> pl.DataFrame:
    """`assessed`, with `risk`, `capacity` and `contact`."""
    places = capacity.of(pl.len().over(CLASS))
    return assessed(rows, model).with_columns(
        risk=probability(score),
        capacity=places,
        contact=pl.col("concern") & (pl.col("rank") <= places),
    )


def is_absent() -> pl.Expr:
    """Nothing done at all, with as long to begin as the class had, or a week."""
    had_time = days_in >= pl.col("course_days").clip(upper_bound=7)
    # With no log to go by, only work that the class owed can show it.
    work_was_due = (_usual("tasks_owed") + _usual("sessions_attended") > 0) & (
        pl.col("tasks_excused") + pl.col("tasks_presumed") == 0
    )
    on_time = days_in == pl.col("course_days")
    would_show = pl.col("evidence").str.contains("activity") | (
        work_was_due & (on_time | (pl.col("tasks_owed") + absences > 0))
    )
    return (pl.col("actions") + pl.col("tasks_done") + attended == 0) & had_time & would_show


def _lead(rows: pl.DataFrame, model: RiskModel) -> pl.Expr:
    """How far the score is above the class's mean. A gradebook's good marks for the work that was
    done must not clear someone who would be of concern without it."""
    lead = score - score.mean().over(CLASS)
    if not rows["tasks_in_gradebook"].sum():
        return lead
    unmarked = rows.with_columns(pl.col("evidence").str.strip_suffix("+marks"))
    odds = rows.select(*CLASS, odds=pl.Series(log_odds(model, unmarked)))
    without = odds.select(pl.col("odds") - pl.mean("odds").over(CLASS)).to_series()
    has_gradebook = (pl.col("tasks_in_gradebook") > 0).any().over(CLASS)
    return pl.max_horizontal(lead, pl.when(has_gradebook).then(without))


def _is_of_concern(model: RiskModel, lead: pl.Expr) -> pl.Expr:
    mark, in_a_row = pl.col("mean_mark"), "sessions_missed_in_a_row"
    # Anyone misses one session.
    misses_more = (pl.col("missed_share_standing") > 0.1) & (
        (pl.col("tasks_missed") > 0) | (absences > 1)
    )
    grave = (
        _is_silent(14, beyond=0.1)
        | (misses_more & (pl.col("missed_share") > 0.5) & missed_several)
        | (pl.col(in_a_row) - _usual(in_a_row) >= 3)
        | _is_far_behind(share=0.25)
        | (mark < 0.5 * _usual("mean_mark", 0.75))
    )
    trouble = (
        _is_silent(5, beyond=0.5)
        | _is_far_behind(share=0.5)
        | misses_more
        | (mark < 0.7 * _usual("mean_mark"))
    )
    if model.local:
        # A model of the user's own courses may know signs that these rules do not.
        trouble |= score > 0
    return (
        (is_absent() & (days_in >= DAYS_BEFORE_ABSENCE_TELLS))
        # A good record must not hide a silence unlike both the class and the student, nor being
        # busy hide handing in almost nothing.
        | (_is_silent(6, beyond=0.85) & (silent >= 3 * pl.col("gap")))
        | ((pl.col("missed_share_standing") > 0.6) & missed_several)
        # Where most of the class is in grave trouble, none of them is far above its mean.
        | (grave & (lead > 0))
        | (trouble & (lead >= CLEARLY_ABOVE))
    )


def _usual(column: str, quantile: float = 0.5) -> pl.Expr:
    return pl.col(column).quantile(quantile, "linear").over(CLASS)


def _is_silent(days: int, beyond: float) -> pl.Expr:
    """For a week at least, and so many days longer than that share of the class. Being relative,
    it is not fooled by a holiday, or by a log that ends before the marks do."""
    own = pl.min_horizontal(silent, days_in)
    longer = own - _usual("days_silent", beyond) >= days
    return (own >= 7) & longer & pl.col("evidence").str.contains("activity")


def _is_far_behind(share: float) -> pl.Expr:
    """At most that share of the usual count, by more than chance explains, and not catching up."""
    course_days = pl.col("course_days")
    usual = {
        "days_of_14": _usual("days_of_14") * days_in.clip(0, 14) / course_days.clip(0, 14),
        "actions_of_14": _usual("actions_of_14")
        * days_in.clip(0, 14)
        / course_days.clip(0, 14)
        / 2,
        "days_since_joining": _usual("day_share") * days_in,
        "core_opened": _usual("core_opened") * pl.col("core_items") / _usual("core_items"),
    }
    return (pl.col("latest_effort") < _usual("latest_effort")) & pl.any_horizontal(
        (pl.col(name) <= count * share) & ((count - pl.col(name)).fill_nan(0) > 1.5 * count.sqrt())
        for name, count in usual.items()
    )
