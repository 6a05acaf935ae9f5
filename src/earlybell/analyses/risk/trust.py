"""How far a list can be trusted in a given week, from its model's record on unseen students."""

from earlybell.modelfile import RiskModel, Trust

USEFUL_AUC, STRONG_AUC = 0.7, 0.8
WEEKS_THAT_MUST_HOLD = 3


def is_useful(record: Trust) -> bool:
    """Good enough to act on, clearly better than chance, and wasting fewer contacts than chance."""
    beats_chance = record.auc_low > 0.5 and record.wasted < 1 - record.failure_rate
    return record.auc >= USEFUL_AUC and beats_chance


def strength(record: Trust) -> str:
    if not is_useful(record):
        return "weak"
    return "strong" if record.auc >= STRONG_AUC and record.auc_low >= USEFUL_AUC else "fair"


def first_useful_week(records: list[Trust]) -> int | None:
    """The first useful week whose next two are useful too, so that one lucky week is not it."""
    starts = range(max(len(records) - WEEKS_THAT_MUST_HOLD, 0) + 1) if records else []
    runs = (records[start : start + WEEKS_THAT_MUST_HOLD] for start in starts)
    return next((run[0].week for run in runs if all(map(is_useful, run))), None)


def trust_in(model: RiskModel, week: float, evidence: str) -> Trust | None:
    """The record of the latest tested week not after this one, on the same kind of evidence."""
    records = [
        r for r in (model.card.trust if model.card else []) if r.evidence in (None, evidence)
    ]
    earlier = [record for record in records if record.week <= max(round(week), 1)]
    return earlier[-1] if earlier else None
