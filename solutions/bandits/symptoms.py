"""Probes for agents, whose pulls depend on their draws and on how they break ties.

Scripted arms pay by their own number of pulls, so the order of an opening round leaves no trace.
"""

from functools import cache
from typing import Any

import numpy as np
from _shared.sampling import sampling_mistake
from _shared.softmax import overflow_mistake
from numpy.typing import ArrayLike

from rlgrade.judge import indices, numbers
from rlgrade.judge.student import Student
from rlgrade.mistakes import Probe
from rlgrade_envs.testbed import Bandit, ScriptedTestbed
from rlgrade_tools.arrays import FloatArray, IntArray

# How far two shares may differ: over three standard errors at the sample sizes here.
SHARES = 0.03
PARAMETERS = {"greedy": [], "epsilon_greedy": [0.0], "ucb": [2.2], "bayes_ucb": [2.2, 0.6, 1.4]}


def play(code: Student, agent: str, script: ArrayLike, *arguments: object) -> tuple[Any, IntArray]:
    """Return the agent's result, and its pulls with shape (steps, runs)."""
    testbed = ScriptedTestbed(script, noise=2.0)
    held = code.hold(Bandit(testbed))
    result = getattr(code, agent)(held, np.random.default_rng(0), *arguments)
    return result, indices(held.history()[0], (testbed.steps, testbed.runs), testbed.arms)


def steady(payments: ArrayLike, runs: int, steps: int) -> FloatArray:
    """Return a script in which each arm always pays the same."""
    return np.tile(np.asarray(payments, dtype=float)[:, None], (runs, 1, steps))


def overflow(code: Student) -> object:
    return overflow_mistake(code.softmax)


def draws(code: Student) -> object:
    return sampling_mistake(code.sample_arms, code.hold(np.random.default_rng(0)))


@cache
def path(agent: str) -> Probe:
    """The pulls after the opening round."""
    stream = np.random.RandomState(0)
    script = stream.normal(0, 0.5, (24, 3, 1)) + stream.normal(-1, 2, (24, 3, 30))
    # Under the prior mean, so that Bayes-UCB also starts by trying each arm.
    script[:, :, 0] = stream.uniform(-2.5, -1, (24, 3))
    return lambda code: play(code, agent, script, *PARAMETERS[agent])[1][3:]


@cache
def arms_tried(agent: str) -> Probe:
    """How many arms a run tries when all of them pay very well, and when all pay very badly."""
    script = np.concatenate([steady([level] * 3, 1, 3) for level in (9900, -9900)])
    return lambda code: [
        len(set(run)) for run in play(code, agent, script, *PARAMETERS[agent])[1].T
    ]


def opening_and_path(code: Student) -> object:
    return arms_tried("bayes_ucb")(code), path("bayes_ucb")(code)


def exploration(code: Student) -> object:
    """The share of each arm at ε = 0.8 and at ε = 0.1, once the best is known."""
    script = steady([1, 4, 2, 3], 600, 36)
    late = [play(code, "epsilon_greedy", script, epsilon)[1][16:] for epsilon in (0.8, 0.1)]
    return [np.bincount(chosen.ravel(), minlength=4) / chosen.size for chosen in late]


def runs_explore_together(code: Student) -> object:
    """Whether at every step all runs explore or none does, or all that explore share an arm."""
    chosen = play(code, "epsilon_greedy", steady([1, 4, 2, 3], 100, 60), 0.5)[1][30:]
    away = (chosen != 1).mean(axis=1)
    one_coin = ((away == 0) | (away > 0.55)).all() and 0 < (away == 0).mean() < 1
    one_arm = max(len(set(step) - {1}) for step in chosen) == 1 and len(np.unique(chosen)) > 2
    return bool(one_coin or one_arm)


def opens_without_exploring(code: Student) -> object:
    chosen = play(code, "epsilon_greedy", steady([1, 3, 2], 50, 12), 0.7)[1]
    in_turn = (np.sort(chosen[:3].T) == [0, 1, 2]).all()
    return bool(in_turn and 0.35 < (chosen[3:] != 1).mean() < 0.6)


@cache
def preferences(agent: str) -> Probe:
    """The final preference for the second arm over the first, along each path of three pulls."""

    def probe(code: Student) -> object:
        script = np.tile([[1.0, 3.5, -0.5], [2.5, -1.5, 0.25]], (400, 1, 1))
        given, chosen = play(code, agent, script, 0.15)
        by_path = np.full(8, np.inf)
        by_path[[4, 2, 1] @ chosen] = np.diff(numbers(given, (400, 2)))[:, 0]
        return by_path

    return probe


def never_wavers(code: Student) -> object:
    """Whether every run sticks to one arm although its preferences are almost equal."""
    chosen = play(code, "gradient", steady([1, 3, 2], 6, 30) + 10 * np.arange(30), 1e-5)[1]
    return bool((chosen[-12:] == chosen[-1]).all())


def second_pull(code: Student) -> object:
    """How often Thompson sampling stays with its first arm, after good news and after bad."""
    stays = []
    for paid, prior_mean, prior_sd in ((4.0, 0.0, 4.0), (6.0, 2.5, 0.5), (-5.5, -5.0, 2.0)):
        script = steady([paid, paid], 8000, 2)
        first, second = play(code, "thompson", script, prior_mean, prior_sd)[1]
        stays.append((first == second).mean())
    return stays
