"""Plain Python: lists, for loops, the random module, and the first of any tied actions."""

import math
import random


def best_index(values):
    best = 0
    for i in range(len(values)):
        if values[i] > values[best]:
            best = i
    return best


def pick(probs):
    return random.choices(range(len(probs)), weights=list(probs))[0]


def epsilon_greedy(values, epsilon):
    probs = [epsilon / len(values)] * len(values)
    probs[best_index(values)] += 1 - epsilon
    return probs


def softmax(values, temperature):
    top = max(values)
    exps = [math.exp((v - top) / temperature) for v in values]
    return [e / sum(exps) for e in exps]


def q_target(reward, next_values, terminated, gamma):
    if terminated:
        return reward
    best = -math.inf
    for v in next_values:
        if v > best:
            best = v
    return reward + gamma * best


def q_learning(env, q, policy, gamma, episodes, rng):
    for episode in range(episodes):
        s = env.reset()[0]
        while True:
            a = pick(policy(q.predict(s)))
            s2, r, term, trunc, info = env.step(a)
            q.update(s, a, q_target(r, q.predict(s2), term, gamma))
            if term or trunc:
                break
            s = s2


def sarsa(env, q, policy, gamma, episodes, rng):
    for episode in range(episodes):
        s = env.reset()[0]
        a = pick(policy(q.predict(s)))
        while True:
            s2, r, term, trunc, info = env.step(a)
            if term:
                q.update(s, a, r)
                break
            a2 = pick(policy(q.predict(s2)))
            q.update(s, a, r + gamma * q.predict(s2)[a2])
            if trunc:
                break
            s = s2
            a = a2


def expected_sarsa(env, q, policy, gamma, episodes, rng):
    for episode in range(episodes):
        s = env.reset()[0]
        while True:
            a = pick(policy(q.predict(s)))
            s2, r, term, trunc, info = env.step(a)
            y = r
            if not term:
                for p, v in zip(policy(q.predict(s2)), q.predict(s2)):
                    y += gamma * p * v
            q.update(s, a, y)
            if term or trunc:
                break
            s = s2


def double_q_target(reward, own_values, other_values, terminated, gamma):
    if terminated:
        return reward
    return reward + gamma * other_values[best_index(own_values)]


def double_q_learning(env, first, second, policy, gamma, episodes, rng):
    for episode in range(episodes):
        s = env.reset()[0]
        while True:
            a = pick(policy([(x + y) / 2 for x, y in zip(first.predict(s), second.predict(s))]))
            s2, r, term, trunc, info = env.step(a)
            one, two = first.predict(s2), second.predict(s2)
            if random.randint(0, 1):
                first.update(s, a, double_q_target(r, one, two, term, gamma))
            else:
                second.update(s, a, double_q_target(r, two, one, term, gamma))
            if term or trunc:
                break
            s = s2


def first_visit_returns(states, actions, rewards, gamma):
    result = {}
    for t in range(len(states)):
        if (states[t], actions[t]) not in result:
            total = 0
            for k in range(t, len(states)):
                total += gamma ** (k - t) * rewards[k]
            result[(states[t], actions[t])] = total
    return result


def monte_carlo(env, q, policy, gamma, episodes, rng):
    for episode in range(episodes):
        s = env.reset()[0]
        S, A, R = [], [], []
        while True:
            a = pick(policy(q.predict(s)))
            s2, r, term, trunc, info = env.step(a)
            S.append(s)
            A.append(a)
            R.append(r)
            if term or trunc:
                break
            s = s2
        G = first_visit_returns(S, A, R, gamma)
        for s, a in G:
            q.update(s, a, G[(s, a)])


def bonus_action(values, errors, temperature):
    return best_index([v + temperature * math.sqrt(max(e, 0)) for v, e in zip(values, errors)])


def centred_q_learning(env, q, error, temperature, gamma, episodes):
    total = 0
    count = 0
    for episode in range(episodes):
        s = env.reset()[0]
        while True:
            a = bonus_action(q.predict(s), error.predict(s), temperature)
            s2, r, term, trunc, info = env.step(a)
            total += r
            count += 1
            m = total / count
            if term:
                y = r - m / (1 - gamma)
            else:
                y = q_target(r - m, q.predict(s2), False, gamma)
            old = q.predict(s)[a]
            q.update(s, a, y)
            error.update(s, a, (y - old) ** 2)
            if term or trunc:
                break
            s = s2
