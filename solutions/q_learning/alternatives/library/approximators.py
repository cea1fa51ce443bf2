"""Default dictionaries, inheritance, and read-only arrays in place of copies."""

from collections import Counter, defaultdict
from functools import reduce

import numpy as np


class SampleMeanTable:
    def __init__(self, actions, initial=0.0):
        self.Q = defaultdict(lambda: initial * np.ones(actions))
        self.N = Counter()

    def rate(self, n):
        return 1 / n

    def predict(self, state):
        self.Q[state].flags.writeable = False
        return self.Q[state]

    def update(self, state, action, target):
        self.N[state, action] += 1
        row = np.array(self.Q[state])
        row[action] -= self.rate(self.N[state, action]) * (row[action] - target)
        self.Q[state] = row


class ConstantStepTable(SampleMeanTable):
    def __init__(self, actions, step, initial=0.0):
        super().__init__(actions, initial)
        self.rate = lambda n: step


def tile_features(point, tiles, tilings):
    edges = np.arange(1, tiles + 1) / tiles
    shifted = [np.digitize(point + k / (tiles * tilings), edges) for k in range(tilings)]
    return np.concatenate([reduce(np.kron, np.eye(tiles + 1)[cells]) for cells in shifted])


def fourier_features(point, order):
    return reduce(np.kron, np.exp(1j * np.pi * np.outer(point, np.arange(order + 1)))).real
