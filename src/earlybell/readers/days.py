"""Dates as people spell them, and which of day, month and year comes first."""

import polars as pl

from earlybell.readers.months import vocabulary_of

ORDERS = ("dmy", "mdy", "ymd")
WORD = r"[\p{L}\p{M}]+"
FILLERS = {
    *("at", "of", "on", "the", "st", "nd", "rd", "th", "t", "de", "del", "d", "el", "a", "las"),
    *(
        "às",
        "à",
        "le",
        "er",
        "um",
        "am",
        "den",
        "alle",
        "ore",
        "om",
        "kl",
        "klo",
        "v",
        "r",
        "\u0433",
    ),
    *("o", "º", "年", "月", "日", "년", "월", "일"),
}

first, second, third, month = map(pl.col, ("first", "second", "third", "month"))


def readings(text: pl.Series) -> pl.DataFrame:
    """A column for each order, with the date that each text would be, if any."""
    fields = _fields(text)
    by_name = (
        pl.when(first.str.len_bytes() == 4)
        .then(_date(first, month, second))
        .otherwise(_date(second, month, first))
    )
    by_number = {
        "dmy": _date(third, second, first),
        "mdy": _date(third, first, second),
        "ymd": _date(first, second, third),
    }
    return fields.select(
        pl.when(~pl.col("is_date"))
        .then(None)
        .when(month.is_not_null())
        .then(by_name)
        .when("is_year_first")
        .then(by_number["ymd"])
        .otherwise(by_number[order])
        .alias(order)
        for order in ORDERS
    )


def likely_orders(days: pl.DataFrame, is_log: bool) -> list[str]:
    """The orders that the readings leave open. For a log, they are in the order of its rows."""
    fewest = min(column.null_count() for column in days)
    orders = [order for order in ORDERS if days[order].null_count() == fewest]
    if is_log:
        # A log runs from day to day; read the wrong way round, it leaps from month to month.
        spans = {order: _span(days[order]) for order in orders}
        orders = [order for order in orders if spans[order] <= 4 * min(spans.values())]
        orders = [
            order for order in orders if _is_in_order(days[order]) and days.height > 4
        ] or orders
    return orders


def swapped_back(text: pl.Series, dates: pl.Series) -> pl.Series | None:
    """A spreadsheet that expects the other order converts the days up to the 12th, wrongly, and
    leaves the later ones as text. If it looks so, these are the dates that were meant."""
    is_converted = text.str.contains(r"^\d{4}-")
    converted, left = dates.filter(is_converted), dates.filter(~is_converted).drop_nulls()
    if min(len(left), len(converted)) < 2:
        return None
    if not (converted.dt.day() <= 12).all() or not (left.dt.day() > 12).all():
        return None
    swapped = dates.dt.to_string("%Y %d %m").str.to_date("%Y %m %d", strict=False)
    meant = swapped.zip_with(is_converted, dates)
    return meant if 2 * _span(meant) < _span(dates) else None


def _fields(text: pl.Series) -> pl.DataFrame:
    written = text.str.normalize("NFKC").str.to_lowercase()
    written = written.str.replace(r"^(\d{4})(\d\d)(\d\d)(t?)$", "$1 $2 $3")
    words, numbers = written.str.extract_all(WORD), written.str.extract_all("[0-9]+")
    found = set(words.explode(empty_as_null=False).drop_nulls().unique())
    meanings = dict.fromkeys(FILLERS, 0) | vocabulary_of(found - FILLERS)
    months = words.list.eval(
        pl.element().replace_strict(meanings, default=-1, return_dtype=pl.Int8)
    )
    # The last, because mar may be a Spanish Tuesday as well as March.
    named = months.list.filter(pl.element() > 0).list.last().cast(pl.String)
    return pl.DataFrame(
        {
            "first": numbers.list.get(0, null_on_oob=True),
            "second": numbers.list.get(1, null_on_oob=True),
            "third": numbers.list.get(2, null_on_oob=True),
            "month": named,
            "is_year_first": written.str.contains(r"^\D*\d{4}|[年년]"),
            "is_date": ~months.list.contains(-1)
            & (numbers.list.len() == 3 - named.is_not_null().cast(pl.Int8)),
        }
    )


def _date(year: pl.Expr, month: pl.Expr, day: pl.Expr) -> pl.Expr:
    whole_year = pl.when(year.str.len_bytes() == 2).then("20" + year).otherwise(year)
    date = pl.concat_str(whole_year, month, day, separator=" ")
    is_well_formed = date.str.contains(r"^\d{4} \d\d? \d\d?$")
    return pl.when(is_well_formed).then(date.str.to_date("%Y %m %d", strict=False))


def _span(days: pl.Series) -> int:
    numbers = days.drop_nulls().to_physical().to_list()
    return int(max(numbers, default=0) - min(numbers, default=0))


def _is_in_order(days: pl.Series) -> bool:
    known = days.drop_nulls()
    return known.is_sorted() or known.is_sorted(descending=True)
