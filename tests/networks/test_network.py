import pickle
import tracemalloc
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.datasets import make_moons
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.model_selection import ParameterGrid
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.preprocessing import StandardScaler, scale
from sklearn.utils.estimator_checks import parametrize_with_checks

import mlcourse as ml
from mlcourse.models import network
from mlcourse.models.network import NeuralNet

Classifier, Regressor = ml.NeuralNetClassifier, ml.NeuralNetRegressor
both = pytest.mark.parametrize("Net", [Classifier, Regressor])
unconverged = pytest.mark.filterwarnings("ignore:Stochastic Optimizer")
X, y = make_moons(80, noise=0.25, random_state=0)
THREE = y + (X[:, 0] > 1)


def answers(net, X=X):
    return net.predict_proba(X) if isinstance(net, Classifier) else net.predict(X)


def table(name):
    data = ml.load(name).dropna()
    return data.iloc[:, :-1].select_dtypes("number"), data.iloc[:, -1]


@parametrize_with_checks([Classifier(), Regressor()])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@unconverged
@pytest.mark.parametrize("hidden", [(), (5,), (6, 4)])
@pytest.mark.parametrize(
    ("Net", "Peer", "target"),
    [
        (Classifier, MLPClassifier, y),
        (Classifier, MLPClassifier, THREE),
        (Regressor, MLPRegressor, scale(X[:, 0] * X[:, 1])),
    ],
)
def test_from_the_same_start_adam_takes_scikit_learns_steps(Net, Peer, target, hidden):
    net = Net(hidden, lam=2, max_epochs=25).fit(X, target)
    peer = Peer(
        hidden_layer_sizes=hidden, alpha=2, learning_rate_init=0.01, max_iter=1, warm_start=True
    )
    peer.fit(scale(X), target)
    peer.coefs_ = [W[:, 1:].T.copy() for W in net.at_epoch(0).weights_]
    peer.intercepts_ = [W[:, 0].copy() for W in net.at_epoch(0).weights_]
    peer.set_params(max_iter=25, n_iter_no_change=99).fit(scale(X), target)
    for W, coef, intercept in zip(net.weights_, peer.coefs_, peer.intercepts_, strict=True):
        np.testing.assert_allclose(W, np.column_stack([intercept, coef.T]), atol=1e-4)


@unconverged
@pytest.mark.parametrize("name", ["heart_disease", "digits", "auto_mpg"])
def test_held_out_error_matches_scikit_learn_within_the_spread_over_seeds(name):
    features, target = table(name)
    Net, Peer, cost = Classifier, MLPClassifier, ml.error_rate
    if name == "auto_mpg":
        Net, Peer, cost, target = Regressor, MLPRegressor, ml.squared_cost, scale(target)
    train, test = ml.split(features, target, 0.5)
    scaler, m = StandardScaler().fit(train.X), len(train.y)
    ours, theirs = [], []
    for seed in range(8):
        net = Net((24,), 1, seed, max_epochs=60).fit(*train)
        ours.append(cost(test.y, net.predict(test.X)))
        batch = int(np.ceil(m / np.ceil(m / 256)))  # its alpha is per batch; our λ is per table
        peer = Peer(hidden_layer_sizes=(24,), alpha=batch / m, batch_size=batch)
        peer.set_params(
            learning_rate_init=0.01, max_iter=60, n_iter_no_change=60, random_state=seed
        )
        peer.fit(scaler.transform(train.X), train.y)
        theirs.append(cost(test.y, peer.predict(scaler.transform(test.X))))
    assert abs(np.mean(ours) - np.mean(theirs)) < np.hypot(np.std(ours), np.std(theirs))


def test_with_no_hidden_layer_it_is_the_linear_model_with_the_same_penalty():
    net = Classifier((), lam=5, max_epochs=2000).fit(X, y)
    assert answers(net) == pytest.approx(
        ml.LogisticRegression(lam=5).fit(X, y).predict_proba(X), abs=1e-3
    )
    net = Regressor((), lam=5, max_epochs=2000).fit(X, y)
    assert answers(net) == pytest.approx(
        ml.PolynomialRegression(lam=5).fit(X, y).predict(X), abs=1e-3
    )


@pytest.mark.parametrize("lam", [1e4, 1e300])
def test_a_huge_penalty_leaves_only_the_biases(lam):
    net = Classifier((4,), lam, max_epochs=1000).fit(X, np.arange(80) < 20)
    assert net.predict_proba(X)[:, 1] == pytest.approx(0.25, abs=0.01)


def test_the_defaults_learn_xor():
    corners, parity = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    nets = Classifier().fit_each(corners, parity, ParameterGrid({"random_state": range(20)}))
    assert all(net.predict(corners).tolist() == parity for net in nets)


@both
@pytest.mark.parametrize("extra", [{}, {"batch_size": 16}, {"early_stopping": True}])
def test_the_seed_decides_the_result(Net, extra):
    one, same, other = (Net(random_state=s, max_epochs=9, **extra).fit(X, y) for s in (1, 1, 2))
    assert np.array_equal(one.theta_, same.theta_)
    assert not np.allclose(one.theta_, other.theta_)


@both
@pytest.mark.parametrize(
    "extra", [{}, {"batch_size": 30}, {"early_stopping": True, "patience": 2}], ids=str
)
def test_networks_trained_together_equal_those_trained_alone(Net, extra):
    grid = ParameterGrid({"hidden": [(1,), (5, 3), (700,)], "lam": [0, 3], "random_state": [0, 1]})
    model = Net(max_epochs=12, learning_rate=0.003, **extra)
    for net, settings in zip(model.fit_each(X, THREE, grid), grid, strict=True):
        alone = clone(model).set_params(**settings).fit(X, THREE)
        assert net.get_params() == alone.get_params()
        np.testing.assert_allclose(net.theta_, alone.theta_, atol=1e-5)
    assert not hasattr(model, "n_features_in_")


def test_a_grid_passed_in_place_of_a_list_of_settings_is_named():
    with pytest.raises(ValueError, match="list of dictionaries"):
        Classifier().fit_each(X, y, {"lam": [0, 1]})


def test_networks_trained_together_do_not_share_a_generator():
    model = Classifier(random_state=np.random.RandomState(0), max_epochs=3)
    one, other = model.fit_each(X, y, [{}, {}])
    assert np.array_equal(one.theta_, other.theta_)


@pytest.mark.parametrize(
    ("Net", "cost"), [(Classifier, None), (Classifier, ml.log_cost), (Regressor, None)]
)
@pytest.mark.parametrize(
    ("param", "values"), [("lam", [0, 1, 10]), ("hidden", [(2,), (4, 3)]), ("max_epochs", [9, 4])]
)
@pytest.mark.parametrize("target", [THREE, np.r_[7, y[1:]]], ids=["common", "rare class"])
def test_the_path_equals_refitting(Net, cost, param, values, target, monkeypatch):
    def curve():
        return ml.validation_curve(Net(max_epochs=15), X, target, param, values, 3, cost=cost)

    with monkeypatch.context() as patch:
        if target is THREE:  # a fold that lacks a class is rightly refitted
            patch.setattr(NeuralNet, "fit", lambda *_: pytest.fail("the path was not taken"))
        quick = curve()
    monkeypatch.setattr(NeuralNet, "predict_path", lambda *_: None)
    slow = curve()
    np.testing.assert_allclose([quick.train, quick.cv], [slow.train, slow.cv], atol=1e-5)


def uneven_folds():
    """Sizes that are equal, one apart and far apart, in no order."""
    rng = np.random.default_rng(0)
    return [np.split(rng.permutation(80), [m]) for m in (61, 30, 60, 61, 44, 30, 70)]


@pytest.mark.parametrize(
    ("Net", "target", "probability"),
    [
        (Classifier, y, True),
        (Classifier, THREE, True),
        (Classifier, THREE, False),
        (Regressor, X[:, 0] * X[:, 1], False),
    ],
    ids=["two chances", "three chances", "labels", "numbers"],
)
@pytest.mark.parametrize(
    "extra",
    [
        {"max_epochs": 300},
        {"batch_size": 25},
        {"batch_size": 25, "random_state": np.random.RandomState(1)},
        {"batch_size": 25, "early_stopping": True, "patience": 2},
    ],
    ids=["long", "batches", "generator", "early stopping"],
)
def test_folds_trained_together_equal_those_trained_alone(Net, target, probability, extra):
    model, folds, lams = Net((6,), max_epochs=20).set_params(**extra), uneven_folds(), [0, 3]
    path = model.predict_path(X, target, folds, "lam", lams, probability)
    for (train, test), blocks in zip(folds, path, strict=True):
        for lam, line in zip(lams, np.concatenate(list(blocks)), strict=True):
            alone = clone(model).set_params(lam=lam).fit(X[train], target[train])
            predict = alone.predict_proba if probability else alone.predict
            np.testing.assert_allclose(line, predict(X[np.r_[train, test]]), atol=1e-9)


@pytest.mark.parametrize("limit", ["WAITING", "BLOCK"])
@pytest.mark.parametrize("values", [1, 5000])
def test_how_many_folds_are_trained_together_changes_nothing(limit, values, monkeypatch):
    def path():
        model = Regressor((6,), max_epochs=10, batch_size=40)
        return [list(blocks) for blocks in model.predict_path(X, y, uneven_folds(), "lam", [0, 1])]

    expected = path()
    monkeypatch.setattr(network, limit, values)
    np.testing.assert_allclose(path(), expected, atol=1e-9)


def test_unseeded_networks_start_apart():
    one, other = Classifier(random_state=None, max_epochs=1).fit_each(X, y, [{}, {}])
    assert not np.allclose(one.history_[0], other.history_[0])


@pytest.mark.parametrize(("rows", "width"), [(20_000, 2), (100, 2000)], ids=["long", "wide"])
def test_the_memory_of_a_path_does_not_grow_with_its_folds(rows, width):
    points = np.random.default_rng(0).normal(size=(rows, 20))
    fold = np.split(np.arange(rows), [rows - 10])

    def peak(count):
        model = Regressor((width,), learning_rate=1e-4, max_epochs=2)
        tracemalloc.start()
        for blocks in model.predict_path(points, points[:, 0], [fold] * count, None, [None]):
            list(blocks)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(40) < 1.3 * peak(10)


def test_curves_work_on_sorted_rows_and_on_text_with_gaps():
    data = ml.load("penguins")
    model = ml.prepared(Classifier(max_epochs=60))
    curve = ml.learning_curve(model, data.iloc[:, :-1], data.species, [6, 200], cv=3)
    assert curve.cv_mean[1] < min(0.03, curve.cv_mean[0])


@both
@given(factor=st.floats(1e-9, 1e9), shift=st.floats(-1e4, 1e4))
def test_units_and_offsets_change_nothing(Net, factor, shift):
    moved = (X + shift) * [factor, 1]
    expected = answers(Net(max_epochs=10).fit(X, y))
    assert answers(Net(max_epochs=10).fit(moved, y), moved) == pytest.approx(expected, abs=1e-4)


@given(factor=st.floats(1e-9, 1e9), shift=st.floats(-1e4, 1e4))
def test_the_units_of_y_change_nothing(factor, shift):
    predicted = Regressor(max_epochs=10).fit(X, (y + shift) * factor).predict(X)
    expected = Regressor(max_epochs=10).fit(X, y).predict(X)
    assert predicted / factor - shift == pytest.approx(expected, abs=1e-4)


@both
@given(order=st.permutations(range(80)))
def test_the_order_of_the_rows_in_one_batch_changes_nothing(Net, order):
    expected = answers(Net(max_epochs=10).fit(X, y))
    assert answers(Net(max_epochs=10).fit(X[order], y[order])) == pytest.approx(expected, abs=1e-4)


def test_sorted_rows_are_shuffled_into_batches():
    order = np.argsort(y)
    assert Classifier(batch_size=8, max_epochs=40).fit(X[order], y[order]).score(X, y) > 0.9


@pytest.mark.parametrize("labels", [(-1, 1), (7, 20), ("cat", "dog"), (False, True)])
def test_labels_are_only_names(labels):
    named = np.array(labels)[y]
    net, plain = (Classifier(max_epochs=20).fit(X, target) for target in (named, y))
    assert np.array_equal(net.predict(X), np.array(labels)[plain.predict(X)])
    assert net.cost_curve(X, named).equals(plain.cost_curve(X, y))


@both
def test_a_constant_column_has_no_say(Net):
    net = Net(max_epochs=20).fit(np.c_[X, np.full(80, 0.1)], y)
    assert np.array_equal(*(answers(net, np.c_[X, np.full(80, value)]) for value in (0.1, 50)))


def test_a_constant_target_is_predicted_exactly_and_costs_nothing_despite_the_penalty():
    net = Regressor(lam=10, max_epochs=5).fit(X, np.full(80, 0.1))
    assert net.predict(X) == pytest.approx(0.1, abs=1e-15)
    assert net.cost_curve(X, np.full(80, 0.1)).max() < 1e-30


def test_integers_are_not_rounded():
    assert Regressor(lam=0).fit([[1], [1]], [0, 1]).predict([[1]]) == pytest.approx(0.5, abs=1e-3)


@pytest.mark.filterwarnings("error")
def test_saturated_outputs_give_a_finite_cost():
    net = Classifier().fit(X, y)
    assert np.isfinite(net.cost_curve(X * 1e6, 1 - y)).all()


@both
@pytest.mark.parametrize("rate", [1e3, 1e30])
@pytest.mark.parametrize("hidden", [(8,), (16,) * 6])
def test_a_wild_learning_rate_gives_a_finite_fit_or_is_named(Net, rate, hidden):
    net = Net(hidden, learning_rate=rate, max_epochs=30)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        try:
            assert np.isfinite(answers(net.fit(X, y))).all()
        except (ValueError, ConvergenceWarning) as complaint:
            assert f"learning_rate={rate}" in str(complaint)


def test_a_fit_that_ends_worse_than_it_began_says_so():
    with pytest.warns(ConvergenceWarning, match="learning_rate=1000"):
        Regressor(learning_rate=1000, max_epochs=30).fit(X, y)


def test_a_failed_fit_leaves_no_stale_weights():
    net = Regressor(max_epochs=5).fit(X, y)
    with pytest.raises(ValueError, match="diverged"):
        net.set_params(learning_rate=1e30).fit(X * 5, y)
    with pytest.raises(NotFittedError):
        net.predict(X)


@both
def test_the_history_holds_the_networks_that_shorter_runs_give(Net):
    net = Net(max_epochs=100, batch_size=32).fit(X, y)
    epochs = list(net.history_)
    assert epochs == sorted(epochs) and (epochs[0], epochs[-1]) == (0, 100)
    curve, cost = net.cost_curve(X, y), ml.log_cost if Net is Classifier else ml.squared_cost
    for epoch in epochs[1::7]:
        short = Net(max_epochs=epoch, batch_size=32).fit(X, y)
        assert np.array_equal(answers(net.at_epoch(epoch)), answers(short))
        assert curve[epoch] == pytest.approx(cost(y, answers(short)))
    assert net.epoch_ == 100
    with pytest.raises(ValueError, match="Epoch 99 was not kept"):
        net.at_epoch(99)


def test_early_stopping_keeps_the_best_epoch_and_lowers_the_cost_under_label_noise():
    wins = 0
    for seed in range(20):
        rng = np.random.default_rng(seed)
        points, truth = rng.normal(size=(1200, 10)), np.arange(1200) % 2
        points[:, 0] += 3 * truth
        noisy = truth[:200] ^ (rng.random(200) < 0.25)
        late, early = Classifier((64,), 0, seed, patience=7).fit_each(
            points[:200], noisy, ParameterGrid({"early_stopping": [False, True]})
        )
        assert max(early.history_) == early.epoch_ + 7 < late.epoch_
        assert np.array_equal(early.theta_, early.history_[early.epoch_])
        costs = [ml.log_cost(truth[200:], net.predict_proba(points[200:])) for net in (early, late)]
        wins += costs[0] < costs[1]
    assert wins >= 18


@pytest.mark.parametrize("rare", [0, 1, 2])
def test_early_stopping_never_holds_back_the_only_example_of_a_class(rare):
    labels = np.repeat([0, 1, 2], [1 if k == rare else 7 for k in range(3)])
    net = Classifier(lam=0, early_stopping=True, patience=300)
    points = np.eye(3)[labels]
    assert net.fit(points, labels).score(points, labels) == 1


@both
@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"hidden": (4, 0)}, "width in hidden"),
        ({"hidden": (2.5,)}, "width in hidden"),
        ({"hidden": "16"}, "width in hidden"),
        ({"hidden": None}, "hidden must be a tuple"),
        ({"hidden": (10**6, 10**6)}, "the limit is 5,000,000"),
        ({"lam": -1}, "lam"),
        ({"lam": np.nan}, "lam"),
        ({"learning_rate": 0}, "learning_rate"),
        ({"learning_rate": "fast"}, "learning_rate"),
        ({"max_epochs": 0}, "max_epochs"),
        ({"batch_size": 0}, "batch_size"),
        ({"patience": 0}, "patience"),
        ({"validation_fraction": 1}, "validation_fraction"),
        ({"early_stopping": True, "validation_fraction": 0.001}, "Too few rows"),
    ],
    ids=str,
)
def test_bad_settings_are_named(Net, settings, cause):
    with pytest.raises(ValueError, match=cause):
        Net(**settings).fit(X, y)


def test_bad_tables_are_named():
    frame = pd.DataFrame(X, columns=["a", "b"])
    with pytest.raises(ValueError, match="one class"):
        Classifier().fit(X, np.zeros(80))
    with pytest.raises(ValueError, match=r"not numbers: \['c'\]"):
        Classifier().fit(frame.assign(c="red"), y)
    with pytest.raises(ValueError, match=r"missing \(NaN\) values: \['b'\]"):
        Regressor().fit(frame.assign(b=np.nan), y)
    with pytest.raises(ValueError, match="y must hold numbers"):
        Regressor().fit(X, np.array(["cat", "dog"])[y])
    net = Classifier(max_epochs=1).fit(frame, y)
    with pytest.raises(ValueError, match=r"\['a', 'b'\], but X has \['b', 'a'\]"):
        net.predict(frame[["b", "a"]])
    with pytest.raises(ValueError, match="never saw: 2"):
        net.cost_curve(frame, THREE)
    with pytest.raises(ValueError, match="lengths differ"):
        net.cost_curve(frame, y[:5])


def test_a_bare_width_means_one_layer_and_the_fit_survives_pickling():
    net = Classifier(np.int64(4), max_epochs=5).fit(X, THREE)
    assert (net.sizes_, net.n_parameters_) == ((2, 4, 3), 27)
    assert np.array_equal(answers(pickle.loads(pickle.dumps(net))), answers(net))


def test_memory_does_not_grow_with_rows_times_width():
    points = np.random.default_rng(0).normal(size=(40_000, 2))
    tracemalloc.start()
    Regressor((500,), max_epochs=1).fit(points, points[:, 0]).predict(points)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 12e6  # one layer's activations for every row would take 160 MB


def test_dead_units_leave_no_subnormal_numbers_to_slow_training():
    theta = np.abs(Classifier((16, 16), lam=30, max_epochs=3000).fit(X, y).theta_)
    assert theta.min() < 1e-10
    assert theta[theta > 0].min() > np.finfo(np.float32).tiny
