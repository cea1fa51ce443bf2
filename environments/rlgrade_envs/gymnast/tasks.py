"""What a batch of gymnasts observes, earns and has to do."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rlgrade_envs.gymnast.anatomy import BAR_RADIUS, JOINTS, STRENGTH, chin, hanging, make_body
from rlgrade_envs.particles import Reals, State

Flags = NDArray[np.bool_]

FRAME_SECONDS = 0.02
EPISODE_STEPS = {"pullup": 150, "l_pullup": 150, "swing": 500}
HOLD_STEPS = 50
START_ANGLE = 0.05
EFFORT_COST = {"pullup": 0.3, "l_pullup": 0.3, "swing": 0.03}

# Legs count as an L with the hips folded at least this far, and the knees at most this far.
L_HIP, L_KNEE = np.radians(70), np.radians(35)
L_CLEARANCE = 0.1  # metres over the bar, up to which a higher chin earns more
METRES_PER_RADIAN = 0.2  # weighs a miss of the legs against one of the chin

# The columns of an observation. The last is the part of the hold that is done.
SWING, ANGLES, SPEEDS = slice(0, 3), slice(3, 7), slice(7, 11)
OBSERVATION_SIZE = 12


class Gymnasts:
    """Independent gymnasts with the same task. `GymnastEnv` states the rules."""

    def __init__(self, count: int, task: str, damping: float) -> None:
        if task not in EPISODE_STEPS:
            raise ValueError(f"task must be one of {', '.join(EPISODE_STEPS)}, not {task!r}")
        if count < 1:
            raise ValueError(f"num_envs must be at least 1, not {count}")
        if not 0 <= damping < np.inf:
            raise ValueError(f"damping must be finite and at least 0, not {damping}")
        self.count = count
        self.task = task
        self.body = make_body(damping)
        self.state = self.body.at_rest(count)
        self._steps = np.zeros(count, dtype=int)
        self._held = np.zeros(count, dtype=int)

    def restart(
        self, which: Flags, rng: np.random.Generator, options: Mapping[str, Any] | None = None
    ) -> None:
        """Hang the chosen gymnasts straight and still, at a small random angle or a given one."""
        options = options or {}
        if unknown := set(options) - {"angle"}:
            raise ValueError(f"the only option is 'angle', not {sorted(unknown)}")
        angles = options.get("angle")
        if angles is None:
            angles = rng.uniform(-START_ANGLE, START_ANGLE, which.sum())
        elif np.shape(angles) not in ((), (self.count,)) or not np.isfinite(angles).all():
            raise ValueError(f"angle must be a finite number, or one for each gymnast: {angles}")
        positions, velocities = self.state.positions.copy(), self.state.velocities.copy()
        positions[:, which] = hanging(self.body, np.asarray(angles))
        velocities[:, which] = 0
        self.state = State(positions, velocities)
        self._steps[which] = 0
        self._held[which] = 0

    def advance(self, actions: ArrayLike) -> tuple[Reals, Flags, Flags]:
        """Apply one row of `actions` to each; return rewards, terminations and truncations."""
        efforts = np.asarray(actions, dtype=float)
        if efforts.shape != (self.count, len(JOINTS)):
            raise ValueError(f"actions need shape {self.count, len(JOINTS)}, not {efforts.shape}")
        if not np.isfinite(efforts).all():
            raise ValueError("an action is NaN or infinite")
        efforts = efforts.clip(-1.0, 1.0)
        torques = np.zeros((len(self.body.joints), self.count))
        torques[: len(JOINTS)] = (efforts * STRENGTH).T
        self.state = self.body.step(self.state, FRAME_SECONDS, torques)
        self._steps += 1

        if self.task == "swing":
            centre = self.body.centre_of_mass(self.state.positions)
            gain = np.abs(centre) + centre.imag
        else:
            shortfall, holding = self._judge_pose()
            self._held = np.where(holding, self._held + 1, 0)
            gain = -shortfall
        rewards = FRAME_SECONDS * (gain - EFFORT_COST[self.task] * (efforts**2).mean(axis=1))
        return rewards, self._held >= HOLD_STEPS, self._steps >= EPISODE_STEPS[self.task]

    def observe(self) -> Reals:
        state, body = self.state, self.body
        # Turned so that straight down is 1 and forwards is i.
        heading = np.exp(1j * np.angle(1j * body.centre_of_mass(state.positions)))
        observations = np.empty((self.count, OBSERVATION_SIZE))
        observations[:, 0] = heading.imag
        observations[:, 1] = heading.real
        observations[:, 2] = (body.centre_of_mass(state.velocities) / heading).real
        observations[:, ANGLES] = body.angles(state)[: len(JOINTS)].T
        observations[:, SPEEDS] = body.angular_speeds(state)[: len(JOINTS)].T
        observations[:, -1] = np.minimum(self._held / HOLD_STEPS, 1.0)
        return observations

    def chin_heights(self) -> Reals:
        """Return how far each chin is above the top of the bar, in metres."""
        return chin(self.state.positions).imag - BAR_RADIUS

    def _judge_pose(self) -> tuple[Reals, Flags]:
        """Return each gymnast's metres short of the best pose, and whether it counts as held."""
        chins = self.chin_heights()
        if self.task == "pullup":
            return np.maximum(-chins, 0.0), chins >= 0
        # The best L lies well inside what counts, or the search would settle on the very edge.
        _, _, hips, knees = self.body.angles(self.state)[: len(JOINTS)]
        misses = np.maximum(np.pi / 2 - hips, 0.0) + np.maximum(knees, 0.0)
        shortfall = np.maximum(L_CLEARANCE - chins, 0.0) + METRES_PER_RADIAN * misses
        return shortfall, (chins >= 0) & (hips >= L_HIP) & (knees <= L_KNEE)
