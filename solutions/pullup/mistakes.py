"""Known-wrong edits of the reference: first of the controller and rollouts, then of the search."""

from control_mistakes import MISTAKES as CONTROL
from search_mistakes import MISTAKES as SEARCH

MISTAKES = [*CONTROL, *SEARCH]
