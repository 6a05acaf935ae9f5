"""Testing every way to predict on students that it has not seen, and learning from them all."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from earlybell.analyses.procrastination import methods
from earlybell.analyses.procrastination.lessons import Lesson
from earlybell.analyses.procrastination.levels import group
from earlybell.analyses.procrastination.methods import BAYES, REGRESSION, SO_FAR, Examples, Fit
from earlybell.analyses.procrastination.model import Predictor, Stage, beats_chance
from earlybell.analyses.procrastination.scale import LEVELS, Levels, level_of
from earlybell.evaluation.agreement import Agreement, agreement
from earlybell.learn.boruta import Boruta
from earlybell.learn.counting import Flags
from earlybell.progress import track
from earlybell.tables import ENROLMENT
from earlybell.words import counted

FOLDS, FEWEST_STUDENTS, FEWEST_UNLIKE = 10, 20, 3
DEFAULT, MAJORITY = "default", "majority"
ORDER = [DEFAULT, "A", "B", "C", "D", REGRESSION, SO_FAR, MAJORITY]


@dataclass(frozen=True)
class Score:
    training_accuracy: float
    tested: Agreement


@dataclass(frozen=True)
class Trial:
    stage: Stage
    # The method that was best on all the students, and how often each was inside the folds.
    method: str
    choices: Counter[str]
    scores: dict[str, Score]
    # Boruta on all the students, and in how many of the folds it selected each column.
    selector: Boruta | None
    times_selected: dict[str, int]
    # Course, student, `kin`, `later_level`, and `predicted_level` from the student's fold.
    students: pl.DataFrame
    lesson: Lesson
    examples: Examples


@dataclass
class _Tally:
    """One method's results, fold by fold. `tests` are levels, predictions, people and courses."""

    training: list[float] = field(default_factory=list)
    tests: list[tuple[Levels, ...]] = field(default_factory=list)

    def add(self, predictor: Predictor, learn: Examples, test: Examples) -> None:
        self.training.append(float(np.mean(predictor.predict(learn.known) == learn.levels)))
        self.tests.append((test.levels, predictor.predict(test.known), test.people, test.courses))

    def score(self, seed: int) -> Score:
        true, predicted, people, courses = np.concatenate(self.tests, axis=1)
        tested = agreement(true, predicted, len(LEVELS), people, seed, courses)
        return Score(float(np.mean(self.training)), tested)


class _Class:
    """The students who have both something known and later work."""

    def __init__(self, lesson: Lesson, kin: pl.DataFrame, seed: int) -> None:
        later = [
            record.students.with_row_index("place").with_columns(course_number=number)
            for number, record in enumerate(lesson.later.values())
        ]
        self.rows = (
            pl.concat(later)
            .join(
                lesson.known.select(*ENROLMENT, at=pl.row_index()),
                on=ENROLMENT,
                maintain_order="left",
            )
            .join(kin, on=ENROLMENT, maintain_order="left")
        )
        known = lesson.known[self.rows["at"]].drop(ENROLMENT)
        self.known = pl.DataFrame([values for values in known if values.count()])
        self.lesson, self.seed = lesson, seed

    def examples(self, wanted: Flags) -> Examples:
        """Some of the students, with levels whose cuts come from them alone."""
        rows = self.rows.filter(wanted)
        severity, levels = rows["severity"].to_numpy(), np.zeros(rows.height, np.int64)
        for course, own, places in (
            rows.with_row_index().group_by("course").agg("index", "place").rows()
        ):
            cuts = group(self.lesson.later[course].grid[places], self.seed).cuts
            levels[own] = level_of(severity[own], cuts)
        people = rows["kin"].cast(pl.Int64).to_numpy()
        courses = rows["course_number"].to_numpy()
        return Examples(self.known.filter(wanted), severity, levels, people, courses)


def run(lesson: Lesson, kin: pl.DataFrame, seed: int) -> Trial | str:
    """The trial, or why there is too little to learn from. Those of one `kin` stay together."""
    pupils = _Class(lesson, kin, seed) if lesson.later else None
    size = pupils.rows["kin"].n_unique() if pupils else 0
    if pupils is None or size < FEWEST_STUDENTS:
        return (
            f"learning takes {FEWEST_STUDENTS} different students with something to predict from "
            f"and two tasks due afterwards, and there {'is' if size == 1 else 'are'} {size}"
        )
    everyone = pupils.examples(np.ones(pupils.rows.height, bool))
    if (unlike := int((everyone.levels != everyone.commonest).sum())) < FEWEST_UNLIKE:
        but = f" but {counted(unlike, 'student')}" * bool(unlike)
        return f"everyone{but} has the same level, so there is nothing to learn"

    fold = methods.folds_of(everyone, FOLDS, seed)
    # The ten folds, and then the paper's one 80/20 split.
    held_out = [*(fold == number for number in range(FOLDS)), fold % 5 == 2]
    learning = [everyone, *(pupils.examples(~is_test) for is_test in held_out)]
    runs = [methods.ALL_RUNS, *[methods.RUNS_IN_A_FOLD] * len(held_out)]
    doing = f"Predicting from {f'week {lesson.week}' if lesson.week else 'the profile'}"
    fits = track(methods.fit_each(learning, runs, seed), doing, len(learning))
    final, done = next(fits), []
    tallies: dict[str, _Tally] = defaultdict(_Tally)
    for number, (fit, is_test) in enumerate(zip(fits, held_out, strict=True)):
        done.append(fit)
        test = everyone.only(is_test)
        for name, predictor in _compared(fit, is_fold=number < FOLDS).items():
            tallies[name].add(predictor, fit.examples, test)

    scores = {name: tallies[name].score(seed) for name in ORDER if name in tallies}
    tested = scores[DEFAULT].tested
    is_useful = beats_chance(tested) and final.default.needs
    true, predicted, *_ = np.concatenate(tallies[DEFAULT].tests, axis=1)
    students = pupils.rows.select(*ENROLMENT, "kin")[fold.argsort(kind="stable")]
    return Trial(
        stage=Stage(
            lesson.week,
            lesson.tasks,
            students["student"].n_unique(),
            tested,
            final.default if is_useful else None,
            final.reliance if is_useful else {},
        ),
        method=final.method,
        choices=Counter(fit.method for fit in done[:FOLDS]),
        scores=scores,
        selector=final.selector,
        times_selected=Counter(name for fit in done[:FOLDS] for name in fit.selected),
        students=students.with_columns(later_level=true, predicted_level=predicted).sort(ENROLMENT),
        lesson=lesson,
        examples=everyone,
    )


def _compared(fit: Fit, is_fold: bool) -> dict[str, Predictor]:
    unsmoothed = methods.fit_bayes(fit.examples, fit.selected, 0)
    if not is_fold:
        return {
            "A": methods.fit_bayes(fit.examples, fit.examples.known.columns, 0),
            "B": unsmoothed,
        }
    named = {"D" if name == BAYES else name: each for name, each in fit.predictors.items()}
    return named | {
        DEFAULT: fit.default,
        "C": unsmoothed,
        MAJORITY: methods.fit_bayes(fit.examples, []),
    }
