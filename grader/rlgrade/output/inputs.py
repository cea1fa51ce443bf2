"""The instructor's files. The output folder remembers them, so that no run leaves marks out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rlgrade.errors import UserError
from rlgrade.output.folder import MARKS, OutFolder

REWRITTEN = ("grades.csv", "canvas.csv", "moodle.csv")


@dataclass(frozen=True)
class Inputs:
    roster: Path | None
    policy: Path | None
    sheets: tuple[Path, ...]
    notes: tuple[str, ...]

    @property
    def paths(self) -> list[Path]:
        return [path for path in (self.roster, self.policy, *self.sheets) if path]


def recall_inputs(folder: OutFolder, given: Mapping[str, Sequence[Path]], forget: bool) -> Inputs:
    """Return the files given now, and for each other option those of the last run."""
    paths = {option: list(files) for option, files in given.items() if files}
    notes = []
    for option, names in ({} if forget else folder.state.inputs).items():
        if option not in paths:
            paths[option] = [Path(name) for name in names]
            notes.append(f"As in the last run: --{option} {', '.join(names)}")
    rewritten = [(folder.path / name).resolve() for name in REWRITTEN]
    for option, path in ((option, path) for option, files in paths.items() for path in files):
        if not path.is_file():
            raise UserError(
                f"the last run used --{option} {path}, which is gone. "
                f"Give its new place, or --forget to do without."
            )
        if path.resolve() in rewritten:
            raise UserError(f"every run writes {path} anew. Give --{option} a file of its own.")
    folder.state.inputs = {
        option: [str(path.resolve()) for path in files] for option, files in paths.items()
    }
    sheets = [*paths.get("marks", ()), *paths.get("extensions", ())]
    if folder.edited(MARKS):
        sheets.append(folder.path / MARKS)
    distinct = {path.resolve(): path for path in sheets}
    roster, policy = (next(iter(paths.get(option, ())), None) for option in ("roster", "policy"))
    return Inputs(roster, policy, tuple(distinct.values()), tuple(notes))
