"""Where a student stands in the class, which is what carries from one course to another."""

from dataclasses import dataclass

import polars as pl

# Sums differ in their last digits with the order of the rows, and that must not break a tie.
DIGITS = 8

# A late enroller's activity counts in full only after this many days.
SETTLING_DAYS = 14

ACTIVITY_THEMES = ("recent", "steady", "materials")
WORK_THEMES = ("missed", "timing")


@dataclass(frozen=True)
class Measure:
    """A feature that models see as a standing. Its theme is the reason that it speaks for."""

    name: str
    theme: str
    label: str
    # 1 if more of it is worrying, -1 if less is, 0 if that depends on the course.
    worry: int
    # Most of a class ties on a share such as missed work, and a rank would hide how large it is.
    by_rank: bool = True

    @property
    def column(self) -> str:
        return f"{self.name}_standing"


MEASURES = [
    Measure("days_silent", "recent", "Days since last active", 1),
    Measure("long_silence", "recent", "Silence beyond the class's", 1, by_rank=False),
    Measure("recent_days", "recent", "Recent active days", -1),
    Measure("latest_effort", "recent", "Activity in the last few days", -1),
    Measure("recent_effort", "recent", "Activity in the last weeks", -1),
    Measure("recent_weeks", "recent", "Recent active weeks", -1, by_rank=False),
    Measure("effort", "steady", "Activity in the last months", -1),
    Measure("day_share", "steady", "Share of days active", -1),
    Measure("week_share", "steady", "Share of weeks active", -1, by_rank=False),
    Measure("early_days", "steady", "Active days before the start", 0),
    Measure("actions", "steady", "Actions", 0),
    Measure("active_days", "steady", "Active days", 0),
    Measure("per_day", "steady", "Actions per active day", 0),
    Measure("entropy", "steady", "Entropy of daily actions", 0),
    Measure("gap", "steady", "Gap between active days", 0),
    Measure("coverage", "materials", "Share of materials opened", -1),
    Measure("recent_coverage", "materials", "Share of new materials opened", -1),
    Measure("material_age", "materials", "Age of the materials opened", 1),
    Measure("opening_delay", "materials", "Days behind the class in opening", 1),
    Measure("current_coverage", "materials", "Use of what the class is using", -1),
    Measure("items_opened", "materials", "Items opened", 0),
    Measure("recent_items", "materials", "Items in recent use", 0),
    Measure("return_share", "materials", "Share of items returned to", 0),
    Measure("lingering", "materials", "Days behind the class in moving on", 0),
    Measure("revisits", "materials", "Actions per item (log)", 0),
    Measure("missed_share", "missed", "Share of work missed", 1, by_rank=False),
    Measure("late_share", "timing", "Share of work late", 1, by_rank=False),
    Measure("days_in_hand", "timing", "Days in hand at hand-in", -1),
    Measure("promptness", "timing", "Rank in handing in early", -1, by_rank=False),
    Measure("work_ahead", "ahead", "Work handed in before it is due", -1),
    Measure("mean_mark", "marks", "Mean mark", -1),
    Measure("mark_rank", "marks", "Rank in marks", -1, by_rank=False),
    Measure("mark_lead", "marks", "Lead in marks", -1, by_rank=False),
    Measure("enrolled_days_before", "enrolment", "Days enrolled before the start", 0),
]


def centred_rank(value: pl.Expr, within: list[str]) -> pl.Expr:
    """From -0.5 for the lowest to 0.5 for the highest in a large group; ties share a rank."""
    return ((value.round(DIGITS).rank() - 0.5) / value.count() - 0.5).over(within)


def standing(measure: Measure) -> pl.Expr:
    """Zero for a student in the middle of the class, and where nothing is known."""
    value = pl.col(measure.name).cast(pl.Float64)
    lead = (
        centred_rank(value, ["course"]) if measure.by_rank else value - value.mean().over("course")
    )
    if measure.theme in ACTIVITY_THEMES:
        lead = lead * (pl.col("days_in") / pl.col("course_days").clip(1, SETTLING_DAYS)).clip(0, 1)
    return lead.fill_null(0).round(DIGITS).alias(measure.column)


def evidence() -> pl.Expr:
    """What the class has to be judged on so far, such as "activity+work+marks"."""
    counts = {"activity": "actions", "work": "tasks_owed", "marks": "tasks_marked"}
    has = {name: (pl.col(count) > 0).any().over("course") for name, count in counts.items()}
    has_register = (pl.col("sessions_attended") > 0).any().over("course")
    has["work"] |= has["marks"] | has_register | ~has["activity"]
    names = [pl.when(present).then(pl.lit(name)) for name, present in has.items()]
    return pl.concat_str(names, separator="+", ignore_nulls=True).alias("evidence")
