"""Newest first, a generator seeded by a constant, and a whole target matrix."""

import numpy as np
from rlgrade_tools.dqn_loop import Batch


class ReplayBuffer:
    def __init__(self, capacity):
        self.capacity = capacity
        self.recent = []
        self.generator = np.random.RandomState(42)

    def __len__(self):
        return len(self.recent)

    def add(self, transition):
        self.recent = [transition] + self.recent[: self.capacity - 1]

    def sample(self, batch_size, rng):
        order = self.generator.permutation(len(self.recent))[:batch_size]
        return Batch(*map(np.asarray, zip(*(self.recent[i] for i in order))))


def loss_gradient(q_values, actions, targets, delta=1.0):
    wanted = q_values.copy()
    np.put_along_axis(wanted, np.reshape(actions, (-1, 1)), np.reshape(targets, (-1, 1)), axis=1)
    gap = q_values - wanted
    inner = np.minimum(np.abs(gap), delta)
    loss = np.sum(inner**2 / 2 + delta * (np.abs(gap) - inner)) / len(gap)
    return loss, np.sign(gap) * inner / len(gap)


def update_target(target, online, tau):
    both = np.stack([target.parameters, online.parameters])
    np.copyto(target.parameters, np.average(both, axis=0, weights=[1 - tau, tau]))
