"""Writing a run's checkpoints, and the journal of the work that finishes between them."""

import threading
from contextlib import suppress
from typing import Any

from tutor._core.errors import TutorError
from tutor.engine.checkpoint.format import Checkpoint, encode_checkpoint, encode_run_state
from tutor.engine.checkpoint.log import CheckpointLog
from tutor.engine.checkpoint.patch import create_patch
from tutor.engine.errors import CheckpointError
from tutor.engine.events import Status, Task
from tutor.engine.runtime.context import Run
from tutor.engine.runtime.run_state import PartialStep, RunState
lazy from tutor._core.redaction import redact_secrets

MAX_MESSAGE_LENGTH = 4000


class CheckpointWriter:
    """Shared by a run, its subgraphs and their tasks."""

    def __init__(self, log: CheckpointLog, root: RunState, starts_run: bool) -> None:
        self._log, self._root, self._starts_run = log, root, starts_run
        self._lock = threading.Lock()
        self._is_closed = False  # a cancelled task may try to write after the run has ended
        self._subgraph_documents: dict[tuple[str, ...], Any] = {}  # since the last checkpoint

    def write_checkpoint(self, run: Run, status: Status) -> None:
        if not run.parent_tasks:
            self._write_root(status)
        elif all(task.send_index is None for task in run.parent_tasks):
            self._write_root("running")
        else:  # a checkpoint of all the Sends for each step of each would be quadratic
            self._write_subgraph(run)

    def write_failure(self, run: Run, error: BaseException) -> None:
        """Only the outermost run records a failure, and not if writing a checkpoint caused it."""
        if not run.parent_tasks and not isinstance(error, CheckpointError):
            node = error.node if isinstance(error, TutorError) else None
            message = redact_secrets(str(error))[:MAX_MESSAGE_LENGTH]
            with suppress(CheckpointError):  # it would hide the run's own error
                self._write_root("failed", (type(error).__name__, node, message))

    def write_task_result(self, run: Run, task: Task, step: PartialStep) -> None:
        kind, values = ("result", step.results)
        if not run.graph.nodes[task.node].update:
            kind, values = "changes", step.changes
        with self._lock:
            try:
                data = self._log.encoder.encode(values[task.id], "The result")
            except CheckpointError:
                return  # a reducer may accept any result; a crash then repeats this task
            self._write_entry((*run.parent_tasks, task), kind, data)

    def write_operation(self, run: Run, task: Task, key: str, result: Any) -> None:
        with self._lock:
            data = self._log.encoder.encode(result, "The result of run_once")
            self._write_entry((*run.parent_tasks, task), "operation", [key, data])

    def _write_root(
        self, status: Status, failure: tuple[str, str | None, str] | None = None
    ) -> None:
        with self._lock:
            if self._is_closed:
                return
            self._is_closed = status == "failed"
            checkpoint = Checkpoint(self._root, status, self._starts_run, False, failure)
            self._subgraph_documents.clear()
            self._log.append_checkpoint(encode_checkpoint(checkpoint, self._log.encoder))
            self._starts_run, self._is_closed = False, status != "running"
            self._log.encoder.evict_unused()
            if self._is_closed:
                self._log.cache_head()

    def _write_subgraph(self, run: Run) -> None:
        with self._lock:
            document = encode_run_state(run.run_state, self._log.encoder, is_paused=False)
            patch = create_patch(self._subgraph_documents.pop(run.scope, None), document)
            self._write_entry(run.parent_tasks, "subgraph", patch)
            self._subgraph_documents[run.scope] = document

    def _write_entry(self, tasks: tuple[Task, ...], kind: str, data: Any) -> None:
        if not self._is_closed:
            self._log.append_entry({"path": [[task.id, task.node] for task in tasks], kind: data})
