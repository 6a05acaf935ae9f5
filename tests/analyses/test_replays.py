import csv

import openpyxl
import polars as pl
import pytest

import earlybell
from earlybell import InputError
from earlybell.analyses.behaviour import evidence
from earlybell.simulate.tutor import simulate_tutor
from helpers import csv_text, frame, write

LOG = simulate_tutor(students=12, actions=60).log


def test_a_replay_reads_as_what_happened_and_shows_no_earlier_code():
    log = frame(
        "student duration action item correct mood",
        [("007", 4.5, "answer", "P1", 0, "bored"), ("007", -1, "hint", None, None, "bored")],
    )
    assert earlybell.behaviour(log, sample=1).replays.row(0) == (
        "clip:007@0+20s",
        "After 4.5 s: answer in P1 (correct: 0)\nAt some point: hint",
        None,
        None,
    )


def test_a_sample_is_spread_over_the_students():
    clips = earlybell.behaviour(LOG, sample=24).replays["clip"]
    assert clips.is_unique().all()
    assert clips.str.extract(r"S\d+", 0).unique_counts().to_list() == [2] * 12


def test_sheets_come_back_from_several_coders(tmp_path, monkeypatch):
    monkeypatch.setattr(evidence, "REPEATS", 1)
    # Names that a spreadsheet would take for numbers and dates.
    name = pl.format("{}-{}", pl.col("student").str.slice(3), pl.int_range(pl.len()) % 60 // 4)
    log = LOG.with_columns(clip=name)
    earlybell.behaviour(log, sample=120, out=tmp_path)
    with (tmp_path / "replays.csv").open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    ann = ["off" if row % 4 == 0 else "on" for row in range(100)]
    # Of the 40 that both code, Ann calls 10 off; Bo agrees on 8 of them, and adds 2.
    bo = {
        row: "On " if row in (0, 4) else "OFF" if row in (1, 2) else ann[row] for row in range(40)
    }

    book = openpyxl.load_workbook(tmp_path / "replays.xlsx")
    for row, code in enumerate(ann):
        book.active.cell(row + 2, 3, code)
    book.active.cell(2, 4, "Ann")
    book.save(tmp_path / "first.xlsx")
    coded = [[*cells[:2], bo.get(row, ""), ""] for row, cells in enumerate(rows)]
    text = csv_text([header, *reversed(coded)], ";").replace("\n", "\r\n")
    third = csv_text([header, [*rows[0][:2], "off", "Cy"], [*rows[110][:2], "?", "Cy"]])
    sheets = [tmp_path / "first.xlsx", write(tmp_path, "bo.csv", text, "cp1252")]

    result = earlybell.behaviour(log, sheets, write(tmp_path, "c.csv", third), label="code=off")
    pair = result.summary["coders"][0]
    assert {*pair["coders"]} == {"Ann", str(sheets[1])}
    assert (pair["clips"], pair["agreed"]) == (40, 36)
    assert pair["kappa"] == pytest.approx((0.9 - 0.625) / (1 - 0.625))
    assert result.summary["disagreements"] == {"settled": 1, "tied": 3}
    labels = dict(result.clips.select("clip", "label").rows())
    assert [labels[row[0].removeprefix("clip:")] for row in rows[:5]] == [
        True,
        None,
        None,
        False,
        None,
    ]
    assert result.summary["evaluation"]["clips"] == 97
    assert "agreed on 36 of 40 clips" in result.html


def test_a_sheet_that_may_be_coded_is_never_replaced(tmp_path):
    earlybell.behaviour(LOG, sample=5, out=tmp_path)
    earlybell.behaviour(LOG, sample=5, out=tmp_path)
    sheet = tmp_path / "replays.csv"
    sheet.write_bytes(sheet.read_bytes().replace(b",,", b",off,"))
    with pytest.raises(InputError, match="may hold someone's codes"):
        earlybell.behaviour(LOG, sample=5, out=tmp_path)
    assert b",off," in sheet.read_bytes()
