"""Which cut-offs a model is learned at."""

from dataclasses import dataclass, field, replace

import polars as pl

from earlybell.analyses.procrastination import audits, lessons, trial
from earlybell.analyses.procrastination.record import ClassRecord
from earlybell.analyses.procrastination.trial import Trial
from earlybell.errors import InputError
from earlybell.evaluation.leaks import LeakAudit
from earlybell.tables import ENROLMENT, Tables, as_of


@dataclass(frozen=True)
class Learned:
    trials: list[Trial] = field(default_factory=list)
    # Why a trial could not be run.
    obstacle: str | None = None
    audit: LeakAudit | None = None

    @property
    def main(self) -> Trial | None:
        """The latest that beats chance, or else the latest."""
        useful = [each for each in self.trials if each.stage.predictor]
        return next(reversed(useful or self.trials), None)


def learn(
    tables: Tables,
    records: dict[str, ClassRecord],
    answers: pl.DataFrame,
    cutoff: int | None,
    use: list[str],
    seed: int,
) -> Learned:
    """A trial for a class that is beginning and one for a class under way.

    A beginning class is predicted from the profile or, where that fails, from its first week too.
    """
    states = pl.concat(each.states for each in records.values())
    levels = pl.concat(each.with_levels for each in records.values())
    screening = audits.screen(levels, answers, as_of(tables, pl.col("moment")).events, use)
    answers, kin = screening.answers, screening.kin
    has_profile = answers.width > len(ENROLMENT)
    if cutoff == 0 and not has_profile:
        raise InputError(
            "--cutoff 0 predicts from the profile alone, and there is no usable one. Add "
            "--profile, or choose a later week."
        )
    found: list[Trial | str] = []

    def add(week: pl.Expr) -> None:
        lesson = lessons.from_week(tables, week, answers, states, seed)
        if lesson is None:
            found.append("the files do not reach beyond the week to predict from")
        elif lesson.week not in [each.stage.week for each in found if isinstance(each, Trial)]:
            found.append(trial.run(lesson, kin, seed))

    if has_profile:
        found.append(trial.run(lessons.from_profile(answers, states, seed), kin, seed))
    if tables.courses["week"].count() and cutoff != 0:
        can_begin = any(isinstance(each, Trial) and each.stage.predictor for each in found)
        if not (can_begin or cutoff) and tables.events.height:
            add(pl.lit(1))
        add(pl.lit(cutoff) if cutoff else lessons.usual_cutoffs(tables, states))
    elif cutoff or not found:
        found.append("the files have no dates, so there is no earlier behaviour to predict from")
    if cutoff and isinstance(found[-1], str):
        raise InputError(
            f"Nothing can be learned from week {cutoff}: {found[-1]}. Choose another --cutoff, "
            "or leave the option out."
        )
    whys = [each for each in found if isinstance(each, str)]
    learned = Learned([each for each in found if isinstance(each, Trial)], next(iter(whys), None))
    if learned.main is None:
        return learned
    return replace(learned, audit=audits.leak_audit(screening, learned.main, seed))
