"""Confirms, before any student is graded, that a level can be graded correctly here."""

from tutor._core.errors import TutorError
from tutor.course.baseline import get_solution_cells, load_baseline
from tutor.course.level import Level
from tutor.grading import notes
from tutor.grading.helper_files import HelperFiles
from tutor.grading.scoring import JobRunner, NotebookRun
from tutor.grading.submissions.notebook import SubmittedNotebook


class BrokenLevelError(TutorError):
    """The level would give wrong scores to a whole class."""


def verify_solution(level: Level, runner: JobRunner) -> None:
    """Raise unless the author's solution passes every case. A release has no solution to try."""
    if not (cells := get_solution_cells(level)):
        return
    run = NotebookRun(SubmittedNotebook(cells), level, HelperFiles(), runner)
    for exercise in level.exercises:
        assessment = run.assess_exercise(exercise, run.result)
        for case, verdict in zip(exercise.cases, assessment.verdicts, strict=False):
            if not verdict.passed and assessment.status != "answered":
                errors = notes.describe_job_result(run.result, run.plan, runner.limits)
                raise BrokenLevelError(
                    f"Nothing was graded: in level {level.slug!r}, your own solution to "
                    f"{exercise.name!r} fails the {'hidden ' * case.hidden}case {case.name!r}. "
                    f"{' '.join([verdict.message, *errors])}\nCorrect the case or the solution; "
                    "`tutor verify` shows the details."
                )


def verify_starters(level: Level, runner: JobRunner) -> None:
    """Raise if a final check would give points for code that the lesson provides."""
    notebook = SubmittedNotebook(load_baseline(level).cells)
    run = NotebookRun(notebook, level, HelperFiles(), runner, force_final_checks=True)
    for exercise in level.exercises:
        if score := run.assess_exercise(exercise, run.result).score:
            raise BrokenLevelError(
                f"Nothing was graded: in level {level.slug!r}, the untouched notebook scores "
                f"{score:g} on {exercise.name!r}. A cell below the exercise probably assigns a "
                "name that its answer uses. Give that cell names of its own."
            )
