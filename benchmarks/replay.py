"""How many steps the action test needs to catch a wrong ε-greedy agent.

The agent has 4 actions and should explore with ε = 0.3. Each cell is the share of 200 runs caught.
"""

import numpy as np

from rlgrade.errors import Failure
from rlgrade.judge.replay import Chances, expect_actions, near_best

ACTIONS, EPSILON, TRIALS = 4, 0.3, 200
LENGTHS = (300, 1_000, 3_000, 10_000)
# The rate at which each agent explores, and how many of the actions it draws from.
AGENTS = {
    "right": (EPSILON, ACTIONS),
    "explores with 1 − ε": (1 - EPSILON, ACTIONS),
    "never explores the last action": (EPSILON, ACTIONS - 1),
    "explores with ε / 2": (EPSILON / 2, ACTIONS),
    "explores with 0.8 ε": (0.8 * EPSILON, ACTIONS),
}


def caught(rng: np.random.Generator, steps: int, rate: float, explored: int) -> bool:
    scores = rng.random((steps, ACTIONS))
    explore = rng.random(steps) < rate
    actions = np.where(explore, rng.integers(explored, size=steps), scores.argmax(axis=1))
    try:
        expect_actions(actions, Chances.any_of(near_best(scores), EPSILON))
    except Failure:
        return True
    return False


def main() -> None:
    rng = np.random.default_rng(0)
    print(f"{'steps':32}" + "".join(f"{steps:8,}" for steps in LENGTHS))
    for name, agent in AGENTS.items():
        shares = [np.mean([caught(rng, steps, *agent) for _ in range(TRIALS)]) for steps in LENGTHS]
        print(f"{name:32}" + "".join(f"{share:8.1%}" for share in shares))


if __name__ == "__main__":
    main()
