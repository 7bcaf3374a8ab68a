"""ID3, Quinlan's Iterative Dichotomiser: a branch for every value of the best attribute."""

from typing import Literal

import numpy as np
from sklearn.utils import Tags

from mlcourse.models.trees.base import TreeClassifier
from mlcourse.models.trees.impurity import best_columns, distinct, gain_and_intrinsic_value, tallies
from mlcourse.models.trees.tree import STAY, Samples, Tree, Visits, ask, runs


class ID3(TreeClassifier):
    """Split on the attribute with the highest ``"gain"`` or ``"gain_ratio"``, and never prune.

    Growth ends when a node is pure or its rows agree on every attribute. Whole numbers are
    categories, and so is a missing value. A row whose value a node never saw stops at that node.
    """

    _nominal = True

    def __init__(self, criterion: Literal["gain", "gain_ratio"] = "gain") -> None:
        self.criterion = criterion

    def _check_settings(self) -> None:
        if self.criterion not in ("gain", "gain_ratio"):
            raise ValueError(f"criterion must be 'gain' or 'gain_ratio', not {self.criterion!r}.")

    def _grow(self, tree: Tree, values: np.ndarray, y: np.ndarray, samples: Samples) -> Tree:
        visits, codes = Visits.at_roots(samples), values.T.astype(np.int32, order="C")
        while len((visits := visits.where(tree.errors[visits.nodes] > 0)).rows):
            tree = self._split(tree, codes, y, visits)
            tree, visits = self._descend(tree, values, y, visits)
        return tree

    def _split(self, tree: Tree, codes: np.ndarray, y: np.ndarray, visits: Visits) -> Tree:
        """Split each visited node on its best attribute, the first of them in a tie."""
        nodes, at = distinct(visits.nodes)
        here, scores = visits._replace(nodes=at), np.empty((len(codes), len(nodes)))
        for block, lines in tallies(codes, np.arange(len(codes)), here, y, tree.stats.shape[1]):
            score, intrinsic = gain_and_intrinsic_value(
                lines, np.tile(tree.weight[nodes], len(block))
            )
            divides = np.bincount(lines.case) > 1
            if self.criterion == "gain_ratio":
                score = score / np.where(divides, intrinsic, 1)
            scores[block] = np.where(divides, score, -np.inf).reshape(len(block), -1)
        column = best_columns(scores, tie=1e-10)

        rows, at, _ = here.where(column[at] >= 0)
        cells = codes[column[at], rows]
        width = cells.max(initial=0) + 1
        node, code = np.divmod(distinct(at * width + cells)[0], width)
        n_branches = np.bincount(node, minlength=len(nodes))
        questions = ask(len(nodes), column=column.clip(0), branches=n_branches, otherwise=STAY)
        return tree.split(nodes, questions, (node, code, runs(0, n_branches)))

    def _stump(
        self, root: Tree, values: np.ndarray, y: np.ndarray, visits: Visits
    ) -> tuple[Tree, float]:
        return self._split(root, values.T.astype(np.int32), y, visits), 0.0

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = True
        return tags
