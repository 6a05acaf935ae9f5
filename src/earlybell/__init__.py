"""Earlybell: from a learning platform's export to this week's list of students to contact."""

from earlybell.api.behaviour import behaviour
from earlybell.api.demo import demo
from earlybell.api.forecast import forecast
from earlybell.api.procrastination import procrastination, procrastination_blanks
from earlybell.api.reading import convert, read
from earlybell.api.risk import check, train, weekly_features
from earlybell.api.strategies import strategies
from earlybell.errors import InputError
from earlybell.report.behaviour_results import BehaviourResult, ReplaysResult
from earlybell.report.procrastination.result import ProcrastinationResult
from earlybell.report.results import CheckResult, ConvertResult, ForecastResult, TrainResult
from earlybell.report.strategies.result import StrategiesResult
from earlybell.tables import Tables, as_of, end_of_week

__all__ = [
    "BehaviourResult",
    "CheckResult",
    "ConvertResult",
    "ForecastResult",
    "InputError",
    "ProcrastinationResult",
    "ReplaysResult",
    "StrategiesResult",
    "Tables",
    "TrainResult",
    "as_of",
    "behaviour",
    "check",
    "convert",
    "demo",
    "end_of_week",
    "forecast",
    "procrastination",
    "procrastination_blanks",
    "read",
    "strategies",
    "train",
    "weekly_features",
]
