"""Plain Python: a loop for everything, lists for results, and NumPy's global generator."""

import math
import statistics

import numpy as np


def joint_torques(targets, angles, speeds, kp, kd, strength):
    result = []
    for aims, pose, motion in zip(targets.tolist(), angles.tolist(), speeds.tolist()):
        row = []
        for j in range(len(pose)):
            torque = kp[j] * (aims[j] - pose[j]) - kd[j] * motion[j]
            if torque > strength[j]:
                torque = strength[j]
            if torque < -strength[j]:
                torque = -strength[j]
            row.append(torque)
        result.append(row)
    return result


def target_angles(parameters, features, low, high):
    result = []
    for mine, seen in zip(parameters.tolist(), features.tolist()):
        row = []
        n = len(seen)
        for j in range(len(low)):
            drive = mine[j * (n + 1) + n]
            for f in range(n):
                drive += mine[j * (n + 1) + f] * seen[f]
            share = 0.5 + 0.5 * math.tanh(drive)
            row.append(share * high[j] + (1 - share) * low[j])
        result.append(row)
    return result


def rollout_returns(envs, policy, gamma):
    obs, info = envs.reset()
    returns = [0.0] * len(obs)
    waiting = set(range(len(obs)))
    t = 0
    while waiting:
        obs, reward, term, trunc, info = envs.step(policy(obs))
        for i in sorted(waiting):
            returns[i] += gamma**t * reward[i]
            if term[i] or trunc[i]:
                waiting.remove(i)
        t += 1
    return returns


def refit(samples, scores, elites, min_std):
    order = sorted(range(len(scores)), key=lambda i: scores[i], reverse=True)
    means, stds = [], []
    for d in range(len(samples[0])):
        column = [float(samples[i][d]) for i in order[:elites]]
        means.append(statistics.fmean(column))
        stds.append(max(statistics.pstdev(column), min_std))
    return [means, stds]


def cross_entropy_method(score, mean, std, population, elites, min_std, generations, rng):
    seen = []
    mu, sigma = list(mean), list(std)
    for _ in range(generations):
        batch = np.zeros((population, len(mu)))
        for d in range(len(mu)):
            for i in range(population):
                batch[i, d] = np.random.normal(mu[d], sigma[d])
        values = score(batch)
        seen.append(list(values))
        mu, sigma = refit(batch, values, elites, min_std)
    return mu, seen
