"""The work is done by a class in a module of the student's own."""

from planner import Planner


def bellman_backup(state, action, R, T, gamma, V):
    return Planner(R, T, gamma).look_ahead(V)[state, action]


def policy_evaluation(policy, R, T, gamma, tol=1e-3):
    return Planner(R, T, gamma).converge(lambda Q: Q[range(len(Q)), policy], tol)


def policy_improvement(policy, R, T, V_policy, gamma):
    return Planner(R, T, gamma).look_ahead(V_policy).argmax(-1)


def policy_iteration(R, T, gamma, tol=1e-3, policy=None):
    policy = [0] * len(R) if policy is None else policy
    V = policy_evaluation(policy, R, T, gamma, tol)
    better = list(policy_improvement(policy, R, T, V, gamma))
    return (V, tuple(policy)) if better == policy else policy_iteration(R, T, gamma, tol, better)


def value_iteration(R, T, gamma, tol=1e-3):
    V = Planner(R, T, gamma).converge(lambda Q: Q.max(-1), tol)
    return V, policy_improvement(None, R, T, V, gamma)
