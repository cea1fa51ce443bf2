"""Looks for secret text in what students are given."""

import re
from collections.abc import Iterable, Iterator

from rlgrade.author.rubric import read_rubrics
from rlgrade.author.samples import stubs
from rlgrade.course import Assignment
from rlgrade.course.stubs import solution_lines

# Shorter lines, and lines with no computation, are what any program might say.
MIN_LENGTH = 24
COMPUTES = re.compile(r"[-+*/@<>]|\bnp\.|\bmax\(|\bsum\(")
# A shorter sentence of a model answer may only repeat the question.
MIN_RUBRIC_LENGTH = 16
MIN_SENTENCE_LENGTH = 48
# What starts each line of a comment or a quotation.
_MARGIN = re.compile(r"^[ \t#>]+", re.MULTILINE)


def squeeze(text: str) -> str:
    return "".join(text.split())


def telling_lines(lines: Iterable[str], public: str) -> list[str]:
    """Return the lines of code that would give something away, and that `public` does not hold."""
    known = squeeze(public)
    code = (line.partition("  #")[0].strip() for line in lines)
    return [
        line
        for line in dict.fromkeys(code)
        if len(squeeze(line)) >= MIN_LENGTH
        and COMPUTES.search(line)
        and not line.startswith(("#", "for ", "def "))
        and squeeze(line) not in known
    ]


def secret_lines(assignment: Assignment) -> list[str]:
    """The telling lines of the reference solution, and of the written questions' rubric."""
    reference = assignment.reference
    lines = [line for name, text in reference.items() for line in solution_lines(text, name)]
    released = [cell.text for cell in assignment.original.cells] if assignment.original else []
    return telling_lines(
        lines, "\n".join([*stubs(assignment).values(), *released])
    ) + _rubric_lines(assignment)


def _rubric_lines(assignment: Assignment) -> list[str]:
    """Each item and model answer, and each long sentence of an answer."""
    rubrics = read_rubrics(assignment).values()
    answers = [rubric.answer.strip() for rubric in rubrics]
    whole = [*answers, *(item.text for rubric in rubrics for item in rubric.items)]
    sentences = (each for text in answers for each in re.split(r"(?<=[.?!])\s|\n\n", text))
    found = [text for text in whole if len(squeeze(text)) >= MIN_RUBRIC_LENGTH]
    found += [text for text in sentences if len(squeeze(text)) >= MIN_SENTENCE_LENGTH]
    return [" ".join(_MARGIN.sub("", text).split()) for text in found]


def find_leaks(secrets: Iterable[str], texts: Iterable[tuple[str, str]]) -> Iterator[str]:
    """Describe each secret that stands in one of the named texts, however it is spaced."""
    squeezed = {squeeze(_MARGIN.sub("", secret)): secret for secret in secrets}
    for name, text in texts:
        haystack = squeeze(_MARGIN.sub("", text))
        for needle, secret in squeezed.items():
            if needle in haystack:
                yield f"{name} gives away `{secret}`"
