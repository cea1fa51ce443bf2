import sys
from pathlib import Path

import click

from rlgrade.commands import _options


@click.command("check")
@click.argument("name", required=False)
@click.option("--question", "-q", "only", multiple=True, help="Check only this question.")
@_options.course
def command(name: str | None, only: tuple[str, ...], course: Path | None) -> None:
    """Run the public checks on your own code."""
    import faulthandler

    from rlgrade.check.public import check_locally, public_score
    from rlgrade.course import find_assignment
    from rlgrade.errors import UserError
    from rlgrade.terminal import result_text

    assignment = find_assignment(name, course)
    if unknown := set(only) - assignment.questions.keys():
        raise UserError(f"no question {min(unknown)}. There are: {', '.join(assignment.questions)}")
    # A crash takes this process with it, so at least show its line.
    faulthandler.enable(sys.__stderr__ or 2)
    result = check_locally(assignment, only=only)
    click.echo(f"{result_text(result)}\n\n{public_score(result, assignment)}")
    sys.exit(0 if result.passed else 1)
