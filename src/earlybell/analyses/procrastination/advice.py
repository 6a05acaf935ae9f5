"""Advice for a whole class."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

import polars as pl

from earlybell.analyses.procrastination.playbook import Playbook
from earlybell.features.punctuality import ON_TIME, is_lapse, state
from earlybell.words import counted, day, listing

MOST_WEEKS, FEWEST_STUDENTS, FEWEST_SHARING = 3, 10, 3
# A share of lapses stands out if it is this much higher, and by three standard errors.
MARKEDLY = 0.15


@dataclass(frozen=True)
class Advice:
    kind: str
    finding: str
    action: str


def advice_for(
    states: pl.DataFrame,
    deadlines: pl.DataFrame,
    themes: pl.Series,
    now: datetime | None,
    playbook: Playbook,
) -> list[Advice]:
    """`deadlines` has each task's usual one, also if it is to come; `themes` those of the students
    who have an action."""
    findings = {
        "crowded week": _crowded_weeks(states, deadlines, now),
        "hard task": _hard_task(states),
        "widespread": _widespread(states),
        "slipping": _slipping(states),
        "last minute": _last_minute(states),
    }
    advice = [
        Advice(kind, finding, playbook.for_the_class[kind])
        for kind, found in findings.items()
        for finding in found
    ]
    shared = (
        themes.drop_nulls().alias("theme").value_counts().sort("count", "theme", descending=True)
    )
    for theme, count in shared.rows():
        if count >= max(FEWEST_SHARING, len(themes) / 4) and playbook.themes[theme].advice:
            said = (
                f"{count:,} of the {len(themes):,} students with an action show signs of {theme}."
            )
            advice.append(Advice(theme, said, playbook.themes[theme].advice))
    return advice


def _crowded_weeks(
    states: pl.DataFrame, deadlines: pl.DataFrame, now: datetime | None
) -> Iterator[str]:
    """Weeks with twice the usual number of deadlines; those still to come first."""
    count = pl.col("task").list.len()
    weeks = (
        deadlines.sort("due", "task")
        .group_by(week=pl.col("due").dt.truncate("1w"))
        .agg(pl.col("task").cast(pl.String), is_to_come=pl.max("due") > (now or datetime.min))
        .filter(count >= 2 * count.quantile(0.5, "lower"))
        .sort("is_to_come", count, "week", descending=[True, True, False])
    )
    for week, tasks, is_to_come in weeks.head(MOST_WEEKS).rows():
        names = listing((f"“{task}”" for task in tasks), 4)
        said = (
            f"{len(tasks)} deadlines {'fall' if is_to_come else 'fell'} in the week of {day(week)}"
        )
        is_inside = pl.col("task").is_in(tasks)
        inside, outside = (
            _lapse_share(states.filter(is_inside)),
            _lapse_share(states.filter(~is_inside)),
        )
        if is_to_come or inside is None or outside is None:
            yield f"{said}: {names}."
        elif len(tasks) > 2 or inside > outside + MARKEDLY / 2:
            yield (
                f"{said}: {names}. {inside:.0%} of that work was late or missing, against "
                f"{outside:.0%} of the rest."
            )


def _hard_task(states: pl.DataFrame) -> Iterator[str]:
    """Against the tasks on either side, since lapses rise through most courses."""
    share = pl.col("share")
    tasks = (
        states.group_by("task")
        .agg(pl.median("due"), share=is_lapse.mean(), students=pl.len())
        .sort("due", "task")
        .with_columns(around=pl.max_horizontal(share.shift(1), share.shift(-1)))
        .sort(share - pl.col("around"), descending=True, maintain_order=True)
        .drop_nulls("around")
    )
    for task, _, lapses, students, around in tasks.head(1).rows():
        if _stands_out(lapses, around, students):
            yield (
                f"“{task}” was late or missing for {lapses:.0%} of the class, against at most "
                f"{around:.0%} for the tasks next to it."
            )


def _widespread(states: pl.DataFrame) -> Iterator[str]:
    often = states.group_by("student").agg(often=is_lapse.mean() >= 1 / 3)["often"]
    if len(often) >= FEWEST_STUDENTS and often.sum() >= 0.7 * len(often):
        yield f"{often.sum():,} of {len(often):,} are late or missing on a third of tasks or more."


def _slipping(states: pl.DataFrame) -> Iterator[str]:
    dated = states.drop_nulls("due")
    is_early = pl.col("due") < pl.col("due").median()
    before, after = _lapse_share(dated.filter(is_early)), _lapse_share(dated.filter(~is_early))
    if before is not None and after is not None and _stands_out(after, before, dated.height // 2):
        yield (
            f"Late or missing work rose from {before:.0%} on the earlier tasks to {after:.0%} on "
            "the later ones."
        )


def _last_minute(states: pl.DataFrame) -> Iterator[str]:
    in_time = states.filter(state == ON_TIME)["days_early"].drop_nulls()
    # A hand-in that is known only to the day looks nearly a day early, and is not counted.
    last_hours = int((in_time < 0.25).sum())
    if last_hours >= max(FEWEST_STUDENTS, len(in_time) / 2):
        yield (
            f"Of {counted(len(in_time), 'hand-in')} on time, {last_hours / len(in_time):.0%} came "
            "in the last six hours."
        )


def _lapse_share(states: pl.DataFrame) -> float | None:
    return states.select(is_lapse.mean()).item()  # type: ignore[no-any-return]


def _stands_out(share: float, usual: float, cases: int) -> bool:
    error = ((share * (1 - share) + usual * (1 - usual)) / max(cases, 1)) ** 0.5
    return cases >= FEWEST_STUDENTS and share - usual >= max(MARKEDLY, 3 * error)
