"""A stack of networks of one shape, trained side by side, each on its own table of examples.

On small tables most of the time goes on calling numpy, so the networks share their calls: all of
them Adam's, and those with as many examples the forward and backward passes. Shorter tables are
not padded to match, since that would change the rounding, which training magnifies.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import islice, repeat

import numpy as np

from mlcourse.models import backprop

Shuffler = Callable[[int], np.ndarray]  # from m to a new order of m rows


def steps_per_epoch(rows: int, batch_size: int) -> int:
    return math.ceil(rows / batch_size)


def epochs(
    theta: np.ndarray,
    sizes: Sequence[int],
    link: backprop.Link,
    tables: Sequence[np.ndarray],
    *,
    lams: Sequence[float],
    shufflers: Sequence[Shuffler],
    rate: float,
    steps: int,
) -> Iterator[int]:
    """Train theta in place, and pause after each epoch of so many steps to yield its number.

    A row of theta is one network, with its own table, λ and shuffler.
    """
    lengths = np.array([len(table) for table in tables])
    cuts = [0, *np.flatnonzero(np.diff(lengths)) + 1, None]
    parts = [
        backprop.gradients_on(batches(tables[run], shufflers[run], steps), theta[run], sizes, link)
        for run in map(slice, cuts, cuts[1:])
    ]
    gradients = map(np.concatenate, zip(*parts, strict=True)) if len(parts) > 1 else parts[0]
    penalty = (np.array(lams, dtype=float) / lengths)[:, None] * backprop.is_weight(sizes)
    descent = backprop.descend(theta, gradients, penalty, rate)
    return (epoch for epoch, _ in enumerate(islice(descent, steps - 1, None, steps), start=1))


def batches(
    tables: Sequence[np.ndarray], shufflers: Sequence[Shuffler], steps: int
) -> Iterator[np.ndarray]:
    """Endless batches, with examples as columns. Each epoch is cut into ``steps`` equal ones.

    The tables are of one length. Networks that share a shuffler share an order, and a table that
    makes only one batch is not shuffled.
    """
    m, distinct = len(tables[0]), {id(table): table for table in tables}
    shared = len(distinct) == 1
    if steps == 1:
        yield from repeat(np.ascontiguousarray((tables[0] if shared else np.array(tables)).mT))
    examples = tables[0] if shared else np.concatenate([*distinct.values()])
    starts = m * np.array([[list(distinct).index(id(table))] for table in tables])
    while True:
        orders = {shuffler: shuffler(m) for shuffler in dict.fromkeys(shufflers)}
        rows = np.array([orders[shuffler] for shuffler in shufflers])
        rows += starts
        for batch in np.array_split(rows, steps, axis=1):
            yield np.ascontiguousarray(examples.take(batch, axis=0).mT)
