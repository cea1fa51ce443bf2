"""Policies as float arrays, and policy iteration that stops when the values stop changing."""

import numpy as np


def policy_evaluation(policy, R, T, gamma, tol=1e-3):
    V, before = np.zeros(len(R)), np.full(len(R), np.inf)
    while np.linalg.norm(V - before, ord=np.inf) > tol:
        before = V
        V = np.array([bellman_backup(s, int(a), R, T, gamma, V) for s, a in enumerate(policy)])
    return V


def policy_improvement(policy, R, T, V_policy, gamma):
    return (R + gamma * np.tensordot(T, V_policy, 1)).argmax(1).astype(float)


def policy_iteration(R, T, gamma, tol=1e-3):
    V, policy = np.zeros(len(R)), np.zeros(len(R))
    while True:
        V, before = policy_evaluation(policy, R, T, gamma, tol), V
        policy = policy_improvement(policy, R, T, V, gamma)
        if np.max(np.abs(V - before)) < tol:
            return V, policy
