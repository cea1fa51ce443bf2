"""Train the five Deep Skill Networks with the toolkit's DQN loop and the reference's pieces.

    PYTHONPATH=assignments/skills python solutions/skills/train_skills.py

writes the files that the assignment ships.
"""

from pathlib import Path

import click
import numpy as np
import skills
from learners import HIDDEN, SKILL_RECIPE, make_learner
from options import Experience
from skill_module import NAMES, SHIPPED

from rlgrade_envs.blockworld import OBSERVATION_SIZE, Action, BlockWorld
from rlgrade_tools import model_file
from rlgrade_tools.dqn_loop import Transition, evaluate, train
from rlgrade_tools.network import Network

STEPS = 80_000


class OneStepReplay(skills.SkillReplay):
    """Takes the loop's transitions, as experiences that last one step."""

    def add(self, step: Transition) -> None:  # type: ignore[override]
        super().add(Experience(duration=1, **step._asdict()))


def train_skill(name: str, steps: int, rng: np.random.Generator) -> Network:
    """Return a network trained from scratch by double DQN in the room called `name`."""
    network = Network([OBSERVATION_SIZE, *HIDDEN, len(Action)], rng, output_scale=0.1)
    buffer = OneStepReplay(SKILL_RECIPE.capacity)
    learner = make_learner(skills, network, SKILL_RECIPE, steps, rng, buffer)

    def anneal(step: int) -> None:
        learner.optimizer.learning_rate = SKILL_RECIPE.rate(step / steps)

    train(BlockWorld(name), learner, steps, anneal)
    # Half precision makes the file compress to a quarter of the size.
    network.parameters = network.parameters.astype(np.float16).astype(float)
    return network


def train_all(seed: int, steps: int, out: Path) -> None:
    """Train and save every skill, and print its success on fresh episodes."""
    out.mkdir(parents=True, exist_ok=True)
    for name, rng in zip(NAMES, np.random.default_rng(seed).spawn(len(NAMES)), strict=True):
        network = train_skill(name, steps, rng)
        model_file.save(out / f"skill_{name}.npz", network, extras={"steps": steps, "seed": seed})
        played = evaluate(BlockWorld(name), network, 1000, int(rng.integers(2**31)))
        click.echo(f"{name}: {np.mean([episode.terminated for episode in played]):.1%}")


@click.command(help=__doc__)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@click.option("--steps", type=click.IntRange(1), default=STEPS, help="Steps for each skill.")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), default=SHIPPED)
def main(seed: int, steps: int, out: Path) -> None:
    train_all(seed, steps, out)


if __name__ == "__main__":
    main()
