"""Runs the `mcp` SDK's async client on a thread, so that synchronous code can send requests."""

import asyncio
import atexit
import os
import shlex
import tempfile
import threading
from collections.abc import Mapping, Sequence
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from queue import SimpleQueue
from typing import IO, Any
from urllib.parse import urlsplit

import anyio
import httpx2
from mcp import (
    Client,
    ConnectionClosedError,
    MCPError,
    SessionNotFoundError,
    StdioServerParameters,
    stdio_client,
    types,
)
from mcp.client.streamable_http import streamable_http_client
from mcp.server import MCPServer

from tutor._core.redaction import redact_secrets
from tutor.agents.errors import ToolError
from tutor.agents.mcp_errors import McpConnectionError, McpTimeoutError
from tutor.engine.runtime.executor import wait_for_item

type ServerAddress = Sequence[str | Path] | str | MCPServer[Any]

_STDERR_TAIL_BYTES = 1000
_running_sessions: set[Session] = set()


class Session:
    """One connection. Its thread owns the event loop, the client and the server's process."""

    def __init__(
        self,
        server: ServerAddress,
        env: Mapping[str, str] | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        self.label = _describe_server(server)
        if env and isinstance(server, str | MCPServer):
            raise McpConnectionError("env= is for a server that is started by a command.")
        if headers and not isinstance(server, str):
            raise McpConnectionError("headers= is for a server that has a URL.")
        self._server, self._env, self._headers = server, dict(env or {}), dict(headers or {})
        self._loop = asyncio.new_event_loop()
        self._stop_requested = asyncio.Event()
        self._startup: SimpleQueue[list[types.Tool] | Exception] = SimpleQueue()
        self._thread = threading.Thread(target=self._run_loop, name="tutor-mcp", daemon=True)
        self._client: Client | None = None
        self._stderr: IO[bytes] | None = None
        self._is_closed = False

    def start(self, timeout: float) -> list[types.Tool]:
        """Connect, and return the server's tools. A failure leaves nothing running."""
        _running_sessions.add(self)
        self._thread.start()
        try:
            result = wait_for_item(self._startup, timeout)
            if isinstance(result, Exception):
                raise McpConnectionError(
                    f"Cannot connect to the MCP server {self.label}: {_describe_error(result)}."
                    f"{self._read_stderr()}"
                ) from result
        except BaseException as error:
            stderr = self._read_stderr()
            self.close()
            if isinstance(error, TimeoutError):
                raise McpTimeoutError(
                    f"The MCP server {self.label} did not list its tools within {timeout:g} "
                    f"seconds. If it is slow to start, pass a larger timeout=.{stderr}"
                ) from None
            raise
        return result

    def call_tool(
        self, name: str, arguments: dict[str, Any], timeout: float
    ) -> types.CallToolResult:
        if self._is_closed or self._client is None:
            raise self._create_closed_error()
        finished: SimpleQueue[object] = SimpleQueue()
        request = self._client.call_tool(name, arguments)
        future = asyncio.run_coroutine_threadsafe(request, self._loop)
        future.add_done_callback(finished.put)
        try:
            wait_for_item(finished, timeout)
            if future.cancelled():  # another thread closed the session
                raise self._create_closed_error()
            return future.result()
        except TimeoutError:
            raise create_timeout_error(name, timeout) from None
        except (ConnectionClosedError, SessionNotFoundError) as error:
            raise McpConnectionError(
                f"The connection to the MCP server {self.label} is lost, so the call to '{name}' "
                f"may or may not have taken effect. Call connect_mcp again.{self._read_stderr()}"
            ) from error
        except MCPError as error:
            raise ToolError(f"The MCP server rejected the call to '{name}': {error}") from error
        finally:
            future.cancel()  # the SDK tells the server to cancel a call that is still running

    def request_stop(self) -> None:
        """Begin to close without blocking, which is safe during garbage collection."""
        self._is_closed = True
        with suppress(RuntimeError):  # the event loop has closed already
            self._loop.call_soon_threadsafe(self._stop_requested.set)

    def close(self) -> None:
        """Disconnect, and wait until the server's process has ended."""
        self.request_stop()
        self._thread.join()

    def _run_loop(self) -> None:
        with tempfile.TemporaryFile("a+b") as self._stderr:
            asyncio.run(self._run_until_stopped(), loop_factory=lambda: self._loop)
        _running_sessions.discard(self)

    async def _run_until_stopped(self) -> None:
        # Only anyio's cancellation lets the SDK finish ending the server's process.
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._hold_connection)
            await self._stop_requested.wait()
            tasks.cancel_scope.cancel()

    async def _hold_connection(self) -> None:
        try:
            async with AsyncExitStack() as stack:
                # Only the text of a result is used, and validation would import jsonschema.
                client = Client(await self._open_transport(stack), validate_tool_results=False)
                self._client = await stack.enter_async_context(client)
                self._startup.put(await _list_tools(client))
                await anyio.sleep_forever()
        except Exception as error:
            self._client = None
            self._startup.put(error)

    async def _open_transport(self, stack: AsyncExitStack) -> Any:
        if isinstance(self._server, MCPServer):
            return self._server
        if isinstance(self._server, str):
            # The HTTP client needs no timeout, since the caller of each request has one.
            http_client = httpx2.AsyncClient(headers=self._headers, timeout=None)
            await stack.enter_async_context(http_client)
            return streamable_http_client(
                self._server, http_client=http_client, keep_open_on_network_error=True
            )
        program, *arguments = map(str, self._server)
        parameters = StdioServerParameters(command=program, args=arguments, env=self._env)
        return stdio_client(parameters, errlog=self._stderr)  # type: ignore[arg-type]

    def _read_stderr(self) -> str:
        """Return the end of the server's stderr as a paragraph for an error message, or ""."""
        if self._stderr is None or self._stderr.closed:
            return ""
        self._stderr.seek(max(0, self._stderr.seek(0, os.SEEK_END) - 2 * _STDERR_TAIL_BYTES))
        # Redacted before the final cut, which could split a secret.
        text = redact_secrets(self._stderr.read().decode(errors="replace")).strip()
        return f"\nIts stderr ends with:\n{text[-_STDERR_TAIL_BYTES:]}" if text else ""

    def _create_closed_error(self) -> McpConnectionError:
        return McpConnectionError(
            f"The connection to the MCP server {self.label} is closed. Call connect_mcp again, "
            "and use the new connection's tools."
        )


def create_timeout_error(name: str, timeout: float) -> McpTimeoutError:
    return McpTimeoutError(
        f"The tool '{name}' timed out after {timeout:g} seconds. "
        "It may or may not have taken effect."
    )


async def _list_tools(client: Client) -> list[types.Tool]:
    page = await client.list_tools()
    tools = list(page.tools)
    while page.next_cursor:
        page = await client.list_tools(cursor=page.next_cursor)
        tools += page.tools
    return tools


def _describe_server(server: object) -> str:
    """Name `server` in errors, which a model may read, without the parts that often hold keys."""
    match server:
        case MCPServer():
            return repr(server.name)
        case str() if server.lower().startswith(("http://", "https://")):
            url = urlsplit(server)
            return f"at {url.scheme}://{url.netloc.rpartition('@')[2]}"
        case [_, *_] if all(isinstance(part, str | Path) for part in server):
            return f"`{redact_secrets(shlex.join(map(str, server[:2])))}`"
    raise McpConnectionError(
        'server must be a command as a list of strings, such as [sys.executable, "server.py"], a '
        f"URL that begins with http:// or https://, or an MCPServer, not {server!r:.80}."
    )


def _describe_error(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, ConnectionClosedError):
        if error.__cause__ is None:
            return "it ended before it listed its tools"
        error = error.__cause__
    return redact_secrets(str(error).rstrip(".") or type(error).__name__)


@atexit.register
def _close_sessions() -> None:
    for session in list(_running_sessions):
        session.close()
