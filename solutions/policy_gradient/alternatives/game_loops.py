"""Lists for each game, a backward pass for each step, and a print."""

# ruff: noqa: F821

import numpy as np

from rlgrade_tools.cartpole import Game


def play_games(network, envs, rng):
    n = envs.num_envs
    states, actions, rewards = ([[] for i in range(n)] for k in range(3))
    done = [False] * n
    obs, info = envs.reset()
    while not all(done):
        chosen = sample_actions(action_probabilities(network, obs), rng)
        next_obs, reward, terminated, truncated, info = envs.step(chosen)
        for i in range(n):
            if done[i]:
                continue
            states[i].append(obs[i])
            actions[i].append(chosen[i])
            rewards[i].append(reward[i])
            done[i] = terminated[i] or truncated[i]
        obs = next_obs
    return [Game(np.array(states[i]), np.array(actions[i]), np.array(rewards[i])) for i in range(n)]


def reinforce_update(network, optimizer, games, gamma):
    returns = discounted_returns([game.rewards for game in games], gamma)
    advantages = normalize_returns(returns)
    total = np.zeros(len(network.parameters))
    steps = 0
    for game, advantage in zip(games, advantages):
        probabilities = action_probabilities(network, game.observations)
        gradient = log_probability_gradient(probabilities, game.actions)
        for t in range(len(gradient)):
            total -= advantage[t] * network.backward(game.observations[t], gradient[t])
            steps += 1
    optimizer.step(total / steps)


def train(network, optimizer, envs, rng, iterations, gamma):
    lengths = np.zeros((iterations, envs.num_envs))
    for iteration in range(iterations):
        games = play_games(network, envs, rng)
        for i, game in enumerate(games):
            lengths[iteration][i] = len(game.actions)
        reinforce_update(network, optimizer, games, gamma)
        print("iteration", iteration, lengths[iteration].mean())
    return lengths
