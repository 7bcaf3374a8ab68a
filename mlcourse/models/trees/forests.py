"""The trees' short cuts for curves.

A small tree costs little but its number of levels, so small folds grow side by side, as one
``Tree`` with several roots. CART grows each fold's tree once, and cuts it back for each setting.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from mlcourse.inputs import Fold
from mlcourse.models.trees.growth import grow
from mlcourse.models.trees.pruning import not_worth_keeping, profits
from mlcourse.models.trees.scores import summarise
from mlcourse.models.trees.stopping import Limits, loosest
from mlcourse.models.trees.tree import Samples, Tree, Visits

MOST_CELLS = 500_000  # in the folds that grow together, and in a block of predictions


class Cut(NamedTuple):
    """One setting: where to stop, and then the price of a leaf."""

    limits: Limits
    alpha: float


def side_by_side(
    grow: Callable[..., Iterator[Tree]],
    models: Sequence[object],
    root: Tree,
    values: np.ndarray,
    y: np.ndarray,
    folds: Sequence[Fold],
    probability: bool,
) -> Iterator[Iterator[np.ndarray]]:
    """For each fold, blocks with a line for each of ``models``. ``grow`` is their ``_forests``."""
    n_chances = root.n_classes if probability else None
    width = max(values.shape[1], root.n_classes or 0)
    for batch in _batches(root, y, folds, width * len(models)):
        samples, rows = [train for train, _ in batch], list(map(np.concatenate, batch))
        sizes = list(map(len, rows))
        step = MOST_CELLS // (sum(sizes) * width) or 1
        groups = [models[at : at + step] for at in range(0, len(models), step)]
        roots, labels = _plant(root, y, samples)
        forests = grow(groups, roots, values, labels, samples)
        blocks = map(partial(_predictions, values, rows, n_chances), forests)
        if len(batch) == 1:
            yield blocks
        else:  # they are small enough together to make one block
            yield from (iter([part]) for part in np.split(next(blocks), np.cumsum(sizes[:-1]), 1))


def _predictions(
    values: np.ndarray, rows: list[np.ndarray], n_chances: int | None, forest: Tree
) -> np.ndarray:
    """A line for each model, with the answers of its trees on their ``rows`` in turn."""
    assert forest.classes is not None
    n_models = forest.n_roots // len(rows)
    asked, roots, _ = Visits.at_roots(rows * n_models)
    table = values.take(asked, axis=0)
    if n_chances is None:
        return forest.classes[forest.guess(table, roots)].reshape(n_models, -1)
    chances = np.zeros((len(table), n_chances))
    chances[:, forest.classes] = forest.predict(table, roots)
    return chances.reshape(n_models, -1, n_chances)


def cut_back(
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
        samples = [train for train, _ in batch]
        (planted, labels), train = _plant(root, y, samples), np.concatenate(samples)
        forest = grow(planted, values.take(train, axis=0), labels[train], limits, min_leaf)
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


def _plant(root: Tree, y: np.ndarray, samples: Samples) -> tuple[Tree, np.ndarray]:
    """A root for each sample of rows, and y for them. Their classes are the codes that occur."""
    rows = np.concatenate(samples)
    if root.classes is not None:
        occurs = np.bincount(y[rows], minlength=len(root.classes)) > 0
        root, y = replace(root, classes=occurs.nonzero()[0]), (occurs.cumsum() - 1)[y]
    stats = summarise(y[rows], list(map(len, samples)), root.n_classes)
    return Tree.leaf(root.columns, root.classes, root.measure, stats), y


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
