"""Grades one submission for a platform that hands them over one at a time."""

from pathlib import Path

from rlgrade.course import Course
from rlgrade.course.seed import course_seed
from rlgrade.errors import Ungradable
from rlgrade.grade.job import Job
from rlgrade.intake.choose import choose_files
from rlgrade.intake.unpack import read_files
from rlgrade.results import Result
from rlgrade.sandbox.settings import Sandbox
from rlgrade.workers.pool import Pool


def grade_folder(course: Course, name: str, folder: Path, sandbox: Sandbox) -> Result:
    assignment = course.assignment(name)
    try:
        files = choose_files(read_files([folder]), assignment)
    except Ungradable as error:
        return Result(folder.name, error.status, str(error))
    with Pool(assignment, sandbox, 1) as pool:
        return pool.grade(Job(folder.name, files, course_seed(course)))
