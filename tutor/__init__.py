"""Learn and teach agent workflows.

Each name loads when first used, so the import is quick.
"""

from tutor._core.rendering import set_graph_renderer as _set_graph_renderer
lazy from tutor._core.errors import TutorError
lazy from tutor.agents.calls import run_call, try_call
lazy from tutor.agents.configured import get_model
lazy from tutor.agents.errors import ContextLimitError, InvalidReplyError, ModelError, ToolError
lazy from tutor.agents.loop import add_tool_loop, tool_agent
lazy from tutor.agents.mcp_connection import McpConnection, connect_mcp
lazy from tutor.agents.mcp_errors import McpConnectionError, McpTimeoutError
lazy from tutor.agents.messages import Chat, Message, ToolCall, Usage, waiting_calls
lazy from tutor.agents.model import ChatModel, call_model
lazy from tutor.agents.openai import OpenAIModel
lazy from tutor.agents.policy import Allow, AskFirst, Deny
lazy from tutor.agents.retrieval import Passage, SearchIndex, split_passages
lazy from tutor.agents.schema_tool import create_tool
lazy from tutor.agents.scripted import ScriptedModel, call
lazy from tutor.agents.simulated import SimulatedModel
lazy from tutor.agents.state import add_messages, approve, refuse
lazy from tutor.agents.store import MemoryStore, SqliteStore, StoreError
lazy from tutor.agents.structured import parse_reply
lazy from tutor.agents.tokens import count_tokens
lazy from tutor.agents.tools import Caller, Tool
lazy from tutor.course.checking.checker import course_map, level
lazy from tutor.course.distribution.transfer import download_work, restore_work
lazy from tutor.engine.checkpoint.stores import MemoryCheckpointer, SqliteCheckpointer
lazy from tutor.engine.config import GraphConfig
lazy from tutor.engine.errors import (
    AlreadyCompletedError,
    CheckpointCorruptedError,
    CheckpointError,
    CheckpointNotFoundError,
    ConfigError,
    GraphValidationError,
    InvalidRouteError,
    MaxIterationsExceededError,
    MergeConflictError,
    NodeExecutionError,
    RouterError,
    ThreadBusyError,
)
lazy from tutor.engine.events import Event, Result
lazy from tutor.engine.graph.builder import StateGraph
lazy from tutor.engine.graph.compiled import CompiledGraph
lazy from tutor.engine.graph.handles import END, START
lazy from tutor.engine.graph.send import Send
lazy from tutor.engine.runtime.context import pause, report, run_once
lazy from tutor.evaluation.dataset import Example
lazy from tutor.evaluation.results import Evaluation
lazy from tutor.evaluation.runner import evaluate
lazy from tutor.grading.grade import grade
lazy from tutor.trace.recorder import arecord, load_trace, record
lazy from tutor.trace.trace import Trace
lazy from tutor.view.display import compare_traces, draw, play, predict, step_table
lazy from tutor.view.display import render_graph_html as _render_graph_html
lazy from tutor.view.export import save_html, save_svg
lazy from tutor.widgets.chat import chat
lazy from tutor.widgets.playground import playground

# A compiled graph draws itself in Jupyter. The lambda keeps the import lazy.
_set_graph_renderer(lambda graph: _render_graph_html(graph))

__all__ = [
    "END",
    "START",
    "Allow",
    "AlreadyCompletedError",
    "AskFirst",
    "Caller",
    "Chat",
    "ChatModel",
    "CheckpointCorruptedError",
    "CheckpointError",
    "CheckpointNotFoundError",
    "CompiledGraph",
    "ConfigError",
    "ContextLimitError",
    "Deny",
    "Evaluation",
    "Event",
    "Example",
    "GraphConfig",
    "GraphValidationError",
    "InvalidReplyError",
    "InvalidRouteError",
    "MaxIterationsExceededError",
    "McpConnection",
    "McpConnectionError",
    "McpTimeoutError",
    "MemoryCheckpointer",
    "MemoryStore",
    "MergeConflictError",
    "Message",
    "ModelError",
    "NodeExecutionError",
    "OpenAIModel",
    "Passage",
    "Result",
    "RouterError",
    "ScriptedModel",
    "SearchIndex",
    "Send",
    "SimulatedModel",
    "SqliteCheckpointer",
    "SqliteStore",
    "StateGraph",
    "StoreError",
    "ThreadBusyError",
    "Tool",
    "ToolCall",
    "ToolError",
    "Trace",
    "TutorError",
    "Usage",
    "add_messages",
    "add_tool_loop",
    "approve",
    "arecord",
    "call",
    "call_model",
    "chat",
    "compare_traces",
    "connect_mcp",
    "count_tokens",
    "course_map",
    "create_tool",
    "download_work",
    "draw",
    "evaluate",
    "get_model",
    "grade",
    "level",
    "load_trace",
    "parse_reply",
    "pause",
    "play",
    "playground",
    "predict",
    "record",
    "refuse",
    "report",
    "restore_work",
    "run_call",
    "run_once",
    "save_html",
    "save_svg",
    "split_passages",
    "step_table",
    "tool_agent",
    "try_call",
    "waiting_calls",
]
