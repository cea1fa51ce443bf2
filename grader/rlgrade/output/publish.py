"""Writes each student's page, the feedback to upload, and the report."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from rlgrade.grade.fingerprint import fingerprint
from rlgrade.output.digest import Digest
from rlgrade.output.feedback import feedback_page, feedback_text
from rlgrade.output.files import write_if_changed
from rlgrade.output.gradebook import Written
from rlgrade.output.outcome import Move, Outcome
from rlgrade.output.pages import listed
from rlgrade.output.roll import Roll
from rlgrade.output.uploads import reply, write_feedback_zip
from rlgrade.platforms.base import Feedback
from rlgrade.policy.students import ClassMember
from rlgrade.results import Result


def write_pages(
    roll: Roll,
    results: Iterable[tuple[ClassMember, Result]],
    sheets: Written,
    notes: Sequence[str] = (),
    graded: int = 0,
) -> Outcome:
    """`results` are everyone's, in any order. `notes` and `graded` are told of this run."""
    folder, assignment = roll.folder, roll.assignment
    digest, replies = Digest(), []
    for student, result in results:
        grade, stem = roll.grade(student, result), roll.stems[student.id]
        page = feedback_page(result, assignment, grade)
        write_if_changed(folder.feedback_path(stem), page.encode())
        attempt = roll.attempt(student)
        work = roll.attempts.folder(attempt).relative_to(folder.path).as_posix() if attempt else ""
        code = _code_fingerprint(folder.path / work, result) if work else ""
        digest.add(student, grade, stem, work, result, code)
        feedback = Feedback(page, partial(feedback_text, result, assignment, grade))
        if not grade.held and (file := reply(student, roll.inputs.roster, feedback)):
            replies.append(file)

    purposes = dict(sheets.purposes)
    if replies:
        write_feedback_zip(folder.path / "feedback.zip", replies)
        purposes["feedback.zip"] = f"the feedback, to upload to {folder.state.layout}"
    else:
        (folder.path / "feedback.zip").unlink(missing_ok=True)

    standing = [*roll.inputs.notes, *roll.terms.notes, *sheets.notes]
    if empty := sorted(roll.marking.marked_groups() - digest.group_names):
        standing.append(f"These have a score or comment, and no members now: {listed(empty)}")
    outcome = Outcome(
        assignment,
        folder.path,
        folder.state.layout,
        roll.terms.policy,
        digest,
        tuple(folder.state.strays),
        standing,
        purposes,
    )
    write_if_changed(folder.path / "report.html", outcome.report_page().encode())

    before, after = folder.state.totals, {grade.student: grade.total for grade in outcome.grades}
    moved = (
        Move(each, before[each], after[each])
        for each in after
        if before.get(each, after[each]) != after[each]
    )
    news = list(notes)
    if before and (new := sorted(after.keys() - before.keys())):
        news.append(f"New since the last run: {listed(new)}")
    folder.state.totals = after
    folder.save_state()
    return replace(outcome, graded=graded, moved=tuple(moved), notes=[*news, *standing])


def _code_fingerprint(attempt: Path, result: Result) -> str:
    """Of the files that were graded, whatever their names and line endings."""
    paths = [attempt / name for name in result.graded]
    if not paths or not all(path.is_file() for path in paths):
        return ""
    return fingerprint(("", path.read_bytes().replace(b"\r\n", b"\n")) for path in paths)
