"""The command `demo`."""

from pathlib import Path

import earlybell
from earlybell.cli import options as o
from earlybell.cli.app import command
from earlybell.cli.check import show_lists
from earlybell.cli.terminal import say

OTHERS = {
    "procrastination": "Who puts work off",
    "behaviour": "When students are off task",
    "strategies": "How they go about problems",
}


@command("earlybell demo --out demo")
def demo(out: o.Out = Path("earlybell-demo"), seed: o.Seed = 0) -> None:
    """Analyse a simulated school, and keep its files to try the other commands on."""
    result = earlybell.demo(seed=seed, out=out)
    show_lists(result, out)
    for folder, question in OTHERS.items():
        say(f"{question}: {out / folder / 'report.html'}", "bold")
