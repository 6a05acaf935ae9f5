"""A course's log in one form, whether it was downloaded or taken from the database."""

from dataclasses import dataclass

import polars as pl

from earlybell.readers.platforms.moodle.deeds import DEED
from earlybell.tables import ID, OFFSET_SUFFIX, TIME, FileAccount

COURSE_ACTION = "Course"
COURSE_WORDS = "course|curso|kurs|cours|corso|disciplina|コース"
MODULES = {
    **{"assign": "Assignment", "resource": "File", "url": "URL", "data": "Database"},
    **{"lti": "External tool", "scorm": "SCORM package", "h5pactivity": "H5P"},
    **{
        kind: kind.title()
        for kind in [
            "book",
            "chat",
            "choice",
            "feedback",
            "folder",
            "forum",
            "glossary",
            "lesson",
            "page",
            "quiz",
            "survey",
            "wiki",
            "workshop",
        ]
    },
}

BY_MOODLE, BY_STAFF, BY_GUEST = "done by Moodle itself", "done by staff", "done by a guest"
LOGGED_IN_AS, OUTSIDE = "staff logged in as someone else", "outside the course"
BY_NOBODY, UNCLEAR = "done by nobody who was logged in", "unclear who acted"
SKIPPED = pl.Enum([BY_MOODLE, BY_STAFF, BY_GUEST, BY_NOBODY, OUTSIDE, LOGGED_IN_AS, UNCLEAR])

COLUMNS: dict[str, pl.DataType] = {
    "time": TIME,
    # Who acted, and why the row is not their own doing if it is not.
    "student": ID,
    "name": ID,
    "skipped": SKIPPED,
    # The activity's number and title, the kind of thing it is, and the event's own name.
    "module": ID,
    "context": ID,
    "action": ID,
    "event": ID,
    # A hash of the description, by which two downloads' rows are the same.
    "wording": pl.UInt64(),
    # Only for deeds: the id and name of whom it was done to, and the role or group concerned.
    "deed": DEED,
    "target": ID,
    "affected": ID,
    "role": ID,
    "group": ID,
}


@dataclass
class Log:
    """Rows of one course, newest first."""

    rows: pl.DataFrame
    account: FileAccount
    title: str | None
    number: str | None


def uniform(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.select(
        *((pl.col(c) if c in rows else pl.lit(None)).cast(t).alias(c) for c, t in COLUMNS.items()),
        pl.col(f"^time{OFFSET_SUFFIX}$"),
    )


def because(reasons: dict[str, pl.Expr]) -> pl.Expr:
    """The first reason for skipping that holds."""
    return pl.coalesce(pl.when(holds).then(pl.lit(why, SKIPPED)) for why, holds in reasons.items())
