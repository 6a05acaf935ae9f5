"""Why a student is on the list: the themes that raised the score, each said as a comparison."""

from itertools import chain

import polars as pl

from earlybell.analyses.risk.comparisons import COME_BACK, GET_STARTED, Classroom, Reason, compare
from earlybell.analyses.risk.inputs import themes
from earlybell.analyses.risk.scoring import log_odds
from earlybell.modelfile import RiskModel

MOST_REASONS = 3
# A theme is named only if it did at least this share of what the strongest one did.
SLIGHTEST_SHARE = 0.1


def with_drivers(rows: pl.DataFrame, model: RiskModel) -> pl.DataFrame:
    """The students of concern, with `drivers`: how far the score falls, for each theme, when the
    student is given the class's mean values on it."""
    concern = rows.filter("concern")
    score = log_odds(model, concern)
    columns_of = {theme: columns for theme, columns in themes(model.extras).items() if columns}
    means = rows.group_by("course").agg(pl.mean(*chain(*columns_of.values())))
    typical = concern.select("course").join(means, on="course", maintain_order="left")
    falls = {
        theme: score - log_odds(model, concern.with_columns(typical[columns]))
        for theme, columns in columns_of.items()
    }
    # Absences reach the model as missed work, and are told apart again here.
    falls["attendance"] = falls["missed"] * concern["absence_part"].to_numpy()
    falls["missed"] = falls["missed"] - falls["attendance"]
    return concern.with_columns(drivers=pl.DataFrame(falls).to_struct())


def reasons_for(
    student: dict[str, object], drivers: dict[str, float], room: Classroom, habit: Reason | None
) -> list[Reason]:
    strongest_first = sorted(drivers, key=lambda theme: -drivers[theme])
    floor = max(SLIGHTEST_SHARE * drivers[strongest_first[0]], 1e-4)
    said = {theme: compare(theme, student, room) for theme in strongest_first}
    if habit:
        said["timing"] = habit
    driving = [reason for theme, reason in said.items() if reason and drivers[theme] >= floor]
    # A tree can rank someone high on no single theme; one true comparison is then all there is.
    reasons = driving or list(filter(None, said.values()))[:1] or [room.plain_activity(student)]
    # Being absent or silent can itself move a student up, so it is never left unsaid.
    gone = [r for r in said.values() if r and r.action in (GET_STARTED, COME_BACK)][:1]
    if gone and (gone[0].action == GET_STARTED or gone[0] not in reasons[:MOST_REASONS]):
        reasons = [*gone, *reasons]
    reasons = list({reason.text: reason for reason in reasons}.values())[:MOST_REASONS]
    # A habit changes what will help, whatever it did to the score.
    return [*reasons[: MOST_REASONS - 1], habit] if habit and habit not in reasons else reasons


def action_for(reasons: list[Reason], habit: Reason | None) -> str:
    """That of the strongest reason and of any habit; but someone who has gone is first reached."""
    actions = [reason.action for reason in reasons]
    if COME_BACK in actions:
        return COME_BACK
    return " ".join(dict.fromkeys([actions[0], habit.action])) if habit else actions[0]
