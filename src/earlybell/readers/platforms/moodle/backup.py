"""Deadlines, maxima and overrides from a course backup, which is read without being unpacked."""

import re
import tarfile
import zipfile
from collections.abc import Iterator, Set
from typing import IO, Any

import polars as pl

from earlybell.errors import InputError
from earlybell.readers.opening.files import MOST_FILES, File, refuse_oversize, refusing_damage
from earlybell.readers.opening.grids import sheet_of
from earlybell.readers.options import Options
from earlybell.readers.parts import Part, Parts
from earlybell.readers.platforms.moodle.database import deadline
from earlybell.readers.platforms.moodle.own_deadlines import EXTENSION, rank_of_override
from earlybell.readers.sheet import Sheet
from earlybell.readers.values import as_numbers
from earlybell.tables import ID, TEXT

BACKUP = "Moodle course backup"
WANTED = re.compile(r"(\./)?(course/course|groups|activities/(assign|quiz)_\d+/(assign|quiz))\.xml")
LARGEST_PART = 200 * 2**20
COLUMNS = ["kind", "task", "task_id", "due", "maximum", "student", "group", "order"]
NULL = "$@NULL@$"

kind = pl.col("kind")


def open_backup(file: File, headers: Set[str]) -> list[Sheet]:
    from lxml import etree

    parser = etree.XMLParser(resolve_entities=False, no_network=True)
    damaged = f"{file.name} is not a whole Moodle backup. Download it again."
    with refusing_damage(damaged, tarfile.TarError, etree.XMLSyntaxError), file.open() as archive:
        rows = [
            row for xml in _parts(file, archive) for row in _rows(etree.fromstring(xml, parser))
        ]
    if not rows:
        raise InputError(f"{file.name} is a backup of no course or assignment. Leave it out.")
    table = pl.DataFrame(rows, dict.fromkeys(COLUMNS, TEXT))
    sheet = sheet_of(table.with_columns(pl.all().replace(NULL, None)), file.name)
    sheet.account.role = BACKUP
    return [sheet]


def _parts(file: File, archive: IO[bytes]) -> Iterator[bytes]:
    """A backup is a gzipped tar archive or, from a site that is set so, a zip archive."""
    if archive.read(2) == b"PK":
        with zipfile.ZipFile(archive) as zipped:
            wanted = [part for part in zipped.infolist() if WANTED.fullmatch(part.filename)]
            refuse_oversize(file.name, sum(part.file_size for part in wanted), LARGEST_PART)
            yield from map(zipped.read, wanted)
        return
    archive.seek(0)
    with tarfile.open(fileobj=archive, mode="r:gz") as tarred:
        for count, member in enumerate(tarred):
            refuse_oversize(file.name, member.offset_data + member.size)
            if count > MOST_FILES:
                raise InputError(
                    f"{file.name} holds over {MOST_FILES:,} files. Back up without files."
                )
            if member.isfile() and WANTED.fullmatch(member.name):
                refuse_oversize(f"{file.name}/{member.name}", member.size, LARGEST_PART)
                yield (tarred.extractfile(member) or archive).read()


def _rows(root: Any) -> Iterator[dict[str, str | None]]:
    if root.tag == "course":
        yield {"kind": "course", "task": root.findtext("fullname"), "task_id": root.get("id")}
    for group in root.iterfind("group"):
        for member in group.iterfind(".//group_member/userid"):
            yield {"kind": "member", "group": group.get("id"), "student": member.text}
    for activity in [*root.iterfind("assign"), *root.iterfind("quiz")]:
        due = "duedate" if activity.tag == "assign" else "timeclose"
        task = {"task": activity.findtext("name"), "task_id": root.get("moduleid")}
        yield task | {
            "kind": "task",
            "due": activity.findtext(due),
            "maximum": activity.findtext("grade"),
        }
        for each in activity.iterfind("overrides/override"):
            fields = {"due": due, "student": "userid", "group": "groupid", "order": "sortorder"}
            yield task | {"kind": "override"} | {n: each.findtext(tag) for n, tag in fields.items()}
        for each in activity.iterfind("userflags/userflag"):
            if (until := each.findtext("extensionduedate")) != "0":
                yield task | {"kind": "extension", "due": until, "student": each.findtext("userid")}


def course_of(sheet: Sheet) -> tuple[str | None, str | None]:
    """The course's title and number. A backup of one activity has neither."""
    return (*sheet.table.filter(kind == "course").select("task", "task_id").rows(), (None, None))[0]


def read_backup(
    sheet: Sheet, course: str | None, options: Options, parts: Parts
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Returns its exceptions to deadlines, and the members of its groups."""
    rows = sheet.table.with_columns(
        *deadline(sheet, "due", options),
        pl.col("task", "student", "group").cast(ID),
        as_numbers(sheet.table["order"]),
        as_numbers(sheet.table["maximum"]),
        moves=pl.col("due").is_not_null(),
        rank=pl.when(kind == "extension").then(EXTENSION).otherwise(rank_of_override()),
    )
    if course:
        rows = rows.with_columns(course=pl.lit(course, ID))
    about_tasks = pl.col("^(course|task|task_id|due.*)$")
    # A maximum below zero is the number of a scale.
    maximum = pl.when(pl.col("maximum") > 0).then("maximum")
    tasks = rows.filter(kind == "task").drop_nulls("task").select(about_tasks, maximum)
    parts.tasks.append(Part(tasks, sheet.account))
    return rows.filter(kind.is_in(["override", "extension"])), rows.filter(kind == "member")
