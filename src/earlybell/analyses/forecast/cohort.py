"""The cohort's columns in the past's terms, and how they differ from the past's."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from earlybell.analyses.forecast.encoding import Category, Column, Number, by_column
from earlybell.analyses.forecast.model import ForecastModel
from earlybell.errors import InputError
from earlybell.readers.ordinary.columns import as_number, as_text, refuse_huge
from earlybell.readers.sheet import Sheet, match
from earlybell.words import figure, listing

# A difference is named if it is this many standard deviations, and this many standard errors.
LARGE, SURE = 0.5, 3.5


@dataclass(frozen=True)
class Difference:
    column: str
    finding: str
    size: float


def spellings(names: list[str], cohort: Sheet, remedy: str) -> dict[str, str]:
    """The cohort's name for each column."""
    spare = [name for name in cohort.columns if name not in names]
    found = {name: name if name in cohort.columns else match(name, spare) for name in names}
    if missing := [f'"{name}"' for name, own in found.items() if own is None]:
        them = "it" if len(missing) == 1 else "them"
        raise InputError(
            f"{cohort.name} has no column {listing(missing)}, which the past students have. "
            f"Add {them}, or {remedy}."
        )
    return {name: own for name, own in found.items() if own}


def as_written(columns: list[Column], cohort: Sheet) -> pl.DataFrame:
    names = spellings([column.name for column in columns], cohort, "learn again with --ignore")
    return pl.DataFrame([cohort.table[own].alias(name) for name, own in names.items()])


def in_past_terms(
    model: ForecastModel, written: pl.DataFrame, file: str, notes: list[str]
) -> pl.DataFrame:
    converted = []
    for column in model.columns:
        values = written[column.name]
        if isinstance(column, Category):
            converted.append(as_text(values))
            continue
        numbers = as_number(values)
        words = values.filter(numbers.is_null() & as_text(values).is_not_null())
        new = words.filter(~as_text(words).is_in(model.gap_words.get(column.name, [])))
        if len(new) > max(numbers.count(), 2):
            raise InputError(
                f'{file}, column "{column.name}": the past students mostly have numbers there, but '
                f'this has "{str(new[0])[:60]}". Write both alike, or learn again with --ignore.'
            )
        refuse_huge(numbers, file)
        if len(words):
            notes.append(unread(file, words))
        converted.append(numbers)
    return pl.DataFrame(converted)


def unread(file: str, words: pl.Series) -> str:
    return (
        f'{file}, column "{words.name}": cells that hold no number ({len(words):,}, such as '
        f'"{str(words[0])[:60]}") are taken as gaps.'
    )


def differences(model: ForecastModel, table: pl.DataFrame) -> list[Difference]:
    """Each column's largest difference from the past that chance would not explain."""
    least = max(LARGE, SURE * np.sqrt(1 / table.height + 1 / model.blend.profile.size))
    found = [max(_compare(c, table[c.name]), key=lambda d: d.size) for c in model.columns]
    return sorted((d for d in found if d.size >= least), key=lambda d: -d.size)


def blindness(model: ForecastModel, table: pl.DataFrame) -> float:
    """The share of what the model relies on that is newly empty, never seen or out of range."""
    reliance = by_column(model.columns, np.abs(model.blend.weights))
    lost = [
        _share(c.is_unknown(table[c.name])) - c.unknown + _beyond(c, table[c.name])
        for c in model.columns
    ]
    return max(0.0, float(reliance @ lost / (reliance.sum() + 1e-12)))


def _beyond(column: Column, values: pl.Series) -> float:
    """The share outside the past's range, if that is most: no change of rate puts so many there.

    Encoding holds such values at the edge of the range, so the column's mean understates the move.
    """
    if isinstance(column, Category):
        return 0
    share = _share(~values.is_between(column.low, column.high))
    return share if share > 0.5 else 0


def _compare(column: Column, values: pl.Series) -> list[Difference]:
    def of_shares(what: str, now: float, then: float) -> Difference:
        # Cohen's h, which is in standard deviations at any share.
        size = 2 * abs(np.arcsin(np.sqrt(now)) - np.arcsin(np.sqrt(np.clip(then, 0, 1))))
        finding = f"is {what} for {now:.0%}, against {abs(then):.0%} in the past"
        return Difference(column.name, finding, float(size))

    unknown = _share(column.is_unknown(values))
    if isinstance(column, Number):
        found = [of_shares("empty", unknown, column.unknown)]
        if values.count() and column.spread:
            # Held near the past's range, so that one slip of the keyboard moves nothing.
            reach = 3 * column.spread
            known = values.drop_nulls().to_numpy()
            moved = np.clip(known, column.low - reach, column.high + reach).mean() - column.mean
            finding = f"averages {figure(known.mean())}, against {figure(column.mean)} in the past"
            size = abs(moved) / column.spread * np.sqrt(1 - unknown)
            found.append(Difference(column.name, finding, float(size)))
        return found
    return [
        of_shares("new, rare or empty", unknown, column.unknown),
        *(
            of_shares(f'"{value}"', _share(values.eq_missing(value)), share)
            for value, share in column.shares.items()
            if value
        ),
    ]


def _share(flags: pl.Series) -> float:
    return float(flags.sum() / len(flags))
