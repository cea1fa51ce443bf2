"""The lab in a browser, served from the students' zip by its own kit, on a machine with no npm."""

import io
import json
import os
import shutil
from pathlib import Path
from zipfile import ZipFile

import pytest

from lab_driver import (
    BROWSER,
    COURSE,
    EXECUTABLE,
    PUBLIC,
    REFERENCE,
    new_context,
    serving,
    wait_for_python,
)
from rlgrade.author.archive import zipped
from rlgrade.course import Course
from rlgrade.release.student import student_files

# How version 0.1.0 made its database and saved a model.
STORE_AS_RELEASED = """(model) => new Promise((done) => {
    const request = indexedDB.open("rlgrade-lab", 1);
    request.onupgradeneeded = () => request.result
        .createObjectStore("models", { keyPath: "name" })
        .put({ ...model, file: Uint8Array.fromBase64(model.file) });
    request.onsuccess = () => done(request.result.close());
})"""


@pytest.fixture(scope="session")
def released():
    """A record from IndexedDB, after four iterations in the lab of version 0.1.0."""
    return json.loads(Path(__file__).with_name("stored_by_0.1.0.json").read_bytes())


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    if EXECUTABLE is None:
        pytest.skip(f"{BROWSER} is not on PATH")
    folder = tmp_path_factory.mktemp("student") / "homework"
    files = student_files(Course(COURSE).assignment("policy_gradient"))
    ZipFile(io.BytesIO(zipped(files))).extractall(folder)
    (kit,) = folder.glob("kit/*.whl")
    ZipFile(kit).extractall(folder.parent / "kit")
    return folder


@pytest.fixture(scope="module")
def opened(folder, released):
    """One page for all of a file's tests, since starting Python is most of their cost."""
    bare = {"PATH": "", "XDG_CACHE_HOME": "no-cache", "PYTHONPATH": str(folder.parent / "kit")}
    with serving(folder, env=os.environ | bare) as url, new_context() as context:
        trouble = []
        context.on("weberror", lambda raised: trouble.append(raised.error))
        context.on("request", lambda sent: url[:-1] in sent.url or trouble.append(sent.url))
        page = context.new_page()
        page.goto(f"{url}runtime/NOTICE.txt")
        page.evaluate(STORE_AS_RELEASED, released)
        page.goto(url)
        yield page, trouble


@pytest.fixture
def code(folder):
    shutil.copy(PUBLIC / "policy_gradient.ipynb", folder)
    return shutil.copy(REFERENCE, folder / "policy_gradient.py")


@pytest.fixture
def page(opened, code):
    page, trouble = opened
    wait_for_python(page)
    yield page
    assert not trouble, "a script failed, or asked another host for something"
