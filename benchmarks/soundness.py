"""Regrade an assignment's right styles and known mistakes under fresh course seeds.

    python benchmarks/soundness.py bandits --gradings 2000 --mistake-gradings 100

The reference and the alternatives take turns over `--gradings`. Each mistake is graded
`--mistake-gradings` times, in its forms by turns, on its own question and with no diagnosis.
Exits with 1 if right code loses a point, the grader faults, or a mistake is caught under 99% of
the time. Each failure is printed with its seed.
"""

import contextlib
import dataclasses
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import click
import psutil
from tqdm import tqdm

from rlgrade.author.samples import Sample, samples
from rlgrade.course import Course
from rlgrade.errors import UserError
from rlgrade.judge.pool import Pool
from rlgrade.results import Result, Status
from rlgrade.run.sandbox import Sandbox
from rlgrade.seed import fresh_seed

CATCH_RATE = 0.99

Task = tuple[Sample, str]


def grade_all(pool: Pool, tasks: Sequence[Task]) -> Iterator[tuple[Sample, str, Result]]:
    def grade(task: Task) -> tuple[Sample, str, Result]:
        sample, seed = task
        only = (sample.mistake.question,) if sample.mistake else ()
        job = dataclasses.replace(sample.job(seed), only=only, diagnose=False, reveal=True)
        return sample, seed, pool.grade(job)

    yield from tqdm(pool.each(grade, tasks), total=len(tasks), leave=False, disable=None)


def cpu_seconds() -> float:
    """The CPU time of this process and all below it, ended ones included."""
    total = 0.0
    for process in (psutil.Process(), *psutil.Process().children(recursive=True)):
        with contextlib.suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def describe(sample: Sample, seed: str, result: Result) -> str:
    checks = [check for question in result.questions for check in question.checks]
    causes = [f"{check.id}: {check.message}" for check in checks if not check.passed]
    return f"  {sample.name}, seed {seed}: " + (result.detail or "; ".join(causes))


def right_code_passes(pool: Pool, styles: Sequence[Sample], gradings: int) -> bool:
    tasks = [(styles[turn % len(styles)], fresh_seed()) for turn in range(gradings)]
    # Starting a worker is no part of a grading's cost.
    list(grade_all(pool, tasks[:1] * pool.size))
    start, failures = cpu_seconds(), 0
    for sample, seed, result in grade_all(pool, tasks):
        if not result.passed:
            failures += 1
            tqdm.write(describe(sample, seed, result))
    click.echo(
        f"Right code: {failures} of {gradings:,} gradings failed, over "
        f"{min(len(styles), gradings)} styles; {(cpu_seconds() - start) / gradings:.2f} CPU s each"
    )
    return not failures


def mistakes_are_caught(pool: Pool, wrong: Sequence[Sample], gradings: int) -> bool:
    forms: dict[str, list[Sample]] = defaultdict(list)
    for sample in wrong:
        forms[label(sample)].append(sample)
    # All mistakes share each seed, so that its cases and the reference's run are made once.
    seeds = [fresh_seed() for _ in range(gradings)]
    tasks = [
        (each[turn % len(each)], seed) for turn, seed in enumerate(seeds) for each in forms.values()
    ]
    caught: Counter[str] = Counter()
    faults = 0
    for sample, seed, result in grade_all(pool, tasks):
        if result.status != Status.OK:
            faults += 1
            tqdm.write(describe(sample, seed, result))
        elif result.passed:
            tqdm.write(f"  {sample.name}, seed {seed}: not caught")
        else:
            caught[label(sample)] += 1
    for name in forms:
        if caught[name] < gradings:
            click.echo(f"  {name}: caught in {caught[name]} of {gradings}")
    lowest = min(caught[name] for name in forms) / gradings
    click.echo(
        f"Mistakes: {len(forms)}, each graded {gradings:,} times; {caught.total():,} of "
        f"{len(tasks):,} caught; lowest rate {lowest:.1%}; {faults} grader faults"
    )
    return lowest >= CATCH_RATE and not faults


def label(sample: Sample) -> str:
    return f"{sample.mistake.question}/{sample.mistake.name}" if sample.mistake else sample.name


@click.command(help=__doc__)
@click.argument("name")
@click.option("--gradings", type=click.IntRange(min=0), default=100, show_default=True)
@click.option("--mistake-gradings", type=click.IntRange(min=0), default=10, show_default=True)
@click.option("--only", default="", metavar="TEXT", help="Only submissions with this in the name.")
@click.option("--jobs", type=click.IntRange(min=1), default=1, show_default=True)
@click.option("--course", type=click.Path(path_type=Path), help="The course's folder.")
def main(
    name: str, gradings: int, mistake_gradings: int, only: str, jobs: int, course: Path | None
) -> None:
    try:
        assignment = Course.find(course).assignment(name)
        chosen = [sample for sample in samples(assignment) if only in sample.name]
        right = [sample for sample in chosen if sample.kind == "right" and gradings]
        wrong = [sample for sample in chosen if sample.kind == "wrong" and mistake_gradings]
        if not right and not wrong:
            raise UserError("these options leave nothing to grade")
        with Pool(assignment, Sandbox("if possible"), jobs) as pool:
            sound = not right or right_code_passes(pool, right, gradings)
            strict = not wrong or mistakes_are_caught(pool, wrong, mistake_gradings)
            click.echo(f"{cpu_seconds():,.0f} CPU s in all")
    except UserError as error:
        raise click.ClickException(str(error)) from error
    sys.exit(0 if sound and strict else 1)


if __name__ == "__main__":
    main()
