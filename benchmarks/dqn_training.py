"""How often the reference DQN solves CartPole-v1, on seeds that `rlgrade run` does not use.

python benchmarks/dqn_training.py --seeds 30
"""

import runpy
import time
from pathlib import Path
from types import SimpleNamespace

import click
from tqdm import tqdm

ROOT = Path(__file__).parents[1]
SOLVED = 475


@click.command(help=__doc__)
@click.option("--seeds", type=click.IntRange(1), default=30, show_default=True)
@click.option("--first", type=click.IntRange(0), default=2000, show_default=True)
@click.option("--method", type=click.Choice(["double", "plain", "no_target"]), default="double")
def main(seeds: int, first: int, method: str) -> None:
    experiment = SimpleNamespace(**runpy.run_path(str(ROOT / "assignments/dqn/experiment.py")))
    reference = SimpleNamespace(**runpy.run_path(str(ROOT / "solutions/dqn/dqn.py")))
    started = time.process_time()
    with tqdm(total=seeds * experiment.STEPS, unit="step", unit_scale=True, disable=None) as bar:
        runs = [experiment.train_one(reference, method, first + n, bar) for n in range(seeds)]
    for label, scores in (
        ("best network, tested", [run.test_steps for run in runs]),
        ("last network, validated", [run.validation_steps[-1] for run in runs]),
    ):
        solved = sum(score >= SOLVED for score in scores)
        click.echo(f"{label}: {solved} of {seeds} reach {SOLVED}: {sorted(map(round, scores))}")
    for label, beliefs in (
        ("highest belief", [max(run.start_values) for run in runs]),
        ("last belief", [run.start_values[-1] for run in runs]),
    ):
        click.echo(f"{label}: {sorted(map(round, beliefs))}")
    click.echo(f"{(time.process_time() - started) / seeds:.1f} CPU s a seed")


if __name__ == "__main__":
    main()
