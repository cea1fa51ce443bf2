"""Small experiments on a student's functions, by which mistakes.py tells mistakes apart."""

from typing import Any

import numpy as np

from rlgrade.judge.student import CallFailed, Student
from rlgrade_tools.arrays import FloatArray
from rlgrade_tools.cartpole import BatchRecorder, Game, NeverStops, make_envs
from rlgrade_tools.scripted import NotingAdam, ScriptedEnvs, linear_network

PROBABILITIES = np.array([[0.2, 0.5, 0.3], [0.6, 0.1, 0.3], [0.25, 0.35, 0.4]])
ACTIONS = np.array([1, 2, 0])
COIN = linear_network(np.zeros((3, 2)))


def generator(code: Student) -> Any:
    return code.hold(np.random.default_rng(0))


def three_games() -> list[FloatArray]:
    return [np.array([1.0, -2, 4, 3]), np.array([5.0, 2]), np.array([7.0, 1, 9])]


def close(given: Any, expected: Any) -> bool:
    return np.shape(given) == np.shape(expected) and np.allclose(given, expected, atol=1e-3)


def softmax_sums(code: Student) -> object:
    logits = np.array([[0.5, -1, 2], [1.5, 0.2, -0.3], [0, 1, 0.4]])
    result = np.array(code.action_probabilities(linear_network(np.eye(3)), logits.copy()))
    sums = (close(result.sum(axis=0), np.ones(3)), close(result.sum(), 1))
    return sums, close(result, logits)


def softmax_range(code: Student) -> object:
    """Whether it is right for small logits, for large ones, and for both at once."""

    def right(shifts: list[float]) -> bool:
        logits = np.log([[1, 3], [4, 1]]) + np.array(shifts)[:, None]
        try:
            result = code.action_probabilities(linear_network(np.eye(2)), logits)
        except CallFailed as error:
            if error.error not in ("OverflowError", "ZeroDivisionError"):
                raise
            return False
        return close(result, [[0.25, 0.75], [0.8, 0.2]])

    return right([0, 0]), right([1000, 1000]), right([1000, 0])


def sampling(code: Student) -> object:
    rng, rows = generator(code), np.tile([0.8, 0.2], (200, 1))
    draws = np.array([code.sample_actions(rows, rng) for _ in range(3)])
    if (draws == draws[:, :1]).all():
        rows = np.tile([0.45, 0.55], (20, 1))
        draws = np.array([code.sample_actions(rows, rng) for _ in range(25)])
        if (draws == 1).all():
            return "greedy"
        return "shared" if (draws == draws[:, :1]).all() and draws.any() else None
    if (draws == draws[0]).all():
        return "repeated"
    for label, share in (("uniform", 0.5), ("reversed", 0.8)):
        if abs(draws.mean() - share) < 0.08:
            return label
    draws = np.array(code.sample_actions(np.tile([0.3, 0.3, 0.4], (200, 1)), rng))
    return "two actions" if set(draws.tolist()) == {0, 1} else None


def returns(code: Student) -> object:
    return code.discounted_returns(three_games(), 0.7)


def returns_of_integers(code: Student) -> object:
    result = np.array(code.discounted_returns([np.array([1, 1, 1])], 0.7))
    return returns(code), close(result, result.round())


def returns_at_extremes(code: Student) -> object:
    try:
        extreme = code.discounted_returns([np.ones(3)], 0.0)
    except CallFailed as error:
        return returns(code), error.error != "ZeroDivisionError"
    return returns(code), bool(np.isfinite(extreme).all())


def returns_change_argument(code: Student) -> object:
    rewards = three_games()
    code.discounted_returns(rewards, 0.7)
    return not close(np.concatenate(rewards), np.concatenate(three_games()))


def normalized(code: Student) -> object:
    return code.normalize_returns(three_games())


def normalized_equals(code: Student) -> object:
    try:
        equal = code.normalize_returns([np.ones(2), np.ones(2)])
    except CallFailed as error:
        return error.error != "ZeroDivisionError"
    return bool(np.isfinite(equal).all())


def normalizing_changes_argument(code: Student) -> object:
    games = three_games()
    code.normalize_returns(games)
    return not close(np.concatenate(games), np.concatenate(three_games()))


def score(code: Student) -> object:
    return code.log_probability_gradient(PROBABILITIES.copy(), ACTIONS)


def score_changes_argument(code: Student) -> object:
    probabilities = PROBABILITIES.copy()
    code.log_probability_gradient(probabilities, ACTIONS)
    return not close(probabilities, PROBABILITIES)


def _steps_recorded(code: Student, envs: ScriptedEnvs) -> list[list[int]] | None:
    """Each game's steps, by the numbers in its observations. None if the batch never stops."""
    try:
        games = code.play_games(COIN, envs, generator(code))
    except CallFailed as error:
        if error.error != NeverStops.__name__:
            raise
        return None
    return [[int(seen[1]) for seen in game[0]] for game in games]


def recorded_steps(code: Student) -> object:
    return _steps_recorded(code, ScriptedEnvs([2, 5, 3]))


def overruns(code: Student) -> object:
    """Whether a short game goes on, although games of one length are recorded rightly."""
    uneven = _steps_recorded(code, ScriptedEnvs([2, 5, 3]))
    even = _steps_recorded(code, ScriptedEnvs([3, 3]))
    return even, uneven is None or len(uneven[0]) > 2


def truncation(code: Student) -> object:
    cut_short = _steps_recorded(code, ScriptedEnvs([3], cut_short=[0]))
    return recorded_steps(code), cut_short == [[0, 1, 2]]


def long_game(code: Student) -> object:
    (steps,) = _steps_recorded(code, ScriptedEnvs([1050])) or [[]]
    return recorded_steps(code), 100 <= len(steps) < 1050


def variety(code: Student) -> object:
    """Whether every action is the likelier one, and whether starts or draws repeat."""
    envs, rng = code.hold(BatchRecorder(make_envs(30, 3, seed=0))), generator(code)
    batches = []
    for _ in range(2):
        code.play_games(linear_network(np.zeros((4, 2)), [0, 0.2]), envs, rng)
        batches.append((envs.observations[0], np.array(envs.actions)))
    (starts, actions), (next_starts, next_actions) = batches
    if actions.all():
        return "greedy"
    return close(starts, next_starts), close(actions, next_actions)


def _update(code: Student, gamma: float) -> Any:
    random = np.random.RandomState(0)
    games = [
        Game(random.normal(size=(len(rewards), 2)), random.randint(2, size=len(rewards)), rewards)
        for rewards in three_games()
    ]
    optimizer = code.hold(NotingAdam(linear_network([[0.3, -0.2], [0.1, 0.5]])))
    code.reinforce_update(optimizer.network, optimizer, games, gamma)
    return optimizer


def gradient(code: Student) -> object:
    return _update(code, 0.6).gradients


def optimizer_steps(code: Student) -> object:
    return _update(code, 0.6).steps


def _lone_game(code: Student, rewards: FloatArray) -> Any:
    """The gradients of one game at γ = 0, in which only the last step's observation is not 0."""
    observations = np.zeros((len(rewards), 1))
    observations[-1] = 1
    game = Game(observations, np.zeros(len(rewards), dtype=int), rewards)
    optimizer = code.hold(NotingAdam(linear_network(np.zeros((1, 2)))))
    code.reinforce_update(optimizer.network, optimizer, [game], 0.0)
    return optimizer.gradients


def skips_zero_gradient(code: Student) -> object:
    return optimizer_steps(code), len(_lone_game(code, np.ones(2)))


def clips_advantages(code: Student) -> object:
    """Whether an advantage of 10 counts for less, although ordinary ones are right."""
    (given,) = _lone_game(code, np.append(np.zeros(100), 1.0))
    return gradient(code), bool(0 < given[1] * 2 * 101 < 9.9)


def update_ignores_gamma(code: Student) -> object:
    first = _update(code, 0.3).gradients
    return len(first) == 1 and np.any(first) and close(first, _update(code, 0.9).gradients)


def _train(code: Student, iterations: int, gamma: float) -> tuple[Any, Any, Any]:
    envs = code.hold(ScriptedEnvs([4, 9, 6] * 3))
    optimizer = code.hold(NotingAdam(COIN, learning_rate=0.0))
    lengths = code.train(optimizer.network, optimizer, envs, generator(code), iterations, gamma)
    return envs, optimizer, lengths


def training_counts(code: Student) -> object:
    envs, optimizer, _ = _train(code, 3, 0.9)
    return len(envs.taken), optimizer.steps


def training_stops_early(code: Student) -> object:
    envs, optimizer = code.hold(ScriptedEnvs([500], cut_short=[0])), code.hold(NotingAdam(COIN))
    code.train(optimizer.network, optimizer, envs, generator(code), 2, 0.9)
    return training_counts(code), len(envs.taken)


def training_result(code: Student) -> object:
    return _train(code, 3, 0.9)[2]


def training_repeats(code: Student) -> object:
    """Whether two calls draw the same actions from one generator."""
    envs, rng = code.hold(ScriptedEnvs([8] * 8)), generator(code)
    optimizer = code.hold(NotingAdam(COIN, learning_rate=0.0))
    for _ in range(2):
        code.train(optimizer.network, optimizer, envs, rng, 1, 0.9)
    return close(*envs.taken)


def training_discount(code: Student) -> object:
    """Whether `train` hands Adam what the student's own update gives for that γ."""
    envs, optimizer, _ = _train(code, 1, 0.4)
    games = ScriptedEnvs([4, 9, 6] * 3).script(0, np.array(envs.taken[0]))
    for gamma in (0.4, 0.9, 0.95, 0.99, 1.0):
        alone = code.hold(NotingAdam(COIN))
        code.reinforce_update(alone.network, alone, games, gamma)
        if close(optimizer.gradients, alone.gradients):
            return "as given" if gamma == 0.4 else "another"
    return None
