"""The judging vocabulary, and the course's shared folder."""

import sys

import numpy as np
import pytest

from rlgrade.author.generate import generate
from rlgrade.errors import Failure
from rlgrade.judge import expect_fresh, expect_greedy, expect_matches, expect_one_of
from rlgrade.release.gradescope import autograder_files
from rlgrade.sandbox.settings import Sandbox
from rlgrade.workers.pool import Pool
from small_course import run
from toy import job, make_course

Q = [[1.0, 3.0, 3.0], [-2.0, -5.0, -2.1]]


def test_greedy_frees_ties_and_honours_the_gap():
    for policy in ([1, 0], [2, 0], np.array([2.0, 0.0])):
        expect_greedy(policy, Q)
    expect_greedy([1, 2], Q, gap=0.2)
    expect_greedy(2, Q[0])
    with pytest.raises(Failure, match=r"state 1: you chose action 2, worth -2\.1; action 0"):
        expect_greedy([1, 2], Q)
    for policy in ([1], [1, 3], [1, 0.5], None):
        with pytest.raises(Failure):
            expect_greedy(policy, Q)


def test_one_of_takes_an_option_whole_unless_entrywise():
    options = [[1, 2], [3, np.nan], [5, 6]]
    expect_one_of(np.float32([5, 6]), options)
    expect_one_of([3, 6], options, entrywise=True)
    expect_one_of(0.1, [2, 0.1])
    for value, entrywise in (([3, 6], False), ([3, 4], True), ([3, np.nan], True), (1, True)):
        with pytest.raises(Failure):
            expect_one_of(value, options, entrywise=entrywise)


def test_matches_compares_part_by_part():
    right = (1 / 3, [np.arange(2), np.full(3, 1e6 / 3)], {"a": None})
    expect_matches([np.float32(1 / 3), ([0, 1], np.float32(right[1][1])), {"a": None}], right)
    for wrong in ((0.334, *right[1:]), right[:2], (*right[:2], {"b": None}), (*right[:2], 0)):
        with pytest.raises(Failure):
            expect_matches(wrong, right)


def test_fresh_draws_may_come_from_any_generator_that_is_not_reseeded():
    expect_fresh(lambda: np.random.default_rng().random(3))
    with pytest.raises(Failure, match="very same"):
        expect_fresh(lambda: np.random.default_rng(0).random(3))


def test_the_vocabulary_imports_neither_gymnasium_nor_pytest(tmp_path):
    code = "import sys, rlgrade.judge; assert not {'gymnasium', 'pytest'} & set(sys.modules)"
    run("python", "-c", code, cwd=tmp_path)


REFERENCE = """
def total(array, items, pair, thing):
    ### BEGIN SOLUTION
    return array.sum() + sum(items) + pair[0].sum() + thing.weights.sum()
    ### END SOLUTION
"""
PUBLIC = '''
@pytest.mark.points(1)
def test_exists(student):
    """Exists."""
    student.hold(student.total)
'''
HIDDEN = '''
import toy
from _shared.makers import arguments
from rlgrade.judge import expect_agrees

@pytest.mark.points(1)
def test_total(student):
    """Agrees."""
    expect_agrees(student, toy.total, [arguments()])
'''
MAKERS = """
import numpy as np

class Thing:
    def __init__(self):
        self.weights = np.ones(2)

def arguments():
    return np.ones(2), [1, 2], (np.ones(2), 1), Thing()
"""
CHANGES = ["array[0] = 0", "items.reverse()", "pair[0][0] = 0", "thing.weights = np.zeros(2)"]


def test_shared_code_serves_checks_mistakes_and_cases_and_changes_are_seen(tmp_path):
    (tmp_path / "solutions/_shared").mkdir(parents=True)
    (tmp_path / "solutions/_shared/__init__.py").touch()
    (tmp_path / "solutions/_shared/makers.py").write_text(MAKERS)
    mistakes = "from _shared import makers\nMISTAKES = []"
    assignment = make_course(tmp_path, REFERENCE, {"total": (2, [])}, PUBLIC, HIDDEN, mistakes)
    (assignment.secret / "public_cases.py").write_text(
        "from _shared.makers import Thing\ndef public_cases(): return vars(Thing())"
    )
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in sys.modules if name.partition(".")[0] == "_shared"]:
            patch.delitem(sys.modules, name)
        assert generate(assignment) == [assignment.public / "cases.npz"]
        assert "_shared" not in sys.modules

    def reason(statement):
        code = f"import numpy as np\ndef total(array, items, pair, thing):\n {statement}\n return 9"
        return pool.grade(job(code)).questions[0].checks[-1].reason

    with Pool(assignment, Sandbox("if possible"), 1) as pool:
        assert reason("thing.weights = thing.weights.copy()") is None
        assert {reason(change).name for change in CHANGES} == {"CHANGED"}
        assert reason("import _shared").name == "RAISED"
    assert "course/solutions/_shared/makers.py" in autograder_files(assignment, "seed", "hidden")
