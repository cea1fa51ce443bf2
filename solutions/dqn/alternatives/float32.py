"""Preallocated float32 arrays, masks by multiplication, and an update layer by layer."""

import numpy as np
from rlgrade_tools.dqn_loop import Batch


class ReplayBuffer:
    def __init__(self, capacity):
        self.capacity, self.pos, self.size = capacity, 0, 0
        self.s = self.s2 = None
        self.a = np.zeros(capacity, dtype=np.int32)
        self.r = np.zeros(capacity, dtype=np.float32)
        self.term = np.zeros(capacity, dtype=bool)
        self.trunc = np.zeros(capacity, dtype=bool)

    def __len__(self):
        return self.size

    def add(self, transition):
        if self.s is None:
            self.s = np.zeros((self.capacity, len(transition.state)), dtype=np.float32)
            self.s2 = self.s.copy()
        i = self.pos
        self.s[i], self.a[i], self.r[i], self.s2[i], self.term[i], self.trunc[i] = transition
        self.pos = (i + 1) % self.capacity
        self.size = min(self.size + 1, self.capacity)

    def sample(self, batch_size, rng):
        k = rng.integers(0, self.size, batch_size)
        return Batch(self.s[k], self.a[k], self.r[k], self.s2[k], self.term[k], self.trunc[k])


def exploration_rate(step, start, end, hold, decay):
    return np.float32(np.interp(step, [hold, hold + decay], [start, end]))


def dqn_targets(batch, target, gamma):
    q = target(batch.next_states.astype(np.float32)).astype(np.float32)
    alive = 1 - batch.terminated.astype(np.float32)
    return batch.rewards.astype(np.float32) + np.float32(gamma) * alive * np.max(q, axis=-1)


def double_dqn_targets(batch, online, target, gamma):
    x = batch.next_states.astype(np.float32)
    best = np.argmax(online(x).astype(np.float32), axis=-1)
    q = np.take_along_axis(target(x), best[:, None], axis=1)[:, 0]
    alive = 1 - batch.terminated.astype(np.float32)
    return (batch.rewards + gamma * alive * q).astype(np.float32)


def loss_gradient(q_values, actions, targets, delta=1.0):
    q = q_values.astype(np.float32)
    onehot = np.eye(q.shape[1], dtype=np.float32)[actions]
    e = (q * onehot).sum(1) - targets.astype(np.float32)
    small = np.abs(e) < delta
    loss = np.where(small, 0.5 * e**2, delta * (np.abs(e) - 0.5 * delta)).mean()
    de = np.where(small, e, delta * np.sign(e))
    return loss, onehot * de[:, None] / len(e)


def update_target(target, online, tau):
    for mine, theirs in zip(target.weights + target.biases, online.weights + online.biases):
        mine[...] = (tau * theirs + (1 - tau) * mine).astype(np.float32)
