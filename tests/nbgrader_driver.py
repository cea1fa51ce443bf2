"""Runs nbgrader's commands in this process, since starting one takes seconds."""

import contextlib
import csv
import os
import sys
import warnings
from unittest import mock

from nbgrader.api import Gradebook
from nbgrader.tests import run_nbgrader


def nbgrader(*arguments, cwd, status=0, stdout=False):
    # It makes a gradebook with the program alembic, and SQLAlchemy warns about its queries.
    path = os.pathsep.join([f"{sys.prefix}/bin", os.environ["PATH"]])
    with (
        contextlib.chdir(cwd),
        mock.patch.object(os, "environ", os.environ),
        mock.patch.dict(os.environ, PATH=path),
        warnings.catch_warnings(action="ignore"),
    ):
        return run_nbgrader(list(map(str, arguments)), status, stdout=stdout)


def exported(course):
    nbgrader("export", cwd=course)
    with (course / "grades.csv").open() as file:
        return {row["student_id"]: float(row["score"]) for row in csv.DictReader(file)}


def gradebook(course):
    return Gradebook(f"sqlite:///{course / 'gradebook.db'}")
