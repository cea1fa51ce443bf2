import sys
from pathlib import Path

import click

from rlgrade.commands import _options


@click.command("demo")
@click.argument("name")
@_options.out
@_options.jobs
@_options.container
@_options.course
def command(name: str, out: Path, jobs: int | None, container: bool, course: Path | None) -> None:
    """Grade a made-up class, to see what grading gives."""
    import tempfile

    from rlgrade.author.demo import write_class
    from rlgrade.course import Course
    from rlgrade.errors import UserError
    from rlgrade.grading.run import grade_class
    from rlgrade.output.closing import closing_text
    from rlgrade.output.inputs import Options
    from rlgrade.release.container import container_command
    from rlgrade.sandbox.settings import Sandbox
    from rlgrade.workers.pool import Pool

    assignment = Course.find(course).assignment(name)
    # Made-up students must never join a real class.
    sign = out / ".demonstration"
    if any(out.glob("*")) and not sign.exists():
        raise UserError(f"{out} is in use. Give the demonstration a folder of its own with --out.")
    out.mkdir(parents=True, exist_ok=True)
    sign.touch()
    options = Options(layout="plain", again=True, latest=True, new_seed=True)
    python = container_command(assignment.settings.requires) if container else []
    with tempfile.TemporaryDirectory() as folder:
        write_class(assignment, Path(folder))
        with Pool(
            assignment, Sandbox("required" if container else "if possible"), jobs, python
        ) as pool:
            outcome = grade_class(assignment, Path(folder), out, pool, options)
    click.echo(closing_text(outcome))
    sys.exit(1 if outcome.faulty else 0)
