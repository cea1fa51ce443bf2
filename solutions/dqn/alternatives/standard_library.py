"""A deque, the `random` module without replacement, and a random tie-break."""

import random
from collections import deque

import numpy as np
from rlgrade_tools.dqn_loop import Batch


class ReplayBuffer:
    def __init__(self, capacity):
        self.memory = deque(maxlen=capacity)

    def __len__(self):
        return len(self.memory)

    def add(self, transition):
        self.memory.append(transition)

    def sample(self, batch_size, rng):
        picked = random.sample(list(self.memory), batch_size)
        s, a, r, s2, term, trunc = map(np.array, zip(*picked))
        return Batch(
            states=s, actions=a, rewards=r, next_states=s2, terminated=term, truncated=trunc
        )


def exploration_rate(step, start, end, hold, decay):
    slope = (end - start) / decay
    return max(end, min(start, start + slope * (step - hold)))


def dqn_targets(batch, target, gamma):
    y = batch.rewards.copy()
    live = ~batch.terminated
    y[live] += gamma * target(batch.next_states[live]).max(axis=1)
    return y


def double_dqn_targets(batch, online, target, gamma):
    rows = zip(
        batch.rewards, batch.terminated, online(batch.next_states), target(batch.next_states)
    )
    return np.array(
        [
            r if done else r + gamma * value[random.choice(np.flatnonzero(q == q.max()))]
            for r, done, q, value in rows
        ]
    )


def update_target(target, online, tau):
    if tau == 1:
        target.parameters = online.parameters.copy()
    else:
        target.parameters *= 1 - tau
        target.parameters += tau * online.parameters
    return target
