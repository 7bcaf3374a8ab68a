"""When CART stops growing. Each rule looks at one split alone, and never at what might follow."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from scipy.special import chdtrc

from mlcourse.models.trees.impurity import shares, total
from mlcourse.models.trees.pruning import HAIR, losses
from mlcourse.models.trees.tree import Tree, Visits


@dataclass(frozen=True)
class Limits:
    """The rules that need only the training rows. ``CARTClassifier`` describes them."""

    max_depth: int | None = None
    min_split: int = 2
    min_decrease: float = 0.0
    stop_alpha: float = 0.0
    significance: float | None = None

    def may_try(self, rows: np.ndarray, depth: np.ndarray | int) -> np.ndarray:
        """Is a node large and shallow enough to look for a split?"""
        large = rows >= self.min_split
        return large if self.max_depth is None else large & (depth < self.max_depth)

    @property
    def judge_splits(self) -> bool:
        return bool(self.min_decrease or self.stop_alpha or self.significance)

    def too_weak(self, tree: Tree, nodes: np.ndarray) -> np.ndarray:
        """Is the split that was found at each node not good enough to keep?"""
        weak = np.zeros(len(nodes), dtype=bool)
        if self.min_decrease or self.stop_alpha:
            drop = decrease(tree, nodes)
            weak |= drop < self.min_decrease * (1 - HAIR)
            if self.stop_alpha:  # one more leaf costs α, so total impurity must fall by more
                weak |= tree.share[nodes] * drop <= self.stop_alpha * (1 + HAIR)
        if self.significance is not None:
            weak |= chi_squared(tree, nodes)[1] > self.significance
        return weak

    def forbid(self, tree: Tree) -> np.ndarray:
        """A mask of the nodes that may not split, in a tree that grew under looser limits."""
        stop = ~self.may_try(tree.weight, tree.depth)
        if self.judge_splits:
            nodes = tree.branches.nonzero()[0]
            stop[nodes] |= self.too_weak(tree, nodes)
        return stop


LIMITS = [field.name for field in fields(Limits)]


def loosest(limits: Sequence[Limits]) -> Limits:
    """Limits that allow every split that any of these does."""
    settings: dict[str, Any] = {}
    for name in LIMITS:
        values = [getattr(one, name) for one in limits]
        choose = max if name in ("max_depth", "significance") else min
        settings[name] = None if None in values else choose(values)
    return Limits(**settings)


def decrease(tree: Tree, nodes: np.ndarray) -> np.ndarray:
    """Each node's impurity, less the weighted mean of its two children's."""
    left, cost = tree.questions["first"][nodes], tree.weight * tree.impurity
    return np.maximum(cost[nodes] - cost[left] - cost[left + 1], 0) / tree.weight[nodes]


def chi_squared(tree: Tree, nodes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pearson's χ² of side against class for each node's split, and its p-value.

    For regression it is rows × the share of variance explained, with one degree of freedom.
    """
    if tree.classes is None:
        statistic = tree.weight[nodes] * decrease(tree, nodes) / tree.impurity[nodes]
        return statistic, chdtrc(1, statistic)
    sides = tree.questions["first"][nodes] + np.array([[0], [1]])
    expected = tree.weight[sides, None] * shares(tree.stats[nodes])
    cells = (tree.stats[sides] - expected) ** 2 / np.where(expected > 0, expected, 1)
    statistic = total(cells).sum(axis=0)
    return statistic, chdtrc(np.count_nonzero(tree.stats[nodes], axis=1) - 1, statistic)


class Validation:
    """Held-out rows that follow the tree down as it grows, and judge each new split."""

    def __init__(self, values: np.ndarray, y: np.ndarray) -> None:
        self.values, self.y, self.visits = values, y, Visits.at_root(np.arange(len(y)))

    def no_better(self, tree: Tree, nodes: np.ndarray) -> np.ndarray:
        """Does each split of the newest level fail to lower the error of the rows that reach it?"""
        here = self.visits.where(tree.branches[self.visits.nodes] > 0)
        _, self.visits = tree.step(self.values, here)
        before, after = (
            np.bincount(here.nodes, losses(tree, visits, self.y), len(tree.stats))[nodes]
            for visits in (here, self.visits)
        )
        return after >= before * (1 - HAIR)
