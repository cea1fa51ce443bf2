"""A made-up class, built from an assignment's own reference, alternatives and mistakes."""

import ast
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from rlgrade.author.samples import Sample, samples
from rlgrade.course import Assignment
from rlgrade.stubs import BEGIN, END

MISTAKES_SHOWN = 12


def write_class(assignment: Assignment, folder: Path) -> None:
    """Write a folder or zip for each student, named for what it shows."""
    for student, files in _students(assignment):
        if student.endswith(".zip"):
            with zipfile.ZipFile(folder / student, "w") as archive:
                for name, text in files.items():
                    archive.writestr(name, text)
            continue
        (folder / student).mkdir()
        for name, text in files.items():
            (folder / student / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / student / name).write_bytes(text.encode())


def _students(assignment: Assignment) -> Iterator[tuple[str, Mapping[str, str]]]:
    every = list(samples(assignment))
    by_name: dict[str, Sample] = {}
    for sample in every:
        if sample.mistake:
            by_name.setdefault(sample.mistake.name, sample)
    wrong = list(by_name.values())
    shown = wrong[:: max(len(wrong) // MISTAKES_SHOWN, 1)][:MISTAKES_SHOWN]
    for sample in [*(each for each in every if not each.mistake), *shown]:
        yield sample.name, {name: _unmarked(text) for name, text in sample.files.items()}

    right = assignment.reference
    question = assignment.order[-1]
    file = next(name for name in right if question in assignment.definitions[name])
    unruly = {
        "prints-a-lot": _inserting(right[file], question, "print('x' * 10**6)"),
        "endless-loop": _inserting(right[file], question, "while True: pass"),
        "crashes": _inserting(right[file], question, "import os; os._exit(0)"),
        "syntax-error": _inserting(right[file], question, "if True"),
        "top-level-code": f"import no_such_module\n{right[file]}\ninput('Press enter')\n",
        "tabs-bom-crlf": "\ufeff" + right[file].replace("    ", "\t").replace("\n", "\r\n"),
    }
    for name, text in unruly.items():
        yield f"unruly-{name}", {key: _unmarked(x) for key, x in {**right, file: text}.items()}
    renamed = {f"hw/{name.replace('.py', ' (1).py')}": text for name, text in right.items()}
    yield "unruly-renamed-and-zipped.zip", {**renamed, f"__MACOSX/hw/._{file}": "junk"}
    yield "unruly-two-versions", {**right, f"old/{file}": unruly["crashes"]}
    yield "unruly-empty-file", {file: ""}


def _unmarked(text: str) -> str:
    return "".join(line for line in text.splitlines(True) if line.strip() not in (BEGIN, END))


def _inserting(text: str, question: str, statement: str) -> str:
    """Put a statement at the start of the question's first solution."""
    lines = text.split("\n")
    node = next(node for node in ast.parse(text).body if getattr(node, "name", None) == question)
    at = next(index for index in range(node.lineno, len(lines)) if lines[index].strip() == BEGIN)
    lines.insert(at, lines[at].replace(BEGIN, statement))
    return "\n".join(lines)
