"""A file that works under plain `import` never scores less with us."""

import json
import random
import subprocess
import sys
from dataclasses import replace

import pytest

from rlgrade.grade.job import Job
from rlgrade.load.notebooks import as_stub
from rlgrade.load.plan import Budgets, Plan
from rlgrade.sandbox.launch import open_launcher
from rlgrade.sandbox.remote import LoadHistory, RemoteRunner
from rlgrade.sandbox.settings import Sandbox
from rlgrade.terminal import result_text
from rlgrade.workers.pool import Pool
from toy import SEED, job, make_course

REFERENCE = """
def double(x):
    ### BEGIN SOLUTION
    return 2 * x
    ### END SOLUTION
"""
CHECKS = '''
@pytest.mark.points(1)
def test_double(student):
    """Doubles 3."""
    expect_close(student.double(3), 6)
'''
# Top-level statements, and an expression that is true only once they have run. # is a number.
SETUPS = [
    (["import os", "os.makedirs('logs#')"], "os.path.isdir('logs#')"),
    (["import pathlib", "pathlib.Path('f#').write_text('1')"], "open('f#').read() == '1'"),
    (["class C#:\n    on = False", "def set#():\n    C#.on = True", "set#()"], "C#.on"),
    (["class D#:\n    @classmethod\n    def set(c):\n        c.on = 1", "D#.set()"], "D#.on"),
    (["import utils", "utils.configure(k#=1)"], "utils.SETTINGS.get('k#')"),
    (["from utils import configure, read", "configure(j#=1)"], "read('j#')"),
    (["T# = []", "for i in range(3):\n    T#.append(i)"], "len(T#) == 3"),
    (["A# = {}", "B# = A#", "B#.update(a=1)"], "A#"),
    (["def memo#(seen=[]):\n    return seen", "memo#().append(1)"], "memo#()"),
    (["R# = []", "def add#(f):\n    R#.append(f)", "@add#\ndef unused#():\n    pass"], "R#"),
    (["import os", "os.environ.setdefault('E#', '1')"], "os.environ.get('E#')"),
    (["globals()['G#'] = 1"], "G#"),
    (["H# = 1"], "eval('H#')"),
    (["try:\n    import nowhere\nexcept ImportError:\n    N# = 1"], "N#"),
    (["S# = " + "+".join(["1"] * 1500)], "S# == 1500"),
    (["I# = iter([0, 1] + [1] * 99)", "next(I#)"], "next(I#)"),
    (["import math", "setattr(math, 'm#', 1)"], "getattr(math, 'm#', 0)"),
    (["import builtins", "vars(builtins).update(b#=1)"], "b#"),
    (["W# = 0", "while W# < 3:\n    W# += 1"], "W# == 3"),
    (["X# = 1", "Y# = 1", "del Y#"], "'Y#' not in globals()"),
    (["if __name__ != '__main__':\n    M# = 1\nelse:\n    M# = 2"], "M#"),
    (
        ["import random", "random.seed(#)", "V# = random.random()"],
        "V# == random.Random(#).random()",
    ),
]
NOISE = ["print('hello')", "x# = [n * n for n in range(99)]", "assert True", "'''A remark.'''"]
UTILS = """
SETTINGS = {}
def configure(**given):
    SETTINGS.update(given)
def read(key):
    return SETTINGS.get(key)
"""


@pytest.fixture(scope="module")
def toy(tmp_path_factory):
    return make_course(tmp_path_factory.mktemp("course"), REFERENCE, {"double": (1, [])}, CHECKS)


@pytest.fixture(scope="module")
def grade(toy):
    with Pool(toy, Sandbox("if possible"), 1) as pool:
        yield lambda work: pool.grade(replace(work, explain=False))


def notebook(toy, *cells, **others):
    data = json.dumps({"cells": [{"cell_type": "code", "source": cell} for cell in cells]})
    return job(as_stub("hw.ipynb", data.encode(), toy.reference, toy.questions).code, **others)


def right_statements(rng):
    statements, conditions = [], []
    for number, (setup, condition) in enumerate(rng.sample(SETUPS, rng.randint(1, 3))):
        statements += [each.replace("#", str(number)) for each in (*setup, rng.choice(NOISE))]
        conditions.append(condition.replace("#", str(number)))
    holds = " and ".join(conditions)
    body = rng.choice([f"assert {holds}\n    return 2 * x", f"return 2 * x if {holds} else 0"])
    statements.insert(rng.randint(0, len(statements)), f"def double(x):\n    {body}")
    return statements


@pytest.mark.parametrize("seed", range(40))
def test_what_works_under_plain_import_gets_full_marks(toy, grade, tmp_path, seed):
    statements = right_statements(random.Random(seed))
    text = "\n".join(statements)
    (tmp_path / "toy.py").write_text(text)
    (tmp_path / "utils.py").write_text(UTILS)
    plain = [sys.executable, "-S", "-c", "import toy; assert toy.double(3) == 6"]
    subprocess.run(plain, cwd=tmp_path, check=True, capture_output=True)
    work = notebook(toy, *statements, utils=UTILS) if seed % 3 == 0 else job(text, utils=UTILS)
    result = grade(work)
    assert (result.total, result.doubts) == (1, ()), f"{text}\n{result_text(result)}"


RIGHT = "def double(x):\n    return 2 * x\n"
FILES = {
    "UTF-16": RIGHT.encode("utf-16"),
    "declared GBK": f"# 作业\n# coding: gbk\n{RIGHT}".replace("x", "新值").encode("gbk"),
    "declared Latin-1": f"# coding: latin-1\n{RIGHT}".replace("x", "é").encode("latin-1"),
    "a false declaration": f"# coding: utf-16\n{RIGHT}".encode(),
    "an unknown declaration": f"# coding: zlib\n{RIGHT}".encode(),
    "too long for Python": f"{RIGHT}x = {'+'.join('1' * 50_000)}".encode(),
    "too deep for Python": f"x = {'-' * 9000}1\ny = {'[' * 300}{']' * 300}\n{RIGHT}".encode(),
    "pasted output": ("Sweep 3: it's [0.1\n 0.2]\nx = 1\n(see\n" * 300 + RIGHT).encode(),
    "a decorator": f"a b\n@__import__('functools').lru_cache(\n)\n{RIGHT}c d".encode(),
}


@pytest.mark.parametrize("name", FILES)
def test_the_rest_of_a_file_costs_nothing(grade, name):
    result = grade(Job("student", {"toy.py": FILES[name]}, SEED))
    assert result.total == 1 and len(result.notes) <= 3


def test_a_module_imported_within_a_function_is_set_up_too(grade):
    text = "def double(x):\n    import late\n    return late.read() * x"
    late = "import os\nos.mkdir('a')\ndef read():\n    return 2 * os.path.isdir('a')"
    assert grade(job(text, late=late)).total == 1


def test_a_notebook_has_what_jupyter_gives_it(toy, grade):
    result = grade(
        notebook(
            toy,
            "if __name__ == '__main__':\n    TWO = 2",
            "%run utils.py",
            "def double(x):\n    display(x, read(x))\n    get_ipython().system('ls')\n"
            "    return TWO * x",
            utils=UTILS,
        )
    )
    assert result.total == 1


def test_a_notebooks_feedback_names_cells_and_ignores_scratch_work(toy, grade):
    cells = ["print(double(1))\n1 / 0", "# Mine\nK = oops", "\ndef double(x):\n    return K * x"]
    text = result_text(result := grade(notebook(toy, *cells)))
    assert [(note.file, note.line) for note in result.notes] == [("hw.ipynb, cell 2", 2)]
    assert "hw.ipynb, cell 3, line 3, in double: return K * x" in text and ".py" not in text


def test_loading_again_is_no_second_try_at_chance(grade):
    for seed in range(12):
        text = f"""
            import numpy as np
            rng = np.random.default_rng({seed})
            def double(x):
                assert rng.random() < {(seed + 1) / 13}
                return 2 * x
        """
        experiment = f"    print(rng.random({seed + 1}))\n"
        assert grade(job(text + experiment)).total == grade(job(text)).total


def test_slow_statements_share_a_budget_and_are_not_waited_for_twice():
    slow = ["while True: pass", "import time; time.sleep(99)", "sum(range(10**12))"]
    text = "\n".join([*slow, "print(1 / 0)", RIGHT])
    plan = Plan({"toy.py": ["double"]}, budgets=Budgets(other=0.2))
    history, launcher = LoadHistory(), open_launcher(Sandbox("if possible"), [])
    try:
        launcher.wait_until_ready()
        for _ in range(2):
            with RemoteRunner(launcher, {"toy.py": text.encode()}, plan, history) as runner:
                runner.begin(1)
            assert [note.line for note in runner.notes] == [1, 2, 3, 4]
            assert "ZeroDivisionError" in runner.notes[-1].text
        assert all("was left out" in note.text for note in runner.notes[:3])
    finally:
        launcher.close()


def test_a_notebook_for_two_stubs_is_noted_once_and_a_failing_method_is_named(planning):
    both = planning.course.assignment("q_learning")
    table = "class SampleMeanTable:\n    def __init__(*_): pass\n    def predict(*_): return K"
    data = json.dumps({"cells": [{"source": "K = oops"}, {"source": table}]}).encode()
    code = as_stub("hw.ipynb", data, both.reference, both.questions).code.encode()
    work = Job("s", dict.fromkeys(both.reference, code), SEED, ("SampleMeanTable",), explain=False)
    with Pool(both, Sandbox("if possible"), 1) as pool:
        result = pool.grade(work)
    assert [note.source for note in result.notes] == ["K = oops"]
    assert "SampleMeanTable.predict raised NameError" in result_text(result)
