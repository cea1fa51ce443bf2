import pickle

import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rlgrade.errors import Failure
from rlgrade.judge.replay import (
    BETS,
    Chances,
    _first_excess,
    confirm,
    episodes,
    expect_actions,
    near_best,
)
from rlgrade_envs.recording import Recorder


def pair(name="FrozenLake-v1", seed=1, **options):
    """Return a recorder and the copy that a student would get."""
    env = Recorder(gymnasium.make(name), seed, **options)
    return env, pickle.loads(pickle.dumps(env))


def play(env, games, choose=lambda env: env.action_space.sample(), seed=None):
    seen = []
    for _ in range(games):
        state, _ = env.reset(seed=seed)
        done = False
        while not done:
            action = choose(env)
            after, reward, terminated, truncated, _ = env.step(action)
            seen.append((state, action, reward, after, terminated, truncated))
            state, done = after, terminated or truncated
    return seen


def sample(rng, probabilities):
    return (probabilities.cumsum(axis=-1) < rng.random((*probabilities.shape[:-1], 1))).sum(-1)


@pytest.mark.parametrize(
    "name", ["FrozenLake-v1", "Blackjack-v1", "CartPole-v1", "Taxi-v4", "Pendulum-v1"]
)
def test_confirm_returns_what_the_agent_saw(name):
    env, held = pair(name)
    seen = play(held, 3)
    steps = confirm(held.record(), env)
    np.testing.assert_equal(
        [(s.state, s.action, s.reward, s.next_state, s.terminated, s.truncated) for s in steps],
        seen,
    )
    assert len(episodes(steps)) == 3


def test_the_agents_seed_is_ignored():
    assert play(pair()[1], 5, seed=0) == play(pair()[1], 5, seed=7)
    assert play(pair(seed=1)[1], 5, seed=0) != play(pair(seed=2)[1], 5, seed=0)


def test_an_agent_may_borrow_the_environments_generator():
    env, held = pair()
    seen = play(held, 20, lambda env: env.unwrapped.np_random.integers(4))
    assert len(confirm(held.record(), env)) == len(seen)


def test_spare_resets_and_abandoned_episodes_are_confirmed():
    env, held = pair("CartPole-v1")
    for length in (0, 2, 0, 3, 0):
        held.reset()
        for _ in range(length):
            held.step(0)
    assert [len(episode) for episode in episodes(confirm(held.record(), env))] == [2, 3]


def test_an_unused_recorder_confirms_no_steps():
    env, held = pair()
    assert confirm(held.record(), env) == []


def test_illegal_steps_raise():
    _, held = pair("CartPole-v1", max_steps=1)
    with pytest.raises(gymnasium.error.ResetNeeded):
        held.step(0)
    held.reset()
    for action in (2, -1, 0.5):
        with pytest.raises(ValueError, match="not an action"):
            held.step(action)
    held.step(1.0)
    with pytest.raises(RuntimeError, match="more than 1 steps"):
        held.step(0)


@pytest.mark.parametrize(
    "change",
    [
        lambda r: None,
        lambda r: {},
        lambda r: r | {"rewards": r["rewards"] + 1},
        lambda r: r | {"observations": r["observations"][::-1]},
        lambda r: r | {"actions": r["actions"] + 4},
        lambda r: r | {"actions": r["actions"] * np.nan},
        lambda r: r | {"actions": r["actions"].astype(str)},
        lambda r: r | {"actions": np.stack([r["actions"]] * 2, axis=1)},
        lambda r: r | {"resets": r["resets"][:1]},
        lambda r: r | {"resets": r["resets"][1:]},
        lambda r: r | {"resets": r["resets"] + 0.5},
        lambda r: r | {"resets": np.array(3)},
    ],
)
def test_an_altered_record_fails(change):
    env, held = pair()
    play(held, 5)
    with pytest.raises(Failure, match="does not match"):
        confirm(change(held.record()), env)


def test_a_used_recorder_is_the_checks_fault():
    env, held = pair()
    env.reset()
    with pytest.raises(ValueError, match="has been used"):
        confirm(held.record(), env)


def test_near_best_allows_rounding_and_infinity():
    scores = [[1, 1 - 1e-7, 0.99], [np.inf, 5, np.inf], [-1e6, -1e6 - 1, -2e6]]
    assert near_best(scores).tolist() == [[1, 1, 0], [1, 0, 1], [1, 1, 0]]


def test_an_impossible_action_fails_at_once():
    with pytest.raises(Failure, match=r"step 1: you chose action 2, .* only 0 or 1"):
        expect_actions([0, 2], Chances.any_of([[1, 0, 0], [1, 1, 0]]))


def test_chances_that_fit_no_distribution_are_the_checks_fault():
    for probabilities in ([[0.2, 0.2]], [[np.nan, 1]]):
        with pytest.raises(ValueError, match="sum to 1"):
            expect_actions([0], Chances.exact(probabilities))


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(0, 2**32), st.integers(1, 6), st.floats(0, 1), st.floats(0, 50))
def test_any_tie_break_passes(seed, count, epsilon, lean):
    rng = np.random.default_rng(seed)
    best = near_best(rng.integers(2, size=(1500, count)))
    greedy = np.where(best, lean * np.arange(count) + rng.random(best.shape), -1).argmax(axis=1)
    actions = np.where(rng.random(1500) < epsilon, rng.integers(count, size=1500), greedy)
    expect_actions(actions, Chances.any_of(best, epsilon))


def test_right_code_fails_less_often_than_the_bound():
    rng = np.random.default_rng(0)
    failures = 0
    for _ in range(300):
        probabilities = rng.dirichlet([0.5] * 3, size=300)
        try:
            expect_actions(
                sample(rng, probabilities), Chances.exact(probabilities), false_failure=0.5
            )
        except Failure:
            failures += 1
    assert 0 < failures < 150


@pytest.mark.parametrize(
    "explore",
    [
        lambda rng, n: (0.15, rng.integers(4, size=n)),
        lambda rng, n: (0.45, rng.integers(4, size=n)),
        lambda rng, n: (0.3, rng.integers(3, size=n)),
    ],
    ids=["too little", "too much", "never the last"],
)
def test_wrong_exploration_fails(explore):
    rng = np.random.default_rng(0)
    scores = rng.random((3000, 4))
    rate, explored = explore(rng, 3000)
    actions = np.where(rng.random(3000) < rate, explored, scores.argmax(axis=1))
    with pytest.raises(Failure, match="chance cannot explain"):
        expect_actions(actions, Chances.any_of(near_best(scores), 0.3))


def test_an_extra_event_catches_peeking():
    rng = np.random.default_rng(0)
    secret = rng.integers(4, size=2000)
    actions = np.where(rng.random(2000) < 0.2, secret, rng.integers(4, size=2000))
    uniform = Chances.exact(np.full((2000, 4), 0.25))
    expect_actions(actions, uniform)
    with pytest.raises(Failure, match="the secret"):
        expect_actions(actions, uniform, {"the secret": np.eye(4, dtype=bool)[secret]})


def test_either_allows_both_readings():
    first, second = Chances.any_of([[1, 0, 0]] * 2), Chances.any_of([[0, 1, 0]] * 2)
    expect_actions([0, 1], first.either(second))
    with pytest.raises(Failure):
        expect_actions([0, 2], first.either(second))


@pytest.mark.parametrize("seed", range(20))
def test_the_ceiling_on_the_wealth_hides_no_winning_bet(seed):
    rng = np.random.default_rng(seed)
    most = rng.beta(0.3, rng.uniform(0.3, 5), 2000)
    hit = rng.random(2000) < most + rng.uniform(0, 0.08)
    wealth = (BETS[:, None] * hit - np.log1p(np.expm1(BETS)[:, None] * most)).cumsum(axis=1)
    assert _first_excess(hit, most, wealth.max() - 1e-6) == wealth.max(axis=0).argmax() + 1
    assert _first_excess(hit, most, wealth.max() + 1e-6) == 0
