"""Hidden checks. Only `expect_actions` and the counts noted below can fail right code by chance."""

import itertools

import numpy as np
import pytest
import skills as reference
from _shared import cases
from _shared.buffers import Buffer, Stop
from _shared.cases import TERMINATES, random_network
from _shared.softmax import EXTREME_WITHIN, extreme_logits
from _shared.targets import double_q_targets
from options import Experience, ExperienceBatch, Outcome, Skill, Step
from track import Track

from rlgrade.judge import (
    Chances,
    call_unchanged,
    expect_actions,
    expect_agrees,
    expect_close,
    expect_fresh,
    expect_matches,
    expect_one_of,
    expect_that,
    indices,
    near_best,
    parts,
)

ENDINGS = (TERMINATES, cases.TRUNCATES, cases.BOTH)
EVENTS = ("exit", "pick_up", "break", "place")


def random_skill(rng, goal, max_steps, action_count=3):
    """Return a skill whose action depends on the time and on its last action."""
    table = rng.integers(action_count, size=(11, action_count)).tolist()
    return Skill(lambda state: table[int(state[0]) % 11][int(state[1])], goal, max_steps)


def expect_run(student, rng, length, events, max_steps, ending=TERMINATES, gamma=None):
    """Run a skill that aims at "break", from two steps into an episode with `length` to go."""
    later = {step + 2: event for step, event in events.items()}
    track = Track(rng.normal(size=length + 2).tolist(), later, ending)
    track.reset()
    track.step(2)
    state = track.step(1)[0]
    skill = random_skill(rng, "break", max_steps)
    gamma = rng.uniform(0.6, 0.95) if gamma is None else gamma
    env = student.hold(track)
    given = student.run_skill(env, state.copy(), skill, gamma)
    expect_matches(given, reference.run_skill(track, state, skill, gamma))
    expect_that(env.actions == track.actions, "the steps taken are not the skill's")
    expect_that(env.resets == 1, "the environment was reset")


@pytest.mark.points(4, question="run_skill")
def test_skill_goal(student, rng):
    """Runs to its goal, past other events, for any discount from 0 to 1."""
    for gamma in (None, None, 0.0, 1.0):
        expect_run(student, rng, 20, {2: "exit", 3: "place", 7: "break"}, 12, gamma=gamma)
    expect_run(student, rng, 20, {1: "break"}, 12)


@pytest.mark.points(4, question="run_skill")
def test_skill_limit(student, rng):
    """Takes at most `max_steps` steps, however few or many that is."""
    for max_steps in (1, 2, int(rng.integers(5, 15)), 130):
        expect_run(student, rng, 140, {max_steps + 1: "break"}, max_steps, gamma=0.99)
    expect_run(student, rng, 9, {4: "break"}, 4)


@pytest.mark.points(4, question="run_skill")
def test_skill_and_episode_end(student, rng):
    """Ends with the episode and reports how that ended, even if the skill ends on the same step."""
    for ending in ENDINGS:
        expect_run(student, rng, 1, {}, 9, ending)
        expect_run(student, rng, 5, {}, 9, ending)
        expect_run(student, rng, 5, {5: "break"}, 9, ending)
        expect_run(student, rng, 5, {}, 5, ending)


def random_experiences(rng, rows, features=4, choices=50, endings=cases.ENDINGS):
    *first, terminated, truncated = cases.random_batch(rng, rows, (features, choices), endings)
    durations = rng.permutation(np.resize([3, 1, 2, 5, 9, 30], rows))
    return ExperienceBatch(*first, durations, terminated, truncated)


def expect_targets(student, rng, rows, choices, endings=(cases.GOES_ON,), shift=0.0, gamma=None):
    online, target = (random_network(rng, [4, 8, choices], shift=shift) for _ in range(2))
    batch = random_experiences(rng, rows, 4, choices, endings)
    gamma = rng.uniform(0.7, 0.97) if gamma is None else gamma
    given = call_unchanged(student, "skill_targets", batch, online, target, gamma)
    values = online(batch.next_states), target(batch.next_states)
    legal = double_q_targets(batch.rewards, *values, batch.terminated, gamma**batch.durations)
    expect_one_of(given, legal, "the targets", ("row",), entrywise=True)


@pytest.mark.points(4, question="skill_targets")
def test_targets(student, rng):
    """Discounts by each row's own duration, with one network choosing and the other valuing."""
    for rows, choices, gamma in ((40, 11, None), (6, 6, None), (1, 3, None), (9, 2, 1.0)):
        expect_targets(student, rng, rows, choices, gamma=gamma)
    expect_targets(student, rng, 9, 4, gamma=0.0)


@pytest.mark.points(4, question="skill_targets")
def test_targets_endings(student, rng):
    """Handles rows that are terminated, truncated or both."""
    expect_targets(student, rng, 120, 5, cases.ENDINGS)
    expect_targets(student, rng, 4, 5, [cases.BOTH])


@pytest.mark.points(2, question="skill_targets")
def test_targets_negative(student, rng):
    """Is right when every value is negative."""
    expect_targets(student, rng, 40, 7, shift=-12.0)


@pytest.mark.points(4, question="SkillReplay")
def test_replay_contents(student, rng):
    """Holds just the latest experiences, whole, as it fills and wraps round."""
    first, second = student.SkillReplay(2), student.SkillReplay(2)
    first.add(Experience(np.ones(1), 0, 0.5, np.ones(1), 1, False, False))
    expect_that((len(first), len(second)) == (1, 0), "two buffers share their experiences")
    buffer = Buffer(student, "SkillReplay", Experience)
    for capacity, features in ((1, 1), (4, 6)):
        stream = random_experiences(rng, 2 * capacity + 2, features)
        stops = [Stop(added, size=150) for added in range(1, len(stream.states) + 1)]
        *ages, _ = buffer.expect_latest(capacity, stream, [*stops, Stop(len(stops), size=1)], rng)
        # 150 draws miss one of four with a chance under 1e-18.
        for stop, drawn in zip(stops, ages, strict=True):
            expect_that(len(np.unique(drawn)) == min(stop.added, capacity), "one is never drawn")


@pytest.mark.points(4, question="SkillReplay")
def test_replay_draws(student, rng):
    """Draws uniformly, with replacement, and afresh each time."""
    stream, stops = random_experiences(rng, 27), [Stop(27, size=20, batches=3), Stop(27, size=2000)]
    few, many = Buffer(student, "SkillReplay", Experience).expect_latest(20, stream, stops, rng)
    # In three batches of 20 from 20, right code shows either of these with a chance under 1e-22.
    expect_that(any(len(set(batch)) < 20 for batch in few), "draws without replacement")
    expect_that((few != few[0]).any(), "draws the same rows again")
    # The order within a batch is free, so shuffle it: sorted uniform draws become independent.
    ages = rng.permutation(many[0])
    events = {"a long skill": stream.durations[::-1][:20] > 5, "a recent one": np.arange(20) < 10}
    expect_actions(ages, Chances.exact(np.full((2000, 20), 1 / 20)), events, noun="age")


@pytest.mark.points(4)
def test_value_loss(student, rng):
    """Gives the loss and its gradient for batches of any shape, and errors of any size."""
    for rows, choices in ((1, 4), (5, 5), (32, 11), (3, 1)):
        values, targets = rng.normal(0, 4, (rows, choices)), rng.normal(0, 4, rows)
        # A small batch never has the last choice, which need not have been made.
        case = values, rng.integers(choices - (rows == 5), size=rows), targets
        expect_agrees(student, reference.value_loss, [case])


def expect_episode(student, rng, length, primitives, limits, epsilon, ending=TERMINATES):
    """Replay the student's choices on a second track; then test that the rule could make them."""
    events = {t: EVENTS[rng.integers(4)] for t in rng.integers(1, length + 1, length // 4).tolist()}
    track = Track(rng.normal(size=length).tolist(), events, ending, primitives)
    skills = [random_skill(rng, EVENTS[i % 4], most, primitives) for i, most in enumerate(limits)]
    network = random_network(rng, [3, 8, primitives + len(skills)], shift=-8)
    network.weights[0][:] *= [[0], [1], [4]]  # the time would swamp the rest
    gamma = rng.uniform(0.6, 0.95)
    env, settings = student.hold(track), (epsilon, gamma, rng.spawn(1)[0])
    episode = call_unchanged(student, "run_controller", env, network, skills, *settings)

    expect_that(isinstance(episode, list | tuple) and episode, "expected a list of experiences")
    given = list(zip(*(parts(each, *Experience._fields) for each in episode), strict=True))
    choices = indices(given[1], (None,), network.sizes[-1], "the choices")
    wanted = replayed(track, choices, skills, gamma)
    expect_matches(given, wanted)
    expect_that(env.actions == track.actions, "the steps taken are not those of the choices")
    expect_that(env.resets == 1, "expected one reset")
    is_skill = {"a skill": np.arange(network.sizes[-1]) >= primitives}
    chances = Chances.any_of(near_best(network(wanted.states)), epsilon)
    expect_actions(choices, chances, is_skill, noun="choice")


def replayed(track, choices, skills, gamma):
    """Return the experiences that these choices give. They must make one whole episode."""
    primitives = [Skill(lambda _, a=a: a, "", 1) for a in range(track.action_space.n)]
    outcome = Outcome(0.0, track.reset()[0], 0, False, False)
    experiences = []
    for choice in choices:
        expect_that(
            not (outcome.terminated or outcome.truncated), "went on after the episode ended"
        )
        state = outcome.next_state
        outcome = reference.run_skill(track, state, (primitives + skills)[choice], gamma)
        experiences.append(Experience(state, choice, *outcome))
    expect_that(outcome.terminated or outcome.truncated, "stopped before the episode ended")
    return ExperienceBatch(*map(np.array, zip(*experiences, strict=True)))


@pytest.mark.points(3, question="run_controller")
def test_controller_greedy(student, rng):
    """With epsilon 0, takes the best choice in each state, with any number of skills."""
    for primitives, limits in ((2, (3, 5, 2)), (6, (4, 4, 6, 2, 3)), (3, ())):
        expect_episode(student, rng, 50, primitives, limits, 0.0)


@pytest.mark.points(5, question="run_controller")
def test_controller_experiences(student, rng):
    """Records what each choice led to, until the episode ends in any way."""
    for ending in ENDINGS:
        expect_episode(student, rng, 60, 2, (6, 9, 1), 1.0, ending)
        expect_episode(student, rng, 5, 3, (), 0.5, ending)
        expect_episode(student, rng, 2, 1, (9,) * 7, 1.0, ending)


@pytest.mark.points(3, question="run_controller", seconds=3)
def test_controller_exploration(student, rng):
    """Explores at the given rate, evenly over primitive actions and skills."""
    expect_episode(student, rng, 1200, 3, (2,), 0.8)
    expect_episode(student, rng, 900, 2, (2, 1, 2), 0.25)


@pytest.mark.points(1)
def test_controller_draws_afresh(student, rng):
    """Starts and explores differently from one episode to the next."""
    network, generator = random_network(rng, [3, 4]), student.hold(rng.spawn(1)[0])

    def play():
        env = student.hold(Track([0.0] * 30, action_count=4))
        student.run_controller(env, network, [], 1.0, 0.9, generator)
        return env

    expect_fresh(lambda: play().actions, "choices")
    if play().seed is not None:
        # Right code may draw a seed. Even from 100 values, six agree with a chance of 1e-10.
        expect_fresh(lambda: play().seed, "seed to `reset`", calls=6)


def distillation_case(rng, logits, heads, temperature):
    outputs = rng.normal(size=(len(logits), heads, logits.shape[1]))
    # With fewer rows than heads, the last head has none.
    chosen = rng.integers(heads - (len(logits) < heads), size=len(logits))
    return outputs, chosen, temperature * logits, temperature


@pytest.mark.points(4, question="distillation_loss")
def test_distillation_one_head(student, rng):
    """Matches one head to its teacher at any temperature."""
    for shape, temperature in (((1, 6), 0.1), ((7, 4), 2.5), ((3, 3), 0.02)):
        case = distillation_case(rng, rng.normal(size=shape), 1, temperature)
        expect_agrees(student, reference.distillation_loss, [case])


@pytest.mark.points(4, question="distillation_loss")
def test_distillation_heads(student, rng):
    """Trains each row's own head and no other, when a batch mixes skills."""
    for rows, heads, actions in ((24, 5, 6), (4, 4, 4), (2, 7, 3)):
        case = distillation_case(
            rng, rng.normal(size=(rows, actions)), heads, rng.uniform(0.05, 0.5)
        )
        expect_agrees(student, reference.distillation_loss, [case])


@pytest.mark.points(2, question="distillation_loss")
def test_distillation_large_values(student, rng):
    """Stays exact when the teacher's values are huge beside the temperature."""
    case = distillation_case(rng, extreme_logits(rng, 4), 3, 0.01)
    loss, gradient = parts(call_unchanged(student, "distillation_loss", *case), "loss", "gradient")
    right_loss, right_gradient = reference.distillation_loss(*case)
    expect_close(loss, right_loss, EXTREME_WITHIN * (1 + right_loss), "the loss")
    expect_close(gradient, right_gradient, EXTREME_WITHIN, "the gradient")


@pytest.mark.points(5)
def test_own_experience(student, rng):
    """Gives the skill's own reward and ending for every kind of step."""
    goals, events = ("break", "exit"), ("", "break", "exit")
    for goal, event, ending in itertools.product(goals, events, cases.ENDINGS):
        step = Step(rng.normal(size=3), int(rng.integers(6)), rng.normal(size=3), event, *ending)
        case = step, goal, rng.uniform(2, 5), rng.uniform(-1, -0.2)
        expect_agrees(student, reference.own_experience, [case])


def zero_layers(network):
    for layer in network.weights + network.biases:
        layer[:] = 0


@pytest.mark.points(6)
def test_add_outputs(student, rng):
    """Grows networks of any depth and activation, and leaves the original as it was."""
    kinds = ([3, 2], "relu", 1, -1), ([4, 5, 5, 5], "tanh", 6, -1), ([2, 7, 1], "elu", 2, 1)
    for sizes, activation, count, sign in kinds:
        network, value = random_network(rng, sizes, activation), sign * rng.uniform(1, 9)
        held, wanted = student.hold(network), reference.add_outputs(network, count, value)
        grown = student.add_outputs(held, count, value)
        expect_that(hasattr(grown, "parameters"), "expected a Network")
        expect_matches(grown.parameters, wanted.parameters, "the parameters")
        inputs = rng.normal(size=(8, sizes[0]))
        expect_matches(grown.forward(inputs), wanted(inputs), "the outputs")
        # Memory that the two share would now change in the original too.
        student.hold(zero_layers)(grown)
        expect_close(held.parameters, network.parameters, what="the original's parameters")
