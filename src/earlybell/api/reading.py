"""Reading inputs into the four tables."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Unpack

from earlybell.readers.options import Options, ReadOptions
from earlybell.readers.reading import read_tables
from earlybell.readers.sources import Source
from earlybell.report.results import ConvertResult
from earlybell.report.saving import Place
from earlybell.tables import Tables

Inputs = Source | Sequence[Source]


def read(*inputs: Inputs, **options: Unpack[ReadOptions]) -> Tables:
    """The four tables: `.events`, `.students`, `.submissions` and `.courses`."""
    return read_using(inputs, options, use=[])


def read_using(inputs: Sequence[Inputs], options: ReadOptions, use: list[str]) -> Tables:
    return read_tables(flattened(inputs), replace(Options.of(options), use=use))


def flattened(inputs: Sequence[Inputs]) -> list[Source]:
    return [
        source
        for given in inputs
        for source in (given if isinstance(given, list | tuple) else [given])
    ]


def convert(
    *inputs: Inputs, out: Place | None = None, **options: Unpack[ReadOptions]
) -> ConvertResult:
    """What was read, as tables that save as `events.csv` and so on."""
    result = ConvertResult(read(*inputs, **options))
    if out is not None:
        result.save(out)
    return result
