"""Sends a list of steps to a kernel in one request, and enforces the limits while they run.

A round trip for each cell would cost more than most cells do. The kernel reports its progress in
the journal instead, so each cell still has its own timeout.
"""

import asyncio
import signal
from contextlib import suppress
from dataclasses import dataclass, replace

import psutil

from tutor.grading.execution import platforms, scratch
from tutor.grading.execution.errors import KernelStartError
from tutor.grading.execution.jobs import CellResult, CellStatus
from tutor.grading.execution.journal import JournalReader
from tutor.grading.execution.launcher import KernelHandle
from tutor.grading.execution.limits import Limits
from tutor.grading.execution.monitor import SAMPLE_INTERVAL, ResourceMonitor

SLOW_TRIAL_SECONDS = 0.5
GRACE_PERIOD = 2  # seconds between interrupting a cell and killing its kernel


@dataclass
class TimeBudget:
    """The time that one job has used, across its kernels."""

    limits: Limits
    trial_timeout: float
    refund_count: int  # how many more slow trials are not charged to their cell
    cell_seconds: float = 0  # counts against `limits.notebook_timeout`
    total_seconds: float = 0  # counts against `limits.job_timeout`

    @property
    def is_notebook_expired(self) -> bool:
        return self.cell_seconds >= self.limits.notebook_timeout

    @property
    def is_job_expired(self) -> bool:
        return self.total_seconds >= self.limits.job_timeout


@dataclass
class RequestSupervisor:
    kernel: KernelHandle
    monitor: ResourceMonitor
    reader: JournalReader
    budget: TimeBudget
    replay_count: int  # the leading steps that a lost kernel ran, and was charged for

    def __post_init__(self) -> None:
        self._position = -1
        self._step_seconds = 0.0
        self._seconds_since_record = 0.0
        self._was_checking = False
        self._interrupted_positions: set[int] = set()

    async def collect_results(self, request: asyncio.Future[None]) -> list[CellResult]:
        """Return a result for each step that started. The last says if the kernel is lost."""
        self.monitor.reset_cpu_time()
        fatal_status: CellStatus | None = None
        while not fatal_status:
            self._flag_expired_notebook()
            if (await asyncio.wait([request], timeout=SAMPLE_INTERVAL))[0]:
                break
            fatal_status = self._enforce_limits()
        request.cancel()
        await asyncio.gather(request, return_exceptions=True)  # only the journal counts
        self.reader.read_new_records()
        if self.reader.position < 0:
            raise KernelStartError("A kernel answered, but did not run its first cell.")

        results = [self._get_result(position) for position in range(self.reader.position + 1)]
        if not fatal_status and scratch.exceeds_disk_limit(self.kernel.directory):
            fatal_status = "disk limit"
        is_complete = len(self.reader.schedule) - 1 in self.reader.results
        if fatal_status or not (is_complete or results[-1].kernel_lost):
            status = fatal_status or "kernel died"
            results[-1] = CellResult(results[-1].step_index, status, kernel_lost=True)
        return results

    def _get_result(self, position: int) -> CellResult:
        default = CellResult(self.reader.schedule[position].index, "ok")
        result = self.reader.results.get(position, default)
        if position in self._interrupted_positions:
            return replace(result, status="timeout", error_type="", error_message="")
        return result

    def _enforce_limits(self) -> CellStatus | None:
        """Return the reason to kill the kernel, if there is one."""
        previous_elapsed = self.monitor.elapsed
        if exceeded_limit := self.monitor.take_sample():
            return exceeded_limit
        self._charge_time(self.monitor.elapsed - previous_elapsed)
        self._flag_expired_notebook()

        # A trial has its own timeout, which must come first.
        allowance = self.budget.trial_timeout if self.reader.is_checking else 0
        overrun = self._step_seconds - self.budget.limits.cell_timeout - allowance
        grace_period = GRACE_PERIOD if platforms.CAN_INTERRUPT else 0
        if overrun > grace_period or self.budget.is_job_expired or self._is_flag_ignored():
            return "timeout"
        if overrun > 0 and self._position not in self._interrupted_positions:
            self._interrupt_step()
        return None

    def _charge_time(self, seconds: float) -> None:
        budget = self.budget
        budget.total_seconds += seconds
        self._seconds_since_record += seconds
        if self.reader.read_new_records():
            is_slow_trial = self._was_checking and self._seconds_since_record > SLOW_TRIAL_SECONDS
            if is_slow_trial and budget.refund_count:
                budget.refund_count -= 1
                seconds -= min(self._seconds_since_record, budget.trial_timeout)
            self._seconds_since_record = 0
        self._was_checking = self.reader.is_checking
        if self._position >= self.replay_count or not self.replay_count:
            budget.cell_seconds += seconds
        if self._position == self.reader.position:
            self._step_seconds += seconds
        else:
            self._position, self._step_seconds = self.reader.position, 0

    def _flag_expired_notebook(self) -> None:
        if self.budget.is_notebook_expired and not self.reader.is_checking:
            with suppress(OSError):  # mkdir never follows a link that the kernel put there
                (self.kernel.directory / scratch.SKIP_FLAG).mkdir()

    def _is_flag_ignored(self) -> bool:
        """Whether more time is used than the last cell and the final checks can account for."""
        limits = self.budget.limits
        step_timeout = limits.cell_timeout + self.budget.trial_timeout + GRACE_PERIOD
        step_count = 1 + len(self.reader.case_inputs)
        return self.budget.cell_seconds > limits.notebook_timeout + step_count * step_timeout

    def _interrupt_step(self) -> None:
        self._interrupted_positions.add(self._position)
        with suppress(psutil.Error):
            self.kernel.process.send_signal(signal.SIGINT)
