"""Everything in single precision, with actions drawn from a cumulative sum."""

import numpy as np

f32 = np.float32


def sample(policy, values, rng):
    edges = np.cumsum(policy(f32(values)), dtype=f32)
    return np.searchsorted(edges / edges[-1], rng.random(dtype=f32), side="right")


def epsilon_greedy(values, epsilon):
    p = np.full(len(values), epsilon / len(values), dtype=f32)
    p[np.argmax(f32(values))] += 1 - epsilon
    return p


def softmax(values, temperature):
    z = f32(values) / f32(temperature)
    z = np.exp(z - z.max())
    return z / z.sum()


def q_target(reward, next_values, terminated, gamma):
    return f32(reward) + f32(gamma) * f32(next_values).max() * (1 - terminated)


def experience(env, choose):
    s, _ = env.reset()
    over = False
    while not over:
        a = choose(s)
        s2, r, terminated, truncated, _ = env.step(a)
        yield s, a, f32(r), s2, terminated
        s, over = s2, terminated or truncated


def q_learning(env, q, policy, gamma, episodes, rng):
    for _ in range(episodes):
        for s, a, r, s2, end in experience(env, lambda s: sample(policy, q.predict(s), rng)):
            q.update(s, a, q_target(r, q.predict(s2), end, gamma))


def sarsa(env, q, policy, gamma, episodes, rng):
    for _ in range(episodes):
        promised = []

        def choose(s):
            return promised.pop() if promised else sample(policy, q.predict(s), rng)

        for s, a, r, s2, end in experience(env, choose):
            promised.append(choose(s2))
            q.update(s, a, q_target(r, q.predict(s2)[promised], end, gamma))


def expected_sarsa(env, q, policy, gamma, episodes, rng):
    for _ in range(episodes):
        for s, a, r, s2, end in experience(env, lambda s: sample(policy, q.predict(s), rng)):
            v = f32(q.predict(s2))
            q.update(s, a, r + f32(gamma) * (f32(policy(v)) @ v) * (not end))


def double_q_target(reward, own_values, other_values, terminated, gamma):
    return q_target(reward, other_values[[f32(own_values).argmax()]], terminated, gamma)


def double_q_learning(env, first, second, policy, gamma, episodes, rng):
    def choose(s):
        return sample(policy, 0.5 * (f32(first.predict(s)) + f32(second.predict(s))), rng)

    pair = [first, second]
    for _ in range(episodes):
        for s, a, r, s2, end in experience(env, choose):
            rng.shuffle(pair)
            y = double_q_target(r, pair[0].predict(s2), pair[1].predict(s2), end, gamma)
            pair[0].update(s, a, y)


def first_visit_returns(states, actions, rewards, gamma):
    G = np.zeros(len(rewards) + 1, dtype=f32)
    for t in range(len(rewards) - 1, -1, -1):
        G[t] = rewards[t] + f32(gamma) * G[t + 1]
    first = {}
    for pair, g in zip(zip(states, actions), G):
        first.setdefault(pair, g)
    return first


def monte_carlo(env, q, policy, gamma, episodes, rng):
    for _ in range(episodes):
        S, A, R, _, _ = zip(*experience(env, lambda s: sample(policy, q.predict(s), rng)))
        for (s, a), g in first_visit_returns(S, A, R, gamma).items():
            q.update(s, a, g)


def bonus_action(values, errors, temperature):
    return (f32(values) + f32(temperature) * np.sqrt(f32(errors).clip(0))).argmax()


def centred_q_learning(env, q, error, temperature, gamma, episodes):
    def choose(s):
        return bonus_action(q.predict(s), error.predict(s), temperature)

    m, n = f32(0), 0
    for _ in range(episodes):
        for s, a, r, s2, end in experience(env, choose):
            n += 1
            m = m * f32((n - 1) / n) + r / n
            y = q_target(r - m, [-m / (1 - gamma)] if end else q.predict(s2), False, gamma)
            error.update(s, a, np.square(y - f32(q.predict(s)[a])))
            q.update(s, a, y)
