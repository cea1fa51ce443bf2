"""Names what is wrong with a function of dynamic programming, from its answers on small cases.

A name is given only if a wrong rule explains the answers, or if the function is right on a like
case where that misconception cannot show.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain
from typing import Any

import numpy as np

from _shared import common, mdps
from _shared.mdps import MDP, loops
from _shared.planners import EVALUATION, IMPROVEMENT, POLICY_ITERATION, Planner
from rlgrade.errors import Failure
from rlgrade.judge import indices, numbers
from rlgrade.judge.student import Student
from rlgrade.mistakes import Edit, Misconception, Mistake, Probe, mistake
from rlgrade.results import Reason
from rlgrade_tools.arrays import FloatArray

# Each misconception, and whether the function shows it.
Findings = Iterator[tuple[Misconception, object]]


def planning_mistake(
    reference: Callable[..., Any], misconception: Misconception, edit: Edit, **restyled: Edit
) -> Mistake:
    """Like `mistake`, for a function that `Planner` can call and a misconception named here."""
    probe = _probe(Planner(reference))
    return mistake(reference.__name__, misconception, edit, probe=probe, within=0, **restyled)


@cache
def _probe(planner: Planner) -> Probe:
    def first_shown(student: Student) -> str | None:
        code = _Code(planner, student)
        tests = (_backups, _maximum, _rounds, _stopping)
        findings = chain.from_iterable(test(code) for test in tests)
        return next((found.name for found, shown in findings if shown), None)

    return first_shown


@dataclass(frozen=True)
class _Code:
    planner: Planner
    student: Student

    def answer(self, mdp: MDP) -> tuple[Any, Any]:
        return self.planner.call(self.student, mdp, np.zeros(mdp.nS, dtype=int), mdp.v_star)

    def values(self, mdp: MDP) -> FloatArray:
        return numbers(self.answer(mdp)[0], (mdp.nS,))

    def solves(self, *problems: MDP) -> bool:
        try:
            for mdp in problems:
                self.planner.expect_right(self.student, mdp)
        except Failure as failure:
            if failure.reason == Reason.TIME:
                raise
            return False
        return True


def _backups(code: _Code) -> Findings:
    """Look for a wrong backup under which the values are settled and the policy is greedy."""
    rng, name = np.random.default_rng(0), code.planner.name
    mdp = mdps.acyclic(rng)
    given = rng.integers(mdp.nA, size=mdp.nS), rng.uniform(0, 4, mdp.nS)
    values, policy = code.planner.call(code.student, mdp, *given)
    V = numbers(values, (mdp.nS,))
    taken = np.arange(mdp.nS), indices(policy, (mdp.nS,), mdp.nA)

    def near(one: FloatArray, other: FloatArray) -> bool:
        return np.allclose(one, other, rtol=0, atol=0.01)

    def settled(Q: FloatArray) -> bool:
        at_best = name != EVALUATION and near(V, Q.max(axis=1))
        return name == IMPROVEMENT or at_best or near(V, Q[taken])

    def greedy(Q: FloatArray) -> bool:
        return name == EVALUATION or near(Q[taken], Q.max(axis=1))

    right = mdp.q(V)
    if settled(right) and greedy(right):
        return
    if name == EVALUATION:
        others = (right.max(axis=1), right.mean(axis=1), right[:, 0])
        yield common.IGNORES_POLICY, any(near(V, each) for each in others)
    elif settled(right):
        yield common.IGNORES_REWARD, greedy(right - mdp.R)
        yield common.IGNORES_FUTURE, greedy(mdp.R)
    for misconception, wrong in wrong_models(mdp):
        Q = wrong.q(V)
        yield misconception, (settled(right) or settled(Q)) and (greedy(right) or greedy(Q))


def wrong_models(mdp: MDP) -> Iterator[tuple[Misconception, MDP]]:
    """Yield the processes on which right backups give what a misconception gives on `mdp`."""
    T, possible, only = mdp.T, mdp.T > 0, np.eye(mdp.nS)
    for gamma in (1, 0.99, 0.95, 0.9):
        yield common.NO_DISCOUNT, replace(mdp, gamma=gamma)
    yield common.REWARD_DISCOUNTED, replace(mdp, R=mdp.gamma * mdp.R)
    for outcome in (T.argmax(axis=2), possible.argmax(axis=2), possible.cumsum(2).argmax(2)):
        yield common.ONE_OUTCOME, replace(mdp, T=only[outcome])
        yield common.ONE_OUTCOME, replace(mdp, T=only[outcome] * T)
    for counted in (possible.astype(float), np.ones_like(T)):
        yield common.UNWEIGHTED, replace(mdp, T=counted)
        yield common.UNWEIGHTED, replace(mdp, T=counted / counted.sum(axis=2, keepdims=True))


def _maximum(code: _Code) -> Findings:
    """Where the best so far starts too high, the values or the actions ignore the rewards."""
    if code.planner.name == EVALUATION:
        return
    costs = np.array([[0.3, 0.1], [0.2, 0.4]])
    for misconception, size in ((common.MAX_FROM_ZERO, 1), (common.FINITE_START, 1e11)):
        # With so little future, a faulty stopping test does not show.
        gains, *losses = (loops(size * R, 1e-4, 1e-3) for R in (costs, -costs, -2 * costs[::-1]))
        unmoved = any(map(np.array_equal, *map(code.answer, losses)))
        yield misconception, unmoved and code.solves(gains)


def _stopping(code: _Code) -> Findings:
    if code.planner.name == IMPROVEMENT:
        return

    def paying(rewards: Sequence[float], gamma: float = 0.7, tol: float = 1e-2) -> MDP:
        return loops([[reward, reward - abs(reward) - 1] for reward in rewards], gamma, tol)

    def solves(*rewards: Sequence[float]) -> bool:
        return code.solves(*map(paying, rewards))

    def stops_at_once(*rewards: float) -> bool:
        # Not whole numbers, at which an array of integers would stop too.
        mdp = paying([1.5 * reward for reward in rewards])
        return any(np.allclose(code.values(mdp), gain * mdp.R[:, 0]) for gain in (1, 1.7))

    yield common.STOPS_AT_ONCE, stops_at_once(1, 1) and stops_at_once(-1, -1)
    for one in (1, -1):
        hasty = stops_at_once(-one, 0) or stops_at_once(one, -one)
        yield common.SIGNED_CHANGE, hasty and solves([one, 0], [0, one])
    if not solves([1, 1], [-1, -1]):
        return
    yield common.ONE_STATE_SETTLED, stops_at_once(1, 0) or stops_at_once(0, 1)
    coarse, fine = (paying([1e-6], tol=tol) for tol in (1e-7, 1e-9))
    yield common.TOL_IGNORED, code.values(coarse) == code.values(fine) and not code.solves(fine)
    large, larger = paying([2**20]), paying([2**30])
    in_proportion = 2**10 * code.values(large) == code.values(larger)
    yield common.RELATIVE_STOP, in_proportion and not code.solves(large) and code.solves(fine)
    if code.solves(fine, large):
        slow = mdps.slow(np.random.default_rng(0))
        same = np.array_equal(code.values(slow), code.values(replace(slow, tol=slow.tol / 9)))
        yield common.SWEEPS_CAPPED, same and not code.solves(slow)


def _rounds(code: _Code) -> Findings:
    """Right where one improvement is enough or none is needed, and wrong where many are."""
    if code.planner.name == POLICY_ITERATION:
        ladder = mdps.ladder(np.random.default_rng(0))
        best = np.arange(ladder.nS), ladder.best
        forced = replace(ladder, R=ladder.R[best][:, None], T=ladder.T[best][:, None])
        R = np.array([[3, 4], [1, 2], [-1, 0]])
        myopic = [loops(each, 1e-4, 1e-3) for each in (R, R[:, ::-1])]
        chooses = all(np.array_equal(code.answer(mdp)[1], mdp.best) for mdp in myopic)
        yield common.ENDS_EARLY, chooses and code.solves(forced) and not code.solves(ladder)
