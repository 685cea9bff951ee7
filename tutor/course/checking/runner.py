"""The half of a check that runs in the learner's process. It observes, and never judges."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any

from tutor._core.errors import TutorError
from tutor._core.tracebacks import get_user_frames
from tutor.agents.selection import use_default_models
from tutor.course.checking.answer_cells import MissingAnswer
from tutor.course.checking.interaction import block_interaction
from tutor.course.checking.timeout import TrialTimeout, call_with_timeout
from tutor.course.errors import UnfitAnswer
from tutor.course.exercise import Exercise, Outcome
from tutor.course.files import is_level_file
from tutor.engine.diagnostics.suggestions import describe_error
from tutor.trace.error_text import find_failing_line, sanitize_error_text
from tutor.trace.snapshot import snapshot_state
from tutor.trace.trace import Trace

# JSON data. A trial that returned gives "runs" and "facts", and "error" if its Outcome has one.
# A trial that raised gives "error", "kind" (the class name, "timeout", "undefined" or "broken
# cell") and those of "types", "name", "errno" and "findings" that apply.
Observation = dict[str, Any]

_TIMEOUT_MESSAGE = (
    "Your code was still running when the check's time ran out. Look for a `while` loop that "
    "never ends, or a very long wait."
)
_EXIT_MESSAGE = (
    "Your code calls `exit()`, which would end the whole notebook. Use `return` instead."
)


def run_trial(exercise: Exercise, answer: Any, case_input: Any) -> Observation:
    """Run `answer` on one case's input. Only KeyboardInterrupt propagates."""
    if isinstance(answer, MissingAnswer):
        return {"error": answer.reason, "kind": answer.kind}
    case_input = json.loads(json.dumps(case_input))  # the answer may mutate its copy
    try:
        with block_interaction(), _discard_output(), use_default_models():
            return call_with_timeout(
                exercise.time_limit,
                lambda: _serialize_outcome(exercise, exercise.trial(answer, case_input)),
            )
    except KeyboardInterrupt:
        raise
    except TrialTimeout:
        return {"error": _TIMEOUT_MESSAGE, "kind": "timeout"}
    except SystemExit:
        return {"error": _EXIT_MESSAGE, "kind": "SystemExit"}
    except BaseException as error:
        return _serialize_error(error)


def explain_error(error: BaseException) -> str:
    """Describe an error raised by an answer, with the learner's line that failed."""
    if isinstance(error, UnfitAnswer):
        return str(error)
    if isinstance(error, TutorError):
        return describe_error(error)
    frames = [frame for frame in get_user_frames(error) if not is_level_file(frame.filename)]
    subject = "Your code" if frames else "While using your answer, the check"
    return f"{subject} stopped with {describe_error(error)}{find_failing_line(frames)}"


def _serialize_outcome(exercise: Exercise, result: Trace | Outcome) -> Observation:
    outcome = Outcome([result]) if isinstance(result, Trace) else result
    # A function's value is JSON already, and a snapshot would truncate a large one.
    facts = outcome.facts if exercise.kind == "function" else snapshot_state(outcome.facts)
    observation: Observation = {"runs": [run.data for run in outcome.runs], "facts": facts}
    if outcome.error:
        findings = [*map(list, outcome.findings)]
        observation |= {"error": sanitize_error_text(outcome.error), "findings": findings}
    return observation


def _serialize_error(error: BaseException) -> Observation:
    observation: Observation = {
        "error": sanitize_error_text(explain_error(error)),
        "kind": type(error).__name__,
    }
    if not isinstance(error, UnfitAnswer):
        observation["types"] = [base.__name__ for base in type(error).__mro__[:-1]]
    if isinstance(error, NameError | ImportError) and error.name:
        observation["name"] = str(error.name)
    if isinstance(error, OSError) and isinstance(error.errno, int):
        observation["errno"] = error.errno
    if isinstance(error, TutorError):
        observation["findings"] = [*map(list, error.findings)]
    return observation


@contextmanager
def _discard_output() -> Iterator[None]:
    with (
        Path(os.devnull).open("w", encoding="utf-8") as null,
        redirect_stdout(null),
        redirect_stderr(null),
    ):
        yield
