"""Small stand-ins that note what your code does with them. The checks use them, and you may too."""

from typing import Any

import gymnasium as gym
import numpy as np
import torch
from torch import Tensor, nn


def linear(weight: Any) -> nn.Linear:
    """Return the network whose output is `observations @ weight.T`."""
    layer = nn.Linear(*np.shape(weight)[::-1], bias=False)
    layer.weight = nn.Parameter(torch.tensor(weight, dtype=torch.float32))
    return layer


class ScriptedEnv(gym.Env[Any, Any]):
    """Step t gives `nexts[t]`, `rewards[t]` and `endings[t]`, whatever the action.

    A reset just before step t gives `starts[t]`. There are three actions, or with `bounds`, a Box.
    """

    def __init__(self, starts: Any, nexts: Any, rewards: Any, endings: Any, bounds: Any = None):
        self._starts, self._nexts = np.float32(starts), np.float32(nexts)
        self._rewards, self._endings = rewards, endings
        self._running = self._just_reset = False
        self.observation_space = gym.spaces.Box(-np.inf, np.inf, np.shape(starts)[1:])
        self.action_space = (
            gym.spaces.Discrete(3)
            if bounds is None
            else gym.spaces.Box(*np.array(bounds, dtype=np.float32))
        )
        self.played: list[Any] = []

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        if self._running and not self._just_reset:
            raise RuntimeError("env.reset() was called in the middle of an episode")
        self._running = self._just_reset = True
        return np.array(self._starts[len(self.played)]), {}

    def step(self, action: Any) -> Any:
        step, space = len(self.played), self.action_space
        if not self._running:
            raise RuntimeError("no episode is running: call env.reset() before env.step()")
        if step == len(self._rewards):
            raise RuntimeError(f"more than {step} steps were taken")
        if np.shape(action) != space.shape or not (space.shape or space.contains(action)):
            raise ValueError(f"{action!r} is not an action of {space}")
        self.played.append(action.tolist() if hasattr(action, "tolist") else action)
        terminated, truncated = map(bool, self._endings[step])
        self._running, self._just_reset = not (terminated or truncated), False
        return np.array(self._nexts[step]), float(self._rewards[step]), terminated, truncated, {}


class ToyPolicy(nn.Module):
    """It has a policy's two methods, but its numbers are made up, and belong to no distribution.

    It draws one of three actions, or with `size`, that many numbers. `draws` notes each.
    """

    def __init__(self, weight: Any, size: int = 0) -> None:
        super().__init__()
        self.network, self._size = linear([weight]), size
        self.draws: list[tuple[Any, Any]] = []

    def sample(self, observations: Tensor) -> Tensor:
        rows = self.network(observations).shape[:-1]
        actions = 3 * torch.randn(*rows, self._size) if self._size else torch.randint(3, rows)
        drawn = actions.reshape(-1, self._size) if self._size else actions.reshape(-1)
        self.draws += zip(torch.atleast_2d(observations).tolist(), drawn.tolist(), strict=True)
        return actions

    def evaluate(self, observations: Tensor, actions: Tensor) -> tuple[Tensor, Tensor]:
        score = self.network(observations)[..., 0]
        first = actions[..., 0] if self._size else actions
        return torch.sin(score + first) - 1, torch.cos(score) + 1


class NotingSGD(torch.optim.SGD):
    """SGD for a `ToyPolicy` and a `linear` critic. For each step, `steps` notes four things.

    They are the observations whose values were learned from, the weights, their gradient, and
    how many steps `env` had taken.
    """

    def __init__(self, policy: nn.Module, critic: nn.Module, env: ScriptedEnv | None = None):
        self._weights = [*policy.parameters(), *critic.parameters()]
        super().__init__(self._weights, lr=0.1)
        self.steps: list[tuple[Any, ...]] = []
        self._env, self._rows = env, []
        critic.register_forward_hook(self._watch)
        for weight in self._weights:
            weight.grad = torch.ones_like(weight)  # As if left from an earlier update.

    def _watch(self, critic: nn.Module, inputs: tuple[Tensor], values: Tensor) -> None:
        if values.requires_grad:
            rows = torch.atleast_2d(inputs[0]).detach()
            values.register_hook(lambda slope: self._rows.append(rows[slope.ravel() != 0]))

    def step(self, closure: Any = None) -> Any:
        loss = closure and closure()
        weights = torch.cat(self._weights).detach()
        gradient = torch.cat(
            [0 * each if each.grad is None else each.grad for each in self._weights]
        )
        rows = torch.cat([torch.empty(0, weights.shape[1]), *self._rows])
        self.steps.append((rows, weights, gradient, len(self._env.played) if self._env else 0))
        self._rows = []
        super().step()
        return loss
