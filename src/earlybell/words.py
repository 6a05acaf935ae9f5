"""How numbers, dates and lists are put into sentences."""

from collections.abc import Iterable, Mapping
from datetime import date


def number(value: float) -> str:
    """At most one decimal, and none for a whole number."""
    return f"{value:,.1f}".removesuffix(".0")


def counted(value: float, noun: str) -> str:
    return f"{number(value)} {noun}{'' if number(value) == '1' else 's'}"


def day(when: date) -> str:
    return f"{when.day} {when:%b}"


def full_day(when: date) -> str:
    return f"{when:%A} {when.day} {when:%B %Y}"


def listing(items: Iterable[object], most: int = 8) -> str:
    """Such as "a, b and 3 more"."""
    names = [str(item) for item in items]
    if len(names) > most:
        names = [*names[:most], f"{len(names) - most:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def grouped_by_reason(reasons: Mapping[str, str]) -> list[str]:
    """Such as "a and b (empty)"."""
    names = {why: [name for name in reasons if reasons[name] == why] for why in reasons.values()}
    return [f"{listing(own, 30)} ({why})" for why, own in names.items()]


def figure(value: float) -> str:
    """A value of any size: three significant digits below 10, else as `number`."""
    return f"{value:.3g}" if abs(value) < 10 else number(value)
