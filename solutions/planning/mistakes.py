"""The misconceptions that get a name, each with an edit of the reference that makes it."""

from _shared import common
from _shared.planner_symptoms import planning_mistake
from symptoms import wrong_backup
from vi_and_pi import policy_evaluation, policy_improvement, policy_iteration, value_iteration

from rlgrade.mistakes import mistake

# Any function may do its own backups. Each of these first lines makes all of them wrong.
WRONG_BACKUPS = {
    common.NO_DISCOUNT: "gamma = 0.9",
    common.ONE_OUTCOME: "T = np.eye(len(R))[T.argmax(axis=2)]",
    common.UNWEIGHTED: "T = (T > 0) / (T > 0).sum(axis=2, keepdims=True)",
}
START = "### BEGIN SOLUTION"

MISTAKES = [
    mistake("bellman_backup", misconception, {START: line}, probe=wrong_backup)
    for misconception, line in (WRONG_BACKUPS | {common.REWARD_DISCOUNTED: "R = gamma * R"}).items()
]
for function in (policy_evaluation, policy_improvement, policy_iteration, value_iteration):
    for misconception, line in WRONG_BACKUPS.items():
        MISTAKES.append(planning_mistake(function, misconception, {START: line}))

# Policy iteration may do its own sweeps too.
CHANGE = "np.max(np.abs(new_V - V))"
OWN_SWEEPS = {
    "V = policy_evaluation(policy, R, T, gamma, tol)": f"""V = np.zeros(len(R))
        while True:
            new_V = (R + gamma * T @ V)[np.arange(len(R)), policy]
            change, V = {CHANGE}, new_V
            if change < tol:
                break"""
}
for function in (policy_evaluation, policy_iteration, value_iteration):
    start = OWN_SWEEPS if function is policy_iteration else {}
    MISTAKES += [
        planning_mistake(function, misconception, start | edit)
        for misconception, edit in {
            common.TOL_IGNORED: {"change < tol": "change < 1e-3"},
            common.STOPS_AT_ONCE: {CHANGE: "np.max(np.abs(V - V))"},
            common.SIGNED_CHANGE: {CHANGE: "np.max(new_V - V)"},
            common.ONE_STATE_SETTLED: {CHANGE: "abs(new_V[-1] - V[-1])"},
            common.RELATIVE_STOP: {CHANGE: "np.max(np.abs(new_V - V) - 1e-5 * np.abs(V))"},
            common.SWEEPS_CAPPED: {
                START: "sweeps = iter(range(10_000 // len(R), 0, -1))",
                "change < tol": "change < tol or not next(sweeps, 0)",
            },
        }.items()
    ]

# Each greedy step, and the same step on the values Q.
for function, step, step_on in (
    (policy_improvement, "return new_policy", "V = V_policy; return (Q).argmax(axis=1)"),
    (policy_iteration, "policy_improvement(policy, R, T, V, gamma)", "(Q).argmax(axis=1)"),
    (value_iteration, "policy_improvement(policy, R, T, V, gamma)", "(Q).argmax(axis=1)"),
):
    MISTAKES += [
        planning_mistake(function, misconception, {step: step_on.replace("Q", Q)})
        for misconception, Q in {
            common.IGNORES_REWARD: "T @ V",
            common.IGNORES_FUTURE: "R",
            common.MAX_FROM_ZERO: "np.maximum(R + gamma * T @ V, 0)",
            common.FINITE_START: "np.maximum(R + gamma * T @ V, -1e9)",
        }.items()
    ]

STABLE = "np.array_equal(new_policy, policy)"
MISTAKES += [
    planning_mistake(
        policy_evaluation,
        common.IGNORES_POLICY,
        {"s, int(policy[s]), R": "s, 0, R"},
        matrices={"R[rows, policy], T[rows, policy]": "R.mean(1), T.mean(1)"},
    ),
    planning_mistake(
        policy_iteration,
        common.ENDS_EARLY,
        {STABLE: "np.sum(new_policy - policy) == 0"},
        matrices={"(policy != previous).any()": "(policy != previous).all()"},
        warm_start={"stable = stable and old": "stable = old"},
    ),
]
