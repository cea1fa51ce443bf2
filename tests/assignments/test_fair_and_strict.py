"""Edits of a reference that lie close to the line between right and wrong, under several seeds."""

import functools
from contextlib import ExitStack
from pathlib import Path

import pytest

from rlgrade.course import Course
from rlgrade.explain.edits import apply_edit
from rlgrade.grade.job import Job
from rlgrade.results import Reason
from rlgrade.sandbox.settings import Sandbox
from rlgrade.workers.pool import Pool

COURSE = Course(Path(__file__).parents[2])
START = "### BEGIN SOLUTION"
STABLE, SETTLED = "np.array_equal(new_policy, policy)", "change < tol"
GUMBEL = "return (np.log(probabilities) - rng.gumbel(size=probabilities.shape)).argmax(axis=1)"
CELL = "grid[tuple(cell)]"

WRONG = {
    "changes sum to zero": ("policy_iteration", {STABLE: "np.sum(new_policy - policy) == 0"}),
    "changes in one direction": ("policy_iteration", {STABLE: "max(new_policy - policy) < 1"}),
    "the same actions, from a random start": (
        "policy_iteration",
        {
            STABLE: "sorted(new_policy) == sorted(policy)",
            "np.zeros(len(R), dtype=int)": "np.random.randint(R.shape[1], size=len(R))",
        },
    ),
    "a cap that shrinks with the states": (
        "value_iteration",
        {
            "while True": "for left in range(10000 // len(R))[::-1]",
            SETTLED: f"{SETTLED} or not left",
        },
    ),
    "allclose": ("policy_evaluation", {"new_V - V))": "~np.isclose(new_V, V, atol=tol)))"}),
    "a maximum from -1e9": ("value_iteration", {"max(q)": "max(-1e9, *q)"}),
    "rounded backups": ("policy_improvement", {"np.argmax(q)": "np.argmax(np.round(q, 3))"}),
    "an action kept if it beats the mean": (
        "policy_improvement",
        {"np.argmax(q)": "policy[s] if q[policy[s]] > np.mean(q) else np.argmax(q)"},
    ),
    "a prior mean cut to a whole number": ("thompson", {START: "prior_mean = int(prior_mean)"}),
    "a prior's deviation for its variance": ("thompson", {START: "prior_sd **= 0.5"}),
    "Gumbel noise subtracted": ("sample_arms", {START: GUMBEL}),
    "Gumbel noise subtracted from a policy": ("sample_actions", {START: GUMBEL}),
    "rare outcomes dropped": ("bellman_backup", {"@ V": "@ (V * (T[state, action] > 0.002))"}),
    "as many actions as were taken": (
        "log_probability_gradient",
        {"probabilities.shape[1]": "actions.max() + 1"},
    ),
    "one entry starts elsewhere": ("learn", {"np.zeros(PARAMETER_COUNT)": "np.eye(16)[5]"}),
    "a stride one too small": (
        "tile_features",
        {CELL: "grid.flat[cell @ tiles ** np.arange(len(point))]"},
    ),
    "a last cell shared": ("tile_features", {CELL: "grid[tuple(cell % tiles)]"}),
    "a batch of tuples": ("ReplayBuffer", {"np.array(column)": "column"}),
    "100 for an untried arm": ("greedy", {"np.inf": "100"}),
    "means that start empty": ("ucb", {"means = np.zeros": "means = np.empty"}),
    "a gradient that starts empty": ("loss_gradient", {"np.zeros": "np.empty"}),
    "a best value from -9000": ("optimal", {"values.argmax": "values.clip(-9000).argmax"}),
    "a shift by the minimum": ("distillation_loss", {"scaled.max": "scaled.min"}),
    "a shift by the mean": ("distillation_loss", {"scaled.max": "scaled.mean"}),
    "weights that start narrow": ("learn", {"START_STD)": "START_STD) * ([0.3, 0.3, 0.3, 1] * 4)"}),
}
RIGHT = {
    "allclose with no rtol": (
        "policy_evaluation",
        {"new_V - V))": "~np.isclose(new_V, V, rtol=0, atol=tol)))"},
    ),
    "an empty array, then filled": ("value_iteration", {"new_V = np.zeros": "new_V = np.empty"}),
    "a start from ones": ("policy_iteration", {"np.zeros": "np.ones"}),
    "asserts like networks": (
        "double_dqn_targets",
        {START: "assert (online.sizes, online.activation) == (target.sizes, target.activation)"},
    ),
    "a million for an untried arm": ("greedy", {"np.inf": "1e6"}),
    "a generator of its own": ("sample_actions", {"rng.random": "np.random.default_rng().random"}),
}


@pytest.fixture(scope="module")
def pool_of():
    with ExitStack() as stack:
        yield functools.cache(
            lambda name: stack.enter_context(
                Pool(COURSE.assignment(name), Sandbox("if possible"), 1)
            )
        )


@pytest.mark.parametrize("label", [*WRONG, *RIGHT])
def test_the_verdict_is_right_under_every_seed(pool_of, label):
    question, edit = (WRONG | RIGHT)[label]
    assignment = next(each for each in COURSE.assignments(None) if question in each.questions)
    edited = apply_edit(assignment.reference, edit, question, label)
    files = {name: text.encode() for name, text in edited.items()}
    for seed in "abc":
        job = Job(label, files, seed, only=(question,), explain=False)
        result = next(
            q for q in pool_of(assignment.name).grade(job).questions if q.name == question
        )
        assert result.passed == (label in RIGHT)
        assert {check.reason for check in result.checks} <= {None, Reason.WRONG}
