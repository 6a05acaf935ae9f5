"""Testing every way to predict on students that it has not seen, and learning from them all."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from earlybell.analyses.procrastination import methods
from earlybell.analyses.procrastination.lessons import Lesson
from earlybell.analyses.procrastination.levels import group
from earlybell.analyses.procrastination.methods import BAYES, REGRESSION, SO_FAR, Examples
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
    # Course, student, `later_level` and `predicted_level`, from the fold that held the student out.
    students: pl.DataFrame
    lesson: Lesson


@dataclass
class _Tally:
    """One method's results, fold by fold. `tests` are true levels, predictions and people."""

    training: list[float] = field(default_factory=list)
    tests: list[tuple[Levels, Levels, Levels]] = field(default_factory=list)

    def add(self, predictor: Predictor, learn: Examples, test: Examples) -> None:
        self.training.append(float(np.mean(predictor.predict(learn.known) == learn.levels)))
        self.tests.append((test.levels, predictor.predict(test.known), test.people))

    def score(self, seed: int) -> Score:
        true, predicted, people = np.concatenate(self.tests, axis=1)
        tested = agreement(true, predicted, len(LEVELS), people, seed)
        return Score(float(np.mean(self.training)), tested)


class _Class:
    """The students who have both something known and later work."""

    def __init__(self, lesson: Lesson, seed: int) -> None:
        later = [r.students.with_row_index("place") for r in lesson.later.values()]
        self.rows = pl.concat(later).join(
            lesson.known.select(*ENROLMENT, at=pl.row_index()), on=ENROLMENT, maintain_order="left"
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
        people = rows["student"].cast(pl.String).rank("dense").cast(pl.Int64).to_numpy()
        return Examples(self.known.filter(wanted), severity, levels, people)


def run(lesson: Lesson, seed: int) -> Trial | str:
    """The trial, or why there is too little to learn from."""
    pupils = _Class(lesson, seed) if lesson.later else None
    size = pupils.rows["student"].n_unique() if pupils else 0
    if pupils is None or size < FEWEST_STUDENTS:
        return (
            f"learning takes {FEWEST_STUDENTS} students with something to predict from and two "
            f"tasks due afterwards, and there {'is' if size == 1 else 'are'} {size}"
        )
    everyone = pupils.examples(np.ones(pupils.rows.height, bool))
    if (unlike := int((everyone.levels != everyone.commonest).sum())) < FEWEST_UNLIKE:
        but = f" but {counted(unlike, 'student')}" * bool(unlike)
        return f"everyone{but} has the same level, so there is nothing to learn"

    fold = methods.folds_of(everyone, FOLDS, seed)
    tallies: dict[str, _Tally] = defaultdict(_Tally)
    choices, times_selected = Counter[str](), Counter[str]()
    # The ten folds, the paper's one 80/20 split, and then nobody held out.
    held_out = [*(fold == number for number in range(FOLDS)), fold % 5 == 2, fold < 0]
    since = f"week {lesson.week}" if lesson.week else "the profile"
    for number, is_test in enumerate(track(held_out, f"Testing predictions from {since}")):
        learn, test = pupils.examples(~is_test), everyone.only(is_test)
        selector = methods.select(learn, seed + number)
        selected = methods.selected_by(selector)
        if number == FOLDS:
            tallies["A"].add(methods.fit_bayes(learn, learn.known.columns, 0), learn, test)
            tallies["B"].add(methods.fit_bayes(learn, selected, 0), learn, test)
            continue
        fitted, method = (
            methods.fit_all(learn, selected),
            methods.best_method(learn, selected, seed),
        )
        if number < FOLDS:
            choices[method] += 1
            times_selected.update(selected)
            compared = {"D" if name == BAYES else name: each for name, each in fitted.items()} | {
                DEFAULT: fitted[method],
                "C": methods.fit_bayes(learn, selected, 0),
                MAJORITY: methods.fit_bayes(learn, []),
            }
            for name, predictor in compared.items():
                tallies[name].add(predictor, learn, test)

    scores = {name: tallies[name].score(seed) for name in ORDER if name in tallies}
    tested = scores[DEFAULT].tested
    predictor_kept = fitted[method] if beats_chance(tested) and fitted[method].needs else None
    true, predicted, _ = np.concatenate(tallies[DEFAULT].tests, axis=1)
    students = pupils.rows.select(ENROLMENT)[fold.argsort(kind="stable")].with_columns(
        later_level=true, predicted_level=predicted
    )
    stage = Stage(lesson.week, lesson.tasks, size, tested, predictor_kept)
    return Trial(
        stage, method, choices, scores, selector, times_selected, students.sort(ENROLMENT), lesson
    )
