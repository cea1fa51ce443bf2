"""The records that your functions pass around. Leave this file as it is."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from torch import Tensor


class Rollout(NamedTuple):
    """Consecutive steps of play, a row for each. It may span several episodes."""

    observations: Tensor  # (steps, features), float32
    actions: Tensor  # (steps,) of int64, or (steps, size) of float32
    rewards: Tensor  # (steps,), float32
    next_observations: Tensor  # (steps, features), float32
    terminated: Tensor  # (steps,), bool
    truncated: Tensor  # (steps,), bool


class Batch(NamedTuple):
    """What an update learns from, a row for each step. No field carries a gradient."""

    observations: Tensor
    actions: Tensor
    old_log_probs: Tensor  # (rows,): of the actions, under the policy that took them
    advantages: Tensor  # (rows,)
    returns: Tensor  # (rows,): the critic's targets


class Settings(NamedTuple):
    iterations: int = 35
    rollout_steps: int = 1024
    gamma: float = 0.99
    lam: float = 0.95
    epochs: int = 10
    minibatch_size: int = 128
    clip: float = 0.2
    value_weight: float = 0.5
    entropy_weight: float = 0.0
    max_grad_norm: float = 0.5
