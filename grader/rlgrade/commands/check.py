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

    from rlgrade.course import find_assignment
    from rlgrade.errors import UserError
    from rlgrade.judge.public import check_locally
    from rlgrade.report.terminal import result_text

    assignment = find_assignment(name, course)
    if unknown := set(only) - assignment.questions.keys():
        raise UserError(f"no question {min(unknown)}. There are: {', '.join(assignment.questions)}")
    # A crash takes this process with it, so at least show its line.
    faulthandler.enable(sys.__stderr__ or 2)
    result = check_locally(assignment, only=only)
    public = sum(question.max for question in result.questions)
    hidden = sum(assignment.questions[each.name].points for each in result.questions) - public
    click.echo(result_text(result))
    click.echo(
        f"\nPublic checks: {result.total:g} of {public:g} points. "
        f"Hidden checks are worth {hidden:g} more."
    )
    sys.exit(0 if result.passed else 1)
