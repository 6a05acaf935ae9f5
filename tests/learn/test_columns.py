import datetime
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import BaseEstimator

from earlybell.learn.columns import checked_columns

CELLS = {
    "mark": [2.5, None, 1.0],
    "tries": [3, 16_777_217, None],
    "works": [True, None, False],
    "town": ["York", None, "Bath"],
}
TABLES = {
    "polars": pl.DataFrame(CELLS),
    "narrow polars": pl.DataFrame(
        CELLS, {"mark": pl.Float32, "tries": pl.Int32, "works": bool, "town": pl.Categorical}
    ),
    "pandas": pd.DataFrame(CELLS),
    "nullable": pd.DataFrame(CELLS).convert_dtypes(),
    "arrow": pd.DataFrame(CELLS).convert_dtypes(dtype_backend="pyarrow"),
    "categorical": pd.DataFrame(CELLS).astype({"town": "category"}),
    "objects": pd.DataFrame(CELLS).convert_dtypes().to_numpy(),
    "lists": [list(row) for row in zip(*CELLS.values(), strict=True)],
}


def read(table):
    return checked_columns(BaseEstimator(), table, reset=True)


@pytest.mark.parametrize("form", TABLES)
def test_every_form_of_a_table_gives_the_same_columns(form):
    columns = read(TABLES[form])
    names = ["x0", "x1", "x2", "x3"] if form in ("objects", "lists") else list(CELLS)
    assert [column.name for column in columns] == names
    assert [column.kind for column in columns] == ["number", "number", "boolean", "category"]
    np.testing.assert_array_equal(
        [column.floats() for column in columns],
        [[2.5, np.nan, 1], [3, 16_777_217, np.nan], [1, np.nan, 0], [1, np.nan, 0]],
    )
    assert [(codes.tolist(), values) for codes, values in (c.coded() for c in columns)] == [
        ([1, -1, 0], [1, 2.5]),
        ([0, 1, -1], [3, 16_777_217]),
        ([1, -1, 0], [False, True]),
        ([1, -1, 0], ["Bath", "York"]),
    ]


def test_a_declared_order_is_kept_without_its_unused_categories():
    order, cells = ["low", "middle", "high"], ["high", "low", None]
    for table in (
        pl.DataFrame({"level": pl.Series(cells, dtype=pl.Enum(order))}),
        pd.DataFrame({"level": pd.Categorical(cells, order, ordered=True)}),
    ):
        (column,) = read(table)
        assert (column.values.tolist(), column.categories) == ([1, 0, -1], ["low", "high"])


@pytest.mark.parametrize(
    ("table", "kind", "distinct"),
    [
        (pd.DataFrame({"year": pd.Categorical([2, 1])}), "category", [1, 2]),
        ([["absent"], [4], [np.nan]], "category", [4, "absent"]),
        (np.array([[b"b"], [b"a"]]), "category", ["a", "b"]),
        ([[Decimal("1.5")], [None]], "number", [1.5]),
        (pl.DataFrame({"fee": [Decimal("1.5"), None]}), "number", [1.5]),
        (np.ma.masked_equal([[1], [-1]], -1), "number", [1]),
        (pl.DataFrame({"empty": [None]}), "number", []),
        (pd.DataFrame({"empty": [None]}), "number", []),
        (pl.DataFrame({"empty": [None]}, {"empty": str}), "category", []),
    ],
)
def test_rarer_columns(table, kind, distinct):
    (column,) = read(table)
    assert (column.kind, column.coded()[1]) == (kind, distinct)


@pytest.mark.parametrize("frame", [pl.DataFrame, pd.DataFrame])
def test_unusable_columns_are_named(frame):
    for cell in (datetime.date(2026, 1, 1), datetime.datetime(2026, 1, 1), [1, 2]):
        with pytest.raises(TypeError, match="'born' cannot be used"):
            read(frame({"born": [cell]}))
    with pytest.raises(ValueError, match="'mark' contains infinity"):
        read(frame({"mark": [np.inf]}))
    with pytest.raises(ValueError, match="at least one row"):
        read(frame({"mark": []}))


def test_a_polars_frame_needs_no_other_library():
    script = f"""
import sys
sys.modules.update(pandas=None, pyarrow=None, sklearn=None, numba=None)
import polars as pl
from earlybell.learn.columns import columns_of
assert columns_of(pl.DataFrame({CELLS}))[3].categories == ["Bath", "York"]
"""
    subprocess.run([sys.executable, "-c", script], check=True)
