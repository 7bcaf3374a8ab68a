from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, log_softmax

from mlcourse.models import backprop, stacks


def plain_sums(theta, sizes, inputs):
    """The forward pass, written again with examples as rows."""
    a, rest = inputs[1:].T, theta
    for width in sizes[1:]:
        W, rest = np.split(rest, [width * (a.shape[1] + 1)])
        W = W.reshape(width, -1)
        z = W[:, 0] + a @ W[:, 1:].T
        a = np.maximum(z, 0)
    return z.T


COSTS = {
    backprop.identity: lambda z, y: ((z - y) ** 2).mean() / 2,
    backprop.sigmoid: lambda z, y: (np.logaddexp(0, z) - y * z).mean(),
    backprop.softmax: lambda z, y: -(y * log_softmax(z, axis=0)).sum(axis=0).mean(),
}


@pytest.mark.parametrize("link", COSTS, ids=lambda link: link.__name__)
@given(layers=st.lists(st.integers(1, 5), min_size=1, max_size=4), seed=st.integers(0, 1000))
def test_the_gradient_matches_finite_differences(link, layers, seed):
    random, m = np.random.RandomState(seed), 7
    sizes = (*layers, 3 if link is backprop.softmax else 1)
    inputs = np.vstack([np.ones(m), random.normal(size=(sizes[0], m))])
    y = np.eye(3)[: sizes[-1], random.randint(3, size=m)]
    theta = backprop.initial_theta(sizes, random)
    weights = backprop.unroll(theta, sizes)
    activations, z = backprop.forward(weights, inputs)

    def J(theta):
        return COSTS[link](plain_sums(theta, sizes, inputs), y)

    slopes = [(J(theta + step) - J(theta - step)) / 2e-6 for step in 1e-6 * np.eye(len(theta))]
    assert backprop.backward(weights, activations, link(z) - y) == pytest.approx(slopes, abs=1e-7)


def test_the_links_stay_finite_when_saturated():
    z = np.array([[-1e30, -40, 0, 2, 40, 1e30]])
    assert backprop.sigmoid(z) == pytest.approx(expit(z), abs=1e-15)
    assert backprop.softmax(np.vstack([0 * z, z]))[1] == pytest.approx(expit(z[0]), abs=1e-15)


def test_parameters_are_counted_with_their_biases():
    assert backprop.count_parameters((2, 4, 1)) == 17
    assert backprop.count_parameters((784, 300, 100, 10)) == 266_610
    assert (~backprop.is_weight((2, 4, 3))).sum() == 7


@pytest.mark.parametrize("m", [257, 512, 700])
def test_an_epoch_uses_every_example_once_and_has_no_tiny_last_batch(m):
    shufflers = [np.random.RandomState(seed).permutation for seed in range(2)]
    tables, steps = [np.arange(m)[:, None]] * 2, stacks.steps_per_epoch(m, 256)
    batches = list(islice(stacks.batches(tables, shufflers, steps), steps))
    assert all(128 <= batch.shape[-1] <= 256 for batch in batches)
    one, other = np.concatenate(batches, axis=-1)[:, 0]
    assert sorted(one) == sorted(other) == list(range(m))
    assert list(one) != list(other)
