"""The term's gradebook: one sheet, from the output folders of several assignments."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from rlgrade.errors import UserError
from rlgrade.output.folder import open_folder
from rlgrade.output.pages import counted, listed
from rlgrade.output.reopen import assignment_of, read_state, recall_roll, stored_results
from rlgrade.policy.deadline import Policy
from rlgrade.policy.grade import Grade
from rlgrade.policy.students import ClassMember
from rlgrade.policy.term_class import Enrolled, TermStudent, term_class
from rlgrade.policy.weighting import Weighting, read_weighting, with_late_days
from rlgrade.sheets.write import csv_bytes, points

# In place of an assignment's name, in the state of the gradebook's own folder.
TERM = "the term"
OWN_COLUMNS = ("student", "name", "total", "max", "dropped", "held", "unmarked", "missing")


@dataclass(frozen=True)
class Graded:
    """One assignment."""

    layout: str
    policy: Policy | None
    grades: Mapping[ClassMember, Grade]
    # The points of the questions that count.
    most: float


def write_term(folders: Sequence[Path], out: Path, policy: Path | None, course: Path | None) -> str:
    """Write `out`/grades.csv, and return what there is to say of it."""
    parts = _read_parts(folders, course)
    weighting = read_weighting(policy, list(parts)) if policy else Weighting()
    students = term_class(
        {
            name: [Enrolled(each, part.layout) for each in part.grades]
            for name, part in parts.items()
        }
    )
    rows = [_row(student, parts, weighting) for student in students]
    always = ("student", *parts, "total", "max")
    columns = [name for name in rows[0] if name in always or any(row[name] for row in rows)]
    with open_folder(out, TERM) as folder:
        data = csv_bytes([columns, *([row[name] for name in columns] for row in rows)])
        kept = folder.write_sheet("grades.csv", data)
    lines = [
        f"{counted(len(rows), 'student')} and {counted(len(parts), 'assignment')}, "
        f"out of {rows[0]['max']}{' percent' if weighting.in_percent else ' points'}.",
        *_remarks(parts, students, weighting),
    ]
    if waiting := [row["student"] for row in rows if not row["total"]]:
        lines.append(f"No total yet for: {listed(waiting)}")
    if kept:
        lines.append(f"The grades.csv that was there is kept as {kept}.")
    return "\n".join([*lines, f"{out / 'grades.csv'}  the term's grades"])


def _read_parts(folders: Sequence[Path], course: Path | None) -> dict[str, Graded]:
    parts: dict[str, Graded] = {}
    for path in dict.fromkeys(path.resolve() for path in folders):
        # out/* takes in the gradebook's own folder from the second time on.
        if read_state(path).assignment == TERM:
            continue
        assignment = assignment_of(path, course)
        if assignment.name in parts or assignment.name in OWN_COLUMNS:
            raise UserError(f"{path} would give a second column called {assignment.name}")
        with open_folder(path, assignment.name) as folder:
            roll = recall_roll(folder, assignment)
            grades = {
                each: roll.grade(each, result) for each, result in stored_results(roll).items()
            }
        most = sum(roll.terms.questions.values())
        parts[assignment.name] = Graded(folder.state.layout, roll.terms.policy, grades, most)
    if not parts:
        raise UserError("name the output folder of at least one assignment")
    return parts


def _row(student: TermStudent, parts: Mapping[str, Graded], weighting: Weighting) -> dict[str, str]:
    grades = {name: parts[name].grades[each.student] for name, each in student.parts.items()}
    counts = [name for name in parts if weighting.weights.get(name, 1)]
    left = weighting.late_days
    for name in sorted(grades, key=lambda name: _deadline(parts[name])):
        if name in counts and (policy := parts[name].policy):
            grades[name], spent = with_late_days(grades[name], policy, left)
            left -= spent

    scores = {name: grades[name].final if name in grades else 0 for name in parts}
    most = {name: parts[name].most for name in counts}
    earned = {name: score for name in counts if (score := scores[name]) is not None}
    total, dropped = weighting.total(earned, most) if earned.keys() == most.keys() else (None, ())
    return {
        "student": student.id,
        "name": student.name,
        **{name: points(score) for name, score in scores.items()},
        "total": points(total),
        "max": points(100 if weighting.in_percent else sum(most.values())),
        "dropped": " ".join(dropped),
        "late days used": str(weighting.late_days - left) if weighting.late_days else "",
        "held": " ".join(name for name, grade in grades.items() if grade.held),
        "unmarked": " ".join(name for name, grade in grades.items() if grade.awaited),
        "missing": " ".join(name for name in parts if name not in grades or grades[name].absent),
    }


def _deadline(part: Graded) -> datetime:
    return part.policy.deadline if part.policy else datetime.fromtimestamp(0, UTC)


def _remarks(
    parts: Mapping[str, Graded], students: Sequence[TermStudent], weighting: Weighting
) -> Iterator[str]:
    for name, part in parts.items():
        grades = part.grades.values()
        if held := [grade.student for grade in grades if grade.held]:
            yield f"{name}: held for a person: {listed(held)}"
        if unmarked := [grade.student for grade in grades if grade.awaited and grade.unmarked]:
            yield f"{name}: written marks are awaited for: {listed(unmarked)}"
        some = next(iter(grades))
        if idle := [question for question in some.written if question not in some.questions]:
            yield f"{name}: left out of the total, since nobody has a mark yet: {listed(idle)}"
        if absent := [each.id for each in students if name not in each.parts]:
            yield f"{name}: not in its folder, and so counted as 0: {listed(absent)}"
        if weighting.late_days and not part.policy:
            yield f"{name}: it was graded without a deadline, so no late days go to it"
    if by_name := [each.id for each in students if each.by_name]:
        yield f"Matched between folders by name alone: {listed(by_name)}"
