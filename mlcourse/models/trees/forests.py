"""CART's short cut for curves: grow each fold's tree once, and cut it back for each setting.

A small tree costs little but its number of levels, so small folds grow side by side, as one
``Tree`` with several roots.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from mlcourse.inputs import Fold
from mlcourse.models.trees.growth import grow
from mlcourse.models.trees.impurity import distinct
from mlcourse.models.trees.pruning import not_worth_keeping, profits
from mlcourse.models.trees.scores import summarise
from mlcourse.models.trees.stopping import Limits, loosest
from mlcourse.models.trees.tree import Tree

MOST_CELLS = 500_000  # in the folds that grow together, and in a block of predictions


class Cut(NamedTuple):
    """One setting: where to stop, and then the price of a leaf."""

    limits: Limits
    alpha: float


def predictions(
    root: Tree,
    values: np.ndarray,
    y: np.ndarray,
    folds: Sequence[Fold],
    cuts: Sequence[Cut],
    min_leaf: int,
    probability: bool,
) -> Iterator[Iterator[np.ndarray]]:
    """For each fold, blocks with a line for each of ``cuts``: its answers on the fold's rows."""
    limits = loosest([cut.limits for cut in cuts])
    for batch in _batches(root, y, folds, max(values.shape[1], len(cuts))):
        forest = _grow_together(root, values, y, [train for train, _ in batch], limits, min_leaf)
        answers = _answers(forest, root.n_classes if probability else None)
        rows = [np.concatenate(fold) for fold in batch]
        sizes = list(map(len, rows))
        roots = np.arange(len(batch)).repeat(sizes)
        leaves = forest.leaf_of(values.take(np.concatenate(rows), axis=0), roots)
        step = MOST_CELLS // (len(leaves) * answers[0].size) or 1
        parts = [cuts[at : at + step] for at in range(0, len(cuts), step)]
        survivors: Iterable[np.ndarray] = map(partial(_survivors, forest, limits), parts)
        if len(batch) > 1:
            survivors = list(survivors)
        for leaf in np.split(leaves, np.cumsum(sizes[:-1])):
            yield _blocks(answers, survivors, leaf)


def _batches(root: Tree, y: np.ndarray, folds: Sequence[Fold], width: int) -> Iterator[list[Fold]]:
    """Runs of folds that are small enough together, and that have the same classes."""
    batch: list[Fold] = []
    cells, classes = 0, None
    for train, test in folds:
        own = None if root.classes is None else np.flatnonzero(np.bincount(y[train])).tolist()
        size = (len(train) + len(test)) * width
        if batch and (cells + size > MOST_CELLS or own != classes):
            yield batch
            batch, cells = [], 0
        batch.append((train, test))
        cells, classes = cells + size, own
    if batch:
        yield batch


def _grow_together(
    root: Tree,
    values: np.ndarray,
    y: np.ndarray,
    samples: list[np.ndarray],
    limits: Limits,
    min_leaf: int,
) -> Tree:
    """A tree for each sample of rows. Its classes are the codes that occur in them."""
    rows = np.concatenate(samples)
    labels = y[rows]
    if root.classes is not None:
        classes, labels = distinct(labels)
        root = replace(root, classes=classes)
    stats = summarise(labels, list(map(len, samples)), root.n_classes)
    roots = Tree.leaf(root.columns, root.classes, root.measure, stats)
    return grow(roots, values.take(rows, axis=0), labels, limits, min_leaf)


def _answers(forest: Tree, n_chances: int | None) -> np.ndarray:
    """What each node predicts: a mean, a class code, or a chance for each of all the classes."""
    if forest.classes is None:
        return forest.decision
    if n_chances is None:
        return forest.classes[forest.decision]
    chances = np.zeros((len(forest.stats), n_chances))
    chances[:, forest.classes] = forest.value
    return chances


def _survivors(full: Tree, grown_under: Limits, cuts: Sequence[Cut]) -> np.ndarray:
    """Nodes × cuts: the node that answers for each node of the full tree once it is cut back."""
    nodes = np.arange(len(full.stats), dtype=np.int32)
    if cuts == [Cut(grown_under, 0)]:
        return nodes[:, None]
    forbidden = {limits: limits.forbid(full) for limits in {cut.limits for cut in cuts}}
    stop = np.array([forbidden[cut.limits] for cut in cuts])
    alpha = np.array([cut.alpha for cut in cuts], dtype=float)
    if (priced := alpha > 0).any():
        earnings = profits(full, alpha[priced, None])
        earnings[stop[priced]] = -np.inf
        stop[priced] = not_worth_keeping(full, earnings)
    # It is the highest stop on the way to the node, and higher nodes have lower numbers.
    passes = ~stop & (full.branches > 0)
    survivor = np.ascontiguousarray((nodes + passes * np.int32(len(nodes))).T)
    for level in full.levels[1:]:
        run = slice(level[0], level[-1] + 1)
        np.minimum(survivor[run], survivor.take(full.parent[run], axis=0), out=survivor[run])
    return survivor


def _blocks(
    answers: np.ndarray, survivors: Iterable[np.ndarray], leaf: np.ndarray
) -> Iterator[np.ndarray]:
    return (answers.take(survivor.take(leaf, axis=0).T, axis=0) for survivor in survivors)
