"""One bug costs once, in the right place, and a wrong caller gains nothing by that."""

import re
from dataclasses import replace

import pytest

from rlgrade.results import Status
from rlgrade.sandbox.settings import Sandbox
from rlgrade.workers.pool import Pool
from toy import job, make_course, scores

REFERENCE = """
import numpy as np

def best(rows, sign):
    ### BEGIN SOLUTION
    return (sign * rows).argmax(axis=1)
    ### END SOLUTION

def add(totals, amounts):
    ### BEGIN SOLUTION
    totals[...] += amounts
    ### END SOLUTION

def peaks(rows):
    ### BEGIN SOLUTION
    totals = np.zeros(len(rows))
    add(totals, rows[np.arange(len(rows)), best(rows, 1)])
    return totals
    ### END SOLUTION
"""
CHECKS = '''
ROWS = frozen(np.array([[1.0, 5.0], [7.0, 2.0]]))

@pytest.mark.points(1)
def test_best(student):
    """Finds the best columns."""
    expect_close(student.best(ROWS, 1), [1, 0])

@pytest.mark.points(1)
def test_add(student):
    """Adds in place."""
    totals = np.ones(2)
    student.add(totals, np.ones(2))
    expect_close(totals, [2, 2])

@pytest.mark.points(1)
def test_peaks(student):
    """Finds the peaks."""
    expect_close(student.peaks(ROWS), [5, 7])
'''
BEST = "def best(rows, sign): return (sign * rows).argmax(1)"
WRONG_BEST = BEST.replace("max", "min")
ADD = "def add(totals, amounts): totals[...] += amounts"
WRONG_ADD = ADD.replace("+=", "-=")
PEAKS = """
def peaks(rows):
    totals = np.zeros(2)
    add(totals, rows[[0, 1], best(rows, 1)])
    return totals
"""
LIST_ADD = "def add(totals, amounts):\n    for i, each in enumerate(amounts): totals[i] -= each"
WITH_LISTS = PEAKS.replace("np.zeros(2)", "[0.0, 0.0]")
# The helpers, a caller that is right with them, and the helpers' scores.
CASES = {
    "plain": (WRONG_BEST, ADD, PEAKS, (0, 1)),
    "not defined": ("", ADD, PEAKS, (0, 1)),
    "two wrong": (WRONG_BEST, WRONG_ADD, PEAKS, (0, 0)),
    "one wrong, one with its own result": (
        "def best(rows, sign): return 'columns', rows.argmax(1)",
        WRONG_ADD,
        PEAKS.replace("best(rows, 1)", "best(rows, 1)[1]"),
        (0, 0),
    ),
    "one wrong, one with its own parameters": (
        "def best(rows): return rows.argmax(1)",
        WRONG_ADD,
        PEAKS.replace("(rows, 1)", "(rows)"),
        (0, 0),
    ),
    "wrong, with parameters swapped": (
        WRONG_BEST,
        WRONG_ADD.replace("(totals, amounts)", "(amounts, totals)"),
        PEAKS.replace("totals, rows[[0, 1], best(rows, 1)]", "rows[[0, 1], best(rows, 1)], totals"),
        (0, 0),
    ),
    "takes lists": (BEST, LIST_ADD, WITH_LISTS, (1, 0)),
    "returns its argument": (
        BEST,
        f"{WRONG_ADD}; return totals",
        PEAKS.replace("add(", "totals = add("),
        (1, 0),
    ),
    "returns a list": (
        f"{WRONG_BEST}.tolist()",
        ADD,
        PEAKS.replace("best(rows, 1)", "best(rows, 1) + []"),
        (0, 1),
    ),
    "returns floats, which its checks allow": (f"{BEST} * 1.0", ADD, PEAKS, (1, 1)),
}


@pytest.fixture(scope="module")
def grade(tmp_path_factory):
    questions = {"best": (1, []), "add": (1, []), "peaks": (1, ["best", "add"])}
    toy = make_course(tmp_path_factory.mktemp("course"), REFERENCE, questions, CHECKS)
    with Pool(toy, Sandbox("if possible"), 1) as pool:

        def grade(*parts):
            work = job("\n".join(["import numpy as np", *parts]))
            return tuple(scores(pool.grade(replace(work, explain=False))).values())

        yield grade


@pytest.mark.parametrize("case", CASES)
def test_only_a_right_caller_keeps_its_points(grade, case):
    best, add, peaks, helpers = CASES[case]
    assert grade(best, add, peaks) == (*helpers, 1)
    assert grade(best, add, peaks.replace("[0, 1],", "[1, 0],")) == (*helpers, 0)


def test_a_caller_that_fits_neither_helper_gains_nothing(grade):
    assert grade(BEST, WRONG_ADD, WITH_LISTS) == (1, 0, 0)


def test_of_two_that_may_use_each_other_one_has_to_do_the_work(planning):
    dqn = planning.course.assignment("dqn")
    text = dqn.reference["dqn.py"].replace(".max(axis=1)", ".min(axis=1)")
    text += """
def double_dqn_targets(batch, online, target, gamma):
    def chosen(states):
        values = target(states)
        picked = np.take_along_axis(values, online(states).argmax(1)[:, None], 1)
        return np.hstack([picked, picked - 1])
    return dqn_targets(batch, chosen, gamma)
"""
    circle = "def dqn_targets(b, t, gamma): return double_dqn_targets(b, t, t, gamma)"
    with Pool(dqn, Sandbox("if possible"), 1) as pool:
        for ending, loser in (("", "dqn_targets"), (circle, "double_dqn_targets")):
            result = pool.grade(replace(job(text + ending, "dqn.py"), explain=False))
            assert [each.name for each in result.questions if not each.passed] == [loser]


TABLES = """
class SampleMeanTable:
    def __init__(self, actions, initial=0.0):
        self.table, self.visits, self.start = {}, {}, np.full(actions, float(initial))
    def row(self, state):
        return self.table.setdefault(state, self.start.copy())
    def predict(self, state):
        return self.row(state)
    def update(self, state, action, target):
        self.visits[state, action] = n = self.visits.get((state, action), 0) + 1
        self.row(state)[action] += (target - self.row(state)[action]) / n

class ConstantStepTable(SampleMeanTable):
    def __init__(self, actions, step, initial=0.0):
        super().__init__(actions, initial)
        self.step = step
    def update(self, state, action, target):
        self.row(state)[action] += self.step * (target - self.row(state)[action])
"""


def test_a_subclass_does_not_pay_for_its_parents_bug(planning):
    q_learning = planning.course.assignment("q_learning")
    with Pool(q_learning, Sandbox("if possible"), 1) as pool:

        def grade(old, new):
            work = job("import numpy as np" + TABLES.replace(old, new), "approximators.py")
            result = pool.grade(
                replace(work, only=("SampleMeanTable", "ConstantStepTable"), explain=False)
            )
            assert not result.questions[0].passed
            return result.questions[1].score, bool(result.doubts)

        assert grade("", "") == (4, False)
        assert grade("self.step * (", "2 * self.step * (") == (1, False)
        assert grade("np.full(actions, float(initial))", "np.ones(7)")[1]


@pytest.mark.parametrize(
    ("function", "sent"),
    [
        ("lambda rows: reference.best(rows, 1)", "the whole of the reference"),
        ("lambda rows: best(rows, 1)", "the solution of best"),
    ],
)
def test_a_check_cannot_send_the_reference(tmp_path, function, sent):
    hidden = f'''
        import toy as reference
        from toy import best

        @pytest.mark.points(1, question="best")
        def test_leak(student):
            """Passes a function."""
            student.hold({function})
    '''
    questions = {"best": (2, []), "add": (1, []), "peaks": (1, [])}
    toy = make_course(tmp_path, REFERENCE, questions, CHECKS, hidden)
    with Pool(toy, Sandbox("if possible"), 1) as pool:
        result = pool.grade(replace(job(REFERENCE), explain=False))
    assert result.status == Status.FAULT
    assert re.search(f"test_leak.*would send {sent}.*pass its results", result.detail)
