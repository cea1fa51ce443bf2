"""Pull-up: teach a simulated gymnast to move, by searching over policies."""

from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv

from rlgrade_envs.gymnast import ANGLES, HIGH, LOW, SPEEDS, STRENGTH, SWING
from rlgrade_tools.arrays import FloatArray

Envs = VectorEnv[Any, Any, Any]

# The checks rely on these constants: leave them as they are.
# The controller's gains for elbow, shoulder, hip and knee.
KP = np.array([250.0, 250.0, 200.0, 80.0])  # N m / rad
KD = np.array([4.0, 15.0, 15.0, 4.0])  # N m s / rad

# Four joints, each with a weight for three features and a bias.
PARAMETER_COUNT = 16
START_STD = 1.0
MIN_STD = 0.1
ELITES = 8


def joint_torques(
    targets: FloatArray,
    angles: FloatArray,
    speeds: FloatArray,
    kp: FloatArray,
    kd: FloatArray,
    strength: FloatArray,
) -> FloatArray:
    """Return the torques of a PD controller with limited strength, shape (bodies, joints).

    `targets`, `angles` and `speeds` have shape (bodies, joints); `kp`, `kd` and `strength`
    are positive, with shape (joints,). Each torque is `kp` times the angle still to go, less `kd`
    times the speed, and that total is limited to its joint's strength in either direction. Joints
    cannot turn full circle, so do not wrap angles. Leave the arguments unchanged.
    """
    ### BEGIN SOLUTION
    wanted = kp * (targets - angles) - kd * speeds
    return np.clip(wanted, -strength, strength)
    ### END SOLUTION


def target_angles(
    parameters: FloatArray, features: FloatArray, low: FloatArray, high: FloatArray
) -> FloatArray:
    """Return the pose that each body's own policy aims for, shape (bodies, joints).

    `features` has shape (bodies, F), and `low` < `high` have shape (joints,), for any sizes.
    Row i of `parameters`, shape (bodies, joints * (F + 1)), is the policy of body i: the first
    joint's F weights and then its bias, the second joint's F weights and then its bias, and so on.

    A joint's drive is its weights' dot product with the body's features, plus its bias. The tanh
    of the drive is mapped linearly from [-1, 1] onto the joint's [low, high]. A drive may be in
    the thousands. Leave the arguments unchanged.
    """
    ### BEGIN SOLUTION
    table = parameters.reshape(len(features), len(low), -1)
    drives = np.einsum("bjf,bf->bj", table[:, :, :-1], features) + table[:, :, -1]
    return low + (high - low) * (np.tanh(drives) + 1) / 2
    ### END SOLUTION


def act(parameters: FloatArray, observations: FloatArray) -> FloatArray:
    """Return each gymnast's action under its own row of `parameters`. Leave this as it is."""
    targets = target_angles(parameters, observations[:, SWING], LOW, HIGH)
    angles, speeds = observations[:, ANGLES], observations[:, SPEEDS]
    return joint_torques(np.asarray(targets), angles, speeds, KP, KD, STRENGTH) / STRENGTH


def rollout_returns(
    envs: Envs, policy: Callable[[FloatArray], FloatArray], gamma: float
) -> FloatArray:
    """Play one episode in each of `envs`, and return the discounted returns, shape (num_envs,).

    Call `envs.reset()` once, with no seed. At every step, `policy` maps the latest observations
    of all environments to their actions. The reward of step t = 0, 1, ... has weight gamma**t,
    where 0 <= gamma <= 1.

    An episode ends at the step that terminates or truncates it, and that step's reward counts.
    Episodes end at different times and may be of any length. An environment that has finished
    starts again by itself: nothing it does from then on counts. Stop as soon as all have finished.
    """
    ### BEGIN SOLUTION
    observations, _ = envs.reset()
    totals = np.zeros(envs.num_envs)
    playing = np.ones(envs.num_envs, dtype=bool)
    weight = 1.0
    while playing.any():
        observations, rewards, terminated, truncated, _ = envs.step(policy(observations))
        totals += weight * rewards * playing
        playing &= ~(terminated | truncated)
        weight *= gamma
    return totals
    ### END SOLUTION


def refit(
    samples: FloatArray, scores: FloatArray, elites: int, min_std: float
) -> tuple[FloatArray, FloatArray]:
    """Return the mean and standard deviation, each of shape (D,), of the best samples.

    `samples` has shape (population, D) and `scores` has shape (population,). Keep exactly the
    `elites` rows that score highest, 1 <= elites <= population, breaking ties as you like. Scores
    may be negative. The standard deviation is the maximum-likelihood one (it divides by
    `elites`), and wherever it is below `min_std` it is raised to `min_std`. Leave the arguments
    unchanged.
    """
    ### BEGIN SOLUTION
    best = samples[np.argsort(scores)[-elites:]]
    return best.mean(axis=0), np.maximum(best.std(axis=0), min_std)
    ### END SOLUTION


def cross_entropy_method(
    score: Callable[[FloatArray], FloatArray],
    mean: FloatArray,
    std: FloatArray,
    population: int,
    elites: int,
    min_std: float,
    generations: int,
    rng: np.random.Generator,
) -> tuple[FloatArray, FloatArray]:
    """Search for a vector that scores highly. Return the final mean and every score seen.

    `mean` and `std`, shape (D,), describe the first Gaussian, even where `std` is below `min_std`;
    leave those arrays unchanged. Each of the `generations` >= 1 draws `population` new samples
    from the current Gaussian, with every entry independent and none clipped. It calls `score`
    exactly once, on the whole (population, D) array, and replaces the Gaussian by the `refit` of
    those samples alone. Every call makes new draws, in any order, from `rng` or from any other
    generator.

    Return the mean after the last refit, shape (D,), and the scores as `score` gave them, shape
    (generations, population).
    """
    ### BEGIN SOLUTION
    history = np.empty((generations, population))
    for generation in range(generations):
        samples = mean + std * rng.standard_normal((population, len(mean)))
        history[generation] = score(samples)
        mean, std = refit(samples, history[generation], elites, min_std)
    return mean, history
    ### END SOLUTION


def learn(envs: Envs, generations: int, rng: np.random.Generator) -> tuple[FloatArray, FloatArray]:
    """Search for parameters of `act` that do well in `envs`, by the cross-entropy method.

    Start from a mean of 0 and a standard deviation of START_STD in each of PARAMETER_COUNT
    entries, and use ELITES and MIN_STD. The population is `envs.num_envs`: sample i is scored by
    the undiscounted return of one episode in environment i. Play no other episodes. `envs` observe
    and act like gymnasts, but may have any task. Every call makes new draws, from `rng` or from
    any other generator.

    Return what `cross_entropy_method` returns: the parameters and every score seen.
    """

    ### BEGIN SOLUTION
    def episode_returns(candidates: FloatArray) -> FloatArray:
        return rollout_returns(envs, lambda seen: act(candidates, seen), gamma=1.0)

    centre, spread = np.zeros(PARAMETER_COUNT), np.full(PARAMETER_COUNT, START_STD)
    return cross_entropy_method(
        episode_returns, centre, spread, envs.num_envs, ELITES, MIN_STD, generations, rng
    )
    ### END SOLUTION
