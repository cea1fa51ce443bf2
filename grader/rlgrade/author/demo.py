"""A made-up class, built from an assignment's own reference, alternatives and mistakes."""

import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from rlgrade.author.samples import Sample, samples
from rlgrade.course import Assignment
from rlgrade.course.stubs import BEGIN, regions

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
        yield sample.name, sample.files

    right, question = assignment.reference, assignment.order[-1]
    file = assignment.settings.files[0]
    crashing = inserting(assignment, question, "import os; os._exit(0)")
    renamed = {f"hw/{name.replace('.py', ' (1).py')}": text for name, text in right.items()}
    windows = "\ufeff" + right[file].replace("    ", "\t").replace("\n", "\r\n")
    unruly = {
        "prints-a-lot": inserting(assignment, question, "print('x' * 10**6)"),
        "endless-loop": inserting(assignment, question, "while True: pass"),
        "crashes": crashing,
        "syntax-error": inserting(assignment, question, "if True"),
        "top-level-code": {**right, file: f"import nowhere\n{right[file]}\ninput('Press enter')"},
        "tabs-bom-crlf": {**right, file: windows},
        "renamed-and-zipped.zip": {**renamed, f"__MACOSX/hw/._{file}": "junk"},
        "two-versions": {**right, **{f"old/{name}": text for name, text in crashing.items()}},
        "empty-file": {file: ""},
    }
    for name, files in unruly.items():
        yield f"unruly-{name}", files


def inserting(assignment: Assignment, question: str, statement: str) -> dict[str, str]:
    """Return the reference, with a statement at the start of the question's first solution."""
    file = next(name for name, names in assignment.definitions.items() if question in names)
    text = assignment.reference[file]
    # A value that a solution only changes has none of its own.
    found = regions(text, file)
    at = next((each for each in found if question in each.names), found[-1]).begin
    lines = text.split("\n")
    lines[at] = lines[at].replace(BEGIN, statement)
    return {**assignment.reference, file: "\n".join(lines)}
