"""A simulated class with its enrolment survey and its levels of procrastination.

Fourteen answers depend on the level and twenty-one are noise. An answer is a standard normal
draw, moved by its `step` for each level of severity, and then put on the answer's own scale.
"""

from statistics import NormalDist

import numpy as np
import polars as pl

LEVELS = {"none": 110, "low": 46, "moderate": 45, "high": 66}

# name: (step, mean, standard deviation, decimals)
_SCORES = {
    "previous_maths_grade": (-0.8, 86, 4, 0),
    "online_learning_readiness": (-0.8, 3.4, 0.4, 2),
    "maths_anxiety": (0.8, 3.0, 0.45, 2),
    "attitude_to_online_learning": (-0.8, 3.3, 0.4, 2),
    "time_management": (-0.8, 3.2, 0.45, 2),
    "age": (0.35, 13, 0.8, 0),
    "family_members_studying": (0, 3, 0.7, 0),
    "distance_to_school_km": (0, 6, 1.5, 1),
}
# name: (step, share of yes at the class's mean level)
_YES_OR_NO = {
    "learns_fully_online": (-0.65, 0.6),
    "distractions": (0.65, 0.5),
    "unstable_connection": (0.65, 0.5),
    "learns_independently": (-0.65, 0.5),
    "broadband": (-0.65, 0.5),
    "computer": (-0.5, 0.5),
    "parent_has_degree": (-0.5, 0.5),
    "difficulty_learning_alone": (0.35, 0.4),
    "female": (0, 0.5),
    "lives_in_town": (0, 0.6),
    "parent_works_full_time": (0, 0.6),
    "smartphone": (0, 0.9),
    "basic_phone": (0, 0.2),
    "tablet": (0, 0.2),
    "television": (0, 0.6),
    "radio": (0, 0.2),
    "mobile_data": (0, 0.6),
    "uses_computer_shop": (0, 0.1),
    "borrows_connection": (0, 0.15),
    "help_from_parents": (0, 0.7),
    "help_from_siblings": (0, 0.4),
    "help_from_grandparents": (0, 0.1),
    "help_from_tutor": (0, 0.1),
    "no_study_space": (0, 0.25),
    "health_condition": (0, 0.1),
    "household_chores": (0, 0.35),
    "high_electricity_cost": (0, 0.3),
}
INFORMATIVE = tuple(name for name, (step, *_) in (_SCORES | _YES_OR_NO).items() if step)


def simulate_survey(seed: int, students: int = 267) -> tuple[pl.DataFrame, pl.Series]:
    """Each student's 35 answers, and each student's level by name."""
    rng = np.random.default_rng(seed)
    ends = np.cumsum(list(LEVELS.values())) / sum(LEVELS.values())
    severity = rng.permutation(np.searchsorted(ends, (np.arange(students) + 0.5) / students))

    def draw(step: float) -> np.ndarray:
        return np.asarray(rng.normal(step * (severity - severity.mean())))

    answers = {
        name: np.round(mean + deviation * draw(step), decimals)
        for name, (step, mean, deviation, decimals) in _SCORES.items()
    } | {
        name: draw(step) > NormalDist().inv_cdf(1 - share)
        for name, (step, share) in _YES_OR_NO.items()
    }
    return pl.DataFrame(answers), pl.Series("level", np.array(list(LEVELS))[severity])
