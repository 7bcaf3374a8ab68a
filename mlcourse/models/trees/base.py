"""What the four trees share: reading a table, predicting, and explaining themselves."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, column_or_1d
from sklearn.utils.validation import check_is_fitted, validate_data

from mlcourse.inputs import (
    Fold,
    column,
    fitted_columns,
    numbers,
    remember_columns,
    same_columns,
    same_length,
)
from mlcourse.models.trees import forests, pruning, reading, working
from mlcourse.models.trees.columns import as_table, encode, learn_columns, parts_read_alike
from mlcourse.models.trees.impurity import count
from mlcourse.models.trees.scores import summarise
from mlcourse.models.trees.tree import Samples, Tree, Visits


@dataclass(frozen=True)
class Step:
    """One step of growing or pruning: what was done to which node, and the fitted model after."""

    model: "TreeModel" = field(repr=False)
    node: int | None
    action: Literal["start", "cut", "raise", "split"]
    score: float
    reason: str


def check_range(value: Any, name: str, above: float, at_most: float, wanted: str) -> None:
    if not isinstance(value, Real) or not above < float(value) <= at_most:
        raise ValueError(f"{name} must be {wanted}, not {value!r}.")


class TreeModel(BaseEstimator):
    """A fitted model keeps its structure in ``tree_``, and none of its training rows."""

    tree_: Tree
    _column_names: list
    _nominal = False
    _measure: Literal["entropy", "gini", "variance"] = "entropy"

    def fit(self, X: Any, y: Any) -> Self:
        """Grow the tree. ``X`` may hold numbers, text and missing values."""
        root, values, target = self._read(X, y)
        return self._keep(self._grow(root, values, target, [np.arange(len(target))]), X)

    def predict(self, X: Any) -> np.ndarray:
        values = self._values(X)
        answers = self.tree_.guess(values)
        return answers if self.tree_.classes is None else self.tree_.classes[answers]

    def predict_path(
        self,
        X: Any,
        y: np.ndarray,
        folds: Sequence[Fold],
        param: str | tuple[str, ...] | None,
        values: Sequence[Any],
        probability: bool = False,
    ) -> Iterator[Iterator[np.ndarray]] | None:
        """Predictions for each fold and value of ``param``, as by refitting but with less work.

        Several settings can vary together: ``("max_depth", "alpha"), [(2, 0), (None, 0.01)]``.
        """
        names = (param,) if isinstance(param, str) else param or ()
        if not self._can_vary(set(names)):
            return None
        models = [copy(self) for _ in values]
        for model, value in zip(models, values, strict=True):
            for i, name in enumerate(names):
                setattr(model, name, value[i] if isinstance(param, tuple) else value)
            model._check_settings()
        try:
            root, table, target = models[0]._read(X, y)
        except ValueError:  # each fold may yet pass, or else will say what is wrong
            return None
        if not parts_read_alike(as_table(X), root.columns):
            return None
        return self._path(models, root, table, target, folds, probability)

    @property
    def n_leaves_(self) -> int:
        return len(self._tree.leaves)

    @property
    def depth_(self) -> int:
        return len(self._tree.levels) - 1

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each column's share of the impurity that the tree's splits remove."""
        tree, drops = self._tree, pruning.impurity_drops(self._tree)[self._tree.nodes]
        by_column = np.bincount(tree.questions["column"][tree.nodes], drops, len(tree.columns))
        return by_column / (by_column.sum() or 1)

    # Showing the working.

    def text(self, max_depth: int | None = None, numbered: bool = False) -> str:
        """The tree as indented lines. ``numbered`` adds the numbers that name the nodes."""
        return reading.text(self._tree, max_depth, numbered)

    def rules(self) -> reading.Lines[reading.Rule]:
        """An if-then rule for each leaf that training rows reached."""
        return reading.rules(self._tree)

    def path(self, row: Any) -> reading.Path:
        """The questions that one row meets, its answers, and the prediction."""
        names = fitted_columns(self)
        if isinstance(row, pd.Series | dict):
            row = pd.DataFrame([row]).filter(names) if names else pd.DataFrame([row])
        elif not isinstance(row, pd.DataFrame):
            row = pd.DataFrame(np.atleast_2d(np.asarray(row, dtype=object)))
            row.columns = names or row.columns
        if len(row) != 1:
            raise ValueError(f"path follows one row, such as X.iloc[0], but was given {len(row)}.")
        return reading.path(self._tree, self._values(row), list(row.iloc[0]))

    def working(self, X: Any, y: Any, node: int = 0) -> working.Working:
        """Every column's best split at a node, with the arithmetic, given the training rows."""
        values, target = self._training_rows(X, y)
        return working.work_out(self, values, target, node)

    # Step by step. The first step is the starting point, and the model itself is left unchanged.

    def growth_steps(self) -> Iterator[Step]:
        """From the root alone to this tree, level by level. The score is the total impurity."""
        return self._steps(_growth(self._tree))

    def cost_complexity_steps(self) -> Iterator[Step]:
        """Cut the weakest link until only the root is left. The score is the α that cuts it."""
        return self._steps(pruning.weakest_links(self._tree))

    def reduced_error_steps(self, X_val: Any, y_val: Any) -> Iterator[Step]:
        """Cut each branch that does not help on these rows. The score is their error."""
        return self._steps(pruning.reduced_error_steps(self._tree, *self._rows(X_val, y_val)))

    def _steps(self, changes: Iterator[pruning.Change]) -> Iterator[Step]:
        for change in changes:
            model = copy(self)
            model.tree_ = change.tree
            yield Step(model, *change[1:])

    # What each kind of tree supplies.

    def _check_settings(self) -> None:
        raise NotImplementedError

    def _grow(self, tree: Tree, values: np.ndarray, y: np.ndarray, samples: Samples) -> Tree:
        """Grow each root of ``tree`` on its own sample of rows."""
        raise NotImplementedError

    def _can_vary(self, names: set[str]) -> bool:
        """Can a path serve models that differ in these settings?"""
        return not names

    def _path(
        self,
        models: list[Self],
        root: Tree,
        values: np.ndarray,
        y: np.ndarray,
        folds: Sequence[Fold],
        probability: bool,
    ) -> Iterator[Iterator[np.ndarray]]:
        return forests.side_by_side(self._forests, models, root, values, y, folds, probability)

    def _forests(
        self,
        groups: list[list[Self]],
        roots: Tree,
        values: np.ndarray,
        y: np.ndarray,
        samples: Samples,
    ) -> Iterator[Tree]:
        """For each group of models, one ``Tree`` with a root for each model and sample."""
        forest = self._grow(roots, values, y, samples)
        return (forest.copies([0] * len(models), len(samples)) for models in groups)

    def _stump(
        self, root: Tree, values: np.ndarray, y: np.ndarray, visits: Visits
    ) -> tuple[Tree, float]:
        """The best split of a one-column table, if any, and what is taken off its gain."""
        raise NotImplementedError

    def _contenders(
        self, values: np.ndarray, y: np.ndarray, visits: Visits, node: int
    ) -> list[str] | None:
        """The columns that may win at a node, where that is not all of them."""
        return None

    # Tables in and out.

    @property
    def _tree(self) -> Tree:
        if not hasattr(self, "tree_"):
            check_is_fitted(self)
        return self.tree_

    def _read(self, X: Any, y: Any) -> tuple[Tree, np.ndarray, np.ndarray]:
        """Check a training table. Returns a root, and the table and target as numbers."""
        self._check_settings()
        table, classes, target = as_table(X), None, self._target(y)
        same_length(X=table, y=target)
        if self._measure != "variance":
            codes, labels = pd.factorize(target)
            try:
                classes, code_of = np.unique(labels, return_inverse=True)
            except TypeError:
                raise ValueError("y mixes labels of different types, such as 1 and 'a'.") from None
            classes, target = _plain(classes), code_of[codes]
            if (
                classes.dtype.kind == "f"
                and not (np.isfinite(classes) & (classes == classes.round())).all()
            ):
                raise ValueError(
                    "y is continuous, but a classifier needs class labels. Try CARTRegressor."
                )
        columns, values = learn_columns(table, self._nominal)
        return self._root(columns, classes, target), values, target

    def _root(self, columns: Any, classes: np.ndarray | None, y: np.ndarray) -> Tree:
        n_classes = None if classes is None else len(classes)
        stats = summarise(y, [len(y)], n_classes)
        return Tree.leaf(columns, classes, self._measure, stats)

    def _target(self, y: Any) -> np.ndarray:
        if y is None:
            raise ValueError("A tree requires y to be passed, but the target y is None.")
        if isinstance(y, list) and np.ndim(y) == 1:
            y = pd.Series(y)  # where a NaN among text does not turn into the word "nan"
        kind = y.dtype if isinstance(y, np.ndarray | pd.Series) and y.ndim == 1 else None
        if not isinstance(kind, np.dtype | pd.StringDtype) or kind.kind == "c":
            y = column_or_1d(y, warn=True)  # too slow for the usual case
        if self._measure != "variance":
            return column(y, "y")
        y = numbers(y, "y")
        if not (y.min() == y.max() or 1e-100 < y.max() / 2 - y.min() / 2 < 1e100):
            raise ValueError(
                "The differences in y are too large or too small to square. Rescale it."
            )
        return y

    def _keep(self, tree: Tree, X: Any) -> Self:
        remember_columns(self, X)
        names, self.n_features_in_ = self._column_names, len(tree.columns)
        if set(map(type, names)) == {str}:
            self.feature_names_in_ = np.array(names, dtype=object)
        elif type(X) is not np.ndarray or hasattr(self, "feature_names_in_"):
            validate_data(self, X, skip_check_array=True)  # too slow for the two usual cases
        self.tree_ = tree
        if tree.classes is not None:
            self.classes_ = tree.classes
        return self

    def _values(self, X: Any) -> np.ndarray:
        tree, table = self._tree, as_table(X)
        same_columns(self, X)
        expected = pd.DataFrame if hasattr(self, "feature_names_in_") else np.ndarray
        if type(X) is not expected or table.shape[1] != len(tree.columns):
            validate_data(self, X, skip_check_array=True, reset=False)
        return encode(table, tree.columns)

    def _rows(self, X: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
        """Rows to test the fitted tree on. A class that it never saw has the code −1."""
        values, target, classes = self._values(X), self._target(y), self._tree.classes
        same_length(X=values, y=target)
        if classes is not None and (target := pd.Index(classes).get_indexer(target)).max() < 0:
            raise ValueError(f"None of the labels in y is one of the tree's: {classes.tolist()}.")
        return values, target

    def _training_rows(self, X: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
        values, target = self._rows(X, y)
        if not self._grew_on(target):
            raise ValueError("X and y must be the rows that this tree was fitted on.")
        return values, target

    def _grew_on(self, y: np.ndarray) -> bool:
        tree = self._tree
        if tree.classes is not None and y.min() < 0:
            return False
        return np.allclose(self._root(tree.columns, tree.classes, y).stats, tree.stats[:1])

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "tree_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


class TreeClassifier(ClassifierMixin, TreeModel):
    def predict_proba(self, X: Any) -> np.ndarray:
        """The class shares of the training rows in the leaf that each row reaches."""
        return self._tree.predict(self._values(X))

    @staticmethod
    def _descend(
        tree: Tree, values: np.ndarray, y: np.ndarray, visits: Visits
    ) -> tuple[Tree, Visits]:
        """Send training rows into the newest nodes, and count them there."""
        _, visits = tree.step(values, visits, training=True)
        arrived = count(visits.nodes, y[visits.rows], visits.weights, *tree.stats.shape)
        return tree.weigh(slice(None), tree.stats + arrived), visits


def _plain(classes: np.ndarray) -> np.ndarray:
    """Numbers or booleans that were held as objects, as an array of their own type."""
    if classes.dtype == object and not isinstance(classes[0], str):
        return np.array(classes.tolist())
    return classes


def _growth(tree: Tree) -> Iterator[pruning.Change]:
    inner, drops = tree.nodes[tree.branches[tree.nodes] > 0], pruning.impurity_drops(tree)
    score = float(tree.impurity[0])
    yield pruning.Change(tree.cut(inner), None, "start", score, "Every row is in the root.")
    for done, node in enumerate(inner.tolist(), start=1):
        name, score = tree.columns[tree.questions["column"][node]].name, score - drops[node]
        reason = f"Splitting on {name} lowers the total impurity by {drops[node]:.4g}."
        yield pruning.Change(tree.cut(inner[done:]), node, "split", max(float(score), 0), reason)
