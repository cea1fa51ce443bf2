"""Probes for the mistakes whose results differ from one style to another."""

import numpy as np
from _shared.softmax import overflow_mistake
from options import Experience, Skill
from track import Track

from rlgrade.judge.student import Student
from rlgrade_tools.network import Network
from rlgrade_tools.scripted import linear_network


def rows_sampled(code: Student) -> object:
    """Which of five experiences come out of a buffer of three, and of a buffer of eight."""
    seen = []
    for buffer in (code.SkillReplay(3), code.SkillReplay(8)):
        for number in range(1, 6):
            buffer.add(Experience(np.ones(1), number, 0.5, np.ones(1), 1, False, False))
        seen.append(np.unique(buffer.sample(300, np.random.default_rng(0))[1]))
    return seen


def choices_made(code: Student) -> object:
    """Which of three actions and two skills are recorded, with epsilon 0 and with epsilon 1."""
    network = linear_network(np.zeros((3, 5)), [0, 0, 0, 0, 1])
    skills, rng = [Skill(lambda _: 0, "exit", 2)] * 2, np.random.default_rng(0)
    episodes = [code.run_controller(Track([0] * 300), network, skills, e, 0.9, rng) for e in (0, 1)]
    return [sorted({int(experience[1]) for experience in episode}) for episode in episodes]


def overflow(code: Student) -> object:
    outputs, heads = np.zeros((2, 1, 3)), np.zeros(2, dtype=int)
    return overflow_mistake(lambda x: code.distillation_loss(outputs, heads, x / 2, 0.5)[0])


def new_outputs_vary(code: Student) -> object:
    """The old outputs of a grown network, and whether the new ones depend on the input."""
    network = Network.from_parameters([2, 3, 2], np.cos(np.arange(17.0)), "tanh")
    outputs = code.add_outputs(network, 2, -3.0).forward(np.eye(2))
    return outputs[:, :2], bool(np.ptp(outputs[:, 2:], axis=0).all())
