"""From a notebook, a directory or an LMS's zip to one `Submission` for each student."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import datetime
from pathlib import Path, PurePosixPath

from tutor.grading.lms.filenames import NamingHints
from tutor.grading.results import Attempt, Submission, SubmittedFile
from tutor.grading.submissions.archives import (
    DownloadEntry,
    DownloadReader,
    SubmissionError,
    is_zip,
)
from tutor.grading.submissions.ownership import (
    OwnedFile,
    assign_owners,
    assign_single_owner,
    assign_zip_owners,
    is_notebook,
)

MAX_NOTEBOOK_COUNT = 100  # of one student

_CANVAS_DUPLICATE_SUFFIX = re.compile(r"-\d+(?=\.\w+$)")


@contextmanager
def open_submissions(
    path: Path, excluded: Iterable[Path] = (), hints: NamingHints | None = None
) -> Iterator[list[Submission]]:
    """Yield the submissions, sorted by name. Their files can be read until the block ends."""
    excluded_paths = {excluded_path.resolve() for excluded_path in excluded}
    with closing(DownloadReader()) as reader:
        files_by_key = defaultdict(list)
        for file in _find_files(reader, path, excluded_paths, hints or NamingHints()):
            files_by_key[file.owner.key].append(file)
        if not files_by_key:
            raise SubmissionError(
                f"{path} contains no submissions. Give a notebook, a directory of notebooks, a "
                "directory with a subdirectory for each student, or the zip from your LMS."
            )
        submissions = map(_build_submission, files_by_key.values())
        yield sorted(submissions, key=lambda it: (it.student.casefold(), it.key))


def _find_files(
    reader: DownloadReader, path: Path, excluded: set[Path], hints: NamingHints
) -> list[OwnedFile]:
    if not path.exists():
        raise SubmissionError(f"There is no file or directory {path}.")
    if path.resolve() in excluded:
        raise SubmissionError(
            f"{path} is also the path of the results or of the course. Give each its own directory."
        )
    if path.is_dir():
        entries = _exclude_course_copies(reader.list_directory(path.resolve(), excluded))
        return assign_owners(entries, hints)
    if not is_zip(path.name):
        modules = [reader.get_file(module) for module in sorted(path.parent.glob("*.py"))]
        return assign_single_owner(reader.get_file(path), modules, hints)
    try:
        entries = _exclude_course_copies(reader.list_zip(path))
    except SubmissionError as error:
        raise SubmissionError(f"{path} was refused. {error}") from None
    return assign_zip_owners(entries, hints)


def _exclude_course_copies(entries: Iterable[DownloadEntry]) -> list[DownloadEntry]:
    """A learner's workspace contains a copy of the course, which is not their work."""
    entries = list(entries)
    courses = {e.parts[:-1] for e in entries if e.parts[-2:] == ("course", "course.toml")}
    depths = set(map(len, courses))
    return [e for e in entries if not any(e.parts[:depth] in courses for depth in depths)]


def _build_submission(files: list[OwnedFile]) -> Submission:
    groups = _group_attempts(files)
    owner = groups[-1][0].owner
    notebook_count = sum(is_notebook(file.entry) for file in files)
    if notebook_count > MAX_NOTEBOOK_COUNT:
        reason = (
            f"There are {notebook_count:,} notebooks, and the limit for one student is "
            f"{MAX_NOTEBOOK_COUNT}. If this directory holds a whole class, grade it directly."
        )
        attempts = [Attempt((_reject_file(files[0].entry.parts[:1], reason),))]
    else:
        # An earlier attempt with no notebook is superseded. The latest one must be reported.
        attempts = [
            _build_attempt(group)
            for group in groups
            if group is groups[-1] or any(map(_is_gradable, group))
        ]
    review_reason = next((file.review_reason for file in files if file.review_reason), "")
    return Submission(owner.key, owner.name, tuple(attempts), owner.id, review_reason)


def _group_attempts(files: list[OwnedFile]) -> list[list[OwnedFile]]:
    """Split one student's files into attempts, oldest first."""
    groups: defaultdict[object, list[OwnedFile]] = defaultdict(list)
    if files[0].owner.lms == "canvas":
        # A download has only the current attempt, so attachment ids order downloads, not files.
        for file in files:
            groups[file.download_directory, file.owner.late].append(file)
        return sorted(groups.values(), key=lambda group: max(f.owner.attachment_id for f in group))
    if not all(file.owner.submitted_at for file in files):
        return [files]
    for file in sorted(files, key=lambda file: file.owner.submitted_at or datetime.min):
        groups[file.owner.submitted_at].append(file)
    return list(groups.values())


def _build_attempt(files: list[OwnedFile]) -> Attempt:
    notebooks = [_convert_file(file) for file in files if _is_gradable(file)]
    helpers = [_convert_file(f) for f in files if f.entry.parts[-1] and not _is_gradable(f)]
    if files[0].owner.lms == "canvas":
        helpers += _restore_canvas_names(helpers)
    has_time = all(file.owner.submitted_at for file in files)
    return Attempt(
        tuple(sorted(notebooks, key=lambda file: file.source)) or (_report_no_notebook(files),),
        tuple(helpers),
        files[0].owner.submitted_at if has_time else None,
        files[0].owner.late,
    )


def _restore_canvas_names(helpers: list[SubmittedFile]) -> list[SubmittedFile]:
    """Canvas renames helpers.py to helpers-1.py when a student uploads it a second time."""
    paths = {helper.path for helper in helpers}
    restored = {
        helper.path.with_name(_CANVAS_DUPLICATE_SUFFIX.sub("", helper.path.name)): helper
        for helper in helpers
    }
    return [replace(helper, path=path) for path, helper in restored.items() if path not in paths]


def _is_gradable(file: OwnedFile) -> bool:
    """A rejected entry, such as a damaged zip, may have held a notebook."""
    return file.entry.is_rejected or is_notebook(file.entry)


def _convert_file(file: OwnedFile) -> SubmittedFile:
    return SubmittedFile("/".join(file.entry.parts), file.path, file.entry.read)


def _report_no_notebook(files: list[OwnedFile]) -> SubmittedFile:
    paths = [file.entry.parts for file in files if file.entry.parts[-1]]
    if not paths:
        return _reject_file(
            files[0].entry.parts, "No notebook was submitted: the directory is empty."
        )
    names = ", ".join(parts[-1] for parts in paths[:3]) + (", ..." if len(paths) > 3 else "")
    return _reject_file(paths[0], f"No notebook (.ipynb) was submitted, only {names}.")


def _reject_file(parts: tuple[str, ...], reason: str) -> SubmittedFile:
    read = DownloadEntry.reject(parts, reason).read
    return SubmittedFile("/".join(parts), PurePosixPath("missing.ipynb"), read)
