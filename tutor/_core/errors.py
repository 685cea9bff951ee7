"""The base class of every error that graph-tutor raises."""

from collections.abc import Iterable

from tutor._core.tracebacks import format_user_traceback

# A stable code for one mistake, and the node that it concerns. Programs read these, not messages.
type Finding = tuple[str, str | None]


class TutorError(Exception):
    def __init__(
        self, message: str, node: str | None = None, findings: Iterable[Finding] = ()
    ) -> None:
        super().__init__(message)
        self.node = node
        self.findings = tuple(findings)

    def _render_traceback_(self) -> list[str]:
        """IPython shows these lines instead of a traceback through the engine."""
        return format_user_traceback(self)
