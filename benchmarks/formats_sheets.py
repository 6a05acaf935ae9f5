"""Simulated gradebooks, sheets and Canvas reports of any size, and pandas reading the same."""

import csv
import random
from datetime import datetime, timedelta
from functools import partial

START = datetime(2026, 9, 28)
TASKS, SESSIONS = 30, 60


def _save(path, rows, encoding="utf-8", separator=","):
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=separator).writerows(rows)
    return [path]


def _marks(chance, tasks, words):
    return [
        chance.choice(words) if chance.random() < 0.15 else f"{chance.randint(8, 40) / 2:.2f}"
        for _ in range(tasks)
    ]


def _mark_sheet(rows, tasks):
    chance, words = random.Random(0), ["", "missing", "excused", "late", "15 (late)"]
    yield ["Name", *(f"Quiz {task} /20" for task in range(tasks))]
    yield ["Due", *(f"{START + timedelta(days=task % 90):%d/%m/%Y}" for task in range(tasks))]
    yield from ([f"Student {n}", *_marks(chance, tasks, words)] for n in range(rows))


def mark_sheet(folder, rows, tasks=TASKS):
    return _save(folder / "marks.csv", _mark_sheet(rows, tasks))


def mark_workbook(folder, rows):
    import xlsxwriter

    with xlsxwriter.Workbook(folder / "marks.xlsx", {"strings_to_numbers": True}) as book:
        page = book.add_worksheet()
        for number, row in enumerate(_mark_sheet(rows, TASKS)):
            page.write_row(number, 0, row)
    return [folder / "marks.xlsx"]


def register(folder, rows):
    chance = random.Random(0)
    header = ["Name", *(f"{START + timedelta(days=day):%d/%m/%Y}" for day in range(SESSIONS))]
    body = ([f"Student {n}", *chance.choices("PPPPPPPALE", k=SESSIONS)] for n in range(rows))
    return _save(folder / "register.csv", [header, *body])


def canvas_gradebook(folder, rows):
    chance = random.Random(0)
    people = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section"]
    header = [*people, *(f"Quiz {task} ({9000 + task})" for task in range(TASKS)), "Final Score"]
    possible = ["    Points Possible", "", "", "", "", *["20.00"] * TASKS, "(read only)"]
    body = (
        [f"Family{n}, Given", n + 1, f"S{n}", f"u{n}", "A", *_marks(chance, TASKS, ["", "EX"]), 70]
        for n in range(rows)
    )
    return _save(folder / "canvas.csv", [header, possible, *body])


def canvas_late(folder, rows):
    chance = random.Random(0)
    header = [
        *("Student Name", "Student ID", "Course Name", "Course ID", "Section Name"),
        *("Assignment Name", "Points Possible", "Due Date", "Submitted Date"),
    ]

    def row(n):
        due = START + timedelta(weeks=n % 5 + 1)
        times = due, due + timedelta(seconds=chance.randrange(1, 500_000))
        written = (f"{time:%b %d, %Y, %I:%M:%S %p} CST" for time in times)
        return [
            f"Family{n // 5}, Given",
            n // 5 + 1,
            "Biology",
            9,
            "A",
            f"Quiz {n % 5}",
            20,
            *written,
        ]

    return _save(folder / "late.csv", [header, *map(row, range(rows))])


def canvas_activity(folder, rows):
    chance = random.Random(0)
    header = [
        *("User Id", "Sortable Name", "Course Id", "Content Type", "Content Name", "Times Viewed"),
        *("Times Participated", "Start Date", "First Viewed", "Last Viewed"),
    ]

    def row(n):
        first = START + timedelta(seconds=chance.randrange(14 * 86_400))
        who = n // 100 + 1, f"Family{n // 100}, Given"
        times = first.date(), first, first + timedelta(minutes=5)
        return [*who, 9, "page", f"Page {n % 100}", chance.randint(1, 5), 0, *times]

    return _save(folder / "activity.csv", [header, *map(row, range(rows))])


def blackboard(folder, rows):
    chance = random.Random(0)
    tasks = (f"Quiz {task} [Total Pts: 20 Score] |{9000 + task}" for task in range(TASKS))
    header = ["Last Name", "First Name", "Username", "Student ID", "Availability", *tasks]
    body = (
        [
            f"Family{n}",
            "Given",
            f"u{n}",
            n + 1,
            "Yes",
            *_marks(chance, TASKS, ["", "Needs Grading"]),
        ]
        for n in range(rows)
    )
    return _save(folder / "gc.xls", [header, *body], "utf-16", "\t")


WRITERS = {
    "Mark sheet": (mark_sheet, 300),
    "Mark sheet, xlsx": (mark_workbook, 300),
    "Mark sheet, 1,000 tasks": (partial(mark_sheet, tasks=1_000), 100),
    "Register": (register, 300),
    "Canvas gradebook": (canvas_gradebook, 300),
    "Canvas late assignments": (canvas_late, 1_000),
    "Canvas course activity": (canvas_activity, 30_000),
    "Blackboard Grade Center": (blackboard, 300),
}

_PANDAS = "import sys, pandas as pd\n"
_MARK_SHEET = """
sheet = pd.read_csv(sys.argv[1], dtype=str).set_index("Name")
due = pd.to_datetime(sheet.loc["Due"], dayfirst=True)
work = sheet.drop("Due").reset_index().melt("Name", var_name="task", value_name="text")
maximum = pd.Series(sheet.columns.str.extract(r"/(\\d+)")[0].astype(float).values, sheet.columns)
work["due"] = work.task.map(due)
work["score"] = 100 * work.text.str.extract(r"([\\d.]+)")[0].astype(float) / work.task.map(maximum)
for word in ("late", "missing", "excused"):
    work[word] = work.text.str.contains(word)
"""
PEERS = {
    label: _PANDAS + source
    for label, source in {
        "Mark sheet": _MARK_SHEET,
        "Mark sheet, 1,000 tasks": _MARK_SHEET,
        "Register": """
cells = pd.read_csv(sys.argv[1], dtype=str).melt("Name", var_name="day", value_name="sign")
cells["day"] = pd.to_datetime(cells.day, dayfirst=True)
cells["excused"] = cells.sign == "E"
events = cells[cells.sign.isin(["P", "L"])]
""",
        "Canvas gradebook": """
sheet = pd.read_csv(sys.argv[1], dtype=str, keep_default_na=False)
tasks = sheet.columns[sheet.columns.str.contains(r"\\(\\d+\\)$")]
work = sheet.iloc[1:].melt("ID", tasks, "task", "text")
maximum = work.task.map(sheet.loc[0, tasks].astype(float))
work["score"] = 100 * pd.to_numeric(work.text, errors="coerce") / maximum
work["excused"] = work.text == "EX"
""",
        "Canvas late assignments": """
work = pd.read_csv(sys.argv[1], dtype=str)
for name in ("Due Date", "Submitted Date"):
    work[name] = pd.to_datetime(work[name].str[:-4], format="%b %d, %Y, %I:%M:%S %p")
""",
        "Canvas course activity": """
visits = pd.read_csv(sys.argv[1], parse_dates=["Start Date", "First Viewed", "Last Viewed"])
visits["count"] = visits["Times Viewed"] + visits["Times Participated"]
again = visits[visits["count"] > 1]
events = pd.concat(
    [visits.assign(time=visits["First Viewed"]), again.assign(time=again["Last Viewed"], count=1)]
)
""",
        "Blackboard Grade Center": """
sheet = pd.read_csv(sys.argv[1], dtype=str, sep="\\t", encoding="utf-16")
tasks = sheet.columns[sheet.columns.str.contains("Total Pts")]
work = sheet.melt("Username", tasks, "task", "text")
maximum = work.task.str.extract(r"Pts: (\\d+)")[0].astype(float)
work["score"] = 100 * pd.to_numeric(work.text, errors="coerce") / maximum
work["is_done"] = work.text.notna()
""",
    }.items()
}
