"""Ways in which the codes could reach the features, and observations as people keep them."""

import numpy as np
import polars as pl
import pytest

import earlybell
from earlybell import InputError
from earlybell.analyses.behaviour import evidence
from earlybell.readers.clips.study import read_study
from earlybell.readers.options import Options
from earlybell.simulate.tutor import simulate_tutor

TUTOR = simulate_tutor(students=12, actions=60, observations=15)
LOG, SEEN, RULE = TUTOR.log, TUTOR.observations, "code=off task"
TIME = pl.col("time")


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr(evidence, "REPEATS", 1)


def study(*sources, seconds=20, **options):
    return read_study(sources, Options.of(options), RULE, seconds)


def verdicts(*sources, **options):
    return study(*sources, **options).verdicts.select("key", "positive").sort("key").rows()


def clips(size=300, students=20):
    random = np.random.default_rng(0)
    off = random.random(size) < 0.3
    return pl.DataFrame(
        {
            "student": [f"s{n % students}" for n in range(size)],
            "clip": [f"c{n}" for n in range(size)],
            "signal": random.normal(size=size) + off,
            "code": np.where(off, "off task", "on task"),
        }
    )


def flipped(table, every):
    """The label, but for one clip in so many."""
    return (table["code"] == "off task").to_numpy() ^ (np.arange(table.height) % every == 0)


@pytest.mark.parametrize("log", [LOG, LOG.select("student", "time", "action")])
def test_an_observers_action_column_stays_out_of_the_log(log):
    seen = SEEN.with_columns(Event="saw " + pl.col("code"))
    assert study(log, seen).actions.height == log.height
    assert verdicts(log, seen) == verdicts(log, SEEN)


def test_a_table_that_could_be_observations_or_a_log_is_refused():
    log, seen = LOG.select("student", "time", "action"), SEEN.with_columns(action=pl.lit("hint"))
    half_coded = seen.with_columns(pl.when(pl.int_range(pl.len()) % 2 == 0).then("code"))
    common = seen.with_columns(action=pl.lit(LOG["action"].mode()[0]))
    for inputs in ([LOG, half_coded], [log, common]):
        with pytest.raises(InputError, match="could be observations or more of the log"):
            study(*inputs)


def test_a_coded_log_beside_an_uncoded_one_is_a_log():
    coded = LOG.with_columns(TIME.dt.offset_by("7d"), code=TUTOR.states)
    assert study(LOG, coded).actions.height == 2 * LOG.height


def test_near_copies_of_the_label_are_dropped_and_strong_predictors_kept():
    table = clips()
    table = table.with_columns(
        state=np.where(flipped(table, 15), "a", "b"),
        second_code=flipped(table, 4).astype(int),
        bo=np.where(flipped(table, 5), "Off-task", "fine"),
        idle=flipped(table, 7).astype(int),
        signal=pl.col("signal") + 2 * (pl.col("code") == "off task"),
    )
    summary = earlybell.behaviour(table, label=RULE).summary
    copies = ["state", "second_code", "bo"]
    assert summary["left_out"] == dict.fromkeys(copies, "a copy of the label")
    assert [leak["column"] for leak in summary["leaks"] if leak["left_out"]] == copies
    assert any(caution.startswith('"idle" is used') for caution in summary["cautions"])


def test_a_log_sorted_by_its_label_loses_its_context_unless_the_rows_are_numbered():
    random, place = np.random.default_rng(0), np.arange(400) // 20
    off = random.random(400) < 0.03 + 0.6 * (place / 20) ** 2
    log = clips(400).select(
        "student",
        "clip",
        action=pl.lit("try"),
        duration=random.exponential(9, 400),
        code=np.where(off, "off task", "on task"),
    )
    honest = earlybell.behaviour(log, label=RULE).summary
    numbered = earlybell.behaviour(log.with_row_index("Row").sort("code"), label=RULE).summary
    assert "time at work" in honest["predictors"]
    assert numbered["evaluation"] == honest["evaluation"]
    found = earlybell.behaviour(log.sort("code"), label=RULE).summary
    assert found["leaks"][0]["column"] == "row order"
    assert found["evaluation"]["auc"] < 0.6 < 0.9 < found["leak_audit"]["naive_auc"]


def test_coders_row_numbers_and_other_people_are_no_predictors(tmp_path):
    table, random = clips().sort("code"), np.random.default_rng(1)
    who, turn = flipped(table, 4), np.arange(300) % 5
    coders = dict.fromkeys(["coder_no", "Observer number"], who + 1)
    coders |= dict.fromkeys(["judge", "observer_initials", "Observed by"], np.where(who, "a", "b"))
    table = table.with_columns(
        **coders,
        No=np.sort(random.choice(3000, 300, replace=False)),
        affect_code=turn,
        tutor_partner=np.array([f"Kid {n}" for n in turn]),
        sat_with=np.array([f"S{n}" for n in turn]),
        asked_teacher=np.where(turn == 0, "yes", "no"),
    )
    summary = earlybell.behaviour(table, label=RULE, save=tmp_path / "m").summary
    assert summary["left_out"] == dict.fromkeys(coders, "the coder") | {
        "No": "a row number",
        "affect_code": "perhaps a coder's word",
        "tutor_partner": "an id",
        "sat_with": "an id",
    }
    assert coders.keys() <= {leak["column"] for leak in summary["leaks"]}
    assert "kid 1" not in (tmp_path / "m").read_text().lower()


def test_copied_students_count_once_in_the_fairness_audit(monkeypatch):
    cases = []

    def count(rows, _):
        cases.append((rows["student"].n_unique(), rows["family"].n_unique()))
        return []

    monkeypatch.setattr("earlybell.analyses.behaviour.detecting.audit_fairness", count)
    table = clips().with_columns(group=np.arange(300) % 2)
    copies = [table.with_columns(pl.col("student", "clip") + mark) for mark in "ab"]
    earlybell.behaviour(copies, label=RULE, audit="group")
    assert cases == [(40, 20)]


def test_the_order_of_a_table_of_clips_changes_no_figure():
    one, other = (earlybell.behaviour(t, label=RULE).summary for t in (clips(), clips().reverse()))
    assert one["evaluation"] == other["evaluation"]


def test_codes_are_the_same_however_their_words_are_joined():
    codes = ["OFF TASK", "Off-task", "off_task", "offtask", "on task", "??", "..."]
    found = study(clips(7).with_columns(code=pl.Series(codes))).verdicts
    assert found["positive"].to_list() == [True, True, True, True, False]


def test_times_to_the_minute_need_clips_of_a_minute():
    seen = SEEN.with_columns(TIME.dt.to_string("%Y-%m-%d %H:%M"))
    with pytest.raises(InputError, match=r"whole minutes.*--clip-seconds 60"):
        study(LOG, seen)
    assert dict(verdicts(LOG, seen, seconds=60)).keys() >= {
        key for key, _ in verdicts(LOG, SEEN, seconds=60)[:3]
    }


def test_a_twelve_hour_clock_beside_a_date_is_read():
    log, seen = (t.with_columns(TIME.dt.offset_by("5h").dt.truncate("1s")) for t in (LOG, SEEN))
    split = seen.with_columns(TIME.dt.to_string("%I:%M:%S %p"), date=TIME.dt.to_string("%F"))
    assert verdicts(log, split) == verdicts(log, seen)


def test_each_file_may_have_its_own_headers_and_observations_the_audited_column():
    log = LOG.rename({"student": "who"})
    seen = SEEN.with_columns(sex=pl.col("student").rank("dense") % 2, mood="code")
    inputs = [seen.rename({"student": "kid"}), log]
    options = {"label": RULE, "column": ["student=who", "student=kid"]}
    learned = earlybell.behaviour(inputs, audit="sex", ignore="mood", **options)
    assert learned.summary["fairness"][0]["column"] == "sex"
    with pytest.raises(InputError, match=r'"mood" of .* known only for what was coded'):
        earlybell.behaviour(inputs, audit="mood", **options)

    for prefix, is_warned in (("", False), ("new ", True)):
        later = log.with_columns(action=prefix + pl.col("action"))
        cautions = earlybell.behaviour(later, model=learned).summary["cautions"]
        assert any("kinds of action" in caution for caution in cautions) == is_warned
