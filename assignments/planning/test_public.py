"""The public checks. Run them with `rlgrade check` or `pytest`."""

from types import SimpleNamespace

import numpy as np
import pytest

from rlgrade.errors import Failure
from rlgrade.judge.expect import compare, expect_close, indices, parts


@pytest.fixture(scope="session")
def cases(public_cases):
    """By name: R, T, gamma and tol; a policy with its exact V and Q; and V_star and Q_star."""
    found = {name: SimpleNamespace() for name in ("machine", "weak", "strong")}
    for key, array in public_cases.items():
        name, field = key.split(".")
        setattr(found[name], field, array if array.ndim else float(array))
    return SimpleNamespace(**found)


def expect_best(policy, Q):
    chosen = indices(policy, (len(Q),), Q.shape[1], "the policy")
    best = Q.argmax(axis=1)
    wrong = Q.max(axis=1) - Q[np.arange(len(Q)), chosen] > 1e-9
    if wrong.any():
        s = wrong.argmax()
        raise Failure(
            f"state {s}: you chose action {chosen[s]}, worth {Q[s, chosen[s]]:.6g}; "
            f"action {best[s]} is worth {Q[s, best[s]]:.6g}",
            comparison=compare("action", ("state",), chosen, best, wrong),
        )


def expect_backups(backup, case):
    for s, a in np.ndindex(case.R.shape):
        value = backup(s, a, case.R, case.T, case.gamma, case.V)
        expect_close(value, case.Q[s, a], within=1e-5, what=f"state {s}, action {a}")


def expect_solution(result, case):
    V, policy = parts(result, "V", "policy")
    expect_close(V, case.V_star, within=case.bound_star, what="V", axes=("state",))
    expect_best(policy, case.Q_star)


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


@pytest.mark.points(4)
def test_evaluation_river(student, cases):
    """Evaluates the policy LLRLRR in the strong current, at gamma = 0.7 and tol = 1e-6."""
    case = cases.strong
    V = student.policy_evaluation(case.policy, case.R, case.T, case.gamma, case.tol)
    expect_close(V, case.V, within=case.bound, what="V", axes=("state",))


@pytest.mark.points(2, seconds=1)
def test_improvement_machine(student, cases):
    """Improves on "always run" for the machine."""
    case = cases.machine
    expect_best(student.policy_improvement(case.policy, case.R, case.T, case.V, case.gamma), case.Q)


@pytest.mark.points(3)
def test_improvement_river(student, cases):
    """Improves on the policy LLRLRR in the strong current."""
    case = cases.strong
    expect_best(student.policy_improvement(case.policy, case.R, case.T, case.V, case.gamma), case.Q)


def both_solvers(points, seconds):
    marks = {
        name: pytest.mark.points(points, question=name, seconds=seconds)
        for name in ("policy_iteration", "value_iteration")
    }
    return pytest.mark.parametrize("name", [pytest.param(n, marks=m) for n, m in marks.items()])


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


@both_solvers(3, seconds=2)
def test_solves_weak_current(student, cases, name):
    """Solves the weak current at gamma = 0.9, with gamma and tol passed by keyword."""
    case = cases.weak
    expect_solution(getattr(student, name)(case.R, case.T, gamma=case.gamma, tol=case.tol), case)
