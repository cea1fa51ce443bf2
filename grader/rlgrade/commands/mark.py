import getpass
from pathlib import Path

import click

from rlgrade.commands import _options


@click.command("mark")
@click.argument("out", type=_options.FOLDER)
@click.option("--name", help="Your name in the history of marks. Default: your login.")
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="Default: any free one.")
@click.option("--browser/--no-browser", default=True, help="Open the page. Default: open it.")
@_options.graded_course
def command(out: Path, name: str | None, port: int, browser: bool, course: Path | None) -> None:
    """Mark written answers and settle doubts, in a browser.

    OUT is the folder that `rlgrade grade` wrote to. Each mark is saved as it is made, and reaches
    the grades, the feedback and the uploads a moment later.
    """
    from rlgrade.mark.server import serve
    from rlgrade.output.reopen import assignment_of

    serve(out, assignment_of(out, course), name or getpass.getuser(), port, browser)
