"""The checks of `planning`, called straight on a student's functions.

This is how the peers run them in peers.py: in the student's process, with none of rlgrade's
copying, confinement, retries or explanations to pay for, and without importing pytest.
"""

import contextlib
import functools
import inspect
import signal
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from rlgrade.course.seed import derive

ROOT = Path(__file__).resolve().parents[1]
PUBLIC, SECRET = ROOT / "assignments/planning", ROOT / "solutions/planning"
SECONDS = 2
sys.path += [str(SECRET), str(SECRET.parent), str(PUBLIC)]


class OutOfTime(BaseException):
    pass


@contextlib.contextmanager
def time_limit(seconds):
    """The same limit as rlgrade's, which is far less than a cell's 30 s in nbgrader."""

    def interrupt(*_):
        raise OutOfTime

    signal.signal(signal.SIGPROF, interrupt)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def hidden_rng(label):
    seed = (ROOT / ".rlgrade/seed").read_text().strip()
    return np.random.default_rng(derive(seed, f"planning/cases/{label}"))


class Mark:
    """Stands in for pytest's `points` and `parametrize`."""

    def __init__(self, *args, **options):
        self.args, self.options = args, options

    def __call__(self, test):
        test.mark = self
        return test


@functools.cache
def checks():
    """Return (question, seconds, function of the student) for every check."""
    sys.modules["pytest"] = SimpleNamespace(
        mark=SimpleNamespace(points=Mark, parametrize=Mark),
        param=lambda question, marks: marks,
        fixture=lambda scope: lambda function: function,
    )
    import test_hidden
    import test_public
    import vi_and_pi

    questions = {name for name, _ in inspect.getmembers(vi_and_pi, inspect.isfunction)}
    shipped = dict(np.load(PUBLIC / "cases.npz"))
    found = []
    for module, source in ((test_public, shipped), (test_hidden, hidden_rng)):
        cases = module.cases(source)
        for test in (each for name, each in vars(module).items() if name.startswith("test_")):
            by_name = test.mark.args[0] == "name"
            for mark in test.mark.args[1] if by_name else [test.mark]:
                named = questions.intersection(test.__code__.co_names)
                question = mark.options.get("question") or named.pop()
                check = functools.partial(
                    test, cases=cases, **{"name": question} if by_name else {}
                )
                found.append((question, mark.options.get("seconds", SECONDS), check))
    return found


def passes(question, names):
    """Run a question's checks on the functions in `names`, until one of them does not end."""
    passed = True
    for owner, seconds, check in checks():
        if owner == question:
            try:
                with time_limit(seconds):
                    check(SimpleNamespace(**names))
            except Exception:
                passed = False
            except OutOfTime:
                return False
    return passed
