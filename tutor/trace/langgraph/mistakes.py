"""The notices for mistakes that LangGraph ignores."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import is_dataclass
from typing import Any

from langgraph.types import Command

from tutor.engine.diagnostics.suggestions import suggest_name
from tutor.engine.graph.handles import format_node_name
from tutor.trace.notices import describe_nodes


def get_commands(output: Any) -> list[Any]:
    items = output if isinstance(output, list | tuple) else [output]
    return [item for item in items if isinstance(item, Command)]


def get_input_fields(task_input: Any) -> dict[str, Any]:
    """Return a shallow copy of a node's input state."""
    if isinstance(task_input, dict):
        return {**task_input}
    if is_dataclass(task_input) or hasattr(task_input, "__pydantic_fields__"):
        names = getattr(task_input, "__dataclass_fields__", None) or task_input.__pydantic_fields__
        return {name: getattr(task_input, name, None) for name in names}
    return {}


def find_undeclared_keys(node: str, output: Any, state_keys: Collection[str]) -> Iterator[str]:
    updates = [output] if isinstance(output, dict) else [c.update for c in get_commands(output)]
    for update in updates:
        for key in update if isinstance(update, dict) else ():
            if key not in state_keys:
                yield (
                    f"Node {format_node_name(node)} returned the key {key!r:.80}, which the state "
                    "does not declare, so LangGraph dropped it. "
                    + (suggest_name(str(key), state_keys) or "Add it to the state's class.")
                )


def describe_lost_assignment(node: str, key: str) -> str:
    return (
        f"Node {format_node_name(node)} assigned to {key!r} in its input and did not return it, "
        f"so LangGraph dropped the new value. Return it: {{{key!r}: ...}}."
    )


def describe_mutation(nodes: Sequence[str], key: str) -> str:
    return (
        f"{key!r} was changed in place and not returned. {describe_nodes(nodes)}, or its router, "
        "changed it. A checkpoint or a parallel node may miss such a change. Return the new "
        f"value: {{{key!r}: ...}}."
    )


def describe_unknown_target(node: str, target: str, node_names: Collection[str]) -> str:
    return (
        f"The route from {format_node_name(node)} led to {target!r:.80}, which is not a node, so "
        f"LangGraph ignored it. {suggest_name(str(target), node_names)}"
    ).strip()


def describe_late_edge(target: str) -> str:
    return (
        f"The edge to {format_node_name(target)} was added after compile(), so the run did not "
        "take it. Compile again after adding all edges."
    )
