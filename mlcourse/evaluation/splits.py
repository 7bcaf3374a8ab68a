"""Dividing rows into parts, and into the folds of cross-validation."""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.model_selection import check_cv
from sklearn.utils import _safe_indexing

from mlcourse.inputs import Fold, check_count, column, same_length, time_ranks


class Part(NamedTuple):
    """Some rows of a table. ``model.fit(*part)`` trains on them."""

    X: Any
    y: Any


def take(data: Any, rows: np.ndarray) -> Any:
    """Rows by position, from an array, a list or a pandas object."""
    if not isinstance(data, np.ndarray):
        return _safe_indexing(data, rows)
    return data.take(rows, axis=0) if data.flags.c_contiguous else data[rows]  # whichever is faster


def split(
    X: Any,
    y: Any,
    fractions: float | Sequence[float] = (0.7, 0.3),
    *,
    stratify: bool | None = None,
    groups: Any = None,
    time: Any = None,
    random_state: int | None = 0,
) -> tuple[Part, ...]:
    """Divide the rows into (train, test) or (train, cv, test). One fraction means the test share.

    Rows are shuffled. If ``y`` holds labels (text, or at most 20 whole numbers that repeat), each
    part gets its share of each class; ``stratify`` overrules that guess. With ``groups``, a value
    per row, each group stays in one part. With ``time``, earlier rows go to earlier parts. Equal
    groups or times are never parted, so the sizes are then as near as those allow.
    """
    labels = column(y, "y")
    same_length(X=X, y=labels, groups=groups, time=time)
    if np.iterable(stratify):
        raise ValueError("stratify is True or False here; the classes are taken from y.")
    if (groups is not None) + (time is not None) + bool(stratify) > 1:
        raise ValueError("Give only one of stratify, groups and time.")
    rng = np.random.default_rng(random_state)
    if time is not None:
        parts = _whole_blocks(time_ranks(time), fractions, "times")
    elif groups is not None:
        parts = _whole_blocks(_shuffled_groups(groups, rng), fractions, "groups")
    else:
        by_class = _looks_like_labels(labels) if stratify is None else stratify
        parts = _shuffled_parts(labels, by_class, fractions, rng)
    return tuple(Part(take(X, rows), take(y, rows)) for rows in parts)


def make_folds(
    X: Any, y: np.ndarray, cv: Any, by_class: bool, groups: Any = None, random_state: int | None = 0
) -> list[Fold]:
    """The (train, held-out) rows that ``cv`` stands for.

    ``cv`` is a number of shuffled folds, a fraction to hold out once, a scikit-learn splitter, or
    a list of such pairs. Our own folds keep each group whole, or else share out each class.
    """
    same_length(X=X, y=y, groups=groups)
    rng = np.random.default_rng(random_state)
    if isinstance(cv, Integral):
        check_count(cv, "cv", least=2)
        fold_of = _deal(y, int(cv), by_class, groups, rng)
        return [(np.flatnonzero(fold_of != k), np.flatnonzero(fold_of == k)) for k in range(cv)]
    if cv is None or (isinstance(cv, Real) and not 0 < float(cv) < 1):
        raise ValueError(f"cv must be a whole number of folds, or a fraction below 1, not {cv}.")
    if isinstance(cv, Real):
        if groups is None:
            train, held_out = _shuffled_parts(y, by_class, float(cv), rng)
        else:
            train, held_out = _whole_blocks(_shuffled_groups(groups, rng), float(cv), "groups")
        return [(train, held_out)]
    rows = np.arange(len(y))
    folds = [(rows[train], rows[test]) for train, test in check_cv(cv).split(X, y, groups)]
    if not folds or not all(len(part) for fold in folds for part in fold):
        raise ValueError("cv gave no folds, or a fold with no rows to train or test on.")
    if groups is not None:
        group_of = pd.factorize(column(groups, "groups"))[0]
        if any(np.isin(group_of[test], group_of[train]).any() for train, test in folds):
            raise ValueError(
                "cv trains and tests on rows of one group. Give a number of folds, or a splitter "
                "that heeds groups, such as GroupKFold."
            )
    return folds


def mixed(rows: np.ndarray, y: np.ndarray, by_class: bool, rng: np.random.Generator) -> np.ndarray:
    """Shuffle rows. By class, one of each comes first and any stretch has its share of each."""
    rows = rng.permutation(rows)
    if not by_class:
        return rows
    codes = pd.factorize(y[rows])[0]
    counts = np.bincount(codes)
    codes = codes.astype(np.min_scalar_type(len(counts)))  # numpy sorts small integers faster
    rank = np.empty(len(rows))
    rank[np.argsort(codes, kind="stable")] = np.concatenate([np.arange(n) for n in counts])
    progress = np.where(rank == 0, 0, (rank + 0.5) / counts[codes])
    return rows[np.argsort(progress, kind="stable")]


def _looks_like_labels(y: np.ndarray) -> bool:
    if y.dtype.kind not in "iuf":
        return True
    whole = y.dtype.kind != "f" or bool((y % 1 == 0).all())
    return whole and len(pd.unique(y)) <= min(20, len(y) // 2)


def _cuts(m: int, fractions: float | Sequence[float]) -> np.ndarray:
    """Where each part but the last should end."""
    shares = np.atleast_1d(np.asarray(fractions, dtype=float))
    if len(shares) == 1:
        shares = np.array([1 - shares[0], shares[0]])
    if len(shares) not in (2, 3) or not (shares > 0).all() or abs(shares.sum() - 1) > 1e-9:
        raise ValueError(
            "The fractions must be two or three positive shares that add up to 1, "
            f"or one share between 0 and 1 to hold out, not {fractions}."
        )
    return np.rint(np.cumsum(shares[:-1]) * m).astype(int)


def _shuffled_parts(
    y: np.ndarray, by_class: bool, fractions: float | Sequence[float], rng: np.random.Generator
) -> list[np.ndarray]:
    parts = np.split(mixed(np.arange(len(y)), y, by_class, rng), _cuts(len(y), fractions))
    if not all(map(len, parts)):
        raise ValueError(f"Too few rows: dividing {len(y)} as {fractions} leaves a part empty.")
    return [rng.permutation(part) for part in parts]


def _shuffled_groups(groups: Any, rng: np.random.Generator) -> np.ndarray:
    """Each row's group, as a number given out at random."""
    codes, names = pd.factorize(column(groups, "groups"))
    return rng.permutation(len(names))[codes]


def _whole_blocks(
    block_of: np.ndarray, fractions: float | Sequence[float], what: str
) -> list[np.ndarray]:
    """Put the rows in the order of their blocks, and cut between blocks."""
    wanted, gaps = _cuts(len(block_of), fractions), np.cumsum(np.bincount(block_of))[:-1]
    if len(gaps) < len(wanted):
        raise ValueError(f"Too few distinct {what}: {len(gaps) + 1} for {len(wanted) + 1} parts.")
    cuts = []
    for i, cut in enumerate(wanted):
        nearest = np.abs(gaps[: len(gaps) - (len(wanted) - 1 - i)] - cut).argmin()
        cuts.append(gaps[nearest])
        gaps = gaps[nearest + 1 :]
    return np.split(np.argsort(block_of, kind="stable"), cuts)


def _deal(
    y: np.ndarray, k: int, by_class: bool, groups: Any, rng: np.random.Generator
) -> np.ndarray:
    """Each row's fold. Rows, or groups, are dealt like cards, a class at a time."""
    unit_of = rng.permutation(len(y)) if groups is None else _shuffled_groups(groups, rng)
    units = unit_of.max() + 1
    if units < k:
        what = "rows" if groups is None else "groups"
        raise ValueError(f"Too few {what}: {k} folds need at least {k}, but there are {units}.")
    class_of = np.zeros(units, dtype=int)
    if by_class:
        class_of[unit_of] = pd.factorize(y)[0]
    fold_of_unit = np.empty(units, dtype=int)
    fold_of_unit[np.argsort(class_of, kind="stable")] = np.arange(units) % k
    return fold_of_unit[unit_of]
