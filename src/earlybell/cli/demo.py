"""The command `demo`."""

from pathlib import Path

import earlybell
from earlybell.cli import options as o
from earlybell.cli.app import command
from earlybell.cli.check import show_lists


@command("earlybell demo --out demo")
def demo(out: o.Out = Path("earlybell-demo"), seed: o.Seed = 0) -> None:
    """Check a simulated course, and keep its Moodle files to try the other commands on."""
    result = earlybell.demo(seed=seed, out=out)
    show_lists(result, out)
