"""Fitting each way to predict a level, and choosing among them, on one set of students."""

from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from itertools import count, repeat

import numpy as np
import polars as pl
from joblib import cpu_count
from sklearn.linear_model import RidgeCV

from earlybell.analyses.forecast.encoding import Column, Number, fit_columns, matrix
from earlybell.analyses.procrastination.behaviour import LEVEL_SO_FAR, NAMES
from earlybell.analyses.procrastination.model import Bayes, Line, Predictor, SoFar, within_range
from earlybell.analyses.procrastination.scale import LEVELS, Levels
from earlybell.evaluation.agreement import kappa
from earlybell.evaluation.splits import dealt
from earlybell.learn.boruta import Boruta
from earlybell.learn.counting import Flags, Floats
from earlybell.learn.naive_bayes import MixedNB

SO_FAR, BAYES, REGRESSION = "same as so far", "naive Bayes", "regression"
# Boruta's time grows with the rows, and it has long made up its mind by then.
MOST_TO_SELECT_ON = 600
# The later runs only linger over the columns that their medians settle anyway.
ALL_RUNS, RUNS_IN_A_FOLD = 99, 33
INNER_FOLDS = 5
PENALTIES = np.logspace(0, 4, 9)


@dataclass(frozen=True)
class Examples:
    """Students to learn from: what was known of them, and how their later work went."""

    known: pl.DataFrame
    severity: Floats
    levels: Levels
    # The same number for all rows that must stay in one fold.
    people: Levels
    courses: Levels

    def only(self, wanted: Flags) -> "Examples":
        parts = (
            self.severity[wanted],
            self.levels[wanted],
            self.people[wanted],
            self.courses[wanted],
        )
        return Examples(self.known.filter(wanted), *parts)

    @cached_property
    def columns(self) -> list[Column]:
        """Those that tell any of these students apart."""
        return [
            column
            for column in fit_columns(self.known)
            if (
                column.low < column.high
                if isinstance(column, Number)
                else len({*column.shares} - {""}) > 1
            )
        ]

    @property
    def commonest(self) -> int:
        return int(np.bincount(self.levels).argmax())


def folds_of(examples: Examples, folds: int, seed: int) -> Levels:
    return dealt(examples.people, examples.severity, folds, seed)


def select(examples: Examples, runs: int, seed: int) -> Boruta | None:
    """None where there is nothing to select from, or nothing to tell apart."""
    rows = np.random.default_rng(seed).permutation(len(examples.levels))[:MOST_TO_SELECT_ON]
    if not examples.columns or len(set(examples.levels[rows])) < 2:
        return None
    table = within_range(examples.columns, examples.known[rows])
    return Boruta(max_runs=runs, rough_fix=True, n_jobs=1, random_state=seed).fit(
        table, examples.levels[rows]
    )


def fit_bayes(examples: Examples, names: list[str], smoothing: float = 1) -> Bayes:
    columns = [column for column in examples.columns if column.name in names]
    if not columns:
        return Bayes([], [examples.commonest], [0.0], [])
    # After one task a share is 0 or 1, but it will take other values when there are more.
    scales = {c.name: "gaussian" for c in columns if c.name in NAMES and c.name != LEVEL_SO_FAR}
    bayes = MixedNB(alpha=smoothing, kinds=scales)
    bayes.fit(within_range(columns, examples.known), examples.levels)
    return Bayes(columns, bayes.classes_.tolist(), bayes.class_log_prior_.tolist(), bayes.terms_)


def fit_line(examples: Examples) -> Line | Bayes:
    """Ridge regression on severity, cut so that each level is as common as it was."""
    if not examples.columns:
        return fit_bayes(examples, [])
    table = matrix(examples.columns, examples.known)
    centre, spread = table.mean(axis=0), np.maximum(table.std(axis=0), 1e-9)
    weights = RidgeCV(PENALTIES).fit((table - centre) / spread, examples.severity).coef_ / spread
    scores = np.sort((table - centre) @ weights)
    milder = np.bincount(examples.levels, minlength=len(LEVELS)).cumsum()[:-1]
    # A level that nobody had lies beyond any score.
    edges = np.concatenate([[-1e9], (scores[:-1] + scores[1:]) / 2 + 1e-9, [1e9]])
    return Line(examples.columns, centre.tolist(), weights.tolist(), edges[milder].tolist())


def fit_all(examples: Examples, selected: list[str]) -> dict[str, Predictor]:
    """The simplest first, so that it wins a tie."""
    simple = {SO_FAR: SoFar(examples.commonest)} if LEVEL_SO_FAR in examples.known else {}
    return simple | {BAYES: fit_bayes(examples, selected), REGRESSION: fit_line(examples)}


def best_method(examples: Examples, selected: list[str], seed: int) -> str:
    """The one with the highest kappa over inner folds. "Same as so far" has a head start of about
    a standard error, since in a small class a model can beat it by luck."""
    fold = folds_of(examples, INNER_FOLDS, seed)
    predicted: dict[str, Levels] = defaultdict(lambda: np.zeros_like(examples.levels))
    for number in np.unique(fold):
        test = examples.known.filter(fold == number)
        for name, predictor in fit_all(examples.only(fold != number), selected).items():
            predicted[name][fold == number] = predictor.predict(test)
    kappas = {
        name: kappa(examples.levels, own, examples.courses) for name, own in predicted.items()
    }
    head_start = 0.75 / np.sqrt(len(fold))
    return max(kappas, key=lambda name: kappas[name] + head_start * (name == SO_FAR))


@dataclass(frozen=True)
class Fit:
    """Every method, learned from some students. Each part is worked out when first needed."""

    examples: Examples
    selector: Boruta | None
    seed: int

    @property
    def selected(self) -> list[str]:
        return list(self.selector.get_feature_names_out()) if self.selector else []

    @cached_property
    def predictors(self) -> dict[str, Predictor]:
        return fit_all(self.examples, self.selected)

    @cached_property
    def method(self) -> str:
        return best_method(self.examples, self.selected, self.seed)

    @property
    def reliance(self) -> dict[str, float]:
        """Each column's share in what moves the default's predictions."""
        if isinstance(self.default, SoFar):
            return {LEVEL_SO_FAR: 1}
        spread = self.default.pushes(self.examples.known).var(axis=0) + 1e-12
        return dict(zip(self.default.needs, (spread / spread.sum()).tolist(), strict=True))

    @property
    def default(self) -> Predictor:
        return self.predictors[self.method]


def fit_each(learning: list[Examples], runs: list[int], seed: int) -> Iterator[Fit]:
    """A selection to a core keeps them all busier than sharing each small forest would."""
    with ThreadPoolExecutor(cpu_count()) as pool:
        selectors = pool.map(select, learning, runs, count(seed))
        yield from map(Fit, learning, selectors, repeat(seed))
