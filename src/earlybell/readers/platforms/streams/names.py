"""What the things in a stream are called, and which course they belong to."""

import re
from collections.abc import Sequence

import polars as pl

from earlybell.readers.platforms.streams.rows import NO_COURSE, skipping

# Kinds of thing that students write, and the ways in which they write them.
WRITINGS = (
    r"(?i)message|comment|post$|reply|thread|discussion|note$|annotation|response|query|search"
    r"|submission|attempt|^file$|blog|journal|chat"
)
WRITING = r"(?i)^(post|comment|repl|creat|ask|annotat|shar|upload|attach|sen[dt]|search|tag)"
PARAMETER = re.compile(r"[?&#]([^?&#=]*)=([^&#]*)")

course, time = pl.col("course"), pl.col("time")


def described(log: pl.DataFrame, key: str, *details: str) -> pl.DataFrame:
    """What any row says of a thing holds for the rows that only give its id."""
    patchy = [name for name in details if 0 < log[name].null_count() < log.height]
    known = pl.col(key).is_not_null()
    return log.with_columns(
        pl.col(name).fill_null(pl.when(known).then(pl.col(name).last(ignore_nulls=True).over(key)))
        for name in patchy
    )


def titled(log: pl.DataFrame, column: str, title: str, within: Sequence[str] = ()) -> pl.DataFrame:
    """Ids give way to their newest titles, and stand beside a title that two things share."""
    name, iri = pl.col(title), pl.col(column)
    titles = (
        log.lazy()
        .select(*within, column, title, "time")
        .drop_nulls([column, title])
        .group_by(*within, column, title)
        .agg(time.max())
        .sort("time", title)
        .unique([*within, column], keep="last")
        .select(
            *within,
            column,
            shown=pl.when(pl.len().over(*within, title) == 1)
            .then(name)
            .otherwise(name + " (" + iri + ")"),
        )
        .collect()
    )
    log = log.join(
        titles, on=[*within, column], how="left", nulls_equal=True, maintain_order="left"
    )
    return log.with_columns(pl.coalesce("shown", iri).alias(column)).drop("shown", title)


def without_own_words(log: pl.DataFrame, kind: str) -> pl.DataFrame:
    """What a student wrote has no `title`, whoever opens it, and an `item` holds no search."""
    item = pl.col("item")

    def matching(column: str, pattern: str) -> pl.Expr:
        words = log[column].drop_nulls().unique()
        return pl.col(column).is_in(words.filter(words.str.contains(pattern)).implode())

    written = item.filter(matching(kind, WRITINGS) | matching("action", WRITING))
    addresses = log["item"].filter(log["item"].str.contains("=", literal=True)).unique()
    plain = {address: PARAMETER.sub(_if_an_id, address) for address in addresses}
    return log.with_columns(
        title=pl.when(~item.is_in(written.implode())).then("title"),
        item=pl.when(matching("action", "(?i)^search").fill_null(False))
        .then(None)
        .otherwise(item.replace(plain) if plain else item),
    )


def _if_an_id(parameter: re.Match[str]) -> str:
    """Some platforms tell their pages apart only by a parameter, as in view.php?id=7."""
    name, value = parameter.groups()
    return parameter[0] if name.lower().endswith("id") or value.isdigit() else ""


def with_courses_inferred(log: pl.DataFrame) -> pl.DataFrame:
    """A row with no course takes its item's, or else its student's where there is only one."""
    if not 0 < log["course"].null_count() < log.height:
        return log
    named = course.drop_nulls()
    for key in ["task", "item", *["student"] * (log["course"].n_unique() == 2)]:
        only = pl.when(named.n_unique() == 1).then(named.first()).over(key)
        log = log.with_columns(course.fill_null(pl.when(pl.col(key).is_not_null()).then(only)))
    return skipping(log, {NO_COURSE: course.is_null()})
