"""Asks the network only about games that are still going, and seeds each batch from `rng`."""

import numpy as np

from rlgrade_tools.cartpole import Game


def sample_actions(probabilities, rng):
    return rng.multinomial(1, probabilities).argmax(axis=1)


def play_games(network, envs, rng):
    obs, _ = envs.reset(seed=int(rng.integers(2**62)))
    steps = {i: [] for i in range(envs.num_envs)}
    live = list(steps)
    while live:
        actions = envs.action_space.sample()
        actions[live] = sample_actions(action_probabilities(network, obs[live]), rng)  # noqa: F821
        before = obs
        obs, rewards, terminated, truncated, _ = envs.step(actions)
        for i in live:
            steps[i].append((before[i], int(actions[i]), float(rewards[i])))
        live = [i for i in live if not (terminated[i] or truncated[i])]
    return [Game(*map(np.array, zip(*steps[i]))) for i in steps]
