"""Model-written ways to answer each question of `planning`, and bugs to put in them.

They are not the alternatives that the checks were built with. Mixed freely they make 576 styles.
"""

STYLES = {
    "bellman_backup(state, action, R, T, gamma, V)": [
        "return R[state, action] + gamma * np.dot(T[state, action], V)",
        "return R[state][action] + gamma * np.sum(T[state][action] * V)",
        """
expected = 0.0
for successor, chance in enumerate(T[state, action]):
    expected += chance * V[successor]
return R[state, action] + gamma * expected""",
    ],
    "policy_evaluation(policy, R, T, gamma, tol=1e-3)": [
        """
V = np.zeros(R.shape[0])
delta = np.inf
while delta >= tol:
    old = V.copy()
    for s in range(R.shape[0]):
        V[s] = bellman_backup(s, policy[s], R, T, gamma, old)
    delta = np.abs(V - old).max()
return V""",
        """
rows = np.arange(len(policy))
rewards, moves = R[rows, policy], T[rows, policy]
V = np.zeros(len(policy))
while True:
    V, old = rewards + gamma * moves @ V, V
    if np.linalg.norm(V - old, np.inf) < tol:
        return V""",
        """
V = np.zeros(len(R))
while True:
    new = np.array([bellman_backup(s, a, R, T, gamma, V) for s, a in enumerate(policy)])
    if np.all(np.abs(new - V) < tol):
        break
    V = new
return new""",
        """
moves = np.stack([T[s, a] for s, a in enumerate(policy)])
rewards = np.array([R[s, a] for s, a in enumerate(policy)])
return np.linalg.inv(np.identity(len(R)) - gamma * moves) @ rewards""",
    ],
    "policy_improvement(policy, R, T, V_policy, gamma)": [
        "return np.argmax(R + gamma * np.einsum('san,n->sa', T, V_policy), axis=1)",
        """
Q = np.empty(R.shape)
for s, a in np.ndindex(R.shape):
    Q[s, a] = bellman_backup(s, a, R, T, gamma, V_policy)
return Q.argmax(axis=1)""",
        """
improved = np.array(policy)
for s in range(R.shape[0]):
    best = -np.inf
    for a in range(R.shape[1]):
        q = bellman_backup(s, a, R, T, gamma, V_policy)
        if q > best:
            best, improved[s] = q, a
return improved""",
        """
return np.array([
    max(range(R.shape[1]), key=lambda a: bellman_backup(s, a, R, T, gamma, V_policy))
    for s in range(len(R))
])""",
    ],
    "policy_iteration(R, T, gamma, tol=1e-3)": [
        """
policy, stable = np.zeros(R.shape[0], dtype=int), False
while not stable:
    V = policy_evaluation(policy, R, T, gamma, tol)
    improved = policy_improvement(policy, R, T, V, gamma)
    stable, policy = (improved == policy).all(), improved
return V, policy""",
        """
old, policy = None, R.argmax(axis=1)
while old is None or np.any(old != policy):
    V = policy_evaluation(policy, R, T, gamma, tol)
    old, policy = policy, policy_improvement(policy, R, T, V, gamma)
return V, policy""",
        """
policy = np.full(len(R), R.shape[1] - 1)
while True:
    V = policy_evaluation(policy, R, T, gamma, tol)
    improved = policy_improvement(policy, R, T, V, gamma)
    if list(improved) == list(policy):
        return V, policy
    policy = improved""",
    ],
    "value_iteration(R, T, gamma, tol=1e-3)": [
        """
V = np.zeros(R.shape[0])
while True:
    Q = R + gamma * T.dot(V)
    if np.abs(Q.max(axis=1) - V).max() < tol:
        return Q.max(axis=1), Q.argmax(axis=1)
    V = Q.max(axis=1)""",
        """
V, delta = np.zeros(len(R)), np.inf
while delta >= tol:
    delta = 0
    for s in range(len(R)):
        old = V[s]
        V[s] = max(bellman_backup(s, a, R, T, gamma, V) for a in range(R.shape[1]))
        delta = max(delta, abs(V[s] - old))
return V, policy_improvement(np.zeros(len(R), int), R, T, V, gamma)""",
        """
V, Q = np.zeros(len(R)), np.zeros(R.shape)
while True:
    for s in range(R.shape[0]):
        for a in range(R.shape[1]):
            Q[s, a] = bellman_backup(s, a, R, T, gamma, V)
    old, V = V, np.max(Q, axis=1)
    if np.max(np.abs(V - old)) < tol:
        return V, np.argmax(Q, axis=1)""",
        """
V = np.zeros(len(R))
while True:
    old, V = V, np.array([np.max(R[s] + gamma * T[s] @ V) for s in range(len(R))])
    if np.linalg.norm(V - old) < tol:
        return V, policy_improvement(np.zeros(len(R), int), R, T, V, gamma)""",
    ],
}

# Each is made where its text first stands, in a style that has it.
BUGS = [
    ("(policy, R, T, gamma, tol)", "(policy, R, T, gamma)"),
    ("(policy, R, T, gamma, tol)", "(policy, R, T, 0.9, tol)"),
    ("best = -np.inf", "best = 0"),
    ("np.abs(V - old).max()", "(V - old).max()"),
    ("abs(V[s] - old))", "V[s] - old)"),
    ("np.max(np.abs(V - old))", "np.min(np.abs(V - old))"),
    ("old = V.copy()", "old = V"),
    ("np.sum(T", "np.mean(T"),
    ("expected +=", "expected ="),
    ("gamma * np.dot(", "np.dot("),
    ("Q.argmax(axis=1)", "Q.argmin(axis=1)"),
    ("(improved == policy).all()", "(improved == policy).any()"),
    ("for a in range(R.shape[1])", "for a in range(2)"),
    ("R + gamma * np.einsum", "gamma * np.einsum"),
    ("np.all(np.abs", "np.any(np.abs"),
]
# The values are never updated.
ENDLESS = ("\n        V = Q.max(axis=1)", "")
