"""A submission, ready to be graded by any process on any machine."""

from collections.abc import Mapping
from dataclasses import dataclass

from rlgrade.results import Result


@dataclass(frozen=True)
class Job:
    student: str
    # By path, with the files to grade under the names of their stubs.
    files: Mapping[str, bytes]
    seed: str
    # Only these questions, if there are any.
    only: tuple[str, ...] = ()
    explain: bool = True
    # Whether explaining stops at naming known mistakes, which is all that `verify` asks.
    names_only: bool = False
    # Its scores, if they are known and only the explanations are wanted.
    scored: Result | None = None
