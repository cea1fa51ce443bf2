"""The rules in solutions/_shared for a softmax and for drawing from its rows."""

import numpy as np
import pytest

from assignment_files import load
from rlgrade.errors import Failure

softmax = load("solutions/_shared/softmax.py")
sampling = load("solutions/_shared/sampling.py")

SHIFTS = {
    "none": (lambda x: 0, "softmax_overflows"),
    "one for all": (lambda x: x.max(), "one_shift"),
    "minimum": (lambda x: x.min(axis=1, keepdims=True), "unsafe_shift"),
    "mean": (lambda x: x.mean(axis=1, keepdims=True), "unsafe_shift"),
    "median": (lambda x: np.median(x, axis=1, keepdims=True), "unsafe_shift"),
    "first": (lambda x: x[:, :1], "unsafe_shift"),
    "last": (lambda x: x[:, -1:], "unsafe_shift"),
    "maximum": (lambda x: x.max(axis=1, keepdims=True), None),
}


@pytest.mark.parametrize(("shift", "mistake"), SHIFTS.values(), ids=SHIFTS)
def test_only_the_rows_maximum_is_a_safe_shift_under_any_seed(shift, mistake):
    def shifted(logits):
        with np.errstate(all="ignore"):
            weights = np.exp(np.float32(logits) - shift(logits), dtype=np.float32)
            return weights / weights.sum(axis=1, keepdims=True)

    assert softmax.overflow_mistake(shifted) == mistake
    for seed in range(20):
        logits = softmax.extreme_logits(np.random.default_rng(seed), 3 + seed % 2)
        right = np.allclose(shifted(logits), softmax.softmax(logits), atol=softmax.EXTREME_WITHIN)
        assert right == (mistake is None)


def sampler(uniforms):
    return lambda p, rng: (uniforms(len(p), rng) >= p.cumsum(axis=1)[:, :-1]).sum(axis=1)


def test_draws_may_come_from_a_generator_of_ones_own():
    own = np.random.default_rng(1)
    sample = sampler(lambda rows, _: own.random((rows, 1)))
    sampling.expect_independent_calls(sample, None)
    assert sampling.sampling_mistake(sample, None) is None


@pytest.mark.parametrize(
    ("sample", "mistake"),
    [
        (sampler(lambda rows, _: np.random.default_rng(1).random((rows, 1))), "reseeded"),
        (sampler(lambda _, rng: rng.random()), "shared_draw"),
        (lambda probabilities, _: probabilities.argmax(axis=1), "never_draws"),
    ],
)
def test_dependent_draws_fail_and_are_named(sample, mistake):
    with pytest.raises(Failure, match="chance cannot explain"):
        sampling.expect_independent_calls(sample, np.random.default_rng(0))
    assert sampling.sampling_mistake(sample, np.random.default_rng(0)) == mistake
