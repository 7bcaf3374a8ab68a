"""Boosted trees: many shallow trees, each fitted to what those before it left unexplained.

They are a reference model, for steps and corners that a smooth fit would blur. A column is cut only
at its quantiles, so counting the rows in each bin scores every cut. Several training sets grow side
by side, which on a small table is ten times quicker than scikit-learn's boosting of each in turn.
"""

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier

from mlcourse.inputs import Fold, numbers
from mlcourse.models.features import stacked
from mlcourse.models.logistic import answers, every_fold_has_every_class, likeliest, log_chances
from mlcourse.models.reading import as_features, classes_and_codes, new_features, training_features

RATE = 0.35  # the share of each tree's answer that is added
SAMPLE = 1_500  # rows that choose one tree's cuts, or a fifth of all; every row fills its leaves
BLOCK = 100_000  # cells in the folds that grow together


class Shallow(NamedTuple):
    """A tree for each training set. Node i has the children 2i and 2i + 1 in the next level."""

    cuts: list[np.ndarray]  # for each level, the last bin that goes left at each node
    leaves: np.ndarray  # outputs × leaves


class Bins:
    """Tables, sets × columns × rows, as bins. Their numbers run on from one column to the next."""

    def __init__(self, x: np.ndarray, edges: np.ndarray) -> None:
        (sets, self.columns, rows), self.width = x.shape, edges.shape[-1] + 1
        found = [list(map(np.searchsorted, *pair)) for pair in zip(edges, x, strict=True)]
        self.cells = np.array(found) + self.width * np.arange(self.columns)[:, None]
        self.roots = np.arange(sets)[:, None].repeat(rows, axis=1)
        self.places = self.roots * (self.columns * rows) + np.arange(rows)

    def descend(self, nodes: np.ndarray, cuts: np.ndarray) -> np.ndarray:
        """Move each row from its node to a child."""
        asked = self.places + (cuts // self.width * nodes.shape[1]).take(nodes)
        return 2 * nodes + (self.cells.take(asked) > cuts.take(nodes))

    def grow(
        self, misses: np.ndarray, rows: slice, depth: int, least: int
    ) -> tuple[list[np.ndarray], np.ndarray]:
        """The cuts that most lower the squared misses of ``rows``, and every row's leaf."""
        weights = misses[:, :, None, rows].repeat(self.columns, axis=2).reshape(len(misses), -1)
        nodes, cuts, size = self.roots, [], self.columns * self.width
        for level in range(depth):
            cells = (self.cells[..., rows] + size * nodes[:, None, rows]).ravel()
            shape = len(nodes) << level, self.columns, self.width
            left, *sums = (
                np.bincount(cells, amounts, shape[0] * size).reshape(shape).cumsum(2, float)
                for amounts in (None, *weights)
            )
            whole = np.maximum(left[:, :1, -1:], 2 * least)
            share, pairs = left / whole, left * (left[:, :1, -1:] - left)
            gain = sum((part - share * part[:, :1, -1:]) ** 2 for part in sums)
            gain *= (pairs >= least * (whole - least)) / (pairs + 1e-9)  # both sides have enough
            gain = np.reshape(gain, (len(left), size))
            # Of cuts that are equal but for rounding, the first. With none, every row goes left.
            top = gain.max(axis=1, keepdims=True)
            best = (gain >= top * (1 - 1e-9)).argmax(axis=1)
            cuts.append(np.where(top[:, 0] > 0, best, self.width - 1))
            nodes = self.descend(nodes, cuts[-1])
        return cuts, nodes


def plan(m: int) -> tuple[int, int, int, int]:
    """For m rows: the number of trees, their depth, the least rows in a leaf, and the bins."""
    rounds = min(max(int(1.3 * m**0.5), 12), max(45, m // 100), 100)
    return (
        rounds,
        3 + (m > 1_000) + (m > 8_000),
        min(max(m // 20, 3), 10),
        min(max(m // 8, 32), 100),
    )


def quantiles(x: np.ndarray) -> np.ndarray:
    """The edges of each column's bins, halfway between two of its values."""
    m, ordered = x.shape[-1], np.sort(x)
    *_, count = plan(m)
    places = np.arange(count) * (m - 1) // count
    return ordered[..., places] / 2 + ordered[..., np.minimum(places + 1, m - 1)] / 2


def boost(
    bins: Bins, Y: np.ndarray, classifies: bool
) -> tuple[np.ndarray, list[Shallow], np.ndarray]:
    """Learn from the first rows, whose targets are ``Y``: outputs × sets × rows.

    Returns the starting score, the trees, and all rows' scores.
    """
    (outputs, sets, m), start = Y.shape, Y.mean(axis=2, keepdims=True)
    if classifies:
        start = np.log(start / (1 - start) if outputs == 1 else start)
    scores, trees = start.repeat(bins.roots.shape[1], axis=2), []
    (rounds, depth, least, _), stride = plan(m), min(5, -(-m // SAMPLE))
    for turn in range(rounds):
        h = np.exp(log_chances(scores[..., :m])[-outputs:]) if classifies else scores[..., :m]
        misses = Y - h
        cuts, leaf = bins.grow(misses, slice(turn % stride, m, stride), depth, least)
        sums, sizes = (
            np.array(
                [np.bincount(leaf[:, :m].ravel(), line.ravel(), sets << depth) for line in lines]
            )
            for lines in (misses, h * (1 - h) if classifies else np.ones_like(h))
        )
        trees.append(Shallow(cuts, RATE * sums / (sizes + 0.5)))  # a Newton step, damped
        scores += trees[-1].leaves.take(leaf, axis=1)
    return start, trees, scores


def shuffled(m: int) -> np.ndarray:
    """An order for the training rows, so that every nth of them is a fair sample."""
    return np.random.default_rng(0).permutation(m)


class Boosted(BaseEstimator):
    def _targets(self, y: np.ndarray) -> np.ndarray:
        """y itself, or a line of 0s and 1s for each class code. Two classes need only one."""
        if not is_classifier(self):
            return y[None]
        codes = np.arange(y.max() + 1)[:, None]
        return (y == (codes[1:] if len(codes) == 2 else codes)).astype(float)

    def _fit(self, x: np.ndarray, y: np.ndarray) -> Self:
        order, self.edges_ = shuffled(len(y)), quantiles(x[None])
        bins, Y = Bins(x[None, :, order], self.edges_), self._targets(y)[:, None, order]
        self.start_, self.trees_, _ = boost(bins, Y, is_classifier(self))
        return self

    def _scores(self, X: Any) -> np.ndarray:
        bins = Bins(new_features(self, X)[None], self.edges_)
        scores = self.start_
        for cuts, leaves in self.trees_:
            scores = scores + leaves.take(reduce(bins.descend, cuts, bins.roots), axis=1)
        return scores[:, 0]

    def predict_path(
        self,
        X: Any,
        y: np.ndarray,
        folds: Sequence[Fold],
        param: None,
        values: Sequence[None],
        probability: bool = False,
    ) -> Iterator[list[np.ndarray]] | None:
        """Folds side by side; see ``evaluation.sweeps``."""
        x, Y, classifies = as_features(X), self._targets(y), is_classifier(self)
        if classifies and not every_fold_has_every_class(y, folds):
            return None

        def side_by_side(rows: np.ndarray, m: int) -> Iterator[list[np.ndarray]]:
            order = np.append(shuffled(m), range(m, rows.shape[1]))
            tables = x.take(rows[:, order], axis=1).swapaxes(0, 1)
            bins = Bins(tables, quantiles(tables[..., :m]))
            scores = boost(bins, Y[:, rows[:, order[:m]]], classifies)[2][..., order.argsort()]
            for own in scores.swapaxes(0, 1):
                yield [answers(own[:, None], probability) if classifies else own]

        return (
            line for rows, m in stacked(folds, BLOCK // len(x)) for line in side_by_side(rows, m)
        )


class BoostedRegressor(RegressorMixin, Boosted):
    def fit(self, X: Any, y: Any) -> Self:
        x, y = training_features(self, X, y)
        return self._fit(x, numbers(y, "y"))

    def predict(self, X: Any) -> np.ndarray:
        return self._scores(X)[0]


class BoostedClassifier(ClassifierMixin, Boosted):
    def fit(self, X: Any, y: Any) -> Self:
        x, y = training_features(self, X, y)
        self.classes_, codes = classes_and_codes(y)
        return self._fit(x, codes)

    def predict_proba(self, X: Any) -> np.ndarray:
        return np.exp(log_chances(self._scores(X))).T

    def predict(self, X: Any) -> np.ndarray:
        codes = likeliest(self._scores(X))
        return self.classes_[codes]
