"""`procrastination`: from the tables to each class's levels, predictions, actions and advice."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from earlybell.analyses.procrastination import audits, record, stages
from earlybell.analyses.procrastination import profile as profiles
from earlybell.analyses.procrastination.actions import signs_of
from earlybell.analyses.procrastination.answers import columns_read
from earlybell.analyses.procrastination.behaviour import LEVEL_SO_FAR, behaviour_of
from earlybell.analyses.procrastination.classes import ClassHabits, ClassParts, habits_of
from earlybell.analyses.procrastination.lessons import together
from earlybell.analyses.procrastination.model import ProcrastinationModel
from earlybell.analyses.procrastination.playbook import Playbook
from earlybell.analyses.procrastination.prediction import CHANCE, NoPrediction, Prediction, predict
from earlybell.analyses.procrastination.scale import FEWEST_TASKS, level_name
from earlybell.analyses.procrastination.trial import Trial
from earlybell.analyses.risk.inputs import student_columns
from earlybell.errors import InputError, refuse_bad_seed
from earlybell.evaluation.fairness import Fairness
from earlybell.progress import track
from earlybell.readers.options import Options
from earlybell.readers.ordinary.surveys import as_steps
from earlybell.readers.sheet import match, unknown_column
from earlybell.tables import ENROLMENT, WEEK, Account, ByCourse, Tables, as_of, suspended_at


@dataclass(frozen=True)
class Request:
    week: int | None
    cutoff: int | None
    profile: profiles.Profile | None
    model: ProcrastinationModel | None
    playbook: Playbook
    options: Options
    audit: list[str]
    seed: int

    def __post_init__(self) -> None:
        refuse_bad_seed(self.seed)
        if self.cutoff is not None and self.model:
            raise InputError("--cutoff is for learning, and --model is learned already. Give one.")
        if self.cutoff is not None and not 0 <= self.cutoff <= 10_000:
            raise InputError(
                f"--cutoff {self.cutoff} is no week. The first is 1, and 0 is the profile alone."
            )
        columns = self.profile.sheet.columns if self.profile else []
        for name in self.options.use:
            if not columns:
                raise InputError(
                    "--use names a column of the profile. Add --profile, or leave it out."
                )
            if not match(name, columns):
                raise unknown_column("--use", name, columns)


@dataclass(frozen=True)
class Habits:
    classes: list[ClassHabits]
    # Why each of the other courses has neither levels nor predicted ones.
    problems: dict[str, str]
    model: ProcrastinationModel
    # Empty if the model was given.
    learned: stages.Learned
    fairness: list[Fairness]
    # The profile's columns that were not used, each with the reason.
    left_out: dict[str, str]
    # Those that were read as signs, each with its answers and their themes.
    read_as: dict[str, list[tuple[str, str]]]
    account: Account


def analyse(given: Tables, request: Request) -> Habits:
    if request.model and request.profile:
        given = profiles.with_the_unseen(given, request.profile)
    tables, problems = record.at_their_moments(given, request.week)
    known = record.with_leavers(tables)
    states, work = record.states_of(known), ByCourse(given.submissions)
    records = record.records(states, request.seed)
    too_few = {
        course: record.why_no_levels(about, work[course], records.get(course))
        for about in tables.courses.to_dicts()
        if (course := about["course"]) not in records or records[course].tasks < FEWEST_TASKS
    }
    records = {course: each for course, each in records.items() if course not in too_few}
    if not (records or request.model):
        raise InputError(next(iter(too_few.values())))

    answers, left_out, groups = _answers(given, known, request)
    signs = ByCourse(signs_of(states, answers, request.playbook))
    read_as = columns_read(answers, request.playbook)
    answers = pl.DataFrame([as_steps(values) for values in answers])
    model, learned = request.model, stages.Learned()
    if model is None:
        with_levels, use = tables.only(list(records)), request.options.use
        learned = stages.learn(with_levels, records, answers, request.cutoff, use, request.seed)
        model = ProcrastinationModel([each.stage for each in learned.trials])

    now = ByCourse(_known_now(tables, model, records, answers, request.seed))
    students, own_states = ByCourse(known.students), ByCourse(states)
    suspended = ByCourse(suspended_at(tables, known.courses))
    classes = []
    for about in track(tables.courses.to_dicts(), "Grouping the students"):
        course = about["course"]
        prediction: Prediction | NoPrediction
        if not model.stages:
            prediction = NoPrediction(learned.obstacle or CHANCE)
        elif learned.main and course in records and (request.cutoff is not None or _is_over(about)):
            prediction = _looking_back(
                learned.trials[-1] if request.cutoff else learned.main, course
            )
        else:
            due = own_states[course]["task"].n_unique()
            prediction = predict(model.stages, now[course], about["week"] or 0, due)
        if course in too_few and isinstance(prediction, NoPrediction):
            if request.model is None:
                problems[course] = too_few[course]
            elif prediction.remedy:
                said = f"No level can be predicted for {course}: {prediction.why}."
                problems[course] = f"{said} {prediction.remedy}"
        if course not in problems:
            parts = (each[course] for each in (students, own_states, work, signs, suspended))
            own = ClassParts(about, records.get(course), prediction, *parts)
            classes.append(habits_of(own, request.playbook, request.seed))
    if not classes:
        raise InputError(next(iter(problems.values())))
    enrolled = pl.concat(each.students.filter(has_left=False) for each in classes)
    fairness = audits.fairness(learned.main, enrolled, groups)
    return Habits(classes, problems, model, learned, fairness, left_out, read_as, tables.account)


def _answers(
    given: Tables, known: Tables, request: Request
) -> tuple[pl.DataFrame, dict[str, str], pl.DataFrame]:
    """The profile's answers, why its other columns are left out, and the columns to audit by."""
    written, file = known.students.select(ENROLMENT).clear(), ""
    if request.profile:
        written = profiles.linked(request.profile, known.students, known.account.notes)
        file = request.profile.sheet.name
    own = {name: match(name, written.drop(ENROLMENT).columns) for name in request.audit}
    audited = list(dict.fromkeys(filter(None, own.values())))
    others = student_columns(given, "--audit", [name for name in own if not own[name]])
    groups = given.students.select(*ENROLMENT, *others).join(
        written.select(*ENROLMENT, *audited), on=ENROLMENT, how="left"
    )
    answers, left_out = profiles.usable(
        written.drop(audited), file, request.options, known.account.outcome_columns
    )
    return answers, left_out | dict.fromkeys(audited, "audited"), groups


def _known_now(
    tables: Tables,
    model: ProcrastinationModel,
    records: dict[str, record.ClassRecord],
    answers: pl.DataFrame,
    seed: int,
) -> pl.DataFrame:
    if not any(stage.week and stage.predictor for stage in model.stages):
        return answers
    behaviour, _ = behaviour_of(as_of(tables, pl.col("moment")), seed)
    if records:
        # The levels that are shown, whose cuts the students who left have had a part in.
        shown = pl.concat(each.with_levels for each in records.values())
        named = shown.select(*ENROLMENT, level_name(pl.col("level")).alias(LEVEL_SO_FAR))
        behaviour = behaviour.update(named, on=ENROLMENT)
    return together(behaviour, answers)


def _is_over(course: dict[str, Any]) -> bool:
    return bool(course["week"] and course["end"] and course["moment"] > course["end"] - WEEK)


def _looking_back(trial: Trial, course: str) -> Prediction | NoPrediction:
    if trial.stage.predictor is None:
        return NoPrediction(CHANCE)
    held_out = trial.students.filter(course=course).select(*ENROLMENT, "predicted_level")
    students = held_out.with_columns(predicted_from=pl.lit(None, pl.String))
    return Prediction(trial.stage, students, [], is_looking_back=True)
