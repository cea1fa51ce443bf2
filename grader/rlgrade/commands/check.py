import sys
import traceback
from pathlib import Path

import click

from rlgrade.commands import _options
from rlgrade.errors import UserError

PASSED, FAILED, COULD_NOT_RUN, INTERRUPTED = 0, 1, 2, 130


@click.command("check")
@click.argument("name", required=False)
@click.option("--question", "-q", "only", multiple=True, help="Check only this question.")
@_options.course
def command(name: str | None, only: tuple[str, ...], course: Path | None) -> None:
    """Run the public checks on your own code.

    The exit status is 0 if all passed, 1 if any failed, and 2 if they could not be run.
    """
    try:
        status = _check(name, only, course)
    except KeyboardInterrupt:
        click.echo("\nStopped.", err=True)
        status = INTERRUPTED
    except (UserError, OSError) as error:
        click.echo(f"Error: {error}", err=True)
        status = COULD_NOT_RUN
    except Exception:
        traceback.print_exc()
        status = COULD_NOT_RUN
    sys.exit(status)


def _check(name: str | None, only: tuple[str, ...], course: Path | None) -> int:
    import faulthandler

    from rlgrade.calls.local import LocalRunner
    from rlgrade.check.own import code_folder
    from rlgrade.check.public import check_locally, public_score
    from rlgrade.course import find_assignment
    from rlgrade.results import Reason
    from rlgrade.terminal import result_text

    assignment = find_assignment(name, course)
    if unknown := set(only) - assignment.questions.keys():
        raise UserError(f"no question {min(unknown)}. There are: {', '.join(assignment.questions)}")
    # A crash takes this process with it, so at least show its line.
    faulthandler.enable(sys.__stderr__ or 2)
    folder = code_folder(assignment)
    result = check_locally(assignment, lambda: LocalRunner.for_folder(assignment, folder), only)
    click.echo(f"{result_text(result)}\n\n{public_score(result, assignment)}")
    if any(check.reason == Reason.BROKEN for each in result.questions for check in each.checks):
        return COULD_NOT_RUN
    return PASSED if result.passed else FAILED
