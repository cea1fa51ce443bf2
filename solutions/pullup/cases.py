"""Follows a recorded cross-entropy search, and makes the gymnasts on which `learn` is judged."""

from statistics import NormalDist

import numpy as np
from drills import POSES, TERMINATES, TRUNCATES, Outcome, Scripted, Supervised, by_rank
from numpy.typing import ArrayLike
from pullup import KD, KP, act, refit

from rlgrade.judge import Chances, expect_actions, expect_that
from rlgrade_envs.gymnast import ANGLES, HIGH, LOW, OBSERVATION_SIZE, SPEEDS, STRENGTH, SWING
from rlgrade_tools.arrays import BoolArray, FloatArray

# A standardised draw falls in one of these bins. The narrow one catches copies of the mean.
EDGES = np.array([-2.4, -1.75, -1.1, -0.55, -0.02, 0.02, 0.55, 1.1, 1.75, 2.4])
CHANCES = np.diff([0.0, *map(NormalDist().cdf, EDGES), 1.0])
CENTRES = np.concatenate([[-3.0], (EDGES[:-1] + EDGES[1:]) / 2, [3.0]])

# The features that `Examined` shows: none, each one alone, and a mixture.
FEATURES = np.vstack([np.zeros(3), np.eye(3) / 2, [-0.4, 0.3, -0.5]])

# The search on real gymnasts. benchmarks/pullup_reliability.py measures how often it misses.
POPULATION, GENERATIONS, SEARCH_STEPS, ATTEMPTS = 64, 3, 80, 7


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


class Examined(Scripted):
    """Gymnasts whose actions reveal their parameters: each of FEATURES is shown in each of POSES.

    Their episodes then end at different times. `paid` has the returns of each batch of episodes.
    """

    SHOWN = len(FEATURES) * len(POSES)
    STEPS = SHOWN + 3

    def __init__(self, count: int, rng: np.random.Generator) -> None:
        self.speeds, self._goal = rng.uniform(-1, 1, (2, 4))
        observations = np.zeros((self.STEPS + 1, count, OBSERVATION_SIZE))
        observations[: self.SHOWN, :, SWING] = FEATURES.repeat(len(POSES), axis=0)[:, None]
        observations[: self.SHOWN, :, ANGLES] = np.tile(POSES, (len(FEATURES), 1))[:, None]
        observations[..., SPEEDS] = self.speeds
        self._lengths = np.resize(np.arange(self.STEPS, self.SHOWN, -1), count)
        endings = np.zeros((self.STEPS, count), dtype=int)
        endings[self._lengths - 1, np.arange(count)] = rng.choice([TERMINATES, TRUNCATES], count)
        super().__init__(observations, np.full(endings.shape, 0.05), endings, action_size=4)
        self.paid: list[FloatArray] = []

    def step(self, actions: ArrayLike) -> Outcome:
        observations, rewards, terminated, truncated, info = super().step(actions)
        if self._time == len(POSES):
            # Paying for small pushes keeps the best biases near 0, where tanh inverts accurately.
            pushes = np.sum(self.actions[-len(POSES) :], axis=0)
            prizes = by_rank(-((pushes - self._goal) ** 2).sum(axis=1))
            self.paid.append(prizes + rewards * self._lengths)
            rewards += prizes
        return observations, rewards, terminated, truncated, info


def parameters_behind(envs: Examined, actions: FloatArray) -> FloatArray:
    """Return the parameters that gave one batch's actions, shape (STEPS, count, joints).

    In the pose nearest the target no joint is at its limit, so `act` can be inverted there.
    """
    shown = actions[: envs.SHOWN].reshape(len(FEATURES), len(POSES), -1, 4)
    implied = POSES[:, None] + (shown * STRENGTH + KD * envs.speeds) / KP
    targets = np.take_along_axis(implied, np.abs(shown).argmin(axis=1, keepdims=True), axis=1)
    squashed = 2 * (targets[:, 0] - LOW) / (HIGH - LOW) - 1
    biases, *drives, _ = np.arctanh(squashed.clip(-1 + 1e-12, 1 - 1e-12))
    weights = 2 * (np.array(drives) - biases)
    misses = np.abs(np.tanh(biases + np.tensordot(FEATURES[-1], weights, 1)) - squashed[-1])
    # A few may miss, since rounding spoils the inverse of a tanh that is nearly 1.
    expect_that(np.mean(misses > 0.01) < 0.01, "the actions are not those of `act`")
    return np.stack([*weights, biases], axis=-1).reshape(envs.num_envs, -1)


class Hurried(Supervised):
    """Real gymnasts, whose time runs out after SEARCH_STEPS. That is enough to rank their pulls."""

    def step(self, actions: ArrayLike) -> Outcome:
        observations, rewards, terminated, truncated, info = super().step(actions)
        return observations, rewards, terminated, truncated | (self._steps == SEARCH_STEPS), info


def hurried_gymnasts(count: int, rng: np.random.Generator) -> Hurried:
    envs = Hurried(count, "pullup")
    envs.reset(seed=int(rng.integers(2**62)))
    return envs


def holds_chin_over_bar(parameters: FloatArray, rng: np.random.Generator) -> BoolArray:
    """Play one whole episode for each row of `parameters`, with the reference's controller."""
    envs = Supervised(len(parameters), "pullup")
    observations, _ = envs.reset(seed=int(rng.integers(2**62)))
    held = truncated = np.zeros(len(parameters), dtype=bool)
    while not (held.all() or truncated.any()):
        observations, _, terminated, truncated, _ = envs.step(act(parameters, observations))
        held = held | terminated
    return held
