"""How student code is to be kept in."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal


@dataclass(frozen=True)
class Sandbox:
    # Others' code is confined or not run. One's own runs anywhere.
    confine: Literal["required", "if possible", "no"] = "required"
    # Grading is refused if these cannot be kept from student code.
    secrets: tuple[Path, ...] = ()
    memory_mb: int = 1024
