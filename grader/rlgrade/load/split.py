"""Splits a file into top-level statements, leaving out those with syntax errors."""

import ast
import bisect
import contextlib
import re

MAX_SYNTAX_ERRORS = 50


def source_lines(data: bytes) -> list[str]:
    # Bytes of another encoding are all but always in comments, where U+FFFD does no harm.
    return re.split(r"\r\n|\r|\n", data.decode("utf-8-sig", errors="replace"))


def split(lines: list[str]) -> tuple[list[ast.stmt], list[tuple[int, str]]]:
    """Return the statements that parse, and the line and message of each syntax error."""
    lines = list(lines)
    errors: list[tuple[int, str]] = []
    cut_at = None
    while len(errors) < MAX_SYNTAX_ERRORS:
        try:
            return [part for node in _parse(lines) for part in _one_import_each(node)], errors
        except SyntaxError as error:
            line = min(error.lineno or 1, len(lines))
            start, end = _broken_statement(lines, line - 1)
            # What is left of a statement after a cut, such as its `else:`, is no new error.
            if start != cut_at or re.match(r"(def|class|import|from)\b|@", lines[start]):
                errors.append((line, error.msg))
            if not any(lines[start:end]):
                break
            lines[start:end] = [""] * (end - start)
            cut_at = end
    return [], errors


def _parse(lines: list[str]) -> list[ast.stmt]:
    text = "\n".join(lines).replace("\0", "\ufffd")
    try:
        return ast.parse(text).body
    except IndentationError:
        # A stub's spaces and an editor's tabs, mixed: use the width at which they line up.
        for width in (4, 8, 2) if "\t" in text else ():
            with contextlib.suppress(SyntaxError):
                return ast.parse(text.expandtabs(width)).body
        raise


def _broken_statement(lines: list[str], index: int) -> tuple[int, int]:
    """Return the range of lines of the statement that causes the error reported at `index`.

    It starts at the last unindented line before which the file parses. That can be far above
    the report: an unclosed docstring is noticed only in the next function.
    """
    starts = [0, *(i for i, line in enumerate(lines) if i and re.match(r"[^\s#]", line))]
    position = bisect.bisect_right(starts, index) - 1
    while position > 0 and not _parses(lines[: starts[position]]):
        position -= 1
    return starts[position], [*starts, len(lines)][position + 1]


def _parses(lines: list[str]) -> bool:
    try:
        _parse(lines)
    except SyntaxError:
        return False
    return True


def _one_import_each(node: ast.stmt) -> list[ast.stmt]:
    """`import torch, numpy` becomes two statements, so that each fails alone."""
    parts: list[ast.stmt]
    match node:
        case ast.Import(names):
            parts = [ast.Import([name]) for name in names]
        case ast.ImportFrom(module, names, level):
            parts = [ast.ImportFrom(module, [name], level) for name in names]
        case _:
            return [node]
    return [ast.copy_location(part, node) for part in parts]
