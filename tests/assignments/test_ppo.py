"""Edits of the reference PPO that lie close to the line between right and wrong."""

from pathlib import Path

import pytest

from rlgrade.course import Course
from rlgrade.course.libraries import missing
from rlgrade.explain.edits import apply_edit
from rlgrade.explain.variants import encoded
from rlgrade.grade.job import Job
from rlgrade.sandbox.settings import Sandbox
from rlgrade.workers.pool import Pool

PPO = Course(Path(__file__).parents[2]).assignment("ppo")
pytestmark = pytest.mark.skipif(bool(missing(PPO.settings.requires)), reason="needs torch")

RATIO = "(log_probs - old_log_probs).exp()"
WAITS = "torch.empty_like(chances).exponential_()"
SHUFFLE = "torch.randperm(len(batch.actions))"
WRONG = {
    "the log of a softmax": ("CategoricalPolicy", {"log_softmax(dim=1)": "softmax(dim=1).log()"}),
    "half of the entropy's gradient": ("CategoricalPolicy", {"logs.exp()": "logs.exp().detach()"}),
    "one noise for all parts": ("GaussianPolicy", {"_like(means)": "(len(means), 1)"}),
    "one noise for all rows": ("GaussianPolicy", {"_like(means)": "_like(means[0])"}),
    "the clipped action stored": (
        "collect_rollout",
        {"observation, drawn,": "observation, played,"},
    ),
    "a second draw stored": (
        "collect_rollout",
        {"observation, drawn,": "observation, policy.sample(torch.tensor(observation)).numpy(),"},
    ),
    "the next row's value": (
        "gae",
        {"* next_values": "* torch.cat([values[1:], next_values[-1:]])"},
    ),
    "a ratio of exponentials": ("clipped_loss", {RATIO: "log_probs.exp() / old_log_probs.exp()"}),
    "entropy with no gradient": ("ppo_loss", {"entropies.mean()": "entropies.mean().detach()"}),
    "a shuffle that repeats": ("update", {"actions))": "actions), generator=torch.Generator())"}),
    "the critic's norm left out": ("update", {", *critic.parameters()": ""}),
    "the next row's value in the loop": (
        "train",
        {"values, next_values,": "values, torch.cat([values[1:], next_values[-1:]]),"},
    ),
    "one set of values": ("train", {"values, next_values,": "values, values,"}),
}
RIGHT = {
    "a race of exponentials": (
        "CategoricalPolicy",
        {"torch.multinomial(chances, 1)": f"(chances / {WAITS}).argmax(1, True)"},
    ),
    "the larger of two losses": (
        "clipped_loss",
        {"-torch.minimum(ratios * advantages, ": "torch.max(-ratios * advantages, -"},
    ),
    "an order from NumPy": (
        "update",
        {SHUFFLE: "torch.tensor(np.random.permutation(len(batch[0])))"},
    ),
    "diagnostics on the whole batch": (
        "update",
        {"optimizer.step()": "optimizer.step(); print(ppo_loss(policy, critic, batch, settings))"},
    ),
    "a seeded first reset": ("train", {"env.reset()": "env.reset(seed=0)"}),
}


@pytest.fixture(scope="module")
def pool():
    with Pool(PPO, Sandbox("if possible"), 1) as pool:
        yield pool


@pytest.mark.parametrize("label", [*WRONG, *RIGHT])
def test_the_verdict_is_right(pool, label):
    question, edit = (WRONG | RIGHT)[label]
    files = encoded(apply_edit(PPO.reference, edit, question, label))
    (result,) = pool.grade(Job(label, files, label, only=(question,), explain=False)).questions
    assert result.passed == (label in RIGHT)
