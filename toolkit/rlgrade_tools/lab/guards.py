"""Stops at a result that cannot be used, in the function that made it.

Left alone, a NaN or a wrong shape travels on, and fails in a line that is right.
"""

from collections.abc import Callable, Collection, Sequence
from functools import partial, wraps
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rlgrade_tools.cartpole import BatchRecorder
from rlgrade_tools.lab.origin import find_origin, is_finite
from rlgrade_tools.lab.problems import Refusal
from rlgrade_tools.network import Adam

# A student's own helpers are not guarded, since they may return infinity on purpose.
GUARDED = (
    "action_probabilities",
    "sample_actions",
    "discounted_returns",
    "normalize_returns",
    "log_probability_gradient",
    "reinforce_update",
)
NAN_ADVICE = "Look for a division by 0, the logarithm of 0, or exp of a large number."


class BadGradient(Refusal):
    """The optimizer was given NaN or infinity, and no guard has yet found where it came from."""


class Guards:
    """Checks what the assignment's functions return. `paths` are the student's files."""

    def __init__(self, paths: Collection[str]) -> None:
        self._paths = paths
        self._repeating = False

    def install(self, code: ModuleType) -> None:
        """Replace the functions in `code`, so that its calls to them are checked too."""
        for name in GUARDED:
            if callable(function := getattr(code, name, None)):
                setattr(code, name, self._guarded(name, function))

    def _guarded(self, name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(function)
        def guarded(*args: Any, **keywords: Any) -> Any:
            call, given = partial(function, *args, **keywords), [*args, *keywords.values()]
            if self._repeating:
                return call()
            try:
                result = call()
            except BadGradient:
                raise self._refusal(f"{name} made NaN or infinity", NAN_ADVICE, call) from None
            if not is_finite(result) and is_finite(given):
                raise self._refusal(f"{name} made NaN or infinity", NAN_ADVICE, call)
            if fault := _result_fault(name, given, result):
                raise self._refusal(f"{name} returned a wrong result", fault, call)
            return result

        return guarded

    def _refusal(self, title: str, message: str, call: Callable[[], object]) -> Refusal:
        self._repeating = True
        try:
            return Refusal(message, title, find_origin(call, self._paths))
        finally:
            self._repeating = False


class GuardedAdam(Adam):
    """Adam, with an error of its own for a gradient that is not finite."""

    @classmethod
    def like(cls, optimizer: Adam) -> "GuardedAdam":
        guarded = cls(optimizer.network)
        vars(guarded).update(vars(optimizer))
        return guarded

    def step(self, gradient: ArrayLike) -> None:
        if not is_finite(gradient):
            raise BadGradient(NAN_ADVICE, "The gradient holds NaN or infinity")
        super().step(gradient)


class GuardedEnvs(BatchRecorder):
    """Says what is wrong with unusable actions, where Gymnasium would print them all."""

    def step(self, actions: Any) -> Any:
        if fault := _actions_fault(actions, self.num_envs):
            raise Refusal(fault, "envs.step cannot take these actions")
        if not isinstance(actions, np.ndarray):
            fault = f"They are a {type(actions).__name__}, and must be a NumPy array."
            raise Refusal(fault, "envs.step cannot take these actions")
        return super().step(actions)


def _result_fault(name: str, given: Sequence[object], result: Any) -> str:
    if result is None and name != "reinforce_update":
        return "It returned None. Is a return missing?"
    tables = [each for each in given if isinstance(each, np.ndarray) and each.ndim == 2]
    if tables and name == "sample_actions":
        return _actions_fault(result, len(tables[0]))
    if tables and name in ("action_probabilities", "log_probability_gradient"):
        wanted = (len(tables[0]), 2)
        if np.shape(result) != wanted:
            return f"The result has shape {np.shape(result)}, and must have shape {wanted}."
    return ""


def _actions_fault(actions: Any, count: int) -> str:
    array = np.asarray(actions)
    if array.shape != (count,):
        return f"The actions have shape {array.shape}, and must have shape {(count,)}."
    if not np.can_cast(array.dtype, np.int64):
        return f"The actions have dtype {array.dtype}, and must be integers."
    if illegal := set(array.tolist()) - {0, 1}:
        return f"One action is {min(illegal)}. Cart-pole's actions are 0 and 1."
    return ""
