"""The particle engine, against physics."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import ellipk

from rlgrade_envs.particles import Body, Joint, Link, Point, State

seeds = st.integers(0, 2**32 - 1)
examples = settings(max_examples=25, deadline=None, derandomize=True)
PAIR = [Point("a", 0j, pinned=True), Point("b", -1j)]
CHAIN = [*PAIR, Point("c", -2j)]
CHAIN_LINKS = [Link("a", "b"), Link("b", "c")]


def random_body(rng, damping=0.0, gravity=0.0):
    """A free tree of rods, pointing either way, with a rope and joints that span any angles."""
    count = int(rng.integers(3, 8))
    parents = [None, 0, 1] + [int(rng.integers(1, child)) for child in range(3, count)]
    places = [0j]
    for parent in parents[1:]:
        places.append(places[parent] + rng.uniform(0.3, 1) * np.exp(1j * rng.uniform(0, 7)))
    points = [Point(str(i), place, rng.uniform(0.5, 20)) for i, place in enumerate(places)]
    links = [Link("0", "2", limits=(0, 0.9 * abs(places[2])), stiffness=100)]
    joints = []
    for child, parent in list(enumerate(parents))[1:]:
        start, end = rng.permutation([str(parent), str(child)])
        links.append(Link(start, end, stiffness=10 ** rng.uniform(4, 5), damping=100 * damping))
        if parent:
            names, low = map(str, (parents[parent], parent, child)), rng.uniform(-4, 4)
            joints.append(Joint(*names, (low, low + rng.uniform(0, 2)), 10, damping))
    return Body(points, links, joints, gravity)


def shaken(body, rng, copies=3, by=0.02):
    def noise():
        return rng.normal(size=(len(body.points), copies, 2)) @ [1, 1j]

    return State(body.at_rest(copies).positions + by * noise(), noise())


def moment(positions, vectors):
    return (positions.conj() * vectors).imag.sum(axis=0)


@examples
@given(seeds)
def test_forces_are_minus_the_gradient_of_the_energy(seed):
    rng = np.random.default_rng(seed)
    body = random_body(rng)
    state = shaken(body, rng)
    gradient = np.zeros_like(state.positions)
    for row in range(len(body.points)):
        for direction in (1, 1j):
            nudge = np.zeros_like(state.positions)
            nudge[row] = 1e-6 * direction
            up, down = (State(state.positions + d, state.velocities) for d in (nudge, -nudge))
            slope = (body.energy(up).elastic - body.energy(down).elastic) / 2e-6
            gradient[row] += direction * slope
    np.testing.assert_allclose(body.internal_forces(state), -gradient, atol=1e-4)


@examples
@given(seeds)
def test_internal_forces_and_their_moments_sum_to_zero(seed):
    rng = np.random.default_rng(seed)
    body = random_body(rng, damping=1.0)
    state = shaken(body, rng)
    forces = body.internal_forces(state, rng.normal(0, 100, (len(body.joints), 3)))
    assert np.abs(forces).max() > 10
    np.testing.assert_allclose(forces.sum(axis=0), 0, atol=1e-8)
    np.testing.assert_allclose(moment(state.positions, forces), 0, atol=1e-8)


@examples
@given(seeds)
def test_a_torque_delivers_torque_times_angular_speed(seed):
    rng = np.random.default_rng(seed)
    body = random_body(rng)
    state, torques = shaken(body, rng), rng.normal(0, 100, (len(body.joints), 3))
    forces = body.internal_forces(state, torques) - body.internal_forces(state)
    later = State(state.positions + 1e-7 * state.velocities, state.velocities)
    speeds = (body.angles(later) - body.angles(state)) / 1e-7
    np.testing.assert_allclose(body.angular_speeds(state), speeds, atol=1e-4)
    power = (forces.conj() * state.velocities).real.sum(axis=0)
    np.testing.assert_allclose(power, (torques * body.angular_speeds(state)).sum(axis=0), atol=1e-6)


@examples
@given(seeds)
def test_a_free_body_keeps_its_momenta_whatever_its_muscles_do(seed):
    rng = np.random.default_rng(seed)
    body = random_body(rng, damping=1.0)
    start = shaken(body, rng)
    end = body.step(start, 0.1, rng.normal(0, 5, (len(body.joints), 3)))
    before, after = (body.masses * state.velocities for state in (start, end))
    np.testing.assert_allclose(after.sum(axis=0), before.sum(axis=0), atol=1e-8)
    np.testing.assert_allclose(
        moment(end.positions, after), moment(start.positions, before), atol=1e-8
    )


@examples
@given(seeds, st.sampled_from([0.0, 1.0, 10.0]))
def test_any_body_is_stable_at_its_own_time_step(seed, damping):
    rng = np.random.default_rng(seed)
    body = random_body(rng, damping)
    start = shaken(body, rng)
    ratio = body.energy(body.step(start, 500 * body.time_step)).total / body.energy(start).total
    assert (ratio < 1).all() if damping else np.allclose(ratio, 1, atol=0.07)


@pytest.mark.parametrize("length", [0.3, 2.0])
def test_a_pendulum_has_the_period_of_theory(length):
    body = Body([PAIR[0], Point("b", -1j * length, mass=2.0)], [Link("a", "b")])
    amplitudes = np.array([0.05, 1.0, 1.5])
    rest = body.at_rest(3)
    state = State(rest.positions * np.exp(1j * amplitudes), rest.velocities)
    times, xs = np.arange(1, 451) * 0.01, []
    for _ in times:
        state = body.step(state, 0.01)
        xs.append(state.positions[1].real)
    for x, amplitude in zip(np.transpose(xs), amplitudes, strict=True):
        i, j = np.flatnonzero((x[:-1] > 0) & (x[1:] <= 0))[:2]
        first, second = (times[k] + 0.01 * x[k] / (x[k] - x[k + 1]) for k in (i, j))
        theory = 4 * math.sqrt(length / 9.81) * ellipk(math.sin(amplitude / 2) ** 2)
        assert second - first == pytest.approx(theory, rel=0.005)
    assert (state.positions[0] == 0).all()


def test_refinement_quarters_the_energy_error():
    def error(refinement):
        body = Body(PAIR, [Link("a", "b")], refinement=refinement)
        states = [body.at_rest()]
        for _ in range(100):
            states.append(body.step(states[-1], body.time_step))
        return np.ptp([body.energy(state).total for state in states])

    assert error(1) / error(2) == pytest.approx(4, rel=0.1)


def test_free_fall_trades_height_for_speed():
    body = Body([Point("stone", 5j, mass=2.0)])
    state = body.step(body.at_rest(), 1.0)
    energy = body.energy(state)
    assert state.positions[0, 0] == pytest.approx((5 - 9.81 / 2) * 1j)
    assert energy.kinetic == pytest.approx([9.81**2])
    assert energy.total == pytest.approx([2 * 9.81 * 5])
    assert energy.elastic == [0]


def test_a_rope_is_slack_until_it_is_taut():
    body = Body(PAIR, [Link("a", "b", limits=(0, 2), stiffness=100)])
    state = State(np.array([[0, 0, 0], [0.5, 2, 3 + 0j]]), np.zeros((2, 3), complex))
    np.testing.assert_allclose(body.internal_forces(state)[1], [0, 0, -100])


def test_a_joint_gives_by_torque_over_stiffness():
    joint = Joint("a", "b", "c", limits=(0, 0.5), stiffness=100, damping=5)
    body = Body(CHAIN, CHAIN_LINKS, [joint], gravity=0)
    state = body.step(body.at_rest(2), 2.0, [[10.0, -10.0]])
    np.testing.assert_allclose(body.angles(state), [[0.6, -0.1]], atol=1e-3)


def test_copies_are_independent_and_the_old_state_is_kept():
    rng = np.random.default_rng(0)
    body = random_body(rng, damping=1.0, gravity=9.81)
    state, torques = shaken(body, rng), rng.normal(size=(len(body.joints), 3))
    together = body.step(state, 0.1, torques)
    one = State(state.positions[:, 1:2], state.velocities[:, 1:2])
    alone = body.step(one, 0.1, torques[:, 1:2])
    np.testing.assert_allclose(alone.positions, together.positions[:, 1:2], atol=1e-10)


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        (([],), "distinct names"),
        ((PAIR + PAIR,), "distinct names"),
        (([Point("a", 0j, mass=0)],), "mass"),
        ((PAIR, [], [], 9.81, 0.5), "refinement"),
        (([Point("a", math.nan)],), "position"),
        ((PAIR, [Link("a", "z")]), "no point called 'z'"),
        ((PAIR, [Link("a", "a")]), "same place"),
        ((PAIR, [Link("a", "b", limits=(2, 1))]), "limits"),
        ((PAIR, [Link("a", "b", limits=(-1, 1))]), "negative"),
        ((PAIR, [Link("a", "b", stiffness=-1)]), "stiffness"),
        ((PAIR, [Link("a", "b", damping=math.nan)]), "damping"),
        ((CHAIN, CHAIN_LINKS[:1], [Joint("a", "b", "c")]), "no link joins 'b' and 'c'"),
        ((CHAIN, CHAIN_LINKS, [Joint("a", "b", "a")]), "three different"),
        ((CHAIN, CHAIN_LINKS, [Joint("a", "b", "c", limits=(0, 120))]), "radians"),
        ((CHAIN, [Link("a", "b", (0, 1)), Link("b", "c")], [Joint("a", "b", "c")]), "above 0"),
    ],
)
def test_a_bad_description_is_named(parts, message):
    with pytest.raises(ValueError, match=message):
        Body(*parts)


def test_a_bad_step_is_named():
    body = Body(CHAIN, CHAIN_LINKS, [Joint("a", "b", "c")])
    state = body.at_rest(2)
    with pytest.raises(ValueError, match="seconds"):
        body.step(state, 0.0)
    with pytest.raises(ValueError, match="torques need shape"):
        body.step(state, 0.1, [1.0, 2.0])
    with pytest.raises(ValueError, match="torques must be finite"):
        body.step(state, 0.1, math.nan)
    with pytest.raises(ValueError, match=r"shape \(3, copies\)"):
        body.step(Body(PAIR).at_rest(), 0.1)
    with pytest.raises(FloatingPointError, match="not finite"), np.errstate(all="ignore"):
        body.step(state, 0.1, 1e300)
