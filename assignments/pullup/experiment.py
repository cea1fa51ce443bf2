"""Check the physics on a passive swing, then learn a pull-up and a high swing."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from tqdm import tqdm

from rlgrade_envs.gymnast import FRAME_SECONDS, JOINTS, STRENGTH, GymnastEnv, GymnastVectorEnv
from rlgrade_tools.arrays import FloatArray
from rlgrade_tools.plots import band, panels, save

SEEDS = 5
POPULATION = 64
GENERATIONS = {"pullup": 12, "swing": 16}
RELEASE_ANGLE = 1.2
STEPS_PER_PICTURE = 2


@dataclass(frozen=True)
class Episode:
    """One row for each step. `energies` are kinetic, gravitational and elastic."""

    observations: FloatArray
    actions: FloatArray
    chin_heights: FloatArray
    energies: FloatArray
    pictures: list[Image.Image]
    terminated: bool

    @property
    def times(self) -> FloatArray:
        return FRAME_SECONDS * np.arange(len(self.actions), dtype=float)

    @property
    def swing_degrees(self) -> FloatArray:
        return np.degrees(np.unwrap(np.arctan2(self.observations[:, 0], self.observations[:, 1])))


def run(student: Any, out: Path) -> dict[str, Any]:
    drift = passive_swing(out)

    pulls = [train(student, "pullup", s) for s in tqdm(range(SEEDS), "pull-ups", disable=None)]
    trials = [perform(student, "pullup", found, film=False) for found, _ in pulls]
    stages = {g: train(student, "pullup", 0, g)[0] for g in (1, 2)}
    stages[GENERATIONS["pullup"]] = pulls[0][0]
    films = {
        f"generation {generation}": perform(student, "pullup", parameters).pictures
        for generation, parameters in stages.items()
    }
    save_animation(side_by_side(films), out / "pullup.gif")

    parameters, swing_scores = train(student, "swing", 0)
    swing = perform(student, "swing", parameters)
    save_animation(swing.pictures, out / "swing.gif")

    plot_learning([scores for _, scores in pulls], [swing_scores], out / "learning.png")
    plot_movements(trials[0], swing, out / "movements.png")
    return {
        "energy_drift": drift,
        "chin_over_bar": float(np.mean([trial.terminated for trial in trials])),
        "highest_swing_degrees": float(np.abs(swing.swing_degrees).max()),
    }


def train(
    student: Any, task: str, seed: int, generations: int | None = None
) -> tuple[FloatArray, FloatArray]:
    envs = GymnastVectorEnv(POPULATION, task)
    rng = np.random.default_rng(seed)
    envs.reset(seed=int(rng.integers(2**62)))
    parameters, scores = student.learn(envs, generations or GENERATIONS[task], rng)
    return np.asarray(parameters, dtype=float), np.asarray(scores, dtype=float)


def perform(student: Any, task: str, parameters: FloatArray, film: bool = True) -> Episode:
    env = GymnastEnv(task, render_mode="rgb_array" if film else None)
    return play(env, partial(student.act, parameters[None]))


def play(
    env: GymnastEnv, policy: Callable[[FloatArray], FloatArray], angle: float | None = None
) -> Episode:
    observation, info = env.reset(seed=0, options={"angle": angle})
    rows, pictures = [], []
    for step in count():
        if env.render_mode and step % STEPS_PER_PICTURE == 0:
            pictures.append(Image.fromarray(env.render()))
        action = policy(observation[None])[0]
        rows.append((observation, action, info["chin_height"], energies(env)))
        observation, _, terminated, truncated, info = env.step(action)
        if terminated or truncated:
            break
    observations, actions, heights, joules = map(np.array, zip(*rows, strict=True))
    return Episode(observations, actions, heights, joules, pictures, terminated)


def energies(env: GymnastEnv) -> FloatArray:
    energy = env.gymnasts.body.energy(env.gymnasts.state)
    return np.concatenate([energy.kinetic, energy.gravitational, energy.elastic])


def passive_swing(out: Path) -> float:
    """Return the largest error in total energy, as a fraction of the swing's energy."""
    env = GymnastEnv("swing", damping=0.0, render_mode="rgb_array")
    env.reset(options={"angle": 0.0})
    hanging = energies(env)
    episode = play(env, lambda _: np.zeros((1, len(JOINTS))), RELEASE_ANGLE)
    save_animation(episode.pictures, out / "passive.gif")

    joules = episode.energies - hanging
    total = joules.sum(axis=1)
    error = total / total[0] - 1
    figure, (left, right) = panels(1, 2)
    left.plot(episode.times, joules, label=["kinetic", "gravitational", "elastic"])
    left.plot(episode.times, total, color="black", label="total")
    left.set(xlabel="seconds", ylabel="joules above hanging still", title="A limp, undamped swing")
    right.plot(episode.times, 100 * error, color="black", linewidth=0.8)
    right.set(xlabel="seconds", ylabel="% of the swing's energy", title="Error in the total")
    figure.legend(loc="outside lower left", ncols=4, frameon=False)
    save(figure, out / "energy.png")
    return float(np.abs(error).max())


def plot_learning(pulls: list[FloatArray], swings: list[FloatArray], path: Path) -> None:
    figure, axes = panels(1, 2)
    titles = f"Pull-up, mean of {SEEDS} seeds", "Swing, one seed"
    for panel, runs, title in zip(axes, (pulls, swings), titles, strict=True):
        generations = np.arange(1, len(runs[0]) + 1)
        band(panel, generations, np.max(runs, axis=2), "best sample")
        band(panel, generations, np.median(runs, axis=2), "median sample")
        panel.set(xlabel="generation", ylabel="return", title=title, xticks=generations[1::2])
        panel.legend(frameon=False, loc="lower right")
    save(figure, path)


def plot_movements(pull: Episode, swing: Episode, path: Path) -> None:
    figure, (chin, angle, *torques) = panels(2, 2, size=(4.8, 2.6), sharex="col")
    chin.plot(pull.times, pull.chin_heights, color="black")
    chin.axhline(0, color="grey", linestyle="--", linewidth=0.8)
    chin.set(ylabel="chin above the bar (m)", title="Pull-up")
    angle.plot(swing.times, swing.swing_degrees, color="black")
    angle.set(ylabel="degrees from hanging", title="Swing")
    for panel, episode in zip(torques, (pull, swing), strict=True):
        lines = panel.plot(episode.times, episode.actions * STRENGTH)
        panel.set(xlabel="seconds", ylabel="torque, both limbs (N m)")
    figure.legend(lines, JOINTS, loc="outside lower center", ncols=4, frameon=False)
    save(figure, path)


def side_by_side(films: dict[str, list[Image.Image]]) -> list[Image.Image]:
    """Join the middles of captioned films. One that ends early keeps its last picture."""
    pictures = []
    font = ImageFont.load_default(14)
    for index in range(max(map(len, films.values()))):
        strips = []
        for caption, film in films.items():
            picture = film[min(index, len(film) - 1)]
            strip = picture.crop((0.22 * picture.width, 0, 0.82 * picture.width, picture.height))
            ImageDraw.Draw(strip).text((0.28 * picture.width, 8), caption, "#333333", font, "ma")
            strips.append(np.asarray(strip))
        pictures.append(Image.fromarray(np.hstack(strips)))
    return pictures


def save_animation(pictures: Sequence[Image.Image], path: Path) -> None:
    # One palette for all pictures keeps the file small and the colours steady.
    palette = Image.fromarray(np.vstack([np.asarray(pictures[i]) for i in (0, -1)])).quantize(
        48, Image.Quantize.FASTOCTREE
    )
    first, *rest = (p.quantize(palette=palette, dither=Image.Dither.NONE) for p in pictures)
    milliseconds = round(1000 * FRAME_SECONDS * STEPS_PER_PICTURE)
    first.save(path, save_all=True, append_images=rest, duration=milliseconds, loop=0)
