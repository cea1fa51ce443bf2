"""Point masses in a plane, held together by soft limits on distances and angles.

A position is the complex number x + iy, in metres with y up, so that multiplying by
exp(i * angle) is a rotation. Arrays have one column for each copy of the body:

    pendulum = Body(
        [Point("pivot", 0j, pinned=True), Point("bob", 1 + 0j, mass=2.0)],
        [Link("pivot", "bob")],
    )
    state = pendulum.step(pendulum.at_rest(256), seconds=0.5)
    state.positions[pendulum.index["bob"]]  # shape (256,)
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

Reals = NDArray[np.float64]
Vectors = NDArray[np.complex128]

# However soft a body is, its fall and its swing still have to be resolved.
LONGEST_STEP = 0.005


@dataclass(frozen=True)
class Point:
    """A mass in kg, and where it starts. A pinned point never moves."""

    name: str
    position: complex
    mass: float = 1.0
    pinned: bool = False


@dataclass(frozen=True)
class Link:
    """A spring that acts while the distance between two points is outside `limits`.

    By default both limits are the starting distance, which makes a rod. (0, d) is a rope, and
    (d, math.inf) keeps two points apart. `stiffness` is in N/m. `damping`, in N s/m, resists
    any change of the distance.
    """

    start: str
    end: str
    limits: tuple[float, float] | None = None
    stiffness: float = 1e5
    damping: float = 0.0


@dataclass(frozen=True)
class Joint:
    """A torsion spring that acts while the angle between two links is outside `limits`.

    The angle is the anticlockwise turn on the way from `start` through `middle` to `end`, so
    0 is straight. It is measured within half a turn of the centre of `limits`. `stiffness` is
    in N m/rad. `damping`, in N m s/rad, resists any change of the angle.
    """

    start: str
    middle: str
    end: str
    limits: tuple[float, float] = (-math.pi, math.pi)
    stiffness: float = 1e3
    damping: float = 0.0


@dataclass(frozen=True)
class State:
    """Positions and velocities, each of shape (points, copies)."""

    positions: Vectors
    velocities: Vectors


@dataclass(frozen=True)
class Energy:
    """Energies in joules, each of shape (copies,). Height is measured from y = 0."""

    kinetic: Reals
    gravitational: Reals
    elastic: Reals

    @property
    def total(self) -> Reals:
        return self.kinetic + self.gravitational + self.elastic


@dataclass(frozen=True)
class _Springs:
    """The constants of all links or of all joints, as columns that broadcast over copies."""

    low: Reals
    high: Reals
    stiffness: Reals
    damping: Reals

    @classmethod
    def of(cls, parts: Sequence[Link | Joint], limits: Sequence[tuple[float, float]]) -> "_Springs":
        for part, (low, high) in zip(parts, limits, strict=True):
            _require(low <= high and low < math.inf, f"{part}: limits must be (low, high)")
            _require(0 <= part.stiffness < math.inf, f"{part}: stiffness must be finite and >= 0")
            _require(0 <= part.damping < math.inf, f"{part}: damping must be finite and >= 0")
        return cls(
            _column(low for low, _ in limits),
            _column(high for _, high in limits),
            _column(part.stiffness for part in parts),
            _column(part.damping for part in parts),
        )

    def excess(self, values: Reals) -> Reals:
        return values - np.minimum(np.maximum(values, self.low), self.high)

    def resistance(self, values: Reals, rates: Reals) -> Reals:
        return self.stiffness * self.excess(values) + self.damping * rates

    def energy(self, values: Reals) -> Reals:
        return 0.5 * (self.stiffness * self.excess(values) ** 2).sum(axis=0)


class Body:
    """The mechanics of one body, applied to any number of copies at once.

    `index` maps a point's name to its row. `time_step` is the longest step that the integrator
    takes, derived from the stiffest and the most damped motion that the body has, and divided by
    `refinement`. Twice the refinement costs twice the time, and quarters the energy error.
    """

    def __init__(
        self,
        points: Sequence[Point],
        links: Sequence[Link] = (),
        joints: Sequence[Joint] = (),
        gravity: float = 9.81,
        refinement: float = 1.0,
    ) -> None:
        self.points, self.links, self.joints = tuple(points), tuple(links), tuple(joints)
        self.gravity = gravity
        self.index = {point.name: row for row, point in enumerate(points)}
        _require(len(self.index) == len(points) > 0, "a body needs points with distinct names")
        _require(math.isfinite(gravity), "gravity must be finite")
        _require(1 <= refinement < math.inf, "refinement must be finite and at least 1")
        for point in points:
            _require(0 < point.mass < math.inf, f"{point}: mass must be finite and positive")
            _require(bool(np.isfinite(point.position)), f"{point}: position must be finite")

        self.masses = _column(point.mass for point in points)
        self._free = _column(not point.pinned for point in points)
        self._ends = self._link_matrix()
        self._turns, self._reversals = self._joint_matrix()

        lengths = np.abs(self._spans(self.at_rest().positions))[:, 0]
        ranges = [link.limits or (d, d) for link, d in zip(links, lengths, strict=True)]
        for link, length, (low, _) in zip(links, lengths, ranges, strict=True):
            _require(length > 0, f"{link}: its points start in the same place")
            _require(low >= 0, f"{link}: a distance cannot be negative")
        for joint in joints:
            low, high = joint.limits
            _require(high - low <= math.tau, f"{joint}: limits, in radians, span over a turn")
        self._links = _Springs.of(links, ranges)
        self._joints = _Springs.of(joints, [joint.limits for joint in joints])
        self._centres = (self._joints.low + self._joints.high) / 2
        self.time_step = self._stable_step() / refinement

    def at_rest(self, copies: int = 1) -> State:
        """Return `copies` of the body as it was described, not moving."""
        pose = np.array([[point.position] for point in self.points], dtype=complex)
        positions = np.repeat(pose, copies, axis=1)
        return State(positions, np.zeros_like(positions))

    def angles(self, state: State) -> Reals:
        """Return the joints' angles in radians, shape (joints, copies)."""
        return self._angles(self._spans(state.positions))

    def angular_speeds(self, state: State) -> Reals:
        """Return the rate of change of `angles`, in rad/s."""
        return self._turns @ (self._spans(state.velocities) / self._spans(state.positions)).imag

    def centre_of_mass(self, vectors: Vectors) -> Vectors:
        """Return the mass-weighted mean of positions or of velocities, shape (copies,)."""
        return (self.masses * vectors).sum(axis=0) / self.masses.sum()

    def energy(self, state: State) -> Energy:
        spans = self._spans(state.positions)
        return Energy(
            kinetic=0.5 * (self.masses * np.abs(state.velocities) ** 2).sum(axis=0),
            gravitational=self.gravity * (self.masses * state.positions.imag).sum(axis=0),
            elastic=self._links.energy(np.abs(spans)) + self._joints.energy(self._angles(spans)),
        )

    def internal_forces(self, state: State, torques: ArrayLike = 0.0) -> Vectors:
        """Return the force of all springs, dampers and `torques` on each point, in newtons."""
        return self._forces(state.positions, state.velocities, self._torques(state, torques))

    def step(self, state: State, seconds: float, torques: ArrayLike = 0.0) -> State:
        """Return the state `seconds` later.

        `torques`, in N m, has shape (joints, copies) or (joints, 1) and is held throughout. A
        positive torque increases its joint's angle.
        """
        _require(0 < seconds < math.inf, f"seconds must be finite and positive, not {seconds}")
        held = self._torques(state, torques)
        substeps = math.ceil(seconds / self.time_step)
        dt = seconds / substeps
        kick = dt * self._free / self.masses
        fall = -1j * self.gravity * dt * self._free

        # Leapfrog is symplectic: its energy error oscillates, where Euler's would grow.
        velocities = np.asarray(state.velocities * self._free, dtype=complex)
        positions = state.positions - dt / 2 * velocities
        for _ in range(substeps):
            positions += dt * velocities
            velocities += kick * self._forces(positions, velocities, held) + fall
        positions += dt / 2 * velocities
        if not np.isfinite(positions).all():
            raise FloatingPointError("the state is not finite: are the torques or speeds too big?")
        return State(positions, velocities)

    def _spans(self, vectors: Vectors) -> Vectors:
        return _combine(self._ends, vectors)

    def _angles(self, spans: Vectors) -> Reals:
        turns = self._turns @ np.arctan2(spans.imag, spans.real) + self._reversals
        return turns - math.tau * np.rint((turns - self._centres) / math.tau)

    def _forces(self, positions: Vectors, velocities: Vectors, torques: Reals) -> Vectors:
        spans = self._spans(positions)
        lengths = np.abs(spans)
        inverse = spans.conj() * (1 / (lengths * lengths))
        # The real part is each link's relative rate of stretch, the imaginary part its spin.
        rates = self._spans(velocities) * inverse
        tensions = self._links.resistance(lengths, lengths * rates.real)
        moments = torques - self._joints.resistance(self._angles(spans), self._turns @ rates.imag)
        # A link's ends get opposite forces: along it for tension, across it for a moment.
        loads = np.empty_like(spans)
        loads.real = -tensions * lengths
        loads.imag = self._turns.T @ moments
        return _combine(self._ends.T, loads * inverse.conj())

    def _torques(self, state: State, torques: ArrayLike) -> Reals:
        shape = state.positions.shape
        if len(shape) != 2 or shape[0] != len(self.points) or state.velocities.shape != shape:
            raise ValueError(f"positions and velocities need shape ({len(self.points)}, copies)")
        held = np.asarray(torques, dtype=float)
        wanted = (len(self.joints), shape[1])
        if held.shape not in ((), wanted, (len(self.joints), 1)):
            raise ValueError(f"torques need shape (joints, copies) = {wanted}, not {held.shape}")
        _require(bool(np.isfinite(held).all()), "torques must be finite")
        return held

    def _link_matrix(self) -> Reals:
        """Return the matrix that turns positions into each link's vector from start to end."""
        ends = np.zeros((len(self.links), len(self.points)))
        for row, link in enumerate(self.links):
            for name, sign in ((link.start, -1), (link.end, 1)):
                _require(name in self.index, f"{link}: there is no point called {name!r}")
                ends[row, self.index[name]] += sign
        return ends

    def _joint_matrix(self) -> tuple[Reals, Reals]:
        """Return the matrix and the offsets that turn links' headings into joints' angles."""
        rows = {(link.end, link.start): (row, math.pi) for row, link in enumerate(self.links)}
        rows |= {(link.start, link.end): (row, 0.0) for row, link in enumerate(self.links)}
        turns = np.zeros((len(self.joints), len(self.links)))
        reversals = np.zeros((len(self.joints), 1))
        for row, joint in enumerate(self.joints):
            _require(joint.start != joint.end, f"{joint}: it needs three different points")
            for pair, sign in (((joint.start, joint.middle), -1), ((joint.middle, joint.end), 1)):
                _require(pair in rows, f"{joint}: no link joins {pair[0]!r} and {pair[1]!r}")
                column, reversal = rows[pair]
                turns[row, column] = sign
                reversals[row] += reversal
        return turns, reversals

    def _stable_step(self) -> float:
        """Return a step that is stable in every pose in which the links are near their limits.

        Leapfrog is stable while (frequency * dt)**2 + 2 * decay * dt < 4. Staying well inside that
        leaves room for links that are stretched or squeezed, and keeps the energy error small.
        """
        shortest = self._links.low
        jointed = np.abs(self._turns).sum(axis=0)[:, None] > 0
        _require(bool((shortest[jointed] > 0).all()), "a joint's links need a lower limit above 0")
        # The most that each length and each angle can change when one point moves a metre.
        ends = np.abs(self._ends)
        levers = np.abs(self._turns) @ (ends / np.where(jointed, shortest, 1.0))
        reach = np.vstack([ends, levers]) * np.sqrt(self._free / self.masses).T

        def fastest(of_links: Reals, of_joints: Reals) -> float:
            constants = np.vstack([of_links, of_joints])
            return float(np.linalg.eigvalsh(reach.T @ (constants * reach))[-1])

        frequency = math.sqrt(fastest(self._links.stiffness, self._joints.stiffness))
        decay = fastest(self._links.damping, self._joints.damping)
        return 1 / max(2 * frequency, decay, 1 / LONGEST_STEP)


def _combine(matrix: Reals, vectors: Vectors) -> Vectors:
    """Return `matrix @ vectors`, as a real product, which is several times as fast."""
    pairs = np.ascontiguousarray(vectors, dtype=complex).view(float)
    return (matrix @ pairs).view(complex)


def _column(values: Iterable[float]) -> Reals:
    return np.array(list(values), dtype=float).reshape(-1, 1)


def _require(condition: bool, message: str) -> None:
    if not condition:
        raise ValueError(message)
