"""Grades a subclass with its parent's bug mended, where a small edit mends it.

The reference cannot stand in for a parent, since the subclass relies on the names of its data.
"""

import ast
import textwrap
from collections.abc import Mapping
from dataclasses import replace

from rlgrade.explain.locating import Locator
from rlgrade.explain.small_edits.function import Edit
from rlgrade.grade.grader import Grader
from rlgrade.grade.job import Job
from rlgrade.grade.round import inheritance_doubt
from rlgrade.load.places import from_notebook
from rlgrade.load.split import source_lines, split
from rlgrade.results import Result


def with_parents_mended(grader: Grader, locator: Locator, job: Job, result: Result) -> Result:
    """Settle each doubt that a failed parent has cast, if an edit makes that parent pass."""
    questions = {question.name: question for question in result.questions}
    doubts = list(result.doubts)
    for child in result.questions:
        for parent in child.failed_helpers:
            if (doubt := inheritance_doubt(child.name, parent)) not in doubts:
                continue
            grader.focus_on(job.files)
            if not (edit := locator.locate(questions[parent], job.files, job.seed)):
                continue
            again = grader.grade(replace(job, files=_edited(job.files, edit), only=(child.name,)))
            if again.held:
                continue
            checks = (
                replace(new, helped=True) if new.passed and not old.passed else old
                for old, new in zip(child.checks, again.questions[0].checks, strict=True)
            )
            questions[child.name] = replace(child, checks=tuple(checks))
            doubts.remove(doubt)
    return replace(result, questions=tuple(questions.values()), doubts=tuple(doubts))


def _edited(files: Mapping[str, bytes], edit: Edit) -> dict[str, bytes]:
    file = edit.function.file
    lines = source_lines(files[file])
    definitions = (
        node
        for statement in split(lines)[0]
        for node in ast.walk(statement)
        if isinstance(node, ast.FunctionDef) and node.lineno >= edit.function.first_line
    )
    node = min(definitions, key=lambda each: each.lineno)
    indent = lines[node.lineno - 1].partition("def")[0]
    lines[node.lineno - 1 : node.end_lineno] = [textwrap.indent(edit.source or "", indent)]
    # The text is UTF-8 now, and a coding declaration counts only on the first two lines.
    start = "" if from_notebook(files[file]) else "\n\n"
    return {**files, file: (start + "\n".join(lines)).encode()}
