"""The inputs that the docstrings allow, for `rlgrade verify --mutate`."""

from rlgrade_tools.arrays import FloatArray


def joint_torques(*arguments: FloatArray) -> bool:
    return all((each > 0).all() for each in arguments[3:])


def target_angles(*arguments: FloatArray) -> bool:
    *_, low, high = arguments
    return bool((low < high).all())
