"""The configuration of a run."""

from collections.abc import Collection
from dataclasses import dataclass

from tutor.engine.checkpoint.stores import Checkpointer
from tutor.engine.errors import ConfigError
from tutor.engine.graph.handles import require_name

PAUSE_NEEDS_CHECKPOINTER = (
    "A pause needs a checkpointer and a thread id, or the run could never be resumed. Pass both: "
    'GraphConfig(thread_id="ticket-42", checkpointer=MemoryCheckpointer()).'
)


@dataclass(frozen=True, kw_only=True)
class GraphConfig:
    max_iterations: int = 25  # steps in one invoke or resume
    thread_id: str | None = None
    checkpointer: Checkpointer | None = None
    interrupt_before: Collection[str] = ()
    interrupt_after: Collection[str] = ()

    def __post_init__(self) -> None:
        for field_name in ("interrupt_before", "interrupt_after"):
            value = getattr(self, field_name) or ()
            names = [value] if isinstance(value, str) or callable(value) else value
            object.__setattr__(self, field_name, tuple(str(require_name(name)) for name in names))
        if message := self._find_error():
            raise ConfigError(message)

    def _find_error(self) -> str | None:
        if type(self.max_iterations) is not int or self.max_iterations < 1:
            return f"max_iterations must be an integer of at least 1, not {self.max_iterations!r}."
        if self.checkpointer is None:
            if self.interrupt_before or self.interrupt_after:
                return PAUSE_NEEDS_CHECKPOINTER
            if self.thread_id is not None:
                return (
                    "There is a thread_id but no checkpointer, so nothing would be stored. Add "
                    "checkpointer=MemoryCheckpointer()."
                )
        elif isinstance(self.checkpointer, type):
            return f"The checkpointer needs its parentheses: {self.checkpointer.__name__}(...)."
        elif not hasattr(self.checkpointer, "read_reversed"):
            return (
                f"{self.checkpointer!r:.80} is not a checkpointer. Use MemoryCheckpointer() or "
                'SqliteCheckpointer("checkpoints.db").'
            )
        elif self.thread_id is None:
            return (
                "A checkpointer stores checkpoints under a thread id, and there is none. Add one: "
                'thread_id="ticket-42".'
            )
        elif not isinstance(self.thread_id, str) or not self.thread_id:
            return f'thread_id must be a string, such as "ticket-42", not {self.thread_id!r}.'
        return None
