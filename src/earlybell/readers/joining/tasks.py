"""One task across files: its name, its usual deadline, and what its marks are out of."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

import polars as pl

from earlybell.readers.joining.zones import refuse_shifted_hand_ins
from earlybell.readers.parts import Part, Work, stack
from earlybell.tables import ENROLMENT, ID, NUMBER, OFFSET_SUFFIX, TIME, Account
from earlybell.words import listing, number

TASK = ["course", "task"]
DUE_OFFSET = "due" + OFFSET_SUFFIX
FACTS = {"course": ID, "task": ID, "due": TIME, "maximum": NUMBER, "slack": pl.Duration("us")}
FEWEST_TO_SHOW_A_SCALE = 4
USUAL_MAXIMA = [1, 5, 10, 20, 25, 30, 40, 50, 100]


def name_tasks(
    work: list[Work], described: list[Part], stated: pl.DataFrame, account: Account
) -> pl.DataFrame:
    """Give each task one name in all of `work`. Returns a row of facts for each task."""
    for part in described:
        part.table = stack([pl.DataFrame(schema=FACTS), part.table])
    _name_by_numbers([*work, *described])
    unsure = [part for part in work if not part.names_its_tasks]
    sure = [part for part in work if part.names_its_tasks]
    own_files = {part.account.file for part in unsure}
    listed = [part for part in described if part.account.file not in own_files]
    names = {(course, _words(task)): task for course, task in stated.select(TASK).unique().rows()}
    for part in [*sure, *listed]:
        _respell(part, names)
    # Of two downloads of one task, the fuller is the easier to place.
    stand_ins: dict[tuple[str, str], str] = {}
    for part in sorted(unsure, key=lambda part: -_signs_in(part)):
        its_facts = [each for each in described if each.account is part.account]
        course, task = part.table.select(TASK).row(0)
        refuse_shifted_hand_ins(part, sure)
        name = (
            _by_name(course, task, names)
            or _by_shared_rows(part, sure)
            or _by_deadline(its_facts, listed, sure)
            or _stand_in(part, stand_ins.get((course, task)), len(sure))
        )
        for each in (part, *its_facts):
            each.table = each.table.with_columns(task=pl.lit(name, ID))
        stand_ins.setdefault((course, task), name)
        sure.append(part)
    shown = stack([table.select(*TASK, "submitted") for table in (stated, *_tables(work))])
    for part in listed:
        _drop_unknown(part, shown, account)
    # A deadline that was worked out gives way to any that is stated.
    facts = stack([pl.DataFrame(schema=FACTS), *_tables(described)])
    facts = facts.sort("slack", descending=True, nulls_last=True, maintain_order=True)
    offset = pl.col(f"^{DUE_OFFSET}$").filter(pl.col("due").is_not_null()).last()
    return facts.group_by(TASK).agg(pl.col("due", "maximum").last(ignore_nulls=True), offset)


def with_deadlines(work: pl.DataFrame, facts: pl.DataFrame) -> pl.DataFrame:
    """The task's usual deadline, for each student who has none of their own."""
    if facts["due"].is_null().all():
        return work
    applies = pl.col("due").is_null()
    if "has_own_deadline" in work:
        applies &= ~pl.col("has_own_deadline").fill_null(False)
    usual = work.select(TASK).join(facts, on=TASK, how="left", maintain_order="left")
    usual_due = pl.when(pl.col("extended").is_not_null()).then(usual["due"])
    return work.with_columns(usual_due=pl.coalesce("usual_due", usual_due)).with_columns(
        pl.when(applies)
        .then(usual[name])
        .otherwise(work.get_column(name, default=None))
        .alias(name)
        for name in ("due", DUE_OFFSET)
        if name in usual
    )


def with_scores(work: pl.DataFrame, facts: pl.DataFrame, account: Account) -> pl.DataFrame:
    """Points as a percentage. Where no file says out of how many, the top mark suggests it."""
    work = work.join(
        facts.select(*TASK, stated="maximum"), on=TASK, how="left", maintain_order="left"
    )
    maximum, top = pl.col("maximum"), pl.col("points").max().over(TASK)
    usual = pl.coalesce(*(pl.when(top <= each).then(each) for each in USUAL_MAXIMA), top)
    work = work.with_columns(
        maximum=pl.coalesce(maximum, maximum.max().over(TASK), "stated"), usual=usual
    )
    # A few marks say little of their scale, so they take that of the other tasks if it is larger.
    is_few = pl.col("points").count().over(TASK) < FEWEST_TO_SHOW_A_SCALE
    commonest = pl.col("usual").filter(~pl.col("is_few")).mode().max().over("course")
    work = work.with_columns(is_few=is_few).with_columns(
        usual=pl.max_horizontal("usual", pl.when("is_few").then(commonest))
    )
    unscaled = pl.col("points").is_not_null() & pl.col("score").is_null() & maximum.is_null()
    assumed = work.filter(unscaled).select("task", "usual").unique().sort("task").rows()
    if assumed:
        scales = listing(f"{task} out of {number(out_of)}" for task, out_of in assumed)
        account.notes.append(
            f"No file says what some marks are out of, so the top marks decide: {scales}. "
            'To correct that, add a table with the columns "task" and "maximum".'
        )
    out_of = pl.coalesce(maximum, "usual")
    score = pl.when(out_of > 0).then((100 * pl.col("points") / out_of).clip(0).round(6))
    # Points for a task that is worth none are no percentage, but show that it was done.
    is_done = pl.when((out_of <= 0) & (pl.col("points") > 0)).then(True)
    return work.with_columns(
        score=pl.coalesce("score", score), is_done=pl.coalesce("is_done", is_done)
    ).drop("stated", "usual", "is_few")


def _tables(parts: Sequence[Part]) -> list[pl.DataFrame]:
    return [part.table for part in parts]


def _words(task: str) -> str:
    """Without case or punctuation, which a file's name or a typist may have changed."""
    plain = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", task.casefold()))
    return " ".join(re.findall(r"\d+|[^\W\d_]+", plain)) or task


def _name_by_numbers(parts: Sequence[Part]) -> None:
    """A task with a platform's number has one name: the first that is more than that number."""
    numbered = [part for part in parts if "task_id" in part.table]
    if len(numbered) < 2:
        return
    key = ["course", "task_id"]
    is_sure = {id(part): getattr(part, "names_its_tasks", True) for part in numbered}
    names = pl.concat(
        part.table.select(*key, pl.col("task").cast(pl.String), is_sure=is_sure[id(part)]).unique()
        for part in numbered
    ).drop_nulls()
    task, number = pl.col("task"), pl.col("task_id")
    is_bare = (task == "Assignment " + number) | (task == "Activity #" + number)
    best = names.sort(is_bare, ~pl.col("is_sure"), maintain_order=True).unique(key, keep="first")
    for part in numbered:
        found = part.table.select(key).join(best, on=key, how="left", maintain_order="left")
        part.table = part.table.with_columns(task=pl.coalesce(found["task"].cast(ID), "task"))


def _by_name(course: str, task: str, names: dict[tuple[str, str], str]) -> str | None:
    """In a file's name, part of the course's name may stand before the task's, with a dash."""
    pieces = task.split("-")
    endings = (_words("-".join(pieces[start:])) for start in range(len(pieces)))
    return next(filter(None, (names.get((course, ending)) for ending in endings)), None)


def _respell(part: Part, names: dict[tuple[str, str], str]) -> None:
    """Take the spelling of the first file that has the task, unless two of this one's are alike."""
    tasks = part.table.select(TASK).unique(maintain_order=True)
    keys = [(course, _words(task)) for course, task in tasks.rows()]
    uses = Counter(keys)
    spelled = [
        names.setdefault(key, task) if uses[key] == 1 else task
        for key, task in zip(keys, tasks["task"], strict=True)
    ]
    tasks = tasks.with_columns(spelled=pl.Series(spelled, dtype=ID))
    rows = part.table.join(tasks, on=TASK, maintain_order="left")
    part.table = rows.with_columns(task="spelled").drop("spelled")


def _signs_in(part: Work) -> int:
    return part.table["submitted"].count()


def _stand_in(part: Work, namesake: str | None, number: int) -> str:
    """`namesake` is the task of an earlier file of the same name, whose hand-ins were others."""
    task = str(part.table["task"][0])
    is_numbered = "task_id" in part.table and part.table["task_id"][0]
    if namesake and _signs_in(part) and not is_numbered:
        return f"{task} ({number + 1})"
    return namesake or task


def _by_shared_rows(part: Work, others: list[Work]) -> str | None:
    """The task for which most of these students have the same minute of hand-in, or mark."""
    if not others:
        return None
    known = stack(_tables(others))
    for sign in (pl.col("submitted").dt.truncate("1m"), pl.col("points").round(2)):
        own = part.table.select(*ENROLMENT, sign=sign).drop_nulls()
        theirs = known.select(*ENROLMENT, "task", sign=sign).unique()
        votes = own.join(theirs, on=[*ENROLMENT, "sign"]).group_by("task").len()
        # An older file lacks the later hand-ins, so only what both could show is compared.
        shared = own.join(theirs.drop_nulls("sign"), on=ENROLMENT).group_by("task").len("shared")
        fits = votes.join(shared, on="task").filter(pl.col("len") > 0.8 * pl.col("shared"))
        is_telling = own["sign"].dtype == TIME or own["sign"].n_unique() > 3
        if fits.height == 1 and is_telling:
            return str(fits["task"][0])
    return None


def _by_deadline(own: list[Part], listed: list[Part], others: list[Work]) -> str | None:
    """Not a task of which another file has hand-ins, since they would have shown the match."""
    if not (own and listed):
        return None
    pairs = stack(_tables(own)).join(stack(_tables(listed)), on="course", suffix="_listed")
    gap = (pl.col("due") - pl.col("due_listed")).abs()
    fits = pairs.filter(gap <= pl.col("slack") + pl.duration(minutes=1))["task_listed"].unique()
    taken = {
        task for part in others for task in part.table.drop_nulls("submitted")["task"].unique()
    }
    is_numbered = any(part.table["task_id"].count() for part in own)
    return str(fits[0]) if len(fits) == 1 and fits[0] not in taken and not is_numbered else None


def _drop_unknown(part: Part, shown: pl.DataFrame, account: Account) -> None:
    unknown = part.table.join(shown, on=TASK, how="anti", maintain_order="left")
    part.account.skip("of tasks that no other file shows", min(unknown.height, part.account.used))
    # One that is still to come has no hand-ins yet; one that is past may be misspelled.
    past = unknown.filter(pl.col("due") < pl.lit(shown["submitted"].max(), TIME))
    if past.height:
        account.notes.append(
            f"{part.account.file} has deadlines for {listing(past['task'].unique().sort())}, but "
            f"the other files' tasks are {listing(shown['task'].unique().sort())}. If one of those "
            "is meant, give it that name."
        )
