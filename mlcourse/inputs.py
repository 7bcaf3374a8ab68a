"""Checks on what users pass in. Each refusal names its cause."""

from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pandas.api.types import infer_dtype, is_numeric_dtype

Fold = tuple[np.ndarray, np.ndarray]  # the rows to train on, and the rows to test on
PLAIN = ("integer", "floating", "mixed-integer-float", "boolean")  # kinds of Python object


def column(values: ArrayLike, name: str) -> np.ndarray:
    """One value per row, none missing. ``[[1], [2]]`` means the same as ``[1, 2]``."""
    array = np.asarray(values)
    if array.ndim == 0:
        raise _not_a_column(values, name)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise ValueError(f"{name} needs one value per row, but has shape {array.shape}.")
    if len(array) == 0:
        raise ValueError(f"{name} is empty.")
    respelled = array.dtype.kind == "U" and array is not values  # numpy turns NaN into "nan"
    if (missing := pd.isna(np.array(values, dtype=object) if respelled else array)).any():
        raise ValueError(
            f"{name} has {missing.sum()} missing (NaN) of {len(array)} values, "
            f"the first at position {missing.argmax()}."
        )
    if array.dtype == object and not isinstance(array[0], str) and infer_dtype(array) in PLAIN:
        return np.array(array.tolist())
    return array


def _not_a_column(value: Any, name: str) -> ValueError:
    instead = f": pass table[{value!r}]" if isinstance(value, str) else ""
    return ValueError(f"{name} needs one value per row, not {value!r}{instead}.")


def listed(values: Iterable[Any], name: str) -> list[Any]:
    """Several values, from any iterable."""
    if isinstance(values, str) or not np.iterable(values):
        raise ValueError(f"{name} must be a list, not {values!r}.")
    return list(values)


def numbers(values: ArrayLike, name: str) -> np.ndarray:
    """One finite float per row."""
    floats = type(values) is np.ndarray and values.dtype == float and values.ndim == 1
    if floats and (array := np.asarray(values)).size and np.isfinite(array).all():
        return array  # the usual case, checked in one pass
    array = column(values, name)
    try:
        array = array.astype(float, copy=False)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold numbers: {error}.") from None
    if np.isinf(array).any():
        raise ValueError(f"{name} has an infinite value at position {np.isinf(array).argmax()}.")
    return array


def time_ranks(time: ArrayLike) -> np.ndarray:
    """Each row's place in time: 0 for the earliest moment, 1 for the next, and so on."""
    moments = column(time, "time")
    if isinstance(moments[0], str):
        raise ValueError("time holds text, which may sort wrongly. Use pd.to_datetime first.")
    return np.unique(moments, return_inverse=True)[1]


def years(times: pd.Series) -> pd.Series:
    """Dates as years since 1970, and durations as years."""
    if times.dtype.kind == "M":
        times = times - pd.Timestamp(0, tz=times.dt.tz)
    return times / pd.Timedelta(days=365.25)


def times_as_numbers(X: Any) -> pd.DataFrame:
    """X as a DataFrame, with its dates and durations in ``years``."""
    table = pd.DataFrame(X).infer_objects()
    for i, kind in enumerate(table.dtypes):
        if kind.kind in "mM":
            table.isetitem(i, years(table.iloc[:, i]))
        elif kind == np.dtype(object) and infer_dtype(table.iloc[:, i]) == "date":
            table.isetitem(i, years(pd.to_datetime(table.iloc[:, i])))
    return table


def same_length(**arrays: Any) -> None:
    """Refuse tables and columns that differ in their number of rows. ``None`` is passed over."""
    lengths = {}
    for name, array in arrays.items():
        if shape := getattr(array, "shape", ()):
            lengths[name] = shape[0]
        elif hasattr(array, "__len__") and not isinstance(array, str):
            lengths[name] = len(array)
        elif array is not None:
            raise _not_a_column(array, name)
    if len(set(lengths.values())) > 1:
        counts = " and ".join(f"{name} has {rows} rows" for name, rows in lengths.items())
        raise ValueError(f"The lengths differ: {counts}.")


def numeric_columns(X: Any) -> None:
    """Name the columns of a DataFrame that a model made of arithmetic cannot take."""
    if not isinstance(X, pd.DataFrame):
        return
    doubtful = [X.iloc[:, i] for i, kind in enumerate(X.dtypes) if not is_numeric_dtype(kind)]
    if text := [values.name for values in doubtful if infer_dtype(values) not in PLAIN]:
        raise ValueError(
            f"These columns of X are not numbers: {text}. "
            "Drop them, or let ml.prepared(model) encode them."
        )
    missing = X.isna().to_numpy() if doubtful else np.isnan(X.to_numpy(float, na_value=np.nan))
    if (gaps := missing.any(axis=0)).any():
        raise ValueError(
            f"These columns of X have missing (NaN) values: {list(X.columns[gaps])}. "
            "Drop those rows, or let ml.prepared(model) fill the gaps."
        )


def remember_columns(model: Any, X: Any) -> None:
    """Keep the names for ``same_columns``. scikit-learn does so only when all are text."""
    model._column_names = list(X.columns) if isinstance(X, pd.DataFrame) else []


def fitted_columns(model: Any) -> list:
    """The names of the columns that the model was fitted on, if they had any."""
    return list(getattr(model, "feature_names_in_", getattr(model, "_column_names", [])))


def same_columns(model: Any, X: Any) -> None:
    """Refuse a DataFrame whose columns are not those that the model was fitted on, in order."""
    fitted = fitted_columns(model)
    if fitted and isinstance(X, pd.DataFrame) and list(X.columns) != fitted:
        raise ValueError(f"The model was fitted on columns {fitted}, but X has {list(X.columns)}.")


def check_count(value: Any, name: str, least: int = 1) -> None:
    """Refuse anything but a whole number of at least ``least``."""
    if not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}.")


def check_penalty(lam: Any) -> None:
    """Refuse a λ that is negative, infinite or not a number."""
    if not isinstance(lam, Real) or not 0 <= float(lam) < np.inf:
        raise ValueError(f"lam (the penalty λ) must be finite and not negative, but is {lam}.")
