"""What the handouts show can be run, and what they ask can be marked."""

import re
import runpy
import sys
import tomllib
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from rlgrade.course import Course
from rlgrade.course.modules import import_file

ROOT = Path(__file__).parents[2]
NAMES = sorted(path.parent.name for path in ROOT.glob("assignments/*/assignment.toml"))


def handout(name):
    return (ROOT / "assignments" / name / "README.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", NAMES)
def test_every_written_question_has_a_rubric_worth_its_points(name):
    assignment = Course(ROOT).assignment(name)
    rubric = tomllib.loads((assignment.secret / "rubric.toml").read_text(encoding="utf-8"))
    assert rubric.pop("format") == 1
    points = {key: sum(item["points"] for item in each["items"]) for key, each in rubric.items()}
    assert points == assignment.settings.written


@pytest.mark.parametrize("name", [name for name in NAMES if "```python" in handout(name)])
def test_each_example_runs_with_only_the_students_answers(name, monkeypatch):
    assignment = Course(ROOT).assignment(name)
    monkeypatch.syspath_prepend(assignment.public)
    provided = {path.stem for path in assignment.public.glob("*.py")} - set(sys.modules)
    answers = {}
    for file in assignment.settings.files:
        names = runpy.run_path(str(assignment.secret / file))
        answers |= {question: names[question] for question in assignment.questions_in(file)}
    for module in provided:
        sys.modules.pop(module, None)
    for example in re.findall(r"```python\n(.*?)```", handout(name), re.DOTALL):
        exec(example, dict(answers))


@pytest.mark.parametrize("name", NAMES)
def test_the_experiment_writes_every_figure_that_the_handout_names(name):
    experiment = (ROOT / "assignments" / name / "experiment.py").read_text(encoding="utf-8")
    figure = r"\w+\.(?:png|gif)"
    named = set(re.findall(figure, handout(name)))
    assert named <= set(re.findall(figure, experiment))


def test_the_dqn_experiment_prints_every_score(tmp_path, capsys):
    experiment = import_file(ROOT / "assignments/dqn/experiment.py")
    experiment.SEEDS, experiment.STEPS = range(1), 2000
    reference = SimpleNamespace(**runpy.run_path(str(ROOT / "solutions/dqn/dqn.py")))
    methods = experiment.run(reference, tmp_path)["methods"].values()
    printed = [line.split()[-1] for line in capsys.readouterr().out.splitlines()[1:]]
    kinds = "test_mean_steps", "last_validation_steps"
    assert printed == [f"{scores[kind][0]:.0f}" for scores in methods for kind in kinds]


def test_the_q_learning_experiment_reports_a_typical_path(capsys):
    """Of three runs, one walks into a wall for ever."""
    experiment = import_file(ROOT / "assignments/q_learning/experiment.py")
    shortest = np.eye(4)[[1] * 35 + [2, 0]]
    runs = [
        experiment.Trained(SimpleNamespace(predict=table.__getitem__), [-40.0])
        for table in (np.zeros((48, 4)), shortest, shortest)
    ]
    pairs = {"softmax": dict.fromkeys(experiment.APPROXIMATORS, runs)}
    experiment.print_results(-0.05, {"SARSA": runs}, pairs)
    assert re.search(r"-0\.0500 .*SARSA +-40 +-13\n", capsys.readouterr().out, re.DOTALL)
