"""A check is a real pytest test, for the second student as for the first."""

import textwrap

import pytest

from rlgrade.check.snapshot import snapshot
from rlgrade.release.student import support_files
from rlgrade.results import Status
from rlgrade.sandbox.settings import Sandbox
from rlgrade.workers.pool import Pool
from small_course import run
from toy import job, make_course

REFERENCE = """
def double(x):
    ### BEGIN SOLUTION
    return 2 * x
    ### END SOLUTION


def apply(function, *args):
    return function(*args)
"""
WRONG = REFERENCE.replace("2 * x", "3 * x")
CONFTEST = """
import pytest

@pytest.fixture
def secret():
    return {secret}

@pytest.fixture
def half():
    return halve

def halve(x):
    return x / 2
"""
# Nine checks. Each passes under plain pytest, and fails if anything is kept or dropped wrongly.
CHECKS = """
import os

pytestmark = pytest.mark.points(1, question="double")

@pytest.fixture(scope="class")
def of_class():
    return []

@pytest.fixture(scope="module")
def of_module():
    os.environ["TOY_MODULE"] = os.environ.get("TOY_MODULE", "") + "open"
    yield []
    del os.environ["TOY_MODULE"]

@pytest.fixture(scope="session")
def of_session():
    return np.random.default_rng(0)

class TestClass:
    def test_first(self, student, of_class, of_module):
        "Starts anew."
        assert not vars(self) and not of_class and not of_module
        self.kept = True
        of_module.append(1)
        of_class.append(student.double(2))

    def test_second(self, student, of_class):
        "Judges what the first kept."
        assert not vars(self) and of_class == [4]

def test_module(student, of_class, of_module):
    "Shares the module's fixture, and not the class's."
    assert (of_class, of_module, os.environ["TOY_MODULE"]) == ([], [1], "open")

def test_session(student, of_session):
    "Draws the first number."
    assert student.double(of_session.random()) == 2 * np.random.default_rng(0).random()

@pytest.mark.parametrize("number", [1, 2])
def test_patch_and_folder(student, monkeypatch, tmp_path, number):
    "Has a new folder, which the student can write in."
    assert "TOY_PATCH" not in os.environ and not list(tmp_path.iterdir())
    monkeypatch.setenv("TOY_PATCH", "set")
    student.apply(type(tmp_path).write_text, tmp_path / "file", "text")
    assert (tmp_path / "file").read_text() == "text"

def test_conftest(student, secret, half):
    "Has the fixtures of its own conftest.py."
    assert (secret, student.apply(half, 4)) == (SECRET, 2)

@pytest.fixture
def doubled(student):
    return student.double(3)

def test_fixture_calls_the_student(doubled):
    "Doubles in a fixture."
    assert doubled == 6

def test_plain(student, rng):
    "Is called directly."
    assert student.double(1) == 2
"""


def toy(root, public, hidden="", points=1):
    return make_course(root, REFERENCE, {"double": (points, ())}, public, hidden)


def grades(assignment, *texts):
    with Pool(assignment, Sandbox("if possible"), 1) as pool:
        return [pool.grade(job(text)) for text in texts]


@pytest.fixture(scope="module")
def assignment(tmp_path_factory):
    root = tmp_path_factory.mktemp("suite") / "RL [Fall]"
    made = toy(root, f"SECRET = False\n{CHECKS}", f"SECRET = True\n{CHECKS}", 18)
    (made.public / "conftest.py").write_text(CONFTEST.format(secret=False))
    (made.secret / "conftest.py").write_text(CONFTEST.format(secret=True))
    for folder in (root.parent, root, root / "assignments", root / "solutions"):
        (folder / "conftest.py").write_text("raise SystemExit('read')")
        (folder / "pytest.ini").write_text("[pytest]\naddopts = -k nothing")
    return made


def test_every_student_gets_a_pytest_run_of_their_own(assignment):
    results = grades(assignment, REFERENCE, REFERENCE, WRONG, WRONG, REFERENCE)
    assert [(each.detail, each.total) for each in results] == [
        ("", total) for total in (18, 18, 10, 10, 18)
    ]
    assert (results[0], results[1]) == (results[4], results[4])


def test_the_students_zip_has_only_the_public_conftest(assignment, tmp_path):
    folder = tmp_path / "RL [Fall]"
    for name, data in support_files(assignment).items():
        assert b"return True" not in data or not name.endswith("conftest.py")
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    (folder / "toy.py").write_text(REFERENCE)
    assert "Public checks: 9 of 9 points" in run("pytest", cwd=folder).text
    (tmp_path / "conftest.py").write_text("raise SystemExit('read')")
    assert "Public checks: 9 of 9 points" in run("rlgrade", "check", cwd=folder).text


def test_data_in_the_checks_file_starts_anew(tmp_path):
    checks = """
        SEEN = []

        @pytest.mark.points(1)
        @pytest.mark.parametrize("given", [[]])
        def test_global(student, given):
            "Changes a global and a parameter."
            SEEN.append(student.double(1))
            given.append(1)
            assert SEEN == [2] and given == [1]

        class TestAttribute:
            seen = []

            @pytest.mark.points(1)
            def test_attribute(self, student):
                "Changes an attribute of its class."
                self.seen.append(student.double(1))
                assert self.seen == [2]
    """
    results = grades(toy(tmp_path, checks, points=2), REFERENCE, WRONG, REFERENCE, REFERENCE)
    assert [(each.status, each.total) for each in results] == [
        (Status.OK, total) for total in (2, 0, 2, 2)
    ]


def test_a_session_fixture_is_kept_only_if_nobody_can_tell(tmp_path):
    log = tmp_path / "log"
    checks = f"""
        def note(word):
            with open({str(log)!r}, "a") as file:
                file.write(word + " ")

        @pytest.fixture(scope="session")
        def cases():
            note("made")
            {{ending}}

        @pytest.mark.points(1)
        def test_cases(student, cases):
            "Reads its cases."
            assert student.double(cases[0]) == 2
    """
    for name, ending, expected in [
        ("value", "return [1]", "made "),
        ("teardown", "yield [1]; note('ended')", "made ended " * 2),
    ]:
        log.write_text("")
        results = grades(toy(tmp_path / name, checks.format(ending=ending)), REFERENCE, REFERENCE)
        assert [each.total for each in results] == [1, 1] and log.read_text() == expected


BROKEN = {
    "def test_a(student, absent):": "there is no fixture called absent",
    "def test_a(student, failing):": "OSError: no data",
    "@pytest.mark.skip('not here')\ndef test_a(student):": "Skipped: not here",
    "def test_a(student):\n    'Breaks.'\n    1 / 0": "ZeroDivisionError",
}


def test_a_check_that_cannot_run_is_no_fault_of_the_student(tmp_path):
    checks = "@pytest.fixture\ndef failing():\n    raise OSError('no data')\n"
    for number, start in enumerate([*BROKEN, "def test_a(student):"]):
        checks += f"@pytest.mark.points(1)\n{start.replace('test_a', f'test_{number}')}\n"
        checks += "    'Doubles.'\n    assert student.double(1) == 2\n"
    assignment = toy(tmp_path, checks, points=5)
    [result] = grades(assignment, REFERENCE)
    assert result.held and "public:test_0 cannot be run: there is no fixture" in result.detail

    (assignment.public / "toy.py").write_text(REFERENCE)
    done = run("rlgrade", "check", cwd=assignment.public, check=False)
    assert done.returncode == 2 and "1 of 5 points" in done.text
    for cause in BROKEN.values():
        assert f"through no fault of your code: {cause}" in done.text


def test_a_snapshot_tells_a_change_from_a_filled_cache():
    space = {}
    code = """
        import functools, numpy

        class Case:
            def __init__(self):
                self.values = numpy.zeros(2)

            @functools.cached_property
            def total(self):
                return self.values.sum()

        def counter():
            counts = []
            return lambda: counts.append(1)
    """
    exec(textwrap.dedent(code), space)
    case, count = space["Case"](), space["counter"]()
    before = snapshot([case, count, textwrap])
    assert case.total == 0 and snapshot([case, count, textwrap]) == before
    for change in (count, lambda: case.values.fill(1)):
        change()
        assert before != (before := snapshot([case, count, textwrap]))
    generator = (each for each in range(3))
    assert snapshot(generator) != snapshot(generator)
