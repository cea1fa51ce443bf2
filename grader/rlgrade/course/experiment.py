"""Runs an assignment's experiment."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from rlgrade.course import Assignment, read_text
from rlgrade.course.modules import import_file
from rlgrade.errors import UserError

EXPERIMENT = "experiment.py"
RESULTS_FORMAT = 1


class NotDefined(UserError, AttributeError):
    """The experiment needs something that the student's code lacks."""

    def __init__(self, name: str) -> None:
        super().__init__(f"{name} is not defined. `rlgrade check` may say why.")
        self.name = name


class _Code(SimpleNamespace):
    def __getattr__(self, name: str) -> Any:
        raise NotDefined(name)


def run_experiment(assignment: Assignment, names: Mapping[str, Any], out: Path) -> dict[str, Any]:
    """Run it on the code in `names`, and write figures and results.json to `out`."""
    if missing := [name for name in _needed(assignment) if name not in names]:
        raise NotDefined(missing[0])
    out.mkdir(parents=True, exist_ok=True)
    experiment = import_file(assignment.public / EXPERIMENT)
    try:
        results = experiment.run(_Code(**names), out)
    except NotImplementedError as error:
        raise UserError(f"the experiment needs {error}, which is not written yet") from error
    except NameError as error:
        if error.name not in _given(assignment):
            raise
        raise NotDefined(error.name) from error
    stored = {"format": RESULTS_FORMAT, **results}
    text = json.dumps(stored, indent=2, default=lambda value: np.asarray(value).tolist())
    (out / "results.json").write_text(text + "\n", encoding="utf-8")
    return results


def _needed(assignment: Assignment) -> list[str]:
    """The questions, and the given code that is asked for by name."""
    asked_for = assignment.wanted(assignment.public)
    return [*assignment.questions, *(name for name in _given(assignment) if name in asked_for)]


def _given(assignment: Assignment) -> list[str]:
    """The functions, classes and variables at the top level of the stubs."""
    stubs = [assignment.public / name for name in assignment.settings.files]
    text = "\n".join(read_text(stub) for stub in stubs if stub.is_file())
    found = re.findall(r"^(?:def|class) (\w+)|^(\w+) *(?::.*)?=", text, re.MULTILINE)
    return [defined or assigned for defined, assigned in found]
