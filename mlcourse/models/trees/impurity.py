"""How mixed a set of labels is, from its class counts. Counts lie along the last axis."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

BLOCK = 15_000  # cells tallied at once: few enough to stay in the processor's cache


def total(counts: np.ndarray) -> np.ndarray:
    """The sum over classes. On a short last axis this is several times quicker than ``sum``."""
    return counts @ np.ones(counts.shape[-1])


def largest(counts: np.ndarray) -> np.ndarray:
    """The greatest over classes, likewise."""
    return np.asfortranarray(counts).max(axis=-1)


def shares(counts: ArrayLike) -> np.ndarray:
    """``shares([1, 3])`` is [0.25, 0.75]. An empty set has shares of 0."""
    counts = np.asarray(counts, dtype=float)
    size = total(counts)[..., None]
    return counts / np.where(size > 0, size, 1)


def surprise(p: np.ndarray) -> np.ndarray:
    """−p log₂ p, which is 0 at p = 0."""
    return 0.0 - p * np.log2(np.maximum(p, 1e-300))


def entropy(counts: ArrayLike) -> np.ndarray:
    """−Σ p log₂ p, in bits. ``entropy([9, 5])`` is 0.940."""
    return total(surprise(shares(counts)))


def bits(counts: np.ndarray, size: np.ndarray) -> np.ndarray:
    """Size × entropy, as n log₂ n − Σ c log₂ c, which saves dividing."""
    return _n_log_n(size) - total(_n_log_n(counts))


def _n_log_n(n: np.ndarray) -> np.ndarray:
    return np.log2(n + 1e-300) * n


def gini(counts: ArrayLike) -> np.ndarray:
    """1 − Σ p². ``gini([9, 5])`` is 0.459."""
    p = shares(counts)
    return total(p * (1 - p))


class Tally(NamedTuple):
    """Several columns at many nodes: a line for each value found in each case.

    A case is a column at a node, numbered column × nodes + node. Lines are sorted by case and then
    by value. ``counts`` is classes × lines.
    """

    case: np.ndarray
    code: np.ndarray
    counts: np.ndarray

    def take(self, lines: np.ndarray) -> "Tally":
        return Tally(self.case[lines], self.code[lines], self.counts.take(lines, axis=1))


def tallies(
    codes: np.ndarray,
    columns: np.ndarray,
    visits: tuple[np.ndarray, np.ndarray, np.ndarray],
    y: np.ndarray,
    n_classes: int,
) -> Iterator[tuple[np.ndarray, Tally]]:
    """Cross-tabulate ``columns`` of ``codes`` (columns × rows) with y, some columns at a time."""
    rows, nodes, weights = visits
    n_nodes, labels, step = nodes.max() + 1, y[rows], BLOCK // len(rows) or 1
    for block in (columns[at : at + step] for at in range(0, len(columns), step)):
        cells = codes[block].take(rows, axis=1)
        width = int(cells.max()) + 1
        keys = np.arange(len(block))[:, None] * (n_nodes * width) + nodes * width
        keys += cells
        keys, line = distinct(keys.ravel())
        shares = weights[None].repeat(len(block), axis=0).ravel()
        counts = count(labels, line.reshape(cells.shape), shares, n_classes, len(keys))
        case = keys // width
        yield block, Tally(case, keys - case * width, counts)


def distinct(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sorted distinct keys, and which of them each key is. Small keys need no sorting."""
    if len(keys) and keys.max() <= 8 * len(keys):
        found = (np.bincount(keys) > 0).nonzero()[0]
        place = np.empty(found[-1] + 1, dtype=np.int64)
        place[found] = np.arange(len(found))
        return found, place[keys]
    order, place = _argsort(keys), np.empty_like(keys)
    keys, new = keys[order], np.ones(len(keys), dtype=bool)
    new[1:] = keys[1:] != keys[:-1]
    place[order] = new.cumsum() - 1
    return keys.compress(new), place


def _argsort(keys: np.ndarray) -> np.ndarray:
    """Sorting keys that end in their own places is quicker, if there is room for those."""
    shift = len(keys).bit_length()
    if keys.max(initial=0) >> (63 - shift):
        return keys.argsort()
    return np.sort(keys << shift | np.arange(len(keys))) & ((1 << shift) - 1)


def count(
    groups: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray | None,
    n_groups: int,
    n_classes: int,
) -> np.ndarray:
    """The weight of each class in each group: groups × classes."""
    cells = np.bincount((groups * n_classes + labels).ravel(), weights, n_groups * n_classes)
    return cells.reshape(n_groups, n_classes).astype(float, copy=False)


def gain_and_intrinsic_value(branches: Tally, size: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Both, for each case, when each line of the tally is a branch. ``size`` is the cases' weight.

    Weight that is in no branch is missing: it gains nothing, and counts as one more branch.
    """

    def per_case(lines: np.ndarray) -> np.ndarray:
        return np.bincount(branches.case, lines, len(size))

    counts, weight = branches.counts.T, total(branches.counts.T)
    known, share = (
        np.array([per_case(one) for one in counts.T], float).T,
        weight / size[branches.case],
    )
    gain = (bits(known, total(known)) - per_case(bits(counts, weight))) / size
    return gain, per_case(surprise(share)) + surprise(np.maximum(1 - per_case(share), 0))


def first_best(group: np.ndarray, score: np.ndarray, tie: float) -> np.ndarray:
    """The place of each group's best score. Each must beat the best before it by more than ``tie``.

    >>> first_best(np.array([0, 0, 0, 4, 4]), np.array([1, 3, 3.05, 1, 2]), tie=0.1).tolist()
    [1, 4]
    """
    top = np.full(group.max(initial=0) + 1, -np.inf)
    np.maximum.at(top, group, score)
    rivals, best = (score > top[group] - 100 * tie).nonzero()[0], np.full(len(top), -1)
    while len(rivals):
        among = group[rivals]
        best[among] = len(score)
        np.minimum.at(best, among, rivals)
        rivals = rivals[score[rivals] > score[best[among]] + tie]
    return best[best >= 0]


def best_columns(scores: np.ndarray, tie: float) -> np.ndarray:
    """From scores, columns × nodes, each node's first best column, or −1 if all score −∞."""
    node, column = np.isfinite(scores.T).nonzero()
    best, chosen = first_best(node, scores[column, node], tie), np.full(scores.shape[1], -1)
    chosen[node[best]] = column[best]
    return chosen
