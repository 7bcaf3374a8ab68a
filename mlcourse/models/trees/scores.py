"""How good each of CART's candidate splits is.

Gini impurity is the variance of the classes' 0/1 indicators, so one formula serves classification
and regression. If S is the sum of the left rows' deviations from their node's mean, a split
removes S² × n / (n_left × n_right) from the node's summed squared deviations.

A score is 1 + the fraction of the node's impurity removed, or 0 where no split is allowed.
"""

from typing import Any

import numpy as np

from mlcourse.models.trees.impurity import count, total
from mlcourse.models.trees.tree import pick, runs

RANK = 32  # an entry is rank << RANK | row
ROW = (1 << RANK) - 1
NO_SPLIT = 0.5
TIE = 1e-12  # splits whose scores are this close are equal; the first column and lowest cut win


def summarise(
    groups: np.ndarray, y: np.ndarray, n_groups: int, n_classes: int | None
) -> np.ndarray:
    """Each group's class counts, or without classes its size, mean and variance."""
    if n_classes is not None:
        return count(groups, y, None, n_groups, n_classes)
    return _moments(groups, y, np.bincount(groups, minlength=n_groups))[0]


def _moments(groups: np.ndarray, y: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each group's size, mean and variance, and each y less its group's mean."""
    anchor = np.full(len(sizes), np.inf)
    np.minimum.at(anchor, groups, y)  # measuring from a member keeps equal values exactly equal
    y = y - pick(anchor, groups)
    mean = np.bincount(groups, y) / sizes
    y -= pick(mean, groups)
    return np.array([sizes, anchor + mean, np.bincount(groups, y * y) / sizes]).T, y


class Generation:
    """All the nodes of one depth, numbered from ``eldest``. Their ``rows`` lie end to end."""

    def __init__(
        self,
        rows: np.ndarray,
        sizes: np.ndarray,
        y: np.ndarray,
        n_classes: int | None,
        eldest: int = 0,
    ) -> None:
        self.rows, self.sizes, self.y, self.n_classes, self.eldest = (
            rows,
            sizes,
            y,
            n_classes,
            eldest,
        )
        self.starts = np.add.accumulate(sizes) - sizes
        self.node, self.own = np.arange(len(sizes)).repeat(sizes), pick(y, rows)
        if n_classes is None:
            self.stats, self.own = _moments(self.node, self.own, sizes)
            self.squares = self.stats[:, 2] * sizes
        else:
            self.stats = count(self.node, self.own, None, len(sizes), n_classes)
            self.purity = total(self.stats * self.stats)
            self.squares = sizes - self.purity / sizes
        self.mixed = self.squares > 0

    def children(self, rows: np.ndarray, sizes: np.ndarray) -> "Generation":
        return Generation(rows, sizes, self.y, self.n_classes, self.eldest + len(self.sizes))

    def deviations(self) -> tuple[np.ndarray, np.ndarray]:
        """y less its node's mean, scaled to whole numbers that sum to exactly 0 in each node.

        One running sum can then cross every node with no rounding carried from one to the next.
        Also returns each node's sum of their squares.
        """
        if self.n_classes:
            ones = self.stats[:, 1].astype(np.int64)
            whole = self.own * pick(self.sizes, self.node) - pick(ones, self.node)
            return whole, self.stats[:, 0] * self.stats[:, 1] * self.sizes
        scale = 2.0**61 / (np.add.reduceat(abs(self.own), self.starts) + 1e-200)
        whole = (self.own * pick(scale, self.node)).astype(np.int64)
        whole[self.starts] -= np.add.reduceat(whole, self.starts)
        return whole, self.squares * scale * scale


class Level:
    """The nodes that are ``trying`` to split, in the scans' order. A cut may follow any place."""

    def __init__(self, nodes: Generation, trying: np.ndarray, min_leaf: int) -> None:
        self.nodes, self.min_leaf = nodes, min_leaf
        self.sizes = sizes = nodes.sizes[trying]
        ends = np.add.accumulate(sizes)
        self.starts, self.node = ends - sizes, trying.repeat(sizes)
        self.n_left = n_left = np.arange(1.0, len(self.node) + 1) - self.starts.repeat(sizes)
        size = sizes.astype(float).repeat(sizes)
        n_right = size - n_left
        allowed = (np.minimum(n_left, n_right) >= min_leaf).astype(float)
        n_right[ends - 1] = 1
        self.counts = nodes.stats[trying] if (nodes.n_classes or 0) > 2 else None
        if self.counts is None:
            self.target = np.empty(len(nodes.y), dtype=np.int64)
            self.target[nodes.rows], squares = nodes.deviations()
            self.squares, self.base = squares[trying], allowed
            self.weight = allowed * size / (n_left * n_right * self.squares.repeat(sizes))
        else:
            self.target, self.squares, purity = nodes.y, nodes.squares[trying], nodes.purity[trying]
            scale = allowed / self.squares.repeat(sizes)
            self.left_weight, self.right_weight = scale / n_left, scale / n_right
            self.base = allowed - scale * (purity / sizes).repeat(sizes)
            purity = purity.astype(np.int64)
            self.right_start = np.add.accumulate(purity).repeat(sizes)
            self.left_start = purity.repeat(sizes) - self.right_start
            # Listed by class and then by node: how many of its kind each row follows, and in all.
            kinds = self.counts.T.ravel().astype(np.int64)
            self.left_steps = 2 * runs(0, kinds) + 1
            self.right_steps = self.left_steps - (2 * kinds).repeat(kinds)

    def cuts(self, rows: np.ndarray) -> np.ndarray:
        """The score of the cut after each place of each scan, were no two values equal."""
        target = pick(self.target, rows)
        if self.counts is None:
            scores = np.add.accumulate(target, axis=1, out=target).astype(float)
            scores *= scores
            scores *= self.weight
        else:
            scores = self._many_classes(target)
        scores += self.base
        return scores

    def _many_classes(self, labels: np.ndarray) -> np.ndarray:
        """Σ count² on each side, kept up as rows cross one by one. More classes cost no more.

        When a class's count goes from c to c + 1, the sum of squares goes up by 2c + 1.
        """
        left, right = np.empty((2, *labels.shape), dtype=np.int64)
        places = _places_by_class(labels, self.nodes.stats.shape[1])
        left.ravel()[places], right.ravel()[places] = self.left_steps, self.right_steps
        np.add.accumulate(left, axis=1, out=left)
        np.add.accumulate(right, axis=1, out=right)
        left += self.left_start
        right += self.right_start
        scores = left * self.left_weight
        scores += right * self.right_weight
        return scores


def _places_by_class(labels: np.ndarray, n_classes: int) -> np.ndarray:
    """A stable argsort of each line, as places in the whole. Sorting such keys is far quicker."""
    bits = labels.size.bit_length()
    kind: Any = np.int32 if n_classes << bits < 2**31 else np.int64
    keys = labels.astype(kind) << bits | np.arange(labels.size, dtype=kind).reshape(labels.shape)
    keys.sort(axis=1)
    return (keys & (1 << bits) - 1).astype(np.int64)
