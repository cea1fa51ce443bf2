"""Functions that call none of the others, and draw their random numbers ahead of need."""

import numpy as np

from rlgrade_tools.cartpole import Game


def _policy(logits):
    return 1 / np.exp(np.minimum(logits[:, None, :] - logits[:, :, None], 500)).sum(axis=2)


def play_games(network, envs, rng):
    x, _ = envs.reset()
    log, ended_at = [], np.zeros(envs.num_envs, int)
    while (ended_at == 0).any():
        if len(log) % 64 == 0:
            noise = rng.exponential(size=(64, envs.num_envs, network.sizes[-1]))
        a = (_policy(network(x)) / noise[len(log) % 64]).argmax(axis=1)
        y, r, terminated, truncated, _ = envs.step(a)
        log.append((x, a, r))
        ended_at[(ended_at == 0) & (terminated | truncated)] = len(log)
        x = y
    return [
        Game(*(np.array([step[k][i] for step in log[:end]]) for k in range(3)))
        for i, end in enumerate(ended_at)
    ]


def reinforce_update(network, optimizer, games, gamma):
    x, a, g = [], [], []
    for game in reversed(games):
        running = 0
        for t in reversed(range(len(game.rewards))):
            running = running * gamma + float(game.rewards[t])
            x.append(game.observations[t])
            a.append(game.actions[t])
            g.append(running)
    g = (np.array(g) - np.mean(g)) / max(np.std(g), 1e-7)
    trace = network.trace(np.array(x))
    delta = _policy(trace[-1])
    delta[range(len(a)), a] -= 1
    optimizer.step(network.backward_from(trace, delta * (g / len(g)).reshape(-1, 1)))


def train(network, optimizer, envs, rng, iterations, gamma):
    history = []
    for generator in rng.spawn(iterations):
        games = play_games(network=network, envs=envs, rng=generator)
        history.append([len(observations) for observations, _, _ in games])
        reinforce_update(network, optimizer, games, gamma=gamma)
    return history
