"""Plain Python: lists, dicts and for loops."""

import math


class SampleMeanTable:
    def __init__(self, actions, initial=0.0):
        self.actions = actions
        self.initial = initial
        self.seen = {}

    def predict(self, state):
        lists = [self.seen.get((state, a), [self.initial]) for a in range(self.actions)]
        return [sum(targets) / len(targets) for targets in lists]

    def update(self, state, action, target):
        self.seen.setdefault((state, action), []).append(target)


class ConstantStepTable:
    def __init__(self, actions, step, initial=0.0):
        self.actions = actions
        self.alpha = step
        self.initial = initial
        self.table = {}

    def predict(self, state):
        return [self.table.get((state, a), self.initial) for a in range(self.actions)]

    def update(self, state, action, target):
        old = self.table.get((state, action), self.initial)
        self.table[(state, action)] = (1 - self.alpha) * old + self.alpha * target


class LinearApproximator:
    def __init__(self, features, size, actions, step, initial=0.0):
        self.phi = features
        self.alpha = step
        self.initial = initial
        self.w = [[0.0] * size for a in range(actions)]

    def predict(self, state):
        x = self.phi(state)
        return [self.initial + sum(wi * xi for wi, xi in zip(w, x)) for w in self.w]

    def update(self, state, action, target):
        delta = target - self.predict(state)[action]
        for i, xi in enumerate(self.phi(state)):
            self.w[action][i] += self.alpha * delta * xi


def tile_features(point, tiles, tilings):
    out = []
    for k in range(tilings):
        index = 0
        for x in reversed(point):
            index = index * (tiles + 1) + int(x * tiles + k / tilings)
        out += [int(i == index) for i in range((tiles + 1) ** len(point))]
    return out


def fourier_features(point, order):
    angles = [0.0]
    for x in point:
        angles = [angle + c * x for c in range(order + 1) for angle in angles]
    return [math.cos(math.pi * angle) for angle in angles]
