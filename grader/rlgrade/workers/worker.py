"""A process that judges: it holds the solutions, and a warm server that does not."""

import ast
import os
import pickle
import queue
import tempfile
import threading
from dataclasses import replace
from pathlib import Path
from typing import IO

from rlgrade.course import Assignment
from rlgrade.course.libraries import confirm_installed, module_names
from rlgrade.errors import UserError
from rlgrade.grade.job import Job
from rlgrade.results import Result
from rlgrade.sandbox.launch import open_launcher
from rlgrade.sandbox.streams import receive, send, take_standard_streams
from rlgrade.workers.parcel import Parcel


def imported_modules(assignment: Assignment) -> list[str]:
    """What the assignment requires or its files import, and so what every submission will."""
    provided = [data for name, data in assignment.provided.items() if name.endswith(".py")]
    sources: list[str | bytes] = [*assignment.reference.values(), *provided]
    modules = module_names(assignment.settings.requires)
    for node in (node for source in sources for node in ast.parse(source).body):
        if isinstance(node, ast.Import):
            modules += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            modules.append(node.module)
    return modules


def serve(reader: IO[bytes], writer: IO[bytes]) -> None:
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def listen() -> None:
        try:
            while True:
                requests.put(receive(reader))
        finally:
            # However the grader ended, and whatever this process is doing.
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    assignment, sandbox = pickle.loads(requests.get())
    if isinstance(assignment, Parcel):
        # In a container, whose files go when this process does.
        assignment, sandbox = assignment.unpack(Path(tempfile.mkdtemp()), sandbox)
    try:
        assignment.definitions  # noqa: B018  (a syntax error is reported here)
        confirm_installed(assignment)
        sandbox = replace(sandbox, memory_mb=assignment.settings.memory_mb or sandbox.memory_mb)
        launcher = open_launcher(sandbox, imported_modules(assignment))

        # Imported only now, so that the server starts up meanwhile.
        from rlgrade.check.suite import Suite, with_checks
        from rlgrade.explain.explainer import Explainer
        from rlgrade.grade.grader import Grader
        from rlgrade.judge.checks import HIDDEN_CHECKS, PUBLIC_CHECKS

        def use(suite: Suite) -> None:
            grader = Grader(assignment, suite, launcher)
            explainer = Explainer(grader)
            launcher.wait_until_ready()
            send(writer, pickle.dumps(None))
            while True:
                match pickle.loads(requests.get()):
                    case Job(scored=Result() as scored) as job:
                        answer = explainer.explain(job, scored)
                    case Job() as job:
                        answer = explainer.settle(job, grader.grade(job))
                    case task:
                        answer = task(grader)
                send(writer, pickle.dumps(answer))

        files = [assignment.public / PUBLIC_CHECKS, assignment.secret / HIDDEN_CHECKS]
        with_checks(assignment, files, use)
    except (UserError, OSError) as error:
        send(writer, pickle.dumps(str(error)))


if __name__ == "__main__":
    serve(*take_standard_streams())
    os._exit(0)
