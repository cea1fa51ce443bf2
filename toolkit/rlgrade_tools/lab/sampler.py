"""Finds the function that a long call is stuck in, from samples of its stack."""

import traceback
from collections.abc import Collection
from types import FrameType

from rlgrade_tools.lab.problems import Place


class Sampler:
    """Follows one call. Give it the running frame at even intervals."""

    def __init__(self, paths: Collection[str]) -> None:
        self._paths = paths
        self._samples = 0
        self._ages: dict[FrameType, int] = {}

    def sample(self, running: FrameType) -> list[Place]:
        """Return the places in `paths` that have held the call up, innermost first.

        An endless loop is mostly found inside some function that it calls, but that function
        keeps returning. So only frames that have lasted for half of the samples count.
        """
        stack = [frame for frame, _ in traceback.walk_stack(running)]
        own = [frame for frame in stack if frame.f_code.co_filename in self._paths]
        self._samples += 1
        self._ages = {frame: self._ages.get(frame, 0) + 1 for frame in own}
        return [Place.of(frame) for frame, age in self._ages.items() if 2 * age >= self._samples]
