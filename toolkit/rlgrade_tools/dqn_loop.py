"""The DQN training loop (Mnih et al., 2015). Each decision in it is a piece that you supply."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import gymnasium as gym
import numpy as np

from rlgrade_tools.arrays import BoolArray, FloatArray, IntArray
from rlgrade_tools.network import Adam, Network

Env = gym.Env[Any, Any]


class Transition(NamedTuple):
    """One step. `terminated`: the task ended. `truncated`: a time limit ran out. Both may hold."""

    state: FloatArray
    action: int
    reward: float
    next_state: FloatArray
    terminated: bool
    truncated: bool


class Batch(NamedTuple):
    """Transitions, one to a row: states have shape (rows, features), the others (rows,)."""

    states: FloatArray
    actions: IntArray
    rewards: FloatArray
    next_states: FloatArray
    terminated: BoolArray
    truncated: BoolArray


class Buffer(Protocol):
    """A replay buffer. Of a sampled batch, the loop itself reads only `states` and `actions`."""

    def add(self, transition: Any, /) -> None: ...

    def sample(self, batch_size: int, rng: np.random.Generator, /) -> Any: ...


@dataclass(frozen=True)
class Pieces:
    """What the loop calls, with arguments by position."""

    buffer: Buffer
    # (steps so far) -> the chance of a random action
    epsilon: Callable[[int], float]
    # (batch, online, target) -> one target per row
    targets: Callable[[Any, Network, Network], FloatArray]
    # (Q-values, actions, targets) -> the loss, and its gradient in the Q-values
    loss_gradient: Callable[[FloatArray, IntArray, FloatArray], tuple[float, FloatArray]]
    # (target, online) -> changes `target`
    update_target: Callable[[Network, Network], object]


@dataclass(frozen=True)
class Settings:
    """When and how much to learn."""

    learning_rate: float = 1e-3
    batch_size: int = 64
    warmup: int = 1000  # steps before the first update
    update_every: int = 1  # steps between updates
    target_every: int = 100  # updates between calls of `update_target`
    max_gradient_norm: float = 10.0

    def __post_init__(self) -> None:
        for name in ("batch_size", "update_every", "target_every", "max_gradient_norm"):
            if not getattr(self, name) > 0:
                raise ValueError(f"{name} must be positive, not {getattr(self, name)}")


@dataclass(frozen=True)
class Episode:
    """A finished episode, and the learner's count of steps when it ended."""

    total_reward: float
    length: int
    terminated: bool
    step: int = 0


class Learner:
    """Trains `online` in place, from the transitions that it observes."""

    def __init__(
        self, online: Network, pieces: Pieces, settings: Settings, rng: np.random.Generator
    ) -> None:
        self.online = online
        self.target = online.copy()
        self.optimizer = Adam(online, settings.learning_rate)
        self.pieces = pieces
        self.settings = settings
        self.rng = rng
        self.steps = 0

    def act(self, state: FloatArray) -> int:
        """Return the action to take while training."""
        exploring = self.rng.random() < self.pieces.epsilon(self.steps)
        choices = self.online.sizes[-1]
        return int(self.rng.integers(choices) if exploring else self.online(state).argmax())

    def observe(self, transition: Any) -> None:
        """Store a transition, count one step, and update if it is time to."""
        self.pieces.buffer.add(transition)
        self.steps += 1
        if self.steps >= self.settings.warmup and self.steps % self.settings.update_every == 0:
            self.update()

    def update(self) -> float:
        """Take one gradient step on a sampled batch, and return the loss before it."""
        batch = self.pieces.buffer.sample(self.settings.batch_size, self.rng)
        targets = np.asarray(self.pieces.targets(batch, self.online, self.target), dtype=float)
        if targets.shape != (len(batch.states),):
            raise ValueError(f"{len(batch.states)} transitions got targets shaped {targets.shape}")
        trace = self.online.trace(batch.states)
        loss, output_gradient = self.pieces.loss_gradient(trace[-1], batch.actions, targets)
        gradient = self.online.backward_from(trace, output_gradient)
        norm = np.linalg.norm(gradient)
        if norm > self.settings.max_gradient_norm:
            gradient *= self.settings.max_gradient_norm / norm
        self.optimizer.step(gradient)
        if self.optimizer.steps % self.settings.target_every == 0:
            self.pieces.update_target(self.target, self.online)
        return float(loss)


def train(
    env: Env, learner: Learner, steps: int, watch: Callable[[int], object] | None = None
) -> list[Episode]:
    """Learn from `steps` more steps, starting a new episode. Return the episodes that finished.

    `watch(learner.steps)` is called after every step, and stops training by returning True.
    """
    first_action = _first_action(env, learner.online)
    episodes = []
    state = _vector(env.reset(seed=int(learner.rng.integers(2**31)))[0])
    total, length = 0.0, 0
    for _ in range(steps):
        action = learner.act(state)
        observation, reward, terminated, truncated, _ = env.step(first_action + action)
        next_state = _vector(observation)
        learner.observe(
            Transition(state, action, float(reward), next_state, bool(terminated), bool(truncated))
        )
        state, total, length = next_state, total + float(reward), length + 1
        if terminated or truncated:
            episodes.append(Episode(total, length, bool(terminated), learner.steps))
            state, total, length = _vector(env.reset()[0]), 0.0, 0
        if watch is not None and watch(learner.steps):
            break
    return episodes


def evaluate(
    env: Env, network: Network, episodes: int, seed: int, max_steps: int = 10_000
) -> list[Episode]:
    """Play greedily, without learning. `max_steps` ends an episode that `env` would not."""
    first_action = _first_action(env, network)
    played = []
    for episode in range(episodes):
        state, _ = env.reset(seed=seed if episode == 0 else None)
        total, length, terminated, truncated = 0.0, 0, False, False
        while not (terminated or truncated) and length < max_steps:
            action = first_action + int(network(state).argmax())
            state, reward, terminated, truncated, _ = env.step(action)
            total, length = total + float(reward), length + 1
        played.append(Episode(total, length, bool(terminated)))
    return played


def _vector(observation: Any) -> FloatArray:
    # A copy, because an environment may write each observation into the same array.
    return np.array(observation, dtype=float)


def _first_action(env: Env, network: Network) -> int:
    """Check that the network fits `env`, and return the action that its output 0 stands for."""
    actions, shape = env.action_space, env.observation_space.shape
    if not isinstance(actions, gym.spaces.Discrete):
        raise ValueError(f"DQN needs a Discrete action space, not {actions}")
    if shape is None or len(shape) != 1:
        raise ValueError("DQN needs vector observations: try gymnasium.wrappers.FlattenObservation")
    if (network.sizes[0], network.sizes[-1]) != (shape[0], actions.n):
        raise ValueError(f"{network} does not fit {shape[0]} features and {actions.n} actions")
    return int(actions.start)
