"""Words the values of a call, for an example or a report."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from rlgrade.calls import wire
from rlgrade.explain.transcript import Held, Reply, Request

MAX_NUMBERS = 200
MAX_TEXT = 2500


def inputs_text(request: Request, parameters: Sequence[str]) -> tuple[tuple[str, str], ...]:
    """Each argument's name and value. Those with nothing to show, as generators, are left out."""
    named = [*zip(parameters, request.args, strict=False), *request.kwargs.items()]
    shown = (each for each in named if not _is_opaque(each[1]))
    return tuple((name, _cut(_text(value))) for each in shown for name, value in _fields(*each))


def outcome_text(outcome: Reply, parameters: Sequence[str]) -> str:
    if isinstance(outcome, wire.Raised):
        return _cut(outcome.message)
    names: dict[int | str, str] = dict(enumerate(parameters))
    changes = [f"{names.get(key, key)} = {_text(new)}" for key, new in outcome.changes.items()]
    value = [] if changes and outcome.value is None else [_text(outcome.value)]
    return _cut("\n".join(value + changes))


def _is_opaque(value: Any) -> bool:
    return isinstance(value, Held) or (
        not dataclasses.is_dataclass(value) and " at 0x" in repr(value)
    )


def _fields(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if hasattr(value, "_asdict"):
        yield from ((f"{name}.{field}", part) for field, part in value._asdict().items())
    elif dataclasses.is_dataclass(value):
        yield from ((f"{name}.{f.name}", getattr(value, f.name)) for f in dataclasses.fields(value))
    else:
        yield name, value


def _text(value: Any) -> str:
    match value:
        case float() | np.floating():
            text = f"{value:.6g}"
            return f"{text}.0" if text.lstrip("-").isdigit() else text
        case np.ndarray():
            formatter: Any = {"float_kind": _text, "bool": str, "int_kind": str}
            return np.array2string(
                value, 88, separator=", ", formatter=formatter, threshold=MAX_NUMBERS
            )
        case np.generic():
            return repr(value.item())
        case list():
            return f"[{', '.join(map(_text, value))}]"
        case tuple():
            return f"({', '.join(map(_text, value))}{',' * (len(value) == 1)})"
        case dict():
            return (
                "{" + ", ".join(f"{_text(key)}: {_text(each)}" for key, each in value.items()) + "}"
            )
    # An address would differ from run to run.
    return f"a {type(value).__name__}" if " at 0x" in repr(value) else repr(value)


def _cut(text: str) -> str:
    text = text if len(text) <= MAX_TEXT else f"{text[:MAX_TEXT]} ..."
    return text.encode(errors="replace").decode()
