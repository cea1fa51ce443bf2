"""Which of the stubs and the notebooks the student's commands use."""

import json
import shutil

import pytest

from rlgrade.author.archive import write_folder
from rlgrade.check import own
from rlgrade.course import Assignment
from rlgrade.release.student import support_files
from small_course import NOTEBOOK, STUB, cell, filled, small_assignment, solution


@pytest.fixture(scope="module")
def assignment(tmp_path_factory):
    return small_assignment(tmp_path_factory.mktemp("course"))


@pytest.fixture(scope="module")
def released(assignment):
    return support_files(assignment)


@pytest.fixture
def choose(assignment, released, tmp_path, capsys):
    """Write work into a student's folder. Return whether the stub is used, and what is said."""
    folder = tmp_path / "renamed"
    write_folder(folder, released)

    def choose(stub=None, notebook=None):
        if stub:
            (folder / STUB).write_text(stub)
        if notebook:
            stored = filled(released[NOTEBOOK], assignment, notebook)
            (folder / NOTEBOOK).write_text(json.dumps(stored))
        return own.code_folder(Assignment.read(folder)) == folder, capsys.readouterr().err

    choose.folder = folder
    return choose


def breaking(code, question, statement="return None"):
    head, marker, tail = code.partition(f"def {question}(")
    signature, _, body = tail.partition(":\n")
    return f"{head}{marker}{signature}:\n    {statement}\n{body}"


def test_nothing_is_run_if_only_one_holds_work(assignment, released, choose, monkeypatch):
    monkeypatch.delattr(own, "_try")
    assert choose() == (True, "")
    assert choose(stub=solution(assignment)) == (True, "")
    using = f"Using {NOTEBOOK} as last saved.\n"
    assert choose(released[STUB].decode(), solution(assignment)) == (False, using)


def test_the_version_that_does_better_is_used(assignment, choose):
    right = solution(assignment)
    # The text of a TODO in finished code, against a draft that has lost its own.
    finished = breaking(right, "count_visits", "if False: raise NotImplementedError")
    in_stub, said = choose(breaking(right, "count_visits"), finished)
    assert not in_stub and f"better on the public checks than {STUB}" in said
    in_stub, said = choose(finished, breaking(right, "count_visits", "__import__('os').abort()"))
    assert in_stub and f"better on the public checks than {NOTEBOOK}" in said


def test_the_student_hears_if_neither_is_ahead(assignment, released, choose):
    right = solution(assignment)
    assert "hand in only the one you mean" in choose(right, right)[1]
    first, second = assignment.questions
    stored = filled(released[NOTEBOOK], assignment, right)
    cell(stored, f"answer-{second}")["source"] = f"def {second}(*args): pass"
    (choose.folder / NOTEBOOK).write_text(json.dumps(stored))
    # In the stub the first question is wrong, and the second uses a right copy of it.
    only_second = breaking(right, first) + "\n" + right.replace(first, "helper")
    assert "gather your answers" in choose(only_second)[1]


def test_without_a_record_a_blank_version_loses_unremarked(assignment, choose):
    shutil.rmtree(choose.folder / "kit")
    wrong = breaking(solution(assignment), "count_visits")
    assert choose(notebook=wrong) == (False, f"Using {NOTEBOOK} as last saved.\n")
