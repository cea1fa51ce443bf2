"""PPO's mathematics in NumPy and double precision (Schulman et al., 2016 and 2017)."""

import numpy as np
from _shared.targets import td_target
from ppo_types import Batch, Rollout, Settings

from rlgrade_tools.arrays import FloatArray as Array


def categorical(observations: Array, actions: Array, weight: Array) -> Array:
    """The log-probabilities and the entropies, for a linear network. So too `gaussian`."""
    logits = observations @ weight.T
    logs = logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)
    return np.array([logs[range(len(logs)), actions.astype(int)], -np.vecdot(np.exp(logs), logs)])


def gaussian(observations: Array, actions: Array, weight: Array, log_std: Array) -> Array:
    means = observations @ weight.T
    scale = np.log(2 * np.pi) + 2 * log_std + np.zeros_like(means)
    squares = (actions - means) ** 2 * np.exp(-2 * log_std)
    return np.array([-(squares + scale), 1 + scale]).sum(axis=2) / 2


def advantages(steps: Rollout, values: Array, futures: Array, gamma: float, lam: float) -> Array:
    """Each step's discounted sum of the TD errors from there to the end of its episode."""
    errors = td_target(steps.rewards, futures, steps.terminated, gamma) - values
    ended = steps.terminated | steps.truncated
    episode, t = np.cumsum(ended) - ended, np.arange(len(errors))
    weights = np.triu((gamma * lam) ** np.abs(t - t[:, None]) * (episode == episode[:, None]))
    return weights @ np.asarray(errors)


def clipped(log_probs: Array, old: Array, gains: Array, clip: float) -> float:
    ratios = np.exp(np.subtract(log_probs, old, dtype=float))
    capped = np.where(gains > 0, np.minimum(ratios, 1 + clip), np.maximum(ratios, 1 - clip))
    return -float(np.mean(capped * gains))


def toy(weights: Array, observations: Array, actions: Array) -> tuple[Array, Array, Array]:
    """The log-probabilities and entropies of a `ToyPolicy`, and a linear critic's values."""
    scores, values = np.asarray(weights, dtype=float) @ np.asarray(observations).T
    return np.sin(scores + actions) - 1, np.cos(scores) + 1, values


def loss(weights: Array, batch: Batch, settings: Settings, ddof: int) -> float:
    log_probs, entropies, values = toy(weights, batch.observations, batch.actions)
    gains = np.asarray(batch.advantages, dtype=float)
    gains = (gains - gains.mean()) / (gains.std(ddof=ddof) + 1e-8)
    total = clipped(log_probs, batch.old_log_probs, gains, settings.clip)
    total += settings.value_weight * float(np.mean((values - batch.returns) ** 2))
    return total - settings.entropy_weight * float(entropies.mean())
