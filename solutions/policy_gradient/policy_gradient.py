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
    ### BEGIN SOLUTION
    logits = network.forward(observations)
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)
    ### END SOLUTION


def sample_actions(probabilities: FloatArray, rng: np.random.Generator) -> IntArray:
    """Draw one action from each row of `probabilities`, which has shape (n, actions).

    Return an integer array of shape (n,). Some probabilities may be 0. Each draw is independent
    of the other rows' and of earlier calls'. Draw from `rng`, or from any other generator.
    """
    ### BEGIN SOLUTION
    boundaries = probabilities.cumsum(axis=1)[:, :-1]
    draws = rng.random((len(probabilities), 1))
    return (draws >= boundaries).sum(axis=1)
    ### END SOLUTION


def discounted_returns(rewards: list[FloatArray], gamma: float) -> list[FloatArray]:
    """Return, for every step of every game, the discounted sum of its rewards from there on.

    `rewards` has one array for each game, with one or more steps; it may hold integers. The
    result has a float array of the same length for each game: G[t] = r[t] + γ r[t+1] + γ² r[t+2]
    + ..., up to that game's last step. `gamma` is from 0 to 1, both included, and a game may
    have thousands of steps.
    """
    ### BEGIN SOLUTION
    returns = []
    for game_rewards in rewards:
        game_returns = np.zeros(len(game_rewards))
        following = 0.0
        for step in reversed(range(len(game_rewards))):
            following = game_rewards[step] + gamma * following
            game_returns[step] = following
        returns.append(game_returns)
    return returns
    ### END SOLUTION


def normalize_returns(returns: list[FloatArray]) -> list[FloatArray]:
    """Return new arrays, one for each game, that hold (G - mean) / standard deviation.

    One mean and one standard deviation serve the whole batch: those of all the steps of all the
    games. The variance divides by the number of steps, as `np.std` does. When all the returns are
    equal, the results are all 0. A small constant in the divisor, up to 1e-6, is allowed.
    """
    ### BEGIN SOLUTION
    pooled = np.concatenate(returns)
    mean, spread = pooled.mean(), pooled.std() + 1e-8
    return [(game_returns - mean) / spread for game_returns in returns]
    ### END SOLUTION


def log_probability_gradient(probabilities: FloatArray, actions: IntArray) -> FloatArray:
    """Return the gradient of log π(action) with respect to the logits, for each row.

    `probabilities` is the softmax of the logits, of shape (n, actions), and some may be 0.
    `actions` has shape (n,). Entry [i, b] of the result is the derivative of
    log probabilities[i, actions[i]] with respect to logit [i, b].
    """
    ### BEGIN SOLUTION
    chosen = np.eye(probabilities.shape[1])[actions]
    return chosen - probabilities
    ### END SOLUTION


def play_games(network: Network, envs: Envs, rng: np.random.Generator) -> list[Game]:
    """Play one game in each of the `envs.num_envs` copies, in step, and return them in order.

    Call `envs.reset()` once, with no fixed seed. At each step, draw the actions from the policy,
    afresh in every call, with `rng` or any other generator. A game ends with the first step that
    is terminated or truncated, and includes that step. Its copy then starts again by itself: it
    still needs a legal action, but what it does belongs to no game. Stop as soon as every game
    has ended, however long that takes. A game's actions are integers.
    """
    ### BEGIN SOLUTION
    current, _ = envs.reset()
    playing = np.ones(envs.num_envs, dtype=bool)
    lengths = np.zeros(envs.num_envs, dtype=int)
    history = []
    while playing.any():
        pushes = np.zeros(envs.num_envs, dtype=int)
        pushes[playing] = sample_actions(action_probabilities(network, current[playing]), rng)
        after, paid, terminated, truncated, _ = envs.step(pushes)
        history.append((current, pushes, paid))
        lengths += playing
        playing &= ~(terminated | truncated)
        current = after
    seen, done, earned = (np.array(column) for column in zip(*history, strict=True))
    return [Game(seen[:n, i], done[:n, i], earned[:n, i]) for i, n in enumerate(lengths)]
    ### END SOLUTION


def reinforce_update(network: Network, optimizer: Adam, games: list[Game], gamma: float) -> None:
    """Improve `network` by one call of `optimizer.step`, with the gradient of the loss

        L = -(1/N) Σ A[t] log π(actions[t] | observations[t]).

    The sum is over all N steps of all the games. A[t] is the step's discounted return, normalised
    over the batch, and counts as a constant. `network.backward(observations, logit_gradient)`
    turns a gradient with respect to the logits into one with respect to the parameters.
    Clip nothing, and take the step even when the gradient is 0: Adam still moves then.
    """
    ### BEGIN SOLUTION
    inputs = np.concatenate([game.observations for game in games])
    taken = np.concatenate([game.actions for game in games])
    to_go = discounted_returns([game.rewards for game in games], gamma)
    advantages = np.concatenate(normalize_returns(to_go))
    scores = log_probability_gradient(action_probabilities(network, inputs), taken)
    optimizer.step(network.backward(inputs, -advantages[:, None] * scores / len(taken)))
    ### END SOLUTION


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
    ### BEGIN SOLUTION
    curve = []
    for _ in range(iterations):
        batch = play_games(network, envs, rng)
        reinforce_update(network, optimizer, batch, gamma)
        curve.append([len(game.rewards) for game in batch])
    return np.array(curve)
    ### END SOLUTION
