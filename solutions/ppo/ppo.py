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
        ### BEGIN SOLUTION
        chances = self.network(observations).softmax(dim=1)
        return torch.multinomial(chances, 1).squeeze(1)
        ### END SOLUTION

    def evaluate(self, observations: Tensor, actions: Tensor) -> tuple[Tensor, Tensor]:
        """Return each row's log π(action) and entropy, both of shape (rows,), with gradients."""
        ### BEGIN SOLUTION
        logs = self.network(observations).log_softmax(dim=1)
        return logs.gather(1, actions.unsqueeze(1)).squeeze(1), -(logs.exp() * logs).sum(dim=1)
        ### END SOLUTION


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
        ### BEGIN SOLUTION
        means = self.network(observations)
        return (means + self.log_std.exp() * torch.randn_like(means)).detach()
        ### END SOLUTION

    def evaluate(self, observations: Tensor, actions: Tensor) -> tuple[Tensor, Tensor]:
        """Return each row's log density and entropy, both of shape (rows,), with gradients."""
        ### BEGIN SOLUTION
        z = (actions - self.network(observations)) / self.log_std.exp()
        log_scale = (self.log_std + math.log(2 * math.pi) / 2).sum()
        return -z.square().sum(dim=1) / 2 - log_scale, (log_scale + z.shape[1] / 2).expand(len(z))
        ### END SOLUTION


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
    ### BEGIN SOLUTION
    space, rows = env.action_space, []
    for _ in range(steps):
        with torch.inference_mode():
            drawn = policy.sample(torch.from_numpy(observation[None])).numpy()[0]
        played = drawn.clip(space.low, space.high) if isinstance(space, gym.spaces.Box) else drawn
        following, reward, terminated, truncated, _ = env.step(played)
        rows.append(
            (observation, drawn, np.float32(float(reward)), following, terminated, truncated)
        )
        observation = env.reset()[0] if terminated or truncated else following
    columns = (torch.from_numpy(np.array(column)) for column in zip(*rows, strict=True))
    return Rollout(*columns), observation
    ### END SOLUTION


def gae(
    rollout: Rollout, values: Tensor, next_values: Tensor, gamma: float, lam: float
) -> tuple[Tensor, Tensor]:
    """Return each step's advantage, not normalised, and its return: the advantage plus the value.

    All have shape (steps,). `values` and `next_values` are the critic's, of the observations and
    the next observations. A terminated step has no future, even if it is also truncated. One that
    is only truncated has, and so has the rollout's last. No advantage takes in anything from a
    later episode. `gamma` and `lam` are from 0 to 1. Change no argument.
    """
    ### BEGIN SOLUTION
    errors = (rollout.rewards + gamma * next_values * ~rollout.terminated - values).tolist()
    ends = (rollout.terminated | rollout.truncated).tolist()
    backwards = [0.0]
    for error, ended in zip(errors[::-1], ends[::-1], strict=True):
        backwards.append(error if ended else error + gamma * lam * backwards[-1])
    advantages = torch.tensor(backwards[:0:-1])
    return advantages, advantages + values
    ### END SOLUTION


def clipped_loss(
    log_probs: Tensor, old_log_probs: Tensor, advantages: Tensor, clip: float
) -> Tensor:
    """Return minus the mean clipped objective: one number, with a gradient in `log_probs`.

    The tensors have shape (rows,), and log-probabilities may be as low as -1000. `clip` is any
    positive number. Use the advantages as they are. Change no argument.
    """
    ### BEGIN SOLUTION
    ratios = (log_probs - old_log_probs).exp()
    return -torch.minimum(ratios * advantages, ratios.clamp(1 - clip, 1 + clip) * advantages).mean()
    ### END SOLUTION


def ppo_loss(policy: nn.Module, critic: nn.Module, batch: Batch, settings: Settings) -> Tensor:
    """Return one number, with gradients for the policy and the critic. Change no argument.

    It is `clipped_loss`, plus `value_weight` times the mean of (value - return)², minus
    `entropy_weight` times the mean entropy. `critic(observations)` has shape (rows, 1).
    First normalise this batch's advantages: subtract their mean, and divide by their standard
    deviation (by n or n - 1) plus 1e-8. There are at least two, and they may all be equal.
    """
    ### BEGIN SOLUTION
    log_probs, entropies = policy.evaluate(batch.observations, batch.actions)
    spread, centre = torch.std_mean(batch.advantages)
    normalised = (batch.advantages - centre) / (spread + 1e-8)
    loss = clipped_loss(log_probs, batch.old_log_probs, normalised, settings.clip)
    value_loss = nn.functional.mse_loss(critic(batch.observations).squeeze(1), batch.returns)
    return loss + settings.value_weight * value_loss - settings.entropy_weight * entropies.mean()
    ### END SOLUTION


def update(
    policy: nn.Module, critic: nn.Module, optimizer: Optimizer, batch: Batch, settings: Settings
) -> None:
    """Make `epochs` passes over the batch, each in a fresh random order, from any generator.

    A pass uses every row once, in minibatches of `minibatch_size`, which divides the rows. For
    each, take one step of `optimizer`, which holds the parameters of both modules, on the gradient
    of that minibatch's `ppo_loss` alone: an old gradient may be there when you start. Before the
    step, scale the gradient of all the parameters together to a norm of at most `max_grad_norm`.
    """
    ### BEGIN SOLUTION
    parameters = [*policy.parameters(), *critic.parameters()]
    for _ in range(settings.epochs):
        for rows in torch.randperm(len(batch.actions)).split(settings.minibatch_size):
            loss = ppo_loss(policy, critic, Batch(*(field[rows] for field in batch)), settings)
            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(parameters, settings.max_grad_norm, foreach=True)
            optimizer.step()
    ### END SOLUTION


def train(
    env: Env, policy: nn.Module, critic: nn.Module, optimizer: Optimizer, settings: Settings
) -> None:
    """Reset `env`. Then, `iterations` times, collect `rollout_steps` steps and `update` on them.

    An episode carries on from one rollout into the next. A batch's old log-probabilities,
    advantages and returns come from the modules as they were when it was collected.
    """
    ### BEGIN SOLUTION
    observation, _ = env.reset()
    for _ in range(settings.iterations):
        rollout, observation = collect_rollout(env, policy, observation, settings.rollout_steps)
        with torch.no_grad():
            old_log_probs, _ = policy.evaluate(rollout.observations, rollout.actions)
            values = critic(rollout.observations).squeeze(1)
            next_values = critic(rollout.next_observations).squeeze(1)
        advantages, returns = gae(rollout, values, next_values, settings.gamma, settings.lam)
        batch = Batch(rollout.observations, rollout.actions, old_log_probs, advantages, returns)
        update(policy, critic, optimizer, batch, settings)
    ### END SOLUTION
