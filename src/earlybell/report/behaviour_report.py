"""A detection as sentences, a summary and a page."""

from dataclasses import dataclass
from typing import Any

import msgspec
import polars as pl

from earlybell.analyses.behaviour.detecting import Detection
from earlybell.analyses.behaviour.model import Evidence, Figures
from earlybell.analyses.behaviour.shares import overall_share, shares, timelines
from earlybell.evaluation.detection import Interval
from earlybell.evaluation.groups import SMALLEST_GROUP
from earlybell.evaluation.leaks import CLOSE, Leak, LeakAudit
from earlybell.report import audit_report
from earlybell.report.audit_report import Wording
from earlybell.report.pages import account_summary, render
from earlybell.words import counted, grouped_by_reason

FEW_OF_A_CLASS, FAIR_AGREEMENT, PAIRS_NAMED = 50, 0.6, 6
STUDENTS_OPEN, STUDENTS_SHOWN, PLACES_SHOWN = 12, 300, 12
# A timeline's size, in the units of its drawing.
WIDTH, HEIGHT, STRETCHES = 1000, 30, 150
PLACES = {"item": "Part of the material", "action": "Kind of action"}


def headline(found: Detection) -> str:
    clips = found.clips
    share = overall_share(clips)
    return (
        f"{clips['flagged'].sum():,} of {counted(clips.height, 'clip')} are flagged, and about "
        f"{share:.{1 if share < 0.1 else 0}%} of the time shows the behaviour."
    )


def span(figure: Interval, sign: str = "") -> str:
    value, low, high = (f"{x:{sign}z.2f}" for x in msgspec.structs.astuple(figure))
    return f"{value} ({low} to {high})".replace("-", "−")


def trust(found: Detection) -> str:
    evidence = found.model.evidence
    figures = evidence.figures
    when = "On new students" if found.coding else "When it was made, on new students"
    return (
        f"{when} the detector of {found.model.rule} had an AUC of {span(figures.auc)}, an average "
        f"precision of {span(figures.average_precision)} where chance gives "
        f"{evidence.positives / evidence.clips:.2f}, and a kappa of {span(figures.kappa)}. The "
        f"best single feature had an AUC of {evidence.baseline.figures.auc.value:.2f}."
    )


def log_adds(evidence: Evidence) -> list[str]:
    if not (gain := evidence.log_adds):
        return []
    return [
        f"Beside the ready features alone, adding the log changes the AUC by "
        f"{span(gain.auc, '+')} and kappa by {span(gain.kappa, '+')}."
    ]


def coding(found: Detection) -> list[str]:
    if not (found.coding and found.coding.agreements):
        return []
    said = [
        f"{pair.coders[0]} and {pair.coders[1]} agreed on {pair.agreed:,} of "
        f"{counted(pair.clips, 'clip')} that both coded: "
        + (f"kappa {span(pair.kappa)}." if pair.kappa else "too few or too alike for a kappa.")
        for pair in found.coding.agreements[:PAIRS_NAMED]
    ]
    settled, tied = found.coding.settled, found.coding.tied
    return [
        *said,
        f"Where coders disagreed, the majority settled {counted(settled, 'clip')}, and "
        f"{counted(tied, 'tie')} went unused.",
    ]


def cautions(found: Detection) -> list[str]:
    evidence, said = found.model.evidence, []
    if evidence.may_be_chance:
        said.append(
            "Nothing is flagged, because the detector did no better than chance could. Do not act "
            "on the shares; code more clips, or add columns that say more."
        )
    rarer = min(evidence.positives, evidence.clips - evidence.positives)
    if rarer < FEW_OF_A_CLASS:
        which = "show" if rarer == evidence.positives else "lack"
        said.append(f"Only {rarer} coded clips {which} the behaviour, so every figure is rough.")
    pairs = found.coding.agreements if found.coding else []
    if any(pair.kappa and pair.kappa.value < FAIR_AGREEMENT for pair in pairs):
        said.append(
            f"Some coders agree with a kappa under {FAIR_AGREEMENT}. Leaving out their ties makes "
            "the detector's figures look better than they are: settle what the codes mean first."
        )
    said += [
        f'"{leak.column}" is used, although {leak.finding}. If a coder wrote it, leave it out '
        "with --ignore."
        for leak in found.model.leaks
        if leak.kind == CLOSE
    ]
    if found.has_unknown_kinds:
        said.append(
            "None of this log's kinds of action is one that the detector learned from, so its "
            "figures may not hold here. Check --column action=NAME, or code clips of this log."
        )
    return said


def _leaks(found: Detection) -> list[Leak]:
    return [leak for leak in found.model.leaks if leak.kind != CLOSE]


def leak_audit(found: Detection) -> LeakAudit | None:
    if not found.coding:
        return None
    evidence = found.model.evidence
    return LeakAudit(
        leaks=_leaks(found),
        families=found.families,
        corrected=evidence.figures.auc.value,
        naive=evidence.naive_auc,
        shuffled_auc=evidence.shuffled_auc,
    )


def wording(found: Detection) -> Wording:
    basis = "coded clips, each scored by models that had not seen its student"
    return Wording(
        "Coded rate",
        "Missed clips",
        f"The figures are of {basis if found.coding else 'all clips'}.",
    )


def places(clips: pl.DataFrame) -> dict[str, list[dict[str, Any]]]:
    """Those that enough students reached."""
    tables = {by: shares(clips, by).filter(pl.col("students") >= SMALLEST_GROUP) for by in PLACES}
    return {by: table.to_dicts() for by, table in tables.items() if table.height}


def summary(found: Detection) -> dict[str, Any]:
    model, evidence, clips = found.model, found.model.evidence, found.clips
    tested = _flat(evidence.figures) | {
        "clips": evidence.clips,
        "positives": evidence.positives,
        "students": evidence.students,
        "base_rate": evidence.positives / evidence.clips,
        "repeats": evidence.repeats,
        "precision": evidence.precision,
        "recall": evidence.recall,
    }
    return {
        "clips": clips.height,
        "students": clips["student"].n_unique(),
        "flagged": int(clips["flagged"].sum()),
        "share_of_time": overall_share(clips),
        "label": model.rule,
        "method": model.method,
        "clip_seconds": model.recipe.clip_seconds,
        "idle_seconds": model.recipe.idle_seconds,
        "evaluation": tested,
        "baseline": _flat(evidence.baseline.figures),
        "steps": [
            {"step": step.name, **_flat(step.figures), "gain": step.gain and _flat(step.gain)}
            for step in evidence.steps
        ],
        "log_adds": evidence.log_adds and _flat(evidence.log_adds),
        "coders": [
            {"coders": list(pair.coders), "clips": pair.clips, "agreed": pair.agreed}
            | _bounded("kappa", pair.kappa)
            for pair in (found.coding.agreements if found.coding else [])
        ],
        "disagreements": found.coding
        and {"settled": found.coding.settled, "tied": found.coding.tied},
        "places": places(clips),
        "cautions": cautions(found),
        "predictors": _predictors(found),
        "left_out": model.left_out,
        "leaks": msgspec.to_builtins(_leaks(found)),
        **audit_report.summary(leak_audit(found), found.fairness, wording(found)),
        **account_summary(found.account),
    }


def _predictors(found: Detection) -> list[str]:
    return next(iter(found.model.detectors.values())).features


def _flat(figures: Figures) -> dict[str, float | None]:
    named = msgspec.structs.asdict(figures).items()
    return {key: value for name, own in named for key, value in _bounded(name, own).items()}


def _bounded(name: str, figure: Interval | None) -> dict[str, float | None]:
    values = msgspec.structs.astuple(figure) if figure else [None] * 3
    return dict(zip([name, f"{name}_low", f"{name}_high"], values, strict=True))


@dataclass
class _Timeline:
    """Two SVG paths of bars."""

    calm: str = ""
    flagged: str = ""


def _timelines(clips: pl.DataFrame, students: pl.Series) -> dict[str, _Timeline]:
    drawn = {student: _Timeline() for student in students}
    for bar in timelines(clips, students, STRETCHES).iter_rows(named=True):
        left = min(round(bar["left"] * WIDTH), WIDTH - 3)
        width = max(round(bar["right"] * WIDTH) - left - 1, 3)
        height = max(round(bar["probability"] * HEIGHT), 1)
        path = f"M{left} {HEIGHT}v-{height}h{width}v{height}z"
        if bar["flagged"]:
            drawn[bar["student"]].flagged += path
        else:
            drawn[bar["student"]].calm += path
    return drawn


def page(found: Detection, students: pl.DataFrame, simulated: bool) -> str:
    # Imported here because `check` must not wait for Matplotlib.
    from earlybell.report import behaviour_charts

    model, shown = found.model, students.head(STUDENTS_SHOWN)
    return render(
        "behaviour.html",
        found=found,
        simulated=simulated,
        headline=headline(found),
        trust=trust(found),
        cautions=cautions(found),
        students=shown.to_dicts(),
        all_students=students.height,
        students_open=STUDENTS_OPEN,
        timelines=_timelines(found.clips, shown["student"]),
        box=f"0 0 {WIDTH} {HEIGHT}",
        places={PLACES[by]: (by, rows) for by, rows in places(found.clips).items()},
        places_shown=PLACES_SHOWN,
        curves=behaviour_charts.curves(model.evidence),
        span=span,
        log_adds=log_adds(model.evidence),
        coding=coding(found),
        predictors=_predictors(found),
        left_out=grouped_by_reason(model.left_out),
        audit=audit_report.sections(leak_audit(found), found.fairness, wording(found)),
    )
