"""Serves the marking page on this machine alone."""

import contextlib
import logging
import secrets
import signal
import tempfile
import threading
import webbrowser
from pathlib import Path

import click
from waitress.server import create_server

from rlgrade.course import Assignment
from rlgrade.errors import UserError
from rlgrade.mark.app import MAX_REQUEST, marking_app
from rlgrade.mark.graded_class import GradedClass
from rlgrade.mark.updater import Updater


def serve(out: Path, assignment: Assignment, marker: str, port: int, browser: bool) -> None:
    """Return after Ctrl-C, with the folder's files up to date."""
    graded, updater = GradedClass(out, assignment), Updater(out, assignment)
    token = secrets.token_urlsafe(24)
    app = marking_app(graded, updater, token, marker)
    # It warns whenever a request waits for the one thread.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    try:
        server = create_server(
            app, host="127.0.0.1", port=port, threads=1, max_request_body_size=MAX_REQUEST
        )
    except OSError as error:
        raise UserError(f"port {port} cannot be used: {error.strerror}") from error
    url = f"http://127.0.0.1:{server.effective_port}/{token}/"  # type: ignore[union-attr]
    # The last sitting may have been killed before its marks reached the files.
    updater.ask()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory() as private, contextlib.suppress(KeyboardInterrupt):
        click.echo(f"Marking {assignment.name} at {url}")
        click.echo("Whoever has this address can read and change marks. Press Ctrl-C to stop.")
        if browser:
            _open(url, Path(private))
        server.run()
    if updater.pending:
        click.echo("Writing the last marks into the grades, the feedback and the uploads.")
    updater.update()
    if updater.problem:
        raise UserError(f"the marks are saved, but are not in the files yet: {updater.problem}")
    click.echo(f"All marks are in {out / 'grades.csv'}, the feedback and the uploads.")


def _open(url: str, private: Path) -> None:
    """By way of a file, since every user of the machine can read a browser's command line."""
    page = private / "open.html"
    page.write_text(f'<meta http-equiv="refresh" content="0; url={url}">', encoding="utf-8")
    # Some browsers do not return until they are closed.
    threading.Thread(target=webbrowser.open, args=[page.as_uri()], daemon=True).start()
