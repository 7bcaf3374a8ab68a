import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import RidgeCV
from sklearn.metrics import log_loss
from sklearn.model_selection import KFold, cross_val_score
from sklearn.tree import DecisionTreeRegressor

import mlcourse as ml
from mlcourse.evaluation.diagnosis import boosting, kernel
from mlcourse.evaluation.diagnosis.boosting import BoostedClassifier, BoostedRegressor
from mlcourse.evaluation.diagnosis.kernel import KernelClassifier, KernelRegressor

FLOOR = 0.3**2 / 2


def sample(truth, rows, columns=6, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-2, 2, (rows, columns))
    return X, truth(X.T) + rng.normal(0, 0.3, rows)


def bowl(x):
    return x[0] ** 2 + x[0] / 2


def steps(x):
    return 1.0 * (x[0] > 0.5) + 1.0 * ((x[1] > 0) & (x[2] < 1))


@pytest.mark.parametrize(
    ("truth", "rows", "columns"),
    [
        (bowl, 150, 12),
        (bowl, 2_000, 12),
        (lambda x: x[0] + x[1] * x[2] + np.sin(3 * x[3]), 3_000, 8),
        (lambda x: x[0] + x[1] * x[2] + np.sin(3 * x[3]), 3_000, 60),
    ],
)
def test_the_kernel_model_comes_near_the_noise_among_useless_columns(truth, rows, columns):
    fresh, y = sample(truth, 2_000, columns, seed=1)
    predicted = KernelRegressor().fit(*sample(truth, rows, columns)).predict(fresh)
    assert ml.squared_cost(y, predicted) < 1.4 * FLOOR


@pytest.mark.parametrize("seed", range(3))
def test_the_kernel_model_finds_two_switches_that_matter_only_together(seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(2, size=(1_160, 20))
    y = 2 * (X[:, 4] != X[:, 11]) + rng.normal(0, 0.3, len(X))
    predicted = KernelRegressor().fit(X[:160], y[:160]).predict(X[160:])
    assert ml.squared_cost(y[160:], predicted) < 1.5 * FLOOR


def test_the_kernel_model_finds_three_bands():
    (X, _), (fresh, _) = sample(bowl, 300, 12), sample(bowl, 2_000, 12, seed=1)
    bands = KernelClassifier().fit(X, np.digitize(X[:, 0], [-1, 1])).predict(fresh)
    assert ml.error_rate(np.digitize(fresh[:, 0], [-1, 1]), bands) < 0.05


def test_leave_one_out_ridge_matches_scikit_learn():
    X, y = sample(bowl, 50, 20)
    X, y = X - X.mean(axis=0), y - y.mean() + X[:, 1] - X[:, 1].mean()
    theta, misses = kernel.best_ridge(X.copy(), y[None])
    theirs = RidgeCV(50 * kernel.LAMS.ravel()).fit(X, y)
    assert_allclose(theta[:, 0], theirs.coef_)
    assert np.mean(misses**2) == pytest.approx(-theirs.best_score_)


@settings(max_examples=10)
@given(st.integers(0, 10_000), st.integers(1, 3))
def test_one_shallow_tree_is_scikit_learns_when_each_value_has_a_bin(seed, outputs):
    rng = np.random.default_rng(seed)
    X, Y = rng.integers(6, size=(200, 3)).astype(float), rng.normal(size=(outputs, 1, 200))
    bins = boosting.Bins(X.T[None], boosting.quantiles(X.T[None]))
    leaf = bins.grow(Y, slice(None), depth=3, least=7)[1][0]
    theirs = DecisionTreeRegressor(max_depth=3, min_samples_leaf=7).fit(X, Y[:, 0].T).apply(X)
    assert ((leaf[:, None] == leaf) == (theirs[:, None] == theirs)).all()


@pytest.mark.parametrize("rows", [400, 4_000])
def test_boosting_is_about_as_good_as_scikit_learns(rows):
    (X, y), (fresh, truth) = sample(steps, rows), sample(steps, 3_000, seed=1)
    for ours, theirs, cost, form in [
        (BoostedRegressor(), HistGradientBoostingRegressor(), ml.squared_cost, np.asarray),
        (BoostedClassifier(), HistGradientBoostingClassifier(), ml.error_rate, lambda y: y > 0.5),
        (
            BoostedClassifier(),
            HistGradientBoostingClassifier(max_iter=30),
            ml.error_rate,
            lambda y: np.array(list("abc"))[np.digitize(y, [0.5, 1.5])],
        ),
    ]:
        a, b = (cost(form(truth), m.fit(X, form(y)).predict(fresh)) for m in (ours, theirs))
        assert a < 1.15 * b


@pytest.mark.parametrize("rows", [23, 2_500])
def test_boosting_folds_side_by_side_is_refitting(rows):
    (X, y), folds = sample(steps, rows), KFold(3)
    X[:, 3] = X[:, 0].round()  # cuts that tie

    def chances(model, X, y):
        return log_loss(y, model.predict_proba(X), labels=model.classes_)

    def half_mse(model, X, y):
        return ml.squared_cost(y, model.predict(X))

    for model, target, cost, scoring in [
        (BoostedRegressor(), y, None, half_mse),
        (BoostedClassifier(), y > 0.5, ml.log_cost, chances),
        (BoostedClassifier(), np.arange(rows) % 3, ml.log_cost, chances),
    ]:
        ours = ml.validation_curve(model, X, target, None, [None], folds, cost=cost).cv[0]
        assert_allclose(ours, cross_val_score(model, X, target, cv=folds, scoring=scoring))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rows", [60, 1_200])
@pytest.mark.parametrize("model", [KernelRegressor(), BoostedRegressor()], ids=repr)
def test_units_and_wild_rows_change_nothing(model, rows):
    X, y = sample(bowl, rows)
    expected = model.fit(X, y).predict(X)
    for unit in (1e-30, 1e30):
        scaled = model.fit(X * unit, (y + 1e3) * unit).predict(X * unit)
        assert_allclose(scaled / unit - 1e3, expected, atol=2e-2 if rows > 1000 else 1e-6)
    assert np.isfinite(model.fit(X, y).predict(X * 1e40)).all()
    assert_allclose(model.fit(X, 0 * y + 7).predict(X), 7)
    assert_allclose(model.fit(0 * X, y).predict(X), y.mean(), atol=1e-3)
