"""Small experiments that show what code does, whatever its style.

Where the code draws random numbers, a probe returns a verdict that right code practically never
earns.
"""

from collections.abc import Callable
from contextlib import suppress

import numpy as np
from drills import GOES_ON, POSES, TERMINATES, TRUNCATES, Posed, Scorer, Scripted
from pullup import ELITES, refit
from search_replay import BIASES, biases_behind

from rlgrade.judge.expect import numbers, parts
from rlgrade.judge.student import CallFailed, Student
from rlgrade_tools.arrays import FloatArray

_stream = np.random.RandomState(0)
_TARGETS, _ANGLES, _SPEEDS = _stream.normal(0, [[[1.0]], [[1.0]], [[8.0]]], (3, 12, 3))
_GAINS = np.array([[90.0, 140, 60], [5, 9, 12], [70, 110, 50]])
_PARAMETERS, _FEATURES = _stream.normal(0, 0.7, (5, 9)), _stream.normal(0, 1, (5, 2))
_LIMITS = np.array([-0.5, 0.3, -1.2]), np.array([2.0, 1.4, 0.6])
_SAMPLES, _SCORES = _stream.normal(0, [0.2, 1, 3], (12, 3)), _stream.permutation(12) - 8.5
_REWARDS = _stream.uniform(1, 2, (7, 4))

MEAN, STD, MIN_STD = np.array([3.0, -2.0]), np.array([4.0, 4.0]), 0.01


def torques(code: Student) -> FloatArray:
    result = code.joint_torques(_TARGETS.copy(), _ANGLES.copy(), _SPEEDS.copy(), *_GAINS.copy())
    return numbers(result, (12, 3), "torques")


def targets(code: Student) -> FloatArray:
    return numbers(code.target_angles(_PARAMETERS, _FEATURES, *_LIMITS), (5, 3), "targets")


def overflows(code: Student) -> bool:
    targets(code)
    try:
        result = code.target_angles(3000 * _PARAMETERS, _FEATURES, *_LIMITS)
    except CallFailed as failure:
        return failure.error == "OverflowError"
    return bool(np.isnan(result).any())


def _script(code: Student) -> tuple[FloatArray, list[FloatArray]]:
    endings = np.full((7, 4), GOES_ON)
    endings[[1, 2, 3, 4, 4], [0, 1, 2, 3, 0]] = TERMINATES
    endings[2, 1] = TRUNCATES
    # Code that misses an ending stops here, where it would otherwise raise.
    endings[-1] = TERMINATES
    observations = np.arange(32.0).reshape(8, 4, 1) / 32
    envs = code.hold(Scripted(observations, _REWARDS, endings, action_size=1))
    return numbers(code.rollout_returns(envs, np.negative, 0.8), (4,), "returns"), envs.actions


def returns(code: Student) -> FloatArray:
    return _script(code)[0]


def repeats_first_action(code: Student) -> bool:
    first, second, *_ = _script(code)[1]
    return bool(np.allclose(first, second))


def has_step_limit(code: Student) -> bool:
    """Whether short episodes are played to their end, and a long one is not."""

    def steps_played(length: int) -> int:
        endings = np.full((length, 2), GOES_ON)
        endings[-1] = TERMINATES
        script = np.zeros((length + 1, 2, 1)), np.ones(endings.shape), endings
        envs = code.hold(Scripted(*script, action_size=1))
        code.rollout_returns(envs, np.negative, 1.0)
        return len(envs.actions)

    return steps_played(9) == 9 and steps_played(1050) < 1050


def fit(code: Student) -> FloatArray:
    return numbers(code.refit(_SAMPLES.copy(), _SCORES.copy(), 4, 0.4), (2, 3), "the fit")


def fit_with_ties(code: Student) -> FloatArray:
    return numbers(code.refit(_SAMPLES.copy(), np.sign(_SCORES + 5), 4, 0.4), (2, 3), "the fit")


def repeats_tied_sample(code: Student) -> bool:
    """Whether two elites are fitted rightly when their scores differ, and as one when they tie."""
    samples = np.array([[1.0], [9.0], [3.0]])
    apart, tied = (
        numbers(code.refit(samples.copy(), np.array([1.0, 0.0, last]), 2, 0.0), (2, 1), "the fit")
        for last in (2.0, 1.0)
    )
    return _near(apart[:, 0], np.array([2.0, 1.0]), 1e-4) and _near(tied[1], 0.0, 1e-4)


def _search(
    code: Student, elites: int = 50, min_std: float = MIN_STD, seed: int = 0
) -> tuple[FloatArray, FloatArray, object]:
    """Return two generations of samples, their scores, and the mean that the search returns."""
    score = code.hold(Scorer(lambda samples: -((samples - MEAN - STD) ** 2).sum(axis=1)))
    settings = 1000, elites, min_std, 2, np.random.default_rng(seed)
    mean, _ = parts(code.cross_entropy_method(score, MEAN.copy(), STD.copy(), *settings), "m", "s")
    return numbers(score.samples, (2, 1000, 2), "samples"), np.array(score.paid), mean


def _near(values: FloatArray, expected: FloatArray | float, within: FloatArray | float) -> bool:
    return bool((np.abs(values - expected) < within).all())


def first_spread_is(spread: float) -> Callable[[Student], bool]:
    return lambda code: _near(_search(code)[0][0].std(axis=0), spread, 0.15 * spread)


def clips_samples(code: Student) -> bool:
    first = _search(code)[0][0]
    at_edge = (first == first.min(axis=0)) | (first == first.max(axis=0))
    return bool(at_edge.sum() > 10 and np.ptp(first, axis=0).all())


def plants_samples(code: Student) -> bool:
    """Whether a few samples are the first mean itself, or are left from the last generation."""
    first, second = _search(code)[0]
    known = set(map(tuple, first))
    planted = (first == MEAN).all(axis=1).sum() + sum(tuple(row) in known for row in second)
    return bool(0 < planted < len(first) / 2)


def floors_first_spread(code: Student) -> bool:
    first = _search(code, min_std=9.0)[0][0]
    return _near(first.std(axis=0), 9.0, 1.4) and first_spread_is(4.0)(code)


def has_no_tails(code: Student) -> bool:
    first = _search(code)[0][0]
    return _near(first, first.mean(axis=0), 2 * first.std(axis=0))


def shares_noise(code: Student) -> bool:
    first = _search(code)[0][0]
    return _near(first[:, 0] - MEAN[0], first[:, 1] - MEAN[1], 1e-3) and first.std(axis=0)[0] > 1


def reuses_noise(code: Student) -> bool:
    first, second = _search(code)[0]
    return bool(np.corrcoef(first[:, 0], second[:, 0])[0, 1] > 0.999)


def second_generation(code: Student) -> tuple[bool, bool]:
    """Whether it still has the first mean, and whether it still has the first spread."""
    second = _search(code)[0][1]
    return _near(second.mean(axis=0), MEAN, 0.8), _near(second.std(axis=0), STD, 0.6)


def ignores_floor(code: Student) -> bool:
    samples, paid, _ = _search(code, min_std=3.0)
    return _near(samples[1].std(axis=0), refit(samples[0], paid[0], 50, 0.0)[1], 0.2)


def returns_a_sample(code: Student) -> bool:
    samples, _, mean = _search(code)
    return bool((np.abs(samples - numbers(mean, (2,), "mean")).max(axis=2) < 1e-6).any())


def ignores_generator(code: Student) -> bool:
    one, again, other = (_search(code, seed=seed)[0][0] for seed in (0, 0, 1))
    return not np.allclose(one, again) or bool(np.allclose(one, other))


def scores_one_at_a_time(code: Student) -> bool:
    score = code.hold(Scorer(lambda samples: samples[:, 0]))
    with suppress(CallFailed):
        code.cross_entropy_method(score, MEAN, STD, 5, 2, 0.1, 1, np.random.default_rng(0))
    return bool(score.samples[0].shape == MEAN.shape)


def _lesson(code: Student) -> tuple[FloatArray, FloatArray, FloatArray, FloatArray]:
    """Return one generation's biases, what they were paid, their scores, and the learned biases."""
    envs = code.hold(Posed(200, lambda pushes: pushes[:, 0]))
    parameters, scores = parts(code.learn(envs, 1, np.random.default_rng(0)), "p", "s")
    biases = biases_behind(numbers(envs.actions, (len(POSES), 200, 4), "actions")[None])[0]
    learned = numbers(parameters, (16,), "parameters")[BIASES]
    return biases, envs.paid[0], numbers(scores, (1, 200), "scores")[0], learned


def discounts(code: Student) -> bool:
    _, paid, scores, _ = _lesson(code)
    share = scores @ paid / (paid @ paid)
    return bool(0 < share < 0.9999) and _near(scores, share * paid, 1e-4)


def negates_returns(code: Student) -> bool:
    _, paid, scores, _ = _lesson(code)
    return _near(scores, -paid, 1e-4)


def plays_one_policy(code: Student) -> bool:
    return _near(_lesson(code)[0].std(axis=0), 0.0, 1e-4)


def starts_at_the_floor(code: Student) -> bool:
    return _near(_lesson(code)[0].std(axis=0), 0.1, 0.04)


def starts_off_centre(code: Student) -> bool:
    biases = _lesson(code)[0]
    return _near(biases.std(axis=0), 1.0, 0.3) and not _near(biases.mean(axis=0), 0.0, 0.45)


def keeps_other_elites(code: Student) -> bool:
    """Whether the result is the mean of the best few samples, but not of ELITES of them."""
    biases, paid, _, learned = _lesson(code)
    counts = [n for n in range(2, 101) if _near(refit(biases, paid, n, 0.0)[0], learned, 2e-3)]
    return bool(counts) and ELITES not in counts


def plays_no_episode(code: Student) -> bool:
    envs = code.hold(Posed(12, lambda pushes: pushes[:, 0]))
    parameters, _ = parts(code.learn(envs, 1, np.random.default_rng(0)), "p", "s")
    return bool(numbers(parameters, (16,), "parameters").any()) and not envs.actions
