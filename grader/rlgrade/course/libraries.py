"""The libraries that an assignment names in `requires`."""

import sys
from collections.abc import Iterable
from importlib import metadata

from packaging.requirements import Requirement

from rlgrade.course import Assignment, Course
from rlgrade.errors import UserError


def installed_version(line: str) -> str | None:
    """The version that is here, if it meets this requirement."""
    need = Requirement(line)
    try:
        version = metadata.version(need.name)
    except metadata.PackageNotFoundError:
        return None
    return version if need.specifier.contains(version, prereleases=True) else None


def missing(requires: Iterable[str]) -> list[str]:
    return [str(Requirement(line)) for line in requires if not installed_version(line)]


def confirm_installed(assignment: Assignment) -> None:
    if lacking := missing(assignment.settings.requires):
        quoted = " ".join(f'"{line}"' for line in lacking)
        raise UserError(
            f"{assignment.name} needs {' and '.join(lacking)}, which this Python does not have. "
            f"Run: {sys.executable} -m pip install {quoted}"
        )


def module_names(requires: Iterable[str]) -> list[str]:
    """What these libraries are imported as: scikit-learn is `sklearn`."""
    names = []
    for line in filter(installed_version, requires):
        library = metadata.distribution(Requirement(line).name)
        tops = (library.read_text("top_level.txt") or "").split() or [
            file.parts[0].removesuffix(".py") for file in library.files or ()
        ]
        names += sorted({top for top in tops if top.isidentifier() and top[0] != "_"})
    return names


if __name__ == "__main__":
    # For the Makefile, which installs what this prints.
    print(*missing(Course.find().assignment(sys.argv[1]).settings.requires))
