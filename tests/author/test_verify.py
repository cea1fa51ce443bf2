"""`verify` finds each way in which an assignment can be unsound."""

import pytest

from rlgrade.author.verify import verify
from rlgrade.course import Course
from rlgrade.course.stubs import make_stub
from rlgrade.errors import UserError
from toy import SEED, make_course

REFERENCE = '''
def mean(values):
    """Return the mean."""
    ### BEGIN SOLUTION
    return sum(value for value in values) / len(values)
    ### END SOLUTION
'''
CHECK = '''
@pytest.mark.points(1)
def test_mean(student):
    """Averages."""
    expect_close(student.mean([1, 2, 6]), 3)
'''
MISTAKES = """
from rlgrade.mistakes import Mistake

MISTAKES = [
    Mistake("sum", question="mean", title="t", hint="h", edit={" / len(values)": ""},
            probe=lambda code: code.mean([1, 1]))
]
"""
FLAWS = {
    "is not caught": ("solutions/toy/mistakes.py", '" / len(values)": ""', '"/": "//"'),
    "is diagnosed as nothing": ("solutions/toy/mistakes.py", "[1, 1]", "[1]"),
    "should score nothing": ("assignments/toy/test_public.py", "expect_close(", "lambda: ("),
    "should lose nothing": ("solutions/toy/alternatives/other.py", "np.mean", "np.median"),
    "toy.py is not current": ("solutions/toy/toy.py", "the mean", "the average"),
    "promises 2 points": ("assignments/toy/README.md", "(1 points)", "(2 points)"),
    "gives away": (
        "assignments/toy/README.md",
        "Write it",
        "return sum(value for value in values)/len(values)",
    ),
}


@pytest.fixture
def root(tmp_path):
    make_course(tmp_path, REFERENCE, {"mean": (1, [])}, CHECK, mistakes=MISTAKES)
    (tmp_path / "solutions/toy/alternatives").mkdir()
    (tmp_path / "solutions/toy/alternatives/other.py").write_text(
        "import numpy as np\nmean = np.mean"
    )
    return tmp_path


def misses(root):

    return "\n".join(verify(Course(root).assignment("toy"), [SEED], jobs=1).misses)


def test_a_sound_assignment_verifies(root):
    assert misses(root) == ""


@pytest.mark.parametrize("flaw", FLAWS)
def test_a_flaw_is_found(root, flaw):
    name, old, new = FLAWS[flaw]
    (root / name).write_text((root / name).read_text().replace(old, new))
    assert flaw in misses(root)


def test_points_that_do_not_add_up_stop_grading(root):
    path = root / "assignments/toy/test_public.py"
    path.write_text(path.read_text().replace("points(1)", "points(3)"))
    with pytest.raises(UserError, match="worth 3 points"):
        misses(root)


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        ("    ### END SOLUTION\n", "", 4),
        ("    ### BEGIN SOLUTION\n", "", 5),
        ("### END SOLUTION", "### BEGIN SOLUTION", 6),
        ("### BEGIN SOLUTION", "### BEGIN SOLUTON", 4),
        ("### BEGIN SOLUTION", "## begin solution", 4),
        ("### BEGIN SOLUTION", "### BEGIN_SOLUTION", 4),
        ("len(values)\n    ### END", "len(values)  ### END", 5),
    ],
)
def test_a_doubtful_marker_is_an_error_with_its_line(old, new, line):
    with pytest.raises(UserError, match=f"toy.py, line {line}:"):
        make_stub(REFERENCE.replace(old, new), "toy.py")
