from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn import cluster

import mlcourse as ml
from mlcourse.models.clustering import Cloud, nearest_centre, plus_plus, retotal, totals_of


def column(*values):
    return np.array(values, dtype=float)[:, None]


@pytest.mark.parametrize("k", [1, 3, 8])
@pytest.mark.parametrize("limits", [{"tol": 0}, {"tol": 1e-2}, {"tol": 0, "max_iter": 2}])
def test_same_start_as_scikit_learn_same_end(X, k, limits):
    rng = np.random.default_rng(k)
    start = X[rng.choice(len(X), k, replace=False)] + 0.01 * rng.normal(size=(k, X.shape[1]))
    ours = ml.KMeans(k, init=start, **limits).fit(X)
    theirs = cluster.KMeans(k, init=start, n_init=1, **limits).fit(X)
    assert_array_equal(ours.labels_, theirs.labels_)
    assert_allclose(ours.cluster_centers_, theirs.cluster_centers_, atol=1e-12)
    assert ours.inertia_ == pytest.approx(theirs.inertia_)
    assert_allclose(ours.transform(X + 1), theirs.transform(X + 1))
    assert_array_equal(ours.predict(X + 1), theirs.predict(X + 1))
    assert ours.score(X + 1) == pytest.approx(theirs.score(X + 1))


def test_restarts_are_as_good_as_scikit_learns(X):
    def inertia(model):
        return np.mean([model(6, n_init=10, random_state=s).fit(X).inertia_ for s in range(10)])

    assert inertia(ml.KMeans) < 1.01 * inertia(cluster.KMeans)


@pytest.mark.parametrize("seed", range(5))
def test_finds_the_brute_force_optimum(seed):
    X = np.random.default_rng(seed).normal(size=(7, 2))
    splits = (np.array(labels) for labels in product(range(3), repeat=7) if len(set(labels)) == 3)
    best = min(sum(X[s == j].var(axis=0).sum() * (s == j).sum() for j in range(3)) for s in splits)
    assert ml.KMeans(3, n_init=50).fit(X).inertia_ == pytest.approx(best)


def test_history_holds_each_of_lloyds_steps(X):
    model = ml.KMeans(4, init="random").fit(X)
    assert len(model.history_) == model.n_iter_ + 1
    for before, after in zip(model.history_, [*model.history_[1:], model.cluster_centers_]):  # noqa: B905
        labels = cdist(X, before).argmin(axis=1)
        assert_allclose(after, [X[labels == j].mean(axis=0) for j in range(4)], atol=1e-12)
    assert model.inertia_ == pytest.approx(model.inertias_.min())


def test_plus_plus_draws_by_squared_distance():
    # From 0, the point 3 is drawn with odds 9 to 1, and wins unless both draws miss it.
    starts = plus_plus(Cloud(column(0, 1, 3)), 2, 60_000, np.random.default_rng(0))[..., 0]
    assert np.mean(starts[:, 0] == 0) == pytest.approx(1 / 3, abs=0.01)
    assert np.mean(starts[starts[:, 0] == 0, 1] == 1) == pytest.approx(0.01, abs=0.003)


@pytest.mark.parametrize("init", ["k-means++", "random"])
@given(
    seed=st.integers(0, 999),
    k=st.integers(1, 7),
    shift=st.floats(-1e5, 1e5),
    factor=st.sampled_from([1e-30, 0.001, 0.3, -7, 1e30]),
)
def test_units_change_no_assignment_even_among_ties(init, seed, k, shift, factor):
    X = np.random.default_rng(seed).integers(0, 5, size=(40, 2)) / 10
    model = ml.KMeans(k, init=init, random_state=seed)
    labels = model.fit_predict(X)
    moved = (X + shift) * factor
    assert_array_equal(model.fit_predict(moved), labels)
    assert_array_equal(model.predict(moved), labels)
    assert len(set(labels)) == k


def test_row_order_does_not_matter_from_one_start(X):
    order = np.random.default_rng(0).permutation(len(X))
    model = ml.KMeans(5, init=X[:5])
    assert_array_equal(model.fit_predict(X)[order], model.fit_predict(X[order]))


def test_never_standardises(penguins):
    labels = ml.KMeans(3).fit_predict(penguins)
    masses = penguins.body_mass_g.groupby(labels).agg(["min", "max"]).sort_values("min")
    assert (masses["max"].to_numpy()[:-1] <= masses["min"].to_numpy()[1:]).all()


def test_small_clusters_far_apart_are_told_apart():
    X = column(0, 1, 10, 11, 1e12, 1e12 + 1, 1e12 + 10, 1e12 + 11)
    model = ml.KMeans(4).fit(X)
    assert model.inertia_ == 2
    assert_array_equal(model.predict(X), model.labels_)


def test_more_clusters_than_distinct_points():
    with pytest.raises(ValueError, match="only 2 distinct points exist"):
        ml.KMeans(3).fit(column(0, 0, 0, 5, 5))


@pytest.mark.parametrize("init", ["k-means++", "random", np.zeros((3, 1)), column(50, 60, 70)])
def test_duplicates_and_bad_starts_leave_no_cluster_empty(init):
    model = ml.KMeans(3, init=init, n_init=1).fit(column(*[0.1] * 50, 5, 5, 9))
    assert_allclose(np.sort(model.cluster_centers_.ravel()), [0.1, 5, 9])


def test_an_empty_cluster_is_refilled_as_in_scikit_learn(X):
    start = np.vstack([X[:2], X[2] + 100])
    theirs = cluster.KMeans(3, init=start, n_init=1, tol=0).fit(X)
    assert_array_equal(ml.KMeans(3, init=start).fit_predict(X), theirs.labels_)


def test_many_centres_and_many_blocks():
    X = np.random.default_rng(0).normal(size=(3000, 2))
    assert_array_equal(nearest_centre(X, X[:300]), cdist(X, X[:300]).argmin(axis=1))
    theirs = cluster.KMeans(300, init=X[:300], n_init=1, tol=0).fit(X)
    assert_array_equal(ml.KMeans(300, init=X[:300]).fit_predict(X), theirs.labels_)


@pytest.mark.parametrize("shift", [0, 0.7, 1234.5])
def test_empty_clusters_never_share_a_duplicated_point(shift):
    X = column(*[0, 0.1, 0.2, 0.3, 0.4] * 7) + shift
    model = ml.KMeans(5, init=X[[0, 0, 1, 3, 3]]).fit(X)
    assert all(len(np.unique(centres)) == 5 for centres in model.history_[1:])
    assert model.inertia_ == pytest.approx(0)


@pytest.mark.parametrize("shift", [0, 0.7, 1234.5])
def test_two_centres_started_on_one_point_come_apart(shift):
    X = column(0, 0.1, 0.1, 0.2, 0.5, 0.6) + shift
    assert ml.KMeans(3, init=X[[1, 2, 4]]).fit_predict(X).tolist() == [1, 0, 0, 0, 2, 2]


def test_an_outlier_that_changes_cluster_leaves_no_rounding_error_behind():
    X = np.random.default_rng(0).normal(size=(5000, 2))
    X[0] = 1e18
    terms, old = Cloud(X).terms, np.arange(5000)[None] % 2
    for mover in (0, 2):
        new = old.copy()
        new[0, mover] = 1
        totals = retotal(terms, totals_of(terms, old, 2), old, new)
        assert_allclose(totals[0, :, :2], [X[new[0] == j].sum(axis=0) for j in (0, 1)])


def test_a_long_run_on_many_points_ends_where_scikit_learns_does():
    X = np.random.default_rng(0).normal(size=(10_000, 3))
    ours = ml.KMeans(6, init=X[:6]).fit(X)
    theirs = cluster.KMeans(6, init=X[:6], n_init=1, tol=0).fit(X)
    assert ours.n_iter_ > 20
    assert_array_equal(ours.labels_, theirs.labels_)
    assert_allclose(ours.cluster_centers_, theirs.cluster_centers_, atol=1e-12)
