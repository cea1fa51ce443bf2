"""The author's other solutions: the alternatives, and each form of a known mistake."""

import ast
from collections.abc import Iterator, Mapping
from pathlib import Path

from rlgrade.course import Assignment, read_text
from rlgrade.course.modules import import_file
from rlgrade.errors import UserError
from rlgrade.explain.edits import apply_edit
from rlgrade.load.needs import names_of
from rlgrade.mistakes import Mistake

MISTAKES = "mistakes.py"


def read_mistakes(assignment: Assignment) -> list[Mistake]:
    path = assignment.secret / MISTAKES
    mistakes = list(import_file(path, assignment.public).MISTAKES) if path.exists() else []
    for mistake in mistakes:
        if mistake.question not in {*assignment.questions, *assignment.dropped}:
            raise UserError(f"{path}: {mistake.name} is for {mistake.question}, no question here")
    return [mistake for mistake in mistakes if mistake.question in assignment.questions]


def forms(
    assignment: Assignment, mistake: Mistake, styles: Mapping[str, Mapping[str, str]]
) -> Iterator[tuple[str, dict[str, str]]]:
    """Yield the name and files of the reference with the mistake, then of each restyled form."""
    name = f"mistake-{mistake.question}-{mistake.name}"
    yield name, apply_edit(assignment.reference, mistake.edit, mistake.question, name)
    for style, edit in mistake.restyled.items():
        if style not in styles:
            raise UserError(f"{name}: there is no alternative called {style}")
        files = apply_edit(styles[style], edit, mistake.question, f"{name}-in-{style}")
        yield f"{name}-in-{style}", completed(assignment, files)


def encoded(files: Mapping[str, str]) -> dict[str, bytes]:
    return {name: text.encode() for name, text in files.items()}


def alternatives(assignment: Assignment) -> dict[str, dict[str, str]]:
    """The files of each style, which may leave questions out."""
    styles = {}
    for path in sorted((assignment.secret / "alternatives").glob("[!._]*")):
        if path.is_dir():
            files = sorted(path.rglob("*.py"))
            styles[path.name] = {f.relative_to(path).as_posix(): read_text(f) for f in files}
        elif path.suffix == ".py":
            styles[path.stem] = {_stub_for(assignment, path): read_text(path)}
    return styles


def _stub_for(assignment: Assignment, path: Path) -> str:
    """The stub of whose questions this file defines most."""
    try:
        defined = _bound(read_text(path))
    except SyntaxError as error:
        raise UserError(f"{path}, line {error.lineno}: {error.msg}") from error
    files = assignment.settings.files
    return max(files, key=lambda file: len(defined & set(assignment.questions_in(file))))


def completed(assignment: Assignment, files: Mapping[str, str]) -> dict[str, str]:
    """Put the reference above each file that leaves a question out."""
    whole = dict(files)
    for name, reference in assignment.reference.items():
        text = files.get(name, "")
        given = assignment.given.intersection(assignment.definitions[name])
        if not _bound(text) >= {*assignment.questions_in(name), *given}:
            whole[name] = f"{reference}\n\n{text}"
    return whole


def _bound(text: str) -> set[str]:
    return {name for node in ast.parse(text).body for name in names_of(node).binds}
