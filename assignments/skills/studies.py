"""The four studies of the experiment. Each call is one seed, tested on episodes of its own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from agent import Agent, Score, new_agent, solo_success, train
from learners import ADAPTING_RECIPE, CONTROLLER_RECIPE, FLAT_RECIPE, Recipe
from lifelong import Practice, add_skill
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
    """Success by domain, before and after the last skill is added."""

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


def own_rooms(student: Any, skills: Sequence[Skill], seed: int) -> dict[str, float]:
    """Return each skill's success in the room that it was trained in."""
    pairs = zip(NAMES, skills, strict=False)
    return {name: solo_success(student, skill, name, TEST_EPISODES, seed) for name, skill in pairs}


def changed_room(
    agent: Agent, networks: Mapping[str, Network], rng: np.random.Generator
) -> dict[str, Run]:
    """Build a wall in the last room of an agent that was trained over these networks.

    The controller goes on learning in both runs, so it may work around a frozen skill.
    """
    frozen = replace(agent, controller=agent.controller.copy())
    practice = Practice(agent.student, agent.controller, networks, rng)
    runs = {}
    for name, learner, play in (("frozen", frozen, None), ("learning", practice.agent, practice)):
        curve = train(learner, "changed_rooms", ADAPTING_RECIPE, BUDGET, rng, play)
        runs[name] = finish(learner, curve, "changed_rooms", rng)
    return runs


def placing_alone(agent: Agent, seed: int) -> float:
    """Return the success of the agent's place skill in the changed room, with no controller."""
    skill = agent.skills[NAMES.index("place")]
    return solo_success(agent.student, skill, "changed_place", TEST_EPISODES, seed)


def added_skill(student: Any, lessons: Mapping[str, Lesson], rng: np.random.Generator) -> Addition:
    """Train an agent in two rooms with all the skills but the last, and then add that one."""
    old = list(lessons)[:-1]
    trunk = new_trunk(student, [lessons[name] for name in old], rng)
    agent = learn(student, distilled_skills(old, trunk), "two_rooms", rng).agent
    seed = fresh_seed(rng)

    def success(tested: Agent) -> dict[str, float]:
        whole = tested.score("two_rooms", TEST_EPISODES, seed).success
        return own_rooms(student, tested.skills, seed) | {"two_rooms": whole}

    return Addition(
        before=success(agent),
        after=success(add_skill(agent, trunk, lessons, rng, ADDING_UPDATES)),
        without_rehearsal=success(add_skill(agent, trunk, lessons, rng, ADDING_UPDATES, False)),
    )
