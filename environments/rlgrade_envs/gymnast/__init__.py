"""A person on a horizontal bar, seen from the side."""

from rlgrade_envs.gymnast.anatomy import HIGH, JOINTS, LOW, STRENGTH
from rlgrade_envs.gymnast.env import GymnastEnv, GymnastVectorEnv
from rlgrade_envs.gymnast.tasks import ANGLES, FRAME_SECONDS, OBSERVATION_SIZE, SPEEDS, SWING

__all__ = [
    "ANGLES",
    "FRAME_SECONDS",
    "HIGH",
    "JOINTS",
    "LOW",
    "OBSERVATION_SIZE",
    "SPEEDS",
    "STRENGTH",
    "SWING",
    "GymnastEnv",
    "GymnastVectorEnv",
]
