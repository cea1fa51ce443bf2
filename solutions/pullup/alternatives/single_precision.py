"""Everything in float32, with a logistic function in place of tanh."""

import numpy as np
from scipy.special import expit


def f32(*arrays):
    return [np.array(a, dtype=np.float32) for a in arrays]


def joint_torques(targets, angles, speeds, kp, kd, strength):
    targets, angles, speeds, kp, kd, strength = f32(targets, angles, speeds, kp, kd, strength)
    targets -= angles
    return strength * np.clip((kp * targets - kd * speeds) / strength, -1, 1)


def target_angles(parameters, features, low, high):
    parameters, features, low, high = f32(parameters, features, low, high)
    stride = features.shape[1] + 1
    z = parameters[:, stride - 1 :: stride]
    for k in range(stride - 1):
        z = z + parameters[:, k::stride] * features[:, [k]]
    return low + expit(2 * z) * (high - low)


def rollout_returns(envs, policy, gamma):
    state, _ = envs.reset(seed=None)
    G = np.zeros(envs.num_envs, np.float32)
    alive = np.ones(envs.num_envs, np.float32)
    discount = np.float32(1)
    while alive.sum() > 0:
        action = np.float32(policy(np.float32(state))) * alive[:, None]
        state, reward, done, cut, _ = envs.step(action)
        G += discount * alive * np.float32(reward)
        done |= cut
        alive *= 1 - done
        discount *= np.float32(gamma)
    return G


def refit(samples, scores, elites, min_std):
    samples, scores = f32(samples, scores)
    kept = samples[np.argsort(-scores, kind="stable")[:elites]]
    spread = np.std(kept, axis=0)
    spread[spread < min_std] = min_std
    return np.mean(kept, axis=0), spread


def cross_entropy_method(score, mean, std, population, elites, min_std, generations, rng):
    mean, std = f32(mean, std)
    noise = rng.standard_normal((generations, mean.size, population), dtype=np.float32)
    scores = np.zeros((generations, population), np.float32)
    for g in range(generations):
        candidates = noise[g].T * std + mean
        scores[g] = score(candidates)
        mean[:], std[:] = refit(candidates, scores[g], elites, min_std)
    return mean, scores
