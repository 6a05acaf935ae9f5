"""One simulated course in each form that it may be saved in, and then damaged at random."""

import contextlib
import csv
import gzip
import io
import json
import random

import pytest

import earlybell
from benchmarks import formats_events as simulated
from earlybell import InputError
from earlybell.report.table_files import as_written

ROWS = 120
RECORDS = {
    "xAPI": (simulated.xapi_statement, "{}"),
    "Caliper": (
        lambda deed: simulated.caliper_envelope(deed)["data"][0],
        f"{simulated.SITE}/users/{{}}",
    ),
    "Open edX": (simulated.openedx_event, "user{}"),
}


def lines(records, prefix="", end="\n", **style):
    return "".join(prefix + json.dumps(record, **style) + end for record in records)


def pages(records, wrap):
    return [wrap(records[start : start + 50]) for start in range(0, len(records), 50)]


JSON_FORMS = {
    "array": lambda r: json.dumps(r).encode(),
    "pretty, CRLF, BOM": lambda r: (
        json.dumps(r, indent=2).replace("\n", "\r\n").encode("utf-8-sig")
    ),
    "UTF-16 lines": lambda r: lines(r, end="\r\n").encode("utf-16"),
    "logged": lambda r: lines(r, "Oct  5 10:00:00 host [tracking] ").encode(),
    "sorted keys": lambda r: lines(r, sort_keys=True, separators=(",", ":")).encode(),
    "pretty, one after another": lambda r: lines(r, end="", indent=1).encode(),
    "pages": lambda r: lines(pages(r, lambda p: {"statements": p, "more": ""}), end="").encode(),
    "envelopes": lambda r: lines(pages(r, lambda p: {"sensor": "s", "data": p})).encode(),
    "array of envelopes": lambda r: json.dumps(pages(r, lambda p: {"data": p})).encode(),
    "as PHP writes it": lambda r: json.dumps(r).replace("/", "\\/").encode(),
}


def tables_in(path):
    written = as_written(earlybell.read(path, timezone="Europe/Madrid"))
    return {kind: sorted(table.rows(), key=str) for kind, table in written.items()}


@pytest.mark.parametrize("label", RECORDS)
def test_a_stream_gives_the_same_tables_however_it_is_saved(tmp_path, label):
    record, student = RECORDS[label]
    deeds = list(simulated.deeds(ROWS, seed=len(label)))
    records = [record(deed) for deed in deeds]
    path = tmp_path / "log.json"
    path.write_text(lines(records))
    events = earlybell.read(path).events
    assert [
        (who, time.replace(microsecond=0)) for who, time in events["student", "time"].rows()
    ] == [(student.format(deed.student), deed.time.replace(microsecond=0)) for deed in deeds]
    clean = tables_in(path)
    for form, save in JSON_FORMS.items():
        path.write_bytes(save(records))
        assert tables_in(path) == clean, form
    path.write_text(lines(records[:80][::-1]))
    (tmp_path / "later.jsonl.gz").write_bytes(gzip.compress(lines(records[40:]).encode()))
    assert tables_in(tmp_path) == clean


@pytest.mark.parametrize("label", ["DataShop", "Canvas web logs"])
def test_a_table_gives_the_same_tables_however_it_is_saved(tmp_path, label):
    (path,) = simulated.WRITERS[label][0](tmp_path, ROWS)
    header, *rows = (line.split("\t") for line in path.read_text().splitlines())
    clean = tables_in(path)
    assert len(clean["events"]) == ROWS
    for separator, encoding in [(",", "utf-8-sig"), (";", "cp1252"), ("\t", "utf-16")]:
        text = io.StringIO()
        shouted = [f" {name.upper()} " for name in header]
        csv.writer(text, delimiter=separator).writerows([["An export"], [], shouted, *rows])
        path.write_bytes(text.getvalue().encode(encoding))
        assert tables_in(path) == clean, separator
    for name, part in [(path.name, rows[:80]), ("later.txt", rows[40:])]:
        (tmp_path / name).write_text("\n".join(map("\t".join, [header, *part])))
    assert tables_in(tmp_path) == clean


def test_submissions_give_the_same_tables_however_they_are_saved(tmp_path):
    (path,) = simulated.WRITERS["Canvas submissions"][0](tmp_path, ROWS)
    records = [record for page in path.read_text().splitlines() for record in json.loads(page)]
    clean = tables_in(path)
    assert len(clean["submissions"]) == ROWS
    for form, save in JSON_FORMS.items():
        path.write_bytes(save(records))
        assert tables_in(path) == clean, form


ODD = [None, "", " ", "x", -1, 1e300, 2**70, True, [], {}, [[]], [None], {"id": 1}, "\ud800", "/"]


def muddled(value, chance, rate):
    if chance.random() < rate:
        return chance.choice(ODD)
    if isinstance(value, dict):
        kept = [name for name in value if chance.random() > rate]
        return {name: muddled(value[name], chance, rate) for name in kept}
    return [muddled(each, chance, rate) for each in value] if isinstance(value, list) else value


def damaged(content, chance):
    if content[:1] in b"[{" and chance.random() < 0.7:
        rate = chance.choice([0.01, 0.04])
        return lines(
            muddled(json.loads(line), chance, rate) for line in content.splitlines()
        ).encode()
    for _ in range(chance.randint(1, 4)):
        start = chance.randrange(len(content))
        patch = chance.choice([b"", b'"', b"\t", b"\n", b"{", b"]", b"\xff", b"\0", b"\\"])
        content = content[:start] + patch + content[start + chance.choice([0, 1, 30, 3000]) :]
    return content


@pytest.mark.parametrize("label", simulated.WRITERS)
def test_damaged_files_are_read_or_refused_in_words(tmp_path, label):
    write, _ = simulated.WRITERS[label]
    for seed in range(25):
        chance = random.Random(seed)
        (path,) = write(tmp_path, chance.choice([1, 3, 40]))
        path.write_bytes(damaged(path.read_bytes(), chance))
        with contextlib.suppress(InputError):
            tables = earlybell.read(path)
            assert tables.events.height <= tables.account.files[0].used, seed
            assert not tables.events["student"].has_nulls(), seed
            assert not tables.events["time"].has_nulls(), seed
