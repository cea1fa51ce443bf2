from types import SimpleNamespace

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import ndtr, ndtri

from assignment_files import load
from rlgrade.judge.replay import confirm, expect_actions
from rlgrade_envs.testbed import Bandit, GaussianTestbed, ScriptedTestbed

reference = load("solutions/bandits/bandits.py")
rules = load("solutions/bandits/cases.py")


@pytest.mark.filterwarnings("ignore:.*Box observation space m")
def test_the_testbed_is_a_gymnasium_environment():
    check_env(GaussianTestbed(), skip_render_check=True)


def test_rewards_have_the_arms_value_and_the_stated_deviation():
    bandit = Bandit(GaussianTestbed(np.tile([5.0, -2.0], (20_000, 1)), noise=3))
    rewards = bandit.pull(1)
    assert rewards.mean() == pytest.approx(-2, abs=0.1)
    assert rewards.std() == pytest.approx(3, abs=0.1)


def test_a_script_pays_by_each_arms_own_pulls():
    bandit = Bandit(ScriptedTestbed([[[1, 2, 3], [7, 8, 9]]]))
    assert bandit.history()[1].shape == (0, 1)
    for arm in (0, 1, 0):
        bandit.pull([arm])[:] = 0
    chosen, rewards = bandit.history()
    assert (chosen.tolist(), rewards.tolist()) == ([[0], [1], [0]], [[1], [7], [2]])
    with pytest.raises(RuntimeError, match="all 3 pulls"):
        bandit.pull(0)


@pytest.mark.parametrize(
    ("chosen", "message"),
    [
        ([0, 3], "no arm 3"),
        ([-1, 0], "no arm -1"),
        ([0.5, 1], "whole numbers"),
        ([np.nan, 1], "whole numbers"),
        (None, "whole numbers"),
        ([[0], [1]], r"not shape \(2, 1\)"),
    ],
)
def test_a_bad_pull_is_named_and_leaves_no_trace(chosen, message):
    bandit, original = (Bandit(GaussianTestbed(np.zeros((2, 3)))) for _ in range(2))
    with pytest.raises(ValueError, match=message):
        bandit.pull(chosen)
    bandit.pull([1, 2])
    assert len(confirm(bandit.recorder.record(), original.recorder)) == 1
    assert original.history()[1].shape == (1, 2)


@pytest.mark.parametrize(
    "arguments", [([1, 2],), ([[np.nan]],), ([[]],), ([[1]], 0), ([[1]], 5, -1)]
)
def test_a_bad_testbed_is_refused(arguments):
    with pytest.raises(ValueError, match="must be"):
        GaussianTestbed(*arguments)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.floats(-3, 3), st.floats(-4, 1)), min_size=2, max_size=8))
def test_thompsons_chances_are_well_inside_their_slack(arms):
    mean, sd = np.array(arms)[:, 0] ** 3 / 9, np.exp(np.array(arms)[:, 1])
    quantiles = ndtri((np.arange(5000) + 0.5) / 5000)[:, None]
    exact = [
        np.delete(ndtr((m + s * quantiles - mean) / sd), arm, axis=1).prod(axis=1).mean()
        for arm, (m, s) in enumerate(zip(mean, sd, strict=True))
    ]
    assert rules.chance_of_highest(mean, sd) == pytest.approx(exact, abs=rules.QUADRATURE_SLACK / 3)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 2**32), st.integers(1, 9), st.integers(1, 6), st.floats(0.1, 4))
def test_the_reference_follows_each_rule_at_any_size(seed, runs, arms, noise):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(runs, arms))
    script = rng.normal(values[..., None], noise, (runs, arms, 20))
    for agent, arguments in {
        "optimal": [values],
        "greedy": [],
        "epsilon_greedy": [0.2],
        "ucb": [1.0],
        "gradient": [0.1],
        "gradient_biased": [0.1],
        "optimal_gradient": [values, 0.1],
        "thompson": [0.3, 2.0],
        "bayes_ucb": [1.0, 0.3, 2.0],
    }.items():
        bandit = Bandit(ScriptedTestbed(script, noise))
        result = getattr(reference, agent)(bandit, rng, *arguments)
        chosen, rewards = bandit.history()
        history = rules.History(chosen, script, noise)
        assert np.array_equal(history.rewards[..., 0], rewards)
        allowed = getattr(rules, agent)(history, *arguments)
        expect_actions(chosen, allowed.chances)
        assert result == pytest.approx(allowed.preferences)


def test_the_table_reproduces_the_published_totals():
    published = {
        "greedy": 225,
        "epsilon_greedy": 242,
        "gradient": 247,
        "gradient_biased": 256,
        "ucb": 262,
        "optimal_gradient": 308,
        "optimal": 350,
    }
    experiment = load("assignments/bandits/experiment.py")
    outcomes = experiment.compare(reference, np.random.default_rng(0).normal(size=(10_000, 5)))
    totals = {name: outcome.totals.mean() for name, outcome in outcomes.items()}
    assert [name for name in totals if name in published] == list(published)
    assert {name: totals[name] for name in published} == pytest.approx(published, abs=10)
    assert totals["bayes_ucb"] >= totals["ucb"] + 15


def test_the_experiment_skips_unwritten_agents(tmp_path, capsys):
    def unwritten(*_):
        raise NotImplementedError("softmax")

    experiment = load("assignments/bandits/experiment.py")
    agents = dict.fromkeys(vars(reference), unwritten) | {"ucb": reference.ucb}
    results = experiment.run(SimpleNamespace(**agents), tmp_path)
    assert list(results["total_reward"]) == ["ucb"]
    assert 1.9 < results["total_reward"]["ucb"]["stderr"] < 2.4
    assert {path.name for path in tmp_path.iterdir()} == {"learning.png", "sweep.png"}
    assert "Skipping gradient: softmax is not written yet." in capsys.readouterr().out
