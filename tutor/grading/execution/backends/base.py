"""The interface of an execution backend."""

from typing import Protocol

from tutor.grading.execution.jobs import FinalCheckFilter, Job, JobResult


class ExecutionBackend(Protocol):
    warnings: set[str]  # one for each protection that does not hold

    def verify_sandbox(self) -> None:
        """Raise SandboxUnavailableError if a requested sandbox would not protect files."""

    def get_worker_count(self) -> int:
        """Return how many jobs should run at once by default."""

    def prepare_level(self, slug: str) -> None:
        """Begin any work that the level's first job would wait for."""

    def run_job(self, job: Job, needs_final_check: FinalCheckFilter | None = None) -> JobResult:
        """Run `job`. `needs_final_check` only saves time, so a backend may ignore it."""

    def cancel(self) -> None:
        """Make every running `run_job` raise GradingCancelledError."""

    def close(self) -> None: ...
