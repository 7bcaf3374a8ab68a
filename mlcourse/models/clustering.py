"""k-means: give each point to its nearest centre, move each centre to its points' mean, repeat.

The restarts run side by side, so ``centres`` has shape (runs, k, columns).
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

import numpy as np
from numpy.random import Generator, RandomState
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)

from mlcourse.models.points import (
    blocks,
    check_effort,
    check_groups,
    generator,
    middle_row,
    new_points,
    shaped,
    training_points,
)
from mlcourse.models.threads import one_thread

TIE = 1e-8  # two values this close, as a share of their size, may differ only by rounding


@lru_cache(maxsize=64)
def handicap(count: int) -> np.ndarray:
    """Factors just over 1 that give a tie to the first candidate, however it was rounded."""
    return 1 + TIE * np.arange(count)


class Cloud:
    """Points laid out so that one matrix product gives |x − c|² = |x|² − 2 x·c + |c|² for all."""

    def __init__(self, X: np.ndarray) -> None:
        self.X = X
        self.terms = np.ones((X.shape[1] + 2, len(X)))  # a column per point: x, 1, |x|²
        self.terms[:-2] = X.T
        self.terms[-1] = np.einsum("ij,ij->i", X, X)
        self.doubtful = 1e-6 * self.terms[-1]  # in a squared distance this small, the sum cancels

    def squared_distances(
        self, centres: np.ndarray, rows: slice = slice(None)
    ) -> tuple[np.ndarray, np.ndarray]:
        """From each centre to each point, (k, runs, points), and from each point's nearest."""
        runs, k, n = centres.shape
        flat, terms = centres.swapaxes(0, 1).reshape(-1, n), self.terms[:, rows]
        factors = np.empty((k * runs, n + 2))  # a row per centre: −2c, |c|², 1
        factors[:, :-2], factors[:, -2], factors[:, -1] = -2 * flat, np.vecdot(flat, flat), 1
        squared = (factors @ terms).reshape(k, runs, -1)
        least = squared.min(axis=0)
        if (doubts := least <= self.doubtful[rows]).any():  # measure those points directly
            (close,) = doubts.any(axis=0).nonzero()
            exact = cdist(flat, self.X[rows][close], "sqeuclidean").reshape(k, runs, -1)
            squared[..., close], least[..., close] = exact, exact.min(axis=0)
        return squared, least

    def assign(self, centres: np.ndarray) -> np.ndarray:
        """The index of each point's nearest centre, the first of any that tie: (runs, points)."""
        runs, k, _ = centres.shape
        countdown = np.arange(k, 0, -1, dtype=np.min_scalar_type(k))[:, None, None]
        labels = np.empty((runs, len(self.X)), dtype=countdown.dtype)
        for rows in blocks(len(self.X), runs * k):
            squared, least = self.squared_distances(centres, rows)
            nearest = (squared <= least * (1 + TIE)).view(np.uint8)
            labels[:, rows] = k - (nearest * countdown).max(axis=0)  # argmin, but much faster
        return labels


def totals_of(terms: np.ndarray, labels: np.ndarray, k: int) -> np.ndarray:
    """Each cluster's sums of its points' terms x, 1 and |x|²: (runs, k, columns + 2)."""
    index = np.arange(k, dtype=labels.dtype)[:, None]
    totals = np.zeros((len(labels) * k, len(terms)))
    for rows in blocks(terms.shape[1], len(totals)):
        members = (labels[:, None, rows] == index).reshape(len(totals), -1)
        totals += members.astype(float) @ terms[:, rows].T
    return totals.reshape(len(labels), k, -1)


def retotal(terms: np.ndarray, totals: np.ndarray, old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """The totals once the labels have changed. Of many points, count only the few that moved."""
    k = totals.shape[1]
    if terms.size > 10_000 and np.count_nonzero(moved := (old != new).any(axis=0)) < len(moved) / 2:
        movers, after, before = (array.compress(moved, axis=1) for array in (terms, new, old))
        came, went = totals_of(movers, after, k), totals_of(movers, before, k)
        if (went[..., -1] < totals[..., -1] / 2).all():  # taking more may leave only rounding error
            return totals + came - went
    return totals_of(terms, new, k)


def squared_errors(X: np.ndarray, centres: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each point's squared distance to its own centre. Their sum is the inertia."""
    offsets = centres.T.take(labels, axis=1)
    offsets -= X.T
    return np.einsum("ij,ij->j", offsets, offsets)


def plus_plus(cloud: Cloud, k: int, runs: int, rng: Generator) -> np.ndarray:
    """Greedy k-means++ starts.

    For each new centre, draw a few points with odds in proportion to their squared distance from
    the centres so far, and keep the one that lowers the inertia most.
    """
    X, tries, each = cloud.X, 2 + int(np.log(k)), np.arange(runs)
    chosen = [rng.integers(len(X), size=runs)]
    _, gaps = cloud.squared_distances(X[chosen[0], None])
    for _ in range(1, k):
        odds = gaps.cumsum(axis=1)
        draws = (1 - rng.random((runs, tries))) * odds[:, -1:]
        drawn = np.array([row.searchsorted(draw) for row, draw in zip(odds, draws, strict=True)])
        after, _ = cloud.squared_distances(X[drawn])
        np.minimum(after, gaps, out=after)
        best = (after.sum(axis=2).T * handicap(tries)).argmin(axis=1)
        chosen.append(drawn[each, best])
        gaps = after[best, each]
    return X[np.array(chosen).T]


def fill_empty(X: np.ndarray, centres: np.ndarray, labels: np.ndarray) -> None:
    """Give each empty cluster the worst-served point that another can spare, and its twins."""
    errors, member = squared_errors(X, centres, labels), np.zeros(len(centres), dtype=int)
    for empty in np.setdiff1d(np.arange(len(centres)), labels):
        member[labels] = np.arange(len(X))
        varied = np.bincount(labels, weights=(X[member[labels]] != X).any(axis=1)) > 0
        spare = np.where(varied[labels], errors, -1)
        worst = np.argmax(spare >= spare.max() / (1 + TIE))
        labels[(X[worst] == X).all(axis=1)] = empty


@dataclass(frozen=True)
class Run:
    """One restart: its centres at the start and after each iteration, and where it ended."""

    history: np.ndarray
    labels: np.ndarray
    inertia: float


def lloyd(cloud: Cloud, centres: np.ndarray, max_iter: int, tol: float) -> list[Run]:
    """Lloyd's algorithm from each start, until no point changes cluster."""
    X, (runs, k, _) = cloud.X, centres.shape
    history, iterations = [centres], np.zeros(runs, dtype=int)
    labels = cloud.assign(centres)
    small_move = tol * X.var(axis=0).mean() if tol else 0
    live, totals = np.arange(runs), totals_of(cloud.terms, labels, k)
    while len(history) <= max_iter:
        if not totals[..., -2].all():
            for run in live[~totals[..., -2].all(axis=1)]:
                fill_empty(X, centres[run], labels[run])
            totals = totals_of(cloud.terms, labels[live], k)
        means = totals[..., :-2] / totals[..., -2:-1]
        old, new = labels[live], cloud.assign(means)
        unsettled = (new != old).any(axis=1)
        if tol:
            unsettled &= ((means - centres[live]) ** 2).sum(axis=(1, 2)) > small_move
        centres = centres.copy()
        centres[live], labels[live], iterations[live] = means, new, len(history)
        history.append(centres)
        if not (live := live[unsettled]).size:
            break
        totals = retotal(cloud.terms, totals[unsettled], old[unsettled], new[unsettled])
    paths = np.array(history).swapaxes(0, 1)
    return [
        Run(path[: last + 1], own, float(squared_errors(X, path[last], own).sum()))
        for path, last, own in zip(paths, iterations, labels, strict=True)
    ]


def best_run(runs: list[Run]) -> Run:
    """The first of the runs with the lowest inertia."""
    return runs[np.argmin([run.inertia for run in runs] * handicap(len(runs)))]


def nearest_centre(X: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """The index of each point's nearest centre, for one set of centres."""
    origin = centres[0]
    return Cloud(X - origin).assign(centres[None] - origin)[0].astype(int)


class KMeans(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):
    """Split the rows into ``n_clusters`` groups, each gathered closely around its mean.

    ``init`` is "k-means++", "random" (rows drawn evenly) or an array of centres. Of ``n_init``
    restarts, the one with the lowest inertia is kept. A run ends when no point changes cluster,
    or when the centres' squared moves add up to ``tol`` times the columns' mean variance or less.
    Distances are in the columns' own units: nothing is standardised.

    Fitting sets ``cluster_centers_``, ``labels_``, ``inertia_``, ``n_iter_``, ``inertias_`` (one
    per restart) and ``history_`` (the kept run's centres at the start and after each iteration).
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: str | ArrayLike = "k-means++",
        n_init: int = 10,
        max_iter: int = 300,
        tol: float = 0.0,
        random_state: int | RandomState | None = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    @one_thread()
    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        check_effort(self.n_init, self.max_iter, self.tol)
        points = training_points(self, X)
        origin = middle_row(points)
        cloud = Cloud(points - origin)
        check_groups(cloud.X, "n_clusters", self.n_clusters)
        runs = lloyd(cloud, self._starts(cloud, origin), self.max_iter, self.tol)
        best = best_run(runs)
        self.history_ = best.history + origin
        self.cluster_centers_ = self.history_[-1].copy()
        self.labels_ = best.labels.astype(int)
        self.inertia_ = best.inertia
        self.inertias_ = np.array([run.inertia for run in runs])
        self.n_iter_ = len(best.history) - 1
        self._n_features_out = self.n_clusters
        return self

    def _starts(self, cloud: Cloud, origin: np.ndarray) -> np.ndarray:
        k, (m, n) = self.n_clusters, cloud.X.shape
        if not isinstance(self.init, str):
            return shaped("init", self.init, (k, n))[None] - origin
        rng = generator(self.random_state)
        if self.init == "k-means++":
            batches = (range(self.n_init)[batch] for batch in blocks(self.n_init, m))
            return np.concatenate([plus_plus(cloud, k, len(batch), rng) for batch in batches])
        if self.init == "random":
            return cloud.X[np.array([rng.choice(m, k, replace=False) for _ in range(self.n_init)])]
        raise ValueError(f"init must be 'k-means++', 'random' or an array, not {self.init!r}.")

    @one_thread()
    def predict(self, X: ArrayLike) -> np.ndarray:
        """The index of each row's nearest centre."""
        return nearest_centre(new_points(self, X), self.cluster_centers_)

    def transform(self, X: ArrayLike) -> np.ndarray:
        """The distance from each row to each centre, for use as features."""
        return cdist(new_points(self, X), self.cluster_centers_)

    def score(self, X: ArrayLike, y: Any = None) -> float:
        """Minus the inertia of X, so that higher is better."""
        points, centres = new_points(self, X), self.cluster_centers_
        return -float(squared_errors(points, centres, nearest_centre(points, centres)).sum())
