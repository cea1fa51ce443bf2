"""The interface that action-value approximators share, and one that is a neural network."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import gymnasium
import numpy as np

from rlgrade_tools.arrays import FloatArray
from rlgrade_tools.network import Adam, Network

State = Any  # whatever the environment observes, such as 36 or (14, 10, 0)
Env = gymnasium.Env[State, int]
Policy = Callable[[FloatArray], FloatArray]  # from a state's values to its actions' probabilities


class Approximator(Protocol):
    """Anything that learns a number for each state and action."""

    def predict(self, state: State) -> FloatArray:
        """Return a new array with the value of each action in `state`."""

    def update(self, state: State, action: int, target: float) -> None:
        """Move the value of `action` in `state` towards `target`."""


@dataclass(frozen=True)
class _Example:
    """All that the buffer knows of one state."""

    inputs: FloatArray
    outputs: FloatArray  # for each action, the mean of its recent targets
    recent: list[deque[float]]


class NetworkApproximator:
    """A network from `features(state)` to the action values, trained from a replay buffer.

    `sizes` runs from the number of features, through the hidden layers, to the number of actions.
    Each update stores its target and takes one Adam step, on that state and on others from the
    buffer, so that learning about one state does not wipe out the rest.

    The buffer holds targets, and these go stale as values change. So it keeps only the newest
    `memory` for each state and action: 1 suits a deterministic world, and more averages noise
    away. It grows with the number of distinct states, which must be hashable.

    An action that has no target yet is trained towards `initial`. Left alone, it would inherit a
    disaster from a similar state, and might never be tried.
    """

    def __init__(
        self,
        features: Callable[[State], FloatArray],
        sizes: Sequence[int],
        rng: np.random.Generator,
        initial: float = 0.0,
        memory: int = 1,
        learning_rate: float = 0.001,
        batch_size: int = 32,
    ) -> None:
        if memory < 1 or batch_size < 1:
            raise ValueError(f"memory ({memory}) and batch_size ({batch_size}) must be at least 1")
        self.features, self.rng, self.initial = features, rng, initial
        self.memory, self.batch_size = memory, batch_size
        self.network = Network(sizes, rng, activation="elu", output_scale=0.0)
        self.optimizer = Adam(self.network, learning_rate)
        self._by_state: dict[State, _Example] = {}
        self._buffer: list[_Example] = []

    def predict(self, state: State) -> FloatArray:
        """Return a new array with the value of each action in `state`."""
        return self.initial + self.network(self.features(state))

    def update(self, state: State, action: int, target: float) -> None:
        """Store the target, and take one step of learning."""
        if not np.isfinite(target):
            raise ValueError(f"the target for state {state}, action {action} is {target}")
        example = self._example(state)
        recent = example.recent[action]
        recent.append(target - self.initial)
        example.outputs[action] = sum(recent) / len(recent)

        replayed = self.rng.integers(len(self._buffer), size=self.batch_size - 1).tolist()
        batch = [example, *(self._buffer[i] for i in replayed)]
        trace = self.network.trace([one.inputs for one in batch])
        misses = trace[-1] - [one.outputs for one in batch]
        self.optimizer.step(self.network.backward_from(trace, misses))

    def _example(self, state: State) -> _Example:
        if state not in self._by_state:
            actions = self.network.sizes[-1]
            recent: list[deque[float]] = [deque(maxlen=self.memory) for _ in range(actions)]
            example = _Example(np.array(self.features(state)), np.zeros(actions), recent)
            self._by_state[state] = example
            self._buffer.append(example)
        return self._by_state[state]
