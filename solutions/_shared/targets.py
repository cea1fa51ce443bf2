"""The targets of temporal-difference and Monte Carlo learning (Sutton and Barto, chapters 5 and 6).

Arguments are single numbers, or arrays with one entry for each row. Action values have one more
axis, the last.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from rlgrade.judge import near_best
from rlgrade_tools.arrays import FloatArray


def td_target(
    rewards: ArrayLike, futures: ArrayLike, terminated: ArrayLike, discount: ArrayLike
) -> FloatArray:
    """r + γ v, where a terminal state is worth nothing. A time limit changes nothing."""
    return np.add(rewards, np.multiply(discount, np.where(terminated, 0.0, futures)))


def double_q_targets(
    rewards: ArrayLike,
    choosing: FloatArray,
    valuing: FloatArray,
    terminated: ArrayLike,
    discount: ArrayLike,
) -> FloatArray:
    """Every legal Double Q target, as options for `expect_one_of(..., entrywise=True)`.

    Option a is the target if action a is chosen, and NaN where `choosing` has a better action.
    """
    futures = np.where(near_best(choosing), valuing, np.nan)
    return td_target(rewards, np.moveaxis(futures, -1, 0), terminated, discount)


def returns(rewards: Sequence[float] | FloatArray, gamma: float) -> FloatArray:
    """The discounted return from each step of one episode, that step's reward included."""
    weights = gamma ** np.arange(len(rewards))
    return np.array([weights[: len(rewards) - t] @ rewards[t:] for t in range(len(rewards))])
