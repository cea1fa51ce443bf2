"""The test of a learned pull-up. benchmarks/pullup_reliability.py measures how often it is met."""

import numpy as np
from drills import Supervised
from pullup import act

from rlgrade_tools.arrays import BoolArray, FloatArray

POPULATION = 48
GENERATIONS = 4
ATTEMPTS = 5


def gymnasts(count: int, rng: np.random.Generator) -> Supervised:
    envs = Supervised(count, "pullup")
    envs.reset(seed=int(rng.integers(2**62)))
    return envs


def holds_chin_over_bar(parameters: FloatArray, rng: np.random.Generator) -> BoolArray:
    """Play one episode for each row of `parameters`, with the reference's controller."""
    envs = gymnasts(len(parameters), rng)
    observations, _ = envs.reset()
    held = truncated = np.zeros(len(parameters), dtype=bool)
    while not (held.all() or truncated.any()):
        observations, _, terminated, truncated, _ = envs.step(act(parameters, observations))
        held = held | terminated
    return held
