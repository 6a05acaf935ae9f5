"""Who is newly of concern, and who has improved, since seven days before."""

import polars as pl

from earlybell.analyses.risk.concern import assessed
from earlybell.analyses.risk.inputs import model_inputs
from earlybell.features.weekly import features_of
from earlybell.modelfile import RiskModel
from earlybell.tables import ENROLMENT, WEEK, Tables, as_of

NEW, STILL, IMPROVED = "new", "still", "improved"


def week_before(tables: Tables, model: RiskModel, undated: list[str]) -> pl.DataFrame:
    """How things stood, and for the courses with undated results, how they stand without those."""
    earlier = pl.col("moment") - WEEK
    known = as_of(tables, pl.when(earlier > pl.col("start")).then(earlier), with_undated=False)
    before = _assessed(known, model).select(
        *ENROLMENT,
        missed_before="tasks_missed",
        was_of_concern="concern",
        was_silent=pl.col("days_silent") >= 7,
        rank_before="rank",
    )
    if not (undated and before.height):
        return before.with_columns(is_of_concern_by_dates=pl.lit(None, pl.Boolean))
    now = _assessed(as_of(tables.only(undated), pl.col("moment"), with_undated=False), model)
    by_dates = now.select(*ENROLMENT, is_of_concern_by_dates="concern")
    return before.join(by_dates, on=ENROLMENT, how="full", coalesce=True)


def _assessed(known: Tables, model: RiskModel) -> pl.DataFrame:
    return assessed(model_inputs(features_of(known), known, model.extras), model)


def change() -> pl.Expr:
    """Being pushed off the list by others is no improvement: it takes an end to the concern, or to
    a silence. A result with no date may be weeks old, so it makes no change."""
    by_dates = pl.col("is_of_concern_by_dates")
    is_same_by_dates = by_dates.is_null() | (by_dates == pl.col("concern"))
    compared = pl.col("was_of_concern").is_not_null().any().over("course")
    has_events = pl.col("evidence").str.contains("activity")
    is_active = pl.col("days_silent") < 7
    is_better = (~pl.col("concern") & (is_active | ~has_events)) | (
        pl.col("was_silent") & is_active
    )
    has_fallen = ~pl.col("contact") & (pl.col("rank") > pl.col("rank_before"))
    kept_up = pl.col("tasks_missed") <= pl.col("missed_before")
    kept_up &= (pl.col("sessions_missed_in_a_row") == 0) & is_same_by_dates
    return (
        pl.when(pl.col("was_of_concern") & has_fallen & is_better & kept_up)
        .then(pl.lit(IMPROVED))
        .when(pl.col("was_of_concern") & pl.col("concern"))
        .then(pl.lit(STILL))
        .when(pl.col("concern") & compared & is_same_by_dates)
        .then(pl.lit(NEW))
    )
