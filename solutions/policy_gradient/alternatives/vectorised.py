"""No loop that NumPy can replace: log-sum-exp, Gumbel noise, a matrix of discounts, masks."""

import numpy as np

from rlgrade_tools.cartpole import Game


def action_probabilities(network, observations):
    z = network(observations)
    return np.exp(z - np.logaddexp.reduce(z, axis=-1, keepdims=True))


def sample_actions(probabilities, rng):
    with np.errstate(divide="ignore"):
        return np.argmax(np.log(probabilities) + rng.gumbel(size=probabilities.shape), axis=1)


def discounted_returns(rewards, gamma):
    def one(r):
        t = np.arange(len(r))
        return np.triu(gamma ** np.abs(t[None] - t[:, None])) @ r

    return [one(r) for r in rewards]


def normalize_returns(returns):
    flat = np.hstack(returns)
    flat = (flat - flat.mean()) / np.sqrt(flat.var() + 1e-12)
    return np.split(flat, np.cumsum([len(g) for g in returns])[:-1])


def log_probability_gradient(probabilities, actions):
    g = -probabilities
    g[np.arange(len(g)), actions] += 1
    return g


def play_games(network, envs, rng):
    S, A, R, D = [envs.reset()[0]], [], [], []
    over = np.zeros(envs.num_envs, bool)
    while not over.all():
        A.append(sample_actions(action_probabilities(network, S[-1]), rng))
        s, r, term, trunc, _ = envs.step(A[-1])
        D.append(~over)
        over = over | term | trunc
        S.append(s)
        R.append(r)
    S, A, R, D = (np.stack(x, axis=1) for x in (S[:-1], A, R, D))
    return [Game(s[d], a[d], r[d]) for s, a, r, d in zip(S, A, R, D)]


def reinforce_update(network, optimizer, games, gamma):
    S, A, R = zip(*games)
    S, A = np.vstack(S), np.hstack(A)
    weights = np.hstack(normalize_returns(discounted_returns(list(R), gamma)))
    g = log_probability_gradient(action_probabilities(network, S), A)
    optimizer.step(-network.backward(S, np.einsum("n,na->na", weights, g)) / len(S))


def train(network, optimizer, envs, rng, iterations, gamma):
    def iteration():
        games = play_games(network, envs, rng)
        reinforce_update(network, optimizer, games, gamma)
        return [g.rewards.size for g in games]

    return np.array([iteration() for _ in range(iterations)])
