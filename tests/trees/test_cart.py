"""CART against scikit-learn and against brute force."""

from fractions import Fraction
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chi2_contingency, pearsonr
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import mlcourse as ml
from mlcourse.models.trees.stopping import chi_squared, decrease
from tests.trees.tables import bundled, mixed

SEEDS = st.integers(0, 10_000)


def continuous(seed, classes, rows=1500):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 5)).astype(np.float32).astype(float)
    score = X @ rng.normal(size=5) + X[:, 0] * X[:, 1] + rng.normal(size=rows)
    return X, pd.qcut(score, classes, labels=False) if classes else score


def kinds(classes):
    if classes:
        return ml.CARTClassifier, DecisionTreeClassifier
    return ml.CARTRegressor, DecisionTreeRegressor


@pytest.mark.parametrize("classes", [0, 2, 3, 10])
@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"max_depth": 3}, {"max_depth": 3}),
        ({"min_leaf": 60}, {"min_samples_leaf": 60}),
        ({"min_split": 250}, {"min_samples_split": 250}),
        (
            {"stop_alpha": 0.004, "min_leaf": 9},
            {"min_impurity_decrease": 0.004, "min_samples_leaf": 9},
        ),
        ({"alpha": 0.004, "min_leaf": 40}, {"ccp_alpha": 0.004, "min_samples_leaf": 40}),
    ],
)
def test_same_trees_as_scikit_learn(classes, ours, theirs):
    (X, y), (Ours, Theirs) = continuous(0, classes), kinds(classes)
    a, b = Ours(**ours).fit(X, y), Theirs(**theirs, random_state=0).fit(X, y)
    assert (a.n_leaves_, a.depth_) == (b.get_n_leaves(), b.get_depth())
    method = "predict_proba" if classes else "predict"
    assert getattr(a, method)(X) == pytest.approx(getattr(b, method)(X))
    assert a.feature_importances_ == pytest.approx(b.feature_importances_)


@pytest.mark.parametrize("classes", [0, 2, 4])
def test_missing_values_take_the_same_side_as_in_scikit_learn(classes):
    (X, y), (Ours, Theirs) = continuous(1, classes), kinds(classes)
    X[np.random.default_rng(0).random(X.shape) < 0.1 + 0.3 * (y > np.median(y))[:, None]] = np.nan
    expected = Theirs(max_depth=3, random_state=0).fit(X, y).predict(X)
    assert Ours(3).fit(X, y).predict(X) == pytest.approx(expected)


def impurity(y):
    if y.dtype == float:
        return y.var() * len(y)
    return len(y) - Fraction(int((np.unique(y, return_counts=True)[1] ** 2).sum()), len(y))


def every_split(X):
    for _, cells in X.items():
        if cells.dtype == "str":
            cells = cells.fillna("?").to_numpy()
            values = sorted(set(cells))
            for n in range(1, len(values)):
                yield from (np.isin(cells, subset) for subset in combinations(values, n))
        else:
            cells = cells.to_numpy()
            for value in set(cells[~np.isnan(cells)]):
                yield from (cells <= value, (cells <= value) | np.isnan(cells))


@given(SEEDS, st.sampled_from([0, 2, 3, 5]), st.sampled_from([1, 3]))
def test_every_split_is_the_best_by_brute_force(seed, classes, min_leaf):
    X, y = mixed(seed, rows=40, classes=classes or 10)
    y = y.to_numpy() if classes else y.map(ord).to_numpy(float)
    model = kinds(classes)[0](min_leaf=min_leaf).fit(X, y)
    tree, paths = model.tree_, [model.path(X.iloc[[i]]).nodes for i in range(len(X))]
    for node in tree.nodes:
        here = np.array([node in path for path in paths])
        assert here.sum() == tree.weight[node]
        labels = y[here]
        after = [
            impurity(labels[left]) + impurity(labels[~left])
            for left in every_split(X[here])
            if min(left.sum(), (~left).sum()) >= min_leaf
        ]
        if tree.branches[node]:
            ours = (tree.weight * tree.impurity)[tree.children(node)].sum()
            assert ours == pytest.approx(float(min(after)), abs=1e-9)
        else:
            assert not after or len(set(labels)) == 1


@pytest.mark.parametrize("classes", [0, 2])
def test_many_categories_are_parted_exactly(classes):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"town": rng.choice(list("abcdefghijklm"), 90)})
    y = rng.integers(0, 2, 90) if classes else rng.normal(size=90)
    tree = kinds(classes)[0](1).fit(X, y).tree_
    best = min(impurity(y[left]) + impurity(y[~left]) for left in every_split(X))
    assert (tree.weight * tree.impurity)[1:].sum() == pytest.approx(float(best))


def test_many_categories_and_classes_still_give_pure_leaves():
    X = pd.DataFrame({"town": [f"t{i % 60}" for i in range(300)]})
    model = ml.CARTClassifier().fit(X, np.arange(300) % 5)
    assert (model.n_leaves_, model.score(X, np.arange(300) % 5)) == (5, 1)


def test_missing_alone_can_be_the_question():
    model = ml.CARTClassifier().fit([[1], [2], [3], [np.nan], [np.nan]], list("aaabb"))
    assert model.text() == "x0 is known: a (3)\nx0 is missing: b (2)"
    assert model.predict([[-9], [9e300], [np.nan]]).tolist() == list("aab")


def test_a_huge_target_in_one_node_does_not_blur_a_tiny_one_in_the_next():
    X, y = continuous(2, 0, rows=400)
    small = ml.CARTRegressor(3).fit(X, y).predict(X)
    both = np.block([[np.zeros((400, 1)), X], [np.ones((400, 1)), X]])
    model = ml.CARTRegressor(4).fit(both, np.concatenate([1e12 + 1e9 * y, 1e-9 * y]))
    assert model.predict(both)[400:] * 1e9 == pytest.approx(small)


@pytest.mark.parametrize("classes", [0, 2, 4])
@pytest.mark.parametrize("block", [1, 400])
def test_the_first_column_wins_however_many_are_scanned_at_once(classes, block, monkeypatch):
    X, y = mixed(3, classes=classes or 10)
    y, model = y.map(ord), kinds(classes)[0]()
    expected = model.fit(X, y).text(numbered=True)
    monkeypatch.setattr("mlcourse.models.trees.scans.BLOCK", block)
    assert model.fit(X.join(X.add_suffix(" again")), y).text(numbered=True) == expected


@pytest.mark.parametrize(("step", "question"), [(2, "x0 ≤ 1.5"), (3, "x1 ≤ 0.5")])
def test_a_near_tie_settles_the_column_and_then_the_cut(step, question):
    """x0 ≤ 2.5 scores 0.83e-12 more than x0 ≤ 1.5, and x1 ≤ 0.5 ``step`` times as much more."""
    X, y = [[0, 1], [1, 0], [2, 1], [3, 0], [4, 1]], [0, -step, 1e12, -step, -1]
    assert ml.CARTRegressor(1).fit(X, y).text().startswith(question)


def test_nodes_are_numbered_level_by_level_from_left_to_right():
    tree = ml.CARTRegressor().fit(*continuous(0, 0, rows=200)).tree_
    assert tree.nodes.tolist() == list(range(399))


@pytest.mark.parametrize("classes", [0, 3])
def test_predicting_agrees_with_following_each_row(classes, monkeypatch):
    monkeypatch.setattr("mlcourse.models.trees.tree.BATCH", 7)
    X, y = continuous(3, classes, rows=260)
    X[np.random.default_rng(0).random(X.shape) < [0, 0.1, 0.3, 0.3, 0.6]] = np.nan
    model, new = kinds(classes)[0]().fit(X[:200], y[:200]), X[200:]
    new[::5, 0], new[::4, 4] = np.nan, np.finfo(float).max
    leaves = [model.path(row).nodes[-1] for row in new]
    expected = model.tree_.decide(model.tree_.value[leaves]).tolist()
    strided = new.repeat(2, axis=1)[:, ::2]
    for form in (new, np.asfortranarray(new), strided, pd.DataFrame(new)):
        assert model.predict(form).tolist() == expected


# Stopping rules.


def inner(tree):
    return tree.nodes[tree.branches[tree.nodes] > 0]


def test_min_decrease_is_measured_within_the_node():
    X, y = bundled("buys_computer")
    drop = 45 / 98 - 5 / 14
    assert ml.CARTClassifier(min_decrease=drop).fit(X, y).n_leaves_ > 2
    assert ml.CARTClassifier(min_decrease=drop + 1e-6).fit(X, y).n_leaves_ == 1
    tree = ml.CARTClassifier(min_decrease=0.03).fit(*bundled("heart_disease")).tree_
    assert decrease(tree, inner(tree)).min() >= 0.03


def test_chi_squared_matches_scipy():
    tree = ml.CARTClassifier(significance=0.01).fit(*bundled("penguins")).tree_
    for node, p in zip(inner(tree), chi_squared(tree, inner(tree))[1], strict=True):
        table = tree.stats[tree.children(node)][:, tree.stats[node] > 0]
        assert 0.01 >= p == pytest.approx(chi2_contingency(table, correction=False).pvalue)
    X, y = continuous(0, 0)
    stump = ml.CARTRegressor(1).fit(X, y)
    statistic = chi_squared(stump.tree_, np.array([0]))[0]
    assert statistic == pytest.approx(len(y) * pearsonr(stump.predict(X), y).statistic ** 2)


@pytest.mark.parametrize("name", ["heart_disease", "auto_mpg"])
def test_validation_stopping_keeps_just_the_splits_that_help(name):
    train, held_out = ml.split(*bundled(name))
    Model, cost = (
        (ml.CARTRegressor, ml.squared_cost)
        if name == "auto_mpg"
        else (ml.CARTClassifier, ml.error_rate)
    )
    stopped = Model(validation="stop").fit(*train, X_val=held_out.X, y_val=held_out.y)
    replay = Model().fit(*train)
    full = replay.tree_
    closed, best = set(inner(full).tolist()), np.inf
    for node in [None, *inner(full)]:  # from the top, open each node if that lowers the error
        replay.tree_ = full.cut(list(closed - {node}))
        if (error := cost(held_out.y, replay.predict(held_out.X))) < best - 1e-12:
            closed, best = closed - {node}, error
    replay.tree_ = full.cut(list(closed))
    assert stopped.text() == replay.text() and stopped.n_leaves_ > 1


def test_the_trees_own_hold_out_is_stratified_and_seeded():
    X, y = np.arange(100.0)[:, None], np.array([0] * 80 + [1] * 20)
    model = ml.CARTClassifier(validation="prune").fit(X, y)
    assert model.tree_.stats[0].tolist() == [56, 14]
    assert model.text() == ml.CARTClassifier(validation="prune").fit(X, y).text()
    assert model.working(X, y).table["gini"].tolist() == [0]


def test_xor_defeats_early_stopping_but_not_pruning():
    X, y = np.tile([[0, 0], [0, 1], [1, 0], [1, 1]], (10, 1)), np.tile([0, 1, 1, 0], 10)
    for rule in ({"min_decrease": 0.01}, {"stop_alpha": 0.01}, {"significance": 0.05}):
        assert ml.CARTClassifier(**rule).fit(X, y).n_leaves_ == 1
    for model in (ml.CARTClassifier(alpha=0.01), ml.ID3()):
        assert model.fit(X, y).score(X, y) == 1


# One tree for a whole curve.


@pytest.mark.parametrize("classes", [0, 3])
@pytest.mark.parametrize(
    ("param", "values", "fixed"),
    [
        ("max_depth", [3, 0, 1, 8, None], {}),
        ("max_depth", [1, 2, 5], {"alpha": 0.01, "min_leaf": 2}),
        ("max_depth", [2, 9], {"stop_alpha": 0.01, "min_split": 31}),
        ("alpha", [0.05, 0, 0.002, 0.01, 9], {"max_depth": 6}),
        ("min_split", [30, 5], {}),
        ("min_decrease", [0.02, 0.1], {}),
        ("stop_alpha", [0.004, 0.02], {}),
        ("significance", [0.001, 0.2, None], {}),
        (None, [None], {"max_depth": 4}),
        (("max_depth", "alpha"), [(1, 0), (3, 0.02), (None, 0.01), (5, 0)], {}),
        (("min_split", "significance"), [(40, None), (2, 0.01)], {"alpha": 0.001}),
    ],
)
def test_a_path_equals_refitting(classes, param, values, fixed):
    X, y = mixed(0, rows=120, classes=classes or 10)
    y = pd.factorize(y, sort=True)[0].astype(int if classes else float)
    rows, Model = np.random.default_rng(0).integers(0, 120, 120), kinds(classes)[0]
    lacks = np.flatnonzero((y != 0) & (X["town"] != "p"))
    folds = [
        (rows[:90], rows[90:]),
        (rows[70:], rows[:9]),
        (rows[5:6], rows),
        (rows[:30], rows[:2]),
    ]
    folds += [(lacks, np.arange(120)), (lacks[::2], lacks)]
    for probability in {False, bool(classes)}:
        path = Model(**fixed).predict_path(X, y, folds, param, values, probability)
        for (train, test), blocks in zip(folds, path, strict=True):
            for value, line in zip(values, np.concatenate(list(blocks)), strict=True):
                pairs = zip(param, value, strict=True) if type(param) is tuple else [(param, value)]
                model = Model(**fixed, **(dict(pairs) if param else {}))
                model, asked = model.fit(X.iloc[train], y[train]), X.iloc[np.r_[train, test]]
                if probability:
                    assert line[:, model.classes_] == pytest.approx(model.predict_proba(asked))
                else:
                    assert line == pytest.approx(model.predict(asked))


@pytest.mark.parametrize("cells", [1, 700, 5000])
def test_a_path_is_the_same_in_small_pieces(cells, monkeypatch):
    X, y = continuous(0, 0, rows=100)
    settings = ml.CARTRegressor(), X, y, "alpha", np.linspace(0, 0.3, 20)
    expected = ml.validation_curve(*settings).cv
    monkeypatch.setattr("mlcourse.models.trees.forests.MOST_CELLS", cells)
    assert ml.validation_curve(*settings).cv == pytest.approx(expected)


def test_a_path_declines_what_cutting_cannot_give():
    X, y = continuous(0, 2, rows=50)
    assert ml.CARTClassifier().predict_path(X, y, [], "min_leaf", [1, 2]) is None
    assert ml.CARTClassifier().predict_path(X, y, [], ("alpha", "min_leaf"), [(0, 1)]) is None
    assert ml.CARTClassifier(validation="prune").predict_path(X, y, [], "alpha", [0]) is None
    with pytest.raises(ValueError, match="max_depth must be a whole number"):
        ml.validation_curve(ml.CARTClassifier(), X, y, "max_depth", [1, -2])
