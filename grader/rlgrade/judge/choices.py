"""Judge results of which several are right, such as the best action where two tie."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rlgrade.errors import Failure
from rlgrade.judge.expect import compare, expect_close, indices, numbers, rounding


def expect_greedy(
    policy: Any, q: ArrayLike, gap: float | None = None, what: str = "the policy"
) -> None:
    """Fail unless each chosen action is worth at most `gap` less than the best. Ties are free.

    `q` has shape (states, actions), or (actions,) if `policy` is one action. By default the gap
    is what rounding could cost.
    """
    __tracebackhide__ = True
    values = np.asarray(q, dtype=float)
    chosen = np.atleast_1d(indices(policy, values.shape[:-1], values.shape[-1], what))
    table = np.atleast_2d(values)
    best, top = table.argmax(axis=1), table.max(axis=1)
    worth = table[np.arange(len(table)), chosen]
    wrong = top - worth > (rounding(top) if gap is None else gap)
    if wrong.any():
        state = wrong.argmax()
        one = values.ndim == 1
        raise Failure(
            f"{what if one else f'state {state}'}: you chose action {chosen[state]}, worth "
            f"{worth[state]:.6g}; action {best[state]} is worth {top[state]:.6g}",
            comparison=None if one else compare("action", ("state",), chosen, best, wrong),
        )


def expect_one_of(
    value: Any,
    options: ArrayLike,
    what: str = "the result",
    axes: Sequence[str] = (),
    *,
    entrywise: bool = False,
) -> None:
    """Fail unless `value` is one of `options`, but for rounding. Each option has its shape.

    With `entrywise`, each entry of `value` may follow another option. NaN in an option matches
    nothing, so entries may differ in how many legal values they have.
    """
    __tracebackhide__ = True
    legal = np.asarray(options, dtype=float)
    given = numbers(value, legal.shape[1:], what)
    misses = np.nan_to_num(np.abs(legal - given) / rounding(legal), nan=np.inf, posinf=np.inf)
    if entrywise:
        nearest = np.take_along_axis(legal, misses.argmin(axis=0)[None], axis=0)[0]
    else:
        nearest = legal[misses.reshape(len(legal), -1).max(axis=1).argmin()]
    expect_close(given, nearest, rounding(nearest), what, axes)
