"""The instructor's options. The output folder remembers them, so that no run leaves marks out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from rlgrade.errors import UserError
from rlgrade.output.folder import MARKS, OutFolder
from rlgrade.platforms import platforms
from rlgrade.platforms.base import Roster
from rlgrade.platforms.download import layout_named
from rlgrade.platforms.roster import read_roster
from rlgrade.sheets.read import OTHER_FORMATS


@dataclass(frozen=True)
class Options:
    """As `rlgrade grade --help` describes them."""

    # By option: roster, policy, marks and extensions.
    files: Mapping[str, Sequence[Path]] = field(default_factory=dict)
    layout: str = ""
    column: str | None = None
    zeros: bool | None = None
    forget: bool = False
    again: bool = False
    latest: bool = False
    new_seed: bool = False
    accept: Sequence[str] = ()
    accept_all: bool = False
    remove: Sequence[str] = ()
    # Says where student code runs, since a result from elsewhere may not hold.
    environment: str = ""


@dataclass(frozen=True)
class Inputs:
    roster: Roster | None
    policy: Path | None
    sheets: Sequence[Path]
    # Of all the files.
    paths: Sequence[Path]
    # The layout, if it was stated.
    layout: str
    notes: Sequence[str]


def recall_inputs(folder: OutFolder, options: Options) -> Inputs:
    """Return what is given now, and for each other option what the last run had."""
    state = folder.state
    if options.forget:
        state.inputs, state.column, state.zeros = {}, "", False
    paths = {option: list(files) for option, files in options.files.items() if files}
    recalled = [f"--{o} {', '.join(names)}" for o, names in state.inputs.items() if o not in paths]
    paths = {option: list(map(Path, names)) for option, names in state.inputs.items()} | paths
    recalled += [f"--column {state.column!r}"] if state.column and options.column is None else []
    recalled += ["--zeros"] if state.zeros and options.zeros is None else []
    _confirm_files(folder, paths)
    state.inputs = {o: [str(path.resolve()) for path in files] for o, files in paths.items()}
    state.column = state.column if options.column is None else options.column
    state.zeros = state.zeros if options.zeros is None else options.zeros

    sheets = [*paths.get("marks", ()), *paths.get("extensions", ()), *_own_marks(folder)]
    roster, policy = (next(iter(paths.get(option, ())), None) for option in ("roster", "policy"))
    return Inputs(
        read_roster(roster) if roster else None,
        policy,
        list({path.resolve(): path for path in sheets}.values()),
        [path for files in paths.values() for path in files],
        layout_named(options.layout) if options.layout else "",
        [f"As in the last run: {option}" for option in recalled],
    )


def _confirm_files(folder: OutFolder, paths: Mapping[str, Sequence[Path]]) -> None:
    names = ["grades.csv", *(platform.sheet_name for platform in platforms().values())]
    rewritten = [(folder.path / name).resolve() for name in names]
    for option, path in ((option, path) for option, files in paths.items() for path in files):
        if not path.is_file():
            raise UserError(
                f"the last run used --{option} {path}, which is gone. "
                f"Give its new place, or --forget to do without."
            )
        if path.resolve() in rewritten:
            raise UserError(f"every run writes {path} anew. Give --{option} a file of its own.")


def _own_marks(folder: OutFolder) -> list[Path]:
    """marks.csv once it is filled in, and what a spreadsheet saved it as."""
    names = [f"marks{suffix}" for suffix in (".xlsx", *OTHER_FORMATS)]
    saved = [path for path in sorted(folder.path.iterdir()) if path.name.lower() in names]
    return [folder.path / MARKS, *saved] if folder.edited(MARKS) else saved
