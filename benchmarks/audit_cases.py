"""Simulated logs, tables and predictions, with and without what the audits look for."""

from datetime import datetime, timedelta
from functools import lru_cache

import numpy as np
import polars as pl

from earlybell.simulate.course import simulate_course

START = datetime(2026, 9, 28)
HOUR, DAY = 3600, 86_400
COPY = " copy"


@lru_cache(maxsize=8)
def log(size, seed):
    rows = [
        ("a", f"s{number:05}", action.time, action.kind, action.item)
        for number, student in enumerate(simulate_course(START, size, seed))
        for action in student.actions
    ]
    return pl.DataFrame(rows, ["course", "student", "time", "action", "item"], orient="row")


def _moved(events, seconds):
    return events.with_columns(pl.col("time") + pl.duration(seconds=pl.lit(pl.Series(seconds))))


def log_copies(events, random, jitter=0, shift=0, dropped=0, course="a"):
    """Each event moves by up to `jitter` seconds, and each student's log by up to `shift`."""
    events = events.filter(random.random(events.height) >= dropped)
    student = events["student"].rank("dense").to_numpy()
    shifts = random.integers(shift // 2, shift + 1, student.max() + 1)[student]
    moved = _moved(events, shifts + random.integers(-jitter, jitter + 1, events.height))
    return moved.with_columns(pl.col("student") + COPY, course=pl.lit(course))


LOG_COPIES = {
    "Exact": {},
    "30% of events dropped": {"dropped": 0.3},
    "Times jittered by 2 minutes": {"jitter": 120},
    "Times jittered by 3 hours": {"jitter": 3 * HOUR},
    "Shifted by days": {"shift": 3 * DAY},
    "Shifted, jittered by 5 minutes, 20% dropped": {"shift": DAY, "jitter": 300, "dropped": 0.2},
    "In another course, a year later": {"shift": 365 * DAY, "course": "b", "dropped": 0.1},
}


def lab_log(size, seed, section, spread=60, labs=1):
    """Sections that meet each week, and click through the same things in the same minutes."""
    rows = [
        (
            "a",
            f"s{number:05}",
            START + timedelta(weeks=week, days=(number // section + 2 * lab) % 5, minutes=7 * step),
            "page",
            f"Lab {week}.{lab}, step {step}",
            number // section // 5,
        )
        for number in range(size)
        for week in range(12)
        for lab in range(labs)
        for step in range(12)
    ]
    events = pl.DataFrame(rows, ["course", "student", "time", "action", "item", "at"], orient="row")
    late = np.random.default_rng(seed).integers(0, spread, events.height)
    return _moved(events, (9 + 2 * events["at"].to_numpy()) * HOUR + late).drop("at")


def _idle(size, seed):
    """Half the class looks in at the same few moments, and never again."""
    events = log(size // 2, seed)
    looks = [
        ("a", f"idle{number}", START + timedelta(days=day, hours=9), "course", "")
        for number in range(size // 2)
        for day in range(1 + number % 4)
    ]
    return pl.concat([events, pl.DataFrame(looks, events.schema, orient="row")])


def _dates_only(events):
    return events.with_columns(pl.col("time").dt.truncate("1d"))


HONEST_LOGS = {
    "A class of 12": lambda seed: log(12, seed),
    "A class of 30, with dates but no times or items": (
        lambda seed: _dates_only(log(30, seed)).drop("item")
    ),
    "A class of 200": lambda seed: log(200, seed),
    "Half the class nearly idle": lambda seed: _idle(60, seed),
    "One lab, to the same minute": lambda seed: lab_log(30, seed, 30, spread=1),
    "Labs in sections of 8, twice a week": lambda seed: lab_log(48, seed, 8, labs=2),
    "Labs in sections of 6, and homework": (
        lambda seed: pl.concat([lab_log(60, seed, 6), log(60, seed)])
    ),
    "Labs in sections of 20, and homework": (
        lambda seed: pl.concat([lab_log(100, seed, 20), log(100, seed)])
    ),
}


def table(size, seed, numbers=8, categories=4, digits=1):
    """Columns that go together, as a student's do."""
    random = np.random.default_rng(seed)
    drive = random.normal(size=size)
    columns = {
        f"mark {n}": (60 + 8 * drive + 12 * random.normal(size=size)).round(digits)
        for n in range(numbers)
    }
    for n in range(categories):
        level = np.digitize(0.5 * drive + random.normal(size=size), [-0.7, 0.3, 1][: 1 + n % 3])
        columns[f"answer {n}"] = np.array(list("abcd"))[level]
    return pl.DataFrame(columns)


def row_copies(rows, random, noise=0, replaced=0):
    """`noise` is in standard deviations; `replaced` is the share of cells taken from other rows."""
    columns = []
    for values in rows:
        if values.dtype.is_numeric() and noise:
            values = values + noise * values.std() * random.normal(size=len(values))
        other = values.gather(random.permutation(len(values)))
        columns.append(other.zip_with(pl.Series(random.random(len(values)) < replaced), values))
    return pl.DataFrame(columns)


ROW_COPIES = {
    "Exact": {},
    "Noise of 0.05 standard deviations": {"noise": 0.05},
    "Noise of 0.2 standard deviations": {"noise": 0.2},
    "10% of cells replaced": {"replaced": 0.1},
}


def _with_idle_rows(rows):
    idle = pl.row_index() % 12 == 0
    return rows.with_columns(
        pl.when(idle).then(0.0).otherwise(name).alias(name)
        for name in rows.columns
        if "mark" in name
    )


def _counts(size, seed):
    random = np.random.default_rng(seed)
    keenness = np.exp(random.normal(0, 1.8, size)) * (random.random(size) > 0.1)
    counts = {f"count {n}": random.poisson(keenness * (1 + n)) for n in range(6)}
    return pl.DataFrame(counts).hstack(table(size, seed, 0, 3))


def clustered(size, seed, clusters, apart):
    """Marks around a few centres, which are `apart` times as spread as a cluster's students."""
    random = np.random.default_rng(seed)
    centres = apart * random.normal(size=(clusters, 8))
    marks = centres[random.integers(clusters, size=size)] + random.normal(size=(size, 8))
    return pl.DataFrame((60 + 3 * marks).round(1))


def _in_schools(size, seed):
    """Eight columns describe the school, and three the student."""
    schools = table(30, seed + 1, 8, 0).select(pl.all().name.prefix("school "))
    return schools[np.arange(size) % 30].hstack(table(size, seed, 3, 0))


HONEST_TABLES = {
    "5 tight clusters": lambda seed: clustered(300, seed, 5, apart=10),
    "30 loose clusters": lambda seed: clustered(600, seed, 30, apart=2),
    "30 schools, which most columns describe": lambda seed: _in_schools(600, seed),
    "Counts, many of them tiny": lambda seed: _counts(500, seed),
    "12 columns, 60 rows": lambda seed: table(60, seed),
    "12 columns, 3,000 rows": lambda seed: table(3000, seed),
    "6 columns of categories": lambda seed: table(500, seed, 0, 6),
    "2 whole marks and 3 categories": lambda seed: table(500, seed, 2, 3, digits=0),
    "2 whole marks, their sum and their mean": lambda seed: table(500, seed, 2, 0, 0).with_columns(
        total=pl.sum_horizontal(pl.all()), mean=pl.mean_horizontal(pl.all())
    ),
    "A twelfth with nothing but zeros": lambda seed: _with_idle_rows(table(100, seed)),
}


def predictions(size, seed, groups=2, weeks=1, rate=0.3, blindness=0.0):
    """A group for each student, and their weeks' predictions. Group 0 fails at `rate`, the others
    at 30%, and its failures look like passes by the share `blindness`."""
    random = np.random.default_rng(seed)
    group = random.integers(groups, size=size)
    outcome = random.random(size) < np.where(group == 0, rate, 0.3)
    own = 1.5 * outcome * (1 - blindness * (group == 0)) + 0.9 * random.normal(size=size)
    student = np.repeat(np.arange(size), weeks)
    sign = own[student] + 0.44 * random.normal(size=len(student))
    probability = 1 / (1 + np.exp(0.85 - 1.5 * (sign - 0.75)))
    rows = {"student": student, "outcome": outcome[student], "probability": probability}
    return pl.DataFrame(rows | {"flagged": sign > 0.9}), pl.DataFrame({"group": group[student]})
