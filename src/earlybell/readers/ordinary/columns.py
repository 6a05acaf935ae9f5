"""What a column holds: numbers, categories, ids, dates or free text."""

import polars as pl

from earlybell.errors import InputError
from earlybell.readers.ordinary import headers
from earlybell.readers.ordinary.table import holds_people
from earlybell.readers.values import BLANKS, as_numbers, per_distinct

DATE = r"^\d{1,4}[-/.]\d\d?[-/.]\d{1,4}(?:[ t]\d|$)"
# A column is of numbers even if a few cells say "absent".
LEAST_SHARE_OF_NUMBERS = 0.8
# Variances of larger numbers overflow.
LARGEST = 1e100


def as_text(values: pl.Series) -> pl.Series:
    """Lower case, and empty for a mark such as "n/a". "None" is an answer, and stays."""
    text = values.cast(pl.String).str.to_lowercase().str.strip_chars()
    return text.replace(sorted({*BLANKS, ""} - {"none"}), None)


def as_number(values: pl.Series) -> pl.Series:
    if values.dtype == pl.String:
        # Most columns of a long log are plain numbers, which need no cleaning.
        plain = values.cast(pl.Float64, strict=False)
        values = plain if plain.null_count() == values.null_count() else values
    if values.dtype.is_numeric() or values.dtype == pl.Boolean:
        numbers = values.cast(pl.Float64)
        return pl.select(pl.when(numbers.is_finite()).then(numbers)).to_series()
    return per_distinct(
        values.cast(pl.String),
        lambda text: as_numbers(text.str.to_lowercase().replace({"true": "1", "false": "0"})),
    )


def typed(values: pl.Series) -> pl.Series:
    text, numbers = as_text(values), as_number(values)
    is_numeric = numbers.count() >= max(1, LEAST_SHARE_OF_NUMBERS * text.count())
    return numbers if is_numeric else text


def refuse_huge(numbers: pl.Series, file: str) -> None:
    if len(huge := numbers.filter(numbers.abs() > LARGEST)):
        raise InputError(
            f'{file}, column "{numbers.name}": {huge[0]:.3g} is too large to work with. Correct '
            "it, or learn without the column, with --ignore."
        )


def holds_ids(values: pl.Series) -> bool:
    if headers.is_id(values.name) or holds_people(values):
        return True
    known = values.drop_nulls()
    distinct = known.n_unique() / len(known)
    is_called_id = headers.hints_at_id(values.name)
    if known.dtype == pl.String:
        is_varied = distinct > (0.25 if is_called_id else 0.9) and known.n_unique() > 9
        return is_varied and not _is_date(known) and len(known) > len(values) / 2
    if (known != known.round()).any() or distinct < 0.9 or len(known) < 10:
        return False
    if headers.is_measure(values.name):
        return False
    # Without a telling name: row numbers, or long codes that are all of one length.
    low, high = known.sort().gather([0, -1]).to_list()
    is_serial = high - low < 1.2 * len(known)
    is_code = low >= 10_000 and len(str(int(low))) == len(str(int(high)))
    return bool(is_called_id or (distinct == 1 and (is_serial or is_code)))


def _is_date(text: pl.Series) -> bool:
    return 2 * text.str.contains(DATE).sum() > text.count()


def why_unusable(values: pl.Series) -> str | None:
    if values.dtype != pl.String:
        return None
    if _is_date(values):
        return "dates, which do not come again"
    return "free text" if values.drop_nulls().n_unique() > max(9, 0.6 * values.count()) else None
