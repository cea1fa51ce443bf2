"""Small experiments whose result depends on what code does, and not on how it is written.

Scripted arms pay by their own number of pulls, so the order of an opening round leaves no trace.
Where code must draw, a probe returns shares of many draws, or a verdict.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rlgrade.judge.expect import indices, numbers, parts
from rlgrade.judge.student import CallFailed, Student
from rlgrade_envs.testbed import Bandit, ScriptedTestbed
from rlgrade_tools.arrays import FloatArray, IntArray

Probe = Callable[[Student], object]

NOISE = 2.0
# How far two shares may differ: over three standard errors at the sample sizes here.
SHARES = 0.03

_stream = np.random.RandomState(0)
_SCRIPT = _stream.normal(0, 0.5, (24, 3, 1)) + _stream.normal(-1, NOISE, (24, 3, 30))
# Under every prior mean in use, so that Bayes-UCB also starts by trying each arm.
_SCRIPT[:, :, 0] = _stream.uniform(-2.5, -1, (24, 3))
_PARAMETERS = {"greedy": [], "epsilon_greedy": [0.0], "ucb": [2.2], "bayes_ucb": [2.2, 0.6, 1.4]}


def _play(code: Student, agent: str, script: ArrayLike, *arguments: object) -> tuple[Any, IntArray]:
    testbed = ScriptedTestbed(script, NOISE)
    held = code.hold(Bandit(testbed))
    known = [testbed.values] if agent.startswith("optimal") else []
    result = getattr(code, agent)(held, np.random.default_rng(0), *known, *arguments)
    shape = (testbed.steps, testbed.runs)
    return result, indices(held.history()[0], shape, testbed.arms, "arms")


def _steady(payments: ArrayLike, runs: int, steps: int) -> FloatArray:
    """Return a script in which each arm always pays the same."""
    return np.tile(np.asarray(payments, dtype=float)[:, None], (runs, 1, steps))


def _shares(chosen: IntArray, arms: int) -> FloatArray:
    return np.bincount(chosen.ravel(), minlength=arms) / chosen.size


def best_of_values(code: Student) -> object:
    values = np.array([[1, 3, -4, 2], [-1, -3, -2, -5], [-2, 0, 6, 1]])
    return _play(code, "optimal", np.dstack([values] * 4))[1]


def one_update(code: Student) -> object:
    means, counts = np.array([[2.0, -1, 5], [0.5, 3, -2]]), np.array([[3, 2, 4], [2, 5, 6]])
    code.update_means(means, counts, np.array([2, 1]), np.array([1.3, -0.7]))
    # Copies, because changes to arguments are undone when the probe ends.
    return means.copy(), counts.copy()


@cache
def path(agent: str) -> Probe:
    """The pulls after the opening round."""
    return lambda code: _play(code, agent, _SCRIPT, *_PARAMETERS[agent])[1][3:]


@cache
def arms_tried(agent: str) -> Probe:
    """How many arms a run tries when all of them pay well, and when all pay badly."""

    def probe(code: Student) -> object:
        script = np.concatenate([_steady([50, 51, 52], 1, 6), _steady([-50, -51, -52], 1, 6)])
        return [len(set(run)) for run in _play(code, agent, script, *_PARAMETERS[agent])[1].T]

    return probe


@cache
def overruns(agent: str) -> Probe:
    def probe(code: Student) -> object:
        held = code.hold(Bandit(ScriptedTestbed(_SCRIPT)))
        try:
            getattr(code, agent)(held, np.random.default_rng(0))
        except CallFailed as failure:
            return failure.error == "RuntimeError" and len(held.history()[0]) == held.steps
        return False

    return probe


@cache
def cannot_cast(agent: str) -> Probe:
    """Whether NumPy refuses to store a float in one of the agent's arrays."""

    def probe(code: Student) -> object:
        try:
            _play(code, agent, _SCRIPT)
        except CallFailed as failure:
            return failure.error in ("UFuncTypeError", "_UFuncOutputCastingError")
        return False

    return probe


@cache
def peeks(agent: str) -> Probe:
    """Whether it settles on the arm whose worth only the testbed knows."""

    def probe(code: Student) -> object:
        script = _steady([5, -50, -100], 3, 8)
        script[:, 1, -1] = 1e4
        script = np.stack([np.roll(arms, run, axis=0) for run, arms in enumerate(script)])
        chosen = _play(code, agent, script, *_PARAMETERS[agent])[1]
        return bool((chosen[3:] == [1, 2, 0]).all())

    return probe


def ignores_rewards(code: Student) -> object:
    chosen = _play(code, "greedy", _steady([-100, 100, -100], 200, 8))[1]
    return bool(_shares(chosen[3:], 3).min() > 0.2)


def exploration(code: Student) -> object:
    """The share of each arm at ε = 0.8 and at ε = 0.1, once the best is known."""
    script = _steady([1, 4, 2, 3], 600, 36)
    return [
        _shares(_play(code, "epsilon_greedy", script, epsilon)[1][16:], 4) for epsilon in (0.8, 0.1)
    ]


def runs_move_together(code: Student) -> object:
    """Whether at every step all runs explore or none does; whether explorers share an arm."""
    chosen = _play(code, "epsilon_greedy", _steady([1, 4, 2, 3], 100, 60), 0.5)[1][30:]
    away = (chosen != 1).mean(axis=1)
    one_coin = ((away == 0) | (away > 0.55)).all() and 0 < (away == 0).mean() < 1
    one_arm = max(len(set(step) - {1}) for step in chosen) == 1 and len(np.unique(chosen)) > 2
    return [bool(one_coin), bool(one_arm)]


def opens_without_exploring(code: Student) -> object:
    chosen = _play(code, "epsilon_greedy", _steady([1, 3, 2], 50, 12), 0.7)[1]
    in_turn = (np.sort(chosen[:3].T) == [0, 1, 2]).all()
    return bool(in_turn and 0.35 < (chosen[3:] != 1).mean() < 0.6)


def leaves_untried(code: Student) -> object:
    """Whether it tries every arm when it never explores, yet can miss one when it seldom does."""
    script = _steady([1, 3, 2], 400, 8)

    def tries_all(epsilon: float) -> bool:
        chosen = _play(code, "epsilon_greedy", script, epsilon)[1]
        # To miss an arm, right code must explore at six steps of the eight.
        return bool(np.mean([len(set(run)) < 3 for run in chosen.T]) < 0.04)

    return tries_all(0.0) and not tries_all(0.15)


def small_softmax(code: Student) -> object:
    return code.softmax(np.array([[0.5, -1, 2], [1, 0, 2], [2, 1.5, -0.5]]))


def extreme_softmax(code: Student) -> object:
    """Whether it copes with small preferences, with large ones, and with rows far apart."""

    def copes(offsets: list[float]) -> bool:
        try:
            given = code.softmax(np.add.outer(offsets, [0, np.log(3), -50]))
            return bool(np.allclose(np.asarray(given), [[0.25, 0.75, 0]] * 2, atol=1e-3))
        except CallFailed:
            return False

    return [copes([0, 1]), copes([2000, 2001]), copes([2000, -2000])]


def softmax_keeps_argument(code: Student) -> object:
    preferences = np.array([[0.5, -1, 2]])
    code.softmax(preferences)
    return preferences.tolist() == [[0.5, -1, 2]]


def drawn_shares(code: Student) -> object:
    probabilities = np.tile([[0.2, 0.5, 0.3], [0.6, 0.1, 0.3]], (10_000, 1))
    drawn = indices(code.sample_arms(probabilities, np.random.default_rng(0)), (None,), 3, "arms")
    return [_shares(drawn[0::2], 3), _shares(drawn[1::2], 3)]


def draws_for_each_arm(code: Student) -> object:
    """Whether three equal arms come up as they do if each edge meets a draw of its own."""
    drawn = code.sample_arms(np.full((10_000, 3), 1 / 3), np.random.default_rng(0))
    shares = _shares(indices(drawn, (None,), 3, "arms"), 3)
    edges_passed, first_edge_ahead = np.array([2, 5, 2]) / 9, np.array([3, 4, 2]) / 9
    return any(np.allclose(shares, each, atol=SHARES) for each in (edges_passed, first_edge_ahead))


def repeated_draws(code: Student) -> object:
    """Whether all rows of a call agree; whether all calls agree."""
    rng, uniform = code.hold(np.random.default_rng(0)), np.full((30, 6), 1 / 6)
    drawn = np.array([code.sample_arms(uniform, rng) for _ in range(12)])
    return [bool((drawn == drawn[:, :1]).all()), bool((drawn == drawn[0]).all())]


@cache
def learned(agent: str) -> Probe:
    """The final preference for the second arm over the first, along each path of three pulls."""

    def probe(code: Student) -> object:
        script = np.tile([[1.0, 3.5, -0.5], [2.5, -1.5, 0.25]], (400, 1, 1))
        given, chosen = _play(code, agent, script, 0.15)
        by_path = np.full(8, 99.0)
        by_path[[4, 2, 1] @ chosen] = np.diff(numbers(given, (400, 2), "H"))[:, 0]
        return by_path

    return probe


@cache
def never_wavers(agent: str) -> Probe:
    """Whether every run sticks to one arm although its preferences are almost equal."""

    def probe(code: Student) -> object:
        script = _steady([1, 3, 2], 6, 30) + 10 * np.arange(30)
        chosen = _play(code, agent, script, 1e-5)[1]
        return bool((chosen[-12:] == chosen[-1]).all())

    return probe


@cache
def shares_baseline(agent: str) -> Probe:
    """Whether runs whose reward never varies learn something, but only if other runs differ."""

    def probe(code: Student) -> object:
        def learns(levels: list[float]) -> bool:
            script = np.concatenate([_steady([level] * 2, 1, 3) for level in levels])
            given = numbers(_play(code, agent, script, 0.15)[0], (2, 2), "H")
            return bool(np.abs(np.diff(given)).max() > 1e-4)

        return learns([1, 4]) and not learns([4, 4])

    return probe


def first_pull_informed(code: Student) -> object:
    """Whether the first pull favours the better arm after a large step, and not a small one."""
    script = _steady([1, 3], 400, 2)
    large, small = (_play(code, "optimal_gradient", script, a)[1][0].mean() for a in (8.0, 1e-3))
    return bool(large > 0.9 and 0.35 < small < 0.65)


def beliefs(code: Student) -> object:
    given = code.posterior(np.array([[2.0, -3, 1]]), np.array([[2, 5, 9]]), 1.7, 0.6, 1.3)
    return [numbers(part, (1, 3), "posterior") for part in parts(given, "mean", "sd")]


def second_pull(code: Student) -> object:
    """How often Thompson sampling stays with its first arm, after good news and after bad."""
    stays = []
    for paid, prior_mean, prior_sd in ((4.0, 0.0, 4.0), (6.0, 2.5, 0.5), (-5.5, -5.0, 2.0)):
        script = _steady([paid, paid], 8000, 2)
        first, second = _play(code, "thompson", script, prior_mean, prior_sd)[1]
        stays.append((first == second).mean())
    return stays


def ignores_noise(code: Student) -> object:
    """Whether the second pull is that of a noise of 3, however noisy the bandit is."""
    for noise in (0.1, 100.0):
        held = code.hold(Bandit(ScriptedTestbed(_steady([6, 6], 4000, 2), noise)))
        code.thompson(held, np.random.default_rng(0), 0.0, 2.0)
        first, second = indices(held.history()[0], (2, 4000), 2, "arms")
        # With that noise, a reward of 6 keeps 76% of the runs on their arm.
        if abs((first == second).mean() - 0.761) > SHARES:
            return False
    return True


def first_pulls_agree(code: Student) -> object:
    """Whether all runs make the same pulls, which are not those of the posterior mean alone."""
    chosen = _play(code, "thompson", _steady([0.1, 0.1, 0.1], 20, 30), 0.0, 1.0)[1]
    return bool((chosen == chosen[:, :1]).all() and len(np.unique(chosen)) > 1)
