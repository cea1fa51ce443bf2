"""Fills what `np.empty` returns, so that code which reads it first fails, and not by luck."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

# A larger array is likely a buffer that is mostly never touched, and filling it would cost time.
MAX_FILLED_BYTES = 2**20


def _filling(make: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(make)
    def filled(*args: Any, **kwargs: Any) -> Any:
        array = make(*args, **kwargs)
        if isinstance(array, np.ndarray) and array.nbytes <= MAX_FILLED_BYTES:
            if array.dtype.kind == "f":
                array.fill(np.nan)
            elif array.dtype.kind in "iu":
                array.fill(np.iinfo(array.dtype).max)
        return array

    return filled


@functools.cache
def fill_empty_arrays() -> None:
    vars(np).update(empty=_filling(np.empty), empty_like=_filling(np.empty_like))
