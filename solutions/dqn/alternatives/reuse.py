"""DQN as a special case of Double DQN, a helper of its own, and batches in order of age."""

import numpy as np
from rlgrade_tools.dqn_loop import Batch


class ReplayBuffer:
    def __init__(self, capacity):
        self.capacity, self.count, self.store = capacity, 0, {}

    def __len__(self):
        return len(self.store)

    def add(self, transition):
        self.store[self.count] = transition
        self.store.pop(self.count - self.capacity, None)
        self.count += 1

    def sample(self, batch_size, rng):
        ages = np.sort(rng.choice(len(self), batch_size, replace=False))
        rows = [self.store[self.count - 1 - age] for age in ages]
        return Batch._make(np.stack([row[i] for row in rows]) for i in range(6))


def bootstrap(batch, values, gamma):
    values = values.copy()
    values[batch.terminated] = 0
    return batch.rewards + gamma * values


def dqn_targets(batch, target, gamma):
    return double_dqn_targets(batch, target, target, gamma)


def double_dqn_targets(batch, online, target, gamma):
    order = np.argsort(online(batch.next_states), axis=1)
    return bootstrap(batch, np.diag(target(batch.next_states)[:, order[:, -1]]), gamma)
