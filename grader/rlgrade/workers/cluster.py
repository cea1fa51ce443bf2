"""Spreads submissions over a Dask cluster, which needs no file system in common with us."""

import tempfile
import uuid
from pathlib import Path
from typing import Any

from rlgrade.course import Assignment
from rlgrade.errors import UserError
from rlgrade.grade.fingerprint import software_fingerprint
from rlgrade.grade.job import Job
from rlgrade.results import Result, Status
from rlgrade.sandbox.settings import Sandbox
from rlgrade.workers.parcel import Parcel
from rlgrade.workers.pool import BasePool, Pool

try:
    import distributed
except ImportError as error:
    raise UserError("--scheduler needs Dask: install rlgrade with its [dask] extra") from error

# Workers may join later, so more is kept under way than the first ones can take.
MIN_UNDER_WAY = 32
CONNECT_SECONDS = 15


class WorkerPool(distributed.WorkerPlugin):
    """On each Dask worker: a private copy of the assignment, and a warm pool of judges."""

    def __init__(self, assignment: Assignment, sandbox: Sandbox) -> None:
        self._parcel = Parcel.of(assignment)
        self._fingerprint = software_fingerprint()
        self._sandbox = sandbox

    def setup(self, worker: Any) -> None:
        self._folder = tempfile.TemporaryDirectory(dir=worker.local_directory)
        self._same_software = software_fingerprint() == self._fingerprint
        # Where there is a shared file system, the instructor's own paths stay secrets here too.
        assignment, sandbox = self._parcel.unpack(Path(self._folder.name), self._sandbox)
        self._pool = Pool(assignment, sandbox, worker.state.nthreads)

    def teardown(self, worker: Any) -> None:
        self._pool.close()
        self._folder.cleanup()

    def grade(self, job: Job) -> Result:
        if not self._same_software:
            raise UserError(
                "a worker's Python, NumPy, Gymnasium or rlgrade differs from this machine's, "
                "so its grades could too. Install the same versions everywhere."
            )
        return self._pool.grade(job)


def grade_on_worker(plugin_name: str, job: Job) -> Result:
    plugin: Any = distributed.get_worker().plugins[plugin_name]
    return plugin.grade(job)


class ClusterPool(BasePool):
    def __init__(self, assignment: Assignment, sandbox: Sandbox, address: str) -> None:
        try:
            self._client: Any = distributed.Client(address, timeout=CONNECT_SECONDS)
        except (OSError, ValueError) as error:
            raise UserError(f"no Dask scheduler answers at {address}: {error}") from error
        self._plugin_name = f"rlgrade-{uuid.uuid4().hex}"
        self._client.register_plugin(WorkerPool(assignment, sandbox), name=self._plugin_name)
        super().__init__(max(sum(self._client.nthreads().values()), MIN_UNDER_WAY))

    def grade(self, job: Job) -> Result:
        result = self._attempt(job)
        # A worker that is being shut down reports the end of its judges as a fault.
        return self._attempt(job) if result.status == Status.FAULT else result

    def close(self) -> None:
        try:
            self._client.unregister_worker_plugin(self._plugin_name)
        finally:
            self._client.close()

    def _attempt(self, job: Job) -> Result:
        future = self._client.submit(grade_on_worker, self._plugin_name, job, pure=False, retries=2)
        try:
            return future.result()
        except distributed.KilledWorker:
            return Result(job.student, Status.FAULT, "every worker that took this submission died")
