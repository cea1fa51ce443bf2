"""Hidden checks. Only `expect_actions` and the counts noted below can fail right code by chance."""

import itertools

import numpy as np
import pytest
import skills as reference
from options import Experience, ExperienceBatch, Outcome, Skill, Step
from track import Track

from rlgrade.judge.expect import expect, expect_close, frozen, indices, parts
from rlgrade.judge.replay import Chances, expect_actions, near_best
from rlgrade_tools.network import Network

ENDINGS = ((True, False), (False, True), (True, True))
EVENTS = ("exit", "pick_up", "break", "place")


def expect_same(given, wanted, what):
    """Compare with room for float32."""
    expect_close(given, wanted, 1e-4 * (1 + np.abs(np.asarray(wanted, dtype=float))), what)


def expect_fields(given, wanted):
    for name, value in zip(wanted._fields, parts(given, *wanted._fields), strict=True):
        expect_same(value, getattr(wanted, name), name)


def stacked(experiences):
    return ExperienceBatch(*(np.array(column) for column in zip(*experiences, strict=True)))


def random_skill(rng, goal, max_steps, action_count=3):
    """Return a skill whose action depends on the time and on its last action."""
    table = rng.integers(action_count, size=(11, action_count)).tolist()
    return Skill(lambda state: table[int(state[0]) % 11][int(state[1])], goal, max_steps)


def random_network(rng, sizes, activation="tanh"):
    network = Network(sizes, rng, activation)
    for bias in network.biases:
        bias[:] = rng.normal(scale=0.3, size=len(bias))
    return network


def expect_run(student, rng, length, events, max_steps, ending=ENDINGS[0], gamma=None):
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
    expect_fields(given, reference.run_skill(track, state, skill, gamma))
    expect(env.actions == track.actions, "the steps taken are not the skill's")
    expect(env.resets == 1, "the environment was reset")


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


def expect_targets(student, rng, rows, choices, ends=0.0, shift=0.0, gamma=None):
    online, target = (random_network(rng, [4, 8, choices]) for _ in range(2))
    online.biases[-1][:] += shift
    target.biases[-1][:] += shift
    # Of many states, those whose best choice is clearest: no rounding can then change it.
    pool = rng.normal(size=(4 * rows + 50, 4))
    ranked = np.sort(online(pool), axis=1)
    next_states = pool[np.argsort(ranked[:, -2] - ranked[:, -1])[:rows]]
    terminated, truncated = rng.random((2, rows)) < ends
    durations = rng.permutation(np.resize([3, 1, 2, 5, 9, 30], rows))
    fields = rng.normal(size=(rows, 4)), rng.integers(choices, size=rows), rng.normal(size=rows)
    batch = ExperienceBatch(*map(frozen, (*fields, next_states, durations, terminated, truncated)))
    gamma = rng.uniform(0.7, 0.97) if gamma is None else gamma
    held = student.hold(online), student.hold(target)
    wanted = reference.skill_targets(batch, online, target, gamma)
    expect_same(student.skill_targets(batch, *held, gamma), wanted, "the targets")
    for after, before in zip(held, (online, target), strict=True):
        expect_close(after.parameters, before.parameters, what="a network")


@pytest.mark.points(4, question="skill_targets")
def test_targets(student, rng):
    """Discounts by each row's own duration, with one network choosing and the other valuing."""
    for rows, choices, gamma in ((40, 11, None), (6, 6, None), (1, 3, None), (9, 2, 1.0)):
        expect_targets(student, rng, rows, choices, gamma=gamma)
    expect_targets(student, rng, 9, 4, gamma=0.0)


@pytest.mark.points(4, question="skill_targets")
def test_targets_endings(student, rng):
    """Handles rows that are terminated, truncated or both."""
    expect_targets(student, rng, 120, 5, ends=0.5)
    expect_targets(student, rng, 4, 5, ends=1.0)


@pytest.mark.points(2, question="skill_targets")
def test_targets_negative(student, rng):
    """Is right when every value is negative."""
    expect_targets(student, rng, 40, 7, shift=-12.0)


def random_experiences(rng, count, features=4):
    """Return experiences whose actions number them."""
    states, next_states = rng.normal(size=(2, count, features))
    flags = (rng.random((2, count)) < 0.5).tolist()
    durations = rng.permutation(np.resize([1, 30, 2, 9], count)).tolist()
    fields = states, range(count), rng.normal(size=count).tolist(), next_states, durations, *flags
    return [Experience(*row) for row in zip(*fields, strict=True)]


def draw(buffer, size, rng, added):
    """Sample, demand that each row is an experience that was added, and return their numbers."""
    batch = parts(buffer.sample(size, rng), *ExperienceBatch._fields)
    drawn = indices(batch[1], (size,), len(added), "actions")
    expect_fields(batch, ExperienceBatch(*(column[drawn] for column in stacked(added))))
    expect(all(isinstance(column, np.ndarray) for column in batch), "a field is not an array")
    expect(all(batch[field].dtype.kind in "iu" for field in (1, 4)), "not integers")
    expect(all(batch[field].dtype == bool for field in (5, 6)), "not booleans")
    return drawn


@pytest.mark.points(4)
def test_replay_contents(student, rng):
    """Holds just the latest experiences, whole, as it fills and wraps round."""
    buffers = {capacity: student.SkillReplay(capacity) for capacity in (1, 4)}
    generator = student.hold(rng.spawn(1)[0])
    for (capacity, buffer), features in zip(buffers.items(), (1, 6), strict=True):
        expect(len(buffer) == 0, "a new buffer is not empty")
        added = random_experiences(rng, 2 * capacity + 2, features)
        for count, experience in enumerate(added, 1):
            buffer.add(experience)
            held = set(range(count)[-capacity:])
            # 150 draws miss one of four with a chance under 1e-18.
            expect(set(draw(buffer, 150, generator, added)) == held, "holds the wrong experiences")
            expect(len(buffer) == len(held), "has the wrong length")
        draw(buffer, 1, generator, added)


@pytest.mark.points(4)
def test_replay_draws(student, rng):
    """Draws uniformly, with replacement, and afresh each time."""
    buffer, added = student.SkillReplay(40), random_experiences(rng, 47)
    for experience in added:
        buffer.add(experience)
    generator = student.hold(rng.spawn(1)[0])
    # 40 draws from 40 are all different with a chance under 1e-16.
    first, second = (draw(buffer, 40, generator, added) for _ in range(2))
    expect(len(set(first)) < 40, "draws without replacement")
    expect(list(first) != list(second), "draws the same rows again")
    # The order within a batch is free, so shuffle it: sorted uniform draws become independent.
    drawn = rng.permutation(draw(buffer, 2000, generator, added)) - 7
    expect(drawn.min() >= 0, "holds the wrong experiences")
    events = {"a long skill": stacked(added[7:]).durations > 5, "a recent one": np.arange(40) > 19}
    expect_actions(drawn, Chances.exact(np.full((2000, 40), 1 / 40)), events, noun="experience")


def expect_loss(given, wanted):
    loss, gradient = parts(given, "loss", "gradient")
    expect_same(loss, wanted[0], "the loss")
    expect_same(gradient, wanted[1], "the gradient")


@pytest.mark.points(4)
def test_value_loss(student, rng):
    """Gives the loss and its gradient for batches of any shape, and errors of any size."""
    for rows, choices in ((1, 4), (5, 5), (32, 11), (3, 1)):
        values, targets = rng.normal(0, 4, (rows, choices)), rng.normal(0, 4, rows)
        arguments = [frozen(each) for each in (values, rng.integers(choices, size=rows), targets)]
        expect_loss(student.value_loss(*arguments), reference.value_loss(*arguments))


def expect_episode(student, rng, length, primitives, limits, epsilon, ending=ENDINGS[0]):
    """Replay the student's choices on a second track; then test that the rule could make them."""
    events = {
        int(step): str(rng.choice(EVENTS)) for step in rng.integers(1, length + 1, length // 4)
    }
    track = Track(rng.normal(size=length).tolist(), events, ending, primitives)
    skills = [random_skill(rng, EVENTS[i % 4], most, primitives) for i, most in enumerate(limits)]
    network = random_network(rng, [3, 8, primitives + len(skills)])
    network.weights[0][:] *= [[0], [1], [4]]  # the time would swamp the rest
    network.biases[-1][:] -= 8
    gamma = rng.uniform(0.6, 0.95)
    env, held = student.hold(track), student.hold(network)
    episode = student.run_controller(env, held, skills, epsilon, gamma, rng.spawn(1)[0])

    expect(isinstance(episode, list | tuple) and episode, "expected a list of experiences")
    given = list(zip(*(parts(each, *Experience._fields) for each in episode), strict=True))
    choices = indices(given[1], (None,), network.sizes[-1], "the choices")
    wanted = replayed(track, choices, skills, gamma)
    expect_fields(given, wanted)
    expect(env.actions == track.actions, "the steps taken are not those of the choices")
    expect(env.resets == 1, "expected one reset")
    expect_close(held.parameters, network.parameters, what="the network")
    is_skill = {"a skill": np.arange(network.sizes[-1]) >= primitives}
    chances = Chances.any_of(near_best(network(wanted.states)), epsilon)
    expect_actions(choices, chances, is_skill, noun="choice")


def replayed(track, choices, skills, gamma):
    """Return the experiences that these choices give. They must make one whole episode."""
    primitives = [Skill(lambda _, a=a: a, "", 1) for a in range(track.action_space.n)]
    outcome = Outcome(0.0, track.reset()[0], 0, False, False)
    experiences = []
    for choice in choices:
        expect(not (outcome.terminated or outcome.truncated), "went on after the episode ended")
        state = outcome.next_state
        outcome = reference.run_skill(track, state, (primitives + skills)[choice], gamma)
        experiences.append(Experience(state, choice, *outcome))
    expect(outcome.terminated or outcome.truncated, "stopped before the episode ended")
    return stacked(experiences)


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


@pytest.mark.points(3, question="run_controller")
def test_controller_exploration(student, rng):
    """Explores at the given rate, evenly over primitive actions and skills."""
    expect_episode(student, rng, 1200, 3, (2,), 0.8)
    expect_episode(student, rng, 900, 2, (2, 1, 2), 0.25)


@pytest.mark.points(1)
def test_controller_draws_afresh(student, rng):
    """Starts and explores differently from one episode to the next."""
    network, generator = random_network(rng, [3, 4]), student.hold(rng.spawn(1)[0])
    episodes, seeds = [], set()
    for _ in range(6):
        env = student.hold(Track([0.0] * 30, action_count=4))
        student.run_controller(env, network, [], 1.0, 0.9, generator)
        episodes.append(env.actions)
        seeds.add(env.seed)
    # Right code repeats 30 draws from four with a chance under 1e-18.
    expect(episodes[0] != episodes[1], "made the same choices again")
    # Right code may draw a seed. Even from 100 values, six agree with a chance of 1e-10.
    expect(None in seeds or len(seeds) > 1, "every episode was reset with the same seed")


def expect_distillation(student, rng, shape, temperature, spread=0.0):
    rows, heads, actions = shape
    values = temperature * (
        rng.normal(size=(rows, actions)) + spread * np.linspace(-1, 1, rows)[:, None]
    )
    arguments = [
        frozen(each) for each in (rng.normal(size=shape), rng.integers(heads, size=rows), values)
    ]
    loss, gradient = parts(student.distillation_loss(*arguments, temperature), "loss", "gradient")
    # In float32, logits in the thousands are good to about 1e-3.
    within = 1e-4 + spread * 2e-6
    wanted_loss, wanted_gradient = reference.distillation_loss(*arguments, temperature)
    expect_close(loss, wanted_loss, within * (1 + wanted_loss), "the loss")
    expect_close(gradient, wanted_gradient, within, "the gradient")


@pytest.mark.points(4, question="distillation_loss")
def test_distillation_one_head(student, rng):
    """Matches one head to its teacher at any temperature."""
    for shape, temperature in (((1, 1, 6), 0.1), ((7, 1, 4), 2.5), ((3, 1, 3), 0.02)):
        expect_distillation(student, rng, shape, temperature)


@pytest.mark.points(4, question="distillation_loss")
def test_distillation_heads(student, rng):
    """Trains each row's own head and no other, when a batch mixes skills."""
    for shape in ((24, 5, 6), (4, 4, 4), (2, 7, 3)):
        expect_distillation(student, rng, shape, rng.uniform(0.05, 0.5))


@pytest.mark.points(2, question="distillation_loss")
def test_distillation_large_values(student, rng):
    """Stays exact when the teacher's values are huge beside the temperature."""
    expect_distillation(student, rng, (5, 3, 6), 0.01, spread=3000.0)


@pytest.mark.points(5)
def test_own_experience(student, rng):
    """Gives the skill's own reward and ending for every kind of step."""
    endings = (False, False), *ENDINGS
    for goal, event, ending in itertools.product(("break", "exit"), ("", "break", "exit"), endings):
        step = Step(rng.normal(size=3), int(rng.integers(6)), rng.normal(size=3), event, *ending)
        task = goal, rng.uniform(2, 5), rng.uniform(-1, -0.2)
        wanted = reference.own_experience(step, *task)
        expect_fields(student.own_experience(step, *task), wanted)


@pytest.mark.points(6)
def test_add_outputs(student, rng):
    """Grows networks of any depth and activation, and leaves the original as it was."""
    cases = ([3, 2], "relu", 1), ([4, 5, 5, 5], "tanh", 6), ([2, 7, 1], "elu", 2)
    for sizes, activation, count in cases:
        network, value = random_network(rng, sizes, activation), rng.uniform(-9, -1)
        held, wanted = student.hold(network), reference.add_outputs(network, count, value)
        grown = student.add_outputs(held, count, value)
        expect(hasattr(grown, "parameters"), "expected a Network")
        expect_same(grown.parameters, wanted.parameters, "the parameters")
        inputs = rng.normal(size=(8, sizes[0]))
        expect_same(grown.forward(inputs), wanted(inputs), "the outputs")
        expect_close(held.parameters, network.parameters, what="the original")
