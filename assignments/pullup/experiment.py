"""Check the physics on a passive swing, then learn an L pull-up and a high swing."""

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
from rlgrade_tools.arrays import BoolArray, FloatArray
from rlgrade_tools.plots import band, panels, save

SEEDS = 5
POPULATION = 64
GENERATIONS = {"l_pullup": 12, "swing": 16}
FILMED_GENERATIONS = (1, 2)  # besides the start and the last
RELEASE_ANGLE = 1.2
STEPS_PER_PICTURE = 2
LAST_PICTURES = 30  # for which the pull-ups stand still at the end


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

    pulls = [train(student, "l_pullup", s) for s in tqdm(range(SEEDS), "pull-ups", disable=None)]
    held = holds(student, np.array([found for found, _ in pulls]), 0)
    # As many episodes as one search plays, with no refitting.
    shape = (GENERATIONS["l_pullup"] * POPULATION, student.PARAMETER_COUNT)
    guesses = holds(student, np.random.default_rng(SEEDS).normal(0, student.START_STD, shape), 0)
    stages = {"before the search": np.zeros(student.PARAMETER_COUNT)}
    stages |= {f"generation {g}": train(student, "l_pullup", 0, g)[0] for g in FILMED_GENERATIONS}
    stages[f"generation {GENERATIONS['l_pullup']}"] = pulls[0][0]
    films = {name: perform(student, "l_pullup", found) for name, found in stages.items()}
    save_animation(side_by_side(films), out / "pullup.gif")

    parameters, swing_scores = train(student, "swing", 0)
    swing = perform(student, "swing", parameters)
    save_animation(swing.pictures, out / "swing.gif")

    plot_learning([scores for _, scores in pulls], [swing_scores], out / "learning.png")
    plot_movements([*films.values()][-1], swing, out / "movements.png")
    highest = float(np.abs(swing.swing_degrees).max())
    print(f"The passive swing's energy drifts by {drift:.2%} at most.")
    print(f"{guesses.sum()} of {len(guesses)} random policies hold the L pull-up.")
    print(f"{held.sum()} of {SEEDS} searches, of as many episodes each, find one that does.")
    print(f"The learned swing reaches {highest:.0f} degrees.")
    return {
        "energy_drift": drift,
        "chin_over_bar": float(held.mean()),
        "chin_over_bar_at_random": float(guesses.mean()),
        "highest_swing_degrees": highest,
    }


def train(
    student: Any, task: str, seed: int, generations: int | None = None
) -> tuple[FloatArray, FloatArray]:
    envs = GymnastVectorEnv(POPULATION, task)
    rng = np.random.default_rng(seed)
    envs.reset(seed=int(rng.integers(2**62)))
    parameters, scores = student.learn(envs, generations or GENERATIONS[task], rng)
    return np.asarray(parameters, dtype=float), np.asarray(scores, dtype=float)


def holds(student: Any, parameters: FloatArray, seed: int) -> BoolArray:
    """Say which rows of `parameters` complete the L pull-up, in one episode each."""
    envs = GymnastVectorEnv(len(parameters), "l_pullup")
    observations, _ = envs.reset(seed=seed)
    held = truncated = np.zeros(len(parameters), dtype=bool)
    while not (held.all() or truncated.any()):
        observations, _, terminated, truncated, _ = envs.step(student.act(parameters, observations))
        held = held | terminated
    return held


def perform(student: Any, task: str, parameters: FloatArray) -> Episode:
    env = GymnastEnv(task, render_mode="rgb_array")
    return play(env, partial(student.act, parameters[None]))


def play(
    env: GymnastEnv, policy: Callable[[FloatArray], FloatArray], angle: float | None = None
) -> Episode:
    observation, info = env.reset(seed=0, options={"angle": angle})
    rows, pictures = [], []
    for step in count():
        if step % STEPS_PER_PICTURE == 0:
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
    titles = f"L pull-up, mean of {SEEDS} seeds", "Swing, one seed"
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
    chin.set(ylabel="chin above the bar (m)", title="L pull-up")
    angle.plot(swing.times, swing.swing_degrees, color="black")
    angle.set(ylabel="degrees from hanging", title="Swing")
    for panel, episode in zip(torques, (pull, swing), strict=True):
        lines = panel.plot(episode.times, episode.actions * STRENGTH)
        panel.set(xlabel="seconds", ylabel="torque, both limbs (N m)")
    figure.legend(lines, JOINTS, loc="outside lower center", ncols=4, frameon=False)
    save(figure, path)


def side_by_side(films: dict[str, Episode]) -> list[Image.Image]:
    """Join the middles of captioned films. Each keeps its last picture, and says how it ended."""
    pictures = []
    font = ImageFont.load_default(14)
    for index in range(max(len(film.pictures) for film in films.values()) + LAST_PICTURES):
        strips = []
        for caption, film in films.items():
            picture = film.pictures[min(index, len(film.pictures) - 1)]
            strip = picture.crop((0.28 * picture.width, 0, 0.86 * picture.width, picture.height))
            ending = "held for 1 s" if film.terminated else "not held"
            text = caption if index < len(film.pictures) else f"{caption}\n{ending}"
            place = (0.22 * picture.width, 8)
            ImageDraw.Draw(strip).text(place, text, "#333333", font, "ma", align="center")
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
