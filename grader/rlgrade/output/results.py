"""The format of a result file."""

import json
from typing import Literal

import msgspec

from rlgrade.results import Result, Status, for_student


class Header(msgspec.Struct, frozen=True):
    format: Literal[1]
    assignment: str
    # Of all that the verdict depends on. Empty if the verdict is not to be used again.
    fingerprint: str


def encode_result(result: Result, assignment: str, fingerprint: str) -> bytes:
    header = Header(1, assignment, "" if result.status == Status.FAULT else fingerprint)
    fields = msgspec.to_builtins(for_student(result))
    for stored, question in zip(fields["questions"], result.questions, strict=True):
        stored.update(score=question.score, max=question.max)
    total = result.total if result.status.scored else None
    whole = {**msgspec.to_builtins(header), "total": total, **fields}
    return json.dumps(whole, ensure_ascii=False, indent=1).encode(errors="replace")


def decode_result(data: bytes) -> tuple[str, Result] | None:
    """Return the fingerprint and the result, unless the file is damaged or of another format."""
    try:
        header = msgspec.json.decode(data, type=Header)
        return header.fingerprint, msgspec.json.decode(data, type=Result)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return None
