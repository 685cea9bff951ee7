"""An MCP server for the tests. As a script it uses stdio, or HTTP on the socket with a given fd."""

import asyncio
import os
import sys
import time

from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError


def create_server():
    server = MCPServer("test", log_level=None)
    hang_started, hang_cancelled = asyncio.Event(), asyncio.Event()

    @server.tool()
    def add(left: int, right: int = 1) -> int:
        """Add two numbers."""
        return left + right

    @server.tool()
    def fail() -> str:
        raise ToolError("The oven is off.")

    @server.tool()
    async def hang() -> str:
        hang_started.set()
        try:
            await asyncio.Event().wait()
        finally:
            hang_cancelled.set()

    @server.tool()
    async def wait_for_hang() -> str:
        await hang_started.wait()
        return "started"

    @server.tool()
    async def wait_for_cancellation() -> str:
        if hang_started.is_set():
            await hang_cancelled.wait()
        return "nothing is running"

    @server.tool()
    async def block_event_loop() -> str:
        time.sleep(600)

    @server.tool()
    def exit_process() -> str:
        print("Out of dough.", file=sys.stderr, flush=True)
        os._exit(3)

    @server.tool()
    def get_pid() -> int:
        return os.getpid()

    @server.tool()
    def get_variable(name: str) -> str:
        return os.environ.get(name, "unset")

    @server.tool()
    def get_header(name: str, context: Context) -> str:
        return context.request_context.request.headers[name]

    return server


if __name__ == "__main__":
    if len(sys.argv) == 1:
        create_server().run()
    else:
        import socket

        import uvicorn

        config = uvicorn.Config(create_server().streamable_http_app(), log_level="critical")
        uvicorn.Server(config).run([socket.socket(fileno=int(sys.argv[1]))])
