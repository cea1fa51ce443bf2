"""Measure the gymnast's physics and speed, and how well the reference learns an L pull-up.

Run: OPENBLAS_NUM_THREADS=1 python benchmarks/gymnast.py
"""

import sys
import time
from pathlib import Path

import numpy as np
from scipy.special import ellipk

from rlgrade_envs.gymnast import ANGLES, HIGH, JOINTS, LOW, GymnastVectorEnv
from rlgrade_envs.gymnast.anatomy import make_body
from rlgrade_envs.particles import Body, Link, Point

ROOT = Path(__file__).parent.parent
sys.path[:0] = [str(ROOT / "solutions" / "pullup"), str(ROOT / "assignments" / "pullup")]


def period() -> None:
    """Time five full swings of a 1 m pendulum that is released from the horizontal."""
    points = [Point("pivot", 0j, pinned=True), Point("bob", 1 + 0j)]
    body = Body(points, [Link("pivot", "bob")])
    state, times, xs = body.at_rest(), np.arange(1, 2600) * 0.005, []
    for _ in times:
        state = body.step(state, 0.005)
        xs.append(state.positions[1, 0].real)
    x = np.array(xs)
    i = np.flatnonzero((x[:-1] > 0) & (x[1:] <= 0))
    crossings = times[i] + 0.005 * x[i] / (x[i] - x[i + 1])
    theory = 4 * ellipk(0.5) / np.sqrt(body.gravity)
    print(f"pendulum: period off by {np.diff(crossings).mean() / theory - 1:+.3%}")


def drift(time_step: float) -> None:
    degrees = np.arange(5, 180)
    envs = GymnastVectorEnv(len(degrees), "swing", damping=0.0)
    gymnasts = envs.gymnasts
    gymnasts.body.time_step = time_step
    envs.reset(options={"angle": 0.0})
    hanging = gymnasts.body.energy(gymnasts.state).total
    envs.reset(options={"angle": np.radians(degrees)})
    totals = [gymnasts.body.energy(gymnasts.state).total - hanging]
    for _ in range(500):
        envs.step(np.zeros((len(degrees), 4)))
        totals.append(gymnasts.body.energy(gymnasts.state).total - hanging)
    worst = np.abs(np.array(totals) / totals[0] - 1).max(axis=0)
    for name, chosen in (("5 to 90", degrees <= 90), ("91 to 179", degrees > 90)):
        errors = worst[chosen]
        print(
            f"  energy error in 10 s, released at {name} degrees: median {np.median(errors):.2%}, "
            f"worst {errors.max():.2%}, over 1% in {(errors > 0.01).sum()} of {len(errors)}"
        )


def body_steps_per_second(count: int) -> float:
    envs = GymnastVectorEnv(count, "swing")
    envs.reset(seed=0)
    actions = np.random.default_rng(0).uniform(-1, 1, (1000, count, 4))
    start = time.process_time()
    for action in actions:
        envs.step(action)
    return count * len(actions) / (time.process_time() - start)


def overshoot() -> None:
    """Throw the limbs about at full strength, changing direction every 0.4 s."""
    rng, envs = np.random.default_rng(0), GymnastVectorEnv(200, "swing")
    envs.reset(seed=0)
    actions = np.repeat(rng.choice([-1.0, 1.0], (25, 200, 4)), 20, axis=0)
    angles = np.array([envs.step(action)[0][:, ANGLES] for action in actions])
    worst = np.degrees(np.maximum(LOW - angles, angles - HIGH).max(axis=(0, 1)))
    print("most degrees past a limit:", dict(zip(JOINTS, worst.round().tolist(), strict=True)))


def learning() -> None:
    import experiment
    import pullup

    seeds, start = range(1000, 1020), time.process_time()
    found = np.array([experiment.train(pullup, "l_pullup", seed)[0] for seed in seeds])
    seconds = (time.process_time() - start) / len(seeds)
    first = np.array([experiment.train(pullup, "l_pullup", seed, 1)[0] for seed in seeds])
    guesses = np.random.default_rng(1000).normal(0, pullup.START_STD, (6400, found.shape[1]))
    print(f"L pull-up: a search takes {seconds:.1f} CPU s")
    for name, policies in (("at random", guesses), ("1 generation", first), ("in the end", found)):
        print(f"  held, {name}: {experiment.holds(pullup, policies, 1).sum()} of {len(policies)}")


if __name__ == "__main__":
    period()
    for damping, whose in ((0.0, "its own step"), (1.0, "the damped body's step")):
        print(f"undamped, at {whose}:")
        drift(make_body(damping).time_step)
    overshoot()
    one, many = body_steps_per_second(1), body_steps_per_second(256)
    print(f"body-steps a second: {one:,.0f} alone, {many:,.0f} in 256 ({many / one:.0f} times)")
    learning()
