"""From the inputs to sequences, each student's outcome, and the scores known early."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from earlybell.analyses.strategies.model import Recipe
from earlybell.analyses.strategies.request import Request
from earlybell.errors import InputError
from earlybell.features.sequences import cut, with_phases
from earlybell.readers.ordinary.columns import as_number
from earlybell.readers.recode import refuse_unused
from earlybell.readers.rules import Rule, column_of
from earlybell.readers.sequences.work import Work, read_work
from earlybell.readers.sheet import key, match, unknown_column
from earlybell.readers.sources import Source
from earlybell.tables import ENROLMENT, as_of, end_of_week
from earlybell.words import counted, listing

FAILED = "failed=true,yes,1"


@dataclass(frozen=True)
class Study:
    work: Work
    sequences: pl.DataFrame
    # In order. Only the first is predicted from.
    phases: list[str]
    # The rest have a row for each student. An outcome that is not known is empty.
    stopped: pl.Series
    marks: pl.DataFrame
    audited: pl.DataFrame
    # None where the outcome is to be absent from the later phases, or there is none.
    rule: str | None

    @property
    def early(self) -> pl.DataFrame:
        return self.sequences.filter(phase=self.phases[0])

    @property
    def files(self) -> str:
        return listing((file.file for file in self.work.account.files), 3)


def read_study(sources: Sequence[Source], request: Request, recipe: Recipe) -> Study:
    options = replace(request.options, use=recipe.use)
    work = read_work(sources, options, recipe.columns, request.audit)
    actions, phases = with_phases(work) if recipe.week is None else _by_week(work, recipe.week)
    if options.recode is not None:
        refuse_unused(recipe.recode, actions["action"])
    sequences = cut(work, actions, recipe.recode, recipe.pause)
    if sequences.is_empty():
        raise InputError("--recode drops every action. Keep at least two kinds.")
    rule = options.fail
    if not rule and len(phases) == 1 and "failed" in work.about and work.about["failed"].count():
        rule = FAILED
    stopped = _by_rule(work, rule) if rule else _absent_later(work, actions, phases)
    barred = [*request.audit, *([column_of(rule)] if rule else [])]
    used = [name for name in recipe.use if key(name) not in map(key, barred)]
    marks = pl.DataFrame([*_used(work, used), *_marks(work, actions, phases, recipe.week)])
    audited = pl.DataFrame([_column(work, "--audit", n) for n in dict.fromkeys(request.audit)])
    return Study(work, sequences, phases, stopped, marks, audited, rule)


def _by_week(work: Work, week: int) -> tuple[pl.DataFrame, list[str]]:
    if work.tables is None:
        raise InputError('--week needs a log with dates. Leave it out, or add a "phase" column.')
    ends = work.tables.courses.select(pl.col("course").cast(pl.String), end=end_of_week(week))
    own = work.students.join(ends, "course", "left", maintain_order="left")["end"].dt.epoch("us")
    is_early = work.actions["at"] < own.gather(work.actions["who"]) / 1e6
    if not is_early.any():
        raise InputError(f"Nobody did anything by --week {week}. Give a later one, or --start.")
    phases = [f"to week {week}", "later"][: 1 if is_early.all() else 2]
    phase = is_early.replace_strict({True: phases[0], False: phases[-1]})
    actions, _ = with_phases(replace(work, actions=work.actions.with_columns(phase=phase)))
    return actions, phases


def _by_rule(work: Work, text: str) -> pl.Series:
    rule = Rule.parse(text, work.about.columns)
    values = work.about[rule.column]
    failed = rule.holds(work.students.select("course").with_columns(values))
    if text != FAILED:
        work.account.notes.extend(rule.unmatched(values, "The table of students"))
    return failed.alias("stopped")


def _absent_later(work: Work, actions: pl.DataFrame, phases: list[str]) -> pl.Series:
    """Not known for a student who was not there at first, or whose course has got no further."""
    is_early = pl.col("phase") == phases[0]
    seen = actions.group_by("who").agg(early=is_early.any(), later=(~is_early).any())
    students = work.students.with_row_index("who").join(seen, "who", "left", maintain_order="left")
    is_known = pl.col("early") & pl.col("later").any().over("course")
    return students.select(stopped=pl.when(is_known).then(~pl.col("later"))).to_series()


def _column(work: Work, option: str, name: str) -> pl.Series:
    if not (column := match(name, work.about.columns)):
        raise unknown_column(option, name, work.about.columns)
    return work.about[column]


def _used(work: Work, names: list[str]) -> list[pl.Series]:
    scores = []
    for name in dict.fromkeys(names):
        values = _column(work, "--use", name)
        numbers = as_number(values).alias(name)
        if 2 * numbers.count() <= values.count():
            raise InputError(
                f'--use {name}: "{values.name}" has {counted(numbers.count(), "number")}, and only '
                "scores can be used. Name a column of marks from before the outcome."
            )
        scores.append(numbers)
    return scores


def _marks(
    work: Work, actions: pl.DataFrame, phases: list[str], week: int | None
) -> list[pl.Series]:
    """The mean mark that was known when the early phase ended."""
    if work.tables is None or not work.tables.submissions["score"].count():
        return []
    later = actions["at"].filter(actions["phase"] != phases[0])
    second = (later.min() if len(later) else actions["at"].max()) or 0
    moment = end_of_week(week) if week else pl.from_epoch(pl.lit(second).cast(pl.Int64))
    known = as_of(work.tables, moment, with_undated=False).submissions
    means = known.group_by(pl.col(ENROLMENT).cast(pl.String)).agg(pl.mean("score"))
    own = work.students.join(means, ENROLMENT, "left", maintain_order="left")
    return [own["score"].alias("mean mark")]
