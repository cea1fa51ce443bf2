"""Regrade an assignment's right styles and known mistakes under fresh course seeds.

    python benchmarks/soundness.py bandits --gradings 2000 --mistake-gradings 100

The reference and the alternatives take turns over `--gradings`. Each mistake is graded
`--mistake-gradings` times, in its forms by turns, on its own question and with no diagnosis.
Exits with 1 if right code loses a point, the grader faults, or a mistake is caught under 99% of
the time. Each failure is printed with its seed. `--minutes` cuts each half short, and the report
counts what was graded.
"""

import contextlib
import dataclasses
import math
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import Path

import click
import psutil
from tqdm import tqdm

from rlgrade.author.samples import Sample, samples
from rlgrade.course import Course
from rlgrade.course.seed import fresh_seed
from rlgrade.errors import UserError
from rlgrade.results import Result, Status
from rlgrade.sandbox.settings import Sandbox
from rlgrade.workers.pool import Pool

CATCH_RATE = 0.99

Task = tuple[Sample, str]


def grade_all(
    pool: Pool, tasks: Sequence[Task], minutes: float = math.inf
) -> Iterator[tuple[Sample, str, Result]]:
    def grade(task: Task) -> tuple[Sample, str, Result]:
        sample, seed = task
        only = (sample.mistake.question,) if sample.mistake else ()
        job = dataclasses.replace(sample.job(seed), only=only, explain=False)
        return sample, seed, pool.grade(job)

    end = time.monotonic() + 60 * minutes
    in_time = takewhile(lambda _: time.monotonic() < end, tasks)
    yield from tqdm(pool.each(grade, in_time), total=len(tasks), leave=False, disable=None)


def cpu_seconds() -> float:
    """The CPU time of this process and all below it, ended ones included."""
    total = 0.0
    for process in (psutil.Process(), *psutil.Process().children(recursive=True)):
        with contextlib.suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def describe(sample: Sample, seed: str, result: Result) -> str:
    checks = [check for question in result.questions for check in question.checks]
    causes = [
        f"{check.id}: {check.detail or check.message}" for check in checks if not check.passed
    ]
    return f"  {sample.name}, seed {seed}: " + (result.detail or "; ".join(causes))


def right_code_passes(pool: Pool, styles: Sequence[Sample], gradings: int, minutes: float) -> bool:
    tasks = [(styles[turn % len(styles)], fresh_seed()) for turn in range(gradings)]
    # Starting a worker is no part of a grading's cost.
    list(grade_all(pool, tasks[:1] * pool.size))
    start, graded, failures = cpu_seconds(), 0, 0
    for sample, seed, result in grade_all(pool, tasks, minutes):
        graded += 1
        if not result.passed:
            failures += 1
            tqdm.write(describe(sample, seed, result))
    click.echo(
        f"Right code: {failures} of {graded:,} gradings failed, over "
        f"{min(len(styles), graded)} styles; {(cpu_seconds() - start) / graded:.2f} CPU s each"
    )
    return not failures


def mistakes_are_caught(pool: Pool, wrong: Sequence[Sample], gradings: int, minutes: float) -> bool:
    forms: dict[str, list[Sample]] = defaultdict(list)
    for sample in wrong:
        forms[label(sample)].append(sample)
    # All mistakes share each seed, so that its cases and the reference's run are made once.
    seeds = [fresh_seed() for _ in range(gradings)]
    tasks = [
        (each[turn % len(each)], seed) for turn, seed in enumerate(seeds) for each in forms.values()
    ]
    caught: Counter[str] = Counter()
    tried: Counter[str] = Counter()
    faults = 0
    for sample, seed, result in grade_all(pool, tasks, minutes):
        tried[label(sample)] += 1
        if result.status != Status.OK:
            faults += 1
            tqdm.write(describe(sample, seed, result))
        elif result.passed:
            tqdm.write(f"  {sample.name}, seed {seed}: not caught")
        else:
            caught[label(sample)] += 1
    for name in forms:
        if caught[name] < tried[name]:
            click.echo(f"  {name}: caught in {caught[name]} of {tried[name]}")
    lowest = min(caught[name] / max(tried[name], 1) for name in forms)
    fewest = min(tried[name] for name in forms)
    click.echo(
        f"Mistakes: {len(forms)}, each graded at least {fewest:,} times; {caught.total():,} of "
        f"{tried.total():,} caught; lowest rate {lowest:.1%}; {faults} grader faults"
    )
    return lowest >= CATCH_RATE and not faults


def label(sample: Sample) -> str:
    return f"{sample.mistake.question}/{sample.mistake.name}" if sample.mistake else sample.name


@click.command(help=__doc__)
@click.argument("name")
@click.option("--gradings", type=click.IntRange(min=0), default=100, show_default=True)
@click.option("--mistake-gradings", type=click.IntRange(min=0), default=10, show_default=True)
@click.option("--minutes", type=click.FloatRange(min=0.01), default=math.inf, help="For each half.")
@click.option("--only", default="", metavar="TEXT", help="Only submissions with this in the name.")
@click.option("--jobs", type=click.IntRange(min=1), default=1, show_default=True)
@click.option("--course", type=click.Path(path_type=Path), help="The course's folder.")
def main(
    name: str,
    gradings: int,
    mistake_gradings: int,
    minutes: float,
    only: str,
    jobs: int,
    course: Path | None,
) -> None:
    try:
        assignment = Course.find(course).assignment(name)
        chosen = [sample for sample in samples(assignment) if only in sample.name]
        right = [sample for sample in chosen if sample.kind == "right" and gradings]
        wrong = [sample for sample in chosen if sample.kind == "wrong" and mistake_gradings]
        if not right and not wrong:
            raise UserError("these options leave nothing to grade")
        with Pool(assignment, Sandbox("if possible"), jobs) as pool:
            sound = not right or right_code_passes(pool, right, gradings, minutes)
            strict = not wrong or mistakes_are_caught(pool, wrong, mistake_gradings, minutes)
            click.echo(f"{cpu_seconds():,.0f} CPU s in all")
    except UserError as error:
        raise click.ClickException(str(error)) from error
    sys.exit(0 if sound and strict else 1)


if __name__ == "__main__":
    main()
