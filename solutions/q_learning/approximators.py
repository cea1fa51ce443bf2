"""Ways to store action values. The loops in q_learning.py work with any of them.

Every approximator has two methods.

- `predict(state)` returns one value per action, as a float array of shape (actions,). It changes
  no prediction. The array is the caller's own: a later update must not change it, and changing it
  must not change the approximator.
- `update(state, action, target)` moves the prediction for that state and action towards `target`.

Before any update, every prediction is `initial`, which may be given as a whole number. Two
approximators share nothing. No function may change an array that it is given.
"""

import itertools
from collections.abc import Callable

import numpy as np

from rlgrade_tools.action_values import State
from rlgrade_tools.arrays import FloatArray


class SampleMeanTable:
    """Predicts the mean of all the targets that a state and action have had.

    A state is anything hashable, such as 36 or (14, 10, 0). `initial` is not one of the targets.
    """

    def __init__(self, actions: int, initial: float = 0.0) -> None:
        ### BEGIN SOLUTION
        self.unseen = np.full(actions, float(initial))
        self.means: dict[State, FloatArray] = {}
        self.counts: dict[tuple[State, int], int] = {}
        ### END SOLUTION

    def predict(self, state: State) -> FloatArray:
        ### BEGIN SOLUTION
        return self.means.get(state, self.unseen).copy()
        ### END SOLUTION

    def update(self, state: State, action: int, target: float) -> None:
        ### BEGIN SOLUTION
        count = self.counts[state, action] = self.counts.get((state, action), 0) + 1
        row = self.means.setdefault(state, self.unseen.copy())
        row[action] += (target - row[action]) / count
        ### END SOLUTION


class ConstantStepTable:
    """Moves a prediction the fraction `step` of the way to each target, the first included.

    A state is anything hashable, and `step` is above 0 and at most 1.
    """

    def __init__(self, actions: int, step: float, initial: float = 0.0) -> None:
        ### BEGIN SOLUTION
        self.step = step
        self.unseen = np.full(actions, float(initial))
        self.rows: dict[State, FloatArray] = {}
        ### END SOLUTION

    def predict(self, state: State) -> FloatArray:
        ### BEGIN SOLUTION
        return self.rows.get(state, self.unseen).copy()
        ### END SOLUTION

    def update(self, state: State, action: int, target: float) -> None:
        ### BEGIN SOLUTION
        row = self.rows.setdefault(state, self.unseen.copy())
        row[action] += self.step * (target - row[action])
        ### END SOLUTION


class LinearApproximator:
    """Predicts `initial` plus the dot product of an action's weights with the state's features.

    `features(state)` returns an array of shape (size,), which you must not change. A state need
    not be hashable. Each action has its own weights, which start at 0; `initial` stays fixed. An
    update is one step of gradient descent, of size `step`, on ½ (target - prediction)².
    """

    def __init__(
        self,
        features: Callable[[State], FloatArray],
        size: int,
        actions: int,
        step: float,
        initial: float = 0.0,
    ) -> None:
        ### BEGIN SOLUTION
        self.features, self.step, self.initial = features, step, initial
        self.weights = np.zeros((actions, size))
        ### END SOLUTION

    def predict(self, state: State) -> FloatArray:
        ### BEGIN SOLUTION
        return self.initial + self.weights @ self.features(state)
        ### END SOLUTION

    def update(self, state: State, action: int, target: float) -> None:
        ### BEGIN SOLUTION
        miss = target - self.predict(state)[action]
        self.weights[action] += self.step * miss * self.features(state)
        ### END SOLUTION


def one_hot(index: int, size: int) -> FloatArray:
    """Return `size` features, of which only number `index` is on. This one is written for you."""
    return (np.arange(size) == index).astype(float)


def tile_features(point: FloatArray, tiles: int, tilings: int) -> FloatArray:
    """Return the tile coding of `point`, which has shape (d,) and entries from 0 to 1 inclusive.

    Tiling k, for k from 0 to tilings - 1, is a grid of tiles + 1 cells along each of the d axes.
    Along axis i the point is in cell floor(point[i] × tiles + k / tilings).

    The result is flat, with one entry for each cell of each tiling, in any fixed order: 1 if the
    point is in that cell, and 0 if not.
    """
    ### BEGIN SOLUTION
    grids = np.zeros((tilings, *[tiles + 1] * len(point)))
    for k, grid in enumerate(grids):
        cell = np.floor(point * tiles + k / tilings).astype(int)
        grid[tuple(cell)] = 1.0
    return grids.ravel()
    ### END SOLUTION


def fourier_features(point: FloatArray, order: int) -> FloatArray:
    """Return the Fourier basis at `point`, which has shape (d,) and entries from 0 to 1.

    The result is flat, with one entry cos(π c·point) for each vector c of d whole numbers from 0 to
    `order` inclusive, in any fixed order.
    """
    ### BEGIN SOLUTION
    frequencies = np.array(list(itertools.product(range(order + 1), repeat=len(point))))
    return np.cos(np.pi * (frequencies @ point))
    ### END SOLUTION
