"""Splits a file into top-level statements, leaving out those with syntax errors."""

import ast
import bisect
import codecs
import contextlib
import re
import tokenize

TOO_DEEP = "too long or too deeply nested for Python to read"
# An unclosed bracket sends the search for its end through the rest of the file. This bounds
# the characters that all such searches may read.
MAX_SEARCHED = 8 * 2**20

_UNFINISHED = re.compile("never closed|unterminated triple|unexpected EOF")
_CLAUSE = re.compile(r"(else|elif|except|finally)\b.*[:(]")
_DEFINITION = re.compile(r"(def|class|async)\b|@")


def source_lines(data: bytes) -> list[str]:
    # Bytes of another encoding are all but always in comments, where U+FFFD does no harm.
    return text_lines(data.decode(_declared_encoding(data), errors="replace"))


def text_lines(text: str) -> list[str]:
    # JSON, and a few encodings, can hold half of a surrogate pair. Python source cannot.
    return re.split(r"\r\n|\r|\n", text.encode(errors="replace").decode().removeprefix("\ufeff"))


def _declared_encoding(data: bytes) -> str:
    """What a byte-order mark or a coding comment says. Without either, Python source is UTF-8."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    head = iter(re.sub(rb"[\x80-\xff]", b"?", data[:4096]).splitlines())
    with contextlib.suppress(SyntaxError, LookupError, ValueError):
        encoding, _ = tokenize.detect_encoding(lambda: next(head, b""))
        # The comment was read as ASCII, so it cannot be true of an encoding that is unlike it.
        if b"coding".decode(encoding, errors="replace") == "coding":
            return encoding
    return "utf-8"


def split(lines: list[str]) -> tuple[list[ast.stmt], list[tuple[int, str]]]:
    """Return the statements that parse, and the line and message of each syntax error."""
    errors: list[tuple[int, str]] = []
    try:
        nodes = _parse(lines)
    except SyntaxError:
        nodes, errors = _Pieces(lines).parse()
    return [part for node in nodes for part in _one_import_each(node)], errors


class _Pieces:
    """A file cut at each unindented line, since any of those may start a statement."""

    def __init__(self, lines: list[str]) -> None:
        self._lines = lines
        self._starts = [0]
        self._searched = 0
        decorated = lines[0].startswith("@")
        for index, line in enumerate(lines):
            if index and re.match(r"[^\s#]", line) and not _CLAUSE.match(line):
                if not (decorated and _DEFINITION.match(line)):
                    self._starts.append(index)
                decorated = line.startswith("@") or (decorated and line.startswith(")"))
        self._count = len(self._starts)
        self._starts.append(len(lines))

    def parse(self) -> tuple[list[ast.stmt], list[tuple[int, str]]]:
        nodes: list[ast.stmt] = []
        errors: list[tuple[int, str]] = []
        first, after_error = 0, False
        while first < self._count:
            last, outcome = self._statements_from(first)
            if not isinstance(outcome, SyntaxError):
                nodes += outcome
                first, after_error = last, False
                continue
            line = self._starts[last]
            line = min(line, self._starts[first] + (outcome.lineno or line))
            broken, before = self._broken_piece(first, line)
            nodes += before
            # What is left of a broken statement, or more pasted output, is no new error.
            opening = self._lines[self._starts[broken]]
            if before or not after_error or re.match(r"(def|class|import|from)\b|@", opening):
                errors.append((line if outcome.lineno else self._starts[broken] + 1, outcome.msg))
            first, after_error = broken + 1, True
        return nodes, errors

    def _statements_from(self, first: int) -> tuple[int, list[ast.stmt] | SyntaxError]:
        """Parse one piece, and more of them for as long as a bracket or a string is open."""
        last = first + 1
        while isinstance(outcome := self._try(first, last), SyntaxError):
            unfinished = _UNFINISHED.search(outcome.msg)
            if not unfinished or last == self._count or self._searched > MAX_SEARCHED:
                break
            last = min(first + 2 * (last - first), self._count)
        return last, outcome

    def _broken_piece(self, first: int, line: int) -> tuple[int, list[ast.stmt]]:
        """Return the piece that causes the error at `line`, and the statements before it.

        It can be far above that line: an unclosed docstring is noticed only in the next function.
        """
        for piece in range(bisect.bisect_left(self._starts, line) - 1, first, -1):
            if self._searched > MAX_SEARCHED:
                break
            if not isinstance(before := self._try(first, piece), SyntaxError):
                return piece, before
        return first, []

    def _try(self, first: int, last: int) -> list[ast.stmt] | SyntaxError:
        lines = self._lines[self._starts[first] : self._starts[last]]
        if last > first + 1:
            self._searched += len(lines) + sum(map(len, lines))
        try:
            return [ast.increment_lineno(node, self._starts[first]) for node in _parse(lines)]
        except SyntaxError as error:
            return error


def _parse(lines: list[str]) -> list[ast.stmt]:
    text = "\n".join(lines).replace("\0", "\ufffd")
    try:
        return ast.parse(text).body
    except IndentationError:
        # A stub's spaces and an editor's tabs, mixed: use the width at which they line up.
        for width in (4, 8, 2) if "\t" in text else ():
            with contextlib.suppress(SyntaxError, RecursionError, MemoryError):
                return ast.parse(text.expandtabs(width)).body
        raise
    except (RecursionError, MemoryError):
        raise SyntaxError(TOO_DEEP) from None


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
