"""The families that score ``ml.diagnose``, written without reading or running it.

A change to its method made in the light of these turns them into tuning families.
"""

from typing import Any

import numpy as np
from scipy.special import expit, softmax
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import ExtraTreesRegressor, GradientBoostingRegressor, RandomForestClassifier
from sklearn.linear_model import HuberRegressor, Lasso, LinearRegression, LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer
from sklearn.svm import SVC, SVR

import mlcourse as ml
from benchmarks.diagnosis_families import (
    CART,
    CARTClasses,
    Family,
    Logistic,
    Poly,
    class_trees,
    forest,
    regression_trees,
    scaled,
    uniform,
)


def doses(rng: np.random.Generator, rows: int) -> np.ndarray:
    return rng.gamma([1.5, 1, 2, 2, 4], 1, (rows, 5))


def branches(rng: np.random.Generator, rows: int) -> np.ndarray:
    """Six categories of unequal size, one-hot, then three measurements."""
    branch = rng.choice(6, rows, p=[0.3, 0.25, 0.15, 0.12, 0.1, 0.08])
    return np.column_stack([np.eye(6)[branch], rng.normal(size=(rows, 3))])


def returns(rng: np.random.Generator, rows: int) -> np.ndarray:
    return rng.standard_t(4, (rows, 11))


def answers(rng: np.random.Generator, rows: int) -> np.ndarray:
    """Four traits, each asked about four times on a scale of 1 to 5."""
    traits = rng.normal(3.2, 1, (rows, 4)).repeat(4, axis=1)
    return rng.normal(traits, 0.7).round().clip(1, 5)


def spectra(rng: np.random.Generator, rows: int) -> np.ndarray:
    """Five overlapping peaks of random height, read at 48 wavelengths."""
    peaks = np.exp(-(((np.arange(48) - np.c_[[6, 15, 23, 33, 42]]) / 6) ** 2))
    return rng.normal(rng.uniform(0.5, 2, (rows, 5)) @ peaks, 0.05)


def students(rng: np.random.Generator, rows: int) -> np.ndarray:
    """Hours of study, absences, two earlier marks that agree, and three useless columns."""
    marks = rng.normal(rng.normal(size=(rows, 1)), 0.5, (rows, 2))
    return np.column_stack(
        [rng.exponential(4, rows), rng.poisson(2, rows), marks, rng.integers(4, size=(rows, 3))]
    )


def grade_chances(x: np.ndarray) -> np.ndarray:
    score = 2 * np.log1p(x[0]) - 0.5 * x[1] + 0.6 * (x[2] + x[3])
    at_most = expit(2.5 * (np.c_[[0, 1.8, 3.6]] - score))
    return np.diff(at_most, axis=0, prepend=0, append=1)


def patients(rng: np.random.Generator, rows: int) -> np.ndarray:
    """Age, sodium, three skewed blood tests, and four habits."""
    age, sodium = rng.uniform(20, 90, rows), rng.normal(140, 4, rows)
    tests, habits = rng.lognormal(0, 0.7, (rows, 3)), rng.random((rows, 4)) < 0.3
    return np.column_stack([age, sodium, tests, habits])


def risk(x: np.ndarray) -> np.ndarray:
    """About a quarter fall ill."""
    return expit(0.08 * (x[0] - 55) + 0.1 * (x[1] - 140) ** 2 + 3 * x[5] * x[2] - 5)


# Each of three topics favours five of the 32 words.
WORD_RATES = 0.3 + 0.8 * (np.arange(32) // 5 == np.c_[:3])


def word_counts(rng: np.random.Generator, rows: int) -> np.ndarray:
    return rng.poisson(WORD_RATES[rng.integers(3, size=rows)]).astype(float)


# The even clusters make up one class and the odd clusters the other.
CENTRES = np.array(
    [[0, 0, 0], [3, 0, 1], [5, 3, 0], [1, 3, -1], [-2, 4, 1], [-3, 0, 0], [2, -3, 3], [0, 1, 4]]
)


def clusters(rng: np.random.Generator, rows: int) -> np.ndarray:
    return rng.normal(CENTRES[rng.integers(len(CENTRES), size=rows)])


def odd_cluster_chance(x: np.ndarray) -> np.ndarray:
    return softmax(CENTRES @ x - (CENTRES**2).sum(axis=1, keepdims=True) / 2, axis=0)[1::2].sum(0)


def splines(knots: int) -> Any:
    return make_pipeline(SplineTransformer(knots), Ridge(0.01))


def boosted(rounds: int, depth: int, rate: float) -> Any:
    return GradientBoostingRegressor(
        n_estimators=rounds, max_depth=depth, learning_rate=rate, random_state=0
    )


def class_forest(**settings: Any) -> Any:
    return RandomForestClassifier(15, random_state=0, **settings)


HELD_OUT = [
    Family(
        "sawtooth on a trend", uniform(2), lambda x: 2 * (1.5 * x[0] % 1) + x[0], 0.4,
        [40, 130, 500, 2000],
        [Poly(1), Poly(4), Poly(9, 0.001), splines(20), KNeighborsRegressor(2), CART(max_depth=1),
         CART(max_depth=5), CART(), boosted(30, 2, 0.3)],
    ),
    Family(
        "saturating dose", doses, lambda x: 10 * x[0] / (x[0] + 0.5 + x[1]), 0.8, [50, 160, 600],
        [LinearRegression(), Poly(2, 1.0), Poly(4, 0.1), Poly(2, 1e3), splines(4),
         scaled(SVR(C=5)), scaled(KNeighborsRegressor(8)), forest(), *regression_trees(2, None)],
    ),
    Family(
        "slopes by branch", branches,
        lambda x: [0, 1, -1, 2, 0.5, -2] @ x[:6] + [1, 2, 0, -1, 1.5, 0.5] @ x[:6] * x[6] + x[7],
        1.0, [60, 180, 700, 2400],
        [Poly(1), Lasso(0.4), Poly(2, 1.0), Poly(3, 0.1), KNeighborsRegressor(3),
         CART(max_depth=3), CART(min_leaf=5), ml.NeuralNetRegressor((12,), 1.0, max_epochs=80)],
    ),
    Family(
        "capped returns", returns, lambda x: [1.5, -1, 1, 0.5, -0.5] @ np.tanh(x[:5] / 2) * 2, 1.2,
        [40, 110, 450],
        [LinearRegression(), HuberRegressor(), Ridge(500), Poly(2, 1.0), SVR(C=3),
         KNeighborsRegressor(5), CART(max_depth=2), boosted(30, 3, 0.3)],
    ),
    Family(
        "weakest link", answers, lambda x: 2 * x[:12].reshape(3, 4, -1).mean(axis=1).min(axis=0),
        0.8, [55, 170, 650],
        [Poly(1), Lasso(0.8), Poly(2, 30.0), SVR(C=3), KNeighborsRegressor(10),
         CART(max_depth=2), CART(alpha=0.02), ExtraTreesRegressor(15, random_state=0)],
    ),
    Family(
        "band ratio", spectra, lambda x: 5 * x[13:18].sum(axis=0) / x[31:36].sum(axis=0), 0.7,
        [65, 150, 500],
        [LinearRegression(), Ridge(0.5), Ridge(200), PLSRegression(1), PLSRegression(5),
         make_pipeline(PCA(2), LinearRegression()), make_pipeline(PCA(5), Poly(2)),
         KNeighborsRegressor(4), CART(max_depth=3)],
    ),
    Family(
        "four grades", students, grade_chances, None, [100, 320, 900, 2500],
        [Logistic(1), Logistic(1, 1e3), Logistic(2, 0.1), LinearDiscriminantAnalysis(),
         scaled(KNeighborsClassifier(5)), *class_trees(1, 4), CARTClasses(), ml.C45()],
    ),
    Family(
        "uncommon illness", patients, risk, None, [120, 400, 2000],
        [Logistic(1), Logistic(2), Logistic(3, 0.01), GaussianNB(), KNeighborsClassifier(3),
         CARTClasses(max_depth=1), CARTClasses(max_depth=5), class_forest(), ml.C45(prune=False)],
    ),
    Family(
        "three topics", word_counts, lambda x: softmax(np.log(WORD_RATES) @ x, axis=0), None,
        [75, 220, 800],
        [MultinomialNB(), LogisticRegression(C=100, max_iter=300), Logistic(1, 30.0), SVC(),
         KNeighborsClassifier(7), CARTClasses(max_depth=2), CARTClasses(),
         class_forest(max_depth=2)],
    ),
    Family(
        "eight clusters", clusters, odd_cluster_chance, None, [80, 260, 1000],
        [Logistic(1), Logistic(2), Logistic(4, 0.1), GaussianNB(), SVC(), SVC(gamma=10),
         KNeighborsClassifier(1), KNeighborsClassifier(15), *class_trees(3, None),
         ml.NeuralNetClassifier((16,), max_epochs=100)],
    ),
]  # fmt: skip
