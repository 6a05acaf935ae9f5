"""`--usual-rate`: the share of a course's starters who usually fail or leave."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl

from earlybell.errors import InputError
from earlybell.words import listing

GivenRates = float | str | Sequence[str] | Mapping[str, float | str] | None


@dataclass(frozen=True)
class UsualRates:
    # By the name of a course or a subject; under "" for all the others.
    rates: dict[str, float] = field(default_factory=dict)

    @classmethod
    def parse(cls, given: GivenRates) -> "UsualRates":
        if given is None:
            return cls()
        if isinstance(given, Mapping):
            return cls({name: _share(str(rate)) for name, rate in given.items()})
        texts = given if isinstance(given, list | tuple) else [given]
        parts = [str(text).rpartition("=") for text in texts]
        return cls({name.strip(): _share(rate) for name, _, rate in parts})

    def refuse_unknown(self, courses: pl.DataFrame) -> None:
        names = courses["course"].to_list()
        for name in self.rates:
            if name and name not in names and name not in courses["subject"].to_list():
                raise InputError(
                    f'--usual-rate: no course or subject is called "{name}". '
                    f"Choose from {listing(names)}, or give the rate alone for all courses."
                )

    def of(self, course: str, subject: str | None) -> float | None:
        return self.rates.get(course) or self.rates.get(subject or "") or self.rates.get("")


def among_the_rest(rate: float, started: int, enrolled: int) -> float:
    """Those who have left are part of the rate. Yet many leavers are no promise that the rest will
    pass, so it falls by half at most."""
    return max((rate * started - (started - enrolled)) / enrolled, rate / 2)


def _share(text: str) -> float:
    if found := re.fullmatch(r"([0-9]*\.?[0-9]+)(%?)", text.replace(" ", "").replace(",", ".")):
        share = float(found[1]) / (100 if found[2] else 1)
        if 0 < share < 1:
            return share
    raise InputError(
        f"--usual-rate {text} is not a failure rate. Give a share above 0% and below 100%, such "
        "as 25% or 0.25."
    )
