import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.utils.estimator_checks import parametrize_with_checks

import mlcourse as ml
from tests.core import peers

seeds, lams = st.integers(0, 10_000), st.sampled_from([0.01, 1.0, 100.0])
MODELS = [ml.PolynomialRegression, ml.LogisticRegression]


@parametrize_with_checks(
    [
        ml.PolynomialRegression(),
        ml.PolynomialRegression(2, 1.0),
        ml.LogisticRegression(),
        ml.LogisticRegression(2, 0.1),
    ]
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@given(seeds, st.integers(2, 80), st.integers(1, 3), st.integers(1, 5), lams)
def test_regression_is_ridge_on_expanded_features(seed, m, columns, degree, lam):
    X, y = peers.table(seed, m + 1, columns)
    ours, theirs = (
        ml.PolynomialRegression(degree, lam).fit(X, y),
        peers.ridge(degree, lam).fit(X, y),
    )
    assert_allclose(ours.coef_, theirs[-1].coef_, atol=1e-8)
    assert_allclose(ours.predict(X + 0.3), theirs.predict(X + 0.3), rtol=1e-7, atol=1e-7)


@given(seeds, st.integers(2, 4), st.integers(1, 3), lams)
def test_logistic_regression_matches_scikit_learn(seed, classes, degree, lam):
    X, y = peers.table(seed, classes=classes)
    ours, theirs = (
        ml.LogisticRegression(degree, lam).fit(X, y),
        peers.logistic(degree, lam).fit(X, y),
    )
    assert_allclose(ours.coef_, theirs[-1].coef_, atol=1e-4)
    assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-5)
    assert (ours.predict(X) == theirs.predict(X)).all()


def test_logistic_regression_with_many_weights_matches_scikit_learn():
    X, y = peers.table(0, 300, columns=12, classes=3)
    ours, theirs = ml.LogisticRegression(2, 1.0).fit(X, y), peers.logistic(2, 1.0).fit(X, y)
    assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-5)


@given(seeds, st.sampled_from([1e-9, 1e-3, 1e9]), st.sampled_from([0, -1e4]))
def test_units_offsets_and_row_order_change_nothing(seed, unit, offset):
    X, y = peers.table(seed)
    moved = (X + offset) * unit
    for model, target, method in [
        (MODELS[0](3, 0.1), y, "predict"),
        (MODELS[1](3), y > 0, "predict_proba"),
    ]:
        expected = getattr(model.fit(X, target), method)(X)
        assert_allclose(
            getattr(model.fit(moved[::-1], target[::-1]), method)(moved), expected, atol=1e-6
        )


def test_degree_nine_passes_through_ten_points_in_large_units():
    X, y = np.arange(100, 1001, 100)[:, None], np.arange(10) % 2
    assert np.abs(ml.PolynomialRegression(9, 0).fit(X, y).predict(X) - y).max() < 1e-8


@pytest.mark.parametrize("model", [MODELS[0](1, 0), MODELS[0](1, 2), MODELS[1]()])
@pytest.mark.parametrize("m", [3, 1001])
def test_a_constant_column_gets_no_weight_and_moves_no_other(model, m):
    x, y = np.arange(m)[:, None] ** 2, np.arange(m) % 3 > 0
    alone = model.fit(x, y).coef_.item()
    assert_allclose(model.fit(np.c_[x, np.full(m, 0.1)], y).coef_.ravel(), [alone, 0], atol=1e-12)


def test_redundant_features_without_a_penalty_give_the_least_squares_fit():
    X, y = peers.table(1, 5000)
    X = np.c_[X[:, 0], X[:, 1] > 0, X[:, 1] <= 0]
    design = peers.ridge(3, 0)[:-1].fit_transform(X)
    expected = np.linalg.lstsq(design, y - y.mean(), rcond=1e-10)[0]
    assert_allclose(ml.PolynomialRegression(3).fit(X, y).coef_, expected, atol=1e-8)


def test_one_row_predicts_its_target():
    assert ml.PolynomialRegression(3).fit([[2.0]], [7.0]).predict([[5.0]]) == pytest.approx([7])


@pytest.mark.filterwarnings("error")
def test_separable_classes_without_a_penalty_stay_finite():
    X, y = np.arange(10.0)[:, None], np.arange(10) > 4
    model = ml.LogisticRegression(4, 0).fit(X, y)
    assert ml.log_cost(y, model.predict_proba(X)) < 1e-6
    assert np.isfinite(model.predict_proba([[1e6]])).all()


def test_a_chance_of_one_half_predicts_the_second_class():
    assert ml.LogisticRegression().fit([[1], [1]], ["a", "b"]).predict([[1]]) == ["b"]


@pytest.mark.parametrize("model", MODELS)
def test_refusals_name_their_cause(model):
    X, y = pd.DataFrame({"a": [1.0, 2, 3, 4], "b": [0.0, 1, 1, 0]}), [0, 0, 1, 1]
    for attempt, cause in [
        (lambda: model(lam=-1).fit(X, y), "not negative"),
        (lambda: model(lam=np.nan).fit(X, y), "finite"),
        (lambda: model(degree=1.5).fit(X, y), "degree must be a whole number"),
        (lambda: model().fit(X.assign(b=np.nan), y), r"missing \(NaN\) values: \['b'\]"),
        (lambda: model().fit(X.assign(b="x"), y), r"not numbers: \['b'\]"),
        (lambda: model().fit(X, y[:3]), "inconsistent numbers of samples"),
        (lambda: model(degree=12).fit(np.eye(4, 40), y), "too many to hold in memory"),
        (lambda: model(degree=5000).fit(X[["a"]], y), "too large to compute"),
        (lambda: model().fit(X, y).predict(X[["b", "a"]]), r"columns \['a', 'b'\]"),
    ]:
        with pytest.raises(ValueError, match=cause):
            attempt()


def test_prepared_takes_text_gaps_and_unseen_categories():
    X = pd.DataFrame(
        {
            "colour": ["red", "None", None, "red", "None", None],
            "size": pd.array([1, None, 1, 1, 1, 1], dtype="Int64"),
            "flag": [True] * 6,
            "kind": pd.Categorical(["x"] * 6),
        }
    )
    model = ml.prepared(ml.PolynomialRegression()).fit(X, [1, 2, 6, 1, 2, 6])
    assert_allclose(model.predict(X), [1, 2, 6, 1, 2, 6])
    assert_allclose(model.predict(X[:1].assign(colour="green")), [3])


@pytest.mark.parametrize("degree, skew", [(3, False), (10, False), (12, True)])
def test_a_tall_table_is_fitted_accurately_however_alike_its_features(degree, skew):
    X, y = peers.table(0, 5000, columns=1)
    X, y = np.exp(X / 2) if skew else X, y + 1e6
    exact = np.polynomial.Chebyshev.fit(X[:, 0], y - 1e6, degree)(X[:, 0]) + 1e6
    assert_allclose(ml.PolynomialRegression(degree).fit(X, y).predict(X), exact, rtol=0, atol=1e-6)


@pytest.mark.parametrize("zone", [None, "UTC"])
def test_prepared_reads_dates_as_numbers(zone):
    X = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=6, tz=zone)})
    model = ml.prepared(ml.PolynomialRegression()).fit(X[:4], range(4))
    assert_allclose(model.predict(X[4:]), [4, 5])
