"""How logistic regression finds its weights: Newton's method, on many fits side by side.

The weights θ are training sets × λs × outputs × features, and the scores have rows in place of
features. Two classes need one output; more have one each.
"""

from collections.abc import Callable, Sequence
from itertools import combinations_with_replacement

import numpy as np
from scipy.linalg import get_lapack_funcs

from mlcourse.models.backprop import sigmoid
from mlcourse.models.reading import indicators

CACHE = 700_000  # bytes of features multiplied at once: few enough to stay in the processor's cache
MOST_WEIGHTS = 2_000  # for which the matrix of second derivatives is ever made
MOST_STEPS = 10_000
TINY = 1e-30  # spares a fit that is already perfect from dividing 0 by 0

Solver = Callable[[np.ndarray], np.ndarray]  # from a gradient to Newton's step


def per_fit(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Σ a × b within each fit."""
    return np.vecdot(a, b).sum(axis=-1)[..., None, None]


class Objective:
    """The penalised log cost J of each training set at each λ."""

    def __init__(self, features: np.ndarray, codes: np.ndarray, lams: Sequence[float]) -> None:
        self.features, (sets, n, self.m) = features, features.shape  # the first is the constant 1
        truth = indicators(codes)[:, None]
        self.truth, self.outputs = truth.astype(features.dtype), truth.shape[2]
        self.penalty = np.outer(lams, np.arange(n) > 0)[:, None].astype(features.dtype) / self.m
        self.shape = sets, len(lams), self.outputs, n
        step = max(200, CACHE // (n * features.itemsize))
        self.blocks = [slice(start, start + step) for start in range(0, self.m, step)]

    def scores(self, theta: np.ndarray) -> np.ndarray:
        flat = theta.reshape(len(theta), -1, theta.shape[-1])
        parts = [flat @ self.features[..., rows] for rows in self.blocks]
        return np.concatenate(parts, axis=-1).reshape(*theta.shape[:-1], -1)

    def chances(self, scores: np.ndarray) -> np.ndarray:
        """h. The networks' softmax has a floor, which would change a fit that has no penalty."""
        if self.outputs == 1:
            return sigmoid(scores)
        h = np.exp(scores - scores.max(axis=-2, keepdims=True))
        return h / h.sum(axis=-2, keepdims=True)

    def gradient(self, theta: np.ndarray, h: np.ndarray) -> np.ndarray:
        errors = (h - self.truth).reshape(len(h), -1, self.m)
        sums = sum(errors[..., rows] @ self.features[..., rows].mT for rows in self.blocks)
        return np.reshape(sums, theta.shape) / self.m + self.penalty * theta

    def bend(self, direction: np.ndarray, change: np.ndarray, h: np.ndarray) -> np.ndarray:
        """J's second derivative along a direction, which alters the scores by ``change``."""
        weighted = h * change
        mean = weighted if self.outputs == 1 else weighted.sum(axis=-2, keepdims=True)
        penalty = per_fit(self.penalty * direction, direction)
        return per_fit(weighted, change - mean) / self.m + penalty

    def moments(self, weights: np.ndarray) -> np.ndarray:
        """Σ weight × φᵢ × φⱼ over the rows. With many features, symmetry halves the work."""
        if self.shape[3] < 20:
            return (self.features * weights) @ self.features.mT
        rooted = self.features * np.sqrt(weights)
        return rooted @ rooted.mT

    def solver(self, h: np.ndarray, going: np.ndarray) -> Solver:
        """Divides by the second derivatives. A set's λs share the mean of those still going."""
        sets, lams, outputs, n = self.shape
        share = (going + 1e-9) / (going + 1e-9).sum(axis=1, keepdims=True) / self.m
        blocks = np.zeros((sets, outputs, n, outputs, n), h.dtype)
        for j, k in combinations_with_replacement(range(outputs), 2):
            spread = share.reshape(sets, 1, lams) @ (h[:, :, j] * abs((j == k) - h[:, :, k]))
            blocks[:, j, :, k] = self.moments(spread) * (1 if j == k else -1)
        matrices = blocks.reshape(sets, 1, outputs * n, -1).repeat(lams, axis=1)
        diagonals = np.einsum("...ii->...i", matrices)
        # The small addition keeps a matrix invertible when features are redundant.
        diagonals += np.tile(self.penalty[:, 0], outputs) + max(1e-12, 20 * np.finfo(h.dtype).eps)
        cholesky, invert = get_lapack_funcs(["potrf", "trtri"], [h])
        for matrix in matrices.reshape(-1, *matrices.shape[2:]):  # LLᵀ gives way to (L⁻¹)ᵀ
            invert(cholesky(matrix.T, lower=1, overwrite_a=1)[0], lower=1, overwrite_c=1)
        return lambda g: (matrices @ (g.reshape(sets, lams, 1, -1) @ matrices).mT).reshape(g.shape)


def minimise(
    objective: Objective, start: np.ndarray | float = 0.0, solver: Solver | None = None
) -> tuple[np.ndarray, Solver | None]:
    """Step to the bottom of the local parabola, halving any step that overshoots.

    On a large table the second derivatives cost as much as many steps, so they are renewed only
    that often. In between, conjugate gradients make up for their age, or for having none yet.
    Returns the best θ, and the last solver, which may serve on a similar table.
    """
    kind, m, weights = objective.features.dtype, objective.m, objective.outputs * objective.shape[3]
    patience = 1 + weights**2 * (m + weights) // (4 * weights * m + 500_000)
    due = np.inf if weights > MOST_WEIGHTS else patience // 2
    exact = patience == 1 and objective.shape[1] == 1  # then each step doubles the right digits
    enough = 1e-9 if kind == np.float32 else 1e-11 if exact else 1e-14

    direction = before = np.zeros(objective.shape, kind)
    theta, going = direction + start, np.ones((*objective.shape[:2], 1, 1), kind)
    h = objective.chances(scores := objective.scores(theta))
    gradient, pull = objective.gradient(theta, h), going * np.inf
    for count in range(200 if exact else MOST_STEPS):
        if count >= due:
            solver, pull, due = objective.solver(h, going), pull + np.inf, count + patience
        newton = solver(gradient) if solver else gradient
        carried = 0 if exact else np.maximum(per_fit(newton, gradient - before) / pull, 0)
        direction, before = newton + carried * direction, gradient
        change, pull = objective.scores(direction), per_fit(newton, gradient) + TINY
        slope = pull if exact else per_fit(direction, gradient)
        step = going if exact else going * slope / (objective.bend(direction, change, h) + TINY)
        going = going * (np.maximum(step * slope, pull) > enough)
        while True:
            trial = theta - step * direction, scores - step * change
            gradient = objective.gradient(trial[0], h := objective.chances(trial[1]))
            ahead = going * (per_fit(direction, gradient) / (slope + TINY))
            climbing = ahead < -0.25  # the step has gone well up the far side
            if not climbing.any():
                break
            step = np.where(climbing, step / 2, step)
        theta, scores = trial
        if not going.any():
            break
    return theta, solver
