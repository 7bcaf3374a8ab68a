"""What ``ml.diagnose`` does, written with scikit-learn's curves and grid search."""

import math
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import make_scorer, mean_squared_error, zero_one_loss
from sklearn.model_selection import GridSearchCV, cross_validate, learning_curve, validation_curve
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    OneHotEncoder,
    PolynomialFeatures,
    StandardScaler,
)
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import mlcourse as ml
from mlcourse.evaluation.diagnosis import Diagnosis, boosting, fewer, kernel, knobs
from mlcourse.evaluation.diagnosis.procedure import set_up


class OurSteps:
    """Has scikit-learn's network cut each table into our equal batches, and read alpha as λ."""

    def fit(self: Any, X: np.ndarray, y: np.ndarray) -> Any:
        self.batch_size = math.ceil(len(y) / math.ceil(len(y) / self.batch_size))
        self.alpha *= self.batch_size / len(y)
        self.shuffle = self.batch_size < len(y)
        return super().fit(X, y)  # type: ignore[misc]


class TheirClassifier(OurSteps, MLPClassifier):
    pass


class TheirRegressor(OurSteps, MLPRegressor):
    pass


class TheirStudy:
    """Our folds, sizes and grids. Calling it gives the lowest J_cv of each search, by our name."""

    def __init__(self, kind: str, model: Any, X: Any, y: Any, ours: Diagnosis) -> None:
        self.kind, self.X, self.y, self.ours = kind, X, y, ours
        self.classifies = classifies = is_classifier(model)
        loss = zero_one_loss if classifies else lambda y, h: mean_squared_error(y, h) / 2
        self.same = {"cv": ours.folds, "scoring": make_scorer(loss, greater_is_better=False)}
        study = set_up(model, X, y, ours.folds, None, None, None, 0, None)[0]
        self.width = ml.prepared(model)[0].fit_transform(pd.DataFrame(X)).shape[1]
        self.degrees = knobs.degrees_within_reach(self.width, study)[1:]
        numbers = SimpleImputer(strategy="median"), make_column_selector(dtype_include="number")
        words = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
        prepare = make_column_transformer(numbers, remainder=words)
        self.prepare = [] if study.plain else [("prepare", prepare)]
        linear = LogisticRegression(max_iter=1000) if classifies else Ridge()
        self.linear = [("scale", StandardScaler()), ("model", linear)]
        self.last = self.counterpart(model)

    def counterpart(self, model: Any) -> list:
        """scikit-learn has no C4.5 or ID3, so its tools are given ours."""
        if self.kind == "CART":
            tree = DecisionTreeClassifier if self.classifies else DecisionTreeRegressor
            return [("model", tree(random_state=0))]
        if self.kind == "network":  # the same steps, in single precision
            net = (TheirClassifier if self.classifies else TheirRegressor)(
                hidden_layer_sizes=model.hidden, alpha=model.lam, batch_size=model.batch_size,
                learning_rate_init=model.learning_rate, max_iter=model.max_epochs,
                n_iter_no_change=model.max_epochs, random_state=0,
            )  # fmt: skip
            single = FunctionTransformer(partial(np.asarray, dtype=np.float32))
            return [("scale", StandardScaler()), ("single", single), ("model", net)]
        return [("model", model)] if self.kind in ("C4.5", "ID3") else self.linear

    def pipeline(self, steps: list) -> Pipeline:
        reads_text = isinstance(steps[-1][1], ml.C45 | ml.ID3)
        return Pipeline(steps if reads_text else [*self.prepare, *steps])

    def grid(self, steps: list, param: str, values: Any) -> dict[str, list]:
        name, last = param.split("__")[-1], steps[-1][1]
        if name == "lam" and isinstance(last, LogisticRegression):
            return {"model__C": [1 / lam for lam in values]}
        names = {"lam": "alpha", "alpha": "ccp_alpha", "hidden": "hidden_layer_sizes"}
        return {f"model__{names.get(name, name)}": list(values)}

    def search(self, steps: list, grid: dict[str, list]) -> float:
        search = GridSearchCV(self.pipeline(steps), grid, refit=False, **self.same)
        return -search.fit(self.X, self.y).best_score_

    def references(self) -> None:
        """Boosted trees as many and as deep as ours, and our own kernel model, which it lacks."""
        classifies = self.classifies
        rounds, depth, least, bins = boosting.plan(len(self.ours.folds[0][0]))
        boosted = (HistGradientBoostingClassifier if classifies else HistGradientBoostingRegressor)(
            learning_rate=boosting.RATE, max_iter=rounds, max_depth=depth, min_samples_leaf=least,
            max_bins=bins, early_stopping=False,
        )  # fmt: skip
        self.search(self.linear, self.grid(self.linear, "lam", knobs.PENALTIES[classifies]))
        for rival in (
            kernel.KernelClassifier() if classifies else kernel.KernelRegressor(),
            boosted,
        ):
            cross_validate(self.pipeline([("model", rival)]), self.X, self.y, **self.same)

    def __call__(self) -> dict[str, float]:
        X, y, same, model, found = self.X, self.y, self.same, self.pipeline(self.last), {}
        if self.ours.level_source != "your target":
            self.references()
        cross_validate(DummyClassifier() if self.classifies else DummyRegressor(), X, y, **same)
        sizes = np.minimum(self.ours.learning_curve.values, min(len(a) for a, _ in same["cv"]))
        learning_curve(model, X, y, train_sizes=sizes, shuffle=True, random_state=0, **same)
        for curve in self.ours.validation_curves:
            ((name, values),) = self.grid(self.last, curve.param, curve.values).items()
            scores = validation_curve(model, X, y, param_name=name, param_range=values, **same)
            found[curve.param] = -scores[1].mean(axis=1).max()
        if any(r.name == "fewer features" for r in self.ours.remedies + self.ours.rejected):
            select = SelectKBest(partial(fewer.relevance, classifies=self.classifies))
            counts = {"select__k": fewer.fewer(self.width)}
            found["fewer features"] = self.search([("select", select), *self.last], counts)
        if self.last is self.linear and self.degrees:
            steps = [
                ("first", StandardScaler()),
                ("expand", PolynomialFeatures(include_bias=False)),
            ]
            grid = self.grid(self.last, "lam", knobs.PENALTIES_WITH_DEGREE[self.classifies])
            grid["expand__degree"] = self.degrees
            found["polynomial features"] = self.search([*steps, *self.last], grid)
        return found
