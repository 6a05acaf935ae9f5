"""Missed and late work, days in hand, and marks."""

import polars as pl

from earlybell.features.enrolment import decay
from earlybell.features.standing import centred_rank
from earlybell.tables import ENROLMENT, Tables, is_session

TASK = ["course", "task"]

# Without a deadline, a task is owed from two days after two thirds of the class handed it in.
QUORUM = 2 / 3
GRACE = pl.duration(days=2)

owed, done, score = pl.col("owed"), pl.col("done"), pl.col("score")
is_done, is_late = pl.col("is_done"), pl.col("is_late")
# Known to be done from a mark or a tick, with no time of hand-in.
is_undated = is_done.fill_null(False) & pl.col("handed_in").is_null()


def tasks(known: Tables, enrolled: pl.DataFrame) -> pl.LazyFrame:
    """The submissions that count, each with whether it is `owed` and `done`.

    Excused work does not count, nor does work not handed in that fell due before enrolment.
    """
    students = enrolled.lazy().select(*ENROLMENT, "row", "cutoff", "late_enrolment", "class_size")
    first = pl.coalesce("first_submitted", "submitted")
    # Each of these times records when something first happened, so later edits cannot move them.
    handed_in = pl.when(pl.col("retracted").is_null()).then(first).otherwise("resubmitted")
    is_shown_done = pl.col("handed_in").is_not_null() | (score > 0) | is_done
    work = (
        _with_the_unlisted(known.submissions.filter(~is_session()), enrolled)
        .filter(~pl.col("excused").fill_null(False))
        .join(students, on=ENROLMENT)
        .with_columns(handed_in=handed_in)
        .with_columns(done=(is_shown_done | pl.col("is_presumed")).fill_null(False))
        .with_columns(by_marks=(2 * is_undated.sum() > done.sum()).over(TASK))
    )
    before_enrolment = (pl.col("deadline") < pl.col("late_enrolment")).fill_null(False)
    # A list of late work dates only the late, whose times then compare with nobody's.
    is_mostly_undated = pl.col("by_marks") | pl.col("is_presumed").any().over(TASK)
    is_dated_alike = ~(is_late.fill_null(False) & is_mostly_undated)
    return (
        _with_deadlines(work)
        .filter(done | ~before_enrolment)
        .with_columns(
            owed=(pl.col("deadline") <= pl.col("cutoff")) | _is_shown_over(),
            is_zero=(score == 0).fill_null(False),
            score=pl.when(done).then(score),
            in_hand=pl.when(~before_enrolment, is_dated_alike).then(_days("deadline", "handed_in")),
        )
        .with_columns(owed_done=pl.when(owed).then(done).mean().over(TASK))
        # A task that nobody handed in was not collected here.
        .filter(~owed | (pl.col("owed_done") > 0))
    )


def _with_deadlines(work: pl.LazyFrame) -> pl.LazyFrame:
    """`deadline` is the stated one, or else the time by which the class had done the task."""
    never_yet = pl.col("cutoff") + GRACE
    quorum = (
        work.filter(pl.col("due").is_null())
        .group_by(TASK)
        .agg(
            quorum=pl.col("handed_in").fill_null(never_yet).quantile(QUORUM, "higher") + GRACE,
            marked=_has_result().mean() >= 0.5,
        )
    )
    assumed = pl.when("marked").then(pl.min_horizontal("quorum", "cutoff")).otherwise("quorum")
    return work.join(quorum, on=TASK, how="left").with_columns(deadline=pl.coalesce("due", assumed))


def _has_result() -> pl.Expr:
    """A mark or tick, unless a time of hand-in tells better when the task is owed."""
    return (
        pl.when(is_done.is_null())
        .then(score.is_not_null() | pl.col("is_presumed"))
        .otherwise(pl.col("handed_in").is_null())
    )


def _is_shown_over() -> pl.Expr:
    """A deadline may lie beyond the last date in the files, and yet the results show it passed."""
    is_marked = pl.col("by_marks") & (_has_result().mean().over(TASK) >= 0.5)
    is_called_in = (done | is_done.is_not_null()) & (~is_done).any().over(TASK)
    # Well before a deadline, "no" is only "not yet". But if half the class has met it, the files
    # are newer than their dates.
    is_far_off = (pl.col("due") > pl.col("cutoff") + GRACE).fill_null(False)
    is_met = done.mean().over(TASK) >= 0.5
    return (is_marked | is_called_in) & (~is_far_off | is_met)


def _with_the_unlisted(work: pl.DataFrame, enrolled: pl.DataFrame) -> pl.LazyFrame:
    """Where all that is known of a task is who missed it or was late, the rest are `is_presumed`
    to have handed it in."""
    is_exception = (is_late | ~is_done).fill_null(False)
    is_known = pl.any_horizontal(
        pl.col("submitted", "first_submitted", "score", "is_done").is_not_null()
    )
    listed = (
        work.group_by(TASK)
        .agg(is_listed=is_exception.any() & (is_exception | ~is_known).all())
        .filter("is_listed")
    )
    if listed.is_empty():
        return work.lazy().with_columns(is_presumed=False)
    everyone = enrolled.select(ENROLMENT).join(listed.select(TASK), on="course")
    unlisted = everyone.join(work, on=[*ENROLMENT, "task"], how="anti")
    return (
        pl.concat([work, unlisted], how="diagonal")
        .lazy()
        .join(listed.lazy(), on=TASK, how="left")
        .with_columns(is_presumed=pl.col("is_listed").fill_null(False) & ~is_known)
    )


def work(counted: pl.LazyFrame) -> pl.LazyFrame:
    """One row for each student who has any task."""
    # Even a task that carries no marks says something about the student.
    importance = (pl.col("weight") / pl.col("weight").filter(owed).mean().over("course")).fill_nan(
        None
    ).fill_null(1) + 0.1
    by_the_clock = pl.when(pl.col("due").is_not_null()).then(pl.col("in_hand") < 0)
    # Where some work is noted as late, work without the note was in time.
    unremarked = pl.when(done & is_late.any().over("course")).then(False)
    late = pl.when(owed).then(pl.coalesce(is_late, by_the_clock, unremarked))
    fading = decay(_days("cutoff", "deadline").clip(0), 28)
    rows = counted.with_columns(
        importance=importance.clip(0, 10),
        late=late,
        hand_in_rank=centred_rank(pl.when(owed).then("in_hand"), TASK),
        mark_rank=centred_rank(score, TASK),
        mark_lead=score - score.mean().over(TASK),
        mark_spread=(score.std(ddof=0) + score.max() / 20).over(TASK),
        share_done=done.sum().over(TASK) / pl.col("class_size"),
    ).with_columns(
        stake=owed * pl.col("importance") * pl.col("owed_done").fill_null(0) ** 2 * fading,
        mark_stake=pl.when(score.is_not_null()).then(pl.col("importance") * fading),
        # Where most hand-ins are dated after the deadline, the date is not the student's doing.
        late=pl.when(pl.col("late").mean().over(TASK) < 0.5).then("late"),
    )
    stake, mark_stake, lead = pl.col("stake"), pl.col("mark_stake"), pl.col("mark_lead")
    return rows.group_by("row").agg(
        tasks_owed=owed.sum(),
        tasks_done=(done & ~pl.col("is_presumed")).sum(),
        tasks_presumed=pl.sum("is_presumed"),
        tasks_missed=(owed & ~done).sum(),
        tasks_late=pl.col("late").sum(),
        tasks_timed=pl.col("late").count(),
        tasks_marked=score.count(),
        tasks_in_gradebook=(is_done & score.is_not_null()).sum(),
        missed_share=((stake * ~done).sum() / stake.sum()).fill_nan(None),
        late_share=pl.col("late").mean(),
        days_in_hand=pl.when(owed).then(pl.col("in_hand").clip(-14, 14)).mean(),
        promptness=pl.col("hand_in_rank").mean(),
        work_ahead=((done & ~owed & ~is_undated) * pl.col("share_done")).sum(),
        mean_mark=score.mean(),
        mark_rank=((pl.col("mark_rank") * mark_stake).sum() / mark_stake.sum()).fill_nan(None),
        mark_lead=((lead / pl.col("mark_spread") * mark_stake).sum() / mark_stake.sum()).fill_nan(
            None
        ),
    )


def excused(known: Tables, enrolled: pl.DataFrame) -> pl.LazyFrame:
    counts = known.submissions.lazy().group_by(ENROLMENT).agg(tasks_excused=pl.sum("excused"))
    return enrolled.lazy().join(counts, on=ENROLMENT).select("row", "tasks_excused")


def _days(later: str, earlier: str) -> pl.Expr:
    return (pl.col(later) - pl.col(earlier)).dt.total_seconds() / 86_400
