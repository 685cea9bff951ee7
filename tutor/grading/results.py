"""The input of grading (a `Submission`) and its output (a `LevelResult` for each level)."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from pathlib import PurePosixPath
from typing import Any, Literal

LEDGER_FILE = ".written.jsonl"  # its presence identifies a results directory

type LevelStatus = Literal[
    "graded",  # every cell ran
    "graded with errors",  # a cell failed or was stopped, or the kernel died; the note names it
    "needs review",  # the score is provisional; `review_reason` says why
    "excused",  # set only by an override
    "unreadable",  # missing, empty, truncated, too large or not a notebook
    "unknown level",  # a notebook, but of no level in this course
    "grader error",  # the fault is not the student's
]
type ExerciseStatus = Literal[
    "passed",
    "failed",
    "not attempted",
    "unscored",  # a written answer that no person has scored yet
    "scored",  # a written answer with a manual score
]


@dataclass(frozen=True)
class SubmittedFile:
    source: str  # the path in the download, as reports show it
    path: PurePosixPath  # relative to its attempt, without the LMS's prefix, and never with ".."
    read: Callable[[], bytes]  # raises a TutorError with the reason if the file cannot be read


@dataclass(frozen=True)
class Attempt:
    """The files that a student submitted together."""

    # Never empty: an attempt with no notebook has one entry whose `read` raises the reason.
    notebooks: tuple[SubmittedFile, ...]
    helper_files: tuple[SubmittedFile, ...] = ()  # every other file
    submitted_at: datetime | None = None  # naive, in the time zone of the LMS's download
    late: bool | None = None  # the LMS's own flag

    def get_helper_files(self, notebook: SubmittedFile) -> dict[PurePosixPath, SubmittedFile]:
        """Return the helper files in or below the directory of `notebook`, by relative path."""
        directory = notebook.path.parent
        return {
            file.path.relative_to(directory): file
            for file in self.helper_files
            if file.path.is_relative_to(directory)
        }


@dataclass(frozen=True)
class Submission:
    """All of one student's files."""

    key: str  # identifies the student across downloads, and differs between namesakes
    student: str
    attempts: tuple[Attempt, ...]  # oldest first; files of unknown order form one attempt
    student_id: str = ""
    review_reason: str = ""  # set if the owner of a file is in doubt


@dataclass(frozen=True)
class CaseResult:
    name: str
    passed: bool
    message: str = ""
    hidden: bool = False


@dataclass(frozen=True)
class ExerciseDetail:
    """The large parts of a result, which are loaded for one student at a time."""

    cases: tuple[CaseResult, ...] = ()
    answer: str = ""  # the source of the student's answer cells
    answer_format: Literal["code", "markdown"] = "code"
    # What those cells displayed in the grader's kernel, as MIME bundles: "text/plain" and
    # "image/svg+xml" hold text, "image/png" and "image/jpeg" hold base64.
    outputs: tuple[dict[str, str], ...] = ()
    trace: dict[str, Any] | None = None  # `Trace.data` of a public case, if possible a failed one
    trace_case: str = ""  # the name of that case
    trace_step: int | None = None  # the step at which the player opens


@dataclass(frozen=True)
class ExerciseResult:
    exercise: str
    status: ExerciseStatus
    score: float | None  # None only when the status is "unscored"
    max_score: float
    message: str = ""
    behavior_digest: str = ""  # equal for answers that behave alike on every case
    detail: ExerciseDetail = ExerciseDetail()


@dataclass(frozen=True)
class LevelResult:
    """One student's result on one level, and one row of grades.csv."""

    key: str
    student: str
    file: str  # the `source` of the notebook that counts
    level: str  # the slug, or "" for a file of no known level
    status: LevelStatus
    score: float | None = None  # the sum of the exercises that have one; None if nothing was graded
    max_score: float | None = None
    note: str = ""  # shown to the student
    review_reason: str = ""  # shown only to the instructor; set when the status is "needs review"
    student_id: str = ""
    submitted_at: datetime | None = None  # of the attempt that counts, as is `late`
    late: bool | None = None
    exercises: tuple[ExerciseResult, ...] = ()

    @property
    def is_withheld(self) -> bool:
        """Whether a person must act before this result can go into a gradebook."""
        return self.status == "needs review" or (self.score is None and self.status != "excused")
