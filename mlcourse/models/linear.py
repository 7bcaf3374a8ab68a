"""Polynomial regression with a penalty λ (ridge regression)."""

from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin

from mlcourse.inputs import Fold, numbers
from mlcourse.models.features import Scaling, expand, ignoring_rounding, stacked, term_count
from mlcourse.models.polynomial import PolynomialModel
from mlcourse.models.reading import as_features
from mlcourse.models.threads import one_thread
from mlcourse.models.triangle import triangle

BLOCK = 60_000  # values handled at once: enough to hide Python's overhead, and they stay in cache


def ridge(A: np.ndarray, b: np.ndarray, lams: Sequence[float]) -> np.ndarray:
    """For each λ, the θ that minimises |Aθ − b|² + λ|θ|².

    With A = U S Vᵀ that is θ = V (S / (S² + λ)) Uᵀ b, so one SVD serves every λ.
    """
    U, s, Vt = np.linalg.svd(A, full_matrices=False)
    s = s[..., None, :]
    real = s > 1e-13 * s[..., :1]  # smaller ones are rounding error on a redundant feature
    shrink = real * s / (s**2 + np.asarray(lams)[:, None] + ~real)
    return (shrink * (b[..., None, :] @ U)) @ Vt


class Compressed:
    """A training set boiled down, by a QR decomposition, to a triangle with the same best fit.

    The first term is the constant 1, so the triangle's first row holds the means and the rest
    describes centred data. Lower degrees come first, so its top left corner serves for those.
    """

    def __init__(self, terms: np.ndarray, y: np.ndarray) -> None:
        R, rows = triangle(terms, y), y.shape[-1]
        means = R[..., :1, 1:] / R[..., :1, :1]
        self.mean, self.y_mean = means[..., :-1], means[..., -1]
        centred, self.b = R[..., 1:, 1:-1], R[..., 1:, -1]
        with np.errstate(over="ignore"):
            std = np.sqrt((centred**2).sum(axis=-2, keepdims=True) / rows)
        self.std = ignoring_rounding(std, self.mean)
        self.A = centred / self.std

    def theta(self, count: int, lams: Sequence[float]) -> np.ndarray:
        """For each λ, the weights of the first ``count`` standardised features."""
        return ridge(self.A[..., :count, :count], self.b[..., :count], lams)

    def weights(self, count: int, lams: Sequence[float]) -> np.ndarray:
        """The same fits as weights on the raw terms, the constant's first."""
        slopes = self.theta(count, lams) / self.std[..., :count]
        intercept = self.y_mean - np.vecdot(slopes, self.mean[..., :count])
        return np.concatenate([intercept[..., None], slopes], axis=-1)


class PolynomialRegression(RegressorMixin, PolynomialModel):
    """Minimises (1/2m) Σ (h − y)² + (λ/2m) Σ θⱼ², where the intercept goes unpenalised.

    The columns are standardised, expanded to every product of up to ``degree`` of them, and
    standardised again, so that λ presses equally on every feature. After those steps it gives the
    numbers of scikit-learn's ``Ridge(alpha=lam)``, in ``coef_`` and ``intercept_``.
    """

    def __init__(self, degree: int = 1, lam: float = 0.0) -> None:
        self.degree = degree
        self.lam = lam

    @one_thread()
    def fit(self, X: Any, y: Any) -> Self:
        x, y = self._training_data(X, y)
        self._inputs = Scaling.of(x)
        terms = expand(self._inputs(x), self.degree)
        data = Compressed(terms, numbers(y, "y"))
        self._terms = Scaling(data.mean.T, data.std.T)
        self.coef_ = data.theta(len(terms) - 1, [self.lam])[0]
        self.intercept_ = data.y_mean.item()
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self._scores(X)

    def predict_path(
        self,
        X: Any,
        y: np.ndarray,
        folds: Sequence[Fold],
        param: str | None,
        values: Sequence[Any],
        probability: bool = False,
    ) -> Iterator[Iterator[np.ndarray]]:
        """Every λ or every degree from one decomposition per fold; see ``evaluation.sweeps``."""
        degrees, lams = self._settings(param, values)
        x = as_features(X)
        counts = [term_count(len(x), degree) for degree in degrees]
        for rows, m in stacked(folds, BLOCK // max(counts)):
            chosen = x.take(rows, axis=1).swapaxes(0, 1)
            terms = expand(Scaling.of(chosen[..., :m])(chosen), max(degrees))
            data = Compressed(terms[..., :m], y[rows[:, :m]])
            weights = np.zeros((len(rows), len(degrees), len(lams), max(counts)))
            for i, count in enumerate(counts):
                weights[:, i, :, :count] = data.weights(count - 1, lams)
            yield from map(_in_blocks, weights.reshape(len(rows), len(values), -1), terms)


def _in_blocks(weights: np.ndarray, terms: np.ndarray) -> Iterator[np.ndarray]:
    step = max(1, BLOCK // terms.shape[1])
    return (weights[start : start + step] @ terms for start in range(0, len(weights), step))
