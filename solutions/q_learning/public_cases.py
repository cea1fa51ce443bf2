"""The data that the public checks compare with."""

from typing import Any

import numpy as np
from approximators import fourier_features, tile_features

from rlgrade_tools.witness import restless

GAMMA, TEMPERATURE = 0.9, 2.0
# Three episodes in which no state comes twice, so that no target depends on an earlier update.
EPISODES = (([0, 1, 2, 3], [1.0, -2.0, 3.0]), ([4, 5, 6], [-1.0, 4.0]), ([7, 8, 9], [2.0, -0.5]))
TERMINATED = (True, False, True)


def public_cases() -> dict[str, Any]:
    random = np.random.RandomState(7)
    start = random.uniform(-4, 4, (2, 10, 3)).round(1)
    start[0, 2] = [-3.0, -1.5, -2.5]
    start[1] = np.abs(start[1])
    first, second = start

    states = np.concatenate([visited[:-1] for visited, _ in EPISODES])
    rewards = np.concatenate([paid for _, paid in EPISODES])
    ends = [visited[-1] for (visited, _), ended in zip(EPISODES, TERMINATED, strict=True) if ended]
    after = states + 1
    discount = np.where(np.isin(after, ends), 0.0, GAMMA)

    means = rewards.cumsum() / np.arange(1, len(rewards) + 1)
    centred_future = np.where(discount, first[after].max(axis=1), -means / (1 - GAMMA))
    centred = rewards - means + GAMMA * centred_future
    bonus_actions = (first + TEMPERATURE * second**0.5)[states].argmax(axis=1)
    judged = [b[after, a[after].argmax(axis=1)] for a, b in ((first, second), (second, first))]
    points = np.array([[0.1, 0.3], [0.6, 0.7], [1.0, 0.0], [0.3, 0.9], [0.1, 0.9], [0.9, 0.4]])
    return {
        "gamma": GAMMA,
        "temperature": TEMPERATURE,
        "start": start,
        "lengths": [len(paid) for _, paid in EPISODES],
        "terminated": TERMINATED,
        "rewards": rewards,
        "q_learning": rewards + discount * first[after].max(axis=1),
        "sarsa": rewards[:, None] + discount[:, None] * first[after],
        "expected_sarsa": rewards + discount * (restless(first) * first)[after].sum(axis=1),
        "double_q_learning": np.transpose(rewards + discount * np.array(judged)),
        "monte_carlo": [
            np.polyval(paid[t:][::-1], GAMMA) for _, paid in EPISODES for t in range(len(paid))
        ],
        "centred_q_learning": centred,
        "centred_errors": (centred - first[states, bonus_actions]) ** 2,
        "centred_actions": bonus_actions,
        "points": points,
        "tile_features": [tile_features(point, 2, 2) for point in points],
        "fourier_features": [fourier_features(point, 2) for point in points],
    }
