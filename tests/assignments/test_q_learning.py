"""The Blackjack odds, the network approximator, and what the q_learning checks tell a student."""

import dataclasses
import re
import runpy
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from rlgrade.author.samples import samples
from rlgrade.course import Course
from rlgrade.explain.edits import apply_edit
from rlgrade.sandbox.settings import Sandbox
from rlgrade.workers.pool import Pool
from rlgrade_envs import blackjack
from rlgrade_envs.tabular import TabularEnv
from rlgrade_tools.action_values import NetworkApproximator
from rlgrade_tools.witness import Scene, Tape, restless, ruled_out, shares_memory

ROOT = Path(__file__).parents[2]
OPTIMUM = -0.0431131


@pytest.fixture(scope="module")
def reference():
    folder = ROOT / "solutions" / "q_learning"
    names = [runpy.run_path(str(folder / file)) for file in ("q_learning.py", "approximators.py")]
    return SimpleNamespace(**(names[0] | names[1]))


def test_the_shipped_blackjack_strategy_is_optimal():
    best = blackjack.policy_value(blackjack.optimal_action)
    assert best == pytest.approx(OPTIMUM, abs=1e-7)
    for changed in blackjack.OBSERVATIONS:
        value = blackjack.policy_value(lambda o, c=changed: blackjack.optimal_action(o) ^ (o == c))
        assert value < best, changed


def test_a_player_who_never_sticks_always_loses():
    assert blackjack.policy_value(lambda _: blackjack.HIT) == pytest.approx(-1)


def test_blackjack_odds_agree_with_gymnasium():
    def policy(observation):
        return int(observation[0] < 20)

    env = gymnasium.make("Blackjack-v1")
    env.reset(seed=0)
    rewards, seen = [], set()
    for _ in range(15_000):
        observation, ended = env.reset()[0], False
        while not ended:
            seen.add(observation)
            observation, reward, ended, *_ = env.step(policy(observation))
        rewards.append(reward)
    error = np.std(rewards) / np.sqrt(len(rewards))
    assert np.mean(rewards) == pytest.approx(blackjack.policy_value(policy), abs=4 * error)
    assert seen == set(blackjack.OBSERVATIONS)


def test_an_illegal_blackjack_action_is_named():
    with pytest.raises(ValueError, match="gives 2, not 0 or 1"):
        blackjack.policy_value(lambda _: 2)


def network(**options):
    return NetworkApproximator(
        np.eye(3).__getitem__, [3, 16, 2], np.random.default_rng(0), **options
    )


def test_the_network_remembers_old_states_and_leaves_untried_actions_alone():
    q = network(initial=2.0, learning_rate=0.01)
    assert q.predict(1).tolist() == [2, 2]
    q.update(0, 0, -5.0)
    for _ in range(400):
        q.update(1, 1, 4.0)
    assert [*q.predict(0), *q.predict(1)] == pytest.approx([-5, 2, 2, 4], abs=0.05)
    assert not shares_memory(q, 0)


def test_the_network_averages_only_its_newest_targets():
    q = network(memory=2, learning_rate=0.01)
    for target in [50.0, *[1.0, 3.0] * 200]:
        q.update(0, 0, target)
    assert q.predict(0)[0] == pytest.approx(2, abs=0.05)


def test_the_network_refuses_bad_input():
    with pytest.raises(ValueError, match="memory"):
        network(memory=0)
    with pytest.raises(ValueError, match="state 1, action 0 is nan"):
        network().update(1, 0, float("nan"))


@pytest.mark.parametrize("version", ["epsilon_greedy", "softmax", "centred"])
@pytest.mark.parametrize("kind", ["mean", "step", "one_hot", "tiles", "fourier", "network"])
def test_each_approximator_works_with_each_version(reference, kind, version):
    # Action 0 ends the episode at once for 0.2. Action 1 three times over ends it for 1.
    R, T = np.zeros((4, 2)), np.zeros((4, 2, 4))
    R[:3, 0], R[2, 1] = 0.2, 1.0
    T[:, 0, 3] = T[[0, 1, 2, 3], 1, [1, 2, 3, 3]] = 1
    env, rng = TabularEnv(R, T, terminal=(3,)), np.random.default_rng(0)
    features = {
        "tiles": lambda state: reference.tile_features(np.array([state / 3]), 3, 2),
        "fourier": lambda state: reference.fourier_features(np.array([state / 3]), 3),
    }.get(kind, partial(reference.one_hot, size=4))
    size = len(features(0))
    make = {
        "mean": partial(reference.SampleMeanTable, 2),
        "step": partial(reference.ConstantStepTable, 2, 0.2),
        "network": partial(NetworkApproximator, features, [size, 16, 2], rng, learning_rate=0.01),
    }.get(kind, partial(reference.LinearApproximator, features, size, 2, 0.1))

    q = make(0.0)
    if version == "centred":
        reference.centred_q_learning(env, q, make(1.0), 3.0, 0.9, 400)
    else:
        reference.q_learning(env, q, lambda v: getattr(reference, version)(v, 0.5), 0.9, 400, rng)
    assert [np.argmax(q.predict(state)) for state in range(3)] == [1, 1, 1]


@settings(derandomize=True, deadline=None)
@given(arrays(float, st.integers(2, 5), elements=st.floats(-100, 100)))
def test_rounding_barely_moves_the_checks_policy(values):
    exact, rounded = restless(values), restless(values.astype(np.float32))
    assert exact.sum() == pytest.approx(1)
    assert np.abs(exact - rounded).max() < 1e-3
    assert not rounded[ruled_out(values)].any()


def test_a_spare_reset_uses_up_no_scene():
    tape = Tape([Scene([0, 1], [5.0], True, False), Scene([2, 3], [7.0], False, True)], 2)
    assert [tape.reset()[0], tape.reset()[0]] == [0, 0]
    assert tape.step(0)[:4] == (1, 5.0, True, False)
    assert tape.reset()[0] == 2
    assert tape.step(1)[:4] == (3, 7.0, False, True)


@pytest.fixture(scope="module")
def grade():
    """Grade one question of the reference, after one edit."""
    assignment = Course.find(ROOT).assignment("q_learning")
    right = next(samples(assignment))
    with Pool(assignment, Sandbox("if possible"), 1) as pool:

        def edited(question, edit):
            files = apply_edit(right.files, edit, question, "the test")
            job = dataclasses.replace(right, files=files).job("a seed")
            results = pool.grade(dataclasses.replace(job, only=(question,))).questions
            return next(result for result in results if result.name == question)

        yield edited


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({"terminated, gamma)": "done or truncated, gamma)"}, r"episode 1, step 3 .*terminated\)"),
        (
            {"terminated, gamma)": "terminated or truncated, gamma)"},
            r"episode 2, step 2 \(state 5, .*truncated\): your target for Q is 4, not",
        ),
        ({"q.update(state": "q.update(next_state"}, "episode 1, step 1 .*updated Q of state 1"),
        ({"state, _ = env.reset()": "state = env.reset()"}, r"\(0, \{\}\) is not a state"),
        ({"range(episodes)": "range(episodes - 1)"}, "played 2 episodes, and not 3"),
        ({"done = terminated or truncated": "done = True"}, "left episode 1 before it ended"),
    ],
)
def test_a_public_failure_says_where_the_loop_went_wrong(grade, edit, message):
    assert re.search(message, grade("q_learning", edit).checks[0].message)


@pytest.mark.parametrize(
    ("question", "edit"),
    [
        ("q_learning", {"chances = policy(": "chances = 0.1 / env.action_space.n + 0.9 * policy("}),
        ("q_learning", {"while not done:": "for _ in range(1000):\n            if done: break"}),
        (
            "sarsa",
            {"next_values[next_action]": "next_values[action if truncated else next_action]"},
        ),
        ("sarsa", {"action = draw(q.predict(state))": "action = locals().get('action', 0)"}),
        ("double_q_learning", {"rng.random() < 0.5": "rng.random() < 0.7"}),
        ("centred_q_learning", {"error.predict(state), temperature": "0 * values, temperature"}),
    ],
)
def test_mistakes_that_have_no_name_are_caught_and_not_misnamed(grade, question, edit):
    result = grade(question, edit)
    assert not result.passed
    assert result.mistake is None
