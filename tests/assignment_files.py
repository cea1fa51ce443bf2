"""Imports the course's own files, which share names from one assignment to the next."""

from pathlib import Path

from rlgrade.course.modules import forgetting, import_file

ROOT = Path(__file__).parents[1]


def load(path):
    """Import a file such as "solutions/bandits/cases.py", and leave no module of it behind."""
    file = ROOT / path
    folders = [ROOT / side / file.parent.name for side in ("solutions", "assignments")]
    with forgetting(*folders):
        return import_file(file, *folders)
