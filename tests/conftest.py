from pathlib import Path

import pytest

from rlgrade.course import Course
from rlgrade.sandbox.settings import Sandbox
from rlgrade.workers.pool import Pool

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="session")
def planning():
    return Course(ROOT).assignment("planning")


@pytest.fixture(scope="module")
def planning_pool(planning):
    with Pool(planning, Sandbox("if possible"), 1) as pool:
        yield pool
