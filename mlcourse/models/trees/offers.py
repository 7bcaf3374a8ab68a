"""C4.5's search: the best split that each attribute offers at every node of a level."""

from typing import NamedTuple

import numpy as np

from mlcourse.models.trees.attributes import Attributes
from mlcourse.models.trees.impurity import (
    Tally,
    bits,
    first_best,
    gain_and_intrinsic_value,
    tallies,
    total,
)
from mlcourse.models.trees.pessimistic import TIE
from mlcourse.models.trees.tree import Visits


class Offers(NamedTuple):
    """The best that each attribute can do at each of several nodes: columns × nodes."""

    allowed: np.ndarray
    divides: np.ndarray  # it has a split, if perhaps one that gains too little to be allowed
    gain: np.ndarray  # less the penalty
    ratio: np.ndarray
    penalty: np.ndarray
    gap: np.ndarray  # the two codes on either side of a number's best cut


def best_offers(
    attributes: Attributes, visits: Visits, y: np.ndarray, counts: np.ndarray, min_leaf: np.ndarray
) -> Offers:
    """``visits`` are at the nodes 0, 1, …, whose class counts are ``counts``."""
    shape, numeric = (len(attributes.codes), len(counts)), attributes.numeric
    size, least = np.empty(shape), np.empty(shape)
    size[:], least[:] = total(counts), min_leaf
    divides, gap = np.zeros(shape, dtype=bool), np.zeros((*shape, 2), dtype=np.int64)
    gain, intrinsic, penalty = np.zeros((3, *shape))
    for columns in (numeric.nonzero()[0], (~numeric).nonzero()[0]):
        for block, branches in tallies(attributes.codes, columns, visits, y, counts.shape[1]):
            if not branches.code.all():  # a gap is in no branch
                branches = branches.take(branches.code.nonzero()[0])
            sizes, leasts = size[block].ravel(), least[block].ravel()
            if numeric[block[0]]:
                branches, n_cuts = _best_cuts(branches, sizes, leasts)
                # The best of many cuts looks better than it is: charge the bits that name it.
                penalty[block] = (np.log2(np.maximum(n_cuts, 1)) / sizes).reshape(len(block), -1)
                column, node = np.divmod(branches.case[::2], len(counts))
                gap[block[column], node] = branches.code.reshape(-1, 2)
                divides[block[column], node] = True
            else:
                large = total(branches.counts.T) > leasts[branches.case] - TIE
                n_large = np.bincount(branches.case, large, len(sizes))
                divides[block] = n_large.reshape(len(block), -1) >= 2
            scores = gain_and_intrinsic_value(branches, sizes)
            gain[block], intrinsic[block] = np.reshape(scores, (2, len(block), -1))
    gain -= penalty
    allowed = divides & ((gain >= TIE) | ~numeric[:, None])
    return Offers(allowed, divides, gain, gain / np.where(allowed, intrinsic, 1), penalty, gap)


def _best_cuts(lines: Tally, size: np.ndarray, min_leaf: np.ndarray) -> tuple[Tally, np.ndarray]:
    """The two sides of each case's best cut, with the codes beside it; and its number of cuts."""
    case, n_classes = lines.case, len(lines.counts)
    running = np.zeros((n_classes, len(case) + 1))
    lines.counts.cumsum(axis=1, out=running[:, 1:])
    bounds = case.searchsorted(np.arange(len(size) + 1))
    edges, n_lines = running.take(bounds, axis=1), bounds[1:] - bounds[:-1]
    known = (edges[:, 1:] - edges[:, :-1]).T
    left = (running[:, 1:] - edges[:, :-1].repeat(n_lines, axis=1)).T
    right = (edges[:, 1:].repeat(n_lines, axis=1) - running[:, 1:]).T
    tenth = 0.1 * total(known) / n_classes
    least = np.where(tenth < min_leaf + TIE, min_leaf, np.minimum(tenth, 25)) - TIE
    n_left, n_right = total(left), total(right)
    cuts = (np.minimum(n_left, n_right) > least[case]).nonzero()[0]
    after, case = (bits(left, n_left) + bits(right, n_right))[cuts], case[cuts]
    best = cuts[first_best(case, -after / size[case], TIE)]

    beside = (best[:, None] + [0, 1]).ravel()
    sides = np.concatenate([left[best], right[best]], axis=1).reshape(-1, n_classes).T
    n_cuts = np.bincount(case, minlength=len(size))
    return Tally(lines.case[beside], lines.code[beside], sides), n_cuts
