"""The leak audit and the fairness audit as sentences, a summary and tables, for any command."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from earlybell.evaluation import fairness as f
from earlybell.evaluation.fairness import Fairness, Figure, Gap, Group
from earlybell.evaluation.groups import SMALLEST_GROUP
from earlybell.evaluation.leaks import COPY, ID, REPEATED, Leak, LeakAudit
from earlybell.words import counted

GAPS_NAMED = 4
NOT_SEARCHED = "This model's past was not searched for near-copies. Learn again to have that done."


@dataclass(frozen=True)
class Wording:
    """What a command calls its outcome."""

    rate: str = "Failure rate"
    missed: str = "Missed failures"
    # What the figures are of, said once above the tables.
    basis: str = ""

    def heading(self, measure: str) -> str:
        fixed = {"flagged": "Share flagged", "false_alarms": "False alarms", "auc": "AUC"}
        own = {"rate": self.rate, "missed": self.missed, "calibration": "Risk too high by"}
        return (fixed | own)[measure]


FAILING = Wording()
OF_A_LIST = Wording(
    basis="Flagged are this week's contacts, in all the courses together. Nobody's outcome is "
    "known yet, so errors cannot be compared; train does that on a finished course."
)


def summary(
    audit: LeakAudit | None, fairness: Sequence[Fairness], wording: Wording = FAILING
) -> dict[str, Any]:
    """The keys that the audits add to `summary.json`. `audit` is None where nothing is learned."""
    compared = {"fairness": [_fairness_summary(each, wording) for each in fairness]}
    if audit is None:
        return compared
    name = audit.measure.lower()
    figures = {name: audit.corrected, f"naive_{name}": audit.naive}
    figures["shuffled_auc"] = audit.shuffled_auc
    return {
        "leaks": [asdict(leak) for leak in audit.leaks],
        "families": audit.families,
        "leak_audit": {name: value and round(value, 4) for name, value in figures.items()},
        **compared,
    }


def _fairness_summary(fairness: Fairness, wording: Wording) -> dict[str, Any]:
    def rounded(figure: Figure | None) -> dict[str, float] | None:
        return {n: round(value, 4) for n, value in asdict(figure).items()} if figure else None

    return {
        "column": fairness.column,
        "verdict": fairness.verdict,
        "finding": " ".join(verdict(fairness, wording)),
        "groups": [
            {"group": group.name, "students": group.students, "holds_hidden": group.holds_hidden}
            | {measure: rounded(group.figures.get(measure)) for measure in fairness.measures}
            for group in fairness.groups
        ],
        "hidden_groups": fairness.hidden_groups,
        "gaps": [
            asdict(gap) | {"value": round(gap.value, 4), "others": round(gap.others, 4)}
            for gap in fairness.gaps
        ],
    }


def finding(leak: Leak) -> str:
    if leak.kind == COPY:
        done = "was left out" if leak.left_out else "was used as asked"
        return f'"{leak.column}" restates the outcome, and {done}: {leak.finding}.'
    if leak.kind == ID:
        return f'"{leak.column}" tells nothing of a student, and was left out: {leak.finding}.'
    return f'By "{leak.column}", {leak.finding}.' if leak.kind == REPEATED else f"{leak.finding}."


def correction(audit: LeakAudit) -> str | None:
    if audit.naive is None or audit.corrected is None:
        return None
    return (
        f"Without the audit the {audit.measure} would have been {audit.naive:.2f}. It is "
        f"{audit.corrected:.2f}, and all the figures here are the corrected ones."
    )


def all_clear(audit: LeakAudit) -> str:
    if not audit.is_complete:
        return NOT_SEARCHED
    said = [] if audit.leaks else ["The audit found no near-copies and nothing that leaks."]
    if audit.shuffled_auc is not None and all(leak.column for leak in audit.leaks):
        said.append(
            f"With the outcomes shuffled, a short run of the test gave an AUC of "
            f"{audit.shuffled_auc:.2f}, which is within chance of 0.50."
        )
    return " ".join(said)


def verdict(fairness: Fairness, wording: Wording = FAILING) -> list[str]:
    """The verdict, and then the gaps that it rests on."""
    rate, has_outcome = wording.rate.lower(), "rate" in fairness.measures
    why = "and the data cannot tell why" if has_outcome else "which may or may not follow need"
    opening = {
        f.UNEQUAL_ERRORS: "Errors fall unequally on the groups.",
        f.FOLLOWS_RATE: f"The share flagged differs, as the {rate} does. No large difference "
        "in errors was found.",
        f.UNEQUAL_FLAGS: f"The share flagged differs, {why}.",
        f.UNEQUAL_CALIBRATION: "No large difference in flags or errors was found, but a risk does "
        "not mean the same in every group.",
        f.SMALL: "The groups differ by more than chance, but by under 3 points.",
        f.ALIKE: f"No clear difference in {'flags or errors' if has_outcome else 'flags'}.",
        f.TOO_FEW: "Too few to tell: a large difference could have gone unseen.",
    }
    said = [opening[fairness.verdict], *(_gap(gap, wording) for gap in _chief_gaps(fairness))]
    if fairness.verdict == f.UNEQUAL_ERRORS and any(g.measure == "rate" for g in fairness.gaps):
        said.append(f"Where the {rate} differs, even well-judged risks give unequal errors.")
    if has_outcome and (untold := sum("rate" not in group.figures for group in fairness.groups)):
        said.append(
            f"Outcomes and errors are not shown for {counted(untold, 'group')}, so that none can "
            f"be worked out for fewer than {SMALLEST_GROUP} students."
        )
    if fairness.hidden_groups:
        groups = counted(fairness.hidden_groups, "small group")
        said.append(f"Not shown apart, being too few to tell: {groups}.")
    return said


def _chief_gaps(fairness: Fairness) -> list[Gap]:
    """The widest on each measure, errors first. Of two groups, one speaks for both."""
    gaps = sorted(fairness.gaps, key=lambda gap: round(abs(gap.value - gap.others), 6))
    if len(fairness.groups) == 2:
        smaller = min(fairness.groups, key=lambda group: group.students)
        gaps = [gap for gap in gaps if gap.group == smaller.name]
    widest = {gap.measure: gap for gap in gaps}
    order = [*f.ERRORS, "flagged", "rate", "calibration"]
    return [widest[measure] for measure in order if measure in widest][:GAPS_NAMED]


def _gap(gap: Gap, wording: Wording) -> str:
    own, others = (_shown(gap.measure, value) for value in (gap.value, gap.others))
    points = " points" * (gap.measure == "calibration")
    return (
        f'{wording.heading(gap.measure)}: {own}{points} for "{gap.group}", {others} for the rest.'
    )


def _shown(measure: str, value: float) -> str:
    if measure == "calibration":
        return f"{round(100 * value):+d}".replace("+0", "0")
    if measure == "auc":
        return f"{value:.2f}"
    return f"{value:.1%}" if 0 < value < 0.02 else f"{value:.0%}"


@dataclass(frozen=True)
class Cell:
    value: str
    interval: str = ""
    differs: bool = False


def table(fairness: Fairness, wording: Wording = FAILING) -> tuple[list[str], list[list[Cell]]]:
    """The headings, and a row for each group."""
    gaps = {(gap.group, gap.measure) for gap in fairness.gaps}

    def cell(group: Group, measure: str) -> Cell:
        if not (figure := group.figures.get(measure)):
            return Cell("", "not shown")
        value, low, high = (_shown(measure, each) for each in asdict(figure).values())
        return Cell(value, f"{low.removesuffix('%')} to {high}", (group.name, measure) in gaps)

    rows = [
        [
            Cell(
                group.name
                + " (with smaller groups)" * (group.holds_hidden and group.name != f.POOL)
            ),
            Cell(f"{group.students:,}"),
            *(cell(group, measure) for measure in fairness.measures),
        ]
        for group in fairness.groups
    ]
    return ["Group", "Students", *map(wording.heading, fairness.measures)], rows


def sections(
    audit: LeakAudit | None, fairness: Sequence[Fairness], wording: Wording = FAILING
) -> dict[str, Any]:
    """What the macros of `audit.html` take."""
    return {
        "findings": list(map(finding, audit.leaks)) if audit else [],
        "correction": audit and correction(audit),
        "all_clear": audit and all_clear(audit),
        "columns": [(each, verdict(each, wording), *table(each, wording)) for each in fairness],
        "unequal": [each.column for each in fairness if each.verdict == f.UNEQUAL_ERRORS],
        "wording": wording,
        "smallest_group": SMALLEST_GROUP,
    }
