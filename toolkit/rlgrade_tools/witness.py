"""What the checks of action-value learning hand to your code, in order to watch it."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium.spaces import Discrete

from rlgrade_envs.recording import Recorder
from rlgrade_tools.action_values import Approximator, State
from rlgrade_tools.arrays import BoolArray, FloatArray


class Scene(NamedTuple):
    """One episode of a `Tape`. It has one more state than it has rewards."""

    states: Sequence[int]
    rewards: Sequence[float]
    terminated: bool
    truncated: bool


class Tape(gymnasium.Env[int, int]):
    """Plays the scenes in turn, whatever the actions are."""

    def __init__(self, scenes: Sequence[Scene], actions: int) -> None:
        self.observation_space: Any = Discrete(1 + max(max(scene.states) for scene in scenes))
        self.action_space: Any = Discrete(actions)
        self._scenes = scenes
        self._begun = self._step = 0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[int, dict[str, Any]]:
        # A reset that no step followed uses up no scene.
        self._scene, self._step = self._scenes[self._begun % len(self._scenes)], 0
        return self._scene.states[0], {}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        self._begun += self._step == 0
        self._step += 1
        states, rewards, terminated, truncated = self._scene
        last = self._step == len(rewards)
        reward = rewards[self._step - 1]
        return states[self._step], reward, last and terminated, last and truncated, {}


def _heights(values: FloatArray) -> FloatArray:
    waves = np.sin(3 * np.asarray(values, dtype=float))
    return waves - waves.min(axis=-1, keepdims=True)


def restless(values: FloatArray) -> FloatArray:
    """A policy so sensitive to the values that acting on the wrong ones soon shows.

    It usually rules one action out. It is continuous, so that rounding does no harm.
    """
    heights = _heights(values)
    heights += np.maximum(0.5 - heights.max(axis=-1, keepdims=True), 0)
    return heights / heights.sum(axis=-1, keepdims=True)


def ruled_out(values: FloatArray) -> BoolArray:
    """Mark the actions to which `restless` gives no chance, however the values are rounded."""
    heights = _heights(values)
    ranked = np.sort(heights, axis=-1)
    return (heights == 0) & (ranked[..., 1:2] > 0.01) & (ranked[..., -1:] > 0.51)


def row_numbers(shape: tuple[int, ...]) -> dict[State, int]:
    """Number the states of a table of this shape. A state is a tuple if it has several parts."""
    return {s if len(s) > 1 else s[0]: row for row, s in enumerate(np.ndindex(shape))}


class Witness:
    """An approximator that takes each target as its new value, and writes the update down."""

    def __init__(self, name: int, start: FloatArray, log: list[tuple[int, int, int, float]]):
        self._name, self._log = name, log
        self._rows = row_numbers(start.shape[:-1])
        self._values = start.reshape(len(self._rows), -1).copy()

    def predict(self, state: State) -> FloatArray:
        return self._values[self._row(state)].copy()

    def update(self, state: State, action: int, target: float) -> None:
        if np.ndim(target) or action not in range(self._values.shape[1]):
            raise ValueError(f"update takes an action and one target, not {action!r}, {target!r}")
        row, column = self._row(state), int(action)
        self._values[row, column] = target
        self._log.append((self._name, row, column, float(target)))

    def _row(self, state: State) -> int:
        try:
            return self._rows[state]
        except (KeyError, TypeError):
            raise ValueError(f"{state!r} is not a state of this environment") from None


class Stage(Recorder):
    """A recording environment, with one witness for each table of starting values."""

    def __init__(self, env: gymnasium.Env[Any, Any], seed: int, start: FloatArray) -> None:
        super().__init__(env, seed, max_steps=20_000)
        self._log: list[tuple[int, int, int, float]] = []
        self._seeds: list[int] = []
        self.witnesses = [Witness(name, table, self._log) for name, table in enumerate(start)]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        if seed is not None:
            self._seeds.append(seed)
        return super().reset()

    def testimony(self) -> tuple[object, FloatArray, int]:
        """Return the record, the updates, and how many resets repeated a seed."""
        updates = np.array(self._log, dtype=float).reshape(-1, 4)
        return self.record(), updates, len(self._seeds) - len(set(self._seeds))


def teach(
    approximator: Approximator, lessons: Iterable[tuple[State, int, float]], states: list[State]
) -> list[list[FloatArray]]:
    """Return the predictions for `states` at first, and again after each lesson."""
    history = [[np.array(approximator.predict(state)) for state in states]]
    for lesson in lessons:
        approximator.update(*lesson)
        history.append([np.array(approximator.predict(state)) for state in states])
    return history


def shares_memory(approximator: Approximator, state: State) -> bool:
    """Whether `predict` hands out the approximator's own storage, before an update or after."""
    for target in (5.0, -7.0):
        given = approximator.predict(state)
        before = np.array(given)
        with suppress(TypeError, ValueError):  # it may be a tuple, or read-only
            given[0] += 1
        kept = np.array(given)
        if not np.array_equal(approximator.predict(state), before):
            return True
        approximator.update(state, 1, target)
        if not np.array_equal(given, kept):
            return True
    return False
