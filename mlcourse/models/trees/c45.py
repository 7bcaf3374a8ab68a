"""C4.5, with the details that make its trees the same as those of Weka's J48."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from mlcourse.inputs import check_count
from mlcourse.models.trees import pessimistic
from mlcourse.models.trees.attributes import Attributes
from mlcourse.models.trees.base import Step, TreeClassifier, check_range
from mlcourse.models.trees.impurity import best_columns, distinct
from mlcourse.models.trees.offers import Offers, best_offers
from mlcourse.models.trees.pessimistic import TIE
from mlcourse.models.trees.tree import Samples, Tree, Visits

MOST_AT_ONCE = 50_000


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
                tree = roots.copies([0] * len(sizes), n)
                start = Visits.at_roots(samples * len(sizes))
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
            if len(visits.rows) > max(len(start.rows), MOST_AT_ONCE):
                # Spread rows multiply, so take half of the nodes at a time.
                low = visits.nodes <= (visits.nodes.min() + visits.nodes.max()) // 2
                pending += [visits.where(~low), visits.where(low)]
            elif len(visits.rows):  # split each node on the contender with the highest gain ratio
                nodes, at = distinct(visits.nodes)
                here, sample = visits._replace(nodes=at), root[nodes] % attributes.n_samples
                offers = best_offers(attributes, here, y, tree.stats[nodes], min_leaf[root[nodes]])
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
        offers = best_offers(attributes, visits, y, root.stats, np.array([self.min_leaf]))
        stump = attributes.split(root, zero, offers.divides[0] - 1, offers.gap[0], zero)
        return attributes.move_thresholds(stump), offers.penalty[0, 0]

    def _contenders(
        self, values: np.ndarray, y: np.ndarray, visits: Visits, node: int
    ) -> list[str]:
        tree = self.tree_
        attributes = Attributes(tree.columns, values, [np.arange(len(y))])
        offers = best_offers(attributes, visits, y, tree.stats[[node]], np.array([self.min_leaf]))
        return [tree.columns[j].name for j in np.flatnonzero(_contenders(offers, attributes.few))]


def _contenders(offers: Offers, few: np.ndarray) -> np.ndarray:
    """Columns × nodes: which have at least the mean gain.

    An attribute with very many values would inflate that mean, so only those with ``few`` count.
    """
    counted = offers.allowed & few
    mean = (offers.gain * counted).sum(axis=0) / np.maximum(counted.sum(axis=0), 1)
    return offers.allowed & counted.any(axis=0) & (offers.gain >= mean - 0.001)
