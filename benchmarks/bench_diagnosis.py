"""Diagnosis, against the same study written with scikit-learn's curves and grid search."""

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
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures, StandardScaler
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
        self.first = [] if study.plain else [("prepare", prepare)]
        linear = LogisticRegression(max_iter=1000) if classifies else Ridge()
        self.linear = [("scale", StandardScaler()), ("model", linear)]
        tree = (DecisionTreeClassifier if classifies else DecisionTreeRegressor)(random_state=0)
        self.last = [("model", tree)] if kind == "tree" else self.linear

    def pipeline(self, *steps: tuple[str, Any]) -> Pipeline:
        return Pipeline([*self.first, *steps])

    def grid(self, param: str, values: Any) -> dict[str, list]:
        name = param.split("__")[-1]
        if name == "lam" and self.classifies:
            return {"model__C": [1 / lam for lam in values]}
        names = {"lam": "alpha", "alpha": "ccp_alpha"}
        return {f"model__{names.get(name, name)}": list(values)}

    def search(self, steps: list, grid: dict[str, list]) -> float:
        search = GridSearchCV(self.pipeline(*steps), grid, refit=False, **self.same)
        return -search.fit(self.X, self.y).best_score_

    def references(self) -> None:
        """Boosted trees as many and as deep as ours, and our own kernel model, which it lacks."""
        classifies = self.classifies
        rounds, depth, least, bins = boosting.plan(len(self.ours.folds[0][0]))
        boosted = (HistGradientBoostingClassifier if classifies else HistGradientBoostingRegressor)(
            learning_rate=boosting.RATE, max_iter=rounds, max_depth=depth, min_samples_leaf=least,
            max_bins=bins, early_stopping=False,
        )  # fmt: skip
        self.search(self.linear, self.grid("lam", knobs.PENALTIES[classifies]))
        for rival in (
            kernel.KernelClassifier() if classifies else kernel.KernelRegressor(),
            boosted,
        ):
            cross_validate(self.pipeline(("model", rival)), self.X, self.y, **self.same)

    def __call__(self) -> dict[str, float]:
        X, y, same, model, found = self.X, self.y, self.same, self.pipeline(*self.last), {}
        if self.ours.level_source != "your target":
            self.references()
        cross_validate(DummyClassifier() if self.classifies else DummyRegressor(), X, y, **same)
        sizes = np.minimum(self.ours.learning_curve.values, min(len(a) for a, _ in same["cv"]))
        learning_curve(model, X, y, train_sizes=sizes, shuffle=True, random_state=0, **same)
        for curve in self.ours.validation_curves:
            ((name, values),) = self.grid(curve.param, curve.values).items()
            scores = validation_curve(model, X, y, param_name=name, param_range=values, **same)
            found[curve.param] = -scores[1].mean(axis=1).max()
        if any(r.name == "fewer features" for r in self.ours.remedies + self.ours.rejected):
            select = SelectKBest(partial(remedies.relevance, classifies=self.classifies))
            counts = {"select__k": remedies.fewer(self.width)}
            found["fewer features"] = self.search([("select", select), *self.last], counts)
        if self.kind != "tree" and self.degrees:
            steps = [
                ("first", StandardScaler()),
                ("expand", PolynomialFeatures(include_bias=False)),
            ]
            grid = self.grid("lam", knobs.PENALTIES_WITH_DEGREE[self.classifies])
            grid["expand__degree"] = self.degrees
            found["polynomial features"] = self.search([*steps, *self.last], grid)
        return found


def agree(rtol: float, atol: float, ours: Diagnosis, theirs: dict[str, float]) -> None:
    lowest = {curve.param: curve.cv_mean.min() for curve in ours.validation_curves}
    lowest |= {r.name: ours.cv_error - r.gain for r in ours.remedies + ours.rejected}
    np.testing.assert_allclose([lowest[name] for name in theirs], [*theirs.values()], rtol, atol)


def problems() -> Iterator[tuple[str, str, Any, Any]]:
    for kind, m, n in [
        ("ridge", 400, 7), ("ridge", 5_000, 10), ("logistic", 400, 7), ("logistic", 5_000, 10),
        ("tree", 400, 7), ("tree", 3_000, 10),
    ]:  # fmt: skip
        yield kind, f"{m:,} × {n}", *table(m, n, kind == "logistic")
    for name in ("auto_mpg", "heart_disease", "penguins", "wine"):
        data = ml.load(name)
        for kind in ("ridge" if name == "auto_mpg" else "logistic", "tree"):
            yield kind, f"`{name}`", data.iloc[:, :-1], data.iloc[:, -1]


def rows() -> Iterator[Row]:
    warnings.simplefilter("ignore")
    for kind, name, X, y in problems():
        classifies = kind == "logistic" or name in ("`heart_disease`", "`penguins`", "`wine`")
        tree = ml.CARTClassifier() if classifies else ml.CARTRegressor()
        linear = ml.LogisticRegression() if classifies else ml.PolynomialRegression(lam=1.0)
        model = tree if kind == "tree" else linear
        # Ties between splits, and scikit-learn's looser stopping rule, move a few predictions.
        tolerance = {"ridge": 1e-6, "logistic": 0.03, "tree": 0.1}[kind], classifies * 6 / len(y)
        for target in (None, 0.1) if isinstance(X, np.ndarray) else (None,):
            ours = partial(ml.diagnose, model, X, y, target_error=target, progress=False)
            job = f"{kind}, {name}, level {'given' if target else 'estimated'}"
            theirs = TheirStudy(kind, model, X, y, ours())
            yield race(job, PEER, ours, theirs, agree=partial(agree, *tolerance), target=10)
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
