"""Commands, Python's start included."""

import os
import re
import secrets
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import chdir, closing, suppress
from http.client import HTTPConnection
from pathlib import Path

import nbformat
import numpy as np

from benchmarks.bench_grading import SOURCE
from benchmarks.bench_notebooks import python
from benchmarks.harness import Row, race, timed
from mlcourse import workspace
from mlcourse.files import bundled

# The first half of what `mlcourse diagnose` does: no C4.5, diagnosis, figures or report.
COMPARISON = """
import sys
import numpy as np, pandas as pd
from sklearn import compose, impute, linear_model, neural_network, preprocessing, tree
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import Pipeline, make_pipeline

X = pd.read_csv(sys.argv[1])
y = X.pop(sys.argv[2])
X, X_test, y, y_test = train_test_split(X, y, test_size=0.2, stratify=y, random_state=0)
numbers = make_pipeline(impute.SimpleImputer(strategy="median"), preprocessing.StandardScaler())
prepare = compose.make_column_transformer(
    (numbers, compose.make_column_selector(dtype_include="number")),
    remainder=preprocessing.OneHotEncoder(handle_unknown="ignore", sparse_output=False),
)
expand, C = preprocessing.PolynomialFeatures(2), np.logspace(-3, 1, 5)
grids = [
    {"model": [linear_model.LogisticRegression()], "expand": [None, expand], "model__C": C},
    {"model": [tree.DecisionTreeClassifier()], "model__ccp_alpha": np.geomspace(1e-3, 0.1, 5)},
    {"model": [neural_network.MLPClassifier((32,))], "model__alpha": [0.1, 1, 10, 100]},
]
steps = [("prepare", prepare), ("expand", None), ("model", linear_model.LogisticRegression())]
print("J_cv", 1 - (search := GridSearchCV(Pipeline(steps), grids).fit(X, y)).best_score_)
print("test", 1 - search.score(X_test, y_test))
"""


def init() -> Row:
    times = [timed(python("-m", "mlcourse", "init", f"copy{n}"))[0] for n in range(7)]
    return Row(
        "`mlcourse init`", "none: 1 s breaks no train of thought", statistics.median(times), 1, 1
    )


def first_answer(*program: str) -> float:
    """Seconds from starting a server on this computer until it has sent its first page."""
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port, token = unused.getsockname()[1], secrets.token_hex()
    names = ["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR"]
    env = (
        os.environ | {name: str(Path(name).resolve()) for name in names} | {"JUPYTER_TOKEN": token}
    )
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        f"--port={port}",
        "--port-retries=0",
    ]
    options += ["--LabApp.extension_manager=readonly"]  # it would ask PyPI for a list
    command, start = [sys.executable, "-m", *program, "course", *options], time.perf_counter()
    with subprocess.Popen(command, env=env, stderr=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None and time.perf_counter() < start + 60:
                time.sleep(0.01)
                with (
                    suppress(ConnectionRefusedError),
                    closing(HTTPConnection("127.0.0.1", port, 60)) as link,
                ):
                    link.request("GET", f"/lab?token={token}")
                    assert b"JupyterLab" in link.getresponse().read()
                    return time.perf_counter() - start
            raise RuntimeError(f"{' '.join(program)} did not start")
        finally:
            server.terminate()


def lab() -> Row:
    workspace.init(Path("course"))
    turns = [(first_answer("mlcourse", "lab"), first_answer("jupyterlab")) for _ in range(3)]
    ours, theirs = map(statistics.median, zip(*turns, strict=True))
    return Row("`mlcourse lab`, to its first page", "`jupyter lab`, which it runs", ours, theirs)


def release() -> Row:
    Path("source/hw").mkdir(parents=True)
    shutil.copy(SOURCE, "source/hw")

    def same_cells(*_: object) -> None:
        copies = (Path(folder, SOURCE.name) for folder in ("handout", "release/hw"))
        ours, theirs = (nbformat.read(copy, as_version=4).cells for copy in copies)
        assert [cell.id for cell in ours] == [cell.id for cell in theirs]

    return race(
        f"`mlcourse release` of {SOURCE.stem}",
        "nbgrader generate_assignment",
        python("-m", "mlcourse", "release", str(SOURCE), "--out", "handout"),
        python("-m", "nbgrader", "generate_assignment", "hw", "--force"),
        same_cells,
    )


def diagnose(name: str, target: str) -> Row:
    """The splits differ, so the winners' J_cv need only be near each other."""
    table = str(bundled("data") / f"{name}.csv")
    jobs = [
        python("-m", "mlcourse", "diagnose", table, "--target", target),
        python("-c", COMPARISON, table, target),
    ]
    times, runs = zip(*map(timed, jobs), strict=True)
    ours, theirs = (float(re.findall(rb"J_cv ([\d.]+)", run.stdout)[0]) for run in runs)
    np.testing.assert_allclose(ours, theirs, atol=0.05)
    peer = "a scikit-learn script that only compares models"
    return Row(f"`mlcourse diagnose` on `{name}`", peer, *times)


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        yield init()
        yield lab()
        yield release()
        yield diagnose("heart_disease", "disease")
