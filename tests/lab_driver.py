"""Runs `rlgrade lab` and opens it in a browser, for the tests and the benchmark."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from base64 import b64decode
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from rlgrade_tools import model_file

COURSE = Path(__file__).parents[1]
PUBLIC = COURSE / "assignments" / "policy_gradient"
REFERENCE = COURSE / "solutions" / "policy_gradient" / "policy_gradient.py"

BROWSER = os.environ.get("LAB_BROWSER", "chromium")
PROGRAMS = {"chromium": ("chromium", "chromium-browser"), "firefox": ("firefox-esr", "firefox")}
EXECUTABLE = next(filter(None, map(shutil.which, PROGRAMS[BROWSER])), None)
LAUNCH = {
    "chromium": {"args": ["--disable-gpu", "--disable-quic"]},
    # This channel drives an ordinary Firefox, over WebDriver BiDi.
    "firefox": {
        "channel": "moz-firefox",
        "firefox_user_prefs": {"browser.download.alwaysOpenPanel": False},
    },
}
DOWNLOADS = tempfile.TemporaryDirectory()

SMALL = {"games": 4, "max_steps": 30, "gamma": 0.9, "learning_rate": 0.01}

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
def new_context():
    """Give a browser profile. Its pages are tabs, which share their storage."""
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright[BROWSER].launch(
            executable_path=EXECUTABLE, downloads_path=DOWNLOADS.name, **LAUNCH[BROWSER]
        )
        context = browser.new_context(viewport={"width": 1200, "height": 870})
        context.set_default_timeout(PATIENCE_MS)
        yield context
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


def stored(page):
    """Return the models in the browser's storage, by name."""
    models = page.evaluate("""async () => (await (await import("./store.js")).all())
        .map((model) => ({ ...model, file: model.file.toBase64() }))""")
    return {model["name"]: model | {"file": b64decode(model["file"])} for model in models}


def exported(page, path):
    """Press Export, and wait for the file itself: Playwright hears of no download in Firefox."""
    page.click("#export")
    deadline = time.monotonic() + PATIENCE_MS / 1000
    while True:
        files = Path(DOWNLOADS.name).iterdir()
        done = [file for file in files if file.suffix in ("", ".npz") and zipfile.is_zipfile(file)]
        if done:
            break
        assert time.monotonic() < deadline, "nothing was downloaded"
        page.wait_for_timeout(20)
    shutil.move(done[0], path)
    return model_file.load(path)


def figure(page, name):
    return int(page.inner_text(f"#figure-{name}").replace(",", ""))
