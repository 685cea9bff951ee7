"""The tools of a Model Context Protocol (MCP) server, as tools for an agent."""

import json
import re
import weakref
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any, Self

lazy from mcp import types

from tutor.agents.calls import run_call
from tutor.agents.errors import ToolError
from tutor.agents.mcp_errors import McpConnectionError
from tutor.agents.messages import ToolCall
from tutor.agents.schema_tool import create_tool
from tutor.agents.tools import Tool, validate_timeout
lazy from tutor.agents.mcp_session import ServerAddress, Session

DEFAULT_TIMEOUT = 60.0  # seconds


def connect_mcp(
    server: ServerAddress,
    *,
    env: Mapping[str, str] | None = None,
    headers: Mapping[str, str] | None = None,
    timeout: float = DEFAULT_TIMEOUT,
) -> McpConnection:
    """Connect to an MCP server, and discover its tools.

    server: a command to start, as a list; a URL; or an `MCPServer` object of the `mcp` SDK.
    env: environment variables for the command, which inherits only a few, such as PATH.
    headers: HTTP headers for the URL.
    timeout: the seconds allowed for connecting, and for each call.
    """
    if find_spec("mcp") is None:
        raise McpConnectionError("MCP servers need the mcp package. Install it: pip install mcp")
    return McpConnection(Session(server, env, headers), timeout)


class McpConnection:
    """An open connection. It ends on `close()`, with its last reference, or when Python exits."""

    def __init__(self, session: Session, timeout: float = DEFAULT_TIMEOUT) -> None:
        validate_timeout(timeout)
        self._session, self._timeout = session, timeout or DEFAULT_TIMEOUT
        self._definitions = session.start(self._timeout)
        weakref.finalize(self, session.request_stop)

    @property
    def tools(self) -> list[Tool]:
        """A new list of the tools that the server had when it was connected."""
        return self._create_tools(self._timeout)

    def call_tool(
        self, name: str, arguments: dict[str, Any] | None = None, *, timeout: float | None = None
    ) -> str:
        """Call a tool, and return the text of its result. Any failure raises a ToolError."""
        validate_timeout(timeout)
        if not isinstance(name, str) or not isinstance(arguments, dict | None):
            raise ToolError(
                "call_tool takes a name and a dict of arguments, as in call_tool('order_status', "
                f"{{'number': 42}}), and got {name!r:.80} and {arguments!r:.80}."
            )
        call = ToolCall("", _convert_name(name), arguments or {})
        return run_call(call, self._create_tools(timeout or self._timeout)).content

    def close(self) -> None:
        """Disconnect. If a command started the server, wait until its process has ended."""
        self._session.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        names = ", ".join(definition.name for definition in self._definitions)
        return f"<McpConnection with the tools: {names}>"

    def _create_tools(self, timeout: float) -> list[Tool]:
        # Not cached: each tool refers to this connection, and a cycle would delay its finalizer.
        return [
            create_tool(
                _RemoteFunction(self, index, timeout),
                name=_convert_name(definition.name),
                description=definition.description or definition.title or "",
                parameters=definition.input_schema,
            )
            for index, definition in enumerate(self._definitions)
        ]


@dataclass(frozen=True)
class _RemoteFunction:
    connection: McpConnection  # keeps the connection open while its tool is in use
    index: int
    timeout: float

    def __call__(self, /, **arguments: Any) -> str:
        definition = self.connection._definitions[self.index]
        # A schema may give null as the default of a parameter that does not accept null.
        for name, schema in definition.input_schema.get("properties", {}).items():
            has_null_default = isinstance(schema, dict) and schema.get("default", ...) is None
            if has_null_default and arguments.get(name, ...) is None:
                del arguments[name]
        result = self.connection._session.call_tool(definition.name, arguments, self.timeout)
        text = _format_result(result)
        if result.is_error:
            raise ToolError(text or f"The tool '{definition.name}' failed, and gave no reason.")
        return text


def _convert_name(name: str) -> str:
    """MCP allows tool names that model servers reject, such as "orders.get"."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)[:64]


def _format_result(result: types.CallToolResult) -> str:
    if not result.content and result.structured_content is not None:
        return json.dumps(result.structured_content, ensure_ascii=False)
    return "\n".join(map(_format_block, result.content))


def _format_block(block: types.ContentBlock) -> str:
    match block:
        case types.TextContent(text=text):
            return text
        case types.EmbeddedResource(resource=types.TextResourceContents(text=text)):
            return text
        case types.ResourceLink(uri=uri):
            return str(uri)
    return f"[{block.type} content omitted]"
