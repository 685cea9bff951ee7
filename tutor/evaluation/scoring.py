"""Scorers, and what they say about one run."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import Literal

from tutor._core.tracebacks import get_user_frames
from tutor.engine.errors import ConfigError
from tutor.engine.runtime.executor import await_result
from tutor.evaluation.dataset import Example
from tutor.trace.error_text import find_failing_line, format_error, sanitize_error_text
from tutor.trace.snapshot import snapshot_value
from tutor.trace.trace import Trace

type Scorer = Callable[[Trace, Example], bool | Awaitable[bool]]


@dataclass(frozen=True)
class Score:
    scorer: str  # its name
    status: Literal["passed", "failed", "error"]  # "error": the scorer gave no verdict
    message: str = ""


@dataclass(frozen=True)
class ScoredRun:
    example: Example
    trace: Trace | None  # None if the run never started, or timed out
    scores: tuple[Score, ...] = ()  # empty if there is an `error`
    error: str = ""  # why the run did not end as the example expects

    @property
    def passed(self) -> bool:
        return {score.status for score in self.scores} == {"passed"}

    @property
    def reasons(self) -> list[str]:
        """Why the run did not pass."""
        if self.error:
            return [self.error]
        return [f"{s.scorer} {s.message}" for s in self.scores if s.status != "passed"]


def validate_scorers(scorers: Iterable[Scorer]) -> list[Scorer]:
    functions = list(scorers) if isinstance(scorers, Iterable) else []
    if not functions or not all(map(callable, functions)):
        raise ConfigError(
            f"scorers must be a list of at least one function, not {scorers!r:.80}. Write "
            "[my_scorer], where my_scorer(trace, example) returns True or False."
        )
    return functions


def score_trace(trace: Trace, example: Example, scorers: Iterable[Scorer]) -> ScoredRun:
    """No scorer sees a run that crashed, as one that forbids an action would pass it."""
    ending = trace.ending
    if ending["kind"] == example.ending:
        scores = tuple(_apply_scorer(scorer, trace, example) for scorer in scorers)
        return ScoredRun(example, trace, scores)
    if ending["kind"] == "failed":
        error = f"The run failed with {ending.get('error')}: {ending.get('message')}"
    else:
        error = f"The run {ending['kind']}, and the example has ending={example.ending!r}."
    return ScoredRun(example, trace, error=error)


def _apply_scorer(scorer: Scorer, trace: Trace, example: Example) -> Score:
    function = getattr(scorer, "func", scorer)  # a partial has no name of its own
    name = getattr(function, "__name__", type(function).__name__)
    try:
        result = await_result(scorer(trace, example))
    except AssertionError as error:
        detail = f": {error}" if str(error) else f".{find_failing_line(get_user_frames(error))}"
        return Score(name, "failed", sanitize_error_text(f"failed{detail}"))
    except Exception as error:
        line = sanitize_error_text(find_failing_line(get_user_frames(error)))
        return Score(name, "error", f"raised {format_error(error)}{line}")
    verdict = snapshot_value(result)  # converts NumPy's bool
    if not isinstance(verdict, bool):  # a judge's "no" and a score of 0.1 are both truthy
        shown = sanitize_error_text(repr(result))
        return Score(name, "error", f"returned {shown:.80}, and must return True or False.")
    return Score(name, "passed") if verdict else Score(name, "failed", "returned False.")
