"""Simulated delays and crashes for the checks, so that no verdict depends on timing."""

from typing import Any

from mcp import types
from mcp.server import MCPServer

from tutor.agents.mcp_session import Session, create_timeout_error
from tutor.engine.checkpoint.stores import MemoryCheckpointer
from tutor.engine.errors import CheckpointError

HEALTHY_CALL_TIMEOUT = 60  # real seconds, whatever the answer's timeout


class SimulatedCrashError(CheckpointError):
    """Not a ToolError, so that an answer does not retry after its own crash."""

    def __init__(self) -> None:
        super().__init__("The check simulated a crash here.")


class SlowSession(Session):
    """Compares each delay of `locate_driver` with the call's timeout, and never waits."""

    def __init__(self, server: MCPServer, delays: list[float]) -> None:
        super().__init__(server)
        self._delays = iter(delays)  # later calls have no delay, which ends an endless retry
        self.tracker_timeouts: list[float] = []

    def call_tool(
        self, name: str, arguments: dict[str, Any], timeout: float
    ) -> types.CallToolResult:
        if name == "locate_driver":
            self.tracker_timeouts.append(timeout)
            if next(self._delays, 0) > timeout:
                raise create_timeout_error(name, timeout)
        return super().call_tool(name, arguments, HEALTHY_CALL_TIMEOUT)


class CrashingCheckpointer(MemoryCheckpointer):
    """Stores nothing while `is_crashed`, as a process that has died stores nothing."""

    is_crashed = False

    def append(self, thread_id: str, *records: str) -> None:
        if self.is_crashed:
            raise SimulatedCrashError
        super().append(thread_id, *records)


class CrashingSession(Session):
    """Crashes the client at its next `refund`, "before" or "after" the server receives it."""

    def __init__(self, server: MCPServer) -> None:
        super().__init__(server)
        self.checkpointer = CrashingCheckpointer()
        self.next_crash: str | None = None
        self.refund_arguments: list[dict[str, Any]] = []

    def call_tool(
        self, name: str, arguments: dict[str, Any], timeout: float
    ) -> types.CallToolResult:
        if self.checkpointer.is_crashed:
            raise SimulatedCrashError
        if name == "refund":
            self.refund_arguments.append(arguments)
            self.checkpointer.is_crashed = self.next_crash is not None
            if self.next_crash == "before":
                raise SimulatedCrashError
        return super().call_tool(name, arguments, HEALTHY_CALL_TIMEOUT)
