import sys
import textwrap
from pathlib import Path

import click

from rlgrade.commands import _options


@click.command("verify")
@click.argument("name", required=False)
@click.option("--seeds", type=click.IntRange(min=1), help="Use this many fresh course seeds.")
@click.option("--only", default="", metavar="TEXT", help="Only submissions with this in the name.")
@click.option("--details", is_flag=True, help="Show why checks failed, hidden ones too.")
@click.option("--mutate", is_flag=True, help="Look for wrong code that the checks let pass.")
@click.option(
    "--mutants",
    type=click.IntRange(min=1),
    default=30,
    show_default=True,
    help="With --mutate: how many for each question, in each style.",
)
@_options.jobs
@_options.course
def command(
    name: str | None,
    seeds: int | None,
    only: str,
    details: bool,
    mutate: bool,
    mutants: int,
    jobs: int | None,
    course: Path | None,
) -> None:
    """Test the checks on solutions known to be right or wrong."""
    from rlgrade.author.mutate import find_holes
    from rlgrade.author.verify import verify
    from rlgrade.course import Course
    from rlgrade.course.libraries import confirm_installed
    from rlgrade.course.seed import course_seed, fresh_seed
    from rlgrade.errors import UserError
    from rlgrade.terminal import mark

    found = Course.find(course)
    chosen = [fresh_seed() for _ in range(seeds)] if seeds else [course_seed(found)]
    failed = False
    for assignment in found.assignments(name):
        try:
            confirm_installed(assignment)
        except UserError as error:
            if name:
                raise
            click.echo(f"- Not verified: {error}")
            continue
        if mutate:
            outcome = find_holes(assignment, chosen, mutants, jobs, only, details)
        else:
            outcome = verify(assignment, chosen, jobs, only, details)
        click.echo(f"{mark(not outcome.misses)} {assignment.name}: {outcome.summary}")
        for miss in outcome.misses:
            click.echo(textwrap.indent(miss, "  "))
        failed |= bool(outcome.misses)
    sys.exit(1 if failed else 0)
