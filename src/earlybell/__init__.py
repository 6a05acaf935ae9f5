"""Earlybell: from a learning platform's export to this week's list of students to contact."""

from importlib import import_module
from typing import TYPE_CHECKING

from earlybell.api.reading import convert, read
from earlybell.api.risk import check, train, weekly_features
from earlybell.errors import InputError
from earlybell.report.results import CheckResult, ConvertResult, ForecastResult, TrainResult
from earlybell.tables import Tables, as_of, end_of_week

if TYPE_CHECKING:
    from earlybell.api.behaviour import behaviour
    from earlybell.api.demo import demo
    from earlybell.api.forecast import forecast
    from earlybell.api.procrastination import procrastination, procrastination_blanks
    from earlybell.api.strategies import strategies
    from earlybell.report.behaviour_results import BehaviourResult, ReplaysResult
    from earlybell.report.procrastination.result import ProcrastinationResult
    from earlybell.report.strategies.result import StrategiesResult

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

# The other analyses load on first use, so that `check` does not wait for them.
_MODULES = {
    "BehaviourResult": "report.behaviour_results",
    "ProcrastinationResult": "report.procrastination.result",
    "ReplaysResult": "report.behaviour_results",
    "StrategiesResult": "report.strategies.result",
    "behaviour": "api.behaviour",
    "demo": "api.demo",
    "forecast": "api.forecast",
    "procrastination": "api.procrastination",
    "procrastination_blanks": "api.procrastination",
    "strategies": "api.strategies",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
