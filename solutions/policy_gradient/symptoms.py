"""Probes for the mistakes whose results differ from one style to another."""

from typing import Any

import numpy as np
from _shared.sampling import sampling_mistake
from _shared.softmax import overflow_mistake

from rlgrade.judge.student import CallFailed, Student
from rlgrade_tools.cartpole import NeverStops
from rlgrade_tools.scripted import NotingAdam, ScriptedEnvs, linear_network

COIN = linear_network(np.zeros((3, 2)))


def overflow(code: Student) -> object:
    return overflow_mistake(lambda x: code.action_probabilities(linear_network(np.eye(3)), x))


def draws(code: Student) -> object:
    return sampling_mistake(code.sample_actions, code.hold(np.random.default_rng(0)))


def recorded(code: Student, envs: Any) -> list[list[int]] | None:
    """Each game's steps, by the numbers in its observations. None if the batch never stops."""
    try:
        games = code.play_games(COIN, envs, np.random.default_rng(0))
    except CallFailed as failure:
        if failure.error != NeverStops.__name__:
            raise
        return None
    return [[int(seen[1]) for seen in game[0]] for game in games]


def steps(code: Student) -> object:
    return recorded(code, ScriptedEnvs([2, 5, 3])), recorded(code, ScriptedEnvs([3], cut_short=[0]))


def overruns(code: Student) -> object:
    """Whether a short game goes on, although games of one length are recorded rightly."""
    uneven = recorded(code, ScriptedEnvs([2, 5, 3]))
    return recorded(code, ScriptedEnvs([3, 3])), uneven is None or len(uneven[0]) > 2


def never_draws(code: Student) -> object:
    """For a policy that leans a little to each action in turn, the actions that are played."""
    envs = code.hold(ScriptedEnvs([5] * 20))
    for biases in ([0.2, 0], [0, 0.2]):
        code.play_games(linear_network(np.zeros((3, 2)), biases), envs, np.random.default_rng(0))
    return [np.unique(batch) for batch in envs.taken]


def training_counts(code: Student) -> object:
    """The batches played and the optimizer's steps, in three iterations."""
    envs, optimizer = code.hold(ScriptedEnvs([4, 9, 6])), code.hold(NotingAdam(COIN))
    code.train(optimizer.network, optimizer, envs, np.random.default_rng(0), 3, 0.9)
    return len(envs.taken), optimizer.steps
