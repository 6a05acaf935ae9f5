"""Fitting the bent regression, for anything from a few dozen cases of a class to many thousands."""

import numpy as np
from sklearn.linear_model import LogisticRegression

from earlybell.learn.bent import Bent, LevelTree, Line, Squashing
from earlybell.learn.counting import Flags, Floats, logit
from earlybell.learn.resampling import Splits

# The prior variance of all weights together, and how sharply it favours terms that tell more alone.
INVERSE_PENALTY, FOCUS = 2.0, 0.75
# With this many of the rarer class the focus is halved, and twice as many terms are kept.
AMPLE = 200
MOST_TERMS = 60
# With fewer of the rarer class, trees find only noise.
FEWEST_FOR_TREES = 50


def fit_bent(table: Floats, positive: Flags, splits: Splits) -> tuple[Bent, Floats]:
    """The model, and each row's score from the split that holds it out."""
    squashing = Squashing.fit(table)
    scaled = squashing.apply(table)
    lines = [_line(scaled[learn], positive[learn]) for learn, _ in splits]
    line = _line(scaled, positive)
    trees: list[LevelTree] = []
    scores = [own.scores(scaled) for own in lines]
    if min(positive.sum(), (~positive).sum()) >= FEWEST_FOR_TREES:
        # Imported here because Numba is slow to load.
        from earlybell.learn.boosting import boost

        trees, scores = boost(scaled, positive, line.scores(scaled), splits, scores)
    held_out = np.zeros(len(table))
    for (_, test), own in zip(splits, scores, strict=True):
        held_out[test] = own[test]
    return Bent(squashing, line, trees), held_out


def _line(scaled: Floats, positive: Flags) -> Line:
    """Each column gives three terms: itself, and its parts above and below the centre.

    A term's penalty is lighter the more it tells alone, and heavier the more terms repeat it.
    """
    size, width = scaled.shape
    rarer = min(positive.sum(), (~positive).sum())
    terms = np.hstack([scaled, np.maximum(scaled, 0), np.minimum(scaled, 0)])
    centres, spreads = terms.mean(axis=0), terms.std(axis=0)
    varied = np.flatnonzero(spreads > 1e-6)
    if not (rarer and len(varied)):
        return Line(float(logit(positive.mean())), [0.0] * width, [0.0] * width)
    alone = ((positive - positive.mean()) @ terms)[varied] / spreads[varied] / size / positive.std()
    best = np.argsort(-np.abs(alone), kind="stable")[: MOST_TERMS * (1 + (rarer >= AMPLE))]
    kept = varied[best]
    standard = (terms[:, kept] - centres[kept]) / spreads[kept]
    crowding = ((standard.T @ standard / size) ** 4).sum(axis=1)
    freedom = (alone[best] ** 2 + 1 / size) ** (FOCUS / (1 + rarer / AMPLE)) / np.sqrt(crowding)
    freedom /= np.linalg.norm(freedom)
    fitted = LogisticRegression(C=INVERSE_PENALTY, solver="newton-cholesky")
    fitted.fit(standard * freedom, positive)
    weights = np.zeros(3 * width)
    weights[kept] = fitted.coef_[0] * freedom / spreads[kept]
    straight, above, below = weights.reshape(3, width)
    intercept = float(fitted.intercept_[0] - weights @ centres)
    return Line(intercept, (straight + below).tolist(), (straight + above).tolist())
