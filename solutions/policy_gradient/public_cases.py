"""The data of the public check of `reinforce_update` on a network with hidden layers."""

from typing import Any

import numpy as np
from policy_gradient import reinforce_update

from rlgrade_tools.cartpole import Game
from rlgrade_tools.network import Network, parameter_count
from rlgrade_tools.scripted import NotingAdam


def public_cases() -> dict[str, Any]:
    random = np.random.RandomState(6)
    sizes, lengths, gamma = [4, 5, 3, 2], [4, 2, 6], 0.9
    parameters = random.uniform(-1, 1, parameter_count(sizes)).round(2)
    observations = random.uniform(-1, 1, (3, 6, 4)).round(2)
    actions = random.randint(2, size=(3, 6)).astype(np.int64)
    games = [Game(observations[i, :n], actions[i, :n], np.ones(n)) for i, n in enumerate(lengths)]
    optimizer = NotingAdam(Network.from_parameters(sizes, parameters, "tanh"))
    reinforce_update(optimizer.network, optimizer, games, gamma)
    return {
        "sizes": np.array(sizes),
        "parameters": parameters,
        "lengths": np.array(lengths),
        "observations": observations,
        "actions": actions,
        "gamma": np.array(gamma),
        "gradient": optimizer.gradients[0].round(7),
    }
