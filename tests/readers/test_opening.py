"""Encodings, dates, archives and limits, whatever the table."""

import gzip
import zipfile
from datetime import datetime

import pytest
import xlsxwriter

import earlybell
from earlybell import InputError
from earlybell.readers.opening import files
from helpers import csv_text, frame, write


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("cp1252", "José"),
        ("cp1252", "Núñez"),
        ("cp1252", "María García,Søren Åberg,Þór Guðmundsson,O’Brien"),
        ("cp1250", "Łukasz Wiśniewski,Małgorzata Dąbrowska"),
        ("cp1250", "Jiří Dvořák,Tomáš Černý"),
        ("cp1251", "Иван Петров,Анна Смирнова"),
        ("cp1253", "Γιώργος Παπαδόπουλος,Μαρία"),
        ("cp1254", "Ayşe Y\u0131lmaz,Çağr\u0131 Doğan,İbrahim Şahin"),
        ("cp1256", "محمد علي,فاطمة حسن"),
        ("cp932", "山田 太郎,佐藤 花子"),
        ("cp949", "김민수,이서연,박지훈"),
        ("utf-16-le", "José"),
    ],
)
def test_a_few_names_among_many_rows_show_the_code_page(tmp_path, page, names):
    everyone = ["Ann Lee"] * 300 + names.split(",")
    text = csv_text([("student", "name"), *((f"{n:03}", name) for n, name in enumerate(everyone))])
    assert (
        earlybell.read(write(tmp_path, "a.csv", text, page)).students["name"].to_list() == everyone
    )


def time_of(*written, **options):
    return earlybell.read(
        frame("student time", (("a", each) for each in written)), **options
    ).events["time"][0]


@pytest.mark.parametrize(
    "written",
    [
        "martes, 3 de marzo de 2026, 21:05",
        "mar, 3 mar 2026 21:05",
        "terça-feira, 3 mar. 2026, 21:05",
        "3. März 2026, 21:05 Uhr",
        "mardi 3 mars 26, 21h05",
        "3 marca 2026 r. 21:05",
        "3 марта 2026, 21:05",
        "3.3.2026 klo 21.05",
        "2026年 03月 3日(火曜日) 21:05",
        "26年 03月 3日 21:05",
        "Tuesday, March 3rd, 2026 at 9:05 p.m.",
    ],
)
def test_dates_in_many_languages(written):
    assert time_of(written) == datetime(2026, 3, 3, 21, 5)


@pytest.mark.parametrize(
    "written", ["Week 3 of May 2026", "3 listopada 2026", "31/02/2026", "3 May", "3/4"]
)
def test_what_only_looks_like_a_date_is_refused(written):
    with pytest.raises(InputError, match="is not a date"):
        time_of(written)


def test_the_order_of_a_logs_rows_can_settle_day_and_month():
    days = ["01/09/26", "08/09/26", "05/10/26", "02/11/26", "07/12/26", "04/01/27"]
    assert time_of(*days) == datetime(2026, 9, 1)
    with pytest.raises(InputError, match="--date-order"):
        time_of(*days[::2], *days[1::2])


def test_a_line_break_in_a_cell_does_not_hide_returns_that_end_the_rows(tmp_path):
    path = write(tmp_path, "a.csv", 'student,note\ra,"two\nlines"\rb,one\r')
    assert earlybell.read(path).students["note"].to_list() == ["two\nlines", "one"]


def test_text_that_is_named_like_a_workbook(tmp_path):
    path = write(tmp_path, "a.xls", "student\tname\n1\tZoë\n", "utf-16")
    assert earlybell.read(path).students["name"].to_list() == ["Zoë"]


def test_gzipped_files_in_an_archive(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("../../roster.csv.gz", gzip.compress(b"student\na\n"))
        archive.writestr("in/roster.csv.gz", gzip.compress(b"student\nb\n"))
    assert "b" in earlybell.read(tmp_path / "a.zip").students["student"]
    assert [path.name for path in tmp_path.iterdir()] == ["a.zip"]


def test_a_name_that_a_spreadsheet_took_for_a_formula(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        page = book.add_worksheet()
        page.write_row(0, 0, ["name", "total"])
        page.write_formula(1, 0, "=Eve Formula", None, "#NAME?")
        page.write_formula(1, 1, "=SUM(C2:D2)", None, 0)
    students = earlybell.read(tmp_path / "a.xlsx").students
    assert students.select("name", "total").row(0) == ("=Eve Formula", "0")


def test_a_gzipped_file_that_was_cut_short_is_refused(tmp_path):
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(b"student\n" + b"a\n" * 999)[:-12])
    with pytest.raises(InputError, match=r"a\.csv\.gz is damaged"):
        earlybell.read(tmp_path / "a.csv.gz")


def test_a_file_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(b"student\n" + b"a\n" * 2**20))
    monkeypatch.setattr(files, "LARGEST_FILE", 2**20)
    with pytest.raises(InputError, match="more than the limit of 1 MB"):
        earlybell.read(tmp_path / "a.csv.gz")


def test_ids_in_scientific_notation_are_read_unless_digits_were_lost(tmp_path):
    path = write(tmp_path, "a.csv", "student\n1.25E+02\n7E3\n")
    assert earlybell.read(path).students["student"].to_list() == ["125", "7E3"]
    with pytest.raises(InputError, match="a spreadsheet has rounded"):
        earlybell.read(write(tmp_path, "a.csv", "student\n2.02601E+11\n"))


@pytest.mark.parametrize("shown_as", ["0%", "0.00%", "0.0 %"])
def test_a_cell_shown_as_a_percentage_is_one(tmp_path, shown_as):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        page, percent = book.add_worksheet(), book.add_format({"num_format": shown_as})
        page.write_row(0, 0, ["student", "task", "score", "weight"])
        page.write_row(1, 0, ["a", "t", None, 0.5], book.add_format({"num_format": "0.0"}))
        page.write_formula(1, 2, "=41/50", percent, 0.82)
    assert earlybell.read(tmp_path / "a.xlsx").submissions.select("score", "weight").row(0) == (
        82,
        0.5,
    )


def test_a_level_called_average_is_no_totals_row(tmp_path):
    path = write(tmp_path, "a.csv", "level,student\naverage,a\naverage,b\ngood,c\naverage,d\n")
    assert earlybell.read(path).students.height == 4


@pytest.mark.parametrize(("other", "meant"), [("950", 1200), ("3,000,000", 1200), ("100", 1.2)])
def test_the_rest_of_a_column_shows_whether_a_comma_parts_thousands(other, meant):
    work = frame("student task score weight", [("a", "t", 1, "1,200"), ("b", "t", 1, other)])
    assert earlybell.read(work).submissions["weight"][0] == meant
