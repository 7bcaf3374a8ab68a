"""The remedy of fewer features: rank the columns inside each fold, and keep the best."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.feature_selection import SelectKBest

from mlcourse.evaluation.diagnosis.pipelines import ending_in, features, last_step
from mlcourse.evaluation.diagnosis.study import Study, Trial, best_trial
from mlcourse.evaluation.sweeps import STACKED_CELLS, Problem
from mlcourse.inputs import Fold
from mlcourse.models.trees import C45, CARTClassifier, CARTRegressor


def relevance(X: Any, y: Any, classifies: bool) -> np.ndarray:
    """The share of y's variance that each column explains alone, by a line and a parabola."""
    Y = np.asarray(y)[:, None]
    return explained(X, np.equal(Y, np.unique(Y)) if classifies else Y)


def explained(X: Any, Y: np.ndarray) -> np.ndarray:
    """The same, of the summed variance of several targets, rows × targets."""
    Y = Y.astype(float) - Y.mean(axis=0, dtype=float)

    def unit(columns: np.ndarray, least: Any) -> np.ndarray:
        length = np.linalg.norm(columns, axis=0)
        return columns / np.where(length > least, length, np.inf)

    X = np.asarray(X.toarray() if issparse(X) else X, dtype=float, order="F")
    line = unit(X - X.mean(axis=0), least=1e-13 * np.linalg.norm(X, axis=0))
    square = line**2 - (line**2).mean(axis=0)
    bend = unit(square - line * (line * square).sum(axis=0), least=1e-9)
    return ((Y.T @ line) ** 2 + (Y.T @ bend) ** 2 / 2).sum(axis=0) / max((Y**2).sum(), 1e-300)


def fewer(width: int) -> list[int]:
    """Numbers of columns to keep, falling.

    >>> fewer(30)
    [22, 12, 6, 3, 2, 1]
    """
    return sorted({round(k) for k in np.geomspace(1, max(1, 0.75 * width), 6)} - {width})[::-1]


def fewer_features(study: Study, model: Any, width: int) -> list[Trial]:
    """Keep the k most relevant columns, chosen anew inside each fold."""
    problem, last = study.problem, last_step(model)
    counts = fewer(width)
    score = partial(relevance, classifies=problem.classifies)
    if not counts:
        return []
    cv = np.hstack(
        [_on_fewer(model, problem, folds, counts) for folds in _in_batches(study, width)]
    )
    changes = [f"the best {k} of {width}" for k in counts]

    def keeping(i: int) -> Any:
        return ending_in(model, SelectKBest(score, k=counts[i]), last)

    return [best_trial("fewer features", changes, cv, keeping)]


def _by_relevance(model: Any, problem: Problem, fold: Fold) -> tuple[np.ndarray, np.ndarray]:
    """A fold's training rows then its held-out rows, and their columns from least relevant up."""
    parts = features(model, problem.X, problem.y, fold)
    X = np.concatenate([part.toarray() if issparse(part) else part for part in parts])
    scores = relevance(X[: len(fold[0])], problem.y[fold[0]], problem.classifies)
    return X, np.argsort(scores, kind="stable")


def _in_batches(study: Study, width: int) -> Iterator[list[Fold]]:
    step = max(1, 4 * STACKED_CELLS // (len(study.table) * width))
    return (study.folds[start : start + step] for start in range(0, len(study.folds), step))


def _on_fewer(model: Any, problem: Problem, folds: list[Fold], counts: list[int]) -> np.ndarray:
    """J_cv, counts × folds.

    A tree ignores columns of zeros. Padded with them to one width, small ones all grow together.
    """
    ranked, last = [_by_relevance(model, problem, fold) for fold in folds], last_step(model)
    tables = (X[:, np.sort(columns[-k:])] for k in counts for X, columns in ranked)
    if type(last) in (C45, CARTClassifier, CARTRegressor) and len(problem.y) * counts[0] < 4_000:
        tables = (np.hstack([X, np.zeros((len(X), counts[0] - X.shape[1]))]) for X in tables)
    every = folds * len(counts)
    return problem.errors_of(every, problem.on_tables(last, tables, every))[1].reshape(
        len(counts), -1
    )
