import random
from datetime import timedelta

import polars as pl
import pytest

import earlybell
from earlybell import InputError
from habits import column, seen_on, surveyed, work
from helpers import MOODLE, by_student, frame, needs_shared, on, write

ORDER = ["none", "low", "moderate", "high"]


def analyse(records, *more, **options):
    weeks = max(map(len, records.values()))
    return earlybell.procrastination(work(records), seen_on(7 * weeks + 3), *more, **options)


def test_four_kinds_of_record_get_the_four_names():
    result = analyse({"a": "oolooloo", "b": "llLlolll", "c": "mmmmlmmm", "d": "mmmmmmmm"})
    assert column(result) == {
        "steady": "none",
        "a": "low",
        "b": "moderate",
        "c": "high",
        "d": "high",
    }
    assert result.students.columns[:5] == [
        "course",
        "student",
        "level",
        "predicted_level",
        "action",
    ]
    assert result.students["student"].to_list() == ["d", "c", "b", "a", "steady"]
    assert (
        by_student(result.students)["c"] | {"tasks": 8, "late": 1, "missing": 7}
        == by_student(result.students)["c"]
    )
    assert result.summary["courses"][0]["levels"] == {"none": 1, "low": 1, "moderate": 1, "high": 2}


def test_a_punctual_class_has_no_worse_level_than_low():
    records = {f"s{n}": "o" * n + "l" + "o" * (7 - n) for n in range(8)}
    assert set(column(analyse(records)).values()) <= {"none", "low"}
    assert set(column(analyse({"a": "ooo", "b": "ooo"})).values()) == {"none"}


def test_a_class_that_is_always_late_is_not_called_punctual():
    late = work({f"s{n}": "llll" for n in range(12)}).filter(pl.col("student") != "steady")
    assert set(column(earlybell.procrastination(late)).values()) == {"moderate"}


@pytest.mark.parametrize("seed", range(8))
def test_the_names_are_true_of_each_person_in_any_class(seed):
    chance = random.Random(seed)
    weights, tasks = [chance.random() ** 2 for _ in "olm"], chance.randint(3, 12)
    records = {f"s{n}": "".join(chance.choices("olm", weights, k=tasks)) for n in range(16)}
    records |= {"never": "m" * tasks, "punctual": "o" * tasks}
    result = analyse(records)
    levels = column(result)
    assert (levels["never"], levels["punctual"]) == ("high", "none")
    severity = (pl.col("late") / 2 + pl.col("missing")) / pl.col("tasks")
    ranks = [ORDER.index(level) for level in result.students.sort(severity)["level"]]
    assert ranks == sorted(ranks)
    assert not result.students.filter(pl.col("level") == "high", severity <= 0.5).height
    assert not result.students.filter(pl.col("level") == "none", severity > 0.075).height


def test_k_modes_moves_a_cut_to_where_the_groups_part():
    def level_of_x(others):
        records = {f"s{n}": record for n, record in enumerate(others * 4)}
        return column(analyse(records | {"x": "mmmmmmoooo"}))["x"]

    assert level_of_x(["oooooooolL", "llllllllll", "mmmmmmmooo"]) == "high"
    assert level_of_x(["oooooooolL", "mmmmmooooo", "lmmmmmmmmm"]) == "moderate"


def test_work_is_judged_against_the_students_own_deadline_and_first_hand_in():
    moved = pl.col("student") == "extended"
    table = work({"extended": "llll", "late": "llll", "edited": "llll"}).with_columns(
        first_submitted=pl.when(student="edited").then(pl.col("due") - timedelta(hours=1)),
        due=pl.when(moved).then(pl.col("due") + timedelta(days=1)).otherwise("due"),
    )
    levels = column(earlybell.procrastination(table, seen_on(35)))
    assert levels == {"steady": "none", "extended": "none", "edited": "none", "late": "moderate"}


def test_work_that_was_not_owed_is_not_procrastination():
    students = frame(
        "student enrolled withdrawn",
        [
            *((name, on(-3), None) for name in ("steady", "excused", "all excused")),
            ("left", on(-3), on(15)),
            ("left at once", on(-3), on(1)),
            ("left behind", on(-3), on(22)),
            ("joined", on(15), None),
        ],
    )
    records = {"excused": "oxxxo", "all excused": "xxxxx", "left": "oommm", "joined": "mmooo"}
    result = analyse(records | {"left at once": "mmmmm", "left behind": "mmmmm"}, students)
    assert column(result) == {
        **dict.fromkeys(["steady", "excused", "left", "joined"], "none"),
        **{"all excused": None, "left behind": "high"},
    }
    assert column(result, "tasks")["left"] == 2
    assert column(result, "action")["left behind"] is None


def test_work_that_is_not_yet_due_does_not_count():
    records = {"a": "ooommm"}
    assert column(analyse(records, week=3))["a"] == "none"
    assert column(analyse(records))["a"] == "moderate"


def test_a_task_that_nearly_everyone_is_dated_late_on_is_not_held_against_them():
    records = {f"s{n}": "olo" for n in range(20)} | {"skipped": "omo"}
    result = analyse(records)
    assert (column(result)["s0"], column(result)["skipped"]) == ("none", "moderate")
    assert "Task 2 is dated after the deadline" in result.summary["courses"][0]["cautions"][0]


def test_a_class_that_slid_after_its_first_task_is_late_and_not_misdated():
    levels = column(analyse({f"s{n}": "oLLLLL" for n in range(19)} | {"x": "LLLLLL"}))
    assert levels["s0"] == levels["x"] == "moderate"


def test_deadlines_that_pandas_holds_as_midnights_are_whole_days():
    table = work({"a": "oooo"}).with_columns(submitted=pl.col("due") - timedelta(hours=3))
    as_dates = table.with_columns(pl.col("due").dt.truncate("1d"))
    assert column(earlybell.procrastination(as_dates.to_pandas()))["a"] == "none"
    midnights = work({"a": "oooo", "b": "oooo"}, [on(7 * n, 24) for n in range(4)]).with_columns(
        submitted=pl.col("due") + pl.duration(hours=pl.when(student="a").then(2).otherwise(-2))
    )
    assert column(earlybell.procrastination(midnights))["a"] == "moderate"


def test_a_last_task_that_the_data_do_not_reach_is_named():
    summary = earlybell.procrastination(work({"a": "ooom", "b": "oooo"})).summary
    assert summary["courses"][0]["cautions"][0].startswith("Not counted yet: Task 4")


def test_a_teachers_sheet_of_on_time_late_and_missing_needs_no_dates(tmp_path):
    rows = ["Name,HW1,HW2,HW3,HW4", "Ana Diaz,on time,on time,on time,on time"]
    rows += ["Bo Li,late,late,late,on time", "Cy Wu,missing,missing,late,missing"]
    result = earlybell.procrastination(write(tmp_path, "homework.csv", "\n".join(rows)))
    levels = dict(result.students.select("name", "level").rows())
    assert levels == {"Ana Diaz": "none", "Bo Li": "moderate", "Cy Wu": "high"}
    assert "no dates" in result.summary["courses"][0]["prediction"]


def test_stability_by_hand():
    # Only "a" can change: without the missing task, that record is clean.
    stability = analyse({"a": "ooooom"}).summary["courses"][0]["stability"]
    assert stability["without_any_one_task"] == pytest.approx(11 / 12)
    assert stability["in_resampled_classes"] == 1


def test_planted_levels_are_found_in_any_order_of_rows():
    hand_ins, _, planted = surveyed(0, students=19, tasks=30)
    levels = column(earlybell.procrastination(hand_ins))
    assert sum(levels[student] == level for student, level in planted.items()) >= 16
    assert (
        column(earlybell.procrastination(hand_ins.sample(fraction=1, shuffle=True, seed=1)))
        == levels
    )


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (work({"a": "olm"}).drop("due"), "no deadlines.*columns task and due"),
        (work({"a": "ol"}), "need 3.* 2 fell due by Saturday 10 October.*--model"),
        (frame("student time", [("a", on(1))]), "no tasks.*Add its submissions"),
        (work({"a": "mmmm"}).with_columns(submitted=None), "no hand-in by anyone"),
    ],
)
def test_what_cannot_give_levels_is_refused_with_the_remedy(table, message):
    with pytest.raises(InputError, match=message):
        earlybell.procrastination(table)


def test_one_course_without_deadlines_does_not_stop_the_others():
    good = work({"a": "oml"}).with_columns(course=pl.lit("good"))
    bad = good.with_columns(course=pl.lit("bad"), due=None)
    summary = earlybell.procrastination(pl.concat([good, bad], how="vertical_relaxed")).summary
    assert [course["course"] for course in summary["courses"]] == ["good"]
    assert summary["failed_courses"][0]["course"] == "bad"


@needs_shared
def test_a_real_moodle_sites_hand_ins():
    tasks = earlybell.procrastination(MOODLE / "database", timezone="Europe/Madrid").tasks
    # Moodle calls one more late: it was handed in on time, and edited after the deadline.
    assert dict(tasks["state"].value_counts().rows()) == {"on time": 84, "late": 9, "missing": 16}
    folder = MOODLE / "worksheets"
    mixed = earlybell.procrastination([*folder.glob("*_en.csv")], MOODLE / "logs/log_en.csv")
    assert "Check-up quiz" not in mixed.tasks["task"]
