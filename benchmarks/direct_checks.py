"""The checks of `planning`, called straight on a student's functions.

This is how the peers run them in peers.py: in the student's process, with none of rlgrade's
copying, confinement, retries or diagnosis to pay for.
"""

import functools
import inspect
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from rlgrade.course.seed import derive

ROOT = Path(__file__).resolve().parents[1]
PUBLIC, SECRET = ROOT / "assignments/planning", ROOT / "solutions/planning"
# The checks are named after the question, in short, unless a parameter names it.
PREFIXES = {
    "test_backup": "bellman_backup",
    "test_evaluation": "policy_evaluation",
    "test_improvement": "policy_improvement",
}
sys.path += [str(SECRET), str(SECRET.parent), str(PUBLIC)]


def hidden_rng(label):
    seed = (ROOT / ".rlgrade/seed").read_text().strip()
    return np.random.default_rng(derive(seed, f"planning/cases/{label}"))


@functools.cache
def checks():
    """Return (question, function of the student) for every check."""
    import test_hidden
    import test_public

    shipped = dict(np.load(PUBLIC / "cases.npz"))
    found = []
    for module, source in ((test_public, shipped), (test_hidden, hidden_rng)):
        cases = inspect.unwrap(module.cases)(source)
        for name, test in vars(module).items():
            if not name.startswith("test_"):
                continue
            check = functools.partial(test, cases=cases)
            if "name" in inspect.signature(test).parameters:
                questions = [case.values[0] for case in test.pytestmark[0].args[1]]
                found += [(each, functools.partial(check, name=each)) for each in questions]
            else:
                found += [(PREFIXES[each], check) for each in PREFIXES if name.startswith(each)]
    return found


def passes(question, names):
    """Run all of a question's checks on the functions in `names`."""
    passed = True
    for owner, check in checks():
        if owner == question:
            try:
                check(SimpleNamespace(**names))
            except Exception:
                passed = False
    return passed
