"""Rows as points in space: the checks and distances that the unsupervised models share."""

from collections.abc import Iterator
from numbers import Real
from typing import Any

import numpy as np
from numpy.random import Generator, RandomState
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from mlcourse.inputs import check_count, remember_columns
from mlcourse.models.reading import as_features, new_features

BLOCK = 2**17  # distances worked on at once: few enough to stay in the processor's cache


def training_points(model: BaseEstimator, X: ArrayLike) -> np.ndarray:
    """Points in units whose squares neither overflow nor vanish.

    They are stored column by column, because the arithmetic runs down the columns.
    """
    points = as_features(X, model).T
    remember_columns(model, X)
    validate_data(model, X, skip_check_array=True)
    size = np.abs(points).max()
    if size and not 1e-100 < size < 1e100:
        raise ValueError(f"The values of X reach {size:.3g}, too extreme to square. Rescale them.")
    return points


def new_points(model: BaseEstimator, X: ArrayLike) -> np.ndarray:
    """Points with the columns that the model was fitted on."""
    return new_features(model, X).T


def generator(random_state: int | RandomState | None) -> Generator:
    """numpy's newer generator, which starts much faster, from any of scikit-learn's seeds."""
    if isinstance(random_state, RandomState):
        random_state = random_state.randint(2**31 - 1)
    return np.random.default_rng(random_state)


def check_effort(n_init: int, max_iter: int, tol: Any) -> None:
    """Refuse impossible settings for how long to search."""
    check_count(n_init, "n_init")
    check_count(max_iter, "max_iter")
    if not isinstance(tol, Real) or not 0 <= float(tol) < np.inf:
        raise ValueError(f"tol must be a finite number, 0 or more, not {tol!r}.")


def check_groups(X: np.ndarray, name: str, k: int) -> None:
    """Refuse to look for more groups than there are different points."""
    check_count(k, name)
    distinct = set()
    for point in X:
        distinct.add(tuple(point.tolist()))
        if len(distinct) == k:
            return
    exist = (
        "1 distinct point exists"
        if len(distinct) == 1
        else f"{len(distinct)} distinct points exist"
    )
    raise ValueError(f"{name}={k} is too many: only {exist} in X (n_samples={len(X)}).")


def check_spread(X: np.ndarray, remedy: str) -> None:
    """Refuse data that sits on one point, and so gives a density no scale."""
    if (X[0] == X).all():
        rows = "it holds 1 sample" if len(X) == 1 else f"all {len(X)} rows are the same"
        raise ValueError(f"X has no spread: {rows}. {remedy}")


def shaped(name: str, value: ArrayLike, shape: tuple[int, ...]) -> np.ndarray:
    """A starting value as finite floats of the given shape."""
    array = np.asarray(value, dtype=float)
    if array.shape != shape:
        raise ValueError(f"{name} must have shape {shape}, not {array.shape}.")
    if not np.isfinite(array).all():
        raise ValueError(f"{name} must hold finite numbers only.")
    return array


def blocks(count: int, cost: int) -> Iterator[slice]:
    """Cut ``count`` items, each needing ``cost`` distances, into slices of about BLOCK."""
    step = max(1, BLOCK // cost)
    return (slice(start, start + step) for start in range(0, count, step))


def middle_row(X: np.ndarray) -> np.ndarray:
    """A median of each column: an origin that no outlier drags away, and that subtracts exactly."""
    return np.partition(X, len(X) // 2, axis=0)[len(X) // 2].copy()
