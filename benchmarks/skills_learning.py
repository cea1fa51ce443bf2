"""Measure the skills assignment's learning figures with the reference solution.

    python benchmarks/skills_learning.py seeds     # three rooms and two, with skills trained afresh
    python benchmarks/skills_learning.py lifelong  # swapped turns, and an added skill
    python benchmarks/skills_learning.py frozen    # a search for the frozen agent's settings
    python benchmarks/skills_learning.py tune      # a search for flat double DQN's settings

`seeds` and `lifelong` take one or two CPU minutes a seed. `seeds` keeps its skills under `--cache`.
"""

import itertools
import sys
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
from agent import solo_success, train  # noqa: E402

TUNING_SEED = 100  # apart from those that are reported


def measure(folder: Path, rng: np.random.Generator) -> dict[str, float]:
    """Run the studies of three rooms and two rooms once, with the skills in `folder`."""
    networks, _ = skill_module.load(folder)
    _, trunk = skill_module.distil_all(skills, networks, rng)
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

    seed = studies.fresh_seed(rng)
    found = {
        "two rooms, skill alone": solo_success(
            skills, array[0], "two_rooms", studies.TEST_EPISODES, seed
        )
    }
    for name, run in runs.items():
        found |= {f"{name}: {field}": value for field, value in vars(run.final).items()}
        found[f"{name}: mean of the curve"] = float(np.mean([each.success for each in run.curve]))
    tables = {name: studies.own_rooms(skills, module, seed) for name, module in forms.items()}
    return found | flattened(tables)


def measure_lifelong(rng: np.random.Generator) -> dict[str, float]:
    """Swap the turns of one agent and add a skill to another, starting from the shipped skills."""
    networks, _ = skill_module.load()
    trained = studies.learn(skills, skill_module.array_skills(networks), "three_rooms", rng)
    seed = studies.fresh_seed(rng)
    arrival = trained.agent.score("swapped_three_rooms", studies.TEST_EPISODES, seed)
    tables = {"before the swap": vars(trained.final), "just after it": vars(arrival)}
    for name, run in studies.swapped_turns(trained.agent, networks, rng).items():
        alone = studies.own_rooms(skills, run.agent.skills, seed, swapped=True)
        tables[name] = vars(run.final) | alone
    lessons = {name: skill_module.record_lesson(name, each, rng) for name, each in networks.items()}
    return flattened(tables | vars(studies.added_skill(skills, lessons, rng)))


def flattened(tables: dict[str, dict[str, float]]) -> dict[str, float]:
    return {f"{name}: {key}": table[key] for name, table in tables.items() for key in table}


def report(measured: list[dict[str, float]]) -> None:
    """Print each figure's mean, and its value under each seed."""
    for name in measured[0]:
        values = [figures[name] for figures in measured]
        click.echo(f"{name:52}{np.mean(values):8.3f}  " + " ".join(f"{v:.3f}" for v in values))


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.option("--count", type=click.IntRange(1), default=5, show_default=True)
@click.option("--cache", type=click.Path(file_okay=False, path_type=Path), default="out/skills")
def seeds(count: int, cache: Path) -> None:
    """Measure three rooms and two rooms."""
    measured = []
    for seed in range(count):
        folder = cache / str(seed)
        if not all((folder / f"skill_{name}.npz").exists() for name in skill_module.NAMES):
            train_skills.train_all(seed, train_skills.STEPS, folder)
        measured.append(measure(folder, np.random.default_rng([seed, 1])))
    report(measured)


@main.command()
@click.option("--count", type=click.IntRange(1), default=5, show_default=True)
@click.option("--first", type=click.IntRange(0), default=1000, show_default=True)
def lifelong(count: int, first: int) -> None:
    """Measure the swapped turns and the added skill."""
    report([measure_lifelong(np.random.default_rng(first + n)) for n in range(count)])


@main.command()
def frozen() -> None:
    """Print the success of a controller over frozen skills after the swap, under other settings."""
    array = skill_module.array_skills(skill_module.load()[0])
    trained = studies.learn(skills, array, "three_rooms", np.random.default_rng(TUNING_SEED)).agent
    free = replace(learners.CONTROLLER_RECIPE, decision_cost=0.0)
    recipes = {
        "as in the experiment": learners.ADAPTING_RECIPE,
        "the same, with no decision cost": replace(learners.ADAPTING_RECIPE, decision_cost=0.0),
        "as a new controller": learners.CONTROLLER_RECIPE,
        "the same, with no decision cost either": free,
        "as the flat agent": learners.FLAT_RECIPE,
        "exploring as a skill that practises": replace(
            free, update_every=1, learning_rate=2e-3, first_epsilon=0.3, last_epsilon=0.25
        ),
    }
    for name, recipe in recipes.items():
        agent = replace(trained, controller=trained.controller.copy())
        rng = np.random.default_rng(TUNING_SEED)
        curve = train(agent, "swapped_three_rooms", recipe, studies.BUDGET, rng)
        click.echo(f"{name:40} best on the curve {max(score.success for score in curve):.2f}")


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
