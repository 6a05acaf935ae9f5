"""Who is newly of concern, and who has improved, since seven days before."""

import polars as pl

from earlybell.analyses.risk.concern import assessed
from earlybell.analyses.risk.inputs import model_inputs
from earlybell.features.weekly import features_of
from earlybell.modelfile import RiskModel
from earlybell.tables import ENROLMENT, WEEK, Tables, as_of

NEW, STILL, IMPROVED = "new", "still", "improved"


def week_before(tables: Tables, model: RiskModel) -> pl.DataFrame:
    earlier = pl.col("moment") - WEEK
    known = as_of(tables, pl.when(earlier > pl.col("start")).then(earlier))
    rows = model_inputs(features_of(known), known, model.extras)
    return assessed(rows, model).select(
        *ENROLMENT,
        missed_before="tasks_missed",
        was_of_concern="concern",
        was_silent=pl.col("days_silent") >= 7,
        rank_before="rank",
    )


def change() -> pl.Expr:
    """Being pushed off the list by others is no improvement: it takes an end to the concern, or to
    a silence."""
    compared = pl.col("was_of_concern").is_not_null().any().over("course")
    has_events = pl.col("evidence").str.contains("activity")
    is_active = pl.col("days_silent") < 7
    is_better = (~pl.col("concern") & (is_active | ~has_events)) | (
        pl.col("was_silent") & is_active
    )
    has_fallen = ~pl.col("contact") & (pl.col("rank") > pl.col("rank_before"))
    kept_up = pl.col("tasks_missed") <= pl.col("missed_before")
    return (
        pl.when(pl.col("was_of_concern") & has_fallen & is_better & kept_up)
        .then(pl.lit(IMPROVED))
        .when(pl.col("was_of_concern") & pl.col("concern"))
        .then(pl.lit(STILL))
        .when(pl.col("concern") & compared)
        .then(pl.lit(NEW))
    )
