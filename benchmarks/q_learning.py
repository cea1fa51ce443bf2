"""Repeat the q_learning experiment's headline runs over several seeds.

    python benchmarks/q_learning.py --seeds 10

Prints how far each Blackjack policy falls short of the optimum, and the return of the greedy
CliffWalking path for the experiment's table and for each variant with each approximator.
"""

import runpy
from pathlib import Path
from types import SimpleNamespace

import click

from rlgrade.course import Course
from rlgrade.course.modules import import_file
from rlgrade_envs import blackjack


@click.command(help=__doc__)
@click.option("--seeds", type=click.IntRange(min=1), default=5, show_default=True)
def main(seeds: int) -> None:
    assignment = Course.find(Path(__file__).parent).assignment("q_learning")
    experiment = import_file(assignment.public / "experiment.py")
    code = SimpleNamespace()
    for file in assignment.settings.files:
        vars(code).update(runpy.run_path(str(assignment.secret / file)))

    def cliff(train: str, *setting: str) -> None:
        runs = [getattr(experiment, train)(code, *setting, seed) for seed in range(seeds)]
        returns = [round(experiment.greedy_walk(run.q)[1]) for run in runs]
        click.echo(f"{', '.join(setting)}: -13 in {returns.count(-13)} of {seeds} {returns}")

    cliff("train_method", "Q-learning")
    for variant in experiment.VARIANTS:
        for kind in experiment.APPROXIMATORS:
            cliff("train_pair", variant, kind)

    best = blackjack.policy_value(blackjack.optimal_action)
    for seed in range(seeds):
        _, values = experiment.train_blackjack(code, seed, progress=lambda: None)
        click.echo(f"Blackjack, seed {seed}: {values[-1]:.4f}, {best - values[-1]:.4f} short")


if __name__ == "__main__":
    main()
