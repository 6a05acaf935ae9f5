"""Finding a column that gives the outcome away."""

from dataclasses import dataclass

import polars as pl

FEW_VALUES, ROWS_A_VALUE = 20, 4
# Errors that a column may make alone, as a share of the rarer class. A mark can honestly come
# close to the outcome, so it must be nearly perfect; a column of a few values seldom can.
COPY_IF_NUMBER, COPY_IF_FEW_VALUES, SUSPECT = 0.02, 0.1, 0.15


@dataclass(frozen=True)
class Leak:
    column: str
    kind: str
    finding: str
    left_out: bool


def audit(values: pl.Series, failed: pl.Series) -> Leak | None:
    """A copy of the outcome is to be left out; a column that only comes close is named."""
    rows = pl.DataFrame({"value": values, "failed": failed})
    levels = rows.group_by("value").agg(fails=pl.sum("failed"), passes=(~pl.col("failed")).sum())
    levels = levels.cast({"fails": pl.Int64, "passes": pl.Int64})
    # With a value of their own for every few students, any column would tell them all apart.
    is_coarse = levels.height <= min(FEW_VALUES, rows.height / ROWS_A_VALUE)
    by_presence = levels.group_by(pl.col("value").is_null()).sum()
    errors = _errors_by_value(levels if is_coarse else by_presence)
    if values.dtype.is_numeric():
        errors = min(errors, _errors_by_cut(levels))
    share = errors / min(levels["fails"].sum(), levels["passes"].sum())
    right = f"alone it tells the outcome of {rows.height - errors:,} of {rows.height:,} students"
    has_few = levels.height <= (3 if values.dtype.is_numeric() else FEW_VALUES)
    if share <= (COPY_IF_FEW_VALUES if has_few else COPY_IF_NUMBER):
        return Leak(values.name, "copy", right, True)
    if share <= SUSPECT:
        return Leak(values.name, "suspect", right, False)
    return None


def _errors_by_value(levels: pl.DataFrame) -> int:
    """Guessing each value's commoner outcome."""
    return int(levels.select(pl.min_horizontal("fails", "passes").sum()).item())


def _errors_by_cut(levels: pl.DataFrame) -> int:
    """The best single cut, either way round. Gaps get a guess of their own."""
    gaps, known = levels.filter(pl.col("value").is_null()), levels.drop_nulls().sort("value")
    lead = (known["passes"] - known["fails"]).cum_sum()
    low_fails, high_fails = known["fails"].sum() + lead, known["passes"].sum() - lead
    return int(min(pl.concat([low_fails, high_fails]).to_list())) + _errors_by_value(gaps)
