"""Edits that are borrowed from a right solution."""

from rlgrade.explain.small_edits.function import functions_for
from rlgrade.explain.small_edits.guide import Guide
from rlgrade.explain.small_edits.scope import Scope


def borrowed(own, right):
    [function], solution = (functions_for("f", {"f.py": text.encode()}) for text in (own, right))
    return [edit.source for edit in Guide([function], [solution]).borrowed(Scope(function, {}))]


def test_a_borrowed_expression_is_put_in_the_students_variables():
    own = "def f(r, g):\n    later = 1\n    return r * g + later"
    right = "def f(r, g):\n    future = 1\n    return r + g * future"
    assert own.replace("r * g + later", "r + g * later") in borrowed(own, right)


def test_it_cannot_work_round_a_bug_on_another_line():
    own = "def f(r, g):\n    total = 0\n    return sum(r) + g * total"
    right = "def f(r, g):\n    return sum(x + g * x for x in r)"
    assert not any("for" in source for source in borrowed(own, right))
