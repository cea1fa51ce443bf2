"""Measure the skills assignment's learning figures with the reference solution.

    python benchmarks/skills_learning.py seeds     # every study, each seed with skills of its own
    python benchmarks/skills_learning.py tune      # a search for flat double DQN's settings

`seeds` takes about two CPU minutes a seed. It keeps the skills that it trains under `--cache`.
"""

import itertools
import sys
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import click
import numpy as np

ROOT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(ROOT / "solutions/skills"), str(ROOT / "assignments/skills")]

import learners  # noqa: E402
import skill_module  # noqa: E402
import skills  # noqa: E402
import studies  # noqa: E402
import train_skills  # noqa: E402
from agent import solo_success  # noqa: E402

TUNING_SEED = 100  # apart from those that are reported


def measure(folder: Path, rng: np.random.Generator) -> dict[str, float]:
    """Run every study once, with the skills in `folder`."""
    networks, _ = skill_module.load(folder)
    lessons, trunk = skill_module.distil_all(skills, networks, rng)
    array = skill_module.array_skills(networks)
    forms = {"array": array, "distilled": skill_module.distilled_skills(list(networks), trunk)}
    runs = {
        f"three rooms, {name}": studies.learn(skills, module, "three_rooms", rng)
        for name, module in {"flat": [], **forms}.items()
    }
    free = replace(learners.CONTROLLER_RECIPE, decision_cost=0.0)
    runs["three rooms, no decision cost"] = studies.learn(skills, array, "three_rooms", rng, free)
    runs["two rooms, flat"] = studies.learn(skills, [], "two_rooms", rng)
    runs["two rooms, one skill"] = studies.learn(skills, array[:1], "two_rooms", rng)
    changed = studies.changed_room(runs["three rooms, array"].agent, networks, rng)
    runs |= {f"changed room, {name}": run for name, run in changed.items()}
    forms["after the changed room"] = list(changed["learning"].agent.skills)

    seed = studies.fresh_seed(rng)
    found = {
        "two rooms, skill alone": solo_success(
            skills, array[0], "two_rooms", studies.TEST_EPISODES, seed
        )
    }
    found["changed room, on arrival"] = (
        runs["three rooms, array"].agent.score("changed_rooms", studies.TEST_EPISODES, seed).success
    )
    for name, run in changed.items():
        found[f"changed room, {name} skill alone"] = studies.placing_alone(run.agent, seed)
    for name, run in runs.items():
        found |= {f"{name}: {field}": value for field, value in vars(run.final).items()}
        found[f"{name}: mean of the curve"] = float(np.mean([each.success for each in run.curve]))
    tables = {name: studies.own_rooms(skills, module, seed) for name, module in forms.items()}
    tables |= vars(studies.added_skill(skills, lessons, rng))
    for name, table in tables.items():
        found |= {f"{name}: {domain}": success for domain, success in table.items()}
    return found


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.option("--count", type=click.IntRange(1), default=5, show_default=True)
@click.option("--cache", type=click.Path(file_okay=False, path_type=Path), default="out/skills")
def seeds(count: int, cache: Path) -> None:
    """Print each figure's mean, and its value under each seed."""
    figures = defaultdict(list)
    for seed in range(count):
        folder = cache / str(seed)
        if not all((folder / f"skill_{name}.npz").exists() for name in skill_module.NAMES):
            train_skills.train_all(seed, train_skills.STEPS, folder)
        for name, value in measure(folder, np.random.default_rng([seed, 1])).items():
            figures[name].append(value)
    for name, values in figures.items():
        click.echo(f"{name:52}{np.mean(values):8.3f}  " + " ".join(f"{v:.3f}" for v in values))


@main.command()
@click.option("--domain", type=click.Choice(["two_rooms", "three_rooms"]), default="three_rooms")
@click.option("--budget", type=click.IntRange(1), default=studies.BUDGET, show_default=True)
@click.option("--chosen", is_flag=True, help="Try only the settings that the experiment uses.")
def tune(domain: str, budget: int, chosen: bool) -> None:
    """Print flat double DQN's success under each combination of settings."""
    grid = [
        replace(learners.SKILL_RECIPE, learning_rate=rate, gamma=gamma, last_epsilon=epsilon)
        for rate, gamma, epsilon in itertools.product((1e-3, 4e-3), (0.95, 0.99), (0.1, 0.4))
    ]
    for recipe in [learners.FLAT_RECIPE] if chosen else grid:
        run = studies.learn(skills, [], domain, np.random.default_rng(TUNING_SEED), recipe, budget)
        settings = f"rate {recipe.learning_rate}, γ {recipe.gamma}, last ε {recipe.last_epsilon}"
        best = max(score.success for score in run.curve)
        click.echo(f"{settings:40} final {run.final.success:.3f}, best on the curve {best:.2f}")


if __name__ == "__main__":
    main()
