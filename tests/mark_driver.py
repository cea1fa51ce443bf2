"""Runs `rlgrade mark` and works its page by key, for the tests and the benchmark."""

import re
import subprocess
import sys
from contextlib import contextmanager

from playwright.sync_api import expect


@contextmanager
def marking(out, *options):
    """Give the address that the command prints, and its process, which is stopped at the end."""
    command = [sys.executable, "-c", "from rlgrade.cli import main; main()", "mark", str(out)]
    command += ["--no-browser", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://\S+", server.stdout.readline()).group(), server
        finally:
            server.terminate()
            server.communicate()


def press(page, *keys):
    """Press each key once the screen that the one before asked for is there."""
    for key in keys:
        page.keyboard.press(key)
        expect(page.locator("main")).not_to_have_attribute("aria-busy", "true")


def fill_in(page, key, text):
    """Go to a field by its key, type, and leave it."""
    press(page, key)
    page.keyboard.type(text)
    press(page, "Enter")
