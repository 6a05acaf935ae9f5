"""The demo school's files: this year's course in its fifth week, and last year's, finished."""

from datetime import datetime, timedelta

from earlybell.simulate.course import WEEKS, simulate_course
from earlybell.simulate.moodle import grades_csv, log_csv, participants_csv

THIS_YEAR, LAST_YEAR = datetime(2026, 9, 28), datetime(2025, 9, 29)


def demo_files(seed: int) -> dict[str, str]:
    now, past = (
        simulate_course(THIS_YEAR, 40, 2 * seed),
        simulate_course(LAST_YEAR, 120, 2 * seed + 1),
    )
    title = "Introductory Biology {} (simulated)".format
    return {
        "exports/this-year/log.csv": log_csv(title(2026), 8, now, THIS_YEAR + timedelta(weeks=5)),
        "exports/this-year/participants.csv": participants_csv(now),
        "exports/last-year/log.csv": log_csv(
            title(2025), 2, past, LAST_YEAR + timedelta(weeks=WEEKS)
        ),
        "exports/last-year/grades.csv": grades_csv(past),
    }
