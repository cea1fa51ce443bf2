"""Plain loops and lists, with one draw for each row."""

import math

import numpy as np

from rlgrade_tools.cartpole import Game


def action_probabilities(network, observations):
    result = []
    for observation in observations:
        logits = network.forward(observation)
        biggest = max(logits)
        exps = [math.exp(logit - biggest) for logit in logits]
        result.append([e / sum(exps) for e in exps])
    return np.array(result)


def sample_actions(probabilities, rng):
    actions = []
    for row in probabilities:
        actions.append(rng.choice(len(row), p=row))
    return np.array(actions)


def discounted_returns(rewards, gamma):
    result = []
    for game in rewards:
        values = []
        for t in range(len(game)):
            total = 0
            for k in range(t, len(game)):
                total += gamma ** (k - t) * game[k]
            values.append(total)
        result.append(np.array(values))
    return result


def normalize_returns(returns):
    result = []
    everything = [value for game in returns for value in game]
    mean = sum(everything) / len(everything)
    std = math.sqrt(sum((value - mean) ** 2 for value in everything) / len(everything))
    for game in returns:
        if std == 0:
            result.append(np.zeros(len(game)))
        else:
            result.append(np.array([(value - mean) / std for value in game]))
    return result


def log_probability_gradient(probabilities, actions):
    gradient = np.zeros(probabilities.shape)
    for i in range(len(actions)):
        for b in range(len(probabilities[i])):
            if b == actions[i]:
                gradient[i][b] = 1 - probabilities[i][b]
            else:
                gradient[i][b] = -probabilities[i][b]
    return gradient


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
