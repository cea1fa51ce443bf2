"""The data of the public checks: scripted bandits, and what each rule does on them."""

from itertools import product
from typing import Any

import bandits as reference
import cases as rules
import numpy as np
from numpy.typing import NDArray

from rlgrade_envs.testbed import Bandit, ScriptedTestbed

NOISE = 2.0
TREE = np.array([[2.0, -1, 3, 0], [-3, 1, -2, 2], [0.5, 4, -1, 1]])
TREE_VALUES = TREE.mean(axis=1)


def public_cases() -> dict[str, NDArray[Any]]:
    return {"noise": np.array(NOISE), **_paths(), **_trees()}


def _paths() -> dict[str, NDArray[Any]]:
    """For rules that leave nothing to chance: the one right path after the opening round."""
    stream = np.random.RandomState(5)
    script = np.round(stream.normal(0, 1, (4, 3, 1)) + stream.normal(-1, NOISE, (4, 3, 24)), 2)
    # First rewards under the prior, so that Bayes-UCB too starts by trying every arm.
    script[:, :, 0] = [[-0.3, -0.9, -0.6], [-0.8, -0.5, -0.1], [-1, -0.2, -0.7], [0, -0.4, -1.1]]
    cases = {"script": script}
    for agent, parameters in (("greedy", []), ("ucb", [2.0]), ("bayes_ucb", [2.0, 0.5, 1.5])):
        bandit = Bandit(ScriptedTestbed(script, NOISE))
        getattr(reference, agent)(bandit, np.random.default_rng(0), *parameters)
        chosen, _ = bandit.history()
        allowed = getattr(rules, agent)(
            rules.History(chosen, script, NOISE), *parameters
        ).chances.high
        if (allowed[3:].sum(axis=-1) > 1).any() or (np.sort(chosen[:3].T) != range(3)).any():
            raise ValueError(f"{agent} has more than one right path through the script")
        cases |= {f"{agent}_path": chosen, f"{agent}_parameters": np.array(parameters)}
    return cases


def _trees() -> dict[str, NDArray[Any]]:
    """For rules that draw: the chances along every possible path of four pulls."""
    paths = np.array(list(product(range(3), repeat=4))).T
    history = rules.History(paths, np.tile(TREE, (paths.shape[1], 1, 1)), NOISE)
    cases = {"tree": TREE, "tree_values": TREE_VALUES}
    for agent, parameters in (
        ("epsilon_greedy", [0.3]),
        ("gradient", [0.5]),
        ("gradient_biased", [0.5]),
        ("optimal_gradient", [1.5]),
        ("thompson", [0.5, 3.0]),
    ):
        known = [TREE_VALUES] if agent == "optimal_gradient" else []
        allowed = getattr(rules, agent)(history, *known, *parameters)
        # Rounded outwards and coarsely, so that every machine makes the same file.
        cases[f"{agent}_low"] = np.floor(allowed.chances.low * 97) / 97
        cases[f"{agent}_high"] = np.ceil(allowed.chances.high * 97) / 97
        cases[f"{agent}_parameters"] = np.array(parameters)
        if allowed.preferences is not None:
            cases[f"{agent}_preferences"] = np.round(allowed.preferences, 6) + 0.0
    return cases
