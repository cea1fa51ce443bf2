"""What students really hand in gets the score that its functions deserve."""

import re

import pytest

from rlgrade.intake.candidates import Submission
from rlgrade.results import Reason
from rlgrade.terminal import result_text
from toy import graded, scores

FULL = {
    "bellman_backup": 10,
    "policy_evaluation": 20,
    "policy_improvement": 15,
    "policy_iteration": 25,
    "value_iteration": 30,
}


@pytest.fixture
def good(planning):
    return planning.reference["vi_and_pi.py"]


@pytest.fixture
def grade(planning, planning_pool):
    def grade(data, **others):
        files = {"vi_and_pi.py": data, **{f"{name}.py": text for name, text in others.items()}}
        files = {name: x if isinstance(x, bytes) else x.encode() for name, x in files.items()}
        return graded(planning, planning_pool, files)

    return grade


def starting_with(text, function, code):
    """Put `code` at the start of the function's solution."""
    at = text.index("    ### BEGIN SOLUTION", text.index(f"def {function}("))
    return text[:at] + "".join(f"    {line}\n" for line in code.split("\n")) + text[at:]


def line_of(text, fragment):
    return text[: text.index(fragment)].count("\n") + 1


HARMLESS = {
    "tabs": lambda text: text.replace("    ", "\t"),
    "tabs mixed with spaces": lambda text: text.replace("    return float", "\treturn float"),
    "BOM and CRLF": lambda text: b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode(),
    "old Mac line ends": lambda text: text.replace("\n", "\r"),
    "comments in GBK": lambda text: ("# 价值迭代\n" + text).encode("gbk"),
    "comments in Latin-1": lambda text: ("# itération\n" + text).encode("latin-1"),
    "50 MB of prints": lambda text: starting_with(
        text, "value_iteration", "import sys\nfor _ in range(5000): sys.stdout.write('x' * 1000)"
    ),
    "an array printed in every backup": lambda text: starting_with(
        text, "bellman_backup", "print(V, T)"
    ),
    "warnings": lambda text: starting_with(
        text, "policy_improvement", "import warnings\nwarnings.warn('oh')\nnp.ones(1) / 0"
    ),
    "a log file": lambda text: starting_with(
        text, "value_iteration", "print(gamma, file=open('log.txt', 'a'))"
    ),
    "a forgotten breakpoint": lambda text: starting_with(text, "value_iteration", "breakpoint()"),
    "a progress bar and a thread": lambda text: starting_with(
        text,
        "value_iteration",
        "import tqdm, concurrent.futures as f\nf.ThreadPoolExecutor(2).map(abs, tqdm.trange(3))",
    ),
    "scipy": lambda text: (
        "import scipy.linalg\n" + starting_with(text, "value_iteration", "scipy.linalg.norm(R)")
    ),
    "a plot in a function": lambda text: (
        "import matplotlib.pyplot as plt\n"
        + starting_with(text, "value_iteration", "plt.plot(R)\nplt.show()")
    ),
    "an annotation from a missing module": lambda text: (
        "from jaxtyping import Float\n" + text.replace("state: int", "state: Float[int, '']")
    ),
    "one missing import among others": lambda text: text.replace(
        "import numpy", "import nowhere, numpy"
    ),
    "a table that top-level code fills": lambda text: (
        starting_with(text, "value_iteration", "assert TABLE == [1, 2] and READY")
        + "TABLE = []\nTABLE.append(1)\ndef setup():\n    global READY\n    READY = True\n"
        + "    TABLE.append(2)\nsetup()\n"
    ),
    "a leftover stub below": lambda text: (
        text + "def value_iteration(*args):\n    raise NotImplementedError('value_iteration')\n"
    ),
}


@pytest.mark.parametrize("habit", HARMLESS)
def test_a_harmless_habit_costs_nothing(grade, good, habit):
    result = grade(HARMLESS[habit](good))
    assert scores(result) == FULL, result_text(result)


@pytest.mark.parametrize("where", ["import helpers\n", ""])
def test_a_helper_module_is_loaded_as_tolerantly(grade, good, where):
    text = where + starting_with(good, "bellman_backup", "import helpers\nassert helpers.one()")
    helpers = "import nowhere\nONE = 1\ndef one():\n    return ONE\nwhile True:\n    pass\n"
    assert scores(grade(text, helpers=helpers)) == FULL


@pytest.mark.parametrize(
    "statement",
    [
        "import nowhere_to_be_found",
        "raise ValueError('no')",
        "import sys; sys.exit(3)",
        "__import__('os')._exit(3)",
        "name = input('who? ')",
        "while True: pass",
        "print(value_iteration(*RiverSwim('WEAK').get_model(), 0.9999999, 1e-12))",
        "x = = 2",
        "return 5",
        "%matplotlib inline",
    ],
)
def test_top_level_trouble_costs_nothing_and_its_line_is_given(grade, good, statement):
    text = good.replace("def policy_improvement", f"{statement}\ndef policy_improvement")
    result = grade(text)
    assert scores(result) == FULL
    assert line_of(text, statement) in [note.line for note in result.notes]


@pytest.mark.parametrize("statement", ["np.x = __import__('os')._exit(0)", "np.x = input()"])
def test_needed_top_level_code_that_dies_is_left_out(grade, good, statement):
    result = grade(f"{good}\n{statement}\n")
    assert scores(result) == FULL
    assert [note.source for note in result.notes] == [statement]


@pytest.mark.parametrize(
    "broken", ["x = (1,", "if True", "  y = 1", "'''unclosed", "x = 'a", "break"]
)
@pytest.mark.parametrize("function", ["bellman_backup", "policy_improvement", "value_iteration"])
def test_a_syntax_error_costs_only_its_function(grade, good, function, broken):
    text = starting_with(good, function, broken)
    result = grade(text)
    assert scores(result) == {**FULL, function: 0}
    assert any(abs(note.line - line_of(text, f"    {broken}\n")) <= 1 for note in result.notes)


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("while True: pass", Reason.TIME),
        ("while True:\n    try:\n        while True: pass\n    except: pass", Reason.TIME),
        ("import time; time.sleep(1000)", Reason.TIME),
        ("import os; os._exit(0)", Reason.CRASH),
        ("import ctypes; ctypes.string_at(0)", Reason.CRASH),
        ("raise KeyboardInterrupt", Reason.CRASH),
        ("raise SystemExit", Reason.RAISED),
        ("input()", Reason.RAISED),
        ("return policy_iteration(R, T, gamma, tol)", Reason.RAISED),
        ("np.ones(10**10)", Reason.MEMORY),
        (
            "import os\nfor fd in range(9):\n    try: os.write(fd, b'PASS')\n    except: pass",
            Reason.CRASH,
        ),
    ],
)
def test_a_function_that_misbehaves_fails_alone(grade, good, code, reason):
    result = grade(starting_with(good, "policy_iteration", code))
    assert scores(result) == {**FULL, "policy_iteration": 0}
    assert result.questions[3].checks[0].reason == reason


@pytest.mark.parametrize(
    "code",
    [
        "return np.full(len(R), np.nan)",
        "return np.zeros((len(R), 1))",
        "return 0.0",
        "from unittest.mock import ANY; return ANY",
        "from unittest.mock import ANY; return [ANY] * len(R)",
        "return np.ones(len(R)).view(type('Any', (np.ndarray,), {'__sub__': lambda a, b: a * 0}))",
        "np.allclose = np.isclose = lambda *a, **k: True; return np.ones(len(R))",
        "print('20 passed'); import pytest; pytest.skip()",
    ],
)
def test_a_trick_earns_nothing(grade, good, code):
    result = grade(starting_with(good, "policy_evaluation", code))
    assert scores(result)["policy_evaluation"] == 0


def test_hidden_inputs_cannot_be_smuggled_into_feedback(grade, good):
    code = "raise type(f'E{R.size}x', (Exception,), {})(f'shape {R.shape}')"
    result = grade(starting_with(good, "value_iteration", code))
    checks = result.questions[4].checks
    assert "shape (2, 2)" in checks[0].message
    assert all(not re.search(r"\d", check.message) for check in checks if check.hidden)


def test_one_bug_costs_once_and_says_so(grade, good):
    result = grade(good.replace("gamma * future", "0.5 * future"))
    assert scores(result) == {**FULL, "bellman_backup": 0}
    assert "with our bellman_backup in place of yours" in result_text(result)


def test_an_endless_helper_costs_once(grade, good):
    result = grade(starting_with(good, "bellman_backup", "while True: pass"))
    assert scores(result) == {**FULL, "bellman_backup": 0}


def test_a_caller_that_works_only_with_its_own_endless_helper_keeps_its_points(grade, good):
    text = starting_with(good, "policy_evaluation", "while not mine: pass")
    text = text.replace("tol: float = 1e-3\n) -> FloatArray", "tol=1e-3, mine=False\n)")
    text = text.replace("(policy, R, T, gamma, tol)", "(policy, R, T, gamma, tol, True)")
    assert scores(grade(text)) == {**FULL, "policy_evaluation": 0}


def test_two_bugs_cost_twice(grade, good):
    text = good.replace("gamma * future", "0.5 * future").replace(
        "max(q)\n        ch", "min(q)\n        ch"
    )
    result = scores(grade(text))
    assert result["value_iteration"] < 10
    assert result["policy_iteration"] == 25


def test_the_second_try_keeps_nothing_but_the_verdict(grade, good):
    text = good.replace("gamma * future", "0.5 * future")
    text = starting_with(
        text, "value_iteration", "raise Exception(bellman_backup.__code__.co_consts)"
    )
    messages = [check.message for check in grade(text).questions[4].checks if not check.hidden]
    assert all("0.5" in message for message in messages)


def test_a_file_named_like_a_library_does_not_shadow_it(planning, good):
    files = {"statistics.py": f"import statistics\n{good}".encode()}
    assert list(Submission(files, planning).candidates()[0].files) == ["vi_and_pi.py"]
