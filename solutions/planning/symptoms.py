"""Tells what is wrong with a function from its answers on tiny processes.

Each process is built so that every right style gives the same answer and one kind of bug a
different one. Those with no cycles come first, since even a missing discount ends on them.
"""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from mdps import MDP, corridor, free_exit, loops, mdp, moves

from rlgrade.errors import Failure
from rlgrade.judge.expect import frozen, indices, numbers, parts
from rlgrade.judge.student import Student
from rlgrade.results import Reason
from rlgrade_tools.arrays import FloatArray, IntArray

PARAMETERS = {
    "bellman_backup": ["state", "action", "R", "T", "gamma", "V"],
    "policy_evaluation": ["policy", "R", "T", "gamma", "tol"],
    "policy_improvement": ["policy", "R", "T", "V_policy", "gamma"],
    "policy_iteration": ["R", "T", "gamma", "tol"],
    "value_iteration": ["R", "T", "gamma", "tol"],
}
SOLVERS = ("policy_iteration", "value_iteration")
# A gamble's chances and prizes, and what it is worth to code with each bug, before discounting.
CHANCES, PRIZES = np.array([0.25, 0.6, 0.15]), np.array([1.0, 4.0, 13.0])
GAMBLE = float(CHANCES @ PRIZES)
ALL_STATES = PRIZES.sum() + 0.7 * GAMBLE
MISREADINGS = {
    "one_outcome": [*PRIZES, *(CHANCES * PRIZES)],
    # Summed or averaged over the possible next states, or over all five, once or at every sweep.
    "unweighted": [PRIZES.sum(), PRIZES.mean(), ALL_STATES, ALL_STATES / 5, PRIZES.sum() / 5 / 0.3],
    "averaged_twice": [GAMBLE / 5],
}


class Patient:
    """One of the five functions, asked for values or for a policy in the same way."""

    def __init__(self, code: Student, question: str) -> None:
        self.code = code
        self.question = question
        self.gives_values = question != "policy_improvement"
        self.gives_policy = question in (*SOLVERS, "policy_improvement")
        self.sweeps = question in (*SOLVERS, "policy_evaluation")

    def call(self, case: MDP, policy: IntArray | None = None) -> tuple[Any, Any]:
        """Return (V, policy), with None for what this function does not give."""
        function, R, T = getattr(self.code, self.question), case.R, case.T
        if self.question == "bellman_backup":
            pairs = enumerate(case.best.tolist())
            backups = [function(s, a, R, T, case.gamma, case.v_star) for s, a in pairs]
            return np.array([numbers(backup, ()) for backup in backups]), None
        if self.question == "policy_evaluation":
            given = case.best if policy is None else frozen(policy)
            return numbers(function(given, R, T, case.gamma, case.tol), (len(R),)), None
        if self.question == "policy_improvement":
            given = frozen(np.zeros(len(R), int) if policy is None else policy)
            V, chosen = None, function(given, R, T, case.v_star, case.gamma)
        else:
            V, chosen = parts(function(R, T, case.gamma, case.tol), "V", "policy")
            V = numbers(V, (len(R),))
            if numbers(chosen, (len(R),)).tolist() != np.round(chosen).tolist():
                raise Failure("the values stand where the policy should", Reason.FORM)
        return V, indices(chosen, (len(R),), R.shape[1])

    def values(self, case: MDP) -> FloatArray:
        return self.call(case)[0]

    def gambles(self, case: MDP) -> bool:
        return bool(self.call(case)[1][0] == 1)

    def solves(self, case: MDP, values: bool = True) -> bool:
        try:
            V, policy = self.call(case)
        except Failure as failure:
            if failure.reason == Reason.TIME:
                raise
            return False
        accurate = V is None or not values or np.allclose(V, case.v_star, rtol=0.01, atol=0.02)
        chosen = case.v_star if policy is None else case.q_star[np.arange(len(policy)), policy]
        return bool(accurate and np.allclose(chosen, case.v_star))


def one_step(R: Any) -> MDP:
    """Each state pays once. The state after them is the end, where the last action is free."""
    rewards = np.vstack([R, np.linspace(-1, 0, np.shape(R)[1])])
    return mdp(rewards, moves(np.full(rewards.shape, len(R))), 0.5, 1e-3)


def myopic(R: Any) -> MDP:
    """So little future that one sweep is enough, and a faulty stopping test does not show."""
    return loops(R, 0.001, 1e-3)


def rising(states: int, actions: int) -> FloatArray:
    """Later states and later actions pay more, which hides the bugs of a running maximum."""
    return np.arange(states * actions, dtype=np.float64).reshape(states, actions) + 1.3


def gamble(gamma: float, offer: float = -50) -> MDP:
    """State 0 takes a sure `offer` with action 0, or pays nothing and gambles with action 1."""
    R = np.array([[offer, 0], [0, 0], *([prize - 0.5, prize] for prize in PRIZES)])
    T = moves(np.full((5, 2), 1))
    T[0, 1] = [0, 0, *CHANCES]
    return mdp(R, T, gamma, 1e-3)


def signature(patient: Patient) -> str | None:
    read = patient.code.hold(_parameters)
    names, required = read(getattr(patient.code, patient.question))
    wanted = PARAMETERS[patient.question]
    moved = any(name in wanted and wanted.index(name) != i for i, name in enumerate(names))
    renamed = patient.question in SOLVERS and not {"gamma", "tol"} <= set(names)
    too_many = required > len(wanted) - ("tol" in wanted)
    return "signature" if moved or renamed or too_many or len(names) < len(wanted) else None


def _parameters(function: Callable[..., Any]) -> tuple[list[str], int]:
    found = inspect.signature(function).parameters.values()
    return [each.name for each in found], sum(each.default is each.empty for each in found)


def form(patient: Patient) -> str | None:
    """What shows in a single call."""
    case = one_step([[1.5, 2.5], [3.5, 4.5], [5.5, 6.5], [7.5, 8.5], [9.5, 10.5]])
    try:
        V, policy = patient.call(case)
    except Failure as failure:
        if failure.reason == Reason.TIME:
            raise
        return {Reason.FORM: "return_shape", Reason.CHANGED: "input_changed"}.get(failure.reason)
    if V is not None and np.array_equal(V, np.trunc(case.v_star)):
        return "integer_values"
    if V is not None and not V.any():
        return "outside_loop" if patient.values(myopic(rising(3, 2))).any() else "zeros"
    if policy is None or policy[:-1].any():
        return None
    if patient.gambles(gamble(0.7)) or patient.gambles(gamble(0.7, 50)):
        return None
    if V is None and not policy[-1] and patient.call(case, case.best)[1].all():
        return "old_policy"
    return "outside_loop" if policy[-1] else "zeros"


def sizes(patient: Patient) -> str | None:
    def solves(states: int, actions: int) -> bool:
        R = rising(states, actions)
        case = myopic(R) if patient.sweeps else loops(R, 0.5, 1e-3)
        return patient.solves(case, values=patient.question != "policy_iteration")

    return "sizes" if (solves(6, 2) or solves(16, 4)) and not solves(7, 3) else None


def ignores_policy(patient: Patient) -> str | None:
    if patient.question != "policy_evaluation":
        return None
    case = one_step([[1.0, 2.0], [4.0, 3.0]])
    first, second = (patient.call(case, np.array(each))[0] for each in ([0, 0, 1], [1, 1, 1]))
    return "ignores_policy" if np.allclose(first, second) and first[0] else None


def weighing(patient: Patient) -> str | None:
    """How the function values a gamble, and failing that, what it would trade the gamble for."""
    measures: list[Callable[[float], float]] = []
    if patient.gives_values:
        measures.append(lambda gamma: patient.values(gamble(gamma))[0])
    if patient.gives_policy and patient.gambles(gamble(0.7)):
        measures.append(lambda gamma: _price(patient, gamma))
    for measure in measures:
        low, high = measure(0.4), measure(0.7)
        if abs(low - 0.4 * GAMBLE) + abs(high - 0.7 * GAMBLE) < 0.05:
            continue
        for name, worths in MISREADINGS.items():
            if np.abs(0.7 * np.array(worths) - high).min() < 0.02:
                return name
        if abs(low - high) < 0.02 and 0.3 * GAMBLE < high < GAMBLE + 0.02:
            return "gamma"
        if high > 31.9:
            return "ignores_reward"
        # A sweep that stops too soon gives no value to the future either.
        if high == 0 and not patient.sweeps:
            return "ignores_future"
    return None


def _price(patient: Patient, gamma: float) -> float:
    """The offer at which state 0 stops gambling."""
    low, high = 0.0, 32.0
    for _ in range(12):
        offer = (low + high) / 2
        low, high = (offer, high) if patient.gambles(gamble(gamma, offer)) else (low, offer)
    return low


def greedy_step(patient: Patient) -> str | None:
    if not patient.gives_policy:
        return None

    def chooses(case: MDP) -> bool:
        # Policy iteration's values also suffer if it ends too soon, which is another mistake.
        return patient.solves(case, values=patient.question != "policy_iteration")

    # Best actions alternate, so that no default, leftover or random action is right throughout.
    R = rising(10, 2)
    R[1::2] = R[1::2, ::-1]
    if not chooses(myopic(R)):
        policy = patient.call(myopic([[2, 1, 3], [4, 6, 5]]))[1]
        return "minimum" if policy.tolist() == [1, 0] else None
    if not chooses(myopic(R[::-1, ::-1])):
        return "best_not_reset"
    # The state that pays keeps the sweeps going, even if only rises are noticed.
    if not chooses(myopic(1e4 * (R - R[-2].max() - 0.5))):
        return "max_from_zero"
    exits = free_exit(0.001)
    if not chooses(exits) and chooses(replace(exits, R=frozen(exits.R + 2))):
        return "truthiness"
    return None


def stopping(patient: Patient) -> str | None:
    if not patient.sweeps:
        return None

    def errors(rewards: Sequence[float], gamma: float, tol: float) -> FloatArray:
        case = loops([[reward, reward] for reward in rewards], gamma, tol)
        return np.abs(patient.values(case) - case.v_star)

    # After one or two sweeps from zero, a value of 10 is still 8 or more away.
    short = [errors(rewards, 0.9, 1e-3).max() > 8 for rewards in ([0, 1], [0, -1], [1, 1])]
    if all(short):
        return "aliased"
    if any(short[:2]) and not short[0] == short[1] == short[2]:
        return "no_abs" if short[0] != short[1] else "one_state_watched"
    if errors([1, -1], 0.9, 1e-3).max() > 8:
        return "no_abs"
    if errors([1, 0], 0.9, 1e-3).max() > 8:
        return "one_state_watched"
    small, large = errors([1], 0.5, 1e-10)[0], errors([1024], 0.5, 1e-10)[0]
    if small > 1e-8 and large < 4 * small:
        return "tol"
    if errors([1] + [0] * 15, 0.5, 0.01)[0] > 0.04 > errors([1], 0.5, 0.01)[0]:
        return "mean_change"
    if errors([1], 0.996, 4e-3)[0] > 1.6 and errors([1], 0.3, 1e-3)[0] < 0.01:
        return "cap"
    return None


def improves_once(patient: Patient) -> str | None:
    if patient.question != "policy_iteration":
        return None
    # With a single state, it cannot matter which states the test for a stable policy watches.
    for R in (rising(1, 9), rising(1, 9)[:, ::-1]):
        if patient.solves(myopic(R), values=False) and not patient.solves(myopic(R)):
            return "improves_once"
    return None


def ends_early(patient: Patient) -> str | None:
    """Right when all states change their action in one round, and wrong when they take turns."""
    if patient.question != "policy_iteration":
        return None
    together = mdp([[1.1, 1], [5.1, 5]], moves([[0, 1], [0, 1]]), 0.5, 1e-3)
    in_turn = corridor(np.random.default_rng(0))
    forced = mdp(in_turn.R[:, [1, 1]], in_turn.T[:, [1, 1]], in_turn.gamma, in_turn.tol)
    alone = [loops(R, 0.5, 1e-3) for R in ([[1, 2]], [[2, 1]])]
    sound = patient.solves(together, values=False) and all(map(patient.solves, [*alone, forced]))
    return "ends_early" if sound and not patient.solves(in_turn) else None


def probe(question: str) -> Callable[[Student], str | None]:
    """Return the probe that all of a question's mistakes share. It gives a mistake's name."""

    def first_symptom(code: Student) -> str | None:
        patient = Patient(code, question)
        tests = (signature, form, ignores_policy, weighing, sizes, improves_once, greedy_step)
        for test in (*tests, stopping, ends_early):
            try:
                if name := test(patient):
                    return name
            except Failure as failure:
                if failure.reason == Reason.TIME:
                    raise
        return None

    return first_symptom
