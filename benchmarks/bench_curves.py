"""Regression, logistic regression and the curves."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from mlxtend.evaluate import bias_variance_decomp
from sklearn import metrics
from sklearn import model_selection as sk
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

import mlcourse as ml
from benchmarks.harness import Row, peak_megabytes, race
from mlcourse.evaluation.curves import shuffled_folds
from mlcourse.evaluation.sweeps import Problem

MSE = "neg_mean_squared_error"
FOLDS = sk.KFold(5, shuffle=True, random_state=0)
LAMS = np.logspace(-3, 3, 50)
close = partial(np.testing.assert_allclose, rtol=1e-4, atol=1e-6)


def peer(degree: int, model: Any) -> Pipeline:
    poly = PolynomialFeatures(degree, include_bias=False)
    return Pipeline(
        [("a", StandardScaler()), ("poly", poly), ("b", StandardScaler()), ("m", model)]
    )


def wave(m: int, columns: int = 1) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(m)
    X = rng.uniform(-3, 3, (m, columns))
    return X, np.sin(X).sum(axis=1) + rng.normal(0, 0.3, m)


def same_curve(ours: Any, theirs: Any) -> None:
    close([ours.train, ours.cv], np.multiply(theirs[-2:], -0.5))


def sweep(job: str, ours: Callable, theirs: Callable, target: float | None) -> Iterator[Row]:
    yield race(job, "scikit-learn", ours, theirs, same_curve, target)
    our_peak, their_peak = map(peak_megabytes, (ours, theirs))
    yield Row("… its peak memory", "scikit-learn", our_peak, their_peak, 0.5, "MB")


def curves(m: int, lam_target: float | None) -> Iterator[Row]:
    X, y = wave(m)
    model, pipeline = ml.PolynomialRegression(10, 0.1), peer(10, Ridge(0.1))
    theirs = partial(sk.validation_curve, pipeline, X, y, cv=FOLDS, scoring=MSE)
    yield from sweep(
        f"50 λ × 5 folds, degree 10, {m:,} rows",
        partial(ml.validation_curve, model, X, y, "lam", LAMS, FOLDS),
        partial(theirs, param_name="m__alpha", param_range=LAMS),
        lam_target,
    )
    yield from sweep(
        f"degrees 1 to 12 × 5 folds, {m:,} rows",
        partial(ml.validation_curve, model, X, y, "degree", range(1, 13), FOLDS),
        partial(theirs, param_name="poly__degree", param_range=range(1, 13)),
        10,
    )
    sizes = np.linspace(m / 10, m * 0.8, 10).astype(int)
    same_order = shuffled_folds(list(FOLDS.split(X)), Problem(model, X, y), 0)
    yield from sweep(
        f"learning curve, 10 sizes × 5 folds, {m:,} rows",
        partial(ml.learning_curve, model, X, y, sizes, FOLDS),
        partial(sk.learning_curve, pipeline, X, y, train_sizes=sizes, cv=same_order, scoring=MSE),
        10,
    )
    test = wave(m // 2)
    yield race(
        f"`bootstrap_bias_variance`, 200 refits, {m:,} rows",
        "mlxtend",
        partial(ml.bootstrap_bias_variance, model, X, y, *test),
        partial(bias_variance_decomp, pipeline, X, y, *test, loss="mse", random_seed=0),
        lambda ours, theirs: close([ours.bias2, ours.variance], theirs[1:]),
        20,
    )


def fits(m: int, columns: int, degree: int) -> Iterator[Row]:
    X, y = wave(m, columns)
    size = f"degree {degree}, {m:,} × {columns}"
    yield race(
        f"`PolynomialRegression` fit and predict, {size}",
        "scikit-learn",
        lambda: ml.PolynomialRegression(degree, 1.0).fit(X, y).predict(X),
        lambda: peer(degree, Ridge(1.0)).fit(X, y).predict(X),
        close,
    )
    yield race(
        f"`LogisticRegression` fit and predict, {size}",
        "scikit-learn",
        lambda: ml.LogisticRegression(degree).fit(X, y > 0).predict_proba(X),
        lambda: (
            peer(degree, LogisticRegression(tol=1e-6, max_iter=999)).fit(X, y > 0).predict_proba(X)
        ),
        partial(np.testing.assert_allclose, atol=0.01),
    )


def small_tools(m: int) -> Iterator[Row]:
    X, y = wave(m, 5)
    labels, h = (y > 0).astype(int), 1 / (1 + np.exp(-X[:, 0]))
    pairs: dict[str, tuple[Callable, Callable]] = {
        "squared_cost": (
            lambda: ml.squared_cost(y, h),
            lambda: metrics.mean_squared_error(y, h) / 2,
        ),
        "log_cost": (lambda: ml.log_cost(labels, h), lambda: metrics.log_loss(labels, h)),
        "error_rate": (
            lambda: ml.error_rate(labels, h > 0.5),
            lambda: metrics.zero_one_loss(labels, h > 0.5),
        ),
        "split": (
            lambda: len(ml.split(X, labels)[1].y),
            lambda: len(sk.train_test_split(X, labels, test_size=0.3, stratify=labels)[1]),
        ),
    }
    for name, (ours, theirs) in pairs.items():
        yield race(f"`{name}`, {m:,} rows", "scikit-learn", ours, theirs, close)


def selection(m: int) -> Iterator[Row]:
    X, y = wave(m, 3)
    lams = LAMS[::5]
    search = sk.GridSearchCV(peer(3, Ridge()), {"m__alpha": lams}, cv=FOLDS, scoring=MSE)
    yield race(
        f"`nested_cv`, 10 λ × 5 × 5 folds, {m:,} rows",
        "scikit-learn",
        lambda: ml.nested_cv(ml.PolynomialRegression(3), X, y, "lam", lams, FOLDS, FOLDS).test,
        lambda: sk.cross_val_score(search, X, y, cv=FOLDS, scoring=MSE) / -2,
        close,
    )


def rows() -> Iterator[Row]:
    yield from curves(200, lam_target=100)
    yield from curves(20_000, lam_target=20)
    yield from selection(400)
    for shape in [(300, 2, 6), (100_000, 20, 1), (20_000, 20, 2)]:
        yield from fits(*shape)
    for m in (300, 1_000_000):
        yield from small_tools(m)
