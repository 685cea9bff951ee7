"""Renders verdicts, hints and progress as cards in a notebook.

Styles are inline and colours are translucent, so that cards suit both themes and survive in an
untrusted notebook. Markup.format escapes its arguments.
"""

import re
from collections.abc import Mapping, Sequence

from markupsafe import Markup

from tutor._core.environment import is_headless
from tutor.course.checking.scoring import Assessment
from tutor.course.exercise import Exercise
from tutor.course.level import Level
from tutor.view.display import display_html
lazy from tutor.view.player import player_html

GREEN, RED, GREY, BLUE = "46,160,67", "229,83,75", "128,128,128", "56,139,253"
_STATUS_STYLES = {  # symbol, label, colour
    "passed": ("✓", "Passed", GREEN),
    "passed earlier": ("✓", "Passed earlier", GREY),
    "answered": ("✎", "Answered", BLUE),
    "failed": ("✗", "Not yet", RED),
    "not attempted": ("○", "Not attempted", GREY),
}
_COMPLETE = ("passed", "passed earlier", "answered")


def show_assessment(assessment: Assessment, warning: str | None) -> None:
    if is_headless():
        return
    symbol, label, colour = _STATUS_STYLES[assessment.status]
    lines, failure, player = [assessment.message], assessment.failure, ""
    if failure and assessment.status == "not attempted":
        lines = ["Write your answer in the cell above and run it. Then run this check again."]
    elif failure and not failure.hidden:
        verdicts = assessment.verdicts
        passed_count = sum(verdict.passed for verdict in verdicts)
        lines.append(f"Case: {failure.case}. Cases passed: {passed_count} of {len(verdicts)}.")
        if failure.trace:
            lines[-1] += " Your run is below, at the step where it went wrong."
            player = player_html(failure.trace, start_at=failure.step)
    lines += [warning] if warning else []
    title = f"{symbol} {label}: {assessment.title}"
    show_card(title, lines, colour, assessment.status, Markup(player))


def show_hints(exercise: Exercise, count: int) -> None:
    hints = exercise.hints
    lines = [f"{number}. {hint}" for number, hint in enumerate(hints[:count], 1)]
    if count < len(hints):
        lines.append("Run this cell again for one more.")
    title = f"Hint {min(count, len(hints))} of {len(hints)}" if hints else "No hints"
    show_card(f"{title}: {exercise.title}", lines, BLUE, "hint")


def show_solution(exercise: Exercise, source: str | None) -> None:
    if source is None:
        lines = ["Your instructor has kept the solutions of this course. Try a hint."]
        show_card(f"No solution here: {exercise.title}", lines, GREY, "solution")
        return
    title = f"One solution: {exercise.title}"
    code = Markup('<pre style="margin:8px 0 0;background:none">{}</pre>').format(source)
    display_html(_render_card(title, code, BLUE, "solution"), f"{title}\n{source}")


def show_progress(level: Level, statuses: Mapping[str, str]) -> None:
    lines = []
    for exercise in level.exercises:
        status = statuses.get(exercise.name, "not attempted")
        symbol, label, _ = _STATUS_STYLES.get(status, _STATUS_STYLES["failed"])
        if exercise.kind == "written":
            symbol, label = "✎", "scored by your instructor"
        lines.append(f"{symbol} {exercise.title}: {label.lower()}")
    checked = _list_checked_statuses(level, statuses)
    is_complete = all(status in ("passed", "answered") for status in checked)
    has_written = len(checked) < len(level.exercises)
    title = "Level complete" if is_complete and not has_written else "Your progress"
    colour = GREEN if is_complete else GREY
    show_card(f"{title}: {_summarize_statuses(checked)}", lines, colour, "progress")


def show_course_map(levels: Sequence[tuple[Level, Mapping[str, str]]]) -> None:
    heading = Markup('<div style="margin:12px 0 8px;font-size:1.15em"><b>{}</b></div>')
    tile = Markup(
        '<div style="display:inline-block;vertical-align:top;box-sizing:border-box;width:250px;'
        'min-height:72px;margin:0 8px 8px 0;{}"><a href="{}"><b>{}</b></a><br>{}</div>'
    )
    elements, lines, part = [], [], None
    for level, statuses in levels:
        if level.part not in (None, part):
            part = level.part
            elements.append(heading.format(part))
            lines.append(str(part))
        checked = _list_checked_statuses(level, statuses)
        dots = " ".join("●" if status in _COMPLETE else "○" for status in checked)
        summary = _summarize_statuses(checked) + (f": {dots}" if dots else "")
        colour = GREEN if dots and "○" not in dots else BLUE if statuses else GREY
        elements.append(tile.format(_get_box_style(colour), level.notebook, level.title, summary))
        lines.append(f"{level.title}: {summary}")
    html = Markup('<div class="tutor-course-map">{}</div>').format(Markup().join(elements))
    display_html(html, "\n".join(lines))


def show_card(
    title: str, lines: Sequence[str], colour: str = BLUE, kind: str = "notice", footer: str = ""
) -> None:
    """Display a card. `kind` becomes a CSS class, and `footer` is Markup that follows the card."""
    row = Markup('<div style="margin-top:6px;white-space:pre-wrap">{}</div>')
    body = Markup().join(row.format(render_inline_code(line)) for line in lines)
    display_html(_render_card(title, body, colour, kind) + footer, "\n".join([title, *lines]))


def render_inline_code(text: str) -> Markup:
    """Escape `text`, and render each pair of backticks on one line as code."""
    code = Markup("<code>{}</code>")
    parts = re.split(r"`([^`\n]+)`", text)
    return Markup().join(code.format(part) if n % 2 else part for n, part in enumerate(parts))


def _list_checked_statuses(level: Level, statuses: Mapping[str, str]) -> list[str]:
    """Return the status of each exercise that has a check."""
    return [statuses.get(e.name, "not attempted") for e in level.exercises if e.kind != "written"]


def _summarize_statuses(statuses: Sequence[str]) -> str:
    if not statuses:
        return "No checks"
    counts = {status: count for status in _COMPLETE if (count := statuses.count(status))}
    (first_status, first_count), *others = (counts or {"passed": 0}).items()
    parts = [f"{first_count} of {len(statuses)} {first_status}"]
    return ", ".join(parts + [f"{count} {status}" for status, count in others])


def _render_card(title: str, body: Markup, colour: str, kind: str) -> Markup:
    card = Markup(
        '<div class="tutor-card tutor-{}" style="max-width:860px;margin:4px 0 8px;{}">'
        "<b>{}</b>{}</div>"
    )
    css_class = kind.replace(" ", "-")
    return card.format(css_class, _get_box_style(colour), render_inline_code(title), body)


def _get_box_style(colour: str) -> str:
    return (
        f"padding:10px 14px;border-radius:6px;border-left:4px solid rgb({colour});"
        f"background-color:rgba({colour},0.12);line-height:1.5"
    )
