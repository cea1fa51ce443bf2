"""Opens a folder that has been graded, to use its results without running any code."""

from pathlib import Path

import msgspec

from rlgrade.course import Assignment, Course
from rlgrade.errors import UserError
from rlgrade.output.folder import STATE, OutFolder, State, open_folder
from rlgrade.output.gradebook import write_sheets
from rlgrade.output.inputs import Options, recall_inputs
from rlgrade.output.pages import listed
from rlgrade.output.publish import write_pages
from rlgrade.output.roll import Roll
from rlgrade.policy.students import ClassMember
from rlgrade.results import Result


def read_state(out: Path) -> State:
    if not (out / STATE).is_file():
        inside = [str(path.parent) for path in sorted(out.glob(f"*/{STATE}"))]
        hint = f" These are: {listed(inside)}" if inside else ""
        raise UserError(f"{out} is not a folder that `rlgrade grade` has written to.{hint}")
    try:
        return msgspec.json.decode((out / STATE).read_bytes(), type=State)
    except msgspec.DecodeError as error:
        raise UserError(f"{out / STATE} is damaged, or from a newer rlgrade: {error}") from error


def assignment_of(out: Path, course: Path | None) -> Assignment:
    """From `course`, or else the course that graded it, or else the one that we are in."""
    state = read_state(out)
    if not course and state.course and state.assignment in Course(Path(state.course)).names:
        course = Path(state.course)
    assignment = Course.find(course).assignment(state.assignment)
    if state.format == 1:
        with open_folder(out, assignment.name) as folder:
            folder.save_state()
    return assignment


def recall_roll(folder: OutFolder, assignment: Assignment) -> Roll:
    """With the files that the last run was given."""
    return Roll(folder, assignment, recall_inputs(folder, Options()))


def stored_results(roll: Roll) -> dict[ClassMember, Result]:
    """Everyone's. An unfinished run leaves some out of date, and then none is given."""
    results = {student: result for student in roll.students if (result := roll.result(student))}
    if waiting := [student.id for student in roll.students if student not in results]:
        command = f"rlgrade grade {roll.assignment.name} --out {roll.folder.path}"
        raise UserError(f"not graded yet: {listed(waiting)}. Run `{command}`.")
    return results


def rewrite(out: Path, assignment: Assignment) -> None:
    """Bring the sheets, the uploads and the pages up to date with the marks."""
    with open_folder(out, assignment.name) as folder:
        roll = recall_roll(folder, assignment)
        results = stored_results(roll)
        sheets = write_sheets(roll, [roll.grade(*each) for each in results.items()])
        write_pages(roll, results.items(), sheets)
