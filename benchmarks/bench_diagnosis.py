"""Diagnosis, against the same study written with scikit-learn's curves and grid search."""

import math
import warnings
from collections.abc import Iterator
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
from benchmarks.harness import Row, peak_megabytes, race, timed
from mlcourse.evaluation.diagnosis import Diagnosis, boosting, kernel, knobs, remedies
from mlcourse.evaluation.diagnosis.procedure import set_up

PEER = "scikit-learn"


def table(rows: int, columns: int, classifies: bool = False) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, columns))
    y = X[:, 0] + X[:, 1] * X[:, 2] + np.sin(2 * X[:, 3]) + rng.normal(0, 0.5, rows)
    return X, (y > 0).astype(int) if classifies else y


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
            select = SelectKBest(partial(remedies.relevance, classifies=self.classifies))
            counts = {"select__k": remedies.fewer(self.width)}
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
    }.items():
        data = ml.load(name)
        for kind, model in models.items():
            yield kind, f"`{name}`", model, data.iloc[:, :-1], data.iloc[:, -1]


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
