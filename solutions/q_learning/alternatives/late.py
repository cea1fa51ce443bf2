"""Learns from a step only once the next has been played, as n-step methods do, and prints."""

import numpy as np


def play(env, q, policy, episodes, target):
    own = np.random.default_rng(0)
    for episode in range(episodes):
        state, _ = env.reset()
        waiting = None
        for t in range(10**9):
            weights = policy(q.predict(state))
            while True:
                action = env.action_space.sample()
                if own.random() < weights[action]:
                    break
            after, reward, terminated, truncated, _ = env.step(action)
            if waiting:
                q.update(*waiting[:2], target(waiting[2], q.predict(state), action))
            waiting, state = (state, action, reward), after
            if terminated or truncated:
                break
        values = q.predict(state)
        unplayed = own.choice(len(values), p=policy(values))
        q.update(*waiting[:2], reward if terminated else target(reward, values, unplayed))
        print("episode", episode, "took", t + 1, "steps")
    return q


def q_learning(env, q, policy, gamma, episodes, rng):
    return play(env, q, policy, episodes, lambda r, values, a: r + gamma * values.max())


def sarsa(env, q, policy, gamma, episodes, rng):
    return play(env, q, policy, episodes, lambda r, values, a: r + gamma * values[a])


def first_visit_returns(states, actions, rewards, gamma):
    def discounted(t):
        return 0 if t == len(rewards) else rewards[t] + gamma * discounted(t + 1)

    pairs = list(zip(states, actions))
    return {pair: discounted(pairs.index(pair)) for pair in set(pairs)}
