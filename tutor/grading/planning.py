"""Turns a reconciled notebook into the steps of a job, and decides where answers are checked.

An exercise scores the better of two checks: the notebook's last `level.check`, and a final check
that the grader adds at the notebook's end.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from tutor.course.baseline import load_baseline
from tutor.course.cells import get_answer_cell_id
from tutor.course.distribution.reconcile import ReconciledCell, Reconciliation
from tutor.course.exercise import Exercise
from tutor.course.level import Level
from tutor.course.markers import find_exercise_name
from tutor.course.source_names import defines_name
from tutor.grading.execution.jobs import Job, JobStep
from tutor.grading.submissions.notebook import SubmittedNotebook

# A trial may compute for its time limit, and wait for twice that.
TRIAL_TIMEOUT_FACTOR = 3

_CHECK_CALL = re.compile(r"""^[^#\n]*\.check\(\s*["']([\w-]+)["']""", re.MULTILINE)


@dataclass(frozen=True)
class PlannedStep:
    step: JobStep
    cell_index: int | None = None  # in the submitted notebook; None if the grader added the step
    is_provided: bool = True  # it holds none of the student's work

    @property
    def label(self) -> str:
        """How a note refers to the step: by its first line too, as Jupyter shows no index."""
        if self.step.exercise:
            return f"The answer to {self.step.exercise}"
        line = self.step.source.strip()[:200].partition("\n")[0].strip()
        name = "A provided cell" if self.cell_index is None else f"Cell {self.cell_index + 1}"
        return f"{name} (`{line if len(line) <= 40 else line[:37] + '...'}`)"


def find_outdated_cells(
    notebook: SubmittedNotebook, reconciliation: Reconciliation
) -> list[ReconciledCell]:
    """Return the provided code cells, other than starters, that were updated or removed."""
    kept_indexes = {cell.index for cell in reconciliation.cells}
    return [
        ReconciledCell("code", cell.source, index=index, is_provided=True)
        for index, cell in enumerate(notebook.cells)
        if cell.cell_type == "code"
        and index not in kept_indexes
        and not find_exercise_name(cell.source)
    ]


def insert_cells(reconciliation: Reconciliation, cells: list[ReconciledCell]) -> Reconciliation:
    """Put each of `cells` back at its index, which is below any cell that replaced it."""
    merged = list(reconciliation.cells)
    for cell in cells:
        later = (i for i, other in enumerate(merged) if (other.index or 0) > (cell.index or 0))
        merged.insert(next(later, len(merged)), cell)
    return replace(reconciliation, cells=merged)


def plan_steps(
    level: Level, reconciliation: Reconciliation, *, force_final_checks: bool = False
) -> list[PlannedStep]:
    written_indexes = {
        cell.index
        for exercise in level.exercises
        if exercise.kind == "written"
        for cell in reconciliation.answer_cells[exercise.name]
    }
    plan = [
        PlannedStep(
            JobStep(cell.source, capture_outputs=cell.index in written_indexes),
            cell.index,
            cell.is_provided,
        )
        for cell in reconciliation.cells
        if cell.cell_type == "code" and cell.source.strip()
    ]
    for exercise in level.exercises:
        if exercise.cases:
            for index, step in reversed(
                [*_place_checks(level, exercise, plan, force_final_checks)]
            ):
                plan.insert(index, PlannedStep(step))
    return plan


def build_job(
    level: Level, plan: list[PlannedStep], helper_files: dict[str, bytes], *, include_hidden: bool
) -> Job:
    case_inputs = {
        # By index, since a hidden case's name may reveal its answer.
        exercise.name: {
            str(index): case.input
            for index, case in enumerate(exercise.cases)
            if include_hidden or not case.hidden
        }
        for exercise in level.exercises
        if exercise.cases
    }
    time_limit = max((exercise.time_limit for exercise in level.exercises), default=0)
    steps = tuple(planned.step for planned in plan)
    return Job(steps, level.slug, case_inputs, TRIAL_TIMEOUT_FACTOR * time_limit, helper_files)


def _place_checks(
    level: Level, exercise: Exercise, plan: list[PlannedStep], force: bool
) -> Iterator[tuple[int, JobStep]]:
    """Yield each final check of `exercise` with its insertion index in `plan`, in order."""
    sources = [planned.step.source for planned in plan]
    indexes = [index for index, source in enumerate(sources) if exercise.name in source]
    answer_indexes = [i for i in indexes if find_exercise_name(sources[i]) == exercise.name]
    check_indexes = [i for i in indexes if exercise.name in _CHECK_CALL.findall(sources[i])]
    start = max(check_indexes, default=0)
    if answer_indexes and (not check_indexes or start < answer_indexes[0]):
        start = answer_indexes[-1]  # its check cell was deleted, or moved above it
        yield start + 1, JobStep(exercise=exercise.name)

    # A lesson may reuse the answer's name further down, or even show the solution under it.
    redefinitions = _find_later_definitions(level, exercise)
    ends = [
        i for i in range(start, len(plan)) if plan[i].is_provided and sources[i] in redefinitions
    ]
    for end in [*ends, len(plan)]:
        edited = [planned.step.source for planned in plan[start:end] if not planned.is_provided]
        if start not in ends:
            yield end, JobStep(exercise=exercise.name, skip_if_checked=not (edited or force))
        elif any(defines_name(source, exercise.answer) for source in edited):
            yield end, JobStep(exercise=exercise.name)
        start = end


def _find_later_definitions(level: Level, exercise: Exercise) -> set[str]:
    """Return the provided cells below the answer cell of `exercise` that rebind its answer."""
    sources: set[str] = set()
    for cell in reversed(load_baseline(level).cells):
        if cell.id == get_answer_cell_id(exercise.name):
            break
        if cell.cell_type == "code" and defines_name(cell.source, exercise.answer):
            sources.add(cell.source)
    return sources
