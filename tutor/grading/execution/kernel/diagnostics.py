"""Turns exceptions into `Diagnostics`, from their types and attributes and never their text."""

import errno
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import CodeType

from tutor._core.tracebacks import is_user_file
from tutor.grading.execution.jobs import Diagnostics

MONITORING_TOOL_ID = 4  # not one of those that Python reserves
MAX_CHAIN_LENGTH = 10
# What the sandbox and the resource limits answer.
REFUSAL_CODES = {
    errno.EACCES,
    errno.EPERM,
    errno.ENETUNREACH,
    errno.ENOSYS,
    errno.EAGAIN,
    errno.EFBIG,
    errno.EMFILE,
}

_active_diagnostics: list[Diagnostics] = []


def record_error(diagnostics: Diagnostics, error: BaseException | None) -> None:
    """Add `error` and its causes, since libraries wrap errors in their own."""
    for _ in range(MAX_CHAIN_LENGTH):
        match error:
            case None:
                return
            case NameError(name=str(name)) if name not in diagnostics.undefined_names:
                diagnostics.undefined_names.append(name)
            case ModuleNotFoundError(name=str(name)) if name not in diagnostics.missing_modules:
                diagnostics.missing_modules.append(name)
            case OSError(errno=int(code)) if code in REFUSAL_CODES:
                if errno.errorcode[code] not in diagnostics.refusals:
                    diagnostics.refusals.append(errno.errorcode[code])
        error = error.__cause__ or error.__context__


def install_error_monitor() -> None:
    """Call this before the fork: enabling an event invalidates all specialised bytecode."""
    monitoring = sys.monitoring
    monitoring.use_tool_id(MONITORING_TOOL_ID, "tutor")
    monitoring.register_callback(MONITORING_TOOL_ID, monitoring.events.RAISE, _on_raise)
    monitoring.set_events(MONITORING_TOOL_ID, monitoring.events.RAISE)


@contextmanager
def collect_diagnostics() -> Iterator[Diagnostics]:
    """Record errors that pass through the student's code, even if a graph or tool catches them."""
    _active_diagnostics.append(Diagnostics())
    try:
        yield _active_diagnostics[-1]
    finally:
        _active_diagnostics.pop()


def _on_raise(code: CodeType, offset: int, error: BaseException) -> None:
    if _active_diagnostics and is_user_file(code.co_filename):
        for diagnostics in _active_diagnostics[-1:]:  # another thread may have popped it
            record_error(diagnostics, error)
