"""The short cuts of C4.5 and ID3 for curves, against refitting."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone

import mlcourse as ml
from mlcourse.models.trees.impurity import distinct
from tests.trees.tables import bundled, mixed

C45_PATHS = [
    (ml.C45(), None, [None]),
    (ml.C45(), "confidence", [0.25, 0.01, 0.5]),
    (ml.C45(raising=False, confidence=0.1), "min_leaf", [5, 1, 2, 1, 40]),
    (ml.C45(prune=False), "min_leaf", [1, 3]),
    (ml.C45(), ("confidence", "min_leaf"), [(0.05, 2), (0.25, 7), (0.5, 2), (0.25, 1)]),
]


def assert_equals_refitting(model, X, y, folds, param=None, values=(None,)):
    y, X = pd.factorize(y, sort=True)[0], pd.DataFrame(X)
    paths = [model.predict_path(X, y, folds, param, values, chances) for chances in (False, True)]
    for (train, test), *blocks in zip(folds, *paths, strict=True):
        guesses, chances = (np.concatenate(list(part)) for part in blocks)
        for value, guess, chance in zip(values, guesses, chances, strict=True):
            pairs = zip(param, value, strict=True) if type(param) is tuple else [(param, value)]
            one = clone(model).set_params(**(dict(pairs) if param else {}))
            one, asked = one.fit(X.iloc[train], y[train]), X.iloc[np.r_[train, test]]
            assert guess.tolist() == one.predict(asked).tolist()
            expected = np.zeros((len(asked), y.max() + 1))
            expected[:, one.classes_] = one.predict_proba(asked)
            np.testing.assert_allclose(chance, expected, rtol=0, atol=1e-12)


def awkward_folds(X, y):
    """Of many sizes, with repeated rows, and lacking a class, a category or a whole column."""
    every, drawn = np.arange(len(y)), np.random.default_rng(0).integers(0, len(y), len(y))
    masks = [y != "A", X["town"] != "p", X["shade"].isna() | (every < 1), X["count"].isna()]
    samples = [every[::2], drawn, drawn[:15], drawn[:1], *map(np.flatnonzero, masks)]
    return [(rows, every[i:]) for i, rows in enumerate(samples) if len(rows)]


@pytest.mark.parametrize("gaps", [0, 0.15])
@pytest.mark.parametrize(("model", "param", "values"), C45_PATHS)
def test_c45_on_text_gaps_and_numbers(model, param, values, gaps):
    X, y = mixed(1, rows=160, gaps=gaps, noise=1.5)
    assert_equals_refitting(model, X, y, awkward_folds(X, y), param, values)


@pytest.mark.parametrize("criterion", ["gain", "gain_ratio"])
@pytest.mark.parametrize("gaps", [0, 0.15])
def test_id3_on_text_gaps_and_whole_numbers(criterion, gaps):
    X, y = mixed(2, rows=160, gaps=gaps)
    X = X.assign(fine=X["fine"].round(), coarse=pd.cut(X["coarse"], 5))
    assert_equals_refitting(ml.ID3(criterion), X, y, awkward_folds(X, y), None, [None, None])


@settings(max_examples=25, deadline=None)
@given(st.integers(0, 10_000), st.sampled_from([0, 0.02, 0.3]), st.integers(2, 4))
def test_any_samples_side_by_side(seed, gaps, classes):
    X, y = mixed(seed, rows=120, classes=classes, gaps=gaps, noise=2)
    rng = np.random.default_rng(seed)
    folds = [np.split(rng.permutation(120), [rng.integers(2, 119)]) for _ in range(3)]
    assert_equals_refitting(ml.C45(), X, y, folds, *C45_PATHS[-1][1:])


@pytest.mark.parametrize("name", ["heart_disease", "votes"])
def test_a_learning_curve_of_a_course_table(name):
    X, y = bundled(name)
    rows = np.random.default_rng(0).permutation(len(y))
    folds = [(rows[:m], rows[250:]) for m in (10, 30, 90, 250)]
    assert_equals_refitting(ml.C45(), X, y, folds)


def test_a_threshold_is_a_value_of_the_fold_itself():
    """Halfway from 1 to 9 is 5. Only the second fold holds a value between 1 and that."""
    X, y = np.array([[0, 1, 9, 10, 3, 2]]).T, np.array([0, 0, 1, 1, 0, 0])
    folds = [(np.arange(4), np.array([5])), (np.arange(5), np.array([5]))]
    path = ml.C45().predict_path(X, y, folds, None, [None])
    assert [next(blocks)[0, -1] for blocks in path] == [1, 0]


def test_having_many_values_is_judged_by_the_fold_itself():
    """The 12 districts are many for 30 rows and few for 300; the names are few in one street."""
    X, y = mixed(3, rows=300, classes=2, gaps=0)
    X["district"] = [f"d{i % 12}" for i in range(300)]
    X["name"] = [f"n{i % 2 if i < 100 else i}" for i in range(300)]
    every = np.arange(300)
    folds = [(rows, every) for rows in (every[:30], every[30:66], every[:100], every[60:], every)]
    assert_equals_refitting(ml.C45(prune=False), X, y, folds, "min_leaf", [1, 2])


@pytest.mark.parametrize("cells", [1, 2500, 9000])
def test_a_path_is_the_same_in_small_pieces(cells, monkeypatch):
    monkeypatch.setattr("mlcourse.models.trees.forests.MOST_CELLS", cells)
    monkeypatch.setattr("mlcourse.models.trees.impurity.BLOCK", cells // 10)
    monkeypatch.setattr("mlcourse.models.trees.c45.MOST_AT_ONCE", 0)
    X, y = mixed(4, rows=100, gaps=0.2)
    for model, param, values in C45_PATHS[1], C45_PATHS[-1]:
        assert_equals_refitting(model, X, y, awkward_folds(X, y)[:3], param, values)


@pytest.mark.parametrize("model", [ml.ID3(), ml.C45(), ml.CARTClassifier()])
@pytest.mark.parametrize("kind", [object, "category"])
def test_a_column_of_numbers_and_text_is_read_by_each_fold(model, kind):
    """Without its last row the column is one of numbers, so the whole table cannot speak for it."""
    X, y = pd.DataFrame({"a": pd.Series([1, 2, 10, 20, "n/a"], dtype=kind)}), np.arange(5) % 2
    assert model.predict_path(X, y, [], None, [None]) is None


def test_id3_refuses_shifted_codes_where_a_fold_has_too_few_of_them():
    X, y = np.arange(60)[:, None] % 2 - 0.5, np.arange(60) % 2
    assert ml.learning_curve(ml.ID3(), X, y, [44]).cv.max() == 0
    with pytest.raises(ValueError, match="fractional numbers"):
        ml.learning_curve(ml.ID3(), X, y, [10])


def test_other_settings_are_refitted_and_bad_ones_refused():
    X, y = bundled("buys_computer")
    assert ml.C45().predict_path(X, y, [], "prune", [True, False]) is None
    assert ml.ID3().predict_path(X, y, [], "criterion", ["gain"]) is None
    with pytest.raises(ValueError, match="confidence must be above 0"):
        ml.validation_curve(ml.C45(), X, y, "confidence", [0.25, 0.9])


@pytest.mark.parametrize("scale", [1, 1000, 2**57])
def test_distinct_keys_of_any_size(scale):
    keys = np.random.default_rng(0).integers(0, 60, 200) * scale
    np.testing.assert_equal(distinct(keys), np.unique(keys, return_inverse=True))
