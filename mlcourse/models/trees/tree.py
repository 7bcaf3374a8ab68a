"""The one tree structure, and the one way that rows travel down it.

A tree is a few arrays with an entry for each node. Node 0 is the root, and a node's children are
numbered in a run. Nothing recurses: all rows move one level at a time, so depth is no danger.
Trees are never changed, only copied, and a node keeps its number when a tree is pruned.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from operator import getitem
from typing import Literal, NamedTuple, Self

import numpy as np

from mlcourse.models.trees.columns import Column
from mlcourse.models.trees.impurity import entropy, gini, largest, shares, total

STAY, SPREAD = -1, -2  # besides going to one child, a row may stop, or go down every branch
ROUTE = 1 << 32  # a route's key is first child × ROUTE + the code of a category
BATCH = 8192  # rows predicted at once: few enough to stay in the processor's cache
LARGEST = np.finfo(float).max
NO_ROUTES: tuple[np.ndarray, ...] = (np.empty(0, dtype=np.int64),) * 3

Samples = list[np.ndarray]  # the rows that each root grows on

QUESTION = np.dtype(
    [
        ("column", np.int64),
        ("threshold", float),  # at most this goes to the first child; NaN for categories
        ("gap", float, 2),  # the training values on either side of the threshold
        ("first", np.int64),  # the first child
        ("branches", np.int64),  # 0 for a leaf
        ("otherwise", np.int64),  # for a value with no branch: a child, STAY or SPREAD
    ]
)


class Visits(NamedTuple):
    """Rows on their way down. A row spread over several branches visits each with part weight."""

    rows: np.ndarray
    nodes: np.ndarray
    weights: np.ndarray

    @classmethod
    def at_root(cls, rows: np.ndarray) -> Self:
        return cls(rows, np.zeros(len(rows), dtype=np.int64), np.ones(len(rows)))

    @classmethod
    def at_roots(cls, samples: Samples) -> Self:
        """The rows of the first sample at node 0, those of the next at node 1, and so on."""
        roots = np.arange(len(samples)).repeat(list(map(len, samples)))
        return cls(np.concatenate(samples), roots, np.ones(len(roots)))

    @classmethod
    def join(cls, parts: "list[Visits]") -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def where(self, mask: np.ndarray) -> "Visits":
        chosen = mask.nonzero()[0]
        return Visits(self.rows[chosen], self.nodes[chosen], self.weights[chosen])


@dataclass(frozen=True, eq=False)
class Tree:
    """``stats`` has each node's class counts, or for regression its rows, mean and variance."""

    columns: tuple[Column, ...]
    classes: np.ndarray | None
    measure: Literal["entropy", "gini", "variance"]
    stats: np.ndarray
    questions: np.ndarray
    route_keys: np.ndarray  # sorted; with route_children, which category leads to which child
    route_children: np.ndarray
    n_roots: int  # more than 1 only while the trees of a curve grow side by side

    @classmethod
    def leaf(
        cls,
        columns: tuple[Column, ...],
        classes: np.ndarray | None,
        measure: Literal["entropy", "gini", "variance"],
        stats: np.ndarray,
    ) -> Self:
        """A tree that is only a root, or a root for each line of ``stats``."""
        none, n = NO_ROUTES[0], len(stats)
        return cls(columns, classes, measure, stats, np.zeros(n, QUESTION), none, none, n)

    # Growing and cutting.

    def split(
        self,
        nodes: np.ndarray,
        questions: np.ndarray,
        routes: tuple[np.ndarray, ...] = NO_ROUTES,
        stats: np.ndarray | None = None,
    ) -> "Tree":
        """Give ``nodes`` their questions, and new children, which have ``stats`` or are empty.

        A route is an index into ``nodes``, a category's code, and the branch that it takes.
        Here ``otherwise`` too names a branch, counting from 0.
        """
        branches, n = questions["branches"], len(self.stats)
        first = n + np.cumsum(branches) - branches
        asked = np.zeros(n + branches.sum(), QUESTION)
        whole = f"V{QUESTION.itemsize}"  # copied as bytes, which is far quicker than field by field
        asked.view(whole)[:n] = self.questions.view(whole)
        asked.view(whole)[nodes] = questions.view(whole)
        asked["first"][nodes] = first
        asked["otherwise"][nodes] += first * (questions["otherwise"] >= 0)
        if stats is None:
            stats = np.zeros((len(asked) - n, self.stats.shape[1]))
        index, code, branch = routes
        keys = first[index] * ROUTE + code
        order = np.argsort(keys)
        return replace(
            self,
            stats=np.concatenate([self.stats, stats]),
            questions=asked,
            route_keys=np.concatenate([self.route_keys, keys[order]]),
            route_children=np.concatenate([self.route_children, (first[index] + branch)[order]]),
        )

    def weigh(self, nodes: np.ndarray | slice, stats: np.ndarray) -> "Tree":
        """Record what reaches ``nodes``."""
        updated = self.stats.copy()
        updated[nodes] = stats
        return replace(self, stats=updated)

    def cut(self, nodes: np.ndarray | list[int]) -> "Tree":
        """Turn ``nodes`` (numbers, or a mask) into leaves."""
        questions = self.questions.copy()
        questions["branches"][nodes] = 0
        return replace(self, questions=questions)

    def copies(self, groups: list[int], size: int) -> "Tree":
        """With the roots in groups of ``size``: the trees of ``groups``, which may repeat."""
        roots = np.arange(self.n_roots).reshape(-1, size)[groups].ravel()
        if np.array_equal(roots, range(self.n_roots)):
            return self
        old = np.concatenate(self.below(roots))
        questions, first = self.questions.take(old), self.questions["first"][old]
        questions["otherwise"] -= first * (questions["otherwise"] >= 0)
        start, stop = self.route_keys.searchsorted([first * ROUTE, (first + 1) * ROUTE])
        n_routes = (stop - start) * (self.branches[old] > 0)
        node, at = np.arange(len(old)).repeat(n_routes), runs(start, n_routes)
        routes = node, self.route_keys[at] % ROUTE, self.route_children[at] - first[node]
        tree = Tree.leaf(self.columns, self.classes, self.measure, self.stats[roots])
        return tree.split(np.arange(len(old)), questions, routes, self.stats[old[len(roots) :]])

    # Shape.

    @cached_property
    def branches(self) -> np.ndarray:
        return self.questions["branches"].copy()

    def children(self, nodes: np.ndarray | int) -> np.ndarray:
        """The children of one node, or of several in turn."""
        nodes = np.atleast_1d(nodes)
        return runs(self.questions["first"][nodes], self.branches[nodes])

    def below(self, nodes: np.ndarray) -> list[np.ndarray]:
        """``nodes``, then their children, then their grandchildren, and so on."""
        levels, first = [nodes], self.questions["first"]
        while len(children := runs(first[levels[-1]], self.branches[levels[-1]])):
            levels.append(children)
        return levels

    @cached_property
    def levels(self) -> list[np.ndarray]:
        """The nodes at each depth. What pruning cut off is in none."""
        return self.below(np.arange(self.n_roots))

    @cached_property
    def nodes(self) -> np.ndarray:
        """Every node, level by level."""
        return np.concatenate(self.levels)

    @cached_property
    def leaves(self) -> np.ndarray:
        return self.nodes[self.branches[self.nodes] == 0]

    @cached_property
    def parent(self) -> np.ndarray:
        """Each node's parent, or itself if it has none."""
        parent = np.arange(len(self.stats))
        parent[self.nodes[self.n_roots :]] = np.repeat(self.nodes, self.branches[self.nodes])
        return parent

    @cached_property
    def root(self) -> np.ndarray:
        """Each node's root, or 0 if it was cut off."""
        root = np.zeros(len(self.stats), dtype=np.int64)
        root[: self.n_roots] = range(self.n_roots)
        for level in self.levels[1:] if self.n_roots > 1 else ():
            root[level] = root[self.parent[level]]
        return root

    @cached_property
    def depth(self) -> np.ndarray:
        depth = np.zeros(len(self.stats), dtype=np.int64)
        depth[self.nodes] = np.repeat(np.arange(len(self.levels)), list(map(len, self.levels)))
        return depth

    def over_leaves(self, amounts: np.ndarray) -> np.ndarray:
        """For each node, the sum of ``amounts`` over the leaves under it."""
        sums = np.where(self.branches == 0, amounts, 0.0)
        for level in self.levels[:0:-1]:
            np.add.at(sums, self.parent[level], sums[level])
        return sums

    # Contents.

    @property
    def n_classes(self) -> int | None:
        return None if self.classes is None else len(self.classes)

    @cached_property
    def weight(self) -> np.ndarray:
        """How many training rows reached each node."""
        return self.stats[:, 0] if self.classes is None else total(self.stats)

    @cached_property
    def share(self) -> np.ndarray:
        """The same, as a fraction of the rows at the node's root."""
        return self.weight / self.weight[self.root]

    @cached_property
    def impurity(self) -> np.ndarray:
        if self.classes is None:
            return self.stats[:, 2]
        return gini(self.stats) if self.measure == "gini" else entropy(self.stats)

    @cached_property
    def errors(self) -> np.ndarray:
        """How many of its training rows each node of a classifier would get wrong as a leaf."""
        return self.weight - largest(self.stats)

    @cached_property
    def value(self) -> np.ndarray:
        """What each node predicts: class shares, or a mean. An empty leaf follows its parent."""
        if self.classes is None:
            return self.stats[:, 1:2]
        value = shares(self.stats)
        if len(empty := np.flatnonzero(self.weight == 0)):
            value[empty] = value[self.parent[empty]]
        return value

    @cached_property
    def decision(self) -> np.ndarray:
        return self.decide(self.value)

    def decide(self, value: np.ndarray) -> np.ndarray:
        """From shares to the code of the majority class (the first, in a tie), or to the mean."""
        if self.classes is None:
            return value[..., 0]
        return np.argmax(value >= largest(value)[..., None] - 1e-9, axis=-1)

    # Travel.

    def answer(self, values: np.ndarray, rows: np.ndarray, nodes: np.ndarray) -> np.ndarray:
        """Where each row goes from its node, which is no leaf: a child, STAY or SPREAD."""
        questions = self.questions
        cells = values[rows, questions["column"][nodes]]
        threshold, first = questions["threshold"][nodes], questions["first"][nodes]
        child = first + (cells > threshold)
        if len(odd := (np.isnan(cells) | np.isnan(threshold)).nonzero()[0]):
            child[odd] = questions["otherwise"][nodes[odd]]
            if len(self.route_keys):
                keys = first[odd] * ROUTE + np.fmax(cells[odd], 0).astype(np.int64)
                at = np.searchsorted(self.route_keys[:-1], keys)
                found = self.route_keys[at] == keys
                child[odd[found]] = self.route_children[at[found]]
        return child

    def step(
        self, values: np.ndarray, visits: Visits, training: bool = False
    ) -> tuple[Visits, Visits]:
        """Move visits down one level. Returns those that ended where they were, and the rest.

        A spread row is shared out as the training rows were, which in ``training`` are these.
        """
        inner = self.branches[visits.nodes] > 0
        ended, visits = visits.where(~inner), visits.where(inner)
        child = self.answer(values, visits.rows, visits.nodes)
        moved = Visits(visits.rows, child, visits.weights)
        if child.min(initial=0) >= 0:
            return ended, moved
        moved, spread = moved.where(child >= 0), visits.where(child == SPREAD)
        if training:
            both = Visits.join([moved, visits.where(child >= 0)])
            mass = np.bincount(both.nodes, both.weights, len(self.stats))
        else:
            mass = self.weight
        used, first = np.flatnonzero(mass), self.questions["first"][spread.nodes]
        start, stop = np.searchsorted(used, [first, first + self.branches[spread.nodes]])
        children = used[runs(start, stop - start)]
        rows, nodes, weights = (np.repeat(part, stop - start) for part in spread)
        spread = Visits(rows, children, weights * mass[children] / mass[nodes])
        return Visits.join([ended, visits.where(child == STAY)]), Visits.join([moved, spread])

    def walk(
        self, values: np.ndarray, visits: Visits, training: bool = False
    ) -> Iterator[tuple[Visits, Visits]]:
        """For each level from ``visits`` down: all its visits, and those that end there."""
        while len(visits.rows):
            ended, moved = self.step(values, visits, training)
            yield visits, ended
            visits = moved

    def ends(self, values: np.ndarray, visits: Visits, training: bool = False) -> Visits:
        """Where the visits end."""
        return Visits.join([ended for _, ended in self.walk(values, visits, training)] or [visits])

    @cached_property
    def _by_threshold(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each node's column, threshold and first child. Any other kind of node leads to itself."""
        asked = self.questions
        plain = (self.branches > 0) & ~np.isnan(asked["threshold"])
        threshold = np.where(plain, np.minimum(asked["threshold"], LARGEST), np.inf)
        return (
            asked["column"].copy(),
            threshold,
            np.where(plain, asked["first"], np.arange(len(asked))),
        )

    @cached_property
    def _stand_in(self) -> np.ndarray:
        """For a missing number: infinity at a node that sends it right, and otherwise NaN."""
        nodes = np.arange(len(self.stats))
        child = self.answer(np.full((1, len(self.columns)), np.nan), 0 * nodes, nodes)
        return np.where(child > self.questions["first"], np.inf, np.nan)

    @cached_property
    def _spreads(self) -> bool:
        return bool((self.questions["otherwise"] == SPREAD).any())

    def _head_start(self, values: np.ndarray, roots: np.ndarray | int) -> np.ndarray:
        """How far each row gets by thresholds alone, which needs none of the care of ``step``."""
        nodes, gaps = np.full(len(values), roots), np.isnan(values.max())
        if gaps and self._spreads:
            return nodes
        column, threshold, first = self._by_threshold
        if np.isfortran(values):  # column after column, as from a DataFrame
            cells, width, column = values.T.ravel(), 1, column * len(values)
        else:
            cells, width = values.ravel(), values.shape[1]
        for rows in _batches(len(values)):
            at = nodes[rows]
            while len(rows):
                starts, get = rows * width, pick if len(rows) > 500 else getitem  # the quicker
                for _ in range(5):
                    cell = get(cells, starts + get(column, at))
                    if gaps:
                        cell = np.fmin(cell, get(self._stand_in, at))
                    at = get(first, at) + (cell > get(threshold, at))
                nodes[rows] = at
                moving = (get(first, at) != at).nonzero()[0]
                rows, at = rows[moving], at[moving]
        return nodes

    def leaf_of(self, values: np.ndarray, roots: np.ndarray | int = 0) -> np.ndarray:
        """The node where each row ends, starting from its root, in trees that spread no rows."""
        nodes = self._head_start(values, roots)
        if len(rows := self.branches[nodes].nonzero()[0]):
            ended = self.ends(values, Visits(rows, nodes[rows], np.ones(len(rows))))
            nodes[ended.rows] = ended.nodes
        return nodes

    def predict(self, values: np.ndarray, roots: np.ndarray | int = 0) -> np.ndarray:
        """Each row's class shares, or its mean in a column."""
        if not self._spreads:
            return self.value.take(self.leaf_of(values, roots), axis=0)
        result, start = (
            np.empty((self.value.shape[1], len(values))),
            self._head_start(values, roots),
        )
        for batch in _batches(len(values)):
            rows, nodes, weights = self.ends(
                values, Visits(batch, start[batch], np.ones(len(batch)))
            )
            for line, part in zip(result, self.value.T, strict=True):
                line[batch] = np.bincount(rows - batch[0], weights * part[nodes])
        return result.T

    def guess(self, values: np.ndarray, roots: np.ndarray | int = 0) -> np.ndarray:
        """Each row's class code, or its mean."""
        if self._spreads:
            return self.decide(self.predict(values, roots))
        return self.decision[self.leaf_of(values, roots)]


def ask(n: int, **fields: object) -> np.ndarray:
    """``n`` questions, such as ``ask(1, column=3, threshold=2.5, branches=2)``."""
    questions = np.zeros(n, QUESTION)
    for name, value in {"threshold": np.nan, **fields}.items():
        questions[name] = value
    return questions


def midpoint(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Halfway, and always at least ``low`` and below ``high``, however close the two are.

    Rounding to 14 digits makes halfway from 0.1 to 0.7 come out as 0.4, not 0.39999999999999997.
    """
    with np.errstate(all="ignore"):
        scale = 10.0 ** (13 - np.floor(np.log10(np.maximum(abs(low), abs(high)))))
        half = low / 2 + high / 2
        rounded = np.round(half * scale) / scale
        half = np.where(abs(rounded - half) < high / 1000 - low / 1000, rounded, half)
    return np.where((low <= half) & (half < high), half, low)


def _batches(n: int) -> Iterator[np.ndarray]:
    return (np.arange(start, min(start + BATCH, n)) for start in range(0, n, BATCH))


def runs(starts: np.ndarray | int, lengths: np.ndarray) -> np.ndarray:
    """``runs([10, 20], [3, 2])`` is [10, 11, 12, 20, 21]."""
    offsets = (starts + lengths - np.add.accumulate(lengths)).repeat(lengths)
    return offsets + np.arange(len(offsets))


def pick(array: np.ndarray, places: np.ndarray) -> np.ndarray:
    """``array.ravel()[places]``, in numpy's quickest way for many places."""
    return array.take(places, mode="wrap")
