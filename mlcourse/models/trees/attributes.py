"""C4.5's training table as codes, and what each sample of its rows holds of it."""

from dataclasses import replace
from typing import Any

import numpy as np

from mlcourse.models.trees.columns import Column
from mlcourse.models.trees.impurity import distinct
from mlcourse.models.trees.pessimistic import TIE
from mlcourse.models.trees.tree import SPREAD, Samples, Tree, Visits, ask, midpoint, runs


class Attributes:
    """``codes`` is columns × rows: 0 for a gap, or else the rank of the value, counting from 1.

    A tree may use only the values that its own sample of rows holds. With more roots than samples,
    the samples repeat in turn.
    """

    def __init__(self, columns: tuple[Column, ...], values: np.ndarray, samples: Samples) -> None:
        self.numeric = np.array([column.categories is None for column in columns])
        self.codes, found = np.zeros(values.T.shape, dtype=np.int32), []
        for column, cells, codes in zip(columns, values.T, self.codes, strict=True):
            known = ~column.gaps(cells)
            in_order, ranks = np.unique(cells[known], return_inverse=True)
            codes[known] = ranks + 1
            found.append(in_order)
        self.value = np.full((len(columns), max(map(len, found)) + 1), np.inf)  # by column and code
        for line, in_order in zip(self.value, found, strict=True):
            line[1 : len(in_order) + 1] = in_order + 0.0  # never −0

        self.n_samples, (rows, sample, _) = len(samples), Visits.at_roots(samples)
        self.held = np.concatenate(  # a sorted key for each value that a sample holds
            [
                distinct(self._key(0, sample, codes[rows]))[0] + self._key(j, 0, 0)
                for j, codes in enumerate(self.codes)
            ]
        )
        gap = self._key(np.arange(len(columns))[:, None], np.arange(len(samples)), 0)
        self.first, ends = self.held.searchsorted([gap + 1, gap + self.value.shape[1]])
        self.n_categories = (ends - self.first) * ~self.numeric[:, None]  # columns × samples
        self.few = self.n_categories < 0.3 * np.bincount(sample) - TIE
        self.few |= ~self.few.any(axis=0)

    def _key(self, column: Any, sample: Any, code: Any) -> np.ndarray:
        return (column * self.n_samples + sample) * self.value.shape[1] + code

    def _held(self, column: np.ndarray, places: np.ndarray) -> np.ndarray:
        return self.value[column, self.held[places] % self.value.shape[1]]

    def split(
        self, tree: Tree, nodes: np.ndarray, column: np.ndarray, gap: np.ndarray, sample: np.ndarray
    ) -> Tree:
        """Ask about each node's ``column``, unless it is −1. ``gap`` has the codes beside its cut.

        Every category of the sample gets a branch, even one that no row here has.
        """
        nodes, column, gap, sample = (part[column >= 0] for part in (nodes, column, gap, sample))
        numeric, n_routes = self.numeric[column], self.n_categories[column, sample]
        questions = ask(
            len(nodes), column=column, branches=2 * numeric + n_routes, otherwise=SPREAD
        )
        questions["gap"] = np.where(numeric[:, None], self.value[column[:, None], gap], 0)
        questions["threshold"][numeric] = questions["gap"][numeric, 0]  # until it is moved
        node, branch = np.arange(len(nodes)).repeat(n_routes), runs(0, n_routes)
        category = self._held(column[node], self.first[column, sample][node] + branch)
        return tree.split(nodes, questions, (node, category.astype(np.int64), branch))

    def move_thresholds(self, tree: Tree) -> Tree:
        """Put each at a value that occurs in the sample: the last one up to the midpoint."""
        questions = tree.questions.copy()
        nodes = tree.nodes[tree.branches[tree.nodes] > 0]
        nodes = nodes[self.numeric[questions["column"][nodes]]]
        column, (low, high) = questions["column"][nodes], questions["gap"][nodes].T
        middle = midpoint(low, high) + np.minimum(high * 1e-9 - low * 1e-9, high / 4 - low / 4)
        code = np.zeros_like(nodes)
        for j in set(column.tolist()):
            code[column == j] = self.value[j, 1:].searchsorted(middle[column == j], side="right")
        keys = self._key(column, tree.root[nodes] % self.n_samples, code)
        above = self.held.searchsorted(keys, side="right")
        gap = self._held(column, np.array([above - 1, above]))
        questions["threshold"][nodes], questions["gap"][nodes] = gap[0], gap.T
        return replace(tree, questions=questions)
