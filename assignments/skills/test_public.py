"""Public checks. Most are small enough to work through on paper."""

import numpy as np
import pytest
from options import Experience, ExperienceBatch, Outcome, Skill, Step
from track import Track

from rlgrade.judge import expect_close, expect_that, frozen, indices, numbers, parts
from rlgrade_tools.network import Network

CLOSE = 1e-4


def expect_fields(given, wanted, what):
    """Compare a named tuple field by field."""
    for name, value in zip(wanted._fields, parts(given, *wanted._fields), strict=True):
        expect_close(value, getattr(wanted, name), CLOSE, f"`{name}` of {what}")


def count_up(state):
    return int(state[0]) % 3


def linear(weights, biases):
    return Network.from_parameters(np.shape(weights), np.append(weights, biases))


def expect_run(student, track, skill, actions, outcome):
    env = student.hold(track)
    given = student.run_skill(env, np.zeros(3), skill, 0.5)
    expect_that(env.actions == actions, f"you took the actions {env.actions}, expected {actions}")
    expect_fields(given, outcome, "the outcome")


@pytest.mark.points(2, question="run_skill")
def test_skill_reaches_its_goal(student):
    """Stops at its own goal, on step 3, and discounts the rewards 4, 2, 8 by a half."""
    track = Track([4, 2, 8, 1, 1], events={1: "pick_up", 3: "exit"})
    outcome = Outcome(7.0, np.array([3, 2, 8]), 3, False, False)
    expect_run(student, track, Skill(count_up, "exit", 10), [0, 1, 2], outcome)


@pytest.mark.points(2, question="run_skill")
def test_skill_gives_up(student):
    """Gives up after `max_steps`, here 2, while the episode goes on."""
    outcome = Outcome(5.0, np.array([2, 1, 2]), 2, False, False)
    expect_run(student, Track([4, 2, 8, 1]), Skill(count_up, "exit", 2), [0, 1], outcome)


@pytest.mark.points(2, question="run_skill")
def test_skill_meets_the_end(student):
    """Stops on step 2 when the episode is truncated there, and when it is terminated."""
    for ending in ((False, True), (True, False)):
        outcome = Outcome(5.0, np.array([2, 1, 2]), 2, *ending)
        track = Track([4, 2], ending=ending)
        expect_run(student, track, Skill(count_up, "exit", 5), [0, 1], outcome)


def handout_targets(student, durations, terminated, truncated):
    states = np.ones((len(durations), 1))
    fields = states * 0, [0] * len(states), [7.0] * len(states), states, durations
    batch = ExperienceBatch(*(frozen(np.array(each)) for each in (*fields, terminated, truncated)))
    return student.skill_targets(batch, linear([[1, 5]], [0, 0]), linear([[24, 16]], [0, 0]), 0.5)


@pytest.mark.points(3, question="skill_targets")
def test_targets_of_the_handout(student):
    """Gives the handout's target, for choices that lasted 1, 2 and 3 steps."""
    targets = handout_targets(student, [1, 2, 3], [False] * 3, [False] * 3)
    expect_close(targets, [15, 11, 9], CLOSE, "the target", axes=("row",))


@pytest.mark.points(2, question="skill_targets")
def test_targets_at_endings(student):
    """Treats row 0, which is terminated, differently from row 1, which is truncated."""
    targets = handout_targets(student, [3, 3], [True, False], [False, True])
    expect_close(targets, [7, 9], CLOSE, "the target", axes=("row",))


def numbered(n):
    return Experience(np.array([n, 0.5]), n, n / 4, np.array([-n, 1.5]), n + 1, n == 2, n == 3)


@pytest.mark.points(2)
def test_replay_keeps_experiences_whole(student, rng):
    """Samples whole experiences, with their durations."""
    buffer = student.SkillReplay(10)
    for n in (1, 2, 3):
        buffer.add(numbered(n))
    named = student.hold(lambda held, rng: hasattr(held.sample(1, rng), "durations"))
    expect_that(named(buffer, rng), "`sample` should return an ExperienceBatch")
    batch = parts(buffer.sample(8, rng), *ExperienceBatch._fields)
    drawn = indices(batch[1], (8,), 4, "`actions`")
    expect_that(drawn.all(), "a row has action 0, but only actions 1, 2 and 3 were added")
    columns = zip(*(numbered(n) for n in drawn), strict=True)
    expect_fields(batch, ExperienceBatch(*map(np.array, columns)), "the batch")


@pytest.mark.points(2)
def test_replay_drops_the_oldest(student, rng):
    """With room for three, holds the last three of five."""
    buffer = student.SkillReplay(3)
    for n, held in enumerate([1, 2, 3, 3, 3]):
        buffer.add(numbered(n))
        expect_that(
            len(buffer) == held, f"after {n + 1} adds, len is {len(buffer)}, expected {held}"
        )
    batch = parts(buffer.sample(200, rng), *ExperienceBatch._fields)
    drawn = sorted(set(indices(batch[1], (200,), 5, "`actions`").tolist()))
    expect_that(drawn == [2, 3, 4], f"200 draws gave the experiences {drawn}, expected [2, 3, 4]")


@pytest.mark.points(2)
def test_value_loss(student):
    """Gives the loss and gradient of two rows that miss by 1 and by -3."""
    values = frozen(np.array([[0.0, 2.0, 5.0], [1.0, 7.0, 4.0]]))
    result = student.value_loss(values, frozen(np.array([1, 0])), frozen(np.array([1.0, 4.0])))
    loss, gradient = parts(result, "loss", "gradient")
    expect_close(loss, 5, CLOSE, "the loss")
    expect_close(gradient, [[0, 1, 0], [-3, 0, 0]], CLOSE, "the gradient", axes=("row", "choice"))


@pytest.mark.points(4)
def test_controller_mixes_choices(student, rng):
    """Greedily takes primitive 1, then skill 1 (choice 4) twice, until the episode ends."""
    skills = [Skill(lambda state: 0, "break", 9), Skill(lambda state: 2, "exit", 9)]
    network = linear([[0, 0, 0, 0, 2], [0] * 5, [0] * 5], [0, 1, 0, 0, 0])
    track = Track([1, 4, 2, 8, 6], events={3: "exit"})
    episode = student.run_controller(track, network, skills, 0.0, 0.5, rng)
    states = np.array([[0, 0, 0], [1, 1, 1], [3, 2, 2], [5, 2, 6]])
    wanted = [
        Experience(states[0], 1, 1.0, states[1], 1, False, False),
        Experience(states[1], 4, 5.0, states[2], 2, False, False),
        Experience(states[2], 4, 11.0, states[3], 2, True, False),
    ]
    for number, given in enumerate(parts(episode, "experience 0", "experience 1", "experience 2")):
        expect_fields(given, wanted[number], f"experience {number}")


@pytest.mark.points(2)
def test_controller_explores(student, rng):
    """With epsilon 1, tries every primitive action and every skill, until time runs out."""
    skills = [Skill(count_up, "exit", 2)] * 2
    network = linear(np.zeros((3, 5)), [1, 0, 0, 0, 0])
    track = Track([0] * 300, ending=(False, True))
    episode = student.run_controller(track, network, skills, 1.0, 0.9, rng)
    expect_that(isinstance(episode, list | tuple), "expected a list of experiences")
    choices = [parts(experience, *Experience._fields)[1] for experience in episode]
    tried = sorted(set(indices(choices, (None,), 5, "the choices").tolist()))
    expect_that(
        tried == [0, 1, 2, 3, 4], f"in 300 steps you tried only the choices {tried} of 0 to 4"
    )


def handout_distillation(student, added=0.0):
    outputs = frozen(np.array([[[0.5, 0.5], [9.0, 9.0]], [[9.0, 9.0], [1.0, 0.0]]]))
    teacher_values = frozen(np.array([[0.1 * np.log(3), 0.0], [2.0, 2.0]]) + added)
    result = student.distillation_loss(outputs, frozen(np.array([0, 1])), teacher_values, 0.1)
    return parts(result, "loss", "gradient")


@pytest.mark.points(2, question="distillation_loss")
def test_distillation_loss(student):
    """Gives the loss of the handout's example, also with 100 added to the teachers' values."""
    expect_close(handout_distillation(student)[0], 0.3125, CLOSE, "the loss")
    expect_close(handout_distillation(student, 100)[0], 0.3125, 1e-3, "the loss, with 100 added")


@pytest.mark.points(3, question="distillation_loss")
def test_distillation_gradient(student):
    """Gives the gradient of the handout's example."""
    wanted = [[[-0.25, 0.25], [0, 0]], [[0, 0], [0.5, -0.5]]]
    axes = ("row", "head", "action")
    expect_close(handout_distillation(student)[1], wanted, CLOSE, "the gradient", axes)


@pytest.mark.points(2)
def test_own_experience(student):
    """Rewards an exit, and ends there, only for the skill that aims at an exit."""
    step = Step(np.array([1.0]), 2, np.array([3.0]), "exit", False, False)
    for goal, reward, ends in (("exit", 1.0, True), ("place", -0.1, False)):
        wanted = Experience(np.array([1.0]), 2, reward, np.array([3.0]), 1, ends, False)
        expect_fields(student.own_experience(step, goal, 1.0, -0.1), wanted, f"goal {goal!r}")


@pytest.mark.points(3)
def test_add_outputs(student, rng):
    """Keeps the two old outputs of a tanh network, and adds three that are always -5."""
    network = Network([3, 4, 2], rng, "tanh")
    network.parameters = rng.normal(size=len(network.parameters))
    inputs = rng.normal(size=(4, 3))
    grown = student.add_outputs(network, 3, -5.0)
    expect_that(hasattr(grown, "forward"), "expected a Network")
    outputs = numbers(grown.forward(inputs), (4, 5), "the new network's output for 4 inputs")
    expect_close(outputs[:, :2], network(inputs), CLOSE, "the old outputs", ("input", "output"))
    expect_close(outputs[:, 2:], np.full((4, 3), -5), CLOSE, "the new outputs", ("input", "output"))
