import gzip
import json

import pytest

import earlybell
from earlybell import InputError
from earlybell.readers.opening.files import find_files
from earlybell.readers.opening.records import sheet_in
from helpers import MOODLE, needs_shared, write

ROWS = [
    {"student": "007", "time": "2026-10-05 09:00", "count": 2},
    {"student": 12, "time": "2026-10-06 10:00", "action": " quiz "},
]
ONE, TWO = map(json.dumps, ROWS)


def sheet(path):
    return sheet_in(next(find_files(path)), [], set(), [])


def accounts(tables):
    return {file.file.rpartition("/")[2]: file for file in tables.account.files}


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(ROWS),
        json.dumps(ROWS, indent=2).replace("\n", "\r\n"),
        json.dumps([ROWS]),
        "// saved on Monday\n" + json.dumps(ROWS, indent=2),
        json.dumps({"data": ROWS}),
        f"[{ONE}][{TWO}]",
        f"[\n{ONE},\n{TWO}\n]",
        f"{ONE}{TWO}",
        f"{ONE}\r{TWO}",
        f"[2026-10-05 09:00:01] INFO {ONE}\n2026-10-06 INFO [tracking] {TWO}\n",
        "\n".join(json.dumps(row, indent=1) for row in ROWS),
    ],
)
def test_flat_records_are_a_table_however_they_are_framed(tmp_path, text):
    events = earlybell.read(write(tmp_path, "events.json", text)).events
    assert events.select("student", "action", "count").rows() == [
        ("007", None, 2),
        ("12", "quiz", 1),
    ]


def test_lines_that_hold_no_record_are_counted(tmp_path):
    text = f"# a comment\n{ONE}\n\n{ONE[:20]}\n{TWO}\n{ONE}\n"
    (tmp_path / "events.jsonl.gz").write_bytes(gzip.compress(text.encode()))
    account = accounts(earlybell.read(tmp_path))["events.jsonl.gz"]
    assert (account.rows, account.used) == (6, 3)
    assert account.skipped == {"blank or a comment": 2, "not whole JSON": 1}


def test_lines_are_joined_across_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr("earlybell.readers.opening.files.BLOCK", 1000)
    found = sheet(write(tmp_path, "events.jsonl", f"{ONE}\r\n{TWO}\r\n" * 500))
    assert (found.account.rows, found.account.skipped) == (1000, {})


def test_moodles_rows_without_names_are_numbered(tmp_path):
    old = sheet(write(tmp_path, "old.json", '[[["a","b"],["c","d"]]]'))
    assert old.table.select("unnamed 1", "unnamed 2").rows() == [("a", "b"), ("c", "d")]
    assert sheet(write(tmp_path, "ja.json", '[[{"":"web","ip":"x"}]]')).columns == [
        "unnamed 1",
        "ip",
    ]


def test_another_key_for_the_student_is_named_by_hand(tmp_path):
    path = write(tmp_path, "log.json", json.dumps(ROWS).replace("student", "who"))
    assert earlybell.read(path, column="student=who").students.height == 2


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ('{"name": "Ada Byron", "email": "ada@example.org"}', "JSON of no kind"),
        ('[{"name": "a", "version": 1, "time": 3, "size": 2}]', "JSON of no kind"),
        ('[{"name": "a", "email": "b", "roles": []}]', "JSON of no kind"),
        ("[[[1, 2], [3, 4]]]", "JSON of no kind"),
        ('{"errors": [{"message": "Invalid access token."}]}', "a server's error message"),
        ('{"name": [1, 2', "not whole JSON"),
        ("Started at nine\nStopped at ten\n", "not JSON"),
        ("[]", "empty of records"),
        ("", "empty of records"),
        pytest.param("[" * 100_000 + "]" * 100_000, "limit of 100 levels", id="arrays"),
        pytest.param('{"a":' * 101 + "1" + "}" * 101, "limit of 100 levels", id="objects"),
    ],
)
def test_other_json_is_listed_in_a_folder_and_refused_when_named(tmp_path, text, reason):
    write(tmp_path, "events.json", json.dumps(ROWS))
    other = write(tmp_path, "other.json", text)
    tables = earlybell.read(tmp_path)
    assert reason in accounts(tables)["other.json"].role
    assert tables.students.height == 2
    with pytest.raises(InputError, match=f"other.json is .*{reason}"):
        earlybell.read(other)


def test_bytes_that_are_no_text_are_passed_over_in_a_folder(tmp_path):
    write(tmp_path, "events.json", json.dumps(ROWS))
    (tmp_path / "program.log").write_bytes(bytes(range(256)) * 40)
    assert accounts(earlybell.read(tmp_path))["program.log"].role in ("not text", "not JSON")


def test_a_moodle_download_that_was_cut_short_is_refused_even_in_a_folder(tmp_path):
    write(tmp_path, "events.json", json.dumps(ROWS))
    write(tmp_path, "log.json", json.dumps([ROWS])[:-9])
    with pytest.raises(InputError, match=r"log\.json is not whole JSON"):
        earlybell.read(tmp_path)


@needs_shared
@pytest.mark.parametrize(
    ("language", "first"), [("en", "time"), ("es", "hora"), ("ja", "unnamed 1")]
)
def test_moodles_json_logs_arrive_as_sheets(language, first):
    found = sheet(MOODLE / "logs" / f"log_{language}.json")
    assert found.columns[0] == first
    assert found.table.height == found.account.used > 2_400


@needs_shared
def test_answers_of_moodles_web_services_are_no_tables():
    for path in (MOODLE / "web-service").glob("*.json"):
        with pytest.raises(InputError, match=r"JSON of no kind|error message"):
            earlybell.read(path)
