"""H-DRLN: a controller and its skills, trained and tested with your pieces."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from learners import HIDDEN, Recipe, make_learner
from options import Experience, Outcome, Skill

from rlgrade_envs.blockworld import OBSERVATION_SIZE, Action, BlockWorld
from rlgrade_tools.dqn_loop import Env
from rlgrade_tools.network import Network

CURVE_POINTS = 10
CURVE_EPISODES = 50


@dataclass(frozen=True)
class Score:
    """How greedy play went."""

    success: float  # the share of episodes solved
    skill_share: float  # the share of decisions that started a skill
    steps: float  # primitive steps in an episode, on average


@dataclass(frozen=True)
class Agent:
    """A controller, whose outputs are the six primitive actions and then the skills."""

    student: Any
    controller: Network
    skills: Sequence[Skill]

    def play(
        self, env: Env, rng: np.random.Generator, epsilon: float = 0.0, gamma: float = 1.0
    ) -> list[Experience]:
        """Play one episode."""
        episode = self.student.run_controller(
            env, self.controller, self.skills, epsilon, gamma, rng
        )
        return [Experience(*experience) for experience in episode]

    def score(self, domain: str, episodes: int, seed: int) -> Score:
        """Play greedily on fresh episodes."""
        env, rng = seeded(domain, seed), np.random.default_rng(seed)
        played = [self.play(env, rng) for _ in range(episodes)]
        used_skill = [each.action >= len(Action) for episode in played for each in episode]
        solved = [episode[-1].terminated for episode in played]
        steps = sum(each.duration for episode in played for each in episode) / episodes
        return Score(float(np.mean(solved)), float(np.mean(used_skill)), steps)


def seeded(domain: str, seed: int, render_mode: str | None = None) -> BlockWorld:
    """Return a world whose episodes follow from `seed`."""
    env = BlockWorld(domain, render_mode)
    env.reset(seed=seed)
    return env


def solo_success(student: Any, skill: Skill, domain: str, episodes: int, seed: int) -> float:
    """Return the share of episodes that a skill solves with no controller, never giving up."""
    env = seeded(domain, seed)
    tireless = replace(skill, goal="never", max_steps=env.domain.max_steps)
    runs = (student.run_skill(env, env.reset()[0], tireless, 1.0) for _ in range(episodes))
    return float(np.mean([Outcome(*outcome).terminated for outcome in runs]))


def new_agent(student: Any, skills: Sequence[Skill], rng: np.random.Generator) -> Agent:
    """Return an untrained agent. With no skills it is a flat double DQN."""
    sizes = [OBSERVATION_SIZE, *HIDDEN, len(Action) + len(skills)]
    return Agent(student, Network(sizes, rng, output_scale=0.1), skills)


def train(
    agent: Agent,
    domain: str,
    recipe: Recipe,
    budget: int,
    rng: np.random.Generator,
    play: Callable[[Env, Recipe, float], list[Experience]] | None = None,
) -> list[Score]:
    """Train the controller on `budget` primitive steps, and return its learning curve.

    The curve has a score for the start and for each tenth of the budget. `play(env, recipe,
    progress)` replaces the agent's own way of playing a training episode.
    """
    env, test_seed = seeded(domain, int(rng.integers(2**31))), int(rng.integers(2**31))
    learner = make_learner(agent.student, agent.controller, recipe, budget, rng)
    curve, spent = [agent.score(domain, CURVE_EPISODES, test_seed)], 0
    for point in range(1, CURVE_POINTS + 1):
        while spent < budget * point / CURVE_POINTS:
            progress = spent / budget
            learner.optimizer.learning_rate = recipe.rate(progress)
            if play is None:
                episode = agent.play(env, rng, recipe.epsilon(progress), recipe.gamma)
            else:
                episode = play(env, recipe, progress)
            for experience in episode:
                spent += experience.duration
                if spent <= budget:
                    cost = recipe.decision_cost
                    learner.observe(experience._replace(reward=experience.reward - cost))
        curve.append(agent.score(domain, CURVE_EPISODES, test_seed))
    return curve
