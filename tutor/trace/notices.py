"""Notices: mistakes that do not stop a run, and that only its trace can show."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from tutor.engine.graph.handles import format_node_name, format_node_names
from tutor.trace.format import Notice, TraceData


def describe_mutation(culprit: str, field: str, value: Any) -> str:
    """`value` is the field's JSON, which decides the form of the suggested fix."""
    if isinstance(value, list):
        new_value = f"[*state.{field}, item]"
    else:
        is_dict = isinstance(value, dict) and not value.keys() & {"$type", "$repr"}
        new_value = f"{{**state.{field}, key: value}}" if is_dict else "..."
    return (
        f"{culprit} changed {field!r} in place, which also changes every earlier state that "
        f"shares it. Make a new value instead, in a node: replace(state, {field}={new_value})."
    )


def describe_nodes(nodes: Sequence[str]) -> str:
    """Return the subject of a sentence about something that one of `nodes` did."""
    distinct = list(dict.fromkeys(nodes))
    return f"{'One of' if len(distinct) > 1 else 'Node'} {format_node_names(distinct)}"


def describe_restarts(nodes: Sequence[str], function_name: str) -> str:
    """`nodes` were executing when `function_name` paused the run."""
    distinct = list(dict.fromkeys(nodes))
    if len(distinct) == 1:
        subject = f"{format_node_name(distinct[0])} paused itself. On resume it"
    else:
        subject = f"{format_node_names(distinct)} paused midway. On resume each"
    return (
        f"{subject} starts again from its first line, so whatever it did before "
        f"{function_name}() happens twice. Keep such work in a node of its own."
    )


def find_uneven_joins(data: TraceData) -> Iterator[Notice]:
    """Find nodes that ran twice only because two branches reached them in different steps."""
    if len(data["entry"]) < 2 and all(len(step["arrows"]) < 2 for step in data["steps"]):
        return  # the run never branched
    bits: dict[str, int] = defaultdict(lambda: 1 << len(bits))  # sets of nodes are bit masks
    ancestors: dict[str, int] = defaultdict(int)  # the nodes whose visits led to each node
    sources = defaultdict(set)
    first_steps: dict[str, int] = {}
    repeated = 0
    deferred = {node["name"] for node in data["graph"]["nodes"] if node.get("defer")}
    edges = data["entry"]
    for step_number, step in enumerate(data["steps"], 1):
        for source, target, mask in [(s, t, ancestors[s] | bits[s]) for s, t in edges]:
            sources[target].add(source)
            ancestors[target] |= mask
        # A node that a Send ran has its own input, so it repeats no work.
        names = dict.fromkeys(visit["node"] for visit in step["visits"] if "send" not in visit)
        newly_repeated = [
            name
            for name in names
            if first_steps.setdefault(name, step_number) < step_number and not repeated & bits[name]
        ]
        for name in newly_repeated:
            # Skip a node in a cycle, and one that repeats because an ancestor did.
            if not ancestors[name] & (repeated | bits[name]) and len(sources[name]) > 1:
                fix = "To make it wait for all of them, add it with defer=True."
                if name in deferred:
                    fix = "Deferred nodes do not wait for each other: let one edge lead to it."
                message = (
                    f"{format_node_name(name)} ran twice, because its branches (from "
                    f"{format_node_names(sorted(sources[name]))}) arrived in different steps. {fix}"
                )
                yield {"step": step_number, "message": message}
        repeated |= sum(bits[name] for name in newly_repeated)
        edges = step["arrows"]
