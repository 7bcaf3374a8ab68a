"""Awkward but ordinary tables, for every kind of tree."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.utils.estimator_checks import check_estimator

import mlcourse as ml
from tests.trees.tables import bundled, mixed

CUTTERS = [ml.C45(min_leaf=1, prune=False), ml.CARTClassifier()]
CLASSIFIERS = [ml.ID3(), ml.ID3("gain_ratio"), ml.C45(), *CUTTERS]
SEEDS = st.integers(0, 10_000)


def each(models):
    return pytest.mark.parametrize("model", list(map(clone, models)), ids=repr)


def table_for(model, seed):
    X, y = mixed(seed, rows=80)
    return (X.round() if isinstance(model, ml.ID3) else X), y


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@each([ml.ID3(), ml.C45(), ml.CARTClassifier(), ml.CARTRegressor()])
def test_scikit_learns_checks(model):
    assert {result["status"] for result in check_estimator(model)} <= {"passed", "skipped"}


@each(CLASSIFIERS)
def test_an_unseen_value_gets_the_majority(model):
    model.fit(pd.DataFrame({"colour": ["red", "red", "blue"]}), ["yes", "yes", "no"])
    assert model.predict(pd.DataFrame({"colour": ["green", None]})).tolist() == ["yes", "yes"]
    assert model.path({"colour": "green"}).prediction == "yes"


@each([*CLASSIFIERS, ml.CARTRegressor()])
@pytest.mark.parametrize(
    "cells", [["a", "a"], [1, 1], [np.nan, np.nan], [None, None], [True, True]]
)
def test_nothing_to_split_on_is_one_leaf(model, cells):
    X = pd.DataFrame({"x": cells})
    assert (model.fit(X, [0, 1]).n_leaves_, model.depth_) == (1, 0)
    assert model.feature_importances_.tolist() == [0]
    assert model.working(X, [0, 1]).table.empty and "leaf" in repr(model.working(X, [0, 1]))
    assert repr(model.rules()).startswith("always 0")


@each([*CLASSIFIERS, ml.CARTRegressor()])
def test_one_row_and_one_class(model):
    assert model.fit([[3]], [7]).predict([[4]]).tolist() == [7]


@each([ml.ID3(), ml.CARTClassifier()])
def test_a_constant_or_empty_column_changes_nothing(model):
    X, y = table_for(model, 0)
    padded = pd.concat(
        [pd.DataFrame({"same": 1, "word": "a", "blank": np.nan}, X.index), X], axis=1
    )
    assert model.fit(X, y).text() == clone(model).fit(padded, y).text()


@each(CUTTERS)
@pytest.mark.parametrize(
    "pair",
    [
        (1.0, np.nextafter(1.0, 2)),
        (1e9, 1e9 + 1e-6),
        (0, 5e-324),
        (1e308, 1.7e308),
        (-1e308, 1e308),
    ],
)
@pytest.mark.filterwarnings("error")
def test_any_two_distinct_values_are_parted_and_printed_apart(model, pair):
    X, y = np.repeat(pair, 4)[:, None], np.repeat([0, 1], 4)
    assert model.fit(X, y).score(X, y) == 1
    assert pair[0] <= float(model.text().split()[2][:-1]) < pair[1]


def test_a_value_at_the_printed_threshold_goes_left():
    model = ml.CARTClassifier().fit([[0.1], [0.7]], ["low", "high"])
    assert model.text().startswith("x0 ≤ 0.4:") and model.predict([[0.4]]) == ["low"]
    model.fit([[0.1], [0.2123456789]], ["low", "high"])
    assert model.text().startswith("x0 ≤ 0.156173:")
    assert "0.1561729, so x0 > 0.15617283945" in repr(model.path([0.1561729]))


@pytest.mark.slow
@pytest.mark.parametrize(("model", "run"), [(ml.CARTClassifier(), 1), (ml.C45(), 25)], ids=repr)
def test_a_tree_over_a_thousand_levels_deep(model, run):
    X, y = np.arange(1200 * run)[:, None], np.arange(1200 * run) // run % 2
    model = pickle.loads(pickle.dumps(model.fit(X, y)))
    assert model.depth_ > 1100 and model.score(X, y) == 1
    assert len(model.rules()) == model.n_leaves_ and len(model.rules()[-1].conditions) == 1
    assert len(model.path(X[-1]).nodes) > 1100 and model.text().count("\n") > 2200
    assert next(model.reduced_error_steps(X, y)).score == 0


@each(CLASSIFIERS)
@given(seed=SEEDS)
def test_row_order_changes_nothing(model, seed):
    X, y = table_for(model, seed)
    order = np.random.default_rng(seed).permutation(len(y))
    expected = model.fit(X, y).predict_proba(X)
    assert model.fit(X.iloc[order], y[order]).predict_proba(X) == pytest.approx(expected)


@each([ml.C45(), ml.CARTClassifier(), ml.CARTRegressor()])
@given(seed=SEEDS, scale=st.sampled_from([1e-12, 0.3, 1e9]))
def test_units_change_nothing(model, seed, scale):
    X, y = mixed(seed, rows=80)
    y, moved = y.map(ord), X.copy()
    moved[["fine", "coarse", "count"]] = (X[["fine", "coarse", "count"]] + 7) * scale
    assert clone(model).fit(moved, y).predict(moved) == pytest.approx(model.fit(X, y).predict(X))


@given(SEEDS, st.sampled_from([1e-30, 3.0, 1e30]))
def test_the_targets_units_change_nothing(seed, scale):
    X, y = mixed(seed, rows=80, classes=10)
    y, model = y.map(ord), ml.CARTRegressor(4)
    assert model.fit(X, y * scale).predict(X) / scale == pytest.approx(model.fit(X, y).predict(X))


@each(CLASSIFIERS)
@pytest.mark.parametrize("labels", [(-1, 1), (7, 20), ("cat", "dog"), (False, True)])
def test_any_labels_give_the_same_tree(model, labels):
    X, y = bundled("votes")
    codes = (y == "republican").to_numpy(int)
    expected = np.array(labels)[model.fit(X, codes).predict(X)]
    assert model.fit(X, np.array(labels)[codes]).predict(X).tolist() == expected.tolist()


@each(CLASSIFIERS)
def test_every_way_to_hold_a_table_gives_the_same_answers(model):
    X, y = table_for(model, 1)
    expected = model.fit(X, y).predict_proba(X)
    text = dict.fromkeys(["flag", "shade", "town"], "category")
    for form in (X.astype(object), X.convert_dtypes(), X.astype(text)):
        assert model.predict_proba(form) == pytest.approx(expected)
        assert clone(model).fit(form, y).predict_proba(X) == pytest.approx(expected)
    for form in (X.to_numpy(), X.to_numpy().tolist()):
        assert clone(model).fit(form, y.to_list()).predict_proba(form) == pytest.approx(expected)
    one_at_a_time = [model.predict_proba(pd.DataFrame([X.iloc[i]]))[0] for i in range(12)]
    assert np.array(one_at_a_time) == pytest.approx(expected[:12])


@each([ml.ID3(), ml.CARTClassifier()])
def test_words_that_look_missing_are_categories(model):
    X = pd.DataFrame({"cover": ["None", "nan", "missing", None]})
    assert model.fit(X, list("abcd")).predict(X).tolist() == list("abcd")
    assert len({rule.conditions for rule in model.rules()}) == 4


def test_id3_takes_whole_numbers_and_bins_as_categories():
    X, y = bundled("penguins")
    with pytest.raises(ValueError, match=r"'bill_length_mm' has fractional.*pd\.qcut"):
        ml.ID3().fit(X, y)
    with pytest.raises(ValueError, match="Discretise"):
        ml.ID3().fit([[0.5], [1.5], [2.5]], [0, 1, 0])
    bins = pd.DataFrame({"bill": pd.qcut(X["bill_length_mm"], 3)})
    lines = ml.ID3().fit(bins, y).text().splitlines()
    in_order = [f"bill = {interval}" for interval in bins["bill"].cat.categories]
    assert [line.split(":")[0] for line in lines] == [*in_order, "bill is missing"]
    model = ml.ID3().fit([[2**60], [2**60 + 1], [3]], list("abc"))
    assert model.predict([[2**60 + 1], [3]]).tolist() == list("bc")
    assert model.predict([[3.0]]).tolist() == ["c"]
    with pytest.raises(ValueError, match="fractional"):
        model.predict([[2.5]])


@each(CLASSIFIERS)
def test_swapped_columns_are_named(model):
    X, y = bundled("buys_computer")
    with pytest.raises(ValueError, match="fitted on columns .'age', 'income'"):
        model.fit(X, y).predict(X[X.columns[::-1]])
    assert model.path(X.iloc[2][::-1]).nodes == model.path(X.iloc[2]).nodes
    numbered = X.set_axis(range(4), axis=1)
    with pytest.raises(ValueError, match="fitted on columns"):
        model.fit(numbered, y).predict(numbered[[1, 0, 2, 3]])
    years = X.set_axis([1990, 2000, 2010, 2020], axis=1)
    row, model = years.iloc[2], model.fit(years, y)
    assert model.path(list(row)).nodes == model.path(row[::-1]).nodes == model.path(row).nodes


def test_names_are_kept_and_forgotten_as_in_scikit_learn():
    X, y = bundled("wine")
    model = ml.CARTClassifier().fit(X, y)
    assert (model.feature_names_in_.tolist(), model.n_features_in_) == (list(X), 13)
    with pytest.warns(UserWarning, match="does not have valid feature names"):
        model.predict(X.to_numpy())
    model.fit(X.to_numpy()[:, :2], y)
    assert not hasattr(model, "feature_names_in_") and model.n_features_in_ == 2
    with pytest.raises(ValueError, match="X has 13 features"):
        model.predict(X.to_numpy())


@pytest.mark.parametrize(
    ("model", "X", "y", "cause"),
    [
        (ml.ID3("gini"), [[1]], [0], "criterion"),
        (ml.C45(confidence=0.9), [[1]], [0], "confidence"),
        (ml.C45(min_leaf=0), [[1]], [0], "min_leaf"),
        (ml.C45(prune="no"), [[1]], [0], "prune"),
        (ml.CARTClassifier(2.5), [[1]], [0], "max_depth"),
        (ml.CARTClassifier(alpha=-1), [[1]], [0], "alpha"),
        (ml.CARTClassifier(alpha=np.nan), [[1]], [0], "alpha"),
        (ml.CARTClassifier(significance=5), [[1]], [0], "significance"),
        (ml.CARTClassifier(validation=0.3), [[1]], [0], "validation must"),
        (ml.CARTClassifier(validation="stop"), [[1]], [0], "Too few rows"),
        (ml.CARTClassifier(), [[1], [2]], [0.5, 1.5], "CARTRegressor"),
        (ml.CARTClassifier(), [[1], [2]], ["a", None], "missing"),
        (ml.CARTClassifier(), [[1], [2]], ["a", np.nan], "missing"),
        (ml.CARTClassifier(), [[1], [2]], pd.Series(["a", 1]), "mixes labels"),
        (ml.CARTClassifier(), [[1], [2]], [0], "X has 2 rows and y has 1"),
        (ml.CARTRegressor(), [[1], [2]], ["a", "b"], "must hold numbers"),
        (ml.CARTRegressor(), [[1], [2]], [1e200, 0], "too large or too small"),
        (ml.CARTRegressor(), [[1], [2]], [1e-200, 0], "too large or too small"),
        (ml.C45(), pd.DataFrame({"size": [1, np.inf]}), [0, 1], "'size' has an infinite"),
        (ml.C45(), pd.DataFrame({"day": pd.date_range("2020", periods=2)}), [0, 1], "'day' holds"),
        (ml.C45(), pd.DataFrame([[1, 2]], columns=["a", "a"]), [0], "more than one column"),
        (ml.C45(), pd.DataFrame({"x": []}), [], "at least one row"),
    ],
)
def test_refusals_name_their_cause(model, X, y, cause):
    with pytest.raises(ValueError, match=cause):
        model.fit(X, y)
    with pytest.raises(NotFittedError):
        model.text()


def test_refusals_after_fitting():
    X, y = bundled("weather_numeric")
    model = ml.CARTClassifier().fit(X, y)
    for call, cause in [
        (lambda: model.predict(X.assign(humidity="damp")), "'humidity' held numbers"),
        (lambda: model.predict(X.assign(windy=1)), "'windy' held text"),
        (lambda: model.working(X[:9], y[:9]), "rows that this tree was fitted on"),
        (lambda: model.working(X, y, node=99), "no node 99"),
        (lambda: model.working(X, y).arithmetic("wind"), "'wind' is no candidate"),
        (lambda: model.path(X), "one row"),
        (lambda: model.reduced_error_steps(X, y == "yes"), "None of the labels"),
        (lambda: model.fit(X, y, X_val=X, y_val=y), "validation='stop' or 'prune'"),
    ]:
        with pytest.raises(ValueError, match=cause):
            call()
