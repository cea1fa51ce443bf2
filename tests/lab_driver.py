"""Runs `rlgrade lab` and opens it in Chromium, for the tests and the benchmark."""

import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

COURSE = Path(__file__).parents[1]
PUBLIC = COURSE / "assignments" / "policy_gradient"
REFERENCE = COURSE / "solutions" / "policy_gradient" / "policy_gradient.py"
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")

# No test is timed. This only ends one that would wait for ever.
PATIENCE_MS = 180_000


@contextmanager
def serving(folder, *options, env=None):
    """Run the command in `folder`, and give the address that it prints."""
    command = [sys.executable, "-c", "from rlgrade.cli import main; main()", "lab"]
    command += ["--port=0", "--no-browser", *options]
    with subprocess.Popen(command, cwd=folder, env=env, stdout=subprocess.PIPE, text=True) as lab:
        try:
            yield re.search(r"http://\S+", lab.stdout.readline()).group()
        finally:
            lab.terminate()


@contextmanager
def new_page():
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic"]
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=flags)
        page = browser.new_page(viewport={"width": 1200, "height": 870})
        page.set_default_timeout(PATIENCE_MS)
        yield page
        browser.close()


def wait_for_python(page):
    page.wait_for_selector("#python:is([data-state=ready], [data-state=failed])")
    assert page.inner_text("#python") == "Python is ready", page.inner_text("#problem")


def create(page, name, hidden):
    page.fill("#name", name)
    page.fill("#hidden", hidden)
    page.press("#hidden", "Enter")
    expect(page.locator("#stage-title")).to_have_text(name)
    expect(page.locator("#train")).to_be_enabled()


def start_training(page, draw=False, **settings):
    for name, value in settings.items():
        page.fill(f"#{name}", str(value))
    page.set_checked("#draw", draw)
    page.click("#train")


def train(page, **settings):
    start_training(page, **settings)
    expect(page.locator("#train")).to_have_text("Train")


def figure(page, name):
    return int(page.inner_text(f"#figure-{name}").replace(",", ""))
