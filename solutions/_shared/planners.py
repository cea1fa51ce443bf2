"""Judges the functions of dynamic programming, whether they take (R, T) or Gymnasium's P."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from _shared.mdps import MDP, standard_cases
from rlgrade.judge import call_unchanged, expect_close, expect_greedy, parts
from rlgrade.judge.expect import ROUNDING
from rlgrade.judge.student import Student
from rlgrade_tools.arrays import FloatArray, IntArray

EVALUATION, IMPROVEMENT = "policy_evaluation", "policy_improvement"
POLICY_ITERATION, VALUE_ITERATION = "policy_iteration", "value_iteration"


@cache
def _parameters(function: Callable[..., Any]) -> list[str]:
    return list(inspect.signature(function).parameters)


@dataclass(frozen=True)
class Planner:
    """One of the four functions named above, called with the parameters of its reference.

    Those may be, in any order: R, T, P, nS, nA, gamma, tol, policy, and the policy's values as
    V, V_policy or value_from_policy. Both kinds of iteration return (V, policy).
    """

    reference: Callable[..., Any]

    @property
    def name(self) -> str:
        return self.reference.__name__

    def call(self, student: Student, mdp: MDP, policy: IntArray, V: FloatArray) -> tuple[Any, Any]:
        """Return (V, policy). What the function does not compute is what it was given."""
        given = {"policy": policy, "V": V, "V_policy": V, "value_from_policy": V}
        names = _parameters(self.reference)
        arguments = [given[name] if name in given else getattr(mdp, name) for name in names]
        result = call_unchanged(student, self.name, *arguments)
        if self.name == EVALUATION:
            return result, policy
        if self.name == IMPROVEMENT:
            return V, result
        values, chosen = parts(result, "V", "policy")
        return values, chosen

    def expect_right(self, student: Student, mdp: MDP, optimal: bool = True) -> None:
        """Fail unless the values are within the bound, and the policy is greedy, ties being free.

        `optimal` says whether evaluation and improvement are given the optimal policy and values.
        """
        if self.name == IMPROVEMENT:
            V = mdp.v_star if optimal else -3 * mdp.v_star
            # From the worst policy, and then from better ones that are still not the best.
            for given in mdp.q(V).argsort(axis=1).T[: max(mdp.nA - 1, 1)]:
                _, chosen = self.call(student, mdp, given.copy(), V)
                expect_greedy(chosen, mdp.q(V), gap=ROUNDING * np.abs(V).max())
            return
        policy = mdp.best if optimal or self.name != EVALUATION else (mdp.best + 1) % mdp.nA
        exact = mdp.value_of(policy)
        values, chosen = self.call(student, mdp, policy, exact)
        expect_close(values, exact, mdp.bound(exact), "V", ("state",))
        if self.name != EVALUATION:
            # A policy that is greedy for values within b of the optimum loses at most 2b a step.
            expect_greedy(chosen, mdp.q_star, gap=2 * mdp.bound(exact))

    def expect_right_on_all(self, student: Student, rng: np.random.Generator) -> None:
        """Try every standard case. Policy iteration is spared ties, on which it could cycle."""
        cases = standard_cases(rng)
        self.expect_right(student, cases["other_sizes"], optimal=False)
        for name, mdp in cases.items():
            if (self.name, name) != (POLICY_ITERATION, "tied"):
                self.expect_right(student, mdp)
