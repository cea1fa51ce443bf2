"""The two forms of the skill module: an array of networks, and one distilled network."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from options import Skill

from rlgrade_envs.blockworld import DOMAINS, OBSERVATION_SIZE, Action, BlockWorld
from rlgrade_tools import model_file
from rlgrade_tools.arrays import FloatArray
from rlgrade_tools.network import Adam, Network

NAMES = ("navigate", "detour", "pick_up", "break", "place")
SHIPPED = Path(__file__).parent
MAX_STEPS = 15  # after which a skill hands control back
TEMPERATURE = 0.1
TRUNK = (128, 64)
LESSON_STEPS = 10_000
DISTILLATION_UPDATES = 8_000


def load(folder: Path = SHIPPED) -> tuple[dict[str, Network], int]:
    """Return the Deep Skill Networks by name, and the primitive steps that trained them all."""
    models = {name: model_file.load(folder / f"skill_{name}.npz") for name in NAMES}
    cost = sum(int(model.extras["steps"]) for model in models.values())
    return {name: model.network for name, model in models.items()}, cost


def greedy_skill(name: str, network: Network, head: int = 0) -> Skill:
    """Return the skill that follows one head of `network`. A skill's own network has one head."""
    outputs = slice(head * len(Action), (head + 1) * len(Action))
    return Skill(lambda state: int(network(state)[outputs].argmax()), DOMAINS[name].goal, MAX_STEPS)


def array_skills(networks: Mapping[str, Network]) -> list[Skill]:
    """Return a skill for each network."""
    return [greedy_skill(name, network) for name, network in networks.items()]


def distilled_skills(names: Sequence[str], network: Network) -> list[Skill]:
    """Return a skill for each head."""
    return [greedy_skill(name, network, head) for head, name in enumerate(names)]


@dataclass(frozen=True)
class Lesson:
    """States for a head to learn from, and its teacher's value for each action there."""

    states: FloatArray
    values: FloatArray


def record_lesson(name: str, teacher: Network, rng: np.random.Generator) -> Lesson:
    """Watch the teacher play. It slips now and then, so that the lesson shows how to recover."""
    env = BlockWorld(name)
    states = np.empty((LESSON_STEPS, OBSERVATION_SIZE))
    state, _ = env.reset(seed=int(rng.integers(2**31)))
    for row in range(LESSON_STEPS):
        states[row] = state
        action = rng.integers(len(Action)) if rng.random() < 0.2 else teacher(state).argmax()
        state, _, terminated, truncated, _ = env.step(action)
        if terminated or truncated:
            state, _ = env.reset()
    return Lesson(states, teacher(states))


def distil(
    student: Any,
    network: Network,
    lessons: Sequence[tuple[int, Lesson]],
    rng: np.random.Generator,
    updates: int,
) -> None:
    """Train `network` in place, on (head, lesson) pairs that share each batch evenly."""
    optimizer, share = Adam(network), 24
    heads = np.repeat([head for head, _ in lessons], share)
    for update in range(updates):
        optimizer.learning_rate = 4e-3 * (1 - update / updates)
        drawn = [(each, rng.integers(len(each.states), size=share)) for _, each in lessons]
        trace = network.trace(np.concatenate([each.states[rows] for each, rows in drawn]))
        values = np.concatenate([each.values[rows] for each, rows in drawn])
        outputs = trace[-1].reshape(len(heads), -1, len(Action))
        _, gradient = student.distillation_loss(outputs, heads, values, TEMPERATURE)
        optimizer.step(network.backward_from(trace, np.reshape(gradient, trace[-1].shape)))


def new_trunk(student: Any, lessons: Sequence[Lesson], rng: np.random.Generator) -> Network:
    """Return a network with a trained head for each lesson. A head is six outputs in a row."""
    trunk = Network([OBSERVATION_SIZE, *TRUNK, len(lessons) * len(Action)], rng, output_scale=0.1)
    distil(student, trunk, list(enumerate(lessons)), rng, DISTILLATION_UPDATES)
    return trunk


def distil_all(
    student: Any, teachers: Mapping[str, Network], rng: np.random.Generator
) -> tuple[dict[str, Lesson], Network]:
    """Return each teacher's lesson, and a new network with a trained head for each."""
    lessons = {name: record_lesson(name, teacher, rng) for name, teacher in teachers.items()}
    return lessons, new_trunk(student, list(lessons.values()), rng)
