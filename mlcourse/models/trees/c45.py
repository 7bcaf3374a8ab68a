"""C4.5, with the details that make its trees the same as those of Weka's J48."""

from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import numpy as np

from mlcourse.inputs import check_count
from mlcourse.models.trees import pessimistic
from mlcourse.models.trees.attributes import Attributes
from mlcourse.models.trees.base import Step, TreeClassifier, check_range
from mlcourse.models.trees.impurity import (
    Tally,
    best_columns,
    bits,
    distinct,
    first_best,
    gain_and_intrinsic_value,
    tallies,
    total,
)
from mlcourse.models.trees.pessimistic import TIE
from mlcourse.models.trees.tree import Samples, Tree, Visits

MOST_AT_ONCE = 50_000


class Offers(NamedTuple):
    """The best that each attribute can do at each of several nodes: columns × nodes."""

    allowed: np.ndarray
    divides: np.ndarray  # it has a split, if perhaps one that gains too little to be allowed
    gain: np.ndarray  # less the penalty
    ratio: np.ndarray
    penalty: np.ndarray
    gap: np.ndarray  # the two codes on either side of a number's best cut


class C45(TreeClassifier):
    """Grow by gain ratio, then prune by a pessimistic estimate of each leaf's errors.

    Text gets a branch per value and numbers get a threshold. A row with a missing or unknown
    value goes down every branch, with part of its weight. ``raising`` lets pruning put a node's
    heaviest child in its place. A lower ``confidence`` prunes more. A split needs two branches
    with ``min_leaf`` rows each.
    """

    def __init__(
        self, prune: bool = True, raising: bool = True, confidence: float = 0.25, min_leaf: int = 2
    ) -> None:
        self.prune = prune
        self.raising = raising
        self.confidence = confidence
        self.min_leaf = min_leaf

    def pessimistic_steps(self, X: Any, y: Any) -> Iterator[Step]:
        """Prune a tree fitted with ``prune=False``, a change at a time, given its training rows."""
        self._check_settings()
        values, target = self._training_rows(X, y)
        return self._steps(
            pessimistic.steps(self.tree_, values, target, self.confidence, self.raising)
        )

    def _check_settings(self) -> None:
        check_count(self.min_leaf, "min_leaf")
        check_range(self.confidence, "confidence", 0, 0.5, "above 0 and at most 0.5")
        for name in ("prune", "raising"):
            if getattr(self, name) not in (True, False):
                raise ValueError(f"{name} must be True or False, not {getattr(self, name)!r}.")

    def _can_vary(self, names: set[str]) -> bool:
        return names <= {"confidence", "min_leaf"}

    def _grow(self, tree: Tree, values: np.ndarray, y: np.ndarray, samples: Samples) -> Tree:
        return next(self._forests([[self]], tree, values, y, samples))

    def _forests(
        self,
        groups: list[list[Self]],
        roots: Tree,
        values: np.ndarray,
        y: np.ndarray,
        samples: Samples,
    ) -> Iterator[Tree]:
        """Models with the same ``min_leaf`` prune copies of the same trees."""
        attributes, n = Attributes(roots.columns, values, samples), len(samples)
        grown: list[int] = []
        for models in groups:
            if (sizes := list(dict.fromkeys(model.min_leaf for model in models))) != grown:
                tree, start = (
                    roots.copies([0] * len(sizes), n),
                    Visits.at_roots(samples * len(sizes)),
                )
                full = self._unpruned(tree, attributes, values, y, start, np.repeat(sizes, n))
                grown = sizes
            tree = full.copies([sizes.index(model.min_leaf) for model in models], n)
            if self.prune:
                confidence = np.repeat([float(model.confidence) for model in models], n)
                start = Visits.at_roots(samples * len(models))
                tree = pessimistic.prune(tree, values, y, start, confidence, self.raising)
            yield tree

    def _unpruned(
        self,
        tree: Tree,
        attributes: Attributes,
        values: np.ndarray,
        y: np.ndarray,
        start: Visits,
        min_leaf: np.ndarray,
    ) -> Tree:
        """Grow a level at a time. Each root has its own ``min_leaf``."""
        pending, root = [start], np.arange(tree.n_roots)
        while pending:
            visits = pending.pop()
            worth_trying = (tree.errors >= TIE) & (tree.weight >= 2 * min_leaf[root] - TIE)
            visits = visits.where(worth_trying[visits.nodes])
            if len(visits.rows) > max(len(start.rows), MOST_AT_ONCE):  # spread rows multiply
                low = visits.nodes <= (visits.nodes.min() + visits.nodes.max()) // 2
                pending += [visits.where(~low), visits.where(low)]
            elif len(visits.rows):
                nodes, at = distinct(visits.nodes)
                here, sample = visits._replace(nodes=at), root[nodes] % attributes.n_samples
                offers = _offers(attributes, here, y, tree.stats[nodes], min_leaf[root[nodes]])
                running = _contenders(offers, attributes.few[:, sample]) & (offers.ratio > TIE)
                column = best_columns(np.where(running, offers.ratio, -np.inf), TIE)
                gap = offers.gap[column, np.arange(len(nodes))]
                tree = attributes.split(tree, nodes, column, gap, sample)
                root = np.concatenate([root, root[nodes].repeat(tree.branches[nodes])])
                tree, visits = self._descend(tree, values, y, visits)
                pending.append(visits)
        return attributes.move_thresholds(pessimistic.collapse(tree))

    def _stump(
        self, root: Tree, values: np.ndarray, y: np.ndarray, visits: Visits
    ) -> tuple[Tree, float]:
        attributes, zero = Attributes(root.columns, values, [np.arange(len(y))]), np.array([0])
        offers = _offers(attributes, visits, y, root.stats, np.array([self.min_leaf]))
        stump = attributes.split(root, zero, offers.divides[0] - 1, offers.gap[0], zero)
        return attributes.move_thresholds(stump), offers.penalty[0, 0]

    def _contenders(
        self, values: np.ndarray, y: np.ndarray, visits: Visits, node: int
    ) -> list[str]:
        tree = self.tree_
        attributes = Attributes(tree.columns, values, [np.arange(len(y))])
        offers = _offers(attributes, visits, y, tree.stats[[node]], np.array([self.min_leaf]))
        return [tree.columns[j].name for j in np.flatnonzero(_contenders(offers, attributes.few))]


def _contenders(offers: Offers, few: np.ndarray) -> np.ndarray:
    """Columns × nodes: which have at least the mean gain.

    An attribute with very many values would inflate that mean, so only those with ``few`` count.
    """
    counted = offers.allowed & few
    mean = (offers.gain * counted).sum(axis=0) / np.maximum(counted.sum(axis=0), 1)
    return offers.allowed & counted.any(axis=0) & (offers.gain >= mean - 0.001)


def _offers(
    attributes: Attributes, visits: Visits, y: np.ndarray, counts: np.ndarray, min_leaf: np.ndarray
) -> Offers:
    """``visits`` are at the nodes 0, 1, …, whose class counts are ``counts``."""
    shape, numeric = (len(attributes.codes), len(counts)), attributes.numeric
    size, least = np.empty(shape), np.empty(shape)
    size[:], least[:] = total(counts), min_leaf
    divides, gap = np.zeros(shape, dtype=bool), np.zeros((*shape, 2), dtype=np.int64)
    gain, intrinsic, penalty = np.zeros((3, *shape))
    for columns in (numeric.nonzero()[0], (~numeric).nonzero()[0]):
        for block, branches in tallies(attributes.codes, columns, visits, y, counts.shape[1]):
            if not branches.code.all():  # a gap is in no branch
                branches = branches.take(branches.code.nonzero()[0])
            sizes, leasts = size[block].ravel(), least[block].ravel()
            if numeric[block[0]]:
                branches, n_cuts = _best_cuts(branches, sizes, leasts)
                # The best of many cuts looks better than it is: charge the bits that name it.
                penalty[block] = (np.log2(np.maximum(n_cuts, 1)) / sizes).reshape(len(block), -1)
                column, node = np.divmod(branches.case[::2], len(counts))
                gap[block[column], node] = branches.code.reshape(-1, 2)
                divides[block[column], node] = True
            else:
                large = total(branches.counts.T) > leasts[branches.case] - TIE
                n_large = np.bincount(branches.case, large, len(sizes))
                divides[block] = n_large.reshape(len(block), -1) >= 2
            scores = gain_and_intrinsic_value(branches, sizes)
            gain[block], intrinsic[block] = np.reshape(scores, (2, len(block), -1))
    gain -= penalty
    allowed = divides & ((gain >= TIE) | ~numeric[:, None])
    return Offers(allowed, divides, gain, gain / np.where(allowed, intrinsic, 1), penalty, gap)


def _best_cuts(lines: Tally, size: np.ndarray, min_leaf: np.ndarray) -> tuple[Tally, np.ndarray]:
    """The two sides of each case's best cut, with the codes beside it; and its number of cuts."""
    case, n_classes = lines.case, len(lines.counts)
    running = np.zeros((n_classes, len(case) + 1))
    lines.counts.cumsum(axis=1, out=running[:, 1:])
    bounds = case.searchsorted(np.arange(len(size) + 1))
    edges, n_lines = running.take(bounds, axis=1), bounds[1:] - bounds[:-1]
    known = (edges[:, 1:] - edges[:, :-1]).T
    left = (running[:, 1:] - edges[:, :-1].repeat(n_lines, axis=1)).T
    right = (edges[:, 1:].repeat(n_lines, axis=1) - running[:, 1:]).T
    tenth = 0.1 * total(known) / n_classes
    least = np.where(tenth < min_leaf + TIE, min_leaf, np.minimum(tenth, 25)) - TIE
    n_left, n_right = total(left), total(right)
    cuts = (np.minimum(n_left, n_right) > least[case]).nonzero()[0]
    after, case = (bits(left, n_left) + bits(right, n_right))[cuts], case[cuts]
    best = cuts[first_best(case, -after / size[case], TIE)]

    beside = (best[:, None] + [0, 1]).ravel()
    sides = np.concatenate([left[best], right[best]], axis=1).reshape(-1, n_classes).T
    n_cuts = np.bincount(case, minlength=len(size))
    return Tally(lines.case[beside], lines.code[beside], sides), n_cuts
