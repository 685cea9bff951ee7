"""What a learner calls: check, hint, solution, progress and reset."""

import sys
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from tutor._core.environment import get_shell
from tutor._core.errors import TutorError
from tutor.course.baseline import load_baseline
from tutor.course.catalog import Course, find_nearby_course
from tutor.course.checking import feedback
from tutor.course.checking.answer_cells import (
    MissingAnswer,
    describe_cell_error,
    find_answer,
    get_cell_history,
)
from tutor.course.checking.delegation import get_check_handler
from tutor.course.checking.helpers import register_helper_modules
from tutor.course.checking.progress import Progress
from tutor.course.checking.runner import run_trial
from tutor.course.checking.scoring import Assessment, Status, assess_answer
from tutor.course.errors import CourseError
from tutor.course.exercise import Exercise
from tutor.course.level import Level
from tutor.course.markers import find_exercise_name, has_markers, split_source
from tutor.engine.diagnostics.suggestions import suggest_fix
from tutor.trace.trace import Trace
lazy from tutor.course.distribution.workspace import reset_level

BY_NAME: Any = sentinel("BY_NAME")

# The latest status of each exercise in this process, by (workspace, slug). It is not kept on the
# Checker, which is replaced whenever the setup cell runs again.
_session_statuses: defaultdict[tuple[Path, str], dict[str, Status]] = defaultdict(dict)


@dataclass(frozen=True)
class CheckResult:
    status: Status
    message: str
    trace: Trace | None = None  # the run that failed
    step: int | None = None  # the step at which it went wrong

    def _ipython_display_(self) -> None:
        """`check` has displayed the result already."""


class Checker:
    def __init__(self, course: Course, level: Level) -> None:
        self._course, self._level = course, level
        self._workspace = Path.cwd()
        self._progress = Progress(self._workspace)
        self._session_statuses = _session_statuses[self._workspace, level.slug]
        self._hint_counts: Counter[str] = Counter()

    def check(self, exercise: str, answer: Any = BY_NAME) -> CheckResult:
        """Run your answer on the exercise's cases, and show the result."""
        definition = self._level.get_exercise(exercise)
        if definition.kind == "written":
            message = "A written answer has no check. Your instructor scores it."
            feedback.show_card(definition.title, [message])
            return CheckResult("answered", message)
        namespace = sys._getframe(1).f_globals
        if answer is BY_NAME or answer is namespace.get(definition.answer, BY_NAME):
            answer = find_answer(definition, namespace)
        if handler := get_check_handler():
            handler(self._level, definition, answer)
            return CheckResult("not attempted", "This check is judged outside the notebook.")

        assessment = self._assess_answer(definition, answer)
        self._session_statuses[exercise] = assessment.status
        warning = self._progress.record_status(self._level.slug, exercise, assessment.status)
        feedback.show_assessment(assessment, warning)
        return CheckResult(assessment.status, assessment.message, assessment.trace, assessment.step)

    def _assess_answer(self, exercise: Exercise, answer: Any) -> Assessment:
        cell = get_cell_history(get_shell()).find_answer_cell(exercise)
        starter = load_baseline(self._level).exercises[exercise.name].starter
        is_edited = cell is None or cell.source.split() != starter.split()
        public_only = exercise.kind != "choice"  # a course that includes its key is for practice
        observations = {}
        for case in exercise.cases:
            if not (case.hidden and public_only):
                observations[case.name] = run_trial(exercise, answer, case.input)
                if observations[case.name].get("kind") == "timeout":
                    break  # the remaining cases would probably take as long
        assessment = assess_answer(
            self._level,
            exercise,
            observations,
            public_only=public_only,
            trusted=True,
            is_edited=is_edited,
        )
        if isinstance(answer, MissingAnswer):
            status: Status = "not attempted" if answer.kind == "undefined" else "failed"
            return replace(assessment, status=status, message=answer.reason, verdicts=())
        if cell and cell.error_type and assessment.status != "passed":
            message = describe_cell_error(cell.error_type)
            return replace(assessment, status="failed", message=message, verdicts=())
        # A lesson cell may define the answer too, and running that one is no attempt.
        is_attempt = is_edited and cell and find_exercise_name(cell.source) == exercise.name
        if assessment.status == "not attempted" and assessment.failure and is_attempt:
            message = f"Your answer still behaves like the starter.\n{assessment.failure.message}"
            return replace(assessment, status="failed", message=message)
        return assessment

    def hint(self, exercise: str) -> None:
        """Show one more hint than last time."""
        definition = self._level.get_exercise(exercise)
        self._hint_counts[exercise] += 1
        feedback.show_hints(definition, self._hint_counts[exercise])

    def solution(self, exercise: str) -> None:
        """Show the author's solution, if this copy of the course has it."""
        definition = self._level.get_exercise(exercise)
        feedback.show_solution(definition, load_baseline(self._level).exercises[exercise].solution)

    def progress(self) -> None:
        """Show which of this level's exercises you have passed."""
        statuses = self._progress.get_statuses(self._level.slug)
        for name, status in statuses.items():
            if status == "passed" and self._session_statuses.get(name) != "passed":
                statuses[name] = "passed earlier"
        feedback.show_progress(self._level, statuses)

    def reset(self) -> None:
        """Start this level again, with a fresh notebook. The saved one is kept as a backup."""
        if get_check_handler():
            return
        lines = reset_level(self._workspace, self._course, self._level)
        self._session_statuses.clear()
        lines.append(
            "To see it, choose File > Reload Notebook from Disk, and then restart the kernel."
        )
        feedback.show_card(f"Reset: {self._level.title}", lines)

    def file(self, name: str) -> Path:
        """Return the path of a file or directory that `files` in level.toml covers."""
        if ".." in Path(name).parts or not any(map(Path(name).is_relative_to, self._level.files)):
            raise CourseError(
                f"{name!r} is not among this level's files, so a release would leave it out. "
                f'Add it to `files = ["..."]` in {self._level.settings_path}.'
            )
        return self._level.directory / name

    def __repr__(self) -> str:
        names = ", ".join(exercise.name for exercise in self._level.exercises)
        return f"<{self._level.title}: {names}>"


def level(slug: str) -> Checker:
    """Return the checks, hints and solutions of one level."""
    nearby = find_nearby_course()
    candidates = (c for c in (nearby, Course()) if any(it.slug == slug for it in c.levels))
    course = next(candidates, nearby)
    selected = course.get_level(slug)
    if not selected.is_built_in:  # their helpers are imported through the package
        register_helper_modules(selected)
    if shell := get_shell():
        _register_shell_events(shell)
        is_authoring = selected.directory == Path.cwd() and Path("lesson.ipynb").exists()
        if is_authoring and _remove_starter not in shell.input_transformers_cleanup:
            shell.input_transformers_cleanup.append(_remove_starter)
    return Checker(course, selected)


def course_map() -> None:
    """Show every level, with your progress in each."""
    if not get_check_handler():
        progress, levels = Progress(Path.cwd()), find_nearby_course().levels
        feedback.show_course_map([(it, progress.get_statuses(it.slug)) for it in levels])


@cache
def _register_shell_events(shell: Any) -> None:
    get_cell_history(shell)
    shell.events.register("post_run_cell", _show_suggested_fix)


def _remove_starter(lines: list[str]) -> list[str]:
    """An author's answer cell also holds the starter, which must not run before the solution."""
    source = "".join(lines)
    return split_source(source)[1].splitlines(keepends=True) if has_markers(source) else lines


def _show_suggested_fix(result: Any) -> None:
    """Python's own errors suggest no fix, so display one below them."""
    error = result and result.error_in_exec
    if error and not isinstance(error, TutorError) and (fix := suggest_fix(error)):
        feedback.show_card("What to do", [fix], kind="advice")
