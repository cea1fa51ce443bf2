"""Learning action values from experience: Q-learning and its relatives.

Every training loop in this file keeps to these rules.

- It plays exactly `episodes` episodes of the Gymnasium environment `env`. Each starts with
  `env.reset()`, with no seed, and ends as soon as a step reports `terminated` or `truncated`.
- A terminal state has no future. An episode that a time limit cut short still has one.
- It learns in place, and returns nothing. It touches an approximator only through
  `predict(state)` and `update(state, action, target)`, and passes states on as they are.
- It draws each action afresh, with the probabilities `policy(values)`, where `values` are the
  current predictions for the state. Draw from `rng`, or from any other generator. You may choose a
  step's action either before or after the update for the previous step of that episode.
- Except in `monte_carlo`, each step makes one update as the episode goes, for the state that it
  left and the action that it took.

Action values may be as far from 0 as ±1e12. No function may change an array or list that it is
given.
"""

from collections.abc import Sequence

import numpy as np

from rlgrade_tools.action_values import Approximator, Env, Policy, State
from rlgrade_tools.arrays import FloatArray


def epsilon_greedy(values: FloatArray, epsilon: float) -> FloatArray:
    """Return the probability of each action under ε-greedy exploration.

    With probability `epsilon`, from 0 to 1, the action is drawn uniformly from all the actions,
    the best included. Otherwise it is a best one: share that chance among tied actions as you
    like. `values` has shape (actions,) and may be all negative.
    """
    # TODO: about 2 lines.
    raise NotImplementedError("epsilon_greedy")


def softmax(values: FloatArray, temperature: float) -> FloatArray:
    """Return probabilities in proportion to exp(values / temperature).

    `values` has shape (actions,) and `temperature` is positive. The result must be right even
    when values / temperature is as far from zero as ±100,000.
    """
    # TODO: about 2 lines.
    raise NotImplementedError("softmax")


def q_target(reward: float, next_values: FloatArray, terminated: bool, gamma: float) -> float:
    """Return the one-step Q-learning target.

    `next_values` has shape (actions,) and may be all negative. If `terminated`, the next state has
    no future, whatever `next_values` holds. `gamma` is from 0 to 1.
    """
    # TODO: about 2 lines.
    raise NotImplementedError("q_target")


def q_learning(
    env: Env, q: Approximator, policy: Policy, gamma: float, episodes: int, rng: np.random.Generator
) -> None:
    """Train `q` by Q-learning, under the rules at the top of this file."""
    # TODO: about 11 lines.
    raise NotImplementedError("q_learning")


def sarsa(
    env: Env, q: Approximator, policy: Policy, gamma: float, episodes: int, rng: np.random.Generator
) -> None:
    """Train `q` by SARSA, under the rules at the top of this file.

    The target uses the value of the very action that the next step takes. At a time limit there is
    no next step: use an action drawn from the policy all the same.
    """

    # TODO: about 14 lines.
    raise NotImplementedError("sarsa")


def expected_sarsa(
    env: Env, q: Approximator, policy: Policy, gamma: float, episodes: int, rng: np.random.Generator
) -> None:
    """Train `q` by Expected SARSA, under the rules at the top of this file.

    The target uses the mean of the next state's values, weighted by the policy's probabilities in
    that state.
    """
    # TODO: about 12 lines.
    raise NotImplementedError("expected_sarsa")


def double_q_target(
    reward: float, own_values: FloatArray, other_values: FloatArray, terminated: bool, gamma: float
) -> float:
    """Return the Double Q-learning target.

    Both arrays have shape (actions,), describe the next state and may be all negative.
    `own_values`, from the approximator being updated, choose the best action, with any tie-break;
    `other_values` say what it is worth. If `terminated`, the next state has no future.
    """
    # TODO: about 2 lines.
    raise NotImplementedError("double_q_target")


def double_q_learning(
    env: Env,
    first: Approximator,
    second: Approximator,
    policy: Policy,
    gamma: float,
    episodes: int,
    rng: np.random.Generator,
) -> None:
    """Train `first` and `second` by Double Q-learning, under the rules at the top of this file.

    The policy is given the mean of their two predictions. At each step, a fresh toss of a fair
    coin decides which one of them is updated.
    """
    # TODO: about 13 lines.
    raise NotImplementedError("double_q_learning")


def first_visit_returns(
    states: Sequence[State], actions: Sequence[int], rewards: Sequence[float], gamma: float
) -> dict[tuple[State, int], float]:
    """Map each (state, action) of one episode to the discounted return from its first visit.

    The three lists have one entry per step: `rewards[t]` followed `actions[t]` in `states[t]`, and
    counts undiscounted in the return from step t. `gamma` is from 0 to 1. Keys may be in any order.
    """
    # TODO: about 6 lines.
    raise NotImplementedError("first_visit_returns")


def monte_carlo(
    env: Env, q: Approximator, policy: Policy, gamma: float, episodes: int, rng: np.random.Generator
) -> None:
    """Train `q` by first-visit Monte Carlo control, under the rules at the top of this file.

    After each episode, update each (state, action) that it visited once, in any order, towards its
    first-visit return. Monte Carlo never bootstraps: at a time limit, use the rewards seen so far.
    """
    # TODO: about 13 lines.
    raise NotImplementedError("monte_carlo")


def bonus_action(values: FloatArray, errors: FloatArray, temperature: float) -> int:
    """Return an action that maximises value + temperature × √error, with any tie-break.

    Both arrays have shape (actions,), and `temperature` is at least 0. `errors` are estimates of
    squared errors. An approximator can undershoot: count a negative estimate as 0.
    """
    # TODO: about 2 lines.
    raise NotImplementedError("bonus_action")


def centred_q_learning(
    env: Env, q: Approximator, error: Approximator, temperature: float, gamma: float, episodes: int
) -> None:
    """Train `q` and `error` by centred Q-learning, under the rules at the top of this file.

    There is no policy to draw from: act by `bonus_action` on the two predictions.

    Let m be the mean of every reward so far in this call, the newest included. The target for `q`
    is Q-learning's, with m taken off the reward. A terminal state pays 0 for ever, which is -m a
    step once centred, so here it is worth -m / (1 - gamma) and not 0. `gamma` is below 1.

    Each step also updates `error`, for the same state and action, towards the squared difference
    between that target and what `q` predicted just before its own update.
    """
    # TODO: about 16 lines.
    raise NotImplementedError("centred_q_learning")
