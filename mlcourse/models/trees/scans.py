"""CART's search for the best split of every node of a level.

Each column is sorted once. The rows of a node then lie side by side in every sorted column, so one
cumulative sum along a column scores every cut of every node. Splitting keeps that order.
"""

from typing import NamedTuple

import numpy as np

from mlcourse.models.trees.columns import Column
from mlcourse.models.trees.scores import NO_SPLIT, RANK, ROW, TIE, Generation, Level
from mlcourse.models.trees.subsets import best_subsets
from mlcourse.models.trees.tree import pick, runs

BLOCK = 25_000  # entries handled at once: few enough to stay in the processor's cache
LEFT, RIGHT = 1, 2  # a row's fate; 0 is for one that is finished
SIDES = np.array([LEFT, RIGHT], dtype=np.int8)
NO_CATEGORIES = np.empty((0, 3), dtype=np.int64)


class Splits(NamedTuple):
    """The nodes that were split, by which scans, and each child's first and last row there."""

    nodes: np.ndarray
    scan: np.ndarray
    firsts: np.ndarray
    lasts: np.ndarray
    routes: np.ndarray  # a line for each category at a node: the node, the code and the side


class Scans:
    """The table, sorted by node and then by each column in turn: scans × rows.

    An entry holds a row's number and, above it, the rank of its value. A column of numbers with
    gaps is scanned twice, with its missing rows last and then first, so that they try both sides.
    """

    def __init__(
        self,
        columns: tuple[Column, ...],
        values: np.ndarray,
        roots: Generation,
        is_open: np.ndarray,
    ) -> None:
        """The table holds the rows of each root in turn. Those that are not open are left out."""
        self.queue = is_open.nonzero()[0]  # the nodes, in the order in which their rows lie
        starts, sizes = roots.starts[self.queue], roots.sizes[self.queue]
        bounds = list(zip(starts.tolist(), (starts + sizes).tolist(), strict=True))
        gaps = np.isnan(values.max(axis=0)) if np.isnan(values.max()) else False
        self.values, self.column = values, np.arange(len(columns)).repeat(1 + gaps)
        categorical = np.array([column.categories is not None for column in columns])
        self.categorical, self.any_categorical = categorical[self.column], categorical.any()
        self.entries = np.empty((len(self.column), sizes.sum()), dtype=np.int64)
        self.tied = False
        for block in self._blocks():
            cells = values.T[self.column[block]]
            if len(self.column) > len(columns):
                second = np.diff(self.column, prepend=-1)[block, None] == 0
                cells = np.where(np.isnan(cells), np.where(second, -np.inf, np.inf), cells)
            rows = [cells[:, start:stop].argsort(axis=1) + start for start, stop in bounds]
            entries = np.concatenate(rows, axis=1, out=self.entries[block])
            cells = pick(cells, entries + np.arange(0, cells.size, len(values))[:, None])
            differs = cells[:, 1:] != cells[:, :-1]
            self.tied |= not differs.all()
            entries[:, 1:] |= differs.cumsum(axis=1) << RANK

    def _blocks(self) -> list[slice]:
        n_scans, step = len(self.entries), BLOCK // self.entries.shape[1] or 1
        return [slice(at, min(at + step, n_scans)) for at in range(0, n_scans, step)]

    def best_splits(self, level: Level) -> tuple[Splits, Generation] | None:
        """The splits of the nodes that have any, from left to right, and their children."""
        best, goes_right = self._best_cuts(level)
        divided = (best < self.entries.size).nonzero()[0]
        if len(divided) == 0:
            return None
        best, sizes = best[divided], level.nodes.sizes[divided]
        scan, cut = np.divmod(best, self.entries.shape[1])
        n_left = level.n_left[cut].astype(np.int64)
        places = runs(best + 1 - n_left, sizes)
        nodes, routes = level.nodes.eldest + divided, NO_CATEGORIES
        entries = pick(self.entries, places)  # of each node, in the scan that it chose
        if self.any_categorical:  # put the rows of the left set first, as if a cut parted them
            scans, right = scan.repeat(sizes), places > best.repeat(sizes)
            right = np.where(self.categorical[scans], pick(goes_right, places), right)
            owner = nodes.repeat(sizes)
            routes = self._routes(entries, scans, owner, right)
            entries = entries[np.argsort(2 * owner + right, kind="stable")]
            n_left = np.add.reduceat(~right, np.cumsum(sizes) - sizes)
        rows = entries & ROW
        halves = sizes.repeat(2)
        halves[::2], halves[1::2] = n_left, sizes - n_left
        children = level.nodes.children(rows, halves)
        left = 2 * cut.argsort()
        self.queue = np.concatenate([left, left + 1])
        firsts, lasts = rows[children.starts], rows[children.starts + halves - 1]
        return Splits(nodes, scan, firsts, lasts, routes), children

    def _routes(
        self, entries: np.ndarray, scans: np.ndarray, owner: np.ndarray, right: np.ndarray
    ) -> np.ndarray:
        """A line for the first entry of each category, in the nodes that ask about one."""
        opens = np.diff([owner, entries >> RANK], prepend=-1).any(axis=0)
        at = np.flatnonzero(opens & self.categorical[scans])
        codes = self.values[entries[at] & ROW, self.column[scans[at]]]
        return np.array([owner[at], codes, right[at]], dtype=np.int64).T

    def _best_cuts(self, level: Level) -> tuple[np.ndarray, np.ndarray]:
        """By node: the first entry whose cut has the top score, or else the number of entries.

        Also, for scans of categories, which entries go right in their node's best split.
        """
        n, top = self.entries.shape[1], np.full(len(level.sizes), NO_SPLIT)
        best = np.full(len(level.nodes.sizes), self.entries.size)
        goes_right = np.empty(self.entries.shape if self.any_categorical else 0, dtype=bool)
        for block in reversed(self._blocks()):  # so that an earlier scan wins by equalling the top
            entries = self.entries[block]
            scores = level.cuts(entries & ROW)
            if self.tied:  # no cut can part equal values
                ranks = entries.ravel() >> RANK
                scores.ravel()[:-1] *= ranks[1:] != ranks[:-1]
            if self.any_categorical and (sets := self.categorical[block]).any():
                by_node, goes_right[block][sets] = best_subsets(level, entries[sets])
                scores[sets] = 0
                scores[np.ix_(sets, level.starts)] = by_node
            top = np.maximum(top, np.maximum.reduceat(np.maximum.reduce(scores), level.starts))
            near, places = _near_top(scores, top, level)
            np.minimum.at(best, level.node[places], near + block.start * n)
        return best, goes_right

    def divide(self, children: Generation, is_open: np.ndarray) -> None:
        """Gather the left children's rows, then the right children's, and drop the finished."""
        self.queue, fate = self.queue[is_open[self.queue]], np.zeros(len(self.values), np.int8)
        fate[children.rows] = (is_open.reshape(-1, 2) * SIDES).repeat(children.sizes)
        n_scans, n = len(self.entries), np.count_nonzero(fate)
        # Writing always stays behind reading, so the smaller table can reuse the memory.
        kept = self.entries.ravel()[: n_scans * n].reshape(n_scans, n)
        for block in self._blocks():
            entries, height = self.entries[block].ravel(), block.stop - block.start
            fates = pick(fate, entries & ROW)
            left = pick(entries, (fates == LEFT).nonzero()[0]).reshape(height, -1)
            right = pick(entries, (fates == RIGHT).nonzero()[0]).reshape(height, -1)
            np.concatenate([left, right], axis=1, out=kept[block])
        self.entries = kept


def _near_top(scores: np.ndarray, top: np.ndarray, level: Level) -> tuple[np.ndarray, np.ndarray]:
    """The cuts that tie with their scan's best, where that ties with the top, and their places."""
    bar = (top - 2 * TIE).repeat(level.sizes)
    near = (scores >= bar).ravel().nonzero()[0]
    places = near % len(bar)
    if np.count_nonzero(pick(scores, near) < bar[places] + TIE):  # rare: not all tie with the top
        own = np.maximum.reduceat(scores, level.starts, axis=1).repeat(level.sizes, axis=1)
        near = np.flatnonzero((own >= bar + TIE) & (scores >= own - TIE))
        places = near % len(bar)
    return near, places
