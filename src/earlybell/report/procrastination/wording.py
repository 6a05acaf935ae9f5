"""The sentences that the page and the terminal share."""

from collections import defaultdict

from earlybell.analyses.procrastination.analysis import Habits
from earlybell.analyses.procrastination.classes import ClassHabits
from earlybell.analyses.procrastination.model import Stage
from earlybell.analyses.procrastination.prediction import NoPrediction
from earlybell.analyses.procrastination.scale import FEWEST_TASKS, LEVELS, MODERATE
from earlybell.features.punctuality import UNTIMED
from earlybell.report.audit_report import Wording
from earlybell.words import counted, full_day, listing

# Kappa from which each word applies, after Landis and Koch (1977).
AGREEMENT = {"slight": 0, "fair": 0.2, "moderate": 0.4, "substantial": 0.6, "close": 0.8}


AUDITED = Wording(
    rate="Share who put work off",
    missed="Missed students",
    basis="Flagged are those predicted to be moderate or high by a model that had not seen them; "
    "where no level is predicted or a saved model was used, those who have an action.",
)


def subheading(found: ClassHabits) -> str:
    if not found.today:
        return found.course
    return f"{found.course}, week {found.week}, as of {full_day(found.today)}"


def level_counts(found: ClassHabits, column: str = "level") -> dict[str, int]:
    """Among the students who are still enrolled."""
    levels = found.students.filter(has_left=False)[column]
    return {name: int((levels == level).sum()) for level, name in enumerate(LEVELS)}


def headline(found: ClassHabits) -> str:
    if not found.stability and isinstance(found.prediction, NoPrediction):
        return "No levels yet, and none predicted"
    counts = list(level_counts(found, "level" if found.stability else "predicted_level").values())
    many, students = sum(counts[MODERATE:]), counted(sum(counts), "student")
    if found.stability:
        verb = "put work off" if many > 1 else "puts work off"
    else:
        verb = f"{'are' if many > 1 else 'is'} likely to put work off"
    return f"{many:,} of {students} {verb}" if many else f"None of {students} {verb} much"


def levels(found: ClassHabits) -> str:
    due = found.states["task"].n_unique()
    if not found.stability:
        return f"Levels need {FEWEST_TASKS} tasks that were due; so far: {due}."
    counts = ", ".join(f"{name} {count:,}" for name, count in level_counts(found).items())
    return f"Levels from {counted(due, 'task')}: {counts}."


def stability(found: ClassHabits) -> str | None:
    if not (steady := found.stability):
        return None
    said = (
        f"{steady.without_any_one_task:.0%} of the levels stay the same when any one task is left "
        f"out, and {steady.in_resampled_classes:.0%} when the class is resampled and grouped again."
    )
    if not steady.costs:
        return f"{said} The records are too alike for four groups, so the usual cuts apply."
    return (
        f"{said} The best of {len(steady.costs)} k-modes starts had {min(steady.costs):,.0f} "
        f"mismatches, and the worst {max(steady.costs):,.0f}. {steady.as_their_group:.0%} have the "
        "level of their k-modes group; the others' own record is milder or worse than that name."
    )


def basis(stage: Stage) -> str:
    if not stage.week:
        return "the profile alone"
    due = f", with {counted(stage.tasks, 'task')} due" * bool(stage.tasks)
    return f"what was known after week {stage.week}{due}"


def record_of(stage: Stage) -> str:
    tested = stage.tested
    word = [name for name, least in AGREEMENT.items() if tested.kappa > least]
    grade = f"{word[-1]} agreement" if stage.predictor else "no better than chance"
    if not stage.predictor and tested.kappa_low > 0:
        grade = "too near chance to act on"
    return (
        f"From {basis(stage)}, the later level was right for {tested.accuracy:.0%} of "
        f"{counted(stage.students, 'student')} whom the model had not seen: kappa "
        f"{tested.kappa:.2f} ({tested.kappa_low:.2f} to {tested.kappa_high:.2f}), {grade}."
    )


def prediction(found: ClassHabits) -> str:
    made = found.prediction
    if isinstance(made, NoPrediction):
        return f"No level is predicted: {made.why}."
    if made.is_looking_back:
        what = "Predicted levels are those that would have been given at the cut-off."
    else:
        what = "Predicted levels are for the work still to come, from what is known now."
    return f"{what} {record_of(made.stage)}"


def cautions(found: ClassHabits) -> list[str]:
    states, said = found.states, []
    if not isinstance(found.prediction, NoPrediction) and found.prediction.lacking:
        said.append(
            f"These files lack {listing(found.prediction.lacking)}, or give other values than the "
            "model knows, so the prediction is less sure than it was when tested."
        )
    if misdated := sorted(states.filter("is_misdated")["task"].unique()):
        said.append(
            f"Nearly every hand-in of {listing(misdated, 4)} is dated after the deadline, so the "
            "date is not taken for the students' doing. That work counts as handed in."
        )
    if untimed := states.filter(state=UNTIMED, is_misdated=False).height:
        said.append(
            f"For {counted(untimed, 'piece')} of work the files do not say when it came, so it "
            "cannot count as late."
        )
    if found.without_deadline:
        said.append(f"Not counted, for want of a deadline: {listing(found.without_deadline, 6)}.")
    if found.not_yet_due:
        said.append(
            f"Not counted yet: {listing(found.not_yet_due, 6)}, due after the last thing that the "
            "files show. If that deadline has passed, add the log or the dates of marking."
        )
    if found.suspended:
        said.append(f"No level, as probably suspended: {listing(found.suspended)}.")
    return said


def left_out(habits: Habits) -> list[str]:
    by_reason = defaultdict(list)
    for column, why in habits.left_out.items():
        by_reason[why].append(column)
    return [f"{listing(columns, 20)} ({why})" for why, columns in by_reason.items()]
