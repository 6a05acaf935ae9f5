import polars as pl
import pytest
from typer.testing import CliRunner

import earlybell
from earlybell import InputError
from earlybell.cli.main import app
from habits import column, deadline, seen_on, work
from helpers import by_student, courses, events_on, frame, on, steady_class, write, write_tables


def analyse(records, deadlines=None, **options):
    return earlybell.procrastination(work(records, deadlines), seen_on(70), **options)


def advice(result):
    return {each["kind"]: each["finding"] for each in result.summary["courses"][0]["advice"]}


def test_the_blank_sheet_filled_in_gives_each_student_the_theme_of_their_own_answers(tmp_path):
    earlybell.procrastination_blanks(tmp_path)
    header = pl.read_csv(tmp_path / "profile.csv").columns
    assert len(header) == 1 + 14
    fine = [13, 4, 2, 4, 4, "college", "yes", "yes", "yes", "no", "no", "no", 85, "online"]
    usual = dict(zip(header[1:], fine, strict=True))
    unlike = {
        "limited technology": {"Desktop or laptop": "No"},
        "distraction": {"Distractions": "Y"},
        "low motivation": {"Attitude towards online learning": 1},
        "anxiety": {"Maths anxiety": 5},
        "nothing": {},
        "steady": {"Broadband": "no"},
    }
    profile = pl.DataFrame([{"Student": name} | usual | own for name, own in unlike.items()])
    result = analyse(dict.fromkeys([*unlike][:-1], "mmmm"), profile=profile)
    assert column(result, "theme") == {n: n for n in unlike} | {"nothing": None, "steady": None}
    students = by_student(result.students)
    assert students["anxiety"]["evidence"] == "Maths anxiety: 5; the class median is 2"
    assert students["anxiety"]["action"].startswith("Nothing has come in")
    assert "phone" in students["limited technology"]["action"]
    assert students["nothing"]["action"].startswith("Ask what is getting in the way")
    assert students["steady"]["action"] is None


@pytest.mark.parametrize(
    ("header", "answer", "theme"),
    [
        ("Do you have a laptop?", "No", "limited technology"),
        ("has_desktop_or_laptop", 0, "limited technology"),
        ("MathAnxietyScore", "Very high", "anxiety"),
        ("No laptop", "no", None),
        ("I don't have a laptop", "no", None),
        ("I struggle with time management", "strongly disagree", None),
        ("Have you taken a computer science course before?", "no", None),
        ("Do you hope this course helps you get a job?", "yes", None),
    ],
)
def test_a_header_is_a_sign_only_where_its_meaning_is_plain(header, answer, theme):
    profile = pl.DataFrame({"student": ["a"], header: [answer]})
    assert column(analyse({"a": "mLm"}, profile=profile), "theme")["a"] == theme


@pytest.mark.parametrize("question", ["Email", "What is your student number?"])
def test_a_forms_count_of_responses_is_not_taken_for_the_students_id(question, tmp_path):
    folder = write_tables(
        tmp_path / "in",
        {"work": work({"1": "mLm", "2": "mLm"}), "log": seen_on(30)}
        | {
            "students": frame(
                "student email", [("1", "a@x.org"), ("2", "b@x.org"), ("steady", None)]
            )
        },
    )
    first, second = ("b@x.org", "a@x.org") if question == "Email" else (2, 1)
    rows = f"1,2026-08-01 10:00,{first},no\n2,2026-08-01 11:00,{second},yes"
    profile = write(folder, "form.csv", f"ID,Start time,{question},Laptop\n{rows}")
    result = earlybell.procrastination(folder, profile=profile)
    assert column(result, "theme") == {"1": None, "2": "limited technology", "steady": None}
    assert [file["file"] for file in result.summary["files"]].count(str(profile)) == 1


def test_a_profile_is_matched_by_name_or_address_but_not_between_namesakes():
    names = {"steady": "Al Ng", "a": "José Díaz", "b": "Bo Li", "c": "Bo Li"}
    students = frame("student name", names.items())
    profile = frame("Name Laptop", [("Diaz, Jose", "no"), ("Bo Li", "no"), ("Al Ng", "yes")])
    result = earlybell.procrastination(
        work(dict.fromkeys("abc", "mmm")), students, seen_on(30), profile=profile
    )
    assert column(result, "theme") == {"a": "limited technology"} | dict.fromkeys(
        ["b", "c", "steady"]
    )
    assert "Bo Li could be more than one student" in result.html


def test_a_profiles_column_can_be_named_beside_tables_that_are_read_already():
    tables = earlybell.read(work({"a": "olml"}))
    profile = frame("who laptop", [("a", "no"), ("steady", "yes")])
    result = earlybell.procrastination(tables, profile=profile, column="student=who")
    assert column(result, "theme")["a"] == "limited technology"
    with pytest.raises(InputError, match="read already"):
        earlybell.procrastination(tables, profile=profile, column=["student=who", "task=name"])


def test_without_a_profile_the_record_itself_is_the_evidence():
    deadlines = [on(day, 17) for day in (4, 11, 12, 13, 25, 32)]
    records = {"stops": "ooommm", "busy": "oLmLoo", "slips": "lollll", "never": "mmmmmm"}
    result = analyse(records, deadlines)
    assert column(result, "theme") == {
        **{"stops": "low motivation", "busy": "workload", "slips": "distraction"},
        **{"never": None, "steady": None},
    }
    assert column(result, "evidence")["busy"] == (
        "Late or missing on 3 of 3 tasks due close to another, and on 0 of 3 others"
    )
    assert advice(result)["crowded week"].startswith("3 deadlines fell in the week of 5 Oct")


def test_the_class_hears_of_a_crowded_week_before_it_comes_and_an_even_course_of_none():
    deadlines = [*map(deadline, range(4)), on(50), on(52)]
    table = work({"a": "oooooo"}, deadlines).with_columns(
        pl.when(pl.col("due") < on(40)).then("submitted")
    )
    ahead = advice(earlybell.procrastination(table, seen_on(30)))
    assert ahead == {
        "crowded week": "2 deadlines fall in the week of 16 Nov: “Task 5” and “Task 6”."
    }
    assert not advice(analyse({"a": "oooooo"}))


def test_the_class_hears_of_a_task_that_tripped_many():
    records = {f"s{n}": "oomoo" if n % 2 else "ooooo" for n in range(18)}
    assert "“Task 3” was late or missing for 47%" in advice(analyse(records))["hard task"]


def test_a_teacher_edits_the_wording_and_the_mapping_in_one_file(tmp_path):
    text = "[Travel]\r\nAction = Offer 100% remote, café hours.\r\nanswers = commute = bus\r\n"
    actions = write(tmp_path, "mine.ini", text, "utf-16")
    profile = frame("student Commute", [("a", "Bus"), ("b", "walk"), ("steady", "walk")])
    result = analyse({"a": "lll", "b": "lll"}, profile=profile, actions=actions)
    assert column(result, "action")["a"] == "Offer 100% remote, café hours."
    assert column(result, "theme") == {"a": "travel", "b": None, "steady": None}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no .theme."),
        ("action = x", "line 1"),
        ("[a]\naction = one\ntwo", "line 3"),
        ("[a]\naction = x\n[a]\naction = y", "line 3"),
        ("[a]\nadvice = x", "has no action"),
        ("[a]\naction = x\nhabits = lazy", '"lazy" is unknown.*just late'),
        ("[a]\naction = x\nanswers = laptop", "is no sign"),
        ("[class]\ncrowded = x", "crowded week"),
    ],
)
def test_a_slip_in_the_actions_file_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        analyse({"a": "lll"}, actions=write(tmp_path, "mine.ini", text))


def test_blanks_never_replace_a_sheet_that_was_filled_in(tmp_path):
    filled = write(tmp_path, "profile.csv", "mine")
    assert CliRunner().invoke(app, ["procrastination", "--blanks", str(tmp_path)]).exit_code == 0
    assert filled.read_text() == "mine"
    assert (
        column(analyse({"a": "lll"}, actions=tmp_path / "actions.ini"), "theme")["a"]
        == "distraction"
    )


def test_check_names_the_habit_and_offers_what_suits_it(tmp_path):
    days = steady_class(20, 35) | {"steady": range(35), "slow": range(3, 35, 6)}
    records = dict.fromkeys(days, "ooooo") | {"slow": "llmll"}
    inputs = work(records), events_on(days), courses()
    slow = by_student(earlybell.check(inputs).students)["slow"]
    assert (
        "Often puts work off: 4 late and 1 missing of 5 tasks; the class median is 0"
        in slow["reasons"]
    )
    assert "reminder" in slow["action"]
    mine = write(tmp_path, "mine.ini", "[a]\naction = Ring them.\nhabits = just late")
    assert by_student(earlybell.check(inputs, actions=mine).students)["slow"]["action"].endswith(
        "Ring them."
    )
