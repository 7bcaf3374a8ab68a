"""Standardised polynomial features.

Arrays here are features × rows, so that each feature is contiguous in memory. Any axes before
those two stack several training sets, which are then handled in one numpy call.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from math import comb
from typing import Self

import numpy as np

from mlcourse.inputs import Fold

MOST_VALUES = 100_000_000  # 800 MB of features


@dataclass(frozen=True)
class Scaling:
    """Subtract the mean, divide by the standard deviation. A constant feature becomes zeros."""

    mean: np.ndarray
    std: np.ndarray

    @classmethod
    @np.errstate(over="ignore", invalid="ignore")  # ignoring_rounding reports overflow
    def of(cls, features: np.ndarray, centre: bool = False) -> Self:
        """With ``centre``, the mean is taken off the features themselves, which spares a copy."""
        mean = features.mean(axis=-1, keepdims=True)
        deviations = np.subtract(features, mean, out=features if centre else None)
        std = np.sqrt(np.vecdot(deviations, deviations) / features.shape[-1])
        return cls(mean, ignoring_rounding(std[..., None], mean))

    def __call__(self, features: np.ndarray) -> np.ndarray:
        scaled = features - self.mean
        scaled *= 1 / self.std
        return scaled


def ignoring_rounding(std: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """Replace a spread that is only rounding error by ∞, so that dividing by it gives 0."""
    if not np.isfinite(std).all():
        raise ValueError("The features are too large to compute with. Lower the degree.")
    return np.where(std > 450 * np.finfo(std.dtype).eps * np.abs(mean), std, np.inf)


def term_count(columns: int, degree: int) -> int:
    """How many products of at most ``degree`` columns there are, the constant 1 included."""
    return comb(columns + degree, degree)


def expand(z: np.ndarray, degree: int) -> np.ndarray:
    """1, then every product of up to ``degree`` features, lowest degree first.

    >>> expand(np.array([[2.0], [3.0]]), degree=2).ravel().tolist()  # 1, a, b, a², ab, b²
    [1.0, 2.0, 3.0, 4.0, 6.0, 9.0]
    """
    *stack, columns, rows = z.shape
    count = term_count(columns, degree)
    if count * rows > MOST_VALUES:
        raise ValueError(
            f"Degree {degree} on {columns} columns makes {count - 1:,} features, too many to hold "
            f"in memory for {rows:,} rows (the limit is {MOST_VALUES:,} values). "
            "Lower the degree or use fewer columns."
        )
    terms = np.empty((*stack, count, rows), z.dtype)
    terms[..., 0, :] = 1
    # starts[j]: where the latest degree's terms that use no column before j begin.
    starts, end = [0] * columns, 1
    with np.errstate(over="ignore", invalid="ignore"):  # ignoring_rounding reports overflow
        for _ in range(degree):
            stop = end
            for j in range(columns):
                lower = terms[..., starts[j] : stop, :]
                starts[j], end = end, end + lower.shape[-2]
                np.multiply(z[..., j : j + 1, :], lower, out=terms[..., starts[j] : end, :])
    return terms


def stacked(folds: Sequence[Fold], most_rows: int) -> Iterator[tuple[np.ndarray, int]]:
    """Neighbouring folds of equal size as one array of rows, and how many of those rows train."""
    for (m, held_out), alike in groupby(folds, key=lambda fold: tuple(map(len, fold))):
        group, step = list(alike), max(1, most_rows // (m + held_out))
        for start in range(0, len(group), step):
            yield np.array([np.concatenate(fold) for fold in group[start : start + step]]), m
