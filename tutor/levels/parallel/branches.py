"""Checks on nodes that must run in the same step, each with its own result."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

from tutor.course import Outcome, Wrong, graph_from, state_for, steps_of
from tutor.engine.graph.builder import StateGraph
from tutor.engine.graph.compiled import CompiledGraph
from tutor.engine.graph.handles import END, START
from tutor.trace.recorder import record
from tutor.trace.trace import Trace


def check_step_order(
    outcome: Outcome, parallel_nodes: list[str], *later_nodes: str
) -> Wrong | None:
    """Each node must run once: `parallel_nodes` in one step, then `later_nodes` in order."""
    step_by_node = {}
    for name in [*parallel_nodes, *later_nodes]:
        steps = steps_of(outcome.run, name)
        if not steps:
            return Wrong(f"No node named `{name}` ran. Check its name, and the edges to it.")
        if len(steps) > 1:
            return Wrong(f"`{name}` ran {len(steps)} times, and should run once.", steps[1])
        step_by_node[name] = steps[0]
    first_node, *_, last_node = sorted(parallel_nodes, key=step_by_node.__getitem__)
    if step_by_node[first_node] != step_by_node[last_node]:
        return Wrong(
            f"`{last_node}` ran after `{first_node}`, and they must run in the same step. "
            f"Let one `>>` lead to `[{', '.join(parallel_nodes)}]`, and defer none of those.",
            step_by_node[last_node],
        )
    for before, name in pairwise([parallel_nodes[0], *later_nodes]):
        if step_by_node[name] <= step_by_node[before]:
            return Wrong(
                f"`{name}` did not wait for `{before}`. It must run in a later step, so let the "
                f"edge out of `{before}` lead to it.",
                step_by_node[name],
            )
    return None


def run_with_isolated_nodes(answer: Any, case_input: Mapping[str, Any]) -> Outcome:
    """A trace merges the changes of a step, so each node of step 1 is also run in isolation."""
    graph = graph_from(answer)
    state = state_for(graph, case_input)
    run = record(graph, state)
    isolated_changes, state_returning_nodes = {}, []
    for name in run.steps[0] if isinstance(graph, CompiledGraph) and run.steps else ():
        update = graph.nodes[name].update
        isolated_run = _run_node(graph, name, state, update)
        if isolated_run.ending["kind"] == "finished":
            changed_fields = isolated_run.data["steps"][0]["changes"]
            isolated_changes[name] = {field: isolated_run.state[field] for field in changed_fields}
        # Without its reducer, a node finishes only if it returns a state.
        elif update and _run_node(graph, name, state, None).ending["kind"] == "finished":
            state_returning_nodes.append(name)
    facts = {"isolated_changes": isolated_changes, "state_returning_nodes": state_returning_nodes}
    return Outcome([run], facts)


def _run_node(graph: CompiledGraph[Any], name: str, state: Any, update: Any) -> Trace:
    node, isolated_graph = graph.nodes[name], StateGraph(graph.state_type)
    START >> isolated_graph.node(name, node.subgraph or node.function, update=update) >> END
    return record(isolated_graph.compile(), state)


def check_node_results(
    outcome: Outcome, field: str, expected_results: Mapping[str, int]
) -> Wrong | None:
    """Each node must write its expected result to `field`, or else to another field."""
    for name, expected in expected_results.items():
        changed = outcome.facts["isolated_changes"].get(name)
        if changed == {} and expected:
            description = "changes nothing"
        elif changed and changed.get(field, expected) != expected:
            description = f"makes `{field}` {changed[field]!r:.80}"
        else:
            continue
        return Wrong(
            f"By itself, `{name}` {description}, and its own result here should be {expected}. "
            "Check what its function returns, and what its reducer does with that.",
            step=1,
        )
    return None
