"""The toolkit's network and Adam."""

import copy
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rlgrade_tools.network import ACTIVATIONS, Adam, Network


def small():
    return Network([3, 5, 2], np.random.default_rng(0))


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    sizes=st.lists(st.integers(1, 5), min_size=2, max_size=5),
    activation=st.sampled_from(list(ACTIVATIONS)),
    batch=st.sampled_from([(), (1,), (4,), (2, 3)]),
    seed=st.integers(0, 2**32),
)
def test_backward_matches_finite_differences(sizes, activation, batch, seed):
    rng = np.random.default_rng(seed)
    network = Network(sizes, rng, activation)
    # With zero biases, a unit above dead ones sits exactly on ReLU's corner.
    network.parameters += rng.normal(0, 0.3, network.parameters.shape)
    inputs = rng.normal(size=(*batch, sizes[0]))
    slopes = rng.normal(size=(*batch, sizes[-1]))

    def loss(shift):
        moved = Network.from_parameters(sizes, network.parameters + shift, activation)
        return (moved(inputs) * slopes).sum()

    numeric = [(loss(h) - loss(-h)) / 2e-6 for h in 1e-6 * np.eye(len(network.parameters))]
    np.testing.assert_allclose(network.backward(inputs, slopes), numeric, atol=1e-6)


@pytest.mark.parametrize(
    ("activation", "hidden"),
    [("relu", [2, 0]), ("tanh", np.tanh([2, -1])), ("elu", [2, np.exp(-1) - 1])],
)
def test_forward_by_hand(activation, hidden):
    network = Network.from_parameters([1, 2, 1], [1, -1, 0, 1, 3, 5, -10], activation)
    assert network([2]) == pytest.approx([3 * hidden[0] + 5 * hidden[1] - 10])


@pytest.mark.parametrize(
    "duplicate", [Network.copy, copy.deepcopy, lambda n: pickle.loads(pickle.dumps(n))]
)
def test_a_copy_is_independent_and_its_views_follow_it(duplicate):
    network = small()
    other = duplicate(network)
    np.testing.assert_array_equal(other([1, 2, 3]), network([1, 2, 3]))
    other.parameters[:] = 0
    assert not other([1, 2, 3]).any()
    assert network([1, 2, 3]).any()


def test_adam_follows_assigned_parameters():
    network = Network([1, 1], np.random.default_rng(0))
    optimizer = Adam(network, 0.1)
    network.parameters = np.array([1.0, 2.0])
    optimizer.step([5.0, -0.5])
    assert network([10.0]) == pytest.approx([0.9 * 10 + 2.1])


def test_adam_second_step_by_hand():
    network = Network.from_parameters([1, 1], [0, 0])
    optimizer = Adam(network, 1.0, beta1=0.5, beta2=0.75)
    optimizer.step([2.0, 0.0])
    optimizer.step([-4.0, 0.0])
    mean, square = (0.5 - 2) / 0.75, (0.75 + 4) / (1 - 0.75**2)
    assert network.parameters == pytest.approx([-1 - mean / np.sqrt(square), 0])


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_learns_exclusive_or(activation):
    inputs, wanted = [[0, 0], [0, 1], [1, 0], [1, 1]], [[0], [1], [1], [0]]
    network = Network([2, 16, 1], np.random.default_rng(0), activation)
    optimizer = Adam(network, 0.03)
    for _ in range(400):
        optimizer.step(network.backward(inputs, network(inputs) - wanted))
    np.testing.assert_allclose(network(inputs), wanted, atol=0.02)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Network([3], np.random.default_rng(0)), "two or more"),
        (lambda: Network([3, 0, 1], np.random.default_rng(0)), "positive"),
        (lambda: Network([3, 1], np.random.default_rng(0), "swish"), "relu, tanh, elu"),
        (lambda: Network.from_parameters([3, 1], [0.0]), r"shape \(4,\)"),
        (lambda: small()(np.zeros((3, 4))), r"\(\.\.\., 3\)"),
        (lambda: small().backward(np.zeros((4, 3)), np.zeros(2)), "output gradient"),
        (lambda: Adam(small(), -1), "learning rate"),
        (lambda: Adam(small(), beta2=1), "betas"),
        (lambda: Adam(small()).step(1.0), "shape"),
        (lambda: Adam(small()).step(np.full(32, np.nan)), "NaN"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
