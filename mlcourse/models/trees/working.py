"""The working behind a node: each column's best split, scored and written out as by hand."""

from dataclasses import dataclass
from html import escape
from numbers import Integral
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from mlcourse.models.trees.impurity import count, entropy, gini, total
from mlcourse.models.trees.reading import amount, conditions, number, where
from mlcourse.models.trees.scores import summarise
from mlcourse.models.trees.tree import Tree, Visits

if TYPE_CHECKING:
    from mlcourse.models.trees.base import TreeModel


@dataclass(frozen=True, eq=False)
class Split:
    """A candidate: class counts for each named branch, and the weight of rows that are in none."""

    name: str
    branches: tuple[str, ...]
    counts: np.ndarray
    missing: float = 0.0
    penalty: float = 0.0

    @property
    def scores(self) -> dict[str, float]:
        """``entropy`` and ``gini`` are what is left after the split."""
        sizes = total(self.counts)
        after, known = sizes @ entropy(self.counts) / sizes.sum(), sizes.sum()
        gain = max(entropy(self.counts.sum(axis=0)) - after, 0) * known / (known + self.missing)
        intrinsic = float(entropy([*sizes, self.missing]))
        return {
            "entropy": after,
            "gain": gain,
            "penalty": self.penalty,
            "intrinsic_value": intrinsic,
            "gain_ratio": (gain - self.penalty) / intrinsic,
            "gini": sizes @ gini(self.counts) / known,
        }

    def gain_lines(self) -> list[str]:
        """Four decimals along the way, so that the three of the result add up on the page."""
        whole, known = self.counts.sum(axis=0), self.counts.sum()
        before, scores = entropy(whole), self.scores
        difference = f"{before:.4f} − {scores['entropy']:.4f}"
        if self.missing:
            difference = f"{_over(known, known + self.missing)} known × ({difference})"
        return [
            f"Entropy({'known' if self.missing else 'node'}) = {entropy_sum(whole)}",
            *(f"Entropy({name}) = {entropy_sum(row)}" for name, row in self._lines),
            f"Entropy after = {_mean(total(self.counts), entropy(self.counts), '.4f')}",
            f"Gain = {difference} = {scores['gain']:.3f}",
        ]

    def ratio_lines(self) -> list[str]:
        scores = self.scores
        gain = f"{scores['gain']:.4f}"
        if self.penalty:
            gain = f"({gain} − {self.penalty:.4f} for the choice of cut)"
        return [
            f"Intrinsic value = {entropy_sum(np.append(total(self.counts), self.missing))}",
            f"Gain ratio = {gain} / {scores['intrinsic_value']:.4f} = {scores['gain_ratio']:.3f}",
        ]

    def gini_lines(self) -> list[str]:
        return [
            *(f"Gini({name}) = {_gini_sum(row)}" for name, row in self._lines),
            f"Gini after = {_mean(total(self.counts), gini(self.counts), '.3f')}",
        ]

    @property
    def paragraphs(self) -> list[list[str]]:
        return [self.gain_lines(), self.ratio_lines(), self.gini_lines()]

    @property
    def _lines(self) -> list[tuple[str, np.ndarray]]:
        return list(zip(self.branches, self.counts, strict=True))


@dataclass(frozen=True, eq=False)
class RegressionSplit:
    """A candidate: the rows, mean and variance of each named branch."""

    name: str
    branches: tuple[str, ...]
    stats: np.ndarray
    before: float

    @property
    def scores(self) -> dict[str, float]:
        after = np.average(self.stats[:, 2], weights=self.stats[:, 0])
        return {"variance": after, "decrease": max(self.before - after, 0)}

    @property
    def paragraphs(self) -> list[list[str]]:
        after, decrease = self.scores.values()
        sides = [
            f"{name}: {rows:.0f} rows, mean {mean:.6g}, variance {variance:.4g}"
            for name, (rows, mean, variance) in zip(self.branches, self.stats, strict=True)
        ]
        mean = f"Variance after = {_mean(self.stats[:, 0], self.stats[:, 2], '.4g')}"
        return [[*sides, mean, f"Decrease = {self.before:.4g} − {after:.4g} = {decrease:.4g}"]]


@dataclass(frozen=True, eq=False)
class Working:
    """The candidates at one node. ``chosen`` is the column that the tree asks about there."""

    heading: str
    splits: dict[str, Split | RegressionSplit]
    summaries: dict[str, str]
    chosen: str | None
    contenders: list[str] | None  # for C4.5, those with at least the mean gain

    @property
    def table(self) -> pd.DataFrame:
        """A line for each column that can divide the node's rows."""
        lines = [{"split": self.summaries[name], **s.scores} for name, s in self.splits.items()]
        table = pd.DataFrame(lines, index=list(self.splits))
        unused = "penalty" in table and not table["penalty"].any()
        return table.drop(columns="penalty") if unused else table

    def arithmetic(self, column: str) -> str:
        """Every sum behind one line of the table."""
        if column not in self.splits:
            raise ValueError(f"{column!r} is no candidate here. These are: {list(self.splits)}.")
        return "\n\n".join(map("\n".join, self.splits[column].paragraphs))

    def __repr__(self) -> str:
        table = self.table.to_string(float_format=self._format) if self.splits else ""
        return "\n".join(filter(None, [self.heading, table, self._ending]))

    def _repr_html_(self) -> str:
        table = self.table.to_html(float_format=self._format, border=0) if self.splits else ""
        page = f"<p>{escape(self.heading)}</p>{table}<p>{escape(self._ending)}</p>"
        return f'<div class="tex2jax_ignore mathjax_ignore">{page}</div>'

    def _format(self, value: float) -> str:
        return f"{value:.4g}" if isinstance(self._any, RegressionSplit) else f"{value:.3f}"

    @property
    def _any(self) -> Split | RegressionSplit:
        return next(iter(self.splits.values()))

    @property
    def _ending(self) -> str:
        if self.chosen is None:
            return "The tree has a leaf here."
        running = (
            f"At least the mean gain: {', '.join(self.contenders)}. " if self.contenders else ""
        )
        return f"{running}Chosen: {self.chosen}."


def work_out(model: "TreeModel", values: np.ndarray, y: np.ndarray, node: int) -> Working:
    """Let the model's own search find each column's best split of the rows that reach ``node``."""
    tree = model.tree_
    if not isinstance(node, Integral) or node not in tree.nodes:
        raise ValueError(f"The tree has no node {node!r}. text(numbered=True) shows those it has.")
    visits = Visits.at_root(np.arange(len(y)))
    for _ in range(tree.depth[node]):
        _, visits = tree.step(values, visits)
    visits = visits.where(visits.nodes == node)
    visits = visits._replace(nodes=np.zeros_like(visits.nodes))
    if abs(visits.weights.sum() - tree.weight[node]) > 1e-6 * tree.weight[0]:
        raise ValueError("X and y must be the rows that this tree was fitted on.")

    splits: dict[str, Split | RegressionSplit] = {}
    summaries = {}
    for j, column in enumerate(tree.columns if len(visits.rows) else ()):
        cells = values[:, j : j + 1]
        root = Tree.leaf((column,), tree.classes, tree.measure, tree.stats[[node]])
        stump, penalty = model._stump(root, cells, y, visits)
        if branches := conditions(stump, 0):
            names = tuple(map(str, branches.values()))
            splits[column.name] = _measure(stump, cells, y, visits, names, penalty)
            options = [", ".join(branch.options) for branch in branches.values()]
            summaries[column.name] = " | ".join(options[:6] + ["…"] * (len(options) > 6))
    chosen = tree.columns[tree.questions["column"][node]].name if tree.branches[node] else None
    contenders = model._contenders(values, y, visits, node) if splits else None
    return Working(_heading(tree, node), splits, summaries, chosen, contenders)


def _measure(
    stump: Tree,
    cells: np.ndarray,
    y: np.ndarray,
    visits: Visits,
    names: tuple[str, ...],
    penalty: float,
) -> Split | RegressionSplit:
    name, child = stump.columns[0].name, stump.answer(cells, visits.rows, visits.nodes)
    rows, branch, weights = visits._replace(nodes=child - 1).where(child > 0)
    if stump.classes is None:
        stats = summarise(y[rows[branch.argsort(kind="stable")]], np.bincount(branch), None)
        return RegressionSplit(name, names, stats, stump.impurity[0])
    counts = count(branch, y[rows], weights, len(names), len(stump.classes))
    used = np.flatnonzero(total(counts))
    missing = float(visits.weights[child < 0].sum())
    return Split(name, tuple(names[i] for i in used), counts[used], missing, penalty)


def _heading(tree: Tree, node: int) -> str:
    start, stats = f"Node {node}, {where(tree, node)}: ", tree.stats[node]
    if tree.classes is None:
        return start + f"{stats[0]:.0f} rows, mean {stats[1]:.6g}, variance {stats[2]:.4g}."
    mix = ", ".join(f"{amount(n)} {number(c)}" for c, n in zip(tree.classes, stats, strict=True))
    return start + f"{mix}. Entropy {entropy(stats):.3f}, Gini {gini(stats):.3f}."


def _over(part: float, whole: float) -> str:
    return f"{amount(part)}/{amount(whole)}"


def entropy_sum(counts: np.ndarray) -> str:
    parts = [_over(n, counts.sum()) for n in counts if n > 0]
    return "−" + " − ".join(f"{p} log₂({p})" for p in parts) + f" = {entropy(counts):.4f}"


def _gini_sum(counts: np.ndarray) -> str:
    squares = [f"({_over(n, counts.sum())})²" for n in counts if n > 0]
    return " − ".join(["1", *squares]) + f" = {gini(counts):.3f}"


def _mean(sizes: np.ndarray, amounts: np.ndarray, style: str) -> str:
    terms = [f"{_over(n, sizes.sum())} × {x:{style}}" for n, x in zip(sizes, amounts, strict=True)]
    return " + ".join(terms) + f" = {np.average(amounts, weights=sizes):{style}}"
