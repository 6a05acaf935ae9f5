"""What the coders said: from the cells that they filled to a yes or no for each clip."""

import re

import polars as pl

from earlybell.errors import InputError
from earlybell.readers.clips.roles import OBSERVATIONS, REPLAYS, Table
from earlybell.readers.ordinary.columns import as_text
from earlybell.readers.rules import COMPARISONS, Rule
from earlybell.readers.values import in_one_case
from earlybell.words import listing

PUNCTUATION = r"^[\p{P}\s]+$"


def with_codes(rows: pl.DataFrame, table: Table) -> pl.DataFrame:
    """Adds the table's `code` and `coder`. A sheet that names no coder is one person's."""
    sheet, coder = table.sheet, table.ids("coder")
    code = sheet.table[table.found["label"]] if "label" in table.found else None
    if table.role in (REPLAYS, OBSERVATIONS):
        coder = coder.forward_fill().backward_fill().fill_null(sheet.name)
    written = pl.lit(code).cast(pl.String)
    return rows.with_columns(coder, code=pl.when(~written.str.contains(PUNCTUATION)).then(written))


def verdicts(codes: pl.DataFrame, rule: Rule, files: str, notes: list[str]) -> pl.DataFrame:
    """A row for each `key` and `coder`. Half of a coder's codes within a clip make a yes."""
    text = _in_one_spelling(as_text(codes["code"]), rule)
    try:
        positive = rule.holds(pl.DataFrame({rule.column: text}).with_columns(_one_course(rule)))
    except InputError as error:
        raise InputError(f"{files}: {error}") from None
    if rule.sign not in COMPARISONS:
        # Elsewhere "none" stands for an empty cell, but from a coder it is an answer.
        is_listed = "none" in (value.strip() for value in rule.value.lower().split(","))
        answer = pl.when(text == "none").then(is_listed != (rule.sign == "!="))
        positive = pl.select(answer.otherwise(positive)).to_series()
    yes, no = (_commonest(text.filter(rows)) for rows in (positive, ~positive))
    if not (yes and no):
        raise InputError(
            f"{files}: by --label {rule.column}{rule.sign}{rule.value}, {'every' if yes else 'no'} "
            "clip shows the behaviour, so there is only one class to learn from. "
            f'"{rule.column}" holds {listing(yes or no, 6) or "nothing"}. Correct the rule, or '
            "code more clips."
        )
    if "none" not in yes + no or not rule.value.lower().count("none"):
        notes += rule.unmatched(text, files)
    notes.append(
        f'In "{rule.column}", {listing(yes, 5)} counted as the behaviour, and '
        f"{listing(no, 5)} as its absence."
    )
    coder = in_one_case([codes["coder"]])[0]
    rows = codes.select("key", coder, positive=positive).drop_nulls("positive")
    return rows.group_by("key", "coder", maintain_order=True).agg(pl.mean("positive") >= 0.5)


def bare(code: str) -> str:
    """Without the spaces, hyphens and underscores between its words. "-1" and "1-2" stay."""
    return re.sub(r"(?<=[^\W\d_])[\s_\u2010-\u2015-]+(?=[^\W_])", "", code.strip().lower())


def _in_one_spelling(text: pl.Series, rule: Rule) -> pl.Series:
    """The rule's own, or else the commonest."""
    present = _commonest(text.drop_nulls())
    listed = [value.strip().lower() for value in rule.value.split(",")]
    spellings = {bare(code): code for code in reversed(listed + present)}
    respelled = {code: spellings[bare(code)] for code in present if code not in listed}
    return text.replace(respelled) if respelled else text


def _one_course(rule: Rule) -> list[pl.Expr]:
    """A rule takes a median within each course."""
    return [] if rule.column == "course" else [pl.lit(0).alias("course")]


def _commonest(text: pl.Series) -> list[str]:
    counts = text.alias("code").value_counts().sort("count", "code", descending=[True, False])
    return counts["code"].to_list()
