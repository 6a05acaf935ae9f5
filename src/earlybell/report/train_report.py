"""A model's backtest as a summary and a page."""

from typing import Any

import polars as pl

from earlybell.analyses.risk.backtest import RULES
from earlybell.analyses.risk.count.backtest import WITHIN_COURSE
from earlybell.analyses.risk.inputs import SMALLEST_CATEGORY
from earlybell.analyses.risk.training import Training
from earlybell.features.standing import MEASURES
from earlybell.report import audit_report, charts
from earlybell.report.count_report import points
from earlybell.report.pages import account_summary, decimal, render
from earlybell.words import counted

METHOD_NAMES = {
    "model": "This model",
    "starter": "Starter model",
    "days_silent": "Rule: days since last activity",
    "fewest_active_days": "Rule: fewest active days",
}
WORDING = audit_report.Wording(
    basis="Over all the tested weeks. Flagged are those whom the week's list would have named as "
    "contacts, so with little capacity most failures are missed in every group."
)
AVERAGED = [
    *("auc", "accuracy", "majority_rate", "precision", "recall", "f1"),
    *("brier", "calibration_error", "wasted"),
]


def means(training: Training) -> dict[str, dict[str, float | None]]:
    """Each method's metrics, as means over the weeks."""
    table = training.weeks.group_by("method").agg(pl.col(AVERAGED).mean().round(4))
    rows = table.rows_by_key("method", named=True, unique=True)
    return {method: rows[method] for method in METHOD_NAMES}


def summary(training: Training) -> dict[str, Any]:
    model, card, by_method = training.model, training.card, means(training)
    return {
        "method": model.method,
        "trained_on": card.courses,
        "students": card.students,
        "failed": training.failed,
        "without_outcome": training.without_outcome,
        "backtest": card.tested,
        "tested_on": training.tested_courses,
        "useful_from_week": training.useful_from,
        "local_share": local_share(training),
        "evaluation": _evaluation(training),
        "evaluation_without_marks": (twin := training.without_marks) and _evaluation(twin),
        "baselines": {name: row for name, row in by_method.items() if name != "model"},
        "weeks": training.weeks.to_dicts(),
        "count_backtest": training.count.tested,
        "count_weeks": training.count.by("week").to_dicts(),
        "importance": dict(training.importance.with_columns(pl.col("importance").round(5)).rows()),
        **audit_report.summary(training.audit, training.fairness),
        **account_summary(training.account),
    }


def _evaluation(training: Training) -> dict[str, float | None]:
    return means(training)["model"] | training.count.means


def local_share(training: Training) -> float:
    model = training.model
    return model.local.share if model.local else float(model.method != "blend")


def headline(training: Training) -> str:
    if training.useful_from is None:
        return "In no week was the list shown to be worth acting on"
    return f"The list is worth acting on from week {training.useful_from}"


def subheading(training: Training) -> str:
    card = training.card
    courses = counted(len(card.courses), "course")
    return (
        f"Learned from {counted(card.students, 'student')} in {courses}, "
        f"of whom {training.failed:,} failed; tested {card.tested}"
    )


def leaning(training: Training) -> str | None:
    if training.model.method != "blend":
        areas = {method: row["auc"] or 0 for method, row in means(training).items()}
        worse = areas["model"] < areas["starter"]
        return "The starter ranked better, so prefer the default method." if worse else None
    if not (share := local_share(training)):
        return (
            "These data do not beat the starter model, so the saved model keeps the starter's "
            "order and learns only how likely failure is in your courses."
        )
    return f"The saved model is {share:.0%} from your courses and {1 - share:.0%} the starter."


def about_marks(training: Training) -> str | None:
    if not (twin := training.without_marks):
        return None
    area = means(twin)["model"]["auc"]
    return (
        "The gradebook's marks were learned from too. One with no date of marking is taken as "
        "known at its deadline or hand-in, which flatters the early weeks. For a class with no "
        f"marks, the saved model has a part that learned without them (mean AUC {decimal(area)})."
    )


def about_the_count(training: Training) -> str:
    count, means = training.count, training.count.means
    groups = count.classes["group"].n_unique()
    is_within = count.tested == WITHIN_COURSE
    said = (
        f"Tested {count.tested} ({counted(groups, 'part' if is_within else 'course')}), the count "
        f"of how many will fail was off by {points(means['count_error'])} points of the class on "
        f"average, and the past rate by {points(means['past_rate_error'])}. Its 90% interval held "
        f"{means['count_coverage']:.0%} of the time, at a width of "
        f"{100 * means['count_width']:.0f} points."
    )
    if is_within:
        said += " One course cannot show how the next run will differ, so that is assumed."
    return said


def page(training: Training) -> str:
    weeks = training.weeks.with_columns(name=pl.col("method").replace(METHOD_NAMES))
    reliability = training.reliability.with_columns(name=pl.col("method").replace(METHOD_NAMES))
    by_method = means(training)
    return render(
        "train.html",
        training=training,
        account=training.account,
        audits=audit_report.sections(training.audit, training.fairness, WORDING),
        headline=headline(training),
        subheading=subheading(training),
        leaning=leaning(training),
        about_marks=about_marks(training),
        about_the_count=about_the_count(training),
        count_groups=training.count.by("group").to_dicts(),
        count_chart=charts.count_by_week(training.count.by("week")),
        means=by_method,
        best_rule=max(RULES, key=lambda rule: by_method[rule]["auc"] or 0),
        names=METHOD_NAMES,
        smallest_group=SMALLEST_CATEGORY,
        weeks=weeks.rows_by_key("week", named=True),
        labels={measure.name: measure.label for measure in MEASURES},
        weekly_chart=charts.by_week(weeks, list(METHOD_NAMES.values())),
        calibration_chart=charts.calibration(reliability, list(METHOD_NAMES.values())),
        importance_chart=charts.importance(training.importance),
        outcome_chart=charts.by_outcome(training.by_outcome),
    )
