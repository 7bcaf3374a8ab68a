"""Logistic regression with polynomial features and a penalty λ."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin

from mlcourse.inputs import Fold
from mlcourse.models.features import Scaling, expand, stacked, term_count
from mlcourse.models.newton import Objective, Solver, minimise
from mlcourse.models.polynomial import PolynomialModel
from mlcourse.models.reading import as_features, classes_and_codes
from mlcourse.models.threads import one_thread

BLOCK = 500_000  # values of features, or a fifth as many scores, in the fits made side by side


def log_chances(scores: np.ndarray) -> np.ndarray:
    """Log-probabilities (classes × rows) from scores. One row of scores means two classes."""
    if len(scores) == 1:  # the softmax of (0, z) is the sigmoid of z
        scores = np.concatenate([np.zeros_like(scores), scores])
    scores = scores - scores.max(axis=0)
    return scores - np.log(np.exp(scores).sum(axis=0))


def likeliest(scores: np.ndarray) -> np.ndarray:
    """The class to predict. With two classes, h ≥ 0.5 predicts the second."""
    return (scores[0] >= 0).astype(int) if len(scores) == 1 else scores.argmax(axis=0)


def answers(scores: np.ndarray, probability: bool) -> np.ndarray:
    """From scores, outputs × models × rows, to each model's class for each row, or its chances."""
    return np.moveaxis(np.exp(log_chances(scores)), 0, -1) if probability else likeliest(scores)


def every_fold_has_every_class(codes: np.ndarray, folds: Sequence[Fold]) -> bool:
    classes = max(2, codes.max() + 1)
    return all(np.bincount(codes[train], minlength=classes).all() for train, _ in folds)


def _design(
    x: np.ndarray, m: int, degree: int, rough: bool = False
) -> tuple[np.ndarray, Scaling, Scaling]:
    """The features of all rows, standardised by the first ``m``; and the two scalings used.

    Rough features have single precision, unless some might overflow it.
    """
    inputs = Scaling.of(x[..., :m])
    z = inputs(x)
    small = rough and max(z.max(), -z.min()) < 1e10 ** (1 / degree)
    features = expand(z.astype(np.float32) if small else z, degree)
    terms = Scaling.of(features[..., 1:, :m], centre=True)
    features[..., 1:, m:] -= terms.mean
    features[..., 1:, :] *= 1 / terms.std
    return features, inputs, terms


class LogisticRegression(ClassifierMixin, PolynomialModel):
    """Minimises the log cost + (λ/2m) Σ θⱼ², where the intercept goes unpenalised.

    The features are those of ``PolynomialRegression``. On them it gives the numbers of
    scikit-learn's ``LogisticRegression(C=1 / lam)``, with a softmax for three or more classes.
    """

    def __init__(self, degree: int = 1, lam: float = 1.0) -> None:
        self.degree = degree
        self.lam = lam

    @one_thread()
    def fit(self, X: Any, y: Any) -> Self:
        x, y = self._training_data(X, y)
        self.classes_, codes = classes_and_codes(y)
        features, self._inputs, self._terms = _design(x, len(y), self.degree)
        theta = minimise(Objective(features[None], codes[None], [self.lam]))[0][0, 0]
        self.intercept_, self.coef_ = theta[:, 0], theta[:, 1:]
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        scores = self._scores(X)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict_proba(self, X: Any) -> np.ndarray:
        return np.exp(log_chances(self._scores(X).T)).T

    def predict(self, X: Any) -> np.ndarray:
        codes = likeliest(self._scores(X).T)
        return self.classes_[codes]

    def predict_path(
        self,
        X: Any,
        y: np.ndarray,
        folds: Sequence[Fold],
        param: str | None,
        values: Sequence[Any],
        probability: bool = False,
    ) -> Iterator[Iterator[np.ndarray]] | None:
        """Folds and λs side by side; see ``evaluation.sweeps``."""
        degrees, lams = self._settings(param, values)
        x = as_features(X)
        if not every_fold_has_every_class(y, folds):
            return None
        counts, solvers = [term_count(len(x), degree) for degree in degrees], dict[Any, Any]()

        def side_by_side(rows: np.ndarray, m: int) -> Iterator[Iterator[np.ndarray]]:
            rough = not probability and min(lams) >= 0.01 and m > 100  # a label needs few digits
            features = _design(x.take(rows, axis=1).swapaxes(0, 1), m, max(degrees), rough)[0]
            thetas = [
                theta
                for count in counts
                for theta in _along(features[:, :count, :m], y[rows[:, :m]], lams, solvers)
            ]
            for i, own in enumerate(features):
                yield map(partial(_predictions, own, probability), [theta[i] for theta in thetas])

        stacks = stacked(folds, BLOCK // max(counts))
        return (blocks for rows, m in stacks for blocks in side_by_side(rows, m))


def _along(
    features: np.ndarray, codes: np.ndarray, lams: list[float], solvers: dict[Any, Solver | None]
) -> Iterator[np.ndarray]:
    """θ for some λs at a time. Where rows are few for the weights, each starts from the last.

    Second derivatives are dear, and much alike from fit to fit, so ``solvers`` hands them on. But
    a fold never starts from another's θ: that has seen its held-out rows.
    """
    (sets, n, m), classes = features.shape, codes.max() + 1
    weights, theta = n * (1 if classes == 2 else classes), np.zeros((1, 1, 1, 1), features.dtype)
    unique = min(lams) > 0  # without a penalty, where a fit ends may depend on its route
    together = unique and weights <= max(64, m / 5)
    step = max(1, BLOCK // (5 * sets * m * (classes - 1))) if together else 1
    for at in range(0, len(lams), step):
        objective = Objective(features, codes, lams[at : at + step])
        key, start = (at * together, objective.shape, features.dtype), unique * theta[:, -1:]
        theta, solvers[key] = minimise(objective, start, solvers.get(key) if unique else None)
        yield theta


def _predictions(features: np.ndarray, probability: bool, theta: np.ndarray) -> np.ndarray:
    """A line for each λ of one fold."""
    lams, outputs, n = theta.shape
    scores = (theta.reshape(-1, n) @ features[:n]).reshape(lams, outputs, -1)
    return answers(scores.swapaxes(0, 1), probability)
