"""The hidden checks. docs/assignments/policy_gradient.md says why they pass all right code."""

import cases
import numpy as np
import policy_gradient as reference
import pytest
from _shared import sampling
from _shared.cases import random_network
from _shared.softmax import EXTREME_WITHIN, extreme_logits, softmax

from rlgrade.judge import (
    call_unchanged,
    expect_agrees,
    expect_close,
    expect_fresh,
    expect_matches,
    expect_that,
    frozen,
    indices,
    numbers,
    rounding,
)
from rlgrade_tools.cartpole import BatchRecorder, Game, make_envs
from rlgrade_tools.network import Adam, Network
from rlgrade_tools.scripted import NotingAdam, ScriptedEnvs, linear_network


def expect_on_policy(batches):
    """`batches` pairs each batch of games with the network that should have played it."""
    actions, probabilities = [], []
    for network, games in batches:
        # In the order of play: by step, then by copy.
        order = np.concatenate([np.arange(len(game.actions)) for game in games])
        order = np.argsort(order, kind="stable")
        observations, taken, _ = (np.concatenate(c)[order] for c in zip(*games, strict=True))
        actions.append(taken)
        probabilities.append(softmax(network(observations)))
    sampling.expect_drawn(np.concatenate(actions), np.concatenate(probabilities))


def scripted_batches(envs, held, count):
    """Return the games of the `count` batches that were played on `held`, a copy of `envs`."""
    played, batches = held.taken, []
    expect_that(len(played) == count, f"you played {len(played)} batches, not {count}")
    for batch, steps in enumerate(played):
        shape = envs.lengths(batch).max(), envs.num_envs
        taken = indices(steps, shape, envs.single_action_space.n, "the actions of all steps")
        batches.append(envs.script(batch, taken))
    return batches


def expect_updates(optimizer, network, learning_rate, batches, gamma):
    """Follow the held `optimizer` from `network`. Return the network before each update.

    The walk applies the student's own gradients once they have passed, since Adam would magnify
    the rounding in one that is nearly zero.
    """
    gradients = numbers(optimizer.gradients, (len(batches), len(network.parameters)))
    follower = Adam(network.copy(), learning_rate)
    networks = []
    for gradient, games in zip(gradients, batches, strict=True):
        networks.append(follower.network.copy())
        right = NotingAdam(follower.network.copy())
        reference.reinforce_update(right.network, right, games, gamma)
        within = rounding(np.abs(right.gradients).max())
        expect_close(gradient, right.gradients[0], within, "the gradient")
        follower.step(gradient)
    expect_matches(optimizer.network.parameters, follower.network.parameters, "the parameters")
    return networks


@pytest.mark.points(4)
def test_any_network(student, rng):
    """Works for any layers, any number of actions, and any number of rows."""
    for sizes, rows in (([4, 9, 2], 7), ([3, 6, 5, 4], 4), ([2, 3], 1)):
        case = random_network(rng, sizes), rng.normal(0, 2, (rows, sizes[0]))
        expect_agrees(student, reference.action_probabilities, [case])


@pytest.mark.points(3)
def test_extreme_logits(student, rng):
    """Stays exact for huge logits of either sign, however far apart."""
    logits = frozen(extreme_logits(rng, 3))
    given = student.action_probabilities(linear_network(np.eye(3)), logits)
    expect_close(given, softmax(logits), EXTREME_WITHIN)


@pytest.mark.points(4)
def test_each_row_its_own(student, rng):
    """Follows each row's own probabilities, over several actions, some of them impossible."""
    probabilities = sampling.random_probabilities(rng, 4000, 8)
    actions = sampling.draw(student.sample_actions, probabilities, rng.spawn(1)[0])
    sampling.expect_drawn(actions, probabilities)


@pytest.mark.points(2)
def test_rare_actions(student, rng):
    """Draws an unlikely action as often as it should, with each row independent."""
    probabilities = np.repeat([[0.97, 0.03], [0.5, 0.5], [0.2, 0.8]], [2000, 500, 500], axis=0)
    actions = sampling.draw(student.sample_actions, probabilities, rng.spawn(1)[0])
    sampling.expect_drawn(actions, probabilities)


@pytest.mark.points(2)
def test_fresh_draws(student, rng):
    """Draws afresh at every call, even for a single row."""
    sampling.expect_independent_calls(student.sample_actions, student.hold(rng.spawn(1)[0]))


@pytest.mark.points(4)
def test_returns(student, rng):
    """Keeps games apart, for rewards of any sign and any discount."""
    for lengths in ((6, 1, 11, 3), (4, 4, 4, 4)):
        rewards = [rng.normal(0, 3, n) * (np.arange(n) != 2) for n in lengths]
        expect_agrees(student, reference.discounted_returns, [(rewards, rng.uniform(0.6, 0.9))])


@pytest.mark.points(2)
def test_integer_rewards(student, rng):
    """Gives fractional returns for integer rewards."""
    rewards = [np.append(rng.integers(-3, 6, n), 1) for n in (5, 8)]
    expect_agrees(student, reference.discounted_returns, [(rewards, 0.7)])


@pytest.mark.points(3, seconds=10)
def test_extreme_discounts(student, rng):
    """Handles γ = 0, γ = 1, and a very long game."""
    for gamma, length in ((0.0, 5), (1.0, 150), (0.5, 1100)):
        expect_agrees(student, reference.discounted_returns, [([rng.uniform(1, 2, length)], gamma)])


@pytest.mark.points(5)
def test_normalize(student, rng):
    """Uses one mean and one spread for games of unlike lengths and levels."""
    for scale, lengths in ((20, (9, 1, 4, 15)), (0.2, (3, 3, 3)), (1, (6,))):
        returns = [scale * (rng.random(n) + np.arange(n) - 4 * i) for i, n in enumerate(lengths)]
        expect_agrees(student, reference.normalize_returns, [[returns]])


@pytest.mark.points(3)
def test_no_spread(student, rng):
    """Gives zeros when all returns are equal, and only then."""
    # Small whole numbers, or a lone one, have a spread of exactly 0 however it is summed.
    level = float(rng.integers(2, 9))
    for levels in ([[level] * 3, [level]], [[-2.9]], [[0.0, 0.0]], [[level] * 2, [0.0]]):
        expect_agrees(student, reference.normalize_returns, [[list(map(np.array, levels))]])


@pytest.mark.points(5)
def test_gradient(student, rng):
    """Is exact for any number of rows and actions."""
    for rows, count in ((9, 2), (4, 4), (1, 5), (12, 3)):
        probabilities = rng.dirichlet(np.ones(count), rows) * 0.8 + 0.2 / count
        # The last action need not have been taken.
        calls = [(probabilities, rng.integers(end, size=rows)) for end in (count, count - 1)]
        expect_agrees(student, reference.log_probability_gradient, calls)


@pytest.mark.points(2)
def test_gradient_at_the_edge(student, rng):
    """Is exact when an action is certain, impossible or very unlikely."""
    order = rng.permutation(3)
    probabilities = np.array([[1, 0, 0], [0, 0.4, 0.6], [0.999, 0.001, 0]])[:, order]
    case = probabilities, np.argsort(order)[[0, 2, 1]]
    expect_agrees(student, reference.log_probability_gradient, [case])


@pytest.mark.points(4, question="play_games", seconds=3)
def test_endings(student, rng):
    """Ends each game at its first termination or truncation, however soon or late."""
    unlike = [1, 14, *rng.integers(2, 12, 4).tolist()]
    for lengths, cut_short in ((unlike, (1, 3)), ([1050], ())):
        envs = ScriptedEnvs(lengths, cut_short, actions=3)
        network, held = random_network(rng, [3, 5, 3]), student.hold(envs)
        games = call_unchanged(student, "play_games", network, held, rng.spawn(1)[0])
        expect_matches(games, *scripted_batches(envs, held, 1), "the games")


@pytest.mark.points(4)
def test_cart_pole(student, rng):
    """Records games of CartPole-v1, with actions drawn from the policy."""
    # A policy that leans towards balancing: games differ in length, and some reach the limit.
    weights = np.outer([0, 0, 4, 1.2], [-1, 1]) * rng.uniform(0.8, 1.2, (4, 2))
    network = linear_network(weights, [0, 0.2])
    envs = student.hold(BatchRecorder(make_envs(40, 60, int(rng.integers(2**62)))))
    given = student.play_games(network, envs, rng.spawn(1)[0])
    expect_that(envs.finished() is True, "the batch was left unfinished")
    taken = indices(envs.actions, (None, 40), 2)
    seen = numbers(envs.observations, (len(taken) + 1, 40, 4))
    lengths = indices(envs.lengths(), (40,), len(taken) + 1)
    games = [Game(seen[:n, i], taken[:n, i], np.ones(n)) for i, n in enumerate(lengths)]
    expect_matches(given, games, "the games")
    expect_on_policy([(network, games)])


@pytest.mark.points(2)
def test_new_games(student, rng):
    """Plays new games at every call: other starts, and other draws."""
    envs = student.hold(BatchRecorder(make_envs(16, 5, int(rng.integers(2**62)))))
    generator, coin = student.hold(rng.spawn(1)[0]), linear_network(np.zeros((4, 2)))

    def play():
        student.play_games(coin, envs, generator)
        return envs

    expect_fresh(lambda: play().observations[0], "starts")
    expect_fresh(lambda: play().actions, "actions")


@pytest.mark.points(3, question="reinforce_update")
@pytest.mark.parametrize(
    ("kind", "sizes", "activation", "lengths"),
    [
        ("games of unlike lengths", [4, 8, 2], "tanh", (9, 1, 4, 16)),
        ("a deep network with several actions", [3, 6, 5, 4], "elu", (5, 5, 5)),
        ("a single game", [2, 3], "tanh", (7,)),
    ],
    ids=["unlike", "deep", "single"],
)
def test_update(student, rng, kind, sizes, activation, lengths):
    """Makes one exact step at each call, for {kind}."""
    network, gamma = random_network(rng, sizes, activation), rng.uniform(0.5, 0.85)
    optimizer = student.hold(NotingAdam(network, 0.1))
    batches = [[random_game(rng, sizes, length) for length in lengths] for _ in range(2)]
    # Then logits far apart and advantages far from 0, which clipping would change, and only zeros.
    batches.append([random_game(rng, sizes, 2, spread=10)])
    batches.append([random_game(rng, sizes, 120)])
    batches.append([random_game(rng, sizes, 1)._replace(rewards=np.ones(1)) for _ in range(2)])
    for games in batches:
        held = student.hold(games)
        student.reinforce_update(optimizer.network, optimizer, held, gamma)
        expect_matches(student.fetch(held), games, "the games after your update")
    expect_updates(optimizer, network, 0.1, batches, gamma)


def random_game(rng, sizes, length, spread=1):
    rewards = rng.uniform(-2, 2, length)
    # A last reward far from the rest keeps the spread of the returns well above rounding.
    rewards[-1] += 20
    observations = rng.normal(0, spread, (length, sizes[0]))
    return Game(observations, rng.integers(sizes[-1], size=length), rewards)


@pytest.mark.points(4)
def test_training_by_replay(student, rng):
    """Plays each batch with the latest policy, and learns exactly what that batch teaches."""
    envs = ScriptedEnvs([3, *rng.integers(4, 12, 39).tolist()], cut_short=(0, 7), actions=3)
    network, gamma = Network([3, 6, 3], rng, "tanh", output_scale=0.1), rng.uniform(0.5, 0.85)
    held, optimizer = student.hold(envs), student.hold(NotingAdam(network, 0.3))
    lengths = student.train(optimizer.network, optimizer, held, rng.spawn(1)[0], 4, gamma)
    expect_close(lengths, [envs.lengths(batch) for batch in range(4)])
    batches = scripted_batches(envs, held, 4)
    networks = expect_updates(optimizer, network, 0.3, batches, gamma)
    expect_on_policy(zip(networks, batches, strict=True))


@pytest.mark.points(1, seconds=3)
def test_no_early_stop(student, rng):
    """Makes every iteration, even when the games already last to the limit."""
    optimizer = student.hold(Adam(linear_network(np.zeros((3, 2)))))
    lengths = student.train(optimizer.network, optimizer, ScriptedEnvs([500], [0]), rng, 2, 0.9)
    expect_close(lengths, [[500], [500]])
    expect_that(optimizer.steps == 2, "an update was left out")


@pytest.mark.points(1)
def test_training_goes_on(student, rng):
    """Goes on from where it was when called again."""
    envs, network = ScriptedEnvs([8] * 10), linear_network(np.zeros((3, 2)))
    # At this rate the policy stays a fair coin, so two batches match only if their draws do.
    held, optimizer = student.hold(envs), student.hold(NotingAdam(network, 0.0))
    generator = student.hold(rng.spawn(1)[0])
    for iterations in (1, 1, 1, 2):
        lengths = student.train(optimizer.network, optimizer, held, generator, iterations, 1.0)
        expect_close(lengths, np.full((iterations, 10), 8))
    batches = scripted_batches(envs, held, 5)
    expect_updates(optimizer, network, 0.0, batches, 1.0)
    expect_that(optimizer.steps == 5, "Adam's state was reset")
    draws = {np.array([game.actions for game in games]).tobytes() for games in batches[:4]}
    expect_that(len(draws) > 1, "every call began with the same actions")


@pytest.mark.points(2, question="train", seconds=15)
def test_learns(student, rng):
    """Trains a network that balances the pole longer, in games that the grader plays."""
    # Right code is sometimes unlucky, but not in all of several independent attempts.
    scores = (cases.steps_after_training(student, rng) for _ in range(cases.ATTEMPTS))
    expect_that(any(score >= cases.PASS_MARK for score in scores), "no attempt reached the mark")
