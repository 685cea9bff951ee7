"""Finds the learner's answer in a running notebook, and tracks whether its cell failed."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

from tutor._core.environment import get_shell
from tutor.course.exercise import Exercise
from tutor.course.markers import find_exercise_name
from tutor.course.source_names import defines_name


@dataclass(frozen=True)
class MissingAnswer:
    """The placeholder for an answer that cannot be run."""

    kind: Literal["undefined", "broken cell"]
    reason: str


@dataclass(frozen=True)
class CellExecution:
    source: str
    error_type: str = ""  # the class name, if the cell failed
    assigned_names: frozenset[str] = frozenset()  # the names that it rebound before it failed


class CellHistory:
    """The cells that have run since the first `tutor.level(...)`, latest last."""

    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._executions: dict[str, CellExecution] = {}
        self._previous_namespace: dict[str, Any] = {}
        if shell:
            shell.events.register("pre_run_cell", self._handle_cell_start)
            shell.events.register("post_run_cell", self._handle_cell_end)

    def _handle_cell_start(self, info: Any) -> None:
        self._previous_namespace = dict(self._shell.user_ns)
        self._add_execution(CellExecution(info.raw_cell))  # it may hold an answer and its check

    def _handle_cell_end(self, result: Any) -> None:
        previous, self._previous_namespace = self._previous_namespace, {}
        if result is None or result.info is None:  # interrupted before it started
            return
        source, error = result.info.raw_cell, result.error_before_exec or result.error_in_exec
        execution = CellExecution(source)
        if error is not None:
            assigned_names = frozenset(
                name
                for name, value in self._shell.user_ns.items()
                if name not in previous or previous[name] is not value
            )
            execution = CellExecution(source, type(error).__name__, assigned_names)
        self._add_execution(execution)

    def _add_execution(self, execution: CellExecution) -> None:
        self._executions.pop(execution.source, None)
        self._executions[execution.source] = execution

    def find_answer_cell(self, exercise: Exercise) -> CellExecution | None:
        """Return the latest cell that is marked as `exercise`'s, or that defines its answer."""
        for source, execution in reversed(self._executions.items()):
            if find_exercise_name(source) == exercise.name or defines_name(source, exercise.answer):
                return execution
        return None


@cache
def get_cell_history(shell: Any) -> CellHistory:
    return CellHistory(shell)


def describe_cell_error(error_type: str) -> str:
    return (
        f"Your answer cell stopped with an error ({error_type}). Read the error under that cell, "
        "fix the cell and run it, and then run this check again."
    )


def find_answer(exercise: Exercise, namespace: Mapping[str, Any]) -> Any:
    """Return the value of `exercise.answer` in `namespace`, or a MissingAnswer."""
    cell = get_cell_history(get_shell()).find_answer_cell(exercise)
    if cell and cell.error_type and exercise.answer not in cell.assigned_names:
        # Any value in the namespace is from an earlier cell.
        return MissingAnswer("broken cell", describe_cell_error(cell.error_type))
    if exercise.answer not in namespace:
        reason = (
            f"There is no `{exercise.answer}` yet. Run the answer cell, and the cells above it, "
            "and keep that name."
        )
        return MissingAnswer("undefined", reason)
    return namespace[exercise.answer]
