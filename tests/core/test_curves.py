import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn import model_selection as sk
from sklearn.datasets import load_digits
from sklearn.dummy import DummyClassifier
from sklearn.metrics import f1_score, log_loss, mean_absolute_error
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import TargetEncoder

import mlcourse as ml
from mlcourse.evaluation.curves import Curve, shuffled_folds
from mlcourse.evaluation.decomposition import decompose
from mlcourse.evaluation.sweeps import Problem, _has_path
from tests.core import peers

seeds, few = st.integers(0, 10_000), settings(max_examples=6)
FOLDS, MSE = sk.KFold(4, shuffle=True, random_state=1), "neg_mean_squared_error"
LAMS = [10.0, 0.01, 1.0]


def neg_log_loss(model, X, y):
    """scikit-learn's own scorer drops the first column, and so rounds away chances like 1e-13."""
    return -log_loss(y, model.predict_proba(X), labels=model.classes_)


def theirs(model, X, y, param, values, scoring, cv=FOLDS):
    return np.array(
        sk.validation_curve(
            model, X, y, param_name=param, param_range=values, cv=cv, scoring=scoring
        )
    )


@few
@given(seeds, st.sampled_from([12, 61, 9000]))
def test_regression_paths_match_scikit_learn(seed, m):
    X, y = peers.table(seed, m)
    for param, name, values in [("lam", "m__alpha", LAMS), ("degree", "poly__degree", [3, 1, 4])]:
        curve = ml.validation_curve(ml.PolynomialRegression(3, 0.5), X, y, param, values, FOLDS)
        assert_allclose(
            [curve.train, curve.cv],
            theirs(peers.ridge(3, 0.5), X, y, name, values, MSE) / -2,
            rtol=1e-6,
        )


@few
@given(seeds, st.integers(2, 3))
def test_logistic_paths_match_refitting(seed, classes):
    X, y = peers.table(seed, classes=classes)
    model = ml.LogisticRegression(2)
    for param, values in [("lam", LAMS), ("degree", [2, 3, 1])]:
        curve = ml.validation_curve(model, X, y, param, values, FOLDS, cost=ml.log_cost)
        assert_allclose(
            [curve.train, curve.cv], -theirs(model, X, y, param, values, neg_log_loss), rtol=1e-5
        )
        curve = ml.validation_curve(model, X, y, param, values, FOLDS)
        assert_allclose(
            [curve.train, curve.cv], 1 - theirs(model, X, y, param, values, "accuracy"), atol=1e-12
        )


@pytest.mark.parametrize(
    ("rows", "columns", "degree", "classes"),
    [(3000, 6, 3, 2), (1500, 5, 2, 3), (150, 8, 3, 2), (120, 9, 2, 5), (90, 65, 2, 2)],
    ids=["tall", "tall softmax", "wide", "wide softmax", "too wide for second derivatives"],
)
def test_every_route_of_the_logistic_path_reaches_scikit_learns_minimum(
    rows, columns, degree, classes
):
    X, y = peers.table(0, rows, columns, classes)
    model, peer, lams = ml.LogisticRegression(degree), peers.logistic(degree, 1), [100, 0.01, 1]
    inverses, folds = [1 / lam for lam in lams], sk.KFold(3, shuffle=True, random_state=1)
    curve = ml.validation_curve(model, X, y, "lam", lams, folds, cost=ml.log_cost)
    expected = -theirs(peer, X, y, "m__C", inverses, neg_log_loss, folds)
    assert_allclose([curve.train, curve.cv], expected, rtol=1e-3)
    curve = ml.validation_curve(model, X, y, "lam", lams, folds)
    expected = 1 - theirs(peer, X, y, "m__C", inverses, "accuracy", folds)
    assert_allclose([curve.train, curve.cv], expected, atol=1e-12)


def test_a_logistic_fold_owes_nothing_to_the_folds_before_it():
    X, y = load_digits(return_X_y=True)
    folds, model = list(sk.KFold(3).split(X[:900])), ml.LogisticRegression()
    together = ml.validation_curve(model, X, y, "lam", [1, 0.01], folds)
    alone = ml.validation_curve(model, X, y, "lam", [1, 0.01], folds[-1:])
    assert_allclose(together.cv[:, -1:], alone.cv)


@pytest.mark.filterwarnings("error")
def test_a_wild_held_out_row_does_not_overflow_the_logistic_path():
    X, y = peers.table(0, 400, classes=2)
    X[0] = 1e15, -3e14
    model = ml.LogisticRegression(3)
    curve = ml.validation_curve(model, X, y, "lam", [1], [(np.arange(1, 400), np.array([0]))])
    assert curve.cv.item() == (model.fit(X[1:], y[1:]).predict(X[:1]) != y[0])


@pytest.mark.parametrize("n_jobs", [None, 2])
def test_any_estimator_and_any_cost(n_jobs):
    X, y = peers.table(0, classes=2)
    model, f1 = KNeighborsClassifier(), lambda y, h: f1_score(y, h, average="macro")
    curve = ml.validation_curve(model, X, y, "n_neighbors", [1, 5], FOLDS, cost=f1, n_jobs=n_jobs)
    assert_allclose([curve.train, curve.cv], theirs(model, X, y, "n_neighbors", [1, 5], "f1_macro"))
    X, y = peers.table(0)
    curve = ml.validation_curve(
        ml.PolynomialRegression(), X, y, "lam", LAMS, FOLDS, cost=mean_absolute_error
    )
    assert_allclose(
        curve.cv, -theirs(peers.ridge(1, 0), X, y, "m__alpha", LAMS, "neg_mean_absolute_error")[1]
    )


def test_paths_through_pipelines_match_refitting():
    heart = ml.load("heart_disease")
    X, y = heart.drop(columns="disease"), heart["disease"]
    encoded = make_pipeline(TargetEncoder(cv=sk.KFold(3)), ml.LogisticRegression())
    for model, param in [
        (ml.prepared(ml.LogisticRegression()), "model__lam"),
        (encoded, "logisticregression__lam"),
    ]:
        curve = ml.validation_curve(model, X, y, param, LAMS, FOLDS, cost=ml.log_cost)
        assert_allclose(
            [curve.train, curve.cv], -theirs(model, X, y, param, LAMS, "neg_log_loss"), rtol=1e-5
        )


@pytest.mark.parametrize(
    "name",
    [
        "PolynomialRegression",
        "LogisticRegression",
        "CARTClassifier",
        "CARTRegressor",
        "NeuralNetClassifier",
        "NeuralNetRegressor",
    ],
)
def test_the_courses_models_are_asked_for_their_paths(name):
    assert _has_path(getattr(ml, name)())


def test_a_subclass_that_predicts_differently_is_refitted():
    class Zero(ml.PolynomialRegression):
        def predict(self, X):
            return np.zeros(len(X))

    curve = ml.validation_curve(Zero(), np.arange(10)[:, None], np.full(10, 2.0), "lam", [1])
    assert_allclose(curve.cv, 2)


@few
@given(seeds)
def test_learning_curve_matches_scikit_learn_on_the_same_subsets(seed):
    X, y = peers.table(seed)
    model = ml.PolynomialRegression(3, 0.1)
    curve = ml.learning_curve(model, X, y, [3, 20, 45], FOLDS, random_state=seed)
    cv = shuffled_folds(list(FOLDS.split(X)), Problem(model, X, y), seed)
    _, *scores = sk.learning_curve(
        peers.ridge(3, 0.1), X, y, train_sizes=[3, 20, 45], cv=cv, scoring=MSE
    )
    assert_allclose([curve.train, curve.cv], np.divide(scores, -2), rtol=1e-6)
    assert list(ml.learning_curve(model, X, y, [0.2, 1.0], FOLDS).values) == [9, 45]


@given(seeds, st.sampled_from([5, sk.StratifiedKFold(5)]))
def test_sorted_classes_reach_every_subset(seed, cv):
    y = ["a"] * 10 + ["b"] * 10
    curve = ml.learning_curve(
        DummyClassifier(), np.zeros((20, 1)), y, [4, 8, 12], cv, random_state=seed
    )
    assert_allclose(curve.train, 0.5)


@pytest.mark.parametrize("cost", [ml.error_rate, ml.log_cost])
def test_a_rare_value_gives_five_finite_scores(cost):
    rare = list("aaaaabbbbc")
    as_label = ml.validation_curve(
        ml.LogisticRegression(), np.arange(10)[:, None], rare, "lam", [1], cost=cost
    )
    model, X = ml.prepared(ml.LogisticRegression()), pd.DataFrame({"x": rare})
    as_both = ml.validation_curve(model, X, rare, "model__lam", [1], cost=cost)
    for curve in (as_label, as_both):
        assert curve.cv.shape == (1, 5) and np.isfinite(curve.cv).all()


def test_the_penalty_is_never_in_the_error():
    X, y = peers.table(0)
    curve = ml.validation_curve(ml.PolynomialRegression(2), X, np.full(60, 3.0), "lam", [10])
    assert_allclose([curve.train, curve.cv], 0, atol=1e-20)


@given(st.permutations(range(4)))
def test_one_standard_error_finds_the_simple_end_in_any_order(order):
    train = np.array([[5, 5], [3, 3], [2, 2], [1, 1.0]])[order]
    cv = np.array([[6, 6], [3.9, 3.9], [2, 4], [3.5, 3.5]])[order]  # the best is 3 ± 1
    degrees = Curve("degree", np.array([1, 2, 3, 4])[order], train, cv)
    lams = Curve("lam", np.array([100, 10, 1, 0.1])[order], train, cv)
    assert (degrees.best, degrees.within_one_se, lams.best, lams.within_one_se) == (3, 2, 1, 10)


@few
@given(seeds)
def test_selection_and_nesting_match_grid_search(seed):
    X, y = peers.table(seed)
    search = sk.GridSearchCV(peers.ridge(4, 1), {"m__alpha": LAMS}, cv=FOLDS, scoring=MSE)
    model = ml.PolynomialRegression(4)
    chosen = ml.select(model, X, y, "lam", LAMS, FOLDS)
    assert chosen.value == search.fit(X, y).best_params_["m__alpha"]
    assert_allclose(chosen.model.predict(X), search.predict(X), atol=1e-8)
    nested = ml.nested_cv(model, X, y, "lam", LAMS, sk.KFold(3), FOLDS)
    assert_allclose(nested.test, sk.cross_val_score(search, X, y, cv=sk.KFold(3), scoring=MSE) / -2)


def test_a_fraction_means_one_hold_out_set():
    X, y = peers.table(0)
    train, held_out = ml.split(X, y, 0.25)
    expected = ml.squared_cost(held_out.y, peers.ridge(1, 1).fit(*train).predict(held_out.X))
    assert_allclose(
        ml.select(ml.PolynomialRegression(), X, y, "lam", [1], cv=0.25).curve.cv, [[expected]]
    )


def test_whole_number_inputs_do_not_truncate_predictions():
    parts = decompose([[0.2], [0.6]], [0.5])
    assert (parts.bias2, parts.variance) == pytest.approx((0.01, 0.04))
    samples = [([[0]] * 5, [1, 0, 0, 0, 0]), ([[0]] * 5, [1, 1, 1, 0, 0])]
    parts = ml.bias_variance(ml.PolynomialRegression(), samples, [[0]], [0.5])
    assert (parts.bias2, parts.variance) == pytest.approx((0.01, 0.04))


def test_the_parts_match_least_squares_theory_and_add_up():
    rng, X = np.random.default_rng(0), np.linspace(-1, 1, 20)[:, None]
    truth = X[:, 0] ** 2
    samples = [(X, truth + rng.normal(0, 0.5, 20)) for _ in range(3000)]
    parts = ml.bias_variance(ml.PolynomialRegression(1), samples, X, truth, noise=0.25)
    assert parts.variance == pytest.approx(0.25 * 2 / 20, rel=0.06)  # σ² × weights / m
    assert parts.bias2 == pytest.approx(truth.var(), rel=0.01)
    fresh = truth + rng.normal(0, 0.5, parts.predictions.shape)
    assert parts.expected_cost == pytest.approx(
        np.mean((parts.predictions - fresh) ** 2) / 2, rel=0.02
    )


def test_bootstrap_path_matches_refitting():
    data = (*peers.table(0), *peers.table(1))
    ours, refitted = (
        ml.bootstrap_bias_variance(model, *data, rounds=10)
        for model in (ml.PolynomialRegression(3, 0.1), peers.ridge(3, 0.1))
    )
    assert_allclose(ours.predictions, refitted.predictions, atol=1e-7)


def test_refusals_name_their_cause():
    X, y = peers.table(0, 10)
    model = ml.PolynomialRegression()
    for attempt, cause in [
        (lambda: ml.validation_curve(model, X, y, "alpha", [1]), "no setting 'alpha'.*lam"),
        (lambda: ml.validation_curve(model, X, y, "lam", []), "no values of lam"),
        (lambda: ml.validation_curve(model, X, y, "lam", [1, -1]), "not negative"),
        (lambda: ml.validation_curve(model, X, y[:9], "lam", [1]), "y has 9 rows"),
        (lambda: ml.validation_curve(model, X * np.nan, y, "lam", [1]), "NaN"),
        (lambda: ml.validation_curve(model, X, y, "lam", [1], cv=11), "Too few rows"),
        (lambda: ml.validation_curve(model, X, y, "lam", [1], cv=1), "at least 2"),
        (lambda: ml.validation_curve(model, X, y, "lam", [1], cost="mse"), "cost must be"),
        (lambda: ml.validation_curve(ml.PolynomialRegression, X, y, "lam", [1]), "estimator"),
        (lambda: ml.validation_curve(ml.LogisticRegression(), X, y, "lam", [1]), "class labels"),
        (lambda: ml.learning_curve(model, X, y, [9]), "trains on only 8"),
        (lambda: ml.learning_curve(model, X, y, [2.5]), "whole numbers"),
        (lambda: ml.learning_curve(model, X, y, cost=ml.log_cost), "predict_proba"),
        (lambda: ml.select(model, X, y, "lam", [1], 0.3, rule="one_se"), "at least 2 folds"),
        (lambda: ml.select(model, X, y, "lam", [1], rule="best"), "rule must be"),
        (lambda: ml.bias_variance(model, [(X, y)], X, y), "at least 2 refits"),
        (lambda: ml.bias_variance(model, [(X, y)] * 2, X[:, :1], y), "differ in shape"),
        (lambda: ml.bootstrap_bias_variance(ml.LogisticRegression(), X, y, X, y), "regressor"),
    ]:
        with pytest.raises(ValueError, match=cause):
            attempt()
