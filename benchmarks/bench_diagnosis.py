"""Diagnosis, against the same study written with scikit-learn's curves and grid search."""

import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier
from sklearn.datasets import load_breast_cancer, make_classification

import mlcourse as ml
from benchmarks.diagnosis_peer import TheirStudy
from benchmarks.harness import Row, peak_megabytes, race, timed
from mlcourse.evaluation.diagnosis import Diagnosis

PEER = "scikit-learn"


def table(rows: int, columns: int, classifies: bool = False) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, columns))
    y = X[:, 0] + X[:, 1] * X[:, 2] + np.sin(2 * X[:, 3]) + rng.normal(0, 0.5, rows)
    return X, (y > 0).astype(int) if classifies else y


def agree(rtol: float, atol: float, ours: Diagnosis, theirs: dict[str, float]) -> None:
    lowest = {curve.param: curve.cv_mean.min() for curve in ours.validation_curves}
    lowest |= {r.name: ours.cv_error - r.gain for r in ours.remedies + ours.rejected}
    np.testing.assert_allclose([lowest[name] for name in theirs], [*theirs.values()], rtol, atol)


def problems() -> Iterator[tuple[str, str, Any, Any, Any]]:
    ridge, logistic = ml.PolynomialRegression(lam=1.0), ml.LogisticRegression()
    for kind, model, shapes in [
        ("ridge", ridge, [(400, 7), (5_000, 10)]),
        ("logistic", logistic, [(400, 7), (5_000, 10)]),
        ("CART", ml.CARTRegressor(), [(400, 7), (3_000, 10)]),
        ("C4.5", ml.C45(), [(400, 7)]),
        ("network", ml.NeuralNetRegressor(), [(400, 7)]),
    ]:
        for m, n in shapes:
            yield kind, f"{m:,} × {n}", model, *table(m, n, is_classifier(model))
    cart, network = ml.CARTClassifier(), ml.NeuralNetClassifier()
    for name, models in {
        "auto_mpg": {"ridge": ridge, "CART": ml.CARTRegressor()},
        "heart_disease": {"logistic": logistic, "CART": cart, "C4.5": ml.C45()},
        "penguins": {"logistic": logistic, "CART": cart, "network": network},
        "wine": {"logistic": logistic, "CART": cart, "network": network},
        "votes": {"C4.5": ml.C45(), "ID3": ml.ID3()},
        "digits": {"logistic": logistic, "CART": cart},
    }.items():
        data = ml.load(name)
        for kind, model in models.items():
            yield kind, f"`{name}`", model, data.iloc[:, :-1], data.iloc[:, -1]
    cancer = load_breast_cancer(return_X_y=True, as_frame=True)
    yield "logistic", "breast cancer, 569 × 30", logistic, *cancer
    X, y = make_classification(3_000, 20, n_informative=8, n_classes=4, random_state=0)
    yield "logistic", "four classes, 3,000 × 20", logistic, pd.DataFrame(X), y


def rows() -> Iterator[Row]:
    warnings.simplefilter("ignore")
    # Ties between splits, a looser stopping rule and other random starts move a few predictions.
    rtols = {"ridge": 1e-6, "logistic": 0.03, "CART": 0.1, "C4.5": 0, "ID3": 0, "network": 0.2}
    for kind, name, model, X, y in problems():
        atol = 6 / len(y) if is_classifier(model) and rtols[kind] else 1e-12
        quick = isinstance(X, np.ndarray) and kind != "network"
        for target in (None, 0.1) if quick else (None,):
            ours = partial(ml.diagnose, model, X, y, target_error=target, progress=False)
            job = f"{kind}, {name}" + ", level given" * bool(target)
            theirs = TheirStudy(kind, model, X, y, ours())
            yield race(job, PEER, ours, theirs, partial(agree, rtols[kind], atol), target=10)
    yield from growth()


def growth() -> Iterator[Row]:
    """Ten times the rows should cost about ten times as much, and at most fifteen."""
    seconds, megabytes = [], []
    for m in (100_000, 10_000):
        job = partial(ml.diagnose, ml.PolynomialRegression(), *table(m, 30), progress=False)
        time, peak = timed(partial(peak_megabytes, job))
        seconds.append(time)
        megabytes.append(peak)
    job_name, peer = "ridge, 100,000 × 30", "itself on 10,000 × 30"
    yield Row(f"{job_name}: time", peer, seconds[0], seconds[1], target=1 / 15)
    yield Row(f"{job_name}: memory", peer, megabytes[0], megabytes[1], target=1 / 15, unit="MB")
