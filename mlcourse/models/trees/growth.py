"""CART's growth, a whole level of the tree at a time.

A level does only what the next one needs: it parts its rows. The thresholds that part them so are
worked out afterwards, for all levels at once.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from mlcourse.models.trees.impurity import total
from mlcourse.models.trees.scans import Scans, Splits
from mlcourse.models.trees.scores import Generation, Level
from mlcourse.models.trees.stopping import Limits
from mlcourse.models.trees.tree import Tree, ask, midpoint


def grow(
    tree: Tree,
    values: np.ndarray,
    y: np.ndarray,
    limits: Limits,
    min_leaf: int,
    no_better: Callable[[Tree, np.ndarray], np.ndarray] | None = None,
) -> Tree:
    """Grow a root until every node is pure, cannot be divided, or is stopped by a rule.

    With several roots, the table holds the rows of each in turn.
    """
    limits = replace(limits, min_split=max(limits.min_split, 2 * min_leaf))
    nodes = Generation(np.arange(len(y)), tree.weight.astype(np.int64), y, tree.n_classes)
    is_open = nodes.mixed & limits.may_try(nodes.sizes, 0)
    if not is_open.any():
        return tree
    scans = Scans(tree.columns, values, nodes, is_open)
    levels: list[tuple] = []
    depth = 0
    while found := scans.best_splits(Level(nodes, scans.queue, min_leaf)):
        splits, nodes = found
        levels.append((*splits, nodes.stats))
        depth += 1
        is_open = nodes.mixed & limits.may_try(nodes.sizes, depth)
        if limits.judge_splits or no_better:  # these rules look at the tree so far
            tree = _attach(tree, levels, scans)
            stop = limits.too_weak(tree, splits.nodes)
            if no_better:
                stop |= no_better(tree, splits.nodes)
            tree, is_open = tree.cut(splits.nodes[stop]), is_open & ~stop.repeat(2)
        if not np.count_nonzero(is_open):
            break
        scans.divide(nodes, is_open)
    return _attach(tree, levels, scans) if levels else tree


def _attach(tree: Tree, levels: list[tuple], scans: Scans) -> Tree:
    """Move ``levels`` into the tree: each split as a question, and its children's stats."""
    *parts, stats = map(np.concatenate, zip(*levels, strict=True))
    levels.clear()
    nodes, scan, firsts, lasts, routes = Splits(*parts)
    column = scans.column[scan]
    sizes = stats[:, 0] if tree.classes is None else total(stats)

    def cells(rows: np.ndarray) -> np.ndarray:
        return scans.values[rows, column]

    low, high = cells(lasts[::2]), cells(firsts[1::2])
    known_or_not = np.isnan(high)  # the cut parts known from missing values
    low[known_or_not] = high[known_or_not] = np.inf
    questions = ask(len(nodes), column=column, branches=2, otherwise=sizes[1::2] > sizes[::2])
    questions["threshold"] = np.where(scans.categorical[scan], np.nan, midpoint(low, high))
    questions["gap"][:, 0], questions["gap"][:, 1] = low, high

    # A node's missing rows came first in its scan, and went left, or came last, and went right.
    side, index = np.isnan([cells(firsts[::2]), cells(lasts[1::2])]).nonzero()
    routes[:, 0] = nodes.searchsorted(routes[:, 0])
    routes = np.concatenate([routes, np.array([index, 0 * index, side]).T])
    return tree.split(nodes, questions, tuple(routes.T), stats)
