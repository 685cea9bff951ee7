"""Runs the steps of one request in order, and reports each in the journal."""

import asyncio
import json
import os
import re
import signal
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psutil

from tutor.course.checking.interaction import InputBlockedError, block_interaction
from tutor.grading.execution import limits, scratch
from tutor.grading.execution.jobs import CellStatus, Diagnostics, JobStep
from tutor.grading.execution.journal import MAX_TEXT_LENGTH, write_record
from tutor.grading.execution.kernel.check_hook import CheckHook
from tutor.grading.execution.kernel.diagnostics import record_error
from tutor.grading.execution.kernel.outputs import capture_outputs
from tutor.grading.execution.kernel.patches import GradingShell

ERROR_STATUSES: dict[type[BaseException], CellStatus] = {
    InputBlockedError: "input",
    SystemExit: "exit",
    MemoryError: "out of memory",
    KeyboardInterrupt: "timeout",  # the interrupt for a cell that ended just then
}
# An object's address, and the file name that a SyntaxError gives for a cell.
_VARYING_TEXT = re.compile(r" at 0x[0-9a-fA-F]+|(?<=\()\d+\.py, ")


def _get_memory_bytes() -> int:
    return int(psutil.Process().memory_info().rss)


@dataclass
class StepRunner:
    shell: GradingShell
    check_hook: CheckHook
    scratch_directory: Path
    memory_mb: int
    initial_memory_bytes: int = field(default_factory=_get_memory_bytes)

    async def handle_request(self, request_text: str) -> None:
        request = json.loads(request_text)
        steps = [JobStep(**fields) for fields in request["steps"]]
        if not all(step.exercise for step in steps):  # a new pass over the cells
            self.check_hook.checked_exercises.clear()
        with block_interaction():
            for position, step in enumerate(steps):
                self.check_hook.is_replaying = position < request["replay_count"]
                write_record(self.check_hook.journal, "start", position)
                result = await self._run_step(step)
                if exceeded_limit := self._find_exceeded_limit(result["status"]):
                    result = {"status": exceeded_limit, "kernel_lost": True}
                write_record(self.check_hook.journal, "end", position, result)
                if exceeded_limit:
                    return

    async def _run_step(self, step: JobStep) -> dict[str, Any]:
        """Return the fields of the step's CellResult."""
        if step.skip_if_checked and step.exercise in self.check_hook.checked_exercises:
            return {"status": "ok"}
        is_new_cell = not step.exercise and not self.check_hook.is_replaying
        if is_new_cell and os.access(self.scratch_directory / scratch.SKIP_FLAG, os.F_OK):
            return {"status": "skipped"}

        skipped_errors = self.shell.skipped_errors = []
        with ExitStack() as stack:
            outputs = (
                stack.enter_context(capture_outputs(self.shell)) if step.capture_outputs else []
            )
            final_error = await self._execute_step(step)
        errors = [error for error, _ in skipped_errors] + [final_error] * (final_error is not None)
        diagnostics = Diagnostics()
        for error in errors:
            record_error(diagnostics, error)
        return _describe_error(errors[0] if errors else None, self.scratch_directory) | {
            "unbound_names": [name for _, names in skipped_errors for name in names],
            "diagnostics": vars(diagnostics),
            "outputs": outputs,
        }

    async def _execute_step(self, step: JobStep) -> BaseException | None:
        try:
            try:
                signal.signal(signal.SIGINT, _create_interrupt_handler())
                if not step.exercise:
                    return await self.shell.execute_cell(step.source)
                self.check_hook.run_final_check(step.exercise, self.shell.user_ns)
            finally:
                signal.signal(signal.SIGINT, signal.SIG_IGN)
        except BaseException as error:  # such as an interrupt outside the cell's own code
            return error
        return None

    def _find_exceeded_limit(self, status: CellStatus) -> CellStatus | None:
        """Attribute a limit to the cell that exceeded it, which the grader's samples may miss."""
        # The memory that a failed cell still holds would make the next cells fail too.
        if (
            status != "ok"
            and _get_memory_bytes() - self.initial_memory_bytes > self.memory_mb * limits.MB / 2
        ):
            return "out of memory"
        return "disk limit" if scratch.exceeds_disk_limit(self.scratch_directory) else None


def _create_interrupt_handler() -> Callable[..., None]:
    """Return a SIGINT handler that stops the current step, whether it is running or awaiting."""
    task: Any = asyncio.current_task()

    def cancel_step() -> None:
        if signal.getsignal(signal.SIGINT) is interrupt_step:  # or the step has ended meanwhile
            task.cancel()

    def interrupt_step(*_: object) -> None:
        if task.get_coro().cr_running:
            raise KeyboardInterrupt
        task.get_loop().call_soon_threadsafe(cancel_step)

    return interrupt_step


def _describe_error(error: BaseException | None, scratch_directory: Path) -> dict[str, Any]:
    if error is None:
        return {"status": "ok"}
    statuses = (status for kind, status in ERROR_STATUSES.items() if isinstance(error, kind))
    error_type, message = type(error).__name__, ""
    if error_type == "_IncompleteInputError":  # Python's private name, for an unclosed bracket
        error_type = "SyntaxError"
    with suppress(Exception):  # the student's own __str__ may fail
        message = str(error)[: 10 * MAX_TEXT_LENGTH]
    # Leave out what differs between runs, so that grading again gives the same note.
    message = _VARYING_TEXT.sub("", message.replace(str(scratch_directory), "~"))
    return {"status": next(statuses, "error"), "error_type": error_type, "error_message": message}
