"""Finds a case to show: a failed hidden check runs again, on public seeds, in new processes."""

import pickle
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from rlgrade.calls import wire
from rlgrade.course.seed import PUBLIC_SEED
from rlgrade.errors import Failure
from rlgrade.explain.showing import MAX_TEXT, inputs_text, outcome_text
from rlgrade.explain.solutions import Solutions
from rlgrade.explain.transcript import (
    SINGLE_PRECISION,
    Call,
    Reply,
    Request,
    Transcript,
    alike,
    record,
    repeat,
)
from rlgrade.grade.grader import Grader
from rlgrade.judge.checks import Check
from rlgrade.judge.expect import numbers
from rlgrade.results import Example, Reason

SEEDS = [f"{PUBLIC_SEED} example {number}" for number in range(4)]
MAX_CHECKS = 4
# How far back from the failure the wrong reply is looked for.
MAX_CALLS = 20


class ExampleFinder:
    """Student code runs with its own helpers here: it could print those of the reference."""

    def __init__(self, grader: Grader, solutions: Solutions, files: Mapping[str, bytes]) -> None:
        self._grader = grader
        self._solutions = solutions
        self._files = files

    def find(self, failed: Sequence[Check]) -> Example | None:
        """Return the smallest case. The grader must be on the course seed, and is left off it."""
        grader = self._grader
        runs = {check: record(grader.suite, check, grader.reference) for check in failed}
        hidden = {_key(call.asked) for run in runs.values() for call in run.calls if call.asked}
        smallest = sorted(failed, key=lambda check: _size(runs[check]))[:MAX_CHECKS]
        for seed in SEEDS:
            grader.use_seed(seed)
            found = [
                each for check in smallest for each in self._examples(check, runs[check], hidden)
            ]
            if found:
                return min(found, key=lambda each: (not each.expected, len(str(each.inputs))))
        return None

    def _examples(self, check: Check, secret: Transcript, hidden: set[bytes]) -> Iterator[Example]:
        """`hidden` are the calls that the course seed makes. Literal ones recur under any seed."""
        with self._grader.open(self._files) as runner:
            run = record(self._grader.suite, check, runner)
        if run.error is None:
            return
        # The message of a plain `assert` quotes the check's code, and others quote the student's.
        worded = isinstance(run.error, Failure) and run.error.reason == Reason.WRONG
        message = str(run.error)[:MAX_TEXT].encode(errors="replace").decode() if worded else ""
        reference = {each.name: each for each in self._solutions.reference(check.question)}
        parameters = reference[check.question].parameters if check.question in reference else []
        own = [call for call in run.calls if call.asked and call.asked.function == check.question]
        last = own[-1].asked if own and parameters else None
        if last and last.repeatable and not last.random:
            if any(call.asked and _key(call.asked) in hidden for call in run.calls):
                message = ""
            for call in reversed(own[-MAX_CALLS:]):
                if example := self._of_call(check, call, parameters, hidden, message):
                    yield example
                    return
        if message and not self._ignores_seed(check, secret):
            inputs = inputs_text(last, parameters) if last else ()
            yield Example(check.title, message, check.question if inputs else "", inputs)

    def _of_call(
        self, check: Check, call: Call, parameters: Sequence[str], hidden: set[bytes], message: str
    ) -> Example | None:
        request = call.asked
        if not request or not request.repeatable or _key(request) in hidden:
            return None
        right = self._right(request, check)
        if not isinstance(right, wire.Returned) or _same(call.outcome, right):
            return None
        given = self._given(request, check)
        if given is None or not _same(given, call.outcome):
            return None
        if one_row := self._one_row(request, given, right, check):
            (request, given, right), message = one_row, ""
        if np.isscalar(right.value):
            message = ""  # It would only repeat the two numbers.
        texts = (outcome_text(outcome, parameters) for outcome in (given, right))
        return Example(
            check.title, message, request.function, inputs_text(request, parameters), *texts
        )

    def _one_row(
        self, request: Request, given: Reply, right: wire.Returned, check: Check
    ) -> tuple[Request, Reply, wire.Returned] | None:
        """Cut a batch down to its worst row, if both sides give that row the same result alone."""
        if isinstance(given, wire.Raised) or not _is_batch(right.value):
            return None
        try:
            values = numbers(given.value, right.value.shape)
        except Failure:
            return None
        rows = len(right.value)
        gaps = np.abs(values - right.value).reshape(rows, -1).max(axis=1)
        row = slice(worst := int(gaps.argmax()), worst + 1)
        args = tuple(_cut_rows(value, rows, row) for value in request.args)
        small = Request(request.function, args, request.kwargs)
        mine, theirs = wire.Returned(given.value[row]), wire.Returned(right.value[row])
        if _same(self._right(small, check), theirs) and _same(self._given(small, check), mine):
            return small, mine, theirs
        return None

    def _right(self, request: Request, check: Check) -> Reply | None:
        return repeat(request, self._grader.reference, check.seconds)

    def _given(self, request: Request, check: Check) -> Reply | None:
        """From a process that has seen this call alone, and so can pass on nothing else."""
        with self._grader.open(self._files) as runner:
            return repeat(request, runner, check.seconds)

    def _ignores_seed(self, check: Check, secret: Transcript) -> bool:
        """Whether the check's case is the hidden one itself, going by the reference's replies."""
        public = record(self._grader.suite, check, self._grader.reference)
        ours, theirs = ([call.outcome for call in run.calls] for run in (public, secret))
        return alike(ours, theirs, 0)


def _same(a: Reply | None, b: Reply | None) -> bool:
    return alike(a, b, 1e-9, SINGLE_PRECISION)


def _size(run: Transcript) -> float:
    return sum(len(call.request) + len(call.reply) for call in run.calls) / max(len(run.calls), 1)


def _key(request: Request) -> bytes:
    return pickle.dumps(request)


def _is_batch(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind == "f" and value.size > 1


def _cut_rows(value: Any, rows: int, row: slice) -> Any:
    if hasattr(value, "_make"):
        return value._make(_cut_rows(field, rows, row) for field in value)
    return value[row] if isinstance(value, np.ndarray) and value.shape[:1] == (rows,) else value
