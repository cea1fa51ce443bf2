"""Finds the code that a student means: in the stubs, or in a notebook. The rule is grading's."""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import click
import msgspec

from rlgrade.check.ranking import leaders
from rlgrade.course import Assignment, read_text
from rlgrade.errors import Ungradable
from rlgrade.load.cells import DEFINES
from rlgrade.load.notebooks import as_stub, read_script
from rlgrade.results import Reason, Result, Status

# Says what was handed out, since the student's own files no longer do.
RELEASED = "kit/released.json"
TRIAL_SECONDS = 120


class _Released(msgspec.Struct):
    format: int
    digests: list[str]


@dataclass(frozen=True)
class _Version:
    """The stubs, or a notebook."""

    name: str
    digest: str
    # What stands in for each stub, if it is a notebook.
    code: str | None = None


def released_record(assignment: Assignment) -> bytes:
    """The contents of RELEASED, for an assignment that nobody has worked on."""
    return msgspec.json.encode(_Released(1, [each.digest for each in _versions(assignment)]))


def code_folder(assignment: Assignment) -> Path:
    """Return the folder to load the stubs from, and say so if that is a choice."""
    versions = list(_versions(assignment))
    untouched = _untouched(assignment)
    worked_on = [each for each in versions if each.digest not in untouched] or versions[:1]
    if not worked_on:
        return assignment.public
    chosen, remark = _choose(assignment, worked_on) if worked_on[1:] else (worked_on[0], "")
    if chosen.code is not None:
        click.echo(f"Using {chosen.name} as last saved.{remark}", err=True)
    elif remark:
        click.echo(f"Using {chosen.name}.{remark}", err=True)
    return _folder_of(chosen, assignment, assignment.public / ".rlgrade" / "notebook")


def _versions(assignment: Assignment) -> Iterator[_Version]:
    stubs = assignment.settings.files
    texts = {
        stub: read_text(path) for stub in stubs if (path := assignment.public / stub).is_file()
    }
    if texts:
        yield _Version(" and ".join(stubs), _digest("\0".join(texts.values())))
    texts = dict.fromkeys(stubs, "") | texts
    for path in sorted(assignment.public.glob("[!.]*.ipynb")):
        try:
            data = path.read_bytes()
            cells = read_script(path.name, data, stubs).code
        except (Ungradable, OSError) as error:
            click.echo(f"Not using the notebook: {error}", err=True)
            continue
        if assignment.original or assignment.questions.keys() & DEFINES.findall(cells):
            code = as_stub(path.name, data, texts, assignment.questions, assignment.original).code
            yield _Version(path.name, _digest(cells), code)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _untouched(assignment: Assignment) -> list[str]:
    try:
        data = (assignment.public / RELEASED).read_bytes()
        return msgspec.json.decode(data, type=_Released).digests
    except (OSError, msgspec.DecodeError):
        return []  # Then every version is run, and the untouched ones lose.


def _choose(assignment: Assignment, versions: list[_Version]) -> tuple[_Version, str]:
    """Return the version that is ahead, and what to say of the others."""
    with ThreadPoolExecutor(2) as pool:
        results = dict(pool.map(lambda each: (each, _try(each, assignment)), versions))
    ahead = leaders(results)
    chosen = max(ahead or versions, key=lambda each: _progress(results[each]))
    others = {
        each: result for each, result in results.items() if each != chosen and not _is_blank(result)
    }
    return chosen, _remark(others, ahead)


def _remark(others: Mapping[_Version, Result], ahead: list[_Version]) -> str:
    if not others:
        return ""
    if not ahead:
        names = ", ".join(each.name for each in others)
        return f" Some questions do better in {names}: gather your answers, and hand in one."
    if tied := ", ".join(each.name for each in others if each in ahead):
        return f" The public checks give the same score to {tied}: hand in only the one you mean."
    return f" It does better on the public checks than {', '.join(each.name for each in others)}."


def _progress(result: Result) -> tuple[float, int]:
    """Its points, and then how few checks stopped at a TODO."""
    reasons = [check.reason for question in result.questions for check in question.checks]
    return result.total, -reasons.count(Reason.UNFINISHED)


def _is_blank(result: Result) -> bool:
    reasons = {check.reason for question in result.questions for check in question.checks}
    return reasons == {Reason.UNFINISHED}


def _try(version: _Version, assignment: Assignment) -> Result:
    """Run the public checks in another process, so that no print, import or crash shows here."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        folder = _folder_of(version, assignment, Path(name, "code"))
        out = Path(name, "result")
        try:
            subprocess.run(
                [sys.executable, "-P", "-m", "rlgrade.check.trial", assignment.public, folder, out],
                input=b"",
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env=os.environ | {"PYTHONBREAKPOINT": "0"},
                timeout=TRIAL_SECONDS,
                check=False,
            )
            return msgspec.msgpack.decode(out.read_bytes(), type=Result)
        except (subprocess.TimeoutExpired, FileNotFoundError):
            return Result("", Status.UNREADABLE)


def _folder_of(version: _Version, assignment: Assignment, spare: Path) -> Path:
    """Return a folder that has this version as its stubs. A notebook is written to `spare`."""
    if version.code is None:
        return assignment.public
    shutil.rmtree(spare, ignore_errors=True)
    spare.mkdir(parents=True, exist_ok=True)
    for stub in assignment.settings.files:
        (spare / stub).write_bytes(version.code.encode())
    return spare
