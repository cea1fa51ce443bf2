"""Submissions whose right score is known: the reference, its stubs, alternatives and mistakes."""

import ast
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from rlgrade.course import Assignment, read_text
from rlgrade.course.modules import forgetting
from rlgrade.course.stubs import make_stub
from rlgrade.errors import UserError
from rlgrade.explain.edits import apply_edit
from rlgrade.explain.naming import read_mistakes
from rlgrade.grade.job import Job
from rlgrade.load.needs import names_of
from rlgrade.mistakes import Mistake


@dataclass(frozen=True)
class Sample:
    name: str
    kind: Literal["right", "stub", "wrong"]
    files: Mapping[str, str]
    mistake: Mistake | None = None

    def job(self, seed: str) -> Job:
        return Job(self.name, {name: text.encode() for name, text in self.files.items()}, seed)


def stubs(assignment: Assignment) -> dict[str, str]:
    assignment.definitions  # noqa: B018  (a syntax error is reported here)
    return {
        name: make_stub(text, str(assignment.secret / name))
        for name, text in assignment.reference.items()
    }


def samples(assignment: Assignment) -> Iterator[Sample]:
    with forgetting(assignment.secret, assignment.public):
        mistakes = read_mistakes(assignment)
    yield Sample("reference", "right", assignment.reference)
    yield Sample("stubs", "stub", stubs(assignment))
    styles = _alternatives(assignment)
    for style, files in styles.items():
        yield Sample(f"alternative-{style}", "right", _completed(assignment, files))
    for mistake in mistakes:
        name = f"mistake-{mistake.question}-{mistake.name}"
        files = apply_edit(assignment.reference, mistake.edit, mistake.question, name)
        yield Sample(name, "wrong", files, mistake)
        for style, edit in mistake.restyled.items():
            if style not in styles:
                raise UserError(f"{name}: there is no alternative called {style}")
            files = apply_edit(styles[style], edit, mistake.question, f"{name}-in-{style}")
            yield Sample(f"{name}-in-{style}", "wrong", _completed(assignment, files), mistake)


def _alternatives(assignment: Assignment) -> dict[str, dict[str, str]]:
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


def _completed(assignment: Assignment, files: Mapping[str, str]) -> dict[str, str]:
    """Put the reference above each file that leaves a question out."""
    completed = dict(files)
    for name, reference in assignment.reference.items():
        text = files.get(name, "")
        if not _bound(text) >= set(assignment.questions_in(name)):
            completed[name] = f"{reference}\n\n{text}"
    return completed


def _bound(text: str) -> set[str]:
    return {name for node in ast.parse(text).body for name in names_of(node).binds}
