"""The findings in sentences, for the terminal and the page alike."""

from typing import TYPE_CHECKING

from earlybell.analyses.strategies.mixes import Rate
from earlybell.analyses.strategies.model import AMOUNT, BLURRED, SCORES, SHARES, Evidence
from earlybell.evaluation.detection import Interval
from earlybell.features.sequences import ALL
from earlybell.report.audit_report import Wording
from earlybell.words import counted, listing

if TYPE_CHECKING:
    from earlybell.analyses.strategies.analysis import Strategies

# The answer is known once this share of the risk's lead over chance is reached.
KNOWN = 0.9
BASIS = "A student is flagged whose risk is above the cut that gave the best kappa in learning."


def headline(found: "Strategies") -> str:
    activities = found.model.activities.values()
    archetypes = counted(sum(len(own.archetypes) for own in activities), "archetype")
    kinds = f", in {len(activities)} kinds of activity" * (len(activities) > 1)
    students = counted(found.sequences["who"].n_unique(), "student")
    return f"{archetypes} in {counted(found.sequences.height, 'sequence')} by {students}{kinds}"


def is_failing(found: "Strategies") -> bool:
    """Rather than stopping. A saved model's outcome holds where these files show none."""
    return bool(found.study.rule if found.study.stopped.count() else found.model.rule)


def outcome(found: "Strategies") -> Wording:
    if is_failing(found):
        return Wording(basis=BASIS)
    return Wording("Stopping rate", "Missed stops", BASIS)


def outcome_is(found: "Strategies") -> str:
    study = found.study
    if study.rule:
        return study.rule
    if len(study.phases) > 2:
        return f"no action in the last phase that the course has reached, here “{study.phases[-1]}”"
    return f"no action after the phase “{study.phases[0]}”"


def early_work(found: "Strategies") -> str | None:
    """What is predicted from, unless that is everything."""
    study = found.study
    if study.early.height == study.sequences.height:
        return None
    if study.first:
        return f"each student's first {counted(study.first, 'sequence')}".replace(" 1 ", " ")
    return f"the phase “{study.phases[0]}”"


def _basis(found: "Strategies") -> list[str]:
    study, said = found.study, []
    if len(study.phases) > 1:
        said.append(f"The phases, in order: {', '.join(f'“{name}”' for name in study.phases)}.")
    if (early := early_work(found)) and not found.obstacle:
        said.append(f"The risk is from {early}.")
        if study.first and found.is_learned:
            said.append(
                "Nearly everyone has that many, and with more, having stopped would predict "
                "itself. To choose what is early, add a phase column or give --week N."
            )
    if study.stopped.count() and not study.rule:
        said.append(f"Stopping is {outcome_is(found)}.")
    return said


def goes_with(found: "Strategies", own: Rate | None) -> str | None:
    words = ("failing", "passing") if is_failing(found) else ("stopping", "persisting")
    return words[own.leans < 0] if own and own.leans else None


def rate(own: Rate | None) -> str:
    if own is None:
        return "too few to tell"
    return f"{own.rate.value:.0%} ({own.rate.low:.0%} to {own.rate.high:.0%})"


def figure(own: Interval) -> str:
    return f"{own.value:.3f} ({own.low:.3f} to {own.high:.3f})"


def known_after(evidence: Evidence) -> int | None:
    whole = evidence.figures.auc
    enough = 0.5 + KNOWN * (whole.value - 0.5)
    lengths = [length for length, own in evidence.early.items() if own.value >= enough]
    return min(lengths) if lengths and whole.low > 0.5 else None


def trust(found: "Strategies") -> list[str]:
    evidence, predictor = found.model.evidence, found.model.predictor
    if found.obstacle or not (evidence and predictor):
        return [*_basis(found), f"There is no risk, because {found.obstacle}."]
    own, aucs = evidence.figures, {name: m.auc.value for name, m in evidence.methods.items()}
    whose = "" if found.is_learned else " of the class that the model learned from"
    scores = f"scores alone {aucs[SCORES]:.3f}" if SCORES in aucs else None
    beside = [f"Archetype shares alone give {aucs[SHARES]:.3f}", scores]
    said = [
        f"The risk, on {evidence.students:,} unseen students{whose}: AUC {figure(own.auc)}, "
        f"kappa {own.kappa.value:.2f}, accuracy {own.accuracy.value:.0%}.",
        listing(filter(None, [*beside, f"the amount of work alone {aucs[AMOUNT]:.3f}"]))
        + ". There are no earlier scores to compare with" * (scores is None)
        + ".",
    ]
    said.append(f"New students get the method that did best in learning: {predictor.method}.")
    if evidence.early:
        known = known_after(evidence)
        length = known or max(evidence.early)
        said.append(
            f"Action patterns {counted(length, 'action')} into each sequence give an AUC of "
            f"{evidence.early[length].value:.3f}, beside the risk's {own.auc.value:.3f}"
            + ", so most of what the risk tells is known by then" * bool(known)
            + "."
        )
    return _basis(found) + said


def cautions(found: "Strategies") -> list[str]:
    evidence, study = None if found.obstacle else found.model.evidence, found.study
    said = [f"No risk in {course}, because {why}." for course, why in found.withheld.items()]
    if evidence and evidence.figures.auc.low <= 0.5:
        said.append("The risk did not clearly beat chance, so do not act on it.")
    if evidence and (absent := found.students.height - study.early["who"].n_unique()):
        said.append(
            f"No risk for {counted(absent, 'student')} with no early sequence. They end "
            "students.csv, and may need a word most of all."
        )
    if study.work.is_dated and (study.work.actions["at"] % 86_400 == 0).all():
        said.append("The log has only dates, so the order within a day is that of its rows.")
    return said


def samples(found: "Strategies") -> list[str]:
    said = []
    for kind, own in found.model.activities.items() if found.is_learned else []:
        where = "" if kind == ALL else f" in {kind}"
        if own.clustered < own.distinct:
            said.append(
                f"A weighted sample of {own.clustered:,} of the {own.distinct:,} distinct "
                f"sequences{where} was clustered, and the rest were assigned."
            )
        if own.overlap > BLURRED:
            said.append(
                f"The archetypes{where} shade into one another: {own.overlap:.0%} of the sequences "
                "lie near a border, and another seed may draw the borders elsewhere."
            )
    return said
