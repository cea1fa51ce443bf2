"""Trains your agent on 20 seeds, tests each network on fresh games, and compares discounts."""

import copy
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from rlgrade_tools import model_file, plots
from rlgrade_tools.arrays import FloatArray
from rlgrade_tools.cartpole import BatchRecorder, greedy_steps, make_envs, make_policy
from rlgrade_tools.network import Adam, Network

HIDDEN = [32]
GAMES = 64
GAMMA = 0.99
LEARNING_RATE = 0.025
MAX_STEPS = 500
MAX_ITERATIONS = 80
TRACK_END = 2.4

SEEDS = 20
TEST_GAMES = 100
SOLVED = 475

DISCOUNTS = (0.5, 0.9, 0.99)
STUDY_SEEDS = 4
STUDY_ITERATIONS = 20


@dataclass(frozen=True)
class Run:
    """`curve` is each iteration's mean steps, and `seconds` the CPU time of training."""

    optimizer: Adam
    curve: FloatArray
    seconds: float


def train(student: Any, seed: int, gamma: float, iterations: int, stop_early: bool) -> Run:
    """Train a new network. With `stop_early`, stop once every game of a batch has lasted."""
    began = time.process_time()
    rng = np.random.default_rng([seed, 1])
    network = make_policy(HIDDEN, rng)
    optimizer = Adam(network, LEARNING_RATE)
    envs = make_envs(GAMES, MAX_STEPS, seed)
    curve: list[float] = []
    for _ in range(iterations):
        before = copy.deepcopy(optimizer)
        curve.append(float(np.mean(student.train(network, optimizer, envs, rng, 1, gamma))))
        if stop_early and curve[-1] == MAX_STEPS:
            # Keep the network that played this batch, not the one after its update.
            optimizer = before
            break
    return Run(optimizer, np.array(curve), time.process_time() - began)


def sampled_steps(student: Any, network: Network, seed: int) -> float:
    """Return the policy's mean steps in fresh games, as the environment counts them."""
    envs = BatchRecorder(make_envs(TEST_GAMES, MAX_STEPS, seed))
    student.play_games(network, envs, np.random.default_rng([seed, 1]))
    return float(envs.lengths().mean())


def endings(student: Any, runs: list[Run]) -> dict[str, float]:
    """Return the share of these networks' fresh games that end in each way."""
    lengths, positions = [], []
    for seed, each in enumerate(runs, SEEDS):
        envs = BatchRecorder(make_envs(TEST_GAMES, MAX_STEPS, seed))
        student.play_games(each.optimizer.network, envs, np.random.default_rng([seed, 1]))
        lengths.append(envs.lengths())
        positions.append(np.array(envs.observations)[envs.lengths(), np.arange(TEST_GAMES), 0])
    lost, off_track = np.array(lengths) < MAX_STEPS, np.abs(positions) > TRACK_END
    ways = {"lasted": ~lost, "pole fell": lost & ~off_track, "left track": lost & off_track}
    return {way: float(games.mean()) for way, games in ways.items()}


def draw_learning(runs: list[Run], study: dict[float, list[Run]], path: Path) -> None:
    figure, (seeds, discounts) = plots.panels(1, 2, sharey=True)
    for each in runs:
        iterations = np.arange(1, len(each.curve) + 1)
        seeds.plot(
            iterations,
            each.curve,
            "-o",
            color=plots.COLOURS[0],
            lw=1,
            alpha=0.4,
            ms=4,
            markevery=[-1],
        )
    seeds.set(title=f"{len(runs)} seeds, each until a perfect batch", xlabel="iteration")
    seeds.set(ylabel="mean steps per game", ylim=(0, 1.04 * MAX_STEPS))
    for gamma, trained in reversed(study.items()):
        curves = [each.curve for each in trained]
        plots.band(discounts, np.arange(1, STUDY_ITERATIONS + 1), curves, f"γ = {gamma}")
    discounts.set(title=f"Discounts: mean of {STUDY_SEEDS} seeds ± s.e.", xlabel="iteration")
    discounts.set_xticks(range(0, STUDY_ITERATIONS + 1, 5))
    discounts.legend(frameon=False)
    plots.save(figure, path)


def draw_policy(student: Any, trained: Run, path: Path) -> None:
    figure, (pole, cart) = plots.panels(1, 2)
    grid = np.stack(np.meshgrid(np.linspace(-1, 1, 81), np.linspace(-1, 1, 81)), axis=-1)
    for panel, columns, (across, up) in ((pole, [2, 3], (0.21, 1.5)), (cart, [0, 1], (2.4, 2.0))):
        observations = np.zeros((81 * 81, 4))
        observations[:, columns] = grid.reshape(-1, 2) * [across, up]
        chances = np.asarray(student.action_probabilities(trained.optimizer.network, observations))
        right = chances[:, 1].reshape(81, 81)
        extent = (-across, across, -up, up)
        image = panel.imshow(
            right, "PuOr_r", vmin=0, vmax=1, origin="lower", extent=extent, aspect="auto"
        )
    pole.set(title="Cart at rest in the middle", xlabel="angle (rad)", ylabel="turning (rad/s)")
    cart.set(title="Pole upright and still", xlabel="position (m)", ylabel="velocity (m/s)")
    figure.colorbar(image, ax=cart, label="chance of pushing right")
    plots.save(figure, path)


def run(student: Any, out: Path) -> dict[str, Any]:
    seeds = tqdm(range(SEEDS), desc="seeds", disable=None)
    runs = [train(student, seed, GAMMA, MAX_ITERATIONS, stop_early=True) for seed in seeds]
    # Each network is tested on starts that no training run has seen.
    fresh = [(each.optimizer.network, SEEDS + seed) for seed, each in enumerate(runs)]
    tests = [sampled_steps(student, network, seed) for network, seed in fresh]
    greedy = [float(greedy_steps(network, TEST_GAMES, seed).mean()) for network, seed in fresh]
    study = {
        gamma: [
            train(student, seed, gamma, STUDY_ITERATIONS, stop_early=False)
            for seed in range(STUDY_SEEDS)
        ]
        for gamma in tqdm(DISCOUNTS, desc="discounts", disable=None)
    }
    draw_learning(runs, study, out / "learning.png")
    draw_policy(student, runs[0], out / "policy.png")
    model_file.save(out / "model.npz", runs[0].optimizer.network, runs[0].optimizer)
    solved = sum(steps >= SOLVED for steps in tests)
    print(f"{solved} of {SEEDS} seeds average {SOLVED} steps or more in {TEST_GAMES} fresh games.")
    ended = {str(gamma): endings(student, trained) for gamma, trained in study.items()}
    print(f"How games end after {STUDY_ITERATIONS} iterations:")
    for gamma, shares in ended.items():
        print(f"  gamma {gamma:6}" + ", ".join(f"{way} {n:4.0%}" for way, n in shares.items()))
    return {
        "test_mean_steps": tests,
        "greedy_mean_steps": greedy,
        "iterations": [len(each.curve) for each in runs],
        "cpu_seconds": [round(each.seconds, 2) for each in runs],
        "steps_by_discount": {
            str(gamma): float(np.mean([each.curve[-1] for each in trained]))
            for gamma, trained in study.items()
        },
        "endings_by_discount": ended,
    }
