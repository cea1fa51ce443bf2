"""The gymnast: its physics, its rules and its two interfaces."""

import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env

from rlgrade_envs.gymnast import ANGLES, HIGH, LOW, SPEEDS, GymnastEnv, GymnastVectorEnv

PULL = np.array([1.0, 1.0, 0.3, 0.0])


@pytest.mark.parametrize("task", ["pullup", "l_pullup", "swing"])
def test_follows_the_gymnasium_api(task):
    check_env(gymnasium.make("rlgrade/Gymnast-v0", task=task).unwrapped)


def test_energy_is_conserved_without_damping_or_control():
    angles = np.array([0.05, 0.3, 1.0, np.pi / 2, 2.0, 2.5, 3.0])
    envs = GymnastVectorEnv(len(angles), "swing", damping=0.0)

    def energy():
        return envs.gymnasts.body.energy(envs.gymnasts.state).total

    envs.reset(options={"angle": 0.0})
    hanging = energy()
    envs.reset(options={"angle": angles})
    start = energy()
    for _ in range(500):
        envs.step(np.zeros((len(angles), 4)))
        assert (np.abs(energy() - start) < 0.01 * (start - hanging)).all()


@pytest.mark.parametrize(("repeat", "damping"), [(1, 1.0), (20, 1.0), (1, 0.0), (20, 0.0)])
def test_100_000_random_actions_stay_finite(repeat, damping):
    rng = np.random.default_rng(repeat)
    envs = GymnastVectorEnv(200, "swing", damping)
    envs.reset(seed=0)
    for _ in range(500 // repeat):
        actions = rng.uniform(-2, 2, (200, 4))
        for _ in range(repeat):
            observations, rewards, *_ = envs.step(actions)
            assert envs.observation_space.contains(observations)
            assert np.isfinite(rewards).all()
            if damping:  # The limits are springs, so a limb thrown at one overshoots.
                angles = observations[:, ANGLES]
                assert (angles > LOW - 0.5).all() and (angles < HIGH + 0.5).all()


def test_a_limp_gymnast_hangs_still():
    env = GymnastEnv()
    start, _ = env.reset(options={"angle": 0.0})
    for _ in range(20):
        observation, reward, *_, info = env.step(np.zeros(4))
    np.testing.assert_allclose(observation, start, atol=1e-6)
    assert reward == pytest.approx(0.02 * info["chin_height"])
    assert info["chin_height"] == pytest.approx(-0.54, abs=0.01)


def test_a_swing_is_observed_forwards_of_down():
    env = GymnastEnv("swing")
    observation, _ = env.reset(options={"angle": 0.5})
    np.testing.assert_allclose(observation[:3], [np.sin(0.5), np.cos(0.5), 0], atol=1e-12)
    observation, reward, *_ = env.step(np.zeros(4))
    assert observation[2] == pytest.approx(-9.81 * np.sin(0.5) * 0.02, rel=0.2)
    assert reward == pytest.approx(0.02 * 1.05 * (1 - np.cos(0.5)), rel=0.05)


def test_a_positive_torque_folds_its_joint_and_is_bounded():
    envs = GymnastVectorEnv(8)
    envs.reset(options={"angle": 0.0})
    observations, rewards, *_ = envs.step(np.vstack([np.eye(4), 50 * np.eye(4)]))
    assert (np.diag(observations[:4, SPEEDS]) > 0).all()
    np.testing.assert_allclose(observations[:4], observations[4:], atol=1e-9)
    np.testing.assert_allclose(rewards[:4], rewards[4:])


def test_a_pull_up_ends_after_a_second_over_the_bar():
    env = GymnastEnv()
    env.reset(seed=0)
    over, terminated, truncated = [], False, False
    while not (terminated or truncated):
        observation, _, terminated, truncated, info = env.step(PULL)
        over.append(info["chin_height"] >= 0)
    assert terminated and observation[-1] == 1
    assert over[-51:] == [False] + [True] * 50


@pytest.mark.parametrize(
    ("hip", "knee", "holds"), [(1.0, -0.5, True), (-0.2, -0.5, False), (1.0, 0.5, False)]
)
def test_an_l_pull_up_needs_folded_hips_and_straight_knees(hip, knee, holds):
    env = GymnastEnv("l_pullup")
    env.reset(seed=0)
    terminated = truncated = False
    while not (terminated or truncated):
        _, reward, terminated, truncated, info = env.step([1.0, 1.0, hip, knee])
        assert reward < 0
    assert info["chin_height"] > 0
    assert terminated == holds


def test_the_vector_matches_single_environments_through_endings():
    vector = gymnasium.make_vec("rlgrade/Gymnast-v0", 2)
    singles = gymnasium.make_vec("rlgrade/Gymnast-v0", 2, vectorization_mode="sync")
    assert isinstance(vector, GymnastVectorEnv)
    for envs in (vector, singles):
        envs.reset(seed=0, options={"angle": 0.02})
    actions, endings = np.array([PULL, np.zeros(4)]), np.zeros((2, 2), dtype=int)
    first_episode = np.array([True, True])
    for _ in range(151):
        ours, theirs = vector.step(actions), singles.step(actions)
        # Later episodes start at different random angles.
        np.testing.assert_allclose(ours[0][first_episode], theirs[0][first_episode], atol=1e-7)
        np.testing.assert_allclose(ours[1][first_episode], theirs[1][first_episode], atol=1e-9)
        np.testing.assert_array_equal(ours[2:4], theirs[2:4])
        endings += ours[2:4]
        first_episode &= ~(ours[2] | ours[3])
    assert endings.tolist() == [[1, 0], [0, 1]]
    assert ours[1][1] == 0 and not ours[0][1, SPEEDS].any()


def test_the_picture_follows_the_body():
    envs = GymnastVectorEnv(2, "swing", render_mode="rgb_array")
    envs.reset(options={"angle": [1.0, -1.0]})
    forwards, backwards = (np.nonzero((p == [204, 68, 85]).all(axis=2))[1] for p in envs.render())
    assert backwards.max() < 200 < forwards.min()


def test_pillow_is_imported_only_to_draw():
    code = "import sys, rlgrade_envs.gymnast; sys.exit('PIL' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize(
    "settings", [{"task": "vault"}, {"damping": -1}, {"render_mode": "human"}, {"num_envs": 0}]
)
def test_a_bad_setting_is_named(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        GymnastVectorEnv(**settings)


@pytest.mark.parametrize("make", [GymnastEnv, GymnastVectorEnv])
def test_bad_use_is_named(make):
    env = make()
    action = np.zeros(env.action_space.shape)
    with pytest.raises(ResetNeeded):
        env.step(action)
    for options in ({"angel": 1}, {"angle": np.nan}, {"angle": [1, 2]}):
        with pytest.raises(ValueError, match="angle"):
            env.reset(options=options)
    env.reset()
    with pytest.raises(ValueError, match="NaN"):
        env.step(action * np.nan)
    with pytest.raises(ValueError, match="shape"):
        env.step([0.0])
