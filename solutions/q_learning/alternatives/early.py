"""One flat loop over steps, which chooses the next action before it updates, and resets last."""

import numpy as np


def control(env, episodes, choose, learn):
    state, _ = env.reset()
    action = choose(state)
    while episodes > 0:
        after, reward, terminated, truncated, _ = env.step(action)
        following = choose(after)
        learn(state, action, reward, after, following, terminated)
        state, action = after, following
        if terminated or truncated:
            episodes -= 1
            state, _ = env.reset()
            action = choose(state)


def chooser(predict, policy):
    def choose(state):
        return np.random.multinomial(1, policy(predict(state))).argmax()

    return choose


def q_learning(env, q, policy, gamma, episodes, rng):
    def learn(s, a, r, s2, a2, end):
        q.update(s, a, r if end else r + gamma * max(q.predict(s2)))

    control(env, episodes, chooser(q.predict, policy), learn)


def sarsa(env, q, policy, gamma, episodes, rng):
    def learn(s, a, r, s2, a2, end):
        q.update(s, a, r if end else r + gamma * q.predict(s2)[a2])

    control(env, episodes, chooser(q.predict, policy), learn)


def expected_sarsa(env, q, policy, gamma, episodes, rng):
    def learn(s, a, r, s2, a2, end):
        v = np.average(q.predict(s2), weights=policy(q.predict(s2)))
        q.update(s, a, r if end else r + gamma * v)

    control(env, episodes, chooser(q.predict, policy), learn)


def double_q_learning(env, first, second, policy, gamma, episodes, rng):
    def learn(s, a, r, s2, a2, end):
        i = np.random.randint(2)
        both = np.array([first.predict(s2), second.predict(s2)])
        (first, second)[i].update(s, a, r if end else r + gamma * both[1 - i, both[i].argmax()])

    def mean(s):
        return np.mean([first.predict(s), second.predict(s)], axis=0)

    control(env, episodes, chooser(mean, policy), learn)


def centred_q_learning(env, q, error, temperature, gamma, episodes):
    seen = []

    def choose(s):
        return np.argmax(q.predict(s) + temperature * error.predict(s).clip(min=0) ** 0.5)

    def learn(s, a, r, s2, a2, end):
        seen.append(r)
        m = sum(seen) / len(seen)
        y = r - m + gamma * (m / (gamma - 1) if end else q.predict(s2).max())
        surprise = y - q.predict(s)[a]
        q.update(s, a, y)
        error.update(s, a, surprise * surprise)

    control(env, episodes, choose, learn)
