"""Describes cell results in English, for people. Nothing parses these sentences."""

from collections.abc import Sequence

from tutor.course.distribution.reconcile import CellChange
from tutor.grading.execution import limits
from tutor.grading.execution.jobs import CellResult, JobResult
from tutor.grading.execution.limits import Limits
from tutor.grading.planning import PlannedStep

MAX_LISTED_FAILURES = 5
MAX_LISTED_CHANGES = 2
HIDDEN_FAILURE = "On a hidden case, a cell failed or ended the kernel."


def describe_cell_result(cell: CellResult, plan: Sequence[PlannedStep], job_limits: Limits) -> str:
    error = " ".join(f"{cell.error_type}: {cell.error_message}".split()).removesuffix(":")
    predicates = {
        "error": f"failed ({error})",
        "input": "called input(), which nobody can answer during grading",
        "exit": "called exit()",
        "timeout": f"was stopped after {job_limits.cell_timeout:g} s",
        "out of memory": f"ran out of memory: the limit is {job_limits.memory_mb} MB",
        "disk limit": (
            f"wrote more than {limits.MAX_DISK_BYTES // limits.MB} MB or {limits.MAX_FILES:,} files"
        ),
        "thread limit": f"ran more than {limits.MAX_THREADS} threads",
        "process limit": f"ran more than {limits.MAX_PROCESSES} processes",
        "kernel died": "ended the kernel",
        "skipped": "and the cells below it were not run: the notebook had no time or restarts left",
    }
    return f"{plan[cell.step_index].label} {predicates[cell.status]}."


def describe_job_result(
    result: JobResult, plan: Sequence[PlannedStep], job_limits: Limits
) -> list[str]:
    skipped = [cell for cell in result.failed_cells if cell.status == "skipped"]
    failed = [cell for cell in result.failed_cells if cell.status != "skipped"]
    sentences = list(dict.fromkeys(describe_cell_result(it, plan, job_limits) for it in failed))
    if len(sentences) > MAX_LISTED_FAILURES:
        sentences[MAX_LISTED_FAILURES:] = [f"And {len(sentences) - MAX_LISTED_FAILURES} more."]
    if name := result.misordered_name:
        sentences.insert(
            0, f"A cell needs `{name}`, which is defined below it, so the notebook was run twice."
        )
    return sentences + [describe_cell_result(cell, plan, job_limits) for cell in skipped[:1]]


def summarize_changes(changes: Sequence[CellChange]) -> list[str]:
    """Describe what a newer release changed in the code. A restored cell needs no mention."""
    descriptions = [
        change.description
        for change in changes
        if change.cell_type == "code" and change.kind != "restored"
    ]
    if len(descriptions) <= MAX_LISTED_CHANGES:
        return descriptions
    return [f"{len(descriptions)} provided cells were brought up to date with the current release."]
