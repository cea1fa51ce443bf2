"""Policy iteration in one piece: a random first policy, and values kept between rounds."""

import numpy as np


def policy_iteration(R, T, gamma, tol=1e-3):
    S, A = R.shape
    V, policy = np.zeros(S), np.random.randint(A, size=S)
    stable = False
    while not stable:
        delta = tol
        while delta >= tol:
            delta = 0
            for s in range(S):
                v = V[s]
                V[s] = R[s, policy[s]] + gamma * np.dot(T[s, policy[s]], V)
                delta = max(delta, abs(V[s] - v))
        stable = True
        for s in range(S):
            old = policy[s]
            best = None
            for a in range(A):
                q = R[s, a] + gamma * np.dot(T[s, a], V)
                if best is None or q > best:
                    best, policy[s] = q, a
            stable = stable and old == policy[s]
    return V, policy
