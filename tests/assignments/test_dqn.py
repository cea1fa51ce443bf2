"""The dqn reference against independent truths. `rlgrade verify` tests the checks."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import huber

from rlgrade.errors import Failure
from rlgrade_tools.dqn_loop import Learner, Pieces, Settings, Transition, train
from rlgrade_tools.network import Network

SOLUTION = Path(__file__).parents[2] / "solutions" / "dqn"
dqn = SimpleNamespace(**runpy.run_path(str(SOLUTION / "dqn.py")))
expect_uniform = runpy.run_path(str(SOLUTION.parent / "_shared" / "buffers.py"))["expect_uniform"]


class StayOrQuit(gym.Env):
    """Staying pays 1 and quitting pays 2. At γ = 0.75 they are worth 4 and 2."""

    observation_space = gym.spaces.Box(0, 1, (1,), dtype=float)
    action_space = gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        return np.ones(1), {}

    def step(self, action):
        return np.ones(1), 1 + action, action == 1, False, {}


@pytest.mark.parametrize(
    "targets",
    [
        lambda batch, online, target: dqn.dqn_targets(batch, target, 0.75),
        lambda batch, online, target: dqn.double_dqn_targets(batch, online, target, 0.75),
    ],
)
def test_the_pieces_learn_the_exact_values_under_a_time_limit(targets):
    rng = np.random.default_rng(0)
    pieces = Pieces(
        dqn.ReplayBuffer(100),
        lambda step: dqn.exploration_rate(step, 1.0, 0.5, 50, 200),
        targets,
        dqn.loss_gradient,
        lambda target, online: dqn.update_target(target, online, 0.2),
    )
    options = Settings(learning_rate=0.03, batch_size=16, warmup=16, target_every=1)
    learner = Learner(Network([1, 2], rng), pieces, options, rng)
    train(gym.wrappers.TimeLimit(StayOrQuit(), 2), learner, 800)
    assert learner.online([1]) == pytest.approx([4, 2], abs=0.01)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(1, 6), st.integers(1, 4), st.floats(0.1, 5), st.integers(0, 2**32))
def test_the_loss_is_scipys_and_the_gradient_is_its_slope(rows, count, delta, seed):
    rng = np.random.default_rng(seed)
    q_values, direction = rng.normal(0, 3, (2, rows, count))
    actions, targets = rng.integers(count, size=rows), rng.normal(size=rows)

    def loss(step):
        return huber(delta, (q_values + step * direction)[range(rows), actions] - targets).mean()

    value, gradient = dqn.loss_gradient(q_values, actions, targets, delta)
    assert value == pytest.approx(loss(0))
    slope = (loss(1e-6) - loss(-1e-6)) / 2e-6
    assert (gradient * direction).sum() == pytest.approx(slope, abs=1e-5)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(1, 8), st.integers(1, 30))
def test_the_buffer_holds_the_latest(capacity, added):
    buffer = dqn.ReplayBuffer(capacity)
    for number in range(added):
        buffer.add(Transition(np.zeros(1), number, 0.0, np.zeros(1), False, False))
    sampled = buffer.sample(300, np.random.default_rng(0)).actions
    assert set(sampled) == set(range(added)[-capacity:])


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.integers(16, size=(2, 4)).min(axis=0),
        lambda rng: rng.integers(1, 16, size=4),
        lambda rng: np.repeat(rng.integers(16, size=2), 2),
        lambda rng: (rng.integers(16) + np.arange(4)) % 16,
    ],
    ids=["favours the recent", "misses the newest", "draws in pairs", "takes a slice"],
)
def test_unfair_sampling_is_caught(draw):
    rng = np.random.default_rng(0)
    with pytest.raises(Failure, match="chance cannot explain"):
        expect_uniform(np.array([draw(rng) for _ in range(500)]), 16, rng)
