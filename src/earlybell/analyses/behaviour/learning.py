"""From a study's coded clips to a model with its evidence."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import msgspec
import numpy as np
import polars as pl

from earlybell.analyses.behaviour import auditing
from earlybell.analyses.behaviour.encoding import features_of, matrix, names_in
from earlybell.analyses.behaviour.evidence import Trial, weigh
from earlybell.analyses.behaviour.model import ON_BOTH, ON_LOG, ON_READY, BehaviourModel, Detector
from earlybell.analyses.behaviour.predictors import MOST_KINDS, Chooser, common_values
from earlybell.analyses.behaviour.request import Request
from earlybell.analyses.behaviour.testing import Coded, HeldOut, fit_detector
from earlybell.errors import InputError
from earlybell.evaluation.families import duplicates, members, together
from earlybell.evaluation.leaks import ID, Leak
from earlybell.features.clips import CONTEXT, READY, Recipe
from earlybell.learn.blend import NOBODY
from earlybell.learn.resampling import FOLDS
from earlybell.progress import track
from earlybell.readers.clips.study import Study
from earlybell.readers.rules import Rule
from earlybell.readers.sheet import key
from earlybell.words import counted, listing

SORTED_ROWS = Leak(
    "row order",
    ID,
    "the log has no times and is sorted by the label, so the preceding context was not used. To "
    "have it, give the rows in the order in which they happened",
    True,
)


@dataclass(frozen=True)
class Learned:
    model: BehaviourModel
    # The features of all clips, coded or not.
    groups: dict[str, pl.DataFrame]
    # The clips that were learned from, with their `family`, and their held-out probabilities.
    labels: pl.DataFrame
    held: HeldOut
    families: list[list[str]]


def learn(study: Study, labels: pl.DataFrame, request: Request) -> Learned:
    _refuse_too_few(labels, labels["student"], "student", request)
    chooser, recipe = _recipe(study, labels, request)
    groups = features_of(study, recipe)
    if READY not in groups and not (has_log := study.clips["has_log"].gather(labels["row"])).all():
        lacking = counted(int((~has_log).sum()), "coded clip")
        study.account.notes.append(f"Not learned from: {lacking} with no actions in the log.")
        return learn(study, labels.filter(has_log), request)

    of_coded = {name: table[labels["row"]] for name, table in groups.items()}
    naive_table = matrix(of_coded, names_in(groups, groups))
    is_sorted = auditing.is_sorted_by_label(study, labels)
    if is_sorted:
        del groups[CONTEXT], of_coded[CONTEXT]
    own = [table for name, table in of_coded.items() if name != CONTEXT]
    families = auditing.student_families(study, labels, pl.concat(own, how="horizontal"))
    family = labels.join(families, "student", "left", maintain_order="left")["family"]
    coded = Coded(
        labels["positive"].to_numpy(),
        together(labels["student"], family),
        request.chosen_method,
        request.seed,
    )
    _refuse_too_few(labels, pl.Series(coded.groups), "distinct student", request)
    evidence, held = weigh(Trial(of_coded, coded), families.height)

    table = matrix(of_coded, names_in(groups, groups))
    naive = None
    if chooser.copies or family.count() or is_sorted:
        by_student = replace(coded, groups=together(labels["student"]))
        leaking = auditing.with_copies(naive_table, chooser.copies)
        naive = auditing.short_test(leaking, by_student, "Testing without the audit")
    shuffled_auc, survives = auditing.shuffled(table, coded)

    detectors = {}
    for needs, wanted in track(_detectors_for(list(groups)).items(), "Learning from all clips"):
        names = names_in(groups, wanted)
        detectors[needs] = fit_detector(matrix(of_coded, names), names, coded)
    if evidence.may_be_chance:
        detectors = {n: msgspec.structs.replace(d, threshold=NOBODY) for n, d in detectors.items()}
        held = replace(held, thresholds=np.full_like(held.thresholds, NOBODY))
    model = BehaviourModel(
        rule=request.label or "",
        method=coded.method,
        columns=_named_by_hand(study, request),
        recipe=_only_for(detectors.values(), recipe),
        detectors=detectors,
        evidence=msgspec.structs.replace(evidence, naive_auc=naive, shuffled_auc=shuffled_auc),
        left_out=chooser.left_out,
        leaks=[
            *chooser.leaks,
            *([SORTED_ROWS] if is_sorted else []),
            *duplicates(families["family"], study.headers["student"]),
            *auditing.telling_ids(study, labels, chooser.ids, coded),
            *survives,
        ],
    )
    labels = labels.with_columns(family=coded.groups)
    return Learned(model, groups, labels, held, members(families["family"], families["student"]))


def _named_by_hand(study: Study, request: Request) -> dict[str, str]:
    """Of two headers for one thing, the observers' is not needed again."""
    pairs = request.options.column_pairs
    read = {ours: own for ours, own in pairs if key(own) == key(study.headers.get(ours, ""))}
    return request.options.column | read | {"label": study.headers["label"]}


def _recipe(study: Study, labels: pl.DataFrame, request: Request) -> tuple[Chooser, Recipe]:
    barred = dict.fromkeys(map(key, request.audit), "audited")
    barred |= dict.fromkeys(map(key, request.options.ignore), "ignored as asked")
    rule = Rule.parse(request.label or "", [study.headers["label"]])
    chooser = Chooser(labels, rule, barred, set(map(key, request.use)), study.headers.get("item"))
    actions = study.actions
    of_log, kinds = None, []
    if actions is not None:
        of_log = chooser.choose(actions, "The log")
        if chooser.allows_kinds(actions, study.headers.get("action", "action")):
            kinds = common_values(actions["action"], actions["student"], MOST_KINDS)
    of_clips = chooser.choose(study.clips.filter("has_ready"), "The table of clips")
    has_ready = bool(of_clips.numbers or any(of_clips.categories.values()))
    if actions is None and not has_ready:
        gone = listing(f'"{name}" is {why}' for name, why in chooser.left_out.items())
        raise InputError(
            f"The clips have no column to predict from{': ' * bool(gone)}{gone}. Add the action "
            "log, or columns of features."
        )
    seconds = request.seconds_of_a_clip, request.seconds_to_idle
    return chooser, Recipe(*seconds, kinds, of_log, of_clips if has_ready else None)


def _only_for(detectors: Iterable[Detector], recipe: Recipe) -> Recipe:
    """A later log need have only the columns that the detectors kept."""
    kept = [name for detector in detectors for name in detector.features]
    of_log, of_clips = (own and own.behind(kept) for own in (recipe.of_log, recipe.of_clips))
    return msgspec.structs.replace(recipe, of_log=of_log, of_clips=of_clips)


def _detectors_for(groups: list[str]) -> dict[str, list[str]]:
    of_log = [group for group in groups if group != READY]
    if READY not in groups:
        return {ON_LOG: of_log}
    return {ON_BOTH: groups, ON_LOG: of_log, ON_READY: [READY]} if of_log else {ON_READY: groups}


def _refuse_too_few(labels: pl.DataFrame, owners: pl.Series, noun: str, request: Request) -> None:
    yes, no = (owners.filter(rows).n_unique() for rows in (labels["positive"], ~labels["positive"]))
    if min(yes, no) >= FOLDS:
        return
    cause = "too few students to test on new ones" if yes and no else "only one class"
    raise InputError(
        f"By --label {request.label}, the behaviour is seen in {counted(yes, noun)} and its "
        f"absence in {no:,}, which is {cause}. The {FOLDS} folds, grouped by student, need at "
        f"least {FOLDS} of each. Code clips of more students, or check --column student=NAME."
    )
