"""What a family of problems is made of: a known truth, some models, and some sizes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import mlcourse as ml

Inputs = Callable[[np.random.Generator, int], np.ndarray]


@dataclass(frozen=True)
class Family:
    """``truth`` maps the columns to y's mean, or with no ``noise`` to the chance of each class."""

    name: str
    inputs: Inputs
    truth: Callable[[np.ndarray], np.ndarray]
    noise: float | None
    sizes: list[int]
    models: list[Any]

    @property
    def classifies(self) -> bool:
        return self.noise is None

    def sample(self, rows: int, rng: np.random.Generator) -> tuple[Any, Any, Any]:
        """X, y, and the best possible predictions."""
        X = self.inputs(rng, rows)
        truth = self.truth(X.T)
        if self.noise is not None:
            return X, truth + rng.normal(0, self.noise, rows), truth
        chances = np.array([1 - truth, truth]) if truth.ndim == 1 else truth
        return X, (rng.random(rows) > chances.cumsum(axis=0)[:-1]).sum(axis=0), chances.argmax(0)


def uniform(columns: int) -> Inputs:
    return lambda rng, rows: rng.uniform(-1, 1, (rows, columns))


def normal(columns: int) -> Inputs:
    return lambda rng, rows: rng.normal(size=(rows, columns))


def regression_trees(*depths: int | None) -> list[Any]:
    return [DecisionTreeRegressor(max_depth=depth, random_state=0) for depth in depths]


def class_trees(*depths: int | None) -> list[Any]:
    return [DecisionTreeClassifier(max_depth=depth, random_state=0) for depth in depths]


def scaled(model: Any) -> Any:
    return make_pipeline(StandardScaler(), model)


def forest(**settings: Any) -> Any:
    return RandomForestRegressor(15, random_state=0, **settings)


Poly, Logistic = ml.PolynomialRegression, ml.LogisticRegression
CART, CARTClasses = ml.CARTRegressor, ml.CARTClassifier
