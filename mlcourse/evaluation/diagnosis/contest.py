"""From a bare table to a winner: hold rows back, compare, diagnose the best, test it once."""

import warnings
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy.stats import binomtest
from sklearn.base import clone

from mlcourse import costs
from mlcourse.evaluation.diagnosis import pitfalls, remedies
from mlcourse.evaluation.diagnosis.knobs import alphas, degrees_within_reach
from mlcourse.evaluation.diagnosis.pipelines import features
from mlcourse.evaluation.diagnosis.procedure import diagnose, progress_bar, run, set_up
from mlcourse.evaluation.diagnosis.results import Diagnosis, figure, margin
from mlcourse.evaluation.diagnosis.study import Study, Trial, as_table, check_target
from mlcourse.evaluation.splits import split
from mlcourse.models.network import NeuralNetClassifier, NeuralNetRegressor
from mlcourse.models.threads import one_thread
from mlcourse.models.trees import C45, CARTClassifier, CARTRegressor
from mlcourse.tables import column_named

Task = Literal["regression", "classification"]
LEAST_ROWS = 20
TEST_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class Contest:
    target: str
    task: Task
    task_reason: str
    columns: list[str]  # that the models were given
    rows: int  # that were not held back
    entries: list[Trial]  # lowest J_cv first, the baseline among them
    winner: Trial
    diagnosis: Diagnosis
    truth: np.ndarray  # of the rows held back
    predicted: np.ndarray
    test_error: float
    test_interval: tuple[float, float]  # 95%
    baseline_test_error: float
    warnings: list[str]
    notes: list[str]


def guess_task(y: pd.Series) -> tuple[Task, str]:
    """Regression or classification, and why."""
    distinct = y.nunique()
    if y.dtype.kind not in "iuf":
        return "classification", f"the target holds {distinct:,} different labels"
    if distinct <= 2 or (distinct <= 10 and (y.dropna() % 1 == 0).all()):
        return "classification", f"the target holds only {distinct} different numbers"
    return "regression", f"the target holds {distinct:,} different numbers"


@one_thread()
def contest(
    table: pd.DataFrame,
    target: str,
    *,
    task: Task | None = None,
    groups: str | None = None,
    time: str | None = None,
    drop: Collection[str] = (),
    keep: Collection[str] = (),
    target_error: float | None = None,
    random_state: int = 0,
    n_jobs: int | None = None,
) -> Contest:
    """``groups``, ``time``, ``drop`` and ``keep`` name columns. IDs are dropped unless kept."""
    target = column_named(table, target)
    known = table[table[target].notna()]
    dropped = len(table) - len(known)
    notes = [f"Rows dropped for having no target: {dropped:,}."] if dropped else []
    if len(known) < LEAST_ROWS:
        raise ValueError(f"Too few rows: {len(known)} have a target, and {LEAST_ROWS} are needed.")
    task, reason = (task, "you asked for that") if task else guess_task(known[target])
    y = _target(known[target], task)
    by_group, by_time = (_arranging(known, name) for name in (groups, time))
    unwanted = [column_named(table, name) for name in (target, groups, time, *drop) if name]
    X, cautions = _features(known, unwanted, [column_named(table, name) for name in keep])

    classifies, places = task == "classification", np.arange(len(y))
    together = pitfalls.copies(X, y) if groups is None and time is None else by_group
    stratify = classifies and together is None and time is None
    (train, _), (test, _) = split(
        places, y, TEST_SHARE, stratify=stratify, groups=together, time=by_time,
        random_state=random_state,
    )  # fmt: skip
    if len(test) < 2:
        raise ValueError("Only one row could be held back. Check the groups or times.")
    X_train, y_train = X.iloc[train], y[train]
    by_group, by_time = (None if by is None else by[train] for by in (together, by_time))
    with warnings.catch_warnings(action="ignore"), progress_bar("Comparing", shown=True) as bar:
        linear = remedies.linear_model(classifies)
        study, *_ = set_up(
            linear, X_train, y_train, 5, None, by_group, by_time, random_state, n_jobs
        )
        steps, baseline = _entrants(study), study.baseline()
        bar.total = len(steps)
        models = sorted(run(steps, bar, notes), key=lambda trial: trial.cv.mean())
    winner = models[0]
    diagnosis = diagnose(
        winner.model, X_train, y_train, target_error=target_error, cv=study.folds,
        random_state=random_state, n_jobs=n_jobs,
    )  # fmt: skip
    cautions = [*diagnosis.warnings, *_without_leaks(study, winner), *cautions]

    predicted, ignoring_X = (
        clone(trial.model).fit(X_train, y_train).predict(X.iloc[test])
        for trial in (winner, baseline)
    )
    cost = study.problem.cost
    return Contest(
        target=target,
        task=task,
        task_reason=reason,
        columns=list(X.columns),
        rows=len(train),
        entries=sorted([baseline, *models], key=lambda trial: trial.cv.mean()),
        winner=winner,
        diagnosis=diagnosis,
        truth=y[test],
        predicted=predicted,
        test_error=cost(y[test], predicted),
        test_interval=interval(y[test], predicted, classifies),
        baseline_test_error=cost(y[test], ignoring_X),
        warnings=cautions,
        notes=[_how_divided(groups, time), *notes, *diagnosis.notes],
    )


def _target(values: pd.Series, task: Task) -> np.ndarray:
    if task == "regression" and values.dtype.kind not in "iuf":
        raise ValueError(f"Regression needs numbers, but {values.name!r} holds {values.iloc[0]!r}.")
    if task == "classification" and values.dtype.kind == "f":
        values = values.astype("int64" if (values % 1 == 0).all() else "str")
    check_target(values.to_numpy(), task == "classification")
    return values.to_numpy()


def _arranging(table: pd.DataFrame, name: str | None) -> np.ndarray | None:
    """The column of groups or of times."""
    if name is None:
        return None
    values = table[column_named(table, name)]
    if values.hasnans:
        raise ValueError(f"Column {name!r} divides the rows, but {values.isna().sum()} lack it.")
    return values.to_numpy()


def _features(table: pd.DataFrame, unwanted: list, kept: list) -> tuple[pd.DataFrame, list[str]]:
    X = table.drop(columns=unwanted).dropna(axis="columns", how="all")
    ids = [name for name in pitfalls.ids(as_table(X)) if name not in kept] if X.size else []
    if len(ids) == X.shape[1]:
        raise ValueError(
            f"No column is left to predict from, once {', '.join(map(repr, [*unwanted, *ids]))} "
            "and empty ones are set aside. The target, --time, --groups and IDs are not features."
        )
    cautions = [
        f"Column {name!r} looks like an ID, so it was left out. Use --keep if it is a real "
        "measurement, or --time if it puts the rows in order."
        for name in ids
    ]
    return as_table(X.drop(columns=ids)), cautions


def _entrants(study: Study) -> dict[str, Callable[[], list[Trial]]]:
    """The course's models, each at its best setting. Of equals, the first wins."""
    problem = study.problem
    classifies, linear = problem.classifies, problem.model
    width = np.shape(features(linear, problem.X, problem.y, study.folds[0])[0])[1]
    kind = "logistic regression" if classifies else "regression"
    tree = CARTClassifier() if classifies else CARTRegressor()
    net = NeuralNetClassifier if classifies else NeuralNetRegressor
    epochs = int(np.clip(300_000 / study.rows, 5, 200))
    searches: dict[str, tuple] = {
        kind if classifies else "linear regression": (remedies.with_degrees, linear, [1]),
        "CART tree": (remedies.tuned, tree, "alpha", alphas(study)[::-1]),
        "neural network": (
            remedies.tuned, study.ready(net(max_epochs=epochs)), "lam", [100.0, 10.0, 1.0, 0.1],
        ),
    }  # fmt: skip
    if higher := degrees_within_reach(width, study)[1:]:
        searches[f"polynomial {kind}"] = (remedies.with_degrees, linear, higher)
    if classifies:
        searches["C4.5 tree"] = (remedies.tuned, C45(), "confidence", [0.05, 0.25])

    def enter(name: str, search: Callable[..., Trial], *arguments: Any) -> list[Trial]:
        return [search(study, name, *arguments)]

    return {name: partial(enter, name, *search) for name, search in searches.items()}


def _without_leaks(study: Study, winner: Trial) -> list[str]:
    """Only the user knows whether a telling column is fair, so show the score both ways."""
    leaks = pitfalls.leaks(study.table, study.problem.y, study.problem.classifies)
    if len(leaks) in (0, study.table.shape[1]):
        return []
    cv = study.curve(winner.model, X=study.table.drop(columns=leaks)).cv.mean()
    return [
        f"Without {' and '.join(map(repr, leaks))}, the winner's J_cv is {figure(cv)} and not "
        f"{figure(winner.cv.mean())}. To leave a column out of everything, use --drop."
    ]


def interval(y: np.ndarray, predicted: np.ndarray, classifies: bool) -> tuple[float, float]:
    if classifies:
        low, high = binomtest(int((y != predicted).sum()), len(y)).proportion_ci(method="wilson")
        return float(low), float(high)
    losses = costs.squared_loss(y, predicted)
    return max(0.0, losses.mean() - margin(losses)), losses.mean() + margin(losses)


def _how_divided(groups: str | None, time: str | None) -> str:
    if time:
        return f"Models were always tested on later values of {time!r} than they were trained on."
    if groups:
        return f"Rows that share a value of {groups!r} were never parted."
    return (
        "Rows were shuffled. If several come from one source, or if they are in time order, the "
        "scores may be too good: use --groups or --time."
    )
