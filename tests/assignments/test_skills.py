"""The skills assignment's reference, trained skills and provided code."""

import importlib
import json
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from rlgrade_tools.network import Network

FOLDERS = [Path(__file__).parents[2] / side / "skills" for side in ("assignments", "solutions")]
MODULES = (
    "agent experiment learners lifelong options skill_module skills studies track train_skills"
)


@pytest.fixture(scope="module")
def kit():
    """The assignment's modules, kept apart from other assignments' modules of the same name."""
    names = {path.stem for folder in FOLDERS for path in folder.glob("*.py")}
    with pytest.MonkeyPatch.context() as patch:
        for folder in FOLDERS:
            patch.syspath_prepend(folder)
        for name in names:
            patch.delitem(sys.modules, name, raising=False)
        yield SimpleNamespace(**{name: importlib.import_module(name) for name in MODULES.split()})
        for name in names:
            sys.modules.pop(name, None)


@pytest.fixture(scope="module")
def networks(kit):
    return kit.skill_module.load()[0]


def test_shipped_skills_solve_their_rooms(kit, networks):
    success = kit.studies.own_rooms(kit.skills, kit.skill_module.array_skills(networks), seed=11)
    assert len(success) == 5
    assert min(success.values()) >= 0.98


def test_retraining_writes_files_that_load(kit, tmp_path):
    kit.train_skills.train_all(seed=3, steps=250, out=tmp_path)
    trained, cost = kit.skill_module.load(tmp_path)
    assert cost == 5 * 250
    assert all(network.biases[-1].any() for network in trained.values())


@settings(max_examples=50, deadline=None, derandomize=True)
@given(
    rewards=st.lists(st.floats(-5, 5), min_size=1, max_size=30),
    gamma=st.floats(0, 1),
    limit=st.integers(1, 8),
    seed=st.integers(0, 999),
)
def test_decisions_keep_the_episodes_return(kit, rewards, gamma, limit, seed):
    rng, skill = np.random.default_rng(seed), kit.options.Skill(lambda state: 0, "exit", limit)
    track = kit.track.Track(rewards, {3: "exit"})
    episode = kit.skills.run_controller(track, Network([3, 4], rng), [skill], 0.7, gamma, rng)
    total = 0.0
    for experience in reversed(episode):
        total = experience.reward + gamma**experience.duration * total
    assert total == pytest.approx(np.polyval(rewards[::-1], gamma), abs=1e-9)


@pytest.mark.parametrize("name", ["value_loss", "distillation_loss"])
def test_gradients_match_finite_differences(kit, name):
    rng = np.random.default_rng(0)
    picked = rng.integers(3, size=5)
    shape, rest = {
        "value_loss": ((5, 3), (picked, rng.normal(size=5))),
        "distillation_loss": ((5, 3, 4), (picked, rng.normal(size=(5, 4)), 0.3)),
    }[name]
    loss, (point, direction) = getattr(kit.skills, name), rng.normal(size=(2, *shape))
    rise = loss(point + 1e-4 * direction, *rest)[0] - loss(point - 1e-4 * direction, *rest)[0]
    assert rise / 2e-4 == pytest.approx(np.vdot(loss(point, *rest)[1], direction))


def test_a_learner_sees_no_step_beyond_its_budget(kit, networks):
    seen = []

    class Counting(kit.skills.SkillReplay):
        def add(self, experience):
            seen.append(experience.duration)
            super().add(experience)

    student = SimpleNamespace(**vars(kit.skills) | {"SkillReplay": Counting})
    rng = np.random.default_rng(0)
    agent = kit.agent.new_agent(student, kit.skill_module.array_skills(networks), rng)
    curve = kit.agent.train(agent, "navigate", kit.learners.CONTROLLER_RECIPE, 333, rng)
    assert 333 - kit.skill_module.MAX_STEPS < sum(seen) <= 333
    assert len(curve) == 11


def test_only_a_failing_skill_practises(kit, networks):
    """A controller that always places, where there is no pad and then where there is one."""
    rng = np.random.default_rng(0)
    controller = Network([183, 11], rng, output_scale=0)
    controller.biases[-1][10] = 1
    before = networks["place"].parameters.copy()
    for domain, practising in (("place", []), ("navigate", [4])):
        practice = kit.lifelong.Practice(kit.skills, controller, networks, rng)
        env = kit.agent.seeded(domain, 0)
        for _ in range(120):
            practice(env, kit.learners.ADAPTING_RECIPE, 0.5)
        assert list(practice.learners) == practising
        assert np.array_equal(practice.networks["place"].parameters, before) == (not practising)
    assert np.array_equal(networks["place"].parameters, before)


def test_swapped_turns_break_every_skill(kit, networks, monkeypatch):
    monkeypatch.setattr(kit.studies, "TEST_EPISODES", 50)
    array = kit.skill_module.array_skills(networks)
    assert max(kit.studies.own_rooms(kit.skills, array, 11, swapped=True).values()) < 0.3


def test_rehearsal_records_what_each_skill_did_where_it_ran(kit, networks, monkeypatch):
    """A controller that always chooses the detour skill, in rooms that are not that skill's own."""
    monkeypatch.setattr(kit.lifelong, "LESSON_STEPS", 600)
    rng, skills = np.random.default_rng(0), kit.skill_module.array_skills(networks)
    controller = Network([183, 11], rng, output_scale=0)
    controller.biases[-1][7] = 1
    agent = kit.agent.Agent(kit.skills, controller, skills)
    lessons = dict(kit.lifelong.record_use(agent, kit.agent.seeded("two_rooms", 0), rng))
    assert max(lessons, key=lambda head: len(lessons[head].states)) == 1
    for head, lesson in lessons.items():
        assert len(np.unique(lesson.states, axis=0)) == len(lesson.states)
        assert list(lesson.values.argmax(axis=1)) == list(map(skills[head].policy, lesson.states))


def test_the_experiment_writes_its_figures_and_results(kit, tmp_path, monkeypatch):
    for module, name, value in (
        (kit.experiment, "SEEDS", 1),
        (kit.experiment, "SIDE_SEEDS", 1),
        (kit.studies, "BUDGET", 500),
        (kit.studies, "TEST_EPISODES", 20),
        (kit.studies, "ADDING_UPDATES", 20),
        (kit.agent, "CURVE_EPISODES", 1),
        (kit.skill_module, "LESSON_STEPS", 1500),
        (kit.lifelong, "LESSON_STEPS", 200),
        (kit.skill_module, "DISTILLATION_UPDATES", 600),
    ):
        monkeypatch.setattr(module, name, value)
    results = json.loads(json.dumps(kit.experiment.run(kit.skills, tmp_path)))
    assert set(results["three_rooms_success"]) == {"flat", "array", "distilled"}
    assert results["three_rooms_skill_share"]["flat"] == 0
    assert np.mean(list(results["distilled_skill_success"].values())) > 0.7
    assert set(results["after_adding"]) - set(results["before_adding"]) == {"place"}
    assert {path.stem for path in tmp_path.glob("*.png")} == {
        "three_rooms",
        "two_rooms",
        "lifelong",
    }
    with Image.open(tmp_path / "episode.gif") as animation:
        assert animation.n_frames > 10
