"""Fit the starter model on OULAD's runs before 2014J: python scripts/fit_starter.py OULAD_FOLDER

The record of trust that ships with it comes from leaving each subject out in turn, once for each
kind of evidence that a teacher may have.
"""

import sys
from dataclasses import replace
from pathlib import Path

import msgspec
import polars as pl

import earlybell
from earlybell.analyses.risk.backtest import backtest, by_week, trust_by_week
from earlybell.analyses.risk.capacity import Capacity
from earlybell.analyses.risk.count.fitting import fit_count, with_signals
from earlybell.analyses.risk.history import replay
from earlybell.analyses.risk.logistic import EVIDENCE, LAST_WEEK_FOR_RANKS, fit_ranks
from earlybell.analyses.risk.scoring import STARTER_FILE
from earlybell.evaluation.splits import Split
from earlybell.modelfile import Card, CountModel, CountWeek, Extras, Norm, encode
from earlybell.tables import ENROLMENT, Tables, end_of_week

CREDIT = (
    "The starter model was fitted on the Open University Learning Analytics Dataset "
    "(Kuzilek, Hlosta and Zdrahal, 2017; CC BY 4.0)."
)


def with_only(evidence: str, tables: Tables) -> Tables:
    """The tables as a teacher with less to go on would have them."""
    events, work = tables.events, tables.submissions
    if "marks" not in evidence:
        work = work.with_columns(pl.when(False).then("score"))
    if evidence == "activity+work":  # as in a Moodle log, which has no deadlines either
        work = work.with_columns(pl.when(False).then("due"), pl.when(False).then("weight"))
    return replace(
        tables,
        events=events if "activity" in evidence else events.clear(),
        submissions=work if "work" in evidence else work.clear(),
    )


def subjects_left_out(rows: pl.DataFrame, tables: Tables) -> list[Split]:
    subject = rows.join(tables.courses, on="course", maintain_order="left")["subject"]
    return [Split(subject != name, subject == name) for name in subject.unique().sort()]


def for_any_school(count: CountModel) -> CountModel:
    """Without OULAD's own subjects and seasons."""
    weeks = {
        number: CountWeek(
            Norm(week.rate.unseen),
            {
                name: msgspec.structs.replace(signal, norm=Norm(signal.norm.unseen))
                for name, signal in week.signals.items()
            },
        )
        for number, week in count.weeks.items()
    }
    return CountModel(count.students, weeks)


def main(folder: Path) -> None:
    oulad = earlybell.read(folder)
    past = oulad.only([name for name in oulad.courses["course"] if not name.endswith("2014J")])
    past = replace(past, courses=past.courses.with_columns(end=end_of_week(LAST_WEEK_FOR_RANKS)))
    rows = replay(past, Extras())
    model = fit_ranks(rows)

    trust = []
    for evidence in EVIDENCE:
        seen = replay(with_only(evidence, past), Extras())
        tested = backtest(seen, subjects_left_out(seen, past), fit_ranks, seed=0)
        # Each record is for classes that really had this evidence in that week.
        classes = seen.filter(evidence=evidence).select("course", "week").unique()
        predictions = tested.predictions.join(classes, on=["course", "week"])
        trust += trust_by_week(by_week(predictions, Capacity()), evidence)

    courses, students = past.courses["course"].to_list(), rows.n_unique(ENROLMENT)
    card = Card(courses, students, "with each subject left out", trust, CREDIT)
    count = for_any_school(fit_count(with_signals(rows), prior=None))
    STARTER_FILE.write_bytes(encode(msgspec.structs.replace(model, card=card, count=count)))
    print(f"Wrote {STARTER_FILE}: {students:,} students in {len(courses)} runs.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
