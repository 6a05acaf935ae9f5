"""Checking a target that holds classes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from earlybell.learn.columns import columns_of


def classes_of(y: Any) -> tuple[Any, NDArray[np.intp]]:
    """The classes in order, and each row's position among them."""
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    if type(y) is not np.ndarray or y.ndim != 1:
        y = column_or_1d(y, warn=True)
    if y.dtype.kind == "f" and not np.isfinite(y).all():
        raise ValueError("Input y contains NaN or infinity.")
    labels, classes = columns_of(y[:, None])[0].coded()
    if (labels < 0).any():
        raise ValueError("y has gaps. Leave those rows out.")
    if y.dtype.kind not in "biuU" and not all(isinstance(each, str) for each in classes):
        check_classification_targets(y)
    return np.array(classes, y.dtype), labels.astype(np.intp)
