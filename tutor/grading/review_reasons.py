"""Decides whether the points that an exercise lost may not be the student's doing."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tutor.course.exercise import Exercise
from tutor.course.source_names import find_defined_names
from tutor.grading.execution.jobs import CellResult, JobResult
from tutor.grading.execution.journal import parse_payload
from tutor.grading.execution.limits import Limits
from tutor.grading.notes import describe_cell_result
from tutor.grading.planning import PlannedStep

# With these statuses the grader let the cell run as far as Jupyter would have, or further.
UNSTOPPED_STATUSES = ("ok", "error", "input", "exit")


@dataclass(frozen=True)
class ExecutionReview:
    """Relates the failures in `result` to `exercise`, which lost points."""

    exercise: Exercise
    result: JobResult
    plan: Sequence[PlannedStep]
    job_limits: Limits

    def iterate_reasons(self) -> Iterator[str]:
        name = self.exercise.name
        checks = self.result.checks.get(name, {}).values()
        for check in checks:
            for module in check.diagnostics.missing_modules:
                yield f"The answer to {name} needs the module `{module}`, which was not found."
            for code in check.diagnostics.refusals:
                yield f"The sandbox or a limit refused a call ({code}) in the answer to {name}."
        if failed_cells := self.result.failed_cells:
            dependencies = self._find_dependencies()
            for cell in failed_cells:
                if self._is_blocked_by(cell, dependencies):
                    description = describe_cell_result(cell, self.plan, self.job_limits)
                    yield f"{description} The answer to {name} may depend on it."
        if all(len(check.observations) < len(self.exercise.cases) for check in checks):
            yield f"The answer to {name} was stopped before every case was tried."

    def _is_blocked_by(self, cell: CellResult, dependencies: set[str]) -> bool:
        """Whether the grader kept `cell` from binding a name that the answer uses."""
        planned = self.plan[cell.step_index]
        if cell.status not in UNSTOPPED_STATUSES:
            if cell.status == "timeout" and self._has_trial_timeout():
                return False  # the answer itself never ends
            is_lost_work = cell.status == "skipped" and not planned.is_provided
            return is_lost_work or bool(find_defined_names(planned.step.source) & dependencies)

        # The cell continued after a statement that may need the student's own machine.
        checks = self.result.checks.get(self.exercise.name, {}).values()
        needed = {self.exercise.answer, "*"}
        needed.update(name for check in checks for name in check.diagnostics.undefined_names)
        for other in self.result.failed_cells:
            if other is not cell and self._get_names(other.step_index) & dependencies:
                needed.update(other.diagnostics.undefined_names)
        for index in range(cell.step_index):  # these names keep an outdated value
            needed.update(self._get_names(index) & dependencies)
        return bool(needed.intersection(cell.unbound_names))

    def _get_names(self, step_index: int) -> set[str]:
        return find_defined_names(self.plan[step_index].step.source)

    def _has_trial_timeout(self) -> bool:
        return any(
            isinstance(observation, dict) and observation.get("kind") == "timeout"
            for check in self.result.checks.get(self.exercise.name, {}).values()
            for observation in map(parse_payload, check.observations.values())
        )

    def _find_dependencies(self) -> set[str]:
        """Return the answer's name and, transitively, every word of the cells that bind one."""
        definitions: dict[str, list[int]] = {}
        for index in range(len(self.plan)):
            for name in self._get_names(index):
                definitions.setdefault(name, []).append(index)
        dependencies, pending = {self.exercise.answer}, [self.exercise.answer]
        visited: set[int] = set()
        while pending:
            for index in set(definitions.get(pending.pop(), ())) - visited:
                visited.add(index)
                words = set(re.findall(r"\w+", self.plan[index].step.source)) - dependencies
                dependencies |= words
                pending += words
        return dependencies
