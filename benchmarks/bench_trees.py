"""Decision trees: curves, single trees, C4.5, prediction and memory."""

import re
import shutil
import statistics
import subprocess
import sys
from collections.abc import Iterator
from contextlib import chdir, redirect_stdout
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from chefboost import Chefboost
from sklearn.model_selection import KFold, validation_curve
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import mlcourse as ml
from benchmarks.harness import Row, peak_megabytes, race, timed

WEKA = Path("/usr/share/java/weka.jar")


def numeric(rows: int, classes: int | None = 2) -> tuple[np.ndarray, np.ndarray]:
    """Twenty columns, eight of which bear on a noisy target."""
    rng = np.random.default_rng(0)
    X = rng.standard_normal((rows, 20), dtype=np.float32).astype(float)
    y = X[:, :6] @ rng.normal(size=6) + X[:, 6] * X[:, 7] + rng.normal(size=rows)
    return X, y if classes is None else pd.qcut(y, classes, labels=False)


def mixed(rows: int) -> tuple[pd.DataFrame, pd.Series]:
    """Five columns of numbers and five of text."""
    rng = np.random.default_rng(0)
    numbers, codes = rng.normal(size=(5, rows)).round(2), rng.integers(0, 4, (5, rows))
    score = rng.normal(size=5) @ numbers + sum(rng.normal(size=4)[code] for code in codes)
    columns = [*numbers, *np.array(list("abcd"))[codes]]
    X = pd.DataFrame({f"x{j}": cells for j, cells in enumerate(columns)})
    return X, pd.Series(np.where(score + rng.normal(size=rows) > np.median(score), "yes", "no"))


def curve(job: str, ours: str, theirs: str, values: Any) -> Row:
    X, y = numeric(5000)
    folds, peer = list(KFold(5).split(X)), DecisionTreeClassifier(random_state=0)
    return race(
        f"{job} × 5 folds, 5,000 rows",
        "scikit-learn `validation_curve`",
        lambda: ml.validation_curve(ml.CARTClassifier(), X, y, ours, values, cv=folds).train,
        lambda: (
            1 - validation_curve(peer, X, y, param_name=theirs, param_range=values, cv=folds)[0]
        ),
        lambda a, b: np.testing.assert_allclose(a, b, atol=0.005),  # small nodes have tied splits
        target=20,
    )


def c45_curve(param: str, values: list) -> Row:
    table = ml.load("heart_disease")
    X, y = table.iloc[:, :-1], table.iloc[:, -1]
    same: dict[str, Any] = {"cv": list(KFold(5).split(X))}
    return race(
        f"C4.5, {len(values)} values of `{param}` × 5 folds, `heart_disease`",
        "scikit-learn `validation_curve`, refitting ours",
        lambda: ml.validation_curve(ml.C45(), X, y, param, values, **same).cv,
        lambda: (
            1 - validation_curve(ml.C45(), X, y, param_name=param, param_range=values, **same)[1]
        ),
        lambda a, b: np.testing.assert_allclose(a, b, atol=1e-12),
    )


def one_tree(rows: int, classes: int | None, target: float | None = None) -> Row:
    X, y = numeric(rows, classes)
    model = ml.CARTClassifier() if classes else ml.CARTRegressor()
    peer = (DecisionTreeClassifier if classes else DecisionTreeRegressor)(random_state=0)

    def agree(a: Any, b: Any) -> None:
        np.testing.assert_allclose(a.predict(X), b.predict(X), atol=1e-6)
        np.testing.assert_allclose(a.n_leaves_, b.get_n_leaves(), rtol=0.02, atol=2)

    kind = f"{classes} classes" if classes else "regression"
    job, name = f"One full tree, {kind}, {rows:,} × 20", f"`{type(peer).__name__}`"
    return race(job, name, lambda: model.fit(X, y), lambda: peer.fit(X, y), agree, target)


def prediction(rows: int) -> Row:
    X, y = numeric(20_000 + rows)
    model = ml.CARTClassifier().fit(X[:20_000], y[:20_000])
    peer, new = DecisionTreeClassifier(random_state=0).fit(X[:20_000], y[:20_000]), X[20_000:]
    return race(
        f"Predict {rows:,} rows with a full tree",
        "`DecisionTreeClassifier`",
        lambda: model.predict(new),
        lambda: peer.predict(new),
        lambda a, b: np.testing.assert_allclose(np.mean(a == b), 1, atol=0.1),
    )


def on_a_course_table(name: str, depth: int | None = None, array: bool = False) -> Iterator[Row]:
    """Its columns of numbers, which are those that scikit-learn can take."""
    table = ml.load(name)
    X, y = table.iloc[:, :-1].select_dtypes("number"), table.iloc[:, -1]
    if array:
        X, y = X.to_numpy(), y.to_numpy()
    regression = y.dtype == float
    model = (ml.CARTRegressor if regression else ml.CARTClassifier)(depth)
    peer = (DecisionTreeRegressor if regression else DecisionTreeClassifier)(
        max_depth=depth, random_state=0
    )

    def agree(a: Any, b: Any) -> None:
        np.testing.assert_allclose(a.score(X, y), b.score(X, y))

    tree = f"One tree of depth {depth}" if depth else "One full tree"
    job, theirs = f"{tree} on `{name}`{', as an array' * array}", f"`{type(peer).__name__}`"
    yield race(job, theirs, lambda: model.fit(X, y), lambda: peer.fit(X, y), agree)
    yield race(
        "… and predicting with it", theirs, lambda: model.predict(X), lambda: peer.predict(X)
    )


def chefboost(X: pd.DataFrame, y: pd.Series) -> Row:
    """Its trees differ: in a large column it tries only a few thresholds around the mean."""
    table = X.assign(Decision=y).astype(
        dict.fromkeys([*X.select_dtypes("str"), "Decision"], object)
    )
    settings = {"algorithm": "C4.5", "enableParallelism": False}
    with TemporaryDirectory() as folder, chdir(folder), redirect_stdout(StringIO()):
        sys.path.append(folder)  # it writes its tree as a module, and imports that
        row = race(
            "C4.5, 10,000 mixed rows",
            "chefboost, at its default depth of 5",
            lambda: ml.C45().fit(X, y),
            lambda: Chefboost.fit(table.copy(), dict(settings), silent=True),
            target=20,
        )
        sys.path.remove(folder)
    return row


def weka(X: pd.DataFrame, y: pd.Series) -> Row:
    """By Weka's own clock, which leaves out starting Java and reading the file."""
    with TemporaryDirectory() as folder:
        X.assign(y=y).to_csv(path := Path(folder, "table.csv"), index=False)
        command = [
            "java",
            "-cp",
            str(WEKA),
            "weka.classifiers.trees.J48",
            "-no-cv",
            "-t",
            str(path),
        ]
        report = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout
    times, models = zip(*(timed(lambda: ml.C45().fit(X, y)) for _ in range(3)), strict=True)
    np.testing.assert_equal(models[0].n_leaves_, int(re.findall(r"Leaves\s*:\s*(\d+)", report)[0]))
    theirs = float(re.findall(r"build model: ([\d.]+)", report)[0])
    return Row("C4.5, 10,000 mixed rows", "Weka J48 (Java)", statistics.median(times), theirs)


def memory() -> Row:
    X, y = numeric(1_000_000)
    peak = peak_megabytes(lambda: ml.CARTClassifier().fit(X, y))
    return Row(
        "Peak memory, one full tree, 1,000,000 × 20", "the table", peak, X.nbytes / 1e6, 0.1, "MB"
    )


def rows() -> Iterator[Row]:
    yield curve("Depth 1 to 20", "max_depth", "max_depth", np.arange(1, 21))
    yield curve("20 values of α", "alpha", "ccp_alpha", np.geomspace(1e-4, 0.05, 20))
    yield c45_curve("confidence", [0.01, 0.05, 0.1, 0.25, 0.5])
    yield c45_curve("min_leaf", [1, 2, 3, 5, 10, 20, 50])
    yield one_tree(300, 2)
    yield one_tree(5000, 2, target=2)
    yield one_tree(100_000, 2, target=2)
    yield one_tree(5000, 10)
    yield one_tree(5000, None)
    yield from on_a_course_table("wine")
    yield from on_a_course_table("wine", array=True)
    yield from on_a_course_table("heart_disease", depth=3)
    yield from on_a_course_table("auto_mpg")
    yield from on_a_course_table("digits")
    yield prediction(100)
    yield prediction(100_000)
    yield chefboost(*mixed(10_000))
    if WEKA.exists() and shutil.which("java"):
        yield weka(*mixed(10_000))
    yield memory()
