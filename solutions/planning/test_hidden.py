"""The hidden checks. docs/assignments/planning.md says what each case catches."""

from types import SimpleNamespace

import numpy as np
import pytest
import vi_and_pi as reference
from _shared import mdps
from _shared.planners import EVALUATION, IMPROVEMENT, POLICY_ITERATION, VALUE_ITERATION, Planner

from rlgrade.judge import expect_agrees, for_each


@pytest.fixture(scope="session")
def cases(hidden_rng):
    rng = hidden_rng("mdps")
    return SimpleNamespace(**mdps.standard_cases(rng), one_action=mdps.slow(rng, actions=1))


def backs_up(student, mdp, V, pairs):
    arguments = [(*pair, mdp.R, mdp.T, mdp.gamma, V) for pair in pairs]
    expect_agrees(student, reference.bellman_backup, arguments)


def solves(student, name, *problems, optimal=True):
    for mdp in problems:
        Planner(getattr(reference, name)).expect_right(student, mdp, optimal)


@pytest.mark.points(3, question="bellman_backup")
def test_backup_sizes(student, cases):
    """Works for any number of states and actions."""
    for mdp, pairs in ((cases.other_sizes, [(6, 2), (0, 1)]), (cases.more_actions, [(1, 4)])):
        backs_up(student, mdp, np.cos(np.arange(mdp.nS)) * 5, pairs)


@pytest.mark.points(3, question="bellman_backup")
def test_backup_costs(student, cases):
    """Works with negative rewards and values, and with next states that are rare or impossible."""
    backs_up(student, cases.costs, cases.costs.v_star, [(0, 0), (4, 1)])
    backs_up(student, cases.patience, cases.patience.v_star, [(0, 0), (2, 0)])
    backs_up(student, cases.lottery, cases.lottery.v_star, [(0, 1)])


@for_each("name", {EVALUATION: 4, IMPROVEMENT: 2, POLICY_ITERATION: 3, VALUE_ITERATION: 4})
def test_sizes(student, cases, name):
    """Is right for any number of states and actions, and any policy or values that it is given."""
    solves(student, name, cases.more_actions, cases.other_sizes)
    if name in (EVALUATION, IMPROVEMENT):
        solves(student, name, cases.other_sizes, optimal=False)


@for_each("name", {EVALUATION: 4, IMPROVEMENT: 3, POLICY_ITERATION: 4, VALUE_ITERATION: 5})
def test_costs(student, cases, name):
    """Is right when values are negative or zero, and when some never change."""
    solves(student, name, cases.free_exit, cases.sinking, cases.costs, cases.restless)


@for_each("name", {IMPROVEMENT: 3, POLICY_ITERATION: 3, VALUE_ITERATION: 4})
def test_patience(student, cases, name):
    """Weighs a reward now against an uncertain one later."""
    solves(student, name, cases.patience)


@for_each("name", {EVALUATION: 3, IMPROVEMENT: 1, POLICY_ITERATION: 3, VALUE_ITERATION: 3})
def test_scale(student, cases, name):
    """Is as accurate as it should be, be the values tiny or huge."""
    solves(student, name, cases.tiny, cases.huge, cases.lottery)


@for_each("name", {EVALUATION: 2, POLICY_ITERATION: 3, VALUE_ITERATION: 3})
def test_slow(student, cases, name):
    """Keeps going when a reward is far away, or gamma is near 1."""
    # Value iteration backs up every action in every sweep, so a second would double its time.
    solves(student, name, cases.ladder, cases.one_action if name == VALUE_ITERATION else cases.slow)


@for_each("name", {IMPROVEMENT: 1, VALUE_ITERATION: 2})
def test_ties(student, cases, name):
    """Picks one best action where several tie."""
    solves(student, name, cases.tied)
