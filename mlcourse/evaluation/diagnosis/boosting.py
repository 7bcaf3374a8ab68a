"""Boosted trees: many shallow trees, each fitted to what those before it left unexplained.

They are a reference model, for steps and corners that a smooth fit would blur. A column is cut only
at its quantiles, so counting the rows in each bin scores every cut. Several training sets grow side
by side, which on a small table is quicker than scikit-learn's boosting of each in turn.
"""

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.sparse import csc_array
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier

from mlcourse.inputs import Fold, numbers
from mlcourse.models.features import stacked
from mlcourse.models.logistic import answers, every_fold_has_every_class, likeliest, log_chances
from mlcourse.models.reading import (
    as_features,
    classes_and_codes,
    indicators,
    new_features,
    training_features,
)

RATE = 0.35  # the share of each tree's answer that is added
SAMPLE = 1_500  # rows that choose one tree's cuts, or a fifth of all; every row fills its leaves
BLOCK = 100_000  # cells in the folds that grow together


class Shallow(NamedTuple):
    """A tree for each training set. Node i has the children 2i and 2i + 1 in the next level."""

    cuts: list[np.ndarray]  # for each level, the last bin that goes left at each node
    leaves: np.ndarray  # outputs × leaves


class Bins:
    """Tables, sets × columns × rows, as bins. Their numbers run on from one column to the next."""

    def __init__(self, x: np.ndarray, edges: list[list[np.ndarray]]) -> None:
        sets, columns, rows = x.shape
        widths = 1 + np.max([list(map(len, own)) for own in edges], axis=0)
        self.column, self.first_width = np.repeat(np.arange(columns), widths), widths[0]
        found = [list(map(np.searchsorted, *pair)) for pair in zip(edges, x, strict=True)]
        self.cells = (np.array(found).mT + np.cumsum(widths) - widths).astype(np.int32, order="C")
        self.roots = np.arange(sets)[:, None].repeat(rows, axis=1)
        self.places = columns * np.arange(sets * rows).reshape(sets, rows)

    def descend(self, nodes: np.ndarray, cuts: np.ndarray) -> np.ndarray:
        """Move each row from its node to a child."""
        asked = self.places + self.column[cuts].take(nodes)
        return 2 * nodes + (self.cells.take(asked) > cuts.take(nodes))

    def grow(
        self, misses: np.ndarray, rows: slice, depth: int, least: int
    ) -> tuple[list[np.ndarray], np.ndarray]:
        """The cuts that most lower the squared misses of ``rows``, and every row's leaf."""
        cells, size, nodes, cuts = self.cells[:, rows], len(self.column), self.roots, []
        amounts = np.column_stack([np.ones(nodes[:, rows].size), *map(np.ravel, misses[..., rows])])
        ones, ends = (
            np.ones(cells.size),
            np.arange(0, cells.size + 1, cells.shape[2], dtype=np.int32),
        )
        for level in range(depth):
            # A 1 for each row in each of its node's bins: one product sums all amounts in all bins.
            places = cells + size * nodes[:, rows, None].astype(np.int32)
            shape = size * len(cells) << level, len(amounts)
            sums = csc_array((ones, places.ravel(), ends), shape) @ amounts
            sums = sums.T.copy().reshape(1 + len(misses), -1, size)
            cuts.append(self.best_cuts(sums.cumsum(axis=2, out=sums), least))
            nodes = self.descend(nodes, cuts[-1])
        return cuts, nodes

    def best_cuts(self, sums: np.ndarray, least: int) -> np.ndarray:
        """``sums`` are each node's rows, and then misses, up to each bin and through all columns.

        Measured from the node's mean, the misses of a whole column add up to 0, and so drop out.
        """
        no_cut = self.first_width - 1
        rows = sums[0, :, no_cut, None]
        means = sums[1:, :, no_cut, None] / np.maximum(rows, 1)
        left, excess = sums[0] - rows * self.column, sums[1:] - means * sums[0]
        gain, pairs = np.einsum("knb,knb->nb", excess, excess), left * (rows - left)
        gain *= (pairs >= least * np.maximum(rows - least, least)) / (pairs + 1e-9)
        # Of gains that are equal but for rounding, the first wins. A gain of only rounding is 0.
        top = gain.max(axis=1, keepdims=True)
        best = (gain >= top * (1 - 1e-9)).argmax(axis=1)
        return np.where(top[:, 0] > 1e-15 * (means[..., 0] ** 2).sum(axis=0), best, no_cut)


def plan(m: int) -> tuple[int, int, int, int]:
    """For m rows: the number of trees, their depth, the least rows in a leaf, and the bins."""
    rounds = min(max(int(1.3 * m**0.5), 12), max(45, m // 100), 100)
    least, bins = min(max(m // 20, 3), 10), min(max(m // 8, 32), 100)
    return rounds, 3 + (m > 1_000) + (m > 8_000), least, bins


def quantiles(x: np.ndarray) -> list[list[np.ndarray]]:
    """The edges of the bins of each set's columns, halfway between two of their values."""
    m, ordered = x.shape[-1], np.sort(x)
    *_, count = plan(m)
    places = np.arange(count) * (m - 1) // count
    edges = ordered[..., places] / 2 + ordered[..., np.minimum(places + 1, m - 1)] / 2
    return [list(map(np.unique, own)) for own in edges]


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
        return indicators(y).astype(float) if is_classifier(self) else y[None]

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
