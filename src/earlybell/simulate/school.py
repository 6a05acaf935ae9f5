"""The demo school's files: a biology course in its fifth week, and last year's courses."""

from datetime import datetime, timedelta

import polars as pl

from earlybell.simulate.course import WEEKS, Student, simulate_course
from earlybell.simulate.hand_ins import simulate_hand_ins
from earlybell.simulate.moodle import grades_csv, log_csv, participants_csv
from earlybell.simulate.strategies import simulate_strategies
from earlybell.simulate.survey import INFORMATIVE, simulate_survey
from earlybell.simulate.tutor import simulate_tutor

THIS_YEAR, LAST_YEAR = datetime(2026, 9, 28), datetime(2025, 9, 29)


def demo_files(seed: int) -> dict[str, str]:
    now, past = (
        simulate_course(THIS_YEAR, 40, 2 * seed),
        simulate_course(LAST_YEAR, 120, 2 * seed + 1),
    )
    title = "Introductory Biology {} (simulated)".format
    tutor = simulate_tutor(24, 150, seed=seed)
    problems = simulate_strategies(noise=0.05, seed=seed).log
    return {
        "exports/this-year/log.csv": log_csv(title(2026), 8, now, THIS_YEAR + timedelta(weeks=5)),
        "exports/this-year/participants.csv": participants_csv(now),
        "exports/last-year/log.csv": log_csv(
            title(2025), 2, past, LAST_YEAR + timedelta(weeks=WEEKS)
        ),
        "exports/last-year/grades.csv": grades_csv(past),
        **_mathematics(past[:80], seed),
        "exports/tutor/log.csv": tutor.log.write_csv(),
        "exports/tutor/observations.csv": tutor.observations.write_csv(),
        "exports/word-problems.csv": problems.write_csv(datetime_format="%Y-%m-%d %H:%M:%S"),
    }


def _mathematics(students: list[Student], seed: int) -> dict[str, str]:
    """Twelve worksheets, and a survey from the first week."""
    names = pl.Series("student", [f"{s.given_name} {s.family_name}" for s in students])
    survey, levels = simulate_survey(seed, len(students))
    survey = survey.select(*INFORMATIVE, "smartphone", "lives_in_town", "help_from_siblings")
    hand_ins = simulate_hand_ins(names, levels, LAST_YEAR, 12, seed)
    course = pl.lit("Mathematics 2025 (simulated)").alias("course")
    return {
        "exports/mathematics/submissions.csv": hand_ins.select(course, pl.all()).write_csv(
            datetime_format="%Y-%m-%d %H:%M"
        ),
        "exports/mathematics-survey.csv": survey.insert_column(0, names)
        .rename(lambda name: name.replace("_", " ").capitalize())
        .write_csv(),
    }
