"""Testing on past students whom the models have not seen."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from msgspec.structs import replace
from numpy.typing import NDArray

from earlybell.analyses.forecast.encoding import fit_columns, matrix
from earlybell.analyses.forecast.model import CountError, Evidence, Verdicts
from earlybell.evaluation import metrics
from earlybell.learn import shares
from earlybell.learn.blending import fit_blend
from earlybell.learn.calibration import Platt
from earlybell.learn.counting import Flags, Floats, estimate_count, logit
from earlybell.learn.resampling import folds
from earlybell.learn.voting import USUAL_SIZE, VotingEnsemble
from earlybell.progress import track

COHORT, COHORTS, DRAWS, BOOTSTRAPS = 100, 100, 300, 400


@dataclass(frozen=True)
class HeldOut:
    """What each student got from models whose every step was learned without them."""

    failed: Flags
    fold: NDArray[np.intp]
    risk: Floats
    flagged: Flags
    votes: Floats
    members: list[str]
    # How many the rows are worth, where one student's rows or near-copies count once.
    cases: int


def hold_out(table: pl.DataFrame, failed: Flags, ids: NDArray[Any] | None, seed: int) -> HeldOut:
    fold, risk = np.zeros(len(failed), dtype=np.intp), np.zeros(len(failed))
    flagged, votes = np.zeros_like(failed), np.zeros((len(failed), USUAL_SIZE))
    splits = folds(failed, ids, seed)
    for number, (learn, test) in enumerate(track(splits, "Testing on past students")):
        cells = matrix(fit_columns(table[learn]), table)
        blend, _ = fit_blend(cells[learn], failed[learn], None if ids is None else ids[learn], seed)
        ensemble = VotingEnsemble(random_state=seed).fit(cells[learn], failed[learn])
        fold[test], risk[test] = number, blend.probabilities(cells[test])
        flagged[test], votes[test] = risk[test] >= blend.threshold, ensemble.votes(cells[test])
    cases = len(failed) if ids is None else len(np.unique(ids))
    return HeldOut(failed, fold, risk, flagged, votes, ensemble.names_, cases)


def weigh(held: HeldOut, seed: int) -> Evidence:
    rate, vote = float(held.failed.mean()), held.votes.mean(axis=1)
    members = zip(held.members, held.votes.T, strict=True)
    baseline = "Flag everyone" if rate <= 0.5 else "Flag nobody"
    errors, coverage, width = _count_errors(held, np.random.default_rng(seed))
    return Evidence(
        students=len(held.failed),
        minority="failed" if rate <= 0.5 else "passed",
        majority_rate=max(rate, 1 - rate),
        blend=_with_auc(_verdicts("blend", held.flagged, held, seed), held.risk, held),
        vote=_with_auc(_verdicts("vote", vote > 0, held, seed), vote, held),
        members=[_verdicts(name, votes > 0, held, seed) for name, votes in members],
        baseline=_verdicts(baseline, np.full(len(vote), rate <= 0.5), held, seed),
        quantifiers=errors,
        coverage=coverage,
        width=width,
    )


def _verdicts(name: str, flagged: Flags, held: HeldOut, seed: int) -> Verdicts:
    rarer = held.failed.mean() <= 0.5
    said, true = flagged == rarer, held.failed == rarer
    hits, errors = said & true, said != true
    cells = np.array([hits.sum(), errors.sum(), (~said & ~true).sum()])
    redrawn = np.random.default_rng(seed).multinomial(held.cases, cells / len(true), BOOTSTRAPS)
    low, high = np.quantile(_f1(redrawn[:, 0], redrawn[:, 1]), [0.025, 0.975])
    by_fold = _f1(np.bincount(held.fold, hits), np.bincount(held.fold, errors))
    errors_by_chance = said.mean() * (1 - true.mean()) + (1 - said.mean()) * true.mean()
    return Verdicts(
        name,
        f1=float(_f1(cells[0], cells[1])),
        f1_low=float(low),
        f1_high=float(high),
        f1_spread=float(by_fold.std(ddof=1)),
        precision=float(hits.sum() / said.sum()) if said.any() else None,
        recall=float(hits.sum() / true.sum()),
        accuracy=float(1 - errors.mean()),
        kappa=float(1 - errors.mean() / errors_by_chance),
    )


def _f1(hits: Any, errors: Any) -> Floats:
    return np.asarray(2 * hits / np.maximum(2 * hits + errors, 1))


def _with_auc(verdicts: Verdicts, score: Floats, held: HeldOut) -> Verdicts:
    outcome = pl.col("failed")
    area = metrics.auc(pl.col("score"), outcome)
    variance = metrics.auc_variance(area, outcome.sum(), (~outcome).sum())
    low, high = metrics.interval(area, variance * len(score) / held.cases)
    figures = pl.DataFrame({"score": score, "failed": held.failed}).select(
        auc=area, auc_low=low, auc_high=high
    )
    return replace(verdicts, **figures.row(0, named=True))


def _count_errors(
    held: HeldOut, random: np.random.Generator
) -> tuple[list[CountError], float, float]:
    """Each trial redraws the past as well as the cohort, so that its sampling error counts too.

    In half of the trials the rarer outcome is from half to twice as common as in the past.
    """
    size, scores = len(held.failed), logit(held.risk)
    is_rare = held.failed == (held.failed.mean() <= 0.5)
    trials, covered, widths = [], [], []
    for trial, factor in enumerate([*np.ones(COHORTS), *np.geomspace(0.5, 2, COHORTS)]):
        rate = min(is_rare.mean() * factor, 0.9)
        chances = np.where(is_rare, rate / is_rare.sum(), (1 - rate) / (~is_rare).sum())
        cohort, past = random.choice(size, COHORT, p=chances), random.choice(size, size)
        while np.ptp(1 * held.failed[past]) == 0:
            past = random.choice(size, size)
        failed, truth = held.failed[past], held.failed[cohort].sum()
        risk = Platt.fit(scores[past], failed).probabilities(scores)
        count = estimate_count(risk[cohort], float(failed.mean()), size, draws=DRAWS, seed=trial)
        estimates = {
            "anchored": count.expected / COHORT,
            "past_rate": failed.mean(),
            **{name: of(risk[cohort], risk[past], failed) for name, of in shares.CLASSIC.items()},
            "vote": shares.vote_share(held.votes[cohort]),
        }
        trials.append([abs(COHORT * share - truth) for share in estimates.values()])
        covered.append(count.low <= truth <= count.high)
        widths.append(count.high - count.low)
    errors = [
        CountError(
            method,
            same_rate=float(error[:COHORTS].mean()),
            changed_rate=float(error[COHORTS:].mean()),
            mean=float(error.mean()),
            margin=float(metrics.Z_95 * error.std() / np.sqrt(len(error))),
        )
        for method, error in zip(estimates, np.transpose(trials), strict=True)
    ]
    return errors, float(np.mean(covered)), float(np.mean(widths))
