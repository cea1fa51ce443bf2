"""The gymnast behind Gymnasium's two interfaces."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Box, Space
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from rlgrade_envs.gymnast.anatomy import JOINTS
from rlgrade_envs.gymnast.tasks import ANGLES, FRAME_SECONDS, OBSERVATION_SIZE, Flags, Gymnasts
from rlgrade_envs.particles import Reals

Picture = NDArray[np.uint8]
Info = dict[str, Any]

METADATA = {"render_modes": ["rgb_array"], "render_fps": round(1 / FRAME_SECONDS)}


class GymnastEnv(gymnasium.Env[Reals, ArrayLike]):
    """A person who hangs from a bar, seen from the side. A step lasts 0.02 s.

    Action: the torques at the elbows, shoulders, hips and knees, as fractions of `STRENGTH`.
    They are clipped to [-1, 1], and a positive one folds its joint. The hands turn freely.

    Observation:
        0, 1   sine and cosine of the swing: the angle of the centre of mass, forwards of down
        2      the speed of the centre of mass round the bar, m/s
        3-6    the joints' angles, rad; 0 is hanging straight
        7-10   the joints' angular speeds, rad/s
        11     the seconds for which the pose has been held; always 0 in "swing"

    Reward: 0.02 * (gain - cost * the mean squared action), as set by `task`.
        "pullup"  The gain is minus the metres that the chin is below the top of the bar; the cost
                  is 0.3. Terminates once the chin has stayed above for 1 s; truncated after 3 s.
        "l_pullup"
                  The same, but the hold counts only with the legs out in an L: hips folded 70° or
                  more, and knees 35° or less. The gain is minus the metres that the chin is short
                  of 0.1 m over the bar, less 0.2 for each radian that the hips are short of 90°
                  or the knees are bent.
        "swing"   The gain is the height of the centre of mass above where the same pose would
                  hang, so a pull-up earns nothing; the cost is 0.03. Truncated after 10 s.

    An episode starts straight and still, within 0.05 rad of vertical or at `options["angle"]`.
    `info["chin_height"]` is in metres above the top of the bar. `damping` scales the body's
    friction; at 0 and with no torques, energy is conserved.
    """

    metadata = METADATA

    def __init__(
        self, task: str = "pullup", damping: float = 1.0, render_mode: str | None = None
    ) -> None:
        self.gymnasts = Gymnasts(1, task, damping)
        self.observation_space, self.action_space = _spaces()
        self.render_mode = _checked(render_mode)
        self._started = False

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Reals, Info]:
        super().reset(seed=seed)
        self.gymnasts.restart(np.array([True]), self.np_random, options)
        self._started = True
        return self.gymnasts.observe()[0], self._info()

    def step(self, action: ArrayLike) -> tuple[Reals, float, bool, bool, Info]:
        if not self._started:
            raise ResetNeeded("call reset before step")
        if np.shape(action) != (len(JOINTS),):
            raise ValueError(f"an action needs shape ({len(JOINTS)},), not {np.shape(action)}")
        (reward,), (terminated,), (truncated,) = self.gymnasts.advance(np.asarray(action)[None])
        observation = self.gymnasts.observe()[0]
        return observation, float(reward), bool(terminated), bool(truncated), self._info()

    def render(self) -> Any:
        return _pictures(self.gymnasts)[0] if self.render_mode else None

    def _info(self) -> Info:
        return {"chin_height": float(self.gymnasts.chin_heights()[0])}


class GymnastVectorEnv(VectorEnv[Reals, ArrayLike, NDArray[Any]]):
    """`num_envs` copies of `GymnastEnv`, simulated as one batch.

    On the step after its episode ends, a gymnast ignores its action, earns 0 and starts again.
    """

    metadata = METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        num_envs: int = 1,
        task: str = "pullup",
        damping: float = 1.0,
        render_mode: str | None = None,
    ) -> None:
        self.gymnasts = Gymnasts(num_envs, task, damping)
        self.num_envs = num_envs
        self.single_observation_space, self.single_action_space = _spaces()
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.render_mode = _checked(render_mode)
        self._ended: Flags | None = None

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Reals, Info]:
        super().reset(seed=seed)
        self.gymnasts.restart(np.ones(self.num_envs, dtype=bool), self.np_random, options)
        self._ended = np.zeros(self.num_envs, dtype=bool)
        return self.gymnasts.observe(), self._info()

    def step(self, actions: ArrayLike) -> tuple[Reals, Reals, Flags, Flags, Info]:
        if self._ended is None:
            raise ResetNeeded("call reset before step")
        rewards, terminated, truncated = self.gymnasts.advance(actions)
        if self._ended.any():
            self.gymnasts.restart(self._ended, self.np_random)
            rewards[self._ended] = 0.0
            terminated[self._ended] = truncated[self._ended] = False
        self._ended = terminated | truncated
        return self.gymnasts.observe(), rewards, terminated, truncated, self._info()

    def render(self) -> Any:
        return _pictures(self.gymnasts) if self.render_mode else None

    def _info(self) -> Info:
        present = np.ones(self.num_envs, dtype=bool)
        return {"chin_height": self.gymnasts.chin_heights(), "_chin_height": present}


def _spaces() -> tuple[Space[Any], Space[Any]]:
    # Nothing clips a speed, so the only honest bound on one is that it is finite.
    bounds = np.full(OBSERVATION_SIZE, float(np.finfo(np.float32).max))
    bounds[[0, 1, -1]] = 1.0
    bounds[ANGLES] = 2 * np.pi
    return Box(-bounds, bounds, dtype=np.float64), Box(-1.0, 1.0, (len(JOINTS),), np.float64)


def _checked(render_mode: str | None) -> str | None:
    if render_mode not in (None, "rgb_array"):
        raise ValueError(f"render_mode must be 'rgb_array' or None, not {render_mode!r}")
    return render_mode


def _pictures(gymnasts: Gymnasts) -> tuple[Picture, ...]:
    from rlgrade_envs.gymnast.drawing import draw  # Pillow is needed only here

    return tuple(draw(pose, close=gymnasts.task != "swing") for pose in gymnasts.state.positions.T)
