"""Names a student's mistake: the first known one that behaves as their code does."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from rlgrade.calls.runner import Runner
from rlgrade.errors import Failure
from rlgrade.explain.transcript import SINGLE_PRECISION, Call, Transcript, alike, failures, record
from rlgrade.explain.variants import alternatives, encoded, forms, read_mistakes
from rlgrade.grade.grader import Grader
from rlgrade.judge.checks import Check
from rlgrade.judge.shipping import ship_by_value
from rlgrade.judge.student import Student
from rlgrade.mistakes import Mistake, Probe
from rlgrade.results import Diagnosis, QuestionResult, Reason
from rlgrade.sandbox.remote import RunnerFault


class Inconclusive:
    """What a probe gives when it raises. It is like nothing, not even itself."""

    def __init__(self, timed_out: bool) -> None:
        self.timed_out = timed_out


class MistakeFinder:
    def __init__(self, grader: Grader) -> None:
        self._grader = grader
        self._assignment = grader.assignment
        self._mistakes = read_mistakes(grader.assignment)
        # Probes may pass functions of their own.
        ship_by_value(*grader.assignment.secret_folders)
        self._styles = alternatives(grader.assignment)
        self._symptoms: dict[int, Any] = {}
        self._healthy: dict[Probe, Any] = {}
        # By form of a mistake, or None for the reference itself. They hold for one seed.
        self._transcripts: dict[tuple[object, Check], Transcript] = {}
        self._seed = ""

    def diagnose(self, question: QuestionResult, runner: Runner, seed: str) -> Diagnosis | None:
        if seed != self._seed:
            self._seed = seed
            self._transcripts.clear()
        failed = failures(self._grader.suite, question)
        # If a helper has failed, the endless loop may have been the helper's.
        slow = any(check.reason == Reason.TIME for check in question.checks)
        stuck = slow and not question.failed_helpers
        mistakes = [mistake for mistake in self._mistakes if mistake.question == question.name]
        observe = cache(lambda probe: self._observe(probe, runner))
        transcribe = cache(lambda check: record(self._grader.suite, check, runner))
        for mistake in mistakes:
            if mistake.probe is None:
                matches = not stuck and self._fails_alike(failed, transcribe, mistake)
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
            if matches and (stuck or self._accounts_for(failed, mistake)):
                return Diagnosis(mistake.name, mistake.title, mistake.hint)
        return None

    def _fails_alike(
        self,
        failed: Mapping[Check, bool],
        transcribe: Callable[[Check], Transcript],
        mistake: Mistake,
    ) -> bool:
        """Whether the edited reference fails the same checks, with the same wrong replies."""
        name, files = next(forms(self._assignment, mistake, self._styles))
        with self._grader.open(encoded(files)) as edited:
            for check in sorted(failed, key=lambda check: not failed[check]):
                wrong = self._transcript((id(mistake), name), check, edited)
                if (wrong.error is not None) != failed[check]:
                    return False
                if failed[check]:
                    right = self._transcript(None, check, self._grader.reference)
                    if not _same_replies(transcribe(check), wrong, right, mistake.within):
                        return False
        return True

    def _accounts_for(self, failed: Mapping[Check, bool], mistake: Mistake) -> bool:
        """Whether the student passes most of the checks that every form of the mistake passes.

        Code that is wrong everywhere is also wrong where a probe looks, whatever its bug.
        """
        unexplained = [check for check in failed if failed[check]]
        passed = len(failed) - len(unexplained)
        for name, files in forms(self._assignment, mistake, self._styles):
            with self._grader.open(encoded(files)) as edited:
                for check in list(unexplained):
                    if len(unexplained) <= passed:
                        return True
                    if self._transcript((id(mistake), name), check, edited).error is not None:
                        unexplained.remove(check)
        return len(unexplained) <= passed

    def _transcript(self, form: object, check: Check, runner: Runner) -> Transcript:
        if (form, check) not in self._transcripts:
            self._transcripts[form, check] = record(self._grader.suite, check, runner)
        return self._transcripts[form, check]

    def _shows(self, observed: Any, probe: Probe, mistake: Mistake) -> bool:
        """Whether the probe gives this on the reference with the mistake, and not without it."""
        if probe not in self._healthy:
            self._healthy[probe] = self._observe(probe, self._grader.reference)
        if alike(observed, self._healthy[probe], mistake.within):
            return False
        if id(mistake) not in self._symptoms:
            _, files = next(forms(self._assignment, mistake, self._styles))
            with self._grader.open(encoded(files)) as runner:
                self._symptoms[id(mistake)] = self._observe(probe, runner)
        return alike(observed, self._symptoms[id(mistake)], mistake.within)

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
