"""Runs an assignment's experiment."""

import json
from collections.abc import Mapping
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from rlgrade.course import Assignment
from rlgrade.course.modules import import_file
from rlgrade.errors import UserError

EXPERIMENT = "experiment.py"
RESULTS_FORMAT = 1


def run_experiment(assignment: Assignment, names: Mapping[str, Any], out: Path) -> dict[str, Any]:
    """Run it on the code in `names`, and write figures and results.json to `out`."""
    if missing := [name for name in assignment.questions if name not in names]:
        raise UserError(f"{missing[0]} is not defined. The checks will say why.")
    out.mkdir(parents=True, exist_ok=True)
    experiment = import_file(assignment.public / EXPERIMENT)
    try:
        results = experiment.run(SimpleNamespace(**names), out)
    except NotImplementedError as error:
        raise UserError(f"the experiment needs {error}, which is not written yet") from error
    stored = {"format": RESULTS_FORMAT, **results}
    text = json.dumps(stored, indent=2, default=lambda value: np.asarray(value).tolist())
    (out / "results.json").write_text(text + "\n", encoding="utf-8")
    return results
