"""Runs jobs on a Dask cluster. Only code, files and case inputs are sent; judging stays here."""

import threading
import uuid
from contextlib import suppress
from importlib.metadata import version

from distributed import Client, Future, Worker, WorkerPlugin, get_worker

from tutor._core.errors import TutorError
from tutor.grading.execution.backends.local import LocalBackend
from tutor.grading.execution.errors import GradingCancelledError, UnsupportedMachineError
from tutor.grading.execution.jobs import FinalCheckFilter, Job, JobResult, KernelSettings

CONNECT_TIMEOUT = 20  # seconds


class GradingPlugin(WorkerPlugin):
    """Holds one grading's backend on a worker. Dask also sends it to workers that join later."""

    def __init__(self, settings: KernelSettings) -> None:
        self.name = f"tutor-grade-{uuid.uuid4().hex}"
        self.settings = settings
        self.expected_version = version("graph-tutor")

    def setup(self, worker: Worker) -> None:
        self.backend = LocalBackend(self.settings)
        self._lock = threading.Lock()
        self._is_verified = False

    def verify_worker(self) -> None:
        if (installed_version := version("graph-tutor")) != self.expected_version:
            raise UnsupportedMachineError(
                f"A worker has graph-tutor {installed_version}, and this machine has "
                f"{self.expected_version}. Install the same version on both."
            )
        with self._lock:
            if not self._is_verified:
                self.backend.verify_sandbox()
                self._is_verified = True

    def teardown(self, worker: Worker) -> None:
        self.backend.close()


def _run_on_worker(plugin_name: str, job: Job) -> tuple[JobResult, list[str]]:
    worker = get_worker()
    plugin = worker.plugins[plugin_name]
    assert isinstance(plugin, GradingPlugin)
    plugin.verify_worker()
    warnings = [f"{worker.address}: {warning}" for warning in plugin.backend.warnings]
    return plugin.backend.run_job(job), warnings


class DaskBackend:
    def __init__(self, address: str, settings: KernelSettings) -> None:
        try:
            self._client = Client(address, timeout=CONNECT_TIMEOUT, set_as_default=False)
        except (OSError, ValueError) as error:
            raise TutorError(
                f"No Dask scheduler answers at {address}. Give the address that `dask scheduler` "
                f"printed, such as tcp://10.0.0.5:8786. ({error})"
            ) from error
        try:
            self._client.wait_for_workers(1, timeout=CONNECT_TIMEOUT)
        except TimeoutError:
            self._client.close()
            raise TutorError("The cluster has no workers. Start some with `dask worker`.") from None
        self._plugin = GradingPlugin(settings)
        self._client.register_plugin(self._plugin)
        self._futures: set[Future[tuple[JobResult, list[str]]]] = set()
        self._is_cancelled = False
        self.warnings: set[str] = set()

    def verify_sandbox(self) -> None:
        """Each worker verifies its own before its first job."""

    def get_worker_count(self) -> int:
        return 2 * sum(self._client.nthreads().values())

    def prepare_level(self, slug: str) -> None:
        """Each worker prepares a level with its first job."""

    def run_job(self, job: Job, needs_final_check: FinalCheckFilter | None = None) -> JobResult:
        """If the job's worker is lost, Dask runs it on another and returns one result."""
        future = self._client.submit(_run_on_worker, self._plugin.name, job, pure=False)
        self._futures.add(future)
        try:
            if self._is_cancelled:
                future.cancel()
            result, warnings = future.result()
        finally:
            self._futures.discard(future)
            if self._is_cancelled:
                raise GradingCancelledError("Grading was cancelled.")
        self.warnings.update(warnings)
        return result

    def cancel(self) -> None:
        self._is_cancelled = True
        self._client.cancel(list(self._futures))

    def close(self) -> None:
        with suppress(ValueError, OSError):  # the scheduler has gone
            self._client.unregister_worker_plugin(self._plugin.name)
        self._client.close()
