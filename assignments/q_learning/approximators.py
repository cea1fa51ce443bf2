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
        # TODO: about 3 lines.
        raise NotImplementedError("SampleMeanTable.__init__")

    def predict(self, state: State) -> FloatArray:
        # TODO: about 1 line.
        raise NotImplementedError("SampleMeanTable.predict")

    def update(self, state: State, action: int, target: float) -> None:
        # TODO: about 3 lines.
        raise NotImplementedError("SampleMeanTable.update")


class ConstantStepTable:
    """Moves a prediction the fraction `step` of the way to each target, the first included.

    A state is anything hashable, and `step` is above 0 and at most 1.
    """

    def __init__(self, actions: int, step: float, initial: float = 0.0) -> None:
        # TODO: about 3 lines.
        raise NotImplementedError("ConstantStepTable.__init__")

    def predict(self, state: State) -> FloatArray:
        # TODO: about 1 line.
        raise NotImplementedError("ConstantStepTable.predict")

    def update(self, state: State, action: int, target: float) -> None:
        # TODO: about 2 lines.
        raise NotImplementedError("ConstantStepTable.update")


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
        # TODO: about 2 lines.
        raise NotImplementedError("LinearApproximator.__init__")

    def predict(self, state: State) -> FloatArray:
        # TODO: about 1 line.
        raise NotImplementedError("LinearApproximator.predict")

    def update(self, state: State, action: int, target: float) -> None:
        # TODO: about 2 lines.
        raise NotImplementedError("LinearApproximator.update")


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
    # TODO: about 5 lines.
    raise NotImplementedError("tile_features")


def fourier_features(point: FloatArray, order: int) -> FloatArray:
    """Return the Fourier basis at `point`, which has shape (d,) and entries from 0 to 1.

    The result is flat, with one entry cos(π c·point) for each vector c of d whole numbers from 0 to
    `order` inclusive, in any fixed order.
    """
    # TODO: about 2 lines.
    raise NotImplementedError("fourier_features")
