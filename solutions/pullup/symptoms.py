"""Probes for the search, whose results depend on its draws and on how it breaks ties."""

import numpy as np
from drills import Scorer

from rlgrade.judge import numbers
from rlgrade.judge.student import Student
from rlgrade_tools.arrays import FloatArray

MEAN, STD = np.array([3.0, -2.0]), np.array([4.0, 9.0])


def fit(code: Student) -> object:
    return code.refit(np.eye(5), np.array([2.0, 0, 4, 1, 3]), 2, 0.0)


def search(code: Student) -> tuple[FloatArray, FloatArray]:
    """Return two generations of samples, and the mean that the search returns."""
    score = code.hold(Scorer(lambda samples: -((samples - MEAN - STD) ** 2).sum(axis=1)))
    settings = 1000, 50, 0.01, 2, np.random.default_rng(0)
    mean, _ = code.cross_entropy_method(score, MEAN.copy(), STD.copy(), *settings)
    return numbers(score.samples, (2, 1000, 2)), numbers(mean, (2,))


def first_spread(code: Student) -> object:
    return np.log(search(code)[0][0].std(axis=0))


def returns_a_sample(code: Student) -> object:
    samples, mean = search(code)
    return bool((np.abs(samples - mean).max(axis=2) < 1e-6).sum() == 1)
