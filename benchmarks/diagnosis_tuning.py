"""The families that the method of ``ml.diagnose`` was tuned on."""

from typing import Any

import numpy as np
from scipy.special import expit, softmax
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.linear_model import ElasticNet, Lasso, LinearRegression, LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from sklearn.svm import SVC, SVR

import mlcourse as ml
from benchmarks.diagnosis_families import (
    CART,
    CARTClasses,
    Family,
    Inputs,
    Logistic,
    Poly,
    class_trees,
    forest,
    normal,
    regression_trees,
    scaled,
    uniform,
)


def correlated(columns: int) -> Inputs:
    """Columns that share half their variance."""
    return lambda rng, rows: (normal(columns)(rng, rows) + normal(1)(rng, rows)) / 2**0.5


def in_mixed_units(rng: np.random.Generator, rows: int) -> np.ndarray:
    return rng.lognormal(0, 0.4, (rows, 12)) * np.geomspace(1, 1000, 12)


def switches(rng: np.random.Generator, rows: int) -> np.ndarray:
    return rng.integers(2, size=(rows, 18)).astype(float)


def flipped(inside: np.ndarray, chance: float) -> np.ndarray:
    return np.where(inside, 1 - chance, chance)


def expanded(degree: int, model: Any) -> Any:
    return make_pipeline(StandardScaler(), PolynomialFeatures(degree), model)


TUNING = [
    Family(
        "sine", uniform(1), lambda x: np.sin(4 * x[0]), 0.3, [30, 60, 150, 400],
        [Poly(1), Poly(2), Poly(5), Poly(7, 0.01), Poly(15), Poly(5, 1e3), KNeighborsRegressor(1),
         *regression_trees(1, None)],
    ),
    Family(
        "sparse line", normal(30), lambda x: 2 * x[0] - x[1] + x[2], 1.0, [60, 100, 600],
        [LinearRegression(), Ridge(1), Ridge(3000), Lasso(0.1), Lasso(1.5), KNeighborsRegressor(3)],
    ),
    Family(
        "dense line", normal(20), lambda x: x.sum(axis=0) / 2, 1.0, [45, 80, 400],
        [Poly(1), Poly(1, 5.0), Poly(1, 1e3), Poly(2, 1.0), *regression_trees(2, 4)],
    ),
    Family(
        "bowl among noise", normal(15), lambda x: x[0] ** 2 + x[1], 0.5, [50, 80, 200, 500],
        [Poly(1), Ridge(1), Poly(2), Poly(2, 10.0), KNeighborsRegressor(4), SVR()],
    ),
    Family(
        "Friedman", lambda rng, rows: rng.random((rows, 8)),
        lambda x: 10 * np.sin(np.pi * x[0] * x[1]) + 20 * (x[2] - 0.5) ** 2 + 10 * x[3] + 5 * x[4],
        1.0, [60, 200, 600],
        [Poly(1), Poly(2), Poly(3), KNeighborsRegressor(5), *regression_trees(2, 4, None)],
    ),
    Family(
        "steps", uniform(4), lambda x: 2.0 * (x[0] > 0) + 1.5 * (x[1] > 0.3), 0.5, [80, 250, 700],
        [LinearRegression(), expanded(3, Ridge(0.1)), *regression_trees(1, 2, 3, None)],
    ),
    Family(
        "ring", normal(2), lambda x: expit(4 * (x[0] ** 2 + x[1] ** 2 - 1.4)), None,
        [100, 300, 700],
        [Logistic(1), Logistic(2), Logistic(8, 1e-4), SVC(), SVC(gamma=100), *class_trees(1, None)],
    ),
    Family(
        "noisy plane", normal(25), lambda x: expit(3 * x[0] + 3 * x[1]), None, [80, 150, 600],
        [Logistic(1, 0.01), Logistic(1, 10.0), LogisticRegression(), KNeighborsClassifier(1),
         KNeighborsClassifier(5), *class_trees(1, None)],
    ),
    Family(
        "exclusive or", uniform(8), lambda x: flipped(x[0] * x[1] > 0, 0.05), None, [100, 250, 600],
        [Logistic(1), Logistic(2), KNeighborsClassifier(7), *class_trees(2, 3, None)],
    ),
    Family(
        "wavy border", uniform(3), lambda x: flipped(x[1] > 0.6 * np.sin(4 * x[0]), 0.1), None,
        [120, 400, 800],
        [LogisticRegression(), SVC(C=10), KNeighborsClassifier(1), *class_trees(1, 4, None)],
    ),
    Family(
        "Runge's bump", uniform(1), lambda x: 1 / (1 + 16 * x[0] ** 2), 0.1, [40, 100, 300],
        [LinearRegression(), Poly(3), Poly(10, 0.001), Poly(18), SVR(gamma=8, epsilon=0.05),
         KNeighborsRegressor(12), CART(), CART(max_depth=1)],
    ),
    Family(
        "cubic saddle", uniform(3), lambda x: 3 * x[0] ** 3 - 4 * x[0] * x[1] + x[2], 0.4,
        [45, 120, 400],
        [Ridge(0.1), expanded(3, Ridge(0.1)), expanded(5, LinearRegression()), Poly(3, 500.0),
         CART(max_depth=3), forest()],
    ),
    Family(
        "correlated decay", correlated(40), lambda x: 0.7 ** np.arange(40) @ x, 0.8,
        [70, 140, 500],
        [LinearRegression(), Ridge(20), Lasso(0.05), Lasso(1.2), ElasticNet(2.0),
         KNeighborsRegressor(2), CART(max_depth=2)],
    ),
    Family(
        "hinges", normal(14), lambda x: 2 * np.abs(x[0]) + 2 * np.maximum(x[1], 0), 0.6,
        [50, 120, 400],
        [Poly(1), Lasso(0.02), Poly(2, 0.1), CART(max_depth=3), KNeighborsRegressor(6),
         ml.NeuralNetRegressor((16,), 3.0, max_epochs=150)],
    ),
    Family(
        "logs in mixed units", in_mixed_units,
        lambda x: 3 * np.log(x[0]) + 2 * np.log(x[11] / 1000), 0.7, [40, 120, 500],
        [Poly(1), Poly(1, 800.0), Poly(2, 0.01), KNeighborsRegressor(5), scaled(SVR(C=30)),
         forest(max_depth=1)],
    ),
    Family(
        "switches", switches, lambda x: 3 * (x[0] != x[1]) + 2 * x[2] + x[3], 0.7, [70, 200, 600],
        [Ridge(1), Poly(2, 3.0), CART(max_depth=2), CART(max_depth=4), CART(), CART(alpha=0.03)],
    ),
    Family(
        "three sectors", normal(6),
        lambda x: softmax(3 * np.array([x[0], x[1] - x[0] / 2, -x[1] - x[0] / 2]), axis=0), None,
        [90, 250, 700],
        [Logistic(1), Logistic(3, 0.01), GaussianNB(), KNeighborsClassifier(1),
         CARTClasses(max_depth=1), CARTClasses(), ml.C45()],
    ),
    Family(
        "stripe", normal(12), lambda x: flipped(np.abs(x[0] + x[1]) < 1, 0.06), None,
        [100, 300, 700],
        [LogisticRegression(), Logistic(2, 0.1), QuadraticDiscriminantAnalysis(), SVC(),
         KNeighborsClassifier(9), CARTClasses(max_depth=3)],
    ),
    Family(
        "corner", uniform(5), lambda x: flipped((x[0] > -0.3) & (x[1] < 0.4), 0.08), None,
        [100, 300, 800],
        [Logistic(1), SVC(gamma=20), SVC(C=0.01), CARTClasses(max_depth=1),
         CARTClasses(max_depth=2), CARTClasses(), ml.C45()],
    ),
    Family(
        "twisted disc", uniform(2),
        lambda x: expit(8 * np.sin(np.arctan2(x[1], x[0]) + 4 * np.hypot(x[0], x[1]))), None,
        [150, 400, 800],
        [Logistic(1), Logistic(2), Logistic(6, 0.01), SVC(C=30, gamma=3), SVC(gamma=400),
         KNeighborsClassifier(7), CARTClasses(max_depth=2)],
    ),
]  # fmt: skip
