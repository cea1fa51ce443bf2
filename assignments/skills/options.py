"""The types that the skills assignment passes around."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from rlgrade_tools.arrays import BoolArray, FloatArray, IntArray


@dataclass(frozen=True)
class Skill:
    """A way of acting, and when to stop.

    `policy(state)` returns a primitive action, and may be random. The skill has succeeded when a
    step's `info["event"]` equals `goal`. It gives up after `max_steps` steps, which is 1 or more.
    """

    policy: Callable[[FloatArray], int]
    goal: str
    max_steps: int


class Outcome(NamedTuple):
    """What came of a choice: `duration` primitive steps, whose discounted sum is `reward`."""

    reward: float
    next_state: FloatArray
    duration: int
    terminated: bool
    truncated: bool


class Experience(NamedTuple):
    """A state, the choice made there, and the five fields of its outcome."""

    state: FloatArray
    action: int
    reward: float
    next_state: FloatArray
    duration: int
    terminated: bool
    truncated: bool


class ExperienceBatch(NamedTuple):
    """Experiences, one to a row: states have shape (rows, features), the others (rows,)."""

    states: FloatArray
    actions: IntArray
    rewards: FloatArray
    next_states: FloatArray
    durations: IntArray
    terminated: BoolArray
    truncated: BoolArray


class Step(NamedTuple):
    """One primitive step, and the `info["event"]` that it caused."""

    state: FloatArray
    action: int
    next_state: FloatArray
    event: str
    terminated: bool
    truncated: bool
