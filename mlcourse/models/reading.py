"""How the models that are made of arithmetic read a table and its labels."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, check_X_y, validate_data

from mlcourse.inputs import column, numeric_columns, remember_columns, same_columns


def training_features(model: BaseEstimator, X: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
    """As ``as_features``, and y. The model notes which columns it was given."""
    x = as_features(X, model)
    remember_columns(model, X)
    validate_data(model, X, y, skip_check_array=True)
    check_X_y(x.T, y, ensure_all_finite=False, estimator=model)
    return x, column(y, "y")


def new_features(model: BaseEstimator, X: Any) -> np.ndarray:
    """As ``as_features``, for a table with the columns that the model was fitted on."""
    check_is_fitted(model)
    same_columns(model, X)
    x = as_features(X, model)
    validate_data(model, X, skip_check_array=True, reset=False)
    return x


def as_features(X: Any, model: BaseEstimator | None = None) -> np.ndarray:
    """The table as finite floats, features × rows.

    scikit-learn's checks take longer than a small fit, so a table of plain numbers skips them.
    """
    if _all_numbers(X) and np.isfinite(table := np.asarray(X, dtype=float, order="F")).all():
        return table.T
    numeric_columns(X)
    return check_array(X, dtype=float, order="F", input_name="X", estimator=model).T


def _all_numbers(X: Any) -> bool:
    if type(X) not in (np.ndarray, pd.DataFrame) or X.ndim != 2 or not X.size:
        return False
    kinds = X.dtypes if isinstance(X, pd.DataFrame) else [X.dtype]
    return all(isinstance(kind, np.dtype) and kind.kind in "biuf" for kind in kinds)


def classes_and_codes(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes, and each row's place among them."""
    if y.dtype.kind not in "biuU":  # those are always labels, and the check is slow
        check_classification_targets(y)
    classes, codes = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise ValueError(f"y has only one class, {y[0]}; a classifier needs at least two.")
    return classes, codes


def indicators(codes: np.ndarray) -> np.ndarray:
    """For each class, a line that is true at its rows. Two classes need only the second's."""
    classes = np.arange(codes.max() + 1)[:, None]
    return codes[..., None, :] == (classes[1:] if len(classes) == 2 else classes)
