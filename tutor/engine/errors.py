"""The engine's errors. Each message names the value, the cause and the fix."""

from tutor._core.errors import TutorError


class GraphValidationError(TutorError):
    """The graph's definition is invalid."""


class ConfigError(TutorError):
    """A run's input, config or state edit is invalid."""


class NodeExecutionError(TutorError):
    """A node or its reducer raised an error, or returned something that is not a state."""


class RouterError(TutorError):
    """A router raised an error."""


class InvalidRouteError(TutorError):
    """A router chose something outside its targets."""


class MergeConflictError(TutorError):
    """Two tasks of one step changed the same field."""


class MaxIterationsExceededError(TutorError):
    """The run needed more steps than `max_iterations`."""


class CheckpointError(TutorError):
    """A checkpoint could not be written or read."""


class CheckpointNotFoundError(CheckpointError):
    """The thread has no such checkpoint."""


class CheckpointCorruptedError(CheckpointError):
    """A stored checkpoint is corrupted."""


class AlreadyCompletedError(CheckpointError):
    """The run to resume has finished."""


class ThreadBusyError(CheckpointError):
    """Another run is using the thread."""


def create_validation_error(
    code: str, message: str, node: str | None = None
) -> GraphValidationError:
    return GraphValidationError(message, findings=[(code, node)])
