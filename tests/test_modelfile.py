import json
import pickle
from pathlib import Path

import polars as pl
import pytest

import earlybell
from earlybell import InputError
from earlybell.analyses.risk.scoring import STARTER_FILE
from earlybell.modelfile import open_model

STORED = Path(__file__).parent / "stored"


@pytest.mark.parametrize("model", sorted(STORED.glob("v*.json")), ids=lambda path: path.stem)
def test_a_model_saved_by_a_release_gives_the_risks_that_it_gave_then(model):
    risks = earlybell.check(STORED / "course", week=5, model=model).students
    then = pl.read_csv(model.with_suffix(".csv"))
    assert dict(risks.select("student", "risk").rows()) == pytest.approx(
        dict(then.rows()), abs=1e-5
    )


@pytest.mark.parametrize("method", ["blend", "vote"])
def test_a_forecast_saved_by_a_release_gives_the_risks_that_it_gave_then(method):
    model = STORED / "forecast" / f"v1-{method}.json"
    risks = earlybell.forecast(model.with_name("cohort.csv"), model=model).students
    then = pl.read_csv(model.with_suffix(".csv"))
    assert dict(risks.select("student", "risk").rows()) == pytest.approx(
        dict(then.rows()), abs=1e-5
    )


def test_the_starter_is_small_and_learned_nothing_from_2014j():
    card = open_model(STARTER_FILE).card
    assert STARTER_FILE.stat().st_size < 30_000
    assert len(card.courses) == 15
    assert not any(course.endswith("2014J") for course in card.courses)


def edited(**changes):
    return json.dumps(json.loads(STARTER_FILE.read_text()) | changes).encode()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (edited(format_version=2), "newer Earlybell"),
        (edited(model={}), "damaged"),
        (STARTER_FILE.read_bytes().replace(b"0.1", b"0.2", 1), "damaged"),
        (STARTER_FILE.read_bytes()[:500], "damaged"),
        (b"", "damaged"),
        (b"[" * 100_000, "damaged"),
        (b'{"a": 1}', "not an Earlybell model"),
        (pickle.dumps(print), "not an Earlybell model"),
    ],
    ids=range(8),
)
def test_a_bad_model_file_is_refused(tmp_path, content, message):
    (tmp_path / "model").write_bytes(content)
    with pytest.raises(InputError, match=message):
        open_model(tmp_path / "model")
