"""Names a student's mistake: the first known one that behaves as their code does."""

from collections.abc import Callable
from functools import cache
from typing import Any

from rlgrade.calls.runner import Runner
from rlgrade.course import Assignment
from rlgrade.course.modules import import_file
from rlgrade.errors import Failure, UserError
from rlgrade.explain.edits import apply_edit
from rlgrade.explain.transcript import Call, Transcript, alike, record
from rlgrade.grade.grader import Grader
from rlgrade.judge.checks import Check
from rlgrade.judge.student import Student
from rlgrade.mistakes import Mistake, Probe
from rlgrade.results import Diagnosis, QuestionResult, Reason
from rlgrade.sandbox.remote import RemoteRunner, RunnerFault

MISTAKES = "mistakes.py"
# The relative error that a right solution in float32 may have.
SINGLE_PRECISION = 1e-5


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
    def __init__(self, grader: Grader) -> None:
        self._grader = grader
        self._assignment = grader.assignment
        self._mistakes = read_mistakes(grader.assignment)
        self._symptoms: dict[int, Any] = {}
        self._healthy: dict[Probe, Any] = {}
        # By mistake, or None for the reference itself. They hold for one seed.
        self._transcripts: dict[tuple[int | None, Check], Transcript] = {}
        self._seed = ""

    def diagnose(self, question: QuestionResult, runner: Runner, seed: str) -> Diagnosis | None:
        if seed != self._seed:
            self._seed = seed
            self._transcripts.clear()
        self._grader.use_seed(seed)
        mistakes = [mistake for mistake in self._mistakes if mistake.question == question.name]
        observe = cache(lambda probe: self._observe(probe, runner))
        transcribe = cache(lambda check: record(self._grader.suite, check, runner))
        for mistake in mistakes:
            if mistake.probe is None:
                matches = self._fails_alike(question, transcribe, mistake)
            elif isinstance(observed := observe(mistake.probe), Inconclusive):
                if observed.timed_out:
                    break
                continue
            # A probe that gives a mistake's name needs nothing to be compared with.
            elif isinstance(observed, str) and any(
                (each.probe, each.name) == (mistake.probe, observed) for each in mistakes
            ):
                matches = observed == mistake.name
            else:
                matches = self._shows(observed, mistake.probe, mistake)
            if matches:
                return Diagnosis(mistake.name, mistake.title, mistake.hint)
        return None

    def _fails_alike(
        self, question: QuestionResult, transcribe: Callable[[Check], Transcript], mistake: Mistake
    ) -> bool:
        """Whether the edited reference fails the same checks, with the same wrong replies."""
        if any(check.reason == Reason.TIME for check in question.checks):
            return False
        failed = {check.id for check in question.checks if not check.passed}
        checks = [check for check in self._grader.suite.checks if check.question == question.name]
        with self._open(mistake) as edited:
            for check in sorted(checks, key=lambda check: check.id not in failed):
                wrong = self._transcript(id(mistake), check, edited)
                if (wrong.error is not None) != (check.id in failed):
                    return False
                if check.id in failed:
                    right = self._transcript(None, check, self._grader.reference)
                    if not _same_replies(transcribe(check), wrong, right, mistake.within):
                        return False
        return True

    def _transcript(self, key: int | None, check: Check, runner: Runner) -> Transcript:
        if (key, check) not in self._transcripts:
            self._transcripts[key, check] = record(self._grader.suite, check, runner)
        return self._transcripts[key, check]

    def _shows(self, observed: Any, probe: Probe, mistake: Mistake) -> bool:
        """Whether the probe gives this on the reference with the mistake, and not without it."""
        if probe not in self._healthy:
            self._healthy[probe] = self._observe(probe, self._grader.reference)
        if alike(observed, self._healthy[probe], mistake.within):
            return False
        if id(mistake) not in self._symptoms:
            with self._open(mistake) as runner:
                self._symptoms[id(mistake)] = self._observe(probe, runner)
        return alike(observed, self._symptoms[id(mistake)], mistake.within)

    def _open(self, mistake: Mistake) -> RemoteRunner:
        where = f"the mistake {mistake.name}"
        files = apply_edit(self._assignment.reference, mistake.edit, mistake.question, where)
        return self._grader.open({name: text.encode() for name, text in files.items()})

    def _observe(self, probe: Probe, runner: Runner) -> Any:
        seconds = self._assignment.settings.seconds / 2
        with Student(runner, seconds, 0, self._assignment.questions) as code:
            try:
                return probe(code)
            except RunnerFault:
                raise
            except Exception as error:
                return Inconclusive(isinstance(error, Failure) and error.reason == Reason.TIME)


def _same_replies(given: Transcript, wrong: Transcript, right: Transcript, within: float) -> bool:
    """Whether `given` stops where `wrong` does, and is like it wherever that is unlike `right`."""
    if len(given.calls) != len(wrong.calls):
        return False

    def same(a: Call, b: Call) -> bool:
        return a.reply == b.reply or alike(a.outcome, b.outcome, within, SINGLE_PRECISION)

    telling = [
        (mine, theirs)
        for index, (mine, theirs) in enumerate(zip(given.calls, wrong.calls, strict=True))
        if index >= len(right.calls) or not same(theirs, right.calls[index])
    ]
    return bool(telling) and all(same(mine, theirs) for mine, theirs in telling)
