"""The whole analysis: read the study, learn or take a detector, and score every clip."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import msgspec
import numpy as np
import polars as pl

from earlybell.analyses.behaviour.coders import Coding, settle
from earlybell.analyses.behaviour.encoding import features_of, matrix
from earlybell.analyses.behaviour.model import ON_BOTH, ON_LOG, ON_READY, BehaviourModel
from earlybell.analyses.behaviour.request import Request
from earlybell.errors import InputError
from earlybell.evaluation.fairness import Fairness, audit_fairness
from earlybell.features.clips import READY
from earlybell.readers.clips.roles import OWN
from earlybell.readers.clips.study import OWN_COLUMNS, Study, read_study
from earlybell.readers.ordinary.columns import as_text
from earlybell.readers.sheet import match, unknown_column
from earlybell.readers.sources import Source
from earlybell.tables import Account
from earlybell.words import counted

TIMING = {"time", "duration"}


@dataclass(frozen=True)
class Detection:
    model: BehaviourModel
    # clip, student, probability, flagged, label, start, seconds, item and action.
    clips: pl.DataFrame
    fairness: list[Fairness]
    account: Account
    # The rest is known only where the detector was learned in this run.
    coding: Coding | None = None
    families: list[list[str]] = field(default_factory=list)
    # With a saved detector: the log has none of the kinds of action that it knows.
    has_unknown_kinds: bool = False


def from_labels(sources: Sequence[Source], request: Request) -> Detection:
    study = read_study(sources, request.options, request.label, request.seconds_of_a_clip)
    _refuse_unknown(study, "--use", request.use, ["action"])
    ignored = [name for name in request.options.ignore if not match(name, study.of_coders)]
    _refuse_unknown(study, "--ignore", ignored, study.headers.keys() - TIMING)
    audited = [_column(study, name, "--audit") for name in request.audit]
    study = _with_students_columns(study, request.use)
    labels, coding = settle(study, request.seed)

    # Imported here, after the quick checks, because scikit-learn takes a second to load.
    from earlybell.analyses.behaviour.learning import learn

    learned = learn(study, labels, request)
    clips, rows = _scored(study, learned.model, learned.groups), learned.labels["row"]
    probability = learned.held.probabilities.mean(axis=0)
    flagged = probability >= learned.held.thresholds.mean(axis=0)
    clips = clips.with_columns(
        clips["probability"].scatter(rows, probability),
        clips["flagged"].scatter(rows, flagged),
        clips["label"].scatter(rows, learned.labels["positive"]),
    )
    tested = clips[rows].rename({"label": "outcome"}).with_columns(learned.labels["family"])
    fairness = audit_fairness(tested, pl.DataFrame(audited)[rows]) if audited else []
    clips = _without_unscored(clips, study.account)
    return Detection(learned.model, clips, fairness, study.account, coding, learned.families)


def from_model(model: BehaviourModel, sources: Sequence[Source], request: Request) -> Detection:
    request.refuse_to_change(model)
    recipe = model.recipe
    needed = [*(recipe.of_log.names if recipe.of_log else []), *request.audit]
    study = read_study(sources, request.options, None, recipe.clip_seconds, model.columns, needed)
    audited = [_column(study, name, "--audit") for name in request.audit]
    if recipe.of_clips:
        study = _with_students_columns(study, recipe.of_clips.names)
        has_ready = any(match(OWN + name, study.clips.columns) for name in recipe.of_clips.names)
        if not has_ready and recipe.of_log and study.actions is not None:
            recipe = msgspec.structs.replace(recipe, of_clips=None)
    elif study.actions is None:
        raise InputError(
            "The detector learned from an action log, and the files hold none. Add it."
        )
    clips = _scored(study, model, features_of(study, recipe))
    is_scored = clips["probability"].is_not_null()
    clips = _without_unscored(clips, study.account)
    fairness = audit_fairness(clips, pl.DataFrame(audited).filter(is_scored)) if audited else []
    is_unknown = _has_unknown_kinds(study, recipe.kinds)
    return Detection(model, clips, fairness, study.account, has_unknown_kinds=is_unknown)


def _has_unknown_kinds(study: Study, known: list[str]) -> bool:
    if study.actions is None or not known:
        return False
    return not as_text(study.actions["action"].unique()).is_in(known).any()


def _scored(study: Study, model: BehaviourModel, groups: dict[str, pl.DataFrame]) -> pl.DataFrame:
    """Each clip by the detector for what is known of it."""
    clips = study.clips
    has_log = clips["has_log"].to_numpy() & bool(groups.keys() - {READY})
    has_ready = clips["has_ready"].to_numpy() & (READY in groups)
    cases = {
        ON_BOTH: has_log & has_ready,
        ON_LOG: has_log & ~has_ready,
        ON_READY: has_ready & ~has_log,
    }
    probability, flagged = np.full(clips.height, np.nan), np.zeros(clips.height, bool)
    for needs, rows in cases.items():
        if rows.any():
            detector = model.detectors[needs]
            own = groups if rows.all() else {name: t.filter(rows) for name, t in groups.items()}
            probability[rows] = detector.probabilities(matrix(own, detector.features))
            flagged[rows] = probability[rows] >= detector.threshold
            if needs != ON_BOTH and ON_BOTH in model.detectors:
                known = "log" if needs == ON_LOG else "ready features"
                study.account.notes.append(
                    f"For {counted(int(rows.sum()), 'clip')} only the {known} could be used, by a "
                    "detector that learned from that alone. The figures are for both together."
                )
    return clips.select(
        "clip",
        "student",
        pl.Series("probability", probability, nan_to_null=True),
        pl.Series("flagged", flagged),
        pl.lit(None, pl.Boolean).alias("label"),
        *("start", "seconds", "item", "action"),
    )


def _without_unscored(clips: pl.DataFrame, account: Account) -> pl.DataFrame:
    if unscored := clips["probability"].null_count():
        account.notes.append(f"Not scored: {counted(unscored, 'clip')} with nothing to go on.")
    return clips.drop_nulls("probability")


def _refuse_unknown(study: Study, option: str, names: list[str], roles: Iterable[str]) -> None:
    """The option may name the user's own columns, and those that are read in these roles."""
    allowed = [study.headers[role] for role in roles if role in study.headers]
    for name in names:
        if not match(name, allowed):
            _column(study, name, option)


def _column(study: Study, name: str, option: str) -> pl.Series:
    """One of the user's columns, from whichever table has it, with a value for each clip."""
    tables = [study.clips, study.about_students, study.actions]
    known: list[str] = []
    for table in (table for table in tables if table is not None):
        own = [column.removeprefix(OWN) for column in table.select(OWN_COLUMNS).columns]
        if found := match(name, own):
            if table is study.actions:
                firsts = table.group_by("key").agg(pl.col(OWN + found).first(ignore_nulls=True))
                table = study.clips.select("key").join(firsts, "key", "left", maintain_order="left")
            return table[OWN + found].alias(found)
        known += own
    if found := match(name, study.of_coders):
        raise InputError(
            f'{option}: "{found}" of {study.of_coders[found]} is known only for what was coded. '
            "Put it in the log, or give it one value for each student."
        )
    if found := match(name, study.headers.values()):
        role = next(role for role, header in study.headers.items() if header == found)
        raise InputError(f'{option}: "{found}" is read as the {role}. Leave the option out.')
    raise unknown_column(option, name, known)


def _with_students_columns(study: Study, names: list[str]) -> Study:
    """Those of the columns that a table of students has join the ready features."""
    about = study.about_students
    found = [match(OWN + name, about.columns) for name in names]
    columns = [about[c] for c in dict.fromkeys(found) if c and not match(c, study.clips.columns)]
    if not columns:
        return study
    has_any = pl.any_horizontal("has_ready", *(column.is_not_null() for column in columns))
    return replace(study, clips=study.clips.with_columns(*columns, has_ready=has_any))
