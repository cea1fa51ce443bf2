"""Cart-pole in batches."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rlgrade_tools.cartpole import BatchRecorder, NeverStops, greedy_steps, make_envs
from rlgrade_tools.network import Network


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
