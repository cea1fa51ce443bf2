"""`verify --mutate`: looks for wrong code that an assignment's checks let pass."""

import textwrap
from collections.abc import Iterator, Sequence

from tqdm import tqdm

from rlgrade.author.mutants import CONTRACTS, Mutation, Tally
from rlgrade.author.samples import stubs
from rlgrade.author.verify import Verification
from rlgrade.course import Assignment
from rlgrade.explain.small_edits.function import functions_for
from rlgrade.explain.variants import alternatives, completed, encoded
from rlgrade.sandbox.settings import Sandbox
from rlgrade.workers.pool import Pool


def find_holes(
    assignment: Assignment,
    seeds: Sequence[str],
    count: int,
    jobs: int | None = None,
    only: str = "",
    details: bool = False,
) -> Verification:
    """Try `count` mutants of each question in each style, where either name holds `only`."""
    every = (task for seed in seeds for task in _tasks(assignment, seed, count))
    tasks = [task for task in every if only in task.question or only in task.style]

    def run(task: Mutation) -> Tally:
        died = Tally(0, holes=(f"{task.style}, {task.question}: the judging process died",))
        return pool.run(task) or died

    with Pool(assignment, Sandbox("if possible"), jobs) as pool:
        done = tqdm(pool.each(run, tasks), assignment.name, len(tasks), leave=False, disable=None)
        tallies = list(done)

    holes = sorted(hole for tally in tallies for hole in tally.holes)
    harmless = sorted(edit for tally in tallies for edit in tally.harmless)
    summary = (
        f"{sum(tally.mutants for tally in tallies)} mutants, of which "
        f"{len(holes) + len(harmless)} pass every check and {len(holes)} of those are wrong"
    )
    if details:
        summary += "".join(f"\n  No wrong result found: {edit}" for edit in harmless)
    misses = [textwrap.indent(hole, "    ").lstrip() for hole in holes]
    if holes:
        misses.append(
            "Add a check that fails each of these. If the docstring rules an input out, "
            f"say so in solutions/{assignment.name}/{CONTRACTS}."
        )
    if not tasks:
        misses.append(f"no question's or style's name holds {only!r}")
    return Verification(summary, tuple(misses))


def _tasks(assignment: Assignment, seed: str, count: int) -> Iterator[Mutation]:
    blank = encoded(stubs(assignment))
    every = {"reference": assignment.reference, **alternatives(assignment)}
    for question in assignment.questions:
        given = frozenset(function.source for function in functions_for(question, blank))
        styles = {
            style: completed(assignment, files)
            for style, files in every.items()
            if functions_for(question, encoded(files))
        }
        yield from (Mutation(question, style, styles, given, seed, count) for style in styles)
