"""Who acted in each row of a log download, and whether it was their own doing."""

import re
from collections import defaultdict

import polars as pl

from earlybell.readers.platforms.moodle import deeds, rows
from earlybell.readers.platforms.moodle.deeds import deed
from earlybell.tables import ID

LOGGED_IN_AS = re.compile(r"(.+?) (?:as|como|als|en tant que|come|- 代替ログイン:) (.+)")
SITE_CONTEXT = r"(?i)^(system|front page|site home|user: .*)$"
GUEST = r"(?i)^guest user$"
# Someone else's visits under a student's id are few. On more days it is the student, renamed.
MOST_DAYS_LOGGED_IN_AS = 3

name, affected, student = pl.col("name"), pl.col("affected"), pl.col("student")


def with_actors(log: pl.DataFrame, has_ids: bool) -> pl.DataFrame:
    """Add `skipped`, and fill in `student` and `target` where only a name is given."""
    actors, others = (set(log[column].unique()) - {"-", None} for column in ("name", "affected"))
    # Where only one of the two columns was put into codes, they cannot be compared.
    is_comparable = len(others) < 4 or 4 * len(actors & others) >= min(len(actors), len(others))
    by_another = (
        pl.lit(is_comparable)
        & deed.is_in([deeds.ABOUT_ANOTHER, deeds.ENDS_QUIZ])
        & (name != affected)
    )
    by_moodle = (name == "-") | (student == "-1") | _fits(log, "origin", "(?i)^(cli|restore)$")
    log = log.with_columns(
        skipped=rows.because(
            {
                rows.BY_NOBODY: (student == "0") & has_ids,
                rows.BY_MOODLE: by_moodle,
                rows.LOGGED_IN_AS: name.is_in(_double_names(log)),
                rows.BY_STAFF: by_another & (affected != "-"),
                rows.BY_GUEST: _fits(log, "name", GUEST) | ((student == "1") & has_ids),
                rows.OUTSIDE: (deed == deeds.OUTSIDE) | _fits(log, "context", SITE_CONTEXT),
            }
        )
    )
    own = pl.col("skipped").is_null()
    pairs = log.lazy().filter(own).group_by("student", "name").len().drop_nulls().collect()
    borrowed = _borrowed(log.filter(own, student.is_in(_with_two_names(pairs))), pairs)
    if borrowed.height:
        is_borrowed = pl.struct("student", "name").is_in(borrowed.to_struct().implode())
        log = log.with_columns(
            skipped=pl.coalesce("skipped", rows.because({rows.LOGGED_IN_AS: is_borrowed}))
        )
        pairs = pairs.join(borrowed, on=["student", "name"], how="anti")

    # Some descriptions have no id. The name settles it, unless two people share it.
    enrolled = log.filter(deed == deeds.ENROLS).select(student="target", name=affected).drop_nulls()
    bearers = (
        pl.concat([pairs.drop("len"), enrolled])
        .unique()
        .group_by("name")
        .agg(bearer=pl.when(pl.len() == 1).then(student.first()))
    )

    def by_name(names: pl.Expr, is_id_if_new: bool) -> pl.Expr:
        new = pl.when((names != "-") & is_id_if_new).then(names)
        return names.replace_strict(
            bearers["name"], bearers["bearer"], default=new, return_dtype=ID
        )

    is_done_to_another = deed.is_not_null() & ((deed != deeds.ENDS_QUIZ) | (not has_ids))
    log = log.with_columns(
        student=pl.coalesce(student, by_name(name, is_id_if_new=True)),
        target=pl.coalesce(
            "target", by_name(pl.when(is_done_to_another).then(affected), not has_ids)
        ),
        affected=pl.when(affected != "-").then(affected),
    )
    return log.with_columns(
        skipped=pl.coalesce("skipped", rows.because({rows.UNCLEAR: student.is_null()}))
    )


def _fits(log: pl.DataFrame, column: str, pattern: str) -> pl.Expr:
    values = log[column].unique().drop_nulls().cast(pl.String)
    return pl.col(column).is_in(values.filter(values.str.contains(pattern)).to_list())


def _double_names(log: pl.DataFrame) -> list[str]:
    """Such as "Teacher as Student". A name can itself hold "as", so one side must be a person."""
    actors = log["name"].unique().drop_nulls().to_list()
    known = {each.casefold() for each in [*actors, *log["affected"].unique().drop_nulls()]} - {"-"}

    def is_double(written: str) -> bool:
        if sides := LOGGED_IN_AS.fullmatch(written):
            return sides[1] in known or sides[2] in known
        # In any other language: one whole name, a word or two, and another.
        words = written.split()[:20]
        return any(
            " ".join(words[:end]) in known and " ".join(words[end + gap :]) in known
            for end in range(2, len(words))
            for gap in (1, 2, 3)
        )

    return [each for each in actors if is_double(each.casefold())]


def _with_two_names(pairs: pl.DataFrame) -> list[str]:
    spellings = pairs.group_by("student").agg(name.cast(pl.String).str.to_lowercase().n_unique())
    found = spellings.filter(name > 1)["student"].to_list()
    # Where most have several names, the names were made up row by row and tell nothing.
    return found if len(found) <= max(1, spellings.height / 3) else []


def _borrowed(log: pl.DataFrame, pairs: pl.DataFrame) -> pl.DataFrame:
    """Ids with a name other than their usual one, as when codes replaced "Teacher as Student"."""
    uses = (
        log.drop_nulls("name")
        .group_by("student", "name")
        .agg(rows=pl.len(), days=pl.col("time").dt.date().n_unique())
    )
    names = defaultdict(list)
    for who, written, _, days in uses.sort("rows", "name", descending=True).rows():
        names[who].append((written, days))
    borrowed = []
    for who, found in names.items():
        inner = [one for one, _ in found if any(other.endswith(f" {one}") for other, _ in found)]
        usual = (inner or [found[0][0]])[0].casefold()
        borrowed += [
            (who, written)
            for written, days in found
            if written.casefold() != usual and (inner or days <= MOST_DAYS_LOGGED_IN_AS)
        ]
    return pl.DataFrame(borrowed, pairs.drop("len").schema, orient="row")
