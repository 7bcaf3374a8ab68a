"""The one loop behind every curve: for each fold and each value of a setting, fit and score.

Any estimator can be refitted. The course's models offer a short cut that shares work::

    model.predict_path(X, y, folds, param, values, probability=False)

It yields, for each fold, blocks of predictions. A block has a line for each of several ``values``
in turn, and each line holds the predictions for the fold's training rows and then its held-out
rows. A classifier is given and returns class codes 0, 1, …, or with ``probability`` a last axis of
chances. ``param`` is None when nothing varies. A model that has no short cut returns None.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from copy import copy
from itertools import groupby, islice
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed, effective_n_jobs
from scipy.sparse import issparse
from sklearn.base import clone, is_classifier
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from mlcourse import costs
from mlcourse.evaluation.splits import take
from mlcourse.inputs import Fold, column, numbers, same_length
from mlcourse.models.preparation import Prepare
from mlcourse.models.threads import one_thread

Cost = Callable[[Any, Any], float]
Blocks = Iterable[np.ndarray]
STACKED_CELLS = 500_000  # in the folds' tables that are given to one path

LOSSES: dict[Cost, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    costs.squared_cost: costs.squared_loss,
    costs.error_rate: costs.zero_one_loss,
    costs.log_cost: costs.log_loss,
}


class Together(tuple[str, ...]):
    """Settings that vary at once, each value being a tuple. Only trees' paths are given these."""


Param = str | Together | None


class Problem:
    """A model, a table and a cost, checked once and ready to be fitted many times."""

    def __init__(
        self, model: Any, X: Any, y: Any, cost: Cost | None = None, n_jobs: int | None = None
    ) -> None:
        if isinstance(model, type) or not hasattr(model, "predict"):
            raise ValueError(f"model must be an estimator that can predict, not {model!r}.")
        if (kind := get_tags(model).estimator_type) in ("clusterer", "density_estimator"):
            raise ValueError(f"model must learn to predict y, which {model!r} does not.")
        if kind == "regressor" and cost is costs.error_rate:
            raise ValueError("error_rate is for a classifier's labels, but model is a regressor.")
        self.model, self.X, self.n_jobs = model, X, n_jobs
        self.classifies = is_classifier(model)
        self.y = column(y, "y") if self.classifies else numbers(y, "y")
        same_length(X=X, y=self.y)
        self.cost: Cost = cost or (costs.error_rate if self.classifies else costs.squared_cost)
        if not callable(self.cost):
            raise ValueError(f"cost must be a function such as ml.log_cost, not {cost!r}.")
        self.probability = self.cost is costs.log_cost
        if self.probability and not hasattr(model, "predict_proba"):
            raise ValueError(f"log_cost needs predict_proba, which {type(model).__name__} lacks.")
        self.target, self.classes = self.y, None
        if self.classifies:
            if self.y.dtype.kind == "f" and (self.y % 1 != 0).any():
                raise ValueError("y holds fractions, but a classifier needs class labels.")
            self.target, self.classes = pd.factorize(self.y, sort=True)

    def errors(
        self, folds: Sequence[Fold], param: Param = None, values: Sequence[Any] = (None,)
    ) -> tuple[np.ndarray, np.ndarray]:
        """The training errors and the held-out errors, each values × folds."""
        with self.threads():
            return self.errors_of(folds, self.predictions(folds, param, values))

    def errors_of(
        self, folds: Sequence[Fold], predictions: Iterable[Blocks]
    ) -> tuple[np.ndarray, np.ndarray]:
        """The same, for predictions that are already made."""
        table = []
        for fold, blocks in zip(folds, predictions, strict=True):
            truth, m = self.target[np.concatenate(fold)], len(fold[0])
            table.append(np.concatenate([self._score(truth, block, m) for block in blocks], axis=1))
        train, held_out = np.stack(table, axis=-1)
        if not (np.isfinite(train).all() and np.isfinite(held_out).all()):
            raise ValueError("An error came out as NaN or infinite: a fit diverged or overflowed.")
        return train, held_out

    def predictions(
        self, folds: Sequence[Fold], param: Param = None, values: Sequence[Any] = (None,)
    ) -> Iterable[Blocks]:
        """For each fold, blocks of predictions as ``predict_path`` gives them."""
        if len(values) == 0:
            raise ValueError(f"There are no values of {param} to try.")
        for wanted in _names(param):
            if wanted not in (known := list(self.model.get_params())):
                known = [name for name in known if name.endswith(f"__{wanted}")] or known
                raise ValueError(
                    f"The model has no setting {wanted!r}. It has: {', '.join(known)}."
                )
        if _has_path(self.model) and self._has_every_class(self.target):
            path = self.model.predict_path(
                self.X, self.target, folds, param, values, self.probability
            )
            if path is not None:
                return path
        if _is_prepared(self.model, param) and effective_n_jobs(self.n_jobs) == 1:
            tables = self.model[0].each_fold(self.X, folds)
            return self.on_tables(self.model[-1], tables, folds, _of_last_step(param), values)
        if _ends_in_path(self.model, param):
            jobs = (delayed(self._through_pipeline)(fold, param, values) for fold in folds)
            return Parallel(self.n_jobs, return_as="generator")(jobs)
        jobs = (delayed(self._refit)(fold, param, value) for fold in folds for value in values)
        lines = Parallel(self.n_jobs, return_as="generator")(jobs)
        return _in_runs(lines, len(values), len(folds))

    def on_tables(
        self,
        model: Any,
        tables: Iterable[np.ndarray],
        folds: Sequence[Fold],
        param: Param = None,
        values: Sequence[Any] = (None,),
    ) -> Iterator[Blocks]:
        """Predictions when each fold has its own table: its training rows, then those held out.

        Tables of one width are laid end to end, so that one path can serve them all.
        """
        pairs = zip(tables, folds, strict=True)
        for width, alike in groupby(pairs, key=lambda pair: pair[0].shape[1]):
            while batch := list(islice(alike, max(1, STACKED_CELLS // (width * len(self.y))))):
                parts = [rows for _, fold in batch for rows in fold]
                rows, ends = np.concatenate(parts), np.cumsum([0, *map(len, parts)])
                laid, renumbered = copy(self), list(map(np.arange, ends[:-1], ends[1:]))
                laid.model, laid.X = model, np.concatenate([table for table, _ in batch])
                laid.y, laid.target = self.y[rows], self.target[rows]
                own_folds = list(zip(renumbered[::2], renumbered[1::2], strict=True))
                yield from laid.predictions(own_folds, param, values)

    def threads(self) -> AbstractContextManager:
        """One for the course's models. Any other estimator keeps as many as it likes."""
        ours = _has_path(self.model) or _ends_in_path(self.model, None)
        return one_thread() if ours else nullcontext()

    def _has_every_class(self, codes: np.ndarray) -> bool:
        return self.classes is None or np.bincount(codes, minlength=len(self.classes)).all().item()

    def _score(self, truth: np.ndarray, block: np.ndarray, m: int) -> np.ndarray:
        """The cost of each line of a block, on its first ``m`` rows and on the rest."""
        if self.cost in LOSSES and not (self.classifies and self.cost is costs.squared_cost):
            loss = LOSSES[self.cost](truth, block)
            return np.add.reduceat(loss, [0, m], axis=1, dtype=float).T / [[m], [len(truth) - m]]
        if self.classes is not None:
            truth, block = self.classes[truth], self.classes[block]
        parts = (slice(m), slice(m, None))
        return np.array([[self.cost(truth[part], line[part]) for line in block] for part in parts])

    def _refit(self, fold: Fold, param: Param, value: Any) -> np.ndarray:
        model = clone(self.model)
        values = value if isinstance(param, Together) else [value]
        model.set_params(**dict(zip(_names(param), clone(values, safe=False), strict=False)))
        if self.classes is not None and len(self.classes) > 1 and not np.ptp(self.target[fold[0]]):
            model = DummyClassifier()  # the rows of a rare class were all held out
        model.fit(take(self.X, fold[0]), self.y[fold[0]])
        X = take(self.X, np.concatenate(fold))
        if self.classes is None:
            return np.reshape(model.predict(X), (1, -1))
        code_of = pd.Index(self.classes).get_indexer
        if not self.probability:
            return code_of(np.ravel(model.predict(X)))[None]
        known = model.predict_proba(X)
        chances = np.zeros((1, len(known), len(self.classes)))  # a fold may lack a rare class
        chances[0][:, code_of(model.classes_)] = known
        return chances

    def _through_pipeline(self, fold: Fold, param: Param, values: Sequence[Any]) -> Blocks:
        """Fit the steps before the model once, then take the model's short cut."""
        train, rows = fold[0], np.concatenate(fold)
        before, last = clone(self.model[:-1]), self.model[-1]
        # A target encoder, for one, transforms its training rows differently while it is fitted.
        fitted = before.fit_transform(take(self.X, train), self.y[train])
        tables = [fitted, before.transform(take(self.X, rows))]
        path = None
        if not issparse(fitted):
            X = pd.concat(tables) if isinstance(fitted, pd.DataFrame) else np.concatenate(tables)
            y, m = self.target[np.concatenate([train, rows])], len(train)
            inner, name = [(np.arange(m), np.arange(m, len(y)))], _of_last_step(param)
            if self._has_every_class(y):
                path = last.predict_path(X, y, inner, name, values, self.probability)
        if path is None:
            return [self._refit(fold, param, value) for value in values]
        return [block[:, len(train) :] for block in next(iter(path))]


def _has_path(model: Any) -> bool:
    """A subclass that changes how a model fits or predicts does not inherit its short cut."""
    for kind in type(model).__mro__:
        if "predict_path" in vars(kind):
            return True
        if not kind.__module__.startswith(("mlcourse.", "sklearn.base")):
            return False
    return False


def _ends_in_path(model: Any, param: Param) -> bool:
    return _varies_only_last_step(model, param) and _has_path(model[-1])


def _is_prepared(model: Any, param: Param) -> bool:
    return _varies_only_last_step(model, param) and len(model) == 2 and type(model[0]) is Prepare


def _varies_only_last_step(model: Any, param: Param) -> bool:
    if type(model) is not Pipeline or len(model) < 2:
        return False
    return all(name.startswith(model.steps[-1][0] + "__") for name in _names(param))


def _names(param: Param) -> tuple[str, ...]:
    return param if isinstance(param, Together) else () if param is None else (param,)


def _of_last_step(param: Param) -> Param:
    """What a pipeline's last step calls the setting."""
    names = Together(name.split("__", 1)[1] for name in _names(param))
    return names if isinstance(param, Together) else names[0] if names else None


def _in_runs(lines: Iterator[np.ndarray], length: int, runs: int) -> Iterator[Blocks]:
    for _ in range(runs):
        yield (next(lines) for _ in range(length))
    next(lines, None)  # lets joblib finish
