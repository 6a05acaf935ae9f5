"""Which columns to learn from, and why the others are left out."""

from dataclasses import dataclass, replace

import polars as pl

from earlybell.analyses.forecast.encoding import FEWEST_WITH_A_VALUE
from earlybell.evaluation.leaks import COPY, Leak, audit_beyond_luck, why_the_same_mark
from earlybell.learn.counting import Flags
from earlybell.readers.ordinary import headers
from earlybell.readers.ordinary.columns import as_text, holds_ids, refuse_huge, typed, why_unusable
from earlybell.readers.ordinary.table import row_owners
from earlybell.readers.sheet import Sheet


@dataclass(frozen=True)
class Choice:
    """`table` has the predictors, as numbers or as lower-case text."""

    table: pl.DataFrame
    left_out: dict[str, str]
    leaks: list[Leak]
    # For columns of numbers, the words that are common there too, such as "absent".
    gap_words: dict[str, list[str]]
    # The copies of the outcome that were left out.
    copies: list[pl.Series]


def choose(
    past: Sheet,
    failed: Flags,
    barred: dict[str, str],
    use: list[str],
    student: str | None,
    mark: pl.Series | None = None,
) -> Choice:
    """`barred` are columns to leave out, each with its reason. `use` overrules any suspicion.
    `mark` is the column that the outcome came from."""
    # Imported here because it needs SciPy, which `--help` must not wait for.
    from earlybell.evaluation.ids import is_coder, telling_id

    owners, outcome = row_owners(past, student), pl.Series(failed)
    kept, copies, left_out = [], [], dict(barred)
    leaks: list[Leak] = []
    for name in past.columns:
        if name in barred:
            continue
        values, is_wanted = typed(past.table[name]), name in use
        if values.n_unique() == 1:
            left_out[name] = "the same for every student" if values.count() else "empty"
        elif not is_wanted and headers.is_protected(name):
            left_out[name] = "a protected attribute"
        elif not is_wanted and (name == student or holds_ids(values)):
            left_out[name] = "an id"
            leaks += filter(None, [telling_id(values, outcome, owners)])
        elif not is_wanted and is_coder(name) and (leak := telling_id(values, outcome, owners)):
            left_out[name] = "a coder"
            leaks.append(leak)
        else:
            same = None if mark is None else why_the_same_mark(values, mark)
            leak = (
                Leak(name, COPY, same, True) if same else audit_beyond_luck(values, outcome, owners)
            )
            if leak and leak.left_out and not is_wanted:
                left_out[name] = "a copy of the outcome"
                copies.append(values)
            elif not is_wanted and (why := why_unusable(values)):
                left_out[name] = why
            else:
                kept.append(values)
            if leak:
                leaks.append(replace(leak, left_out=name in left_out))
    gap_words = {}
    for numbers in (values for values in kept if values.dtype != pl.String):
        refuse_huge(numbers, past.name)
        if words := _common(as_text(past.table[numbers.name].filter(numbers.is_null()))):
            gap_words[numbers.name] = words
    return Choice(pl.DataFrame(kept), left_out, leaks, gap_words, copies)


def _common(text: pl.Series) -> list[str]:
    counts = text.drop_nulls().alias("word").value_counts()
    return sorted(counts.filter(pl.col("count") >= FEWEST_WITH_A_VALUE)["word"])
