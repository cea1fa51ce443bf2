from pathlib import Path

import pytest

from rlgrade.course import Course
from rlgrade.course.libraries import missing
from rlgrade.sandbox.settings import Sandbox
from rlgrade.workers.pool import Pool

ROOT = Path(__file__).parents[1]


def pytest_runtest_setup(item):
    """A test of each bundled assignment skips one whose libraries are not installed."""
    name = item.callspec.params.get("name") if hasattr(item, "callspec") else None
    if isinstance(name, str) and name in Course(ROOT).names:
        for line in missing(Course(ROOT).assignment(name).settings.requires):
            pytest.skip(f"needs {line}")


@pytest.fixture(scope="session")
def planning():
    return Course(ROOT).assignment("planning")


@pytest.fixture(scope="module")
def planning_pool(planning):
    with Pool(planning, Sandbox("if possible"), 1) as pool:
        yield pool
