"""Feedback as a notebook, as Canvas returns it under the name of the student's .ipynb file."""

import json
import re
from collections.abc import Iterable, Iterator

from tutor.grading.lms.csv_file import format_number
from tutor.grading.records.class_record import Comment
from tutor.grading.reporting.feedback import Feedback
from tutor.grading.reporting.pages import render_run
from tutor.grading.results import ExerciseResult, LevelResult
from tutor.view.player import assets_html

_MARKDOWN_SYNTAX = re.compile(r"[\\`*_\[\]<>#|$&~!+=-]")
_INLINE_CODE = re.compile(r"(`[^`\n]+`)")


def render_feedback_notebook(feedback: Feedback) -> bytes:
    cells = [
        _make_markdown_cell(
            f"# Feedback for {_escape_markdown(feedback.student)}",
            *_format_comments(feedback.get_general_comments()),
        )
    ]
    for result in feedback.results:
        cells.append(
            _make_markdown_cell(
                f"## {_escape_markdown(feedback.get_title(result))}: {_format_score(result)}",
                _escape_markdown(result.note),
                *_format_comments(feedback.get_comments(result)),
            )
        )
        for exercise in result.exercises:
            cells.append(_make_markdown_cell(*_describe_exercise(feedback, result, exercise)))
            if exercise.detail.trace:
                cells.append(_make_output_cell(str(render_run(exercise.detail)) + assets_html()))
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = {
        "nbformat": 4,
        "nbformat_minor": 5,
        "metadata": {"kernelspec": kernel},
        "cells": [cell | {"id": f"feedback-{index}"} for index, cell in enumerate(cells)],
    }
    return json.dumps(notebook, indent=1).encode()


def _describe_exercise(
    feedback: Feedback, result: LevelResult, exercise: ExerciseResult
) -> Iterator[str]:
    title = _escape_markdown(feedback.get_title(result, exercise))
    yield f"### {title}: {exercise.status}, {_format_score(exercise)}"
    if exercise.status == "failed" and exercise.detail.cases:
        for case in exercise.detail.cases:
            verdict = "✓ " if case.passed else "✕ "
            yield verdict + _escape_markdown(". ".join(filter(None, (case.name, case.message))))
    elif exercise.status != "scored":
        yield _escape_markdown(exercise.message)
    yield from _format_comments(feedback.get_comments(result, exercise))


def _format_comments(comments: Iterable[Comment]) -> list[str]:
    return [f"> **Your instructor:** {_escape_markdown(comment.text)}" for comment in comments]


def _format_score(result: LevelResult | ExerciseResult) -> str:
    if result.score is None:
        return "excused" if result.status == "excused" else "no score"
    return f"{format_number(result.score)} / {format_number(result.max_score)}"


def _escape_markdown(text: str) -> str:
    """Keep `inline code`, and make everything else plain text."""
    parts = _INLINE_CODE.split(text)
    parts[::2] = [_MARKDOWN_SYNTAX.sub(r"\\\g<0>", part) for part in parts[::2]]
    return "<br>".join("".join(parts).splitlines())


def _make_markdown_cell(*paragraphs: str) -> dict[str, object]:
    source = "\n\n".join(filter(None, paragraphs))
    return {"cell_type": "markdown", "metadata": {}, "source": source}


def _make_output_cell(html: str) -> dict[str, object]:
    return {
        "cell_type": "code",
        "metadata": {},
        "execution_count": None,
        "source": "# Your run. Trust this notebook to see it animated.",
        "outputs": [{"output_type": "display_data", "metadata": {}, "data": {"text/html": html}}],
    }
