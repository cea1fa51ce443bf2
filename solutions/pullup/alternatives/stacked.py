"""Linear algebra: augmented features, whole trajectories, and a covariance matrix."""

import numpy as np


def joint_torques(targets, angles, speeds, kp, kd, strength):
    effort = -((angles - targets) @ np.diag(kp) + speeds @ np.diag(kd))
    return np.sign(effort) * np.minimum(np.abs(effort), strength[None, :])


def target_angles(parameters, features, low, high):
    x = np.hstack([features, np.ones((features.shape[0], 1))])
    W = parameters.reshape(x.shape[0], low.size, x.shape[1])
    y = np.tanh(W @ x[:, :, None])[:, :, 0]
    middle, half = (high + low) / 2, (high - low) / 2
    return middle + half * y


def rollout_returns(envs, policy, gamma):
    x = envs.reset()[0]
    R, ends = [], []
    finished = np.zeros(envs.num_envs, bool)
    while not finished.all():
        x, r, stop, timeout, _ = envs.step(policy(x))
        R.append(r)
        ends.append(np.logical_or(stop, timeout))
        finished = finished | ends[-1]
    t = np.arange(len(R))
    mask = t[:, None] <= np.argmax(ends, axis=0)
    return np.power(gamma, t) @ np.where(mask, R, 0.0)


def refit(samples, scores, elites, min_std):
    top = samples[np.argpartition(-np.asarray(scores), elites - 1)[:elites]]
    mu = top.sum(0) / elites
    variance = ((top - mu) ** 2).sum(0) / elites
    return mu, np.sqrt(variance).clip(min=min_std)


def cross_entropy_method(score, mean, std, population, elites, min_std, generations, rng):
    mu, sigma, log = np.copy(mean), np.copy(std), []
    while len(log) < generations:
        X = rng.multivariate_normal(mu, np.diag(np.square(sigma)), population, method="cholesky")
        log.append(score(X))
        mu, sigma = refit(X, log[-1], elites, min_std)
    return mu, np.stack(log)
