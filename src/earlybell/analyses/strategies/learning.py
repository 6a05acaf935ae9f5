"""The methods that predict from early sequences. Each learns from the given students alone."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from msgspec.structs import replace
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from earlybell.analyses.strategies.archetypes import by_activity, clustered
from earlybell.analyses.strategies.clustering import Settings
from earlybell.analyses.strategies.model import (
    AMOUNT,
    PATTERNS,
    SCORES,
    SHARES,
    TOGETHER,
    Predictor,
    Weights,
)
from earlybell.analyses.strategies.predictors import Predictors
from earlybell.analyses.strategies.rarities import FEWEST_STUDENTS
from earlybell.learn.bending import fit_bent
from earlybell.learn.boosted import fit_boosted
from earlybell.learn.calibration import Platt, kappa_threshold
from earlybell.learn.counting import Flags, Floats
from earlybell.learn.resampling import Rows, Splits, folds

INNER_FOLDS = 3
# With this many of the rarer class, trees add more to the patterns than another regression does.
AMPLE = 500
MOST_PATTERNS = 3000
INVERSE_PENALTIES = (0.03, 0.1, 0.3, 1, 3, 10)
BLANK = Predictor("", {}, [], [], None, None, Platt(0, 1), 0.5)


@dataclass(frozen=True)
class Fitted:
    predictor: Predictor
    # On students held out among those that it learned from.
    loss: float
    inverse_penalty: float


def probabilities(predictor: Predictor, predictors: Predictors) -> Floats:
    parts = []
    if line := predictor.line:
        parts.append(line.intercept + _line_table(predictor, predictors) @ np.array(line.weights))
    if predictor.bent:
        parts.append(predictor.bent.scores(_bent_table(predictor, predictors)))
    return predictor.calibration.probabilities(np.mean(parts, axis=0))


def _line_table(predictor: Predictor, predictors: Predictors) -> Any:
    if predictor.sorters:
        return predictors.shares(predictor.sorters)
    return predictors.patterns(predictor.patterns)


def _bent_table(predictor: Predictor, predictors: Predictors) -> Floats:
    parts = [predictors.scores(predictor.scores)]
    if predictor.method != SCORES:
        parts.append(predictors.amounts)
    if predictor.method == TOGETHER:
        parts += [predictors.timing, predictors.action_details(predictor.patterns)]
    return np.hstack(parts)


def common_patterns(predictors: Predictors, rows: Rows) -> list[str]:
    is_learning = np.bincount(rows, minlength=len(predictors.who)).astype(float)
    return predictors.done.commonest(MOST_PATTERNS, FEWEST_STUDENTS, is_learning) or [""]


def learn(
    predictors: Predictors, rows: Rows, stopped: Flags, groups: Rows, settings: Settings
) -> dict[str, Fitted]:
    """Every method, the simplest first. `stopped` and `groups` are those of `rows`."""
    splits = folds(stopped, groups, settings.seed, INNER_FOLDS)
    own = predictors.sequences.filter(np.isin(predictors.owners, rows))
    sorters = {
        k: clustered(part["actions"], settings).sorter for k, part in by_activity(own).items()
    }
    scores = [name for name, values in predictors.all_scores.items() if values[rows].count()]
    fitted: dict[str, Fitted] = {}

    def keep(predictor: Predictor, held_out: Floats, inverse_penalty: float = 1) -> None:
        calibration = Platt.fit(held_out, stopped)
        chances = calibration.probabilities(held_out)
        threshold = min(kappa_threshold(chances, np.ones(len(rows))), 1)
        loss = -np.log(np.where(stopped, chances, 1 - chances).clip(1e-9)).mean()
        done = replace(predictor, calibration=calibration, threshold=threshold)
        fitted[predictor.method] = Fitted(done, loss, inverse_penalty)

    def with_bent(blank: Predictor) -> tuple[Predictor, Floats]:
        table = _bent_table(blank, predictors)[rows]
        if blank.method == TOGETHER and min(stopped.sum(), (~stopped).sum()) >= AMPLE:
            bent, held_out = fit_boosted(table, stopped, splits, settings.seed)
        else:
            bent, held_out = fit_bent(table, stopped, splits)
        return replace(blank, bent=bent), held_out

    def with_line(blank: Predictor) -> tuple[Predictor, Floats, float]:
        table = _line_table(blank, predictors)[rows]
        held_out, inverse_penalty = _tuned(table, stopped, splits)
        line = regression(table, stopped, inverse_penalty)
        return replace(blank, line=line), held_out, inverse_penalty

    keep(*with_bent(replace(BLANK, method=AMOUNT)))
    if scores:
        keep(*with_bent(replace(BLANK, method=SCORES, scores=scores)))
    for kind in sorters if len(sorters) > 1 else []:
        keep(*with_line(replace(BLANK, method=f"{SHARES}: {kind}", sorters={kind: sorters[kind]})))
    keep(*with_line(replace(BLANK, method=SHARES, sorters=sorters)))
    patterns = common_patterns(predictors, rows)
    by_patterns, by_line, penalty = with_line(replace(BLANK, method=PATTERNS, patterns=patterns))
    keep(by_patterns, by_line, penalty)
    together, by_bent = with_bent(replace(by_patterns, method=TOGETHER, scores=scores))
    keep(together, (by_line + by_bent) / 2)
    return fitted


def best(fitted: dict[str, Fitted]) -> Predictor:
    return min(fitted.values(), key=lambda each: each.loss).predictor


def regression(table: Any, stopped: Flags, inverse_penalty: float) -> Weights:
    model = LogisticRegression(C=inverse_penalty, max_iter=200)
    # By then the order of the students has long been settled.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(table, stopped)
    return Weights(float(model.intercept_[0]), model.coef_[0].round(6).tolist())


def _tuned(table: Any, stopped: Flags, splits: Splits) -> tuple[Floats, float]:
    """Held-out log-odds. The penalty is eased for as long as that improves them."""
    tried: list[tuple[float, Floats, float]] = []
    for inverse_penalty in INVERSE_PENALTIES:
        held_out = np.zeros(len(stopped))
        for learning, test in splits:
            line = regression(table[learning], stopped[learning], inverse_penalty)
            held_out[test] = line.intercept + table[test] @ np.array(line.weights)
        loss = float(np.logaddexp(0, np.where(stopped, -held_out, held_out)).mean())
        if tried and loss > tried[-1][0]:
            break
        tried.append((loss, held_out, inverse_penalty))
    return tried[-1][1:]
