"""Runs checks on one runner, and words each outcome for the student."""

import builtins
from collections import Counter
from collections.abc import Callable, Iterable, Iterator

import pytest

from rlgrade.calls.runner import Runner
from rlgrade.check.suite import CannotRun, Suite
from rlgrade.errors import CallFailed, Failure, PartlyRight
from rlgrade.judge.checks import Check
from rlgrade.results import CheckResult, Reason

MAX_MESSAGE = 2000

# Hears of each failure, and may raise if the check itself is to blame.
Audit = Callable[[Check, BaseException], None]


def run_checks(
    suite: Suite,
    checks: Iterable[Check],
    runner: Runner,
    audit: Audit = lambda check, error: None,
    keep_going: bool = False,
) -> Iterator[tuple[Check, CheckResult]]:
    """Run the checks in order, as one pytest run would.

    A check that cannot be run raises CannotRun, or with `keep_going` gets a result that says so.
    """
    started: set[str] = set()
    time_outs: Counter[str] = Counter()
    failures = {}
    suite.finish()
    for check in checks:
        # An endless loop would cost the whole limit on every check. A question is given up at
        # its second time-out, or at its first if that was its first check.
        if time_outs[check.question] >= 2:
            yield check, _result(check, Failure(Reason.NOT_RUN, Reason.NOT_RUN))
            continue
        try:
            error = suite.run(check, runner)
        except CannotRun as cause:
            if not keep_going:
                raise
            error = Failure(f"This check {Reason.BROKEN}: {cause.why}", Reason.BROKEN)
        if error is not None:
            failures[check] = error
            if _reason(error) == Reason.TIME:
                time_outs[check.question] += 1 if check.question in started else 2
        started.add(check.question)
        yield check, _result(check, error)
    suite.finish()
    # Only now, since an audit runs checks too, which would end the fixtures that these share.
    for check, error in failures.items():
        audit(check, error)


def _result(check: Check, error: BaseException | None) -> CheckResult:
    known = (check.id, check.title, check.hidden, check.points)
    if error is None:
        return CheckResult(*known, passed=True)
    reason = _reason(error)
    message = str(error) or str(reason)
    if reason == Reason.FORM and not isinstance(error, Failure):
        message = f"your code {reason} ({type(error).__name__}: {message})"
    # Students' text may hold anything, such as half of a surrogate pair.
    message = message[:MAX_MESSAGE].encode(errors="replace").decode()
    share = error.share if isinstance(error, PartlyRight) else 0
    if check.hidden:
        return CheckResult(
            *known, False, reason, _guarded(error, reason), detail=message, share=share
        )
    comparison = error.comparison if isinstance(error, Failure) else None
    return CheckResult(*known, False, reason, message, comparison, share=share)


def _reason(error: BaseException) -> Reason:
    if isinstance(error, Failure):
        return error.reason
    if isinstance(error, AssertionError | pytest.fail.Exception):
        return Reason.WRONG
    # Anything else is the check tripping over a result, such as unpacking None.
    return Reason.FORM


def _guarded(error: BaseException, reason: Reason) -> str:
    """Word a hidden failure from fixed phrases, since student code could smuggle its inputs out."""
    if reason == Reason.RAISED and isinstance(error, CallFailed):
        kind = vars(builtins).get(error.error)
        if isinstance(kind, type) and issubclass(kind, BaseException):
            return f"your code raised {kind.__name__}"
    return str(reason) if reason == Reason.NOT_RUN else f"your code {reason}"
