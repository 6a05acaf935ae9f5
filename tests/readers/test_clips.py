from datetime import datetime, timedelta

import polars as pl
import pytest

from earlybell import InputError
from earlybell.readers.clips.study import read_study
from earlybell.readers.options import Options
from helpers import frame, write

NINE = datetime(2026, 10, 5, 9)
SECONDS = [("a", 2), ("a", 9), ("a", 19), ("a", 20), ("a", 95), ("b", 5), ("b", 30)]
ELAPSED = frame("student time", SECONDS)
DATED = frame("student time", [(who, NINE + timedelta(seconds=s)) for who, s in SECONDS])
TIME = pl.col("time")


def study(*sources, label=None, seconds=20, **options):
    return read_study(sources, Options.of(options), label, seconds)


def labels(found):
    return dict(found.verdicts.select("key", "positive").rows())


@pytest.mark.parametrize(
    "logs",
    [
        [ELAPSED],
        [DATED],
        [DATED.to_pandas()],
        [DATED.reverse()],
        [DATED.head(5), DATED.tail(4)],
        [DATED.with_columns(TIME.dt.epoch("ms"))],
        [DATED.with_columns(TIME.dt.epoch("s") / 86_400 + 25_569)],
        [DATED.with_columns(TIME.dt.to_string("%T"))],
        [DATED.with_columns(TIME.dt.to_string("%T"), Date=pl.lit("5 Oct 2026"))],
        [DATED.rename({"student": "User ID", "time": "Timestamp"})],
    ],
)
def test_a_log_is_cut_alike_however_it_tells_the_time(logs):
    found = study(*logs)
    assert found.clips.select("student", "seconds").rows() == [
        ("a", 17),
        ("a", 1),
        ("a", 75),
        ("b", 0),
        ("b", 25),
    ]


def test_durations_are_laid_end_to_end_and_a_negative_one_is_missing():
    found = study(frame("student duration", [("a", d) for d in (10, -1, 10, 5, 30, 2)]), seconds=10)
    assert found.clips.select("clip", "seconds").rows() == [
        ("a@0+10s", 10),
        ("a@10+10s", 10),
        ("a@20+10s", 35),
        ("a@50+10s", 2),
    ]
    assert found.account.notes == ["1 negative duration counted as missing."]


def test_a_break_is_no_duration_and_seconds_may_start_again():
    times = [*range(10, 110, 10), 5, 15]
    found = study(frame("student time", [("a", time) for time in times]))
    assert found.actions["duration"].to_list() == [None, *[10] * 9, None, 10]


def test_durations_called_time_are_not_taken_for_a_clock():
    log = frame("student time", [("a", seconds) for seconds in (5, 3, 9, 2, 7, 4)])
    with pytest.raises(InputError, match="go up and down"):
        study(log)
    assert study(log, column="duration=time").clips["seconds"].sum() == 30


def test_an_observation_goes_to_its_clip_or_to_the_pause_that_it_is_in():
    seen = [("A", 1, "on"), ("a", 60, "off"), ("b", 45, "on"), ("b", 500, "off"), ("c", 5, "on")]
    found = study(ELAPSED, frame("student time code", seen), label="code=off")
    assert labels(found) == {"a@0+20s": False, "a@80+20s": True, "b@20+20s": False}
    assert found.account.files[1].skipped == {"matching no clip": 2}


def test_observations_in_another_zone_meet_the_same_moments():
    log = DATED.with_columns(TIME.dt.replace_time_zone("Europe/Madrid"))
    seen = [("a", "2026-10-05T07:00:10Z", "none"), ("b", "2026-10-05T07:00:25Z", "off")]
    found = study(log, frame("student time code", seen), label="code!=none")
    assert labels(found) == {"a@2026-10-05T09:00:00+20s": False, "b@2026-10-05T09:00:20+20s": True}


def test_half_of_a_clips_codes_make_a_yes():
    codes = pl.Series("code", ["off", "on", "on", "off", None, "on", "n/a"])
    found = study(ELAPSED.with_columns(codes), label="code=off")
    assert labels(found) == {"a@0+20s": False, "a@20+20s": True, "b@0+20s": False}


def test_clips_numbered_afresh_for_each_student_stay_apart():
    log = ELAPSED.with_columns(clip=pl.Series([1, 1, 2, 2, 2, 1, 2]))
    table = frame("student clip x y", [("b", 1, 7, 1), ("a", 1, 8, 0)])
    found = study(table, log, label="y=1")
    assert found.clips["own:x"].to_list() == [8, None, 7, None]
    assert labels(found) == {"1 of b": True, "1 of a": False}
    with pytest.raises(InputError, match='no "student" column'):
        study(table.drop("student").head(1), log)


def test_a_clip_with_two_different_rows_is_refused():
    table = frame("student clip x", [("a", "c1", 1), ("a", "c1", 1), ("a", "c1", 2)])
    assert study(table.head(2)).clips.height == 1
    with pytest.raises(InputError, match=r"row 3.*listed twice"):
        study(table)


def test_a_datashop_export_is_read_as_it_is(tmp_path):
    rows = [
        "Row|Anon Student Id|Time|Duration (sec)|Problem Name|Outcome|Input|CF (Observer note)",
        "1|Stu_1|2026-10-05 21:00:01|.|P1|HINT|secret|",
        "2|Stu_1|2026-10-05 21:00:09|8|P1|CORRECT|secret|working",
        "3|Stu_1|2026-10-05 21:01:09|60|P2|CORRECT|secret|away",
    ]
    path = write(tmp_path, "tx.txt", "\n".join(rows).replace("|", "\t"))
    found = study(path, label="CF (Observer note)=away")
    assert found.clips.select("item", "action", "seconds").rows() == [
        ("P1", "CORRECT", 8),
        ("P2", "CORRECT", 60),
    ]
    assert list(labels(found).values()) == [False, True]
    assert "secret" not in str(found.actions.rows())
