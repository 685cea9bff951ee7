"""Converts a student's results into Gradescope's results.json."""

from collections.abc import Iterator, Sequence
from typing import Any

from tutor._core.errors import TutorError
from tutor.course.baseline import load_baseline
from tutor.course.exercise import Exercise
from tutor.course.level import Level
from tutor.grading.lms.gradescope.settings import AutograderSettings
from tutor.grading.notes import HIDDEN_FAILURE
from tutor.grading.results import CaseResult, ExerciseResult, LevelResult

PROVISIONAL = (
    "This score is provisional: some lost points may not be your doing. Ask for a regrade."
)


def build_report(
    results: Sequence[LevelResult],
    levels: Sequence[Level],
    settings: AutograderSettings,
    missing_reason: str = "No notebook of this level was found among your files.",
) -> dict[str, Any]:
    for result in results:
        # With no results.json, Gradescope reports a failed autograder and does not give a 0.
        if result.status == "grader error":
            raise TutorError(f"{result.file} could not be graded: {result.note}")
    results_by_level = {result.level: result for result in results}
    tests: list[dict[str, Any]] = []
    lines = []
    for level in levels:
        graded = results_by_level.get(level.slug)
        exercise_results = {it.exercise: it for it in graded.exercises} if graded else {}
        for exercise in level.exercises:
            missing = ExerciseResult(exercise.name, "not attempted", 0, 0, missing_reason)
            exercise_result = exercise_results.get(exercise.name, missing)
            tests += _iterate_tests(level, exercise, exercise_result, settings)
        if graded is None:
            lines.append(f"{level.title}: {missing_reason}")
            continue
        note = graded.note.replace(HIDDEN_FAILURE, "").strip()
        lines.append(f"{level.title}: graded from {_get_file_name(graded)}. {note}".strip())
        if graded.status == "needs review":
            tests += _create_review_tests(level, graded, settings)
    lines += [
        f"{_get_file_name(result)}: {result.note}" for result in results if result.score is None
    ]
    return {
        "output": "\n".join(lines),
        "output_format": "text",
        "test_output_format": "text",
        "visibility": settings.visibility,
        "tests": tests,
    }


def _iterate_tests(
    level: Level, exercise: Exercise, result: ExerciseResult, settings: AutograderSettings
) -> Iterator[dict[str, Any]]:
    """Yield a test for the public cases, and one for the hidden cases with the remaining points."""
    name = f"{level.title}: {exercise.name}"
    if exercise.kind == "written":  # its points belong to Gradescope's manual grading
        output = result.detail.answer or result.message
        yield {
            "name": f"{name} (scored by hand)",
            "output": output,
            "visibility": settings.visibility,
        }
        return
    starter_results = load_baseline(level).exercises[exercise.name].cases
    unreached = [CaseResult(case.name, False) for case in exercise.cases]
    pairs = list(zip(exercise.cases, result.detail.cases or unreached, strict=True))
    has_hidden_cases = any(case.hidden for case in exercise.cases)
    remaining_score = result.score or 0
    for is_hidden in sorted({case.hidden for case in exercise.cases}):
        group = [(case, outcome) for case, outcome in pairs if case.hidden == is_hidden]
        earning = [(case, it) for case, it in group if not starter_results[case.name].passed]
        score = remaining_score
        if has_hidden_cases and not is_hidden:  # this must not depend on the hidden verdicts
            score = sum(case.points for case, outcome in earning if outcome.passed)
        remaining_score -= score
        failures = [outcome.message or result.message for _, outcome in group if not outcome.passed]
        yield {
            "name": f"{name} (hidden cases)" if is_hidden else name,
            "score": round(score, 6),
            "max_score": round(sum(case.points for case, _ in earning), 6),
            "status": "failed" if failures else "passed",
            "output": failures[0] if failures else "Every case passes.",
            "visibility": settings.get_case_visibility(is_hidden),
        }


def _create_review_tests(
    level: Level, result: LevelResult, settings: AutograderSettings
) -> list[dict[str, Any]]:
    """The reason may quote a hidden run, so only the instructor sees it."""
    return [
        {
            "name": f"{level.title}: needs review",
            "status": "failed",
            "output": output,
            "visibility": visibility,
        }
        for output, visibility in (
            (PROVISIONAL, settings.get_case_visibility(is_hidden=True)),
            (result.review_reason, "hidden"),
        )
    ]


def _get_file_name(result: LevelResult) -> str:
    return result.file.removeprefix("submission/")
