"""The four studies of the experiment. Each call is one seed, tested on episodes of its own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from agent import Agent, Score, new_agent, seeded, solo_success, train
from learners import ADAPTING_RECIPE, CONTROLLER_RECIPE, FLAT_RECIPE, Recipe
from lifelong import Practice, add_skill, record_use
from options import Skill
from skill_module import NAMES, Lesson, distilled_skills, new_trunk

from rlgrade_tools.network import Network

BUDGET = 60_000  # primitive steps, for every learner
TEST_EPISODES = 500
ADDING_UPDATES = 6_000


@dataclass(frozen=True)
class Run:
    """A trained agent, its learning curve, and its score on fresh episodes."""

    agent: Agent
    curve: list[Score]
    final: Score


@dataclass(frozen=True)
class Addition:
    """The success of each skill alone and of the whole agent, before and after a skill is added."""

    before: dict[str, float]
    after: dict[str, float]
    without_rehearsal: dict[str, float]


def fresh_seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**31))


def finish(agent: Agent, curve: list[Score], domain: str, rng: np.random.Generator) -> Run:
    return Run(agent, curve, agent.score(domain, TEST_EPISODES, fresh_seed(rng)))


def learn(
    student: Any,
    skills: Sequence[Skill],
    domain: str,
    rng: np.random.Generator,
    recipe: Recipe | None = None,
    budget: int | None = None,
) -> Run:
    """Train a new controller over `skills`, or a flat double DQN if there are none."""
    agent = new_agent(student, skills, rng)
    recipe = recipe or (CONTROLLER_RECIPE if skills else FLAT_RECIPE)
    return finish(agent, train(agent, domain, recipe, budget or BUDGET, rng), domain, rng)


def own_rooms(
    student: Any, skills: Sequence[Skill], seed: int, swapped: bool = False
) -> dict[str, float]:
    """Return each skill's success in the room that it was trained in, with turns swapped or not."""
    prefix = "swapped_" if swapped else ""
    return {
        name: solo_success(student, skill, prefix + name, TEST_EPISODES, seed)
        for name, skill in zip(NAMES, skills, strict=False)
    }


def swapped_turns(
    agent: Agent, networks: Mapping[str, Network], rng: np.random.Generator
) -> dict[str, Run]:
    """Swap left and right for an agent that was trained in three rooms over these networks.

    The controller goes on learning in both runs, and may use primitive actions in place of a skill.
    """
    frozen = replace(agent, controller=agent.controller.copy())
    practice = Practice(agent.student, agent.controller, networks, rng)
    runs = {}
    for name, learner, play in (("frozen", frozen, None), ("learning", practice.agent, practice)):
        curve = train(learner, "swapped_three_rooms", ADAPTING_RECIPE, BUDGET, rng, play)
        runs[name] = finish(learner, curve, "swapped_three_rooms", rng)
    return runs


def added_skill(student: Any, lessons: Mapping[str, Lesson], rng: np.random.Generator) -> Addition:
    """Train an agent in two rooms with all the skills but the last, and then add that one."""
    *old, new = lessons.values()
    trunk = new_trunk(student, old, rng)
    agent = learn(student, distilled_skills(NAMES[:-1], trunk), "two_rooms", rng).agent
    rehearsal = [*enumerate(old), *record_use(agent, seeded("two_rooms", fresh_seed(rng)), rng)]
    seed = fresh_seed(rng)

    def success(tested: Agent) -> dict[str, float]:
        whole = tested.score("two_rooms", TEST_EPISODES, seed).success
        return own_rooms(student, tested.skills, seed) | {"whole_agent": whole}

    return Addition(
        before=success(agent),
        after=success(add_skill(agent, trunk, new, rehearsal, rng, ADDING_UPDATES)),
        without_rehearsal=success(add_skill(agent, trunk, new, [], rng, ADDING_UPDATES)),
    )
