"""From the inputs to sequences, each student's outcome, and the scores known early."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import polars as pl

from earlybell.analyses.strategies.model import Recipe
from earlybell.analyses.strategies.request import Request
from earlybell.errors import InputError
from earlybell.features.sequences import cut, with_phases
from earlybell.features.sequences_phases import peopled
from earlybell.readers.ordinary.columns import as_number
from earlybell.readers.recode import refuse_unused
from earlybell.readers.rules import Rule, column_of
from earlybell.readers.sequences.work import Work, read_work
from earlybell.readers.sheet import key, match, unknown_column
from earlybell.readers.sources import Source
from earlybell.tables import ENROLMENT, as_of, end_of_week
from earlybell.words import counted, listing

FAILED = "failed=true,yes,1"
DAY = 86_400
# A log may end a weekend short of its last week's end, or more if the class is often that quiet.
QUIET_DAYS = 3, 7
# The share of the students of either outcome who may have fewer sequences than are predicted from.
SHORT = 0.1
WEEKS_TO_COME_BACK = 2


@dataclass(frozen=True)
class Study:
    work: Work
    sequences: pl.DataFrame
    # In order, without the nearly empty. Only the first is predicted from.
    phases: list[str]
    # The rest have a row for each student. An outcome that is not known is empty.
    stopped: pl.Series
    marks: pl.DataFrame
    audited: pl.DataFrame
    # None where the outcome is to be absent from the last phase, or there is none.
    rule: str | None
    # The courses whose log stops short of --week, each with the words for that.
    unfinished: dict[str | None, str]
    # How many of each student's sequences are early, where no phase or week says which are.
    first: int | None

    @property
    def first_phase(self) -> pl.DataFrame:
        return self.sequences.filter(phase=self.phases[0])

    @property
    def is_early(self) -> pl.Expr:
        return _is_early(self.phases, self.first)

    @cached_property
    def early(self) -> pl.DataFrame:
        return self.sequences.filter(self.is_early)

    @property
    def files(self) -> str:
        return listing((file.file for file in self.work.account.files), 3)


def read_study(
    sources: Sequence[Source], request: Request, recipe: Recipe, is_learning: bool
) -> Study:
    options = replace(request.options, use=recipe.use)
    work = read_work(sources, options, recipe.columns, request.audit)
    actions, phases = with_phases(work) if recipe.week is None else _by_week(work, recipe.week)
    unfinished = {} if recipe.week is None else _unfinished(work, recipe.week)
    phases = _counted_phases(work, actions, phases) if recipe.week is None else phases
    if options.recode is not None:
        refuse_unused(recipe.recode, actions["action"])
    sequences = cut(work, actions, recipe.recode, recipe.pause)
    if sequences.is_empty():
        raise InputError("--recode drops every action. Keep at least two kinds.")
    rule = options.fail
    if not rule and len(phases) == 1 and "failed" in work.about and work.about["failed"].count():
        rule = FAILED
    stopped = _by_rule(work, rule) if rule else _absent_later(work, actions, phases)
    if recipe.week and not rule and is_learning:
        stopped = _known_where_long_enough(work, stopped, recipe.week)
    first = recipe.first
    if is_learning and unfinished:
        stopped = _known_where_finished(work, stopped, unfinished)
    if is_learning and rule and len(phases) == 1 and recipe.week is None:
        first = _common_count(sequences.filter(phase=phases[0]), stopped)
    barred = [*request.audit, *([column_of(rule)] if rule else [])]
    used = [name for name in recipe.use if key(name) not in map(key, barred)]
    moment = end_of_week(recipe.week) if recipe.week else _end(actions, sequences, phases, first)
    marks = pl.DataFrame([*_used(work, used), *_marks(work, moment)])
    audited = pl.DataFrame([_column(work, "--audit", n) for n in dict.fromkeys(request.audit)])
    return Study(work, sequences, phases, stopped, marks, audited, rule, unfinished, first)


def _is_early(phases: list[str], first: int | None) -> pl.Expr:
    is_in_phase = pl.col("phase") == phases[0]
    return is_in_phase & (is_in_phase.cum_sum().over("who") <= first) if first else is_in_phase


def _common_count(sequences: pl.DataFrame, stopped: pl.Series) -> int:
    """How many sequences nearly everyone has. With more, having stopped would predict itself."""
    counts = sequences.group_by("who").len()
    sides = counts.with_columns(stopped.gather(counts["who"])).drop_nulls().group_by("stopped")
    return int(min(sides.agg(pl.col("len").quantile(SHORT, "lower"))["len"], default=1))


def _counted_phases(work: Work, actions: pl.DataFrame, phases: list[str]) -> list[str]:
    kept = peopled(actions, phases)
    if passed := [f"“{phase}”" for phase in phases if phase not in kept]:
        work.account.notes.append(f"Too few students to count as a phase: {listing(passed, 5)}.")
    return kept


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


def _unfinished(work: Work, week: int) -> dict[str | None, str]:
    assert work.tables
    at, end = pl.col("at"), pl.col("end")
    ends = work.tables.courses.select(
        pl.col("course").cast(pl.String), end=end_of_week(week).dt.epoch("us") / 1e6
    )
    logs = work.actions.select("at", work.students["course"].gather(work.actions["who"]))
    quiet = (at.sort().diff().max().fill_null(0) / DAY).clip(*QUIET_DAYS)
    courses = logs.group_by("course").agg(at.max(), quiet=quiet).join(ends, "course")
    short = courses.with_columns(days=(end - at) / DAY).filter(pl.col("days") > pl.col("quiet"))
    return {
        course: f"the log stops {counted(round(days), 'day')} before the end of week {week}"
        for course, days in short.sort("course").select("course", "days").rows()
    }


def _known_where_finished(
    work: Work, stopped: pl.Series, unfinished: dict[str | None, str]
) -> pl.Series:
    is_unfinished = work.students["course"].is_in(list(unfinished))
    if is_unfinished.gather(work.actions["who"]).all():
        raise InputError(
            f"--week cannot be learned from, because {next(iter(unfinished.values()))}. "
            "Give an earlier week, or a newer log."
        )
    return stopped.clone().scatter(is_unfinished.arg_true(), None)


def _known_where_long_enough(work: Work, stopped: pl.Series, week: int) -> pl.Series:
    """A few days after the week, most of those not yet seen again have not stopped."""
    too_short = list(_unfinished(work, week + WEEKS_TO_COME_BACK))
    is_unknown = work.students["course"].is_in(too_short)
    if stopped.filter(is_unknown).count():
        work.account.notes.append(
            f"Absence counts as stopping only where the log runs {WEEKS_TO_COME_BACK} weeks past "
            f"week {week}. Give an earlier week, a newer log or --fail."
        )
    return stopped.clone().scatter(is_unknown.arg_true(), None)


def _by_rule(work: Work, text: str) -> pl.Series:
    rule = Rule.parse(text, work.about.columns)
    values = work.about[rule.column]
    failed = rule.holds(work.students.select("course").with_columns(values))
    if text != FAILED:
        work.account.notes.extend(rule.unmatched(values, "The table of students"))
    return failed.alias("stopped")


def _absent_later(work: Work, actions: pl.DataFrame, phases: list[str]) -> pl.Series:
    """From the last phase that the student's course has got to. Not known for a student who was
    not there at first, or whose course has got no further."""
    seen = actions.select("who", "phase").unique()
    seen = seen.with_columns(work.students["course"].gather(seen["who"]))
    stopped = pl.repeat(None, work.students.height, dtype=pl.Boolean, eager=True).alias("stopped")
    for own in seen.partition_by("course"):
        if later := [phase for phase in peopled(own, phases) if phase != phases[0]]:
            began, stayed = (own.filter(phase=phase)["who"] for phase in (phases[0], later[-1]))
            stopped.scatter(began.sort(), ~began.sort().is_in(stayed.implode()))
    return stopped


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


def _end(
    actions: pl.DataFrame, sequences: pl.DataFrame, phases: list[str], first: int | None
) -> pl.Expr:
    """When anyone first went beyond the early work; or else its last action."""
    later = sequences.filter(pl.col("phase").is_in(phases), ~_is_early(phases, first))["at"]
    second = (later.min() if len(later) else actions.filter(phase=phases[0])["at"].max()) or 0
    return pl.from_epoch(pl.lit(second).cast(pl.Int64))


def _marks(work: Work, moment: pl.Expr) -> list[pl.Series]:
    """The mean mark that was known when the early phase ended."""
    if work.tables is None or not work.tables.submissions["score"].count():
        return []
    known = as_of(work.tables, moment, with_undated=False).submissions
    means = known.group_by(pl.col(ENROLMENT).cast(pl.String)).agg(pl.mean("score"))
    own = work.students.join(means, ENROLMENT, "left", maintain_order="left")
    return [own["score"].alias("mean mark")]
