"""A Block agent: read from text, compiled to a graph, and ready to take calls."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from tutor._core.environment import get_shell
from tutor.agents.model import ChatModel
from tutor.blocks.call import Call, Script
from tutor.blocks.conditions import BlockTool
from tutor.blocks.errors import AgentFileError, CallError, Problem, format_value
from tutor.blocks.graph import build_graph
from tutor.blocks.plan import find_reachable_turns, get_turn_node_name, plan_turns
from tutor.blocks.reader import read_agent
from tutor.blocks.schema import AgentFile
from tutor.blocks.yaml_loader import MAX_SIZE
from tutor.engine.checkpoint.stores import MemoryCheckpointer
from tutor.engine.config import GraphConfig
from tutor.engine.errors import ConfigError


class Agent:
    def __init__(
        self, file: AgentFile, tools: dict[str, BlockTool], model: ChatModel | None
    ) -> None:
        self.file, self.tools, self.model = file, tools, model
        all_turns = plan_turns(file)
        self.turns = find_reachable_turns(all_turns)
        self.unreachable = [turn_id for turn_id in all_turns if turn_id not in self.turns]
        self.graph = build_graph(self.turns)

    def start(self, config: GraphConfig | None = None) -> Call:
        """Open a call. With a config, it is checkpointed on that thread and can be resumed."""
        config = config or GraphConfig(thread_id="call", checkpointer=MemoryCheckpointer())
        return Call(self, self._add_interrupts(config))

    def resume(self, config: GraphConfig) -> Call:
        """Resume a call from the latest checkpoint of its thread."""
        return Call(self, self._add_interrupts(config), resume=True)

    def run(self, script: Script) -> Call:
        """A scripted call: each text is a reply, and each dict answers a wait turn.

        Lines that remain when the call ends are ignored.
        """
        if isinstance(script, str):
            raise CallError(f"A script is a list of replies: run([{format_value(script)}]).")
        call = self.start()
        call.follow_script(script)
        return call

    def _add_interrupts(self, config: GraphConfig) -> GraphConfig:
        if not isinstance(config, GraphConfig) or config.interrupt_before:
            raise ConfigError(
                "A call pauses after each turn by itself. Pass only a thread and a checkpointer: "
                "GraphConfig(thread_id=..., checkpointer=...)."
            )
        waiting_nodes = [
            get_turn_node_name(turn_id) for turn_id, plan in self.turns.items() if plan.transitions
        ]
        return replace(config, interrupt_after=waiting_nodes)

    def __repr__(self) -> str:
        return f"<Block agent with the turns {', '.join(self.turns)}>"

    def _repr_html_(self) -> str | None:
        return self.graph._repr_html_()


def parse_agent(
    text: str, tools: Iterable[BlockTool] = (), model: ChatModel | None = None
) -> Agent:
    """Read an agent from YAML or JSON text.

    A tool is a function from the caller's words to a dict of fields. A model judges NLU
    conditions; without one, their examples do.
    """
    if not isinstance(text, str):
        raise ConfigError(
            f"parse_agent takes YAML text, not {format_value(text)}. For a file, use "
            "load_agent(path)."
        )
    if model is not None and not hasattr(model, "reply"):
        raise ConfigError(
            f"model= takes a chat model with a reply method, not {format_value(model)}."
        )
    tools_by_name = _index_tools(tools)
    file = read_agent(text, tools_by_name, model is not None, _find_line_offset(text))
    return Agent(file, tools_by_name, model)


def load_agent(
    path: str | os.PathLike[str], tools: Iterable[BlockTool] = (), model: ChatModel | None = None
) -> Agent:
    """Read an agent from a YAML or JSON file, as `parse_agent` does from text."""
    if "\n" in str(path):
        raise ConfigError("load_agent takes the path of a file. For text, use parse_agent(text).")
    try:
        with Path(path).open(encoding="utf-8-sig") as file:
            text = file.read(MAX_SIZE + 1)
    except UnicodeDecodeError as error:
        raise AgentFileError(Problem(f"{path} is not UTF-8 text. Save it as UTF-8.")) from error
    except OSError as error:
        raise AgentFileError(Problem(f"{path} cannot be read: {error.strerror}.")) from error
    try:
        return parse_agent(text, tools, model)
    except AgentFileError as error:
        error.args = (f"In {path}:\n{error}",)
        raise


def _find_line_offset(text: str) -> int:
    """How many lines precede `text` in its notebook cell, so that errors count as the cell does."""
    shell = get_shell()
    for cell in reversed(shell.history_manager.input_hist_raw if shell else []):
        if "\n" in text and (index := cell.find(text)) >= 0:
            return int(cell.count("\n", 0, index))
    return 0


def _index_tools(tools: Iterable[BlockTool]) -> dict[str, BlockTool]:
    tools_by_name: dict[str, BlockTool] = {}
    for tool in tools if isinstance(tools, Iterable) else [tools]:
        if not callable(tool):
            raise ConfigError(
                f"tools= takes functions, not {format_value(tool)}. Write tools=[order_number], "
                "with no "
                "quotes and no brackets after the name."
            )
        name = getattr(tool, "__name__", "<lambda>")
        if name == "<lambda>":
            name = f"number {len(tools_by_name) + 1}"
        if tools_by_name.setdefault(name, tool) is not tool:
            raise ConfigError(f"Two tools are called {format_value(name)}. Rename one of them.")
    return tools_by_name
