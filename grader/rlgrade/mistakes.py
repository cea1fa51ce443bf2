"""A known mistake: how to make it, how to recognise it, and what to tell the student."""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field

from rlgrade.judge.student import Student

Probe = Callable[[Student], object]
# Old text, and the new text that takes its place.
Edit = Mapping[str, str]

WITHIN = 1e-6


@dataclass(frozen=True)
class Misconception:
    """What a student is told. Any number of questions and assignments may share one."""

    name: str
    title: str
    hint: str


@dataclass(frozen=True)
class Mistake:
    """An entry of an assignment's `MISTAKES`. docs/checks.md explains the fields."""

    name: str
    _: KW_ONLY
    question: str
    title: str
    hint: str
    edit: Edit
    probe: Probe | None = None
    restyled: Mapping[str, Edit] = field(default_factory=dict)
    within: float = WITHIN


def mistake(
    question: str,
    misconception: Misconception,
    edit: Edit,
    /,
    *,
    probe: Probe | None = None,
    within: float = WITHIN,
    **restyled: Edit,
) -> Mistake:
    """The misconception, as `edit` makes it in a question. Other keywords name alternatives."""
    return Mistake(
        misconception.name,
        question=question,
        title=misconception.title,
        hint=misconception.hint,
        edit=edit,
        probe=probe,
        restyled=restyled,
        within=within,
    )
