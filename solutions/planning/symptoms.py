"""Names what is wrong with a backup, by finding a wrong model that explains its values."""

import numpy as np
from _shared import mdps
from _shared.planner_symptoms import wrong_models

from rlgrade.judge.student import Student


def wrong_backup(code: Student) -> str | None:
    rng = np.random.default_rng(0)
    mdp = mdps.acyclic(rng, states=6, actions=4)
    V = rng.uniform(1, 9, mdp.nS)
    given = [code.bellman_backup(*pair, mdp.R, mdp.T, mdp.gamma, V) for pair in np.ndindex(2, 4)]
    for misconception, wrong in wrong_models(mdp):
        if np.allclose(given, wrong.q(V)[:2].ravel()):
            return misconception.name
    return None
