"""The page. Its size is bounded, however many students there are."""

from collections import Counter, defaultdict
from typing import TYPE_CHECKING, Any

import polars as pl

from earlybell.analyses.strategies.mixes import STYLES
from earlybell.report import audit_report
from earlybell.report.pages import render
from earlybell.report.strategies import charts, summary, wording
from earlybell.tables import shown_as

if TYPE_CHECKING:
    from earlybell.analyses.strategies.analysis import Strategies

# Light enough to write on. What has none of them is grey.
COLOURS = [
    *("#8ec1f0", "#f6b26b", "#8fd19e", "#f19c9c", "#c3a6e8", "#f3dd6a", "#7fd6d2", "#f2a7d4"),
    *("#c9b08f", "#b9d86b", "#6f9bd8", "#e08a5c", "#5fb78a", "#d9c7f5", "#cfe6fb"),
]
# For archetypes: dark, and with a number on them, so that none is taken for an action.
SHADES = ["#14213d", "#7a1f4b", "#5c6470", "#0b5351", "#6b4a12", "#4b2e83", "#3d4a12"]
STRIPS, LONGEST_STRIP = 6, 60
STUDENTS_OPEN, MOST_STUDENTS, MOST_STEPS = 25, 300, 4


def page(found: "Strategies", simulated: bool) -> str:
    words, evidence = wording.outcome(found), None if found.obstacle else found.model.evidence
    rows = summary.archetypes(found)
    outcomes = found.study.stopped.gather(found.study.early["who"].unique()).drop_nulls()
    rates = None
    if found.rates:
        title = f"{words.rate}, with a 95% interval; the dotted line is all students'"
        rates = charts.rates_chart(found.rates, float(outcomes.to_numpy().mean()), title)
    counts = Counter(found.students["style"])
    early = Counter(found.students.drop_nulls("stopped")["early_style"])
    numbers = {
        found.model.name(archetype): number
        for activity in found.model.activities.values()
        for number, archetype in enumerate(activity.archetypes)
    }
    return render(
        "strategies.html",
        found=found,
        say=wording,
        words=words,
        simulated=simulated,
        colours=COLOURS,
        shades=SHADES,
        activities=[_activity(found, kind, rows) for kind in found.model.activities],
        associations=_associations(rows),
        rates_chart=rates,
        evidence=evidence,
        early_chart=charts.early_chart(evidence) if evidence and evidence.early else None,
        moves=_moves(found.moves, numbers),
        numbers=numbers,
        styles={name: counts[name] for name in STYLES if counts[name] or early[name]},
        early_styles=early,
        students=_students(found, numbers),
        students_open=STUDENTS_OPEN,
        audits=audit_report.sections(found.audit, found.fairness, words),
    )


def _activity(found: "Strategies", kind: str, rows: list[dict[str, Any]]) -> dict[str, Any]:
    activity, own = found.model.activities[kind], [r for r in rows if r["activity"] == kind]
    for row, archetype in zip(own, activity.archetypes, strict=True):
        members = found.sequences.filter(archetype=row["archetype"])["actions"]
        drawn = members.sample(min(STRIPS, len(members)), seed=0).list.head(LONGEST_STRIP)
        row |= {"strips": sorted(drawn.to_list(), key=len), "length": archetype.length}
    # The colours go first to the actions that most examples have.
    shown = Counter(action for row in own for action in dict.fromkeys(row["example"]))
    shown.update({a: 0 for row in own for strip in row["strips"] for a in strip})
    colours = {action: n for n, (action, _) in enumerate(shown.most_common(len(COLOURS)))}
    return {
        "kind": kind,
        "archetypes": own,
        "colours": colours,
        "has_more": len(shown) > len(colours),
        "delimiters": activity.sorter.delimiters,
    }


def _associations(rows: list[dict[str, Any]]) -> dict[str, list[str]]:
    names = defaultdict(list)
    for row in sorted(filter(lambda row: row["goes_with"], rows), key=lambda r: r["outcome_rate"]):
        names[row["goes_with"]].append(row["archetype"])
    return names


def _moves(moves: pl.DataFrame, numbers: dict[str, int]) -> list[dict[str, Any]]:
    """A table for each activity and each of the first steps from one phase to the next."""
    first = moves["phase"].unique(maintain_order=True).head(MOST_STEPS).to_list()
    steps = moves.filter(pl.col("phase").is_in(first))
    tables = []
    for (kind, phase, later), own in steps.group_by(
        "activity", "phase", "next_phase", maintain_order=True
    ):
        counts = {(row["from"], row["to"]): row["students"] for row in own.to_dicts()}
        names = sorted({name for pair in counts for name in pair if name}, key=numbers.__getitem__)
        rows = {name: [counts.get((name, to), 0) for to in [*names, None]] for name in names}
        tables.append({"kind": kind, "phase": phase, "later": later, "rows": rows})
    return tables


def _students(found: "Strategies", numbers: dict[str, int]) -> list[dict[str, Any]]:
    shown = found.students.with_columns(shown_as=shown_as()).head(MOST_STUDENTS)
    own = found.sequences.join(shown, "who", "semi").drop_nulls("archetype")
    mixes: dict[int, dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for who, kind, name, count in sorted(own.group_by("who", "activity", "archetype").len().rows()):
        mixes[who][kind].append((numbers[name], count))
    return [row | {"mix": mixes[row["who"]]} for row in shown.to_dicts()]
