"""Selecting, preparing, drawing trees and practising."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from io import BytesIO
from typing import Any

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn import model_selection as sk
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier, plot_tree

import mlcourse as ml
from benchmarks.bench_curves import FOLDS, LAMS, MSE, close, peer, same_curve, wave
from benchmarks.harness import Row, race, timed
from mlcourse.practice.drills import KINDS

INSTANT = 0.1  # seconds: the usual limit for an answer that feels immediate


def selecting(m: int) -> Row:
    train, test = ml.split(*wave(m, 3))
    lams = LAMS[::5]

    def ours() -> float:
        chosen = ml.select(ml.PolynomialRegression(3), *train, "lam", lams, FOLDS)
        return ml.squared_cost(test.y, chosen.model.predict(test.X))

    def theirs() -> float:
        search = sk.GridSearchCV(peer(3, Ridge()), {"m__alpha": lams}, cv=FOLDS, scoring=MSE)
        return search.fit(*train).score(*test) / -2

    job = f"`select` among 10 λ, and a test score, {m:,} rows"
    return race(job, "scikit-learn `GridSearchCV`", ours, theirs, close)


def decomposing(m: int) -> Row:
    """mlxtend only resamples, so the peer is a loop over the fresh training sets."""
    X, y = wave(50 * m)
    samples = list(zip(np.split(X, 50), np.split(y, 50), strict=True))
    grid = np.linspace(-3, 3, 100)[:, None]
    return race(
        f"`bias_variance`, 50 training sets of {m:,} rows",
        "scikit-learn in a loop",
        lambda: ml.bias_variance(ml.PolynomialRegression(6, 0.1), samples, grid, np.sin(grid)),
        lambda: np.var([peer(6, Ridge(0.1)).fit(*s).predict(grid) for s in samples], 0).mean(),
        lambda ours, theirs: close(ours.variance, theirs),
    )


def preparing(m: int) -> Iterator[Row]:
    """Penguins: numbers and text, with gaps in both."""
    table = ml.load("penguins").dropna(subset="body_mass_g")
    table = table.sample(m, replace=m > len(table), random_state=0)
    X, y = table.drop(columns="body_mass_g"), table["body_mass_g"]
    X.iloc[::9, X.columns.get_loc("bill_depth_mm")] = np.nan
    encode = OneHotEncoder(handle_unknown="ignore", max_categories=30, sparse_output=False)
    numbers = (
        "numbers",
        SimpleImputer(strategy="median"),
        make_column_selector(dtype_include="number"),
    )
    text = ("text", encode, make_column_selector(dtype_exclude="number"))
    steps = [("prepare", ColumnTransformer([numbers, text])), ("scale", StandardScaler())]
    ours, theirs = ml.prepared(ml.PolynomialRegression(1, 1.0)), Pipeline([*steps, ("m", Ridge())])
    name, lams = "scikit-learn `ColumnTransformer`", LAMS[::10]
    yield race(
        f"`prepared` ridge, fit and predict, {m:,} × {X.shape[1]}",
        name,
        lambda: ours.fit(X, y).predict(X),
        lambda: theirs.fit(X, y).predict(X),
        close,
    )
    yield race(
        "… in a curve of 5 λ × 5 folds",
        name,
        lambda: ml.validation_curve(ours, X, y, "model__lam", lams, FOLDS),
        lambda: sk.validation_curve(
            theirs, X, y, param_name="m__alpha", param_range=lams, cv=FOLDS, scoring=MSE
        ),
        same_curve,
    )


def id3(name: str, X: pd.DataFrame, y: Any) -> Row:
    """scikit-learn's tree asks yes-or-no questions, so only the training error must be equal."""
    tree = make_pipeline(
        OneHotEncoder(sparse_output=False), DecisionTreeClassifier(criterion="entropy")
    )
    return race(
        f"`ID3` fit and predict, {name}",
        "scikit-learn's tree on one-hot columns",
        lambda: ml.ID3().fit(X, y).predict(X),
        lambda: tree.fit(X, y).predict(X),
        lambda ours, theirs: close(np.mean(ours == y), np.mean(theirs == y)),
    )


def regression_net(m: int, epochs: int) -> Row:
    """The same number of Adam steps, on batches of the same size, under the same penalty."""
    train, cv = ml.split(*wave(m, 3))
    ours = ml.NeuralNetRegressor((32,), lam=1.0, max_epochs=epochs, learning_rate=0.01)
    batch = int(np.ceil(len(train.y) / np.ceil(len(train.y) / ours.batch_size)))
    net = MLPRegressor(
        hidden_layer_sizes=(32,),
        alpha=batch / len(train.y),
        batch_size=batch,
        learning_rate_init=0.01,
        max_iter=epochs,
        n_iter_no_change=epochs,
        shuffle=batch < len(train.y),
        random_state=0,
    )
    theirs = make_pipeline(StandardScaler(), net)
    with warnings.catch_warnings(action="ignore"):
        return race(
            f"`NeuralNetRegressor` of 32 units, {len(train.y):,} rows",
            "scikit-learn MLPRegressor, float32",
            lambda: ours.fit(*train).score(*cv),
            lambda: theirs.fit(*(part.astype(np.float32) for part in train)).score(*cv),
            partial(np.testing.assert_allclose, atol=0.03),  # of R²: the random starts differ
        )


def rendered(draw: Callable[[], Any]) -> None:
    draw()
    plt.gcf().savefig(BytesIO(), format="png", dpi=100)
    plt.close()


def drawing(name: str, depth: int) -> Row:
    """Both draw every node of the same tree, on a figure of the same size."""
    table = ml.load(name)
    X, y = table.iloc[:, :-1], table.iloc[:, -1]
    ours = ml.CARTClassifier(max_depth=depth).fit(X, y)
    theirs = DecisionTreeClassifier(max_depth=depth, random_state=0).fit(X, y)
    close(ours.n_leaves_, theirs.get_n_leaves())
    draw = partial(ml.draw_tree, ours, max_leaves=ours.n_leaves_)
    draw()
    inches = plt.gcf().get_size_inches()
    plt.close()
    look = {"feature_names": list(X), "filled": True, "impurity": False}
    return race(
        f"`draw_tree` to a PNG, {ours.n_leaves_} leaves",
        "scikit-learn `plot_tree`",
        partial(rendered, draw),
        partial(rendered, lambda: plot_tree(theirs, ax=plt.figure(figsize=inches).gca(), **look)),
    )


def slowest(job: str, calls: list[Callable[[], Any]]) -> Row:
    seconds = max(min(timed(call)[0] for _ in range(3)) for call in calls)
    return Row(job, "none: 0.1 s feels instant", seconds, INSTANT, target=1)


def practising() -> Iterator[Row]:
    chapters = (import_module(f"mlcourse.practice.chapters.chapter{n}") for n in range(10))
    exercises = {name: e for chapter in chapters for name, e in chapter.EXERCISES.items()}
    answers = [
        (name, a) for name, e in exercises.items() for a in (e.solution, *e.mistakes.values())
    ]
    yield slowest(
        f"`check`, the slowest of {len(answers)} right and wrong answers",
        [partial(ml.check, *answer) for answer in answers],
    )
    drills = [partial(ml.drill, kind, seed) for kind in KINDS for seed in range(20)]
    yield slowest(f"`drill`, the slowest of {len(drills)}", list(drills))
    with mpl.rc_context():
        yield race("`use_style`", "`plt.style.use`", ml.use_style, partial(plt.style.use, "ggplot"))


def rows() -> Iterator[Row]:
    yield from map(selecting, (400, 50_000))
    yield from map(decomposing, (30, 3000))
    for m in (342, 30_000):
        yield from preparing(m)
    votes = ml.load("votes").fillna("absent")
    yield id3("votes, 435 × 16", votes.iloc[:, :-1], votes.iloc[:, -1])
    rng = np.random.default_rng(0)
    codes = rng.integers(4, size=(30_000, 10))
    labels = codes[:, :5].sum(axis=1) + rng.normal(size=len(codes)) > 7.5
    yield id3("30,000 × 10", pd.DataFrame(np.array(list("abcd"))[codes]), labels)
    yield regression_net(300, epochs=500)
    yield regression_net(100_000, epochs=5)
    yield drawing("wine", depth=3)
    yield drawing("digits", depth=5)
    yield from practising()
