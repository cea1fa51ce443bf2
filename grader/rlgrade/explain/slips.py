"""Names the slips that any assignment invites. The words hold nothing that student code chose."""

import ast
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from rlgrade.calls import wire
from rlgrade.errors import Failure
from rlgrade.explain.small_edits.function import Edit, Function, names_read
from rlgrade.explain.transcript import Transcript
from rlgrade.results import Diagnosis, Reason

OLD_STEP = Diagnosis(
    "old_gym_step",
    "`step` is read as in the old Gym",
    "Gymnasium's returns five things: observation, reward, terminated, truncated and info.",
)
OLD_RESET = Diagnosis(
    "old_gym_reset",
    "`reset` is read as in the old Gym",
    "Gymnasium's returns two things: the observation and info.",
)


def in_code(
    functions: Sequence[Function], reference: Sequence[Function], mend: Edit | None
) -> Iterator[Diagnosis]:
    """Slips that the student's `functions` show. `mend` is the edit that was found, if any."""
    # Of two definitions, the later counts.
    own = {function.name: function for function in functions}
    for right in reference:
        if right.name in own:
            yield from _signature(own[right.name], right)
    source = "\n".join(function.source for function in reference)
    for function in own.values():
        for line, slip in _old_gym(function, source):
            if not mend or (mend.function.name, mend.node.lineno) == (function.name, line):
                yield slip
    for right in reference:
        if mend and mend.function.name == right.name:
            yield from _unused(mend, right)


def in_reply(
    given: Transcript, right: Transcript, reference: Sequence[Function]
) -> Iterator[Diagnosis]:
    """Slips that the last call of a failed check shows. `right` is the reference's run of it."""
    if given.error is None or not 0 < len(given.calls) <= len(right.calls):
        return
    call, model = given.calls[-1], right.calls[len(given.calls) - 1]
    function = next((f for f in reference if call.asked and f.name == call.asked.function), None)
    mine, theirs = call.outcome, model.outcome
    if not function or isinstance(mine, wire.Raised) or isinstance(theirs, wire.Raised):
        return
    reason = given.error.reason if isinstance(given.error, Failure) else Reason.FORM
    if reason == Reason.CHANGED:
        for index, name in enumerate(function.parameters):
            if {index, name} & (mine.changes.keys() - theirs.changes.keys()):
                title = f"`{function.name}` changes its argument `{name}`"
                yield Diagnosis("changed_argument", title, "It is the caller's. Work on a copy.")
    elif reason == Reason.FORM and call.request == model.request:
        if mine.value is None and theirs.value is not None:
            title = f"`{function.name}` returns nothing"
            yield Diagnosis("no_return", title, "Does every path through it end in a `return`?")
        elif not _same_shape(mine.value, theirs.value):
            title = f"the result of `{function.name}` has the wrong shape"
            hint = f"It should be {_form(theirs.value)}. Compare yours with the docstring."
            yield Diagnosis("wrong_shape", title, hint)


def _signature(own: Function, right: Function) -> Iterator[Diagnosis]:
    mine, theirs = own.tree.args, right.tree.args
    if mine.vararg or mine.kwarg or own.decorated:
        return
    moved = any(
        a != b and a in right.parameters
        for a, b in zip(own.parameters, right.parameters, strict=False)
    )
    fewer = len(own.parameters) < len(right.parameters)
    more_needed = len(mine.args) - len(mine.defaults) > len(theirs.args) - len(theirs.defaults)
    if moved or fewer or more_needed:
        hint = f"The checks call it as the stub has it: {right.tree.name}({ast.unparse(theirs)})."
        yield Diagnosis("changed_signature", f"the parameters of `{own.name}` have changed", hint)


def _old_gym(function: Function, reference: str) -> Iterator[tuple[int, Diagnosis]]:
    """Only where the reference unpacks these calls, since a course may have its own `step`."""
    for node in function.statements():
        match node:
            case ast.Assign([ast.Tuple([_, _, _, _] as names)], ast.Call(ast.Attribute(_, "step"))):
                if _unpacks(reference, "step", 5) and not any(
                    isinstance(n, ast.Starred) for n in names
                ):
                    yield node.lineno, OLD_STEP
            case ast.Assign([ast.Name(name)], ast.Call(ast.Attribute(_, "reset"))):
                taken_apart = f"{name}[0]" in function.source or f"_ = {name}\n" in function.source
                if _unpacks(reference, "reset", 2) and not taken_apart:
                    yield node.lineno, OLD_RESET


def _unpacks(source: str, method: str, count: int) -> bool:
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Assign([ast.Tuple(names)], ast.Call(ast.Attribute(_, called))):
                if (called, len(names)) == (method, count):
                    return True
    return False


def _unused(mend: Edit, right: Function) -> Iterator[Diagnosis]:
    """An argument that the function never reads, until the edit that mends it."""
    gained = names_read(ast.parse(mend.source or "")) - names_read(mend.function.tree)
    for name in right.parameters:
        if name in gained and name in mend.function.parameters:
            title = f"`{right.name}` never uses its argument `{name}`"
            yield Diagnosis("unused_argument", title, "What does the docstring say that it is for?")


def _same_shape(given: Any, right: Any) -> bool:
    if isinstance(right, tuple):
        fits = isinstance(given, tuple | list) and len(given) == len(right)
        return fits and all(map(_same_shape, given, right))
    if isinstance(right, np.ndarray | float | int):
        try:
            return np.shape(given) == np.shape(right)
        except ValueError:
            return False  # Its rows differ in length.
    return True


def _form(value: Any) -> str:
    if isinstance(value, tuple):
        return f"{len(value)} things ({'; '.join(map(_form, value))})"
    if isinstance(value, np.ndarray) and value.ndim:
        return "an array with " + ("1 axis" if value.ndim == 1 else f"{value.ndim} axes")
    return "a single number" if np.isscalar(value) else f"a {type(value).__name__}"
