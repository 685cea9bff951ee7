"""Rendering one student's feedback page, and the overview of the class."""

import logging
from collections.abc import Mapping, Sequence
from functools import cache
from typing import cast, get_args

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from tutor.course.checking.feedback import render_inline_code
from tutor.grading.lms.csv_file import format_number
from tutor.grading.records.final_scores import FinalResult
from tutor.grading.records.levels import LevelSummary
from tutor.grading.reporting.feedback import Feedback
from tutor.grading.reporting.statistics import LevelStatistics
from tutor.grading.results import ExerciseDetail, ExerciseStatus
from tutor.trace.format import TraceData
from tutor.trace.trace import Trace
from tutor.view.player import assets_html, player_html

_logger = logging.getLogger(__name__)


def render_feedback_page(feedback: Feedback) -> bytes:
    has_run = any(e.detail.trace for result in feedback.results for e in result.exercises)
    script = Markup(assets_html() if has_run else "")
    return _render_template("feedback.html", feedback=feedback, script=script)


def render_overview_page(
    finals: Sequence[FinalResult],
    page_paths: Mapping[str, str],
    notices: Sequence[str],
    levels: Mapping[str, LevelSummary],
) -> bytes:
    results = [final.result for final in finals]
    withheld = [final for final in finals if final.result.is_withheld]
    # Rows that only await a written answer's score are counted, so that the others stand out.
    listed = [f.result for f in withheld if f.reasons or f.result.status != "needs review"]
    statistics = [
        LevelStatistics(levels[slug].title, levels[slug].max_score, rows)
        for slug in levels
        if (rows := [r for r in results if r.level == slug and r.max_score is not None])
    ]
    return _render_template(
        "index.html",
        rows=results,
        page_paths=page_paths,
        notices=notices,
        levels=statistics,
        withheld=listed,
        unscored_count=len(withheld) - len(listed),
        statuses=get_args(ExerciseStatus.__value__),
    )


def render_run(detail: ExerciseDetail) -> Markup:
    """Render the player of `detail.trace`, without its script."""
    if detail.trace is None:
        return Markup()
    try:
        trace = Trace(cast("TraceData", detail.trace))
        return Markup(player_html(trace, start_at=detail.trace_step, autoplay=False, assets=False))
    except Exception:  # the trace is a student's, and must not stop the reports of the class
        _logger.exception("The run of the case %r could not be drawn.", detail.trace_case)
        return Markup("<p>This run could not be drawn.</p>")


def _render_template(name: str, **values: object) -> bytes:
    return _get_environment().get_template(name).render(values).encode(errors="replace")


@cache
def _get_environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("tutor.grading.reporting"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        number=format_number, render_inline_code=render_inline_code, render_run=render_run
    )
    return environment
