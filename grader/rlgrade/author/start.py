"""Starts a course from the bundled one, and an assignment from the template."""

import keyword
import re
import site
import sys
from importlib.util import find_spec
from pathlib import Path

import jinja2

from rlgrade.author.archive import files_in, under, write_folder
from rlgrade.author.generate import generate
from rlgrade.course import BUNDLED_COURSE, Assignment, Course
from rlgrade.errors import UserError

TEMPLATE = Path(__file__).with_name("starter")
IGNORED = "__pycache__/\n.ipynb_checkpoints/\n.pytest_cache/\n.rlgrade/\n.venv/\nout/\n"
# The stub is named after the assignment, and lies beside modules of these names.
TAKEN = {"experiment", "mistakes", "public_cases", "test_hidden", "test_public", "alternatives"}


def bundled_course() -> Course:
    # An editable install has a copy too, but it is as old as the install.
    checkout = Path(__file__).parents[3]
    for_user = Path(site.getuserbase(), *BUNDLED_COURSE.parts[-3:])
    for root in (checkout, BUNDLED_COURSE, for_user):
        if Course(root).names:
            return Course(root)
    raise UserError(f"this installation has no course in {BUNDLED_COURSE}")


def start_course(root: Path) -> Course:
    """Copy the bundled assignments, but not their seed, so that the hidden cases are its own."""
    files: dict[str, bytes] = {}
    for part in ("assignments", "solutions"):
        require_absent(root / part)
        files |= under(part, files_in(bundled_course().root / part))
    if not (root / ".gitignore").exists():
        files[".gitignore"] = IGNORED.encode()
    write_folder(root, files)
    (root / "solutions").chmod(0o700)
    return Course(root)


def start_assignment(course: Course, name: str) -> Assignment:
    if not re.fullmatch(r"[a-z][a-z0-9_]*", name):
        raise UserError(f"{name} must be a letter, then letters, digits or _, all in lower case")
    for part in ("assignments", "solutions"):
        require_absent(course.root / part / name)
    if is_taken(name):
        raise UserError(f"{name} is a module or a keyword already, so {name}.py cannot be a stub")
    files = {}
    for path, data in files_in(TEMPLATE).items():
        part, _, file = path.removesuffix(".jinja").partition("/")
        text = jinja2.Template(data.decode(), keep_trailing_newline=True).render(name=name)
        files[f"{part}/{name}/{file.replace('NAME', name)}"] = text.encode()
    write_folder(course.root, files)
    assignment = course.assignment(name)
    generate(assignment)
    return assignment


def is_taken(name: str) -> bool:
    """Whether NAME.py cannot be a stub."""
    return keyword.iskeyword(name) or name in TAKEN | sys.stdlib_module_names or _installed(name)


def _installed(module: str) -> bool:
    spec = find_spec(module)
    return bool(spec and spec.origin)


def require_absent(path: Path) -> None:
    if path.exists():
        raise UserError(f"{path} exists already, and nothing was written")
