"""What students get. Only what is named here goes in."""

import re
import tempfile
from pathlib import Path
from urllib.parse import quote

from rlgrade.author.archive import files_in
from rlgrade.author.generate import generated_names
from rlgrade.author.handout import place_in_release, relinked
from rlgrade.check.own import RELEASED, released_record
from rlgrade.course import HANDOUT, SETTINGS, Assignment
from rlgrade.course.experiment import EXPERIMENT
from rlgrade.course.original import ORIGINAL
from rlgrade.course.seed import seed_path
from rlgrade.errors import UserError
from rlgrade.intake.answers import ANSWERS, blank_answers
from rlgrade.judge.checks import CONFTEST, PUBLIC_CHECKS
from rlgrade.release.forms import render
from rlgrade.release.wheels import kit_wheel, requirements_file

KIT = "kit"


def support_files(assignment: Assignment) -> dict[str, bytes]:
    """The handout, the stubs, the notebook, and all that they need to run."""
    names = {SETTINGS, PUBLIC_CHECKS, EXPERIMENT, *assignment.provided}
    names.update(generated_names(assignment))
    if (assignment.public / CONFTEST).is_file():
        names.add(CONFTEST)
    if assignment.original:
        names.add(ORIGINAL)
    files = {name: _public_file(assignment, name) for name in sorted(names)}
    _add_imported(files, assignment)

    def add_linked(path: Path) -> str:
        name = place_in_release(assignment, path)
        files[name] = path.read_bytes()
        return quote(name)

    files[HANDOUT] = relinked(assignment, add_linked).encode()
    files[RELEASED] = released_record(assignment)
    wheel, data = kit_wheel()
    needs = requirements_file([f"./{KIT}/{wheel}", *assignment.settings.requires])
    return files | {f"{KIT}/{wheel}": data, "requirements.txt": needs}


def student_files(assignment: Assignment) -> dict[str, bytes]:
    """The contents of the folder in the students' zip."""
    stubs = " and ".join(f"`{name}`" for name in assignment.settings.files)
    start = render("START.md", assignment=assignment, files=stubs)
    lab = _lab_runtime() if assignment.lab else {}
    # Not among the support files, which nbgrader would put over a student's own.
    answers = {ANSWERS: blank_answers(assignment).encode()} if assignment.settings.written else {}
    return {"START.md": start.encode()} | answers | support_files(assignment) | lab


def _public_file(assignment: Assignment, name: str) -> bytes:
    path = (assignment.public / name).resolve()
    secret = (assignment.secret.parent, seed_path(assignment.course).parent)
    if any(path.is_relative_to(folder.resolve()) for folder in secret):
        raise UserError(f"{name} would go to students, and it is the secret file {path}")
    if not path.exists() and name in generated_names(assignment):
        raise UserError(f"{path} is missing: run `rlgrade generate {assignment.name}`")
    return path.read_bytes()


def _add_imported(files: dict[str, bytes], assignment: Assignment) -> None:
    """Add the public modules that these import, as an experiment may import its figures."""
    unread = [data for name, data in files.items() if name.endswith(".py")]
    while unread:
        for module in re.findall(rb"^\s*(?:from|import) (\w+)", unread.pop(), re.MULTILINE):
            path = assignment.public / f"{module.decode()}.py"
            if path.name not in files and path.is_file():
                files[path.name] = _public_file(assignment, path.name)
                unread.append(files[path.name])


def _lab_runtime() -> dict[str, bytes]:
    from rlgrade_tools.lab import LabError, bundle_runtime

    with tempfile.TemporaryDirectory() as folder:
        try:
            bundle_runtime(Path(folder))
        except LabError as error:
            raise UserError(str(error)) from error
        return files_in(Path(folder))
