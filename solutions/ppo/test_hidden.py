"""The hidden checks. They judge in NumPy, so only the student's process loads PyTorch."""

import importlib
from functools import partial
from itertools import pairwise
from statistics import NormalDist

import numpy as np
import pytest
import rules
from _shared.cases import BOTH, ENDINGS, GOES_ON, TERMINATES, TRUNCATES
from ppo_types import Batch, Rollout, Settings

from rlgrade import judge
from rlgrade.judge import Chances, expect_matches, expect_that, gradients, parts, tensor


def make(student, name, *arguments):
    return student.hold(lambda: getattr(importlib.import_module("stand_ins"), name)(*arguments))()


def slope(function, x):
    """The gradient of the function's sum, by central differences."""
    x, steps = np.array(x, dtype=float), 1e-7 * np.eye(x.size).reshape(-1, *x.shape)
    return np.reshape([np.sum(function(x + h) - function(x - h)) for h in steps], x.shape) / 2e-7


def expect_evaluation(student, policy, rule, weights, observations, actions):
    """Judge both results of `evaluate`, and their gradients in each of `weights`."""

    def right(n, name=None, weight=None):
        changed = (weight if key == name else weights[key] for key in weights)
        return rule(observations, actions, *(np.array(each, dtype=float) for each in changed))[n]

    policy.load_state_dict(weights, strict=False)
    given = parts(policy.evaluate(observations, actions), "log_probs", "entropies")
    for n, what in enumerate(("log_probs", "entropies")):
        expect_matches(given[n], right(n), what, ("row",))
        found = gradients(student, lambda p, n=n: p.evaluate(observations, actions)[n], policy)[0]
        for name, weight in weights.items():
            due = slope(partial(right, n, name), weight)
            within = 10 * judge.rounding(np.abs(due).max())
            judge.expect_close(found.get(name), due, within, f"the gradient of {what} in {name}")


@pytest.mark.points(2)
@pytest.mark.parametrize("kind", ["ordinary", "extreme"])
def test_categorical(student, rng, kind):
    """Evaluates {kind} logits, with gradients."""
    for rows, count in ((7, 4), (3, 3), (1, 2)):
        weight, x = rng.normal(size=(count, 2)), tensor(rng.normal(size=(rows, 2)))
        if kind == "extreme":
            x[:, 0], weight[:, 0] = rng.choice([-1, 1], rows), 200 * np.arange(1, count + 1)
        actions = tensor(rng.permutation(np.arange(rows) % count))
        policy = student.CategoricalPolicy(make(student, "linear", weight))
        weights = {"network.weight": tensor(weight)}
        expect_evaluation(student, policy, rules.categorical, weights, x, actions)


@pytest.mark.points(3)
def test_categorical_draws(student, rng):
    """Draws each row's action afresh, with that row's probabilities."""
    chances = np.array([rng.permutation([0.05, 0.15, 0.25, 0.55]) for _ in range(3000)])
    logits = np.log(chances) + rng.choice([-800, 0, 800], (3000, 1))
    policy, x = student.CategoricalPolicy(make(student, "linear", -np.eye(4))), tensor(-logits)
    judge.expect_actions(judge.indices(policy.sample(x), (3000,), 4), Chances.exact(chances, 1e-3))
    judge.indices(policy.sample(x[:1]), (1,), 4)
    judge.expect_fresh(lambda: policy.sample(x[:100]), "actions")


@pytest.mark.points(4)
def test_gaussian(student, rng):
    """Evaluates actions of any size, near and far from the mean, with gradients."""
    for rows, size, centre, far in ((7, 3, -0.5, 1), (2, 2, -4.5, 20), (1, 1, 1.5, 2)):
        weight, x = tensor(rng.normal(0, 0.5, (size, 2))), tensor(rng.normal(size=(rows, 2)))
        log_std = tensor(centre + rng.uniform(-0.5, 0.5, size))
        a = tensor(x @ weight.T + far * np.exp(log_std) * rng.normal(size=(rows, size)))
        policy = student.GaussianPolicy(make(student, "linear", 0 * np.array(weight)), size)
        weights = {"network.weight": weight, "log_std": log_std}
        expect_evaluation(student, policy, rules.gaussian, weights, x, a)


@pytest.mark.points(4)
def test_gaussian_draws(student, rng):
    """Draws independent normal numbers afresh, with the right means and spreads."""
    log_std, x = rng.permutation([-4.5, 0.3, 1.8]), tensor(rng.normal(0, 3, (3000, 3)))
    policy = student.GaussianPolicy(make(student, "linear", -np.eye(3)), 3)
    policy.load_state_dict({"log_std": tensor(log_std)}, strict=False)
    z = (judge.numbers(policy.sample(x), x.shape) + np.array(x)) / np.exp(log_std)
    edges = [NormalDist().inv_cdf(p) for p in (0.02, 0.2, 0.5, 0.8, 0.98)]
    chances = Chances.exact(np.tile([0.02, 0.18, 0.3, 0.3, 0.18, 0.02], (3000, 1)), 1e-3)
    for column in (*z.T, z.sum(axis=1) / 3**0.5):
        judge.expect_actions(np.digitize(column, edges), chances, noun="part of the bell curve")
    judge.numbers(policy.sample(x[:1]), (1, 3))
    judge.expect_fresh(lambda: policy.sample(x[:9]), "actions")


def scripted(rng, endings):
    """The arguments of a `ScriptedEnv`, and the rollout that it must give, but for the actions."""
    starts, nexts = rng.normal(size=(2, len(endings) + 1, 3))
    rewards, flags = rng.normal(0, 2, len(endings)), np.array(endings).T
    seen = np.vstack([starts[:1], np.where(flags.any(axis=0)[:, None], starts[1:], nexts[:-1])])
    rollout = Rollout(seen[:-1], np.zeros(len(endings), int), rewards, nexts[:-1], *flags)
    return (starts, nexts, rewards, endings), rollout, seen


def mixed(rng, *kinds):
    return [each for kind in kinds for each in [*[GOES_ON] * rng.integers(2, 5), kind]]


@pytest.mark.points(5)
@pytest.mark.parametrize(("kind", "size"), [("discrete", 0), ("continuous", 2)])
def test_rollouts(student, rng, kind, size):
    """Records {kind} actions through every kind of ending, and from one rollout to the next."""
    endings = [TRUNCATES, TERMINATES, *mixed(rng, BOTH, TRUNCATES, TERMINATES, GOES_ON) * 2]
    script, right, seen = scripted(rng, endings)
    bounds = np.array([[-0.5, -3], [2, 0.7]]) if size else None
    env = make(student, "ScriptedEnv", *script, bounds)
    policy = make(student, "ToyPolicy", [0] * 3, size)
    observation = env.reset()[0]
    for start, stop in pairwise([0, 1, 2, 3, len(endings) - 1, len(endings)]):
        result = student.collect_rollout(env, policy, np.float32(observation), stop - start)
        rollout, observation = parts(result, "rollout", "observation")
        shape = (stop - start, size) if size else (stop - start,)
        stored = judge.numbers(parts(rollout, *Rollout._fields)[1], shape, "actions")
        due = Rollout(*(field[start:stop] for field in right))._replace(actions=stored)
        expect_matches(rollout, due)
        expect_matches(observation, seen[stop], "the observation from which to go on")
        expect_matches(env.played[start:], stored.clip(*bounds) if size else stored, "the play")
        drawn = np.array([np.append(*draw) for draw in policy.draws] or np.nan, ndmin=2)
        gaps = np.abs(np.column_stack([due.observations, stored])[:, None] - drawn).max(axis=2)
        expect_that(gaps.min(axis=1).max() < 1e-4, "an action is not stored as the policy drew it")


@pytest.mark.points(3, question="gae")
@pytest.mark.parametrize("ending", ENDINGS, ids=str)
def test_gae(student, rng, ending):
    """Is right for any gamma and lam, where (terminated, truncated) is {ending}."""
    for gamma, lam in (rng.uniform(0.6, 0.95, 2), (1.0, 1.0), (0.9, 0.0), (0.0, 0.5)):
        for endings in (mixed(rng, ending, ending, GOES_ON), mixed(rng, ending), [ending]):
            rollout, seen = scripted(rng, endings)[1], rng.normal(0, 2, 3)
            values, futures = rollout.observations @ seen, rollout.next_observations @ seen
            arguments = Rollout(*map(tensor, rollout)), tensor(values), tensor(futures)
            given = judge.call_unchanged(student, "gae", *arguments, float(gamma), float(lam))
            right = rules.advantages(rollout, values, futures, gamma, lam)
            expect_matches(parts(given, "advantages", "returns")[0], right, "advantages", ("step",))
            expect_matches(given[1], right + values, "returns", ("step",))


@pytest.mark.points(4)
@pytest.mark.parametrize(("kind", "level"), [("ordinary", -1), ("very low", -900)])
def test_clipped_loss(student, rng, kind, level):
    """Has the right value and gradient for any clip, with {kind} log-probabilities."""
    for clip, rows in ((0.12, 16), (rng.uniform(0.3, 0.4), 16), (5.0, 16), (0.2, 1)):
        ratios = np.resize([1, 0.05, 0.5, 0.75, 0.95, 1.05, 1.25, 9], rows)
        gains = tensor(np.repeat([3, -1], 8)[:rows] * rng.uniform(0.5, 2, rows))
        old = tensor(level + rng.normal(size=rows))
        arguments = tensor(old + np.log(ratios)), old, gains, float(clip)
        given = judge.call_unchanged(student, "clipped_loss", *arguments)
        expect_matches(given, rules.clipped(*arguments), "the loss")
        right = slope(partial(rules.clipped, old=old, gains=gains, clip=clip), arguments[0])
        gradient = gradients(student, student.clipped_loss, *arguments)[0]
        expect_matches(gradient, right, "the gradient")


def learners(student, rng, env=None):
    weights = np.array(tensor(rng.normal(0, 0.7, (2, 3))))
    policy, critic = make(student, "ToyPolicy", weights[0]), make(student, "linear", weights[1:])
    return weights, (policy, critic, make(student, "NotingSGD", policy, critic, env))


def random_batch(rng, weights, rows):
    x, actions = rng.normal(size=(rows, 3)), rng.integers(3, size=rows)
    old = rules.toy(weights, x, actions)[0] + rng.permutation(np.linspace(-0.6, 0.6, rows))
    return Batch(*map(tensor, (x, actions, old, rng.normal(2, 3, rows), rng.normal(0, 2, rows))))


def random_settings(rng, **fixed):
    low = {"gamma": 0.8, "lam": 0.6, "clip": 0.1, "value_weight": 0.7, "entropy_weight": 0.3}
    return Settings(**{name: float(rng.uniform(x, x + 0.05)) for name, x in low.items()}, **fixed)


def expect_gradient(given, weights, batch, settings, most=np.inf):
    """Either standard deviation is right, and rounding may put a ratio either side of a bound."""
    for ddof, nudge in ((1, 1e-4), (0, 1e-4), (1, -1e-4), (0, -1e-4)):
        nudged = settings._replace(clip=settings.clip + nudge)
        right = slope(partial(rules.loss, batch=batch, settings=nudged, ddof=ddof), weights)
        right *= min(1, most / np.linalg.norm(right))
        if np.allclose(given, right, 1e-3, 1e-3):
            return
    expect_matches(given, right, "the gradient", ("module", "weight"))


@pytest.mark.points(4)
@pytest.mark.parametrize("kind", ["any", "equal"])
def test_ppo_loss(student, rng, kind):
    """Has the right value and gradients for any weights, with {kind} advantages."""
    for rows, scale in ((12, 1), (2, 1), (7, 0.01)):
        (weights, (policy, critic, _)), settings = learners(student, rng), random_settings(rng)
        batch = random_batch(rng, weights, rows)
        batch.advantages[:] = 2 if kind == "equal" else scale * rng.permutation(rows) ** 2 + scale
        given = judge.call_unchanged(student, "ppo_loss", policy, critic, batch, settings)
        options = [rules.loss(weights, batch, settings, ddof) for ddof in (1, 0)]
        judge.expect_one_of(given, options, "the loss")
        found = gradients(student, student.ppo_loss, policy, critic, batch, settings)
        gradient = np.vstack([found[0]["network.weight"], found[1]["weight"]])
        expect_gradient(gradient, weights, batch, settings)


def expect_update(steps, batch, settings):
    """Replay one update's steps. Return the order of the rows in each epoch."""
    count, size, orders = len(batch.actions), settings.minibatch_size, []
    expect_matches(len(steps), settings.epochs * count // size, "the number of optimizer steps")
    for seen, weights, gradient, _ in steps:
        expect_matches(len(seen), size, "the number of rows in a minibatch")
        gaps = np.abs(seen[:, None] - np.array(batch.observations)).max(axis=2)
        expect_that(gaps.min(axis=1).max() < 1e-4, "a minibatch has rows from elsewhere")
        orders.append(rows := gaps.argmin(axis=1))
        minibatch = Batch(*(np.array(field)[rows] for field in batch))
        expect_gradient(gradient, weights, minibatch, settings, settings.max_grad_norm)
    epochs = np.reshape(orders, (-1, count))
    expect_that((np.sort(epochs) == range(count)).all(), "an epoch does not use every row once")
    return epochs


@pytest.mark.points(4)
@pytest.mark.parametrize(("kind", "most"), [("small", 0.8), ("large", 100.0)])
def test_update(student, rng, kind, most):
    """Steps on each shuffled minibatch's own gradient, under a {kind} limit on its norm."""
    weights, modules = learners(student, rng)
    batch, splits = random_batch(rng, weights, 24), []
    for epochs, size in ((2, 6), (1, 6), (1, 24)):
        settings = random_settings(rng, epochs=epochs, minibatch_size=size, max_grad_norm=most)
        modules[2].steps = []
        student.update(*modules, batch, settings)
        orders = expect_update(modules[2].steps, batch, settings)
        splits += [np.sort(order.reshape(-1, size)).tobytes() for order in orders]
    expect_that(len(set(splits[:3])) == 3, "two epochs made the very same minibatches")


@pytest.mark.points(7)
def test_train(student, rng):
    """Updates on each rollout's own advantages, returns and old log-probabilities."""
    within = rng.permutation([TERMINATES, TRUNCATES, BOTH, *[GOES_ON] * 4]).tolist()
    endings = [each for last in (GOES_ON, TRUNCATES, GOES_ON) for each in (*within, last)]
    script, whole, _ = scripted(rng, endings)
    env = make(student, "ScriptedEnv", *script)
    _, modules = learners(student, rng, env)
    settings = random_settings(rng, iterations=3, rollout_steps=8, epochs=2, minibatch_size=4)
    student.train(env, *modules, settings)
    steps, played = modules[2].steps, judge.indices(env.played, (24,), 3, "the actions played")
    expect_matches([step[3] for step in steps], np.repeat([8, 16, 24], 4), "when it learned")
    for n in range(3):
        rollout = Rollout(*(field[8 * n : 8 * n + 8] for field in whole._replace(actions=played)))
        old, _, values = rules.toy(steps[4 * n][1], rollout.observations, rollout.actions)
        futures = rollout.next_observations @ steps[4 * n][1][1]
        gains = rules.advantages(rollout, values, futures, settings.gamma, settings.lam)
        batch = Batch(rollout.observations, rollout.actions, old, gains, gains + values)
        expect_update(steps[4 * n : 4 * n + 4], batch, settings)
