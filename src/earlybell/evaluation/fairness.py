"""The fairness audit: whether a model's flags and errors fall alike on different groups."""

from dataclasses import dataclass
from statistics import NormalDist

import polars as pl

from earlybell.evaluation.estimates import Estimate, estimates
from earlybell.evaluation.groups import SMALLEST_GROUP, labelled, to_pool
from earlybell.evaluation.metrics import Z_95

ERRORS = ("missed", "false_alarms", "auc")
# Of any difference being named where there is none, over all columns, groups and measures.
FALSE_ALARM_CHANCE = 0.05
# A gap is small under 3 points, or 0.03 of AUC, unless one share is this many times the other.
SMALL_GAP, LARGE_RATIO = 0.03, 1.5
# Finding nothing says little where a gap this large could have been missed.
VAGUE = 0.2
MOST_GROUPS = 30
POOL = "(smaller groups)"

UNEQUAL_ERRORS = "unequal errors"
FOLLOWS_RATE = "flags follow the rate"
UNEQUAL_FLAGS = "unequal flags"
UNEQUAL_CALIBRATION = "unequal calibration"
SMALL = "small differences"
ALIKE = "no clear difference"
TOO_FEW = "too few to tell"


@dataclass(frozen=True)
class Figure:
    """With its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Group:
    name: str
    students: int
    # Whether groups too small to show are counted in with this one.
    holds_hidden: bool
    # A measure is absent if it rests on too few students, or would give away one that does.
    figures: dict[str, Figure]


@dataclass(frozen=True)
class Gap:
    """A group's figure that differs from everyone else's by more than chance."""

    group: str
    measure: str
    value: float
    others: float

    @property
    def is_small(self) -> bool:
        low, high = sorted([self.value, self.others])
        is_multiple = self.measure != "calibration" and high >= LARGE_RATIO * low
        return high - low < SMALL_GAP and not is_multiple


@dataclass(frozen=True)
class Fairness:
    column: str
    verdict: str
    measures: list[str]
    groups: list[Group]
    hidden_groups: int
    gaps: list[Gap]


@dataclass(frozen=True)
class _Side:
    group: Group
    own: dict[str, Estimate]
    others: dict[str, Estimate]

    @property
    def measures(self) -> list[str]:
        return [measure for measure in self.own if measure in self.others]


def audit_fairness(rows: pl.DataFrame, columns: pl.DataFrame) -> list[Fairness]:
    """Compare the groups of each of `columns`, which has a row for each of `rows`.

    `rows` are predictions for unseen students, with `student` and `flagged`, and as far as they
    are known `outcome` (true or false), `score` and `probability`. A student may have many. With
    `family`, a number that near-copies share, the intervals count each family once.
    """
    if "probability" in rows and "score" not in rows:
        rows = rows.with_columns(score="probability")
    known = [name for name in ("flagged", "outcome", "score", "probability") if name in rows]
    case = pl.col("family" if "family" in rows else "student").cast(pl.String).rank("dense") - 1
    rows = rows.select("student", *known, case=case)
    split = {values.name: _sides(rows, values) for values in columns}
    # Two groups make one comparison, seen from either side.
    tests = sum(
        len(side.measures) / (2 if len(sides) == 2 else 1)
        for sides, _ in split.values()
        for side in sides
    )
    z = -NormalDist().inv_cdf(FALSE_ALARM_CHANCE / max(tests, 1) / 2)
    needs = {"rate": "outcome", "flagged": "flagged", "missed": "outcome"}
    needs |= {"false_alarms": "outcome", "auc": "score", "calibration": "probability"}
    measures = [m for m, column in needs.items() if column in rows and "outcome" in rows]
    found = []
    for column, (sides, hidden) in split.items():
        gaps = [gap for side in sides for gap in _gaps(side, z)]
        groups = [side.group for side in sides]
        verdict = _verdict(sides, gaps, has_outcome="outcome" in rows)
        shown = {group.name: group.figures for group in groups}
        gaps = [gap for gap in gaps if gap.measure in shown[gap.group]]
        found.append(Fairness(column, verdict, measures or ["flagged"], groups, hidden, gaps))
    return found


def _sides(rows: pl.DataFrame, values: pl.Series) -> tuple[list[_Side], int]:
    """Each group that can be shown beside everyone else, and how many are hidden."""
    labels = labelled(values, rows["student"]).with_columns(rows["student"])
    table = labels.group_by("label").agg(pl.min("order"), size=pl.col("student").n_unique())
    sizes = dict(table.sort("size", "label").select("label", "size").rows())
    hidden = max(sum(size < SMALLEST_GROUP for size in sizes.values()), len(sizes) - MOST_GROUPS)
    pooled = to_pool(sizes, hidden)
    host = pooled[-1] if len(pooled) > hidden else POOL
    label = labels["label"].replace(pooled, host) if pooled else labels["label"]
    listed = table.sort("order", "label", nulls_last=True)["label"]
    sides, told = [], _with_outcomes_shown(rows, label)
    for name in dict.fromkeys([*listed.filter(~listed.is_in(pooled[:hidden])), *[host][:hidden]]):
        members = rows.filter(label == name)
        if own := estimates(members):
            shown = list(own) if name in told else ["flagged"]
            figures = {m: Figure(own[m].value, *own[m].bounds(Z_95)) for m in shown}
            group = Group(name, members["student"].n_unique(), name == host, figures)
            sides.append(_Side(group, own, estimates(rows.filter(label != name))))
    return sides if len(sides) > 1 else [], hidden


def _with_outcomes_shown(rows: pl.DataFrame, label: pl.Series) -> list[str]:
    """The groups with enough of each outcome. Any one figure of the others, with its interval,
    would give away the rest. If they have too few between them the next smallest group joins them,
    because the whole class's figures are known."""
    if "outcome" not in rows:
        return []
    case, outcome = pl.col("case"), pl.col("outcome")
    rarer = pl.min_horizontal(case.filter(outcome).n_unique(), case.filter(~outcome).n_unique())
    groups = rows.group_by(label=label).agg(rarer=rarer, size=case.n_unique())
    told = groups.filter(pl.col("rarer") >= SMALLEST_GROUP).sort("size", "label")["label"].to_list()
    rest = rows.filter(~label.is_in(told))
    return told[1:] if rest.height and rest.select(rarer).item() < SMALLEST_GROUP else told


def _gaps(side: _Side, z: float) -> list[Gap]:
    gaps = []
    for measure in side.measures:
        own, others = side.own[measure], side.others[measure]
        low, high = own.beyond(others, z)
        if low > 0 or high < 0:
            gaps.append(Gap(side.group.name, measure, own.value, others.value))
    return gaps


def _verdict(sides: list[_Side], gaps: list[Gap], has_outcome: bool) -> str:
    differing = {gap.measure for gap in gaps if not gap.is_small}
    if differing.intersection(ERRORS):
        return UNEQUAL_ERRORS
    if "flagged" in differing:
        named = {gap.group for gap in gaps if gap.measure == "flagged" and not gap.is_small}
        follows = all(_follows_rate(side) for side in sides if side.group.name in named)
        return FOLLOWS_RATE if follows else UNEQUAL_FLAGS
    if "calibration" in differing:
        return UNEQUAL_CALIBRATION
    if any(gap.measure != "rate" for gap in gaps):
        return SMALL
    needed = ("missed", "false_alarms") if has_outcome else ("flagged",)
    is_clear = any(all(_is_sharp(side, measure) for measure in needed) for side in sides)
    return ALIKE if is_clear else TOO_FEW


def _follows_rate(side: _Side) -> bool:
    """Whether everyone else's errors, at the group's own rate, would give its share of flags."""
    if not {"missed", "false_alarms"} <= side.others.keys():
        return False
    rate, flags = side.own["rate"], side.own["flagged"]
    caught, alarms = 1 - side.others["missed"].value, side.others["false_alarms"].value
    gap = flags.value - side.others["flagged"].value
    explained = (rate.value - side.others["rate"].value) * (caught - alarms)
    low, high = rate.beyond(side.others["rate"], Z_95)
    return (low > 0 or high < 0) and explained / gap >= 0.5


def _is_sharp(side: _Side, measure: str) -> bool:
    if measure not in side.measures:
        return False
    low, high = side.own[measure].beyond(side.others[measure], Z_95)
    return (high - low) / 2 <= VAGUE
