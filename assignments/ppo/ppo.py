"""Proximal policy optimization, from the policies to the training loop."""

import math

import gymnasium as gym
import numpy as np
import torch
from ppo_types import Batch, Rollout, Settings
from torch import Tensor, nn
from torch.optim import Optimizer

from rlgrade_tools.dqn_loop import Env


class CategoricalPolicy(nn.Module):
    """A softmax over `network(observations)`: logits of shape (rows, actions), within ±1000."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def sample(self, observations: Tensor) -> Tensor:
        """Return an action for each row, shape (rows,). Every draw is fresh, from any generator."""
        # TODO: about 2 lines.
        raise NotImplementedError("CategoricalPolicy.sample")

    def evaluate(self, observations: Tensor, actions: Tensor) -> tuple[Tensor, Tensor]:
        """Return each row's log π(action) and entropy, both of shape (rows,), with gradients."""
        # TODO: about 2 lines.
        raise NotImplementedError("CategoricalPolicy.evaluate")


class GaussianPolicy(nn.Module):
    """Actions of `size` independent normal numbers, with no bounds.

    Their means are `network(observations)`, of shape (rows, size). Their standard deviations are
    exp(`log_std`), which is learned too, and may be anything from -5 to 2.
    """

    def __init__(self, network: nn.Module, size: int) -> None:
        super().__init__()
        self.network = network
        self.log_std = nn.Parameter(torch.zeros(size))

    def sample(self, observations: Tensor) -> Tensor:
        """Return fresh draws from any generator, shape (rows, size). They carry no gradient."""
        # TODO: about 2 lines.
        raise NotImplementedError("GaussianPolicy.sample")

    def evaluate(self, observations: Tensor, actions: Tensor) -> tuple[Tensor, Tensor]:
        """Return each row's log density and entropy, both of shape (rows,), with gradients."""
        # TODO: about 3 lines.
        raise NotImplementedError("GaussianPolicy.evaluate")


def collect_rollout(
    env: Env, policy: nn.Module, observation: np.ndarray, steps: int
) -> tuple[Rollout, np.ndarray]:
    """Play `steps` >= 1 steps. Return them, and the observation from which to go on.

    `env` is in an episode, at `observation`, a float32 vector. Reset it after each step that
    terminates or truncates, the last one too, and at no other time. A row's next observation is
    the one that `env.step` gave. Here and below, a policy is any module with `sample` and
    `evaluate`: rely on nothing else of it. If `env.action_space` is a `gym.spaces.Box`, give the
    environment the action clipped to its `low` and `high`, but store the action as it was drawn.
    """
    # TODO: about 12 lines.
    raise NotImplementedError("collect_rollout")


def gae(
    rollout: Rollout, values: Tensor, next_values: Tensor, gamma: float, lam: float
) -> tuple[Tensor, Tensor]:
    """Return each step's advantage, not normalised, and its return: the advantage plus the value.

    All have shape (steps,). `values` and `next_values` are the critic's, of the observations and
    the next observations. A terminated step has no future, even if it is also truncated. One that
    is only truncated has, and so has the rollout's last. No advantage takes in anything from a
    later episode. `gamma` and `lam` are from 0 to 1. Change no argument.
    """
    # TODO: about 7 lines.
    raise NotImplementedError("gae")


def clipped_loss(
    log_probs: Tensor, old_log_probs: Tensor, advantages: Tensor, clip: float
) -> Tensor:
    """Return minus the mean clipped objective: one number, with a gradient in `log_probs`.

    The tensors have shape (rows,), and log-probabilities may be as low as -1000. `clip` is any
    positive number. Use the advantages as they are. Change no argument.
    """
    # TODO: about 2 lines.
    raise NotImplementedError("clipped_loss")


def ppo_loss(policy: nn.Module, critic: nn.Module, batch: Batch, settings: Settings) -> Tensor:
    """Return one number, with gradients for the policy and the critic. Change no argument.

    It is `clipped_loss`, plus `value_weight` times the mean of (value - return)², minus
    `entropy_weight` times the mean entropy. `critic(observations)` has shape (rows, 1).
    First normalise this batch's advantages: subtract their mean, and divide by their standard
    deviation (by n or n - 1) plus 1e-8. There are at least two, and they may all be equal.
    """
    # TODO: about 6 lines.
    raise NotImplementedError("ppo_loss")


def update(
    policy: nn.Module, critic: nn.Module, optimizer: Optimizer, batch: Batch, settings: Settings
) -> None:
    """Make `epochs` passes over the batch, each in a fresh random order, from any generator.

    A pass uses every row once, in minibatches of `minibatch_size`, which divides the rows. For
    each, take one step of `optimizer`, which holds the parameters of both modules, on the gradient
    of that minibatch's `ppo_loss` alone: an old gradient may be there when you start. Before the
    step, scale the gradient of all the parameters together to a norm of at most `max_grad_norm`.
    """
    # TODO: about 8 lines.
    raise NotImplementedError("update")


def train(
    env: Env, policy: nn.Module, critic: nn.Module, optimizer: Optimizer, settings: Settings
) -> None:
    """Reset `env`. Then, `iterations` times, collect `rollout_steps` steps and `update` on them.

    An episode carries on from one rollout into the next. A batch's old log-probabilities,
    advantages and returns come from the modules as they were when it was collected.
    """
    # TODO: about 10 lines.
    raise NotImplementedError("train")
