"""The data that the public checks compare with."""

import numpy as np
from pullup import target_angles

from rlgrade_tools.arrays import FloatArray


def public_cases() -> dict[str, FloatArray]:
    stream = np.random.RandomState(0)
    inputs = {
        "parameters": stream.normal(0, 0.6, (5, 12)).round(2),
        "features": stream.normal(0, 1, (5, 2)).round(2),
        "low": np.array([0.0, -0.3, -0.4, 0.5]),
        "high": np.array([2.6, 3.1, 1.9, 2.1]),
    }
    return inputs | {"targets": target_angles(**inputs).round(6)}
