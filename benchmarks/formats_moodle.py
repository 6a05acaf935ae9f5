"""Simulated Moodle files of any size, and pandas programs that parse them."""

import io
import json
import tarfile
from datetime import datetime

import numpy as np
import polars as pl

from earlybell.simulate.moodle import LOG_HEADER

START = int(datetime.fromisoformat("2026-09-28T00:00Z").timestamp())
DAY, TERM = 86_400, 84 * 86_400
MODULES, TASKS = 120, 10
IN_MODULE = "course module id '{m}'."
# Share of the rows, component, event, its class, and the description after the user.
KINDS = [
    (
        0.25,
        "System",
        "Course viewed",
        r"\core\event\course_viewed",
        "viewed the course with id '2'.",
    ),
    (
        0.35,
        "Page",
        "Course module viewed",
        r"\mod_page\event\course_module_viewed",
        f"viewed the 'page' activity with {IN_MODULE}",
    ),
    (
        0.15,
        "Forum",
        "Discussion viewed",
        r"\mod_forum\event\discussion_viewed",
        f"has viewed the discussion with id '{{n}}' in the forum with {IN_MODULE}",
    ),
    (
        0.22,
        "Assignment",
        "The status of the submission has been viewed.",
        r"\mod_assign\event\submission_status_viewed",
        f"has viewed the submission status page for the assignment with {IN_MODULE}",
    ),
    (
        0.03,
        "Assignment",
        "A submission has been submitted.",
        r"\mod_assign\event\assessable_submitted",
        f"has submitted the submission with id '{{n}}' for the assignment with {IN_MODULE}",
    ),
]


def _events(rows):
    """Newest first, with about 500 for each student."""
    chance = np.random.default_rng(rows)
    kind = chance.choice(len(KINDS), rows, p=[each[0] for each in KINDS])
    module = np.where(
        kind >= 3, chance.integers(TASKS, size=rows), chance.integers(MODULES, size=rows)
    )
    return pl.DataFrame(
        {
            "second": np.sort(chance.integers(START, START + TERM, rows))[::-1],
            "user": chance.integers(100, 120 + rows // 500, rows),
            "kind": kind,
            "m": module + 1000 * np.minimum(kind, 3),
            "n": chance.integers(5000, size=rows),
        }
    )


def _of_kind(position):
    return pl.col("kind").replace_strict(dict(enumerate(each[position] for each in KINDS)))


def _log(rows):
    said = pl.coalesce(
        pl.when(pl.col("kind") == number).then(pl.format("The user with id '{user}' " + each[4]))
        for number, each in enumerate(KINDS)
    )
    columns = [
        pl.from_epoch("second").dt.to_string("%-d/%m/%y, %H:%M:%S"),
        pl.format("María Student{user}"),
        pl.lit("-"),
        pl.when(pl.col("kind") == 0)
        .then(pl.lit("Course: Speed (simulated)"))
        .otherwise(pl.format("{}: Activity {}", _of_kind(1), "m")),
        *(_of_kind(1), _of_kind(2), said, pl.lit("web"), pl.lit("192.0.2.1")),
    ]
    return _events(rows).select(**dict(zip(LOG_HEADER, columns, strict=True)))


def log_csv(folder, rows):
    _log(rows).write_csv(folder / "log.csv", include_bom=True)
    return [folder / "log.csv"]


def log_xlsx(folder, rows):
    _log(rows).write_excel(folder / "log.xlsx")
    return [folder / "log.xlsx"]


def log_json(folder, rows):
    records = _log(rows).rename(lambda name: name.lower().replace(" ", "")).to_dicts()
    (folder / "log.json").write_text(json.dumps([records], indent=4))
    return [folder / "log.json"]


def logstore(folder, rows):
    _events(rows).reverse().with_row_index("id").select(
        "id",
        eventname=_of_kind(3),
        component=_of_kind(3).str.extract(r"(\w+)"),
        objectid="n",
        contextlevel=pl.when(pl.col("kind") == 0).then(50).otherwise(70),
        contextinstanceid="m",
        userid="user",
        courseid=2,
        relateduserid=None,
        other=pl.lit("null"),
        timecreated="second",
        origin=pl.lit("web"),
        ip=pl.lit("192.0.2.1"),
        realuserid=None,
    ).write_csv(folder / "logstore_standard_log.csv")
    return [folder / "logstore_standard_log.csv"]


def _class(rows):
    chance = np.random.default_rng(rows)
    return pl.DataFrame(
        {
            "user": range(100, 100 + rows),
            "early": chance.integers(-3000, 3 * DAY, rows),
            "mark": chance.integers(101, size=rows),
        }
    ).with_columns(
        **{
            "First name": pl.lit("María"),
            "Last name": pl.format("Student{user}"),
            "Email address": pl.format("s{user}@example.org"),
        }
    )


PERSON = ["First name", "Last name", "Email address"]


def gradebook(folder, rows):
    marks = {
        f"Assignment: Task {n} (Real)": (pl.col("mark") * (n + 1)) % 101 for n in range(3 * TASKS)
    }
    _class(rows).select(*PERSON, **marks).write_csv(folder / "grades.csv")
    return [folder / "grades.csv"]


def worksheets(folder, rows):
    paths = [folder / f"Grades-S-Task {task}-{task}.csv" for task in range(TASKS)]
    early = pl.col("early")
    for task, path in enumerate(paths):
        when = pl.from_epoch(START + 7 * DAY * (task + 1) - early)
        late = pl.format(" - {} mins {} secs late", -early // 60, -early % 60)
        columns = {
            "Identifier": pl.format("Participant {user}"),
            "Full name": pl.format("María Student{user}"),
            "Email address": "Email address",
            "Status": "Submitted for grading" + pl.when(early < 0).then(late).otherwise(pl.lit("")),
            "Grade": "mark",
            "Maximum grade": 100,
            "Last modified (submission)": when.dt.to_string("%A, %-d %B %Y, %-I:%M %p"),
        }
        _class(rows // TASKS).select(**columns).write_csv(path)
    return paths


def assignment_tables(folder, rows):
    tasks = pl.DataFrame({"id": range(TASKS)}).with_columns(
        course=2,
        name=pl.format("Task {id}"),
        duedate=START + 7 * DAY * (pl.col("id") + 1),
        grade=100,
    )
    tasks.write_csv(folder / "assign.csv")
    _class(rows // TASKS).join(tasks, how="cross").select(
        assignment="id",
        userid="user",
        status=pl.lit("submitted"),
        timemodified=pl.col("duedate") - pl.col("early"),
    ).write_csv(folder / "assign_submission.csv")
    return [folder / "assign_submission.csv", folder / "assign.csv"]


def backup(folder, rows):
    with tarfile.open(folder / "course.mbz", "w:gz") as archive:
        for task in range(rows):
            xml = (
                f'<activity moduleid="{task}"><assign><name>Task {task}</name>'
                f"<duedate>{START + DAY}</duedate><grade>100</grade></assign></activity>"
            ).encode()
            member = tarfile.TarInfo(f"activities/assign_{task}/assign.xml")
            member.size = len(xml)
            archive.addfile(member, io.BytesIO(xml))
    return [folder / "course.mbz", *gradebook(folder, 30)]


PARSE_LOG = """
log.columns = [name.lower().replace(" ", "") for name in log.columns]
log["time"] = pandas.to_datetime(log.time, format="%d/%m/%y, %H:%M:%S")
log["student"] = log.description.str.extract(r"^The user with id '(-?\\d+)'")
log["module"] = log.description.str.extract(r"course module id '(\\d+)'")
"""
WRITERS = {
    "Moodle log, CSV": (log_csv, 100_000),
    "Moodle log, xlsx": (log_xlsx, 20_000),
    "Moodle log, JSON": (log_json, 50_000),
    "Moodle log table": (logstore, 200_000),
    "Moodle assignment tables": (assignment_tables, 2_000),
    "Moodle worksheets, 10 files": (worksheets, 2_000),
    "Moodle gradebook": (gradebook, 200),
    "Moodle backup": (backup, 30),
}
PEERS = {
    "Moodle log, CSV": f"import sys, pandas\nlog = pandas.read_csv(sys.argv[1]){PARSE_LOG}",
    "Moodle log, xlsx": f"import sys, pandas\nlog = pandas.read_excel(sys.argv[1]){PARSE_LOG}",
    "Moodle log, JSON": "import json, sys, pandas\n"
    f"log = pandas.DataFrame(json.load(open(sys.argv[1]))[0]){PARSE_LOG}",
    "Moodle log table": "import sys, pandas\nlog = pandas.read_csv(sys.argv[1])\n"
    "log['time'] = pandas.to_datetime(log.timecreated, unit='s')",
}
