"""What the leak audit finds, and its search for a column that gives the outcome away."""

from dataclasses import dataclass, field, replace
from itertools import combinations

import polars as pl

FEW_VALUES, ROWS_A_VALUE = 20, 4
# Errors that a column may make alone, as a share of the rarer class. A mark can honestly come
# close to the outcome, so it must be nearly perfect; a column of a few values seldom can.
COPY_IF_NUMBER, COPY_IF_FEW_VALUES, SUSPECT = 0.02, 0.1, 0.15
# With fewer of a class among them, repeated values could all agree by chance.
FEWEST_SHARING = 10
# Of the rarer outcome: from so many, no honest mark parts the two outcomes by luck.
BEYOND_LUCK = 20
# A rank correlation with the final mark that only the same mark in another form reaches.
SAME_MARK, FEWEST_PAIRS = 0.99, 12
# Fewer students or marks will do where the two lie on a straight line.
RESCALED, FEWEST_ON_A_LINE = 0.9999, 10
# A number with more values than this is a mark, and no flag.
MOST_OF_A_FLAG = 3

COPY, DUPLICATES, ID, REPEATED, SHUFFLED = "copy", "duplicates", "id", "repeated", "shuffled"
# A column that comes close to the outcome earns a caution, but may be honest, and is no leak.
CLOSE = "suspect"


@dataclass(frozen=True)
class Leak:
    column: str
    kind: str
    finding: str
    left_out: bool


@dataclass(frozen=True)
class LeakAudit:
    leaks: list[Leak] = field(default_factory=list)
    # Where there are near-copies: who belongs together, with everyone named once.
    families: list[list[str]] = field(default_factory=list)
    # The figure that is reported, and what it would have been had the audit done nothing.
    corrected: float | None = None
    naive: float | None = None
    measure: str = "AUC"
    shuffled_auc: float | None = None
    # False for a saved model whose past was never searched for near-copies.
    is_complete: bool = True


def restatement(
    values: pl.Series, outcome: pl.Series, students: pl.Series | None = None
) -> Leak | None:
    """The finding for a copy of an outcome of a few levels, or of any split of them in two."""
    if finding := why_the_same_mark(values, outcome):
        return Leak(values.name, COPY, finding, True)
    levels = outcome.unique().sort().to_list()
    fewest = FEWEST_SHARING if len(levels) > 2 else 1
    for size in range(1, len(levels) // 2 + 1):
        for side in combinations(levels, size):
            is_in = outcome.is_in(side)
            if min(is_in.sum(), (~is_in).sum()) >= fewest:
                leak = audit_beyond_luck(values, is_in, students)
                if leak and leak.kind == COPY:
                    return leak
    return None


def why_the_same_mark(values: pl.Series, mark: pl.Series) -> str | None:
    """The finding if a column is the number that the outcome came from, in whatever form."""
    if not (_is_a_mark(values) and _is_a_mark(mark)):
        return None
    pairs = pl.DataFrame({"value": values, "mark": mark}).drop_nulls()
    # Those who did nothing have nothing in both, which shows no more than that.
    earned = pairs.filter(pl.col("value") != 0, pl.col("mark") != 0)
    if earned.height >= FEWEST_PAIRS and earned["mark"].n_unique() >= FEWEST_PAIRS / 2:
        alike = abs(earned.select(pl.corr("value", "mark", method="spearman")).item())
        said = f"it orders the students as the final mark does (rank correlation {alike:.3f})"
        return said if alike >= SAME_MARK else None
    if pairs.height < FEWEST_ON_A_LINE or not _is_a_mark(pairs["mark"]):
        return None
    is_rescaled = abs(pairs.select(pl.corr("value", "mark")).item()) >= RESCALED
    return "it is the number that the outcome came from, on some scale" if is_rescaled else None


def are_slips(errors: pl.Expr, rarer: pl.Expr) -> pl.Expr:
    """A record of the outcome may err for a few students. A tick for real work is often nearly the
    outcome too, so in a small class each error takes two more students to make up for it."""
    return (errors <= COPY_IF_FEW_VALUES * rarer) & (rarer >= BEYOND_LUCK / 2 + 2 * errors)


def _is_a_mark(values: pl.Series) -> bool:
    return values.dtype.is_numeric() and values.drop_nulls().n_unique() > MOST_OF_A_FLAG


def audit_beyond_luck(
    values: pl.Series, failed: pl.Series, students: pl.Series | None = None
) -> Leak | None:
    """As `audit`, but in a small class a mark that parts the outcomes has only come close."""
    leak = audit(values, failed, students)
    if not (leak and leak.kind == COPY and _is_a_mark(values)):
        return leak
    who = pl.int_range(len(failed), eager=True) if students is None else students
    if min(who.filter(side).n_unique() for side in (failed, ~failed)) >= BEYOND_LUCK:
        return leak
    # Being there at all can still tell, as a mark that only those who passed were given.
    by_presence = audit(values.is_null(), failed, students)
    if by_presence and by_presence.kind == COPY:
        return by_presence
    return replace(leak, kind=CLOSE, left_out=False)


def audit(values: pl.Series, failed: pl.Series, students: pl.Series | None = None) -> Leak | None:
    """A copy of the outcome is to be left out; a column that only comes close is named."""
    rows = pl.DataFrame({"value": values, "failed": failed})
    if students is not None:
        # A student's rows agree with one another, which is no sign of a copy.
        rows = rows.with_columns(student=students).unique()
    levels = rows.group_by("value").agg(fails=pl.sum("failed"), passes=(~pl.col("failed")).sum())
    levels = levels.cast({"fails": pl.Int64, "passes": pl.Int64})
    # With a value of their own for every few students, any column would tell them all apart.
    is_coarse = levels.height <= min(FEW_VALUES, rows.height / ROWS_A_VALUE)
    by_presence = levels.group_by(pl.col("value").is_null()).sum()
    errors = _errors_by_value(levels if is_coarse else by_presence)
    if values.dtype.is_numeric():
        errors = min(errors, _errors_by_cut(levels))
    elif not is_coarse:
        errors = min(errors, _errors_by_cut(in_natural_order(levels)))
    share, judged = errors / _rarer(levels), rows.height
    shared = levels.filter(pl.col("fails") + pl.col("passes") > 1)
    is_fine_text = not (is_coarse or values.dtype.is_numeric())
    if is_fine_text and share > COPY_IF_NUMBER and _rarer(shared) >= FEWEST_SHARING:
        # Labels in no order are judged by whether students who share one share the outcome.
        among_shared = _errors_by_value(shared)
        if among_shared / _rarer(shared) < share:
            errors, share = among_shared, among_shared / _rarer(shared)
            judged = int((shared["fails"] + shared["passes"]).sum())
    is_one_each = students is None or students.n_unique() == rows.height
    cases = "students" if is_one_each else "cases"
    right = f"alone it tells the outcome of {judged - errors:,} of {judged:,} {cases}"
    has_few = levels.height <= (MOST_OF_A_FLAG if values.dtype.is_numeric() else FEW_VALUES)
    if share <= (COPY_IF_FEW_VALUES if has_few else COPY_IF_NUMBER):
        return Leak(values.name, COPY, right, True)
    if share <= SUSPECT:
        return Leak(values.name, CLOSE, right, False)
    return None


def _rarer(levels: pl.DataFrame) -> int:
    return int(min(levels["fails"].sum(), levels["passes"].sum()))


def in_natural_order(levels: pl.DataFrame) -> pl.DataFrame:
    """Text as its rank by letters and then by number, as suits "F7" and "37/100"."""
    text = pl.col("value").cast(pl.String)
    letters = text.str.extract(r"^(\D*)")
    number = text.str.extract(r"(\d+(?:\.\d+)?)").cast(pl.Float64, strict=False)
    rank = pl.when(text.is_not_null()).then(pl.row_index())
    return levels.sort(letters, number, text).with_columns(value=rank)


def _errors_by_value(levels: pl.DataFrame) -> int:
    """Guessing each value's commoner outcome."""
    return int(levels.select(pl.min_horizontal("fails", "passes").sum()).item())


def _errors_by_cut(levels: pl.DataFrame) -> int:
    """The best single cut, either way round. Gaps get a guess of their own."""
    gaps, known = levels.filter(pl.col("value").is_null()), levels.drop_nulls().sort("value")
    lead = (known["passes"] - known["fails"]).cum_sum()
    low_fails, high_fails = known["fails"].sum() + lead, known["passes"].sum() - lead
    return int(min(pl.concat([low_fails, high_fails]).to_list())) + _errors_by_value(gaps)
