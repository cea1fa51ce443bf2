"""Cuts a text at the lines that name a written question, in the ways that people type them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import IntEnum

from rlgrade.intake.markdown import headings, parse, shortened

_FILLER = {"written", "question", "answer", "problem", "part", "q", "w", "to"}
_POINTS = re.compile(r"\d{1,3}(\.\d+)? ?(points?|pts?|marks?)\b", re.IGNORECASE)
_LABEL_END = re.compile(r":|\*\*\s|\s[-–—]\s|(?<=[^\W\d])[.)]\s")
_NUMBER = re.compile(r"[\W_]*((?:written|question|answer|problem|q|w)\W*)*(\d{1,2})(?!\w|\.\d)")
# The start of a line that is read. No heading is longer.
_LENGTH = 200


class _Sign(IntEnum):
    """How a line names a question, surest first."""

    HEADING = 1  # ## 2. Cost
    LINE = 2  # **Cost**
    LABEL = 3  # Cost: it needs fewer
    IN_HEADING = 4  # ## The cost of a sweep
    NUMBER = 5  # ## 2, or Q2: it needs fewer
    LIST = 6  # 2. It needs fewer


def by_question(
    text: str, questions: Sequence[str], *, by_number: bool = False, exact: bool = False
) -> list[tuple[str, str]]:
    """Return the parts of the text, each after its question. The first belongs to none.

    Only a question's surest signs count, so that a line in another answer does not start it.
    With `exact` a line must hold nothing but the name, and with `by_number` it need not hold that.
    """
    weakest = _Sign.LINE if exact else _Sign.LIST if by_number else _Sign.IN_HEADING
    lines = text.split("\n")
    titles = headings(text)
    signs: dict[str, dict[_Sign, list[int]]] = defaultdict(lambda: defaultdict(list))
    for index in _prose_lines(text):
        for question, sign in _signs(lines[index][:_LENGTH].lower(), index in titles, questions):
            if sign <= weakest:
                signs[question][sign].append(index)
                break
    surest = {question: min(found) for question, found in signs.items()}
    # A numbered list is the answers only if nothing else is, and it has one item for each.
    items = [len(signs[each][sign]) for each, sign in surest.items() if sign == _Sign.LIST]
    if items != [1] * len(questions):
        surest = {question: sign for question, sign in surest.items() if sign != _Sign.LIST}
    starts = {index: each for each, sign in surest.items() for index in signs[each][sign]}

    parts: list[tuple[str, list[str]]] = [("", [])]
    for index, line in enumerate(lines):
        if index in starts:
            parts.append((starts[index], [line] if surest[starts[index]] > _Sign.LINE else []))
        elif not (index - 1 in starts and re.fullmatch(r"\s*[-=]{2,}\s*", line)):
            parts[-1][1].append(line)
    return [(question, "\n".join(part)) for question, part in parts]


def _prose_lines(text: str) -> list[int]:
    """The indexes of the lines that are not in code, equations or tables."""
    blocks = parse(shortened(text)[0])
    spans = (b.map for b in blocks if b.type in ("paragraph_open", "heading_open") and b.map)
    return [index for span in spans for index in range(*span)]


def _signs(line: str, heading: bool, questions: Sequence[str]) -> Iterator[tuple[str, _Sign]]:
    """Yield the questions that a line may name, surest first."""
    names = {_words(question): question for question in questions}
    # Without numbers too, unless they are what tells the questions apart.
    for numbers in (True, False):
        if question := names.get(_words(line, numbers)):
            yield question, _Sign.HEADING if heading else _Sign.LINE
    for end in _LABEL_END.finditer(line):
        if question := names.get(_words(line[: end.start()], numbers=False)):
            yield question, _Sign.LABEL
    within = [question for name, question in names.items() if f" {name} " in f" {_words(line)} "]
    if heading and len(within) == 1:
        yield within[0], _Sign.IN_HEADING
    if (number := _NUMBER.match(line)) and 1 <= int(number[2]) <= len(questions):
        question = questions[int(number[2]) - 1]
        if heading or number[1]:
            yield question, _Sign.NUMBER
        elif line.startswith((".", ")"), number.end()):
            yield question, _Sign.LIST


def _words(text: str, numbers: bool = True) -> str:
    """The words that could be a question's name. With no `numbers`, none that come before it."""
    text = _POINTS.sub("", text.lower())
    words = [word for word in re.findall(r"[^\W\d_]+|\d+", text) if word not in _FILLER]
    while words and not numbers and re.fullmatch(r"\d+|[a-h]|[ivx]+", words[0]):
        del words[0]
    return " ".join(words) or text
