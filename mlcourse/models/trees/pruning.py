"""Pruning by worth: a split stays only if it, with the splits kept below it, earns its place.

Cost-complexity pruning and reduced-error pruning differ only in what they count as earnings.
"""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from mlcourse.models.trees.tree import Tree, Visits, pick

HAIR = 1e-9  # two costs that differ by this fraction are equal but for rounding


class Change(NamedTuple):
    """One step of a pruning: the tree after it, and what was done to which node, and why."""

    tree: Tree
    node: int | None
    action: Literal["start", "cut", "raise", "split"]
    score: float
    reason: str


def not_worth_keeping(tree: Tree, earnings: np.ndarray) -> np.ndarray:
    """A mask of the splits to cut for the greatest total of ``earnings``, with the fewest nodes.

    Several lines of earnings give a line of the mask each.
    """
    inner = tree.branches > 0
    worth = np.where(inner, earnings, 0.0)
    cells, lines = worth.ravel(), np.arange(0, worth.size, len(inner))[:, None]
    for level in tree.levels[:0:-1]:
        level = level[inner[level]]
        gained = np.maximum(pick(cells, lines + level), 0)
        np.add.at(cells, (lines + tree.parent[level]).ravel(), gained.ravel())
    return (worth <= 0) & inner


# Cost-complexity: minimise Σ leaves' (share of rows × impurity) + α × leaves.


def leaf_costs(tree: Tree) -> np.ndarray:
    """What each node would add to the total impurity as a leaf."""
    return tree.share * tree.impurity


def impurity_drops(tree: Tree) -> np.ndarray:
    """How much each split lowers the total impurity."""
    costs, children = leaf_costs(tree), tree.nodes[tree.n_roots :]
    drops = costs - np.bincount(tree.parent[children], costs[children], len(costs))
    return np.where((tree.branches > 0) & (drops > 1e-13 * costs), drops, 0)


def profits(tree: Tree, alpha: np.ndarray | float) -> np.ndarray:
    """What each split saves, less the price of the leaves that it adds."""
    return impurity_drops(tree) - alpha * (1 + HAIR) * np.maximum(tree.branches - 1, 1)


def cost_complexity(tree: Tree, alpha: float) -> Tree:
    """The smallest subtree with the least total impurity + α × leaves."""
    return tree.cut(not_worth_keeping(tree, profits(tree, alpha)))


def weakest_links(tree: Tree) -> Iterator[Change]:
    """Cut the branch that saves the least impurity per leaf, again and again. The score is α."""
    yield Change(tree, None, "start", 0.0, "The tree before pruning.")
    parent, saved, alpha = tree.parent, impurity_drops(tree), 0.0
    for level in tree.levels[:0:-1]:
        np.add.at(saved, parent[level], saved[level])
    extra = np.maximum(tree.over_leaves(np.ones(len(saved))) - 1, 0)  # leaves that a cut removes
    while extra[0] > 0:
        per_leaf = np.divide(saved, extra, out=np.full(len(saved), np.inf), where=extra > 0)
        node = int(np.argmax(per_leaf <= max(per_leaf.min(), 0) * (1 + HAIR / 2)))
        alpha, rise, removed = max(alpha, float(per_leaf[node])), saved[node], extra[node]
        extra[np.concatenate(tree.below(np.array([node])))] = 0
        above = node
        while above:
            above = parent[above]
            saved[above] -= rise
            extra[above] -= removed
        tree = tree.cut([node])
        leaves = "1 leaf" if removed == 1 else f"{removed:.0f} leaves"
        reason = f"Impurity rises by {rise:.4g} for {leaves} fewer: {alpha:.4g} per leaf."
        yield Change(tree, node, "cut", alpha, reason)


# Reduced error: minimise the error on rows that the tree did not grow on.


def losses(tree: Tree, visits: Visits, y: np.ndarray) -> np.ndarray:
    """The error of each visit, were its node a leaf: 0 or 1, or half the squared miss."""
    guess, truth = tree.decide(tree.value[visits.nodes]), y[visits.rows]
    return visits.weights * ((guess - truth) ** 2 / 2 if tree.classes is None else guess != truth)


def error_drops(tree: Tree, values: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, float]:
    """How much each split lowers the summed error on these rows, and that error at the root."""
    as_leaf, stopped = np.zeros((2, len(tree.stats)))
    for level, ended in tree.walk(values, Visits.at_root(np.arange(len(y)))):
        np.add.at(as_leaf, level.nodes, losses(tree, level, y))
        np.add.at(stopped, ended.nodes, losses(tree, ended, y))
    children = tree.nodes[1:]
    drops = as_leaf - stopped - np.bincount(tree.parent[children], as_leaf[children], len(as_leaf))
    return np.where(abs(drops) > HAIR * as_leaf, drops, 0), float(as_leaf[0])


def reduced_error(tree: Tree, values: np.ndarray, y: np.ndarray) -> Tree:
    """The smallest subtree with the least error on these rows."""
    return tree.cut(not_worth_keeping(tree, error_drops(tree, values, y)[0]))


def reduced_error_steps(tree: Tree, values: np.ndarray, y: np.ndarray) -> Iterator[Change]:
    """The same, one cut at a time from the bottom. The score is the error on these rows."""

    def error(tree: Tree) -> float:
        guess = tree.guess(values)
        return float(np.mean((guess - y) ** 2 / 2 if tree.classes is None else guess != y))

    score, cuts = error(tree), not_worth_keeping(tree, error_drops(tree, values, y)[0])
    yield Change(tree, None, "start", score, "The tree before pruning.")
    for node in tree.nodes[cuts[tree.nodes]][::-1].tolist():
        tree, before = tree.cut([node]), score
        score = error(tree)
        reason = f"Validation error: {before:.4g} with the branch, {score:.4g} without it."
        yield Change(tree, node, "cut", score, reason)
