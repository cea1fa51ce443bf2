import dataclasses
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from rlgrade.author.samples import samples
from rlgrade_envs.riverswim import RiverSwim
from rlgrade_envs.tabular import model_of
from toy import SEED

RLGRADE = Path(sys.executable).with_name("rlgrade")


def optimal_values(R, T, gamma=0.99):
    policy = R.argmax(axis=1)
    for _ in range(30):
        rows = np.arange(len(R))
        V = np.linalg.solve(np.eye(len(R)) - gamma * T[rows, policy], R[rows, policy])
        policy = (R + gamma * T @ V).argmax(axis=1)
    return V


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("FrozenLake-v1", 0.542026),
        ("FrozenLake8x8-v1", 0.414640),
        ("CliffWalking-v1", -12.247898),
        ("Taxi-v4", 6.327464),
    ],
)
def test_toy_text_models_have_their_known_values(name, value):
    env = gymnasium.make(name)
    R, T = model_of(env)
    np.testing.assert_allclose(T.sum(axis=2), 1)
    assert env.unwrapped.initial_state_distrib @ optimal_values(R, T) == pytest.approx(
        value, abs=1e-6
    )


@pytest.mark.parametrize(
    ("current", "banks"),
    [
        ("WEAK", (30.426616, 36.957479)),
        ("MEDIUM", (11.714942, 17.774678)),
        ("STRONG", (1.194330, 5.254823)),
    ],
)
def test_riverswim_has_its_known_values(current, banks):
    assert optimal_values(*RiverSwim(current).get_model())[[0, 5]] == pytest.approx(banks, abs=1e-6)


def test_the_values_that_cs234_expects_are_within_the_bound(planning):
    names = {"__name__": "reference"}
    exec(planning.reference["vi_and_pi.py"].replace("from riverswim", "# "), names)
    model = RiverSwim("WEAK").get_model()
    V, _ = names["value_iteration"](*model, 0.99, 1e-3)
    assert V[[0, 5]] == pytest.approx([30.328, 36.859], abs=1e-3)
    assert np.abs(V - optimal_values(*model)).max() < 1e-3 / (1 - 0.99)


def test_riverswim_steps_as_its_model_says():
    env = gymnasium.make("rlgrade/RiverSwim-v0").unwrapped
    check_env(env)
    state, _ = env.reset(seed=0)
    counts = np.zeros((6, 6))
    for _ in range(30_000):
        before, (state, *_) = state, env.step(1)
        counts[before, state] += 1
    visits = counts.sum(axis=1, keepdims=True)
    assert (np.abs(counts / visits - env.get_model()[1][:, 1]) < 2.5 / np.sqrt(visits)).all()


def test_the_experiment_finds_where_the_swimmer_turns(planning, tmp_path):
    command = [RLGRADE, "run", "planning", "--solution", "--out", tmp_path]
    subprocess.run(command, cwd=planning.public, check=True)
    turning = json.loads((tmp_path / "results.json").read_text())["turning_discount"]
    assert turning == pytest.approx({"WEAK": 0.6696, "MEDIUM": 0.7751, "STRONG": 0.9359}, abs=1e-4)
    assert len(list(tmp_path.glob("*.png"))) == 3


@pytest.mark.parametrize(
    "name",
    [
        "stubs",
        "alternative-script",
        "alternative-own_module",
        "mistake-value_iteration-tol_ignored",
        "mistake-policy_improvement-max_from_zero",
        "mistake-policy_evaluation-ignores_policy-in-matrices",
        "endless",
    ],
)
def test_check_and_grade_agree(planning, planning_pool, tmp_path, name):
    by_name = {sample.name: sample for sample in samples(planning)}
    job = dataclasses.replace(by_name.get(name, by_name["reference"]).job(SEED), only=())
    if name == "endless":
        job.files["vi_and_pi.py"] += (
            b"def value_iteration(*args, **options):\n    while True: pass\n"
        )
    folder = shutil.copytree(planning.public, tmp_path / "renamed")
    for file, data in job.files.items():
        (folder / file).write_bytes(data)
    run = subprocess.run([RLGRADE, "check"], cwd=folder, capture_output=True, text=True)
    graded = {
        question.name: sum(
            c.points for c in question.checks if c.passed and not (c.hidden or c.helped)
        )
        for question in planning_pool.grade(job).questions
    }
    assert {
        q: int(score) for q, score in re.findall(r"^. (\w+) +(\d+)/", run.stdout, re.M)
    } == graded
    assert run.returncode == (sum(graded.values()) < 34)
