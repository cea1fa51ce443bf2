"""The public checks. Run them with `rlgrade check` or `pytest`. The numbers are the handout's."""

import importlib

import numpy as np
import pytest
from ppo_types import Batch, Rollout, Settings

from rlgrade.judge import (
    call_unchanged,
    expect_close,
    expect_matches,
    expect_that,
    gradients,
    indices,
    numbers,
    parts,
    tensor,
)

# Four steps: the second terminates, and the third is truncated.
STARTS = [[0.0, 1], [9, 9], [2, 1], [3, 1], [9, 9]]
OBSERVATIONS = [[0.0, 1], [1, 1], [2, 1], [3, 1]]
NEXTS = [[1.0, 1], [5, 1], [6, 1], [4, 1]]
REWARDS = [1.0, 2, 1, -1]
TERMINATED, TRUNCATED = [False, True, False, False], [False, False, True, False]
SCRIPT = (STARTS, NEXTS, REWARDS, list(zip(TERMINATED, TRUNCATED, strict=True)))
ACTIONS = tensor([0, 1, 2, 0])
RATIOS, ADVANTAGES = np.array([1.5, 0.5, 1.5, 0.5]), tensor([2.0, 2, -2, -2])
OLD_LOG_PROBS = tensor(np.sin(ACTIONS) - 1 - np.log(RATIOS))
BATCH = Batch(tensor(OBSERVATIONS), ACTIONS, OLD_LOG_PROBS, ADVANTAGES, tensor([1.0, 1, 1, 1]))


def make(student, name, *arguments):
    """Make something of stand_ins.py, where your code runs."""
    return student.hold(lambda: getattr(importlib.import_module("stand_ins"), name)(*arguments))()


def learners(student, env=None):
    policy, critic = make(student, "ToyPolicy", [0.0, 0]), make(student, "linear", [[1.0, 0]])
    return policy, critic, make(student, "NotingSGD", policy, critic, env)


def evaluation(policy, observations, actions):
    return parts(policy.evaluate(observations, actions), "log_probs", "entropies")


@pytest.mark.points(3)
def test_categorical(student):
    """Draws and evaluates the handout's two actions."""
    policy = student.CategoricalPolicy(make(student, "linear", [[0.0], [np.log(3)]]))
    log_probs, entropies = evaluation(policy, tensor([[1.0], [1], [0]]), tensor([0, 1, 1]))
    expect_matches(log_probs, [-1.38629, -0.28768, -0.69315], "log_probs")
    expect_matches(entropies, [0.56234, 0.56234, 0.69315], "entropies")
    drawn = indices(policy.sample(tensor(np.ones((2000, 1)))), (2000,), 2, "the actions")
    expect_close(drawn.mean(), 0.75, 0.065, "the share of action 1")


@pytest.mark.points(4)
def test_gaussian(student):
    """Draws and evaluates the handout's action of two numbers."""
    policy = student.GaussianPolicy(make(student, "linear", [[1.0], [-1.0]]), 2)
    policy.load_state_dict({"log_std": tensor(np.log([1, 2]))}, strict=False)
    log_probs, entropies = evaluation(policy, tensor([[1.0], [0], [0]]), tensor([[2.0, 3]] * 3))
    expect_matches(log_probs, [-5.03102, -5.65602, -5.65602], "log_probs")
    expect_matches(entropies, [3.53102] * 3, "entropies")
    ones = tensor(np.ones((2000, 1)))
    drawn = numbers(policy.sample(ones), (2000, 2), "the actions")
    expect_close(drawn.mean(axis=0), [1, -1], 0.3, "the actions' mean")
    expect_close(drawn.std(axis=0), [1, 2], 0.22, "the actions' standard deviation")
    carries = student.hold(lambda policy: policy.sample(ones).requires_grad)(policy)
    expect_that(not carries, "the actions carry a gradient: detach them")


@pytest.mark.points(2.5)
@pytest.mark.parametrize("kind", ["discrete", "continuous"])
def test_rollout(student, kind):
    """Records the handout's four steps, with {kind} actions."""
    bounds, size = (None, 0) if kind == "discrete" else ([[-0.01], [0.01]], 1)
    env = make(student, "ScriptedEnv", *SCRIPT, bounds)
    policy = make(student, "ToyPolicy", [0.0, 0], size)
    result = student.collect_rollout(env, policy, env.reset()[0], 4)
    rollout, observation = parts(result, "rollout", "observation")
    rollout = Rollout(*parts(rollout, *Rollout._fields))
    expect_matches(
        rollout, Rollout(OBSERVATIONS, rollout.actions, REWARDS, NEXTS, TERMINATED, TRUNCATED)
    )
    expect_matches(observation, NEXTS[-1], "the observation from which to go on")
    stored = numbers(rollout.actions, (4, 1) if size else (4,), "actions")
    expect_matches(env.played, stored.clip(-0.01, 0.01) if size else stored, "the actions played")
    expect_that(not size or np.abs(stored).max() > 0.011, "store the actions before clipping")


@pytest.mark.points(6, question="gae")
def test_gae(student):
    """Gives the handout's advantages and returns."""
    fields = (OBSERVATIONS, ACTIONS, REWARDS, NEXTS, TERMINATED, TRUNCATED)
    values, next_values = tensor([0.0, 1, 2, 3]), tensor([1.0, 5, 6, 4])
    rollout = Rollout(*map(tensor, fields))
    result = call_unchanged(student, "gae", rollout, values, next_values, 0.5, 0.5)
    advantages, returns = parts(result, "advantages", "returns")
    expect_matches(advantages, [1.75, 1, 2, -2], "advantages", ("step",))
    expect_matches(returns, [1.75, 2, 4, 1], "returns", ("step",))


@pytest.mark.points(4)
def test_clipped_loss(student):
    """Gives the handout's loss and its gradient."""
    arguments = (tensor(np.log(RATIOS) - 1), tensor([-1.0] * 4), ADVANTAGES, 0.2)
    expect_matches(call_unchanged(student, "clipped_loss", *arguments), 0.3, "the loss")
    gradient = gradients(student, student.clipped_loss, *arguments)[0]
    expect_matches(gradient, [0, -0.25, 0.75, 0], "the gradient", ("row",))


@pytest.mark.points(3)
def test_ppo_loss(student):
    """Gives the handout's whole loss."""
    policy, critic, _ = learners(student)
    loss = student.ppo_loss(policy, critic, BATCH, Settings(entropy_weight=0.1))
    # Halfway between the two ways to take a standard deviation.
    expect_close(loss, 0.69, 0.0102, "the loss")


@pytest.mark.points(4)
def test_update(student):
    """Uses every row once in each epoch, clears old gradients, and limits the new one's norm."""
    policy, critic, optimizer = learners(student)
    settings = Settings(epochs=3, minibatch_size=2, max_grad_norm=0.01)
    # The second feature is always 0, so its weights have no gradient.
    batch = BATCH._replace(observations=tensor(np.multiply(OBSERVATIONS, [1, 0])))
    student.update(policy, critic, optimizer, batch._replace(returns=tensor([7.0] * 4)), settings)
    steps = optimizer.steps
    expect_matches([len(rows) for rows, *_ in steps], [2] * 6, "the number of rows in each step")
    epochs = np.reshape([rows[:, 0] for rows, *_ in steps], (3, 4))
    expect_matches(np.sort(epochs), np.tile(range(4), (3, 1)), "the rows", ("epoch", "place"))
    stale = any(gradient[:, 1].any() for _, _, gradient, _ in steps)
    expect_that(not stale, "a step used an old gradient too: clear it before each `backward`")
    norms = [np.linalg.norm(gradient.astype(float)) for _, _, gradient, _ in steps]
    expect_matches(norms, [0.01] * 6, "the gradient's norm", ("step",))


@pytest.mark.points(3)
def test_train(student):
    """Learns from each rollout before it collects the next."""
    env = make(student, "ScriptedEnv", *SCRIPT)
    policy, critic, optimizer = learners(student, env)
    settings = Settings(iterations=2, rollout_steps=2, epochs=1, minibatch_size=2)
    student.train(env, policy, critic, optimizer, settings)
    steps = optimizer.steps
    expect_matches([taken for *_, taken in steps], [2, 4], "the steps played before each update")
    rows = [np.sort(rows[:, 0]) for rows, *_ in steps]
    expect_matches(rows, [np.array([0, 1]), np.array([2, 3])], "the rows of each update")
