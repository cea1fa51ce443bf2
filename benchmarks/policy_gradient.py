"""How often one attempt of the hidden learning check fails right code, and what that bounds.

Run from the repository: python benchmarks/policy_gradient.py [ATTEMPTS]
"""

import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from scipy.stats import beta
from tqdm import tqdm

COURSE = Path(__file__).parents[1]
sys.path.insert(0, str(COURSE / "solutions" / "policy_gradient"))

import cases  # noqa: E402
import policy_gradient  # noqa: E402

DOUBT = 1e-7


def main(attempts: int) -> None:
    student = SimpleNamespace(hold=lambda value: value, train=policy_gradient.train)
    generators = tqdm(np.random.default_rng().spawn(attempts))
    scores = np.array([cases.steps_after_training(student, rng) for rng in generators])
    misses = int((scores < cases.PASS_MARK).sum())
    # Clopper and Pearson's upper limit for a binomial chance.
    most = beta.isf(DOUBT, misses + 1, attempts - misses)
    print(f"steps: least {scores.min():.0f}, median {np.median(scores):.0f}")
    print(f"{misses} of {attempts} attempts were under {cases.PASS_MARK}")
    print(f"one attempt fails with chance at most {most:.3f}, at confidence 1 - {DOUBT:g}")
    print(f"all {cases.ATTEMPTS} fail with chance at most {most**cases.ATTEMPTS:.1e}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 600)
