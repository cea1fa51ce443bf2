"""Puts your pieces together into the toolkit's DQN learner."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rlgrade_tools.dqn_loop import Buffer, Learner, Pieces, Settings
from rlgrade_tools.network import Network

HIDDEN = (64, 64)


@dataclass(frozen=True)
class Recipe:
    """How a network learns."""

    gamma: float = 0.95
    learning_rate: float = 1e-3
    update_every: int = 4  # experiences between updates
    target_every: int = 50  # updates between refreshes of the target network
    batch_size: int = 64
    capacity: int = 30_000
    warmup: int = 200
    first_epsilon: float = 1.0
    last_epsilon: float = 0.1
    # Taken off each choice's reward while learning. It makes dithering dearer than a skill.
    decision_cost: float = 0.0

    def epsilon(self, progress: float) -> float:
        """Return the chance of exploring when `progress`, from 0 to 1, of the budget is spent."""
        return self.last_epsilon + (self.first_epsilon - self.last_epsilon) * 0.002**progress

    def rate(self, progress: float) -> float:
        """Return the learning rate, which falls so that the greedy policy settles."""
        return self.learning_rate * (1 - progress**2)


SKILL_RECIPE = Recipe(learning_rate=4e-3, target_every=25, capacity=80_000)
CONTROLLER_RECIPE = Recipe(gamma=0.98, update_every=2, decision_cost=0.2)
ADAPTING_RECIPE = replace(
    CONTROLLER_RECIPE, learning_rate=3e-4, first_epsilon=0.1, last_epsilon=0.03
)
# The best of a search: the flat agent needs much more exploration to meet the reward at all.
FLAT_RECIPE = replace(SKILL_RECIPE, learning_rate=1e-3, last_epsilon=0.4)


def make_learner(
    student: Any,
    network: Network,
    recipe: Recipe,
    budget: int,
    rng: np.random.Generator,
    buffer: Buffer | None = None,
) -> Learner:
    """Return a learner of `Experience`s that trains `network` in place for `budget` steps."""
    pieces = Pieces(
        buffer=student.SkillReplay(recipe.capacity) if buffer is None else buffer,
        epsilon=lambda steps: recipe.epsilon(steps / budget),
        targets=lambda batch, online, old: student.skill_targets(batch, online, old, recipe.gamma),
        loss_gradient=student.value_loss,
        update_target=lambda old, online: np.copyto(old.parameters, online.parameters),
    )
    settings = Settings(
        recipe.learning_rate,
        recipe.batch_size,
        recipe.warmup,
        recipe.update_every,
        recipe.target_every,
    )
    return Learner(network, pieces, settings, rng)
