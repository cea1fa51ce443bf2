"""Makers of random inputs on which common bugs show, and on which rounding decides nothing."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from rlgrade.judge import frozen
from rlgrade_tools.arrays import FloatArray
from rlgrade_tools.dqn_loop import Batch
from rlgrade_tools.network import Network
from rlgrade_tools.witness import Scene, Tape

# What a step reports, as (terminated, truncated).
Ending = tuple[bool, bool]
GOES_ON, TERMINATES, TRUNCATES, BOTH = (False, False), (True, False), (False, True), (True, True)
ENDINGS = (GOES_ON, TERMINATES, TRUNCATES, BOTH)


def distinct_values(rng: Generator, count: int, centre: float = 0.0) -> FloatArray:
    """Values a little above `centre`, in random order, that no rounding can tie."""
    return frozen(centre + rng.permutation(np.cumsum(rng.uniform(0.05, 0.5, count))))


def random_network(
    rng: Generator, sizes: Sequence[int] = (4, 8, 3), activation: str = "tanh", shift: float = 0.0
) -> Network:
    """A network with no bias of zero. With hidden tanh layers, outputs lie within 4 of `shift`."""
    network = Network(sizes, rng, activation)
    network.parameters += rng.normal(0, 0.5, network.parameters.shape)
    if len(sizes) > 2:
        network.weights[-1][:] *= 3.5 / np.abs(network.weights[-1]).sum(axis=0)
    network.biases[-1][:] = shift + rng.uniform(-0.5, 0.5, sizes[-1])
    return network


def rival_networks(
    rng: Generator, sizes: Sequence[int] = (4, 8, 3), shift: float = 0.0
) -> tuple[Network, Network]:
    """Two networks that rank the actions in opposite orders, so that their roles always show."""
    second = random_network(rng, sizes, shift=shift)
    first = second.copy()
    first.weights[-1][:] *= -1
    first.biases[-1][:] = 2 * shift - second.biases[-1]
    return first, second


def random_batch(
    rng: Generator,
    rows: int = 24,
    sizes: Sequence[int] = (4, 8, 3),
    endings: Sequence[Ending] = (GOES_ON,),
) -> Batch:
    """Transitions for a network of these sizes, with each of `endings` equally often."""
    states, next_states = rng.normal(size=(2, rows, sizes[0]))
    flags = rng.permutation(np.resize(endings, (rows, 2))).T.copy()
    actions = rng.integers(sizes[-1], size=rows)
    return Batch(states, actions, rng.normal(0, 2, rows), next_states, *flags)


def random_tape(
    rng: Generator, lengths: Sequence[int], endings: Sequence[Ending], states: int, actions: int
) -> Tape:
    """An environment whose episodes last and end as given, with random states and rewards."""
    scenes = [
        Scene(rng.integers(states, size=n + 1).tolist(), rng.uniform(-4, 2, n).tolist(), *ending)
        for n, ending in zip(lengths, endings, strict=True)
    ]
    return Tape(scenes, actions)
