import random
from datetime import date, datetime

import polars as pl
import pytest
import xlsxwriter

import earlybell
from earlybell import InputError
from helpers import SHARED, csv_text, events_on, needs_shared, write

FACTS = ["score", "submitted", "excused", "is_done", "is_late"]


def read(tmp_path, text, name="sheet.csv", **options):
    return earlybell.read(write(tmp_path, name, text), **options)


def work(tables, *columns):
    rows = tables.submissions.select("student", "task", *columns).rows()
    return {(student, task): rest[0] if len(rest) == 1 else rest for student, task, *rest in rows}


def tasks(tables):
    return set(tables.submissions["task"])


def attended(tables):
    return sorted(
        (student, f"{time:%F}") for student, time in tables.events["student", "time"].rows()
    )


def notes(tables):
    return " ".join(tables.account.notes)


@pytest.mark.parametrize(
    ("cell", "known"),
    [
        ("17", {"score": 85, "is_done": True}),
        ("17/20", {"score": 85, "is_done": True}),
        ("8 out of 10", {"score": 80, "is_done": True}),
        ("85 %", {"score": 85, "is_done": True}),
        ("7,5", {"score": 37.5, "is_done": True}),
        ("b+", {"score": 88, "is_done": True}),
        ("0", {"score": 0}),
        ("", {}),
        ("-", {}),
        ("15 (late)", {"score": 75, "is_done": True, "is_late": True}),
        ("Late: 15", {"score": 75, "is_done": True, "is_late": True}),
        ("15 (2 days late)", {"score": 75, "is_done": True, "is_late": True}),
        ("0 (missing)", {"score": 0, "is_done": False}),
        ("2026-10-13", {"submitted": datetime(2026, 10, 13), "is_done": True}),
        ("13/10/2026 14:30", {"submitted": datetime(2026, 10, 13, 14, 30), "is_done": True}),
        *((tick, {"is_done": True}) for tick in ["x", "✓", "✔️", "Yes", "TRUE", "entregada", "Sí"]),
        *((word, {"is_done": False}) for word in ["Missing", "absent", "A", "✗", "fehlt", "NÃO"]),
        *(
            (word, {"excused": True})
            for word in ["excused", "EX", "E", "excusée", "Absent (excused)"]
        ),
        *((word, {"is_done": True, "is_late": True}) for word in ["LATE", "L", "verspätet"]),
    ],
)
def test_a_cell(tmp_path, cell, known):
    tables = read(tmp_path, csv_text([["Name", "Essay (20)"], ["Ann", cell], ["Bo", "12"]]))
    (row,) = tables.submissions.filter(student="Ann").select(FACTS).to_dicts()
    assert {name: value for name, value in row.items() if value is not None} == known


@pytest.mark.parametrize("cell", ["see me", "not late", "late?", "15 resit", "-3", "17/20/x"])
def test_a_word_not_understood_is_named_and_counts_for_nothing(tmp_path, cell):
    tables = read(tmp_path, f"Name,Essay /20\nAnn,12\nBo,{cell}\nCy,9\n")
    assert work(tables, "score") == {("Ann", "Essay"): 60, ("Cy", "Essay"): 45}
    assert f'"{cell}" (row 3, column "Essay /20")' in notes(tables)


@pytest.mark.parametrize(
    ("header", "task", "score", "due"),
    [
        ("Essay (20)", "Essay", 40, None),
        ("Quiz 1 /16", "Quiz 1", 50, None),
        ("Quiz 1/16", "Quiz 1", 50, None),
        ("Fractions [out of 32]", "Fractions", 25, None),
        ("Lab 2 (40 pts)", "Lab 2", 20, None),
        ("HW2 (due 12 Oct 2026)", "HW2", 80, "2026-10-12 23:59"),
        ("HW2 (20, due 2026-10-12 17:00)", "HW2", 40, "2026-10-12 17:00"),
        ("Tarea 1 (entrega 23/10/2026) /16", "Tarea 1", 50, "2026-10-23 23:59"),
        ("Essay 1 mark /16", "Essay 1 mark", 50, None),
        ("Essay (25%) /20", "Essay", 40, None),
    ],
)
def test_a_header(tmp_path, header, task, score, due):
    tables = read(tmp_path, csv_text([["Name", header], ["Ann", "8"], ["Bo", "7"]]))
    found, when = work(tables, "score", "due")["Ann", task]
    assert (found, when and f"{when:%F %R}") == (score, due)


def test_rows_about_the_columns_and_columns_that_are_no_tasks(tmp_path):
    tables = read(
        tmp_path,
        "No.,Name,Group,Fractions,Algebra,Test average,Total,Final grade,Notes\n"
        ",Due,,13/10/2026,02/11/2026,,,,\n,Max points,,20,50,,70,,\n,Weight,,1,3,,,,\n"
        "1,Ann Lee,A,10,40,25,50,B,\n2,Max,B,5,,5,5,F,late\n,,,,,,,,new term\n"
        ",Average,,7.5,40,,,,\n,Max,,10,40,,,,\n",
    )
    assert work(tables, "score", "weight", pl.col("due").dt.day()) == {
        ("Ann Lee", "Fractions"): [50, 1, 13],
        ("Ann Lee", "Algebra"): [80, 3, 2],
        ("Max", "Fractions"): [25, 1, 13],
        ("Max", "Algebra"): [None, 3, 2],
    }
    (file,) = tables.account.files
    assert (file.rows, file.used, sorted(file.skipped.values())) == (8, 2, [1, 2, 3])
    assert tables.students["Final grade"].to_list() == ["B", "F"]


@pytest.mark.parametrize(
    "header", ["Nombre;Apellidos", "Vorname;Name", "Prénom;Nom", "Nome;Cognome", "NOME;Sobrenome"]
)
def test_names_in_other_languages(tmp_path, header):
    tables = read(tmp_path, f"{header};T1;T2\nAna;Ruiz;7,5;9\nLuis;Gil;tarde;10\n")
    assert tables.students["name"].to_list() == ["Ana Ruiz", "Luis Gil"]
    assert work(tables, "score")["Ana Ruiz", "T1"] == 75


def test_ones_and_zeros_are_ticks_unless_they_are_out_of_something(tmp_path):
    tables = read(tmp_path, "Name,HW1,HW2 /4,HW3\nAnn,1,1,✓\nBo,0,0,x\n")
    assert work(tables, "score", "is_done") == {
        **{("Ann", "HW1"): [None, True], ("Ann", "HW2"): [25, True], ("Ann", "HW3"): [None, True]},
        **{("Bo", "HW1"): [None, False], ("Bo", "HW2"): [0, None], ("Bo", "HW3"): [None, False]},
    }


def test_a_mark_and_a_date_in_two_columns_are_one_task(tmp_path):
    text = "Name,Essay due,Essay submitted,Essay mark /20\nAnn,2026-10-09,2026-10-05,15\n"
    assert work(read(tmp_path, text), "score", "submitted") == {
        ("Ann", "Essay"): [75, datetime(2026, 10, 5)]
    }


def test_a_repeated_header_is_no_maximum(tmp_path):
    scores = work(read(tmp_path, "Name,Quiz,Quiz\nAnn,10,5\nBo,5,10\n"), "score")
    assert (scores["Ann", "Quiz (1)"], scores["Ann", "Quiz (2)"]) == (100, 50)


def test_short_dates_are_not_fractions_nor_mangled_fractions_dates(tmp_path):
    text = "Name,HW1,Quiz 1\nAnn,9/10,7/10\nBo,13/10,07-Oct\n"
    tables = read(tmp_path, text, start="2026-09-28")
    assert work(tables, "score", "submitted") == {
        ("Ann", "HW1"): [None, datetime(2026, 10, 9)],
        ("Bo", "HW1"): [None, datetime(2026, 10, 13)],
        ("Ann", "Quiz 1"): [70, None],
    }
    assert '"07-oct"' in notes(tables)


def test_german_grades_are_never_read_upside_down(tmp_path):
    with pytest.raises(InputError, match="1 = sehr gut"):
        read(tmp_path, "Vorname;Name;Test 1;Test 2\nJo;Alt;1;2\nEva;Neu;5;4\n")
    tables = read(
        tmp_path, "Vorname;Name;Test 1 (1 = sehr gut);Test 2 /6\nJo;Alt;1;3\nEva;Neu;5+;6\n"
    )
    assert sorted(work(tables, "score").items())[::2] == [
        (("Eva Neu", "Test 1"), 26),
        (("Jo Alt", "Test 1"), 100),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Name,Essay /20\nAnn,170\n", 'row 2, column "Essay /20": "170" is far above'),
        ("Name,HW1,HW2\nAnn,1/2/2026,3/2/2026\nBo,1/4/2026,3/4/2026\n", "HW1.*--date-order"),
        ("Name,HW1,HW2\nAnn,x,31/02/2026\n", 'row 2, column "HW2": "31/02/2026"'),
        ("ID,HW1,HW2\n7,1,2\n7,2,2\n", "row 3.*listed twice"),
    ],
)
def test_bad_input_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


@pytest.mark.parametrize(
    "days",
    [
        "2026-10-05,2026-10-12",
        "5/10/26,12/10/26",
        "10/5/2026,10/12/2026",
        "46300,46307",
        "Attendance 2026-10-05,Attendance 2026-10-12",
        "Mon 5 Oct 2026,12 Oct",
        "5 de octubre de 2026,12 de octubre de 2026",
    ],
)
@pytest.mark.parametrize(
    "rows",
    [
        "Ann,P,L\nBo,A,P\nCy,E,A",
        "Ann,present,late\nBo,Absent,present\nCy,excused,absent",
        "Ann,x,x\nBo,,x\nCy,E,",
        "Ann,✓,✓\nBo,x,✓\nCy,E,x",
        "Ann,1,1\nBo,0,1\nCy,E,0",
        "Ann,,L\nBo,A,\nCy,E,A",
        "Ann,presente,retraso\nBo,F,P\nCy,J,falta",
        "Ann,anwesend,verspätet\nBo,fehlt,anwesend\nCy,entschuldigt,unentschuldigt",
    ],
)
def test_a_register(tmp_path, days, rows):
    tables = read(tmp_path, f"Name,{days}\n{rows}\n")
    assert attended(tables) == [("Ann", "2026-10-05"), ("Ann", "2026-10-12"), ("Bo", "2026-10-12")]
    assert work(tables, "is_done", "excused")["Cy", "Register: 2026-10-05"] == [None, True]
    assert work(tables, "is_done")["Bo", "Register: 2026-10-05"] is False


def test_a_for_anwesend(tmp_path):
    tables = read(tmp_path, "Vorname,5.10.2026,13.10.2026\nJo,A,A\nEva,F,A\n")
    assert len(attended(tables)) == 3
    assert "A as present and F as absent" in notes(tables)


def test_a_year_is_never_made_up(tmp_path):
    text = "Name,14 Dec,11 Jan,18 Jan\nAnn,P,P,\nBo,A,P,E\n"
    undated = read(tmp_path, text)
    assert attended(undated) == []
    assert tasks(undated) == {"Register 1: 14 Dec", "Register 2: 11 Jan"}
    assert "--start" in notes(undated)
    days = [day for _, day in attended(read(tmp_path, text, start="2026-09-28"))]
    assert days == ["2026-12-14", "2027-01-11", "2027-01-11"]


def test_weeks_hold_attendance_or_marks_as_their_cells_show(tmp_path):
    assert tasks(read(tmp_path, "Name,Week 1,Week 2\nAnn,A,B\nBo,A,C\n")) == {"Week 1", "Week 2"}
    ticks = "Name,Week 1,Week 2\nAnn,x,x\nBo,,x\n"
    assert tasks(read(tmp_path, ticks, "homework.csv")) == {"Week 1", "Week 2"}
    assert tasks(read(tmp_path, ticks)) == {"Register 1: Week 1", "Register 2: Week 2"}


@pytest.mark.parametrize(
    "text",
    [
        "student,age,previous grade,final mark\n1,19,71,55\n2,23,48,38\n",
        "student,gender,entry test,exam\n1,F,12,55\n2,M,15,38\n",
        "student,Q1,Q2,Q3,has job\n1,4,5,2,yes\n2,1,3,3,no\n",
        "name,age,sex,internet,midterm,final exam\nAnn,19,F,yes,55,61\nBo,20,M,no,40,33\n",
        "student,region,imd_band,num_of_prev_attempts,studied_credits\n1,Wales,10-20,0,60\n",
        "student,failed,HW1,HW2\n1,true,3,4\n2,false,9,8\n",
        "name,date of birth,joined\nAnn,13/02/2005,14/09/2026\n",
    ],
)
def test_a_table_of_students_stays_one(tmp_path, text):
    tables = read(tmp_path, text)
    assert (tables.account.files[0].role, tables.submissions.height) == ("students", 0)


@needs_shared
def test_public_tables_of_students_stay_so():
    for path in (SHARED / "data").glob("uci-*/*.csv"):
        separator = max(",;", key=path.read_text("utf-8")[:200].count)
        table = pl.read_csv(path, separator=separator, infer_schema=False).with_row_index("student")
        assert earlybell.read(table).submissions.is_empty()


def test_check_says_how_to_mark_columns_as_tasks(tmp_path):
    text = "Name,Fractions,Algebra\n{}Ann,17,12\nBo,4,3\n"
    with pytest.raises(InputError, match=r'Fractions and Algebra.*"Out of"'):
        earlybell.check(write(tmp_path, "9b.csv", text.format("")))
    result = earlybell.check(write(tmp_path, "9b.csv", text.format("Out of,20,20\n")))
    assert result.students["name"].to_list() == ["Bo", "Ann"]


def test_the_outcome_is_never_a_task(tmp_path):
    path = write(tmp_path, "s.csv", "Name,Age,HW1 /10,Exam /100\nAnn,19,7,80\nBo,21,3,20\n")
    rule = "Exam /100<50"
    for tables in earlybell.read(path, fail=rule), earlybell.read(earlybell.read(path), fail=rule):
        assert tasks(tables) == {"HW1"}
        assert tables.students["failed", "Age"].rows() == [(False, "19"), (True, "21")]


def test_a_sheet_links_to_a_log_and_survives_convert(tmp_path):
    text = "ID,Name,HW1 /10,Week 1,Week 2\n007,Ann,7 late,P,E\n12.0,Bo,missing,A,P\n"
    inputs = write(tmp_path, "s.csv", text), events_on({"007": [1], "12": [2]})
    first = earlybell.convert(*inputs, out=tmp_path / "out")
    assert first.students["student", "name"].rows() == [("007", "Ann"), ("12", "Bo")]
    again = earlybell.read(tmp_path / "out")
    assert work(again, *FACTS) == work(first.tables, *FACTS)


def test_pages_of_a_workbook(tmp_path):
    pages = {
        "Term 1": [["Name", "Quiz /10"], ["Ann Lee", 7], ["Bo Ray", 3]],
        "Term 2": [["Name", "Quiz /10"], ["Lee, Ann", 9], ["Bo Ray", 0.5]],
        "Register": [["Name", date(2026, 10, 5)], ["Ann Lee", True], ["Bo Ray", False]],
    }
    tables = earlybell.read(save_workbook(tmp_path / "class.xlsx", pages))
    scores = work(tables, "score")
    assert (scores["Ann Lee", "Quiz"], scores["Ann Lee", "Quiz [Term 2]"]) == (70, 90)
    assert attended(tables) == [("Ann Lee", "2026-10-05")]


def test_a_workbook_with_rows_above_and_below_its_header(tmp_path):
    day = date(2026, 10, 5)
    pages = {
        "Homework": [
            ["Due", day, day],
            ["Out of", 50, 20],
            ["Name", "HW1", "HW2"],
            ["Ann", 10, 10],
        ],
        "Essays": [
            ["Name", "Essay 1", None, "Essay 2", None],
            [None, "Date", "Mark", "Date", "Points"],
            ["Ann", day, 70, day, 90],
        ],
    }
    scores = work(earlybell.read(save_workbook(tmp_path / "class.xlsx", pages)), "score")
    assert {task: score for (_, task), score in scores.items()} == {
        "HW1": 20,
        "HW2": 50,
        "Essay 1": 70,
        "Essay 2": 90,
    }


def test_two_copies_of_a_register_do_not_double(tmp_path):
    old = write(tmp_path, "old.csv", "Name,2026-10-05,2026-10-06\nAnn,P,P\nBo,A,P\n")
    new = write(tmp_path, "new.csv", "Name,2026-10-05,2026-10-06,2026-10-07\nAnn,P,P,A\nBo,A,P,P\n")
    tables = earlybell.read(old, new)
    assert (tables.events.height, tables.submissions.height) == (4, 6)
    assert [file.used for file in tables.account.files] == [2, 2]


def save_workbook(path, pages):
    with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yyyy"}) as book:
        for title, rows in pages.items():
            page = book.add_worksheet(title)
            for number, row in enumerate(rows):
                page.write_row(number, 0, row)
    return path


def made_up_sheet(chance):
    days = [date(2026, 10, day) for day in (6, 13, 20)]
    rows = [["ID", "Name", "Essay (20)", "Lab", *days], ["Due", None, days[1], days[2]]]
    for number in range(1, 13):
        mark = chance.choice([chance.randint(2, 40) / 2] * 3 + ["late", "missing", "excused", None])
        handed_in = chance.choice([*days, None])
        rows.append(
            [number, f"Zoë Müller-{number}", mark, handed_in, *chance.choices("PPPALE", k=3)]
        )
    return rows


@pytest.mark.parametrize("seed", range(12))
def test_any_saved_form_gives_the_same_tables(tmp_path, seed):
    chance = random.Random(seed)
    rows = made_up_sheet(chance)
    clean = earlybell.read(write(tmp_path, "clean.csv", csv_text(rows)))
    assert clean.submissions.height == 12 * 5
    separator = chance.choice(",;\t")
    spelling = chance.choice(["%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y"])
    case, pad = chance.choice([str.upper, str.lower, str]), chance.choice(["", " "])

    def typed(cell, is_label):
        if isinstance(cell, date):
            return f"{cell:{spelling}}"
        if isinstance(cell, int | float):
            return str(float(cell)).replace(".", "," if separator == ";" else ".")
        return cell and pad + (cell if is_label else case(cell)) + pad

    messy = [[typed(c, r == 0 or n == 1) for n, c in enumerate(row)] for r, row in enumerate(rows)]
    messy = [["Class 9B"], [], *messy[:5], [], *messy[5:], ["Total", None, "99"]]
    encoding = chance.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])
    saved = write(tmp_path, "saved.csv", csv_text(messy, separator), encoding)
    for path in saved, save_workbook(tmp_path / "saved.xlsx", {"9B": [["Class 9B"], *rows]}):
        tables = earlybell.read(path)
        assert work(tables, "due", *FACTS) == work(clean, "due", *FACTS)
        assert attended(tables) == attended(clean)
        assert tables.students["student", "name"].equals(clean.students["student", "name"])
