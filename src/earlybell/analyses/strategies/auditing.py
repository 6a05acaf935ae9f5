"""Finding actions and scores that give the outcome away, and students who are copies."""

from dataclasses import dataclass

import polars as pl

from earlybell.analyses.strategies.study import Study
from earlybell.evaluation.copied_logs import log_families
from earlybell.evaluation.families import as_families, together
from earlybell.evaluation.leaks import COPY, Leak, are_slips, restatement, why_the_same_mark
from earlybell.readers.ordinary.columns import as_number
from earlybell.readers.rules import Rule
from earlybell.words import listing

# A final answer's mark is among so many last actions of a student's work.
ENDING = 2
PURE = 0.9
# Short logs agree by chance, and so do those whose clock only counts the steps.
FEWEST_GAPS = 10
# Stands for the log's scores among the actions that are unseen.
SCORE = "\x1fscore"

ACTIONS, STOPPED = pl.col("actions"), pl.col("stopped")
IS_LAST = pl.col("who").is_last_distinct()


@dataclass(frozen=True)
class Restating:
    leaks: list[Leak]
    anywhere: list[str]
    at_end: list[str]
    marks: list[str]


def restating(study: Study) -> Restating:
    """Nothing done early can restate an absence later on, so only --fail has actions audited."""
    # Beyond the first sequences too: a certificate is among them only for the quickest.
    early = study.first_phase
    early = early.with_columns(study.stopped.gather(early["who"])).drop_nulls("stopped")
    last, found = early.filter(IS_LAST), Restating([], [], [], [])
    for column in study.marks:
        if leak := _as_score(column.gather(last["who"]), last, study):
            found.leaks.append(leak)
            found.marks.append(column.name)
    if study.rule is None:
        return found
    if last["score"].count() and (leak := _as_score(last["score"], last, study)):
        found.leaks.append(leak)
        # It may be a final mark, which stands on all of a student's rows.
        is_constant = early.select(pl.col("score").drop_nulls().n_unique().over("who").max() == 1)
        (found.anywhere if is_constant.item() else found.at_end).append(SCORE)
    for place in range(1, ENDING + 1):
        final = last.select(ACTIONS.list.get(-place, null_on_oob=True), STOPPED)
        if leak := restatement(final["actions"], final["stopped"]):
            rates = final.drop_nulls().group_by("actions").agg(STOPPED.mean()).sort("actions")
            kinds = rates.filter(~STOPPED.is_between(1 - PURE, PURE))["actions"].to_list()
            found.leaks.append(Leak(f"last action: {listing(kinds, 4)}", COPY, leak.finding, True))
            found.at_end.extend(kinds)
            break
    for kind, wrong in _markers(early, last["stopped"]):
        if kind not in found.at_end:
            right = (
                f"alone it tells the outcome of {last.height - wrong:,} of {last.height:,} students"
            )
            found.leaks.append(Leak(f"action: {kind}", COPY, right, True))
            found.anywhere.append(kind)
    return found


def _as_score(scores: pl.Series, last: pl.DataFrame, study: Study) -> Leak | None:
    """A score may restate the outcome, or the mark that --fail takes it from."""
    if study.rule:
        about = study.work.about
        marks = as_number(about[Rule.parse(study.rule, about.columns).column])
        if finding := why_the_same_mark(scores, marks.gather(last["who"])):
            return Leak(scores.name, COPY, finding, True)
    return restatement(scores, last["stopped"])


def _markers(early: pl.DataFrame, stopped: pl.Series) -> list[tuple[str, int]]:
    """Actions such as "certificate": done once, by those with one outcome and hardly any others."""
    failures, passes = int(stopped.sum()), int((~stopped).sum())
    done = early.explode("actions", empty_as_null=False).group_by("who", "actions", "stopped").len()
    kinds = done.group_by("actions").agg(
        lead=(2 * STOPPED.cast(pl.Int64) - 1).sum(), times=pl.median("len")
    )
    wrong = pl.min_horizontal(failures - pl.col("lead"), passes + pl.col("lead"))
    is_marker = are_slips(wrong, pl.lit(min(failures, passes))) & (pl.col("times") == 1)
    return kinds.filter(is_marker).select("actions", wrong).sort("actions").rows()


def without(early: pl.DataFrame, anywhere: list[str], at_end: list[str]) -> pl.DataFrame:
    """A sequence with nothing left keeps one blank action, so that its student keeps a risk."""
    if not (anywhere or at_end):
        return early
    # A last action that is a mark is part of its sequence's score, too.
    is_fair = ~(IS_LAST & bool(at_end)) & (SCORE not in anywhere)
    early = early.with_columns(pl.when(is_fair).then("score"))
    steps = early.with_row_index().explode("actions", "seconds", empty_as_null=False)
    is_ending = pl.int_range(pl.len(), 0, -1).over("who") <= ENDING
    is_unseen = ACTIONS.is_in(anywhere) | (is_ending & ACTIONS.is_in(at_end))
    kept = steps.filter(~is_unseen).group_by("index").agg("actions", "seconds")
    # The last action has no next one, whether or not there was one to leave out.
    timed = pl.col("seconds").list.shift(1).list.shift(-1)
    return (
        early.drop("actions", "seconds")
        .with_row_index()
        .join(kept, "index", "left", maintain_order="left")
        .with_columns(ACTIONS.fill_null([""]), timed.fill_null(pl.lit([None], pl.List(pl.Float64))))
        .drop("index")
    )


def copies(study: Study, who: pl.Series) -> pl.Series:
    """The family of each of these students. Times must agree, since many honestly act alike."""
    gaps = pl.col("at").diff().round(3).n_unique().over("who")
    timed = study.work.actions.filter(gaps >= FEWEST_GAPS)
    if study.work.is_dated and timed.height:
        events = timed.select("action", "item", student="who", time="at")
        return log_families(events, who.to_frame("student"))
    # Seconds since the start are much alike for everyone, so only a whole log's agreeing counts.
    logs = timed.group_by("who").agg(log=pl.struct("action", "at").hash().sum())
    own = who.to_frame("who").join(logs, "who", "left", maintain_order="left")["log"]
    return as_families(together(own))
