"""Learning that goes on: skills that improve in use, and a skill added to a trained agent."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, SupportsFloat

import gymnasium
import numpy as np
from agent import Agent
from learners import Recipe, make_learner
from options import Experience, Step
from skill_module import LESSON_STEPS, NAMES, Lesson, array_skills, distil, distilled_skills

from rlgrade_envs.blockworld import Action
from rlgrade_envs.blockworld.env import GOAL_REWARD, STEP_REWARD
from rlgrade_tools.dqn_loop import Env, Learner
from rlgrade_tools.network import Network

PRACTICE_RECIPE = Recipe(
    learning_rate=2e-3,
    update_every=2,
    target_every=25,
    warmup=2000,
    first_epsilon=0.3,
    last_epsilon=0.25,
)
PRACTICE_STEPS = 25_000  # over which a skill's exploration dies down
MEMORY = 40  # a skill's reliability is its success over about this many runs
TRUSTED = 0.4  # the reliability below which it starts to practise
NEW_CHOICE_VALUE = STEP_REWARD * 100  # a whole episode wasted: greedy play stays as it was


class StepLog(gymnasium.Wrapper[Any, Any, Any, Any]):
    """Keeps the primitive steps of the current episode."""

    def reset(self, **options: Any) -> tuple[Any, dict[str, Any]]:
        self.steps: list[Step] = []
        self._state, info = self.env.reset(**options)
        return self._state, info

    def step(self, action: int) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        result = after, _, terminated, truncated, info = self.env.step(action)
        self.steps.append(Step(self._state, action, after, info["event"], terminated, truncated))
        self._state = after
        return result


class Practice:
    """Plays training episodes in which a skill that keeps failing goes back to learning.

    Skills that work are left alone, since new data would only disturb them. `agent` has copies
    of the given controller and skill networks, and plays them greedily.
    """

    def __init__(
        self,
        student: Any,
        controller: Network,
        networks: Mapping[str, Network],
        rng: np.random.Generator,
    ) -> None:
        self.networks = {name: network.copy() for name, network in networks.items()}
        self.agent = Agent(student, controller.copy(), array_skills(self.networks))
        self.learners: dict[int, Learner] = {}  # of the skills that practise
        self._reliability = [1.0] * len(networks)
        self._rng = rng

    def __call__(self, env: Env, recipe: Recipe, progress: float) -> list[Experience]:
        skills = list(self.agent.skills)
        for skill, learner in self.learners.items():
            skills[skill] = replace(skills[skill], policy=learner.act)
            learner.optimizer.learning_rate = PRACTICE_RECIPE.rate(progress)
        log, explorer = StepLog(env), replace(self.agent, skills=skills)
        episode = explorer.play(log, self._rng, recipe.epsilon(progress), recipe.gamma)

        # Events cut the episode into stretches. A stretch teaches the skills whose goal ended
        # it, whoever took its steps, so a skill learns even if the controller stops choosing it.
        stretch: list[Step] = []
        wanted: set[str] = set()
        steps = iter(log.steps)
        for experience in episode:
            run = list(islice(steps, experience.duration))
            skill = experience.action - len(Action)
            # A skill tried at random may be in a room where its goal cannot be reached.
            if skill >= 0 and experience.action == explorer.controller(experience.state).argmax():
                self._judge(skill, run[-1].event == skills[skill].goal)
                wanted.add(skills[skill].goal)
            for step in run:
                stretch.append(step)
                if step.event:
                    self._teach(stretch, {step.event})
                    stretch, wanted = [], set()
        self._teach(stretch, wanted)
        return episode

    def _judge(self, skill: int, succeeded: bool) -> None:
        self._reliability[skill] += (succeeded - self._reliability[skill]) / MEMORY
        if self._reliability[skill] < TRUSTED and skill not in self.learners:
            network = list(self.networks.values())[skill]
            self.learners[skill] = make_learner(
                self.agent.student, network, PRACTICE_RECIPE, PRACTICE_STEPS, self._rng
            )

    def _teach(self, stretch: list[Step], goals: set[str]) -> None:
        for skill, learner in self.learners.items():
            goal = self.agent.skills[skill].goal
            for step in stretch if goal in goals else ():
                own = self.agent.student.own_experience(step, goal, GOAL_REWARD, STEP_REWARD)
                learner.observe(Experience(*own))


def record_use(agent: Agent, env: Env, rng: np.random.Generator) -> list[tuple[int, Lesson]]:
    """Watch the agent at work, and return for each head a lesson of what it did there.

    A controller runs skills in places that their own rooms never show, and relies on what they
    happen to do. It explores a little here, so that the lessons also cover its rarer routes.
    """
    log, spent = StepLog(env), 0
    done: defaultdict[int, dict[bytes, Step]] = defaultdict(dict)  # by head and distinct state
    while spent < LESSON_STEPS:
        episode = agent.play(log, rng, epsilon=0.1)
        choices = [each.action for each in episode for _ in range(each.duration)]
        for choice, step in zip(choices, log.steps, strict=True):
            if choice >= len(Action):
                done[choice - len(Action)][step.state.tobytes()] = step
        spent += len(choices)
    lessons = []
    for head, steps in done.items():
        states = np.array([step.state for step in steps.values()])
        # A value of 1 for the action taken and 0 for the rest makes that action the whole target.
        values = np.eye(len(Action))[[step.action for step in steps.values()]]
        lessons.append((head, Lesson(states, values)))
    return lessons


def add_skill(
    agent: Agent,
    trunk: Network,
    lesson: Lesson,
    rehearsal: Sequence[tuple[int, Lesson]],
    rng: np.random.Generator,
    updates: int,
) -> Agent:
    """Return the agent with the next skill of `NAMES`, which it learns from `lesson`.

    The trunk grows a head and the controller a choice. The old heads' lessons in `rehearsal` are
    mixed into every batch.
    """
    head = len(agent.skills)
    grown = agent.student.add_outputs(trunk, len(Action), 0.0)
    distil(agent.student, grown, [*rehearsal, (head, lesson)], rng, updates)
    controller = agent.student.add_outputs(agent.controller, 1, NEW_CHOICE_VALUE)
    return Agent(agent.student, controller, distilled_skills(NAMES[: head + 1], grown))
