"""Everything in single precision."""

import numpy as np

f32 = np.float32


class SampleMeanTable:
    def __init__(self, actions, initial=0.0):
        self.blank = np.zeros((2, actions), dtype=f32)
        self.initial = initial
        self.data = {}

    def predict(self, state):
        sums, counts = self.data.get(state, self.blank)
        return np.where(counts > 0, sums / np.maximum(counts, 1), f32(self.initial))

    def update(self, state, action, target):
        self.data.setdefault(state, self.blank.copy())[:, action] += f32([target, 1])


class LinearApproximator:
    def __init__(self, features, size, actions, step, initial=0.0):
        self.features, self.lr, self.bias = features, f32(step), f32(initial)
        self.W = np.zeros((size, actions), dtype=f32)

    def predict(self, state):
        return f32(self.features(state)) @ self.W + self.bias

    def update(self, state, action, target):
        grad = (self.predict(state)[action] - target) * f32(self.features(state))
        self.W[:, action] -= self.lr * grad


def tile_features(point, tiles, tilings):
    d = len(point)
    cells = (f32(point) * tiles + np.arange(tilings, dtype=f32)[:, None] / tilings).astype(int)
    flat = np.ravel_multi_index(cells.T, (tiles + 1,) * d)
    return np.eye((tiles + 1) ** d, dtype=f32)[flat].T.ravel()


def fourier_features(point, order):
    c = np.indices((order + 1,) * len(point), dtype=f32).reshape(len(point), -1)
    return np.cos(f32(np.pi) * f32(point) @ c)[::-1]
