"""The arithmetic of a neural network: the forward pass, backpropagation and Adam.

Examples are columns here. Row 0 of a layer's activations is the bias unit, which is always 1, so
column 0 of each weight matrix holds the biases. ``theta`` is all the matrices laid end to end.
Every array may have one more axis in front, which runs over several networks of one shape.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np

Link = Callable[[np.ndarray], np.ndarray]  # from the last layer's sums to the hypothesis


def identity(z: np.ndarray) -> np.ndarray:
    return z


def sigmoid(z: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(0.5 * z)  # equal to 1 / (1 + exp(-z)), and cannot overflow


def softmax(z: np.ndarray) -> np.ndarray:
    odds = np.exp(np.maximum(z - z.max(axis=-2, keepdims=True), -40))  # tinier floats are slow
    return odds / odds.sum(axis=-2, keepdims=True)


def count_parameters(sizes: Sequence[int]) -> int:
    """Weights and biases in layers of these sizes, inputs first: (2, 4, 1) has 12 + 5 = 17."""
    return sum((before + 1) * after for before, after in pairwise(sizes))


def unroll(theta: np.ndarray, sizes: Sequence[int]) -> list[np.ndarray]:
    """The weight matrices, as views of theta. Each has a row for every unit that it feeds."""
    weights, start = [], 0
    for before, after in pairwise(sizes):
        stop = start + (before + 1) * after
        weights.append(theta[..., start:stop].reshape(*theta.shape[:-1], after, before + 1))
        start = stop
    return weights


def initial_theta(sizes: Sequence[int], random: np.random.RandomState) -> np.ndarray:
    """Random numbers, smaller between wider layers (Glorot and Bengio's rule)."""
    theta = random.uniform(-1, 1, count_parameters(sizes))
    for W, (before, after) in zip(unroll(theta, sizes), pairwise(sizes), strict=True):
        W *= np.sqrt(6 / (before + after))
    return theta


def is_weight(sizes: Sequence[int]) -> np.ndarray:
    """True where theta holds a weight, and False where it holds a bias, which is not penalised."""
    mask = np.ones(count_parameters(sizes), dtype=bool)
    for W in unroll(mask, sizes):
        W[:, 0] = False
    return mask


def forward(weights: list[np.ndarray], inputs: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
    """What goes into each weight matrix, and the sums that come out of the last."""
    activations = [inputs]
    for W in weights[:-1]:
        a = np.empty((*W.shape[:-2], 1 + W.shape[-2], inputs.shape[-1]), inputs.dtype)
        a[..., 0, :] = 1
        np.matmul(W, activations[-1], out=a[..., 1:, :])
        activations.append(a.clip(0, np.inf, out=a))  # ReLU
    return activations, weights[-1] @ activations[-1]


def backward(
    weights: list[np.ndarray], activations: list[np.ndarray], error: np.ndarray
) -> np.ndarray:
    """The gradient of the mean cost with respect to theta, given error = h - y.

    h - y is the derivative at the last layer's sums for all three of the squared cost, the log
    cost after a sigmoid and the log cost after a softmax.
    """
    delta = error / error.shape[-1]
    gradients = [delta @ activations[-1].mT]
    for layer in range(len(weights) - 1, 0, -1):
        back = weights[layer][..., 1:].mT
        # With one unit above, * gives the same product as @, and sooner.
        delta = back * delta if back.shape[-1] == 1 else back @ delta
        delta *= activations[layer][..., 1:, :] > 0  # nothing passes back through a silent unit
        gradients.append(delta @ activations[layer - 1].mT)
    return np.concatenate([g.reshape(*g.shape[:-2], -1) for g in reversed(gradients)], axis=-1)


class Adam:
    """Gradient descent that gives each parameter its own step size (Kingma and Ba, 2015)."""

    def __init__(self, theta: np.ndarray, rate: float) -> None:
        self.theta, self.rate, self.steps = theta, rate, 0
        self.mean, self.square = np.zeros_like(theta), np.zeros_like(theta)

    def step(self, gradient: np.ndarray) -> None:
        """Move theta, in place, against the running mean of the gradient."""
        self.steps += 1
        self.mean += 0.1 * (gradient - self.mean)
        self.square += 0.001 * (gradient * gradient - self.square)
        # Both averages start at zero, so the early ones are too small by a known factor.
        rate = self.rate * (1 - 0.999**self.steps) ** 0.5 / (1 - 0.9**self.steps)
        self.theta -= rate * self.mean / (np.sqrt(self.square) + 1e-8)


def gradients_on(
    batches: Iterable[np.ndarray], theta: np.ndarray, sizes: Sequence[int], link: Link
) -> Iterator[np.ndarray]:
    """The gradient on each batch in turn, at whatever theta holds by then.

    A column of a batch is one example: a 1, the inputs, and then the targets.
    """
    n, weights = 1 + sizes[0], unroll(theta, sizes)
    for batch in batches:
        activations, z = forward(weights, batch[..., :n, :])
        yield backward(weights, activations, link(z) - batch[..., n:, :])


def descend(
    theta: np.ndarray, gradients: Iterable[np.ndarray], penalty: np.ndarray, rate: float
) -> Iterator[None]:
    """Train theta in place, and pause after each step. ``penalty`` is λ/m, or 0 for a bias."""
    adam = Adam(theta, rate)
    # Long before 1e9 the penalty drowns the data. The cap keeps the gradient's square finite.
    decay = np.minimum(penalty, 1e9).astype(theta.dtype)
    for gradient in gradients:
        # Without the 1e-15, a dead unit's numbers shrink until the processor crawls over them.
        adam.step(gradient + decay * theta + 1e-15)
        yield
