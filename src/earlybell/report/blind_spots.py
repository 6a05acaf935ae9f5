"""What a list rests on, and what the files could not show."""

from earlybell.analyses.risk.weekly_list import CourseList
from earlybell.words import listing

IN_WORDS = {"work": "work handed in"}


def basis(course: CourseList) -> str:
    kinds = [IN_WORDS.get(kind, kind) for kind in course.kinds_of_evidence]
    return listing(kinds) + " alone" * (len(kinds) == 1)


def not_seen(course: CourseList) -> dict[str, str]:
    """A sentence for each thing, by its name."""
    kinds, said = course.kinds_of_evidence, {}
    if "activity" not in kinds:
        said["activity"] = "There is no activity log, so nothing shows who has stopped logging in."
    if course.week is None:
        said["dates"] = (
            "The files do not say when anything happened, so the list is for no particular week, "
            "and cannot show who is newly of concern or has improved."
        )
    elif course.has_undated_results:
        said["dates"] = (
            "Some marks or ticks have no date. They count only in a list for the end of the data, "
            "and nobody is called newly of concern for them."
        )
    if "work" not in kinds:
        said["work"] = "No work is known to have fallen due, so missed work and marks do not count."
        return said
    if course.is_by_marks:
        said["hand_ins"] = (
            "A task with no mark may have been handed in and not yet marked. It counts against a "
            "student once it is due, or half the class has a result for it."
        )
    elif not course.has_deadlines:
        said["deadlines"] = (
            "The files give no deadlines, so a task counts as not handed in from two days after "
            "two thirds of the class handed it in. An extension that you granted does not show."
        )
    if "marks" not in kinds:
        said["marks"] = "No marks are known, so someone who hands in weak work does not stand out."
    return said
