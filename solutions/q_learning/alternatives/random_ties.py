"""Breaks every tie at random, draws by the Gumbel trick, and gives each reset a new seed."""

import numpy as np


def any_best(values):
    return np.random.choice(np.flatnonzero(values == np.max(values)))


def gumbel(probabilities, rng):
    with np.errstate(divide="ignore"):
        return np.argmax(np.log(probabilities) + rng.gumbel(size=len(probabilities)))


def epsilon_greedy(values, epsilon):
    n = values.size
    return epsilon * np.ones(n) / n + (1 - epsilon) * np.eye(n)[any_best(values)]


def double_q_target(reward, own_values, other_values, terminated, gamma):
    return reward + (0 if terminated else gamma * other_values[any_best(own_values)])


def bonus_action(values, errors, temperature):
    return any_best(values + np.sqrt(np.where(errors > 0, errors, 0) * temperature**2))


def q_learning(env, q, policy, gamma, episodes, rng):
    for number in range(episodes):
        obs, _ = env.reset(seed=number)
        terminated = truncated = False
        while not (terminated or truncated):
            action = gumbel(policy(q.predict(obs)), rng)
            new_obs, reward, terminated, truncated, _ = env.step(action)
            ahead = q.predict(new_obs)
            y = reward + gamma * (not terminated) * ahead[any_best(ahead)]
            q.update(state=obs, action=action, target=y)
            obs = new_obs


def sarsa(env, q, policy, gamma, episodes, rng):
    for number in range(episodes):
        obs, _ = env.reset(seed=number)
        action = gumbel(policy(q.predict(obs)), env.np_random)
        terminated = truncated = False
        while not (terminated or truncated):
            new_obs, reward, terminated, truncated, _ = env.step(action)
            ahead = q.predict(new_obs)
            new_action = gumbel(policy(ahead), env.np_random)
            # At a time limit, the mean of the draws that could have been made.
            worth = policy(ahead) @ ahead if truncated else ahead[new_action]
            q.update(obs, action, reward + gamma * (not terminated) * worth)
            obs, action = new_obs, new_action
