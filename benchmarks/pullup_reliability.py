"""Measure how often a right search misses the hidden pull-up check, and bound its false failures.

The stubs fix the distribution of every draw, so all right solutions have one chance of a miss.
Searches are simulated 25 at a time, which is several times as fast as calling `learn` for each.

Run: OPENBLAS_NUM_THREADS=1 python benchmarks/pullup_reliability.py [SEARCHES]
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np
from scipy.stats import beta
from tqdm import trange

for folder in ("assignments", "solutions"):
    sys.path.insert(0, str(Path(__file__).parent.parent / folder / "pullup"))

import cases  # noqa: E402
import pullup  # noqa: E402

BATCH = 25
# The chance that the measurement was so lucky that its upper limit is too low.
DOUBT = 1e-7


def misses(rng: np.random.Generator) -> int:
    shape = (BATCH, cases.POPULATION, pullup.PARAMETER_COUNT)
    envs = cases.hurried_gymnasts(BATCH * cases.POPULATION, rng)
    means = np.zeros((BATCH, pullup.PARAMETER_COUNT))
    stds = np.full_like(means, pullup.START_STD)
    for _ in range(cases.GENERATIONS):
        samples = rng.normal(means[:, None], stds[:, None], shape)
        policy = partial(pullup.act, samples.reshape(envs.num_envs, -1))
        scores = pullup.rollout_returns(envs, policy, 1.0).reshape(BATCH, -1)
        for i in range(BATCH):
            means[i], stds[i] = pullup.refit(samples[i], scores[i], pullup.ELITES, pullup.MIN_STD)
    return int((~cases.holds_chin_over_bar(means, rng)).sum())


if __name__ == "__main__":
    batches = int(sys.argv[1]) // BATCH if len(sys.argv) > 1 else 40
    generator = np.random.default_rng(0)
    missed = sum(misses(generator) for _ in trange(batches, disable=None))
    limit = beta.isf(DOUBT, missed + 1, batches * BATCH - missed)
    print(f"{missed} of {batches * BATCH} searches missed; Clopper-Pearson limit {limit:.3f}")
    print(f"all {cases.ATTEMPTS} attempts miss with chance under {limit**cases.ATTEMPTS:.1e}")
