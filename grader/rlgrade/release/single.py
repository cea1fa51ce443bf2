"""Grades one submission for a platform that hands them over one at a time."""

from pathlib import Path

from rlgrade.course import Course
from rlgrade.errors import Ungradable
from rlgrade.find.choose import choose_files
from rlgrade.find.unpack import read_files
from rlgrade.judge.job import Job
from rlgrade.judge.pool import Pool
from rlgrade.results import Result
from rlgrade.run.sandbox import Sandbox
from rlgrade.seed import course_seed


def grade_folder(course: Course, name: str, folder: Path, sandbox: Sandbox) -> Result:
    assignment = course.assignment(name)
    try:
        files = choose_files(read_files([folder]), assignment)
    except Ungradable as error:
        return Result(folder.name, error.status, str(error))
    with Pool(assignment, sandbox, 1) as pool:
        return pool.grade(Job(folder.name, files, course_seed(course)))
