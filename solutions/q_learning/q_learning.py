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
    ### BEGIN SOLUTION
    best = values == values.max()
    return epsilon / len(values) + (1 - epsilon) * best / best.sum()
    ### END SOLUTION


def softmax(values: FloatArray, temperature: float) -> FloatArray:
    """Return probabilities in proportion to exp(values / temperature).

    `values` has shape (actions,) and `temperature` is positive. The result must be right even
    when values / temperature is as far from zero as ±100,000.
    """
    ### BEGIN SOLUTION
    weights = np.exp((values - values.max()) / temperature)
    return weights / weights.sum()
    ### END SOLUTION


def q_target(reward: float, next_values: FloatArray, terminated: bool, gamma: float) -> float:
    """Return the one-step Q-learning target.

    `next_values` has shape (actions,) and may be all negative. If `terminated`, the next state has
    no future, whatever `next_values` holds. `gamma` is from 0 to 1.
    """
    ### BEGIN SOLUTION
    future = 0.0 if terminated else float(np.max(next_values))
    return reward + gamma * future
    ### END SOLUTION


def q_learning(
    env: Env, q: Approximator, policy: Policy, gamma: float, episodes: int, rng: np.random.Generator
) -> None:
    """Train `q` by Q-learning, under the rules at the top of this file."""
    ### BEGIN SOLUTION
    for _ in range(episodes):
        state, _ = env.reset()
        done = False
        while not done:
            chances = policy(q.predict(state))
            action = int(rng.choice(len(chances), p=chances))
            next_state, reward, terminated, truncated, _ = env.step(action)
            target = q_target(float(reward), q.predict(next_state), terminated, gamma)
            q.update(state, action, target)
            state = next_state
            done = terminated or truncated
    ### END SOLUTION


def sarsa(
    env: Env, q: Approximator, policy: Policy, gamma: float, episodes: int, rng: np.random.Generator
) -> None:
    """Train `q` by SARSA, under the rules at the top of this file.

    The target uses the value of the very action that the next step takes. At a time limit there is
    no next step: use an action drawn from the policy all the same.
    """

    ### BEGIN SOLUTION
    def draw(values: FloatArray) -> int:
        return int(rng.choice(len(values), p=policy(values)))

    for _ in range(episodes):
        state, _ = env.reset()
        action = draw(q.predict(state))
        done = False
        while not done:
            next_state, reward, terminated, truncated, _ = env.step(action)
            next_values = q.predict(next_state)
            next_action = draw(next_values)
            future = 0.0 if terminated else next_values[next_action]
            q.update(state, action, float(reward) + gamma * future)
            state, action = next_state, next_action
            done = terminated or truncated
    ### END SOLUTION


def expected_sarsa(
    env: Env, q: Approximator, policy: Policy, gamma: float, episodes: int, rng: np.random.Generator
) -> None:
    """Train `q` by Expected SARSA, under the rules at the top of this file.

    The target uses the mean of the next state's values, weighted by the policy's probabilities in
    that state.
    """
    ### BEGIN SOLUTION
    for _ in range(episodes):
        state, _ = env.reset()
        done = False
        while not done:
            values = q.predict(state)
            action = int(rng.choice(len(values), p=policy(values)))
            next_state, reward, terminated, truncated, _ = env.step(action)
            next_values = q.predict(next_state)
            future = 0.0 if terminated else np.dot(policy(next_values), next_values)
            q.update(state, action, float(reward) + gamma * future)
            state = next_state
            done = terminated or truncated
    ### END SOLUTION


def double_q_target(
    reward: float, own_values: FloatArray, other_values: FloatArray, terminated: bool, gamma: float
) -> float:
    """Return the Double Q-learning target.

    Both arrays have shape (actions,), describe the next state and may be all negative.
    `own_values`, from the approximator being updated, choose the best action, with any tie-break;
    `other_values` say what it is worth. If `terminated`, the next state has no future.
    """
    ### BEGIN SOLUTION
    future = 0.0 if terminated else float(other_values[np.argmax(own_values)])
    return reward + gamma * future
    ### END SOLUTION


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
    ### BEGIN SOLUTION
    for _ in range(episodes):
        state, _ = env.reset()
        done = False
        while not done:
            chances = policy((first.predict(state) + second.predict(state)) / 2)
            action = int(rng.choice(len(chances), p=chances))
            next_state, reward, terminated, truncated, _ = env.step(action)
            own, other = (first, second) if rng.random() < 0.5 else (second, first)
            own_values, other_values = own.predict(next_state), other.predict(next_state)
            target = double_q_target(float(reward), own_values, other_values, terminated, gamma)
            own.update(state, action, target)
            state = next_state
            done = terminated or truncated
    ### END SOLUTION


def first_visit_returns(
    states: Sequence[State], actions: Sequence[int], rewards: Sequence[float], gamma: float
) -> dict[tuple[State, int], float]:
    """Map each (state, action) of one episode to the discounted return from its first visit.

    The three lists have one entry per step: `rewards[t]` followed `actions[t]` in `states[t]`, and
    counts undiscounted in the return from step t. `gamma` is from 0 to 1. Keys may be in any order.
    """
    ### BEGIN SOLUTION
    returns = {}
    following = 0.0
    # Going backwards, an earlier visit overwrites a later one.
    for t in reversed(range(len(rewards))):
        following = rewards[t] + gamma * following
        returns[states[t], actions[t]] = following
    return returns
    ### END SOLUTION


def monte_carlo(
    env: Env, q: Approximator, policy: Policy, gamma: float, episodes: int, rng: np.random.Generator
) -> None:
    """Train `q` by first-visit Monte Carlo control, under the rules at the top of this file.

    After each episode, update each (state, action) that it visited once, in any order, towards its
    first-visit return. Monte Carlo never bootstraps: at a time limit, use the rewards seen so far.
    """
    ### BEGIN SOLUTION
    for _ in range(episodes):
        state, _ = env.reset()
        states, actions, rewards = [], [], []
        done = False
        while not done:
            chances = policy(q.predict(state))
            states.append(state)
            actions.append(int(rng.choice(len(chances), p=chances)))
            state, reward, terminated, truncated, _ = env.step(actions[-1])
            rewards.append(float(reward))
            done = terminated or truncated
        for pair, target in first_visit_returns(states, actions, rewards, gamma).items():
            q.update(*pair, target)
    ### END SOLUTION


def bonus_action(values: FloatArray, errors: FloatArray, temperature: float) -> int:
    """Return an action that maximises value + temperature × √error, with any tie-break.

    Both arrays have shape (actions,), and `temperature` is at least 0. `errors` are estimates of
    squared errors. An approximator can undershoot: count a negative estimate as 0.
    """
    ### BEGIN SOLUTION
    bonus = temperature * np.sqrt(np.maximum(errors, 0.0))
    return int(np.argmax(values + bonus))
    ### END SOLUTION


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
    ### BEGIN SOLUTION
    mean, steps = 0.0, 0
    for _ in range(episodes):
        state, _ = env.reset()
        done = False
        while not done:
            values = q.predict(state)
            action = bonus_action(values, error.predict(state), temperature)
            next_state, reward, terminated, truncated, _ = env.step(action)
            steps += 1
            mean += (float(reward) - mean) / steps
            future = -mean / (1 - gamma) if terminated else np.max(q.predict(next_state))
            target = float(reward) - mean + gamma * future
            error.update(state, action, (target - values[action]) ** 2)
            q.update(state, action, target)
            state = next_state
            done = terminated or truncated
    ### END SOLUTION
