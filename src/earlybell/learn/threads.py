"""Sharing work among threads."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from joblib import effective_n_jobs

Each = Callable[[Callable[[Any], Any], Iterable[Any]], list[Any]]


@contextmanager
def shared(n_jobs: int | None, is_large: bool) -> Iterator[Each]:
    """Yields a `map` that returns a list, and uses threads if the work is large enough to gain."""
    threads = effective_n_jobs(n_jobs) if is_large else 1
    with ThreadPoolExecutor(threads) as pool:
        yield lambda work, parts: list((pool.map if threads > 1 else map)(work, parts))


def slices(count: int, size: int) -> list[slice]:
    return [slice(at, min(at + size, count)) for at in range(0, count, size)]
