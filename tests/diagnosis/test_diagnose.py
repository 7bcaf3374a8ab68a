import subprocess
import sys

import joblib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse, stats
from sklearn.base import is_classifier
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Lasso, LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import make_scorer
from sklearn.model_selection import KFold, cross_validate
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures, StandardScaler
from sklearn.tree import DecisionTreeRegressor

import mlcourse as ml
from mlcourse.evaluation.curves import Curve
from mlcourse.evaluation.diagnosis.remedies import more_data

NOISE_FLOOR = 0.3**2 / 2
LINE = ml.PolynomialRegression()


def bowl(rows=200, columns=2, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-2, 2, (rows, columns))
    return X, X[:, 0] ** 2 + X[:, 0] / 2 + rng.normal(0, 0.3, rows)


def by_name(diagnosis):
    return {remedy.name: remedy for remedy in diagnosis.remedies + diagnosis.rejected}


def fold_errors(model, X, y, folds):
    scores = cross_validate(
        model, X, y, cv=folds, scoring="neg_mean_squared_error", return_train_score=True
    )
    return -scores["train_score"] / 2, -scores["test_score"] / 2


@pytest.mark.parametrize(
    ("model", "shape", "verdict", "first"),
    [
        (LINE, (300, 2), "high bias", "polynomial features"),
        (LinearRegression(), (300, 2), "high bias", "polynomial features"),
        (ml.PolynomialRegression(2, 1e4), (300, 2), "high bias", "smaller λ"),
        (ml.CARTRegressor(max_depth=1), (400, 2), "high bias", "deeper trees"),
        (ml.PolynomialRegression(2), (100, 10), "high variance", "fewer features"),
        (KNeighborsRegressor(1), (400, 1), "high variance", "more neighbours"),
        (LINE, (80, 25), "both", None),
        (ml.PolynomialRegression(2), (300, 2), "good fit", None),
    ],
    ids=str,
)
def test_textbook_cases(model, shape, verdict, first):
    found = ml.diagnose(model, *bowl(*shape))
    assert found.verdict == verdict
    assert first is None or found.remedies[0].name == first
    assert 0.75 * NOISE_FLOOR < found.level < 2 * NOISE_FLOOR  # a real model sets it, from above


def test_thin_evidence_is_unclear():
    X, y = bowl(20, 1)
    assert ml.diagnose(ml.PolynomialRegression(2), X, y).verdict == "unclear"
    X, y = bowl(300)
    noise = ml.diagnose(LINE, X, np.random.default_rng(1).permutation(y))
    assert noise.verdict == "unclear" and "ignoring X" in noise.reasons[-1]


def test_a_forest_that_is_as_good_as_anything_is_not_faulted_for_its_gap():
    found = ml.diagnose(RandomForestRegressor(10, min_samples_leaf=8), *bowl(600, 1), cv=3)
    assert found.verdict == "good fit" and found.train_error < found.level


def test_the_target_error_decides_what_is_high():
    X, y = bowl()
    assert ml.diagnose(LINE, X, y, target_error=1.0).verdict == "good fit"
    strict = ml.diagnose(ml.PolynomialRegression(2), X, y, target_error=0.01)
    assert (strict.verdict, strict.level_source) == ("high bias", "your target")
    assert strict.level == pytest.approx(0.01)


@pytest.mark.parametrize(
    "model",
    [
        ml.PolynomialRegression(2, 1.0),
        LinearRegression(),
        Lasso(0.1),
        make_pipeline(PolynomialFeatures(2), make_pipeline(StandardScaler(), Ridge())),
        DecisionTreeRegressor(max_depth=3, random_state=0),
        KNeighborsRegressor(),
        ml.CARTRegressor(alpha=0.01),
    ],
    ids=lambda model: type(model).__name__,
)
def test_scikit_learn_reproduces_every_error_gain_and_margin(model):
    X, y = bowl(80, 4)
    found = ml.diagnose(model, X, y, cv=3)
    train, cv = fold_errors(model, X, y, found.folds)
    assert (found.train_error, found.cv_error) == pytest.approx((train.mean(), cv.mean()))
    assert found.learning_curve.cv[-1] == pytest.approx(cv)
    measured = [remedy for remedy in by_name(found).values() if not remedy.estimated]
    assert len(measured) >= 3
    for remedy in measured:
        gains = cv - fold_errors(remedy.model, X, y, found.folds)[1]
        expected = gains.mean(), stats.t.ppf(0.975, 2) * stats.sem(gains)
        assert (remedy.gain, remedy.margin) == pytest.approx(expected, abs=1e-8), remedy
    gains = [remedy.gain for remedy in found.remedies]
    assert gains == sorted(gains, reverse=True) and min(gains) > 0


@settings(max_examples=8)
@given(st.integers(0, 10_000), st.sampled_from([ml.C45(), ml.CARTClassifier(min_leaf=2)]))
def test_a_tree_on_fewer_features_scores_as_its_remedy_does(seed, model):
    X, y = bowl(90, 6, seed)
    found = ml.diagnose(model, X.round(1), y > 1, cv=3, target_error=0)
    remedy = by_name(found)["fewer features"]
    scores = cross_validate(remedy.model, X.round(1), y > 1, cv=found.folds)["test_score"]
    assert found.cv_error - remedy.gain == pytest.approx(1 - scores.mean())


def test_more_data_is_an_estimate_near_the_textbook_value():
    m = np.array([100, 200, 300, 400])
    cv, train = (np.tile(errors[:, None], 5) for errors in (1 + 20 / m, 1 - 20 / m))
    remedy = more_data(Curve("m", m, train, cv))
    assert remedy.gain == pytest.approx(20 / 400 - 20 / 800, rel=0.1)
    assert remedy.estimated and "an estimate" in str(remedy)
    assert more_data(Curve("m", m, cv[-1] + 0 * cv, cv)).gain == 0  # no gap, so nothing to close


def test_unscaled_neighbours_are_told_to_standardise():
    X, y = bowl(300)
    found = ml.diagnose(KNeighborsRegressor(), X * [1, 1000], y)
    assert by_name(found)["standardised features"].gain > 0.8 * found.cv_error


@settings(max_examples=6)
@given(st.floats(1e-6, 1e6), st.floats(1e-6, 1e6), st.floats(-100, 100))
def test_units_change_nothing(x_unit, y_unit, shift):
    X, y = bowl(60)
    a, b = ml.diagnose(LINE, X, y), ml.diagnose(LINE, (X + shift) * x_unit, (y + shift) * y_unit)
    assert (a.verdict, a.remedies[0].change) == (b.verdict, b.remedies[0].change)
    assert b.level == pytest.approx(a.level * y_unit**2, rel=1e-4)


@pytest.mark.parametrize("labels", [(-1, 1), (7, 20), ("cat", "dog"), (False, True)], ids=str)
def test_labels_change_nothing(labels):
    X, y = bowl(100)
    plain = ml.diagnose(ml.LogisticRegression(), X, (y > 1) * 1)
    named = ml.diagnose(ml.LogisticRegression(), X, np.array(labels)[(y > 1) * 1])
    assert plain.verdict == "high bias" and repr(named) == repr(plain)


def test_log_cost_and_three_classes():
    table = ml.load("penguins")
    found = ml.diagnose(
        ml.LogisticRegression(lam=1e4), table.iloc[:, :-1], table["species"], cost=ml.log_cost, cv=3
    )
    assert (found.verdict, found.cost, found.remedies[0].name) == (
        "high bias",
        "log cost",
        "smaller λ",
    )
    assert found.notes == (
        "Text and missing values were handled by ml.prepared, inside each fold.",
    )


def test_awkward_tables():
    X, y = bowl(60)
    table = pd.DataFrame(
        {"x": X[:, 0], "constant": 0.1, "rare": ["a"] * 30 + ["None"] * 29 + ["c"]}
    )
    table["when"] = pd.date_range("2024-01-01", periods=60)
    table.index = table.index[::-1] * 3
    found = ml.diagnose(LINE, table, [None, np.nan, *y[2:]])
    assert found.cv_error > 5 * found.level and found.warnings == ()
    assert found.notes[0] == "Rows dropped for having no target: 2."
    assert ml.diagnose(Ridge(), table[["x", "when"]], y, cv=2).verdict != "good fit"
    assert ml.diagnose(LINE, X.tolist(), y[:, None]).cv_error == ml.diagnose(LINE, X, y).cv_error


def test_sparse_features():
    X, y = bowl(100)
    table = pd.DataFrame({"band": np.round(X[:, 0] * 4).astype(str), "x": X[:, 1]})
    encode = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["band"]))
    assert "fewer features" in by_name(ml.diagnose(make_pipeline(encode, Ridge()), table, y, cv=2))
    assert ml.diagnose(Ridge(), sparse.csr_array(X), y, cv=2).verdict == "high bias"


def test_sorted_rows_and_a_class_of_one():
    X = np.arange(21.0)[:, None] ** 1.1
    found = ml.diagnose(KNeighborsClassifier(), X, ["a"] * 10 + ["b"] * 10 + ["c"])
    assert np.isfinite(found.learning_curve.cv).all() and found.learning_curve.values.min() >= 5


def test_a_perfect_fit_has_nothing_to_remedy():
    X, _ = bowl(100)
    found = ml.diagnose(LINE, X, X @ [1, 2])
    assert (found.verdict, found.remedies) == ("good fit", ())


def test_the_model_is_left_alone_and_unseeded_ones_repeat():
    model, (X, y) = DecisionTreeRegressor(max_features=1), bowl(60, 3)
    assert repr(ml.diagnose(model, X, y, cv=2)) == repr(ml.diagnose(model, X, y, cv=2))
    assert model.random_state is None and not hasattr(model, "tree_")


def test_groups_are_never_parted_and_time_never_runs_backwards():
    X, y = bowl(100)
    labels = np.random.default_rng(0).integers(20, size=100)
    for train, test in ml.diagnose(LINE, X, y, groups=labels).folds:
        assert not set(labels[train]) & set(labels[test])
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(labels, "D")
    folds = ml.diagnose(LINE, X, y, time=days).folds
    assert len(folds) == 5 and all(days[train].max() < days[test].min() for train, test in folds)


def test_a_give_away_an_id_and_imbalance_are_named():
    rng = np.random.default_rng(0)
    y = np.array(["stays"] * 180 + ["leaves"] * 20)
    table = pd.DataFrame(
        {
            "age": rng.integers(20, 70, 200),
            "income": rng.permutation(100_000)[:200],
            "customer_id": rng.permutation(100_000)[:200],
            "name": [f"person {i}" for i in range(200)],
            "same for all": 1,
            "exit fee": np.where(y == "leaves", rng.random(200), np.nan),
            "status": np.where(y == "leaves", "closed", "open"),
        }
    )
    found = ml.diagnose(ml.CARTClassifier(), table, y, cv=2, target_error=0.1).warnings
    expected = ["'exit fee' may give", "'status' may give", "'customer_id' looks like an ID"]
    expected += ["'name' looks like an ID", "imbalanced: 'stays' has 180 rows and 'leaves' has 20"]
    assert len(found) == 5 and all(map(str.__contains__, found, expected))


def test_a_transformed_copy_of_a_numeric_target_is_a_give_away():
    X, y = bowl()
    (warning,) = ml.diagnose(LINE, np.column_stack([X, np.exp(y)]), y, target_error=1).warnings
    assert "Column 2 may give away" in warning


@pytest.mark.parametrize("name", ["auto_mpg", "heart_disease", "penguins", "votes", "wine"])
def test_honest_tables_raise_no_alarm(name):
    table = ml.load(name)
    model = ml.CARTRegressor(1) if name == "auto_mpg" else ml.CARTClassifier(1)
    found = ml.diagnose(model, table.iloc[:, :-1], table.iloc[:, -1], cv=2, target_error=0.1)
    assert found.warnings == ()


def test_duplicate_rows_do_not_flatter_a_memoriser():
    X, y = (np.concatenate([part, part]) for part in bowl(80))
    safe = ml.diagnose(KNeighborsRegressor(1), X, y)
    assert safe.cv_error > NOISE_FLOOR and "80 of 160" in safe.warnings[0]
    own_folds = ml.diagnose(KNeighborsRegressor(1), X, y, cv=KFold(2))
    assert (
        own_folds.cv_error == 0
        and "160 are tested after training on a copy" in own_folds.warnings[0]
    )


def test_a_table_with_few_kinds_of_row_is_not_a_table_of_copies():
    found = ml.diagnose(LINE, [[1], [2], [3], [4]] * 10, [1.5, 2.5, 3.5, 4.5] * 10)
    assert (found.verdict, found.warnings) == ("good fit", ())


X60, Y60 = bowl(60)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"model": LinearRegression}, "regressor or classifier"),
        ({"model": ml.KMeans()}, "regressor or classifier"),
        ({"X": X60[:, 0]}, "rows and columns"),
        ({"X": np.where(X60 > 1.9, np.inf, X60)}, "infinite"),
        ({"X": np.broadcast_to(0.0, (10**7, 30))}, "limits are"),
        ({"y": Y60[:50]}, "lengths differ"),
        ({"y": np.ones(60)}, "always 1"),
        ({"y": ["a", "b"] * 30}, "must hold numbers"),
        ({"X": X60[:5], "y": Y60[:5]}, "Too few rows"),
        ({"model": LogisticRegression()}, "fractions"),
        ({"model": LogisticRegression(), "y": np.arange(60)}, "too many to be classes"),
        ({"model": LogisticRegression(), "y": ["a"] * 59 + ["b"]}, "No class but 'a'"),
        ({"target_error": -1}, "target_error"),
        ({"cv": 0.3}, "at least 2 folds"),
        ({"groups": Y60, "time": Y60}, "only one of"),
        ({"time": ["May"] * 60}, "to_datetime"),
        ({"time": [1, 2] * 30}, "distinct times"),
    ],
)
def test_each_refusal_names_its_cause(change, cause):
    with pytest.raises(ValueError, match=cause):
        ml.diagnose(**{"model": LINE, "X": X60, "y": Y60} | change)


@pytest.mark.parametrize("cost", [ml.error_rate, ml.log_cost])
def test_the_baseline_is_scikit_learns_dummy(cost):
    X, y = bowl(90)
    labels = np.array(list("cab"))[np.digitize(y, [0.5, 3])]
    found = ml.diagnose(ml.LogisticRegression(), X, labels, cost=cost, target_error=0.1)
    dummy = ml.validation_curve(
        DummyClassifier(), X, labels, "strategy", ["prior"], found.folds, cost=cost
    )
    assert found.baseline_error == pytest.approx(dummy.cv.mean())
    found = ml.diagnose(LINE, X, y, target_error=0.1)
    expected = fold_errors(DummyRegressor(), X, y, found.folds)[1].mean()
    assert found.baseline_error == pytest.approx(expected)


@pytest.mark.parametrize(
    "model",
    [
        ml.CARTRegressor(4, 0.003),
        ml.NeuralNetRegressor((8,), max_epochs=5),
        DecisionTreeRegressor(max_depth=3, min_samples_leaf=4, random_state=0),
        ml.C45(confidence=0.3, min_leaf=4),
        ml.CARTRegressor(validation="prune"),
        ml.prepared(ml.CARTRegressor(alpha=0.01)),
        make_pipeline(StandardScaler(), ml.CARTRegressor(3)),
    ],
    ids=repr,
)
def test_curves_that_share_work_are_those_drawn_one_by_one(model):
    X, y = bowl(60)
    y = y > 1 if is_classifier(model) else y
    found = ml.diagnose(model, X, y, cv=3, target_error=0.1)
    assert len(found.validation_curves) == 2
    for curve in found.validation_curves:
        alone = ml.validation_curve(model, X, y, curve.param, curve.values, found.folds)
        assert np.array_equal([curve.train, curve.cv], [alone.train, alone.cv])
    cost = make_scorer(ml.error_rate if is_classifier(model) else ml.squared_cost)
    refitted = cross_validate(model, X, y, cv=found.folds, scoring=cost)["test_score"]
    assert found.cv_error == pytest.approx(refitted.mean())


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (ml.PolynomialRegression("2"), "degree must be a whole number"),
        (ml.PolynomialRegression(lam=None), "lam .* must be finite"),
        (ml.CARTRegressor(max_depth="deep"), "max_depth must be a whole number"),
        (Ridge(alpha="big"), "'alpha' parameter of Ridge"),
    ],
)
def test_a_wrong_setting_is_refused_in_the_models_own_words(model, cause):
    with pytest.raises(ValueError, match=cause):
        ml.diagnose(model, X60, Y60)


def test_refits_go_through_the_joblib_backend():
    class Counting(joblib.parallel.ThreadingBackend):
        batches = 0

        def submit(self, *args, **kwargs):
            Counting.batches += 1
            return super().submit(*args, **kwargs)

    with joblib.parallel_config(Counting()):
        parallel = ml.diagnose(Ridge(), X60, Y60, n_jobs=2)
    assert Counting.batches > 50 and repr(parallel) == repr(ml.diagnose(Ridge(), X60, Y60))


@pytest.mark.slow
def test_on_a_dask_cluster():
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 2}
    with (
        distributed.LocalCluster(n_workers=1, **options) as cluster,
        cluster.get_client() as client,
    ):
        with distributed.get_task_stream(client) as tasks, joblib.parallel_config("dask"):
            spread = ml.diagnose(Ridge(), X60, Y60, cv=2, n_jobs=-1)
        assert len(tasks.data) > 10
    assert repr(spread) == repr(ml.diagnose(Ridge(), X60, Y60, cv=2))


def test_only_long_work_shows_a_progress_bar(capsys, monkeypatch):
    ml.diagnose(DummyRegressor(), X60, Y60, target_error=1, cv=2)
    assert capsys.readouterr().err == ""
    monkeypatch.setattr("mlcourse.evaluation.diagnosis.procedure.PATIENCE", 0)
    ml.diagnose(LINE, X60, Y60, progress=False)
    assert capsys.readouterr().err == ""
    ml.diagnose(LINE, X60, Y60)
    assert "Diagnosing" in capsys.readouterr().err


def test_diagnosing_loads_no_drawing_code():
    code = "import sys, mlcourse; mlcourse.diagnose; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
