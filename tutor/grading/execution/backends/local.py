"""Runs jobs on this machine. Each worker of a cluster uses this backend too."""

from concurrent.futures import ThreadPoolExecutor

from tutor.grading.execution import platforms
from tutor.grading.execution.jobs import FinalCheckFilter, Job, JobResult, KernelSettings
from tutor.grading.execution.launcher import create_launcher

# These import nbclient, which can wait until the fork server is starting on another core.
lazy from tutor.grading.execution.notebook_runner import run_job
lazy from tutor.grading.execution.probes import probe_sandbox


class LocalBackend:
    def __init__(self, settings: KernelSettings) -> None:
        self.launcher = create_launcher(settings)
        self.warnings: set[str] = set()

    def verify_sandbox(self) -> None:
        if self.launcher.settings.sandboxed:
            with ThreadPoolExecutor(1) as pool:  # this thread may be running an event loop
                self.warnings.update(pool.submit(probe_sandbox, self.launcher).result())

    def get_worker_count(self) -> int:
        return platforms.get_default_worker_count()

    def prepare_level(self, slug: str) -> None:
        self.launcher.preload(slug, [])

    def run_job(self, job: Job, needs_final_check: FinalCheckFilter | None = None) -> JobResult:
        return run_job(self.launcher, job, needs_final_check)

    def cancel(self) -> None:
        self.launcher.cancel()

    def close(self) -> None:
        self.launcher.close()
