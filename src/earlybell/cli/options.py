"""Options that mean the same in every command."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option


def _reading(metavar: str, explanation: str) -> Any:
    return Option(metavar=metavar, help=explanation, rich_help_panel="Where the files do not say")


Inputs = Annotated[
    list[Path], Argument(metavar="INPUT", help="Any mix of files, folders and zip archives.")
]
Out = Annotated[Path, Option(metavar="DIR", help="The folder for the results.")]
Capacity = Annotated[
    str | None,
    Option(
        metavar="N|N%",
        help="The most students you can contact in a course. Without it: 10%, and at least 5.",
    ),
]
Use = Annotated[
    list[str] | None,
    Option(
        metavar="COL", help="A further column of the students table to predict from. Repeatable."
    ),
]
Audit = Annotated[
    list[str] | None,
    Option(
        metavar="COL",
        help="Compare flags and errors between its groups, and never predict from it. Repeatable.",
    ),
]
Save = Annotated[Path | None, Option(metavar="M", help="Keep the model in this file.")]
Actions = Annotated[
    Path | None,
    Option(metavar="FILE", help="Your own actions for students who put work off: an actions.ini."),
]
Seed = Annotated[int, Option(metavar="N", help="Results are the same for the same seed.")]

Fail = Annotated[
    str | None,
    _reading("RULE", "The outcome, from a column: 'Overall<40', 'Grade=F', 'Final<=median'."),
]
Column = Annotated[
    list[str] | None, _reading("OURS=YOURS", "Name a column by hand: student=user. Repeatable.")
]
Ignore = Annotated[list[str] | None, _reading("COL", "A column to leave unread. Repeatable.")]
Staff = Annotated[
    list[str] | None,
    _reading("WHO", "The name, e-mail or id of someone who is no student. Repeatable."),
]
Start = Annotated[str | None, _reading("DATE", "The course's first day: 2026-09-28.")]
Timezone = Annotated[str | None, _reading("ZONE", "The course's time zone: Europe/Madrid.")]
DownloadTimezone = Annotated[
    str | None, _reading("ZONE", "The zone of whoever downloaded Moodle's files, if it is another.")
]
DateOrder = Annotated[str | None, _reading("ORDER", "dmy or mdy, for dates such as 01/02/26.")]
Recode = Annotated[
    Path | None,
    _reading("FILE", "A table with the columns from and to, to rename kinds of action."),
]


READING = {
    "fail": Fail,
    "column": Column,
    "ignore": Ignore,
    "staff": Staff,
    "start": Start,
    "timezone": Timezone,
    "download_timezone": DownloadTimezone,
    "date_order": DateOrder,
    "recode": Recode,
}
