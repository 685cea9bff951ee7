"""The errors of models and tools."""

from tutor._core.errors import TutorError


class ModelError(TutorError):
    """A chat model is misconfigured, or returned no usable reply."""


class ContextLimitError(ModelError):
    """A prompt has more tokens than the model's context window."""


class InvalidReplyError(ModelError):
    """A reply does not match its schema. The message lists each invalid field."""


class ToolError(TutorError):
    """A function cannot be a tool, or a call is invalid or timed out."""
