"""The inputs and exact answers of the public checks."""

from typing import Any

import numpy as np
from _shared.mdps import mdp

from rlgrade_envs.riverswim import RiverSwimEnv


def public_cases() -> dict[str, Any]:
    # The handout's example. The states are working and worn; the actions are run and repair.
    T = np.array([[[0.5, 0.5], [1, 0]], [[0, 1], [1, 0]]])
    machine = mdp([[4, -1], [1, -2]], T, 0.8, 1e-3)
    problems = {
        "machine": (machine, [0, 0]),
        "rented": (mdp(machine.R - 20, T, 0.8, 1e-3), [0, 0]),
        "weak": (mdp(*RiverSwimEnv("WEAK").get_model(), 0.9, 1e-3), [1, 1, 1, 1, 1, 1]),
        "strong": (mdp(*RiverSwimEnv("STRONG").get_model(), 0.7, 1e-6), [0, 0, 1, 0, 1, 1]),
    }
    cases: dict[str, Any] = {}
    for name, (problem, actions) in problems.items():
        policy = np.array(actions)
        values = problem.value_of(policy)
        fields = {field: getattr(problem, field) for field in ("R", "T", "gamma", "tol")}
        fields |= {"policy": policy, "V": values, "Q": problem.q(values)}
        fields |= {"V_star": problem.v_star, "Q_star": problem.q_star}
        fields |= {"bound": problem.bound(values), "bound_star": problem.bound(problem.v_star)}
        cases |= {f"{name}.{field}": value for field, value in fields.items()}
    return cases
