"""Prints, imports that nothing uses, and experiments at the top level."""

import matplotlib.pyplot as plt  # noqa: F401
import numpy as np
import torch  # noqa: F401
from riverswim import RiverSwim

np.set_printoptions(precision=3)
SETTINGS = {}
SETTINGS["start"] = 0.0


def value_iteration(R, T, gamma, tol=1e-3):
    V = np.full(len(R), SETTINGS["start"])
    while True:
        Q = np.array(
            [
                [bellman_backup(s, a, R, T, gamma, V) for a in range(R.shape[1])]
                for s in range(len(R))
            ]
        )
        print("values", V)
        V, gap = Q.max(axis=1), abs(Q.max(axis=1) - V).max()
        if gap < tol:
            return V, Q.argmax(axis=1)


R, T = RiverSwim(input("Which current? "), 1234).get_model()
for discount in np.linspace(0.5, 0.99999, 500):
    plt.plot(value_iteration(R, T, discount)[0])
plt.show()
