"""BlockWorld: rooms, blocks and doors, seen in the first person."""

from rlgrade_envs.blockworld.domains import DOMAINS, Tile
from rlgrade_envs.blockworld.env import OBSERVATION_SIZE, Action, BlockWorld

__all__ = ["DOMAINS", "OBSERVATION_SIZE", "Action", "BlockWorld", "Tile"]
