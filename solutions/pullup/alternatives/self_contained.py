"""Uses neither `act` nor the constants, prints as it goes, and breaks ties at random."""

import numpy as np

from rlgrade_envs.gymnast import HIGH, LOW, STRENGTH


def joint_torques(targets, angles, speeds, kp, kd, strength):
    u = kp * targets - kp * angles - speeds * kd
    return np.where(abs(u) > strength, np.copysign(strength, u), u)


def target_angles(parameters, features, low, high):
    columns = []
    for block, a, b in zip(np.split(parameters, len(low), axis=1), low, high):
        y = np.tanh((block[:, :-1] * features).sum(axis=1) + block[:, -1])
        columns.append(np.interp(y, [-1, 1], [a, b]))
    return np.column_stack(columns)


def rollout_returns(envs, policy, gamma):
    observations, _ = envs.reset()
    actions = policy(observations)
    steps = []
    while not steps or not np.any([done for _, done in steps], axis=0).all():
        observations, rewards, terminated, truncated, _ = envs.step(actions)
        steps.append((rewards, terminated | truncated))
        actions = policy(observations)
    value = 0.0
    for rewards, done in reversed(steps):
        value = rewards + gamma * np.where(done, 0.0, value)
    return value


def refit(samples, scores, elites, min_std):
    order = np.lexsort((np.random.rand(len(scores)), scores))
    weights = np.zeros(len(scores))
    weights[order[len(scores) - elites :]] = 1 / elites
    mean = weights @ samples
    return mean, np.sqrt(np.maximum(weights @ (samples - mean) ** 2, min_std**2))


def cross_entropy_method(score, mean, std, population, elites, min_std, generations, rng):
    table = []
    for child in rng.spawn(generations):
        radius = np.sqrt(-2 * np.log(1 - child.random((population, len(mean)))))
        samples = mean + std * radius * np.cos(2 * np.pi * child.random(radius.shape))
        values = np.asarray(score(samples))
        table.append(values.copy())
        print("best so far:", np.max(table))
        samples[:] = samples[values.argsort()[::-1]]
        mean, std = samples[:elites].mean(0), np.fmax(samples[:elites].std(0), min_std)
    return mean, np.array(table)


def learn(envs, generations, rng):
    kp, kd = np.array([250, 250, 200, 80]), np.array([4, 15, 15, 4])
    mean, std, history = np.zeros((4, 4)), np.ones((4, 4)), []
    for _ in range(generations):
        W = rng.normal(mean, std, (envs.num_envs, 4, 4))

        def policy(o):
            y = np.tanh((W[:, :, :3] * o[:, None, :3]).sum(2) + W[:, :, 3])
            error = LOW + (y + 1) / 2 * (HIGH - LOW) - o[:, 3:7]
            return ((kp * error - kd * o[:, 7:11]) / STRENGTH).clip(-1, 1)

        history.append(rollout_returns(envs, policy, 1.0))
        top = W[np.argsort(history[-1])[-8:]]
        mean, std = top.mean(0), np.maximum(top.std(0), 0.1)
    return mean.ravel(), history
