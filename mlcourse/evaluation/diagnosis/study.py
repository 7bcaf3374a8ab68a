"""One table, one cost and one set of folds, on which every model is tried alike."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.dummy import DummyClassifier, DummyRegressor

from mlcourse.evaluation.curves import Curve, as_values, shuffled_folds
from mlcourse.evaluation.sweeps import Problem
from mlcourse.inputs import Fold, check_count, time_ranks, times_as_numbers
from mlcourse.models.preparation import prepared
from mlcourse.tables import MAX_CELLS, MAX_COLUMNS

LEAST_ROWS = 10
MOST_CLASSES = 100
SHARES = (0.1, 0.2, 0.3, 0.4, 0.55, 0.7, 0.85)  # of the training rows, on a learning curve


@dataclass(frozen=True, eq=False)
class Trial:
    """The best of some similar models, with its J_cv on each fold."""

    name: str
    change: str
    model: Any
    cv: np.ndarray
    fair_cv: np.ndarray  # each fold scoring the model that the other folds would choose
    noise: float = np.inf  # the noise floor that this model suggests, if it suggests one


def best_trial(name: str, changes: list[str], cv: np.ndarray, build: Any) -> Trial:
    """``cv`` is candidates × folds, and ``build(i)`` makes candidate i."""
    best, folds = int(cv.mean(axis=1).argmin()), np.arange(cv.shape[1])
    chosen = [np.delete(cv, fold, axis=1).sum(axis=1).argmin() for fold in folds]
    return Trial(name, changes[best], build(best), cv[best], cv[chosen, folds])


@dataclass(frozen=True, eq=False)
class Study:
    problem: Problem
    folds: list[Fold]
    table: pd.DataFrame  # X as the course's own models are given it
    random_state: int | None

    @property
    def rows(self) -> int:
        """The fewest that any fold trains on."""
        return min(len(train) for train, _ in self.folds)

    def curve(self, model: Any, param: Any = None, values: Any = (None,), X: Any = None) -> Curve:
        """A validation curve, or with no ``param`` the errors of the model as it is."""
        given = self.problem
        problem = Problem(model, given.X if X is None else X, given.y, given.cost, given.n_jobs)
        return Curve(param, as_values(list(values)), *problem.errors(self.folds, param, values))

    @cached_property
    def plain(self) -> bool:
        return is_plain(self.table)

    def ready(self, model: Any) -> Any:
        """The model, behind ``prepared`` if the table has text or gaps."""
        return model if self.plain else prepared(model)

    def baseline(self) -> Trial:
        """Ignore X: predict the mean, or the commonest class."""
        classifies = self.problem.classifies
        model = DummyClassifier() if classifies else DummyRegressor()
        cv = self.problem.errors_of(self.folds, map(self._ignoring_X, self.folds))[1][0]
        return Trial(
            "the baseline", "the commonest class" if classifies else "the mean", model, cv, cv
        )

    def _ignoring_X(self, fold: Fold) -> list[np.ndarray]:
        problem, known = self.problem, self.problem.target[fold[0]]
        if problem.classes is None:
            guess = known.mean()
        else:
            shares = np.bincount(known, minlength=len(problem.classes)) / len(known)
            guess = shares if problem.probability else shares.argmax()
        return [np.broadcast_to(guess, (1, sum(map(len, fold)), *guess.shape))]

    def learning_curve(self, whole: Curve) -> Curve:
        """Ends at ``whole``, the errors on full folds. Sizes too small to fit are left out."""
        folds = shuffled_folds(self.folds, self.problem, self.random_state)
        rows = np.mean([len(train) for train, _ in folds])
        shares = {round(share * rows): share for share in SHARES[::-1] if share * self.rows >= 3}
        sizes = sorted(shares.keys() - {round(rows)})
        while sizes:
            parts = [(a[: round(shares[m] * len(a))], b) for m in sizes for a, b in folds]
            try:  # in one call, so that a model's path can share the work
                train, cv = np.reshape(self.problem.errors(parts), (2, len(sizes), -1))
            except ValueError:  # such as fewer rows than neighbours
                del sizes[0]
            else:
                train, cv = np.vstack([train, whole.train]), np.vstack([cv, whole.cv])
                return Curve("m", np.array([*sizes, round(rows)]), train, cv)
        return Curve("m", np.array([round(rows)]), whole.train, whole.cv)


def is_plain(table: pd.DataFrame) -> bool:
    """Numbers only, and none missing."""
    return all(kind.kind in "biuf" for kind in table.dtypes) and not table.isna().to_numpy().any()


def as_table(X: Any) -> pd.DataFrame:
    """X as a DataFrame, with dates as years since 1970. Refuses what is past the limits."""
    shape = X.shape if hasattr(X, "shape") else np.shape(X)
    if len(shape) != 2 or shape[1] == 0:
        raise ValueError(f"X must be a table of rows and columns, but has shape {shape}.")
    if shape[0] * shape[1] > MAX_CELLS or shape[1] > MAX_COLUMNS:
        raise ValueError(
            f"X has {shape[0]:,} rows and {shape[1]:,} columns. The limits are {MAX_CELLS:,} cells "
            f"and {MAX_COLUMNS:,} columns: diagnose a part of it."
        )
    table = times_as_numbers(X.toarray() if issparse(X) else X)
    floats = table.select_dtypes("floating")
    if (infinite := np.isinf(floats.to_numpy(float, na_value=np.nan)).any(axis=0)).any():
        raise ValueError(
            f"Column {floats.columns.tolist()[infinite.argmax()]!r} of X holds an infinite value."
        )
    return table


def check_target(y: np.ndarray, classifies: bool) -> None:
    distinct = len(pd.unique(y))
    if len(y) < LEAST_ROWS:
        raise ValueError(f"Too few rows: {len(y)} have a target, and {LEAST_ROWS} are needed.")
    if distinct < 2:
        raise ValueError(f"The target is always {y[0]}, so there is nothing to learn.")
    if classifies and distinct > min(MOST_CLASSES, len(y) / 2):
        raise ValueError(
            f"The target has {distinct:,} different values in {len(y):,} rows: too many to be "
            f"classes (at most {MOST_CLASSES}, and two rows for each on average)."
        )
    if classifies and (counts := pd.Series(y).value_counts()).iloc[1] < 2:
        raise ValueError(
            f"No class but '{counts.index[0]}' has two rows: one to learn from and one to test on."
        )


def folds_in_time(time: Any, count: Any) -> list[Fold]:
    """Cut the later half of the times into ``count`` stretches. Each trains on all before it."""
    check_count(count, "With time, cv", least=2)
    rank = time_ranks(time)
    if (distinct := rank.max() + 1) <= count:
        raise ValueError(f"Too few distinct times: {distinct} for {count} folds.")
    later = np.arange(min(distinct // 2, distinct - count), distinct)
    return [
        (np.flatnonzero(rank < stretch[0]), np.flatnonzero(np.isin(rank, stretch)))
        for stretch in np.array_split(later, count)
    ]
