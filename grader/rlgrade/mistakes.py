"""A known mistake: how to make it, how to recognise it, and what to tell the student."""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field

from rlgrade.judge.student import Student


@dataclass(frozen=True)
class Mistake:
    """An entry of an assignment's `MISTAKES`. docs/checks.md explains the fields."""

    name: str
    _: KW_ONLY
    question: str
    title: str
    hint: str
    probe: Callable[[Student], object]
    edit: Mapping[str, str]
    restyled: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    within: float = 1e-6
