"""Whether a notebook that was just graded replaces the student's stored result on its level."""

import hashlib
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tutor._core.errors import TutorError
from tutor.grading.lms.csv_file import format_number
from tutor.grading.records.database import compute_digest
from tutor.grading.records.result_store import NotebookOrigin, StoredResult, compute_answer_digests
from tutor.grading.results import LevelResult, Submission


def identify_origin(result: LevelResult, submission: Submission, source: Path) -> NotebookOrigin:
    """`source` is the path that `tutor grade` was given."""
    digests = []
    for attempt in submission.attempts:
        if any(file.source == result.file for file in attempt.notebooks):
            modules = (file for file in attempt.helper_files if file.path.suffix == ".py")
            for file in (*attempt.notebooks, *modules):
                with suppress(TutorError, OSError):  # the result reports an unreadable file
                    digests.append(hashlib.sha256(file.read()).hexdigest())
    digest = compute_digest(sorted(set(digests)), result.submitted_at, result.late)
    is_single_file = source.is_file() and source.name == result.file
    return NotebookOrigin(digest, str(source if is_single_file else source / result.file))


def is_superseded(
    new: LevelResult, origin: NotebookOrigin, old: LevelResult, old_origin: NotebookOrigin
) -> bool:
    """Return whether `new` is older work than `old`, as when a first download is graded again."""
    if is_plain_file(new) and origin.path == old_origin.path:
        return False
    if new.submitted_at and old.submitted_at and new.submitted_at < old.submitted_at:
        return True
    return origin.digest in old_origin.superseded_digests


def supersede_origin(origin: NotebookOrigin, old_origin: NotebookOrigin) -> NotebookOrigin:
    digests = {*old_origin.superseded_digests, old_origin.digest} - {origin.digest, ""}
    return replace(origin, superseded_digests=tuple(sorted(digests)))


def has_other_answers(new: LevelResult, old: StoredResult) -> bool:
    """Only exercises that both have are compared, since the level may have changed."""
    digests = compute_answer_digests(new)
    return any(old.answer_digests.get(name, digest) != digest for name, digest in digests.items())


def describe_owner_doubt(
    new: LevelResult,
    origin: NotebookOrigin,
    old: StoredResult,
    old_origin: NotebookOrigin,
    notebook_name: str,
) -> str:
    """Two students' plain files can have one name. Return the reason for review, or ""."""
    if not (is_plain_file(new) and old_origin.path and has_other_answers(new, old)):
        return ""
    # Every student's file starts with the course's name for it, so it may have been overwritten.
    is_named_by_course = new.student == notebook_name.removesuffix(".ipynb")
    if origin.path == old_origin.path and not is_named_by_course:
        return ""
    if origin.digest in old_origin.superseded_digests:  # the instructor has restored it
        return ""
    return (
        f"It replaced another notebook with the same name, {old_origin.path}, whose automatic "
        f"score was {format_number(old.result.score) or 'blank'}. If both are one student's, "
        "confirm the score. If not, rename this file and grade it, then grade the other by itself."
    )


def is_plain_file(result: LevelResult) -> bool:
    return result.key.startswith("file:")
