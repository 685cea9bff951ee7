"""Lets the program that runs a notebook, such as the grader, handle its `level.check` calls."""

from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

from tutor._core.environment import get_shell
from tutor.course.exercise import Exercise
from tutor.course.level import Level

# The third argument is the answer, or a MissingAnswer.
CheckHandler = Callable[[Level, Exercise, Any], None]

_handlers: WeakKeyDictionary[Any, CheckHandler] = WeakKeyDictionary()


def register_check_handler(shell: Any, handler: CheckHandler) -> None:
    """Pass each check in the IPython `shell` to `handler`.

    The notebook then gives no verdict, and changes neither progress nor notebook files.
    """
    _handlers[shell] = handler


def get_check_handler() -> CheckHandler | None:
    """Return the running shell's handler, or None in a learner's own kernel."""
    shell = get_shell()
    return _handlers.get(shell) if shell else None
