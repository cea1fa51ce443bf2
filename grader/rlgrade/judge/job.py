"""A submission, ready to be judged by any process on any machine."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Job:
    student: str
    # By path, with the files to grade under the names of their stubs.
    files: Mapping[str, bytes]
    seed: str
    # For authors: only these questions; no diagnosis; the messages of hidden checks.
    only: tuple[str, ...] = ()
    diagnose: bool = True
    reveal: bool = False
