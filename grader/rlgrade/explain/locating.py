"""Finds a bug's line: one where a small edit makes all of the question's checks pass."""

import ast
import itertools
import time
from collections.abc import Iterator, Mapping, Sequence
from functools import cache

from rlgrade.explain.small_edits.every import all_edits, distinct
from rlgrade.explain.small_edits.function import Edit, Function, functions_for
from rlgrade.explain.small_edits.guide import Guide
from rlgrade.explain.small_edits.scope import Scope
from rlgrade.explain.solutions import Solutions
from rlgrade.explain.trials import ENDLESS, Survey, Trials, ran_out
from rlgrade.explain.variants import encoded
from rlgrade.grade.grader import Grader
from rlgrade.judge.checks import Check
from rlgrade.results import QuestionResult, Reason

# The budget of one question.
MAX_TRIES = 600
MAX_WORK = 400_000
# Only code that is slow between its steps, such as by sleeping, meets this.
BACKSTOP_SECONDS = 60
# More, for the likeliest of the tries that ran out of steps.
SLOW_TRIES = 5
# Edits are made of so many lines at most.
MAX_LINES = 150

# A check allows a try this many times the steps that it should need, and at least MIN_STEPS.
SLACK = 3
MIN_STEPS = 300
# Plain loops may take this many steps for one of the reference's, which may use arrays.
STYLE_FACTOR = 30


class Locator:
    def __init__(self, grader: Grader, solutions: Solutions) -> None:
        self._grader = grader
        self._solutions = solutions
        self._reference_steps = cache(self._count_reference_steps)

    def locate(
        self, question: QuestionResult, files: Mapping[str, bytes], seed: str
    ) -> Edit | None:
        """Return the first edit, in order of likelihood, that mends the question."""
        helpers = set(question.failed_helpers)
        functions = [f for f in functions_for(question.name, files) if f.owner not in helpers]
        lent = [f for name in sorted(helpers) for f in self._solutions.reference(name)]
        with self._grader.open_helped(files, helpers) as runner:
            trials = Trials(self._grader.suite, runner, functions, lent)
            right = self._reference_steps(question.name, seed)
            surveys = self._survey(trials, question, right)
            if not (failed := _failed(surveys)):
                return None
            suspects = frozenset.intersection(*(surveys[check].entered for check in failed))
            kinds = trials.kinds(failed[:1])
            edits = self._ranked(question.name, functions, suspects, kinds)
            return _search(trials, edits, surveys, _allowances(surveys, right))

    def _survey(
        self, trials: Trials, question: QuestionResult, right: Mapping[Check, int]
    ) -> dict[Check, Survey]:
        stuck = {c.id for c in question.checks if c.reason in (Reason.TIME, Reason.NOT_RUN)}
        passed = {check.id for check in question.checks if check.passed}
        surveys = {}
        for check, steps in right.items():
            allowed = SLACK * max(steps, MIN_STEPS) if check.id in stuck else ENDLESS
            surveys[check] = trials.survey(check, allowed)
            if not surveys[check].passed and not surveys[check].entered:
                return {}  # It fails where no edit can reach.
            if check.id in passed and not surveys[check].passed:
                return {}  # Grading loaded it in some other way, so this is not the same bug.
        return surveys

    def _ranked(
        self,
        question: str,
        functions: Sequence[Function],
        suspects: frozenset[tuple[Function, int]],
        kinds: Mapping[Function, Mapping[str, str]],
    ) -> Iterator[Edit]:
        entered = {function for function, _ in suspects}
        functions = [function for function in functions if function in entered]
        guide = Guide(functions, self._solutions.of(question))
        # The bug is not in a helper that passed its own checks, or that is the reference's.
        others = self._grader.assignment.questions.keys() - {question}
        given = {f.source for f in self._solutions.of(question)[0] if f.owner != question}
        edits: list[Edit] = []
        room = MAX_LINES
        for function in sorted(functions, key=lambda function: function.owner != question):
            suspect = function.owner not in others and function.source not in given
            if suspect and len(function.lines) <= room:
                room -= len(function.lines)
                scope = Scope(function, kinds[function], guide.attributes)
                lines = _lines_run(function, suspects)
                proposed = itertools.chain(all_edits(scope), guide.borrowed(scope))
                edits += (edit for edit in proposed if edit.words or edit.node.lineno in lines)
        return distinct(sorted(edits, key=lambda edit: edit.cost - guide.gain(edit)))

    def _count_reference_steps(self, question: str, seed: str) -> dict[Check, int]:
        checks = [check for check in self._grader.suite.checks if check.question == question]
        with self._grader.open(encoded(self._grader.assignment.reference)) as runner:
            trials = Trials(self._grader.suite, runner, self._solutions.of(question)[0])
            return {check: trials.survey(check, ENDLESS).steps for check in checks}


def _failed(surveys: Mapping[Check, Survey]) -> list[Check]:
    """The checks that the unedited code fails, the cheapest first."""
    return sorted((c for c in surveys if not surveys[c].passed), key=lambda c: surveys[c].work)


def _lines_run(function: Function, entered: frozenset[tuple[Function, int]]) -> set[int]:
    blocks = (
        getattr(node, field, None)
        for node in ast.walk(function.tree)
        for field in ("body", "orelse", "finalbody")
    )
    return {
        statement.lineno
        for block in blocks
        if isinstance(block, list) and block and (function, block[0].lineno) in entered
        for statement in block
    }


def _allowances(surveys: Mapping[Check, Survey], right: Mapping[Check, int]) -> dict[Check, int]:
    """The steps that each check should need once the bug is mended, with some slack."""
    ratios = [each.steps / max(right[check], 1) for check, each in surveys.items() if each.ended]
    ratio = min(max([1, *ratios]), STYLE_FACTOR)
    return {
        check: int(SLACK * max(each.steps, 0 if each.passed else ratio * right[check], MIN_STEPS))
        for check, each in surveys.items()
    }


def _search(
    trials: Trials,
    edits: Iterator[Edit],
    surveys: Mapping[Check, Survey],
    steps: Mapping[Check, int],
) -> Edit | None:
    def mends(edit: Edit, allowed: Mapping[Check, int]) -> bool:
        error = trials.failure(edit, surveys, allowed)
        if error is None:
            trials.restart()
            return trials.run(cheapest, edit, allowed[cheapest]).error is None
        if ran_out(error) and allowed is steps:
            slow.append(edit)
        return False

    cheapest = _failed(surveys)[0]
    slow: list[Edit] = []
    trials.work = 0
    deadline = time.monotonic() + BACKSTOP_SECONDS
    for edit in itertools.islice(edits, MAX_TRIES):
        if mends(edit, steps):
            return edit
        if time.monotonic() > deadline:
            return None
        if trials.work > MAX_WORK:
            break
    # Code that stops too soon gives no idea of how many steps it needs.
    generous = {
        check: max(count, min(STYLE_FACTOR * count, MAX_WORK // 2))
        for check, count in steps.items()
    }
    return next((edit for edit in slow[:SLOW_TRIES] if mends(edit, generous)), None)
