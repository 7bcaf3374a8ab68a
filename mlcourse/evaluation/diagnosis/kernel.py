"""A smooth fit that learns which columns matter. It is a reference model, for curved patterns."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from scipy.linalg import eigh, lapack
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier

from mlcourse.evaluation.diagnosis.fewer import explained
from mlcourse.evaluation.splits import mixed
from mlcourse.models.features import Scaling
from mlcourse.models.logistic import LogisticRegression
from mlcourse.models.threads import one_thread

MOST_ROWS = 10_000  # to learn from
FEW_ROWS = 1_000  # enough to weigh the columns, to choose λ, and to turn scores into chances
MOST_PAIRED = 300  # columns
CENTRES = 60  # the last fit has more on a long or wide table
WAVY_COLUMNS, PITCHES = 6, np.arange(1, 9, dtype=np.float32)
LAMS = np.logspace(-7, 0.5, 16)[:, None]  # per row


def bumps(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(1 + r) e⁻ʳ and e⁻ʳ, for the distance r from each row of ``a`` to each row of ``b``."""
    r = a @ (-2 * b.T)
    r += np.vecdot(a, a)[:, None]
    r += np.vecdot(b, b)
    np.sqrt(np.abs(r, out=r), out=r)
    np.exp(decay := -r, out=decay)
    r += 1
    return np.multiply(r, decay, out=r), decay


class Smooth:
    """Ridge regression on bumps around some of the rows, with λ by leave-one-out error.

    Bumps follow the columns together, but coarsely. Waves along the weightiest add the detail.
    """

    def __init__(
        self, z: np.ndarray, Y: np.ndarray, weights: np.ndarray, centres: int, wavy: int = 0
    ) -> None:
        self.weights = weights / np.sqrt(3 * weights @ weights)
        self.centres, self.wavy = z[:centres] * self.weights, np.argsort(-weights)[:wavy]
        self.kind = np.float32 if len(z) >= FEW_ROWS else np.float64  # a level needs few digits
        root = lapack.dpotrf(
            bumps(self.centres, self.centres)[0] + 1e-6 * np.eye(len(z[:centres]))
        )[0]
        heights = 0.7 * np.outer(self.weights[self.wavy], PITCHES**-1.5)
        basis = np.diag(np.append(np.zeros(len(root)), heights)).astype(self.kind)
        basis[: len(root), : len(root)] = lapack.dtrtri(root)[0]  # in it, the penalty is Σ θ²
        features, decay = self.features(z)
        features -= (middle := features.mean(axis=0))
        target = (Y - Y.mean(axis=0)).T.astype(self.kind)
        theta, misses = best_ridge(features @ basis, target)
        self.theta, self.error, self.left_out = (
            basis @ theta,
            np.mean(misses**2),
            Y[:FEW_ROWS] - misses.T,
        )
        self.mean = Y.mean(axis=0) - middle @ self.theta
        if not wavy:
            self.steepness = self._steepness(z, decay)

    def features(self, z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        points = (z * self.weights).clip(-1e6, 1e6)  # no bump reaches that far
        near, decay = bumps(points.astype(self.kind), self.centres.astype(self.kind))
        if not len(self.wavy):
            return near, decay
        angles = ((z[:, self.wavy].clip(-3, 3) + 3) * (np.pi / 6)).astype(np.float32)
        return np.hstack([near, np.cos(np.outer(angles, PITCHES)).reshape(len(z), -1)]), decay

    def _steepness(self, z: np.ndarray, decay: np.ndarray) -> np.ndarray:
        """The root mean square of the fit's slope along each column."""
        points, centres = (z * self.weights).astype(self.kind), self.centres.astype(self.kind)
        slopes = (
            (decay @ t)[:, None] * points - decay @ (t[:, None] * centres) for t in self.theta.T
        )
        squares = sum(np.einsum("ij,ij->j", slope, slope) for slope in slopes)
        return np.sqrt(squares / len(z)) * self.weights + 1e-100

    def __call__(self, z: np.ndarray) -> np.ndarray:
        blocks = np.array_split(z, 1 + len(z) // 1000)
        return (
            np.concatenate([self.features(block)[0] @ self.theta for block in blocks]) + self.mean
        )


def best_ridge(features: np.ndarray, Y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """At the best λ: θ, and each early row's miss had it been left out. ``Y`` is outputs × rows."""
    (m, n), kind = features.shape, features.dtype
    spread, V = eigh(features.T @ features, driver="evd", check_finite=False)
    shrink = (1 / (np.maximum(spread, 0) + m * LAMS)).astype(kind)
    thetas = shrink[:, None] * (Y @ features @ V)  # λ × outputs × features
    early = (features[:FEW_ROWS] @ V).T
    fitted = (thetas.reshape(-1, n) @ early).reshape(len(LAMS), len(Y), -1)
    leverage = shrink @ np.square(early, out=early) + 1 / m
    misses = (Y[:, :FEW_ROWS] - fitted) / np.maximum(1 - leverage[:, None], 1e-6)
    best = (misses**2).sum(axis=(1, 2)).argmin()
    return V @ thetas[best].T, misses[best]


def reweighted(z: np.ndarray, Y: np.ndarray, weights: np.ndarray) -> Iterator[Smooth]:
    """Fit again and again, weighting each column by how steeply the last fit used it."""
    for _ in range(min(3, len(weights))):
        yield (fit := Smooth(z[:FEW_ROWS], Y[:FEW_ROWS], weights, CENTRES))
        weights = fit.steepness


def in_pairs(z: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The share of y's variance, beyond chance, that each column's best product explains."""
    z, y = z[:FEW_ROWS], (y - y.mean())[:FEW_ROWS]
    if (n := z.shape[1]) > MOST_PAIRED:
        return np.zeros(n)
    shares = ((z.T * y) @ z) ** 2 / (len(y) * (y @ y) + 1e-300)
    np.fill_diagonal(shares, 0)
    return np.maximum(shares.max(axis=1) - 2 * np.log(n) / len(y), 0)


class Kernel(BaseEstimator):
    @one_thread()
    def _fit(self, X: Any, y: np.ndarray, Y: np.ndarray) -> np.ndarray:
        """Learn ``Y``, which is y in numbers. Returns the early rows, which have every class."""
        X, rng = np.asarray(X, dtype=float), np.random.default_rng(0)
        rows = mixed(np.arange(len(X)), y, is_classifier(self), rng)[:MOST_ROWS]
        self.scaling_ = Scaling.of(X.T)
        z, Y = self._scaled(X[rows]), Y[rows]
        fits = [*reweighted(z, Y, np.ones(z.shape[1]))]
        if z.shape[1] > np.clip(len(z) / 25, 2, 12):  # among so many, equal weights find nothing
            hints = explained(z, Scaling.of(Y.T)(Y.T).T) + np.mean([in_pairs(z, y) for y in Y.T], 0)
            fits += reweighted(z, Y, np.sqrt(hints + 0.01))
        weights = min(fits, key=lambda fit: fit.error).steepness
        centres = max(CENTRES, int(1.6 * len(z) ** 0.5), min(6 * z.shape[1], 200))
        self.smooth_ = Smooth(z, Y, weights, centres, WAVY_COLUMNS)
        return rows[:FEW_ROWS]

    def _scaled(self, X: Any) -> np.ndarray:
        return self.scaling_(np.asarray(X, dtype=float).T).T


class KernelRegressor(RegressorMixin, Kernel):
    def fit(self, X: Any, y: Any) -> Self:
        self.target_ = Scaling.of(y := np.asarray(y, dtype=float))
        self._fit(X, y, self.target_(y)[:, None])
        return self

    def predict(self, X: Any) -> np.ndarray:
        spread = np.nan_to_num(self.target_.std, posinf=0)
        return self.target_.mean + spread * self.smooth_(self._scaled(X))[:, 0]


class KernelClassifier(ClassifierMixin, Kernel):
    """Fits a 0/1 column per class, and turns the scores into chances by logistic regression."""

    def fit(self, X: Any, y: Any) -> Self:
        y = np.asarray(y)
        Y = (y[:, None] == np.unique(y)[1:]).astype(float)
        rows = self._fit(X, y, Y)
        self.chances_ = LogisticRegression().fit(self.smooth_.left_out, y[rows])
        self.classes_ = self.chances_.classes_
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        return self.chances_.predict_proba(self.smooth_(self._scaled(X)))

    def predict(self, X: Any) -> np.ndarray:
        return self.chances_.predict(self.smooth_(self._scaled(X)))
