"""Arrays and pandas or Polars frames, as typed columns of NumPy values."""

import sys
from collections.abc import Sequence
from decimal import Decimal
from numbers import Real
from typing import Any, Literal, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from earlybell.learn.counting import Floats

GAP = -1
NUMBER, BOOLEAN = (Real, Decimal), (bool, np.bool_)


class Column(NamedTuple):
    """Numbers and booleans keep their type, or are floats with NaN where there are gaps.

    A category's `values` are positions in `categories`, or GAP. Only categories that occur are
    listed: in their declared order if they have one, and otherwise sorted.
    """

    name: str
    kind: Literal["number", "boolean", "category"]
    values: NDArray[Any]
    categories: Sequence[Any] = ()

    def floats(self) -> Floats:
        """The numbers, or the categories' positions, with NaN for gaps."""
        if self.kind == "category":
            return np.where(self.values == GAP, np.nan, self.values)
        return np.asarray(self.values, dtype=float)

    def coded(self) -> tuple[NDArray[Any], Sequence[Any]]:
        """Each cell's position among the distinct values or GAP, and those values."""
        if self.kind == "category":
            return self.values, self.categories
        codes: NDArray[Any]
        if whole := whole_codes(self.values, 4 * len(self.values)):
            codes, span = whole
            used = np.bincount(codes + 1)[1:].nonzero()[0]
            distinct = used + span.start
            if len(used) < len(span):
                ranks = np.full(len(span) + 1, GAP, np.int32)
                ranks[used] = np.arange(len(used))
                codes = ranks[codes]
        else:
            distinct = np.unique(self.values)
            distinct = distinct[distinct == distinct]
            codes = np.searchsorted(distinct, self.values)
            codes[codes == len(distinct)] = GAP
        return codes, (distinct.astype(bool) if self.kind == "boolean" else distinct).tolist()


def checked_columns(estimator: Any, X: Any, *, reset: bool) -> list[Column]:
    """The columns of `X`. Sets `n_features_in_` and `feature_names_in_`, or checks against them."""
    return columns_of(checked_table(estimator, X, reset=reset))


def checked_table(estimator: Any, X: Any, *, reset: bool) -> Any:
    """`X` as the frame that it is or as a 2-D array, after the checks of `checked_columns`."""
    # Saved models are applied through this module, and must not wait for scikit-learn.
    from sklearn.utils.validation import check_array, validate_data

    if isinstance(X, pl.DataFrame) or _is_pandas(X):
        if 0 in X.shape:
            raise ValueError(f"X has shape {X.shape}, and needs at least one row and one column.")
    elif type(X) is not np.ndarray or X.ndim != 2 or not X.size or X.dtype.kind == "c":
        if isinstance(X, np.ma.MaskedArray):
            X = X.tolist()
        # NumPy would spell a list's numbers and gaps as text if it held any text.
        dtype = object if isinstance(X, list | tuple) else None
        X = check_array(X, dtype=dtype, ensure_all_finite=False, estimator=estimator)
    return validate_data(estimator, X, reset=reset, skip_check_array=True)


def columns_of(table: Any) -> list[Column]:
    """The columns of a frame or a 2-D array."""
    if isinstance(table, pl.DataFrame):
        return [_from_polars(series) for series in table.get_columns()]
    if _is_pandas(table):
        return list(map(_from_pandas, names_of(table), (series for _, series in table.items())))
    return list(map(_from_numpy, names_of(table), table.T))


def names_of(table: Any) -> list[str]:
    """Columns without a name are x0, x1 and so on."""
    names = getattr(table, "columns", range(table.shape[1]))
    return [name if isinstance(name, str) else f"x{at}" for at, name in enumerate(names)]


def matrix_of(table: Any) -> NDArray[Any] | None:
    """The table as one array, if all its columns hold numbers of one type, or all booleans."""
    if isinstance(table, pl.DataFrame):
        first, *others = table.dtypes
        is_plain = first in (pl.Float64, pl.Float32, pl.Int64, pl.Int32, pl.Int8)
        table = table.to_numpy() if is_plain and all(first == each for each in others) else None
    elif _is_pandas(table):
        first, *others = set(table.dtypes.tolist())
        table = table.to_numpy() if isinstance(first, np.dtype) and not others else None
    if table is None or table.dtype.kind not in "biuf":
        return None
    return None if table.dtype.kind == "f" and np.isinf(table).any() else np.asarray(table)


def whole_codes(numbers: NDArray[Any], most: int) -> tuple[NDArray[np.int32], range] | None:
    """Codes without sorting, and their values, if all are whole and within `most` of each other."""
    if not numbers.size:
        return None
    low, high = float(np.fmin.reduce(numbers, None)), float(np.fmax.reduce(numbers, None))
    if not (high - low < most and -1e9 < low <= high < 1e9):
        return None
    if numbers.dtype.kind == "f":
        numbers = np.fmax(numbers, low + GAP, dtype=float)
    codes = numbers.astype(np.int32)
    if numbers.dtype.kind == "f" and (codes != numbers).any():
        return None
    if low:
        codes -= int(low)
    return codes, range(int(low), int(high) + 1)


def _is_pandas(table: Any) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(table, pandas.DataFrame)


def _from_polars(series: pl.Series) -> Column:
    name, dtype = series.name, series.dtype
    if dtype.is_decimal() or dtype in (pl.Null, pl.Int128, pl.UInt128):
        return _from_numpy(name, series.cast(pl.Float64).to_numpy())
    if dtype.is_numeric():
        # With gaps, Polars would round whole numbers to single precision.
        return _from_numpy(name, (series.cast(float) if series.has_nulls() else series).to_numpy())
    if dtype == pl.Boolean:
        return Column(name, "boolean", series.cast(pl.UInt8).to_numpy())
    if dtype == pl.Object:
        return _from_objects(name, series.to_list())
    if dtype not in (pl.String, pl.Categorical, pl.Enum):
        raise _wrong_type(name, dtype)
    categories = series.unique().drop_nulls().sort().to_list()
    codes = series.cast(pl.String).cast(pl.Enum(categories)).to_physical()
    return Column(name, "category", codes.cast(pl.Int32).fill_null(GAP).to_numpy(), categories)


def _from_pandas(name: str, series: Any) -> Column:
    dtype = series.dtype
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return _from_numpy(name, series.to_numpy())
    if dtype.kind in "biuf":
        values = series.to_numpy(float, na_value=np.nan) if series.hasnans else series.to_numpy()
        return Column(name, "boolean", values) if dtype.kind == "b" else _from_numpy(name, values)
    is_ordered = getattr(dtype, "ordered", False)
    try:
        codes, distinct = series.factorize(sort=is_ordered)
    except TypeError:
        return _from_objects(name, series.tolist())
    if is_ordered:
        return Column(name, "category", codes, distinct.tolist())
    return _from_distinct(name, codes, distinct.tolist(), is_category=dtype.name == "category")


def _from_numpy(name: str, values: NDArray[Any]) -> Column:
    kind = values.dtype.kind
    if kind == "f" and np.isinf(values).any():
        raise ValueError(f"Column {name!r} contains infinity. Make it a number, or NaN for a gap.")
    if kind in "biuf":
        return Column(name, "boolean" if kind == "b" else "number", values)
    if kind not in "OUST":
        raise _wrong_type(name, values.dtype)
    return _from_objects(name, (values.astype(str) if kind == "S" else values).tolist())


def _from_objects(name: str, cells: list[Any]) -> Column:
    try:
        positions = {cell: position for position, cell in enumerate(dict.fromkeys(cells))}
    except TypeError as error:
        raise _wrong_type(name, error) from None
    codes = np.fromiter(map(positions.__getitem__, cells), np.intp, len(cells))
    return _from_distinct(name, codes, list(positions), is_category=False)


def _from_distinct(name: str, codes: Any, distinct: list[Any], is_category: bool) -> Column:
    """Tells the column's kind from its distinct values, which `codes` point to."""
    present = {position: cell for position, cell in enumerate(distinct) if not is_gap(cell)}
    types = set(map(type, present.values()))
    if not is_category and all(issubclass(each, NUMBER + BOOLEAN) for each in types):
        numbers = np.array([present.get(position, np.nan) for position in range(len(distinct))])
        if numbers.dtype == object or (codes == GAP).any():
            numbers = np.append(numbers.astype(float), np.nan)
        if types and types <= set(BOOLEAN):
            return Column(name, "boolean", numbers[codes])
        return _from_numpy(name, numbers[codes])
    for each in types:
        if not is_category and not issubclass(each, (str, *NUMBER, *BOOLEAN)):
            raise _wrong_type(name, each.__name__)
    order = sorted(present, key=lambda at: (isinstance(present[at], str), present[at]))
    ranks = np.full(len(distinct) + 1, GAP, dtype=np.int32)
    ranks[order] = np.arange(len(order))
    return Column(name, "category", ranks[codes], [present[position] for position in order])


def is_gap(cell: Any) -> bool:
    return cell is None or type(cell).__name__ == "NAType" or bool(cell != cell)


def _wrong_type(name: str, found: object) -> TypeError:
    return TypeError(
        f"Column {name!r} cannot be used ({found}): "
        "each value of the argument must be a string, a number or a boolean."
    )
