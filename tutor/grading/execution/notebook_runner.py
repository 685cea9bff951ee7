"""Runs one job: restarts a lost kernel, and repeats the cells if they are out of order."""

import asyncio
import json
from collections.abc import Iterator

from tutor.course.source_names import defines_name
from tutor.grading.execution import limits
from tutor.grading.execution.jobs import CellResult, CheckRecord, FinalCheckFilter, Job, JobResult
from tutor.grading.execution.journal import JournalReader, ScheduledStep
from tutor.grading.execution.launcher import KernelHandle, KernelLauncher
from tutor.grading.execution.monitor import ResourceMonitor
from tutor.grading.execution.slow_imports import select_preloads
from tutor.grading.execution.supervisor import RequestSupervisor, TimeBudget
lazy from tutor.grading.execution.client import GradingClient

MAX_UNDEFINED_NAMES = 20  # how many are looked up in the cells below


def run_job(
    launcher: KernelLauncher, job: Job, needs_final_check: FinalCheckFilter | None = None
) -> JobResult:
    execution = _JobExecution(job, launcher.settings.limits, needs_final_check)
    launcher.preload(job.level, select_preloads(job))
    while execution.pending:
        client = GradingClient()  # the first imports nbclient, while the fork server is preloading
        with (
            launcher.start_kernel(job) as kernel,
            asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner,  # as ZeroMQ needs
        ):
            runner.run(execution.run_pending_steps(client, kernel))
    return JobResult(execution.results, execution.checks, execution.misordered_name)


class _JobExecution:
    """A step that loses its kernel is left out of the next one, so the other steps still count."""

    def __init__(
        self, job: Job, job_limits: limits.Limits, needs_final_check: FinalCheckFilter | None
    ) -> None:
        self.results: list[CellResult] = []
        self.checks: dict[str, dict[str, CheckRecord]] = {}
        self.misordered_name = ""
        self._job = job
        self._needs_final_check = needs_final_check
        self.pending = self._schedule_pass(1)
        self._completed: list[ScheduledStep] = []  # the cells that a new kernel must replay
        self._restart_count = 0
        # Each case is tried by a check, perhaps a repeated one, and a final check.
        refund_count = 3 * sum(map(len, job.case_inputs.values()))
        self._budget = TimeBudget(job_limits, job.trial_timeout, refund_count)

    def _schedule_pass(self, number: int) -> list[ScheduledStep]:
        stopped = {it.step_index for it in self.results if it.kernel_lost or it.status == "timeout"}
        return [
            ScheduledStep(index, f"{number}:{index if step.exercise else 'cells'}")
            for index, step in enumerate(self._job.steps)
            if index not in stopped
        ]

    async def run_pending_steps(self, client: GradingClient, kernel: KernelHandle) -> None:
        """Return when no step is pending, or when `kernel` is lost."""
        monitor = ResourceMonitor(kernel, self._budget.limits.memory_mb)
        with client.connect(kernel):
            replayed = list(self._completed)
            while self.pending and await self._send_steps(client, kernel, monitor, replayed):
                replayed = []

    async def _send_steps(
        self,
        client: GradingClient,
        kernel: KernelHandle,
        monitor: ResourceMonitor,
        replayed: list[ScheduledStep],
    ) -> bool:
        """Run `replayed`, then the pending steps. Return whether the kernel is still usable."""
        # The final checks at the notebook's end wait until the other checks have been judged.
        cell_counts = [
            n for n, it in enumerate(self.pending, 1) if not self._get_exercise(it.index)
        ]
        batch_size = max(cell_counts, default=len(self.pending))
        schedule = replayed + self.pending[:batch_size]
        request = {
            "steps": [vars(self._job.steps[step.index]) for step in schedule],
            "replay_count": len(replayed),
        }
        reader = JournalReader(kernel.journal, schedule, self._job.case_inputs, self.checks)
        supervisor = RequestSupervisor(kernel, monitor, reader, self._budget, len(replayed))
        reply = asyncio.ensure_future(client.execute_source(json.dumps(request)))
        results = await supervisor.collect_results(reply)

        for position, (step, result) in enumerate(zip(schedule, results, strict=False)):
            if position >= len(replayed):
                self._record_result(step, result)
            elif result.kernel_lost:
                self._completed.remove(step)
                self.results.append(result)
        self.pending = self.pending[max(len(results) - len(replayed), 0) :]
        if all(self._get_exercise(step.index) for step in self.pending):
            self.pending = [step for step in self.pending if self._is_check_needed(step)]
        if not self.pending and not self.misordered_name:
            self.misordered_name = next(self._find_misordered_names(), "")
            self.pending = self._schedule_pass(2) if self.misordered_name else []
        if results[-1].kernel_lost:
            self._count_restart(results[-1])
        return not results[-1].kernel_lost

    def _get_exercise(self, step_index: int) -> str:
        """Return the exercise of a final check, or "" for a cell."""
        return self._job.steps[step_index].exercise

    def _is_check_needed(self, step: ScheduledStep) -> bool:
        exercise = self._get_exercise(step.index)
        checks = self.checks.get(exercise)
        return (
            not checks or not self._needs_final_check or self._needs_final_check(exercise, checks)
        )

    def _record_result(self, step: ScheduledStep, result: CellResult) -> None:
        if (result.status != "ok" or result.outputs) and result not in self.results:
            self.results.append(result)
        is_cell = not self._get_exercise(step.index)
        if is_cell and not result.kernel_lost and result.status != "skipped":
            self._completed.append(step)

    def _count_restart(self, result: CellResult) -> None:
        """Final checks are few, so a kernel that one of them loses is not counted."""
        self._restart_count += not self._get_exercise(result.step_index)
        if self._restart_count > limits.MAX_RESTARTS or self._budget.is_job_expired:
            self.results += [CellResult(step.index, "skipped") for step in self.pending]
            self.pending = []

    def _find_misordered_names(self) -> Iterator[str]:
        """Moved cells worked for the student, whose kernel had the name from an earlier run."""
        checks = [check for slots in self.checks.values() for check in slots.values()]
        records: list[CellResult | CheckRecord] = [*self.results, *checks]
        first_uses: dict[str, int] = {}
        for record in sorted(records, key=lambda record: record.step_index):
            for name in record.diagnostics.undefined_names:
                first_uses.setdefault(name, record.step_index)
        for name, index in list(first_uses.items())[:MAX_UNDEFINED_NAMES]:
            if any(defines_name(step.source, name) for step in self._job.steps[index + 1 :]):
                yield name
