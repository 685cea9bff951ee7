"""A level's self-tests. Each finding names the file and the fix."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from tutor.course.authoring.lesson import LessonCell, read_code_cells
from tutor.course.authoring.lesson_runner import run_lesson_steps
from tutor.course.authoring.samples import Sample
from tutor.course.baseline import build_baseline, load_baseline
from tutor.course.cells import describe_cell
from tutor.course.checking.judging import judge_case
from tutor.course.checking.scoring import Assessment, assess_answer
from tutor.course.errors import CourseError
from tutor.course.exercise import Exercise
from tutor.course.files import is_list_of
from tutor.course.kinds.choice import ChoiceExercise
from tutor.course.kinds.written import WrittenExercise
from tutor.course.level import Level

MIN_RIGHT_SAMPLES, MIN_WRONG_SAMPLES = 2, 3  # for a graph exercise

StepResult = dict[str, Any]


def verify_level(level: Level) -> list[str]:
    """Return the findings for `level`, which is ready if there are none."""
    try:
        return list(dict.fromkeys(_generate_findings(level)))
    except CourseError as error:
        return [str(error)]


def _generate_findings(level: Level) -> Iterator[str]:
    cells = read_code_cells(level)
    build_baseline(level)
    samples, samples_path = level.load_variable("answers", "ANSWERS", {}), _get_samples_path(level)
    if not (isinstance(samples, dict) and all(is_list_of(Sample, it) for it in samples.values())):
        example = 'ANSWERS = {"exercise": [right(...), wrong(...)]}'
        raise CourseError(f"{samples_path}: write {example}.")
    for name in samples.keys() - _get_checked_names(level):
        yield f"{samples_path}: there is no checked exercise named {name!r}. Rename it."
    for exercise in level.exercises:
        yield from _verify_definition(level, exercise, samples.get(exercise.name, []))
    for is_solved in (False, True):
        yield from _verify_notebook(level, cells, is_solved)
    if _get_checked_names(level):
        yield from _verify_samples(level, cells, samples)


def _get_samples_path(level: Level) -> str:
    return str(level.directory / "answers.py")


def _get_checked_names(level: Level) -> list[str]:
    return [exercise.name for exercise in level.exercises if exercise.cases]


def _verify_definition(
    level: Level, exercise: Exercise, samples: Sequence[Sample]
) -> Iterator[str]:
    """Require of each kind of exercise only what fits it."""
    location = f"{level.directory / 'exercises.py'}, {exercise.name!r}"
    hidden_location = f"{level.directory / 'hidden.py'}, {exercise.name!r}"
    baseline = load_baseline(level)
    public_results = [
        baseline.exercises[exercise.name].cases[case.name].passed
        for case in exercise.cases
        if not case.hidden
    ]
    if public_results and all(public_results):
        yield f"{location}: the starter passes every public case. Add a case that it fails."
    elif not baseline.get_max_score(exercise):
        yield f"{location}: it is worth no points. Give points to a case that the starter fails."

    if isinstance(exercise, WrittenExercise):
        total = sum(item.points for item in exercise.rubric if item.points > 0)
        if total < exercise.points and not math.isclose(total, exercise.points):
            yield (
                f"{hidden_location}: its rubric awards {total:g} of its {exercise.points:g} "
                'points. Give it a Rubric({"description": points}) that reaches them.'
            )
    elif isinstance(exercise, ChoiceExercise) and exercise.key:
        if missing := [letter for letter in exercise.options if letter not in exercise.key.reasons]:
            yield f"{hidden_location}: its Key has no reason for {', '.join(missing)}. Add each."
    elif exercise.kind == "graph":
        if not exercise.hints:
            yield f"{location}: it has no hints. Add hints=[...], from vague to specific."
        right_count = sum(sample.says is None for sample in samples)
        wrong_count = len(samples) - right_count
        if right_count < MIN_RIGHT_SAMPLES or wrong_count < MIN_WRONG_SAMPLES:
            yield (
                f"{_get_samples_path(level)}, {exercise.name!r}: it has {right_count} right and "
                f"{wrong_count} wrong answers. Give at least {MIN_RIGHT_SAMPLES} right(...) and "
                f"{MIN_WRONG_SAMPLES} wrong(...)."
            )


def _verify_notebook(level: Level, cells: Sequence[LessonCell], is_solved: bool) -> Iterator[str]:
    """Run every cell twice, and then check each exercise once more at the notebook's end."""
    names = _get_checked_names(level)
    doubled = [cell for cell in cells for _ in range(2)]
    steps = [{"run": c.solution if is_solved else c.source, "observe": c.exercise} for c in doubled]
    results = run_lesson_steps(level, steps + [{"observe": name} for name in names])
    mode, expected = ("solved", "passed") if is_solved else ("unsolved", "not attempted")
    for index, (cell, result) in enumerate(zip(doubled, results, strict=False)):
        location = f"{level.lesson} ({mode}), {describe_cell(cell.source)}"
        is_repeat = index % 2
        if is_repeat and results[index - 1]["error"]:
            continue
        if error := result["error"] or result["stderr"]:
            occasion = "when it is run a second time" if is_repeat else "when it runs"
            yield f"{location}: it shows an error {occasion}. Fix the cell. {error:.500}"
        elif cell.exercise and cell.exercise in names:
            status = _assess_result(level, cell.exercise, result).status
            if status != expected:
                fix = "Fix the solution or the cases." if is_solved else "Make it deterministic."
                failure = _describe_failure(level, cell.exercise, result)
                yield f"{location}: it is {status!r}, not {expected!r}. {fix} {failure}"
                return
    for name, result in zip(names, results[len(doubled) :], strict=True):
        if (status := _assess_result(level, name, result).status) != expected:
            yield (
                f"{level.lesson} ({mode}): a later cell turns {name!r} {status!r}. Give later "
                f"cells names of their own. {_describe_failure(level, name, result)}"
            )


def _verify_samples(
    level: Level, cells: Sequence[LessonCell], samples: Mapping[str, Sequence[Sample]]
) -> Iterator[str]:
    """Run each sample instead of its answer cell, with the earlier exercises solved."""
    steps: list[dict[str, Any]] = []
    samples_by_step: dict[int, tuple[str, str, Sample | None]] = {}  # None is the starter
    for cell in cells:
        if (name := cell.exercise) and name in _get_checked_names(level):
            samples_by_step[len(steps)] = name, f"{level.lesson}, {name!r}", None
            steps.append({"run": cell.source, "observe": name, "undo": True})
            for number, sample in enumerate(samples.get(name, []), 1):
                location = f"{_get_samples_path(level)}, {name!r}, answer {number}"
                try:
                    source = f"# exercise: {name}\n{sample.build_source(cell.solution)}"
                except CourseError as error:
                    yield f"{location}: {error} Copy the text from the solution."
                    continue
                samples_by_step[len(steps)] = name, location, sample
                steps.append({"run": source, "observe": name, "undo": True})
        steps.append({"run": cell.solution})
    results = run_lesson_steps(level, steps)
    for index, (name, location, expectation) in samples_by_step.items():
        if finding := _verify_sample(level, name, expectation, results[index]):
            yield f"{location}: {finding}"


def _verify_sample(level: Level, name: str, sample: Sample | None, result: StepResult) -> str:
    assessment = _assess_result(level, name, result)
    status = assessment.status
    if sample is None:
        if status != "not attempted":
            return "its starter changes when earlier exercises are solved. Make it independent."
    elif sample.says is None:
        if status != "passed":
            failure = result["error"] or _describe_failure(level, name, result)
            return f"this right answer is {status!r}. Fix it, or loosen the cases. {failure}"
    elif status != "failed":
        return f"this wrong answer is {status!r}, not 'failed'. Add a case that shows it."
    elif sample.says.lower() not in assessment.message.lower():
        return (
            f"the message should say {sample.says!r}. Add a Mistake(...) for it. It says: "
            f"{assessment.message} {result['error']}"
        )
    return ""


def _assess_result(level: Level, name: str, result: StepResult) -> Assessment:
    return assess_answer(level, level.get_exercise(name), result["observations"])


def _describe_failure(level: Level, name: str, result: StepResult) -> str:
    """Describe the first failed case in full, even a hidden one, since the author reads it."""
    exercise = level.get_exercise(name)
    for case in exercise.cases:
        verdict, _ = judge_case(exercise, case, result["observations"][case.name])
        if not verdict.passed:
            return f"On {case.name!r}: {verdict.message}"
    return ""
