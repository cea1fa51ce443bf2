"""Writes results into an nbgrader course, as `nbgrader autograde` would have."""

import contextlib
import warnings
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode

from rlgrade.author.archive import Files
from rlgrade.author.notebook import ANSWER, CHECK, notebook_bytes, notebook_name
from rlgrade.course import Assignment
from rlgrade.errors import UserError
from rlgrade.output.files import read_if_there, write_whole
from rlgrade.release.marked_notebook import marked_cells
from rlgrade.release.nbgrader_course import INSTALL
from rlgrade.results import Result

# What `nbgrader release_feedback` finds a student's submission by.
RECEIPTS = ("timestamp.txt", "submission_secret.txt")


def check_course(course_dir: Path, assignment: Assignment) -> None:
    """Raise UserError now if `write_gradebook` would after a class has been graded."""
    write_gradebook(course_dir, assignment, [])


def write_gradebook(
    course_dir: Path, assignment: Assignment, works: Iterable[tuple[Result, Files]]
) -> None:
    """Set the automatic scores and comments. Those that a person entered are never touched.

    Each of `works` is a student's result, and all the files that were graded for it.
    """
    if not find_spec("nbgrader"):
        raise UserError(INSTALL)
    root, start = course_dir.resolve(), Path.cwd()
    # nbgrader's configuration is relative to the working folder, and SQLAlchemy warns about
    # nbgrader's own queries.
    with contextlib.chdir(root), warnings.catch_warnings(action="ignore"):
        course = _Course(root, assignment)
        with course.open_gradebook() as gradebook:
            course.confirm(gradebook)
            # One student's files at a time, which the caller may read by relative paths.
            with contextlib.chdir(start):
                for result, files in works:
                    with contextlib.chdir(root):
                        course.record(gradebook, result, files)


class _Course:
    """An nbgrader course, laid out as its own configuration says."""

    def __init__(self, root: Path, assignment: Assignment) -> None:
        from nbgrader.apps.baseapp import NbGrader
        from nbgrader.coursedir import CourseDirectory
        from nbgrader.preprocessors import AssignLatePenalties

        self._assignment = assignment
        self._name = assignment.name
        self._remedy = f"Add it with `rlgrade release {self._name}`, and name DIR/nbgrader here."
        app = NbGrader(log_level="ERROR")
        app.load_config_file()
        self._layout = CourseDirectory(parent=app)
        self._penalties = AssignLatePenalties(parent=app)
        path = self._folder(self._layout.release_directory, ".") / notebook_name(assignment)
        if not path.is_file():
            raise UserError(f"{root} is no nbgrader course with {self._name}. {self._remedy}")
        self._released: NotebookNode = nbformat.read(path, 4)  # type: ignore[no-untyped-call]

    def open_gradebook(self) -> Any:
        from nbgrader.api import Gradebook

        file = self._layout.db_url.removeprefix("sqlite:///")
        # nbgrader would make an empty one.
        if file != self._layout.db_url and not Path(file).exists():
            raise UserError(f"{file} is missing. {self._remedy}")
        return Gradebook(self._layout.db_url, self._layout.course_id or "default_course")

    def confirm(self, gradebook: Any) -> None:
        from nbgrader.api import MissingEntry

        try:
            cells = gradebook.find_notebook(self._name, self._name).grade_cells
        except MissingEntry as error:
            raise UserError(f"the gradebook has no {self._name}. {self._remedy}") from error
        theirs = {cell.name: cell.max_score for cell in cells if cell.name.startswith(CHECK)}
        if theirs != {CHECK + name: q.points for name, q in self._assignment.questions.items()}:
            raise UserError(f"the questions of {self._name} have changed: release it again")

    def record(self, gradebook: Any, result: Result, files: Files) -> None:
        cells = marked_cells(self._released.cells, files, self._assignment, result)
        autograded = self._folder(self._layout.autograded_directory, result.student)
        write_whole(autograded / notebook_name(self._assignment), notebook_bytes(cells))
        submitted = self._folder(self._layout.submitted_directory, result.student)
        for receipt in RECEIPTS:
            if data := read_if_there(submitted / receipt):
                write_whole(autograded / receipt, data)

        gradebook.update_or_create_student(result.student)
        timestamp = self._layout.get_existing_timestamp(str(submitted))
        gradebook.update_or_create_submission(self._name, result.student, timestamp=timestamp)
        _set_scores(
            gradebook.find_submission_notebook(self._name, self._name, result.student), result
        )
        gradebook.db.commit()
        self._apply_late_penalty(result.student)

    def _apply_late_penalty(self, student: str) -> None:
        known = {"notebook": self._name, "assignment": self._name, "student": student}
        resources = {"nbgrader": {**known, "db_url": self._layout.db_url}}
        self._penalties.preprocess(self._released, resources)

    def _folder(self, step: str, student: str) -> Path:
        return Path(self._layout.format_path(step, student, self._name))


def _set_scores(notebook: Any, result: Result) -> None:
    scores = {CHECK + question.name: question.score for question in result.questions}
    for grade in notebook.grades:
        # Written questions, and submissions that a person has to look at, get no score.
        decided = grade.name.startswith(CHECK) and not result.held
        grade.auto_score = scores.get(grade.name, 0) if decided else None
        grade.needs_manual_grade = not decided and grade.manual_score is None
    mistakes = {ANSWER + question.name: question.mistake for question in result.questions}
    for comment in notebook.comments:
        mistake = mistakes.get(comment.name)
        comment.auto_comment = mistake and f"Likely mistake: {mistake.title}. {mistake.hint}"
