"""A course's count in words, in the summary, and as a chart that needs no plotting library."""

import math
from dataclasses import asdict, dataclass
from typing import Any

from earlybell.analyses.risk.count.series import (
    OLD_MODEL,
    OTHER_SUBJECTS,
    SAME_SUBJECT,
    CourseCount,
    WeekCount,
)
from earlybell.words import counted

HOW_TO_GET_ONE = (
    "For a count of how many will fail, give the course's usual failure rate (--usual-rate 25%) "
    "or a model from earlybell train (--model)."
)
BASES = {
    SAME_SUBJECT: "It starts from the failure rate of the model's past runs, taken to be of this "
    "course, and moves as far as the class's work and activity differ from theirs.",
    OTHER_SUBJECTS: "The model has seen no run of this subject, so it starts from the failure rate "
    "of the others. --usual-rate would narrow it.",
    OLD_MODEL: "It stays near the failure rate in the model's backtest. Train again for a count "
    "that follows the class.",
}
# The chart's plotting area, in the units of its view box.
LEFT, RIGHT, TOP, BOTTOM = 44, 620, 10, 160
MOST_WEEK_LABELS = 16


def summary(count: CourseCount | None) -> dict[str, Any]:
    if count is None:
        return {"no_forecast": HOW_TO_GET_ONE}
    now = count.weeks[-1]
    return {
        "forecast": {"expected": now.expected, "low": now.low, "high": now.high},
        "forecast_basis": count.basis,
        "forecast_caution": caution(count),
        "forecast_by_week": [asdict(week) for week in count.weeks],
    }


def sentence(count: CourseCount | None) -> str:
    if count is None:
        return HOW_TO_GET_ONE
    now = count.weeks[-1]
    said = (
        f"Expect {round(now.expected):,} of the {counted(now.students, 'student')} still enrolled "
        f"to fail or leave, probably between {now.low:,} and {now.high:,}."
    )
    if len(count.weeks) > 1:
        before = count.weeks[-2]
        said += f" In week {before.week} it was {round(before.expected):,} of {before.students:,}."
    return said


def caution(count: CourseCount | None) -> str | None:
    if count is None or not (unlike := count.weeks[-1].unlike_usual):
        return None
    anchor = "the past runs" if count.stated_rate is None else "the usual rate"
    return (
        f"This class looks unlike {anchor}: its work and activity are those of a much {unlike} "
        "class. Either it is one, or its tasks or records differ from the usual. The interval "
        "allows for both, so go by it more than by the count."
    )


def basis(count: CourseCount) -> str:
    if count.stated_rate is None:
        return BASES[count.basis]
    leavers = f", less the {count.left:,} who already left" if count.left else ""
    rate = f"the usual rate of {100 * count.stated_rate:.3g}% that you gave{leavers}"
    if count.weeks[-1].unlike_usual:
        return f"It starts from {rate}."
    return f"It rests mostly on {rate}, and is no better than that rate."


def record(count: CourseCount) -> str:
    model = count.tested
    if not model or model.error is None or model.past_rate_error is None:
        return "It has not been tested on another run of your courses."
    return (
        f"On past courses that it had not seen, the failing share was off by {points(model.error)} "
        f"points on average (the past rate alone: {points(model.past_rate_error)}), and "
        f"{model.coverage:.0%} of the intervals held."
    )


def section(count: CourseCount) -> dict[str, Any]:
    return {"basis": basis(count), "record": record(count), "chart": Chart.of(count)}


def points(share: float) -> str:
    return f"{100 * share:.1f}"


@dataclass(frozen=True)
class Chart:
    """Where things go in the template's SVG."""

    weeks: list[WeekCount]
    step: int

    @classmethod
    def of(cls, count: CourseCount) -> "Chart | None":
        if len(count.weeks) < 2:
            return None
        highest = max(1, *(max(week.high, week.usual) for week in count.weeks))
        unit = 10 ** max(math.floor(math.log10(highest / 5)), 0)
        return cls(count.weeks, next(n * unit for n in (1, 2, 5, 10) if 5 * n * unit >= highest))

    @property
    def ticks(self) -> range:
        highest = max(1, *(max(week.high, week.usual) for week in self.weeks))
        return range(0, math.ceil(highest / self.step) * self.step + 1, self.step)

    @property
    def labelled(self) -> list[int]:
        """The places of the weeks that have room for a label, the last among them."""
        return list(range(len(self.weeks)))[:: -math.ceil(len(self.weeks) / MOST_WEEK_LABELS)]

    def x(self, place: int) -> float:
        return round(LEFT + (RIGHT - LEFT) * place / (len(self.weeks) - 1), 1)

    def y(self, students: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * students / self.ticks[-1], 1)

    def line(self, figure: str) -> list[str]:
        values = [getattr(week, figure) for week in self.weeks]
        return [f"{self.x(place)},{self.y(value)}" for place, value in enumerate(values)]
