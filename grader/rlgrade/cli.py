"""The `rlgrade` command."""

import importlib
import io
import os
import pkgutil
import sys
from typing import Any

import click

from rlgrade import commands
from rlgrade.calls.runner import ONE_THREAD
from rlgrade.errors import UserError


class Commands(click.Group):
    """The modules of `rlgrade.commands`. The students' kit leaves out the instructor's."""

    def main(self, *args: Any, **kwargs: Any) -> Any:
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                # On Windows a pipe has the system's code page, which lacks ✓ and γ.
                chosen = stream.isatty() or "PYTHONIOENCODING" in os.environ
                stream.reconfigure(encoding=None if chosen else "utf-8", errors="backslashreplace")
        return super().main(*args, **kwargs)

    def list_commands(self, ctx: click.Context) -> list[str]:
        modules = pkgutil.iter_modules(commands.__path__)
        return [module.name for module in modules if not module.name.startswith("_")]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        return importlib.import_module(f"{commands.__name__}.{cmd_name}").command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (UserError, OSError) as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option()
def main() -> None:
    """Check, run, grade and release reinforcement-learning assignments."""
    # Before NumPy loads: on matrices this small, more threads only wait for each other.
    os.environ.update(ONE_THREAD | dict(os.environ))
