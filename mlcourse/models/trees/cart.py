"""CART: two branches at every node, by Gini impurity or by variance."""

from collections.abc import Iterator, Sequence
from copy import copy
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils import check_random_state

from mlcourse.inputs import check_count
from mlcourse.models.trees import forests, pruning
from mlcourse.models.trees.base import TreeClassifier, TreeModel, check_range
from mlcourse.models.trees.growth import grow
from mlcourse.models.trees.stopping import LIMITS, Limits, Validation
from mlcourse.models.trees.tree import Tree, Visits

Rows = tuple[np.ndarray, np.ndarray]


class CART(TreeModel):
    """What the classifier and the regressor share, which is all but their measure of impurity."""

    def __init__(
        self,
        max_depth: int | None = None,
        alpha: float = 0.0,
        *,
        min_split: int = 2,
        min_leaf: int = 1,
        min_decrease: float = 0.0,
        stop_alpha: float = 0.0,
        significance: float | None = None,
        validation: Literal["stop", "prune"] | None = None,
        validation_fraction: float = 0.3,
        random_state: int | None = 0,
    ) -> None:
        self.max_depth = max_depth
        self.alpha = alpha
        self.min_split = min_split
        self.min_leaf = min_leaf
        self.min_decrease = min_decrease
        self.stop_alpha = stop_alpha
        self.significance = significance
        self.validation = validation
        self.validation_fraction = validation_fraction
        self.random_state = random_state

    def fit(self, X: Any, y: Any, *, X_val: Any = None, y_val: Any = None) -> Self:
        """Grow the tree. ``validation`` uses ``X_val`` and ``y_val``, or else holds out rows."""
        root, values, target = self._read(X, y)
        held_out = None
        if X_val is not None or y_val is not None:
            if self.validation is None or X_val is None or y_val is None:
                raise ValueError(
                    "Give X_val and y_val together, with validation='stop' or 'prune'."
                )
            held_out = copy(self)._keep(root, X)._rows(X_val, y_val)
        elif self.validation:
            (values, target), held_out = self._hold_out(values, target)
            root = self._root(root.columns, root.classes, target)
        judge = Validation(*held_out).no_better if held_out and self.validation == "stop" else None
        tree = grow(root, values, target, self._limits, self.min_leaf, judge)
        if self.alpha:
            tree = pruning.cost_complexity(tree, self.alpha)
        if held_out and self.validation == "prune":
            tree = pruning.reduced_error(tree, *held_out)
        return self._keep(tree, X)

    def _can_vary(self, names: set[str]) -> bool:
        return not self.validation and names <= {"alpha", *LIMITS}

    def _path(
        self,
        models: list[Self],
        root: Tree,
        values: np.ndarray,
        y: np.ndarray,
        folds: Sequence[Rows],
        probability: bool,
    ) -> Iterator[Iterator[np.ndarray]]:
        cuts = [forests.Cut(model._limits, model.alpha) for model in models]
        return forests.cut_back(root, values, y, folds, cuts, self.min_leaf, probability)

    @property
    def _limits(self) -> Limits:
        return Limits(**{name: getattr(self, name) for name in LIMITS})

    def _hold_out(self, values: np.ndarray, y: np.ndarray) -> tuple[Rows, Rows]:
        """Rows to grow on and rows to validate on, each with its share of every class or value."""
        order = check_random_state(self.random_state).permutation(len(y))
        order = order[np.argsort(y[order], kind="stable")]
        held = np.diff(np.floor(np.arange(len(y) + 1) * self.validation_fraction + 0.5 + 1e-9)) > 0
        if held.all() or not held.any():
            raise ValueError(
                f"Too few rows (n_samples={len(y)}) to hold out {self.validation_fraction} of them."
            )
        return (values[order[~held]], y[order[~held]]), (values[order[held]], y[order[held]])

    def _training_rows(self, X: Any, y: Any) -> Rows:
        values, target = self._rows(X, y)
        if self.validation and not self._grew_on(target):
            (values, target), _ = self._hold_out(values, target)
            if self._grew_on(target):
                return values, target
        return super()._training_rows(X, y)

    def _stump(
        self, root: Tree, values: np.ndarray, y: np.ndarray, visits: Visits
    ) -> tuple[Tree, float]:
        return grow(root, values[visits.rows], y[visits.rows], Limits(1), self.min_leaf), 0.0

    def _check_settings(self) -> None:
        if self.max_depth is not None:
            check_count(self.max_depth, "max_depth", least=0)
        check_count(self.min_split, "min_split", least=2)
        check_count(self.min_leaf, "min_leaf")
        for name in ("alpha", "min_decrease", "stop_alpha"):
            if getattr(self, name) != 0:
                check_range(getattr(self, name), name, 0, np.inf, "a number, 0 or more")
        if self.significance is not None:
            check_range(self.significance, "significance", 0, 1, "above 0 and at most 1, or None")
        check_range(self.validation_fraction, "validation_fraction", 0, 1 - 1e-9, "between 0 and 1")
        if self.validation not in (None, "stop", "prune"):
            raise ValueError(
                f"validation must be None, 'stop' or 'prune', not {self.validation!r}."
            )


class CARTClassifier(CART, TreeClassifier):
    """A binary tree that lowers Gini impurity. It is fully grown unless a setting says otherwise.

    Numbers are cut at a threshold, and categories are parted into two sets. Missing values go to
    the side that suits them better.

    To stop early: ``max_depth``; ``min_split`` and ``min_leaf``, the fewest rows to split and to
    leave on a side; ``min_decrease``, the least fall in a node's impurity; ``stop_alpha``, the
    price of a leaf in total impurity; ``significance``, the largest p-value of a χ² test; and
    ``validation="stop"``, which keeps a split only if held-out rows gain by it.

    To prune afterwards: ``alpha`` for cost-complexity, or ``validation="prune"`` for reduced error.
    """

    _measure = "gini"


class CARTRegressor(RegressorMixin, CART):
    """A binary tree that lowers variance, and predicts each leaf's mean.

    Its settings are those of ``CARTClassifier``, with impurity in the target's units, squared.
    """

    _measure = "variance"
