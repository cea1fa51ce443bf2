"""The line, the example and the name of a bug, in an assignment that lists few mistakes."""

import json
import textwrap
from dataclasses import replace

import pytest

from rlgrade.output.results import Stored, decode_result, encode_result
from rlgrade.release.gradescope import results_json
from rlgrade.results import Where, for_student
from rlgrade.sandbox.settings import Sandbox
from rlgrade.terminal import question_text
from rlgrade.workers.pool import Pool
from toy import graded, job, make_course, scores

REFERENCE = '''
import numpy as np

def best(values):
    """Return the largest of each row."""
    ### BEGIN SOLUTION
    return values.max(axis=1)
    ### END SOLUTION

def targets(rewards, values, gamma):
    """Return the targets."""
    ### BEGIN SOLUTION
    return rewards + gamma * best(values)
    ### END SOLUTION

def play(env):
    """Return an episode's total reward."""
    ### BEGIN SOLUTION
    state, _ = env.reset()
    total, done = state, False
    while not done:
        state, reward, terminated, truncated, _ = env.step(0)
        total += reward
        done = terminated or truncated
    return total
    ### END SOLUTION

class Mean:
    def __init__(self):
        ### BEGIN SOLUTION
        self.count, self.mean = 0, 0.0
        ### END SOLUTION

    def add(self, value):
        ### BEGIN SOLUTION
        self.count += 1
        self.mean += (value - self.mean) / self.count
        return self.mean
        ### END SOLUTION
'''
PUBLIC = '''
class Corridor:
    def reset(self):
        self.steps = 0
        return 0, {}

    def step(self, action):
        self.steps += 1
        return self.steps, 1.0, False, self.steps == 3, {}

@pytest.mark.points(1)
def test_best(student):
    """Finds the largest."""
    expect_close(student.best(frozen(np.array([[3.0, 1], [2, 4]]))), [3, 4])

@pytest.mark.points(1)
def test_targets(student):
    """Discounts."""
    expect_close(student.targets(np.ones(1), np.array([[2.0, 1]]), 0.5), [2])

@pytest.mark.points(1)
def test_play(student):
    """Stops at a time limit."""
    expect_close(student.play(Corridor()), 3)

@pytest.mark.points(1)
def test_mean(student):
    """Starts with the first value."""
    expect_close(student.Mean().add(4.0), 4)
'''
HIDDEN = '''
@pytest.mark.points(1)
def test_negative(student, rng):
    """Handles negative values."""
    for values in (np.array([[31337.0, 1]]), rng.uniform(-9, -1, (6, 3))):
        expect_close(student.best(values), values.max(axis=1))

@pytest.mark.points(1)
def test_any_gamma(student, rng):
    """Handles any gamma."""
    rewards, values, gamma = rng.normal(size=3), rng.normal(size=(3, 2)), rng.uniform(0.6, 0.9)
    expect_close(student.targets(rewards, values, gamma), rewards + gamma * values.max(axis=1))

@pytest.mark.points(1)
def test_stream(student, rng):
    """Averages a stream."""
    mean, values = student.Mean(), rng.normal(size=5)
    for step, value in enumerate(values, 1):
        expect_close(mean.add(value), values[:step].mean(), what=f"the mean of {values[:step]}")
'''
MISTAKES = """
from rlgrade.mistakes import Misconception, mistake

FROM_ZERO = Misconception("from_zero", "the maximum starts at 0", "What if all are negative?")
FIXED = Misconception("fixed", "gamma is always a half", "Read the arguments.")
MISTAKES = [
    mistake("best", FROM_ZERO, {"axis=1": "axis=1, initial=0"}),
    mistake("targets", FIXED, {"gamma * ": "0.5 * "}),
    mistake("Mean", Misconception("halves", "t", "h"), {"/ self.count": "/ min(self.count, 2)"},
            probe=lambda code: (mean := code.Mean(), [mean.add(x) for x in (3, 3, 9)])[1][2] > 5.5),
]
"""
QUESTIONS = {"best": (2, []), "targets": (2, ["best"]), "play": (1, []), "Mean": (2, [])}
LOOPED = """
def best(values):
    return [row_best(row) for row in values]

def row_best(row):
    top = 0  # bug
    for value in row:
        if value > top:
            top = value
    return top
"""


@pytest.fixture(scope="module")
def assignment(tmp_path_factory):
    root = tmp_path_factory.mktemp("course")
    return make_course(root, REFERENCE, QUESTIONS, PUBLIC, HIDDEN, MISTAKES, seconds=0.3)


@pytest.fixture(scope="module")
def pool(assignment):
    with Pool(assignment, Sandbox("if possible"), 1) as pool:
        yield pool


def edited(edit):
    text = REFERENCE
    for old, new in edit.items():
        assert text.count(old) == 1
        text = text.replace(old, new)
    return text


def explained(pool, name, text):
    return next(each for each in pool.grade(job(text)).questions if each.name == name)


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("best", "return values.max(axis=1)", "return values.max(axis=0)"),
        ("targets", "return rewards + gamma * best(values)", "return rewards + best(values)"),
        ("targets", "rewards + gamma * best(values)", "gamma * (rewards + best(values))"),
        ("play", "total += reward", "total = reward"),
        ("play", "done = terminated or truncated", "done = terminated"),
        ("Mean", "self.count += 1", "self.count = 1"),
        ("Mean", "self.count, self.mean = 0, 0.0", "self.count, self.mean = 1, 0.0"),
    ],
)
def test_the_line_is_the_faulty_one(pool, name, old, new):
    text = edited({old: f"{new}  # bug"})
    where = explained(pool, name, text).where
    assert where.source.endswith("# bug")
    assert text.split("\n")[where.line - 1].strip() == where.source


def test_the_line_may_be_in_a_module_of_the_students_own(pool):
    main, helper = LOOPED.split("def row_best")
    helper = f"import functools\n@functools.singledispatch\ndef row_best{helper}"
    result = pool.grade(job(f"{REFERENCE}\nfrom mine import row_best\n{main}", mine=helper))
    assert result.questions[0].where == Where("mine.py", 4, "top = 0  # bug")


def test_the_line_of_a_notebook_counts_within_its_cell(pool, assignment):
    cells = [{"cell_type": "code", "source": text} for text in (REFERENCE, LOOPED.lstrip())]
    result = graded(assignment, pool, {"toy.ipynb": json.dumps({"cells": cells}).encode()})
    assert result.questions[0].where == Where("toy.ipynb", 5, "top = 0  # bug", cell=2)


def test_no_line_is_given_for_two_bugs(pool):
    text = edited({"total += reward": "total = -reward", "= state, False": "= 7, False"})
    assert explained(pool, "play", text.replace("return total", "return str(total)")).where is None


@pytest.mark.parametrize("helper", ["return values.min(axis=1)", "raise NotImplementedError"])
def test_a_failed_helper_hides_nothing_of_its_caller(pool, helper):
    text = edited({"return values.max(axis=1)": helper, "gamma * best": "0.5 * best"})
    question = explained(pool, "targets", text)
    assert (question.failed_helpers, question.mistake.name) == (("best",), "fixed")
    assert "0.5 * best" in question.where.source


def test_only_the_instructor_sees_the_edit(pool):
    result = pool.grade(job(REFERENCE + LOOPED))
    assert "-np.inf" in question_text(result.questions[0], details=True)
    stored = encode_result(Stored("key", result), "toy")
    for shown in (stored.decode(), question_text(result.questions[0]), results_json(result, "x")):
        assert "top = 0" in str(shown) and "np.inf" not in str(shown)
    assert decode_result(stored).result == for_student(result)


def test_explaining_repeats_and_changes_no_score(pool):
    wrong = job(REFERENCE + LOOPED)
    scored = pool.grade(replace(wrong, explain=False))
    assert scored.questions[0].where is None
    assert pool.grade(replace(wrong, scored=scored)) == pool.grade(wrong)
    assert scores(pool.grade(wrong)) == scores(scored)


def test_an_example_is_one_row_of_a_public_case(pool):
    question = explained(pool, "best", REFERENCE + LOOPED)
    example = question.example
    [(name, [row])] = [(name, json.loads(text)) for name, text in example.inputs]
    assert (name, question.mistake.name) == ("values", "from_zero")
    assert (json.loads(example.given), json.loads(example.expected)) == ([0], [max(row)])
    other_course = pool.grade(replace(job(REFERENCE + LOOPED), seed="another"))
    assert other_course.questions[0].example == example


def test_an_example_of_an_object_is_its_first_wrong_step(pool):
    example = explained(pool, "Mean", edited({"self.count += 1": "self.count = 1"})).example
    assert "the mean of [" in example.message and example.check == "Averages a stream"


def test_a_failed_public_check_needs_no_example(pool):
    assert explained(pool, "best", edited({"values.max(": "values.min("})).example is None


@pytest.mark.parametrize("telling", ["raise ValueError(seen)", "return np.array(seen[0])"])
def test_an_example_passes_on_no_hidden_input(pool, telling):
    spy = f"""
        seen = []
        def best(values):
            seen.append(values.tolist())
            if values.max() < 0:
                {telling}
            return values.max(axis=1)
    """
    question = for_student(pool.grade(job(REFERENCE + textwrap.dedent(spy)))).questions[0]
    assert not question.passed and "31337" not in str(question)


def test_gradescope_shows_the_line_and_example_with_the_hidden_checks(pool):
    def outputs(text, visibility):
        tests = results_json(pool.grade(job(text)), "after_published")["tests"]
        return " ".join(test["output"] for test in tests if test["visibility"] == visibility)

    both_wrong = edited({"values.max(": "values.min(", "gamma * best": "0.5 * best"})
    assert "Look at" in outputs(both_wrong, "after_published")
    assert "Example" in outputs(REFERENCE + LOOPED, "after_published")
    visible = outputs(both_wrong, "visible") + outputs(REFERENCE + LOOPED, "visible")
    assert not any(words in visible for words in ("Look at", "Example", "Likely"))


@pytest.mark.parametrize(
    ("name", "edit", "words"),
    [
        ("targets", {"(rewards, values, gamma)": "(values, rewards, gamma)"}, "have changed"),
        ("targets", {"gamma * best": "0.25 * best"}, "never uses its argument `gamma`"),
        ("best", {"return values.max": "values.sort(); return values.max"}, "argument `values`"),
        ("best", {"max(axis=1)": "max(axis=1, keepdims=True)"}, "wrong shape"),
        ("best", {"return values.max": "values.max"}, "returns nothing"),
        ("play", {"state, _ = env.reset()": "state = env.reset()"}, "`reset` is read as"),
        ("play", {"terminated, truncated, _ =": "terminated, _ ="}, "`step` is read as"),
    ],
)
def test_slips_are_named_with_no_work_by_the_author(pool, name, edit, words):
    assert words in explained(pool, name, edited(edit)).mistake.title


@pytest.mark.parametrize(
    ("name", "edit"),
    [
        ("best", {"axis=1": "axis=1, initial=1"}),
        ("Mean", {"(value - self.mean) / self.count": "2 * value"}),
    ],
)
def test_a_bug_that_only_resembles_a_known_one_gets_no_name(pool, name, edit):
    question = explained(pool, name, edited(edit))
    assert not question.passed and question.mistake is None


@pytest.mark.parametrize("trouble", ["raise RuntimeError", "import os; os._exit(1)"])
def test_trouble_in_explaining_leaves_the_scores(tmp_path, trouble):
    assignment = make_course(tmp_path, REFERENCE, QUESTIONS, PUBLIC, HIDDEN, mistakes=trouble)
    with Pool(assignment, Sandbox("if possible"), 1) as pool:
        result = pool.grade(job(REFERENCE + LOOPED))
    assert (result.status, result.total) == ("ok", 6)
    assert (result.questions[0].where is not None) == (trouble == "raise RuntimeError")
