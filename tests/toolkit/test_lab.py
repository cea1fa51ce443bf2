"""The lab without a browser: its Python side, its server and its command."""

import base64
import http.client
import io
import json
import shutil
import sys
import threading
from unittest.mock import ANY

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from lab_driver import COURSE, PUBLIC, REFERENCE
from rlgrade.cli import main
from rlgrade_tools import model_file
from rlgrade_tools.cartpole import BatchRecorder, NeverStops, greedy_steps, make_envs
from rlgrade_tools.lab import LabError, runtime, server, site
from rlgrade_tools.lab.session import Session
from rlgrade_tools.network import Network

SETTINGS = {"iterations": 1, "games": 5, "max_steps": 40, "gamma": 0.9, "learning_rate": 0.02}


@pytest.fixture
def session(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    session = Session(str(tmp_path / "homework.py"), seed=0)
    session.load(REFERENCE.read_bytes())
    yield session
    sys.modules.pop("homework", None)


def problem_of(session, source):
    reply = session.answer("load", {"source": source.encode()})
    if "problem" not in reply:
        file = session.create([4])["file"]
        reply = session.answer("iterate", {"file": file, "settings": SETTINGS, "draw": False})
    return reply["problem"]


def packed(sizes, **extras):
    file = io.BytesIO()
    model_file.save(file, Network(sizes, np.random.default_rng(0)), extras=extras)
    return file.getvalue()


def test_an_iteration_reports_the_games_that_were_played(session):
    batch = session.iterate(session.create([6, 5])["file"], SETTINGS, draw=True)
    lengths = [len(game) for game in batch["games"]]
    assert len(lengths) == 5
    assert batch["steps"] == sum(lengths)
    spread = np.quantile(lengths, [0, 0.25, 0.75, 1])
    assert np.allclose(batch["model"]["curve"], [[np.mean(lengths), *spread]])
    assert session.describe(batch["model"]["file"]) == batch["model"] | {"file": ANY}
    assert batch["model"]["settings"] == SETTINGS


def test_resuming_keeps_adams_state_and_takes_the_new_rate(session):
    file = session.iterate(session.create([6])["file"], SETTINGS, False)["model"]["file"]
    later = session.iterate(file, SETTINGS | {"learning_rate": 0.5}, False)["model"]["file"]
    first, second = (model_file.load(io.BytesIO(each)).optimizer for each in (file, later))
    gradient = (second.mean - 0.9 * first.mean) / 0.1
    first.learning_rate = 0.5
    first.step(gradient)
    assert np.allclose(first.square, second.square)
    assert np.allclose(first.network.parameters, second.network.parameters, atol=1e-6)


@pytest.mark.parametrize(
    ("source", "words", "line"),
    [
        ("x = 1\ndef train(:\n", "cannot read your file", 2),
        ("import no_such_library\n", "no module no_such_library", 1),
        ("import sys\nsys.exit(3)\n", "SystemExit", 2),
        ("def train(*_):\n    raise NotImplementedError\n", "train is not written yet", 2),
        ("def train(network, *_):\n\n    network.forward([1])\n", "the network takes inputs", 3),
        ("def train(*_):\n    train()\n", "RecursionError", 2),
        ("def train():\n    pass\n", "TypeError", 0),
        ("def train(*_):\n    pass\n", "before every game", 0),
        ("x = 1\n", "has no function train", 0),
        (REFERENCE.read_text("utf-8") + "reinforce_update = lambda *_: 0", "never called step", 0),
    ],
    ids=range(10),
)
def test_trouble_is_explained_at_the_students_line(session, source, words, line):
    problem = problem_of(session, source)
    assert words in problem["title"] + problem["message"]
    assert problem["line"] == line


@pytest.mark.parametrize(
    ("file", "words"),
    [
        (b"", "not a model file"),
        (packed([3, 2]), "3 inputs and 2 outputs"),
        (packed([4, 2], lab_curve=[1.0, 2.0]), "damaged"),
        (packed([4, 2], lab_curve=[["a"] * 5]), "damaged"),
        (packed([4, 2], lab_curve=[[np.nan] * 5]), "damaged"),
        (packed([4, 2], lab_curve=[[-1.0] * 5]), "damaged"),
        (packed([4, 2], lab_settings=[1.0]), "damaged"),
    ],
    ids=range(7),
)
def test_an_unusable_model_file_is_refused(session, file, words):
    assert words in session.answer("describe", {"file": file})["problem"]["message"]


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(1, 6), st.integers(1, 30), st.integers(0, 1000))
def test_the_recorder_finds_each_first_ending(games, limit, seed):
    envs, rng = BatchRecorder(make_envs(games, limit, seed)), np.random.default_rng(seed)
    envs.reset()
    while not envs.finished():
        envs.step(rng.integers(2, size=games))
    assert envs.lengths().max() == len(envs.actions) <= limit
    fallen = np.abs(np.array(envs.observations)[..., 2]) > np.radians(12)
    for game, length in enumerate(envs.lengths()):
        assert not fallen[:length, game].any()
        assert fallen[length, game] or length == limit


def test_a_batch_that_never_stops_raises():
    envs = BatchRecorder(make_envs(2, 5, seed=0))
    envs.reset()
    with pytest.raises(NeverStops):
        for _ in range(2000):
            envs.step(np.zeros(2, dtype=int))


def test_greedy_steps_tells_a_good_policy_from_a_bad_one():
    parameters = np.append(np.outer([1, 2, 30, 5], [-1, 1]), [0, 0])
    good, bad = (Network.from_parameters([4, 2], sign * parameters) for sign in (1, -1))
    assert greedy_steps(good, 5, seed=0).tolist() == [500] * 5
    assert greedy_steps(bad, 5, seed=0).max() < 15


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
    with server.LabServer(site.lab_site(empty_runtime, [tmp_path / "mine.py"]), 0) as lab:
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
    (folder / REFERENCE.name).unlink()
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
