"""Grades one student's submission: which notebook counts for each level, and its result."""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from tutor._core.errors import TutorError
from tutor.course.level import Level
from tutor.grading.execution.errors import GradingCancelledError, UnsupportedMachineError
from tutor.grading.helper_files import load_helper_files
from tutor.grading.results import LevelResult, LevelStatus, Submission, SubmittedFile
from tutor.grading.scoring import JobRunner, MissingPackageError, NotebookScore, score_notebook
from tutor.grading.submissions.level_detection import detect_level
from tutor.grading.submissions.notebook import (
    EmptyNotebookError,
    SubmittedNotebook,
    parse_notebook,
)

MAX_UNRELATED_COPIES = 3  # more suggests that a whole class was taken for one student

_COPY_SUFFIX = re.compile(r"(-Copy\d+| \(\d+\)|-\d| copy( \d+)?| - Copy)+$")
_logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class NotebookFile:
    """A submitted notebook with its level, or the reason why it cannot be graded."""

    file: SubmittedFile
    attempt_index: int
    notebook: SubmittedNotebook | None = None
    level: Level | None = None
    error: TutorError | OSError | None = None


def read_notebooks(submission: Submission, levels: Sequence[Level]) -> Iterator[NotebookFile]:
    for attempt_index, attempt in enumerate(submission.attempts):
        for file in attempt.notebooks:
            try:
                notebook = parse_notebook(file.read())
            except (TutorError, OSError) as error:
                yield NotebookFile(file, attempt_index, error=error)
            else:
                yield NotebookFile(file, attempt_index, notebook, detect_level(notebook, levels))


def grade_submission(
    submission: Submission, levels: Sequence[Level], runner: JobRunner
) -> list[LevelResult]:
    """Return a result for each level submitted, and one for each notebook of no level."""
    files = list(read_notebooks(submission, levels))
    unreadable = [file for file in files if file.error]
    results = [
        _grade_level(submission, copies, unreadable, runner)
        for level in levels
        if (copies := [file for file in files if file.level is level])
    ]
    for file in files:
        if isinstance(file.error, OSError):
            results.append(_report_grader_error(submission, file, file.error))
        elif file.error:
            results.append(_create_result(submission, file, "unreadable", str(file.error)))
        elif file.level is None:
            note = _describe_unknown_level(levels)
            results.append(_create_result(submission, file, "unknown level", note))
    return results


def _grade_level(
    submission: Submission,
    copies: list[NotebookFile],
    unreadable: list[NotebookFile],
    runner: JobRunner,
) -> LevelResult:
    """The latest attempt with a notebook of the level counts, and within it the best copy."""
    latest_index = copies[-1].attempt_index
    candidates = [copy for copy in copies if copy.attempt_index == latest_index]
    scored: list[tuple[NotebookFile, NotebookScore]] = []
    for copy in candidates:
        try:
            scored.append((copy, _score_copy(submission, copy, runner)))
        except UnsupportedMachineError, GradingCancelledError:
            raise
        except MissingPackageError as error:
            return _create_result(submission, copy, "grader error", str(error))
        except Exception as error:  # this copy might have been the best
            return _report_grader_error(submission, copy, error)
    best_copy, best = max(scored, key=lambda pair: _rank_score(pair[1]))

    notes = list(best.notes)
    if (attempt_count := len({copy.attempt_index for copy in copies})) > 1:
        notes.append(f"The latest of {attempt_count} attempts counts.")
    if len(candidates) > 1:
        notes.append(f"The best of {len(candidates)} copies counts.")
    reasons = [
        *best.review_reasons,
        *_iterate_copy_reasons(best, scored),
        *_iterate_unreadable_reasons(best, latest_index, unreadable),
        *_iterate_ownership_reasons(submission, candidates),
    ]
    status: LevelStatus = "graded with errors" if best.has_errors else "graded"
    return replace(
        _create_result(
            submission, best_copy, "needs review" if reasons else status, " ".join(notes)
        ),
        score=best.score,
        max_score=best.max_score,
        review_reason=" ".join(reasons),
        exercises=best.exercises,
    )


def _score_copy(submission: Submission, copy: NotebookFile, runner: JobRunner) -> NotebookScore:
    assert copy.notebook and copy.level
    files = submission.attempts[copy.attempt_index].get_helper_files(copy.file)
    helpers = load_helper_files(files, copy.notebook.code)
    return score_notebook(copy.notebook, copy.level, helpers, runner)


def _get_possible_score(score: NotebookScore) -> float:
    """Return the score if every unscored answer were to get full marks."""
    return score.score + sum(it.max_score for it in score.exercises if it.score is None)


def _rank_score(score: NotebookScore) -> tuple[float, float, bool, bool]:
    return score.score, _get_possible_score(score), not score.review_reasons, not score.has_errors


def _iterate_copy_reasons(
    best: NotebookScore, scored: list[tuple[NotebookFile, NotebookScore]]
) -> Iterator[str]:
    for copy, score in scored:
        if _get_possible_score(score) > _get_possible_score(best):
            yield f"Another copy, {copy.file.source}, has a written answer that this one lacks."
        elif score.review_reasons and not best.review_reasons and _has_lost_points(best):
            yield f"Another copy, {copy.file.source}, might score more. {score.review_reasons[0]}"


def _has_lost_points(score: NotebookScore) -> bool:
    return round(_get_possible_score(score), 6) < score.max_score


def _iterate_unreadable_reasons(
    best: NotebookScore, attempt_index: int, unreadable: list[NotebookFile]
) -> Iterator[str]:
    for other in unreadable:
        may_hold_work = not isinstance(other.error, EmptyNotebookError)
        if other.attempt_index > attempt_index:
            yield f"A later attempt, {other.file.source}, could not be read."
        elif other.attempt_index == attempt_index and may_hold_work and _has_lost_points(best):
            yield f"{other.file.source} could not be read, and might be a better copy."


def _iterate_ownership_reasons(submission: Submission, copies: list[NotebookFile]) -> Iterator[str]:
    """An LMS names the owner of each file, whereas a directory only suggests one."""
    names = {_COPY_SUFFIX.sub("", str(copy.file.path.with_suffix(""))) for copy in copies}
    if submission.key.startswith("file:") and len(names) > MAX_UNRELATED_COPIES:
        yield (
            f"There are {len(copies)} notebooks of this level. If these are several students' "
            "files, grade the directory that holds them."
        )


def _describe_unknown_level(levels: Sequence[Level]) -> str:
    if levels and levels[0].is_built_in:
        return (
            "This notebook is none of the built-in levels. For an instructor's own level, add "
            "--course and the directory that has its course.toml."
        )
    slugs = ", ".join(level.slug for level in levels)
    return f"This notebook is none of the course's levels ({slugs}). Is --course right?"


def _create_result(
    submission: Submission, copy: NotebookFile, status: LevelStatus, note: str
) -> LevelResult:
    attempt = submission.attempts[copy.attempt_index]
    return LevelResult(
        submission.key,
        submission.student,
        copy.file.source,
        copy.level.slug if copy.level else "",
        status,
        note=note,
        student_id=submission.student_id,
        submitted_at=attempt.submitted_at,
        late=attempt.late,
    )


def _report_grader_error(
    submission: Submission, copy: NotebookFile, error: Exception
) -> LevelResult:
    # Students read the note, and the error's message may quote a hidden case.
    _logger.error("%s could not be graded.", copy.file.source, exc_info=error)
    note = f"The grader failed ({type(error).__name__}), through no fault of the student's."
    return _create_result(submission, copy, "grader error", note)
