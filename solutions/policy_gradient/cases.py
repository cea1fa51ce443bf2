"""The short training run by which a hidden check sees that `train` learns."""

from typing import Any

import numpy as np
from policy_gradient import play_games

from rlgrade.judge import numbers
from rlgrade_tools.cartpole import BatchRecorder, make_envs, make_policy
from rlgrade_tools.network import Adam

ITERATIONS = 6
PASS_MARK = 40  # mean steps; an untrained policy lasts 22
ATTEMPTS = 6


def steps_after_training(student: Any, rng: np.random.Generator) -> float:
    """Let the student train a new network, and return its mean steps in games played here."""
    network = make_policy([16], rng)
    optimizer = student.hold(Adam(network, learning_rate=0.1))
    theirs, ours = (make_envs(24, 60, int(rng.integers(2**62))) for _ in range(2))
    student.train(
        optimizer.network, optimizer, BatchRecorder(theirs), rng.spawn(1)[0], ITERATIONS, 0.97
    )
    trained = numbers(optimizer.network.parameters, network.parameters.shape)
    # Finite weights may still be large enough to overflow.
    network.parameters = trained.clip(-1e6, 1e6)
    return float(np.mean([len(game.rewards) for game in play_games(network, ours, rng)]))
