"""The program with all its commands. `--help` lists them in the order of these imports."""

# isort: skip_file
from earlybell.cli.app import app
from earlybell.cli import check, train, forecast, procrastination, behaviour, strategies
from earlybell.cli import convert, demo

__all__ = [
    "app",
    "behaviour",
    "check",
    "convert",
    "demo",
    "forecast",
    "procrastination",
    "strategies",
    "train",
]
