from datetime import datetime

import pytest

import earlybell
from earlybell import InputError
from helpers import SHARED, needs_shared, write

HEADER = (
    "Sample Name|Transaction Id|Anon Student Id|Session Id|Time|Time Zone|Duration (sec)"
    "|Student Response Subtype|Level (Unit)|Problem Name|Problem View|Step Name|Outcome|Action"
    "|Input|Input|Feedback Text|KC (Default)|KC (Default)|Class|CF (Off task)|CF (Answer)"
)


def row(number, sample="All", duration="4.5", view=1, outcome="CORRECT", zone="", subtype=""):
    return (
        f"{sample}|t{number}|Stu_1|s1|2026-10-05 21:00:0{number}|{zone}|{duration}|{subtype}|U1"
        f'|P1|{view}|x|{outcome}|Type|5" secret|secret|"secret" is wrong|add|carry|7B|no|secret'
    )


def saved(folder, *rows, header=HEADER):
    return write(folder, "tx.txt", "\n".join([header, *rows]).replace("|", "\t"))


def test_transactions_keep_what_strategies_need_and_nothing_typed(tmp_path):
    path = saved(tmp_path, row(1, duration=".", outcome="HINT"), row(2), row(3, view=2))
    events = earlybell.read(path).events
    assert events.select("student", "action", "item", "step", "duration", "sequence").rows() == [
        ("Stu_1", "HINT", "P1", "x", None, "Stu_1 / U1 / P1 / 1"),
        ("Stu_1", "CORRECT", "P1", "x", 4.5, "Stu_1 / U1 / P1 / 1"),
        ("Stu_1", "CORRECT", "P1", "x", 4.5, "Stu_1 / U1 / P1 / 2"),
    ]
    assert events.select("KC (Default)", "CF (Off task)").row(0) == ("add~~carry", "no")
    assert "secret" not in events.write_csv()


def test_a_transaction_in_two_samples_counts_once(tmp_path):
    rows = [row(1), row(2), row(2), row(2, "Part"), row(3, "Part")]
    path = saved(tmp_path, *rows, HEADER, row(4, subtype="tutor-performed"))
    tables = earlybell.read(path)
    assert tables.events["time"].dt.second().to_list() == [1, 2, 2, 3]
    assert tables.account.files[0].skipped == {
        "also in another sample": 1,
        "the header again": 1,
        "done by the tutor": 1,
    }


def test_times_are_in_the_zone_beside_them(tmp_path):
    path = saved(tmp_path, row(0, zone="US/Eastern"), row(0, zone="Mars"))
    assert earlybell.read(path).events["time"].to_list() == [datetime(2026, 10, 5, 21)] * 2
    moved = earlybell.read(path, timezone="US/Pacific")
    assert moved.events["time"].dt.hour().to_list() == [18, 21]
    assert any('"Mars"' in note for note in moved.account.notes)


def test_the_class_and_the_action_can_be_chosen(tmp_path):
    path = saved(tmp_path, row(1))
    events = earlybell.read(path, column=["course=Class", "action=Step Name"]).events
    assert events.select("course", "action").rows() == [("7B", "x")]


def test_one_quotation_mark_does_not_swallow_a_long_file(tmp_path, monkeypatch):
    monkeypatch.setattr("earlybell.readers.opening.files.BLOCK", 1000)
    rows = [row(1), *[row(2).replace('"', "")] * 100]
    assert earlybell.read(saved(tmp_path, *rows)).events.height == 101


def test_a_summary_by_step_is_refused_with_the_remedy(tmp_path):
    header = "Anon Student Id|Problem Name|Step Name|First Attempt"
    with pytest.raises(InputError, match="By Transaction"):
        earlybell.read(saved(tmp_path, "Stu_1|P1|x|correct", header=header))


@needs_shared
@pytest.mark.parametrize(
    ("name", "rows", "students"), [("ds96_tx", 1873, 7), ("ds1462_tx_partial", 99, 1)]
)
def test_the_public_samples(name, rows, students):
    tables = earlybell.read(SHARED / "formats" / "samples" / "datashop" / f"{name}.txt")
    assert tables.account.files[0].rows == tables.events.height == rows
    assert earlybell.check(tables).students.height == students
