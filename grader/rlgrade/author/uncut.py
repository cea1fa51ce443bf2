"""Finds an answer that was not cut out of a file, by its markers or by its code."""

import ast
import difflib
import re
from collections.abc import Collection, Iterator, Mapping

from rlgrade.course import Assignment, read_text
from rlgrade.course.stubs import BEGIN, END, regions
from rlgrade.load.split import split

_EDGES = ("BEGIN", "BEGINS", "START", "STARTS", "END", "ENDS", "STOP")
_SECRETS = ("SOLUTION", "SOLN", "ANSWER", "HIDDEN", "SECRET", "YOUR", "STUDENT", "INSTRUCTOR")
_IN_PROSE = re.compile(r"\b(BEGIN|END)[ _-](SOLUTION|ANSWER|HIDDEN|MARK SCHEME)")
_GIVEN = re.compile(r"\b(given|provided)( to you| for you| code)?\s*([.:;,\"']|$)", re.I | re.M)
_TODO = "raise NotImplementedError"
# A smaller function, or one that computes nothing, is what any program might hold.
MIN_NODES = 16
_COMPUTING = (ast.BinOp, ast.AugAssign, ast.Compare, ast.For, ast.While, ast.comprehension)


def markers_left(name: str, text: str, questions: Collection[str] = ()) -> Iterator[str]:
    """Describe the first line that looks like the edge of an answer, in a file for students."""
    lines = text.split("\n")
    if name.endswith(".py"):
        suspects = _marker_comments(lines, questions)
    else:
        suspects = (index for index, line in enumerate(lines) if _IN_PROSE.search(line))
    if (index := next(suspects, None)) is not None:
        yield (
            f"{name} has `{lines[index].strip()[:80]}`, and what that marks is not cut out. Only "
            f"code between `{BEGIN}` and `{END}` is, and only in the `files` of assignment.toml."
        )


def _marker_comments(lines: list[str], questions: Collection[str]) -> Iterator[int]:
    definition = ""
    for index, line in enumerate(lines):
        if opening := re.match(r"(?:def|class) +(\w+)|\w", line):
            definition = opening[1] or ""
        code, _, comment = line.partition("#")
        if is_marker(comment, definition in questions):
            # Such words may well stand around a TODO, to show where the answer goes.
            beside = (_first_code(lines[index + 1 :]), _first_code(lines[index::-1]))
            if code.strip() or not any(each.startswith(_TODO) for each in beside):
                yield index


def is_marker(comment: str, in_question: bool) -> bool:
    words = [word for word in re.findall(r"[A-Z]+", comment.upper()) if word != "OF"]
    if not words:
        return False
    edge = words[0] in _EDGES or (len(words) <= 4 and any(word in _EDGES for word in words))
    if not (edge or comment.isupper() or len(words) == 1):
        return False
    secret = any(difflib.get_close_matches(word, _SECRETS, 1, 0.85) for word in words[:2])
    return secret or (in_question and edge and (comment.isupper() or words[0] == "BEGIN"))


def _first_code(lines: list[str]) -> str:
    return next((code for line in lines if (code := line.partition("#")[0].strip())), "")


def methods_left(name: str, stub: str, questions: Collection[str]) -> Iterator[str]:
    """Describe each public method of a question that has no TODO, and does not say it is given."""
    lines = stub.split("\n")
    for owner in split(lines)[0]:
        if not (isinstance(owner, ast.ClassDef) and owner.name in questions):
            continue
        for method in owner.body:
            if isinstance(method, ast.FunctionDef) and re.match(r"[^_]|__call__", method.name):
                source = "\n".join(lines[method.lineno - 2 : method.end_lineno])
                if _TODO not in source and _shape(method) and not _GIVEN.search(source):
                    yield (
                        f"{name} has {owner.name}.{method.name} written out. Put `{BEGIN}` and "
                        f"`{END}` around it, or the comment `# Given.` in it if students get it."
                    )


def secret_functions(assignment: Assignment) -> dict[str, str]:
    """The name of each function that students write, in any known solution, by its shape."""
    solved = {
        ".".join(region.owners)
        for name, text in assignment.reference.items()
        for region in regions(text, name)
    }
    alternatives = sorted((assignment.secret / "alternatives").rglob("*.py"))
    texts = [*assignment.reference.values(), *map(read_text, alternatives)]
    functions = (each for text in texts for each in _functions(split(text.split("\n"))[0]))
    return {shape: name for name, node in functions if name in solved and (shape := _shape(node))}


def functions_left(name: str, code: str, secret: Mapping[str, str]) -> Iterator[str]:
    """Describe each function that is a `secret` one, whatever its names and comments."""
    for own_name, node in _functions(split(code.split("\n"))[0]):
        if answer := secret.get(_shape(node)):
            yield f"{name} gives away {answer}: its {own_name} is the same code"


def _functions(body: list[ast.stmt], owner: str = "") -> Iterator[tuple[str, ast.FunctionDef]]:
    for node in body:
        if isinstance(node, ast.FunctionDef):
            yield owner + node.name, node
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield from _functions(node.body, f"{owner}{node.name}.")
        else:
            yield from _functions(
                [n for n in ast.iter_child_nodes(node) if isinstance(n, ast.stmt)]
            )


def _shape(function: ast.FunctionDef) -> str:
    """Its code with the names numbered, or "" if it is too plain to give anything away."""
    body = ast.Module(function.body[bool(ast.get_docstring(function)) :], [])
    nodes = [node for node in ast.walk(body) if not isinstance(node, ast.expr_context)]
    if len(nodes) < MIN_NODES or not any(isinstance(node, _COMPUTING) for node in nodes):
        return ""
    numbers: dict[str, int] = {}
    return re.sub(
        r"\bid='\w+'", lambda name: str(numbers.setdefault(name[0], len(numbers))), ast.dump(body)
    )
