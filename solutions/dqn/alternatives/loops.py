"""Plain loops and lists throughout. The last of tied actions wins."""

import numpy as np
from rlgrade_tools.dqn_loop import Batch


class ReplayBuffer:
    def __init__(self, capacity):
        self.limit = capacity
        self.items = []

    def __len__(self):
        return len(self.items)

    def add(self, transition):
        self.items.append(transition)
        if len(self.items) > self.limit:
            self.items.pop(0)

    def sample(self, batch_size, rng):
        columns = [[], [], [], [], [], []]
        for _ in range(batch_size):
            item = self.items[int(rng.random() * len(self.items))]
            for k in range(6):
                columns[k].append(item[k])
        return Batch(*[np.array(c) for c in columns])


def exploration_rate(step, start, end, hold, decay):
    if step <= hold:
        return start
    if step >= hold + decay:
        return end
    return start - (start - end) * (step - hold) / decay


def dqn_targets(batch, target, gamma):
    out = []
    for i in range(len(batch.rewards)):
        if batch.terminated[i]:
            out.append(batch.rewards[i])
        else:
            best = -float("inf")
            for q in target.forward(batch.next_states[i]):
                if q > best:
                    best = q
            out.append(batch.rewards[i] + gamma * best)
    return out


def double_dqn_targets(batch, online, target, gamma):
    out = []
    for i in range(len(batch.rewards)):
        y = batch.rewards[i]
        if not batch.terminated[i]:
            scores = online.forward(batch.next_states[i])
            pick = 0
            for a in range(len(scores)):
                if scores[a] >= scores[pick]:
                    pick = a
            y += gamma * target.forward(batch.next_states[i])[pick]
        out.append(y)
    return out


def loss_gradient(q_values, actions, targets, delta=1.0):
    n = len(q_values)
    total = 0
    grad = [[0.0] * len(q_values[0]) for _ in range(n)]
    for i in range(n):
        e = q_values[i][actions[i]] - targets[i]
        if abs(e) <= delta:
            total += 0.5 * e * e
            g = e
        else:
            total += delta * (abs(e) - 0.5 * delta)
            g = delta if e > 0 else -delta
        grad[i][actions[i]] = g / n
    return total / n, grad


def update_target(target, online, tau):
    for i in range(len(target.parameters)):
        target.parameters[i] += tau * (online.parameters[i] - target.parameters[i])
