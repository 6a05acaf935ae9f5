from datetime import datetime

import polars as pl
import pytest

import earlybell
from earlybell import InputError
from helpers import SHARED, by_student, needs_shared, write

# Made-up rows in OULAD's layout.
FILES = {
    "courses": "code_module,code_presentation,module_presentation_length\nZZZ,2015B,100\n",
    "vle": "id_site,code_module,code_presentation,activity_type\n50,ZZZ,2015B,quiz\n",
    "assessments": "code_module,code_presentation,id_assessment,assessment_type,date,weight\n"
    "ZZZ,2015B,9,TMA,6,10\nZZZ,2015B,8,Exam,?,100\n",
    "studentAssessment": "id_assessment,id_student,date_submitted,is_banked,score\n9,1,6,0,70\n",
    "studentInfo": "code_module,code_presentation,id_student,gender,final_result\n"
    "ZZZ,2015B,1,F,Pass\nZZZ,2015B,2,M,Fail\nZZZ,2015B,3,M,Withdrawn\n",
    "studentRegistration": "code_module,code_presentation,id_student,date_registration,"
    "date_unregistration\nZZZ,2015B,1,-9,\nZZZ,2015B,2,?,?\nZZZ,2015B,3,-9,6\n",
    "studentVle": "code_module,code_presentation,id_student,id_site,date,sum_click\n"
    "ZZZ,2015B,1,50,-1,2\nZZZ,2015B,1,50,-1,3\nZZZ,2015B,1,50,7,1\n",
}


@pytest.fixture
def folder(tmp_path):
    for name, text in FILES.items():
        write(tmp_path, f"{name}.csv", text)
    return tmp_path


def test_the_seven_tables(folder):
    tables = earlybell.read(folder)
    assert tables.courses.row(0) == (
        "ZZZ-2015B",
        datetime(2015, 2, 1),
        datetime(2015, 5, 12),
        "ZZZ",
    )
    assert tables.students["failed"].to_list() == [False, True, True]
    first = tables.events.sort("time").row(0)
    assert first == ("ZZZ-2015B", "1", datetime(2015, 1, 31), "quiz", "50", 5)


def test_a_week_ends_with_its_seventh_day(folder):
    rows = by_student(earlybell.weekly_features(folder, week=1))
    assert list(rows) == ["1", "2"]
    assert (rows["1"]["actions"], rows["1"]["tasks_late"], rows["1"]["mean_mark"]) == (5, 0, 70)
    assert (rows["2"]["actions"], rows["2"]["tasks_missed"]) == (0, 1)


def test_a_missing_table_is_named(folder):
    (folder / "studentRegistration.csv").unlink()
    with pytest.raises(InputError, match="studentRegistration"):
        earlybell.read(folder)


def test_the_result_cannot_be_a_predictor(folder):
    with pytest.raises(InputError, match="is the outcome"):
        earlybell.train(folder, use="final_result")


@needs_shared
def test_the_parquet_copy_is_read_whole():
    tables = earlybell.read(SHARED / "data/oulad")
    clicks = pl.scan_parquet(SHARED / "data/oulad/studentVle_ds").select(pl.sum("sum_click"))
    assert (tables.courses.height, tables.students.height) == (22, 32_593)
    assert tables.events["count"].sum() == clicks.collect().item()
    assert tables.students.join(tables.events, ["course", "student"], "anti").height == 3_365
    assert tables.submissions["submitted"].count() == 173_912
