"""Error messages as traces and trials store them."""

from traceback import FrameSummary

from tutor._core.redaction import redact_secrets
from tutor.trace.scalars import sanitize_text

MAX_ERROR_LENGTH = 4000  # characters


def sanitize_error_text(message: str) -> str:
    """Secrets are redacted first, or truncation could leave part of one."""
    return sanitize_text(redact_secrets(message)[:MAX_ERROR_LENGTH], {})


def format_error(error: BaseException) -> str:
    return sanitize_error_text(f"{type(error).__name__}: {error}")


def find_failing_line(frames: list[FrameSummary]) -> str:
    """Return a suffix for an error message that quotes the last of the user's `frames`."""
    return f"\nThe line that failed: {frames[-1].line}" if frames and frames[-1].line else ""
