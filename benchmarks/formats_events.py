"""Simulated files of the event formats at any size, and the same parsing done with pandas.

Each writer takes a folder and a number of rows, and writes one file of one course.
"""

import json
import random
import uuid
from datetime import datetime, timedelta
from typing import NamedTuple

START = datetime(2026, 9, 28)
TERM = timedelta(weeks=12)
SITE = "https://lms.example.edu"
BROWSER = "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/120.0"


class Deed(NamedTuple):
    id: str
    student: int
    time: datetime
    item: int
    is_hand_in: bool


def deeds(rows, seed=0):
    """What a simulated class did, in order of time: about 400 things each."""
    chance, students = random.Random(seed), max(rows // 400, 5)
    for row in range(rows):
        is_hand_in = chance.random() < 0.03
        yield Deed(
            str(uuid.UUID(int=chance.getrandbits(128))),
            1000 + chance.randrange(students),
            START + TERM * (row + chance.random()) / rows,
            chance.randrange(10 if is_hand_in else 200),
            is_hand_in,
        )


def utc(time):
    return time.isoformat(timespec="milliseconds") + "Z"


def xapi_statement(deed):
    def activity(path, kind, name):
        definition = {"type": f"http://adlnet.gov/expapi/activities/{kind}", "name": {"en": name}}
        return {"objectType": "Activity", "id": f"{SITE}/{path}", "definition": definition}

    verb, kind = ("submitted", "assessment") if deed.is_hand_in else ("experienced", "media")
    return {
        "id": deed.id,
        "actor": {
            "objectType": "Agent",
            "name": f"Student {deed.student}",
            "account": {"homePage": SITE, "name": str(deed.student)},
        },
        "verb": {"id": f"http://adlnet.gov/expapi/verbs/{verb}", "display": {"en": verb}},
        "object": activity(f"{kind}/{deed.item}", kind, f"{kind} {deed.item}"),
        "context": {
            "platform": "Simulated",
            "contextActivities": {
                "parent": [activity("courses/7", "course", "Biology")],
                "category": [activity("", "lms", "Example College")],
            },
            "extensions": {f"{SITE}/session": deed.id, f"{SITE}/browser": BROWSER},
        },
        "timestamp": utc(deed.time),
        "stored": utc(deed.time + timedelta(seconds=1)),
        "authority": {"objectType": "Agent", "mbox": "mailto:store@example.edu"},
        "version": "1.0.0",
    }


def caliper_envelope(deed):
    context = "http://purl.imsglobal.org/ctx/caliper/v1p2"
    user, course = f"{SITE}/users/{deed.student}", f"{SITE}/courses/7"
    kind = "Assessment" if deed.is_hand_in else "WebPage"
    event = {
        "@context": context,
        "id": f"urn:uuid:{deed.id}",
        "type": "AssessmentEvent" if deed.is_hand_in else "ViewEvent",
        "actor": {"id": user, "type": "Person"},
        "action": "Submitted" if deed.is_hand_in else "Viewed",
        "object": {
            "id": f"{course}/{kind}/{deed.item}",
            "type": kind,
            "name": f"{kind} {deed.item}",
        },
        "eventTime": utc(deed.time),
        "edApp": {"id": SITE, "type": "SoftwareApplication", "version": "v2"},
        "group": {"id": course, "type": "CourseSection", "courseNumber": "BIO 1"},
        "membership": {
            "id": f"{course}/members/{deed.student}",
            "type": "Membership",
            "member": user,
            "organization": course,
            "roles": ["Learner"],
            "status": "Active",
        },
        "session": {"id": f"{SITE}/sessions/{deed.id}", "type": "Session"},
        "extensions": {"user_agent": BROWSER, "client_ip": "192.0.2.7"},
    }
    return {"sensor": SITE, "sendTime": utc(deed.time), "dataVersion": context, "data": [event]}


def openedx_event(deed):
    course = "course-v1:Example+BIO1+2026"
    block = f"block-v1:Example+BIO1+2026+type@video+block@{deed.item}"
    answer = {"problem_id": block, "grade": 1, "max_grade": 2, "answers": {"1_2_1": "a cell"}}
    position = {"id": block, "currentTime": deed.time.microsecond / 1000}
    return {
        "username": f"user{deed.student}",
        "event_type": "problem_check" if deed.is_hand_in else "play_video",
        "event_source": "server" if deed.is_hand_in else "browser",
        "ip": "192.0.2.7",
        "agent": BROWSER,
        "host": "lms.example.edu",
        "session": deed.id,
        "referer": f"{SITE}/courses/{course}/courseware/",
        "accept_language": "en-GB,en;q=0.8",
        "event": answer if deed.is_hand_in else json.dumps(position),
        "context": {"user_id": deed.student, "org_id": "Example", "course_id": course, "path": "/"},
        "time": deed.time.isoformat(timespec="microseconds") + "+00:00",
        "page": f"{SITE}/courses/{course}/courseware/",
    }


def web_log_row(deed):
    return {
        "meta.ts": utc(deed.time),
        "key.id": deed.id,
        "value.timestamp": utc(deed.time),
        "value.user_id": deed.student,
        "value.real_user_id": None,
        "value.course_id": 7,
        "value.quiz_id": None,
        "value.discussion_id": None,
        "value.assignment_id": deed.item if deed.is_hand_in else None,
        "value.url": f"/courses/7/pages/{deed.item}?module_item_id={deed.item}",
        "value.http_method": "GET",
        "value.http_status": "200",
        "value.remote_ip": "192.0.2.7",
        "value.web_application_controller": "submissions" if deed.is_hand_in else "wiki_pages",
        "value.web_application_action": "show",
        "value.session_id": deed.id,
        "value.user_agent": BROWSER,
    }


def datashop_row(deed):
    return {
        "Sample Name": "All Data",
        "Transaction Id": deed.id.replace("-", ""),
        "Anon Student Id": f"Stu_{deed.student}",
        "Session Id": f"{deed.student}-{deed.time:%j}",
        "Time": f"{deed.time:%Y-%m-%d %H:%M:%S}",
        "Time Zone": "US/Eastern",
        "Duration (sec)": deed.item % 40 or ".",
        "Student Response Type": "HINT_REQUEST" if deed.is_hand_in else "ATTEMPT",
        "Level (Unit)": f"Unit {deed.item // 50}",
        "Problem Name": f"Problem {deed.item // 5}",
        "Problem View": 1,
        "Step Name": f"Step {deed.item % 5}",
        "Attempt At Step": 1,
        "Outcome": "HINT" if deed.is_hand_in else ("CORRECT", "INCORRECT")[deed.item % 2],
        "Selection": "cell",
        "Action": "UpdateTextField",
        "Input": "2x + 4",
        "Feedback Text": "Try subtracting the same number from both sides.",
        "KC (Default)": f"Skill {deed.item % 12}",
        "School": "Example College",
        "Class": "7B",
    }


def canvas_submission(row, deed):
    student, task = 1000 + row // 25, 100 + row % 25
    due = START + timedelta(days=3 * (row % 25) + 3)
    is_missing = deed.item % 10 == 0
    handed_in = due - timedelta(hours=deed.item - 20, seconds=deed.time.second)
    return {
        "id": row,
        "user_id": student,
        "assignment_id": task,
        "body": None if is_missing else "<p>A simulated answer.</p>" * 8,
        "workflow_state": "unsubmitted" if is_missing else "graded",
        "cached_due_date": f"{due:%Y-%m-%dT%H:%M:%SZ}",
        "submitted_at": None if is_missing else f"{handed_in:%Y-%m-%dT%H:%M:%SZ}",
        "graded_at": None if is_missing else f"{due + timedelta(days=2):%Y-%m-%dT%H:%M:%SZ}",
        "score": None if is_missing else deed.item % 21,
        "excused": None,
        "late": not is_missing and handed_in > due,
        "missing": is_missing,
        "late_policy_status": None,
        "preview_url": f"{SITE}/courses/7/assignments/{task}/submissions/{student}?preview=1",
        "assignment": {
            "id": task,
            "name": f"Essay {task}",
            "description": "<p>A simulated task.</p>" * 20,
            "course_id": 7,
            "points_possible": 20.0,
            "submission_types": ["online_text_entry"],
            "published": True,
        },
    }


def _json_lines(name, record):
    def write(folder, rows):
        with (folder / name).open("w") as file:
            file.writelines(json.dumps(record(deed)) + "\n" for deed in deeds(rows))
        return [folder / name]

    return write


def _tab_separated(name, record):
    def write(folder, rows):
        with (folder / name).open("w") as file:
            for number, row in enumerate(map(record, deeds(rows))):
                for cells in [row, row.values()] if number == 0 else [row.values()]:
                    print(*("\\N" if c is None else c for c in cells), sep="\t", file=file)
        return [folder / name]

    return write


def _submission_pages(folder, rows):
    records = [canvas_submission(row, deed) for row, deed in enumerate(deeds(rows))]
    path = folder / "submissions.json"
    path.write_text("\n".join(json.dumps(records[n : n + 100]) for n in range(0, rows, 100)))
    return [path]


WRITERS = {
    "xAPI": (_json_lines("statements.jsonl", xapi_statement), 100_000),
    "Caliper": (_json_lines("caliper.jsonl", caliper_envelope), 100_000),
    "Open edX": (_json_lines("tracking.log", openedx_event), 100_000),
    "DataShop": (_tab_separated("transactions.txt", datashop_row), 100_000),
    "Canvas web logs": (_tab_separated("web_logs.tsv", web_log_row), 100_000),
    "Canvas submissions": (_submission_pages, 5_000),
}

# Each peer takes only the fields that it needs, parses the times, drops repeats and finds the
# students and their hand-ins. None of them checks its input or accounts for rows.
_STREAM = """
import json, sys
import pandas as pd
{row}
with open(sys.argv[1], "rb") as file:
    log = pd.DataFrame([row(record) for line in file for record in {records}])
log["time"] = pd.to_datetime(log["time"], format="ISO8601", utc=True)
{tidy}
students = log.groupby(["course", "student"])["time"].min()
work = log[log["action"].str.lower() == "submitted"]
work = work.groupby(["course", "student", "item"])["time"].agg(["min", "max"])
"""

PEERS = {
    "xAPI": _STREAM.format(
        records="[json.loads(line)]",
        row="""
def row(s):
    parents = s.get("context", {}).get("contextActivities", {}).get("parent", [])
    course = next((p["id"] for p in parents if p["definition"]["type"].endswith("course")), None)
    return dict(
        id=s["id"], course=course, student=s["actor"]["account"]["name"],
        name=s["actor"].get("name"), time=s.get("timestamp") or s["stored"],
        action=s["verb"]["id"].rpartition("/")[2], item=s["object"]["id"],
        title=next(iter(s["object"]["definition"]["name"].values())),
        score=s.get("result", {}).get("score", {}).get("scaled"),
    )""",
        tidy="""
voids = log["action"] == "voided"
log = log[~voids & ~log["id"].isin(log.loc[voids, "item"])].drop_duplicates("id")""",
    ),
    "Caliper": _STREAM.format(
        records='json.loads(line)["data"]',
        row="""
def iri(entity):
    return entity["id"] if isinstance(entity, dict) else entity
def row(e):
    return dict(
        id=e["id"], course=iri(e.get("group")), student=iri(e["actor"]), time=e["eventTime"],
        is_person=e["actor"]["type"] == "Person", action=e["action"], item=iri(e["object"]),
        title=e["object"].get("name"), due=e["object"].get("dateToSubmit"),
        roles=" ".join(e.get("membership", {}).get("roles", [])),
    )""",
        tidy="""
staff = log.loc[log["roles"].str.contains("Instructor"), "student"]
log = log[log["is_person"] & ~log["student"].isin(staff)].drop_duplicates("id")""",
    ),
    "Open edX": _STREAM.format(
        records='[json.loads(line[line.find(b"{"):])]',
        row="""
def row(e):
    details = e["event"]
    if isinstance(details, str):
        details = json.loads(details) if details.startswith("{") else {}
    return dict(
        course=e["context"].get("course_id"), student=e["username"], time=e["time"],
        user_id=e["context"].get("user_id"), action=e["event_type"], source=e["event_source"],
        item=details.get("problem_id") or details.get("id"),
    )""",
        tidy="""
doubles = (log["action"] == "problem_check") & (log["source"] == "browser")
log = log[(log["student"] != "") & ~doubles & ~log["action"].str.contains("/handler/|/api/")]""",
    ),
    "DataShop": """
import sys
import pandas as pd
log = pd.read_csv(sys.argv[1], sep="\\t", quoting=3, na_values={"Duration (sec)": "."})
log = log.drop(columns=["Input", "Feedback Text"]).drop_duplicates("Transaction Id")
log["Time"] = pd.to_datetime(log["Time"]).dt.tz_localize(
    log["Time Zone"].iloc[0], ambiguous=True, nonexistent="NaT"
)
view = ["Anon Student Id", "Level (Unit)", "Problem Name", "Problem View"]
log["sequence"] = log.groupby(view).ngroup()
students = log.groupby("Anon Student Id")["Time"].min()
""",
    "Canvas web logs": """
import sys
import pandas as pd
log = pd.read_csv(sys.argv[1], sep="\\t", quoting=3, dtype=str, na_values="\\\\N")
log.columns = [name.partition(".")[2] for name in log.columns]
log["time"] = pd.to_datetime(log["timestamp"], format="ISO8601", utc=True)
log = log.drop_duplicates("id").dropna(subset=["user_id", "course_id"])
log = log[log["real_user_id"].isna()].sort_values("time")
log["item"] = log["url"].str.replace(r"\\?.*", "", regex=True)
is_call = log["item"].str.startswith("/api/")
last_page = log["time"].mask(is_call).groupby([log["course_id"], log["user_id"]]).ffill()
log = log[~(is_call & (log["time"] - last_page <= pd.Timedelta(minutes=1)))]
students = log.groupby(["course_id", "user_id"])["time"].min()
""",
    "Canvas submissions": """
import json, sys
import pandas as pd
with open(sys.argv[1], "rb") as file:
    work = pd.json_normalize([record for page in file for record in json.loads(page)])
for name in ["cached_due_date", "submitted_at", "graded_at"]:
    work[name] = pd.to_datetime(work[name], format="ISO8601", utc=True)
work = work.drop_duplicates(["user_id", "assignment_id"], keep="last")
work["score"] = 100 * work["score"] / work["assignment.points_possible"]
students = work["user_id"].unique()
""",
}
