"""Failures of the grader itself. None of them is a student's fault."""

from tutor._core.errors import TutorError


class KernelStartError(TutorError):
    """A kernel did not start, or did not answer its first request."""


class GradingCancelledError(TutorError):
    """Grading was cancelled, so a kernel's last actions say nothing about its notebook."""


class UnsupportedMachineError(TutorError):
    """No notebook can be graded on this machine, so grading stops."""


class SandboxUnavailableError(UnsupportedMachineError):
    """This machine cannot keep a submission from the instructor's files."""
