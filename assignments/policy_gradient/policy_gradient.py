"""Policy gradient on cart-pole: REINFORCE, from logits to a trained network.

Check your work with `rlgrade check`, and watch it learn with `rlgrade lab`.

No function may change its arguments, except where its docstring says so. Nothing may assume
cart-pole's four observations, two actions or reward of 1. Numbers must be right to four
decimal places.
"""

import numpy as np

from rlgrade_tools.arrays import FloatArray, IntArray
from rlgrade_tools.cartpole import Envs, Game
from rlgrade_tools.network import Adam, Network


def action_probabilities(network: Network, observations: FloatArray) -> FloatArray:
    """Return the policy's probability of each action, for each observation.

    `observations` has shape (n, inputs), and n may be 1. `network.forward` turns them into
    logits, of shape (n, actions). The result is the softmax of each row. Logits may be as large
    as ±10,000, and far apart within a row or between rows.
    """
    # TODO: about 3 lines.
    raise NotImplementedError("action_probabilities")


def sample_actions(probabilities: FloatArray, rng: np.random.Generator) -> IntArray:
    """Draw one action from each row of `probabilities`, which has shape (n, actions).

    Return an integer array of shape (n,). Some probabilities may be 0. Each draw is independent
    of the other rows' and of earlier calls'. Draw from `rng`, or from any other generator.
    """
    # TODO: about 3 lines.
    raise NotImplementedError("sample_actions")


def discounted_returns(rewards: list[FloatArray], gamma: float) -> list[FloatArray]:
    """Return, for every step of every game, the discounted sum of its rewards from there on.

    `rewards` has one array for each game, with one or more steps; it may hold integers. The
    result has a float array of the same length for each game: G[t] = r[t] + γ r[t+1] + γ² r[t+2]
    + ..., up to that game's last step. `gamma` is from 0 to 1, both included, and a game may
    have thousands of steps.
    """
    # TODO: about 9 lines.
    raise NotImplementedError("discounted_returns")


def normalize_returns(returns: list[FloatArray]) -> list[FloatArray]:
    """Return new arrays, one for each game, that hold (G - mean) / standard deviation.

    One mean and one standard deviation serve the whole batch: those of all the steps of all the
    games. The variance divides by the number of steps, as `np.std` does. When all the returns are
    equal, the results are all 0. A small constant in the divisor, up to 1e-6, is allowed.
    """
    # TODO: about 3 lines.
    raise NotImplementedError("normalize_returns")


def log_probability_gradient(probabilities: FloatArray, actions: IntArray) -> FloatArray:
    """Return the gradient of log π(action) with respect to the logits, for each row.

    `probabilities` is the softmax of the logits, of shape (n, actions), and some may be 0.
    `actions` has shape (n,). Entry [i, b] of the result is the derivative of
    log probabilities[i, actions[i]] with respect to logit [i, b].
    """
    # TODO: about 2 lines.
    raise NotImplementedError("log_probability_gradient")


def play_games(network: Network, envs: Envs, rng: np.random.Generator) -> list[Game]:
    """Play one game in each of the `envs.num_envs` copies, in step, and return them in order.

    Call `envs.reset()` once, with no fixed seed. At each step, draw the actions from the policy,
    afresh in every call, with `rng` or any other generator. A game ends with the first step that
    is terminated or truncated, and includes that step. Its copy then starts again by itself: it
    still needs a legal action, but what it does belongs to no game. Stop as soon as every game
    has ended, however long that takes. A game's actions are integers.
    """
    # TODO: about 14 lines.
    raise NotImplementedError("play_games")


def reinforce_update(network: Network, optimizer: Adam, games: list[Game], gamma: float) -> None:
    """Improve `network` by one call of `optimizer.step`, with the gradient of the loss

        L = -(1/N) Σ A[t] log π(actions[t] | observations[t]).

    The sum is over all N steps of all the games. A[t] is the step's discounted return, normalised
    over the batch, and counts as a constant. `network.backward(observations, logit_gradient)`
    turns a gradient with respect to the logits into one with respect to the parameters.
    Clip nothing, and take the step even when the gradient is 0: Adam still moves then.
    """
    # TODO: about 6 lines.
    raise NotImplementedError("reinforce_update")


def train(
    network: Network,
    optimizer: Adam,
    envs: Envs,
    rng: np.random.Generator,
    iterations: int,
    gamma: float,
) -> IntArray:
    """Train `network` in place. Each iteration plays a new batch, then makes one update from it.

    Return the number of steps in each game, with shape (iterations, envs.num_envs). Use the
    `optimizer` that you are given, and never stop early: the lab calls this function again and
    again, and training must go on from where it was, with new draws from `rng` or any other
    generator.
    """
    # TODO: about 6 lines.
    raise NotImplementedError("train")
