"""CART's best way to part a column's categories into two sets."""

from collections.abc import Iterator

import numpy as np

from mlcourse.models.trees.impurity import count, total
from mlcourse.models.trees.scores import RANK, ROW, TIE, Level

MOST_TO_TRY_ALL = 12  # up to this many categories, every way to part them can be tried


def best_subsets(level: Level, entries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For scans of categories: each node's best score, and which places then go right."""
    opens = np.diff(entries >> RANK, prepend=-1) != 0
    opens[:, level.starts] = True
    runs = np.flatnonzero(opens)  # the rows of one category in one node and scan
    sizes = np.diff(runs, append=entries.size)
    node = level.starts.searchsorted(runs % entries.shape[1], side="right") - 1
    target = level.target.take(entries & ROW).ravel()
    if level.counts is None:
        sums = np.add.reduceat(target, runs).astype(float)[:, None]
    else:
        run = np.repeat(np.arange(len(runs)), sizes)
        sums = count(run, target, None, len(runs), level.counts.shape[1])
        sums -= level.counts[node] * (sizes / level.sizes[node])[:, None]

    first = np.flatnonzero(runs % entries.shape[1] == level.starts[node])
    n_runs = np.diff(first, append=len(runs))
    best, goes_right = np.zeros(len(first)), np.zeros(len(runs), dtype=bool)
    # Lining up by the mean is sure to find the best split only for one target and free leaf sizes.
    try_all_to = MOST_TO_TRY_ALL if level.counts is not None or level.min_leaf > 1 else 2
    for n, cases in _batches(n_runs, sums.shape[1]):
        members = first[cases, None] + np.arange(n)
        search = _every_subset if n <= try_all_to else _in_order_of_means
        removed, left = search(
            sums[members], sizes[members], level.min_leaf, level.squares[node[first[cases]]]
        )
        best[cases], goes_right[members] = removed, left != left[:, :1]
    return best.reshape(len(entries), -1), np.repeat(goes_right, sizes).reshape(entries.shape)


def _batches(n_runs: np.ndarray, width: int) -> Iterator[tuple[int, np.ndarray]]:
    """Cases with the same number of categories, a bounded amount of work at a time."""
    for n in np.unique(n_runs[n_runs > 1]).tolist():
        cases, step = np.flatnonzero(n_runs == n), 1 + (1 << 18 >> min(n, MOST_TO_TRY_ALL)) // width
        for start in range(0, len(cases), step):
            yield n, cases[start : start + step]


def _pick(
    sums: np.ndarray, n_left: np.ndarray, sizes: np.ndarray, min_leaf: int, squares: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The best score in each line of candidates, and the first candidate to reach it."""
    size = sizes.sum(axis=1, keepdims=True)
    scores = 1 + total(sums**2) / squares[:, None] * size / (n_left * (size - n_left))
    scores *= np.minimum(n_left, size - n_left) >= min_leaf
    best = scores.max(axis=1)
    return best, np.argmax(scores >= best[:, None] - TIE, axis=1)


def _every_subset(
    sums: np.ndarray, sizes: np.ndarray, min_leaf: int, squares: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    n = sizes.shape[1]
    subsets = (np.arange(1, 2 ** (n - 1))[:, None] >> np.arange(n) & 1).astype(float)
    best, choice = _pick(subsets @ sums, sizes @ subsets.T, sizes, min_leaf, squares)
    return best, subsets[choice] > 0


def _in_order_of_means(
    sums: np.ndarray, sizes: np.ndarray, min_leaf: int, squares: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Sort the categories by their mean, or by each class's share in turn, and cut that line."""
    best, left = np.zeros(len(sizes)), np.zeros(sizes.shape, dtype=bool)
    case = np.arange(len(sizes))[:, None]
    for means in np.moveaxis(sums / sizes[..., None] / np.sqrt(squares)[:, None, None], 2, 0):
        order = np.argsort(means.round(12), axis=1, kind="stable")
        sides = (np.cumsum(part[case, order[:, :-1]], axis=1) for part in (sums, sizes))
        score, cut = _pick(next(sides), next(sides), sizes, min_leaf, squares)
        better = score > best + TIE
        best[better], left[better] = score[better], (order.argsort(axis=1) <= cut[:, None])[better]
    return best, left
