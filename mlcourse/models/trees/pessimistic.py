"""C4.5's pruning, which needs no validation set: it distrusts each leaf's training error."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from mlcourse.models.trees.impurity import count, distinct, largest, total
from mlcourse.models.trees.pruning import Change
from mlcourse.models.trees.tree import Tree, Visits

TIE = 1e-6  # C4.5 takes two weights or scores this close to be equal


def estimated_errors(
    size: ArrayLike, errors: ArrayLike, confidence: ArrayLike = 0.25
) -> np.ndarray:
    """An upper confidence limit on the errors of a leaf that got ``errors`` of ``size`` wrong.

    ``estimated_errors(6, 0)`` is 1.238: a leaf that erred at that rate would still get six rows
    right one time in four.
    """
    size, errors = np.asarray(size, dtype=float), np.asarray(errors, dtype=float)
    confidence = np.asarray(confidence, dtype=float)
    n, e, z = np.maximum(size, TIE), np.maximum(errors, 1), -ndtri(confidence)
    f = np.minimum((e + 0.5) / n, 1)
    rate = (f + z**2 / (2 * n) + z * np.sqrt(f * (1 - f) / n + z**2 / (4 * n**2))) / (1 + z**2 / n)
    added = np.where(f < 1, n * rate - e, np.maximum(n - e, 0))
    added_to_none = n * (1 - confidence ** (1 / n))
    added = np.where(errors < 1, added_to_none + errors * (added - added_to_none), added)
    return np.where(size < TIE, 0, errors + added)


def collapse(tree: Tree) -> Tree:
    """Drop every subtree that gets no more training rows right than one leaf would."""
    return tree.cut(tree.over_leaves(tree.errors) >= tree.errors - 0.001)


class Round(NamedTuple):
    """Nodes judged together, each with three estimates of its errors, and the tree afterwards."""

    tree: Tree
    nodes: np.ndarray
    as_leaf: np.ndarray
    as_is: np.ndarray
    if_raised: np.ndarray
    cut: np.ndarray
    raised: np.ndarray


def prune(
    tree: Tree,
    values: np.ndarray,
    y: np.ndarray,
    start: Visits,
    confidence: np.ndarray,
    raising: bool,
) -> Tree:
    """The tree when there is nothing more to prune. Each root has its own ``confidence``."""
    for latest in _rounds(tree, values, y, start, confidence, raising, most=None):
        tree = latest.tree
    return tree


def steps(
    tree: Tree, values: np.ndarray, y: np.ndarray, confidence: float, raising: bool
) -> Iterator[Change]:
    """The same pruning, one change at a time. The score is the whole tree's estimated errors."""

    def score(tree: Tree) -> float:
        return float(_as_leaf(tree.stats[tree.leaves], confidence).sum())

    yield Change(tree, None, "start", score(tree), "The tree before pruning.")
    start = Visits.at_root(np.arange(len(y)))
    for one in _rounds(tree, values, y, start, np.array([confidence]), raising, most=1):
        if one.cut[0] or one.raised[0]:
            reason = (
                f"Estimated errors: {one.as_is[0]:.2f} as it is, {one.as_leaf[0]:.2f} as a leaf"
            )
            if one.raised[0]:
                reason += f", {one.if_raised[0]:.2f} with its heaviest child raised"
            action: Literal["cut", "raise"] = "cut" if one.cut[0] else "raise"
            yield Change(one.tree, int(one.nodes[0]), action, score(one.tree), reason + ".")


def _rounds(
    tree: Tree,
    values: np.ndarray,
    y: np.ndarray,
    start: Visits,
    confidence: np.ndarray,
    raising: bool,
    most: int | None,
) -> Iterator[Round]:
    """From the bottom up, judge at ``most`` so many of the nodes whose children are settled."""
    waiting = np.zeros(len(tree.stats), dtype=bool)
    waiting[tree.nodes] = tree.branches[tree.nodes] > 0
    parent, confidence, n_roots = tree.parent, confidence[tree.root], tree.n_roots
    estimate = _as_leaf(tree.stats, confidence)  # as a leaf, and of its subtree once it is settled
    has_gaps = np.zeros(len(values), dtype=bool)
    for j in set(tree.questions["column"][waiting].tolist()):
        has_gaps |= tree.columns[j].gaps(values[:, j])
    visits = tree.ends(values, start, training=True)
    while waiting.any():
        ready = waiting.copy()
        ready[parent[n_roots:][waiting[n_roots:]]] = False
        nodes = np.flatnonzero(ready)[::-1][:most]
        children, owner = tree.children(nodes), np.repeat(nodes, tree.branches[nodes])
        heaviest = _heaviest(tree, children, owner)
        arrives = (heaviest[parent] > 0)[visits.nodes]
        below, visits = visits.where(arrives), visits.where(~arrives)
        here = below._replace(nodes=parent[below.nodes])

        as_leaf, as_is = estimate[nodes], np.bincount(owner, estimate[children])[nodes]
        if_raised = np.full(len(nodes), np.inf)
        if raising:
            # Where no row can be spread, the child's own rows would stay put: send only the others.
            whole = np.bincount(here.nodes, has_gaps[here.rows], len(waiting)) == 0
            stays = whole[here.nodes] & (below.nodes == heaviest[here.nodes])
            sent = _merged(here.where(~stays), has_gaps)
            here = Visits.join([here.where(stays), sent])
            leaves, of, counts = _if_sent(tree, values, y, sent, heaviest)
            counts += tree.stats[leaves] * whole[of, None]
            added = _as_leaf(counts, confidence[leaves]) - estimate[leaves] * whole[of]
            if_raised = (
                estimate[heaviest[nodes]] * whole[nodes] + np.bincount(of, added, len(whole))[nodes]
            )
        cut = as_leaf < np.minimum(as_is, if_raised) + 0.1 + TIE
        raised = ~cut & (if_raised < as_is + 0.1 + TIE)

        tree, waiting[nodes] = tree.cut(nodes[cut]), False
        estimate[nodes] = np.where(cut, as_leaf, as_is)
        if raised.any():  # what is raised holds other rows now, so it is all judged again
            tree, here = _raise(tree, values, y, here, nodes[raised], heaviest)
            again = np.concatenate(tree.below(nodes[raised]))
            waiting[again], parent = tree.branches[again] > 0, tree.parent
            estimate[again] = _as_leaf(tree.stats[again], confidence[again])
        visits = Visits.join([visits, here])
        yield Round(tree, nodes, as_leaf, as_is, if_raised, cut, raised)


def _as_leaf(counts: np.ndarray, confidence: ArrayLike) -> np.ndarray:
    size = total(counts)
    return estimated_errors(size, size - largest(counts), confidence)


def _heaviest(tree: Tree, children: np.ndarray, owner: np.ndarray) -> np.ndarray:
    """By node: each owner's heaviest child, the last of them in a tie, and 0 for other nodes."""
    weight, top = total(tree.stats[children]), np.zeros(len(tree.stats))
    np.maximum.at(top, owner, weight)
    heaviest = np.zeros(len(tree.stats), dtype=np.int64)
    np.maximum.at(heaviest, owner, children * (weight > top[owner] - TIE))
    return heaviest


def _merged(visits: Visits, has_gaps: np.ndarray) -> Visits:
    """Put together the parts of a row that have met again at one node."""
    if not (spread := has_gaps[visits.rows]).any():
        return visits
    rows, nodes, weights = visits.where(spread)
    keys, line = distinct(nodes * len(has_gaps) + rows)
    nodes, rows = np.divmod(keys, len(has_gaps))
    return Visits.join([visits.where(~spread), Visits(rows, nodes, np.bincount(line, weights))])


def _if_sent(
    tree: Tree, values: np.ndarray, y: np.ndarray, visits: Visits, heaviest: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Send each node's visits down its heaviest child.

    Returns the leaves that they reach, the node that sent to each, and their class counts there.
    """
    sent = Visits(np.arange(len(visits.rows)), heaviest[visits.nodes], visits.weights)
    visit, ends, weights = tree.ends(values.take(visits.rows, axis=0), sent, training=True)
    leaves, line = distinct(ends)
    sender = np.empty_like(leaves)
    sender[line] = visits.nodes[visit]
    return (
        leaves,
        sender,
        count(line, y[visits.rows[visit]], weights, len(leaves), tree.stats.shape[1]),
    )


def _raise(
    tree: Tree,
    values: np.ndarray,
    y: np.ndarray,
    visits: Visits,
    nodes: np.ndarray,
    heaviest: np.ndarray,
) -> tuple[Tree, Visits]:
    """Let ``nodes`` ask their heaviest children's questions, and send their rows down again."""
    questions = tree.questions.copy()
    questions[nodes] = questions[heaviest[nodes]]
    tree, stats = replace(tree, questions=questions), tree.stats.copy()
    stats[np.concatenate(tree.below(nodes))] = 0
    moving = np.isin(visits.nodes, nodes)
    settled = [visits.where(~moving)]
    for level, ended in tree.walk(values, visits.where(moving), training=True):
        np.add.at(stats, (level.nodes, y[level.rows]), level.weights)
        settled.append(ended)
    return replace(tree, stats=stats), Visits.join(settled)
