import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.base import clone
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.preprocessing import OneHotEncoder

import mlcourse as ml
from mlcourse.models.preparation import Prepare

seeds = st.integers(0, 10_000)


def table(seed, kinds, rows=120):
    rng = np.random.default_rng(seed)
    columns = {"word": rng.integers(kinds, size=rows).astype(str), "size": rng.normal(size=rows)}
    X = pd.DataFrame(columns | {"count": rng.integers(4, size=rows), "empty": np.nan})
    return X.mask(rng.random(X.shape) < 0.1), rng.normal(size=rows) + columns["size"]


@given(seeds, st.sampled_from([1, 3, 28, 29, 30, 31, 80]))
def test_the_numbers_are_those_of_scikit_learns_imputer_and_encoder(seed, kinds):
    X, _ = table(seed, kinds)
    filled = SimpleImputer(strategy="median", keep_empty_features=True).fit_transform(X.iloc[:, 1:])
    encoded = OneHotEncoder(max_categories=30, sparse_output=False).fit_transform(X[["word"]])
    assert_allclose(Prepare().fit_transform(X), np.hstack([filled, encoded]))
    assert_allclose(Prepare().fit(X).transform(X[:5]), np.hstack([filled, encoded])[:5])


@settings(max_examples=10)
@given(seeds, st.sampled_from([3, 50]), st.sampled_from([ml.PolynomialRegression(1, 1.0), Ridge()]))
def test_reading_the_table_once_is_refitting_on_each_fold(seed, kinds, model):
    (X, y), model = table(seed, kinds), ml.prepared(model)
    folds = [(np.arange(m), np.arange(90, 120)) for m in (4, 5, 30, 89, 90)]
    refitted = [
        ml.squared_cost(y[test], clone(model).fit(X.iloc[train], y[train]).predict(X.iloc[test]))
        for train, test in folds
    ]
    assert_allclose(ml.validation_curve(model, X, y, None, [None], folds).cv[0], refitted)


def test_folds_that_leave_out_a_whole_class_keep_the_others_apart():
    X, labels = pd.DataFrame({"x": list("aaccaaccbb")}), list("aaccaaccbb")
    folds = [(np.arange(4), np.arange(4, 8))]
    for model in (ml.CARTClassifier(), ml.LogisticRegression(lam=0.01)):
        for cost in (ml.error_rate, ml.log_cost):
            curve = ml.learning_curve(ml.prepared(model), X, labels, [4], folds, cost=cost)
            assert curve.cv.item() < 0.05


X, _ = table(0, 3)


@pytest.mark.parametrize(
    ("new", "cause"),
    [
        (X.drop(columns="size"), r"lacks these columns.*\['size'\]"),
        (X.to_numpy()[:, :2], "has 2 columns, but the model had 4"),
        (X.assign(size="large"), "'size' held numbers in training"),
        (X.assign(count=np.inf), "'count' holds an infinite value"),
        (X[:0], "must be a table"),
        (sparse.eye(4), "sparse"),
    ],
)
def test_each_refusal_names_its_cause(new, cause):
    with pytest.raises(ValueError, match=cause):
        Prepare().fit(X).transform(new)
