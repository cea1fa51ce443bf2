"""What makes a pytest item a check: its question, points, title and seeds."""

import contextlib
import functools
import inspect
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from types import CodeType

import numpy as np
import pytest

from rlgrade.calls.runner import Runner
from rlgrade.course import Assignment
from rlgrade.course.seed import PUBLIC_SEED, derive
from rlgrade.errors import UserError
from rlgrade.judge.student import Student

PUBLIC_CHECKS = "test_public.py"
HIDDEN_CHECKS = "test_hidden.py"
CONFTEST = "conftest.py"

# Every student gets the same seeds.
_derive = functools.lru_cache(maxsize=4096)(derive)


@dataclass(frozen=True)
class Check:
    id: str
    title: str
    question: str
    points: float
    seconds: float
    hidden: bool


@dataclass
class Setup:
    """What the fixtures work with."""

    assignment: Assignment
    runner: Runner | None = None
    seed: str = PUBLIC_SEED

    def student(self, check: Check) -> Student:
        assert self.runner is not None
        seed = self._seed(check, "student")
        return Student(self.runner, check.seconds, seed, self.assignment.callables)

    def rng(self, check: Check) -> np.random.Generator:
        return np.random.default_rng(self._seed(check, "check"))

    def _seed(self, check: Check, purpose: str) -> int:
        if not check.hidden:
            return _derive(PUBLIC_SEED, f"{purpose}/{check.id}")
        return _derive(self.seed, f"{self.assignment.name}/{purpose}/{check.id}")


CHECK = pytest.StashKey[Check]()


def describe_check(item: pytest.Function, assignment: Assignment) -> Check:
    """Read a check's marker and docstring."""
    if CHECK in item.stash:
        return item.stash[CHECK]
    where = f"{item.path}: {item.originalname}"
    marker = item.get_closest_marker("points")
    if marker is None or len(marker.args) != 1 or set(marker.kwargs) - {"question", "seconds"}:
        raise UserError(f"{where} needs @pytest.mark.points(N, question=..., seconds=...)")
    title = " ".join((inspect.getdoc(item.function) or "").split("\n\n")[0].split()).rstrip(".")
    if not title:
        raise UserError(f"{where} needs a docstring, which is its title")
    # Not the item's own name, which may spell out a hidden parameter.
    name = item.nodeid.partition("::")[2].partition("[")[0]
    if case := getattr(item, "callspec", None):
        name += f"[{'-'.join(map(str, case.indices.values()))}]"
        with contextlib.suppress(LookupError, ValueError):
            title = title.format(**case.params)
    question = marker.kwargs.get("question") or _question_of(item, assignment)
    if question not in assignment.questions and question not in assignment.dropped:
        known = ", ".join(assignment.questions)
        raise UserError(f"{where} must say which question it is for, with question=: {known}")
    hidden = item.path.name == HIDDEN_CHECKS
    seconds = marker.kwargs.get("seconds", assignment.settings.seconds)
    check_id = f"{'hidden' if hidden else 'public'}:{name}"
    item.stash[CHECK] = Check(check_id, title, question, marker.args[0], seconds, hidden)
    return item.stash[CHECK]


def marked_totals(items: Iterable[pytest.Function], assignment: Assignment) -> dict[str, float]:
    """What the markers of each question's checks add up to, before they are weighed."""
    totals: dict[str, float] = defaultdict(float)
    for check in (describe_check(item, assignment) for item in items):
        totals[check.question] += check.points
    return dict(totals)


def weigh(
    items: Iterable[pytest.Function], assignment: Assignment, totals: Mapping[str, float]
) -> dict[Check, pytest.Function]:
    """Scale the checks from `totals` to their questions' points. Those of a dropped one go."""
    weighed = {}
    for item in items:
        check = describe_check(item, assignment)
        if question := assignment.questions.get(check.question):
            total = totals.get(check.question) or question.points
            if abs(total - question.points) > 1e-9:
                check = replace(check, points=check.points * question.points / total)
            item.stash[CHECK] = check
            weighed[check] = item
    return weighed


def _question_of(item: pytest.Function, assignment: Assignment) -> str | None:
    named = set(_words(item.function.__code__)) & {*assignment.questions, *assignment.dropped}
    outermost = named.difference(*map(assignment.reached_from, named))
    # A deleted line took its `uses` along, and the reference may call less than they named.
    if deleted := outermost - assignment.settings.questions.keys():
        return min(deleted)
    return outermost.pop() if len(outermost) == 1 else None


def _words(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _words(constant)
