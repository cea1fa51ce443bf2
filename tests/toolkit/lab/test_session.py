"""The lab's Python side, without a browser."""

import io
import signal
from pathlib import Path
from unittest.mock import ANY

import numpy as np
import pytest

from lab_driver import REFERENCE
from rlgrade_tools import model_file
from rlgrade_tools.lab.session import Session
from rlgrade_tools.network import Network

SETTINGS = {"iterations": 1, "games": 5, "max_steps": 40, "gamma": 0.9, "learning_rate": 0.02}


@pytest.fixture
def session(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    session = Session(seed=0)
    session.load(str(REFERENCE))
    return session


def problem_of(session, source, method="iterate", notebook=False):
    Path("home work.py").write_text(source, "utf-8")
    reply = session.answer("load", {"main": "home work.py", "notebook": notebook})
    if "problem" not in reply:
        options = {"settings": SETTINGS, "draw": False} if method == "iterate" else {}
        reply = session.answer(method, {"file": session.create([4])["file"], **options})
    return reply["problem"]


def edited(old, new):
    source = REFERENCE.read_text("utf-8")
    assert source.count(old) == 1
    return source.replace(old, new)


def marked(problem):
    return dict(problem["lines"])[problem["line"]]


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


SOFTMAX = "weights = np.exp(logits - logits.max(axis=1, keepdims=True))"
DRAW = "return (draws >= boundaries).sum(axis=1)"
HELPERS = """
def log_of(x):
    return np.log(0 * x)

def sharpen(x):
    wide = np.exp(x + 1000)
    return wide
"""


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    ("old", "new", "function", "words"),
    [
        (SOFTMAX, "weights = np.exp(logits + 1000)", "action_probabilities", "NaN"),
        (
            "return weights / weights.sum(axis=1, keepdims=True)",
            "return weights[0]",
            "action_probabilities",
            "shape (2,)",
        ),
        (DRAW, "return 1.0 * (draws >= boundaries)[:, 0]", "sample_actions", "float64"),
        (DRAW, "return 1 * (draws >= boundaries)", "sample_actions", ", 1), and must"),
        (DRAW, "return 2 + (draws >= boundaries)[:, 0]", "sample_actions", "are 0 and 1"),
        (DRAW, "(draws >= boundaries).sum(axis=1)", "sample_actions", "return missing"),
    ],
    ids=range(6),
)
@pytest.mark.parametrize("method", ["iterate", "begin_test"])
def test_a_bad_policy_is_blamed_where_it_was_made(session, method, old, new, function, words):
    problem = problem_of(session, edited(old, new), method)
    assert words in problem["title"] + problem["message"]
    assert problem["places"][0].endswith(f"in {function}")
    assert new in marked(problem)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    ("old", "new", "function", "words"),
    [
        ("following = 0.0", "following = np.nan", "discounted_returns", "NaN"),
        (
            "return [(game_returns - mean) / spread",
            "return [(game_returns - mean) / 0",
            "normalize_returns",
            "NaN",
        ),
        (
            "mean, spread = pooled.mean(), pooled.std() + 1e-8",
            "returns[0] /= 0; mean, spread = 0, 1",
            "normalize_returns",
            "NaN",
        ),
        (
            "return chosen - probabilities",
            "return np.log(chosen)",
            "log_probability_gradient",
            "NaN",
        ),
        (
            "advantages = np.concatenate(normalize_returns(to_go))",
            "advantages = np.sqrt(np.concatenate(normalize_returns(to_go)))",
            "reinforce_update",
            "NaN",
        ),
        ("scores / len(taken)", "scores / 0", "reinforce_update", "NaN"),
        ("envs.step(pushes)", "envs.step(pushes / 1)", "play_games", "dtype float64"),
        ("envs.step(pushes)", "envs.step(pushes[:, None])", "play_games", "shape (5, 1)"),
        ("envs.step(pushes)", "envs.step(list(pushes))", "play_games", "a list"),
        ("envs.step(pushes)", "envs.step(pushes - 2)", "play_games", "are 0 and 1"),
    ],
    ids=range(10),
)
def test_a_bad_update_is_blamed_where_it_was_made(session, old, new, function, words):
    problem = problem_of(session, edited(old, new))
    assert words in problem["title"] + problem["message"]
    assert "array(" not in problem["message"]
    assert problem["places"][0].endswith(f"in {function}")
    assert new in marked(problem)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_nan_is_followed_into_a_helper_and_past_harmless_infinity(session, capsys):
    new = "print('once'); zero = np.exp(log_of(logits))\n    weights = sharpen(logits)"
    problem = problem_of(session, edited(SOFTMAX, new) + HELPERS)
    assert marked(problem).strip() == "wide = np.exp(x + 1000)"
    callers = [place.rpartition(" ")[2] for place in problem["places"]]
    assert callers == ["sharpen", "action_probabilities", "play_games", "train"]
    assert capsys.readouterr().out == "once\n"


@pytest.mark.parametrize(
    "path", sorted(REFERENCE.parent.glob("alternatives/*.py")), ids=lambda path: path.stem
)
def test_other_right_solutions_pass_the_guards(session, path):
    Path("right.py").write_text(REFERENCE.read_text("utf-8") + path.read_text("utf-8"), "utf-8")
    session.load("right.py")
    file = session.iterate(session.create([4])["file"], SETTINGS, False)["model"]["file"]
    assert session.begin_test(file)["steps"] == 1


def test_an_endless_loop_is_placed_in_its_function_and_not_in_what_that_calls(session):
    seen = []

    def sample(_, frame):
        seen.append(session.whereabouts(frame)["places"])
        if len(seen) == 5:
            raise TimeoutError

    source = (
        "import signal\n"
        "def helper():\n    signal.raise_signal(signal.SIGUSR1)\n"
        "def play():\n    while True:\n        helper()\n"
        "def train(*_):\n    play()\n"
    )
    before = signal.signal(signal.SIGUSR1, sample)
    try:
        problem_of(session, source)
    finally:
        signal.signal(signal.SIGUSR1, before)
    assert seen[-1] == ["home work.py, line 6, in play", "home work.py, line 8, in train"]


def test_a_notebooks_lines_count_from_their_function(session):
    problem = problem_of(session, "\n" * 9 + "def train(*_):\n    1 / 0\n", notebook=True)
    assert problem["places"] == ["your notebook, line 2 of train"]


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
