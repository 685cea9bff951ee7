"""The errors of the course package."""

from tutor._core.errors import TutorError


class CourseError(TutorError):
    """A course's files are invalid, or it has no such level or exercise."""


class UnfitAnswer(TutorError):
    """A trial cannot use the answer. The learner sees the message unchanged."""
