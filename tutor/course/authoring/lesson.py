"""Reads a lesson's source file into the cells of its notebook."""

import inspect
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import jupytext

from tutor.course import markers
from tutor.course.authoring.images import embed_images
from tutor.course.cells import NotebookCell, describe_cell, get_answer_cell_id
from tutor.course.errors import CourseError
from tutor.course.exercise import Exercise
from tutor.course.files import read_text
from tutor.course.kinds.choice import ChoiceExercise
from tutor.course.kinds.written import WrittenExercise
from tutor.course.level import Level

_LEVEL_CALL = re.compile(r"""^level *= *tutor\.level\(["']([^"']*)""", re.M)
# An author who writes in Jupyter tries the check there, and the build adds its own.
_AUTHOR_CHECK = re.compile(r"""\s*level\.check\(["'][\w-]+["']\)\s*""")
_MARKDOWN_ANSWER = re.compile(
    r"(^[ \t]*<!--[ \t]*exercise:.*?(?:^[ \t]*<!--[-\s]*end\b[^\n]*|\Z))", re.I | re.M | re.S
)
_MARKDOWN_STARTER = "*Double-click here, and replace this line with your answer.*"


@dataclass(frozen=True, kw_only=True)
class LessonCell(NotebookCell):
    """`source` is the cell as learners get it."""

    solution: str
    exercise: str | None = None  # set for an answer cell


def read_lesson(level: Level) -> list[LessonCell]:
    """Return the lesson's cells, with the prompt, check and help cells of each exercise."""
    path = level.lesson
    if path is None:
        raise CourseError(f"{level.directory} has no lesson.md, lesson.py or lesson.ipynb.")
    exercises = level.exercises  # first, so that an error in those files is not blamed on a cell
    cells: list[LessonCell] = []
    for number, cell in enumerate(_parse_lesson(path), 1):
        try:
            _reject_foreign_solution(cell)
            cells += (
                _embed_images(it, level) for it in _expand_cell(level, cell, f"cell-{number}")
            )
        except CourseError as error:
            raise CourseError(f"{path}, {describe_cell(cell.source)}: {error}") from None
    code = "\n".join(cell.source for cell in cells if cell.cell_type == "code")
    for slug in set(_LEVEL_CALL.findall(code)) - {level.slug}:
        raise CourseError(
            f"{path} opens the level {slug!r}, so it would be checked and graded as that one. "
            f'Write `level = tutor.level("{level.slug}")`.'
        )
    for exercise in exercises:
        if (count := sum(cell.exercise == exercise.name for cell in cells)) != 1:
            raise CourseError(
                f"{path} needs one cell that begins `# exercise: {exercise.name}`, and has {count}."
            )
        _require_scoring_data(level, exercise)
    for name in ["exercises.py", *level.list_public_files()]:
        if name.endswith((".py", ".md")) and (level.directory / name).exists():
            _reject_secrets_in_file(level.directory / name)
    return cells


def read_code_cells(level: Level) -> list[LessonCell]:
    return [cell for cell in read_lesson(level) if cell.cell_type == "code"]


def _parse_lesson(path: Path) -> list[Any]:
    text = read_text(path)
    options = {"split_at_heading": True} if path.suffix == ".md" else {}
    try:
        return list(jupytext.reads(text, fmt={"extension": path.suffix} | options).cells)
    except Exception as error:  # each format's reader has its own error types
        raise CourseError(f"{path} cannot be read: {error!s:.300}") from None


def _reject_foreign_solution(cell: Any) -> None:
    markers.reject_foreign_markers(cell.source)
    is_tagged = {"solution", "hidden"} & {str(tag).lower() for tag in cell.metadata.get("tags", ())}
    nbgrader = cell.metadata.get("nbgrader")
    is_solution = is_tagged or (isinstance(nbgrader, dict) and nbgrader.get("solution"))
    if is_solution and cell.cell_type != "raw" and not markers.has_markers(cell.source):
        raise CourseError(
            "Its metadata marks it as a solution or as hidden, but students would get it. Put "
            "the solution between `# --- solution` and `# --- end`, or remove the metadata."
        )


def _reject_secrets_in_file(path: Path) -> None:
    source = read_text(path)
    try:
        markers.reject_foreign_markers(source)
        if "solution" in map(markers.parse_marker, source.splitlines()):
            raise CourseError("It marks a solution, and students get this file whole. Remove it.")
    except CourseError as error:
        raise CourseError(f"{path}: {error}") from None


def _require_scoring_data(level: Level, exercise: Exercise) -> None:
    if isinstance(exercise, ChoiceExercise) and exercise.key is None:
        raise CourseError(
            f"{level.directory / 'hidden.py'}: {exercise.name!r} has no key. Write "
            f'HIDDEN = {{"{exercise.name}": Key("a", reasons={{...}})}}.'
        )
    if not exercise.cases and exercise.kind != "written":
        raise CourseError(
            f"{level.directory / 'exercises.py'}, {exercise.name!r}: it needs one or more cases, "
            "there or in hidden.py."
        )


def _expand_cell(level: Level, cell: Any, cell_id: str) -> Iterator[LessonCell]:
    """Yield the notebook cells for one cell of the lesson."""
    # A Markdown answer may be in the middle of a cell; split() puts answers at odd indexes.
    parts = _MARKDOWN_ANSWER.split(cell.source) if cell.cell_type == "markdown" else [cell.source]
    for index, part in enumerate(parts):
        source = part.strip() if len(parts) > 1 else part
        name = markers.find_exercise_name(source)
        if name and (cell.cell_type == "code" or index % 2):
            yield from _build_exercise_cells(level.get_exercise(name), cell.cell_type, source)
        elif markers.has_markers(source):
            raise CourseError(
                "It marks a solution, but is not a code cell that begins `# exercise: NAME`, or "
                "Markdown after `<!-- exercise: NAME -->`."
            )
        elif source.strip() and cell.cell_type != "raw" and not _AUTHOR_CHECK.fullmatch(source):
            # An image that only a model answer shows must stay out of the release.
            attachments = {
                k: v for k, v in cell.get("attachments", {}).items() if _uses_attachment(source, k)
            }
            part_id = f"{cell_id}-{index}" if index else cell_id
            yield LessonCell(cell.cell_type, source, part_id, attachments or None, solution=source)


def _uses_attachment(source: str, attachment_name: str) -> bool:
    return f"attachment:{attachment_name}" in unquote(source)


def _build_exercise_cells(exercise: Exercise, cell_type: str, source: str) -> Iterator[LessonCell]:
    name = exercise.name
    if cell_type != "code" and exercise.kind != "written":
        raise CourseError(f"{name!r} is a {exercise.kind} exercise, so it needs a code cell.")
    if isinstance(exercise, ChoiceExercise):
        starter, solution = _build_choice_sources(exercise, source)
    else:
        starter, solution = markers.split_source(source)
    if cell_type == "markdown" and "\n" not in starter.strip():
        starter += f"\n{_MARKDOWN_STARTER}"
    if isinstance(exercise, ChoiceExercise | WrittenExercise):
        prompt = _format_prompt(exercise)
        yield LessonCell("markdown", prompt, f"prompt-{name}", solution=prompt)
    yield LessonCell(cell_type, starter, get_answer_cell_id(name), solution=solution, exercise=name)
    if exercise.kind != "written":
        check = f'level.check("{name}")'
        yield LessonCell("code", check, f"check-{name}", solution=check)
    if exercise.hints or exercise.kind in ("graph", "function"):
        help_source = (
            "# Stuck? Take the # off a line below, and run this cell.\n"
            f'#level.hint("{name}")\n#level.solution("{name}")'  # a leading space would be an error
        )
        yield LessonCell("code", help_source, f"help-{name}", solution=help_source)


def _build_choice_sources(exercise: ChoiceExercise, source: str) -> tuple[str, str]:
    if "\n" in source.strip():
        raise CourseError(
            "The cell of a multiple-choice exercise holds only its `# exercise:` line. The key "
            "goes in hidden.py."
        )
    instruction = (
        '# List the letter of every right option, as in ["x", "y"].'
        if exercise.multiple
        else "# Write your option's letter between the quotes."
    )
    header = f"# exercise: {exercise.name}\n{instruction}\n"
    key_letters = exercise.key.letters if exercise.key else []
    return header + exercise.format_answer([]), header + exercise.format_answer(key_letters)


def _format_prompt(exercise: ChoiceExercise | WrittenExercise) -> str:
    if isinstance(exercise, WrittenExercise):
        return inspect.cleandoc(exercise.prompt)
    options = "\n".join(f"- **({letter})** {text}" for letter, text in exercise.options.items())
    return f"{inspect.cleandoc(exercise.prompt)}\n\n{options}"


def _embed_images(cell: LessonCell, level: Level) -> LessonCell:
    if cell.cell_type != "markdown":
        return cell
    source, attachments = embed_images(cell.source, level.directory)
    return replace(
        cell,
        source=source,
        solution=cell.solution if cell.exercise else source,
        attachments={**(cell.attachments or {}), **attachments} or None,
    )
