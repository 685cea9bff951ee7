import asyncio
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
from mcp import types
from mcp.server import MCPServer

from tests.agents.mcp_server import create_server
from tutor import (
    Chat,
    McpConnectionError,
    McpTimeoutError,
    ScriptedModel,
    ToolError,
    call,
    connect_mcp,
    record,
    run_call,
    tool_agent,
)

COMMAND = [sys.executable, Path(__file__).with_name("mcp_server.py")]
# A server of protocol version 2025-06-18 without the SDK, which lists its tools on two pages.
LEGACY_SERVER = """
import json, os, sys
for line in sys.stdin:
    request = json.loads(line)
    parameters = request.get("params") or {}
    schema = {"type": "object", "properties": {"note": {"type": "string", "default": None}}}
    match request["method"]:
        case "initialize":
            info = {"name": "old", "version": "1"}
            result = {"protocolVersion": "2025-06-18", "capabilities": {}, "serverInfo": info}
        case "tools/list" if parameters.get("cursor"):
            result = {"tools": [{"name": "orders.echo", "inputSchema": schema}]}
        case "tools/list":
            result = {"tools": [{"name": "pid", "inputSchema": schema}], "nextCursor": "2"}
        case "tools/call":
            echo = [parameters["name"], parameters["arguments"]]
            text = json.dumps(os.getpid() if parameters["name"] == "pid" else echo)
            result = {"content": [{"type": "text", "text": text}]}
        case _:
            result = None
    body = {"result": result} if result else {"error": {"code": -32601, "message": "Unknown"}}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **body}), flush=True)
"""
LEGACY_COMMAND = [sys.executable, "-c", LEGACY_SERVER]


@pytest.fixture
def connection():
    with connect_mcp(create_server()) as connection:
        yield connection


@pytest.fixture(autouse=True)
def assert_no_process_remains():
    children = set(psutil.Process().children())
    yield
    assert set(psutil.Process().children()) <= children


def test_an_agent_calls_a_discovered_tool(connection):
    tool = connection.tools[0]
    assert (tool.name, tool.description) == ("add", "Add two numbers.")
    assert tool.parameters["required"] == ["left"]
    model = ScriptedModel([[call("add", left="41"), call("fail")], "Done."])
    messages = tool_agent(model, connection.tools).invoke(Chat().say("Go")).state.messages
    assert messages[2].content == "42"
    assert messages[3].content == "Error: Error executing tool fail: The oven is off."


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("fail", None, "The oven is off"),
        ("subtract", {}, "There is no tool 'subtract'. The tools are: add, fail"),
        ("add", {"left": "many"}, "Wrong arguments for add. left"),
        ("add", 42, "a name and a dict of arguments"),
        ({"left": 1}, None, "a name and a dict of arguments"),
    ],
)
def test_a_failed_call_raises_a_tool_error(connection, name, arguments, expected):
    with pytest.raises(ToolError, match=expected):
        connection.call_tool(name, arguments)


def test_a_timeout_cancels_the_call_and_keeps_the_connection(connection):
    with pytest.raises(McpTimeoutError, match=r"'hang' timed out after 0\.1 seconds"):
        connection.call_tool("hang", timeout=0.1)
    assert connection.call_tool("wait_for_cancellation") == "nothing is running"


def test_an_agents_tool_timeout_cancels_the_call(connection):
    agent = tool_agent(ScriptedModel([call("hang"), "Sorry."]), connection.tools, tool_timeout=0.1)
    assert "timed out after 0.1" in record(agent, Chat().say("Go")).state["messages"][2]["content"]
    assert connection.call_tool("wait_for_cancellation") == "nothing is running"


def test_closing_ends_a_call_on_another_thread_and_refuses_later_ones(connection):
    with ThreadPoolExecutor() as executor:
        future = executor.submit(connection.call_tool, "hang")
        connection.call_tool("wait_for_hang")
        connection.close()
        assert isinstance(future.exception(), McpConnectionError)
    with pytest.raises(McpConnectionError, match="'test' is closed"):
        connection.call_tool("add", {"left": 1})


def test_it_works_inside_a_running_event_loop_as_in_a_notebook():
    async def run_cell():
        with connect_mcp(create_server()) as connection:
            agent = tool_agent(ScriptedModel([call("add", left=2), "Done."]), connection.tools)
            result = await agent.ainvoke(Chat().say("Go"))
            return connection.call_tool("add", {"left": 1}), result.state.messages[2].content

    assert asyncio.run(run_cell()) == ("2", "3")


def test_each_kind_of_content_becomes_text():
    server = MCPServer("content", log_level=None)
    resource = types.TextResourceContents(uri="menu://today", text="Funghi")
    blocks = [
        types.TextContent(text="Menü"),
        types.ImageContent(data="AAAA", mime_type="image/png"),
        types.EmbeddedResource(resource=resource),
        types.ResourceLink(name="prices", uri="menu://prices"),
    ]
    server.add_tool(lambda: types.CallToolResult(content=blocks), "blocks")
    server.add_tool(lambda: types.CallToolResult(content=[], structured_content={"a": 1}), "data")
    with connect_mcp(server) as connection:
        expected = "Menü\n[image content omitted]\nFunghi\nmenu://prices"
        assert connection.call_tool("blocks") == expected
        assert connection.call_tool("data") == '{"a": 1}'


@pytest.mark.parametrize(
    ("server", "options", "expected"),
    [
        ("python server.py", {}, "a command as a list"),
        ([], {}, "a command as a list"),
        (["python", 3], {}, "a command as a list"),
        (["python"], {"headers": {"A": "b"}}, "headers= is for"),
        (create_server(), {"env": {"A": "b"}}, "env= is for"),
        (create_server(), {"timeout": 0}, "seconds above 0"),
        (["/no/such/program"], {}, "Cannot connect.*/no/such/program"),
    ],
)
def test_bad_arguments_are_explained(server, options, expected):
    with pytest.raises(ToolError, match=expected):
        connect_mcp(server, **options)


def test_a_missing_package_is_explained(monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)
    with pytest.raises(McpConnectionError, match="pip install mcp"):
        connect_mcp(COMMAND)


@pytest.mark.kernel
class TestStdio:
    def test_a_server_gets_only_the_given_variables_and_its_exit_is_explained(self, monkeypatch):
        monkeypatch.setenv("PRIVATE", "1")
        with connect_mcp(COMMAND, env={"BRANCH": "north"}) as connection:
            assert connection.call_tool("get_variable", {"name": "BRANCH"}) == "north"
            assert connection.call_tool("get_variable", {"name": "PRIVATE"}) == "unset"
            for name in ["exit_process", "get_pid"]:
                with pytest.raises(McpConnectionError, match=r"(?s)is lost.*Out of dough"):
                    connection.call_tool(name)

    def test_closing_kills_a_server_that_is_blocked(self):
        with connect_mcp(COMMAND) as connection:
            pid = int(connection.call_tool("get_pid"))
            with pytest.raises(McpTimeoutError):
                connection.call_tool("block_event_loop", timeout=0.2)
        assert not psutil.pid_exists(pid)

    def test_a_failed_start_shows_stderr_without_secrets(self, monkeypatch):
        monkeypatch.setenv("SHOP_TOKEN", "very-secret-value")
        command = [sys.executable, "-c", "raise SystemExit('Rejected very-secret-value')"]
        with pytest.raises(McpConnectionError, match=r"(?s)it ended before.*Rejected") as caught:
            connect_mcp(command)
        assert "very-secret-value" not in str(caught.value)

    def test_a_server_that_never_answers_is_killed(self):
        with pytest.raises(McpTimeoutError, match=r"did not list its tools within 0\.2 seconds"):
            connect_mcp([sys.executable, "-c", "import time; time.sleep(600)"], timeout=0.2)

    def test_an_older_server_with_pages_dotted_names_and_null_defaults(self):
        with connect_mcp(LEGACY_COMMAND) as connection:
            assert [tool.name for tool in connection.tools] == ["pid", "orders_echo"]
            assert connection.call_tool("orders.echo") == '["orders.echo", {}]'
            result = run_call(call("orders_echo", note="hot"), connection.tools)
            assert result.content == '["orders.echo", {"note": "hot"}]'

    def test_the_process_lasts_as_long_as_a_reference_to_a_tool(self):
        tools = connect_mcp(LEGACY_COMMAND).tools
        process = psutil.Process(int(run_call(call("pid"), tools).content))
        del tools
        process.wait(timeout=60)

    def test_exiting_python_ends_a_server_that_ignores_the_end_of_stdin(self):
        command = [sys.executable, "-c", f"{LEGACY_SERVER}\nimport time; time.sleep(600)"]
        script = (
            "from tutor import connect_mcp\n"
            f"connection = connect_mcp({command!r})\n"
            "print(connection.call_tool('pid'))"
        )
        result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
        assert result.stderr == ""
        assert not psutil.pid_exists(int(result.stdout))


@pytest.mark.kernel
@pytest.mark.skipif(sys.platform == "win32", reason="The server inherits a file descriptor.")
def test_http_sends_headers_and_explains_each_failure():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        origin = f"http://127.0.0.1:{listener.getsockname()[1]}"
        process = subprocess.Popen([*COMMAND, str(listener.fileno())], pass_fds=[listener.fileno()])
    try:
        with pytest.raises(McpConnectionError, match="Cannot connect") as caught:
            connect_mcp(f"{origin}/wrong?key=private")
        assert "private" not in str(caught.value)
        with connect_mcp(f"{origin}/mcp", headers={"X-Branch": "north"}) as connection:
            assert connection.call_tool("get_header", {"name": "X-Branch"}) == "north"
            with pytest.raises(McpTimeoutError):
                connection.call_tool("hang", timeout=0.2)
            assert connection.call_tool("wait_for_cancellation") == "nothing is running"
            with pytest.raises(McpConnectionError, match=f"at {origin} is lost"):
                connection.call_tool("exit_process")
    finally:
        process.kill()
        process.wait()
