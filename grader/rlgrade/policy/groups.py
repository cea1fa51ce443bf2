"""Tells which students went wrong in the same way."""

import hashlib
import re

from rlgrade.results import CheckResult, QuestionResult, Reason


def group_of(question: QuestionResult) -> str:
    """The name of the group that a failed question is in. Marks are stored under it."""
    missed = [check for check in question.checks if not check.passed]
    if question.mistake:
        return f"group {question.name} {question.mistake.name}"
    signs = [f"{check.id} {check.reason}" for check in missed] + [_symptom(missed[0])]
    digest = hashlib.sha256(ascii(signs).encode()).hexdigest()
    return f"group {question.name} {digest[:12]}"


def _symptom(check: CheckResult) -> str:
    """Code with one bug gives about the same wrong numbers, or raises the same exception."""
    message = check.detail or check.message
    if check.reason == Reason.RAISED:
        # The lines after the first say where in the student's file.
        return message.partition("\n")[0]
    if check.reason == Reason.WRONG:
        return re.sub(r"\d+\.\d+", lambda number: f"{float(number[0]):.2g}", message)
    return ""
