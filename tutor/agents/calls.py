"""Running a model's tool calls."""

import json
import time
from typing import Any

lazy from pydantic_core import to_jsonable_python

from tutor._core.redaction import redact_secrets
from tutor.agents.errors import ToolError
from tutor.agents.messages import Message, ToolCall
from tutor.agents.tools import Tool, Tools, index_tools
from tutor.engine.events import ToolCallRecord
from tutor.engine.runtime.context import emit_event
from tutor.engine.runtime.executor import await_result, call_with_timeout


def run_call(call: ToolCall, tools: Tools, *, caller: Any = None) -> Message:
    """Run the tool that `call` names, and return its result as a message. Errors propagate.

    `caller` goes to the tool's parameters that are annotated with `Caller`.
    """
    _validate_call(call)
    start_time = time.perf_counter()
    try:
        result = _invoke_tool(get_tool(call, tools), call, caller)
        message = _create_result(call, result if isinstance(result, str) else _format_json(result))
    except Exception as error:
        _emit_call(call, _create_error_result(call, error), start_time, failed=True)
        raise
    _emit_call(call, message, start_time, failed=False)
    return message


def try_call(call: ToolCall, tools: Tools, *, caller: Any = None) -> Message:
    """Like `run_call`, but an error becomes the message, so that the model can react to it."""
    _validate_call(call)
    try:
        return run_call(call, tools, caller=caller)
    except Exception as error:
        return _create_error_result(call, error)


def reject_call(call: ToolCall, text: str) -> Message:
    """Answer `call` with `text` without running it."""
    message = _create_result(call, text)
    _emit_call(call, message, time.perf_counter(), failed=True)
    return message


def get_tool(call: ToolCall, tools: Tools) -> Tool:
    tools_by_name = index_tools(tools)
    if call.name not in tools_by_name:
        names = ", ".join(tools_by_name)
        raise ToolError(f"There is no tool '{call.name}'. The tools are: {names}.")
    return tools_by_name[call.name]


def _validate_call(call: object) -> None:
    if not hasattr(call, "arguments"):
        raise ToolError(
            f"The first argument must be one ToolCall, and it is a {type(call).__name__}. Write "
            "run_call(request, tools), where request is one of waiting_calls(chat.messages)."
        )


def _invoke_tool(tool: Tool, call: ToolCall, caller: Any) -> Any:
    arguments = tool.parse_arguments(call.arguments)
    if tool.caller_parameters and caller in (None, ""):
        raise ToolError(f"The tool '{tool.name}' needs the caller's identity, and there is none.")
    arguments |= dict.fromkeys(tool.caller_parameters, caller)
    if tool.timeout is None:
        return await_result(tool.function(**arguments))
    own_errors: list[TimeoutError] = []

    def call_function() -> Any:
        try:
            return await_result(tool.function(**arguments))
        except TimeoutError as error:
            own_errors.append(error)
            raise

    try:
        return call_with_timeout(call_function, tool.timeout)
    except TimeoutError as error:
        if error in own_errors:
            raise
    raise ToolError(
        f"The tool '{tool.name}' timed out after {tool.timeout:g} seconds. "
        "It may or may not have taken effect."
    )


def _create_result(call: ToolCall, text: str) -> Message:
    # A tool that calls a web service can quote that service's key in its error.
    return Message("tool", redact_secrets(text), tool_call_id=call.id)


def _create_error_result(call: ToolCall, error: Exception) -> Message:
    prefix = "" if isinstance(error, ToolError) else f"{type(error).__name__}: "
    return _create_result(call, f"Error: {prefix}{error}")


def _emit_call(call: ToolCall, result: Message, start_time: float, *, failed: bool) -> None:
    record = ToolCallRecord(
        id=call.id,
        name=call.name,
        arguments=call.arguments,
        result=result.content,
        error=failed,
        duration=time.perf_counter() - start_time,
    )
    emit_event("tool_call", record)


def _format_json(result: Any) -> str:
    return json.dumps(to_jsonable_python(result, fallback=str), ensure_ascii=False)
