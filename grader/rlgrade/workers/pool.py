"""Spreads submissions over worker processes."""

import abc
import contextlib
import os
import pickle
import queue
import subprocess
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, as_completed, wait
from dataclasses import replace
from typing import Any, Self, TypeVar

from rlgrade.calls.runner import ONE_THREAD
from rlgrade.course import Assignment
from rlgrade.errors import UserError
from rlgrade.grade.job import Job
from rlgrade.results import Result, Status
from rlgrade.sandbox.launch import python_command
from rlgrade.sandbox.settings import Sandbox
from rlgrade.sandbox.streams import receive, send
from rlgrade.workers.parcel import Parcel

T = TypeVar("T")
U = TypeVar("U")


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Worker:
    """A judge in a process of its own, started when it is first needed."""

    def __init__(self, command: Sequence[str], setup: tuple[Assignment | Parcel, Sandbox]) -> None:
        self._command = command
        self._setup = setup
        self._process: subprocess.Popen[bytes] | None = None
        self._closed = False
        self._lock = threading.Lock()

    def grade(self, job: Job) -> Result:
        """Return the verdict. Raise UserError if no submission can be graded."""
        died = Result(job.student, Status.FAULT, "the judging process died")
        result = job.scored or self.run(job) or died
        if job.explain and not all(question.passed for question in result.questions):
            # A request of its own, so that the scores outlive a process that dies explaining them.
            return self.run(replace(job, scored=result)) or result
        return result

    def run(self, request: object) -> Any:
        """Return the process's answer, or None if it dies."""
        if self._process is None:
            self._start()
        try:
            return self._ask(request)
        except (EOFError, OSError, ValueError):
            self._stop()
            # Stopping it was our own doing, and says nothing of the submission.
            self._confirm_open()
            return None

    def close(self) -> None:
        self._closed = True
        self._stop()

    def _confirm_open(self) -> None:
        if self._closed:
            raise UserError("grading was stopped")

    def _start(self) -> None:
        with self._lock:
            self._confirm_open()
            self._process = subprocess.Popen(
                self._command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env={**os.environ, **ONE_THREAD, "PYTHONHASHSEED": "0"},
                start_new_session=True,
            )
        try:
            problem = self._ask(self._setup)
        except (EOFError, OSError):
            problem = "the judging process could not start"
        if problem:
            self._stop()
            raise UserError(problem)

    def _ask(self, request: object) -> Any:
        process = self._process
        if not (process and process.stdin and process.stdout):
            raise EOFError
        send(process.stdin, pickle.dumps(request))
        return pickle.loads(receive(process.stdout))

    def _stop(self) -> None:
        with self._lock:
            process, self._process = self._process, None
        if process:
            process.kill()
            with contextlib.suppress(OSError), process:
                pass  # Leaving the block closes its pipes and waits for it.


class BasePool(abc.ABC):
    """Grades up to `size` submissions at a time. Use it in a `with` statement."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._threads = ThreadPoolExecutor(2 * size)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
        self._threads.shutdown(cancel_futures=True)

    @abc.abstractmethod
    def grade(self, job: Job) -> Result:
        """Grade on the next free worker. Any thread may call this."""

    @abc.abstractmethod
    def close(self) -> None:
        """Stop the workers, whatever they are doing."""

    def each(self, work: Callable[[T], U], items: Iterable[T]) -> Iterator[U]:
        """Yield `work(item)` as each finishes, with enough under way to keep the workers busy."""
        running: set[Future[U]] = set()
        for item in items:
            running.add(self._threads.submit(work, item))
            if len(running) >= 4 * self.size:
                done, running = wait(running, return_when=FIRST_COMPLETED)
                yield from (future.result() for future in done)
        yield from (future.result() for future in as_completed(running))


class Pool(BasePool):
    """Workers on this machine, one a core by default."""

    def __init__(
        self,
        assignment: Assignment,
        sandbox: Sandbox,
        size: int | None = None,
        container: Sequence[str] = (),
    ) -> None:
        """`container` is a command that runs Python in a new container, to put each worker in."""
        super().__init__(size or core_count())
        command = python_command("rlgrade.workers.worker")
        setup: tuple[Assignment | Parcel, Sandbox] = (assignment, sandbox)
        if container:
            command = [*container, *command[1:]]
            # None of this machine's paths exists there.
            setup = (Parcel.of(assignment), replace(sandbox, secrets=()))
        self._workers = [Worker(command, setup) for _ in range(self.size)]
        # Last in, first out: a second worker starts only if the first is busy.
        self._idle: queue.LifoQueue[Worker] = queue.LifoQueue()
        for worker in self._workers:
            self._idle.put(worker)

    def grade(self, job: Job) -> Result:
        with self._worker() as worker:
            return worker.grade(job)

    def run(self, task: Callable[[Any], T]) -> T | None:
        """Return `task(grader)` from the next free worker, or None if that dies."""
        with self._worker() as worker:
            return worker.run(task)

    @contextlib.contextmanager
    def _worker(self) -> Iterator[Worker]:
        worker = self._idle.get()
        try:
            yield worker
        finally:
            self._idle.put(worker)

    def close(self) -> None:
        for worker in self._workers:
            worker.close()
