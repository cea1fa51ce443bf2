"""What checks are written with. docs/checks.md describes each name.

Nothing here holds an answer, since students get this package. Rules that do are in the course's
solutions/_shared.
"""

from rlgrade.judge.agreement import call_unchanged, expect_agrees, expect_matches
from rlgrade.judge.choices import expect_greedy, expect_one_of
from rlgrade.judge.expect import (
    expect_close,
    expect_that,
    frozen,
    indices,
    numbers,
    parts,
    rounding,
)
from rlgrade.judge.marks import for_each
from rlgrade.judge.pytorch import gradients, tensor
from rlgrade.judge.replay import Chances, expect_actions, expect_fresh, near_best

__all__ = [
    "Chances",
    "call_unchanged",
    "expect_actions",
    "expect_agrees",
    "expect_close",
    "expect_fresh",
    "expect_greedy",
    "expect_matches",
    "expect_one_of",
    "expect_that",
    "for_each",
    "frozen",
    "gradients",
    "indices",
    "near_best",
    "numbers",
    "parts",
    "rounding",
    "tensor",
]
