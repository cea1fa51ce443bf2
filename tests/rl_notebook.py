"""An nbgrader notebook on RL, with the kinds of cell that real ones have."""

import json
import re

from rlgrade.author.importing.source import read_source


def cell(source, grade_id="", kind="code", **flags):
    metadata = {"nbgrader": {"grade_id": grade_id, "schema_version": 3, **flags}} if flags else {}
    return {"cell_type": kind, "source": source.strip("\n"), "metadata": metadata}


def answer(grade_id, source):
    return cell(source, grade_id, solution=True)


def graded(grade_id, points, source):
    return cell(source, grade_id, grade=True, locked=True, points=points)


CELLS = [
    cell("# Homework 2\n\n![a chain](chain.png)", kind="markdown"),
    cell(
        """
%matplotlib inline
!pip install gymnasium
import random
from collections import defaultdict, deque, namedtuple
import gymnasium as gym
import numpy as np
from nose.tools import assert_equal, assert_raises
from numpy.testing import assert_allclose
from chain import step
TOLERANCE = 1e-6
gamma = 0.9
REWARDS = np.loadtxt("data/rewards.csv")
Transition = namedtuple("Transition", "state reward")
def close(a, b):
    return np.abs(np.asarray(a) - b).max() < TOLERANCE
""",
        "imports",
        locked=True,
    ),
    cell("## Returns\n\nWrite `returns`.", kind="markdown"),
    answer(
        "returns",
        """
def returns(rewards):
    ### BEGIN SOLUTION
    if not len(rewards):
        raise ValueError("no rewards")
    tails = [rewards[t:] for t in range(len(rewards))]
    return np.array([sum(r * gamma**k for k, r in enumerate(tail)) for tail in tails])
    ### END SOLUTION
""",
    ),
    graded(
        "returns-values",
        2,
        '''
"""Discounts two rewards."""
assert np.allclose(returns([1, 1]), [1.9, 1])
assert returns([1.0]).dtype == np.float64
### BEGIN HIDDEN TESTS
assert close(returns(REWARDS), [5.23, 4.7, 3])
### END HIDDEN TESTS
''',
    ),
    graded("returns-empty", 1, "with assert_raises(ValueError):\n    returns([])"),
    graded(
        "returns-gamma",
        1,
        "old, gamma = gamma, 0.5\nassert_allclose(returns([1, 1]), [1.5, 1])\ngamma = old",
    ),
    cell("gamma = 0.1\nprint(returns([1, 2]))"),
    answer("best", "### BEGIN SOLUTION\nbest_gamma = 0.875\n### END SOLUTION"),
    graded(
        "best-gamma",
        1,
        "assert isinstance(best_gamma, float)\n"
        "### BEGIN HIDDEN TESTS\nassert abs(best_gamma - 0.875) < 1e-9\n### END HIDDEN TESTS",
    ),
    cell("best_gamma = None"),
    answer(
        "agent",
        """
class Empty(LookupError):
    pass

class Agent:
    def __init__(self):
        self.Q = defaultdict(lambda: np.zeros(2))
        self.memory = deque(maxlen=2)

    def update(self, s, a, r):
        ### BEGIN SOLUTION
        self.Q[s][a] += 0.5 * (r - self.Q[s][a])
        self.memory.append(Transition(s, r))
        ### END SOLUTION

    def last(self):
        ### BEGIN SOLUTION
        if not self.memory:
            raise Empty
        return self.memory[-1]
        ### END SOLUTION
""",
    ),
    answer(
        "act",
        """
def act(q, epsilon, rng=np.random):
    ### BEGIN SOLUTION
    return int(rng.choice(len(q)) if rng.random() < epsilon else np.argmax(q))
    ### END SOLUTION
""",
    ),
    graded(
        "agent-update",
        2,
        """
agent = Agent()
assert_raises(Empty, agent.last)
agent.Q[0][1] = 4
Q = agent.Q
agent.update(0, 1, 2)
assert_equal(Q[0].tolist(), [0, 3])
assert act(agent.Q[0], 0) == 1 and isinstance(agent, Agent)
assert agent.last().reward == 2 and isinstance(agent.last(), Transition)
""",
    ),
    graded("agent-again", 1, "agent.update(0, 1, 1)\nassert agent.Q[0][1] == 2"),
    graded(
        "act-chance",
        1,
        """
np.random.seed(3)
first = [act([0, 1, 0], 1) for _ in range(20)]
np.random.seed(3)
assert first == [act([0, 1, 0], 1) for _ in range(20)]
rng = np.random.default_rng(0)
assert {act([0, 1, 0], 1, rng) for _ in range(40)} == {0, 1, 2}
""",
    ),
    graded(
        "act-partial",
        4,
        "score = 0\nfor q in np.eye(4):\n    score += act(q, 0) == q.argmax()\nint(score)",
    ),
    answer(
        "play",
        """
def play(env, policy):
    state, _ = env.reset(seed=0)
    rewards, done = [], False
    while not done:
        ### BEGIN SOLUTION
        state, reward, done, _, _ = env.step(policy(state))
        rewards.append(reward)
        ### END SOLUTION
    return returns(rewards)[0]
""",
    ),
    graded(
        "play-lake",
        2,
        """
env = gym.make("FrozenLake-v1", is_slippery=False)
seen = []
def down(state):
    seen.append(state)
    return act([0, 1], 0)
assert play(env, down) == 0
assert seen == [0, 4, 8] and env.unwrapped.s == 12
""",
    ),
    graded(
        "play-calls",
        1,
        """
calls = []
real, returns = returns, lambda rewards: calls.append(len(rewards)) or [7]
try:
    assert play(env, lambda state: 1) == 7
finally:
    returns = real
assert calls == [3]
""",
    ),
    graded(
        "play-mock",
        1,
        """
from unittest.mock import patch
with patch("__main__.returns", return_value=[5]):
    assert np.allclose(play(env, lambda state: 1), 5)
""",
    ),
    answer(
        "values",
        """
V = np.zeros(3)
for s in (1, 0):
    ### BEGIN SOLUTION
    V[s] = 1 + 0.5 * V[step(s)]
    ### END SOLUTION
""",
    ),
    graded("chain-values", 1, "np.testing.assert_array_almost_equal(V, [1.5, 1, 0])"),
    graded("timed", 3, "%timeit returns([1])\nassert True"),
    graded("wrong", 2, "assert returns([1])[0] == 2"),
    cell("Why discount?", kind="markdown"),
    cell("So that the sum is finite.", "why-1", "markdown", solution=True, grade=True, points=2),
]


def write_source(root):
    """Return the notebook's path, in an nbgrader course."""
    folder = root / "source" / "week2"
    (folder / "data").mkdir(parents=True)
    (folder / "data" / "rewards.csv").write_text("1\n2\n3\n")
    (folder / "chain.py").write_text("def step(state):\n    return state + 1\n")
    (folder / "answers.py").write_text("### BEGIN SOLUTION\nx = 1\n### END SOLUTION\n")
    (folder / "hw2.ipynb").write_text(json.dumps({"cells": CELLS}))
    return folder / "hw2.ipynb"


def handed_in(source, edits=(), solved=True, added=()):
    """The released notebook with the solutions put in, and then each (old, new) edit made."""
    cells = []
    for stored, parsed in zip(CELLS, read_source(source), strict=True):
        text = parsed.text("solution") if solved else parsed.released
        for old, new in edits:
            text = re.sub(re.escape(old), lambda _, new=new: new, text)
        cells.append({**stored, "source": text})
    return {"hw2.ipynb": json.dumps({"cells": [*cells[:2], *added, *cells[2:]]}).encode()}
