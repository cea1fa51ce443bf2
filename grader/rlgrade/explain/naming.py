"""Names a student's mistake: the first known one that behaves as their code does."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from rlgrade.calls.runner import Runner
from rlgrade.course import Assignment
from rlgrade.course.modules import import_file
from rlgrade.errors import Failure, UserError
from rlgrade.explain.edits import apply_edit
from rlgrade.judge.student import Student
from rlgrade.mistakes import Mistake
from rlgrade.results import Diagnosis, Reason
from rlgrade.sandbox.remote import RemoteRunner, RunnerFault

MISTAKES = "mistakes.py"


class Inconclusive:
    """What a probe gives when it raises. It is like nothing, not even itself."""

    def __init__(self, timed_out: bool) -> None:
        self.timed_out = timed_out


def read_mistakes(assignment: Assignment) -> list[Mistake]:
    path = assignment.secret / MISTAKES
    mistakes = list(import_file(path, assignment.public).MISTAKES) if path.exists() else []
    for mistake in mistakes:
        if mistake.question not in assignment.questions:
            raise UserError(f"{path}: {mistake.name} is for {mistake.question}, no question here")
    return mistakes


class MistakeFinder:
    def __init__(
        self,
        assignment: Assignment,
        reference: Runner,
        open_runner: Callable[[Mapping[str, str]], RemoteRunner],
    ) -> None:
        self.mistakes = read_mistakes(assignment)
        self._assignment = assignment
        self._reference = reference
        self._open_runner = open_runner
        self._symptoms: dict[int, Any] = {}
        self._healthy: dict[object, Any] = {}

    def diagnose(self, question: str, runner: Runner) -> Diagnosis | None:
        mistakes = [mistake for mistake in self.mistakes if mistake.question == question]
        seen: dict[object, Any] = {}
        for mistake in mistakes:
            if mistake.probe not in seen:
                seen[mistake.probe] = self._observe(mistake, runner)
            observed = seen[mistake.probe]
            if isinstance(observed, Inconclusive):
                if observed.timed_out:
                    break
                continue
            # A probe that gives a mistake's name needs nothing to be compared with.
            names = [each.name for each in mistakes if each.probe == mistake.probe]
            if isinstance(observed, str) and observed in names:
                matches = observed == mistake.name
            else:
                matches = self._shows(observed, mistake)
            if matches:
                return Diagnosis(mistake.name, mistake.title, mistake.hint)
        return None

    def _shows(self, observed: Any, mistake: Mistake) -> bool:
        """Whether the probe gives this on the reference with the mistake, and not without it."""
        if mistake.probe not in self._healthy:
            self._healthy[mistake.probe] = self._observe(mistake, self._reference)
        if alike(observed, self._healthy[mistake.probe], mistake.within):
            return False
        if id(mistake) not in self._symptoms:
            where = f"the mistake {mistake.name}"
            files = apply_edit(self._assignment.reference, mistake.edit, mistake.question, where)
            with self._open_runner(files) as runner:
                self._symptoms[id(mistake)] = self._observe(mistake, runner)
        return alike(observed, self._symptoms[id(mistake)], mistake.within)

    def _observe(self, mistake: Mistake, runner: Runner) -> Any:
        seconds = self._assignment.settings.seconds / 2
        with Student(runner, seconds, 0, self._assignment.questions) as code:
            try:
                return mistake.probe(code)
            except RunnerFault:
                raise
            except Exception as error:
                return Inconclusive(isinstance(error, Failure) and error.reason == Reason.TIME)


def alike(a: Any, b: Any, within: float) -> bool:
    """Whether two observations agree: numbers within `within`, whatever holds them."""
    sequences = (list, tuple, np.ndarray)
    if all(isinstance(x, np.ndarray) and x.dtype.kind in "biuf" for x in (a, b)):
        return a.shape == b.shape and np.allclose(a, b, rtol=0, atol=within, equal_nan=True)
    a, b = (x.tolist() if isinstance(x, np.ndarray | np.generic) else x for x in (a, b))
    if isinstance(a, sequences) and isinstance(b, sequences):
        return len(a) == len(b) and all(alike(x, y, within) for x, y in zip(a, b, strict=True))
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(alike(a[key], b[key], within) for key in a)
    if all(isinstance(x, float) or (isinstance(x, int) and abs(x) < 2**63) for x in (a, b)):
        return bool(np.isclose(float(a), float(b), rtol=0, atol=within, equal_nan=True))
    return type(a) is type(b) and not isinstance(a, Inconclusive) and bool(a == b)
