"""Decides what each cell of a notebook becomes, and makes the assignment's files."""

import ast
import json
import keyword
import re
import sys
from collections import defaultdict
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path
from urllib.parse import unquote

import msgspec

from rlgrade.author.archive import under
from rlgrade.author.importing.beside import files_beside
from rlgrade.author.importing.checks import CellCheck, checks_text
from rlgrade.author.importing.handout import attached_files, handout_text
from rlgrade.author.importing.reference import left_by, question_of, reference_text
from rlgrade.author.importing.source import SourceCell, mentions, read_source
from rlgrade.author.importing.trial import Finding
from rlgrade.author.importing.ways import ways_to_run
from rlgrade.author.start import is_taken
from rlgrade.course import HANDOUT, SETTINGS
from rlgrade.course.experiment import EXPERIMENT
from rlgrade.course.original import ORIGINAL, Original, ReleasedCell
from rlgrade.errors import UserError
from rlgrade.intake.markdown import readdressed
from rlgrade.intake.pictures import is_picture
from rlgrade.judge.checks import HIDDEN_CHECKS, PUBLIC_CHECKS
from rlgrade.load.cells import parsed, python_of, written_file
from rlgrade.load.needs import packages_in
from rlgrade.load.obstacles import is_installed
from rlgrade.load.statements import is_inert

_ALWAYS_THERE = {"numpy", "scipy", "gymnasium", "matplotlib", "pytest", "IPython", "nose"}
_EXPERIMENT = '"""The notebook had no experiment."""\n\n\ndef run(student, out):\n    return {}\n'
# These change nothing that a test could see.
_HARMLESS_MAGIC = re.compile(r"\s*%+(matplotlib|load_ext|autoreload|config|time\b|run \S+\.py)")


class Conversion:
    def __init__(self, notebook: Path, name: str) -> None:
        self.name = name
        self.cells = read_source(notebook)
        self.checks: list[CellCheck] = []
        self._notebook = notebook
        self._notes: list[tuple[int, str]] = []
        # The tests that a person has to mark.
        self._manual: set[SourceCell] = set()
        self._beside = files_beside(notebook, self.cells, self._note)
        clash = is_taken(name) or f"{name}.py" in self._beside
        self._stub = f"{name}_answers.py" if clash else f"{name}.py"
        for cell in self.cells:
            self._inspect(cell)
        self.trials = [
            (cell, hidden, ways_to_run(cell, self.cells, hidden))
            for cell in self.cells
            if cell.kind == "test" and cell not in self._manual
            for hidden in (False, True)
            if _is_run(cell, hidden)
        ]
        # Until they are tried, each test has a check that holds all the names that it may need.
        self.checks = [
            check
            for cell, hidden, ways in self.trials
            if (check := self._check(cell, hidden, Finding(ways[-1])))
        ]

    @property
    def notes(self) -> list[str]:
        return [text for _, text in sorted(set(self._notes))]

    def settle(self, findings: list[Finding]) -> None:
        """Keep the way in which each of `trials` passed."""
        found = {trial[:2]: finding for trial, finding in zip(self.trials, findings, strict=True)}
        self.checks = []
        for cell, hidden, ways in self.trials:
            finding = found[cell, hidden]
            counts = hidden or (cell, True) not in found
            check = self._check(cell, hidden, finding)
            if finding.way is None and counts:
                self._give_up(cell, f"the notebook's own solution fails it: {finding.failure}")
            elif check is None and counts:
                self._give_up(cell, "no solution cell above it sets a name")
            elif check:
                self.checks.append(check)
                if counts:
                    self._remark(cell, check, finding, ways[0].out_of)
        self.checks = [c for c in self.checks if c.grade_id not in {m.id for m in self._manual}]

    def files(self) -> dict[str, bytes]:
        """Those of the course."""
        checks = [check for check in self.checks if check.question in self._questions]
        written = self._written()
        public = {
            SETTINGS: self._settings(written),
            HANDOUT: self._handout(written),
            ORIGINAL: self._original(written),
            EXPERIMENT: _EXPERIMENT,
            PUBLIC_CHECKS: checks_text(checks, self.name, hidden=False),
        }
        secret = {
            self._stub: reference_text(self.cells),
            HIDDEN_CHECKS: checks_text(checks, self.name, hidden=True),
        }
        if answers := {
            name: cell.secret_text for cell, name in written.items() if cell.kind != "test"
        }:
            tables = (f"\n[{name}]\nanswer = {_quoted(text)}\n" for name, text in answers.items())
            secret["rubric.toml"] = "format = 1\n" + "".join(tables)
        beside = self._beside | attached_files(self.cells)
        return under(f"assignments/{self.name}", beside | _encoded(public)) | under(
            f"solutions/{self.name}", _encoded(secret)
        )

    @property
    def _questions(self) -> dict[str, float]:
        points: dict[str, float] = defaultdict(float)
        for check in self.checks:
            points[check.question] += check.points
        return {name: round(total, 12) for name, total in points.items() if total}

    def _note(self, place: SourceCell | str, text: str) -> None:
        self._notes.append(
            (place.number if isinstance(place, SourceCell) else 0, f"{place}: {text}")
        )

    def _give_up(self, cell: SourceCell, why: str) -> None:
        self._manual.add(cell)
        outcome = f"A person marks its {_points(cell.points)}" if cell.points else "It is left out"
        self._note(cell, f"not carried over, since {why.rstrip('.')}. {outcome}.")

    def _inspect(self, cell: SourceCell) -> None:
        if not cell.is_code:
            return
        text = cell.text("solution", "test")
        magics = [line for line in text.split("\n") if re.match(r"\s*(\w+ *= *)?[%!]+\w", line)]
        magics = [line.strip() for line in magics if not _HARMLESS_MAGIC.match(line)]
        magics = magics if parsed(text) is None and not written_file(text) else []
        if cell.kind == "test" and re.search(r"^\s*#+ *(HASHED )?AUTOTEST", text, re.MULTILINE):
            self._give_up(cell, "it has AUTOTEST lines. Write them as asserts, and import again")
        elif cell.kind == "test" and (magics or (parsed(text) is None and not cell.statements)):
            self._give_up(cell, f"it needs IPython for `{(magics or [text.strip()])[0][:60]}`")
        elif cell.kind == "test" and not _does_something(cell.code):
            self._give_up(cell, "it tests nothing")
        elif magics:
            self._note(cell, f"`{magics[0]}` is left out, as it will be in students' notebooks.")
        elif parsed(cell.code) is None or (parsed(text) is None and not cell.code.strip()):
            self._note(cell, "left out, since it is not plain Python.")
        if cell.kind != "test" and any(part.secret == "test" for part in cell.parts):
            self._note(cell, "its hidden tests are left out, since it is no test cell.")
        for package in sorted(self._packages(cell)):
            if not is_installed(package):
                self._note(
                    cell,
                    f"it imports {package}, which is not installed. Install it, and import again.",
                )

    def _check(self, cell: SourceCell, hidden: bool, finding: Finding) -> CellCheck | None:
        # From the whole cell, so that its two checks are for the same question.
        whole = ways_to_run(cell, self.cells, hidden=True)[0]
        uses = mentions(parsed("\n".join([*whole.before, whole.given, whole.source])) or [])
        question = question_of(cell, self.cells, uses)
        if finding.way is None or question is None:
            return None
        visible = ast.Module(parsed(python_of(cell.text())) or [], [])
        title = (ast.get_docstring(visible) or f"Passes the test {cell.id}").partition("\n")[0]
        # As in nbgrader a cell passes or fails whole, so its visible part alone earns nothing.
        points = cell.points
        if not hidden and _is_run(cell, hidden=True):
            title, points = f"{title.rstrip('.')} (its visible part)", 0
        return CellCheck(cell.id, title, question, points, hidden, finding.way, finding.seconds)

    def _remark(
        self, cell: SourceCell, check: CellCheck, finding: Finding, out_of: float | None
    ) -> None:
        if check.way.inside:
            why = f" Outside it: {finding.failure}" if finding.failure else ""
            self._note(
                cell,
                f"judged in the student's process, where code could fool it.{why}",
            )
        if out_of and not check.way.out_of:
            self._note(
                cell,
                "its last expression is ignored, since it is not the points for the solution.",
            )
        if finding.passes_blank and cell.points:
            self._note(
                cell,
                "a blank notebook passes it, as in nbgrader.",
            )
        match cell.statements:
            case [*_, ast.Expr(value=ast.Compare() | ast.BoolOp())]:
                self._note(
                    cell,
                    "its last line has no `assert`, so it passes even if false, as in nbgrader.",
                )

    def _written(self) -> dict[SourceCell, str]:
        names: dict[SourceCell, str] = {}
        for cell in self.cells:
            if cell.points and (cell.kind in ("written", "task") or cell in self._manual):
                name = identifier(cell.id)
                while name in (*names.values(), *self._questions, "format"):
                    name += "_written"
                names[cell] = name
        return names

    def _title(self) -> str:
        first = next((cell.text() for cell in self.cells if not cell.is_code), "")
        found = re.match(r"\s*# +(.+)", first)
        return found[1].strip() if found else self._notebook.stem

    def _settings(self, written: Mapping[SourceCell, str]) -> str:
        code = "\n".join(cell.code for cell in self.cells)
        provided = [
            name for name in self._beside if not is_picture(name) or Path(name).name in code
        ]
        lines = ["format = 1", f"title = {_quoted(self._title())}", f'files = ["{self._stub}"]']
        lines += [f"provided = {_quoted(provided)}"] if provided else []
        packages = {package for cell in self.cells for package in self._packages(cell)}
        libraries = metadata.packages_distributions() if packages else {}
        if requires := sorted({libraries[each][0] for each in packages if each in libraries}):
            lines.append(f"requires = {_quoted(requires)}")
        lines += ["", "[questions]"]
        lines += [f"{_key(q)} = {{ points = {p:.15g} }}" for q, p in self._questions.items()]
        lines += ["", "[written]"] if written else []
        lines += [f"{name} = {cell.points:.15g}" for cell, name in written.items()]
        return "\n".join(lines) + "\n"

    def _packages(self, cell: SourceCell) -> set[str]:
        local = {Path(name).parts[0].removesuffix(".py") for name in self._beside}
        found = {package for node in cell.statements for package in packages_in(node)}
        return found - local - sys.stdlib_module_names - _ALWAYS_THERE - {"__main__"}

    def _handout(self, written: Mapping[SourceCell, str]) -> str:
        starts: dict[SourceCell, list[str]] = defaultdict(list)
        place = 0
        for name, points in self._questions.items():
            first = next(check.grade_id for check in self.checks if check.question == name)
            test = next(cell for cell in self.cells if cell.id == first)
            answers = [cell for cell in self.cells[place : test.number] if cell.kind == "answer"]
            home = next((cell for cell in answers if re.search(rf"\b{name}\b", cell.code)), test)
            starts[home].append(f"### `{name}` ({_points(points)})")
            place = home.number - 1
        for cell, name in written.items():
            starts[cell].append(f"### Written: `{name}` ({_points(cell.points)})")
        return readdressed(handout_text(self._title(), self.cells, starts), self._address)

    def _address(self, link: str) -> str:
        path = unquote(link.partition("#")[0])
        known = {*self._beside, *attached_files(self.cells)}
        if not path or ":" in path or Path(path).as_posix() in known:
            return link
        cell = next((cell for cell in self.cells if link in cell.text()), self.cells[0])
        self._note(cell, f"its link to {link} is left out, since that is not among the files.")
        return "#"

    def _original(self, written: Mapping[SourceCell, str]) -> str:
        tested = {check.grade_id: check.question for check in self.checks}
        cells = tuple(
            ReleasedCell(
                cell.kind,
                cell.released,
                cell.id,
                written.get(cell) or tested.get(cell.id, ""),
                "\n".join(map(ast.unparse, left_by(cell, self.cells)))
                if cell.kind == "test"
                else "",
            )
            for cell in self.cells
        )
        folder = self._notebook.resolve().parent
        siblings = sorted({path.name for path in folder.glob("*.ipynb")} - {self._notebook.name})
        original = Original(1, self._notebook.name, folder.name, cells, tuple(siblings))
        return msgspec.json.format(msgspec.json.encode(original)).decode() + "\n"


def identifier(text: str) -> str:
    name = re.sub(r"\W+", "_", text, flags=re.ASCII).strip("_")
    if not name:
        raise UserError(f"no name can be made from {text}")
    return f"n{name}" if name[0].isdigit() or keyword.iskeyword(name) else name


def _is_run(cell: SourceCell, hidden: bool) -> bool:
    """Whether a test cell has a hidden check, or a public one."""
    if hidden:
        return any(part.secret for part in cell.parts)
    return _does_something(python_of(cell.text()))


def _does_something(code: str) -> bool:
    return not all(map(is_inert, parsed(code) or ()))


def _points(points: float) -> str:
    return f"{points:.15g} point{'s' * (points != 1)}"


def _quoted(value: object) -> str:
    """JSON's strings and lists are TOML's too."""
    return json.dumps(value, ensure_ascii=False)


def _key(name: str) -> str:
    return name if name.isascii() else _quoted(name)


def _encoded(files: Mapping[str, str]) -> dict[str, bytes]:
    return {name: text.encode() for name, text in files.items()}
