"""Damaged Moodle files are read or refused with a message, and never end in a traceback."""

import os
import random
import re
from contextlib import suppress

import pytest

import earlybell
from benchmarks import formats_moodle
from earlybell import InputError
from helpers import write

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "8"))
ODD = [
    b"",
    b"-",
    b"0",
    b"-1",
    b'"',
    b"'",
    b",",
    b"\n",
    b"\r",
    b"\0",
    b"\xff",
    b"9" * 25,
    b"1e400",
    b"=x",
    b" as ",
    b"\\N",
    b"<",
    b"^.*$",
    b"*",
    b"__row__",
    b"student",
]
TEXTS = {
    "a.html": '<table><tr><td><a href="mod/assign/view.php?id=1">Task 1</a>'
    "<td>5 May 2026, 9:00</table>",
    "a.ics": "BEGIN:VCALENDAR\nBEGIN:VEVENT\nSUMMARY:Task 1 is due\nDTSTART:20261016T160000Z\n"
    "CATEGORIES:A\nEND:VEVENT\nEND:VCALENDAR\n",
    "deadlines.csv": "task,due,maximum\nTask 1,2026-10-16 10:00,20\nTask 2,17 Oct 2026,5\n",
    "links.csv": "student,same as\ns100@example.org,María Student100\n",
    "quiz.csv": "Last name,First name,State,Started on,Completed,Time taken,Grade/8.00\n"
    "Student100,María,Finished,13 May 2026 7:03 PM,13 May 2026 7:11 PM,8 mins,6.00\n",
}


def damaged(content, chance):
    pieces = re.split(rb"(\w+)", content)
    for _ in range(chance.randint(1, 3)):
        # Half of the damage is near the top, where the headers are.
        at = chance.randrange(min(len(pieces), chance.choice([60, len(pieces)])))
        match chance.randrange(5):
            case 0:
                del pieces[at + 1 :]
            case 1:
                pieces[at] = chance.choice(pieces)
            case 2:
                pieces = [chance.choice(ODD[:4]) if each == pieces[at] else each for each in pieces]
            case _:
                pieces[at] = chance.choice(ODD)
    return b"".join(pieces)


@pytest.mark.parametrize("kind", [*formats_moodle.WRITERS, *TEXTS])
def test_damage_gives_tables_or_a_message(tmp_path, kind):
    if kind in TEXTS:
        paths = [write(tmp_path, kind, TEXTS[kind]), *formats_moodle.gradebook(tmp_path, 3)]
    else:
        paths = formats_moodle.WRITERS[kind][0](tmp_path, 30)[:2]
    assert earlybell.read(paths, timezone="UTC").students.height
    whole = paths[0].read_bytes()
    for seed in range(ROUNDS):
        paths[0].write_bytes(damaged(whole, random.Random(seed)))
        with suppress(InputError):
            earlybell.convert(paths, timezone="UTC", out=tmp_path / "out")
