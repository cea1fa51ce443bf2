"""Makes small edits of one right solution, and finds the wrong ones that the checks let pass."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rlgrade.author.variations import variations
from rlgrade.calls import wire
from rlgrade.course.modules import import_file
from rlgrade.course.seed import derive
from rlgrade.explain.showing import inputs_text, outcome_text
from rlgrade.explain.small_edits.every import all_edits, distinct
from rlgrade.explain.small_edits.function import Edit, Function, functions_for
from rlgrade.explain.small_edits.scope import Scope
from rlgrade.explain.transcript import Reply, Request, alike, repeat
from rlgrade.explain.trials import ENDLESS, Trials, ran_out
from rlgrade.explain.variants import encoded
from rlgrade.grade.grader import Grader

CONTRACTS = "contracts.py"
OTHER_SEEDS = 6
VARIATIONS = 120
# The work that an original may spend on its checks' inputs, and again on varied ones.
INPUT_WORK = 40_000
# A mutant that takes this many times the steps of its original counts as endless.
SLOWER = 10
MIN_STEPS = 1000
# Right solutions must agree more closely than a mutant must differ: (absolute, relative).
AGREE = (1e-4, 1e-4)
DIFFER = (1e-2, 1e-2)


@dataclass(frozen=True)
class Tally:
    mutants: int
    # Those that pass every check, and on which no case was found wrong.
    harmless: tuple[str, ...] = ()
    # Those that pass every check and are wrong, each with the evidence.
    holes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Mutation:
    """A task for a worker: try `count` mutants of a question, in one of the right `styles`."""

    question: str
    style: str
    styles: Mapping[str, Mapping[str, str]]
    # The source of each function that the stubs give whole.
    given: frozenset[str]
    seed: str
    count: int

    def __call__(self, grader: Grader) -> Tally:
        grader.use_seed(self.seed)
        files = encoded(self.styles[self.style])
        with grader.open(files) as runner:
            functions = functions_for(self.question, files)
            trials = Trials(grader.suite, runner, functions)
            return _Search(self, grader, trials, functions).tally()


class _Search:
    def __init__(
        self, task: Mutation, grader: Grader, trials: Trials, functions: Sequence[Function]
    ) -> None:
        self._task = task
        self._grader = grader
        self._trials = trials
        self._functions = functions
        self._rng = np.random.default_rng(derive(task.seed, f"{task.question}/{task.style}"))
        checks = [check for check in grader.suite.checks if check.question == task.question]
        self._surveys = {check: trials.survey(check, ENDLESS) for check in checks}
        self._steps = {c: SLOWER * each.steps + MIN_STEPS for c, each in self._surveys.items()}
        self._seconds = max(check.seconds for check in checks)

    def tally(self) -> Tally:
        if not all(survey.passed for survey in self._surveys.values()):
            return Tally(0)  # Plain `verify` reports that.
        mutants = list(itertools.islice(self._mutants(), self._task.count))
        survivors = [edit for edit in mutants if self._failure(edit) is None]
        evidence = dict(self._on_other_inputs(survivors)) if survivors else {}
        evidence |= self._under_other_seeds([edit for edit in survivors if edit not in evidence])
        return Tally(
            len(mutants),
            tuple(self._name(edit) for edit in survivors if edit not in evidence),
            tuple(f"{self._name(edit)}\n{text}" for edit, text in evidence.items()),
        )

    def _mutants(self) -> Iterator[Edit]:
        """All of them, in a random order that favours likely slips."""
        kinds = self._trials.kinds(list(self._surveys))
        others = self._grader.assignment.questions.keys() - {self._task.question}
        edits = [
            edit
            for function in self._functions
            if kinds[function] and function.owner not in others
            if function.source not in self._task.given
            for edit in all_edits(Scope(function, kinds[function]))
        ]
        # People leave things out far more often than they add them.
        rarity = [1.5 * edit.cost + 2 * edit.adds for edit in edits]
        waits = self._rng.exponential(size=len(edits)) * np.exp(rarity)
        return distinct(edits[index] for index in np.argsort(waits))

    def _failure(self, edit: Edit | None) -> BaseException | None:
        return self._trials.failure(edit, self._surveys, self._steps)

    def _under_other_seeds(self, survivors: Sequence[Edit]) -> dict[Edit, str]:
        found: dict[Edit, str] = {}
        for number in range(OTHER_SEEDS if survivors else 0):
            self._grader.use_seed(f"{self._task.seed}/{number}")
            for edit in (edit for edit in survivors if edit not in found):
                error = self._failure(edit)
                if error is not None and not ran_out(error) and self._failure(None) is None:
                    found[edit] = f"It passes or fails with the course seed. Under another: {error}"
        return found

    def _on_other_inputs(self, survivors: Sequence[Edit]) -> Iterator[tuple[Edit, str]]:
        runs = [self._trials.run(check, None, ENDLESS) for check in self._surveys]
        seen = [
            request
            for run in runs
            for call in run.calls
            if (request := call.asked) and request.function == self._task.question
            # A loop over an environment is slow, and has few inputs that could vary.
            if request.repeatable and not any(hasattr(value, "step") for value in request.args)
        ]
        reference = functions_for(self._task.question, encoded(self._grader.assignment.reference))
        function = next((each for each in reference if each.name == self._task.question), None)
        if not seen or function is None:
            return
        allowed = self._contract()
        varied = itertools.islice(variations(seen, self._rng), VARIATIONS)
        cases = list(self._answers(each for each in varied if allowed(*each.args, **each.kwargs)))
        accepted = list(self._answers(seen))
        for edit in survivors:
            # If the checks accepted other numbers from it, other numbers prove nothing.
            exact = all(not r.random and alike(self._call(edit, r), o, *AGREE) for r, o in accepted)
            for request, right in cases:
                given = self._call(edit, request)
                broken = given is not None and not _is_finite(given)
                differs = exact and _is_finite(given) and not alike(given, right, *DIFFER)
                if (broken or differs) and self._others_agree(request, right, exactly=not broken):
                    yield edit, _case_text(request, given, right, function.parameters)
                    break

    def _answers(self, requests: Iterable[Request]) -> Iterator[tuple[Request, Reply | None]]:
        """The unedited code's results, where they are finite, until the work is spent."""
        limit = self._trials.work + INPUT_WORK
        for request in requests:
            if self._trials.work > limit:
                return
            if _is_finite(right := self._call(None, request)):
                yield request, right

    def _contract(self) -> Callable[..., Any]:
        assignment = self._grader.assignment
        path = assignment.secret / CONTRACTS
        rules = vars(import_file(path, assignment.public)) if path.exists() else {}
        return rules.get(self._task.question, lambda *args, **kwargs: True)

    def _call(self, edit: Edit | None, request: Request) -> Reply | None:
        return self._trials.call(request, edit, max(self._steps.values()), self._seconds)

    def _others_agree(self, request: Request, right: Reply | None, exactly: bool) -> bool:
        for files in self._task.styles.values():
            with self._grader.open(encoded(files)) as runner:
                other = repeat(request, runner, self._seconds)
            if not _is_finite(other) or (exactly and not alike(other, right, *AGREE)):
                return False
        return True

    def _name(self, edit: Edit) -> str:
        return f"{self._task.style}, {edit.function.name}: {edit}"


def _case_text(request: Request, given: Any, right: Any, parameters: Sequence[str]) -> str:
    lines = [f"{name} = {text}" for name, text in inputs_text(request, parameters)]
    lines += [f"It gives {outcome_text(given, parameters)}"]
    return "\n".join([*lines, f"Every right solution gives {outcome_text(right, parameters)}"])


def _is_finite(value: Any) -> bool:
    match value:
        case wire.Returned(value=result, changes=changes):
            return all(_is_finite(each) for each in (result, changes) if each is not None)
        case np.ndarray() | float():
            return bool(np.isfinite(value).all())
        case list() | tuple() | dict():
            parts = value.values() if isinstance(value, dict) else value
            return all(_is_finite(each) for each in parts if each is not None)
    return value is not None and not isinstance(value, wire.Raised)
