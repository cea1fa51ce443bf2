"""Tests an assignment's checks, on submissions whose right score is known."""

import dataclasses
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path

import click
from tqdm import tqdm

from rlgrade.author.generate import stale
from rlgrade.author.handout import question_headings
from rlgrade.author.leaks import find_leaks, secret_lines
from rlgrade.author.samples import Sample, samples
from rlgrade.course import HANDOUT, Assignment, read_text
from rlgrade.results import Result, Status
from rlgrade.sandbox.settings import Sandbox
from rlgrade.terminal import question_text
from rlgrade.workers.pool import Pool

TEXT_SUFFIXES = {".py", ".md", ".toml", ".ipynb", ".txt", ".js", ".html"}


@dataclasses.dataclass(frozen=True)
class Verification:
    summary: str
    misses: tuple[str, ...]


def verify(
    assignment: Assignment,
    seeds: Sequence[str],
    jobs: int | None = None,
    only: str = "",
    details: bool = False,
) -> Verification:
    """Grade every sample whose name holds `only` under each seed, and inspect the files."""
    every = list(samples(assignment))
    chosen = [sample for sample in every if only in sample.name]
    misses = [*_file_misses(assignment), *_leaks(assignment, every)]
    if not chosen:
        misses.append(f"no submission's name holds {only!r}")

    def grade(task: tuple[str, Sample]) -> list[str]:
        seed, sample = task
        result = pool.grade(sample.job(seed))
        found = list(_sample_misses(sample, result))
        # What a blank notebook earned in nbgrader it earns here, and `import` has said so.
        if sample.kind == "stub" and assignment.original and result.status == Status.OK:
            return []
        if found and details:
            found += [question_text(each, True) for each in result.questions if not each.passed]
        return [f"{sample.name}: " + "\n".join(found)] if found else []

    tasks = [(seed, sample) for seed in seeds for sample in chosen]
    with Pool(assignment, Sandbox("if possible"), jobs) as pool:
        graded = pool.each(grade, tasks)
        for found in tqdm(graded, assignment.name, len(tasks), leave=False, disable=None):
            misses += found

    right = sum(sample.name.startswith("alternative") for sample in chosen)
    wrong = [sample.mistake for sample in chosen if sample.mistake]
    named = {(mistake.question, mistake.name) for mistake in wrong}
    summary = (
        f"{right} alternatives and {len(named)} mistakes in {len(wrong)} forms, "
        f"under {len(seeds)} seed{'s' * (len(seeds) != 1)}"
    )
    return Verification(summary, tuple(dict.fromkeys(map(click.unstyle, misses))))


def _sample_misses(sample: Sample, result: Result) -> Iterator[str]:
    if result.status != Status.OK:
        yield f"{result.status}: {result.detail}"
        return
    mistake = sample.mistake
    for question in result.questions:
        score = f"{question.score:g}/{question.max:g} on {question.name}"
        if sample.kind == "stub":
            if question.score:
                yield f"scores {score}, and should score nothing"
        elif mistake is None or mistake.question != question.name:
            if not question.passed:
                yield f"scores {score}, and should lose nothing there"
        elif question.passed:
            yield f"is not caught: it scores {score}"
        elif question.mistake is None or question.mistake.name != mistake.name:
            yield f"is diagnosed as {question.mistake.name if question.mistake else 'nothing'}"


def _file_misses(assignment: Assignment) -> Iterator[str]:
    for path, _ in stale(assignment):
        yield f"{path} is not current: run `rlgrade generate {assignment.name}`"
    headings = question_headings(read_text(assignment.public / HANDOUT))
    stated = {(prefix, name, points) for prefix, name, points in headings}
    actual = {("", name, each.points) for name, each in assignment.questions.items()}
    actual |= {("Written: ", *each) for each in assignment.settings.written.items()}
    for prefix, name, points in sorted(actual - stated):
        yield f"{HANDOUT} needs the heading ### {prefix}`{name}` ({points:g} points)"
    for prefix, name, points in sorted(stated - actual):
        yield f"{HANDOUT} promises {points:g} points for {prefix}`{name}`, unlike assignment.toml"


def _leaks(assignment: Assignment, every: Sequence[Sample]) -> Iterator[str]:
    """Any assignment's public files, and the provided packages, could give this one away."""
    packages = [find_spec(name) for name in ("rlgrade_envs", "rlgrade_tools")]
    folders = [Path(spec.origin).parent for spec in packages if spec and spec.origin]
    paths = [path for folder in (assignment.public.parent, *folders) for path in folder.rglob("*")]
    texts = [(str(path), read_text(path)) for path in paths if path.suffix in TEXT_SUFFIXES]
    hints = {sample.mistake.name: sample.mistake.hint for sample in every if sample.mistake}
    texts += [(f"the hint of {name}", hint) for name, hint in hints.items()]
    return find_leaks(secret_lines(assignment), texts)
