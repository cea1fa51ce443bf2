"""The public checks. Run them with `rlgrade check` or `pytest`."""

from types import SimpleNamespace

import numpy as np
import pytest

from rlgrade.judge import expect_close, expect_greedy, expect_matches, for_each, parts


@pytest.fixture(scope="session")
def cases(public_cases):
    """By name: R, T, gamma and tol; a policy with its exact V and Q; and V_star and Q_star."""
    found = {name: SimpleNamespace() for name in ("machine", "rented", "weak", "strong")}
    for key, array in public_cases.items():
        name, field = key.split(".")
        setattr(found[name], field, array if array.ndim else float(array))
    return SimpleNamespace(**found)


def expect_backups(backup, case):
    for s, a in np.ndindex(case.R.shape):
        value = backup(s, a, case.R, case.T, case.gamma, case.V)
        expect_matches(value, case.Q[s, a], f"state {s}, action {a}")


def expect_values(evaluation, case):
    V = evaluation(case.policy, case.R, case.T, case.gamma, case.tol)
    expect_close(V, case.V, within=case.bound, what="V", axes=("state",))


def expect_improved(improvement, case):
    expect_greedy(improvement(case.policy, case.R, case.T, case.V, case.gamma), case.Q, gap=1e-9)


def expect_solution(result, case):
    V, policy = parts(result, "V", "policy")
    expect_close(V, case.V_star, within=case.bound_star, what="V", axes=("state",))
    expect_greedy(policy, case.Q_star, gap=1e-9)


@pytest.mark.points(2, seconds=1)
def test_backup_machine(student, cases):
    """Gives the handout's four backups for the machine."""
    expect_backups(student.bellman_backup, cases.machine)


@pytest.mark.points(2)
def test_backup_river(student, cases):
    """Gives the backups in RiverSwim's strong current."""
    expect_backups(student.bellman_backup, cases.strong)


@pytest.mark.points(3, seconds=1)
def test_evaluation_machine(student, cases):
    """Evaluates "always run" for the machine, with the default tol."""
    case = cases.machine
    V = student.policy_evaluation(case.policy, case.R, case.T, case.gamma)
    expect_close(V, case.V, within=case.bound, what="V", axes=("state",))


@pytest.mark.points(3)
def test_evaluation_river(student, cases):
    """Evaluates the policy LLRLRR in the strong current, at gamma = 0.7 and tol = 1e-6."""
    expect_values(student.policy_evaluation, cases.strong)


@pytest.mark.points(1)
def test_evaluation_rented(student, cases):
    """Evaluates "always run" when rent takes 20 off each of the machine's rewards."""
    expect_values(student.policy_evaluation, cases.rented)


@pytest.mark.points(2, seconds=1)
def test_improvement_machine(student, cases):
    """Improves on "always run" for the machine."""
    expect_improved(student.policy_improvement, cases.machine)


@pytest.mark.points(2)
def test_improvement_river(student, cases):
    """Improves on the policy LLRLRR in the strong current."""
    expect_improved(student.policy_improvement, cases.strong)


@pytest.mark.points(1)
def test_improvement_rented(student, cases):
    """Improves on "always run" when rent takes 20 off each of the machine's rewards."""
    expect_improved(student.policy_improvement, cases.rented)


def both_solvers(points, seconds):
    solvers = {"policy_iteration": points, "value_iteration": points}
    return for_each("name", solvers, seconds=seconds)


@both_solvers(3, seconds=1)
def test_solves_machine(student, cases, name):
    """Solves the machine, with the default tol."""
    case = cases.machine
    expect_solution(getattr(student, name)(case.R, case.T, case.gamma), case)


@both_solvers(3, seconds=2)
def test_solves_strong_current(student, cases, name):
    """Solves the strong current at gamma = 0.7 and tol = 1e-6, where the left bank tempts."""
    case = cases.strong
    expect_solution(getattr(student, name)(case.R, case.T, case.gamma, case.tol), case)


@both_solvers(1, seconds=2)
def test_solves_rented(student, cases, name):
    """Solves the machine when rent takes 20 off each of its rewards."""
    case = cases.rented
    expect_solution(getattr(student, name)(case.R, case.T, case.gamma, case.tol), case)


@both_solvers(2, seconds=2)
def test_solves_weak_current(student, cases, name):
    """Solves the weak current at gamma = 0.9, with gamma and tol passed by keyword."""
    case = cases.weak
    expect_solution(getattr(student, name)(case.R, case.T, gamma=case.gamma, tol=case.tol), case)
