"""The errors of an MCP connection. They can be imported without the `mcp` package."""

from tutor.agents.errors import ToolError


class McpConnectionError(ToolError):
    """An MCP server cannot be started or reached, or its connection has ended."""


class McpTimeoutError(ToolError):
    """An MCP server did not answer within the timeout. A call may still have taken effect."""
