"""A forecast as sentences, a table, a summary and a page."""

from dataclasses import asdict
from typing import Any

import msgspec
import numpy as np
import polars as pl

from earlybell.analyses.forecast.forecasting import Forecast
from earlybell.analyses.forecast.model import ForecastModel, Verdicts
from earlybell.evaluation.leaks import CLOSE, COPY, LeakAudit
from earlybell.learn.blend import NOBODY
from earlybell.learn.counting import Count
from earlybell.report import audit_report
from earlybell.report.pages import account_summary, render
from earlybell.words import counted, grouped_by_reason, listing

USEFUL_F1, GOOD_F1 = 0.5, 0.75
FEW_OF_A_CLASS = 20
STUDENTS_OPEN, STUDENTS_SHOWN, DIFFERENCES_NAMED = 15, 1000, 3
QUANTIFIERS = {
    "anchored": "Anchored EM (the default)",
    "past_rate": "The past rate",
    "cc": "Classify and count",
    "pcc": "Summed probabilities",
    "acc": "Adjusted count",
    "pacc": "Adjusted sum",
    "em": "EM",
    "vote": "Vote share",
}
WORDING = audit_report.Wording(
    basis="Errors are those of the test on past students. Where a table has only the share "
    "flagged, it is of this cohort, whose outcomes are not known."
)
HOLDS_RECORDS = (
    "A saved vote holds the past students' values and outcomes, without ids or names, because "
    "nearest neighbours needs them. Keep it as you would keep the table."
)


def headline(forecast: Forecast) -> str:
    count = forecast.count
    return (
        f"Expect {round(count.expected):,} of {forecast.students.height:,} to fail, "
        f"probably between {count.low:,} and {count.high:,}."
    )


def background(forecast: Forecast) -> str:
    past = forecast.model.blend.profile
    return (
        f"Of {counted(past.size, 'past student')}, {past.rate:.0%} failed ({forecast.model.rule}). "
        f"At that rate it would be {past.rate * forecast.students.height:,.0f}. "
        "The range is meant to hold nine times in ten."
    )


def risk(chance: float) -> str:
    """Never a certainty."""
    return ">99%" if chance > 0.99 else "<1%" if chance < 0.01 else f"{chance:.0%}"


def own_verdicts(model: ForecastModel) -> Verdicts:
    return model.evidence.vote if model.voters else model.evidence.blend


def grade(verdicts: Verdicts, baseline: Verdicts) -> str:
    """Where the classes are near even, flagging everyone passes 0.5, so that must be beaten too."""
    may_be_chance = verdicts.auc_low is not None and verdicts.auc_low <= 0.5
    if verdicts.f1 <= max(USEFUL_F1, baseline.f1) or may_be_chance:
        return "not useful"
    return "good" if verdicts.f1 > GOOD_F1 else "useful"


def trust(model: ForecastModel) -> str:
    own, evidence = own_verdicts(model), model.evidence
    return (
        f"For naming single students the forecast is {grade(own, evidence.baseline)}: its F1 for "
        f"those who {evidence.minority} is {own.f1:.2f} ({own.f1_low:.2f} to {own.f1_high:.2f}). "
        f"Its accuracy is {own.accuracy:.0%}, beside a majority rate of "
        f"{evidence.majority_rate:.0%}."
    )


def cautions(forecast: Forecast) -> list[str]:
    found, past = [], forecast.model.blend.profile
    if forecast.differences or forecast.is_widened:
        named = [f"{d.column} {d.finding}" for d in forecast.differences[:DIFFERENCES_NAMED]]
        if others := [d.column for d in forecast.differences[DIFFERENCES_NAMED:]]:
            named.append(f"{listing(others, 4)} also changed")
        how = "; ".join(named) or "many columns differ a little"
        advice = (
            "The range has been widened, and may still be too narrow."
            if forecast.is_widened
            else "If that is a change in how things are recorded, the forecast will mislead."
        )
        found.append(f"This cohort looks unlike the past: {how}. {advice}")
    if not forecast.model.voters and forecast.model.blend.threshold == NOBODY:
        found.append(
            "Nobody is flagged, because these columns told past failures from passes no better "
            "than chance. Do not act on the order of the students; add columns that say more."
        )
    if min(past.positives, past.negatives) < FEW_OF_A_CLASS:
        found.append(
            f"Only {min(past.positives, past.negatives)} past students "
            f"{'failed' if past.rate <= 0.5 else 'passed'}, so every figure here is rough."
        )
    for leak in forecast.model.leaks:
        if not leak.left_out and leak.kind in (COPY, CLOSE):
            found.append(
                f'"{leak.column}" is used, although {leak.finding}. If it is not known before the '
                "outcome, leave it out with --ignore."
            )
        elif leak.kind == COPY:
            found.append(
                f'"{leak.column}" is left out as a copy of the outcome: {leak.finding}. If it is '
                "known beforehand, as a midterm mark is, learn again with "
                f'--use "{leak.column}" to bring it back.'
            )
    return found


def leak_audit(forecast: Forecast) -> LeakAudit:
    model = forecast.model
    leaks = [leak for leak in model.leaks if leak.kind != CLOSE]
    corrected = own_verdicts(model).auc
    return LeakAudit(
        leaks,
        forecast.families,
        corrected,
        model.naive_auc,
        "AUC",
        model.shuffled_auc,
        model.is_audited,
    )


def left_out(model: ForecastModel) -> list[str]:
    return grouped_by_reason(model.left_out)


def group_rows(forecast: Forecast) -> list[dict[str, Any]]:
    """Rounded by largest remainder, so that the whole numbers add up to the headline's too."""
    expected = np.array([count.expected for count in forecast.groups.values()])
    whole = np.floor(expected).astype(int)
    whole[np.argsort(whole - expected)[: round(forecast.count.expected) - whole.sum()]] += 1
    return [
        {
            "group": name,
            "students": len(count.chances),
            "expected": shown,
            "low": min(count.low, shown),
            "high": max(count.high, shown),
        }
        for (name, count), shown in zip(forecast.groups.items(), whole.tolist(), strict=True)
    ]


def students_table(forecast: Forecast) -> pl.DataFrame:
    first = ["student", "risk", "predicted"]
    return forecast.students.with_columns(
        pl.col("risk").round(6), pl.col("reasons").list.join(" | ").replace("", None)
    ).select(*first, pl.exclude(first))


def summary(forecast: Forecast) -> dict[str, Any]:
    model, past = forecast.model, forecast.model.blend.profile
    evidence, own = model.evidence, own_verdicts(model)
    counting = "vote" if model.voters else "anchored"
    errors = {error.method: error.mean for error in evidence.quantifiers}
    figures = {name: value for name, value in msgspec.to_builtins(own).items() if name != "name"}
    return {
        "forecast": _count(forecast.count),
        "students": forecast.students.height,
        "predicted": int(forecast.students["predicted"].sum()),
        "method": model.method,
        "past": {"students": past.size, "failed": past.positives, "rule": model.rule},
        "by": forecast.by,
        "groups": [
            {"group": name, "students": len(count.chances), "forecast": _count(count)}
            for name, count in forecast.groups.items()
        ],
        "too_few_to_tell": forecast.too_few,
        "unlike_past": bool(forecast.differences) or forecast.is_widened,
        "differences": [asdict(difference) for difference in forecast.differences],
        "cautions": cautions(forecast),
        "evaluation": figures
        | {
            "students": evidence.students,
            "majority_rate": evidence.majority_rate,
            "baseline_f1": evidence.baseline.f1,
            "count_error": errors[counting],
            "past_rate_error": errors["past_rate"],
        },
        "minority": evidence.minority,
        "classifiers": msgspec.to_builtins([evidence.blend, evidence.vote, *evidence.members]),
        "quantifiers": msgspec.to_builtins(evidence.quantifiers),
        "predictors": [column.name for column in model.columns],
        "left_out": model.left_out,
        **audit_report.summary(leak_audit(forecast), forecast.fairness),
        "model_holds_records": model.voters is not None,
        **account_summary(forecast.account),
    }


def _count(count: Count) -> dict[str, float]:
    return {"expected": count.expected, "low": count.low, "high": count.high}


def page(forecast: Forecast) -> str:
    # Imported here because `check` must not wait for Matplotlib.
    from earlybell.report import charts

    model, size = forecast.model, forecast.students.height
    return render(
        "forecast.html",
        forecast=forecast,
        headline=headline(forecast),
        background=background(forecast),
        chart=charts.count(forecast.count, size, model.blend.profile.rate * size),
        cautions=cautions(forecast),
        trust=trust(model),
        audits=audit_report.sections(leak_audit(forecast), forecast.fairness, WORDING),
        groups=group_rows(forecast),
        students=forecast.students.head(STUDENTS_SHOWN).to_dicts(),
        risk=risk,
        students_open=STUDENTS_OPEN,
        flagged=forecast.students["predicted"].sum(),
        grade=lambda verdicts: grade(verdicts, model.evidence.baseline),
        quantifiers=QUANTIFIERS,
        left_out=left_out(model),
        holds_records=HOLDS_RECORDS,
    )
