"""Fixed inputs on which each known mistake gives a result of its own."""

from typing import Any

import numpy as np
from options import Experience, ExperienceBatch, Skill, Step
from track import Track

from rlgrade.judge.student import Student
from rlgrade_tools.arrays import FloatArray
from rlgrade_tools.network import Network

REWARDS = [1.0, 2.0, 4.0, 8.0, 3.0, 5.0, 7.0, 6.0]
TERMINATED, TRUNCATED = (True, False), (False, True)


def count_up(state: FloatArray) -> int:
    return int(state[0] + 1) % 3


def linear(biases: list[float], inputs: int = 1) -> Network:
    """Return a network whose outputs are always `biases`."""
    parameters = np.append(np.zeros(inputs * len(biases)), biases)
    return Network.from_parameters([inputs, len(biases)], parameters)


def outcome(code: Student, track: Any, max_steps: int = 7) -> Any:
    return code.run_skill(track, np.zeros(3), Skill(count_up, "exit", max_steps), 0.75)


def skill_reward(code: Student) -> object:
    reward, _, duration, _, _ = outcome(code, Track(REWARDS, {4: "exit"}))
    return reward, duration


def skill_end_state(code: Student) -> object:
    _, state, duration, _, _ = outcome(code, Track(REWARDS, {4: "exit"}))
    return state, duration


def skill_flags(code: Student) -> object:
    return [bool(flag) for flag in outcome(code, Track(REWARDS, {4: "exit"}))[3:]]


def skill_flags_at_limit(code: Student) -> object:
    """Return the flags of a skill that gives up, and those of one that succeeds."""
    return [bool(flag) for flag in outcome(code, Track(REWARDS), 3)[3:]], skill_flags(code)


def skill_actions(code: Student) -> object:
    track = code.hold(Track(REWARDS, {4: "exit"}))
    outcome(code, track)
    return track.actions


def skill_lengths(code: Student) -> object:
    """Count the steps taken before a limit, an ending of each kind, and a goal."""
    tracks = (
        Track(REWARDS),
        Track(REWARDS[:2], ending=TERMINATED),
        Track(REWARDS[:2], ending=TRUNCATED),
        Track(REWARDS, {2: "break", 3: "exit"}),
    )
    held = [code.hold(track) for track in tracks]
    for track in held:
        outcome(code, track, max_steps=5)
    return [len(track.actions) for track in held]


def targets(code: Student) -> object:
    next_states = np.ones((4, 1))
    fields = next_states, np.zeros(4, int), np.array(REWARDS[:4]), next_states
    flags = np.array([False, False, True, False]), np.array([False, False, False, True])
    batch = ExperienceBatch(*fields, np.array([1, 3, 2, 4]), *flags)
    return code.skill_targets(batch, linear([1, 5, 2]), linear([9, 3, 4]), 0.75)


def filled(code: Student, capacity: int, count: int) -> Any:
    """Return a buffer of experiences numbered from 1, of which the even ones are long."""
    buffer = code.SkillReplay(capacity)
    for n in range(1, count + 1):
        states = np.array([n + 0.5]), np.array([-n - 0.5])
        buffer.add(Experience(states[0], n, 0.25, states[1], 1 if n % 2 else 9, False, False))
    return buffer


def replay_survivors(code: Student) -> object:
    batch = filled(code, 3, 5).sample(900, np.random.default_rng(0))
    return sorted({int(action) for action in batch[1]})


def replay_part_full(code: Student) -> object:
    batch = filled(code, 8, 2).sample(200, np.random.default_rng(0))
    return sorted({int(action) for action in batch[1]})


def replay_next_state(code: Student) -> object:
    batch = filled(code, 1, 1).sample(1, np.random.default_rng(0))
    return batch[0], batch[3]


def replay_favours_long(code: Student) -> object:
    batch = filled(code, 2, 2).sample(900, np.random.default_rng(0))
    return bool(0.8 < np.mean(np.asarray(batch[1]) == 2) < 0.98)


def value_loss(code: Student) -> object:
    values = np.array([[1.0, 4.0], [2.0, -3.0], [0.5, 6.0]])
    return code.value_loss(values, np.array([1, 0, 0]), np.array([1.0, 7.0, 0.0]))


def episode(code: Student, rewards: list[float], best: int, epsilon: float, seed: int = 0) -> Any:
    """Play with three primitive actions and two skills of two steps, of which `best` is greedy."""
    network = linear([float(choice == best) for choice in range(5)], inputs=3)
    skills = [Skill(count_up, "exit", 2)] * 2
    rng = np.random.default_rng(seed)
    return code.run_controller(Track(rewards), network, skills, epsilon, 0.75, rng)


def controller_record(code: Student) -> object:
    """Return the time of each state, the choice, the reward and the time of the next state."""
    played = episode(code, REWARDS[:6], 4, 0.0)
    return [[each[0][0], each[1], each[2], each[3][0]] for each in played]


def controller_explored(code: Student) -> object:
    """Return the choices that are ever made with epsilon 0, and with epsilon 1."""
    return [
        sorted({int(each[1]) for each in episode(code, [0.0] * 300, 0, epsilon)})
        for epsilon in (0.0, 1.0)
    ]


def controller_repeats(code: Student) -> object:
    """Whether two generators lead to the same exploration, of several choices."""
    first, second = (
        [int(each[1]) for each in episode(code, [0.0] * 60, 0, 1.0, seed)] for seed in (1, 2)
    )
    return first == second and len(set(first)) > 1


def controller_fixes_seed(code: Student) -> object:
    """Whether different generators all lead to one seed for `reset`."""
    seeds = set()
    for seed in range(6):
        env = code.hold(Track([0.0]))
        network = linear([1.0, 0.0, 0.0], inputs=3)
        code.run_controller(env, network, [], 0.0, 0.75, np.random.default_rng(seed))
        seeds.add(env.seed)
    return len(seeds) == 1 and None not in seeds


def distillation(code: Student) -> Any:
    outputs = np.sin(np.arange(24.0)).reshape(2, 3, 4)
    values = np.array([[0.3, -0.2, 0.1, 0.5], [-0.4, 0.2, 0.0, -0.1]])
    return code.distillation_loss(outputs, np.array([2, 0]), values, 0.25)


def distillation_value(code: Student) -> object:
    return distillation(code)[0]


def distillation_reach(code: Student) -> object:
    """Return which heads get a gradient from which rows."""
    return np.asarray(distillation(code)[1]).any(axis=2).tolist()


def distillation_overflows(code: Student) -> object:
    def is_finite(values: list[float]) -> bool:
        teacher = np.array([values])
        loss, _ = code.distillation_loss(np.zeros((1, 1, 2)), np.array([0]), teacher, 0.1)
        return bool(np.isfinite(loss))

    return is_finite([1.0, 0.9]), is_finite([100.0, 99.9])


def distillation_shares_shift(code: Student) -> object:
    """Whether large values are safe in one row, and whether they are beside a row of small ones."""
    teacher = np.array([[100.0, 99.9], [1.0, 0.9]])
    loss, _ = code.distillation_loss(np.zeros((2, 1, 2)), np.array([0, 0]), teacher, 0.1)
    return distillation_overflows(code), bool(np.isfinite(loss))


def own_task(code: Student) -> object:
    """Return the reward and `terminated` at the goal, at another event and at the episode's end."""
    kinds = ("exit", False), ("break", False), ("", True)
    steps = [Step(np.zeros(1), 0, np.ones(1), event, ends, False) for event, ends in kinds]
    given = [code.own_experience(step, "exit", 2.0, -0.5) for step in steps]
    return [(float(each[2]), bool(each[5])) for each in given]


def grown(code: Student, activation: str = "relu") -> Any:
    network = Network.from_parameters([2, 3, 2], np.cos(np.arange(17.0)), activation)
    return code.add_outputs(network, 2, -3.0)


def grown_activation(code: Student) -> object:
    return grown(code, "tanh").activation


def grown_biases(code: Student) -> object:
    return np.concatenate(grown(code).biases)


def grown_has_new_weights(code: Student) -> object:
    last = grown(code).weights[-1]
    return bool(np.allclose(last[:, :2].ravel(), np.cos(np.arange(9, 15))) and last[:, 2:].all())
