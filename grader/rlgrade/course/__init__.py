"""A course and its assignments, as they lie on disk."""

import ast
import graphlib
import re
import sysconfig
import tomllib
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from rlgrade.course import changes
from rlgrade.course.original import ORIGINAL, Original
from rlgrade.course.stubs import bound_names
from rlgrade.errors import UserError

SETTINGS = "assignment.toml"
HANDOUT = "README.md"
# The package under solutions/ that every assignment's secret files may import.
SHARED = "_shared"
BUNDLED_COURSE = Path(sysconfig.get_path("data"), "share", "rlgrade", "course")

Positive = Annotated[float, msgspec.Meta(gt=0)]
# With 0, a question is dropped.
Points = Annotated[float, msgspec.Meta(ge=0)]


def read_text(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="replace")


def _is_requirement(line: str) -> bool:
    """Whether it is a library's name, perhaps with extras and versions. Not a URL or an option."""
    from packaging.requirements import InvalidRequirement, Requirement

    try:
        Requirement(line)
    except InvalidRequirement:
        return False
    return bool(re.fullmatch(r"[\w.,*+!<>=~ \[\]-]+", line))


class Question(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    points: Points
    uses: tuple[str, ...] = ()


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The contents of assignment.toml."""

    format: Literal[1]
    title: str
    files: tuple[str, ...]
    questions: dict[str, Question]
    provided: tuple[str, ...] = ()
    written: dict[str, Points] = {}
    seconds: Positive = 2
    lab: bool = False
    requires: tuple[str, ...] = ()
    # How much student code may allocate, if not the default of the place where it is graded.
    memory_mb: Annotated[int, msgspec.Meta(ge=32, le=2**20)] | None = None

    def __post_init__(self) -> None:
        for line in self.requires:
            if not _is_requirement(line):
                raise ValueError(
                    f'`requires` has {line!r}, not a name such as "torch" or "torch>=2"'
                )


@dataclass(frozen=True)
class Assignment:
    """`public` is its folder under assignments/, or a student's unzipped release."""

    public: Path
    settings: Settings

    @classmethod
    def read(cls, folder: Path) -> "Assignment":
        path = folder / SETTINGS
        try:
            settings = msgspec.convert(tomllib.loads(read_text(path)), Settings)
        except (tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
            raise UserError(f"{path}: {error}") from error
        written = {name: points for name, points in settings.written.items() if points}
        assignment = cls(folder.resolve(), msgspec.structs.replace(settings, written=written))
        used = {name for question in settings.questions.values() for name in question.uses}
        if unknown := used - settings.questions.keys() - assignment.dropped.keys():
            raise UserError(f"{path}: `uses` names {min(unknown)}, which is not a question")
        return assignment

    @property
    def name(self) -> str:
        return self.public.name

    @property
    def title(self) -> str:
        return self.settings.title

    @property
    def lab(self) -> bool:
        return self.settings.lab

    @cached_property
    def questions(self) -> dict[str, Question]:
        """Those that are set. What used a dropped one uses whatever that one does."""
        kept = {name: each for name, each in self.settings.questions.items() if each.points}
        if not self.dropped:
            return kept
        return {
            name: Question(each.points, tuple(q for q in kept if q in self.reached_from(name)))
            for name, each in kept.items()
        }

    @cached_property
    def callables(self) -> list[str]:
        """The questions that are functions or classes. The others are values."""
        stubs = [self.public / file for file in self.settings.files]
        text = "\n".join(read_text(stub) for stub in stubs if stub.is_file())
        defined = re.findall(r"^(?:def|class) +(\w+)", text, re.MULTILINE)
        return [name for name in self.questions if name in defined]

    @cached_property
    def original(self) -> Original | None:
        """The notebook that it was imported from, if it was."""
        path = self.public / ORIGINAL
        try:
            return msgspec.json.decode(path.read_bytes(), type=Original) if path.exists() else None
        except msgspec.DecodeError as error:
            raise UserError(f"{path}: {error}") from error

    @property
    def tests(self) -> list[str]:
        """The grade_ids of that notebook's test cells."""
        cells = self.original.cells if self.original else ()
        return [cell.id for cell in cells if cell.kind == "test"]

    @cached_property
    def recorded(self) -> changes.Changes:
        """The changes as `rlgrade generate` last found them."""
        path = self.public / changes.CHANGES
        try:
            return msgspec.json.decode(path.read_bytes(), type=changes.Changes)
        except FileNotFoundError:
            return changes.Changes(1)
        except msgspec.DecodeError as error:
            raise UserError(f"{path}: {error}. Delete it, and run `rlgrade generate`.") from error

    @cached_property
    def dropped(self) -> dict[str, tuple[str, ...]]:
        """Each question that has 0 points or has lost its line, and the questions that it uses.

        Its heading tells a deleted question from a TODO that never was one.
        """
        listed = self.settings.questions
        found = {name: each.uses for name, each in listed.items() if not each.points}
        if not (self.course.root / "solutions" / self.name).is_dir():
            return {n: uses for n, uses in self.recorded.dropped.items() if n not in listed} | found
        known = {*self._stated, *self.recorded.dropped}
        if deleted := known - listed.keys():
            deleted &= changes.solved_names(self._whole_reference)
        for name in sorted(deleted):
            used = changes.used_by([name], self._whole_reference) - {name}
            found[name] = tuple(sorted(used & {*listed, *deleted}))
        return dict(sorted(found.items()))

    @cached_property
    def given(self) -> set[str]:
        """The dropped questions whose reference students get. The others are removed."""
        if not self.dropped:
            return set()
        files = [file for folder in (self.public, self.secret) for file in folder.glob("*.py")]
        checks = [file for file in files if file.name.startswith("test_")]
        public = [file for file in files if file.parent == self.public and file not in checks]
        return changes.still_used(
            self.dropped,
            self._whole_reference,
            (read_text(file) for file in public if file.name not in self.settings.files),
            map(read_text, checks),
            (name for question in self.questions for name in self.reached_from(question)),
        )

    @property
    def is_changed(self) -> bool:
        """Whether a question was dropped, or given other points, after its checks were written."""
        differs = any(self._stated.get(n, q.points) != q.points for n, q in self.questions.items())
        recorded = (self.public / changes.CHANGES).exists()
        return differs or recorded or bool(self.dropped or self.former_written)

    @cached_property
    def former_written(self) -> dict[str, float]:
        """The points that each written question first had, if it now has others."""
        first = changes.stated_points(self._handout, written=True) | self.recorded.written
        now = self.settings.written
        return {name: points for name, points in first.items() if points not in (0, now.get(name))}

    @cached_property
    def _stated(self) -> dict[str, float]:
        return changes.stated_points(self._handout)

    @cached_property
    def _handout(self) -> str:
        path = self.public / HANDOUT
        return read_text(path) if path.is_file() else ""

    @property
    def max(self) -> float:
        """The points of the code questions."""
        return sum(question.points for question in self.questions.values())

    @property
    def course(self) -> "Course":
        """The course that it lies in. A student's release lies in none."""
        return Course(self.public.parent.parent)

    @property
    def secret(self) -> Path:
        """Its folder under solutions/."""
        folder = self.course.root / "solutions" / self.name
        if not folder.is_dir():
            raise UserError(f"this needs the solutions of {self.name}, and {folder} is missing")
        return folder

    @property
    def secret_folders(self) -> list[Path]:
        """All the secret code that judges it: its own folder, and the shared one if that exists."""
        shared = self.secret.parent / SHARED
        return [self.secret, shared] if shared.is_dir() else [self.secret]

    @cached_property
    def order(self) -> tuple[str, ...]:
        """The questions, each after those that it uses, unless they use it too."""
        uses = {
            name: [
                each for each in self.in_order(self.helpers(name)) if name not in self.helpers(each)
            ]
            for name in self.questions
        }
        return tuple(graphlib.TopologicalSorter(uses).static_order())

    def helpers(self, question: str) -> set[str]:
        """The other questions that this one uses, directly or not."""
        return self.reached_from(question) - self.dropped.keys()

    def reached_from(self, question: str) -> set[str]:
        """As `helpers`, with the dropped questions."""
        uses = {name: each.uses for name, each in self.settings.questions.items()} | self.dropped
        reached, pending = {question}, [question]
        while pending:
            fresh = set(uses.get(pending.pop(), ())) - reached
            reached |= fresh
            pending += fresh
        return reached - {question}

    def in_order(self, questions: Collection[str]) -> tuple[str, ...]:
        return tuple(name for name in self.questions if name in questions)

    @cached_property
    def reference(self) -> dict[str, str]:
        """The reference solution's text, by file name. A dropped question is no solution in it."""
        if not self.dropped:
            return self._whole_reference
        return {
            name: changes.without(
                text, name, self.given, self.dropped.keys() - self.given, self.questions
            )
            for name, text in self._whole_reference.items()
        }

    @cached_property
    def _whole_reference(self) -> dict[str, str]:
        texts = {name: read_text(self.secret / name) for name in self.settings.files}
        for name, text in texts.items():
            try:
                ast.parse(text)
            except SyntaxError as error:
                where = f"{self.secret / name}, line {error.lineno}"
                raise UserError(f"{where}: {error.msg}") from error
        return texts

    @cached_property
    def definitions(self) -> dict[str, tuple[str, ...]]:
        """The functions and classes of each reference file, and the questions that are values."""
        found = {}
        for name, text in self.reference.items():
            body = ast.parse(text).body
            kinds = (ast.FunctionDef, ast.ClassDef)
            values = [each for each in bound_names(body) if each in self.questions]
            defined = [node.name for node in body if isinstance(node, kinds)]
            found[name] = tuple(dict.fromkeys([*defined, *values]))
        if missing := set(self.questions).difference(*found.values()):
            raise UserError(f"{self.secret}: no reference file defines the question {min(missing)}")
        return found

    def questions_in(self, file: str) -> list[str]:
        return [name for name in self.definitions[file] if name in self.questions]

    def wanted(self, *folders: Path) -> set[str]:
        """The questions, and whatever else the checks and experiments here ask of `student`."""
        files = [file for folder in folders for file in folder.glob("*.py")]
        texts = [read_text(file) for file in files if file.name not in self.settings.files]
        # A notebook's tests use the student's names as their own.
        asked_for = r"\b[^\W\d]\w*" if self.original else r"\bstudent\.(\w+)"
        return {*self.questions, *re.findall(asked_for, "\n".join(texts))}

    @cached_property
    def provided(self) -> dict[str, bytes]:
        return {name: (self.public / name).read_bytes() for name in self.settings.provided}


@dataclass(frozen=True)
class Course:
    root: Path

    @classmethod
    def find(cls, start: Path | None = None) -> "Course":
        """Return the course at or above `start`, which is the working folder by default."""
        start = (start or Path.cwd()).resolve()
        for folder in (start, *start.parents):
            if cls(folder).names:
                return cls(folder)
        raise UserError(
            f"no course at or above {start}: there is no assignments/NAME/{SETTINGS}. "
            "Name one with --course, or start one with `rlgrade init DIR`."
        )

    @property
    def names(self) -> list[str]:
        return sorted(path.parent.name for path in self.root.glob(f"assignments/*/{SETTINGS}"))

    def assignment(self, name: str) -> Assignment:
        if name not in self.names:
            raise UserError(f"no assignment called {name}. There are: {', '.join(self.names)}")
        return Assignment.read(self.root / "assignments" / name)

    def assignments(self, name: str | None) -> list[Assignment]:
        """The named assignment, or all of them."""
        return [self.assignment(each) for each in ([name] if name else self.names)]


def find_assignment(name: str | None, start: Path | None = None) -> Assignment:
    """Return the assignment that a student means: the folder they are in, or one of a course."""
    start = (start or Path.cwd()).resolve()
    if name and (start / name / SETTINGS).is_file():
        return Assignment.read(start / name)
    for folder in (start, *start.parents):
        # Students rename the folder of a release, so only within a course must the name match.
        in_course = folder.parent.name == "assignments"
        if (folder / SETTINGS).is_file() and (name in (None, folder.name) or not in_course):
            return Assignment.read(folder)
    course = Course.find(start)
    if name is None:
        raise UserError(f"name an assignment: {', '.join(course.names)}")
    return course.assignment(name)
