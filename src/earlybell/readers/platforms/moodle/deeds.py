"""The few kinds of log row that mean more than "someone was here", and how each source says so."""

import re
from typing import NamedTuple

import polars as pl


class Signs(NamedTuple):
    """Patterns over lower-case text."""

    # Descriptions are English in every language.
    description: str
    # For a log whose descriptions were removed.
    english_name: str
    # The last part of the event's class, in the database.
    event_class: str


HANDS_IN, ENDS_QUIZ, TAKES_BACK, GRADES = "hands in", "ends a quiz", "takes back", "grades"
EXTENDS, OVERRIDES, ENDS_OVERRIDE = "extends", "overrides", "ends an override"
ENROLS, UNENROLS, CHANGES_ENROLMENT = "enrols", "unenrols", "changes an enrolment"
GIVES_ROLE, TAKES_ROLE = "gives a role", "takes a role"
ADDS_TO_GROUP, TAKES_FROM_GROUP = "adds to a group", "takes from a group"
TEACHES, ABOUT_ANOTHER, OUTSIDE = "teaches", "about another", "outside the course"

SIGNS = {
    HANDS_IN: Signs(
        "has submitted the submission",
        r"a submission has been submitted\.",
        "assign_assessable_submitted",
    ),
    ENDS_QUIZ: Signs(
        "has submitted the attempt", "quiz attempt submitted", "quiz_attempt_submitted"
    ),
    TAKES_BACK: Signs(
        "removed the submission|to the status 'draft'",
        r"submission removed\.",
        "assign_submission_removed",
    ),
    GRADES: Signs(
        "has graded the submission", r"the submission has been graded\.", "assign_submission_graded"
    ),
    EXTENDS: Signs(
        "has granted an extension", r"an extension has been granted\.", "assign_extension_granted"
    ),
    OVERRIDES: Signs(
        "(created|updated) the override",
        "(assignment|quiz) override (created|updated)",
        r"\w+_(user|group)_override_(created|updated)",
    ),
    ENDS_OVERRIDE: Signs(
        "deleted the override",
        "(assignment|quiz) override deleted",
        r"\w+_(user|group)_override_deleted",
    ),
    UNENROLS: Signs(
        "unenrolled the user", "user unenrolled from course", "core_user_enrolment_deleted"
    ),
    ENROLS: Signs(" enrolled the user", "user enrolled in course", "core_user_enrolment_created"),
    CHANGES_ENROLMENT: Signs(
        "updated the enrolment for", "user enrolment updated", "core_user_enrolment_updated"
    ),
    TAKES_ROLE: Signs("unassigned the role", "role unassigned", "core_role_unassigned"),
    GIVES_ROLE: Signs(" assigned the role", "role assigned", "core_role_assigned"),
    ADDS_TO_GROUP: Signs("' to the group with", "group member added", "core_group_member_added"),
    TAKES_FROM_GROUP: Signs(
        "' from the group with", "group member removed", "core_group_member_removed"
    ),
    # Left out on purpose: "User graded" and "Grade item updated", which a student's quiz causes.
    TEACHES: Signs(
        r"(created|updated|deleted) (the '[a-z0-9_]+' activity|the course with|section number)"
        "|created a backup|exported grades|' previewed by|viewed the (grading (table|form)"
        "|(live )?log report|grader report|edit page|report '|outline activity report"
        "|course participation report)",
        "course (module |section )?(created|updated|deleted)|course backup created"
        "|grading (table|form) viewed|.* grade exported|quiz edit page viewed"
        "|(live log|log|grader|quiz|activity|participation) report viewed"
        "|quiz attempt preview started",
        "core_course_(module_|section_|backup_)?(created|updated|deleted)"
        r"|assign_grading_(table|form)_viewed|\w+_grade_exported|quiz_edit_page_viewed"
        "|(report_(log|loglive|participation)|quiz|report_outline_activity)_report_viewed"
        "|gradereport_grader_grade_report_viewed|quiz_attempt_preview_started",
    ),
    # Like ENDS_QUIZ, their descriptions begin with the affected user, whoever acted.
    ABOUT_ANOTHER: Signs(
        "has started the attempt|has had their attempt|completed the course with|the badge with",
        "quiz attempt (started|abandoned|reopened)|course completed|badge (awarded|revoked)",
        "(?!)",  # the database names who acted
    ),
    OUTSIDE: Signs(
        "has logged (in|out)|their dashboard|viewed the course with id '1'",
        "user (has logged in|logged out)|dashboard viewed",
        "core_user_logged(in|out)|core_dashboard_viewed",
    ),
}
DEED = pl.Enum(list(SIGNS))
TEACHING = [TEACHES, GRADES, EXTENDS, OVERRIDES, ENDS_OVERRIDE]
ANY_DESCRIPTION = "|".join(signs.description for signs in SIGNS.values())

deed = pl.col("deed")


def described(description: pl.Expr) -> pl.Expr:
    return pl.coalesce(
        pl.when(description.str.contains(signs.description)).then(pl.lit(name, DEED))
        for name, signs in SIGNS.items()
    )


def named(event: str) -> str | None:
    return next(
        (name for name, signs in SIGNS.items() if re.fullmatch(signs.english_name, event.lower())),
        None,
    )


def of_class(event: str) -> str | None:
    """For a class such as \\mod_quiz\\event\\attempt_submitted."""
    short = re.sub(r"^\\*(?:mod_)?(\w+)\\+event\\+", r"\1_", event)
    return next(
        (name for name, signs in SIGNS.items() if re.fullmatch(signs.event_class, short)), None
    )
