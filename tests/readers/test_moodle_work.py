"""Deadlines, hand-ins and marks from Moodle's other downloads, its backups and its database."""

import io
import tarfile
import zipfile
from dataclasses import replace
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import polars as pl
import pytest
import xlsxwriter

import earlybell
from earlybell import InputError
from helpers import MOODLE, by_student, csv_text, log_row, needs_shared, on, write, write_log

MADRID = {"timezone": "Europe/Madrid"}
PEOPLE = {"10": "Ann Lee", "11": "Bo Li", "12": "Cy Young"}
VISITS = [log_row(on(day), name, user) for day in (0, 20) for user, name in PEOPLE.items()]
ESSAY = {"context": "Assignment: Essay: part 1", "component": "Assignment"}
DUE = datetime(2026, 10, 16, 18)


def hand_in(when, user, name=None):
    did = "has submitted the submission with id '1' for the assignment with course module id '7'."
    return log_row(when, name or PEOPLE[str(user)], user, "-", did, **ESSAY)


def by_teacher(did):
    return log_row(on(1), "Tess Cher", 3, "-", did, **(ESSAY if "module" in did else {}))


def log(folder, *more):
    return write_log(folder, [*VISITS, hand_in(on(15), 10), *more])


def work(*inputs, **options):
    return by_student(earlybell.read(inputs, **options).submissions)


def column(rows, name):
    return {student: row[name] for student, row in rows.items()}


def unix(when):
    return int(when.replace(tzinfo=ZoneInfo("Europe/Madrid")).timestamp())


HEADER = "Identifier,Full name,Email address,Status,Grade,Maximum Grade,Last modified (submission)"
SUBMITTED = "Submitted for grading"


def worksheet(folder, rows, name="Grades-PHY-1-Essay part 1-7.csv", header=HEADER):
    cells = [
        [f"Participant {n}", who, f"p{n}@example.org", status, grade, "20,00", when, "My own words"]
        for n, (who, status, grade, when) in enumerate(rows)
    ]
    return write(folder, name, csv_text([[*header.split(","), "Online text"], *cells]))


def test_a_worksheet_shows_the_deadline_through_its_late_work(tmp_path):
    extended = f"{SUBMITTED} - Graded - Extension granted until: Monday, 19 October 2026, 9:00 AM"
    rows = [
        ("Ann Lee", SUBMITTED, "19,50", "Friday, 16 October 2026, 6:00 PM"),
        ("Bo Li", f"{SUBMITTED} - 30 secs late", "", "Friday, 16 October 2026, 6:00 PM"),
        ("Cy Young", extended, "10", "Sunday, 18 October 2026, 6:00 PM"),
        ("Di Vine", "Draft (not submitted) - 2 hours late", "", "Friday, 16 October 2026, 8:00 PM"),
        ("Ed Wood", "No submission - Graded", "0", "-"),
    ]
    tables = earlybell.read(worksheet(tmp_path, rows))
    assert tables.submissions.sort("student").select(
        "due", "submitted", "score", "is_late"
    ).rows() == [
        (DUE, DUE, 97.5, False),
        (DUE, DUE + timedelta(seconds=30), None, True),
        (datetime(2026, 10, 19, 9), DUE + timedelta(days=2), 50, False),
        (DUE, None, None, None),
        (DUE, None, 0, None),
    ]
    assert not any("own words" in table.write_csv() for table in tables.named().values())


@pytest.mark.parametrize(
    ("header", "status", "when"),
    [
        (
            "Identifiant,Nom complet,Adresse de courriel,Statut,Note,Note maximale,"
            "Dernière modification (travail remis)",
            "Remis pour évaluation - En retard de 2 heures 5 min",
            "vendredi 16 octobre 2026, 20:05",
        ),
        (
            "Identificativo,Nome completo,Indirizzo email,Stato,Valutazione,Voto massimo,"
            "Ultima modifica (consegna)",
            "Consegnato per la valutazione - 2 ore 5 min. in ritardo",
            "venerdì, 16 ottobre 2026, 20:05",
        ),
        (
            "ID,Vollständiger Name,E-Mail-Adresse,Status,Bewertung,Bestwertung,"
            "Zuletzt geändert (Abgabe)",
            "Zur Bewertung abgegeben - 2 Stunden 5 Minuten zu spät - Bewertet",
            "Freitag, 16. Oktober 2026, 20:05",
        ),
    ],
)
def test_a_worksheet_in_another_language(tmp_path, header, status, when):
    (row,) = work(worksheet(tmp_path, [("Ann Lee", status, "5", when)], header=header)).values()
    assert (row["due"], row["submitted"], row["score"]) == (DUE, DUE + timedelta(minutes=125), 25)


def test_a_status_that_is_not_understood_is_refused(tmp_path):
    with pytest.raises(InputError, match=r'row 2, column "Status": "Palautettu" is no status'):
        work(worksheet(tmp_path, [("Ann Lee", "Palautettu", "", "-")]))


@pytest.mark.parametrize("name", ["Grades-PHY-1-Essay part 1-7.csv", "download (3).csv"])
def test_a_worksheet_joins_its_task_in_the_log_and_tells_namesakes_apart(tmp_path, name):
    rows = [
        ("Ann Lee", "No submission", "", "-"),
        ("Ann Lee", SUBMITTED, "10", "Tuesday, 13 October 2026, 12:00 PM"),
    ]
    inputs = log(tmp_path, log_row(on(2), "Ann Lee", 13)), worksheet(tmp_path, rows, name)
    tables = earlybell.read(inputs)
    assert tables.submissions["task"].to_list() == ["Essay: part 1"] * 4
    assert column(by_student(tables.submissions), "score") == {
        "10": 50,
        "11": None,
        "12": None,
        "13": None,
    }
    emails = column(by_student(tables.students), "email")
    assert (emails["10"], emails["13"]) == ("p1@example.org", "p0@example.org")


def test_work_taken_back_after_the_worksheet_was_downloaded_is_missing(tmp_path):
    did = "removed the submission with id '1' in the assignment with course module id '7'."
    sheet = worksheet(tmp_path, [("Ann Lee", SUBMITTED, "", "Tuesday, 13 October 2026, 12:00 PM")])
    row = work(log(tmp_path, log_row(on(16), "Ann Lee", 10, "-", did, **ESSAY)), sheet)["10"]
    assert (row["submitted"], row["retracted"]) == (None, on(16))


GRADEBOOK = """Vorname;Nachname;ID-Nummer;E-Mail-Adresse;Aufgabe: Essay: part 1 (Punkte);\
Mitarbeit (Punkte);Mitarbeit (Prozent);Teil 1 gesamt (Punkte);Kurs gesamt (Punkte)
Ann;Lee;007;a@example.org;18.00;3.00;75.00 %;21.00;21.00
Bo;Li;008;b@example.org;-;1.00;25.00 %;1.00;1.00
Cy;Young;009;c@example.org;9.00;-;-;9.00;9.00
"""


def test_a_gradebooks_items_are_tasks_and_its_totals_are_not(tmp_path):
    tables = earlybell.read(
        log(tmp_path), write(tmp_path, "g.csv", GRADEBOOK), fail="Kurs gesamt (Punkte)<5"
    )
    assert sorted(tables.submissions.select("task", "student", "score").rows()) == [
        *(("Essay: part 1", *row) for row in (("10", 90), ("11", None), ("12", 45))),
        *(("Mitarbeit", *row) for row in (("10", 75), ("11", 25), ("12", None))),
    ]
    assert tables.students["failed"].to_list() == [False, True, False]
    assert "Essay: part 1 out of 20" in tables.account.notes[0]


def test_a_typed_maximum_corrects_the_scale(tmp_path):
    maxima = write(tmp_path, "tasks.csv", "Task,Maximum\nessay part 1,30\n")
    scores = earlybell.read(write(tmp_path, "g.csv", GRADEBOOK), maxima).submissions.filter(
        task="Essay: part 1"
    )
    assert scores["score"].to_list() == [60, None, 30]


def test_participants_whom_the_gradebook_lacks_are_listed_apart(tmp_path):
    text = "Nombre,Apellido(s),Dirección de correo,Grupos\n"
    text += "Ann,Lee,a@example.org,\nTess,Cher,t@example.org,\n"
    tables = earlybell.read(write(tmp_path, "p.csv", text), write(tmp_path, "g.csv", GRADEBOOK))
    assert [(person.name, person.why[:20]) for person in tables.account.apart] == [
        ("Tess Cher", "not in the gradebook")
    ]


def test_a_quizs_best_attempt_counts(tmp_path):
    text = """Last name,First name,State,Started on,Completed,Time taken,Grade/8.00,Q. 1 /8.00
Lee,Ann,Finished,13 October 2026  7:03 PM,13 October 2026  7:11 PM,8 mins,6.00,6.00
Lee,Ann,Finished,14 October 2026  7:03 PM,14 October 2026  7:12 PM,9 mins,2.00,2.00
Li,Bo,In progress,14 October 2026  7:03 PM,-,-,-,-
Overall average,,,,,,4.00,4.00
"""
    tables = earlybell.read(log(tmp_path), write(tmp_path, "PHY-Warm-up-grades.csv", text))
    rows = tables.submissions.filter(task="Warm-up").sort("student")
    assert rows.select("score", "first_submitted", "submitted").rows() == [
        (75, datetime(2026, 10, 13, 19, 11), datetime(2026, 10, 14, 19, 12)),
        *[(None, None, None)] * 2,
    ]


def backup_parts():
    assign = f"""<activity moduleid="7"><assign><name>Essay, renamed</name>
        <duedate>{unix(DUE)}</duedate>
        <grade>20</grade><overrides><override><groupid>4</groupid><userid>$@NULL@$</userid>
        <sortorder>1</sortorder><duedate>{unix(DUE) + 3600}</duedate></override></overrides>
        </assign></activity>"""
    course = '<course id="2"><fullname>Physics</fullname></course>'
    return {"activities/assign_7/assign.xml": assign, "course/course.xml": course, "../up.xml": ""}


def tarred(folder):
    with tarfile.open(folder / "course.mbz", "w:gz") as archive:
        for name, xml in backup_parts().items():
            member = tarfile.TarInfo(name)
            member.size = len(xml)
            archive.addfile(member, io.BytesIO(xml.encode()))
    return folder / "course.mbz"


def zipped(folder):
    with zipfile.ZipFile(folder / "course.mbz", "w") as archive:
        for name, xml in backup_parts().items():
            archive.writestr(name, xml)
    return folder / "course.mbz"


PAGE = """<html><body><a href="/mod/assign/view.php?id=7">In a menu</a><table><tr><th>Tema</th>
<th>Tareas</th><th>Fecha de entrega</th></tr><tr><td>1</td>
<td><a href="https://example.org/mod/assign/view.php?id=7">Ensayo</a></td>
<td>viernes, 16 de octubre de 2026, 18:00</td>
<td><a href="/mod/assign/view.php?id=7&amp;action=g">3</a>
</td></tr><tr><td>2</td><td><a href="/mod/assign/view.php?id=8">Otra</a></td>
<td>-</td></tr></table>"""


def calendar(*events):
    lines = [
        f"BEGIN:VEVENT\nSUMMARY:{what}\nDTSTART:{when}\nCATEGORIES:{course}\nEND:VEVENT\n"
        for what, when, course in events
    ]
    return f"BEGIN:VCALENDAR\n{''.join(lines)}END:VCALENDAR\n".replace("\n", "\r\n")


CALENDAR = calendar(
    ("Essay: pa\n rt 1 is due", "20261016T160000Z", "PHY"),
    ("Essay: part 1 is due to be graded", "20261023T160000Z", "PHY"),
    ("Poster is due", "20261001T160000Z", "ART"),
)
DEADLINES = {
    "tar": tarred,
    "zip": zipped,
    "page": lambda folder: write(folder, "index.html", PAGE, "cp1252"),
    "calendar": lambda folder: write(folder, "icalexport.ics", CALENDAR),
    "typed": lambda folder: write(
        folder, "d.csv", "Assignment;When\nESSAY PART 1;16/10/2026 18:00\n"
    ),
    "no header": lambda folder: write(folder, "d.csv", "Essay part 1,16 Oct 2026 6:00 pm\n"),
}


@pytest.mark.parametrize("source", DEADLINES)
def test_each_source_of_deadlines(tmp_path, source):
    rows = work(log(tmp_path), DEADLINES[source](tmp_path), **MADRID)
    assert column(rows, "due") == dict.fromkeys(PEOPLE, DUE)
    assert not (tmp_path.parent / "up.xml").exists()


def test_the_log_says_whose_deadline_is_another(tmp_path):
    extension = "has granted an extension for the user with id '11' in course module id '7'."
    grouped = [
        by_teacher(f"added the user with id '{user}' to the group with id '4'.")
        for user in (10, 11)
    ]
    tables = earlybell.read(
        log(tmp_path, by_teacher(extension), *grouped), tarred(tmp_path), **MADRID
    )
    assert column(by_student(tables.submissions), "due") == {
        "10": DUE + timedelta(hours=1),
        "11": None,
        "12": DUE,
    }
    assert "whose date no file gives" in tables.account.notes[0]


def test_a_backup_beside_a_log_needs_the_time_zone(tmp_path):
    with pytest.raises(InputError, match=r"course\.mbz are in UTC.*--timezone"):
        work(log(tmp_path), tarred(tmp_path))


def test_a_misspelled_task_is_pointed_out(tmp_path):
    typed = write(tmp_path, "d.csv", "task,due\nEsay,2026-10-02\nExam,2026-12-20\n")
    tables = earlybell.read(log(tmp_path), typed)
    assert (
        "deadlines for Esay, but the other files' tasks are Essay: part 1"
        in tables.account.notes[0]
    )
    assert tables.account.files[1].used == 0


def dump(folder, **changed):
    due, day = unix(DUE), 86_400
    tables = {
        "assign": f"id,course,name,duedate,grade\n1,2,Essay,{due},20\n",
        "assign_submission": "assignment,userid,groupid,status,timemodified\n"
        f"1,10,0,submitted,{due}\n1,11,0,draft,{due}\n1,0,5,submitted,{due + 1}\n"
        f"1,15,0,new,{due}\n",
        "assign_grades": "assignment,userid,grader,grade,timemodified\n"
        f"1,10,3,5,{due + day}\n1,11,3,-1,{due}\n",
        "assign_user_flags": "userid; assignment; extensionduedate; \n"
        f"10; 1; {due + day}; \n11; 1; 0; \n",
        "assign_overrides": "assignid,groupid,userid,sortorder,duedate\n"
        f"1,\\N,10,\\N,{due + 2 * day}\n1,\\N,11,\\N,{due + 2 * day}\n1,\\N,12,\\N,\\N\n"
        f"1,4,\\N,2,{due + 4 * day}\n1,5,\\N,1,{due + 3 * day}\n",
        "groups_members": "groupid,userid\n4,11\n4,12\n5,12\n4,13\n",
        "user_enrolments": "enrolid,userid,status,timestart,timeend\n"
        + "".join(f"1,{user},{int(user == 15)},0,0\n" for user in (3, 10, 11, 12, 13, 14, 15))
        + f"1,16,0,{due + 1},0\n9,77,0,0,0\n",
        "mdl_user": "id,firstname,lastname,email,password\n10,Ann,Lee,a@example.org,secret\n",
    }
    return [write(folder, f"{name}.csv", text) for name, text in (tables | changed).items() if text]


def test_an_extension_comes_before_a_users_override_and_that_before_a_groups(tmp_path):
    tables = earlybell.read(dump(tmp_path), **MADRID)
    rows = by_student(tables.submissions)
    assert {who: (row["due"] - DUE).days for who, row in rows.items()} == {
        "10": 1,
        "11": 2,
        "12": 3,
        "13": 4,
        "14": 0,
    }
    assert {who for who, row in rows.items() if row["submitted"]} == {"10", "12"}
    assert (rows["10"]["score"], rows["11"]["score"]) == (25, None)
    assert tables.students["student"].to_list() == ["10", "11", "12", "13", "14", "16"]
    assert [(p.student, p.why) for p in tables.account.apart] == [
        ("15", "suspended"),
        ("3", "staff"),
    ]
    assert "Ann Lee" in tables.students["name"] and "secret" not in tables.students.write_csv()


def test_a_dump_says_which_table_it_lacks(tmp_path):
    with pytest.raises(InputError, match="Add dumps of the table assign"):
        work(*dump(tmp_path, assign=None))
    notes = earlybell.read(dump(tmp_path, groups_members=None), **MADRID).account.notes
    assert "no file says who is in it" in notes[0]


def test_a_dump_of_the_log_table(tmp_path):
    when, viewed = unix(DUE), r"\core\event\course_viewed,core,50"
    name = '"a:2:{s:10:""modulename"";s:6:""assign"";s:4:""name"";s:5:""Essay"";}"'
    rows = [
        "eventname,component,contextlevel,contextinstanceid,userid,courseid,realuserid,other,timecreated",
        rf"\core\event\course_module_created,core,70,7,3,2,\N,{name},{when - 9}",
        rf"\mod_assign\event\assessable_submitted,mod_assign,70,7,10,2,\N,N;,{when}",
        *(
            rf"{viewed},{course},{user},{course},{real},N;,{when}"
            for user, course, real in [(11, 2, 3), (11, 9, r"\N"), (11, 1, ""), (-1, 2, "")]
        ),
    ]
    tables = earlybell.read(write(tmp_path, "log.csv", "\n".join(rows)), **MADRID)
    assert sorted(tables.events.select("course", "student", "time", "action", "item").rows()) == [
        ("2", "10", DUE, "Assignment", "Assignment: Essay"),
        ("9", "11", DUE, "Course", "Course: 9"),
    ]
    assert tables.submissions.select("student", "task", "submitted").rows() == [
        ("10", "Essay", DUE)
    ]
    assert (tables.account.files[0].rows, tables.account.files[0].used) == (6, 2)


def outcomes(tables, who):
    """Each active student's deadline and outcome for each assignment, and the database's."""
    truth = pl.read_csv(MOODLE / "truth/submissions.csv", infer_schema=False).filter(
        enrolment="active"
    )
    due, submitted = pl.col("due"), pl.col("submitted")
    outcome = (
        pl.when(submitted <= due)
        .then(pl.lit("on_time"))
        .when(submitted > due)
        .then(pl.lit("late"))
        .otherwise(pl.lit("missing"))
    )
    rows = tables.submissions.filter(
        pl.col("task") != "Check-up quiz", pl.col("student").is_in(truth[who].implode())
    )
    read = rows.select("student", due.dt.to_string("%FT%T"), outcome).rows()
    assert len(read) == len(set(read))
    return set(read), set(
        truth.select(who, pl.col("effective_deadline").str.head(19), "outcome").rows()
    )


NOT_OWED = {("24", "2026-10-02T23:59:00", "missing")}


@needs_shared
def test_the_database_dump_gives_the_true_outcomes():
    tables = earlybell.read(MOODLE / "database", **MADRID)
    read, truth = outcomes(tables, "user_id")
    assert read == truth - NOT_OWED
    assert (tables.students.height, len(read)) == (22, 83 + 10 + 16)


@needs_shared
@pytest.mark.parametrize("language", ["en", "en_us", "es", "de", "ja", "pt_br"])
def test_the_worksheets_alone_give_the_true_outcomes(language):
    folder = MOODLE / "worksheets"
    own = [folder / f"worksheet_{number}_{language}.csv" for number in range(1, 6)]
    sheets = [path if path.exists() else folder / f"{path.name[:11]}_en.csv" for path in own]
    read, truth = outcomes(earlybell.read(sheets), "email")
    assert read == truth


@needs_shared
def test_every_download_together_gives_the_true_outcomes_and_marks():
    folders = [
        MOODLE / name for name in ("week3", "worksheets", "gradebook", "participants", "other")
    ]
    tables = earlybell.read(folders, MOODLE / "logs/log_ja.csv", **MADRID)
    marks = tables.submissions.drop_nulls("score").select(
        "student", "task", pl.col("score").round(0)
    )
    truth = pl.read_csv(
        MOODLE / "truth/grades.csv", schema_overrides={"user_id": pl.String}
    ).drop_nulls()
    truth = truth.filter(pl.col("item") != "Course total", ~pl.col("user_id").is_in(["15", "23"]))
    assert set(marks.rows()) == set(
        truth.select(
            "user_id", "item", (100 * pl.col("grade") / pl.col("max_grade")).round(6).round(0)
        ).rows()
    )
    assignments = tables.submissions.filter(pl.col("task") != "Participation")
    read, truth = outcomes(replace(tables, submissions=assignments), "user_id")
    assert read == truth - NOT_OWED


@needs_shared
@pytest.mark.parametrize(
    ("name", "rows", "used", "students"),
    [
        ("moodle_log/en_site_log.csv", 20, 4, 1),
        ("moodle_log/es_one_row.csv", 1, 0, 0),
        ("moodle_table/logstore_extract.csv", 20, 0, 0),
        ("moodle_gradebook/en_fake_names.csv", 200, 200, 200),
        ("moodle_worksheet/en_us_fake_names.csv", 200, 200, 200),
        ("moodle_worksheet/en_synthetic_late.csv", 12, 12, 12),
    ],
)
def test_the_public_samples_are_accounted_for(name, rows, used, students):
    tables = earlybell.read(MOODLE.parent / "samples" / name)
    (file,) = tables.account.files
    assert (file.rows, file.used, tables.students.height) == (rows, used, students)


def test_an_extension_granted_later_changes_no_earlier_list(tmp_path):
    did = "has granted an extension for the user with id '11' in course module id '7'."
    typed = write(tmp_path, "d.csv", "task,due\nEssay part 1,2026-10-14\n")
    inputs = (
        log(tmp_path, log_row(on(22), "Tess Cher", 3, "-", did, **ESSAY), hand_in(on(26), 12)),
        typed,
    )
    missed = [
        by_student(earlybell.weekly_features(inputs, week=w))["11"]["tasks_missed"] for w in (3, 4)
    ]
    assert missed == [1, 0]


def test_a_log_that_begins_after_a_deadline_shows_nobody_to_have_missed_it(tmp_path):
    typed = write(tmp_path, "d.csv", "task,due\nEssay part 1,2026-09-20\n")
    tables = earlybell.read(log(tmp_path), typed)
    assert tables.submissions["student"].to_list() == ["10"]
    assert "begins too late to show who handed in Essay: part 1" in tables.account.notes[0]


def test_a_student_whom_the_log_shows_only_being_marked_has_a_name(tmp_path):
    did = "has graded the submission '1' for the user with id '14' in course module id '7'."
    path = log(tmp_path, log_row(on(16), "Tess Cher", 3, "-", did, affected="Di Vine", **ESSAY))
    assert by_student(earlybell.read(path).students)["14"]["name"] == "Di Vine"


def test_within_one_minute_the_order_of_the_rows_says_whether_work_stands(tmp_path):
    did = "removed the submission with id '1' in the assignment with course module id '7'."
    removal = log_row(on(16), "Ann Lee", 10, "-", did, **ESSAY)
    assert work(log(tmp_path, removal, hand_in(on(16), 10)))["10"]["submitted"] == on(16)
    assert work(log(tmp_path, hand_in(on(16), 10), removal))["10"]["submitted"] is None


def test_the_newer_of_two_gradebooks_counts_in_either_order(tmp_path):
    header = "First name,Last name,Essay (Percentage),Course total (Real),Last downloaded\n"
    old = write(tmp_path, "b.csv", header + "Ann,Lee,10 %,1,1794000000\n")
    new = write(tmp_path, "a.csv", header + "Ann,Lee,80 %,8,1794200000\n")
    assert work(old, new)["Ann Lee"]["score"] == work(new, old)["Ann Lee"]["score"] == 80


def test_a_course_column_tells_the_files_of_one_cohort_apart(tmp_path):
    for course, mark in {"A": "10", "B": "20"}.items():
        (folder := tmp_path / f"course={course}").mkdir()
        log(folder)
        worksheet(folder, [("Ann Lee", SUBMITTED, mark, "Tuesday, 13 October 2026, 12:00 PM")])
    marks = earlybell.read(tmp_path).submissions.drop_nulls("score")
    assert marks.select("course", "student", "score").rows() == [("A", "10", 50), ("B", "10", 100)]


def test_a_list_that_links_nobody_is_refused_beside_another_that_does(tmp_path):
    names = write(tmp_path, "p.csv", "name\nDi Vine\nEd Wood\nFlo Rida\n")
    with pytest.raises(InputError, match="The activity has only ids"):
        work(*dump(tmp_path, mdl_user=None), names, **MADRID)


def test_a_backup_of_another_course_is_refused(tmp_path):
    rows = [log_row(on(20), "Ann Lee", 10, did="viewed the course with id '9'.")]
    with pytest.raises(InputError, match=r"a backup of Physics \(number 2\)"):
        work(write_log(tmp_path, rows), tarred(tmp_path), **MADRID)


@needs_shared
def test_worksheets_as_the_tabs_of_one_workbook(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "all.xlsx") as book:
        for n in range(1, 6):
            sheet = pl.read_csv(MOODLE / f"worksheets/worksheet_{n}_en.csv", infer_schema=False)
            sheet.write_excel(book, f"A{n}")
    read, truth = outcomes(earlybell.read(tmp_path / "all.xlsx"), "email")
    assert read == truth


@needs_shared
def test_a_log_and_a_worksheet_from_two_zones_are_refused():
    with pytest.raises(InputError, match="different time zones"):
        work(MOODLE / "logs/log_en_new_york.csv", MOODLE / "worksheets/worksheet_1_en.csv")
