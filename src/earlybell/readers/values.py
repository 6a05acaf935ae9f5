"""Ids, numbers and yes-or-no answers, as people write them."""

from collections import Counter
from collections.abc import Callable

import polars as pl

from earlybell.readers.sheet import Sheet

BLANKS = ["-", "--", "–", "?", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "\\n", "<na>"]
YES = ["true", "t", "yes", "y", "1", "1.0", "x", "✓", "wahr", "verdadero", "vrai"]
NO = ["false", "f", "no", "n", "0", "0.0", "falsch", "falso", "faux"]
MANY = 100_000
SCIENTIFIC = r"^\d(?:[.,]\d+)?[eE]\+\d+$"
# How a spreadsheet saves a number of twelve digits or more.
ROUNDED = r"^\d(?:[.,]\d{1,5})?[eE]\+(?:1[1-9]|[2-9]\d)$"


def per_distinct(values: pl.Series, convert: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """Convert each distinct value once; a log repeats a few of them millions of times."""
    if values.dtype == pl.String and len(values) > MANY and values.count():
        # Numbering the values looks each one up once, where replacing them would do so twice.
        codes = values.cast(pl.Categorical(pl.Categories.random()))
        distinct = codes.drop_nulls().unique()
        in_order = distinct.gather(distinct.to_physical().arg_sort()).cast(pl.String)
        if codes.to_physical().max() == len(distinct) - 1:
            return convert(in_order).gather(codes.to_physical()).alias(values.name)
    distinct = values.drop_nulls().unique()
    converted = convert(distinct)
    if distinct.is_empty():
        return converted.extend_constant(None, len(values)).alias(values.name)
    return values.replace_strict(distinct, converted, default=None)


def without_blanks(values: pl.Series) -> pl.Series:
    """Lower-case text, empty wherever a mark such as "n/a" stands for no value."""
    text = values.cast(pl.String).str.to_lowercase()
    return pl.select(pl.when(~text.is_in(BLANKS)).then(text)).to_series()


def as_ids(values: pl.Series) -> pl.Series:
    """Text, so that 007 stays 007; but the 12.0 that a spreadsheet makes of 12 is 12."""

    def convert(distinct: pl.Series) -> pl.Series:
        text = distinct.cast(pl.String).str.replace_all(r"\s+", " ")
        if text.str.contains(SCIENTIFIC).any():
            whole = as_numbers(text).round().cast(pl.Int64, strict=False).cast(pl.String)
            text = whole.zip_with(text.str.contains(SCIENTIFIC) & whole.is_not_null(), text)
        if not text.str.contains(r"^\d+[.,]\d*[1-9]").any():
            text = text.str.replace(r"^(\d+)[.,]0+$", "$1")
        return text.cast(pl.Categorical)

    return per_distinct(values, convert)


def in_one_case(columns: list[pl.Series]) -> list[pl.Series]:
    """Names that differ only in letter case take their commonest spelling."""
    counts: Counter[str] = Counter()
    for column in columns:
        counts.update(dict(column.drop_nulls().alias("name").value_counts().rows()))
    usual = {name.casefold(): name for name in sorted(counts, key=lambda n: (counts[n], n))}
    if len(usual) == len(counts):
        return columns
    spellings = {name: usual[name.casefold()] for name in counts}
    return [c.replace_strict(spellings, default=None, return_dtype=c.dtype) for c in columns]


def as_numbers(values: pl.Series) -> pl.Series:
    """Empty where a value is no number. The decimal mark may be a point or a comma."""
    if values.dtype.is_numeric():
        return values.cast(pl.Float64)

    def convert(distinct: pl.Series) -> pl.Series:
        text = (
            distinct.cast(pl.String)
            .str.normalize("NFKC")
            .str.replace_all(r"[\s%]", "")
            .str.replace("−", "-")
        )
        if _has_commas_between_thousands(text):
            text = text.str.replace_all(",", "", literal=True)
        # With both marks, the first of them separates the thousands.
        text = text.str.replace(r"^(-?\d{1,3})[.,](\d{3}[.,]\d+)$", "$1$2").str.replace(",", ".")
        parsed = text.cast(pl.Float64, strict=False)
        return pl.select(pl.when(parsed.is_finite()).then(parsed)).to_series()

    return per_distinct(values, convert)


def _has_commas_between_thousands(text: pl.Series) -> bool:
    """1,200 is over a thousand beside 950 or 1,200,000, and otherwise a little over one."""
    with_commas = text.filter(text.str.contains(",", literal=True))
    if with_commas.is_empty() or not with_commas.str.contains(r"^-?[1-9]\d{0,2}(,\d{3})+$").all():
        return False
    return bool(text.str.contains(r"^-?[2-9]\d\d$|,.*,").any())


def ids(sheet: Sheet, column: str, required: bool = False) -> pl.Series:
    values = sheet.table[column]
    if required:
        sheet.refuse_any(
            values.is_null(), column, "is not allowed there. Fill it in, or delete the row."
        )
    ids = as_ids(values)
    if values.dtype == pl.String and values.head(10_000).str.contains(SCIENTIFIC).any():
        sheet.refuse_any(
            values.str.contains(ROUNDED),
            column,
            "is an id that a spreadsheet has rounded. Use the file as it was downloaded.",
        )
    return ids


def numbers(sheet: Sheet, column: str) -> pl.Series:
    parsed = as_numbers(sheet.table[column])
    refuse_unread(sheet, column, parsed, "is not a number. Correct it, or leave the cell empty.")
    return parsed


def flags(sheet: Sheet, column: str) -> pl.Series:
    meanings = dict.fromkeys(YES, True) | dict.fromkeys(NO, False)
    parsed = without_blanks(sheet.table[column]).replace_strict(
        meanings, default=None, return_dtype=pl.Boolean
    )
    refuse_unread(sheet, column, parsed, "is neither true nor false. Write one, or leave it empty.")
    return parsed


def refuse_unread(sheet: Sheet, column: str, parsed: pl.Series, cause: str) -> None:
    written = sheet.table[column]
    if parsed.null_count() > written.null_count():
        stated = per_distinct(written, without_blanks).is_not_null()
        sheet.refuse_any(parsed.is_null() & stated, column, cause)
