"""A pytest session that stays open, and runs whichever of its items it is asked to.

pytest has no public way to do that, so all use of its private names is in this file.
"""

import contextlib
import inspect
import os
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest
from _pytest import runner
from _pytest.config import ConftestImportFailure, _prepareconfig

from rlgrade.check.snapshot import snapshot
from rlgrade.course.modules import forgetting, modules_from
from rlgrade.errors import UserError
from rlgrade.judge import plugin
from rlgrade.judge.checks import CONFTEST, Setup
from rlgrade.judge.shipping import ship_by_value


@dataclass
class ItemRun:
    """What came of running an item."""

    # The first error, and whether it came from a fixture and not from the check's own body.
    error: BaseException | None = None
    in_fixture: bool = False
    # Its arguments, if calling the function on them again is the same as running the item again.
    arguments: dict[str, Any] | None = None


class Session:
    """The checks in `files`, newly imported, with any conftest.py that lies beside them."""

    def __init__(self, setup: Setup, files: Sequence[Path]) -> None:
        self._setup = setup
        self._folders = {file.parent for file in files}
        self._problems: list[str] = []
        self._outcome = ItemRun()
        # The item whose class and module may still have fixtures set up.
        self.last_run: pytest.Function | None = None
        # The fixtures that pytest has to make again, or that replace one of ours.
        self._needs_pytest: set[str] = set()
        # The value of each of the session's fixtures, and its snapshot when it was made.
        self._lasting: dict[object, tuple[Any, object]] = {}
        # Whether one of those fixtures does more than give a value.
        self.has_effects = False

        conftests = [folder / CONFTEST for folder in self._folders]
        with contextlib.ExitStack() as closing:
            closing.enter_context(forgetting(*files, *conftests))
            self.items = self._collect(files, closing)
            self.close = closing.pop_all().close
        ship_by_value(*conftests)
        self._modules = modules_from(*files, *conftests)
        self._has_hooks = any(
            name.startswith("pytest_") for each in modules_from(*conftests) for name in vars(each)
        )
        self._as_imported = snapshot(self._data())

    def run(self, item: pytest.Function) -> ItemRun:
        """Run it. The fixtures of its class and module last until an item outside them is run."""
        self._outcome = outcome = ItemRun()
        # pytest would keep the instance of a class, and the method bound to it, from the last run.
        for name in ("_instance", "_obj") if item.cls else ():
            vars(item).pop(name, None)
        self.last_run = item
        item.ihook.pytest_runtest_protocol(item=item, nextitem=item.parent)
        return outcome

    def move_to(self, item: pytest.Function | None) -> None:
        """Tear down the fixtures that `item` does not share. Those of the session always stay."""
        last: Any = self.last_run
        self.last_run = last if item else None
        runner.pytest_runtest_teardown(last, item or last.session)

    def drop_fixtures(self) -> None:
        """Tear down every fixture, those of the session too."""
        self._lasting.clear()
        self.has_effects = False
        if self.items:
            runner.pytest_runtest_teardown(self.items[0], None)

    def fixtures_changed(self) -> bool:
        """Whether checks could tell the session's fixtures from new ones."""
        return any(snapshot(value) != as_made for value, as_made in self._lasting.values())

    def files_changed(self) -> bool:
        """Whether checks could tell their files from newly imported ones."""
        return snapshot(self._data()) != self._as_imported

    def _data(self) -> list[Any]:
        """What the files of checks hold: their globals, their classes' attributes, parameters."""
        classes = [base for item in self.items if item.cls for base in item.cls.__mro__[:-1]]
        owners = dict.fromkeys([*self._modules, *classes])
        members = (member for owner in owners for member in vars(owner).items())
        data = [value for name, value in members if not name.startswith("__")]
        return data + [item.callspec.params for item in self.items if hasattr(item, "callspec")]

    def _collect(
        self, files: Sequence[Path], closing: contextlib.ExitStack
    ) -> list[pytest.Function]:
        root = Path(os.path.commonpath(self._folders))
        options = ["-c", str(Path(__file__).with_suffix(".ini")), "--rootdir", "."]
        # Relative, since pytest takes the `[` in a path for the start of a parameter.
        options += [str(file.relative_to(root)) for file in files]
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
            patch.delenv("PYTEST_ADDOPTS", raising=False)
            patch.delenv("PYTEST_PLUGINS", raising=False)
            patch.chdir(root)
            try:
                config = _prepareconfig(options, [self])
            except ConftestImportFailure as error:
                raise self._uncollectable(str(error)) from error
        closing.callback(config._ensure_unconfigure)
        session = pytest.Session.from_config(config)
        config._do_configure()
        config.hook.pytest_sessionstart(session=session)
        closing.callback(config.hook.pytest_sessionfinish, session=session, exitstatus=0)
        try:
            config.hook.pytest_collection(session=session)
        except pytest.UsageError as error:
            self._problems.append(str(error))
        items = [item for item in session.items if isinstance(item, pytest.Function)]
        # A notebook may have had only hidden tests, or only written questions.
        may_be_empty = self._setup.assignment.original or not self._setup.assignment.questions
        if self._problems or not (items or may_be_empty):
            raise self._uncollectable("\n".join(self._problems) or "there are none")
        # Asserts are rewritten by now. Its diffs would be missing when a check is called directly.
        config.pluginmanager.unregister(name="assertion")
        return items

    def _uncollectable(self, cause: str) -> UserError:
        name = self._setup.assignment.name
        return UserError(f"the checks of {name} cannot be collected:\n{cause}")

    def _arguments(self, item: pytest.Function) -> dict[str, Any] | None:
        """Return them if pytest does nothing else for this item than to pass them."""
        names = inspect.signature(item.obj).parameters
        marks = {mark.name for mark in item.iter_markers()} - {"points", "parametrize"}
        fixtures = self._needs_pytest.intersection(item.funcargs)
        if item.cls or marks or fixtures or self._has_hooks or "request" in names:
            return None
        return {name: value for name, value in item.funcargs.items() if name in names}

    @pytest.fixture(scope="session", name="_setup")
    def given_setup(self) -> Setup:
        return self._setup

    @pytest.fixture
    def tmp_path(self, student: object) -> Iterator[Path]:
        """A new folder, as pytest's own fixture gives, but where confined code can use it too."""
        assert self._setup.runner is not None
        scratch = self._setup.runner.scratch
        with tempfile.TemporaryDirectory(dir=scratch, ignore_cleanup_errors=True) as name:
            if scratch:
                Path(name).chmod(0o777)  # The code may run as another user, who owns `scratch`.
            yield Path(name).resolve()

    @pytest.hookimpl(tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: pytest.Config) -> None:
        """Keep pytest from listing any folder above the checks, or reading its conftest.py."""
        manager: Any = early_config.pluginmanager
        manager._is_in_confcutdir = self._folders.__contains__

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            self._problems.append(report.longreprtext)

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef: pytest.FixtureDef[Any], request: Any) -> Any:
        function = fixturedef.func
        if function.__module__ == plugin.__name__ or fixturedef.argname == "_setup":
            return (yield)
        is_parameter = function.__name__ == "get_direct_param_fixture_func"
        lasts = is_parameter or (fixturedef.scope == "session" and not hasattr(request, "param"))
        if not lasts or fixturedef.argname in ("student", "rng"):
            self._needs_pytest.add(fixturedef.argname)
        if fixturedef.scope != "session":
            return (yield)
        # A fixture that fails, cleans up, makes files or returns nothing is more than its value.
        had_effects, self.has_effects = self.has_effects, True
        value = yield
        cleans_up = inspect.isgeneratorfunction(function) or "request" in fixturedef.argnames
        makes_files = isinstance(value, Path | pytest.TempPathFactory)
        self.has_effects = had_effects or cleans_up or makes_files or value is None
        self._lasting[fixturedef] = (value, snapshot(value))
        return value

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Function, call: pytest.CallInfo[None]
    ) -> pytest.TestReport:
        if call.excinfo and self._outcome.error is None:
            self._outcome.error = call.excinfo.value
            self._outcome.in_fixture = call.when != "call"
        if call.when == "call":
            self._outcome.arguments = self._arguments(item)
        # pytest's own report formats a traceback, which takes longer than most checks.
        outcome: Any = "failed" if call.excinfo else "passed"
        when: Any = call.when
        return pytest.TestReport(item.nodeid, item.location, {}, outcome, None, when)
