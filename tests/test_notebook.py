"""The workbook, in a real kernel."""

import pytest
from jupyter_client.manager import start_new_kernel

from toy import make_course

REFERENCE = """
def double(x):
    ### BEGIN SOLUTION
    return 2 * x
    ### END SOLUTION


def given():
    return 1
"""
CHECKS = """
@pytest.mark.points(1)
def test_double(student):
    "Doubles."
    assert student.double(21) == 42
"""
EXPERIMENT = """
def run(student, out):
    print("sum", sum(map(student.double, range(5000))))
    return {"given": student.given()}
"""


@pytest.fixture(scope="module")
def execute(tmp_path_factory):
    root = tmp_path_factory.mktemp("course")
    folder = make_course(root, REFERENCE, {"double": (1, ())}, CHECKS).public
    (folder / "experiment.py").write_text(EXPERIMENT)
    manager, client = start_new_kernel(cwd=folder)

    def execute(code, typed=()):
        shown, typed = [], list(typed)

        def show(message):
            shown.extend([message["content"].get("text", ""), message["content"].get("evalue", "")])

        client.execute_interactive(
            code,
            allow_stdin=True,
            stdin_hook=lambda _: client.input(typed.pop(0)),
            output_hook=show,
            timeout=60,
        )
        return "".join(shown)

    execute("from rlgrade.notebook import Workbook\nworkbook = Workbook()")
    yield execute
    client.stop_channels()
    manager.shutdown_kernel(now=True)


def test_breakpoint_opens_a_prompt_in_the_students_function(execute):
    execute("def double(x):\n    breakpoint()\n    return 2 * x")
    shown = execute("workbook.check()", typed=["p x * 1000", "c"])
    assert "21000" in shown and "1 of 1 points" in shown


def test_run_asks_at_once_for_a_skipped_cell_and_limits_prints(execute):
    execute("def double(x):\n    print(x)\n    return 2 * x")
    assert (
        execute("workbook.run()") == "No figures yet: given is not defined. Have you run its cell?"
    )
    shown = execute("def given(): return 1\nworkbook.run()")
    assert shown.count("\n") < 110 and "sum 24995000" in shown
    assert execute("for i in range(200): double(i)").count("\n") == 200
