"""Predicting with a fitted model."""

import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn import cluster, mixture, neighbors
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import mlcourse as ml
from benchmarks.bench_curves import close, peer, wave
from benchmarks.harness import Row, race


def mostly_equal(ours: np.ndarray, theirs: np.ndarray) -> None:
    """For classifiers that stop at different tolerances, or start from different weights."""
    assert np.mean(ours == theirs) > 0.9


def alike(ours: np.ndarray, theirs: np.ndarray) -> None:
    assert np.corrcoef(ours, theirs)[0, 1] > 0.95


def pairs(X: pd.DataFrame, y: np.ndarray) -> Iterator[tuple[Any, Any, str, Any]]:
    """Our fitted model, theirs, the method to time, and how their answers must agree."""
    net = {"hidden_layer_sizes": (32,), "learning_rate_init": 0.01, "random_state": 0}
    ours: Any
    for ours, theirs, target, agree in [
        (ml.PolynomialRegression(3, 1.0), peer(3, Ridge()), y, close),
        (ml.LogisticRegression(3), peer(3, LogisticRegression()), y > 0, mostly_equal),
        (
            ml.NeuralNetRegressor((32,)),
            make_pipeline(StandardScaler(), MLPRegressor(**net)),
            y,
            alike,
        ),
        (
            ml.NeuralNetClassifier((32,)),
            make_pipeline(StandardScaler(), MLPClassifier(**net)),
            y > 0,
            mostly_equal,
        ),
    ]:
        yield ours.fit(X, target), theirs.fit(X, target), "predict", agree

    centres = X.to_numpy()[:5]
    theirs = cluster.KMeans(5, init=centres, tol=0).fit(X)
    yield ml.KMeans(5, init=centres).fit(X), theirs, "predict", close
    start = {"means_init": centres, "weights_init": [0.2] * 5, "precisions_init": [np.eye(3)] * 5}
    theirs = mixture.GaussianMixture(5, reg_covar=0, **start).fit(X)
    yield ml.GaussianMixture(5, **start).fit(X), theirs, "predict_proba", close
    theirs = neighbors.KernelDensity(bandwidth=0.5).fit(X)
    yield ml.KernelDensity(0.5).fit(X), theirs, "score_samples", close


def rows() -> Iterator[Row]:
    X, y = wave(400, 3)
    table = partial(pd.DataFrame, columns=list("abc"))
    with warnings.catch_warnings(action="ignore"):
        on_arrays, on_tables = list(pairs(pd.DataFrame(X), y)), list(pairs(table(X), y))
    for size, new, fitted in [
        ("a DataFrame of 300 rows", table(wave(300, 3)[0]), on_tables),
        ("an array of 300 rows", wave(300, 3)[0], on_arrays),
        ("an array of 50,000 rows", wave(50_000, 3)[0], on_arrays),
    ]:
        for ours, theirs, method, agree in fitted:
            jobs = (partial(getattr(model, method), new) for model in (ours, theirs))
            name = f"`{type(ours).__name__}.{method}`, {size}"
            yield race(name, "scikit-learn", next(jobs), next(jobs), agree)
