"""Uses the author's right solutions to propose edits, and to say which to try first."""

import ast
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from rlgrade.explain.small_edits.function import (
    Edit,
    Function,
    expressions,
    names_bound,
    names_read,
)
from rlgrade.explain.small_edits.scope import Scope

# Brackets, dots and library names are left out, so that `np.max(x)` is near `x.max()`.
_TOKEN = re.compile(r"(?!(?:np|numpy|math)\b)\b\w+(?:\.\d+)?|[-+*/<>=!]=|\*\*|[^\w\s().]")
_NAME = re.compile(r"(?<![\w.])[^\W\d]\w*\b(?!=)")
_DOTTED = re.compile(r"[\w.]+")
# The share of their tokens that an expression and one that may replace it have in common.
MIN_LIKENESS = 0.4
MAX_RENAMINGS = 6

# What an edit gains or loses, in units of its cost, for each phrase that it adds or removes. A
# usual phrase is one that right solutions have. Fitted to the ranks of known mistakes' mends.
USUAL_ADDED = 0.2
ODD_ADDED = 0.22
USUAL_REMOVED = 0.3
ODD_REMOVED = 0.13
MISSING_WORD = 0.25
UNREAD_VARIABLE = 1.6

# One, two or three tokens in a row.
Phrase = tuple[str, ...]


class Guide:
    """Compares a student's `functions` with `solutions`, which each hold one style's functions."""

    def __init__(self, functions: Sequence[Function], solutions: Sequence[Sequence[Function]]):
        self._right = [function for solution in solutions for function in solution]
        own = {name for function in functions for name in function.variables}
        theirs = {name for function in self._right for name in function.variables}
        # A variable's name counts only if both sides have it.
        self._unshared = own ^ theirs
        self._phrases = cache(self._phrases_of)
        self._written = set(self._all_phrases(functions))
        self._unread = {function: _unread(function) for function in functions}
        found = Counter(p for each in solutions for p in set(self._all_phrases(each)))
        self._usual = {phrase: (count / len(solutions)) ** 0.5 for phrase, count in found.items()}
        self.attributes = sorted(
            {
                function.text(node)
                for function in self._right
                for node in ast.walk(function.tree)
                if isinstance(node, ast.Attribute)
                and _DOTTED.fullmatch(function.text(node))
                and function.text(node).partition(".")[0] in own - {"self"}
            }
        )

    def gain(self, edit: Edit) -> float:
        """How much more like a right solution the edit makes the code. It may be negative."""
        if edit.words:
            lines = edit.function.lines[edit.start : edit.stop]
            old = frozenset().union(*map(self._phrases, lines))
            new = frozenset().union(*map(self._phrases, edit.new))
        else:
            old, new = self._phrases(edit.function.lines[edit.start]), self._phrases_of(edit.new[0])
        gain = 0.0
        for phrase in new - old:
            usual = self._usual.get(phrase)
            gain += -ODD_ADDED if usual is None else usual * USUAL_ADDED
            if usual and len(phrase) == 1 and phrase not in self._written:
                gain += usual * MISSING_WORD
        for phrase in old - new:
            usual = self._usual.get(phrase)
            gain += ODD_REMOVED if usual is None else -usual * USUAL_REMOVED
        if unread := {name for name in self._unread[edit.function] if name in edit.new[-1]}:
            added = set(_NAME.findall(" ".join(edit.new)))
            if (added & unread) - set(_NAME.findall(edit.function.lines[edit.node.lineno - 1])):
                gain += UNREAD_VARIABLE * (not edit.words or edit.start == edit.stop)
        # Rounded, so that the order of a set cannot break a tie.
        return round(gain, 6)

    def borrowed(self, scope: Scope) -> Iterator[Edit]:
        """Put an expression of a right solution in place of one that is much like it."""
        function = scope.function
        offers = {
            right.text(node): (_variables(right, node), set(self._tokens(right.text(node))))
            for right in self._right
            for node in _compound(right)
        }
        for node in _compound(function):
            used, tokens = _variables(function, node), set(self._tokens(function.text(node)))
            for new, (wanted, offered) in offers.items():
                likeness = len(tokens & offered) / len(tokens | offered)
                if likeness >= MIN_LIKENESS:
                    for renamed in _renamings(function, used, new, wanted):
                        yield function.replacing(node, renamed, 4 + 3 * (1 - likeness))

    def _all_phrases(self, functions: Iterable[Function]) -> list[Phrase]:
        return [p for each in functions for line in each.lines[1:] for p in self._phrases(line)]

    def _tokens(self, text: str) -> list[str]:
        tokens = _TOKEN.findall(text)
        return ["_" if token in self._unshared else token.removesuffix(".0") for token in tokens]

    def _phrases_of(self, line: str) -> frozenset[Phrase]:
        tokens = self._tokens(line)
        triples = zip(tokens, tokens[1:], tokens[2:], strict=False)
        return frozenset([*zip(tokens), *itertools.pairwise(tokens), *triples])


def _unread(function: Function) -> set[str]:
    """The variables that it is given or sets, and never reads."""
    return set(function.variables) - names_read(function.tree) - {"_", "self"}


def _compound(function: Function) -> Iterator[ast.expr]:
    kinds = ast.BinOp | ast.Call | ast.Compare | ast.BoolOp | ast.IfExp | ast.UnaryOp
    for statement in function.statements():
        yield from (node for node in expressions(statement) if isinstance(node, kinds))


def _variables(function: Function, node: ast.expr) -> list[str]:
    """The function's variables that the expression reads, and does not bind itself."""
    outer = set(function.variables) - set(names_bound(node))
    return [name for name in dict.fromkeys(_NAME.findall(function.text(node))) if name in outer]


def _renamings(own: Function, used: list[str], new: str, wanted: list[str]) -> Iterator[str]:
    """Yield `new`, which reads `wanted`, in the variables of an expression that reads `used`.

    It must read every local variable in `used`. Otherwise it could pass by working round a bug
    on another line.
    """
    unknown = [name for name in wanted if name not in own.variables]
    spare = [name for name in used if name not in wanted]
    needed = set(spare) - set(own.parameters)
    others = [name for name in own.variables if name not in (*wanted, *spare, "self")]
    pool = spare[:4] if len(unknown) <= len(spare) else spare + others
    if len(unknown) > min(len(spare) + 1, 4):
        return
    choices = (c for c in itertools.permutations(pool, len(unknown)) if needed <= set(c))
    for choice in itertools.islice(choices, MAX_RENAMINGS):
        yield _renamed(new, dict(zip(unknown, choice, strict=True)))


def _renamed(text: str, names: dict[str, str]) -> str:
    return _NAME.sub(lambda match: names.get(match[0], match[0]), text)
