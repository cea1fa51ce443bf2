from types import SimpleNamespace

import mdps
import numpy as np
import pytest

from rlgrade.judge.expect import expect, expect_close, frozen, indices, parts


@pytest.fixture(scope="session")
def cases(hidden_rng):
    rng = hidden_rng("mdps")
    return SimpleNamespace(
        other_sizes=mdps.dense(rng, 7, 3),
        more_actions=mdps.dense(rng, 3, 5),
        costs=mdps.dense(rng, 5, 3, costs=True),
        patience=mdps.patience(rng),
        corridor=mdps.corridor(rng),
        restless=mdps.restless(rng),
        tiny=mdps.tiny(rng),
        slow=mdps.slow(rng),
        tied=mdps.tied(rng),
        sinking=mdps.sinking(rng),
    )


def expect_greedy(policy, q, gap):
    chosen = indices(policy, (len(q),), q.shape[1], "the policy")
    loss = q.max(axis=1) - q[np.arange(len(q)), chosen]
    expect(loss.max() <= gap, f"state {loss.argmax()}: a better action gains {loss.max():g}")


def backs_up(backup, mdp, V, pairs):
    for state, action in pairs:
        value = backup(state, action, mdp.R, mdp.T, mdp.gamma, V)
        expect_close(value, mdp.q(V)[state, action], within=1e-6 * (1 + np.abs(V).max()))


def evaluates(evaluation, mdp, policy):
    exact = mdp.value_of(policy)
    values = evaluation(frozen(policy), mdp.R, mdp.T, mdp.gamma, mdp.tol)
    expect_close(values, exact, within=mdp.bound(exact), what="V")


def improves(improvement, mdp, V):
    worst = frozen(mdp.q(V).argmin(axis=1))
    policy = improvement(worst, mdp.R, mdp.T, frozen(V), mdp.gamma)
    expect_greedy(policy, mdp.q(V), gap=1e-4 * np.abs(V).max())


def solves(solver, mdp):
    values, policy = parts(solver(mdp.R, mdp.T, mdp.gamma, mdp.tol), "V", "policy")
    bound = mdp.bound(mdp.v_star)
    expect_close(values, mdp.v_star, within=bound, what="V")
    # A policy that is greedy for values within b of the optimum loses at most 2b a step.
    expect_greedy(policy, mdp.q_star, gap=2 * bound)


@pytest.mark.points(3)
def test_backup_sizes(student, cases):
    """Works for any number of states and actions."""
    for mdp, pairs in ((cases.other_sizes, [(6, 2), (0, 1)]), (cases.more_actions, [(1, 4)])):
        backs_up(student.bellman_backup, mdp, frozen(np.cos(np.arange(len(mdp.R))) * 5), pairs)


@pytest.mark.points(3)
def test_backup_costs(student, cases):
    """Works with negative rewards and values, and with next states that cannot happen."""
    backs_up(student.bellman_backup, cases.costs, cases.costs.v_star, [(0, 0), (4, 1)])
    backs_up(student.bellman_backup, cases.patience, cases.patience.v_star, [(0, 0), (2, 0)])


@pytest.mark.points(4)
def test_evaluation_sizes(student, cases):
    """Evaluates the policy that it is given, for any number of states and actions."""
    evaluates(student.policy_evaluation, cases.other_sizes, (cases.other_sizes.best + 1) % 3)
    evaluates(student.policy_evaluation, cases.more_actions, cases.more_actions.best)


@pytest.mark.points(4)
def test_evaluation_falling(student, cases):
    """Goes on while any one value still rises or falls."""
    evaluates(student.policy_evaluation, cases.costs, cases.costs.best)
    evaluates(student.policy_evaluation, cases.restless, cases.restless.best)
    evaluates(student.policy_evaluation, cases.sinking, cases.sinking.best)


@pytest.mark.points(3)
def test_evaluation_tol(student, cases):
    """Is as accurate as a small tol asks."""
    evaluates(student.policy_evaluation, cases.tiny, cases.tiny.best)


@pytest.mark.points(2)
def test_evaluation_slow(student, cases):
    """Converges when gamma is near 1."""
    evaluates(student.policy_evaluation, cases.slow, cases.slow.best)


@pytest.mark.points(3)
def test_improvement_sizes(student, cases):
    """Is greedy for any values and any number of states and actions, with ties too."""
    improves(student.policy_improvement, cases.other_sizes, cases.other_sizes.v_star)
    improves(student.policy_improvement, cases.other_sizes, -3 * cases.other_sizes.v_star)
    improves(student.policy_improvement, cases.more_actions, cases.more_actions.v_star)
    improves(student.policy_improvement, cases.tied, cases.tied.v_star)


@pytest.mark.points(4)
def test_improvement_costs(student, cases):
    """Finds the best action when no action is worth more than zero."""
    improves(student.policy_improvement, cases.costs, cases.costs.v_star)


@pytest.mark.points(3)
def test_improvement_patience(student, cases):
    """Weighs a reward now against an uncertain one later."""
    improves(student.policy_improvement, cases.patience, cases.patience.v_star)
    improves(student.policy_improvement, cases.tiny, cases.tiny.v_star)


def solver_checks(policy_iteration, value_iteration):
    """Both solvers meet the same cases, for these points."""
    points = {"policy_iteration": policy_iteration, "value_iteration": value_iteration}
    marks = {name: pytest.mark.points(worth, question=name) for name, worth in points.items()}
    return pytest.mark.parametrize("name", [pytest.param(n, marks=m) for n, m in marks.items()])


@solver_checks(3, 4)
def test_solver_sizes(student, cases, name):
    """Finds the optimum for any number of states and actions."""
    solves(getattr(student, name), cases.other_sizes)
    solves(getattr(student, name), cases.more_actions)


@solver_checks(4, 5)
def test_solver_costs(student, cases, name):
    """Finds the optimum when values are negative or zero, and some never change."""
    solves(getattr(student, name), mdps.free_exit(0.9))
    solves(getattr(student, name), cases.sinking)
    solves(getattr(student, name), cases.costs)
    solves(getattr(student, name), cases.restless)


@solver_checks(3, 4)
def test_solver_patience(student, cases, name):
    """Weighs a reward now against an uncertain one later."""
    solves(getattr(student, name), cases.patience)


@solver_checks(3, 3)
def test_solver_tol(student, cases, name):
    """Is as accurate as a small tol asks."""
    solves(getattr(student, name), cases.tiny)


@solver_checks(3, 3)
def test_solver_slow(student, cases, name):
    """Keeps going when a reward is far away, or gamma is near 1."""
    solves(getattr(student, name), cases.corridor)
    solves(getattr(student, name), cases.slow)


@pytest.mark.points(2)
def test_value_iteration_ties(student, cases):
    """Picks one best action where several tie."""
    solves(student.value_iteration, cases.tied)
