"""Train on CartPole-v1 with your pieces: Double DQN, DQN, and DQN with no target network."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from matplotlib.colors import SymLogNorm
from tqdm import tqdm

from rlgrade_tools import model_file, plots
from rlgrade_tools.dqn_loop import Env, Learner, Pieces, Settings, train
from rlgrade_tools.network import Network

METHODS = {"double": "Double DQN", "plain": "DQN", "no_target": "DQN, no target network"}
SEEDS = range(5)
STEPS = 30_000
GAMMA = 0.99
TAU = 0.02
SETTINGS = Settings(learning_rate=0.01, batch_size=64, warmup=1000, update_every=3, target_every=1)
VALIDATE_EVERY = 1000
VALIDATION_EPISODES = 30
TEST_EPISODES = 100

# Position, velocity, angle and angular velocity, divided by these, lie roughly from -1 to 1.
SCALE = np.array([2.4, 2.0, 0.21, 2.0])


@dataclass(frozen=True)
class Run:
    """One training run. The curves have a point for every `VALIDATE_EVERY` steps."""

    best: Network
    validation_steps: list[float]
    start_values: list[float]
    test_steps: float


def cart_pole() -> Env:
    """Return CartPole-v1 with its observations scaled."""
    space = gym.spaces.Box(-np.inf, np.inf, (4,), dtype=np.float64)
    return gym.wrappers.TransformObservation(gym.make("CartPole-v1"), lambda x: x / SCALE, space)


def pieces(student: Any, method: str) -> Pieces:
    """Plug your code into the loop. The methods differ only in their targets."""
    targets: dict[str, Callable[..., Any]] = {
        "double": lambda batch, online, target: student.double_dqn_targets(
            batch, online, target, GAMMA
        ),
        "plain": lambda batch, online, target: student.dqn_targets(batch, target, GAMMA),
        "no_target": lambda batch, online, target: student.dqn_targets(batch, online, GAMMA),
    }
    return Pieces(
        buffer=student.ReplayBuffer(20_000),
        epsilon=lambda step: student.exploration_rate(step, 1.0, 0.3, SETTINGS.warmup, 8000),
        targets=targets[method],
        # A fall costs about 100. A smaller delta would discount those rare errors as outliers.
        loss_gradient=partial(student.loss_gradient, delta=100.0),
        update_target=lambda target, online: student.update_target(target, online, TAU),
    )


def mean_steps(network: Network, episodes: int, rng: np.random.Generator) -> float:
    """Return how long the greedy policy lasts, over episodes that it has never seen."""
    # All at once: a hundred episodes in step cost little more than one.
    envs: Any = gym.make_vec("CartPole-v1", episodes, vectorization_mode="vector_entry_point")
    states, _ = envs.reset(seed=int(rng.integers(2**31)))
    playing, steps = np.ones(episodes, dtype=bool), 0
    while playing.any():
        steps += int(playing.sum())
        states, _, terminated, truncated, _ = envs.step(network(states / SCALE).argmax(axis=1))
        playing &= ~(terminated | truncated)
    return steps / episodes


def train_one(student: Any, method: str, seed: int, bar: "tqdm[Any]") -> Run:
    """Train, keep the network that did best in validation, and test that one afresh."""
    rng, validation_rng, test_rng = np.random.default_rng(seed).spawn(3)
    learner = Learner(Network([4, 64, 2], rng, "tanh"), pieces(student, method), SETTINGS, rng)
    networks: list[Network] = []

    def watch(step: int) -> None:
        learner.optimizer.learning_rate = SETTINGS.learning_rate * (1 - step / STEPS)
        if step % VALIDATE_EVERY == 0:
            networks.append(learner.online.copy())
            bar.update(VALIDATE_EVERY)

    train(cart_pole(), learner, STEPS, watch)
    scores = [mean_steps(network, VALIDATION_EPISODES, validation_rng) for network in networks]
    best = networks[max(range(len(scores)), key=lambda index: (scores[index], index))]
    values = [float(network(np.zeros(4)).max()) for network in networks]
    return Run(best, scores, values, mean_steps(best, TEST_EPISODES, test_rng))


def draw_learning(runs: dict[str, list[Run]], path: Path) -> None:
    """Draw what each method achieves beside what it believes."""
    figure, (achieved, believed) = plots.panels(1, 2)
    thousands = np.arange(VALIDATE_EVERY, STEPS + 1, VALIDATE_EVERY) / 1000
    for method, label in METHODS.items():
        # Or it would hide Double DQN's line.
        style = "--" if method == "plain" else "-"
        scores = [run.validation_steps for run in runs[method]]
        plots.band(achieved, thousands, scores, label, ls=style)
        plots.band(believed, thousands, [run.start_values for run in runs[method]], ls=style)
    believed.axhline(1 / (1 - GAMMA), color="grey", ls=":", label="the most that any policy earns")
    achieved.set(title="What it achieves", ylabel="steps survived, acting greedily", ylim=(0, 510))
    believed.set(title="What it believes", ylabel="max Q, upright and at rest")
    for panel in (achieved, believed):
        panel.set_xlabel("training steps (thousands)")
    figure.legend(loc="outside lower center", ncols=4, frameon=False)
    plots.save(figure, path)


def draw_network(network: Network, path: Path) -> None:
    """Draw the values and the policy over the pole's states, with the cart at rest mid-track."""
    angles, spins = np.meshgrid(np.linspace(-12, 12, 121), np.linspace(-120, 120, 121))
    states = np.zeros((*angles.shape, 4))
    states[..., 2], states[..., 3] = np.radians(angles), np.radians(spins)
    q_values = network(states / SCALE)
    preference = q_values[..., 1] - q_values[..., 0]
    limit = np.abs(preference).max()
    # Logarithmic, or the small gaps near upright would all be white.
    scale = SymLogNorm(0.1, vmin=-limit, vmax=limit)

    figure, (value, policy) = plots.panels(1, 2)
    drawn = value.pcolormesh(angles, spins, q_values.max(axis=-1))
    figure.colorbar(drawn, label="max Q")
    drawn = policy.pcolormesh(angles, spins, preference, cmap="RdBu", norm=scale)
    figure.colorbar(drawn, label="Q(right) − Q(left)", format="%g")
    policy.contour(angles, spins, preference, levels=[0], colors="black", linewidths=1)
    for panel, title in ((value, "Value"), (policy, "Policy: red pushes left, blue right")):
        panel.set(title=title, xlabel="lean to the right (°)", ylabel="angular velocity (°/s)")
    plots.save(figure, path)


def print_scores(runs: dict[str, list[Run]]) -> None:
    print(f"{'Mean steps survived':46}" + "".join(f"{f'seed {seed}':>8}" for seed in SEEDS))
    for method, label in METHODS.items():
        best = "".join(f"{run.test_steps:8.0f}" for run in runs[method])
        last = "".join(f"{run.validation_steps[-1]:8.0f}" for run in runs[method])
        print(f"{label:23}{'best network, tested':23}{best}")
        print(f"{'':23}{'last network, validated':23}{last}")


def run(student: Any, out: Path) -> dict[str, Any]:
    """Write the figures and the first seed's Double DQN network, and return the results."""
    with tqdm(
        total=len(METHODS) * len(SEEDS) * STEPS, unit="step", unit_scale=True, disable=None
    ) as bar:
        runs = {}
        for method, label in METHODS.items():
            bar.set_description(label)
            runs[method] = [train_one(student, method, seed, bar) for seed in SEEDS]
    print_scores(runs)
    first = runs["double"][0]
    draw_learning(runs, out / "learning.png")
    draw_network(first.best, out / "network.png")
    model_file.save(out / "double_dqn.npz", first.best, extras={"observation_scale": SCALE})
    return {
        "test_mean_steps": [run.test_steps for run in runs["double"]],
        "methods": {
            method: {
                "test_mean_steps": [run.test_steps for run in runs[method]],
                "last_validation_steps": [run.validation_steps[-1] for run in runs[method]],
                "highest_start_value": [max(run.start_values) for run in runs[method]],
                "last_start_value": [run.start_values[-1] for run in runs[method]],
            }
            for method in METHODS
        },
    }
