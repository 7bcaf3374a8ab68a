"""How good each of CART's candidate splits is.

Gini impurity is the variance of the classes' 0/1 indicators, so one formula serves classification
and regression. If S is the sum of the left rows' deviations from their node's mean, a split
removes S² × n / (n_left × n_right) from the node's summed squared deviations.

A score is 1 + the fraction of the node's impurity removed, or 0 where no split is allowed.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mlcourse.models.trees.impurity import count, total
from mlcourse.models.trees.tree import pick, runs

RANK = 32  # an entry is rank << RANK | row
ROW = (1 << RANK) - 1
NO_SPLIT = 0.5
TIE = 1e-12  # splits whose scores are this close are equal; the first column and lowest cut win


def summarise(y: np.ndarray, sizes: ArrayLike, n_classes: int | None) -> np.ndarray:
    """The ``stats`` of nodes whose targets lie end to end."""
    return Generation(np.arange(len(y)), np.array(sizes), y, n_classes).stats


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
        self.rows, self.sizes, self.eldest = rows, sizes, eldest
        self.y, self.n_classes = y, n_classes
        self.starts = np.add.accumulate(sizes) - sizes
        self.node = np.arange(len(sizes)).repeat(sizes)
        self.own = y[rows]  # each row's class, or in the end its y less its node's mean
        if n_classes is None:
            # Measuring from a member keeps equal values exactly equal.
            anchor = np.minimum.reduceat(self.own, self.starts)
            self.own -= anchor[self.node]
            mean = np.bincount(self.node, self.own) / sizes
            self.own -= mean[self.node]
            self.squares = np.bincount(self.node, self.own * self.own)
            self.stats = np.array([sizes, anchor + mean, self.squares / sizes]).T
        else:
            self.stats = count(self.node, self.own, None, len(sizes), n_classes)
            self.purity = total(self.stats * self.stats)
            self.squares = sizes - self.purity / sizes
        self.mixed = self.squares > 0  # squares is size × impurity

    def children(self, rows: np.ndarray, sizes: np.ndarray) -> "Generation":
        return Generation(rows, sizes, self.y, self.n_classes, self.eldest + len(self.sizes))

    def deviations(self) -> tuple[np.ndarray, np.ndarray]:
        """y less its node's mean, scaled to whole numbers that sum to exactly 0 in each node.

        One running sum can then cross every node with no rounding carried from one to the next.
        Also returns each node's sum of their squares.
        """
        if self.n_classes:
            ones = self.stats[:, 1].astype(np.int64)
            whole = self.own * self.sizes[self.node] - ones[self.node]
            return whole, self.stats[:, 0] * self.stats[:, 1] * self.sizes
        scale = 2.0**61 / np.sqrt((self.squares + 1e-300) * self.sizes)  # no sum can overflow
        whole = (self.own * scale[self.node]).astype(np.int64)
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
            self.base = allowed - scale * (purity / sizes).repeat(sizes)
            # Listed by class and then by node: how many of its kind each row follows, and in all.
            kinds = self.counts.T.ravel().astype(np.int64)
            steps = 2 * runs(0, kinds) + 1
            purity = purity.astype(np.int64)
            so_far = np.add.accumulate(purity)
            self.sides = [
                (steps, (purity - so_far).repeat(sizes), scale / n_left),
                (steps - (2 * kinds).repeat(kinds), so_far.repeat(sizes), scale / n_right),
            ]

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
        places = _places_by_class(labels, self.nodes.stats.shape[1])
        scores, sums = np.zeros(labels.shape), labels
        for steps, start, weight in self.sides:
            sums.ravel()[places] = steps
            np.add.accumulate(sums, axis=1, out=sums)
            sums += start
            scores += sums * weight
        return scores


def _places_by_class(labels: np.ndarray, n_classes: int) -> np.ndarray:
    """A stable argsort of each line, as places in the whole. Sorting such keys is far quicker."""
    bits = labels.size.bit_length()
    kind: Any = np.int32 if n_classes << bits < 2**31 else np.int64
    keys = labels.astype(kind)
    keys <<= bits
    keys |= np.arange(labels.size, dtype=kind).reshape(labels.shape)
    keys.sort(axis=1)
    keys &= (1 << bits) - 1
    return keys.astype(np.int64)
