"""`summary.json`."""

from typing import TYPE_CHECKING, Any

import msgspec
import polars as pl

from earlybell.analyses.strategies.model import SCORES, SHARES, Evidence, Figures
from earlybell.evaluation.detection import Interval
from earlybell.report import audit_report
from earlybell.report.pages import account_summary
from earlybell.report.strategies import wording

if TYPE_CHECKING:
    from earlybell.analyses.strategies.analysis import Strategies


def summary(found: "Strategies") -> dict[str, Any]:
    model, study = found.model, found.study
    activities = [
        {"activity": kind, "archetypes": len(own.archetypes), "first_clusters": own.clusters}
        | {"distinct_sequences": own.distinct, "clustered": own.clustered}
        | {"delimiters": own.sorter.delimiters, "overlap": own.overlap}
        for kind, own in model.activities.items()
    ]
    styles = found.students["style"].drop_nulls().value_counts().sort("style")
    return {
        "students": found.students.height,
        "sequences": found.sequences.height,
        "phases": study.phases,
        "outcome": wording.outcome_is(found) if study.stopped.count() else None,
        "no_risk": found.obstacle,
        "method": model.predictor and model.predictor.method,
        "evaluation": model.evidence and _evaluation(model.evidence),
        "activities": activities,
        "archetypes": archetypes(found),
        "styles": dict(styles.rows()),
        "moves": found.moves.to_dicts(),
        "cautions": wording.cautions(found) + wording.samples(found),
        "leaks": msgspec.to_builtins(model.leaks),
        **audit_report.summary(found.audit, found.fairness, wording.outcome(found)),
        **account_summary(study.work.account),
    }


def archetypes(found: "Strategies") -> list[dict[str, Any]]:
    counts = found.sequences.group_by("archetype").agg(pl.len(), pl.col("who").n_unique())
    sizes = {name: own for name, *own in counts.rows()}
    totals = dict(found.sequences["activity"].value_counts().rows())
    rows = []
    for kind, activity in found.model.activities.items():
        for archetype in activity.archetypes:
            name = found.model.name(archetype)
            (sequences, students), rate = sizes.get(name, (0, 0)), found.rates.get(name)
            rows.append(
                {"archetype": name, "activity": kind, "sequences": sequences, "students": students}
                | {"share": round(sequences / totals.get(kind, 1), 4), "label": archetype.label}
                | _interval("outcome_rate", rate.rate if rate else None)
                | {"goes_with": wording.goes_with(found, rate)}
                | {
                    "patterns": msgspec.to_builtins(archetype.patterns),
                    "example": archetype.example,
                }
            )
    return rows


def _evaluation(evidence: Evidence) -> dict[str, Any]:
    methods = {name: _figures(own) for name, own in evidence.methods.items()}
    return _figures(evidence.figures) | {
        "students": evidence.students,
        "with_outcome": evidence.stopped,
        "archetypes_auc": methods[SHARES]["auc"],
        "scores_auc": methods.get(SCORES, {}).get("auc"),
        "methods": methods,
        "early": [{"actions": n} | _interval("auc", own) for n, own in evidence.early.items()],
        "known_after_actions": wording.known_after(evidence),
    }


def _figures(figures: Figures) -> dict[str, Any]:
    parts = (_interval(name, own) for name, own in msgspec.structs.asdict(figures).items())
    return {name: value for part in parts for name, value in part.items()}


def _interval(name: str, own: Interval | None) -> dict[str, Any]:
    values = [round(v, 4) for v in (own.value, own.low, own.high)] if own else [None] * 3
    return dict(zip((name, f"{name}_low", f"{name}_high"), values, strict=True))
