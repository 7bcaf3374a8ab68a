"""Changes to a model, each tried on the study's folds; and what more data might bring."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.linear_model import LinearRegression
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from mlcourse.evaluation.curves import Curve, as_values
from mlcourse.evaluation.diagnosis.fewer import fewer_features
from mlcourse.evaluation.diagnosis.knobs import (
    PENALTIES_WITH_DEGREE,
    Knob,
    degrees_within_reach,
    knobs_of,
)
from mlcourse.evaluation.diagnosis.pipelines import (
    changed,
    ending_in,
    features,
    last_step,
    setting_of,
    steps_before,
)
from mlcourse.evaluation.diagnosis.results import Remedy, margin
from mlcourse.evaluation.diagnosis.study import Study, Trial, as_table, best_trial, is_plain
from mlcourse.evaluation.sweeps import Together
from mlcourse.models.linear import PolynomialRegression
from mlcourse.models.logistic import LogisticRegression
from mlcourse.models.polynomial import PolynomialModel
from mlcourse.models.trees import C45, CARTClassifier, CARTRegressor

Step = Callable[[], list[Trial]]
TOGETHER = {
    CARTClassifier: ("max_depth", "alpha"),
    CARTRegressor: ("max_depth", "alpha"),
    C45: ("confidence", "min_leaf"),
}


class Workshop:
    """The changes that suit a model, as ``steps`` to run. Knobs leave their ``curves`` behind."""

    def __init__(self, study: Study) -> None:
        problem = study.problem
        reaching, _ = features(problem.model, problem.X, problem.y, study.folds[0])
        width, sparse = np.shape(reaching)[1], issparse(reaching)
        self.study, self.model = study, problem.model if sparse else with_penalty(problem.model)
        self.knobs, self.curves = knobs_of(self.model, study, width), dict[str, Curve]()
        self.steps: dict[str, Step] = {knob.param: partial(self.turn, knob) for knob in self.knobs}
        if sparse or (is_plain(as_table(reaching)) if steps_before(self.model) else study.plain):
            self.steps["fewer features"] = partial(fewer_features, study, self.model, width)
            if not sparse:
                self.steps["polynomials"] = partial(polynomial_features, study, self.model, width)
                self.steps["standardising"] = partial(scaled_features, study, self.model)

    def curve(self, knob: Knob) -> Curve:
        """A knob's validation curve. A tree's knobs share their growing, so all come at once."""
        if knob.param not in self.curves:
            names = TOGETHER.get(type(last_step(self.model)), ())
            if {k.param for k in self.knobs} == {setting_of(self.model, name) for name in names}:
                self.curves |= _curves_together(self.study, self.model, self.knobs)
            elif self.curves and knob is not self.knobs[0]:
                self.curves[knob.param] = self._around_own(knob)
            else:
                self.curves[knob.param] = self.study.curve(self.model, knob.param, knob.values)
        return self.curves[knob.param]

    def _own_line(self) -> Curve:
        curve, own = self.curve(knob := self.knobs[0]), [knob.values.index(knob.own)]
        return Curve(knob.param, curve.values[own], curve.train[own], curve.cv[own])

    def _around_own(self, knob: Knob) -> Curve:
        """The model as it is lies on every curve, and need not be fitted again."""
        at, own = knob.values.index(knob.own), self._own_line()
        rest = self.study.curve(self.model, knob.param, knob.values[:at] + knob.values[at + 1 :])
        train, cv = np.insert([rest.train, rest.cv], [at], [own.train, own.cv], axis=1)
        return Curve(knob.param, as_values(knob.values), train, cv)

    def as_it_is(self) -> Curve:
        """The model's own errors. They are a line of its first curve, if that can be drawn."""
        given = self.study.problem.model
        with suppress(ValueError):
            if self.knobs and self.model is given:
                return self._own_line()
        return self.study.curve(given)

    def turn(self, knob: Knob) -> list[Trial]:
        """The best value below the model's own, and the best above. Of equals, the nearest."""
        curve = self.curve(knob)
        own = knob.values.index(knob.own)
        sides = range(own - 1, -1, -1), range(own + 1, len(knob.values))
        return [
            best_value(name, self.model, knob.param, [knob.values[i] for i in side], curve.cv[side])
            for name, side in zip(knob.names, sides, strict=True)
            if side
        ]


def _curves_together(study: Study, model: Any, knobs: list[Knob]) -> dict[str, Curve]:
    """Each knob in turn, with the others left as they are."""
    settings = [
        tuple(value if other is knob else other.own for other in knobs)
        for knob in knobs
        for value in knob.values
    ]
    whole = study.curve(model, Together(knob.param for knob in knobs), settings)
    ends = np.cumsum([len(knob.values) for knob in knobs])
    parts = zip(knobs, np.split(whole.train, ends), np.split(whole.cv, ends), strict=False)
    return {k.param: Curve(k.param, as_values(k.values), train, cv) for k, train, cv in parts}


def linear_model(classifies: bool) -> PolynomialModel:
    return LogisticRegression() if classifies else PolynomialRegression()


def written(param: str, value: Any) -> str:
    return f"{param.split('__')[-1]}={f'{value:g}' if isinstance(value, float) else value}"


def with_penalty(model: Any) -> Any:
    """Least squares has no λ to turn, so the course's equal of it stands in."""
    last = last_step(model)
    plain = type(last) is LinearRegression and last.fit_intercept and not last.positive
    return ending_in(model, PolynomialRegression()) if plain else model


def best_value(name: str, model: Any, param: str, values: list, cv: np.ndarray) -> Trial:
    changes = [written(param, value) for value in values]
    return best_trial(name, changes, cv, lambda i: changed(model, {param: values[i]}))


def tuned(study: Study, name: str, model: Any, setting: str, values: list) -> Trial:
    """One of the course's models, at the best of some values of a setting."""
    param = setting_of(model, setting)
    return best_value(name, model, param, values, study.curve(model, param, values, study.table).cv)


def with_degrees(study: Study, name: str, model: Any, degrees: list[int], X: Any = None) -> Trial:
    """The best pair of a degree and a λ, since more features often need more penalty."""
    degree, lam = setting_of(model, "degree"), setting_of(model, "lam")
    lams = PENALTIES_WITH_DEGREE[study.problem.classifies]
    cv = [study.curve(changed(model, {degree: d}), lam, lams, X).cv for d in degrees]
    pairs = [{degree: d, lam: value} for d in degrees for value in lams]
    changes = [", ".join(map(written, pair, pair.values())) for pair in pairs]
    return best_trial(name, changes, np.concatenate(cv), lambda i: changed(model, pairs[i]))


def polynomial_features(study: Study, model: Any, width: int) -> list[Trial]:
    """For linear models. Trees, networks, kernels and neighbours bend without them."""
    last, name = last_step(model), "polynomial features"
    if any(isinstance(step, PolynomialFeatures) for _, step in steps_before(model)):
        return []  # that step's degree is one of the knobs
    degrees = degrees_within_reach(width, study)
    if isinstance(last, PolynomialModel):
        higher = [degree for degree in degrees if degree > last.degree]
        return [with_degrees(study, name, model, higher)] if higher else []
    linear = any(word in f"{type(last)}".lower() for word in ("linear", "naive_bayes.gaussian"))
    if not linear or not (higher := [degree for degree in degrees if degree in (2, 3, 5)]):
        return []
    model = ending_in(model, StandardScaler(), PolynomialFeatures(), StandardScaler(), last)
    param = next(key for key in model.get_params() if key.endswith("polynomialfeatures__degree"))
    return [best_value(name, model, param, higher, study.curve(model, param, higher).cv)]


def scaled_features(study: Study, model: Any) -> list[Trial]:
    """For scikit-learn's models that let a column in large units drown the others."""
    last = last_step(model)
    family = type(last).__module__.split(".")[1:2]
    scaled = any("Scaler" in repr(step) for _, step in steps_before(model))
    if scaled or family not in (["neighbors"], ["svm"], ["neural_network"]):
        return []
    model = ending_in(model, StandardScaler(), last)
    cv = study.curve(model).cv[0]
    return [Trial("standardised features", "mean 0, spread 1", model, cv, cv)]


def more_data(curve: Curve) -> Remedy | None:
    """Continue the learning curve to twice the rows, as log J_cv = a + b/m.

    The gain cannot be more than most of the gap to J_train. The margin is a jackknife over folds.
    """
    late = curve.values >= 0.35 * curve.values[-1]
    if late.sum() < 3:
        return None
    x, k = curve.values[-1] / curve.values[late], curve.cv.shape[1]

    def gain(folds: np.ndarray) -> float:
        cv, train = curve.cv[late][:, folds].mean(axis=1), curve.train[-1, folds].mean()
        slope = np.polyfit(x, np.log(cv + 0.01 * cv.max() + 1e-300), 1)[0]
        return float(np.clip(cv[-1] * -np.expm1(-slope / 2), 0, max(0, 0.7 * (cv[-1] - train))))

    folds = np.arange(k)
    spread = (k - 1) * margin(np.array([gain(folds != fold) for fold in folds]))
    return Remedy("more data", "twice the rows", gain(folds), spread)
