"""Names every argument, and binds the policy with `partial`."""

# ruff: noqa: F821

from functools import partial

import numpy as np


def learn(envs, generations, rng):
    return cross_entropy_method(
        score=lambda thetas: rollout_returns(envs, partial(act, thetas), 1),
        mean=np.zeros(16),
        std=START_STD * np.ones(16),
        population=envs.num_envs,
        elites=ELITES,
        min_std=MIN_STD,
        generations=generations,
        rng=rng,
    )
