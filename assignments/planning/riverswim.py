"""RiverSwim: `R, T = RiverSwim("WEAK").get_model()`. The current may be MEDIUM or STRONG too."""

from rlgrade_envs.riverswim import RiverSwim

__all__ = ["RiverSwim"]
