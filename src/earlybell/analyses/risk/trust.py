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
    """The first useful week whose next two are useful too, and three in four of all later ones."""
    useful = [is_useful(record) for record in records]
    for start in range(max(len(useful) - WEEKS_THAT_MUST_HOLD, 0) + 1 if useful else 0):
        later = useful[start:]
        if all(later[:WEEKS_THAT_MUST_HOLD]) and sum(later) >= 0.75 * len(later):
            return records[start].week
    return None


def trust_in(model: RiskModel, week: float, evidence: str) -> Trust | None:
    """The record of the latest tested week not after this one, on the same kind of evidence."""
    records = [
        r for r in (model.card.trust if model.card else []) if r.evidence in (None, evidence)
    ]
    earlier = [record for record in records if record.week <= max(round(week), 1)]
    return earlier[-1] if earlier else None
