"""Known mistakes. symptoms.py recognises them, wording.py words them, and this file makes them."""

from collections.abc import Mapping

from symptoms import PARAMETERS, probe
from wording import WORDING

from rlgrade.mistakes import Mistake

Edit = Mapping[str, str]

PROBES = {question: probe(question) for question in PARAMETERS}
MISTAKES: list[Mistake] = []


def add(question: str, name: str, edit: Edit, **restyled: Edit) -> None:
    title, hint = WORDING[name]
    MISTAKES.append(
        Mistake(
            name,
            question=question,
            title=title,
            hint=hint,
            probe=PROBES[question],
            edit=edit,
            restyled=restyled,
        )
    )


BACKUP = "bellman_backup"
EXPECTATION = "T[state, action] @ V"
add(BACKUP, "gamma", {"gamma * future": "0.5 * future"}, loops={"gamma * total": "total"})
add(
    BACKUP,
    "one_outcome",
    {EXPECTATION: "V[np.argmax(T[state, action])]"},
    loops={"total +=": "total ="},
    matrices={"T.dot(V)": "V[T.argmax(2)]"},
)
add(
    BACKUP,
    "unweighted",
    {EXPECTATION: "V[T[state, action] > 0].mean()"},
    loops={"T[state][action][n] * V[n]": "V[n]"},
    matrices={"T.dot(V)": "V.mean()"},
)
add(
    BACKUP,
    "averaged_twice",
    {EXPECTATION: "np.mean(T[state, action] * V)"},
    loops={"gamma * total": "gamma * total / len(V)"},
)
add(BACKUP, "sizes", {EXPECTATION: "T[state, action, :6] @ V[:6]"}, loops={"len(V)": "6"})
add(BACKUP, "ignores_future", {"gamma * future": "0"})
add(BACKUP, "signature", {"gamma: float, V: FloatArray": "V: FloatArray, gamma: float"})
add(BACKUP, "zeros", {"float(R[state, action] + gamma * future)": "0.0"})
add(BACKUP, "return_shape", {"float(R[state, action] + gamma * future)": "R[state] + future"})

EVALUATION, IMPROVEMENT = "policy_evaluation", "policy_improvement"
POLICY_ITERATION, VALUE_ITERATION = "policy_iteration", "value_iteration"
SELF_CONTAINED = {
    """V = policy_evaluation(policy, R, T, gamma, tol)
        new_policy = policy_improvement(policy, R, T, V, gamma)
""": """P = T
        V = np.zeros(len(R))
        for sweep in range(100_000):
            new_V = V.copy()
            for s, a in enumerate(policy):
                new_V[s] = R[s, a] + gamma * P[s, a] @ V
            change, V = np.max(np.abs(new_V - V)), new_V
            if change < tol:
                break
        new_policy = policy * 0
        for s in range(len(R)):
            best = -np.inf
            for a in range(R.shape[1]):
                q = R[s, a] + gamma * P[s, a] @ V
                if q > best:
                    best, new_policy[s] = q, a
"""
}

# The two functions that sweep go wrong in the same ways.
for sweeper in (EVALUATION, VALUE_ITERATION):
    add(
        sweeper,
        "tol",
        {"change < tol": "change < 1e-3"},
        in_place={"delta <= tol": "delta <= 1e-5"},
        matrices={"< tol": "< 0.01"},
    )
    add(
        sweeper,
        "gamma",
        {"T, gamma, V)": "T, 0.9, V)"},
        loops={"gamma * total": "0.95 * total"},
        matrices={"gamma * ": "0.99 * "},
    )
    add(
        sweeper,
        "no_abs",
        {"np.abs(new_V - V)": "new_V - V"},
        in_place={"abs(V[s] - v)": "v - V[s]"},
        matrices={"np.linalg.norm(following - V)": "abs(np.sum(following - V))"},
        previous_iterate={"np.abs(after - V).max()": "abs((after - V).max())"},
    )
    add(
        sweeper,
        "aliased",
        {"        new_V = np.zeros(num_states)\n": "        new_V = V\n"},
        loops={"V.copy()": "V"},
    )
    add(
        sweeper,
        "one_state_watched",
        {"np.max(np.abs(new_V - V))": "abs(new_V[0] - V[0])"},
        in_place={"max(delta, abs(V[s] - v))": "abs(V[s] - v)"},
    )
    add(sweeper, "mean_change", {"np.max(np.abs(": "np.mean(np.abs("})
    add(
        sweeper,
        "cap",
        {
            "while True:": "for sweep in range(1000):",
            "change < tol": "change < tol or sweep == 999",
        },
        in_place={"10000": "100"},
    )
    add(
        sweeper,
        "one_outcome",
        {"    while True:": "    T = np.eye(num_states)[T.argmax(axis=2)]\n    while True:"},
        loops={"total +=": "total = total if T[s][a][n] == 0 else"},
    )
    add(
        sweeper,
        "unweighted",
        {"    while True:": "    T = (T > 0) / (T > 0).sum(2, keepdims=True)\n    while True:"},
        loops={"T[s][a][n] * old[n]": "old[n] / S"},
    )
    add(
        sweeper,
        "integer_values",
        {"        new_V = np.zeros(num_states)": "        new_V = np.zeros(num_states, int)"},
    )

add(
    EVALUATION,
    "ignores_policy",
    {"s, int(policy[s]), R": "s, 0, R"},
    value_change={"int(a)": "0"},
    matrices={"R[rows, policy], T[rows, policy]": "R.mean(1), T.mean(1)"},
)
add(EVALUATION, "sizes", {"len(R)": "6"}, loops={"R.shape[0]": "6"})
add(
    EVALUATION,
    "outside_loop",
    {
        "            new_V[s] = bell": "            v = bell",
        "        change =": "        new_V[s] = v\n        change =",
    },
    loops={
        "            V[s] =": "        V[s] =",
        "            delta = max": "        delta = max",
    },
)
add(EVALUATION, "zeros", {"return V": "return np.zeros(num_states)"})
add(EVALUATION, "return_shape", {"return V": "return V[:, None]"}, loops={"return V": "print(V)"})

ARGMAX = "new_policy[s] = np.argmax(q)"
add(
    IMPROVEMENT,
    "max_from_zero",
    {ARGMAX: "new_policy[s] = np.argmax(q) if max(q) > 0 else 0"},
    loops={"-np.inf": "0"},
    in_place={"best = None": "best = -1"},
)
add(
    IMPROVEMENT,
    "best_not_reset",
    {
        "    for s in": "    best = -np.inf\n    for s in",
        ARGMAX: "if max(q) > best:\n            best, new_policy[s] = max(q), np.argmax(q)",
    },
    in_place={"        best = None\n": "", "    for s in": "    best = None\n    for s in"},
    loops={
        "        best = -np.inf\n        choice = 0\n": "",
        "    for s in": "    best = -np.inf\n    for s in",
    },
)
add(
    IMPROVEMENT,
    "truthiness",
    {ARGMAX: "new_policy[s] = np.argmax([value or -np.inf for value in q])"},
    in_place={"best is None": "not best"},
)
add(
    IMPROVEMENT,
    "ignores_reward",
    {"bellman_backup(s, a, R, T, gamma, V_policy)": "T[s, a] @ V_policy"},
    loops={"R[s][a] + ": ""},
    in_place={"bellman_backup(s, a, R, T, gamma, V_policy)": "gamma * T[s, a] @ V_policy"},
)
add(IMPROVEMENT, "gamma", {"gamma, V_policy)": "0.9, V_policy)"}, matrices={"gamma * ": ""})
add(
    IMPROVEMENT,
    "one_outcome",
    {"    for s in": "    T = np.eye(num_states)[T.argmax(axis=2)]\n    for s in"},
    matrices={"T @ V_policy": "V_policy[(T > 0).argmax(2)]"},
)
add(
    IMPROVEMENT,
    "unweighted",
    {"a, R, T, gamma": "a, R, 1.0 * (T > 0), gamma"},
    matrices={"T @ V_policy": "(T > 0) @ V_policy / (T > 0).sum(2)"},
)
add(
    IMPROVEMENT,
    "ignores_future",
    {"bellman_backup(s, a, R, T, gamma, V_policy)": "R[s, a] + gamma * V_policy[s]"},
    matrices={"T @ V_policy": "V_policy.mean()"},
)
add(
    IMPROVEMENT,
    "minimum",
    {"np.argmax": "np.argmin"},
    matrices={"argmax": "argmin"},
    lists={"max(row)": "min(row)"},
)
add(IMPROVEMENT, "sizes", {"range(num_actions)": "(0, 1)"}, loops={"R.shape": "6, 2"})
add(
    IMPROVEMENT,
    "input_changed",
    {"np.zeros(num_states, dtype=int)": "policy"},
    in_place={"policy.copy()": "policy"},
)
add(
    IMPROVEMENT,
    "outside_loop",
    {f"        {ARGMAX}": f"    {ARGMAX}"},
    loops={"        result[s] =": "    result[s] ="},
)
add(IMPROVEMENT, "old_policy", {"return new_policy": "return policy"})
add(IMPROVEMENT, "zeros", {ARGMAX: "np.argmax(q)"})
add(
    IMPROVEMENT,
    "signature",
    {"V_policy: FloatArray, gamma: float": "gamma: float, V_policy: FloatArray"},
    matrices={"(policy, R, T, V_policy": "(R, T, V_policy"},
)

add(
    POLICY_ITERATION,
    "tol",
    {"T, gamma, tol)": "T, gamma)"},
    matrices={", tol=tol": ""},
    in_place={"T, gamma, tol)": "T, gamma, 1e-4)"},
    value_change={"T, gamma, tol)": "T, gamma)"},
)
add(
    POLICY_ITERATION,
    "gamma",
    {"T, gamma, tol)": "T, 0.9, tol)", "V, gamma)": "V, 0.9)"},
    loops={"V, gamma)": "V, 0.9)"},
    matrices={"gamma, tol=tol": "0.5, tol=tol"},
)
add(
    POLICY_ITERATION,
    "improves_once",
    {"new_policy = policy_improvement": "new_policy = policy = policy_improvement"},
    in_place={"greedy = policy_": "greedy = policy\n        greedy[:] = policy_"},
)

add(
    POLICY_ITERATION,
    "ends_early",
    {"np.array_equal(new_policy, policy)": "(new_policy == policy).any()"},
    loops={"all(better[s] == policy[s] for s in range(len(policy)))": "better[-1] == policy[-1]"},
    warm_start={"stable = stable and old": "stable = old"},
)

WARM_START = {
    "no_abs": {"abs(V[s] - v)": "V[s] - v"},
    "max_from_zero": {"best = None": "best = 0"},
    "truthiness": {"best is None": "not best"},
}
# Policy iteration that does its own evaluation or improvement can have any of their mistakes.
for name, style_edit in {
    "no_abs": {"np.abs(new_V - V)": "new_V - V"},
    "aliased": {"V.copy()": "V"},
    "cap": {"100_000": "200"},
    "one_state_watched": {"np.max(np.abs(new_V - V))": "abs(new_V[-1] - V[-1])"},
    "one_outcome": {"P = T": "P = np.eye(len(R))[T.argmax(axis=2)]"},
    "unweighted": {"P = T": "P = (T > 0) / (T > 0).sum(axis=2, keepdims=True)"},
    "max_from_zero": {"-np.inf": "0"},
    "truthiness": {"q > best": "not best or q > best"},
    "best_not_reset": {"best = -np.inf": "best = best if s else -np.inf"},
    "ignores_reward": {"q = R[s, a] + ": "q = "},
    "input_changed": {"P = T": "P, gamma = np.multiply(T, gamma, out=T), 1"},
}.items():
    restyled = {"warm_start": WARM_START[name]} if name in WARM_START else {}
    add(POLICY_ITERATION, name, {**SELF_CONTAINED, **style_edit}, **restyled)

add(POLICY_ITERATION, "sizes", {"len(R)": "6"})
add(
    POLICY_ITERATION,
    "return_shape",
    {"return V, policy": "return policy, V"},
    loops={"return V, policy": "return policy"},
)
add(POLICY_ITERATION, "signature", {"tol: float = 1e-3": "tol: float"})
add(POLICY_ITERATION, "zeros", {"return V, policy": "return np.zeros(len(R)), policy * 0"})

add(
    VALUE_ITERATION,
    "max_from_zero",
    {"max(q)": "max(0, *q)"},
    loops={"-np.inf": "0"},
    matrices={"Q.max(axis=1)": "Q.max(axis=1, initial=-1000)"},
)
add(
    VALUE_ITERATION,
    "best_not_reset",
    {"max(q)": "max(*q, *new_V[:s])"},
    loops={"            best = -np.inf\n": "", "delta = 0": "delta, best = 0, -np.inf"},
)
add(
    VALUE_ITERATION,
    "ignores_reward",
    {"policy_improvement(policy, R, T, V, gamma)": "(T @ V).argmax(axis=1)"},
)
add(
    VALUE_ITERATION,
    "truthiness",
    {"max(q)": "max(value or -np.inf for value in q) if any(q) and max(q) == 0 else max(q)"},
    loops={"-np.inf": "None", "q > best": "not best or q > best"},
)
add(
    VALUE_ITERATION,
    "outside_loop",
    {"            new_V[s] = max(q)": "        new_V[s] = max(q)"},
    loops={
        "            V[s] = best": "        V[s] = best",
        "            delta = max": "        delta = max",
    },
)
add(
    VALUE_ITERATION,
    "signature",
    {"gamma: float, tol: float = 1e-3": "tol: float, gamma: float = 0.9"},
)
add(VALUE_ITERATION, "sizes", {"range(num_actions)": "range(2)"}, loops={"R.shape": "6, 2"})
add(
    VALUE_ITERATION,
    "zeros",
    {"policy_improvement(policy, R, T, V, gamma)": "policy"},
    loops={"return V, policy": "return np.zeros(S), np.zeros(S, int)"},
)
add(
    VALUE_ITERATION,
    "input_changed",
    {"    while True:": "    T *= gamma\n    gamma = 1\n    while True:"},
)
add(
    VALUE_ITERATION,
    "return_shape",
    {"return V, policy_improvement(policy, R, T, V, gamma)": "return V"},
    matrices={"following, Q.argmax(axis=1)": "Q, Q.argmax(axis=1)"},
)
