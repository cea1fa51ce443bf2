"""The toolkit's DQN loop, with stand-ins for the pieces that students write."""

import dataclasses

import gymnasium as gym
import numpy as np
import pytest

from rlgrade_tools.dqn_loop import Batch, Learner, Pieces, Settings, evaluate, train
from rlgrade_tools.network import Network


class Corridor(gym.Env):
    """Action 6 moves on and pays 1, action 5 waits; position 2 ends. It reuses its array."""

    observation_space = gym.spaces.Box(0, 2, (1,), dtype=float)
    action_space = gym.spaces.Discrete(2, start=5)

    def reset(self, *, seed=None, options=None):
        self.position = np.zeros(1)
        return self.position, {}

    def step(self, action):
        self.position += action - 5
        return self.position, action - 5, self.position[0] == 2, False, {}


class Latest(list):
    add = list.append

    def sample(self, batch_size, rng):
        return Batch(*map(np.array, zip(*self[-batch_size:], strict=True)))


def squared(q_values, actions, targets):
    errors = (q_values - targets[:, None]) * np.eye(q_values.shape[1])[actions]
    return (errors**2).sum() / 2, errors


def learner(settings=None, sizes=(1, 2), **changes):
    pieces = Pieces(
        Latest(), lambda _: 1.0, lambda batch, *_: batch.rewards, squared, lambda *_: None
    )
    rng = np.random.default_rng(0)
    pieces = dataclasses.replace(pieces, **changes)
    return Learner(Network(sizes, rng), pieces, settings or Settings(), rng)


def test_transitions_follow_the_environment_across_both_kinds_of_ending():
    agent = learner()
    episodes = train(gym.wrappers.TimeLimit(Corridor(), 3), agent, 200)
    position, length, ends = 0, 0, []
    for step, seen in enumerate(agent.pieces.buffer, 1):
        assert (seen.state[0], seen.next_state[0]) == (position, position + seen.action)
        position, length = position + seen.action, length + 1
        assert (seen.terminated, seen.truncated) == (position == 2, length == 3)
        if seen.terminated or seen.truncated:
            ends.append((position, length, seen.terminated, step))
            position, length = 0, 0
    assert [dataclasses.astuple(episode) for episode in episodes] == ends
    assert {episode.terminated for episode in episodes} == {True, False}


def test_updates_keep_to_the_settings_and_watch_stops_training():
    moved = []
    agent = learner(
        Settings(warmup=10, update_every=4, target_every=3),
        update_target=lambda target, online: moved.append((agent.steps, target, online)),
    )
    first = agent.online.parameters.copy()
    train(Corridor(), agent, 100, watch=lambda steps: steps == 35)
    assert (agent.steps, agent.optimizer.steps) == (35, 6)
    assert moved == [(20, agent.target, agent.online), (32, agent.target, agent.online)]
    np.testing.assert_array_equal(agent.target.parameters, first)


def test_learns_the_targets_it_is_given():
    agent = learner(Settings(learning_rate=0.03, warmup=0, batch_size=16))
    train(Corridor(), agent, 600)
    np.testing.assert_allclose(agent.online([[0], [1]]), [[0, 1], [0, 1]], atol=0.02)
    assert [episode.length for episode in evaluate(Corridor(), agent.online, 2, 0)] == [2, 2]


def test_a_long_gradient_is_scaled_down():
    agent = learner(Settings(warmup=0, max_gradient_norm=1e-3), targets=lambda *_: [100.0])
    train(Corridor(), agent, 1)
    assert np.linalg.norm(agent.optimizer.mean) == pytest.approx(0.1 * 1e-3)


def test_one_generator_seeds_everything():
    first, second = (
        train(gym.make("CartPole-v1"), learner(sizes=(4, 2), epsilon=lambda _: 0.5), 200)
        for _ in range(2)
    )
    assert first == second != []


def test_evaluation_ends_an_endless_episode():
    waits = Network.from_parameters([1, 2], [0, 0, 1, 0])
    assert evaluate(Corridor(), waits, 1, 0, max_steps=7)[0].length == 7


@pytest.mark.parametrize(
    ("name", "message"),
    [("Pendulum-v1", "Discrete"), ("FrozenLake-v1", "Flatten"), ("CartPole-v1", "4 features")],
)
def test_an_environment_that_does_not_fit_is_named(name, message):
    with pytest.raises(ValueError, match=message):
        train(gym.make(name), learner(), 1)


def test_bad_settings_and_targets_are_named():
    with pytest.raises(ValueError, match="update_every must be positive"):
        Settings(update_every=0)
    with pytest.raises(ValueError, match=r"targets shaped \(1, 1\)"):
        train(Corridor(), learner(Settings(warmup=0), targets=lambda *_: [[0.0]]), 1)
