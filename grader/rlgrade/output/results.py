"""The formats of a result: the student's file, and the instructor's, which says more."""

import json
from dataclasses import dataclass
from typing import Any, Literal

import msgspec

from rlgrade.results import Result, for_student


@dataclass(frozen=True)
class Stored:
    # Of all that the result depends on. Empty if the result is not to be used again.
    fingerprint: str
    result: Result
    # Whether its failed questions have been through the explainer.
    explained: bool = False
    # The fingerprint of the attempt that it is of, where that is known.
    attempt: str | None = None
    format: Literal[1] = 1


class _Header(msgspec.Struct, frozen=True):
    format: Literal[1]
    assignment: str
    fingerprint: str


def encode_private(stored: Stored) -> bytes:
    return _json(msgspec.to_builtins(stored))


def decode_private(data: bytes) -> Stored | None:
    """Return None if the file is damaged or of another format."""
    try:
        return msgspec.json.decode(data, type=Stored)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return None


def encode_result(stored: Stored, assignment: str) -> bytes:
    result = stored.result
    fields = msgspec.to_builtins(for_student(result))
    for shown, question in zip(fields["questions"], result.questions, strict=True):
        shown.update(score=question.score, max=question.max)
    header = msgspec.to_builtins(_Header(1, assignment, stored.fingerprint))
    whole = {**header, "total": None if result.held else result.total, **fields}
    return msgspec.json.format(_json(whole), indent=1)


def decode_result(data: bytes) -> Stored | None:
    """Return None if the file is damaged or of another format."""
    try:
        header = msgspec.json.decode(data, type=_Header)
        return Stored(header.fingerprint, msgspec.json.decode(data, type=Result), explained=True)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return None


def _json(value: Any) -> bytes:
    # Students' text may hold anything, such as half of a surrogate pair.
    return json.dumps(value, ensure_ascii=False).encode(errors="replace")
