"""Whether a course has got far enough for a risk. Too soon, everyone looks like a quitter."""

import polars as pl

from earlybell.analyses.strategies.model import AMOUNT, TOGETHER, StrategiesModel
from earlybell.analyses.strategies.study import Study

# A class with less than this share of the usual work is behind; a few students may just be idle.
FAR_LESS, FEWEST_IN_A_CLASS = 0.6, 10

ACTIONS = pl.col("actions").list.len().sum()


def usual_actions(early: pl.DataFrame) -> float:
    return float(early.group_by("who").agg(ACTIONS).select(pl.median("actions")).item())


def unready(model: StrategiesModel, study: Study) -> dict[str | None, str]:
    """Why each course that can have no risk cannot."""
    found: dict[str | None, str] = {}
    if model.usual_actions and _relies_on_amount(model):
        early = study.early.with_columns(study.work.students["course"].gather(study.early["who"]))
        for (course,), own in early.group_by("course", maintain_order=True):
            usual = usual_actions(own)
            if (
                usual < FAR_LESS * model.usual_actions
                and own["who"].n_unique() >= FEWEST_IN_A_CLASS
            ):
                found[course] = (
                    f"the usual student has {usual:,.0f} early actions, against "
                    f"{model.usual_actions:,.0f} in the class that the model learned from, and the "
                    "risk relies on the amount of work. Try again when the class has got as far"
                )
    for course, why in study.unfinished.items():
        found[course] = f"{why}. Try again with a newer log"
    return found


def _relies_on_amount(model: StrategiesModel) -> bool:
    assert model.predictor
    assert model.evidence
    method, does_tell = model.predictor.method, model.evidence.methods[AMOUNT].auc.low > 0.5
    return method == AMOUNT or (method == TOGETHER and does_tell)
