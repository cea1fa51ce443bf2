"""The lab's server and its command."""

import base64
import http.client
import json
import shutil
import threading

import pytest
from click.testing import CliRunner

from lab_driver import COURSE, PUBLIC, REFERENCE
from rlgrade.cli import main
from rlgrade_tools.lab import LabError, runtime, server, site
from small_course import code_cell


@pytest.fixture
def empty_runtime(tmp_path):
    """Files of the right names, for tests in which no Python runs in a browser."""
    folder = tmp_path / runtime.BUNDLED
    folder.mkdir()
    for name in runtime.FILES:
        (folder / name).touch()
    return folder


@pytest.fixture
def lab(tmp_path, empty_runtime):
    (tmp_path / "mine.py").write_text("first")
    (tmp_path / "diary.txt").write_text("private")
    files = site.lab_site(
        empty_runtime, lambda: site.Code({"mine.py": (tmp_path / "mine.py").read_bytes()})
    )
    with server.LabServer(files, 0) as lab:
        threading.Thread(target=lab.serve_forever, args=[0.01]).start()
        yield lab
        lab.shutdown()


def get(lab, path, **headers):
    connection = http.client.HTTPConnection(*lab.server_address)
    connection.request("GET", path, headers=headers)
    with connection.getresponse() as response:
        return response.status, response.read()


def main_file(listing):
    listing = json.loads(listing)
    return base64.b64decode(listing["files"][listing["main"]])


def test_the_server_gives_only_the_lab_and_only_to_this_machine(lab):
    assert lab.server_address[0] == "127.0.0.1"
    assert b"Cart-pole lab" in get(lab, "/?x=1")[1]
    for path in ("/diary.txt", "/runtime/../diary.txt", "/runtime/%2e%2e/diary.txt", "/runtime/"):
        assert get(lab, path)[0] == 404
    assert get(lab, "/code.json", Host="elsewhere.invalid")[0] == 403


def test_the_server_reads_the_students_file_at_each_request(lab, tmp_path):
    assert main_file(get(lab, "/code.json")[1]) == b"first"
    (tmp_path / "mine.py").write_text("second")
    assert main_file(get(lab, "/code.json")[1]) == b"second"
    (tmp_path / "mine.py").unlink()
    status, message = get(lab, "/code.json")
    assert status == 500
    assert b"mine.py" in message


def test_a_port_in_use_is_named(lab):
    with pytest.raises(LabError, match=f"port {lab.server_port}.*--port"):
        server.LabServer({}, lab.server_port)


def rlgrade_lab(*arguments, course=COURSE):
    return CliRunner().invoke(main, ["lab", "--course", str(course), *map(str, arguments)])


def test_an_export_holds_the_reference_only_when_asked(tmp_path, empty_runtime, monkeypatch):
    monkeypatch.setattr(runtime, "cached_runtime", lambda: empty_runtime)
    out = tmp_path / "site"
    assert rlgrade_lab("--export", out, "--solution").exit_code == 0
    assert main_file((out / "code.json").read_bytes()) == REFERENCE.read_bytes()
    assert rlgrade_lab("--export", out).exit_code == 0
    assert main_file((out / "code.json").read_bytes()) == (PUBLIC / REFERENCE.name).read_bytes()
    assert not list(out.rglob("*.py"))
    assert "not empty" in rlgrade_lab("--export", tmp_path).output


def test_the_command_names_what_is_missing(tmp_path, monkeypatch):
    folder = shutil.copytree(PUBLIC, tmp_path / "homework")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("PATH", "")
    assert "needs npm" in rlgrade_lab(course=folder).output
    assert "needs the solutions" in rlgrade_lab("--solution", course=folder).output
    assert "planning has no lab" in rlgrade_lab("planning").output
    (folder / runtime.BUNDLED).mkdir()
    assert "Unzip the assignment again" in rlgrade_lab(course=folder).output
    for file in folder.glob("policy_gradient.*"):
        file.unlink()
    assert "policy_gradient.py is missing" in rlgrade_lab(course=folder).output


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("echo offline >&2; exit 1", "could not fetch Pyodide:\noffline"),
        (f"echo other > pyodide-{runtime.PYODIDE_VERSION}.tgz", "checksum"),
    ],
    ids=["offline", "other file"],
)
def test_a_failed_build_says_why_and_caches_nothing(tmp_path, monkeypatch, script, words):
    (tmp_path / "npm").write_text(f"#!/bin/sh\n{script}\n")
    (tmp_path / "npm").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    with pytest.raises(LabError, match=words):
        runtime.cached_runtime()
    assert not [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]


def test_a_notebook_is_given_without_its_experiments(tmp_path, empty_runtime, monkeypatch):
    monkeypatch.setattr(runtime, "cached_runtime", lambda: empty_runtime)
    folder = shutil.copytree(PUBLIC, tmp_path / "homework")
    (folder / REFERENCE.name).unlink()
    cells = [
        "import torch\nSCALES = []\nSCALES.append(2)",
        "def train(*_):\n    return SCALES",
        "def train(*_):\n    raise NotImplementedError('TODO')",
        "@torch.compile\ndef plot(): pass\nplot()",
    ]
    (folder / "policy_gradient.ipynb").write_text(json.dumps({"cells": [*map(code_cell, cells)]}))
    assert "your notebook" in rlgrade_lab("--export", tmp_path / "site", course=folder).output
    names = {}
    exec(main_file((tmp_path / "site" / "code.json").read_bytes()), names)
    assert names["train"]() == [2]
