"""The work that an output folder keeps: work/STUDENT/attempt-N/. An attempt is never replaced."""

import contextlib
import itertools
import shutil
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import msgspec

from rlgrade.errors import Ungradable, UserError
from rlgrade.grade.fingerprint import fingerprint
from rlgrade.intake.entries import Entry
from rlgrade.intake.unpack import read_entries, read_folder
from rlgrade.output.files import draft_in, safe_name, write_if_changed
from rlgrade.platforms.base import PLAIN, Handin
from rlgrade.results import Status

WORK = "work"
RECORD = ".attempt.json"


@dataclass(frozen=True, eq=False)
class Attempt:
    handin: Handin
    # Which run brought it, counting from 1.
    run: int
    # The download's path, and then those of its entries.
    source: tuple[str, ...] = ()
    # The fingerprint of its files as they came.
    digest: str = ""
    # Why they could not be read.
    trouble: tuple[Status, str] | None = None
    # Version 0.1.0 kept none.
    has_files: bool = True
    format: Literal[1] = 1


class Attempts:
    def __init__(self, out: Path) -> None:
        self._root = out / WORK
        self._attempts: dict[Handin, Attempt] = {}
        self._folders: dict[Attempt, Path] = {}
        for path in self._root.glob(f"*/attempt-*/{RECORD}"):
            try:
                self._note(msgspec.json.decode(path.read_bytes(), type=Attempt), path.parent)
            except msgspec.DecodeError as error:
                raise UserError(f"{path} is damaged, or from a newer rlgrade: {error}") from error
        self._run = 1 + max((attempt.run for attempt in self._folders), default=0)

    def runs(self) -> list[list[Handin]]:
        """The handins that each run brought, oldest first."""
        runs = defaultdict(list)
        for attempt in sorted(self._folders, key=self._age):
            runs[attempt.run].append(attempt.handin)
        return list(runs.values())

    def folder(self, attempt: Attempt) -> Path:
        return self._folders[attempt]

    def of(self, handins: Sequence[Handin]) -> list[Attempt]:
        """Those of these handins that are kept, oldest first."""
        return sorted(filter(None, map(self._attempts.get, handins)), key=self._age)

    def current(self, stem: str, handins: Sequence[Handin]) -> Attempt | None:
        """The attempt that counts. Each member of a group has a copy, and uses their own."""
        kept = self.of(handins)
        copies = [each for each in kept if each.digest == kept[-1].digest]
        own = [each for each in copies if self._folders[each].parent.name == stem]
        return (own or copies)[-1] if kept else None

    def files(self, attempt: Attempt) -> dict[str, bytes]:
        """What its folder holds now, so that a person can mend it there."""
        files = read_folder(self._folders[attempt])
        if not files and attempt.trouble:
            raise Ungradable(*attempt.trouble)
        if not files and attempt.digest != fingerprint([]):
            raise Ungradable(Status.UNREADABLE, "the files that were kept are gone")
        return files

    def add(
        self,
        stem: str,
        handins: Sequence[Handin],
        new: Mapping[Handin, Sequence[Entry]],
        download: Path,
        latest: bool,
    ) -> Literal["newer", "older", ""]:
        """Keep what is `new` among a student's handins. Say how it compares with their last."""
        kept = self.of(handins)
        before = self.current(stem, handins)
        digest = ""
        # A file added to a platform's download comes after the platform's own.
        for handin in sorted(new, key=lambda handin: handin.layout == PLAIN):
            if not new[handin] and kept:
                continue
            files, trouble = _read(new[handin])
            digest = fingerprint(sorted(files.items()), trouble[1] if trouble else "")
            source = (str(download.resolve()), *(entry.path for entry in new[handin]))
            attempt = Attempt(handin, self._run, source, digest, trouble)
            if kept and digest == kept[-1].digest:
                self._renew(stem, kept, attempt, files, latest)
            elif latest:
                kept.append(self.keep(stem, attempt, files))
            elif _is_newer(attempt, kept):
                kept.append(self.keep(stem, _with_doubt(attempt, kept), files))
        if not (digest and before and before.has_files):
            return ""
        if kept[-1].digest != before.digest:
            return "newer"
        return "" if digest == before.digest else "older"

    def keep(self, stem: str, attempt: Attempt, files: Mapping[str, bytes]) -> Attempt:
        """Write its folder, which appears whole or not at all."""
        parent = self._root / stem
        parent.mkdir(parents=True, exist_ok=True)
        folder = next(f for n in itertools.count(1) if not (f := parent / f"attempt-{n}").exists())
        draft = draft_in(self._root)
        try:
            _write_files(draft, files)
            (draft / RECORD).write_bytes(msgspec.json.encode(attempt))
            draft.rename(folder)
        except BaseException:
            shutil.rmtree(draft, ignore_errors=True)
            raise
        self._note(attempt, folder)
        return attempt

    def remove(self, attempt: Attempt) -> None:
        folder = self._folders.pop(attempt)
        del self._attempts[attempt.handin]
        shutil.rmtree(folder.rename(draft_in(self._root)))
        with contextlib.suppress(OSError):
            folder.parent.rmdir()

    def _renew(
        self,
        stem: str,
        kept: list[Attempt],
        attempt: Attempt,
        files: Mapping[str, bytes],
        latest: bool,
    ) -> None:
        """These are the files that count already. Note what is said of them now."""
        for same in reversed(kept):
            folder = self._folders[same]
            alike = (same.digest, same.handin.layout) == (attempt.digest, attempt.handin.layout)
            if alike and folder.parent.name == stem and (not files or any(folder.glob("[!.]*"))):
                if attempt.handin.order >= same.handin.order:
                    handin = replace(attempt.handin, doubt="" if latest else same.handin.doubt)
                    renewed = replace(attempt, handin=handin, run=same.run)
                    write_if_changed(folder / RECORD, msgspec.json.encode(renewed))
                return
        kept.append(self.keep(stem, attempt, files))

    def _note(self, attempt: Attempt, folder: Path) -> None:
        self._attempts[attempt.handin] = attempt
        self._folders[attempt] = folder

    def _age(self, attempt: Attempt) -> tuple[int, bool, int, str]:
        folder = self._folders[attempt]
        return attempt.run, attempt.handin.layout == PLAIN, len(folder.name), str(folder)


def _read(entries: Sequence[Entry]) -> tuple[dict[str, bytes], tuple[Status, str] | None]:
    try:
        return read_entries(entries), None
    except Ungradable as error:
        return {}, (error.status, str(error))


def _is_newer(attempt: Attempt, kept: Sequence[Attempt]) -> bool:
    """By the platform's own order, or else if it is unseen or the same file has changed back."""
    handin = attempt.handin
    same_layout = [each for each in kept if each.handin.layout == handin.layout]
    last = max((each.handin.order for each in same_layout), default="")
    if handin.order and last and handin.order != last:
        return handin.order > last
    seen = any(each.digest == attempt.digest for each in kept)
    return not seen or attempt.source == kept[-1].source


def _with_doubt(attempt: Attempt, kept: Sequence[Attempt]) -> Attempt:
    """A platform's attempt that is first seen after a file named by hand may be older than that."""
    layout = attempt.handin.layout
    seen = any(each.has_files and each.handin.layout == layout for each in kept)
    if (
        seen
        or not kept
        or layout == PLAIN
        or kept[-1].handin.layout != PLAIN
        or not kept[-1].source
    ):
        return attempt
    doubt = (
        f"the work from {layout} was graded, but may be older than {kept[-1].source[-1]}. "
        "If it is, grade that again with --latest"
    )
    return replace(attempt, handin=replace(attempt.handin, doubt=doubt))


def _write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    folder.mkdir()
    paths = {name: Path(*map(safe_name, name.split("/"))) for name in files}
    folders = {parent for path in paths.values() for parent in path.parents}
    for name, path in paths.items():
        # An archive can hold a file and a folder of one name.
        target = folder / (path.with_name(f"_{path.name}") if path in folders else path)
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(files[name])
