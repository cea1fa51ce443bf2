"""Walks a recorded cross-entropy search with the reference's rule, and tests its draws."""

from statistics import NormalDist

import numpy as np
from drills import POSES
from pullup import KP, refit

from rlgrade.judge.replay import Chances, expect_actions
from rlgrade_envs.gymnast import HIGH, LOW, STRENGTH
from rlgrade_tools.arrays import FloatArray

# A standardised draw falls in one of these bins. The narrow one catches copies of the mean.
EDGES = np.array([-2.4, -1.75, -1.1, -0.55, -0.02, 0.02, 0.55, 1.1, 1.75, 2.4])
CHANCES = np.diff([0.0, *map(NormalDist().cdf, EDGES), 1.0])
CENTRES = np.concatenate([[-3.0], (EDGES[:-1] + EDGES[1:]) / 2, [3.0]])

# Where the biases are among the parameters of `act`.
BIASES = slice(3, None, 4)


def walk(
    samples: FloatArray,
    scores: FloatArray,
    mean: FloatArray,
    std: FloatArray,
    elites: int,
    min_std: float,
) -> tuple[FloatArray, FloatArray]:
    """Return the final mean, and each sample standardised by the Gaussian that was due."""
    draws = np.empty_like(samples)
    for generation, batch in enumerate(samples):
        draws[generation] = (batch - mean) / std
        mean, std = refit(batch, scores[generation], elites, min_std)
    return mean, draws


def expect_standard_normal(draws: FloatArray) -> None:
    """Fail unless `draws`, shape (generations, population, D), are independent N(0, 1)."""
    bins = np.digitize(draws, EDGES)
    events = {
        "a positive draw": CENTRES > 0,
        "a draw near the mean": np.abs(CENTRES) < 0.55,
        "a draw far from the mean": np.abs(CENTRES) > 1.1,
        "a draw in the tails": np.abs(CENTRES) > 1.75,
    }
    neighbours = {
        "the last generation": (0, 1),
        "the last sample": (1, 1),
        "the first half of the population": (1, draws.shape[1] // 2),
        "the last entry": (2, 1),
    }
    for neighbour, (axis, gap) in neighbours.items():
        earlier = np.roll(CENTRES[bins], gap, axis)
        # The first have no predecessor, and an event may not depend on a later draw.
        np.moveaxis(earlier, axis, 0)[:gap] = 0
        events[f"the same side as {neighbour}"] = earlier.reshape(-1, 1) * CENTRES > 0
    chances = Chances.exact(np.tile(CHANCES, (bins.size, 1)), slack=2e-4)
    expect_actions(bins.ravel(), chances, events, noun="bin")


def biases_behind(actions: FloatArray) -> FloatArray:
    """Return the biases that acted in `Posed`, shape (episodes, num_envs, joints).

    Its features and speeds are 0, and in the pose nearest the target no joint is at its limit,
    so `act` can be inverted there. `actions` has shape (episodes, poses, num_envs, joints).
    """
    implied = POSES[:, None] + actions * STRENGTH / KP
    nearest = np.abs(actions).argmin(axis=1, keepdims=True)
    targets = np.take_along_axis(implied, nearest, axis=1)[:, 0]
    squashed = 2 * (targets - LOW) / (HIGH - LOW) - 1
    return np.arctanh(squashed.clip(-1 + 1e-12, 1 - 1e-12))
