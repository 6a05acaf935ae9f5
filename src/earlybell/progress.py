"""Progress of long work, on standard error."""

import time
from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager
from typing import TypeVar

from rich.console import Console

Step = TypeVar("Step")

SECONDS_BETWEEN_LINES = 3


def track(steps: Iterable[Step], doing: str, total: int = 1) -> Iterator[Step]:
    """Yield the steps, under a bar on a terminal and with an occasional plain line elsewhere."""
    total = len(steps) if isinstance(steps, Sized) else total
    console = Console(stderr=True)
    if console.is_terminal or console.is_jupyter:
        from rich.progress import track as with_bar

        yield from with_bar(steps, doing, total, console=console, transient=True)
        return
    last_line = time.monotonic()
    for done, step in enumerate(steps, start=1):
        yield step
        if time.monotonic() - last_line > SECONDS_BETWEEN_LINES:
            console.out(f"{doing}: {done} of {max(done, total)} ({min(done / total, 1):.0%})")
            last_line = time.monotonic()


@contextmanager
def working(doing: str, is_long: bool) -> Iterator[None]:
    """For work that has no steps to count: a spinner on a terminal, or a line if it is long."""
    console = Console(stderr=True)
    if console.is_terminal:
        with console.status(doing):
            yield
    else:
        if is_long:
            console.out(doing)
        yield
