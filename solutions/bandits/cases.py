"""A played bandit, and what each agent's rule allowed at each of its steps.

The rules are written apart from the reference, and in another way, so that each checks the other.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from _shared.softmax import softmax

from rlgrade.judge import Chances, near_best
from rlgrade_tools.arrays import BoolArray, FloatArray, IntArray

# Room for float32 sums over hundreds of steps, and for a count padded against division by zero.
TIE = 1e-4
SOFTMAX_SLACK = 1e-3
# Over three times the error of `chance_of_highest`, as a test measures it.
QUADRATURE_SLACK = 2e-3


@dataclass(frozen=True)
class History:
    """The pulls `chosen`, shape (steps, runs), of a `ScriptedTestbed(script, noise)`.

    The properties have shape (steps, runs, arms), but for `rewards`.
    """

    chosen: IntArray
    script: FloatArray
    noise: float

    @cached_property
    def pulled(self) -> BoolArray:
        return self.chosen[..., None] == np.arange(self.script.shape[1])

    @cached_property
    def counts(self) -> FloatArray:
        """The pulls of each arm before each step."""
        return _before(self.pulled.astype(float))

    @cached_property
    def rewards(self) -> FloatArray:
        """What each pull paid, shape (steps, runs, 1)."""
        earlier = self.counts[self.pulled].astype(int).reshape(self.chosen.shape)
        return self.script[np.arange(len(self.script)), self.chosen, earlier][..., None]

    @cached_property
    def sums(self) -> FloatArray:
        """What each arm paid before each step."""
        return _before(self.pulled * self.rewards)


@dataclass(frozen=True)
class Allowed:
    """The chances of every choice and, for a gradient rule, the preferences it ends with."""

    chances: Chances
    preferences: FloatArray | None = None


def optimal(history: History, values: FloatArray) -> Allowed:
    return _highest(np.broadcast_to(values, history.pulled.shape))


def greedy(history: History) -> Allowed:
    return _highest(_means(history))


def epsilon_greedy(history: History, epsilon: float) -> Allowed:
    return _highest(_means(history), epsilon)


def ucb(history: History, c: float) -> Allowed:
    so_far = np.arange(len(history.chosen))[:, None, None]
    bonus = np.sqrt(np.log(np.maximum(so_far, 1)) / np.maximum(history.counts, 1))
    return _highest(_means(history) + c * bonus)


def gradient(history: History, alpha: float) -> Allowed:
    size = alpha * _advantages(history)
    return _climb(history, lambda t, policy: size[t] * (history.pulled[t] - policy))


def gradient_biased(history: History, alpha: float) -> Allowed:
    size = alpha * _advantages(history)
    return _climb(history, lambda t, _: size[t] * history.pulled[t])


def optimal_gradient(history: History, values: FloatArray, alpha: float) -> Allowed:
    return _climb(
        history, lambda _, policy: alpha * policy * (values - np.vecdot(policy, values)[:, None])
    )


def thompson(history: History, prior_mean: float, prior_sd: float) -> Allowed:
    chances = chance_of_highest(*_beliefs(history, prior_mean, prior_sd))
    return Allowed(Chances.exact(chances, QUADRATURE_SLACK))


def bayes_ucb(history: History, c: float, prior_mean: float, prior_sd: float) -> Allowed:
    mean, sd = _beliefs(history, prior_mean, prior_sd)
    return _highest(mean + c * sd)


def chance_of_highest(mean: FloatArray, sd: FloatArray) -> FloatArray:
    """Return the chance that each independent Gaussian, along the last axis, is the highest.

    This integrates an arm's density times the other arms' distribution functions. The pieces are
    cut at each arm's own scale, because one posterior can be far narrower than another.
    """
    arms = mean.shape[-1]
    centred = mean - mean.max(axis=-1, keepdims=True)
    centre, scale = (x.reshape(-1, arms).T.astype(np.float32, order="C") for x in (centred, sd))
    marks = np.array([-4, -1.4, 1.4, 4], dtype=np.float32)[:, None, None]
    cuts = np.sort((centre + marks * scale).reshape(len(marks) * arms, -1), axis=0)
    nodes, weights = (x.astype(np.float32) for x in np.polynomial.legendre.leggauss(4))
    total = np.zeros_like(centre)
    for middle, half in zip((cuts[1:] + cuts[:-1]) / 2, np.diff(cuts, axis=0) / 2, strict=True):
        for node, weight in zip(nodes, weights, strict=True):
            z = np.clip((middle + node * half - centre) / scale, -6, 6)
            square = z * z
            # The tanh form of Φ, good to 2e-4: NumPy has no erf. The floor keeps it a divisor.
            below = np.maximum(0.5 + 0.5 * np.tanh(z * (0.7978846 + 0.0356774 * square)), 1e-7)
            total += np.exp(-square / 2) / below * (weight * half * below.prod(axis=0))
    chances = total / scale
    return (chances / chances.sum(axis=0)).T.reshape(mean.shape).astype(float)


def _before(amounts: FloatArray) -> FloatArray:
    """Return the sum over all earlier steps."""
    return np.concatenate([np.zeros_like(amounts[:1]), amounts[:-1].cumsum(axis=0)])


def _means(history: History) -> FloatArray:
    """Return the sample means; infinity for an untried arm, which therefore comes first."""
    return np.where(history.counts > 0, history.sums / np.maximum(history.counts, 1), np.inf)


def _beliefs(history: History, prior_mean: float, prior_sd: float) -> tuple[FloatArray, FloatArray]:
    """Return the posterior mean and deviation, counting the prior as so many earlier pulls."""
    imagined = (history.noise / prior_sd) ** 2
    pulls = history.counts + imagined
    return (history.sums + imagined * prior_mean) / pulls, history.noise / np.sqrt(pulls)


def _advantages(history: History) -> FloatArray:
    rewards = history.rewards
    baselines = _before(rewards) / np.maximum(np.arange(len(rewards)), 1)[:, None, None]
    baselines[0] = rewards[0]
    return rewards - baselines


def _highest(scores: FloatArray, epsilon: float = 0.0) -> Allowed:
    return Allowed(Chances.any_of(near_best(scores, TIE), epsilon))


def _climb(history: History, change: Callable[[int, FloatArray], FloatArray]) -> Allowed:
    policies = np.empty(history.pulled.shape)
    preferences = np.zeros(policies.shape[1:])
    for t in range(len(policies)):
        policies[t] = softmax(preferences)
        preferences += change(t, policies[t])
    return Allowed(Chances.exact(policies, SOFTMAX_SLACK), preferences)
